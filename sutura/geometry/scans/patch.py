"""The part of a scan round one place, on triangles of a moderate size."""

from dataclasses import dataclass

import igl
import numpy as np
from scipy.sparse.csgraph import dijkstra

from sutura.arrays import Array
from sutura.geometry.scans.cleaning import manifold_triangles
from sutura.geometry.scans.remeshing import clustered
from sutura.geometry.scans.surface import Surface, unit
from sutura.meshes import linked_groups

_LONGEST_SIDE = 3.0  # mm. Longer ones are halved, so that the size of triangles does not matter.
_MOST_TRIANGLES = 400_000  # The halving stops here.
_PITCH = 1.8  # mm, of a patch that is thinned
_SPARE = 5.0  # mm, so that where the patch is cut out is not taken for the scan's edge
_SMOOTHING = 2.0  # mm, to find which way the skin faces in spite of noise
_CENTRAL = 4.0  # mm round the centre, over which its normal is a mean
_LEAST_FACING = np.cos(np.radians(110))  # Skin that turns further, as in a nostril, is left out.
_SLIVER = 1e-4  # mm²


@dataclass(frozen=True)
class Patch:
    """One connected piece of skin.

    Attributes:
        smoothed: The points of the surface, without their noise.
        normal: At the centre.
        distances: Of each point from the centre, along the skin's edges.
        on_edge: Whether each point is where the scan ends.
    """

    surface: Surface
    smoothed: Array
    normal: Array
    distances: Array
    on_edge: Array


def within_ball(surface: Surface, centre: Array, radius: float) -> Surface:
    """The triangles that may reach into a ball."""
    corners = surface.points[surface.triangles]
    sizes = np.linalg.norm(corners[:, 1:] - corners[:, :1], axis=2).max(axis=1)
    part, _ = surface.part(np.linalg.norm(corners[:, 0] - centre, axis=1) < radius + sizes)
    return part


def thinned(surface: Surface, pitch: float) -> Surface:
    """The surface with its points about a pitch apart. One that is already as coarse is itself."""
    if len(surface.points) * pitch**2 < 2 * surface.areas.sum():
        return surface
    return clustered(surface, pitch)


def patch_round(scan: Surface, centre: Array, radius: float) -> Patch:
    """The skin within a distance of a place, along the skin."""
    ball = thinned(_evenly_divided(scan, centre, radius + _SPARE), _PITCH)
    triangles_on_edge = np.bincount(ball.edge_of_side)[ball.edge_of_side]
    on_edge = ball.region_of(ball.sides[triangles_on_edge == 1].ravel())
    smooth = ball.moved(ball.smoothed(ball.points, _SMOOTHING))

    from_centre = np.linalg.norm(ball.centres - centre, axis=1)
    normal = unit(smooth.area_vectors[from_centre < from_centre.min() + _CENTRAL].sum(axis=0))
    is_kept = unit(smooth.area_vectors) @ normal > _LEAST_FACING
    is_kept &= np.isin(np.arange(len(is_kept)), manifold_triangles(ball))
    is_kept &= smooth.areas > _SLIVER
    is_kept[is_kept] = _in_piece_at(Surface(ball.points, ball.triangles[is_kept]), centre)
    facing = Surface(smooth.points, ball.triangles[is_kept])
    start = facing.triangles[from_centre[is_kept].argmin(), 0]
    distances = dijkstra(facing.graph, indices=start)

    is_kept[is_kept] = facing.touching(distances < radius)
    surface, kept = ball.part(is_kept)
    return Patch(surface, smooth.points[kept], normal, distances[kept], on_edge[kept])


def _evenly_divided(scan: Surface, centre: Array, radius: float) -> Surface:
    """The scan within a ball, subdivided until long triangles make under a quarter of its area."""
    ball = within_ball(scan, centre, radius)
    while 4 * len(ball.triangles) < _MOST_TRIANGLES:
        longest = np.linalg.norm(ball.vectors_along(ball.sides), axis=1).reshape(-1, 3).max(axis=1)
        if ball.areas @ (longest > _LONGEST_SIDE) < ball.areas.sum() / 4:
            break
        manifold = ball.triangles[manifold_triangles(ball)].astype(np.int64)
        ball = within_ball(Surface(*igl.upsample(ball.points, manifold)), centre, radius)
    return ball


def _in_piece_at(surface: Surface, centre: Array) -> Array:
    """Whether each triangle is in the main piece at the centre.

    A piece is joined by edges, since two that shared only a point could turn freely about it.
    """
    neighbours = np.column_stack([np.arange(len(surface.twins)), surface.twins]) // 3
    piece = linked_groups(neighbours, len(surface.triangles))
    nearness = 1 / (_CENTRAL + np.linalg.norm(surface.centres - centre, axis=1)) ** 4
    return piece == np.bincount(piece, surface.areas * nearness).argmax()
