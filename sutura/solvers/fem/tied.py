"""Symmetric linear systems in which some unknowns are tied together and some are held.

A suture makes two nodes move as one, and a boundary condition holds a node still. Both are written
as u = Pq, where u is a nodal vector, q holds the free unknowns, and P is a matrix of zeros and
ones. The equations Ku = r then become PᵀKP q = Pᵀr, which is still symmetric. To solve them:

    system.assemble()                                    # K, from the form
    system.factorise()                                   # PᵀKP
    u = system.expand(system.solve(system.reduce(r)))

`linear` and `iterative` solve them with PETSc, and `repeated` by a factorisation of Sutura's own.
"""

from abc import ABC, abstractmethod
from functools import cached_property

import numpy as np
from dolfinx import fem

from sutura.arrays import Array
from sutura.solvers.fem.space import Space

HELD = -1  # In place of the number of a free unknown. PETSc drops entries with a negative index.


class TiedSystem(ABC):
    """PᵀKP q = b, where P copies each free unknown to the nodes that share it.

    The place in PᵀKP of each entry of K is found once, so no product of matrices is ever formed.

    Args:
        form: The bilinear form of K.
        unknown: For each entry of a nodal vector, its free unknown, or −1 if it is held.
        links: Rows of entries that are coupled outside the form, as by springs.

    Attributes:
        size: The number of free unknowns.
    """

    def __init__(self, space: Space, form: fem.Form, unknown: Array, links: Array | None) -> None:
        self.space = space
        self.form = form
        self.unknown = unknown
        self.size = int(unknown.max()) + 1
        self._bins = unknown + 1  # The held entries fall into the first, which `reduce` drops.

        # K is the form's matrix over this rank's cells, plus a small dense block for each link.
        self._form_matrix = fem.create_matrix(form)
        self._links = np.empty((0, 1), dtype=int) if links is None else links
        link_count, link_size = self._links.shape
        self._link_blocks = np.zeros((link_count, link_size, link_size))

    @abstractmethod
    def factorise(self, shift: float = 0.0, diagonal: Array | None = None) -> bool:
        """Get ready to solve with K as last assembled. False if it is not positive definite.

        Args:
            shift: Raises the form's diagonal by this fraction.
            diagonal: A nodal vector to add to it.
        """

    @abstractmethod
    def solve(self, b: Array) -> Array:
        """The free unknowns q, for a reduced load b and the matrix last factorised."""

    def make_exact(self) -> None:
        """Have `solve` give all its digits, where the last factorisation would give only a few."""
        return

    def expand(self, q: Array) -> Array:
        """Pq: the nodal vector that the free unknowns stand for, with 0 where it is held."""
        # A held entry's index of −1 picks the appended zero.
        return np.append(q, 0).take(self.unknown)

    def reduce(self, nodal: Array) -> Array:
        """Pᵀr: for each free unknown, the sum of a nodal vector's entries that share it."""
        return np.bincount(self._bins, weights=nodal)[1:]

    def assemble(self, blocks: Array | None = None) -> None:
        """Compute K from the form's present coefficients, and a matrix for each row of links."""
        self._link_blocks[:] = 0 if blocks is None else blocks
        self._form_matrix.data[:] = 0
        fem.assemble_matrix(self._form_matrix, self.form)

    def start_assembly(self, blocks: Array | None = None) -> Array:
        """Like `assemble`, for a kernel that takes the form's place.

        Returns the form's matrix, emptied, as a stack of square blocks. The kernel adds each
        cell's share to them, as `blocks_of_cells` directs.
        """
        self._link_blocks[:] = 0 if blocks is None else blocks
        self._form_matrix.data[:] = 0
        return self._form_matrix.data.reshape(-1, *self._form_matrix.block_size)

    @cached_property
    def blocks_of_cells(self) -> Array:
        """For each of this rank's cells, and each pair of its nodes, the block that they share."""
        matrix = self._form_matrix
        width = np.int64(matrix.indices.max(initial=0) + 1)
        rows = np.repeat(np.arange(len(matrix.indptr) - 1), np.diff(matrix.indptr))
        stored = width * rows + matrix.indices
        nodes = self.space.local_nodes
        wanted = width * nodes[:, :, None] + nodes[:, None, :]
        order = stored.argsort(kind="stable")
        return order[np.searchsorted(stored[order], wanted)].astype(np.uint32)

    def multiply(self, nodal: Array) -> Array:
        """K times a nodal vector, with K as last assembled."""
        dofs = self.space.dofs
        local_matrix = self._form_matrix.to_scipy(ghosted=True)
        local_vector = np.zeros(local_matrix.shape[1])
        local_vector[: len(dofs)] = nodal[dofs]
        product = np.zeros(len(nodal))
        product[dofs] = local_matrix @ local_vector
        self.space.total(product)

        from_links = np.einsum("kij,kj->ki", self._link_blocks, nodal[self._links])
        np.add.at(product, self._links, from_links)
        return product

    def typical_stiffness(self) -> float:
        """About the mean of K's diagonal as last assembled, however the mesh is split.

        This is Hutchinson's estimate: for random signs z, the mean of zᵀKz is the trace of K.
        Only the two components in the plane count.
        """
        signs = np.zeros((len(self.space.whole.points), self._form_matrix.block_size[0]))
        signs[:, :2] = np.random.default_rng(0).choice([-1.0, 1.0], (len(signs), 2))
        return float(signs.ravel() @ self.multiply(signs.ravel()) / np.count_nonzero(signs))

    def _entries(self, link_blocks: Array) -> Array:
        """The numbers in the form's matrix, and then those in the links' blocks."""
        if not link_blocks.size:
            return self._form_matrix.data
        return np.append(self._form_matrix.data, link_blocks)

    def _places(self) -> tuple[Array, Array]:
        """The row and the column in PᵀKP of each of those entries, or `HELD`."""
        form_rows, form_columns = self._places_of_form()
        link_rows, link_columns = self._places_of_links()
        return np.append(form_rows, link_rows), np.append(form_columns, link_columns)

    def _places_of_form(self) -> tuple[Array, ...]:
        """The row and the column in PᵀKP of each number in the form's matrix.

        That matrix is stored by compressed rows, with a square block for each pair of nodes.
        """
        matrix = self._form_matrix
        components = matrix.block_size[0]
        by_row = self.unknown[self.space.dofs].astype(np.int32).reshape(-1, components)
        # Columns that only other ranks' cells fill are zero here, and are dropped.
        foreign_columns = max(matrix.indices.max(initial=0) + 1 - len(by_row), 0)
        by_column = np.pad(by_row, ((0, foreign_columns), (0, 0)), constant_values=HELD)

        rows = np.repeat(by_row, np.diff(matrix.indptr), axis=0)
        columns = by_column[matrix.indices]
        return np.broadcast_arrays(rows[:, :, None], columns[:, None, :])

    def _places_of_links(self) -> tuple[Array, ...]:
        """The row and the column in PᵀKP of each number in the links' blocks."""
        linked = self.unknown[self._links].astype(np.int32)
        if self.space.comm.rank > 0:
            # Every rank knows every link, so the first alone adds them.
            linked[:] = HELD
        return np.broadcast_arrays(linked[:, :, None], linked[:, None, :])
