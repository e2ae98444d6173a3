"""The course of active learning."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sutura.plotting.style import GREY, legend, name_axes, panels
from sutura.report.document import Picture, Section, percent


def learning_section(history: Sequence[Mapping[str, Any]], target: float) -> Section:
    runs, errors = ([step[key] for step in history] for key in ("runs", "error"))
    outcome = "reached" if errors[-1] <= target else "spent its budget without reaching"
    paragraph = (
        f"Active learning {outcome} the target error of {percent(target)}: the error is "
        f"{percent(errors[-1])} after {runs[-1]:,} runs."
    )
    figure, (ax,) = panels(1, width=5)
    ax.semilogy(runs, 100 * np.maximum(errors, 1e-16), "o-", label="error")
    ax.axhline(100 * target, color=GREY, ls="--", label="target")
    name_axes(ax, "runs", "mean relative error (%)")
    legend(ax)
    picture = Picture("learning", figure, "The error of the worst output after each batch.")
    return Section("Active learning", [paragraph], pictures=[picture])
