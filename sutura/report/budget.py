"""The error budget."""

from collections.abc import Mapping

import numpy as np

from sutura.plotting.style import literal, name_axes, panels
from sutura.report.document import Picture, Section, Table, percent

_SOURCES = {
    "mesh": "Mesh",
    "truncation": "Truncation",
    "gaussian_process": "Gaussian process",
    "sampling": "Sampling",
}


def budget_section(budget: Mapping[str, Mapping[str, float | None]]) -> Section:
    rows = [[name, *(percent(errors[key]) for key in _SOURCES)] for name, errors in budget.items()]
    table = Table(
        "Relative errors by source. Mesh is the mean change when a few runs are solved again on a "
        "finer mesh, which somewhat understates it. Truncation and the Gaussian process "
        "together make the validation error. Sampling is the standard error of a mean over "
        "scenarios. A dash marks what was not estimated.",
        ["Output", *_SOURCES.values()],
        rows,
    )
    figure, (ax,) = panels(1, width=7, height=1.3 + 0.5 * len(budget))
    for index, (key, label) in enumerate(_SOURCES.items()):
        errors = [100 * (by_source[key] or 0) for by_source in budget.values()]
        places = np.arange(len(budget)) + 0.2 * index - 0.3
        estimated = any(by_source[key] is not None for by_source in budget.values())
        ax.barh(places, errors, 0.2, label=label if estimated else None)
    ax.set_yticks(range(len(budget)), map(literal, budget))
    ax.set_xscale("symlog", linthresh=0.01)
    ax.set_xlim(0, max(3 * ax.get_xlim()[1], 0.12))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.invert_yaxis()
    name_axes(ax, "relative error (%)")
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=8)
    paragraph = "These are the errors of computing the model. Its assumptions add their own."
    picture = Picture("error-budget", figure, "The error budget.")
    return Section("Error budget", [paragraph], [table], [picture])
