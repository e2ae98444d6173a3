"""Pictures of a flap: the plan, open and closed, and fields on the closed skin."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.tri import Triangulation

from sutura.model import Array, Result
from sutura.plotting.fields import draw_field, linear_triangles
from sutura.plotting.style import COLOURS, INK, name_axes, panels

_SKIN, _FLAP, _WOUND = "#F3DFD0", "#E6BE9F", "#8C2F39"


def draw_fields(result: Result) -> Figure | None:
    """Strain and stress, on the closed skin if the result has displacements."""
    shown = [(result[n], result.outputs[n].label) for n in ("strain", "stress") if n in result]
    if "strain" in result.sd:
        shown.append((result.sd["strain"], "standard deviation of strain"))
    if not shown:
        return None
    points = result.domain["points"] + result.get("displacement", 0)
    figure, axes = panels(len(shown), width=5.4, height=4.4)
    for ax, (values, label) in zip(axes, shown, strict=True):
        draw_field(ax, points, result.domain["cells"], values, label)
        for seam in _seams(result):
            for edge in seam.T:
                ax.plot(*points[edge].T, color="white", lw=0.9)
        _draw_tension_lines(ax, result, np.abs(points).max())
        state = "closed" if "displacement" in result else "drawn on the open pattern"
        name_axes(ax, "x (mm)", "y (mm)", f"{result.parameters['pattern'].title()} flap, {state}")
    return figure


def draw_plan(result: Result) -> Figure | None:
    """The cuts, with each pair of edges in a colour of its own, before and after closing."""
    if "displacement" not in result:
        return None
    domain = result.domain
    triangles = linear_triangles(domain["cells"])
    flap = np.isin(triangles, domain["flap_nodes"]).all(axis=1)
    key_nodes = [
        np.linalg.norm(domain["points"] - p, axis=1).argmin() for p in domain["key_points"]
    ]
    cuts = domain["points"][domain["sutures"].ravel()]
    reach = 1.25 * max(np.abs(cuts).max(), np.abs(domain["key_points"]).max())

    figure, axes = panels(2, width=4.8, height=4.7)
    for ax, moved, title in zip(axes, (0, 1), ("Open", "Closed"), strict=True):
        points = domain["points"] + moved * result["displacement"]
        ax.fill(*(0.99 * np.abs(points).max() * _circle()), color=_WOUND)
        for colour, part in ((_SKIN, ~flap), (_FLAP, flap)):
            x, y = points.T
            ax.tricontourf(Triangulation(x, y, triangles[part]), x, [-1e9, 1e9], colors=[colour])
        for number, seam in enumerate(_seams(result)):
            colour = COLOURS[number % len(COLOURS)]
            _draw_seam(ax, points[seam], colour, stitched=bool(moved), number=number + 1)
        keys = domain["key_points"] + moved * result["displacement"][key_nodes]
        for number, key in enumerate(keys):
            ax.plot(*key, "s" if number in domain["distal"] else "o", color=INK, ms=4)
            ax.annotate(str(number + 1), key, (4, 3), textcoords="offset points", fontsize=9)
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach), aspect="equal")
        _draw_tension_lines(ax, result, reach)
        name_axes(ax, "x (mm)", "y (mm)", title)
    handles, labels = axes[1].get_legend_handles_labels()
    handles += axes[1].plot([], "o", [], "s", color=INK, ms=4)
    labels += ["key point", "distal key point"]
    figure.legend(handles, labels, loc="outside lower center", ncols=7, frameon=False, fontsize=9)
    return figure


def _seams(result: Result) -> list[Array]:
    seam_of = result.domain["seam_of_suture"]
    return [result.domain["sutures"][seam_of == seam] for seam in np.unique(seam_of)]


def _circle() -> Array:
    angles = np.linspace(0, 2 * np.pi, 90)
    return np.array([np.cos(angles), np.sin(angles)])


def _draw_seam(ax: Axes, pairs: Array, colour: str, stitched: bool, number: int) -> None:
    """`pairs` holds the places of the two nodes of each suture."""
    ax.plot(*pairs[:, 0].T, color=colour, lw=2.2, label=f"seam {number}")
    if not stitched:
        ax.plot(*pairs[:, 1].T, color=colour, lw=2.2, ls=(0, (2, 1)))
        return
    line = pairs[:, 0]
    along = np.gradient(line, axis=0)
    across = along[:, ::-1] * [1, -1] / np.linalg.norm(along, axis=1)[:, None]
    length = np.linalg.norm(np.diff(line, axis=0), axis=1).sum()
    for i in np.linspace(0, len(line) - 1, 8).round().astype(int)[1:-1]:
        bite = min(1.3, length / 14) * across[i]
        ax.plot(*np.transpose([line[i] - bite, line[i] + bite]), color=INK, lw=0.7)


def _draw_tension_lines(ax: Axes, result: Result, reach: float) -> None:
    if "theta" not in result.parameters:
        return
    theta = result.parameters["theta"]
    centre = np.array([-0.88, 0.88]) * reach
    half = 0.1 * reach * np.array([np.cos(np.radians(theta)), np.sin(np.radians(theta))])
    arrow = {"arrowstyle": "<->", "color": INK, "shrinkA": 0, "shrinkB": 0}
    ax.annotate("", tuple(centre + half), tuple(centre - half), arrowprops=arrow)
    halo = [withStroke(linewidth=2, foreground="white")]
    ax.text(-0.76 * reach, 0.92 * reach, f"fibres {theta:.0f}°", fontsize=8, path_effects=halo)
