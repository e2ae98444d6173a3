"""A chart: a smooth map φ from a plane to the scan, which near its centre keeps lengths.

Patterns are drawn and meshed in the plane, as a surgeon lays a paper template on the skin. The
origin is the centre, +y is up, and +x is to the right of someone who faces the skin.
"""

import math
from dataclasses import dataclass
from enum import IntEnum
from functools import cached_property, lru_cache

import igl
import numpy as np
import shapely
from scipy.interpolate import NdBSpline
from scipy.ndimage import binary_closing
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.flattening import as_rigid_as_possible, by_distance_and_bearing
from sutura.geometry.scans.patch import Patch
from sutura.geometry.scans.splines import fitted_spline, normals_of, tangents_of
from sutura.geometry.scans.surface import Surface, unit

_PITCH = 1.5  # mm, of the grid on which the chart is judged
_SPARE_REACH = 12.0  # mm beyond the patch, into which skin may slide
_LEVELLING = 6.0  # mm round the centre, over which the chart is turned to match `up`
_LEAST_TILT = np.sin(np.radians(15))  # Of `up` from the normal
_ROUND_A_WOUND = 2.0  # mm, where the scan is not trusted either

# A chart is sound where it lies this close to the scan, and stretches no more than this.
_MOST_MISFIT = 2.5  # mm
_MOST_STRETCH = 2.0


class Ground(IntEnum):
    """What lies at a place of the chart."""

    SOUND = 0
    FOLDED = 1  # The scan turns too sharply to be charted.
    OFF_THE_SCAN = 2
    BEYOND_THE_PATCH = 3


@dataclass(frozen=True, eq=False)
class Chart:
    """The map from the plane to a scan, and where it can be trusted. Places are rows of x and y.

    Attributes:
        places: φ.
        ticks: The x, and also the y, of a square grid.
        ground: At each point of that grid, by x and then y.
        patch, flat: The part of the scan, and where each of its points lies in the plane.
    """

    places: NdBSpline
    ticks: Array
    ground: Array
    patch: Surface
    flat: Array

    @classmethod
    def of(
        cls, patch: Patch, centre: Array, up: Array, radius: float, wound: Array | None
    ) -> "Chart":
        """The chart of a patch. It spans any `wound`, an outline on the scan, as skin once did."""
        scan = patch.surface
        reach = radius + _SPARE_REACH
        smooth = scan.moved(patch.smoothed)
        flat = by_distance_and_bearing(patch.smoothed, patch.normal, patch.distances)
        flat = as_rigid_as_possible(smooth, patch.distances, flat)
        flat = _upright(smooth, flat, centre, up)
        is_skin = ~_within(wound, smooth, flat, flat)
        areas = smooth.masses * is_skin

        # Noise adds to lengths, so the first flattening only serves to fit a smooth surface.
        first_fit = fitted_spline(flat, scan.points, areas, reach)
        smooth = scan.moved(first_fit(flat.clip(-reach, reach)))
        flat = as_rigid_as_possible(smooth, np.linalg.norm(flat, axis=1), flat @ [1, 1j])
        flat = _upright(smooth, flat, centre, up)
        # Along that surface, what is left between it and the scan would only warp the chart.
        heights = np.vecdot(scan.points - smooth.points, smooth.normals)[:, None]
        places = fitted_spline(flat, smooth.points + heights * smooth.normals, areas, reach)

        ticks = np.arange(-reach, reach, _PITCH)
        grid = grid_of(ticks)
        ground = _ground_of(grid, places, patch, flat, radius)
        ground[_within(wound, smooth, flat, grid)] = Ground.SOUND
        return cls(places, ticks, ground.reshape(len(ticks), -1), smooth, flat)

    @cached_property
    def normals(self) -> NdBSpline:
        return normals_of(self.places)

    def ground_at(self, flat: Array) -> Array:
        """The `Ground` at each place, from the nearest point of the grid."""
        x, y = np.rint((flat - self.ticks[0]) / _PITCH).astype(int).clip(0, len(self.ticks) - 1).T
        is_beyond = np.abs(flat).max(axis=-1) > self.ticks[-1] - _SPARE_REACH / 2
        return np.where(is_beyond, Ground.BEYOND_THE_PATCH, self.ground[x, y].T)

    def stretches(self, flat: Array) -> Array:
        """U, which takes a short vector of the plane to its true length. I if that is unknown."""
        is_sound = self.ground_at(flat) == Ground.SOUND
        stretches = np.tile(np.eye(2), (len(flat), 1, 1))
        tangents = tangents_of(self.places, flat[is_sound])
        stretches[is_sound] = square_roots(tangents.mT @ tangents)
        return stretches

    def flattened(self, points: Array) -> tuple[Array, Array]:
        """For points in space: where the patch is nearest, in the plane, and how near it is."""
        return _carried(self.patch, self.flat, points)


