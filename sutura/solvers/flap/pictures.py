"""Pictures of a flap: the plan on the tension lines, open and closed, and its stitches."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from sutura.arrays import Array
from sutura.geometry.skin.sources import is_mesh
from sutura.model import Result
from sutura.outputs import History
from sutura.parameters import Values
from sutura.plotting.fields import draw_boundary
from sutura.plotting.style import BLUE, COLOURS, GREY, INK, VERMILION, literal, name_axes, panels
from sutura.solvers.flap.domain import FlapDomain

SAVED_DPI = 160

_SKIN_COLOUR = "#F3DFD0"
_FLAP_COLOUR = "#E6BE9F"
_WOUND_COLOUR = "#8C2F39"
_HALO: Any = [withStroke(linewidth=2, foreground="white")]
_DASHED = (0, (2, 1))

_ROUND_A_CELL = [0, 3, 1, 4, 2, 5]  # Its corners and the middles of its sides, in turn
_OPEN_LIP_INSET = 0.5  # mm into its skin, so that the two lips of a cut can both be seen
_STITCH_REACH = 1.3  # mm, to each side of the seam
_TENSION_LINES = 29  # Of which about half are in view
_ROOM_FOR_A_NAME = 1.2
_STAGES_SHOWN = 4  # Of a closure stitch by stitch


def draw_plan(domain: FlapDomain, values: Values, displacement: Array | None) -> Figure:
    """The cuts, each seam in its own colour, beside the closed skin or else the mesh."""
    figure, (before, after) = panels(2, width=4.8, height=4.8)
    _draw_skin(before, "Open", domain, values["theta"], displacement=None)
    _label_points(before, domain)
    _number_stitches(before, domain)
    _draw_tension_lines(before, values)
    if displacement is None:
        _draw_mesh(after, domain)
    else:
        title = "Left open" if values["suturing"] == "none" else "Closed"
        _draw_skin(after, title, domain, values["theta"], displacement)

    _draw_landmarks(before, values)
    handles, labels = before.get_legend_handles_labels()
    styles = {"left lip": "k-", "right lip": "k--", "key point": "ko", "distal key point": "ks"}
    for label, style in styles.items():
        handles += before.plot([], style, ms=4)
        labels.append(label)
    figure.legend(handles, labels, loc="outside lower center", ncols=5, frameon=False, fontsize=9)
    return figure


def draw_stitching(result: Result) -> Figure | None:
    """The force in each stitch and, if they went in one by one, the closure on its way."""
    if "stitch_force" not in result:
        return None
    history = result.solution.history
    if history:
        # Most changes at first, so the stages that are shown spread out.
        stages = np.unique(np.geomspace(1, len(history.times), _STAGES_SHOWN).round()) - 1
        columns = 2 if len(stages) == 2 else 3
        figure, axes = panels(len(stages) + 2, columns=columns, width=4, height=3.7)
        for ax, stage in zip(axes, stages.astype(int), strict=False):
            _draw_stage(ax, result, history, stage)
        _draw_closing_force(axes[-2], history.times, result["closing_force"])
    else:
        figure, axes = panels(1, width=6, height=3.7)
    _draw_stitch_forces(axes[-1], result["stitch_force"])
    return figure


def _draw_stage(ax: Axes, result: Result, history: History, stage: int) -> None:
    """The skin with the stitches that are in by then."""
    domain = FlapDomain.of(result.domain)
    assert domain.stitch_order is not None
    count = int(history.times[stage])
    so_far = replace(domain, stitches=domain.stitches[domain.stitch_order[:count]])
    displacement = history.fields["displacement"][stage]
    _draw_skin(ax, f"{count} placed", so_far, result.parameters["theta"], displacement)


def _draw_closing_force(ax: Axes, placed: Array, forces: Array) -> None:
    is_every_stage_solved = bool((np.diff(placed) == 1).all())
    ax.plot(placed, forces, ".-" if is_every_stage_solved else "o", color=VERMILION)
    ax.set_ylim(bottom=0)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    name_axes(ax, "stitches placed", "highest force (N)", "On the way")


def _draw_stitch_forces(ax: Axes, forces: Array) -> None:
    ax.bar(np.arange(1, len(forces) + 1), forces, color=BLUE)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    name_axes(ax, "stitch", "force (N)", "When all are in")


def _draw_mesh(ax: Axes, domain: FlapDomain) -> None:
    ax.triplot(*domain.points.T, domain.cells[:, :3], color=INK, lw=0.2)
    ax.set_aspect("equal")
    name_axes(ax, "x (mm)", "y (mm)", f"{len(domain.points):,} nodes")


def _draw_skin(
    ax: Axes, title: str, domain: FlapDomain, theta: float, displacement: Array | None
) -> None:
    """A close view of the wound: closed, or as it is cut if there is no displacement."""
    is_closed = displacement is not None
    if displacement is None:
        displacement = np.zeros_like(domain.points)
    points = domain.points + displacement

    _shade_skin(ax, domain, points)
    _draw_seams(ax, domain, points, inset=0 if is_closed else _OPEN_LIP_INSET)
    if is_closed:
        _draw_stitches(ax, domain, points)
    _draw_key_points(ax, domain, displacement)
    in_view = np.vstack([domain.points[domain.lip_nodes], domain.key_points])
    frame(ax, title, in_view, theta, margin=1.25)


def _shade_skin(ax: Axes, domain: FlapDomain, points: Array) -> None:
    """The whole disc gets the wound's colour first, which shows wherever no cell covers it."""
    rim = domain.outline[~np.isin(domain.outline, domain.lip_nodes)]
    ax.fill(*points[rim].T, color=_WOUND_COLOUR, lw=0)
    for colour, shaded in ((_SKIN_COLOUR, ~domain.flap_cells), (_FLAP_COLOUR, domain.flap_cells)):
        polygons = list(points[domain.cells[shaded][:, _ROUND_A_CELL]])
        ax.add_collection(
            PolyCollection(polygons, color=colour, lw=0.4, antialiased=False, rasterized=True)
        )
    draw_boundary(ax, points, domain.cells, _WOUND_COLOUR)
    if domain.margin_nodes is not None:
        ax.plot(*points[domain.margin_nodes].T, ".", color=INK, ms=1.5, label="free margin")


