"""The line round a region of points. It crosses each edge that leaves the region."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import gaussian_filter1d
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface

_BLUR = 1.5  # The sd of the Gaussian that evens out a loop's zigzag, in edges crossed
_POINTS_PER_CROSSING = 6
_FEWEST_POINTS = 192
_CROSSINGS_PER_HARMONIC = 6  # At least
_LEAST_EDGE = 0.5  # mm. A shorter edge does not place a wall any better.

# In lengths of the edge. A line that crosses at a random place and angle has a mean square of 1/18.
_MEAN_SQUARE_MISS = 0.075
_WORST_MISS = 0.7


def loops_round(surface: Surface, region: Array) -> list[Array]:
    """Each loop round a region that is clear of the surface's boundary, anticlockwise.

    A loop is an array of edges, each as its point outside the region and its point inside.
    """
    sides = surface.sides
    first_in, last_in = region[sides].T
    # A triangle that the line crosses has one side that leaves the region, and one that enters.
    leaving = map(tuple, sides[first_in & ~last_in, ::-1].tolist())
    entering = map(tuple, sides[~first_in & last_in].tolist())
    following = dict(zip(leaving, entering, strict=True))

    loops = []
    while following:
        loop = [next(iter(following))]
        while loop[-1] in following:
            loop.append(following.pop(loop[-1]))
        loops.append(np.array(loop[:-1]))
    return loops


def smoothest_line(outer: Array, inner: Array) -> Array:
    """A closed line that passes between pairs of points, as seen along z, without their zigzag.

    It is the simplest that keeps as near the pairs' midpoints as the true line would, if that
    crossed each edge at a random place: a circle, or else a Fourier series with few harmonics.
    """
    midpoints = (outer + inner) / 2
    lengths = np.linalg.norm((outer - inner)[:, :2], axis=1).clip(min=_LEAST_EDGE)
    count = max(_POINTS_PER_CROSSING * len(midpoints), _FEWEST_POINTS)
    x, y, z = _evenly_spaced(midpoints, count).T
    series = np.fft.fft(x + 1j * y)
    most_harmonics = 1 + len(midpoints) // _CROSSINGS_PER_HARMONIC

    for kept in _ever_more_terms(series, most_harmonics):
        line = np.fft.ifft(np.where(kept, series, 0))
        in_plan = np.column_stack([line.real, line.imag])
        misses = KDTree(in_plan).query(midpoints[:, :2])[0] / lengths
        if np.mean(misses**2) < _MEAN_SQUARE_MISS and misses.max() < _WORST_MISS:
            break
    heights = gaussian_filter1d(z, _BLUR * count / len(midpoints), mode="wrap")
    return np.column_stack([in_plan, heights])[::_POINTS_PER_CROSSING]


def _ever_more_terms(series: Array, most_harmonics: int) -> Iterator[Array]:
    """Whether to keep each term: first those of a circle, then an ellipse, then finer shapes."""
    orders = np.fft.fftfreq(len(series), 1 / len(series)).round()
    turning = 1 if abs(series[1]) > abs(series[-1]) else -1
    yield (orders == 0) | (orders == turning)
    harmonics = 1
    while harmonics <= most_harmonics:
        yield np.abs(orders) <= harmonics
        harmonics += 1 + harmonics // 4


def _evenly_spaced(loop: Array, count: int) -> Array:
    """So many points along a closed line, at even distances if its zigzag is overlooked."""
    blurred = gaussian_filter1d(loop, _BLUR, axis=0, mode="wrap")
    steps = np.linalg.norm(np.roll(blurred, -1, axis=0) - blurred, axis=1)
    along = (np.cumsum(steps) - steps) / steps.sum()
    wanted = np.arange(count) / count
    return np.column_stack([np.interp(wanted, along, x, period=1) for x in loop.T])
