"""The part that fills a wound: its lid and its bed, joined by a blunt edge.

A wound thins to nothing at its rim, and no printer can make that. So the filler ends a little
short of the rim, and is built up to a least thickness wherever it is thinner. The end is placed
so that the volume which is cut off about equals that which is added.
"""

from dataclasses import dataclass

import numpy as np
import trimesh
from scipy.sparse import csr_array

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, unit
from sutura.wound.contours import loops_round
from sutura.wound.hollow import Hollow

LEAST_THICKNESS = 0.5
"""By default, in mm."""

_END_CLEARANCE = 0.05  # Of an edge: a cut no nearer its ends than this makes no slivers.


@dataclass(frozen=True)
class Filler:
    """The solid between a wound and the healthy surface over it.

    Attributes:
        bed, lid: Its underside and its top, which have the same triangles.
        thickness: At each of their points, in mm along the healthy skin's normal.
    """

    bed: Surface
    lid: Surface
    thickness: Array

    @classmethod
    def of(cls, hollow: Hollow, least_thickness: float = LEAST_THICKNESS) -> "Filler":
        kept = hollow.trimmed(hollow.opening, shallow=hollow.smooth_depths < least_thickness / 2)
        outer, inner = np.vstack(loops_round(hollow.skin, kept)).T
        reach = _reach(hollow.depths[inner], hollow.depths[outer], least_thickness)
        interpolation, triangles = _cut(hollow.skin, kept, inner, outer, reach)

        bed = interpolation @ hollow.skin.points
        lid = interpolation @ hollow.lid.points
        normals = unit(interpolation @ hollow.lid.normals)
        depths = ((lid - bed) * normals).sum(axis=1)
        thickness = np.maximum(depths, least_thickness)
        lid += (thickness - depths)[:, None] * normals
        return cls(Surface(bed, triangles), Surface(lid, triangles), thickness)

    def solid(self) -> trimesh.Trimesh:
        """The closed surface, facing outward."""
        below = len(self.lid.points)  # The bed's points are numbered after the lid's.
        start, end = self.lid.open_sides.T
        edge = [[end, start, start + below], [end, start + below, end + below]]
        triangles = [
            self.lid.triangles,
            self.bed.triangles[:, ::-1] + below,
            *np.swapaxes(edge, 1, 2),
        ]
        points = np.vstack([self.lid.points, self.bed.points])
        return Surface(points, np.vstack(triangles)).as_trimesh()


def _reach(inner_depths: Array, outer_depths: Array, least_thickness: float) -> Array:
    """The share of each edge across the wall that the filler needs, to hold the same volume.

    It stops where the wound is half the least thickness deep, and so stands no higher than that.
    """
    wound_section = (inner_depths + outer_depths.clip(min=0)) / 2
    filler_thickness = (inner_depths.clip(min=least_thickness) + least_thickness) / 2
    fall = np.maximum(inner_depths - outer_depths, np.finfo(float).eps)
    furthest = (inner_depths - least_thickness / 2) / fall
    reach = np.minimum(wound_section / filler_thickness, furthest)
    return np.clip(reach, _END_CLEARANCE, 1 - _END_CLEARANCE)


def _cut(
    surface: Surface, kept: Array, inner: Array, outer: Array, reach: Array
) -> tuple[csr_array, Array]:
    """The mesh of a region, and of a share `reach` of each edge from `inner` to `outer`.

    Returns:
        The matrix that takes values at the surface's points to the new points, and the triangles.
    """
    inside = np.flatnonzero(kept)
    # The region's own points come first, and then one on each edge.
    on_edges = len(inside) + np.arange(len(outer))
    rows = np.concatenate([np.arange(len(inside)), on_edges, on_edges])
    columns = np.concatenate([inside, inner, outer])
    weights = np.concatenate([np.ones(len(inside)), 1 - reach, reach])
    interpolation = csr_array((weights, (rows, columns)), (on_edges[-1] + 1, len(kept)))

    new_index = np.cumsum(kept) - 1
    cut_index = csr_array((on_edges, (inner, outer)), (len(kept), len(kept)))
    triangles = [new_index[surface.triangles[kept[surface.triangles].all(axis=1)]]]
    for turn in range(3):
        a, b, c = np.roll(surface.triangles, turn, axis=1).T
        tip = kept[a] & ~kept[b] & ~kept[c]  # Only the corner at a is left.
        if tip.any():
            ab, ac = cut_index[a[tip], b[tip]], cut_index[a[tip], c[tip]]
            triangles.append(np.column_stack([new_index[a[tip]], ab, ac]))
        base = ~kept[a] & kept[b] & kept[c]  # The corner at a is cut off.
        if base.any():
            ab, ac = cut_index[b[base], a[base]], cut_index[c[base], a[base]]
            triangles.append(np.column_stack([ab, new_index[b[base]], new_index[c[base]]]))
            triangles.append(np.column_stack([ab, new_index[c[base]], ac]))
    return interpolation, np.vstack(triangles)
