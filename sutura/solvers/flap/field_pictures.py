"""Fields on the skin round a flap: on the closed skin, if the result has displacements."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sutura.arrays import Array
from sutura.geometry.skin.sources import short_name_of
from sutura.model import Result
from sutura.plotting.fields import draw_boundary, draw_field, magnitude
from sutura.plotting.results import draw_output
from sutura.plotting.style import INK, VERMILION, panels
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.flap.pictures import frame
from sutura.solvers.flap.scan_pictures import draw_closed_on_scan, wrinkling_scale

_VIEW = 1.6  # Its width over that of the cuts
_FOLDS_FROM = 0.02  # Of spare skin
_FOLD_STROKE = 0.025  # Of the view's width


def draw_fields(result: Result) -> Figure | None:
    """Strain, stress and wrinkling, and any standard deviation of the strain."""
    names = [name for name in ("strain", "stress", "wrinkling") if name in result]
    if not names:
        return None
    count = len(names) + ("strain" in result.sd)
    figure, axes = panels(count, columns=2 if count == 4 else 3, width=4.9, height=4.0)
    for ax, name in zip(axes, names, strict=False):
        draw_one_field(ax, result, name, zoom=1)
    if "strain" in result.sd:
        _draw(axes[-1], result, result.sd["strain"], "standard deviation of strain", zoom=1)
    return figure


def draw_one_field(ax: Axes, result: Result, name: str, zoom: float) -> None:
    """Any other kind of output is drawn as for any model."""
    output = result.outputs[name]
    if output.kind != "field":
        draw_output(ax, output, result.domain, result[name])
    elif "backdrop" in result.domain:
        draw_closed_on_scan(ax, result, name, zoom)
    elif name == "wrinkling":
        _draw_wrinkling(ax, result, zoom)
    else:
        _draw(ax, result, magnitude(result[name]), output.label, zoom)


def _draw(ax: Axes, result: Result, field: Array, label: str, zoom: float) -> None:
    domain = FlapDomain.of(result.domain)
    points = domain.points + result.get("displacement", 0)
    state = "closed" if "displacement" in result else "drawn on the open pattern"
    title = f"{short_name_of(result.parameters['pattern']).title()}, {state}"
    draw_field(ax, points, domain.cells, field, label)
    draw_boundary(ax, points, domain.cells, "white")
    if result.get("tear") == 1 and "tear_at" in result:
        torn = points[magnitude(domain.points - result["tear_at"]).argmin()]
        ax.plot(*torn, "o", color=VERMILION, ms=14, mfc="none", mew=2)
        title += ": it tears at the ring"
    frame(ax, title, points[domain.lip_nodes], result.parameters["theta"], _VIEW / zoom)


def _draw_wrinkling(ax: Axes, result: Result, zoom: float) -> None:
    """With a stroke along the folds, where there are some."""
    domain = FlapDomain.of(result.domain)
    points = domain.points + result.get("displacement", 0)
    field = result["wrinkling"]
    draw_field(ax, points, domain.cells, field, "spare skin", wrinkling_scale(field), "magma_r")
    draw_boundary(ax, points, domain.cells, INK)
    frame(ax, "Where it folds", points[domain.lip_nodes], result.parameters["theta"], _VIEW / zoom)

    spare = result.solution.details.get("spare_skin")
    if spare is None:
        return
    stroke = _FOLD_STROKE * np.ptp(ax.get_xlim())
    folded = np.flatnonzero(magnitude(spare) > _FOLDS_FROM)
    _, one_in_each_square = np.unique(points[folded] // stroke, axis=0, return_index=True)
    for node in folded[one_in_each_square]:
        x, y = spare[node] / np.linalg.norm(spare[node])
        half = stroke / 2 * np.array([-y, x])
        ax.plot(*np.transpose([points[node] - half, points[node] + half]), color=INK, lw=0.6)
