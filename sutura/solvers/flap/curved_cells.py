"""The loops over the cells of a `CurvedSheet`. They are those of `flat_cells`, in space.

A cell's nodes lie at x, and F = Σ x ⊗ G is 3 × 2. The faint energy that keeps a shape is of the
unknowns themselves: η |F − R|² for the 2 × 2 F of the sliding alone, and η |∇w|² for the lift.
"""

from typing import Any, NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.flap.fibre_law import GRADIENT, RESULTS, Triple
from sutura.solvers.flap.relaxation import dot, hessian_times, relax
from sutura.solvers.flap.response import (
    Quadruple,
    add_shape_keeping,
    add_shape_keeping_tangent,
    row_of,
)

_NODES = 6
_POINTS = 3
_UNKNOWNS = 3 * _NODES
_RATES_AT_A_POINT = 15
_RATES = _POINTS * _RATES_AT_A_POINT


class CurvedCells(NamedTuple):
    """All the cells.

    Attributes:
        nodes, rows: Of each cell: its nodes, and their rows in `Sliding`. Both are unsigned.
        G: Cells × points × nodes × 2.
        plane_F0: The sliding's F at rest, as a flat row for each point.
        weights: Cells × points: the true area of each, times the relative thickness.
        tethers: Cells × nodes × nodes.
    """

    nodes: Array
    rows: Array
    G: Array
    plane_F0: Array
    weights: Array
    tethers: Array


class AtPoints(NamedTuple):
    """The state of each quadrature point.

    Attributes:
        plane_F, keeping_stress: Flat rows: the sliding's F, and the faint energy's derivative.
        results: The relaxed law's.
    """

    F: Array
    plane_F: Array
    keeping_stress: Array
    results: Array
    own_areas: Array


def empty_points(count: int) -> AtPoints:
    return AtPoints(
        F=np.empty((count, 3, 2)),
        plane_F=np.empty((count, 4)),
        keeping_stress=np.empty((count, 4)),
        results=np.empty((count, RESULTS)),
        own_areas=np.empty(count),
    )


@inlined
def _gradient(
    values: Array, indices: Array, component: int, G: Array, cell: int, p: int
) -> tuple[float, float]:
    """Of one component of nodal values, at point p of a cell."""
    along = 0.0
    across = 0.0
    for a in range(_NODES):
        along += values[indices[cell, a], component] * G[cell, p, a, 0]
        across += values[indices[cell, a], component] * G[cell, p, a, 1]
    return along, across


@inlined
def _column(F: Array, point: int, j: int) -> Triple:
    return F[point, 0, j], F[point, 1, j], F[point, 2, j]


@kernel
def stretch(
    law: Any, constants: Array, cells: CurvedCells, x: Array, points: AtPoints, forces: Array
) -> float:
    """Fill in F and what the law makes of it, add the forces in space, and return the energy."""
    F = points.F
    G = cells.G
    rows = cells.rows
    energy = 0.0
    for cell in range(len(G)):
        for p in range(_POINTS):
            point = _POINTS * cell + p
            for i in range(3):
                F[point, i, 0], F[point, i, 1] = _gradient(x, rows, i, G, cell, p)
            first = _column(F, point, 0)
            second = _column(F, point, 1)
            strain = (dot(first, first), dot(second, second), dot(first, second))
            results = points.results[point]
            points.own_areas[point] = relax(law, constants, strain, results)

            weight = cells.weights[cell, p]
            energy += weight * results[0]
            s11 = weight * 2 * results[GRADIENT]
            s22 = weight * 2 * results[GRADIENT + 1]
            s12 = weight * results[GRADIENT + 2]
            for a in range(_NODES):
                along = s11 * G[cell, p, a, 0] + s12 * G[cell, p, a, 1]
                across = s12 * G[cell, p, a, 0] + s22 * G[cell, p, a, 1]
                for i in range(3):
                    forces[rows[cell, a], i] += first[i] * along + second[i] * across
    return energy


@kernel
def keep_and_tether(
    eta: float, cells: CurvedCells, q: Array, points: AtPoints, forces: Array
) -> float:
    """The faint energy and that of the tethers. It adds their forces on u and w."""
    G = cells.G
    nodes = cells.nodes
    plane_F = points.plane_F
    P = points.keeping_stress
    P.fill(0)
    energy = 0.0
    for cell in range(len(G)):
        for p in range(_POINTS):
            point = _POINTS * cell + p
            for i in range(2):
                along, across = _gradient(q, nodes, i, G, cell, p)
                plane_F[point, 2 * i] = cells.plane_F0[point, 2 * i] + along
                plane_F[point, 2 * i + 1] = cells.plane_F0[point, 2 * i + 1] + across
            slope_along, slope_across = _gradient(q, nodes, 2, G, cell, p)

            weight = cells.weights[cell, p]
            energy += weight * add_shape_keeping(row_of(plane_F, point), eta, P, point)
            energy += weight * eta * (slope_along**2 + slope_across**2)
            for a in range(_NODES):
                node = nodes[cell, a]
                gx = weight * G[cell, p, a, 0]
                gy = weight * G[cell, p, a, 1]
                forces[node, 0] += P[point, 0] * gx + P[point, 1] * gy
                forces[node, 1] += P[point, 2] * gx + P[point, 3] * gy
                forces[node, 2] += 2 * eta * (slope_along * gx + slope_across * gy)

        for a in range(_NODES):
            for i in range(2):
                pull = 0.0
                for b in range(_NODES):
                    pull += cells.tethers[cell, a, b] * q[nodes[cell, b], i]
                forces[nodes[cell, a], i] += pull
                energy += pull * q[nodes[cell, a], i] / 2
    return energy


