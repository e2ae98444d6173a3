"""The healthy surface over a wound, or *lid*: the one that bends least to meet the skin round it.

Its coordinates h minimise the thin-plate energy ∫ |Δh|² dA. On the wound's points that gives the
biharmonic equation L M⁻¹ L h = 0, with the cotangent Laplacian L and the lumped mass M.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import diags_array

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, solve_symmetric

# The collar of skin round a wound, which gives the lid its height and slope, is the wider of:
_COLLAR_WIDTH = 4  # mm
_COLLAR_RINGS = 2  # Of neighbours, which the biharmonic stencil spans

_PASSES = 3  # The wound's own walls distort the Laplacian, so it is taken again on each new lid.
_NOISE_LENGTH = 0.6  # mm: finer than this, the skin round a wound does not steer its lid.
_BOUNDARY_STIFFENING = 1e3  # The collar's outer edge is all but fixed.

_BLENDED_POINTS = 8  # Of a surface, that make its smooth version near a point
_BLEND_RADIUS = 1.001  # Times the distance to the last of them, so that no weight is quite 0
_BLEND_SOFTENING = 0.3  # mm, which keeps the weight of a coincident point finite


def healed(scan: Surface, region: Array, guides: Sequence[Surface | None] = (None,)) -> Array:
    """Guides × points × 3: the scan's points, with those of a region moved to a healthy surface.

    With a guide, such as a fitted face, it is the offset from the guide that bends least.
    """
    with_collar = scan.grown(region, distance=_COLLAR_WIDTH, rings=_COLLAR_RINGS)
    patch, index_in_scan = scan.part(scan.touching(with_collar))
    free = region[index_in_scan]

    lid = patch
    for _ in range(_PASSES):
        smooth = _least_bent(lid, free, patch.points)
        lid = patch.moved(np.where(free[:, None], smooth, patch.points))

    points = np.array([scan.points] * len(guides))
    for guide, guided_points in zip(guides, points, strict=True):
        guided = lid.points
        if guide is not None:
            on_guide = _projected(lid.points, guide)
            guided = on_guide + _least_bent(lid, free, patch.points - on_guide)
        guided_points[index_in_scan[free]] = guided[free]
    return points


def depths_below(scan: Surface, lid: Array) -> Array:
    """How far each point lies under its place in `lid`, in mm along the lid's normal."""
    return ((lid - scan.points) * scan.moved(lid).normals).sum(axis=1)


def _least_bent(patch: Surface, free: Array, values: Array) -> Array:
    """The field h that bends least, and keeps to the values v wherever it is not free.

    It solves (L M⁻¹ L + K) h = K v. The springs K = M/ℓ⁴ hold h to the values, but not to their
    noise below the length ℓ. On the free points, K is 0.
    """
    L = patch.laplacian
    # On the boundary, L measures slope and not curvature, so those rows are left out.
    inverse_masses = np.where(patch.boundary, 0, 1 / patch.masses)
    bending = L @ diags_array(inverse_masses) @ L

    springs = np.where(free, 0, patch.masses / _NOISE_LENGTH**4)
    springs[patch.boundary] *= _BOUNDARY_STIFFENING
    return solve_symmetric(bending + diags_array(springs), springs[:, None] * values)


def _projected(points: Array, surface: Surface) -> Array:
    """Points moved on to a smooth version of a surface: a blend of its nearest tangent planes."""
    distances, nearest = surface.point_tree.query(points, _BLENDED_POINTS)
    radius = _BLEND_RADIUS * distances[:, -1:]
    weights = (1 - distances / radius) ** 2 / (distances + _BLEND_SOFTENING)
    weights /= weights.sum(axis=1, keepdims=True)

    near_points = surface.points[nearest]
    near_normals = surface.normals[nearest]
    centre = np.einsum("ik,ikj->ij", weights, near_points)
    normal = np.einsum("ik,ikj->ij", weights, near_normals)

    # Tangents lie outside a curve and a chord lies inside it, so the surface is halfway between.
    offsets = points[:, None] - near_points
    over_tangents = np.einsum("ik,ikj,ikj->i", weights, offsets, near_normals)
    over_chord = ((points - centre) * normal).sum(axis=1)
    height = (over_tangents + over_chord) / 2
    return points - height[:, None] * normal
