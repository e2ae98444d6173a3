"""The picture of a fit: the curves through the readings, and how the parameters trade off."""

from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sutura.fitting.experiments import Tests
from sutura.plotting.style import BLUE, COLOURS, legend, literal, name_axes, panels

_KPA_PER_MPA = 1000


def draw_fit(tests: Tests, samples: pd.DataFrame) -> Figure:
    """Three panels, from the tests and the posterior's samples of the material."""
    figure, (curves, left, right) = panels(3, width=3.9, height=3.5)
    _draw_curves(curves, tests, samples)
    names = list(tests.law.parameters)
    # For the built-in law: k1 with k2, and mu with kappa. A user's may have fewer than three.
    _draw_pair(left, tests, samples, names[1 % len(names)], names[2 % len(names)])
    _draw_pair(right, tests, samples, names[0], names[-1])
    return figure


def _draw_curves(ax: Axes, tests: Tests, samples: pd.DataFrame) -> None:
    """Each test's readings, with the median and the 95% band of the fitted curves."""
    directions = ("x", "y") if tests.biaxial else ("x",)
    predicted = tests.predicted({str(name): samples[name].to_numpy() for name in samples})
    quantiles = _KPA_PER_MPA * np.quantile(predicted, [0.025, 0.5, 0.975], axis=0)
    bands = dict(zip(directions, np.hsplit(quantiles, len(directions)), strict=True))

    colours = cycle(COLOURS)
    for (name, angle), test in tests.points.groupby(["test", "angle"], sort=False):
        for direction in directions:
            colour = next(colours)
            label = str(name) if tests.fits_angle else f"{name}, {angle:g}°"
            if tests.biaxial:
                label += f", {direction}"
            stretch = test[direction]
            measured = _KPA_PER_MPA * test[f"stress_{direction}"]
            low, median, high = bands[direction][:, test.index]
            ax.fill_between(stretch, low, high, color=colour, alpha=0.3, lw=0)
            ax.plot(stretch, median, color=colour, lw=1, label=literal(label))
            ax.plot(stretch, measured, ".", ms=3, color=colour)

    kind = "nominal" if tests.nominal else "true"
    name_axes(ax, "stretch", f"{kind} stress (kPa)")
    legend(ax)


def _draw_pair(ax: Axes, tests: Tests, samples: pd.DataFrame, x: str, y: str) -> None:
    """A dot for each sample, in the plane of two parameters."""
    ax.plot(samples[x], samples[y], ".", ms=2, color=BLUE)
    ax.locator_params(nbins=4)
    name_axes(ax, tests.law.parameters[x].label, tests.law.parameters[y].label)
