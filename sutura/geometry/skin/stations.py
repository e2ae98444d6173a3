"""Where the corners of cells go along a seam, so that its two lips match node for node.

A station is such a place, given as a fraction of a lip's length.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np

from sutura.arrays import Array
from sutura.geometry.skin.edges import Lip
from sutura.geometry.skin.lips import SeamLips

_MOST_TURN = math.radians(15)  # Of an arc, along one side of a cell
_FEWEST_CELLS = 3  # Along a lip
_SNAP = 1 / 4  # Of the finest spacing: how far a station may move to meet a corner
_ROUND_OFF = 1e-6  # Of a cell, which must not add another
_ROOM_FOR_GRADING = 0.42  # Of the way to the next corner, which leaves a cell between the two
_LEFT, _RIGHT = 0, 1

_StationPair = list[float]  # On the left lip and on the right, both in the seam's direction


def stations_along_seam(seam: SeamLips, size: float, stops: Iterable[float]) -> dict[Lip, Array]:
    """The stations of each lip, in its own direction. The two lips have equally many.

    Args:
        size: The longest that a cell's side may be, in mm.
        stops: Fractions that need a station, besides the lips' corners: the ends of stitches.
    """
    step = _longest_step([seam.left, seam.right], size)
    right_corners = [1 - corner for corner in seam.right.corners]
    pairs = _paired_stations(step, stops, seam.left.corners, right_corners)
    return {seam.left: pairs[:, _LEFT], seam.right: 1 - pairs[::-1, _RIGHT]}


def sharp_corners(seam: SeamLips) -> Array:
    """The fractions of a seam at which it ends, or either lip turns sharply."""
    left = seam.left.sharp_corners
    right = [1 - corner for corner in seam.right.sharp_corners]
    return np.unique([0, *left, *right, 1])


def stops_round_corners(seam: SeamLips, distances: Sequence[float]) -> list[float]:
    """The fractions at these distances from each sharp corner, where there is room for them."""
    stops = []
    for start, end in pairwise(sharp_corners(seam)):
        for offset in np.divide(distances, seam.length):
            if offset < _ROOM_FOR_GRADING * (end - start):
                stops += [start + offset, end - offset]
    return stops


def stations_along_open_lip(lip: Lip, size: float) -> Array:
    """The stations of a lip that has no other to match."""
    step = _longest_step([lip], size)
    return _paired_stations(step, stops=(), left_corners=lip.corners, right_corners=())[:, _LEFT]


def _longest_step(lips: Sequence[Lip], size: float) -> float:
    """From one station to the next, as a fraction of a lip."""
    curvature = max(lip.curvature for lip in lips)
    if curvature > 0:
        size = min(size, _MOST_TURN / curvature)
    return min(size / max(lip.length for lip in lips), 1 / _FEWEST_CELLS)


def _paired_stations(
    step: float,
    stops: Iterable[float],
    left_corners: Sequence[float],
    right_corners: Sequence[float],
) -> Array:
    """A row for each pair: at the ends, stops and corners, and evenly between those."""
    fractions = sorted({0.0, *stops, 1.0})
    required = [[fraction, fraction] for fraction in fractions]
    snap_distance = _SNAP * min(step, np.diff(fractions).min())
    _add_corners(required, _LEFT, left_corners, snap_distance)
    _add_corners(required, _RIGHT, right_corners, snap_distance)

    stretches = []
    for start, end in pairwise(np.sort(required, axis=0)):
        cells = math.ceil((end - start).mean() / step - _ROUND_OFF)
        stretches.append(np.linspace(start, end, cells, endpoint=False))
    return np.vstack([*stretches, [1, 1]])


def _add_corners(
    required: list[_StationPair], side: int, corners: Sequence[float], snap_distance: float
) -> None:
    """Give each corner of one lip a station.

    A station close by moves to the corner, on this lip alone, which spares a tiny cell.
    """
    movable = required[1:-1]
    for corner in corners:
        for index, pair in enumerate(movable):
            if abs(pair[side] - corner) < snap_distance:
                pair[side] = corner
                del movable[index]
                break
        else:
            required.append([corner, corner])
