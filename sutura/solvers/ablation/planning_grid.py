"""The grid of voxels on which `lesion_depth` is given, and on which the pictures are drawn.

It stays put however the needles are moved, so that a study can compare its runs.
"""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.io.images import Image
from sutura.parameters import Values
from sutura.solvers.ablation.anatomy import Anatomy
from sutura.solvers.ablation.placement import treated_tumours, written_aims, written_places

OUTLINE_NAMES = ("tumour", "margin", "vessel", "liver", "to spare")
GRID_REACH = 26.0  # mm beyond the tumours, which is past the widest margin that can be asked for

_SPACING = 2.0  # mm


@dataclass(frozen=True)
class PlanningGrid:
    """A grid along x, y and z, with the anatomy on it.

    Attributes:
        affine: From a voxel's indices to its middle, in mm.
        points: The middle of each voxel, in the order of a flattened image.
        outlines: An image of signed distances for each of `OUTLINE_NAMES`.
    """

    affine: Array
    points: Array
    outlines: Array

    @property
    def shape(self) -> tuple[int, ...]:
        return self.outlines.shape[1:]


def planning_grid(anatomy: Anatomy, values: Values) -> PlanningGrid:
    """The grid round the tumours, or without any, round the electrodes as they were planned."""
    if anatomy.tumours:
        held = treated_tumours(anatomy, values).bounds
    else:
        electrodes = [aim.electrode(values) for aim in written_aims(anatomy, values)]
        held = np.vstack([electrode.bare_axis for electrode in electrodes])
    middle = (held.min(axis=0) + held.max(axis=0)) / 2

    # A needle that is aimed beside the tumours must have its lesion on the grid too.
    held = np.vstack([held, written_places(anatomy, values)])
    reach = np.abs(held - middle).max(axis=0) + GRID_REACH
    return _grid_round(anatomy, tuple(middle), tuple(reach), values["margin"])


@lru_cache(maxsize=2)
def _grid_round(
    anatomy: Anatomy, middle: tuple[float, ...], reach: tuple[float, ...], margin: float
) -> PlanningGrid:
    """A voxel lies at the very middle, so that the middle slices pass through it."""
    voxels_each_way = np.ceil(np.divide(reach, _SPACING)).astype(int)
    shape = 2 * voxels_each_way + 1
    affine = upright_affine(middle - _SPACING * voxels_each_way, _SPACING)
    points = Image(np.empty(shape), affine).to_world(voxel_indices(shape))

    to_tumours = anatomy.tumours(points)
    to_liver = anatomy.liver(points)
    to_margin = to_tumours - margin
    if anatomy.liver:
        # A segmentation often leaves the tumours out of the liver's label.
        to_liver = np.minimum(to_liver, to_tumours - _SPACING / 2)
        to_margin = np.maximum(to_margin, to_liver)
    outlines = [to_tumours, to_margin, anatomy.vessels(points), to_liver, anatomy.spare(points)]
    return PlanningGrid(affine, points, np.array(outlines, np.float32).reshape(-1, *shape))


def upright_affine(origin: Array, spacing: float) -> Array:
    """The affine of cubic voxels along x, y and z, with the first one's middle at `origin`."""
    affine = np.diag([spacing, spacing, spacing, 1])
    affine[:3, 3] = origin
    return affine


def voxel_indices(shape: Any) -> Array:
    """A row (i, j, k) for each voxel of an image of this shape, in flattened order."""
    return np.indices(shape).reshape(3, -1).T
