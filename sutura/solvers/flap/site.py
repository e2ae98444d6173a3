"""Where a flap is cut on a scan: the chart round the defect, with the anatomy drawn in it.

Places are in the chart's plane, in mm from the defect's centre, as on flat skin.
"""

import json
import logging
import tomllib
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from threadpoolctl import threadpool_limits

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.chart import Chart, Ground, grid_of
from sutura.geometry.scans.patch import patch_round, thinned, within_ball
from sutura.geometry.scans.portrait import Portrait
from sutura.geometry.scans.scan import EXAMPLE_FACE, Scan, read_scan
from sutura.geometry.scans.surface import Surface, unit
from sutura.geometry.skin.edges import as_complex
from sutura.geometry.skin.margins import require_in_order
from sutura.io.files import files_named_in, stamped
from sutura.parameters import Values
from sutura.solvers.flap.scan_marks import ON_THE_SCAN, MarkReader

EXAMPLE = "example"
MARKS = ("margins", "landmarks", "tension_lines", "thickness_regions")
_SETTINGS = ("surface", "surface_unit", "centre", "up", "defect", "patch_radius", *MARKS)

_WIDEST_PATCH = 150.0  # mm

_NEAR_MARGIN = 30.0  # mm from the centre. The patch takes in the whole of a margin so near.
_DETOUR = 1.25  # A bound on the distance along the skin, over the straight one
_LEAST_TILT = np.cos(np.radians(50))  # Of an `up` that is only assumed, from the normal
_FINEST_PITCH = 0.7  # mm. A finer scan is thinned as soon as it is read.
_PORTRAIT_REACH = 85.0  # mm to each side
_STEP = 2.0  # mm, between the points at which a line is carried into the plane
_STROKE_WIDTH = 4.0  # mm. Within it, a stroke's direction holds nearly alone.
_BLEND = 4.0  # mm, over which the thickness changes at a region's edge


@dataclass(frozen=True)
class Region:
    outline: shapely.Geometry
    thickness: float


@dataclass(frozen=True, eq=False)
class Site:
    """One place on one scan.

    Attributes:
        margins: By name, the part that lies on the patch, or None.
        whole_margins: Those that lie wholly on it. Only they are measured.
        strokes: Lines that follow the tension lines.
        defect: The wound's outline, if one was given.
    """

    scan: Scan
    chart: Chart
    margins: dict[str, Any]
    whole_margins: Sequence[str]
    landmarks: dict[str, Any]
    strokes: Sequence[Array]
    regions: Sequence[Region]
    defect: shapely.Geometry | None

    def tension_angles(self, places: Array) -> Array:
        """Of the tension lines from +x, in radians: a mean of the strokes', by nearness."""
        if not self.strokes:
            return np.zeros(len(places))
        middles = np.vstack([(line[1:] + line[:-1]) / 2 for line in self.strokes])
        steps = np.vstack([np.diff(line, axis=0) for line in self.strokes])
        true_steps = as_complex((self.chart.stretches(middles) @ steps[..., None])[..., 0])
        squares = np.abs(as_complex(places)[:, None] - as_complex(middles)) ** 2
        # Squaring doubles an angle, so that it does not matter which way a stroke was drawn.
        return np.angle((squares + _STROKE_WIDTH**2) ** -2 @ true_steps**2) / 2

    def thickness_at(self, places: Array, usual: float) -> Array:
        thickness = np.full(len(places), usual)
        for region in self.regions:
            distances = shapely.distance(region.outline.boundary, shapely.points(places))
            depths = np.where(shapely.contains_xy(region.outline, *places.T), distances, -distances)
            thickness += np.clip(0.5 + depths / _BLEND, 0, 1) * (region.thickness - thickness)
        return thickness

    @cached_property
    def portrait(self) -> Portrait:
        """From half-way between the defect's own front and that of the skin round it."""
        centre = self.chart.places([0, 0])
        near = self._spanned(within_ball(self.scan.surface, centre, 1.5 * _PORTRAIT_REACH))
        front = self.chart.normals([0, 0]) + unit(self.chart.patch.area_vectors.sum(axis=0))
        up = self.chart.places([0, 0], nu=(0, 1))
        return Portrait.of(near, centre, front, up, _PORTRAIT_REACH)

    def _spanned(self, surface: Surface) -> Surface:
        """With any wound's hollow raised to the chart."""
        if self.defect is None:
            return surface
        places, distances = self.chart.flattened(surface.points)
        in_wound = shapely.contains_xy(self.defect.buffer(_STEP), *places.T)
        in_wound &= distances < ON_THE_SCAN
        points = surface.points.copy()
        points[in_wound] = self.chart.places(places[in_wound])
        return surface.moved(points)

    @cached_property
    def page_map(self) -> Array:
        """Where each point of the chart's grid is in the portrait, or NaN if it is not seen."""
        on_page = self.portrait.on_page(self.chart.places(grid_of(self.chart.ticks)))
        on_page[self.chart.ground.ravel() != Ground.SOUND] = np.nan
        return on_page.reshape(*self.chart.ground.shape, 2).astype(np.float32)


