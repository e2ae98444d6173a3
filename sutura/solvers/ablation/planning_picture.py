"""The picture of one run of `ablation3d`, which shows how the lesion lies on the anatomy."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from sutura.arrays import Array
from sutura.geometry.needles.electrode import SHAFT_LENGTH
from sutura.geometry.needles.isosurfaces import surface_above_zero, surface_below_zero
from sutura.model import Result
from sutura.plotting.scenes import Scene, scene, show
from sutura.plotting.slices import outline_keys
from sutura.plotting.style import BLUE, GREEN, INK, ORANGE, SKY, VERMILION, NotebookFigure
from sutura.solvers.ablation.domains import BallDomain
from sutura.solvers.ablation.lesion import Lesion
from sutura.solvers.ablation.nodal_field import NodalField
from sutura.solvers.ablation.pictures import LESION_COLOUR, can_draw_run, draw_power_and_peak
from sutura.solvers.ablation.placement_checks import position_text
from sutura.solvers.ablation.sections import Section

_SCALE_BOTTOM = 30  # °C
_LEAST_SCALE_TOP = 40  # °C, so that unheated tissue does not look hot
_SURFACE_SPACING = 1.0  # mm, of the grid from which the lesion's surface is drawn
_PROUD = 0.3  # mm, by which surviving tumour stands out of the rest, so as to show
_SURVIVING_COLOUR = "#39E639"
_THINNEST_STYLE: dict[str, Any] = {"marker": "x", "color": "cyan", "ms": 9, "mew": 2, "ls": ""}
_LISTED = (
    *("volume", "death_volume", "healthy_volume", "outside_volume", "spare_volume"),
    *("sleeve_volume", "coverage", "margin_coverage", "smallest_margin", "clearance"),
)
_MOST_TUMOURS_LISTED = 5


def draw_run(result: Result) -> Figure | None:
    """Four sections of the temperature, the lesion in space, the curves in time, and a summary."""
    if not can_draw_run(result):
        return None
    domain = BallDomain.of(result.domain)
    lesion = Lesion.of(result)
    temperature = NodalField(domain.points, domain.cells, result["temperature"])

    figure = NotebookFigure(figsize=(15, 8), layout="constrained")
    rows = figure.add_gridspec(2, 1)
    above = figure.add_subfigure(rows[0])
    below = figure.add_subfigure(rows[1])
    section_axes = above.subplots(1, 4)
    space_ax, time_ax, summary_ax = below.subplots(1, 3)

    centre, thinnest = _places_to_show(result, domain)
    sections = [Section.across_axis(normal, centre, domain) for normal in (2, 1, 0)]
    if thinnest is None:
        sections.append(Section.along_needle(centre, centre, domain, "along the needle"))
    else:
        sections.append(Section.along_needle(centre, thinnest, domain, "at the thinnest margin"))
        section_axes[-1].plot(*sections[-1].project(thinnest), zorder=5, **_THINNEST_STYLE)
    for ax, section in zip(section_axes, sections, strict=True):
        shading = _draw_section(ax, section, domain, temperature, lesion)
    above.colorbar(shading, ax=section_axes, label="temperature at power-off (°C)", shrink=0.8)

    _draw_in_space(space_ax, domain, lesion, result.parameters["electrode_radius"])
    draw_power_and_peak(time_ax, result.domain["time"], result)
    _draw_summary(summary_ax, result)
    return figure


def _places_to_show(result: Result, domain: BallDomain) -> tuple[Array, Array | None]:
    """The centre of the worst tumour on the grid, and the thinnest margin unless off the grid."""
    middle = domain.grid_corners.mean(axis=0)
    if not {"tumour_centres", "tumour_margins", "thinnest_at"} <= set(result):
        return middle, None
    centres = np.reshape(result["tumour_centres"], (-1, 3))
    on_grid = domain.outline("tumour").distance_to(centres) < 1
    margins = np.where(on_grid, result["tumour_margins"], np.inf)
    is_worst_of_all = margins.min() == np.min(result["tumour_margins"])
    thinnest = result["thinnest_at"] if is_worst_of_all else None
    return centres[margins.argmin()], thinnest


def _draw_section(
    ax: Axes, section: Section, domain: BallDomain, temperature: NodalField, lesion: Lesion
) -> Any:
    """The temperature, the lesion's edge and any surviving tumour. Returns the shading."""
    shading = ax.pcolormesh(
        *section.coordinates,
        section.shaped(temperature.at(section.points)),
        cmap="magma",
        vmin=_SCALE_BOTTOM,
        vmax=max(temperature.values.max(), _LEAST_SCALE_TOP),
        shading="gouraud",
        rasterized=True,
    )
    level_set = lesion.at(section.points)
    in_tumour = -domain.outline("tumour").at(section.points, outside=1)
    surviving = section.shaped(np.minimum(in_tumour, -level_set))
    if surviving.max() > 0:
        ax.contourf(*section.coordinates, surviving, [0, np.inf], colors=_SURVIVING_COLOUR)
    section.draw_edge(ax, level_set, colors="white")
    section.draw_plan(ax, domain)
    return shading


