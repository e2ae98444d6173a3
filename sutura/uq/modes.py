"""The separate modes of one input's posterior."""

from typing import NamedTuple

import numpy as np

from sutura.arrays import Array

_WINDOW = 0.02  # The share of the draws over which a density is estimated
# Modes are separate if the density between them is this many times less than at either.
_VALLEY = 6.0


class Mode(NamedTuple):
    """A group of draws: their median, their central 95%, their share of all, and their sd."""

    median: float
    low: float
    high: float
    probability: float
    sd: float


def modes_of(draws: Array) -> list[Mode]:
    """From the lowest to the highest. The draws are split at each deep valley of their density."""
    from scipy.signal import find_peaks  # Slow to import, and most studies never need it

    in_order = np.sort(draws)
    window = max(int(_WINDOW * len(draws)), 2)
    # The width that a fixed number of draws take up is the inverse of their density.
    widths = in_order[window:] - in_order[:-window]
    log_widths = np.log(widths + np.finfo(float).tiny)
    valleys, _ = find_peaks(log_widths, prominence=np.log(_VALLEY), distance=window)

    gaps = np.diff(in_order)
    splits = sorted({start + gaps[start : start + window].argmax() + 1 for start in valleys})
    modes = []
    for group in np.split(in_order, splits):
        median, low, high = np.quantile(group, [0.5, 0.025, 0.975]).tolist()
        modes.append(Mode(median, low, high, len(group) / len(draws), float(group.std())))
    return modes