@cache
def example_marks() -> Values:
    return tomllib.loads(EXAMPLE_FACE.with_name("face-marks.toml").read_text())


def site_of(values: Values, folder: Path) -> Site:
    """The same object, for as long as the values and the files that they name stay the same."""
    settings = {name: values[name] for name in _SETTINGS}
    stamps = frozenset(map(stamped, files_named_in(settings, folder)))
    return _site(json.dumps(settings), folder, stamps)


def scan_of(values: Values, folder: Path) -> Scan:
    path = EXAMPLE_FACE if values["surface"] == EXAMPLE else folder / values["surface"]
    return _scan(path, values["surface_unit"], stamped(path))


@lru_cache(maxsize=2)
def _scan(path: Path, units: str | None, stamp: Hashable) -> Scan:
    scan = read_scan(path, units, option="surface_unit")
    surface = thinned(scan.surface, _FINEST_PITCH)
    return replace(scan, surface=Surface(surface.points, surface.triangles), sources=np.empty(0))


@lru_cache(maxsize=4)
def _site(settings: str, folder: Path, stamps: Hashable) -> Site:
    values = json.loads(settings)
    scan = scan_of(values, folder)
    reader = MarkReader(scan, folder)
    wound = reader.wound(folder / values["defect"]) if values["defect"] else None
    if wound is not None:
        centre = _middle_of(wound)
    elif values["centre"]:
        centre = reader.one("centre", values["centre"], "point")
    else:
        raise InputError("surface needs a centre = [x, y, z], or a defect.")

    margins = reader.lines(values["margins"])
    for name, line in margins.items():
        require_in_order(name, line)
    landmarks = reader.points(values["landmarks"])
    strokes = reader.lines(values["tension_lines"])
    outlines = [
        (reader.one(name, region["outline"], "outline"), region["thickness"])
        for name, region in (values["thickness_regions"] or {}).items()
    ]

    radius = max(values["patch_radius"], _radius_for(centre, margins, landmarks))
    with threadpool_limits(1):  # Further threads gain nothing here, and spin while they wait.
        patch = patch_round(scan.surface, centre, radius)
        chart = Chart.of(patch, centre, _up_of(values, scan, patch.normal), radius, wound)
    whole = [name for name, line in margins.items() if _is_on(chart, _finely_divided(line))]
    if values["surface"] != EXAMPLE:
        _tell_of(values, scan, [name for name in margins if name not in whole], radius)
    in_reach = [line for line in (_line_in(chart, each) for each in strokes.values()) if line]
    if strokes and not in_reach:
        raise InputError(f"tension_lines: no stroke is within {radius:g} mm of the defect.")
    return Site(
        scan,
        chart,
        margins={name: _line_in(chart, line) for name, line in margins.items()},
        whole_margins=whole,
        landmarks={name: _landmark_in(chart, name, point) for name, point in landmarks.items()},
        strokes=[np.array(line) for line in in_reach],
        regions=[
            Region(polygon, thickness)
            for outline, thickness in outlines
            if (polygon := _polygon_in(chart, outline)).area
        ],
        defect=None if wound is None else _polygon_in(chart, wound),
    )


