"""The tied systems of Newton's method on one rank: one pattern, factorised thousands of times.

Newton's method corrects its own errors, so a step needs only a few digits. Single precision gives
those in about half the time, unless stiff parts lie beside very soft ones, as stitches do beside
skin. A factorisation shows how many digits it lost, and that chooses the precision.
"""

from typing import Any

import numpy as np
from dolfinx import fem
from petsc4py import PETSc
from scipy.sparse import csr_array

from sutura.arrays import Array
from sutura.solvers.fem.cholesky import SparseCholesky
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import HELD, TiedSystem

# Single precision has seven digits. It serves while no pivot has lost more than three of them.
_LEAST_PIVOT_IN_SINGLE = 1e-3


class RepeatedSystem(TiedSystem):
    """A `TiedSystem` whose `solve` may give only a few digits, until `make_exact` is called."""

    def __init__(
        self, space: Space, form: fem.Form, unknown: Array, links: Array | None = None
    ) -> None:
        super().__init__(space, form, unknown, links)
        rows, columns = self._places()
        is_free = (rows != HELD) & (columns != HELD)
        self._in_triangle = np.flatnonzero(is_free & (rows >= columns))
        on_diagonal = np.flatnonzero(is_free & (rows == columns))
        self._on_form_diagonal = on_diagonal[on_diagonal < len(self._form_matrix.data)]
        self._rows_of_form_diagonal = rows[self._on_form_diagonal]

        rows = rows[self._in_triangle]
        columns = columns[self._in_triangle]
        triangle = csr_array((np.ones(len(rows)), (rows, columns)), shape=(self.size, self.size))
        graph = triangle + triangle.T
        self._cholesky = SparseCholesky(rows, columns, graph, _nested_dissection(graph))
        self._increase = np.zeros(self.size)
        self._least_pivot = 1.0

    def factorise(self, shift: float = 0.0, diagonal: Array | None = None) -> bool:
        self._increase = np.zeros(self.size) if diagonal is None else self.reduce(diagonal)
        if shift:
            # The form's diagonal alone: in proportion to a stiff link's, a shift would freeze it.
            entries = self._form_matrix.data[self._on_form_diagonal]
            self._increase += shift * np.abs(np.bincount(self._rows_of_form_diagonal, entries))

        last_suited_single = self._least_pivot > _LEAST_PIVOT_IN_SINGLE
        if last_suited_single and self._factorise_in(np.float32) > _LEAST_PIVOT_IN_SINGLE:
            return True
        # Only double precision is trusted to say that a matrix is not positive definite.
        return self._factorise_in(np.float64) > 0

    def make_exact(self) -> None:
        self._factorise_in(np.float64)

    def solve(self, b: Array) -> Array:
        return self._cholesky.solve(b)

    def _factorise_in(self, precision: Any) -> float:
        entries = self._entries(self._link_blocks).take(self._in_triangle)
        self._least_pivot = self._cholesky.factorise(entries, self._increase, precision)
        return self._least_pivot


def _nested_dissection(graph: csr_array) -> Array:
    """METIS's order: it cuts the mesh in two, again and again, and eliminates each cut last."""
    indptr = graph.indptr.astype(PETSc.IntType)
    indices = graph.indices.astype(PETSc.IntType)
    matrix = PETSc.Mat().createAIJ(
        graph.shape, csr=(indptr, indices, graph.data), comm=PETSc.COMM_SELF
    )
    by_rows, by_columns = matrix.getOrdering("metisnd")
    order = by_rows.indices.copy()
    for petsc_object in (matrix, by_rows, by_columns):
        petsc_object.destroy()
    return order
