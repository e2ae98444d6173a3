"""What the page draws of a flap. Every place is x, y and z in mm, on the scan or on flat skin."""

import itertools
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.chart import Ground, grid_of
from sutura.geometry.scans.remeshing import clustered
from sutura.geometry.scans.surface import unit
from sutura.geometry.skin.drawing import route_of
from sutura.geometry.skin.edges import as_pairs, outline_of
from sutura.geometry.skin.faults import PatternError, Unsewn
from sutura.geometry.skin.sources import is_mesh, name_of, read_pattern
from sutura.meshes import linear_triangles
from sutura.model import Model, Result
from sutura.parameters import Values
from sutura.planner.plans import Json, Plan, describe_numbers, describe_parameters, rounded
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.flap.site import Site, scan_of
from sutura.solvers.flap.sizes import SizeParameter

_MOST_TRIANGLES = 60_000  # That the page turns smoothly
_STEP = 2.0  # mm between the points of a line, so that it follows the skin
_GLYPH_PITCH = 7.0  # mm between the strokes that show the tension lines
_GLYPH_REACH = 63.0  # mm from the defect
_COLOURED = (12.0, 30.0)  # mm from the cuts, between which a field fades into the skin
_FIELDS = {"stress": "Tension in the skin", "wrinkling": "Spare skin"}
_TOP_OF_SCALE = 0.98  # The quantile of a field, near the cuts, at which its colours end
_TOWARDS_USUAL_FRONT = 0.3  # Decides the view of a closed scan, whose mean normal is 0
_MARKS = ("margins", "tension_lines", "landmarks")
_MOST_SEAMS_TRIED = 8  # Each doubles the work of finding which sides to sew.

_NUMBERS = {
    "highest_tension": "Highest tension",
    "dog_ear": "Largest dog-ear",
    "scar_length": "Scar length",
    "max_stitch_force": "Highest stitch force",
    "tear": "Tears",
    "margin_shift": "Largest shift of a margin",
    "landmark_shift": "Largest shift of a landmark",
}

ToSpace = Callable[[Any], Array]


def scan(plan: Plan, folder: Path) -> Json:
    """The scan's mesh, the length in mm of its file's unit, and a first guess at a view of it."""
    _, values = plan.load(folder)
    read = scan_of(values, folder)
    surface = read.surface
    if len(surface.triangles) > _MOST_TRIANGLES:
        surface = clustered(surface, pitch=np.sqrt(3 * surface.areas.sum() / _MOST_TRIANGLES))
    # The frames of medical imaging have z up, and those of graphics y.
    usual_front = {"RAS": (0, 1, 0), "LPS": (0, -1, 0), None: (0, 0, 1)}[read.frame]
    mean_normal = surface.area_vectors.sum(axis=0) / surface.areas.sum()
    return {
        "points": rounded(surface.points).ravel(),
        "triangles": surface.triangles.ravel(),
        "unit": read.unit,
        "front": unit(mean_normal + _TOWARDS_USUAL_FRONT * np.array(usual_front)),
        "up": values["up"] or ((0, 0, 1) if read.frame else (0, 1, 0)),
    }


def sketch(plan: Plan, folder: Path) -> Json:
    """The plan before any solve, and what is wrong with it, if anything. It is drawn even so."""
    model, values = plan.load(folder)
    by_name = values | {"pattern": name_of(values["pattern"])}
    acting = [
        parameter
        for name, parameter in model.parameters.items()
        if parameter.acts(by_name)
        and not (isinstance(parameter, SizeParameter) and values[name] is None)
    ]
    names = {parameter.name for parameter in acting}
    given = {name: value for name, value in plan.parameters.items() if name in names}
    drawn: Json = {
        "parameters": given,
        "controls": describe_parameters(acting, values),
        "sizes": [each.name for each in acting if isinstance(each, SizeParameter)],
        "patterns": model.parameters["pattern"].choices,
        "marks": {kind: values[kind] or {} for kind in _MARKS},
    }
    if values["surface"] and not (values["centre"] or values["defect"]):
        return drawn | {"problem": "Click on the skin to place the defect."}

    try:
        sited = _with_site(model, values)
        to_space = _to_space(sited.get("site"))
        drawn |= _surroundings(sited, to_space)
        lines, to_skin = _pattern_lines(sited, to_space)
        drawn |= lines
        model.settle(given)
    except PatternError as error:
        is_unsewn = isinstance(error, Unsewn)
        drawn["problem"] = "The edge in red needs a seam." if is_unsewn else str(error)
        if "cuts" in drawn:
            drawn["fault"] = to_space(as_pairs(to_skin(error.at)))
    except InputError as error:
        drawn["problem"] = str(error)
    return drawn