def _radius_for(centre: Array, margins: dict[str, Array], landmarks: dict[str, Array]) -> float:
    """Of a patch that holds every landmark, and the whole of each margin near the defect."""
    lines = [np.linalg.norm(_finely_divided(line) - centre, axis=1) for line in margins.values()]
    distances = [each.max() for each in lines if each.min() < _NEAR_MARGIN]
    distances += [np.linalg.norm(point - centre) for point in landmarks.values()]
    return min(_DETOUR * max(distances, default=0) + ON_THE_SCAN, _WIDEST_PATCH)


def _up_of(values: Values, scan: Scan, normal: Array) -> Array:
    """The frames of medical imaging have z up, and those of graphics y."""
    if isinstance(values["up"], str) or not any(values["up"] or [1]):
        raise InputError("up takes a direction, as in [0, 1, 0].")
    if values["up"]:
        return np.array(values["up"], dtype=float)
    up = np.array([0.0, 0, 1] if scan.frame else [0.0, 1, 0])
    if abs(up @ normal) > _LEAST_TILT:
        raise InputError(
            f"the usual up, {'+z' if scan.frame else '+y'}, points nearly straight out of the "
            "skin, or into it. Give this scan's own, as in up = [0, 0, 1]."
        )
    return up


def _tell_of(values: Values, scan: Scan, far_margins: list[str], radius: float) -> None:
    """What the user may not expect."""
    log = logging.getLogger("sutura")
    if not (values["up"] or scan.frame):
        log.warning("up is taken as the scan's +y. Check in the plan that the skin is upright.")
    if far_margins:
        log.warning(
            "%s: not wholly within %.0f mm of the defect, and so not measured. Raise patch_radius, "
            "or check surface_unit: the scan is %.0f mm across.",
            ", ".join(far_margins),
            radius,
            np.ptp(scan.surface.points, axis=0).max(),
        )


def _middle_of(outline: Array) -> Array:
    """The centre of the smallest circle round it, in the plane that fits it best."""
    mean = outline.mean(axis=0)
    _, _, axes = np.linalg.svd(outline - mean, full_matrices=False)
    circle = shapely.minimum_bounding_circle(shapely.MultiPoint((outline - mean) @ axes[:2].T))
    return mean + shapely.get_coordinates(circle.centroid)[0] @ axes[:2]


def _is_on(chart: Chart, points: Array) -> bool:
    _, distances = chart.flattened(points)
    return bool(distances.max() <= ON_THE_SCAN)


def _landmark_in(chart: Chart, name: str, point: Array) -> list[float]:
    if not _is_on(chart, point[None]):
        raise InputError(
            f"the landmark {name} is too far from the defect, or round too sharp a turn of the "
            "skin. Leave it out, or check surface_unit."
        )
    (place,), _ = chart.flattened(point[None])
    return place.tolist()


def _line_in(chart: Chart, points: Array) -> list[list[float]] | None:
    """The longest part of it that is on the patch."""
    if not np.ptp(points, axis=0).any():
        raise InputError("a line on the scan needs two different points or more.")
    places, distances = chart.flattened(_finely_divided(points))
    runs = np.split(np.arange(len(places)), np.flatnonzero(distances > ON_THE_SCAN))
    longest = max((run[distances[run] <= ON_THE_SCAN] for run in runs), key=len)
    if len(longest) < 2:
        return None
    # The nearest points jump about where the line passes over a crease.
    line = shapely.LineString(places[longest]).simplify(_STEP / 4)
    return shapely.get_coordinates(line.segmentize(_STEP)).tolist() if line.length > _STEP else None


def _polygon_in(chart: Chart, outline: Array) -> shapely.Geometry:
    """What lies beyond the patch is drawn in to its border."""
    places, distances = chart.flattened(_finely_divided(np.vstack([outline, outline[:1]])))
    if len(places) < 4 or distances.min() > ON_THE_SCAN:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(places), method="structure", keep_collapsed=False)


def _finely_divided(points: Array) -> Array:
    along = np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))
    stations = np.union1d(along, np.arange(0, along[-1], _STEP))
    return np.column_stack([np.interp(stations, along, coordinate) for coordinate in points.T])