@kernel
def add_stiffness(
    eta: float,
    cells: CurvedCells,
    J: Array,
    points: AtPoints,
    own_cells: Array,
    blocks_of_cells: Array,
    blocks: Array,
) -> None:
    """Add these cells' matrices to the 3 × 3 blocks of the whole. J = ∂x/∂(u, w) in each row.

    A cell's matrix is one product, Bᵀ(DB), of the `rates` B and the `stress_rates` DB.
    """
    G = cells.G
    rows = cells.rows
    rates = np.empty((_RATES, _UNKNOWNS))
    stress_rates = np.empty((_RATES, _UNKNOWNS))
    keeping = np.empty((4, 4))
    K = np.empty((_UNKNOWNS, _UNKNOWNS))
    for own, cell in enumerate(own_cells):
        for p in range(_POINTS):
            point = _POINTS * cell + p
            weight = cells.weights[cell, p]
            results = points.results[point]
            first = _column(points.F, point, 0)
            second = _column(points.F, point, 1)
            keeping.fill(0)
            add_shape_keeping_tangent(row_of(points.plane_F, point), eta, keeping)
            for a in range(_NODES):
                gradient = (G[cell, p, a, 0], G[cell, p, a, 1])
                for i in range(3):
                    motion = _column(J, rows[cell, a], i)
                    rate = _rates_of(i, motion, gradient, first, second)
                    stress_rate = _stress_rates_of(rate, results, keeping, eta)
                    for r in range(_RATES_AT_A_POINT):
                        rates[_RATES_AT_A_POINT * p + r, 3 * a + i] = rate[r]
                        stress_rates[_RATES_AT_A_POINT * p + r, 3 * a + i] = weight * stress_rate[r]
        np.dot(rates.T, stress_rates, K)

        for a in range(_NODES):
            for b in range(_NODES):
                block = blocks_of_cells[own, a, b]
                for i in range(3):
                    for j in range(3):
                        blocks[block, i, j] += K[3 * a + i, 3 * b + j]
                blocks[block, 0, 0] += cells.tethers[cell, a, b]
                blocks[block, 1, 1] += cells.tethers[cell, a, b]


@inlined
def _rates_of(
    component: int, motion: Triple, gradient: tuple[float, float], first: Triple, second: Triple
) -> tuple[float, ...]:
    """The derivatives, by one unknown of a node, of all that the energy at a point depends on.

    They are the strain x, the two columns of F, and the gradients of u₁, u₂ and w.

    Args:
        motion: In which the unknown moves the node in space.
        first, second: The columns of F.
    """
    gx, gy = gradient
    along_first = dot(motion, first)
    along_second = dot(motion, second)
    of_strain = (2 * gx * along_first, 2 * gy * along_second, gx * along_second + gy * along_first)
    of_first = (gx * motion[0], gx * motion[1], gx * motion[2])
    of_second = (gy * motion[0], gy * motion[1], gy * motion[2])
    of_u1 = gradient if component == 0 else (0.0, 0.0)
    of_u2 = gradient if component == 1 else (0.0, 0.0)
    of_w = gradient if component == 2 else (0.0, 0.0)
    return of_strain + of_first + of_second + of_u1 + of_u2 + of_w


@inlined
def _stress_rates_of(
    rates: tuple[float, ...], results: Array, keeping: Array, eta: float
) -> tuple[float, ...]:
    """The stiffness of each part of the energy, times the rates that belong to it."""
    stretching = hessian_times(results, (rates[0], rates[1], rates[2]))

    # With its geometric stiffness, taut skin resists being turned.
    s11 = 2 * results[GRADIENT]
    s22 = 2 * results[GRADIENT + 1]
    s12 = results[GRADIENT + 2]
    turning = (
        s11 * rates[3] + s12 * rates[6],
        s11 * rates[4] + s12 * rates[7],
        s11 * rates[5] + s12 * rates[8],
        s12 * rates[3] + s22 * rates[6],
        s12 * rates[4] + s22 * rates[7],
        s12 * rates[5] + s22 * rates[8],
    )

    of_plane_F = (rates[9], rates[10], rates[11], rates[12])
    sliding = (
        _row_times(keeping, 0, of_plane_F),
        _row_times(keeping, 1, of_plane_F),
        _row_times(keeping, 2, of_plane_F),
        _row_times(keeping, 3, of_plane_F),
    )
    lifting = (2 * eta * rates[13], 2 * eta * rates[14])
    return stretching + turning + sliding + lifting


@inlined
def _row_times(A: Array, row: int, v: Quadruple) -> float:
    return A[row, 0] * v[0] + A[row, 1] * v[1] + A[row, 2] * v[2] + A[row, 3] * v[3]
