"""Pictures of a flap on a scan. They are drawn over the portrait in its domain, in mm."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import shapely
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, TriMesh
from matplotlib.colors import Normalize, to_rgb
from matplotlib.figure import Figure
from matplotlib.tri import Triangulation
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.skin.edges import as_complex, as_pairs
from sutura.geometry.skin.sources import short_name_of
from sutura.meshes import linear_triangles
from sutura.model import Result
from sutura.parameters import Values
from sutura.plotting.fields import magnitude
from sutura.plotting.scenes import colour_bar
from sutura.plotting.style import BLUE, INK, VERMILION, literal, name_axes, panels
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.flap.site import Site

_SKIN = np.array(to_rgb("#F1D3BC"))
_FLAP = "#D99A6C"
_WOUND = "#8C2F39"
_MARKER = "#4B2A85"  # As a surgeon's pen
_COLOURS = "YlGnBu"

_FIELDS = ("stress", "strain", "wrinkling", "displacement", "lift")  # The first that it has
_LEAST_REACH = 45.0  # mm to each side, so that the face can be recognised
_COLOURED = (12.0, 28.0)  # mm from the cuts, between which a field fades into the skin
_COLOURED_QUANTILES = (0.01, 0.98)
_LEAST_WRINKLING_SCALE = 0.05  # So that round-off does not fill the scale of colours
_STROKE = 3.0  # mm, of a tension line.
_STITCH_REACH = 1.3  # mm


@dataclass(frozen=True)
class _Face:
    """One panel."""

    ax: Axes
    domain: FlapDomain

    @cached_property
    def _page_map(self) -> RegularGridInterpolator:
        grid, box = self.domain.page_map, self.domain.page_map_box
        assert grid is not None
        assert box is not None
        ticks = np.linspace(box[0], box[1], len(grid))
        return RegularGridInterpolator((ticks, ticks), grid.astype(float), bounds_error=False)

    def on_page(self, places: Array) -> Array:
        """NaN where they are hidden, which Matplotlib leaves out."""
        return self._page_map(places)

    def line(self, places: Array, **style: Any) -> None:
        self.ax.plot(*self.on_page(places).T, **style)

    def fill(self, places: Array, colour: str, zorder: float) -> None:
        outline = self.on_page(places)
        self.ax.fill(*outline[np.isfinite(outline[:, 0])].T, color=colour, lw=0, zorder=zorder)

    def label(self, place: Any, text: str, **style: Any) -> None:
        (on_page,) = self.on_page(np.array([place]))
        self.ax.annotate(literal(text), on_page, (3, 2), textcoords="offset points", **style)

    def paint(self, points: Array, cells: Array, colours: Array) -> None:
        """Cells, with a colour at each node."""
        page = self.on_page(points)
        triangles = linear_triangles(cells)
        seen = triangles[np.isfinite(page[triangles]).all(axis=(1, 2))]
        if len(seen):
            x, y = np.nan_to_num(page).T
            mesh = Triangulation(x, y, seen)
            self.ax.add_collection(TriMesh(mesh, facecolors=colours, rasterized=True, zorder=1))

    def finish(self, title: str, zoom: float = 1) -> None:
        """Put the skin under what is painted, and the scan's shadows over it."""
        shades, box = self.domain.backdrop, self.domain.backdrop_box
        assert shades is not None
        assert box is not None
        skin = np.where(shades[..., None] > 0, _SKIN, 1)
        shadows = np.zeros((*shades.shape, 4))
        shadows[..., 3] = np.where(shades > 0, 0.85 * (1 - shades / 255), 0)
        for image, zorder in ((skin, 0), (shadows, 1.5)):
            self.ax.imshow(image, extent=tuple(box), interpolation="bilinear", zorder=zorder)

        on_cuts = self.domain.points[self.domain.cut_nodes]
        reach = min(max(_LEAST_REACH, 1.3 * np.abs(on_cuts).max()), box[1]) / zoom
        self.ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
        name_axes(self.ax, "x (mm)", "y (mm)", title)


def draw_before_and_after(result: Result, site: Site | None) -> Figure:
    """The plan, beside the closed skin with its stress."""
    figure, (before, after) = panels(2, width=5.2, height=5)
    draw_plan_on_scan(before, FlapDomain.of(result.domain), result.parameters, site)
    name = next(filter(result.outputs.get, _FIELDS), None)
    draw_closed_on_scan(after, result, name)
    return figure


def draw_plan_on_scan(ax: Axes, domain: FlapDomain, values: Values, site: Site | None) -> None:
    """The cuts, as a surgeon would draw them. Without its `site`, it has no tension lines."""
    face = _Face(ax, domain)
    points = domain.points
    _shade_flaps(face)
    _fill_wounds(face, points)
    for lip in domain.cut_lips:
        face.line(points[lip], color=_MARKER, lw=1.4)
    for margin in domain.margins:
        face.line(points[margin], color=BLUE, lw=1.2)
    if site:
        _draw_tension_lines(face, site, values["theta"])
        for name, place in site.landmarks.items():
            face.line(np.array([place]), marker="+", color=INK)
            face.label(place, name, size=8)
    for number, node in enumerate(domain.stitches[:, 0], start=1):
        face.label(points[node], str(number), size=6, color=BLUE)
    face.finish(f"{short_name_of(values['pattern']).title()}, on the tension lines")


