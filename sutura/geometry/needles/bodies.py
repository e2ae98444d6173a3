"""The separate bodies of a solid, such as the tumours that share one label of a segmentation."""

from itertools import combinations

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.needles.shapes import INSIDE, Polyhedron, Solid
from sutura.meshes import linked_groups, sides_of

_TOUCHING = 1.5  # mm. The smoothed surfaces of voxels that share only a corner are about so near.


def bodies_of(solid: Solid) -> list[Solid]:
    """Its bodies, the largest first. Closed surfaces that touch, overlap or nest are one body."""
    if not isinstance(solid, Polyhedron):
        return [solid]
    group_of_point = linked_groups(sides_of(solid.triangles), len(solid.points))
    _, shell = np.unique(group_of_point[solid.triangles[:, 0]], return_inverse=True)
    if not shell.any():
        return [solid]

    shells = [Polyhedron(solid.points, solid.triangles[shell == n]) for n in range(shell.max() + 1)]
    pairs = [(i, j) for i, j in combinations(range(len(shells)), 2) if _meet(shells[i], shells[j])]
    body = linked_groups(np.array(pairs, dtype=int).reshape(-1, 2), len(shells))[shell]
    exposed = np.ones(len(body), dtype=bool) if solid.exposed is None else solid.exposed
    bodies = [
        Polyhedron(solid.points, solid.triangles[body == n], exposed[body == n])
        for n in np.unique(body[exposed])
    ]
    return sorted(bodies, key=lambda each: -np.ptp(each.bounds, axis=0).prod())


def _meet(a: Polyhedron, b: Polyhedron) -> bool:
    (a_low, a_high), (b_low, b_high) = a.bounds, b.bounds
    if (a_low > b_high + _TOUCHING).any() or (b_low > a_high + _TOUCHING).any():
        return False
    gaps, _ = KDTree(_corners_of(a)).query(_corners_of(b), distance_upper_bound=_TOUCHING)
    return bool(np.isfinite(gaps).any()) or _holds_part_of(a, b) or _holds_part_of(b, a)


def _corners_of(shell: Polyhedron) -> Array:
    return shell.points[np.unique(shell.triangles)]


def _holds_part_of(shell: Polyhedron, other: Polyhedron) -> bool:
    return bool((np.abs(shell.winding_numbers(_corners_of(other))) > INSIDE).any())
