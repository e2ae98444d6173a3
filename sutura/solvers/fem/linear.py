"""Tied systems as PETSc matrices, on any number of ranks, and their solution by Cholesky."""

import weakref
from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np
from dolfinx import fem
from petsc4py import PETSc

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import HELD, TiedSystem

_NOT_POSITIVE_DEFINITE = 81  # PETSc's error code PETSC_ERR_MAT_CH_ZRPVT
_NEGATIVE_PIVOTS = 12  # Where MUMPS counts them, in its array INFOG

_PREFIX = "sutura_"
_OPTIONS_BY_PACKAGE: dict[str, dict[str, Any]] = {
    "cholmod": {
        "mat_cholmod_factor": "supernodal",
        "mat_cholmod_nmethods": 3,  # Try METIS as well as minimum degree.
        "mat_cholmod_print": 0,  # An indefinite matrix is expected now and then.
    },
    "mumps": {"mat_mumps_icntl_14": 60},  # Per cent of spare workspace
}


class PetscSystem(TiedSystem):
    """A `TiedSystem` whose matrix PᵀKP is shared among the ranks.

    Args:
        rows: How many of the matrix's rows this rank owns. By default, they are shared evenly.
        upper: The solver reads the upper triangle alone.
    """

    def __init__(
        self,
        space: Space,
        form: fem.Form,
        unknown: Array,
        links: Array | None,
        rows: int | None = None,
        upper: bool = True,
    ) -> None:
        super().__init__(space, form, unknown, links)
        self._matrix = self._create_reduced_matrix(rows, upper)
        self._x, self._b = self._matrix.createVecs()
        self._owned = slice(*self._b.getOwnershipRange())
        weakref.finalize(self, destroy, self._matrix, self._x, self._b)

    @abstractmethod
    def _apply_inverse(self) -> None:
        """Solve for the PETSc vector `_x`, from `_b`."""

    def solve(self, b: Array) -> Array:
        self._b.array[:] = b[self._owned]
        self._apply_inverse()
        q = np.zeros(self.size)
        q[self._owned] = self._x.array_r
        return self.space.total(q)

    def _create_reduced_matrix(self, owned_rows: int | None, upper: bool) -> PETSc.Mat:
        """An empty PᵀKP, which knows the place of each entry of the form, then of the links."""
        rows, columns = self._places()
        if upper:
            rows = np.where(rows <= columns, rows, HELD)

        matrix = PETSc.Mat().create(self.space.comm)
        matrix.setSizes([(owned_rows, self.size), (owned_rows, self.size)])
        matrix.setType("aij")
        matrix.setPreallocationCOO(rows, columns)
        return matrix

    def _fill_reduced_matrix(self, shift: float, diagonal: Array | None) -> None:
        """Compute PᵀKP from K as last assembled, with its diagonal raised as `factorise` asks."""
        increase = 0 if diagonal is None else self.reduce(diagonal)[self._owned]
        if shift:
            # The form's diagonal alone: in proportion to a stiff link's, a shift would freeze it.
            self._set_entries(np.zeros_like(self._link_blocks))
            increase = increase + shift * np.abs(self._matrix.getDiagonal(self._x).array)

        self._set_entries(self._link_blocks)
        self._matrix.setOption(PETSc.Mat.Option.SPD, True)
        if shift or diagonal is not None:
            # Until the next solve, `_x` is free to serve as workspace.
            self._matrix.getDiagonal(self._x).array[:] += increase
            self._matrix.setDiagonal(self._x)

    def _set_entries(self, link_blocks: Array) -> None:
        self._matrix.setValuesCOO(self._entries(link_blocks))


class ReducedSystem(PetscSystem):
    """A `TiedSystem` solved by Cholesky's factorisation.

    The ordering and the symbolic factorisation are computed once.

    Attributes:
        package: The library that factorises: by default CHOLMOD on one rank, and MUMPS on several.
    """

    def __init__(
        self, space: Space, form: fem.Form, unknown: Array, links: Array | None = None
    ) -> None:
        super().__init__(space, form, unknown, links)
        usual = "cholmod" if space.comm.size == 1 else "mumps"
        self.package = PETSc.Options(_PREFIX).getString("pc_factor_mat_solver_type", usual)
        set_default_options(_PREFIX, _OPTIONS_BY_PACKAGE.get(self.package, {}))

        self._cholesky = PETSc.PC().create(space.comm)
        self._cholesky.setOptionsPrefix(_PREFIX)
        self._cholesky.setOperators(self._matrix)
        self._cholesky.setType("cholesky")
        self._cholesky.setFactorSolverType(self.package)
        self._upper_triangle = PETSc.Mat()
        self._has_factor = False
        weakref.finalize(self, destroy, self._cholesky, self._upper_triangle)

    def factorise(self, shift: float = 0.0, diagonal: Array | None = None) -> bool:
        self._fill_reduced_matrix(shift, diagonal)
        if self.package == "cholmod":
            # Given any other format, PETSc makes CHOLMOD a copy, and leaks it on each failure.
            symmetric = self._matrix.convert("seqsbaij", out=self._upper_triangle)
            self._cholesky.setOperators(symmetric)
        try:
            self._cholesky.setUp()
        except PETSc.Error as error:
            if error.ierr != _NOT_POSITIVE_DEFINITE:
                raise
            if not self._has_factor:
                # PETSc would next repeat the symbolic step on what is left, which CHOLMOD refuses.
                self._cholesky.reset()
                self._cholesky.setOperators(self._matrix)
            return False
        self._has_factor = True
        return self._factor_is_positive_definite()

    def _factor_is_positive_definite(self) -> bool:
        """Look for the failures that PETSc records without raising an error."""
        factor = self._cholesky.getFactorMatrix()
        failure = self._cholesky.getFailedReason()
        if failure == PETSc.PC.FailedReason.FACTOR_OUTMEMORY:
            raise RunFailed("the linear solver ran out of memory.")
        if failure:
            return False
        if self.package == "mumps":
            # MUMPS reports success on an indefinite matrix, but counts the negative pivots.
            return factor.getMumpsInfog(_NEGATIVE_PIVOTS) == 0
        return True

    def _apply_inverse(self) -> None:
        self._cholesky.apply(self._b, self._x)


def set_default_options(prefix: str, defaults: Mapping[str, Any]) -> None:
    """Put settings in PETSc's options database, except those that a user's PETSC_OPTIONS gives."""
    options = PETSc.Options(prefix)
    for name, value in defaults.items():
        if name not in options:
            options[name] = value


def destroy(*objects: PETSc.Object) -> None:
    """Free PETSc objects. Left to the garbage collector, they leak when there are several ranks."""
    for petsc_object in objects:
        petsc_object.destroy()
