"""The six-node triangle: its shape functions, in the order of a `Skin`'s nodes, and quadrature."""

import basix
import numpy as np

from sutura.arrays import Array

_ELEMENT = basix.create_element(basix.ElementFamily.P, basix.CellType.triangle, 2)
_FROM_BASIX = [0, 1, 2, 5, 3, 4]

QUADRATURE_DEGREE = 2  # Three points in a cell, which integrate its small-strain energy exactly
POINTS, _ = basix.make_quadrature(basix.CellType.triangle, QUADRATURE_DEGREE)  # Of equal weight
NODES = _ELEMENT.points[_FROM_BASIX]


def barycentric(points: Array) -> Array:
    """Points of the reference triangle × corners."""
    return np.column_stack([1 - points.sum(axis=1), points])


def from_quadrature_points(points: Array) -> Array:
    """The matrix that carries what is linear in a cell, as F is, from `POINTS` to these."""
    return barycentric(points) @ np.linalg.inv(barycentric(POINTS))


def shape_values(points: Array) -> Array:
    """Points of the reference triangle × nodes."""
    return np.asarray(_ELEMENT.tabulate(0, points))[0, :, :, 0][:, _FROM_BASIX]


def shape_gradients(points: Array, corners: Array) -> Array:
    """Cells × points × nodes × (x, y), in straight-sided cells with these corners."""
    in_reference = np.asarray(_ELEMENT.tabulate(1, points))[1:, :, :, 0][..., _FROM_BASIX]
    jacobians = (corners[:, 1:] - corners[:, :1]).mT
    return np.moveaxis(in_reference, 0, -1) @ np.linalg.inv(jacobians)[:, None]
