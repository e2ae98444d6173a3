"""How the explorer shows each output: as a number, a chart or a field."""

from typing import Any

import numpy as np

from sutura.arrays import Array, Columns
from sutura.outputs import Domain, Output
from sutura.plotting.results import abscissa
from sutura.report.explorer.packing import packed
from sutura.report.explorer.surfaces import VisibleSurface, visible_surface
from sutura.surrogates.model import Surrogate

_ALL_ENTRIES = slice(None)
_MOST_DOTS = 20  # A longer vector is drawn as a curve.
_MARGIN_IN_SD = 2  # An axis leaves room for the intervals.

# As in the report, the colours leave out the extremes, which singular points own.
_LOW_QUANTILE = 0.005
_HIGH_QUANTILE = 0.995
_SD_HEADROOM = 2  # Away from the sample of inputs, the sd can be larger than in it.


def describe_view(
    surrogate: Surrogate, name: str, sample: Columns
) -> tuple[dict[str, Any], Array | slice]:
    """An output's view, and the entries of the flattened output that it needs.

    The predictions for a `sample` of inputs set the limits of its axis or its colours.
    """
    output = surrogate.outputs[name]
    shape = surrogate.predictors[name].shape
    values, sd = (each.reshape(len(each), -1) for each in surrogate.batch_with_sd(sample, name))
    labels = {"name": name, "label": output.label, "unit": output.unit, "meaning": output.meaning}
    if output.kind == "scalar":
        return labels | _number_view(output, values, sd), _ALL_ENTRIES

    surface = visible_surface(output, surrogate.domain, shape)
    if surface is None:
        return labels | _chart_view(output, surrogate.domain, values, sd), _ALL_ENTRIES

    components = int(np.prod(shape[1:])) if output.kind == "field" else 1
    entries = surface.nodes[:, None] * components + np.arange(components)
    return labels | _field_view(surface, values[:, entries], sd[:, entries]), entries.ravel()


def _number_view(output: Output, values: Array, sd: Array) -> dict[str, Any]:
    limits = (0, 1) if output.event else _axis_limits(values, sd)
    return {"kind": "number", "limits": limits}


def _chart_view(output: Output, domain: Domain, values: Array, sd: Array) -> dict[str, Any]:
    x, label = abscissa(output, domain, values.shape[1])
    return {
        "kind": "chart",
        "x": packed(x),
        "xLabel": label,
        "dots": output.kind == "vector" and not output.over and len(x) <= _MOST_DOTS,
        "limits": _axis_limits(values, sd),
    }


def _field_view(surface: VisibleSurface, values: Array, sd: Array) -> dict[str, Any]:
    """`values` and `sd` are runs × nodes × components. A vector is shown by its length."""
    components = values.shape[2]
    shown = np.linalg.norm(values, axis=2) if components > 1 else values
    shown_sd = np.linalg.norm(sd, axis=2)
    return {
        "kind": "field",
        "components": components,
        "limits": _distinct(*np.quantile(shown, [_LOW_QUANTILE, _HIGH_QUANTILE])),
        "sdLimits": _distinct(0, _SD_HEADROOM * np.quantile(shown_sd, _HIGH_QUANTILE)),
        **surface.describe(),
    }


def _axis_limits(values: Array, sd: Array) -> tuple[float, float]:
    margin = _MARGIN_IN_SD * sd
    return _distinct((values - margin).min(), (values + margin).max())


def _distinct(low: float, high: float) -> tuple[float, float]:
    """Two limits, moved apart if the output never varies."""
    if not high > low:
        high = low + (abs(low) or 1)
    return float(low), float(high)
