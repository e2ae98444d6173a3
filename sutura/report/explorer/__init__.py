"""The explorer: one HTML file in which a browser evaluates a surrogate, offline.

Python writes the surrogate into page.html as JSON: how to predict each output (predictors.py), and
how to show it (views.py). The scripts beside this file do the rest.
"""

import copy
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib import colormaps

from sutura.arrays import Array, Columns
from sutura.outputs import Markings
from sutura.report.accuracy import describe_accuracy
from sutura.report.document import TEMPLATES
from sutura.report.explorer.predictors import describe_predictor
from sutura.report.explorer.views import describe_view
from sutura.surrogates.events import FINISHES
from sutura.surrogates.model import Surrogate, suppositions
from sutura.surrogates.morphing import POINTS
from sutura.surrogates.predictor import Predictor
from sutura.uq.columns import run_count, select_runs

_SAMPLE = 40  # Runs from which the axes and colour bars take their limits
_COLOUR_MAPS = ("viridis", "magma")  # For values, and for their standard deviations
_LOGARITHMIC_RATIO = 100  # A slider whose ends differ by a larger factor is logarithmic.
_MOST_OVERREACH = 0.05  # Of its length, that a slider may go beyond the runs to reach a round end


def render_explorer(
    title: str,
    surrogate: Surrogate,
    runs: Columns,
    caveats: Sequence[str] = (),
    markings: Markings | None = None,
    displacement: Predictor | None = None,
) -> str:
    """The whole page.

    Args:
        runs: Inputs that the surrogate was trained on.
        displacement: The predictor of the output that the `markings` name.
    """
    sample = _sample_for_limits(surrogate, runs)
    fields_first = sorted(surrogate.outputs, key=lambda name: not surrogate.outputs[name].spatial)
    varied = (*surrogate.choices, *surrogate.ranges)
    data: dict[str, Any] = {
        "inputs": [_describe_input(surrogate, name, runs[name]) for name in varied],
        "outputs": [_describe_output(surrogate, name, sample) for name in fields_first],
        "colours": {name: _palette(name) for name in _COLOUR_MAPS},
    }
    for key, name in {"points": POINTS, "finishes": FINISHES}.items():
        if name in surrogate.predictors:
            data[key] = describe_predictor(surrogate, name)
    if markings:
        data["markings"] = _describe_markings(surrogate, markings, displacement)
    return TEMPLATES.get_template("explorer/page.html").render(
        title=title,
        data=data,
        notes=[*suppositions(surrogate.outputs), *caveats],
        scripts=_scripts(surrogate),
    )


def _sample_for_limits(surrogate: Surrogate, runs: Columns) -> Columns:
    chosen = np.unique(np.linspace(0, run_count(runs) - 1, _SAMPLE).astype(int))
    sample = select_runs(runs, chosen)
    # At a run the uncertainty is next to nothing, so every other one moves halfway to the next.
    for name in surrogate.ranges:
        halfway = (sample[name] + np.roll(sample[name], -1)) / 2
        sample[name][::2] = halfway[::2]
    return sample


def _describe_input(surrogate: Surrogate, name: str, taken: Array) -> dict[str, Any]:
    """What its control needs. In the browser, an option of a choice goes by its index."""
    parameter = surrogate.parameters[name]
    start = surrogate.fixed[name]
    common = {"name": name, "unit": parameter.unit, "meaning": parameter.meaning}
    if name in surrogate.choices:
        options = surrogate.choices[name]
        return common | {"choices": list(map(str, options)), "start": options.index(start)}
    low, high = surrogate.ranges[name]
    logarithmic = bool(not parameter.integer and low > 0 and high > _LOGARITHMIC_RATIO * low)
    if high - low != parameter.period:
        low, high = _reached(low, high, taken, logarithmic)
    return common | {
        "range": [low, high],
        "start": min(max(start, low), high),
        "whole": parameter.integer,
        "logarithmic": logarithmic,
    }


def _reached(low: float, high: float, taken: Array, logarithmic: bool) -> tuple[float, float]:
    """An input's range, less any tail in which there is no run, as a normal distribution has."""
    ends = np.array([low, taken.min(), taken.max(), high])
    places = np.log(ends) if logarithmic else ends
    allowed = _MOST_OVERREACH * (places[2] - places[1])
    return (
        low if places[1] - places[0] <= allowed else float(ends[1]),
        high if places[3] - places[2] <= allowed else float(ends[2]),
    )


def _describe_output(surrogate: Surrogate, name: str, sample: Columns) -> dict[str, Any]:
    view, entries = describe_view(surrogate, name, sample)
    uncertainty = surrogate.uncertainty(name)
    accuracy = {
        "text": f"The surrogate {describe_accuracy(uncertainty.accuracy)}.",
        "isGood": bool(uncertainty.accuracy.is_good),
    }
    return view | {"predictor": describe_predictor(surrogate, name, entries), "accuracy": accuracy}


def _describe_markings(
    surrogate: Surrogate, markings: Markings, displacement: Predictor | None
) -> dict[str, Any]:
    described = {
        "lines": [line.tolist() for line in markings.lines],
        "keyNodes": list(markings.key_nodes),
        "fibreInput": markings.fibre_angle,
        "fibreAngle": surrogate.fixed.get(markings.fibre_angle),
        "closedLabel": markings.displaced_label,
        "note": markings.note,
    }
    if displacement:
        with_displacement = copy.copy(surrogate)
        with_displacement.predictors = {markings.displacement: displacement}
        described["displacement"] = describe_predictor(with_displacement, markings.displacement)
    return described


def _palette(name: str) -> list[list[int]]:
    """A colour map as 256 rows of red, green, blue and alpha, each a byte."""
    return colormaps[name](range(256), bytes=True).tolist()


def _scripts(surrogate: Surrogate) -> list[str]:
    """The text of each script, in the order in which they must run."""
    kinds = sorted({predictor.emulator.kind for predictor in surrogate.predictors.values()})
    if "cokriging" in kinds:  # It builds on the other.
        kinds = list(dict.fromkeys(["kriging", *kinds]))
    names = ["surrogate", *kinds, "elements", "controls", "chart", "raster", "field"]
    names += ["picture", "explorer"]
    return [(files(__name__) / f"{name}.js").read_text("utf-8") for name in names]
