"""How skin moves on a scan.

The mesh lies in the plane of a chart φ. A node at X has three unknowns: it slides by u in that
plane, and lifts by w along the normal n. So it lies in space at

    x = φ(X + u) + w n(X + u).

Sutures therefore stay linear ties. The strain is that of the cells in space, however the chart
distorts. Where the chart is not sound, as beyond the patch, cells stay flat: x = (X + u, w).
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.chart import Chart, Ground
from sutura.geometry.skin.mesh import Skin
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.flap.fibre_law import Triple
from sutura.solvers.flap.relaxation import dot
from sutura.solvers.flap.response import Quadruple


class _Splines(NamedTuple):
    """The coefficients of φ and of n, and their even knots along both axes."""

    places: Array
    normals: Array
    knots: Array


class Sliding:
    """From the unknowns to space. It has a *row* for each node on the scan, and one for each flat.

    Attributes:
        rows: Those of each cell's nodes.
        nodes: Of each row.
    """

    def __init__(self, skin: Skin, chart: Chart) -> None:
        knots = np.array(chart.places.t[0])
        self._splines = _Splines(chart.places.c.copy(), chart.normals.c.copy(), knots)
        self._points = np.pad(skin.points, ((0, 0), (0, 1)))
        is_sound = chart.ground_at(skin.points) == Ground.SOUND
        self.is_curved = is_sound[skin.cells].all(axis=1)
        curved, curved_rows = np.unique(skin.cells[self.is_curved], return_inverse=True)
        flat, flat_rows = np.unique(skin.cells[~self.is_curved], return_inverse=True)
        self._curved = curved
        self.nodes = np.append(curved, flat)
        self.rows = np.empty_like(skin.cells)
        self.rows[self.is_curved] = curved_rows
        self.rows[~self.is_curved] = len(curved) + flat_rows

    def positions(self, q: Array) -> Array:
        """x in each row, from a row of u and w for each node."""
        x, _ = self.positions_and_jacobians(q)
        return x

    def positions_and_jacobians(self, q: Array) -> tuple[Array, Array]:
        """x, and J = ∂x/∂(u, w)."""
        x = self._slid(q)
        J = np.empty((len(x), 3, 3))
        count = len(self._curved)
        J[count:] = np.eye(3)
        _carry_to_space(self._splines, x[:count], J[:count])
        return x, J

    def add_to_nodes(self, forces_in_space: Array, J: Array, forces: Array) -> None:
        """Add each row's Jᵀf to the forces on its node's u and w."""
        _add_projected(self.nodes, forces_in_space, J, forces)

    def turning_stiffness(self, q: Array, forces_in_space: Array) -> Array:
        """f · ∂J/∂(u, w), as a block for each node."""
        count = len(self._curved)
        blocks = np.zeros((len(q), 3, 3))
        blocks[self._curved] = _turning(self._splines, self._slid(q)[:count], forces_in_space)
        return blocks

    def _slid(self, q: Array) -> Array:
        """X + u, and w, in each row."""
        return (q + self._points).take(self.nodes, axis=0)


# SciPy evaluates these splines too, but one derivative at a time, and that would take as long as
# all the rest of a step.


class _Basis(NamedTuple):
    """The four cubic B-splines that are not zero at a place, and the number of the first."""

    first: int
    values: Quadruple
    slopes: Quadruple
    curvatures: Quadruple


@inlined
def _basis_at(knots: Array, place: float) -> _Basis:
    """Beyond the knots, the last piece goes on."""
    h = knots[1] - knots[0]
    spans = (place - knots[3]) / h
    last = len(knots) - 8
    first = int(min(max(spans, 0), last)) if math.isfinite(spans) else 0
    t = spans - first
    s = 1 - t
    return _Basis(
        first,
        (s**3 / 6, 2 / 3 - t * t + t**3 / 2, 2 / 3 - s * s + s**3 / 2, t**3 / 6),
        (-s * s / 2 / h, t * (1.5 * t - 2) / h, s * (2 - 1.5 * s) / h, t * t / 2 / h),
        (s / h**2, (3 * t - 2) / h**2, (3 * s - 2) / h**2, t / h**2),
    )


@inlined
def _blend(c: Array, x: _Basis, y: _Basis, by_x: Quadruple, by_y: Quadruple) -> Triple:
    """The coefficients c round a place, summed with these weights."""
    first = 0.0
    second = 0.0
    third = 0.0
    for i in range(4):
        for j in range(4):
            weight = by_x[i] * by_y[j]
            row = np.uint64(x.first + i)
            column = np.uint64(y.first + j)
            first += weight * c[row, column, 0]
            second += weight * c[row, column, 1]
            third += weight * c[row, column, 2]
    return first, second, third


@inlined
def _lifted(
    splines: _Splines, lift: float, x: _Basis, y: _Basis, by_x: Quadruple, by_y: Quadruple
) -> Triple:
    """φ + w n, or the derivative of that which the weights stand for."""
    place = _blend(splines.places, x, y, by_x, by_y)
    if lift == 0:
        return place
    normal = _blend(splines.normals, x, y, by_x, by_y)
    return place[0] + lift * normal[0], place[1] + lift * normal[1], place[2] + lift * normal[2]


@kernel
def _carry_to_space(splines: _Splines, places: Array, J: Array) -> None:
    """Replace each row of X + u and w by its x, and fill in its J."""
    for row in range(len(places)):
        x = _basis_at(splines.knots, places[row, 0])
        y = _basis_at(splines.knots, places[row, 1])
        lift = places[row, 2]
        position = _lifted(splines, lift, x, y, x.values, y.values)
        by_x = _lifted(splines, lift, x, y, x.slopes, y.values)
        by_y = _lifted(splines, lift, x, y, x.values, y.slopes)
        normal = _blend(splines.normals, x, y, x.values, y.values)
        for i in range(3):
            places[row, i] = position[i]
            J[row, i, 0] = by_x[i]
            J[row, i, 1] = by_y[i]
            J[row, i, 2] = normal[i]


@kernel
def _turning(splines: _Splines, places: Array, forces: Array) -> Array:
    K = np.zeros((len(places), 3, 3))
    for row in range(len(places)):
        x = _basis_at(splines.knots, places[row, 0])
        y = _basis_at(splines.knots, places[row, 1])
        lift = places[row, 2]
        f = (forces[row, 0], forces[row, 1], forces[row, 2])
        K[row, 0, 0] = dot(f, _lifted(splines, lift, x, y, x.curvatures, y.values))
        K[row, 1, 1] = dot(f, _lifted(splines, lift, x, y, x.values, y.curvatures))
        K[row, 0, 1] = K[row, 1, 0] = dot(f, _lifted(splines, lift, x, y, x.slopes, y.slopes))
        K[row, 0, 2] = K[row, 2, 0] = dot(f, _blend(splines.normals, x, y, x.slopes, y.values))
        K[row, 1, 2] = K[row, 2, 1] = dot(f, _blend(splines.normals, x, y, x.values, y.slopes))
    return K


@kernel
def _add_projected(nodes: Array, forces_in_space: Array, J: Array, forces: Array) -> None:
    for row, node in enumerate(nodes):
        for i in range(3):
            for j in range(3):
                forces[node, j] += forces_in_space[row, i] * J[row, i, j]
