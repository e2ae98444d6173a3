"""The loops over the cells of flat skin: from nodes to quadrature points, and back.

With G the gradients of a cell's six shape functions, times the resting stretch F₀,

    F = F₀ + Σ u ⊗ G,    f = Σ w P G,    K = Σ w Gᵀ (∂P/∂F) G,

where the first sum is over the nodes, and the others are over the points, of weights w.
"""

from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import kernel
from sutura.solvers.flap.response import fill_tangent, row_of

_NODES = 6
_POINTS = 3


class FlatCells(NamedTuple):
    """This rank's cells.

    Attributes:
        nodes: Unsigned, since Numba would test a signed index for being negative.
        G: Cells × points × nodes × 2.
        weights: Of each point: its share of its cell's area, times the relative thickness.
        shapes: The shape functions' values, as points × nodes.
        tethers: For each cell, k times the area that one point stands for.
    """

    nodes: Array
    G: Array
    weights: Array
    shapes: Array
    tethers: Array


@kernel
def fill_deformation_gradients(cells: FlatCells, F0: Array, u: Array, F: Array) -> None:
    """F has a flat row for each point."""
    nodes = cells.nodes
    G = cells.G
    for cell in range(len(nodes)):
        for p in range(_POINTS):
            xx, xy, yx, yy = F0[0, 0], F0[0, 1], F0[1, 0], F0[1, 1]
            for a in range(_NODES):
                node = nodes[cell, a]
                xx += u[node, 0] * G[cell, p, a, 0]
                xy += u[node, 0] * G[cell, p, a, 1]
                yx += u[node, 1] * G[cell, p, a, 0]
                yy += u[node, 1] * G[cell, p, a, 1]
            point = _POINTS * cell + p
            F[point, 0] = xx
            F[point, 1] = xy
            F[point, 2] = yx
            F[point, 3] = yy


@kernel
def add_stress_forces(cells: FlatCells, P: Array, forces: Array) -> None:
    """`forces` has a row for each node."""
    nodes = cells.nodes
    G = cells.G
    weights = cells.weights
    for cell in range(len(nodes)):
        for a in range(_NODES):
            x = 0.0
            y = 0.0
            for p in range(_POINTS):
                point = _POINTS * cell + p
                gx = weights[point] * G[cell, p, a, 0]
                gy = weights[point] * G[cell, p, a, 1]
                x += P[point, 0] * gx + P[point, 1] * gy
                y += P[point, 2] * gx + P[point, 3] * gy
            forces[nodes[cell, a], 0] += x
            forces[nodes[cell, a], 1] += y


@kernel
def add_tether_forces(cells: FlatCells, u: Array, forces: Array) -> float:
    """Returns the energy in the tethers."""
    nodes = cells.nodes
    shapes = cells.shapes
    energy = 0.0
    for cell, stiffness in enumerate(cells.tethers):
        if stiffness == 0:
            continue
        for p in range(_POINTS):
            x = 0.0
            y = 0.0
            for a in range(_NODES):
                x += shapes[p, a] * u[nodes[cell, a], 0]
                y += shapes[p, a] * u[nodes[cell, a], 1]
            energy += stiffness * (x * x + y * y) / 2
            for a in range(_NODES):
                forces[nodes[cell, a], 0] += stiffness * shapes[p, a] * x
                forces[nodes[cell, a], 1] += stiffness * shapes[p, a] * y
    return energy


@kernel
def add_stiffness(
    cells: FlatCells, F: Array, results: Array, eta: float, blocks_of_cells: Array, blocks: Array
) -> None:
    """Add each cell's matrix to the 2 × 2 blocks of the whole."""
    G = cells.G
    shape_products = cells.shapes.T @ cells.shapes
    tangent = np.empty((4, 4))
    rates = np.empty((_NODES, 2, _POINTS, 4))  # Of each force, with each entry of each point's F
    for cell in range(len(G)):
        for p in range(_POINTS):
            point = _POINTS * cell + p
            fill_tangent(row_of(F, point), results[point], eta, tangent)
            for a in range(_NODES):
                gx = cells.weights[point] * G[cell, p, a, 0]
                gy = cells.weights[point] * G[cell, p, a, 1]
                for k in range(4):
                    rates[a, 0, p, k] = gx * tangent[0, k] + gy * tangent[1, k]
                    rates[a, 1, p, k] = gx * tangent[2, k] + gy * tangent[3, k]

        for a in range(_NODES):
            for b in range(a + 1):
                block = blocks_of_cells[cell, a, b]
                mirror_block = blocks_of_cells[cell, b, a]
                for i in range(2):
                    for j in range(2):
                        stiffness = cells.tethers[cell] * shape_products[a, b] if i == j else 0.0
                        for p in range(_POINTS):
                            stiffness += rates[a, i, p, 2 * j] * G[cell, p, b, 0]
                            stiffness += rates[a, i, p, 2 * j + 1] * G[cell, p, b, 1]
                        blocks[block, i, j] += stiffness
                        if a != b:
                            blocks[mirror_block, j, i] += stiffness
