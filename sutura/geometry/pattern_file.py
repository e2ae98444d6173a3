"""A pattern's TOML file, and how its sizes and expressions become geometry."""

import cmath
import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import BeforeValidator, Field

from sutura.errors import InputError, located, unknown
from sutura.expressions import DEGREES, evaluate
from sutura.geometry.edges import TOLERANCE, Edge, outline_of
from sutura.geometry.incisions import Incisions
from sutura.geometry.pattern import Landmarks, Pattern, find_lips
from sutura.io.files import stamped
from sutura.io.toml import Section
from sutura.parameters import Parameter

BUILT_IN = ("advancement", "rotation", "transposition", "ellipse", "z-plasty", "v-y", "bilobed")
_MOST_POINTS = 200


def _path(given: Any) -> list[str]:
    names = given.replace(",", " ").split() if isinstance(given, str) else given
    if not (isinstance(names, list) and len(names) > 1):
        raise InputError(f'name two points or more, as in "A B", not {given!r:.60}.')
    return names


def _place(given: Any) -> Any:
    """A name, or [x, y], is short for a table."""
    if isinstance(given, list) and len(given) == 2:
        return {"x": given[0], "y": given[1]}
    return {"from": given} if isinstance(given, str) else given


Number = Annotated[str, BeforeValidator(str)]  # Or an expression
Route = Annotated[list[str], BeforeValidator(_path)]


class Size(Section):
    default: float
    unit: str | None = None
    meaning: str = ""
    lower: float | None = None
    upper: float = Field(math.inf, allow_inf_nan=True)
    for_defect: Number | None = None


class Place(Section):
    """From a point, or the origin: by x and y, then along a direction and to the left of it."""

    origin: str | None = Field(None, alias="from")
    x: Number = "0"
    y: Number = "0"
    angle: Number = "0"
    towards: str | None = None
    distance: Number = "0"
    fraction: Number | None = None
    left: Number = "0"


class Arc(Section):
    centre: Annotated[Place, BeforeValidator(_place)] | None = None
    through: Annotated[Place, BeforeValidator(_place)] | None = None


class Seam(Section):
    left: Route
    right: Route


class Gauge(Section):
    between: Annotated[Route, Field(max_length=2)]
    geometric: Number | None = None


Point = Annotated[Place, BeforeValidator(_place)]


class PatternFile(Section):
    axis: str = "the pattern's x axis"
    cuts: list[Route] = []
    excisions: list[Route] = []
    seams: list[Seam] = []
    open: list[Route] = []
    flaps: list[Route] = []
    key_points: list[Point] = []
    key_radius: Number = "2"
    distal: list[int] = []
    gauge: Gauge | None = None
    sizes: dict[
        str,
        Annotated[Size, BeforeValidator(lambda x: x if isinstance(x, dict) else {"default": x})],
    ] = {}
    values: dict[str, Number] = {}
    positive: dict[str, Number] = {}
    points: Annotated[dict[str, Point], Field(max_length=_MOST_POINTS)]
    arcs: dict[str, Arc] = {}

    def parameters(self, pattern: str) -> list[Parameter]:
        """Its sizes. One whose default is positive must stay so, unless it has a lower bound."""
        return [
            Parameter(
                name,
                size.default,
                ("degree" if "angle" in name else "mm") if size.unit is None else size.unit,
                size.meaning,
                (0 if size.default > 0 else -math.inf) if size.lower is None else size.lower,
                size.upper,
                strict=True,
                assumed=pattern in BUILT_IN,
                remeshes=True,
                only_for=("pattern", pattern),
            )
            for name, size in self.sizes.items()
        ]

    def lay_out(self, given: Mapping[str, Any]) -> Pattern:
        """`given` has `skin_radius` and any of the sizes, or `defect_diameter` for some."""
        drawing = _Drawing(self, self._numbers(given), {}, {})
        for name, place in self.points.items():
            with located(f"point {name}"):
                drawing.add(name, place)
        for message, expression in self.positive.items():
            if not drawing.number(expression) > 0:
                raise InputError(f"with these sizes, {message}.")
        for ends in self.arcs:
            with located(f'arc "{ends}"'):
                used = (
                    pairwise([*route, route[0]])
                    for route in (*self.cuts, *self.excisions, *self.flaps)
                )
                if not any(set(pair) == set(_path(ends)) for pairs in used for pair in pairs):
                    raise InputError(
                        "no cut or excision goes straight from one of its ends to the other."
                    )

        cuts = [edge for route in self.cuts for edge in drawing.edges(route)]
        excisions = [drawing.edges(route, closed=True) for route in self.excisions]
        incisions = Incisions(drawing.distinct, cuts, excisions)
        seams = [(drawing.names(seam.left), drawing.names(seam.right)) for seam in self.seams]
        lips = find_lips(incisions, seams, [drawing.names(route) for route in self.open])
        flaps = [outline_of(drawing.edges(route, closed=True)) for route in self.flaps]
        return Pattern(
            *lips, incisions.following, self._landmarks(drawing), flaps, given["skin_radius"]
        )

    def _numbers(self, given: Mapping[str, Any]) -> dict[str, float]:
        numbers = {name: given.get(name, size.default) for name, size in self.sizes.items()}
        if (diameter := given.get("defect_diameter")) is not None:
            known = numbers | {"defect_diameter": diameter}
            numbers |= {
                n: _finite(s.for_defect, known) for n, s in self.sizes.items() if s.for_defect
            }
        for name, expression in self.values.items():
            numbers[name] = _finite(expression, numbers)
        return numbers

    def _landmarks(self, drawing: "_Drawing") -> Landmarks:
        with located("key_points"):
            keys = np.array([drawing.locate(place) for place in self.key_points], dtype=complex)
        if not all(1 <= number <= len(keys) for number in self.distal):
            raise InputError(f"distal lists key points by their numbers, from 1 to {len(keys)}.")
        if not (radius := drawing.number(self.key_radius)) > 0:
            raise InputError("key_radius must be positive.")
        ends = drawing.names(self.gauge.between) if self.gauge else []
        geometric = (
            drawing.number(self.gauge.geometric) if self.gauge and self.gauge.geometric else None
        )
        gauge = [drawing.distinct[name] for name in ends]
        return Landmarks(
            keys, radius, [n - 1 for n in self.distal], gauge, geometric, drawing.distinct
        )


