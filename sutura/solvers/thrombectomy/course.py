"""The vessel that one run takes place in: the paper's straight tubes, or a route through a file.

Either is a `Centreline`. The clot lies on it from z = 0 to its length, and is pulled towards −z.
"""

import logging
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.errors import Infeasible, InputError, located
from sutura.geometry import vessels
from sutura.geometry.vessels.centreline import SPACING, Centreline
from sutura.geometry.vessels.reading import read_vessels
from sutura.geometry.vessels.taut_wire import turning_of_wire
from sutura.geometry.vessels.tree import VesselTree, distances_along
from sutura.io.files import stamped
from sutura.parameters import Values

EXAMPLE_VESSEL = Path(vessels.__file__).with_name("example.csv")
LEAST_PULL = 5.0  # mm

_BEYOND_THE_CLOT = 10.0  # mm of a single line that are left for the stent, distal of the clot
_LEAST_LUMEN = 1.5  # mm
_NARROWING = 0.8  # A way out under this share of the radius at the clot brings a warning.
_LONGEST_ROUTE = 2000.0  # mm
_NEAR_THE_CLOT = 10.0  # mm: the distance over which a bend comes to count for less
_WIRE_RADIUS = 0.2  # mm. It is assumed.


@dataclass(frozen=True, eq=False)
class Course:
    """The vessel of one run. Its centreline is in the file's own frame.

    Attributes:
        lumen: The vessel's least diameter along the clot.
        longest_pull: From the clot to the way out.
    """

    centreline: Centreline
    lumen: float
    longest_pull: float = np.inf
    is_curved: bool = False

    def turning_to(self, z: Array) -> Array:
        """The angle in radians through which the taut wire turns, from the way out to each z."""
        return np.interp(z, *self._turning)

    @cached_property
    def _turning(self) -> tuple[Array, Array]:
        if not self.is_curved:
            return np.zeros(1), np.zeros(1)
        return turning_of_wire(self.centreline, _WIRE_RADIUS)

    def require_passable(self, proximal: float, distal: float, clot_length: float) -> None:
        """Raise `Infeasible` if the vessel bends too tightly, or is too narrow, between two z."""
        line = self.centreline
        passed = (proximal <= line.z) & (line.z <= distal)
        curvatures = np.linalg.norm(line.curvatures, axis=1) * passed
        tightest = (curvatures * line.radii).argmax()
        if curvatures[tightest] * line.radii[tightest] >= 1:
            raise Infeasible(
                f"vessel: the bend {self._place_of(tightest)} has a radius of "
                f"{1 / curvatures[tightest]:.2g} mm, which is under the vessel's own "
                f"{line.radii[tightest]:.2g} mm. If that is noise, raise vessel_smoothing."
            )
        narrowest = np.where(passed & (line.z <= clot_length), line.radii, np.inf).argmin()
        if 2 * line.radii[narrowest] < _LEAST_LUMEN:
            raise Infeasible(
                f"vessel: {self._place_of(narrowest)} it is {2 * line.radii[narrowest]:.2f} mm "
                f"wide. Under {_LEAST_LUMEN:g} mm, struts would cut the clot."
            )

    def _place_of(self, row: np.intp) -> str:
        x, y, z = self.centreline.points[row]
        return f"at ({x:.4g}, {y:.4g}, {z:.4g}) mm"


class _RouteRequest(NamedTuple):
    """All that a route depends on, so that a study finds it once. `stamp` changes with the file."""

    path: Path
    stamp: Hashable
    unit: str | None
    clot_at: tuple[float, ...] | None
    exit_at: tuple[float, ...] | None
    smoothing: float


def course_of(values: Values) -> Course:
    """The vessel that the values describe. If `vessel` names a file, it must be a `Path`."""
    if values["vessel"] is None:
        return _two_tubes(values)
    path = EXAMPLE_VESSEL if values["vessel"] == "example" else values["vessel"]
    request = _RouteRequest(
        path,
        stamped(path),
        values["vessel_unit"],
        _point(values, "clot_at"),
        _point(values, "exit_at"),
        values["vessel_smoothing"],
    )
    return _course_in(request, values["clot_length"], values["clot_side"])


