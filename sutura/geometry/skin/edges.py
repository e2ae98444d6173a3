"""Straight and circular edges between named points, and the lips that are made of them.

A point in the plane is a complex number. Multiplying by i turns a direction to its left.
"""

import cmath
import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Any

import numpy as np

from sutura.arrays import Array

TOLERANCE = 0.01  # mm: points this close are one, and a point this close to an edge is on it.
NO_AREA = 1e-6  # mm²: an outline that encloses less is a slit.
_SMOOTH_COSINE = 0.9995  # A joint that turns by less than about 2° is no corner.


@dataclass(frozen=True)
class Edge:
    """A straight line or a circular arc from one named point to another.

    Attributes:
        sweep: The angle in radians by which it turns anticlockwise on the way: 0 if straight.
    """

    start_name: str
    end_name: str
    start: complex
    end: complex
    sweep: float = 0.0

    def __str__(self) -> str:
        return f"{self.start_name} {self.end_name}"

    @property
    def reversed(self) -> "Edge":
        return Edge(self.end_name, self.start_name, self.end, self.start, -self.sweep)

    @property
    def length(self) -> float:
        chord_over_arc = float(np.sinc(self.sweep / (2 * math.pi)))  # sin(sweep/2) / (sweep/2)
        return abs(self.end - self.start) / chord_over_arc

    def at(self, fraction: Any) -> Any:
        """The point at a fraction of its length, or an array of points for an array of them."""
        if self.sweep:
            # On an arc, the chord to the point is this complex multiple of the whole chord.
            fraction = np.expm1(1j * self.sweep * fraction) / np.expm1(1j * self.sweep)
        return self.start + (self.end - self.start) * fraction

    def heading(self, fraction: float) -> float:
        """Its direction at a fraction of its length, in radians from +x."""
        return cmath.phase(self.end - self.start) + self.sweep * (fraction - 0.5)

    def fraction_at(self, point: complex) -> float | None:
        """How far along it a point lies. None if the point is off the edge, or at an end."""
        chord_ratio = (point - self.start) / (self.end - self.start)
        if self.sweep:
            turned = cmath.phase(1 + chord_ratio * np.expm1(1j * self.sweep))
            full_turn = math.copysign(2 * math.pi, self.sweep)
            fraction = turned % full_turn / self.sweep
        else:
            fraction = chord_ratio.real
        between_ends = TOLERANCE < fraction * self.length < self.length - TOLERANCE
        if between_ends and abs(self.at(fraction) - point) < TOLERANCE:
            return fraction
        return None

    def trace(self) -> Array:
        """Points along it: its ends, and on an arc one for each degree."""
        count = 2 + int(abs(math.degrees(self.sweep)))
        return self.at(np.linspace(0, 1, count))


@dataclass(frozen=True)
class Lip:
    """One side of a wound, or a part of it: a chain of edges with the skin on their left."""

    edges: tuple[Edge, ...]

    def __str__(self) -> str:
        return f"{self.edges[0].start_name} {self.edges[-1].end_name}"

    @property
    def reversed(self) -> "Lip":
        return Lip(tuple(edge.reversed for edge in self.edges[::-1]))

    @cached_property
    def length(self) -> float:
        return sum(edge.length for edge in self.edges)

    @cached_property
    def joints(self) -> Array:
        """The fractions of its length at which its edges begin and end, from 0 to 1."""
        return np.cumsum([0, *(edge.length for edge in self.edges)]) / self.length

    @property
    def corners(self) -> list[float]:
        """The joints at which it changes direction abruptly."""
        return self._joints_that_turn(_SMOOTH_COSINE)

    @property
    def sharp_corners(self) -> list[float]:
        """Those at which it turns by more than 40°."""
        return self._joints_that_turn(math.cos(math.radians(40)))

    def _joints_that_turn(self, largest_cosine: float) -> list[float]:
        corners = []
        for joint, (before, after) in zip(self.joints[1:-1], pairwise(self.edges), strict=True):
            turn = after.heading(0) - before.heading(1)
            if math.cos(turn) < largest_cosine:
                corners.append(joint)
        return corners

    @property
    def curvature(self) -> float:
        """That of its tightest arc, in 1/mm."""
        return max(abs(edge.sweep) / edge.length for edge in self.edges)

    def at(self, fractions: Array) -> Array:
        """The points at these fractions of its length."""
        edges_passed = np.interp(fractions, self.joints, np.arange(len(self.joints)))
        edge_of_point = np.minimum(edges_passed.astype(int), len(self.edges) - 1)
        points = np.zeros(len(fractions), dtype=complex)
        for index, edge in enumerate(self.edges):
            on_edge = edge_of_point == index
            points[on_edge] = edge.at(edges_passed[on_edge] - index)
        return points


def outline_of(edges: Iterable[Edge]) -> Array:
    """The corners of a polygon that follows a closed chain of edges."""
    return np.concatenate([edge.trace()[:-1] for edge in edges])


def signed_area(outline: Array) -> float:
    """The area of a polygon, which is positive if its corners run anticlockwise."""
    return float((outline.conj() * np.roll(outline, -1)).imag.sum() / 2)


def as_pairs(points: Any) -> Array:
    """Complex points as real ones, with x and y along a new last axis."""
    return np.stack([np.real(points), np.imag(points)], axis=-1)


def as_complex(points: Array) -> Array:
    """The inverse of `as_pairs`."""
    return points[..., 0] + 1j * points[..., 1]
