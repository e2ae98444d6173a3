"""The clot's mesh as the kernels see it, and the deformation of one of its cells.

The prisms of a column all have one shape at rest, and consecutive nodes. So a column needs only its
three lowest nodes, and the shapes of the three tetrahedra of one prism.
"""

from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.meshing import PRISM
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.solvers.compiled import inlined
from sutura.solvers.thrombectomy.algebra import (
    Tensor,
    Vector,
    at,
    minus,
    times_transpose,
    transpose,
)

Tetrahedron = tuple[Vector, Vector, Vector, Vector]


class PrismColumns(NamedTuple):
    """A `Cylinder`, with a row of each array for each column.

    Attributes:
        feet: The column's three lowest nodes. They are unsigned, since Numba tests a signed index
            for counting from the end, which keeps a loop from being vectorised.
        inverse_edges: For each of a prism's three cells, the inverse of the matrix whose columns
            are its edges at rest, from its first node.
        signed_volume: Of each of the column's cells, negative where `PRISM` runs left-handed.
    """

    feet: Array
    inverse_edges: Array
    signed_volume: Array
    layers: int

    @classmethod
    def of(cls, mesh: Cylinder) -> "PrismColumns":
        lowest_prisms = np.hstack([mesh.columns, mesh.columns + 1])
        corners = mesh.points[lowest_prisms[:, PRISM]]
        edges = corners[:, :, 1:] - corners[:, :, :1]
        return cls(
            feet=mesh.columns.astype(np.uint64),
            inverse_edges=np.linalg.inv(edges.swapaxes(2, 3)),
            signed_volume=np.linalg.det(edges[:, 0]) / 6,
            layers=mesh.layers,
        )

    def cell_volumes(self) -> Array:
        """The volume at rest of each cell of the cylinder."""
        return np.abs(self.signed_volume).repeat(len(PRISM) * self.layers)


@inlined
def rest_shapes(inverse_edges: Array, column: int) -> tuple[Tensor, Tensor, Tensor]:
    """The transposed `inverse_edges` of a column's three cells, from the lowest to the highest."""
    low = inverse_edges[column, 0]
    middle = inverse_edges[column, 1]
    high = inverse_edges[column, 2]
    return (
        (at(low, 0), at(low, 1), at(low, 2)),
        (at(middle, 0), at(middle, 1), at(middle, 2)),
        (at(high, 0), at(high, 1), at(high, 2)),
    )


@inlined
def edges_from_first(corners: Tetrahedron) -> Tensor:
    """The three edges of a tetrahedron that leave its first corner, as rows."""
    p0, p1, p2, p3 = corners
    return minus(p1, p0), minus(p2, p0), minus(p3, p0)


@inlined
def left_cauchy_green(edges: Tensor, rest_shape: Tensor) -> Tensor:
    """b = F Fᵀ, where the deformation gradient F takes a cell's edges at rest to these."""
    F = times_transpose(transpose(edges), rest_shape)
    return times_transpose(F, F)