def _two_tubes(values: Values) -> Course:
    """The paper's vessels, joined by the taper s²(3 − 2s), where s rises to 1 at the wide end."""
    z = np.arange(-values["taper_start"] - values["taper_length"] - SPACING, 2 * SPACING, SPACING)
    s = np.clip((-z - values["taper_start"]) / values["taper_length"], 0, 1)
    narrow, wide = values["mca_diameter"], values["ica_diameter"]
    diameters = narrow + (wide - narrow) * s * s * (3 - 2 * s)
    return Course(Centreline.straight(z[0], diameters / 2), lumen=narrow)


def _point(values: Values, name: str) -> tuple[float, ...] | None:
    if isinstance(values[name], str):
        raise InputError(f"{name} takes three numbers, as in [34, 11, 23].")
    return tuple(values[name]) if values[name] else None


@lru_cache(maxsize=2)
def _tree_in(path: Path, stamp: Hashable, unit: str | None) -> tuple[VesselTree, float]:
    return read_vessels(path, unit)


@lru_cache(maxsize=4)
def _smooth_route(request: _RouteRequest) -> tuple[Centreline, float | None]:
    """From the way out to the distal end, and the z of the clot's middle if it was given."""
    path, stamp, unit, clot_at, exit_at, smoothing = request
    tree, millimetres = _tree_in(path, stamp, unit)
    clot = None if clot_at is None else millimetres * np.array(clot_at)
    way_out = None if exit_at is None else millimetres * np.array(exit_at)
    with located(path):
        route = tree.route(clot, way_out)
        along = distances_along(route.points)
        if not LEAST_PULL < along[-1] < _LONGEST_ROUTE:
            raise InputError(f"the route is {along[-1]:.3g} mm long. Check its vessel_unit.")
    line = Centreline.through(route.points[::-1], route.radii[::-1], smoothing)
    if route.radii[-1] < _NARROWING * np.interp(route.clot or 0, along, route.radii):
        logging.getLogger("sutura").warning(
            "%s: the vessel is narrower at the way out than at the clot. If the pull runs the "
            "wrong way, give exit_at.",
            path.name,
        )
    if route.clot is None:
        return line, None
    middle = [np.interp(route.clot, along, coordinate) for coordinate in route.points.T]
    return line, line.z[np.linalg.norm(line.points - middle, axis=1).argmin()]


@lru_cache(maxsize=4)
def _course_in(request: _RouteRequest, clot_length: float, clot_side: float) -> Course:
    line, middle = _smooth_route(request)
    if middle is None:
        middle = line.z[-1] - _BEYOND_THE_CLOT - clot_length / 2
    to_exit = middle - clot_length / 2
    if to_exit < LEAST_PULL:
        raise Infeasible(
            f"vessel: a clot of {clot_length:g} mm leaves under {LEAST_PULL:g} mm to the way out, "
            f"on a route of {line.z[-1]:.3g} mm. Check the points, and vessel_unit."
        )
    line = _facing_the_bend(replace(line, start=-to_exit), clot_length / 2)
    lumen = 2 * line.radius_at(np.arange(0, clot_length, SPACING)).min()
    return Course(line.turned(np.radians(clot_side)), lumen, to_exit, is_curved=True)


def _facing_the_bend(line: Centreline, middle: float) -> Centreline:
    """With normals that belong to the vessel, so that its pose and handedness do not matter.

    The catheter passes at +y, which is to be the outside of the bends near the clot. The further
    bends then tell +x from −x.
    """
    distances = np.abs(line.z - middle) / _NEAR_THE_CLOT
    x, y = np.exp(-distances) @ line.curvatures
    line = line.turned(np.arctan2(x, -y))
    proximal_weights = np.exp(-distances / 4) * (line.z < middle)
    if proximal_weights @ line.curvatures[:, 0] < 0:
        return replace(line, frames=line.frames * [[-1], [1], [1]])
    return line
