"""How closely the needles pass vessels and structures to spare, from their tips to their hubs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.needles.electrode import Electrode
from sutura.geometry.needles.shapes import Union
from sutura.solvers.ablation.anatomy import Anatomy

NEEDLE_LENGTH = 250  # mm, assumed: enough to reach the skin from anywhere in the liver
_PROBE_SPACING = 0.25  # mm


class Clearance(NamedTuple):
    """The least gap in mm from a needle's surface, negative within a structure, and its place."""

    gap: float
    place: Array


def clearance_of(electrodes: Sequence[Electrode], anatomy: Anatomy) -> Clearance | None:
    """The least clearance of any of the needles, or None if the anatomy has nothing to avoid."""
    obstacles = Union([*anatomy.vessels.parts, *anatomy.spare.parts])
    if not obstacles:
        return None
    radius = electrodes[0].radius
    along = np.arange(radius, NEEDLE_LENGTH, _PROBE_SPACING)
    probes = np.vstack([electrode.behind_tip(along) for electrode in electrodes])
    gaps = obstacles(probes) - radius
    return Clearance(float(gaps.min()), probes[gaps.argmin()])