def _with_site(model: Model, values: Values) -> Values:
    """The values with their site on the scan.

    If a mark is at fault, the marks are left out, so that the pattern can still be drawn.
    """
    try:
        return model.with_paths(values)
    except InputError:
        return model.with_paths(values | {kind: {} for kind in _MARKS})


def _to_space(site: Site | None) -> ToSpace:
    """The map from the skin's x and y to the scan, or without one, to the plane z = 0."""

    def to_space(places: Array) -> Array:
        places = np.reshape(places, (-1, 2)).astype(float)
        return rounded(site.chart.places(places) if site else np.pad(places, ((0, 0), (0, 1))))

    return to_space


def _surroundings(sited: Values, to_space: ToSpace) -> Json:
    """The defect's centre and the skin's axes there, with the marks and the tension lines."""
    site = sited.get("site")
    middles = grid_of(np.arange(-_GLYPH_REACH, _GLYPH_REACH + 1, _GLYPH_PITCH))
    angles = np.full(len(middles), np.radians(sited["theta"]))
    if site:
        is_sound = site.chart.ground_at(middles) == Ground.SOUND
        middles = middles[is_sound]
        angles = angles[is_sound] + site.tension_angles(middles)
    halves = _GLYPH_PITCH / 4 * as_pairs(np.exp(1j * angles))
    if site:
        halves = np.linalg.solve(site.chart.stretches(middles), halves[..., None])[..., 0]

    centre, *unit_steps = to_space(np.array([[0, 0], [1, 0], [0, 1]]))
    return {
        "centre": centre,
        "axes": unit_steps - centre,
        "tensionLines": np.stack([to_space(middles - halves), to_space(middles + halves)], axis=1),
        "margins": [to_space(line) for line in (sited["margins"] or {}).values() if line],
        "landmarks": {name: to_space(at)[0] for name, at in (sited["landmarks"] or {}).items()},
    }


def _pattern_lines(sited: Values, to_space: ToSpace) -> tuple[Json, Callable[[Any], Any]]:
    """The pattern's lines and points, and the map from its coordinates to the skin's."""
    if is_mesh(sited["pattern"]):
        raise InputError("the planner draws patterns, and this is a mesh. Use `sutura solve`.")
    file = read_pattern(sited["pattern"])
    drawing = file.drawing(sited)
    to_skin = file.placement(drawing, sited).to_skin

    def line_along(route: list[str], closed: bool) -> Array:
        edges = drawing.edges(route, closed)
        corners = np.append(outline_of(edges), edges[-1].end)
        lengths = np.append(0, np.cumsum(np.abs(np.diff(corners))))
        stations = np.union1d(lengths, np.arange(0, lengths[-1], _STEP))
        return to_space(as_pairs(to_skin(np.interp(stations, lengths, corners))))

    places = {name: to_skin(point) for name, point in drawing.points.items()}
    reach = max(map(abs, places.values()), default=0) + 4 * _STEP
    lines = {
        "cuts": [line_along(route, closed=False) for route in file.cuts],
        "excisions": [line_along(route, closed=True) for route in file.excisions],
        "flaps": [line_along(route, closed=True) for route in file.flaps],
        "points": {name: to_space([z.real, z.imag])[0] for name, z in places.items()},
        "arrow": to_space(as_pairs(reach * np.exp(1j * np.radians([sited["direction"]]))))[0],
    }
    return lines, to_skin


