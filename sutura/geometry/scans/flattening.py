"""Laying curved skin in the plane, with as little distortion as may be near its centre.

A place in the plane is a complex number.
"""

import igl
import numpy as np
from scipy.sparse import diags_array, eye_array

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, symmetric_factors

_ITERATIONS = 40
_CARED_FOR = 22.5  # mm from the centre. Further out, distortion counts less and less,
_LEAST_WEIGHT = 0.03  # down to this.
_SLIVER = 1e-6  # mm²
_ANCHOR = 1e-10  # A faint spring on each point, without which the whole could slide


def by_distance_and_bearing(points: Array, normal: Array, distances: Array) -> Array:
    """A rough flattening: each point at its distance along the skin, where it is seen to lie.

    Unlike a conformal map, it needs nothing of the mesh, which noise may have left in tatters.
    """
    x_axis = np.linalg.svd(normal[None]).Vh[1]  # Any unit vector at right angles to the normal
    y_axis = np.cross(normal, x_axis)
    seen = (points - points[distances.argmin()]) @ (x_axis + 1j * y_axis)
    return distances * np.exp(1j * np.angle(seen))


def as_rigid_as_possible(surface: Surface, distances: Array, flat: Array) -> Array:
    """From a first flattening, one in which each triangle is nearly its true shape and size.

    Two steps alternate: find the rotation that each triangle is nearest to, and then the places
    whose gradients come nearest to those rotations.
    """
    whole = Surface(surface.points, surface.triangles[surface.areas > _SLIVER].astype(np.int64))
    from_centre = distances[whole.triangles].mean(axis=1)
    weights = whole.areas * (_LEAST_WEIGHT + np.exp(-((from_centre / _CARED_FOR) ** 2)))

    # The derivatives along two perpendicular directions in each triangle
    count = len(whole.triangles)
    gradient = igl.grad(whole.points, whole.triangles).tocsr()
    by_axis = [gradient[axis * count : (axis + 1) * count] for axis in range(3)]
    *tangents, _ = igl.local_basis(whole.points, whole.triangles)
    along, across = (
        sum(diags_array(tangent[:, axis]) @ by_axis[axis] for axis in range(3))
        for tangent in tangents
    )

    weighting = diags_array(weights)
    stiffness = along.T @ weighting @ along + across.T @ weighting @ across
    factors = symmetric_factors(stiffness + _ANCHOR * eye_array(len(flat)))
    for _ in range(_ITERATIONS):
        rotations = np.exp(1j * np.angle(along @ flat - 1j * (across @ flat)))
        load = along.T @ (weights * rotations) + across.T @ (weights * 1j * rotations)
        flat = factors.solve(np.column_stack([load.real, load.imag])) @ [1, 1j]
    return flat