def pattern_path(pattern: str | Path) -> Path:
    return (
        pattern
        if isinstance(pattern, Path)
        else Path(__file__).with_name("patterns") / f"{pattern}.toml"
    )


def read_pattern(pattern: str | Path) -> PatternFile:
    """A built-in pattern by its name, or a user's file."""
    path = pattern_path(pattern)
    return _read(path, stamped(path))


@lru_cache(maxsize=32)
def _read(path: Path, stamp: object) -> PatternFile:
    return PatternFile.read(path)


@dataclass
class _Drawing:
    """Attributes:
    distinct: The points so far. Of several at one place, the first stands for all.
    """

    file: PatternFile
    numbers: Mapping[str, float]
    distinct: dict[str, complex]
    first_name: dict[str, str]

    def number(self, expression: str) -> float:
        return _finite(expression, self.numbers)

    def add(self, name: str, place: Place) -> None:
        point = self.locate(place)
        same = (other for other, at in self.distinct.items() if abs(at - point) <= TOLERANCE)
        self.first_name[name] = next(same, name)
        self.distinct.setdefault(self.first_name[name], point)

    def names(self, route: list[str]) -> list[str]:
        for name in route:
            if name in self.file.points and name not in self.first_name:
                raise InputError(f"it needs the point {name}, which must come before it.")
            if name not in self.first_name:
                raise unknown("point", name, self.first_name)
        return [self.first_name[name] for name in route]

    def locate(self, place: Place) -> complex:
        def named(name: str) -> complex:
            return self.distinct[self.names([name])[0]]

        start = named(place.origin) if place.origin else 0
        start += complex(self.number(place.x), self.number(place.y))
        if place.fraction and not place.towards:
            raise InputError("fraction goes with towards.")
        span = named(place.towards) - start if place.towards else 1
        direction = cmath.rect(1, cmath.phase(span) + math.radians(self.number(place.angle)))
        along = self.number(place.distance) + abs(span) * self.number(place.fraction or "0")
        return start + direction * complex(along, self.number(place.left))

    def edges(self, route: list[str], closed: bool = False) -> list[Edge]:
        route = [*route, route[0]] if closed and route[-1] != route[0] else route
        arcs = {tuple(_path(ends)): arc for ends, arc in self.file.arcs.items()}
        edges = []
        for a, b in pairwise(route):
            backwards = (a, b) not in arcs and (b, a) in arcs
            ends = (b, a) if backwards else (a, b)
            first, last = self.names(list(ends))
            if first == last:
                raise InputError(f"the edge {a} {b} has no length.")
            start, end = self.distinct[first], self.distinct[last]
            with located(f'arc "{" ".join(ends)}"'):
                sweep = self._sweep(arcs[ends], start, end) if ends in arcs else 0
            edge = Edge((first, last), start, end, sweep)
            edges.append(edge.reversed if backwards else edge)
        return edges

    def _sweep(self, arc: Arc, start: complex, end: complex) -> float:
        if arc.through and not arc.centre:
            middle = self.locate(arc.through)
            sweep = 2 * cmath.phase((end - middle) * (middle - start).conjugate())
            if abs(sweep) > 1.99 * math.pi:
                raise InputError("the point that it goes through lies in line, beyond its ends.")
            return sweep
        if not arc.centre or arc.through:
            raise InputError("give its centre, or a point that it goes through.")
        first, last = (point - self.locate(arc.centre) for point in (start, end))
        if abs(abs(first) - abs(last)) > 0.01 * abs(first):
            raise InputError(
                f"its ends are {abs(first):.4g} and {abs(last):.4g} mm from its centre."
            )
        return cmath.phase(last / first) % (2 * math.pi)


def _finite(expression: str, numbers: Mapping[str, float]) -> float:
    if not abs(number := float(evaluate(expression, numbers, DEGREES))) < 1e6:
        raise InputError(f"'{expression}' comes to {number:g}.")
    return number
