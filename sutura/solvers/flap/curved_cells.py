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
from sutura.solvers.flap.response import add_shape_keeping, add_shape_keeping_tangent, row_of

_NODES = 6
_POINTS = 3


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
    """Add these cells' matrices to the 3 × 3 blocks of the whole. J = ∂x/∂(u, w) in each row."""
    K = np.empty((_NODES, _NODES, 3, 3))  # Only its blocks with b ≤ a are computed.
    B = np.empty((_NODES, 3, 3))
    keeping = np.empty((4, 4))
    for own, cell in enumerate(own_cells):
        K.fill(0)
        for p in range(_POINTS):
            point = _POINTS * cell + p
            weight = cells.weights[cell, p]
            G = cells.G[cell, p]
            _fill_strain_rates(B, G, J, cells.rows[cell], points.F, point)
            _add_stretching(K, weight, B, points.results[point])
            keeping.fill(0)
            add_shape_keeping_tangent(row_of(points.plane_F, point), eta, keeping)
            _add_shape_keeping(K, weight, G, keeping, eta)
        _add_tension(K, cells, cell, J, points.results)

        for a in range(_NODES):
            for b in range(a + 1):
                K[a, b, 0, 0] += cells.tethers[cell, a, b]
                K[a, b, 1, 1] += cells.tethers[cell, a, b]
                for i in range(3):
                    for j in range(3):
                        blocks[blocks_of_cells[own, a, b], i, j] += K[a, b, i, j]
                        if b < a:
                            blocks[blocks_of_cells[own, b, a], j, i] += K[a, b, i, j]


@inlined
def _fill_strain_rates(B: Array, G: Array, J: Array, rows: Array, F: Array, point: int) -> None:
    """B[a, i] is the derivative of the strain x by unknown i of node a."""
    for a in range(_NODES):
        for i in range(3):
            motion = _column(J, rows[a], i)
            first = dot(motion, _column(F, point, 0))
            second = dot(motion, _column(F, point, 1))
            B[a, i, 0] = 2 * G[a, 0] * first
            B[a, i, 1] = 2 * G[a, 1] * second
            B[a, i, 2] = G[a, 0] * second + G[a, 1] * first


@inlined
def _add_stretching(K: Array, weight: float, B: Array, results: Array) -> None:
    """Bᵀ H B, where H is ∂²W/∂x²."""
    for a in range(_NODES):
        for i in range(3):
            rate = (weight * B[a, i, 0], weight * B[a, i, 1], weight * B[a, i, 2])
            stress_rate = hessian_times(results, rate)
            for b in range(a + 1):
                for j in range(3):
                    K[a, b, i, j] += dot(stress_rate, (B[b, j, 0], B[b, j, 1], B[b, j, 2]))


@inlined
def _add_tension(K: Array, cells: CurvedCells, cell: int, J: Array, results: Array) -> None:
    """The geometric stiffness of a whole cell, with which taut skin resists being turned."""
    G = cells.G[cell]
    rows = cells.rows[cell]
    for a in range(_NODES):
        for b in range(a + 1):
            tension = 0.0
            for p in range(_POINTS):
                point = _POINTS * cell + p
                along = 2 * results[point, GRADIENT] * G[p, a, 0] * G[p, b, 0]
                across = 2 * results[point, GRADIENT + 1] * G[p, a, 1] * G[p, b, 1]
                mixed = G[p, a, 0] * G[p, b, 1] + G[p, a, 1] * G[p, b, 0]
                shear = results[point, GRADIENT + 2] * mixed
                tension += cells.weights[cell, p] * (along + across + shear)
            for i in range(3):
                for j in range(3):
                    K[a, b, i, j] += tension * dot(_column(J, rows[a], i), _column(J, rows[b], j))


@inlined
def _add_shape_keeping(K: Array, weight: float, G: Array, tangent: Array, eta: float) -> None:
    for a in range(_NODES):
        gx = weight * G[a, 0]
        gy = weight * G[a, 1]
        for b in range(a + 1):
            K[a, b, 2, 2] += 2 * eta * (gx * G[b, 0] + gy * G[b, 1])
        for i in range(2):
            for j in range(2):
                along = gx * tangent[2 * i, 2 * j] + gy * tangent[2 * i + 1, 2 * j]
                across = gx * tangent[2 * i, 2 * j + 1] + gy * tangent[2 * i + 1, 2 * j + 1]
                for b in range(a + 1):
                    K[a, b, i, j] += along * G[b, 0] + across * G[b, 1]