def _draw_seams(ax: Axes, domain: FlapDomain, points: Array, inset: float) -> None:
    for index, seam in enumerate(domain.seams):
        colour = COLOURS[index % len(COLOURS)]
        left, right = points[seam.T]
        left = left + inset * _left_normals(left)
        right = right - inset * _left_normals(right)
        ax.plot(*left.T, color=colour, lw=1.6, label=f"seam {index + 1}")
        ax.plot(*right.T, color=colour, lw=1.6, ls=_DASHED)


def _draw_stitches(ax: Axes, domain: FlapDomain, points: Array) -> None:
    """A short stroke across the seam for each."""
    left_nodes = domain.sutures[:, 0]
    for node in domain.stitches[:, 0]:
        row = np.flatnonzero(left_nodes == node)[0]
        neighbours = left_nodes.take([row - 1, row + 1], mode="clip")
        across = _STITCH_REACH * _left_normals(points[neighbours])[0]
        stroke = [points[node] - across, points[node] + across]
        ax.add_collection(LineCollection([stroke], colors=INK, lw=0.9, zorder=3))


def _draw_key_points(ax: Axes, domain: FlapDomain, displacement: Array) -> None:
    """Each moves with the node nearest to it."""
    for index, key_point in enumerate(domain.key_points):
        nearest = np.linalg.norm(domain.points - key_point, axis=1).argmin()
        moved = key_point + displacement[nearest]
        marker = "s" if index in domain.distal else "o"
        ax.plot(*moved, marker, color=INK, ms=3.5)
        ax.annotate(str(index + 1), moved, (4, 3), textcoords="offset points", fontsize=8)


def _label_points(ax: Axes, domain: FlapDomain) -> None:
    for name, point in zip(domain.point_names, domain.named_points, strict=True):
        ax.annotate(
            literal(name),
            point,
            xytext=(3, -10),
            textcoords="offset points",
            fontsize=9,
            weight="bold",
            path_effects=_HALO,
        )


