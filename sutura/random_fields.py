"""A quantity that varies at random from place to place, as a few ordinary inputs.

Its logarithm is a Gaussian field, whose correlation at a distance r is exp(−r² / 2ℓ²). The
Karhunen–Loève expansion writes that as g(x) = Σₖ ξₖ √λₖ φₖ(x), with independent standard normal
*scores* ξₖ. A study varies the scores. The correlation is a product over the axes, so each mode φₖ
is a product of modes along a line.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, located, require_known
from sutura.parameters import Parameter, Values

UNEVEN = "uneven"
"""The parameter whose table says which others vary from place to place, and how."""

_QUADRATURE_POINTS = 48
_MOST_TERMS = 100
_NEGLIGIBLE = 1e-9  # Of the variance along a line

_SETTINGS = {
    "sd": Parameter("sd", lower=0, upper=2, strict=True),
    "length": Parameter("length", unit="mm", lower=0, strict=True),
    "reach": Parameter("reach", unit="mm", lower=0, strict=True),
    "variance": Parameter("variance", lower=0, upper=1, strict=True),
}


@dataclass(frozen=True)
class RandomField:
    """A positive factor, with a mean of 1 everywhere. Outside its box, it fades to 1.

    Attributes:
        sd: Of the factor.
        length: ℓ. At this distance the correlation is 0.61.
        half_widths: Of the box, along each axis. It is centred on the origin.
        variance: The share of the logarithm's variance, over the box, that the terms must hold.
    """

    sd: float
    length: float
    half_widths: tuple[float, ...]
    variance: float = 0.95

    @property
    def terms(self) -> int:
        """The number of scores."""
        return len(self._orders)

    def factors(self, points: Array, scores: Sequence[float] | Array) -> Array:
        """At each point, for some scores, or for each row of them."""
        modes = np.sqrt(np.log1p(self.sd**2)) * self.modes(points)
        return np.exp(np.asarray(scores) @ modes.T - (modes**2).sum(axis=1) / 2)

    def modes(self, points: Array) -> Array:
        """Points × terms: √λₖ φₖ."""
        points = np.reshape(points, (-1, len(self.half_widths)))
        modes = np.ones((len(points), self.terms))
        for axis, line in enumerate(self._lines):
            orders = self._orders[:, axis]
            modes *= line.modes(points[:, axis], orders.max() + 1)[:, orders]
        return modes

    @cached_property
    def _lines(self) -> list["_Line"]:
        return [_Line.of(half_width, self.length) for half_width in self.half_widths]

    @cached_property
    def _orders(self) -> Array:
        """Terms × axes: which mode of each line a term is the product of, from the largest."""
        each_lines_orders = [range(len(line.shares)) for line in self._lines]
        orders = np.array(list(itertools.product(*each_lines_orders)))
        shares_by_axis = [line.shares[orders[:, axis]] for axis, line in enumerate(self._lines)]
        shares = np.prod(shares_by_axis, axis=0)
        # Rounding settles the order of equal terms alike on every machine.
        largest_first = np.argsort(-shares.round(12), kind="stable")
        count = np.searchsorted(np.cumsum(shares[largest_first]), self.variance) + 1
        if count > _MOST_TERMS or max(self.half_widths) > _QUADRATURE_POINTS / 2 * self.length:
            raise InputError(
                f"so fine a field needs more than the limit of {_MOST_TERMS} terms. Raise its "
                "length, or lower its extent or its variance."
            )
        return orders[largest_first[:count]]


@dataclass(frozen=True)
class _Line:
    """The expansion along one axis, by Nyström's method.

    Attributes:
        shares: Of the variance, that each mode holds.
        coefficients: Nodes × modes. They take correlations with the nodes to √λ φ.
    """

    length: float
    nodes: Array
    shares: Array
    coefficients: Array

    @classmethod
    def of(cls, half_width: float, length: float) -> "_Line":
        nodes, weights = np.polynomial.legendre.leggauss(_QUADRATURE_POINTS)
        nodes = half_width * nodes
        roots = np.sqrt(weights / 2)[:, None]
        shares, vectors = np.linalg.eigh(roots * _correlation(nodes, nodes, length) * roots.T)
        kept = np.flatnonzero(shares > _NEGLIGIBLE)[::-1]
        signs = np.sign(vectors[-1, kept])  # Each mode is positive at the far end.
        coefficients = signs * roots * vectors[:, kept] / np.sqrt(shares[kept])
        return cls(length, nodes, shares[kept], coefficients)

    def modes(self, places: Array, count: int) -> Array:
        return _correlation(places, self.nodes, self.length) @ self.coefficients[:, :count]


def _correlation(a: Array, b: Array, length: float) -> Array:
    return np.exp(-(np.subtract.outer(a, b) ** 2) / (2 * length**2))


@dataclass(frozen=True)
class Uneven(Parameter):
    """The parameter `uneven`: for each quantity, a table of `sd`, `length` and so on.

    Attributes:
        quantities: Those that may be named. With none, any may, and each needs its `points`.
        dimensions, reach: Of the box, if the model has its own mesh.
    """

    meaning: str = "Which quantities vary at random from place to place, and how"
    quantities: tuple[str, ...] = ()
    dimensions: int = 0
    reach: float = 0

    def read(self, value: Any) -> Any:
        if value is None:
            return None
        if not (isinstance(value, Mapping) and all(isinstance(x, Mapping) for x in value.values())):
            raise InputError(
                'uneven takes tables, as in uneven.NAME = { sd = "20%", length = 15 }.'
            )
        if self.quantities:
            require_known("quantity that can be uneven,", value, self.quantities)
        read = {}
        for name, table in value.items():
            with located(f"uneven.{name}"):
                read[name] = self._read_one(table)
                _ = field_of(read[name]).terms  # Counting them checks them.
        return read

    def _read_one(self, table: Mapping[str, Any]) -> Values:
        where = "reach" if self.quantities else "points"
        require_known("key", table.keys() - {"half_widths"}, ["sd", "length", "variance", where])
        required = ("sd", "length") if self.quantities else ("sd", "length", "points")
        for key in required:
            if key not in table:
                raise InputError(f"it needs its {key}.")
        read = {key: each.read(table[key]) for key, each in _SETTINGS.items() if key in table}
        if self.quantities:
            return read | {"half_widths": [read.get("reach", self.reach)] * self.dimensions}

        try:
            points = np.array(table["points"], dtype=float).reshape(len(table["points"]), -1)
        except (TypeError, ValueError):
            points = np.empty((0, 0))
        if not (1 <= points.shape[1] <= 3 and np.isfinite(points).all()):
            raise InputError("points is a list of numbers, or of places with 2 or 3 coordinates.")
        return read | {
            "points": points.tolist(),
            "half_widths": (np.ptp(points, axis=0) / 2).tolist(),
        }


def field_of(table: Mapping[str, Any]) -> RandomField:
    """Of one entry of `uneven`, once that is read."""
    variance = table.get("variance", RandomField.variance)
    return _field(table["sd"], table["length"], tuple(table["half_widths"]), variance)


_field = lru_cache(maxsize=8)(RandomField)  # So that its modes are found once, and not in each run


def scores_in(values: Mapping[str, Any]) -> dict[str, list[str]]:
    """For each uneven quantity, the names of its scores."""
    tables = values.get(UNEVEN)
    if not isinstance(tables, Mapping):  # A user's function may have another use for the name.
        return {}
    return {
        name: [f"{name}_{k}" for k in range(1, field_of(table).terms + 1)]
        for name, table in tables.items()
        if isinstance(table, Mapping) and "half_widths" in table
    }


def factors_at(values: Values, name: str, points: Array) -> Array | float:
    """What multiplies a quantity at each point in one run: 1, unless it is uneven."""
    scores = scores_in(values).get(name)
    if not scores:
        return 1.0
    return field_of(values[UNEVEN][name]).factors(points, [values[score] for score in scores])


def with_arrays(values: Values) -> Values:
    """For a user's model: each uneven quantity as an array at its `points`, and no scores."""
    scores = scores_in(values)
    if not scores:
        return values
    own = {UNEVEN, *itertools.chain(*scores.values())}
    plain = {name: value for name, value in values.items() if name not in own}
    for name in scores:
        points = np.array(values[UNEVEN][name]["points"])
        middle = (points.min(axis=0) + points.max(axis=0)) / 2
        plain[name] = values[name] * factors_at(values, name, points - middle)
    return plain
