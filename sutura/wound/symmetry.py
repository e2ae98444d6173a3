"""A scan's mirror image, laid on the scan itself. One side of a face tells much of the other.

The scan is reflected across each of its principal planes in turn, and the reflection is moved on
to the scan by iterative closest points (ICP), with Tukey's weights on the gaps.
"""

from dataclasses import dataclass
from typing import NamedTuple

import igl
import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from sutura.arrays import Array
from sutura.geometry.scans.remeshing import cubes_of
from sutura.geometry.scans.surface import Surface, group_centroids, unit

_PITCH = 2.5  # mm between the points that are matched
_TRIAL_POINTS = 250
_POINTS = 1500
_ROUNDS = 15
_LEAST_COSINE = 0.5  # Points whose normals differ by 60° or more are not paired.
_UNPAIRED_GAP = 10  # mm, in the misfit
_CUTOFF = 7  # Median gaps, beyond which a pair has no weight: about 4.7 standard deviations
_LEAST_MEDIAN = 0.1  # mm
_DAMPING = 1e-3  # Keeps a step solvable where the gaps do not fix the pose
_WORST_MISFIT = 2.5  # mm: the median gap

# Round one wound
_LOCAL_DAMPING = 30  # Keeps a smooth cheek from sliding
_WORST_LOCAL_MISFIT = 0.8  # mm
_WORST_GAP = 8  # mm, by which the whole scan's mirror may miss
_COLLAR = 3  # mm
_TWIN_GAP = 0.15  # Of a hollow's greatest depth: the mean gap from its twin


@dataclass(frozen=True)
class Mirror:
    """The map x → `matrix` x + `offset`, and the median gap in mm that it leaves."""

    matrix: Array
    offset: Array
    misfit: float = np.inf

    def __call__(self, points: Array) -> Array:
        return points @ self.matrix.T + self.offset


class _Target(NamedTuple):
    """What ICP moves points on to."""

    tree: KDTree
    normals: Array
    at_edge: Array


def counterpart(
    mirror: Mirror, scan: Surface, skin: Surface, region: Array, doubtful: Array
) -> Surface | None:
    """The skin opposite a wound, mirrored and laid on the skin round it, if it is fit to copy.

    Args:
        scan: With its wounds healed.
        skin, region: The part of the scan round the wound, and the wound in it.
        doubtful: The region of the scan that may be wounded, and was not healed.
    """
    centre = skin.points.mean(axis=0)
    radius = np.linalg.norm(skin.points - centre, axis=1).max() + _WORST_GAP
    near = np.linalg.norm(scan.points - mirror(centre), axis=1) < radius
    if not near.any():
        return None
    opposite, index_in_scan = scan.part(scan.touching(near))
    target = _Target(opposite.point_tree, opposite.normals, opposite.boundary)

    healthy = np.flatnonzero(~region)
    chances = skin.masses[healthy] / skin.masses[healthy].sum()
    sample = np.random.default_rng(0).choice(healthy, _POINTS, p=chances)
    local = _icp(mirror, skin.points[sample], skin.normals[sample], target, _LOCAL_DAMPING)

    _, nearest = opposite.point_tree.query(local(skin.points[skin.grown(region, _COLLAR)]))
    unfit = opposite.boundary | doubtful[index_in_scan]
    if local.misfit > _WORST_LOCAL_MISFIT or unfit[nearest].any():
        return None
    # The inverse of the map takes the opposite side here.
    points = (opposite.points - local.offset) @ local.matrix
    return Surface(points, opposite.triangles[:, ::-1])


def has_twin(mirror: Mirror, scan: Surface, skin: Surface, region: Array, depth: float) -> bool:
    """Whether the other side has the same hollow, as it does an ear or the corner of an eye."""
    bed = skin.points[region]
    gaps_to_itself, _ = KDTree(bed).query(mirror(bed))
    if np.median(gaps_to_itself) < _WORST_GAP:
        return False  # It lies across the middle, and so is its own twin.
    opposite = counterpart(mirror, scan, skin, region, np.zeros(len(scan.points), dtype=bool))
    if opposite is None:
        return False
    squares, _, _ = igl.point_mesh_squared_distance(bed, opposite.points, opposite.triangles)
    return bool(np.average(np.sqrt(squares), weights=skin.masses[region]) < _TWIN_GAP * depth)


def mirror_of(scan: Surface) -> Mirror | None:
    """The reflection that best lays a scan on itself, or None if it is not symmetric."""
    cube = cubes_of(scan.points, scan.masses, _PITCH)
    points = group_centroids(cube, scan.points, scan.masses)
    normals = unit(group_centroids(cube, scan.normals, scan.masses))
    areas = np.bincount(cube, scan.masses)
    target = _Target(KDTree(points), normals, at_edge=np.bincount(cube, scan.boundary) > 0)

    sample = np.random.default_rng(0).choice(len(points), _POINTS, p=areas / areas.sum())
    few = sample[:_TRIAL_POINTS]
    centre = np.average(points, axis=0, weights=areas)
    _, axes = np.linalg.eigh(np.cov(points.T, aweights=areas))
    trials = []
    for axis in axes.T:
        reflection = np.eye(3) - 2 * np.outer(axis, axis)
        start = Mirror(reflection, offset=centre - reflection @ centre)
        trials.append(_icp(start, points[few], normals[few], target))
    best = min(trials, key=lambda trial: trial.misfit)
    best = _icp(best, points[sample], normals[sample], target)
    return best if best.misfit < _WORST_MISFIT else None


def _icp(
    mirror: Mirror, points: Array, normals: Array, target: _Target, damping: float = _DAMPING
) -> Mirror:
    """The mirror, turned and shifted so that it lays the points on the target."""
    for _ in range(_ROUNDS):
        moved = mirror(points)
        _, nearest = target.tree.query(moved)
        n = target.normals[nearest]
        gaps = ((moved - target.tree.data[nearest]) * n).sum(axis=1)
        facing_alike = ((normals @ mirror.matrix.T) * n).sum(axis=1) > _LEAST_COSINE
        paired = facing_alike & ~target.at_edge[nearest]
        misfit = float(np.median(np.where(paired, np.abs(gaps), _UNPAIRED_GAP)))
        cutoff = _CUTOFF * max(misfit, _LEAST_MEDIAN)
        weights = paired * np.maximum(1 - (gaps / cutoff) ** 2, 0) ** 2

        # The gaps' derivatives by a small turn about the middle, and by a shift
        middle = moved.mean(axis=0)
        J = np.hstack([np.cross(moved - middle, n), n])
        step = -np.linalg.solve((J.T * weights) @ J + damping * np.eye(6), J.T @ (weights * gaps))
        turn = Rotation.from_rotvec(step[:3]).as_matrix()
        offset = turn @ (mirror.offset - middle) + middle + step[3:]
        mirror = Mirror(turn @ mirror.matrix, offset, misfit)
    return mirror