def _number_stitches(ax: Axes, domain: FlapDomain) -> None:
    """On the left lip, as `stitch_order` counts them."""
    for number, (x, y) in enumerate(domain.points[domain.stitches[:, 0]], start=1):
        ax.text(x, y, str(number), color=BLUE, fontsize=6, ha="center", path_effects=_HALO)


def _draw_tension_lines(ax: Axes, values: Values) -> None:
    """Faint lines across the view, and in living skin their angle from the pattern's own axis."""
    middle = np.array([np.mean(ax.get_xlim()), np.mean(ax.get_ylim())])
    width = np.ptp(ax.get_xlim())
    along = np.array([np.cos(np.radians(values["theta"])), np.sin(np.radians(values["theta"]))])
    offsets = np.linspace(-width, width, _TENSION_LINES)[:, None] * [-along[1], along[0]]
    lines = [
        [middle + offset - width * along, middle + offset + width * along] for offset in offsets
    ]
    ax.add_collection(LineCollection(lines, colors=GREY, lw=0.5, alpha=0.6), autolim=False)
    if values.get("skin", "paper") == "paper" or is_mesh(values["pattern"]):
        return

    angle = (values["theta"] - values["direction"]) % 180
    reach = width / 6
    for degrees, dashes in ((values["direction"], "-."), (values["direction"] + angle, "-")):
        end = 1.4 * reach * np.exp(1j * np.radians(degrees))
        ax.plot([0, end.real], [0, end.imag], dashes, color=INK, lw=1, path_effects=_HALO)
    arc = reach * np.exp(1j * np.radians(values["direction"] + np.linspace(0, angle)))
    label = f"{angle:.0f}° from axis to lines"
    ax.plot(arc.real, arc.imag, color=INK, lw=1, path_effects=_HALO, label=label)


def _draw_landmarks(ax: Axes, values: Values) -> None:
    """The view widens to take them in."""
    for name, place in (values.get("landmarks") or {}).items():
        x, y = _ROOM_FOR_A_NAME * np.array(place)
        ax.set_xlim(min(x, ax.get_xlim()[0]), max(x, ax.get_xlim()[1]))
        ax.set_ylim(min(y, ax.get_ylim()[0]), max(y, ax.get_ylim()[1]))
        ax.plot(*place, "+", color=INK)
        ax.annotate(literal(name), place, (4, 3), textcoords="offset points", fontsize=8)


def _left_normals(line: Array) -> Array:
    """At each point of a line, the unit vector to its left."""
    tangents = np.gradient(line, axis=0)
    dx, dy = tangents.T
    return np.column_stack([-dy, dx]) / np.linalg.norm(tangents, axis=1)[:, None]


def frame(ax: Axes, title: str, points: Array, theta: float, margin: float) -> None:
    """Give the axes a square view, `margin` times as wide as the points, and their labels."""
    x, y = (points.min(axis=0) + points.max(axis=0)) / 2
    reach = margin * np.ptp(points, axis=0).max() / 2
    ax.set(xlim=(x - reach, x + reach), ylim=(y - reach, y + reach), aspect="equal")
    _draw_fibre_direction(ax, theta)
    name_axes(ax, "x (mm)", "y (mm)", title)


def _draw_fibre_direction(ax: Axes, theta: float) -> None:
    """A double arrow in the top left corner. Places are fractions of the axes."""
    centre = np.array([0.07, 0.93])
    angle = np.radians(theta)
    half_arrow = 0.05 * np.array([np.cos(angle), np.sin(angle)])
    ax.annotate(
        "",
        tuple(centre + half_arrow),
        tuple(centre - half_arrow),
        xycoords="axes fraction",
        arrowprops={"arrowstyle": "<->", "shrinkA": 0, "shrinkB": 0, "path_effects": _HALO},
    )
    label = f"tension lines {theta:.0f}°"
    ax.text(0.13, 0.95, label, transform=ax.transAxes, fontsize=8, path_effects=_HALO)
