"""A smooth centreline, and the *tube coordinates* round it.

z is the distance along the line c, and x and y are measured along two normals that do not twist
about it. A point lies in space at

    X = c(z) + x e₁(z) + y e₂(z).

With the curvature κ = dt/dz of the tangent t, a step dz there has the length (1 − κ·(x, y)) dz.
So the coordinates fold where a bend is tighter than the vessel's radius.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.linalg import null_space
from scipy.ndimage import gaussian_filter1d
from scipy.spatial.transform import Rotation

from sutura.arrays import Array
from sutura.geometry.vessels.tree import distances_along

SPACING = 0.05  # mm, between the points of every centreline

_LEAST_STEP = 0.2  # mm. A file's points that lie closer together tell only of its noise.
_RADII_SMOOTHED = 1.5  # Times as much as the line. An image gives them less surely.
_KERNEL_REACH = 4  # In standard deviations


@dataclass(frozen=True, eq=False)
class Centreline:
    """A vessel's axis and radius, at points `SPACING` apart.

    Beyond its ends it runs straight on, with the radius that it had there.

    Attributes:
        start: The z of the first point.
        frames: At each point, the rows e₁, e₂ and t.
    """

    start: float
    points: Array
    radii: Array
    frames: Array

    @classmethod
    def straight(cls, start: float, radii: Array) -> "Centreline":
        """A line along the z axis, where tube coordinates are those of space."""
        points = np.outer(start + SPACING * np.arange(len(radii)), [0, 0, 1])
        return cls(start, points, radii, np.tile(np.eye(3), (len(radii), 1, 1)))

    @classmethod
    def through(cls, points: Array, radii: Array, smoothing: float) -> "Centreline":
        """The smoothed line, with z = 0 at the first point. `smoothing` is a Gaussian's sd."""
        along = distances_along(points)
        kept = _spaced_out(along)
        even = np.linspace(0, along[-1], math.ceil(along[-1] / SPACING) + 1)
        curve = CubicSpline(along[kept], points[kept], bc_type="natural")(even)
        curve = _smoothed(curve, smoothing / even[1])
        radii = np.interp(even, along, radii)
        radii = gaussian_filter1d(radii, _RADII_SMOOTHED * smoothing / even[1], mode="nearest")

        along = distances_along(curve)
        z = np.arange(0, along[-1], SPACING)
        spline = CubicSpline(along, curve)
        tangents = spline(z, nu=1)
        tangents /= np.linalg.norm(tangents, axis=1, keepdims=True)
        return cls(0.0, spline(z), np.interp(z, along, radii), _transported_frames(tangents))

    @cached_property
    def z(self) -> Array:
        return self.start + SPACING * np.arange(len(self.points))

    @cached_property
    def curvatures(self) -> Array:
        """κ at each point, along e₁ and e₂. It points to the inside of a bend."""
        turning = np.gradient(self.frames[:, 2], SPACING, axis=0)
        turning[[0, -1]] = 0
        return np.einsum("nij,nj->ni", self.frames[:, :2], turning)

    def radius_at(self, z: Array) -> Array:
        return np.interp(z, self.z, self.radii)

    def turned(self, angle: float) -> "Centreline":
        """With its normals turned about the line, from e₁ towards e₂, by an angle in radians."""
        return replace(self, frames=Rotation.from_rotvec([0, 0, -angle]).as_matrix() @ self.frames)

    def in_space(self, tube_points: Array) -> Array:
        """The positions X in space of points whose last axis has the tube coordinates x, y, z."""
        z = tube_points[..., 2]
        rows = np.rint((z - self.start) / SPACING).astype(int).clip(0, len(self.points) - 1)
        local = tube_points.copy()
        scales = 1 - np.vecdot(self.curvatures[rows], tube_points[..., :2])
        local[..., 2] = (z - self.z[rows]) * scales
        return self.points[rows] + np.einsum("...i,...ij->...j", local, self.frames[rows])


def _spaced_out(along: Array) -> list[int]:
    """Both ends, and between them the points that are a step from the last one kept."""
    kept = [0]
    for point, distance in enumerate(along):
        if along[kept[-1]] + _LEAST_STEP <= distance <= along[-1] - _LEAST_STEP:
            kept.append(point)
    return [*kept, len(along) - 1]


def _smoothed(curve: Array, sd: float) -> Array:
    """A curve under a Gaussian filter. It is continued through each end, so that those stay put."""
    reach = math.ceil(_KERNEL_REACH * sd) + 1
    padded = np.pad(curve, [(reach, reach), (0, 0)], mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sd, axis=0, truncate=_KERNEL_REACH)[reach:-reach]


def _transported_frames(tangents: Array) -> Array:
    """Each first normal is the one before, under the least turn that carries the tangent on."""
    normals = np.empty_like(tangents)
    normals[0] = null_space(tangents[:1])[:, 0]
    for row, (before, tangent) in enumerate(pairwise(tangents)):
        share = (normals[row] @ tangent) / (1 + before @ tangent)
        normals[row + 1] = normals[row] - share * (before + tangent)
    return np.stack([normals, np.cross(tangents, normals), tangents], axis=1)
