"""Symmetric linear systems in which some unknowns are tied together and some are held."""

import weakref

import numpy as np
from dolfinx import fem
from petsc4py import PETSc

from sutura.errors import RunFailed
from sutura.model import Array
from sutura.solvers.space import Space

_NOT_POSITIVE_DEFINITE = 81  # PETSC_ERR_MAT_CH_ZRPVT

# PETSc takes these only from its options database, where a user's PETSC_OPTIONS can override them.
_OPTIONS = {
    "mat_cholmod_factor": "supernodal",
    "mat_cholmod_nmethods": 3,  # Try METIS as well as minimum degree.
    "mat_cholmod_print": 0,  # An indefinite matrix is expected now and then.
    "mat_mumps_icntl_14": 60,  # Per cent of spare workspace
}


class ReducedSystem:
    """Solves PᵀKP q = b by Cholesky, where P copies each free unknown to the nodes that share it.

    The scatter from K to PᵀKP, the ordering and the symbolic factorisation are computed once.

    Args:
        form: The bilinear form of K.
        unknown: For each entry of a nodal vector, its free unknown, or −1 if it is held.
        links: Rows of entries that are coupled outside the form, as by springs.
    """

    def __init__(
        self, space: Space, form: fem.Form, unknown: Array, links: Array | None = None
    ) -> None:
        self.space, self.form, self.unknown = space, form, unknown
        self.size = int(unknown.max()) + 1
        usual = "cholmod" if space.comm.size == 1 else "mumps"
        self.package = PETSc.Options("sutura_").getString("pc_factor_mat_solver_type", usual)
        self._local = fem.create_matrix(form)

        block = self._local.block_size[0]
        dofs = unknown[space.dofs].astype(PETSc.IntType).reshape(-1, block)
        # Columns that only other ranks' cells fill are zero here, and are dropped.
        spare = max(self._local.indices.max(initial=0) + 1 - len(dofs), 0)
        across = np.pad(dofs, ((0, spare), (0, 0)), constant_values=-1)
        per_row = np.diff(self._local.indptr)
        rows, columns = np.broadcast_arrays(
            np.repeat(dofs, per_row, axis=0)[:, :, None], across[self._local.indices][:, None, :]
        )
        self._links = np.empty((0, 1), dtype=int) if links is None else links
        self._blocks = np.zeros((*self._links.shape, self._links.shape[1]))
        linked = (unknown[self._links] if space.comm.rank == 0 else 0 * self._links - 1).astype(
            PETSc.IntType
        )
        rows = np.append(rows, np.broadcast_to(linked[:, :, None], self._blocks.shape))
        columns = np.append(columns, np.broadcast_to(linked[:, None, :], self._blocks.shape))
        # Both solvers read the upper triangle alone, and PETSc drops entries with a negative index.
        rows = np.where(rows <= columns, rows, -1)
        self._matrix = PETSc.Mat().create(space.comm)
        self._matrix.setSizes((self.size, self.size))
        self._matrix.setType("aij")
        self._matrix.setPreallocationCOO(rows, columns)
        self._x, self._b = self._matrix.createVecs()
        self._factor = self._create_factor()
        self._triangle = PETSc.Mat()
        # PETSc objects that are left to the garbage collector leak when there are several ranks.
        weakref.finalize(
            self, _destroy, self._factor, self._triangle, self._matrix, self._x, self._b
        )

    def expand(self, q: Array) -> Array:
        """Pq."""
        return np.append(q, 0)[self.unknown]

    def reduce(self, nodal: Array) -> Array:
        """Pᵀr."""
        return np.bincount(self.unknown + 1, nodal)[1:]

    def assemble(self, blocks: Array | None = None) -> None:
        """Compute K from the form's present coefficients, and a matrix for each row of links."""
        self._blocks[:] = 0 if blocks is None else blocks
        self._local.data[:] = 0
        fem.assemble_matrix(self._local, self.form)

    def multiply(self, nodal: Array) -> Array:
        """K times a nodal vector or columns of them, with K as last assembled."""
        product = np.zeros(nodal.shape)
        local = self._local.to_scipy(ghosted=True)
        mine = np.zeros((local.shape[1], *nodal.shape[1:]))
        mine[: len(self.space.dofs)] = nodal[self.space.dofs]
        product[self.space.dofs] = local @ mine
        self.space.total(product)
        np.add.at(
            product, self._links, np.einsum("kij,kj...->ki...", self._blocks, nodal[self._links])
        )
        return product

    def typical_stiffness(self) -> float:
        """About the mean of the form's diagonal, and the same however the mesh is split."""
        self.assemble()
        probe = np.random.default_rng(0).choice([-1.0, 1.0], self.space.size)
        return float(probe @ self.multiply(probe) / len(probe))

    def factorise(self, shift: float = 0.0) -> bool:
        """Factorise with the diagonal raised by a fraction; False if not positive definite."""
        if shift:
            # The form's diagonal alone: in proportion to a stiff link's, a shift would freeze it.
            self._matrix.setValuesCOO(np.append(self._local.data, 0 * self._blocks))
            raised = shift * np.abs(self._matrix.getDiagonal(self._x).array)
        self._matrix.setValuesCOO(np.append(self._local.data, self._blocks))
        self._matrix.setOption(PETSc.Mat.Option.SPD, True)
        if shift:
            self._matrix.getDiagonal(self._x).array[:] += raised
            self._matrix.setDiagonal(self._x)
        if self.package == "cholmod":
            # Given any other format, PETSc makes CHOLMOD a copy, and leaks it on each failure.
            self._factor.setOperators(self._matrix.convert("seqsbaij", out=self._triangle))
        try:
            self._factor.setUp()
        except PETSc.Error as error:
            if error.ierr == _NOT_POSITIVE_DEFINITE:
                return False
            raise
        factor = self._factor.getFactorMatrix()
        failed = self._factor.getFailedReason()
        if failed == PETSc.PC.FailedReason.FACTOR_OUTMEMORY:
            raise RunFailed("the linear solver ran out of memory.")
        # MUMPS reports success on an indefinite matrix, but counts the negative pivots.
        return not failed and not (self.package == "mumps" and factor.getMumpsInfog(12))

    def solve(self, b: Array) -> Array:
        mine = slice(*self._b.getOwnershipRange())
        self._b.array[:] = b[mine]
        self._factor.apply(self._b, self._x)
        q = np.zeros(self.size)
        q[mine] = self._x.array_r
        return self.space.total(q)

    def _create_factor(self) -> PETSc.PC:
        options = PETSc.Options("sutura_")
        for name, value in _OPTIONS.items():
            if self.package in name and name not in options:
                options[name] = value
        factor = PETSc.PC().create(self.space.comm)
        factor.setOptionsPrefix("sutura_")
        factor.setOperators(self._matrix)
        factor.setType("cholesky")
        factor.setFactorSolverType(self.package)
        return factor


def _destroy(*objects: PETSc.Object) -> None:
    for petsc_object in objects:
        petsc_object.destroy()