def in_pattern(plan: Plan, folder: Path, points: list[list[float]]) -> Json:
    """The x and y in the plan's own pattern of some points on the skin."""
    model, values = plan.load(folder)
    sited = model.with_paths(values)
    places = np.array(points, dtype=float)
    if site := sited.get("site"):
        places, _ = site.chart.flattened(places)
    file = read_pattern(sited["pattern"])
    to_pattern = file.placement(file.drawing(sited), sited).to_pattern
    return {"points": as_pairs(to_pattern(places[:, 0] + 1j * places[:, 1])).round(2)}


def sewn(plan: Plan, folder: Path) -> Json:
    """A drawn pattern's seams, with left and right swapped wherever that makes it sound."""
    _, values = plan.load(folder)
    pattern = plan.parameters["pattern"]
    seams = pattern.get("seams", [])
    points = read_pattern(pattern).drawing(values).points
    # Where cuts can be sewn in two ways, the likelier has each gap between the seam's two sides.
    sides = [
        sorted(
            [seam, {"left": seam["right"], "right": seam["left"]}],
            key=lambda each: _leftward_offset(each, points),
        )
        for seam in seams
    ]
    if len(seams) > _MOST_SEAMS_TRIED:
        return {"seams": seams}
    sound_so_far = []  # Those whose only fault is an edge that has no seam yet
    for tried in itertools.product(*sides):
        try:
            read_pattern(pattern | {"seams": list(tried)}).lay_out(values).check(sewn=True)
        except Unsewn:
            sound_so_far.append(tried)
        except InputError:
            continue
        else:
            return {"seams": tried}
    return {"seams": sound_so_far[0] if sound_so_far else seams}


def _leftward_offset(seam: Json, points: dict[str, complex]) -> float:
    """Positive if a seam's right edge lies to the left of its left one."""
    left, right = (
        [points.get(name, 0) for name in route_of(seam[side])] for side in ("left", "right")
    )
    return float(((np.mean(right) - np.mean(left)) * np.conj(left[-1] - left[0])).imag)


def solved(result: Result) -> Json:
    """The skin near the cuts, open and closed, with its fields and the figures that matter."""
    domain = FlapDomain.of(result.domain)
    details = result.solution.details
    if "closed_place" in details:
        open_places, closed_places = details["open_place"], details["closed_place"]
        drawable = details["on_scan"].astype(bool)
    else:
        open_places = _to_space(None)(domain.points)
        closed_places = _to_space(None)(domain.points + result["displacement"])
        drawable = np.ones(len(domain.points), dtype=bool)
    distances, _ = KDTree(domain.points[domain.cut_nodes]).query(domain.points)
    cells = domain.cells[drawable[domain.cells].all(axis=1)]
    cells = cells[distances[cells].min(axis=1) < _COLOURED[1]]

    fields = []
    for name, label in _FIELDS.items():
        highest = np.quantile(result[name][distances < _COLOURED[0]], _TOP_OF_SCALE)
        unit_name = result.outputs[name].unit
        values = result[name].round(5)
        fields.append({"label": label, "unit": unit_name, "values": values, "highest": highest})

    margins = {
        name: f"{name.removesuffix('_retraction').replace('_', ' ').capitalize()} drawn back"
        for name in result
        if name.endswith("_retraction") and name != "margin_retraction"
    }
    dog_ear = np.linalg.norm(domain.points - result["dog_ear_at"], axis=1).argmin()
    return {
        "open": rounded(np.nan_to_num(open_places)).ravel(),
        "closed": rounded(np.nan_to_num(closed_places)).ravel(),
        "triangles": linear_triangles(cells).ravel(),
        "opacity": np.interp(distances, _COLOURED, [1, 0]).round(2),
        "fields": fields,
        "wounds": domain.wound_loops,
        "lips": domain.cut_lips,
        "margins": [line[drawable[line]] for line in domain.margins],
        "stitches": domain.stitches[:, 0],
        "dogEar": dog_ear if result["dog_ear"] > 0 else None,
        "numbers": describe_numbers(result, _NUMBERS | margins),
    }