def draw_closed_on_scan(ax: Axes, result: Result, name: str | None, zoom: float = 1) -> None:
    """With a field in colour. A margin is dotted where it lay."""
    domain = FlapDomain.of(result.domain)
    face = _Face(ax, domain)
    points = domain.points + result.get("displacement", 0)
    if name:
        _paint_field(face, points, result, name)
    _fill_wounds(face, points)
    for lip in domain.cut_lips:
        face.line(points[lip], color=_WOUND, lw=1.2)
    _draw_stitches(face, points)
    for margin in domain.margins:
        face.line(domain.points[margin], color=INK, lw=0.8, ls=":")
        face.line(points[margin], color=BLUE, lw=1.2)
    if result.get("tear") == 1 and "tear_at" in result:
        torn = points[[magnitude(domain.points - result["tear_at"]).argmin()]]
        face.line(torn, marker="o", color=VERMILION, ms=14, mfc="none", mew=2)
    face.finish(_title_of(result), zoom)


def wrinkling_scale(field: Array) -> tuple[float, float]:
    """The ends of the scale of colours. Skin folds in few places, so nearly all are kept."""
    return 0, max(float(np.quantile(field, 0.999)), _LEAST_WRINKLING_SCALE)


def _title_of(result: Result) -> str:
    is_sewn = result.parameters["suturing"] != "none"
    parts = ["Closed" if is_sewn else "Left open"]
    if "displacement" not in result:
        parts = ["Drawn on the open pattern"]
    if "highest_tension" in result:
        parts.append(f"{result['highest_tension']:.2f} N/mm")
    margins = {name for name in result if name.endswith("_retraction")} - {"margin_retraction"}
    if margins:
        most = max(sorted(margins), key=result.__getitem__)
        margin = most.removesuffix("_retraction").replace("_", " ")
        parts.append(f"{margin} retracts {result[most]:.1f} mm")
    if result.get("tear") == 1:
        parts.append("tears at the ring")
    return ", ".join(parts)


def _shade_flaps(face: _Face) -> None:
    """No sides of cells follow a flap's base, so that is drawn straight from cut to cut."""
    domain = face.domain
    on_cuts = as_complex(domain.points[domain.cut_nodes])
    cells = shapely.polygons(domain.points[domain.cells[domain.flap_cells, :3]])
    for flap in shapely.get_parts(shapely.union_all(cells)):
        corners = shapely.get_coordinates(flap.exterior)
        corners = corners[np.isin(as_complex(corners), on_cuts)]
        if len(corners) > 3:
            outline = shapely.LinearRing(corners).segmentize(_STROKE)
            face.fill(shapely.get_coordinates(outline), _FLAP, zorder=1)


def _paint_field(face: _Face, points: Array, result: Result, name: str) -> None:
    domain = face.domain
    field = magnitude(result[name])
    distances, _ = KDTree(domain.points[domain.cut_nodes]).query(domain.points)
    strength = np.interp(distances, _COLOURED, [1, 0])[:, None]
    low, high = np.quantile(field[distances < _COLOURED[0]], _COLOURED_QUANTILES)
    if name == "wrinkling":
        low, high = wrinkling_scale(field)
    colours = colormaps[_COLOURS](Normalize(low, high)(field))[:, :3]
    face.paint(points, domain.cells, _SKIN + strength * (colours - _SKIN))
    colour_bar([face.ax], (low, high), result.outputs[name].label, _COLOURS)


def _fill_wounds(face: _Face, points: Array) -> None:
    """What the cuts enclose is red, under whatever skin is painted on it."""
    for loop in face.domain.wound_loops:
        face.fill(points[loop], _WOUND, zorder=0.5)


def _draw_stitches(face: _Face, points: Array) -> None:
    left = face.domain.sutures[:, 0]
    for node in face.domain.stitches[:, 0]:
        row = np.flatnonzero(left == node)[0]
        behind, ahead = as_complex(points[left.take([row - 1, row + 1], mode="clip")])
        across = as_pairs(np.array([1j, -1j]) * np.exp(1j * np.angle(ahead - behind)))
        face.line(points[node] + _STITCH_REACH * across, color=INK, lw=0.8)


def _draw_tension_lines(face: _Face, site: Site, theta: float) -> None:
    ticks = np.arange(site.chart.ticks[0], site.chart.ticks[-1], 1.5 * _STROKE)
    middles = np.stack(np.meshgrid(ticks, ticks), axis=-1).reshape(-1, 2)
    along = as_pairs(np.exp(1j * (site.tension_angles(middles) + np.radians(theta))))
    halves = _STROKE / 2 * np.linalg.solve(site.chart.stretches(middles), along[..., None])[..., 0]
    strokes = np.stack([face.on_page(middles - halves), face.on_page(middles + halves)], axis=1)
    lines = LineCollection(list(strokes), colors=INK, lw=0.5, alpha=0.35, zorder=0.4)
    face.ax.add_collection(lines)