def add_needles(stage: Scene, domain: BallDomain, radius: float, shaft_length: float) -> None:
    """The bare parts in steel, and so many mm of the shafts in blue."""
    one_segment = np.array([[0, 1]])
    for tip, insulation in domain.electrodes:
        backward = insulation - tip
        end = insulation + shaft_length * backward / np.linalg.norm(backward)
        stage.tubes(np.array([tip, insulation]), one_segment, radius)
        stage.tubes(np.array([insulation, end]), one_segment, radius, color=BLUE)


def _draw_in_space(ax: Axes, domain: BallDomain, lesion: Lesion, needle_radius: float) -> None:
    """The lesion, the needles and the anatomy in 3D. Whatever could hide the lesion is faint."""
    to_tumours = domain.outline("tumour")
    surviving = replace(
        to_tumours, values=np.maximum(to_tumours.values - _PROUD, lesion.on_grid_of(to_tumours))
    )
    bodies = (
        (surface_below_zero(to_tumours), GREEN, 0.7),
        (surface_below_zero(surviving), _SURVIVING_COLOUR, 1),
        (surface_above_zero(lesion.image(_SURFACE_SPACING)), LESION_COLOUR, 0.4),
        (surface_below_zero(domain.outline("vessel")), SKY, 0.15),
        (surface_below_zero(domain.outline("to spare")), ORANGE, 0.15),
    )
    corners = domain.grid_corners
    with scene(700, 700) as stage:
        for surface, colour, opacity in bodies:
            stage.surface(surface.points, surface.triangles, color=colour, opacity=opacity)
        add_needles(stage, domain, needle_radius, SHAFT_LENGTH)
        image = stage.photograph(
            centre=corners.mean(axis=0),
            towards=(-0.35, 1, -0.35),
            up=(0, 0, 1),
            height=1.05 * np.ptp(corners, axis=0).max(),
        )
    show(ax, image, "Seen along +y, from above")


def _draw_summary(ax: Axes, result: Result) -> None:
    """The lesion's measures as text, beside the key to the sections."""
    lines = [
        f"{result.outputs[name].label}: {result[name]:.3g}" for name in _LISTED if name in result
    ]
    if "thinnest_at" in result:
        lines.append(f"thinnest at {position_text(result['thinnest_at'])}")
    margins = np.ravel(result.get("tumour_margins", []))
    if len(margins) > 1:
        listed = ", ".join(f"{margin:.1f}" for margin in margins[:_MOST_TUMOURS_LISTED])
        lines.append(f"each tumour's margin (mm): {listed}")
    ax.set_axis_off()
    ax.text(0.02, 0.9, "\n".join(lines), va="top", linespacing=1.6)
    if result.get("puncture", 0) > 0.5:
        place = f" at {position_text(result['closest_at'])}" if "closest_at" in result else ""
        ax.text(0.02, 1, f"A needle punctures a structure{place}", color=VERMILION, weight="bold")

    keys: list[Any] = [Line2D([], [], color="white", label="lesion"), *outline_keys(result.domain)]
    if "thinnest_at" in result:
        keys.append(Patch(color=_SURVIVING_COLOUR, label="surviving tumour"))
        keys.append(Line2D([], [], label="thinnest margin", **_THINNEST_STYLE))
    ax.legend(handles=keys, loc="upper right", facecolor=INK, labelcolor="white", framealpha=1)
