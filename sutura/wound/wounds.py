"""The wounds in a region of a scan: each healed with the best guides that there are, and filled."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.surface import Surface, format_point
from sutura.wound.hollow import Hollow, surroundings
from sutura.wound.intervals import volume_interval
from sutura.wound.rims import filled_in
from sutura.wound.symmetry import counterpart, mirror_of

_DECIMALS = 3  # Of a millimetre, in an outline


@dataclass(frozen=True)
class Wound:
    """A hollow in a scan.

    Attributes:
        index_in_scan: Of each point of the skin round it.
        unscanned_area: Of its bed, in mm², where the scan had a hole that is now patched.
    """

    hollow: Hollow
    index_in_scan: Array
    unscanned_area: float = 0

    @property
    def points(self) -> Array:
        """The indices in the scan of the points that are healed."""
        return self.index_in_scan[self.hollow.region]

    @cached_property
    def measures(self) -> dict[str, Any]:
        """The volume in mm³, the opening's area in mm², and its other measures in mm."""
        hollow = self.hollow
        length, width = hollow.length_and_width
        return {
            "volume": hollow.volume,
            "volume_interval": list(volume_interval(hollow, self.unscanned_area)),
            "unscanned_area": self.unscanned_area,
            "area": hollow.area,
            "depth": hollow.depth,
            "length": length,
            "width": width,
            "centre": hollow.centre.tolist(),
            "outline": hollow.outline.round(_DECIMALS).tolist(),
        }


def wounds_in(scan: Surface, wounded: Array, doubtful: Array, face: Surface | None) -> list[Wound]:
    """A wound for each connected piece of a region, from the largest volume to the smallest.

    Args:
        doubtful: Another region, which may be wounded too, and so is not copied from.
        face: A shape model's, fitted to the scan.
    """
    wounded = filled_in(scan, wounded)
    wounds = [_wound(scan, scan.region_of(piece), face) for piece in scan.pieces(wounded)]
    if wounds:
        wounds = _with_counterparts(scan, wounds, doubtful & ~wounded)
    for wound in wounds:
        if wound.hollow.volume <= 0 or wound.hollow.depth <= 0:
            where = format_point(wound.hollow.centre)
            raise InputError(
                f"the region at {where} is not hollow, so there is nothing to fill. "
                "A mask must reach the healthy skin all round."
            )
    return sorted(wounds, key=lambda wound: -wound.hollow.volume)


def healed_scan(scan: Surface, wounds: list[Wound]) -> Surface:
    points = scan.points.copy()
    for wound in wounds:
        points[wound.points] = wound.hollow.lid.points[wound.hollow.region]
    return scan.moved(points)


def _wound(scan: Surface, region: Array, face: Surface | None) -> Wound:
    skin, index_in_scan = surroundings(scan, region)
    return Wound(Hollow(skin, region[index_in_scan], guides=(face,)), index_in_scan)


def _with_counterparts(scan: Surface, wounds: list[Wound], doubtful: Array) -> list[Wound]:
    """The wounds again, among healed neighbours, and guided by the skin opposite if it is fit."""
    healed = healed_scan(scan, wounds)
    mirror = mirror_of(healed)
    guided = []
    for wound in wounds:
        hollow = wound.hollow
        region = hollow.region
        guides = hollow.guides
        points = np.where(region[:, None], hollow.skin.points, healed.points[wound.index_in_scan])
        skin = hollow.skin.moved(points)
        opposite = counterpart(mirror, healed, skin, region, doubtful) if mirror else None
        if opposite is not None:
            guides = (*guides, opposite)
        guided.append(Wound(Hollow(skin, region, guides), wound.index_in_scan))
    return guided