def grid_of(ticks: Array) -> Array:
    """Rows of x and y, in which y changes faster."""
    return np.stack(np.meshgrid(ticks, ticks, indexing="ij"), axis=-1).reshape(-1, 2)


def square_roots(C: Array) -> Array:
    """√C of positive semi-definite 2 × 2 matrices, by Cayley and Hamilton's theorem."""
    determinants = C[..., 0, 0] * C[..., 1, 1] - C[..., 0, 1] ** 2
    area = np.sqrt(determinants.clip(0))[..., None, None]
    traces = (C[..., 0, 0] + C[..., 1, 1])[..., None, None]
    return (C + area * np.eye(2)) / np.sqrt(traces + 2 * area)


@lru_cache(maxsize=2)
def _tree_of(surface: Surface) -> igl.AABB:
    tree = igl.AABB()
    tree.init(surface.points, surface.triangles.astype(np.int64))
    return tree


def _carried(surface: Surface, flat: Array, points: Array) -> tuple[Array, Array]:
    """For points in space: `flat` at the nearest place on the surface, and the distance to it."""
    triangles = surface.triangles.astype(np.int64)
    squares, nearest, feet = _tree_of(surface).squared_distance(surface.points, triangles, points)
    corners = [np.ascontiguousarray(each) for each in surface.points[triangles[nearest].T]]
    weights = igl.barycentric_coordinates(feet, *corners)
    return np.einsum("ij,ijk->ik", weights, flat[triangles[nearest]]), np.sqrt(squares)


def _upright(surface: Surface, flat: Array, centre: Array, up: Array) -> Array:
    """A flattening in complex numbers, moved and turned, as rows of x and y."""
    (origin,), _ = _carried(surface, flat[:, None], centre[None])
    flat = flat - origin
    weights = surface.masses * np.exp(-(np.abs(flat / _LEVELLING) ** 2))
    normal = unit(weights @ surface.normals)
    right = np.cross(unit(up), normal)
    if np.linalg.norm(right) < _LEAST_TILT:
        raise InputError("up points straight out of the skin, or into it. Give one along the skin.")
    upward = np.cross(normal, right)
    seen = (surface.points - np.average(surface.points, 0, weights)) @ (right + 1j * upward)
    flat = flat * np.exp(1j * np.angle(weights @ (seen * flat.conj())))
    return np.column_stack([flat.real, flat.imag])


def _within(wound: Array | None, surface: Surface, flat: Array, places: Array) -> Array:
    """Whether each of some places of the plane is in the wound."""
    if wound is None:
        return np.zeros(len(places), dtype=bool)
    outline, _ = _carried(surface, flat, wound)
    polygon = shapely.Polygon(outline).buffer(0).buffer(_ROUND_A_WOUND)
    return shapely.contains_xy(polygon, *places.T)


def _ground_of(grid: Array, places: NdBSpline, patch: Patch, flat: Array, radius: float) -> Array:
    """The `Ground` at each point of a grid. Outside the patch, the nearest border point decides."""
    scan = patch.surface
    triangles = scan.triangles.astype(np.int64)
    outside, _, _ = igl.point_mesh_squared_distance(grid, flat, triangles)
    misfits, _, _ = igl.point_mesh_squared_distance(places(grid), scan.points, triangles)
    stretches = np.linalg.svdvals(tangents_of(places, grid))
    is_even = (stretches[:, 0] < _MOST_STRETCH) & (stretches[:, 1] > 1 / _MOST_STRETCH)
    is_inside = outside < (_PITCH / 2) ** 2
    # Thinning leaves pinholes in a patch.
    is_inside |= binary_closing(is_inside.reshape(math.isqrt(len(grid)), -1)).ravel()

    border = np.flatnonzero(scan.boundary)
    nearest = border[KDTree(flat[border]).query(grid)[1]]
    ground = np.full(len(grid), Ground.FOLDED)
    ground[~is_inside & patch.on_edge[nearest]] = Ground.OFF_THE_SCAN
    ground[~is_inside & (patch.distances[nearest] >= radius)] = Ground.BEYOND_THE_PATCH
    ground[is_inside & is_even & (misfits < _MOST_MISFIT**2)] = Ground.SOUND
    return ground
