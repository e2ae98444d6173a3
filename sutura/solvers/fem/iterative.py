"""Symmetric systems too large to factorise: conjugate gradients with algebraic multigrid.

The Cholesky factor of a solid's matrix is far denser than that of a sheet's, so solids use this.
"""

import weakref

import numpy as np
from dolfinx import fem
from petsc4py import PETSc

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.solvers.fem.linear import PetscSystem, destroy, set_default_options
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import HELD

# A user's PETSC_OPTIONS can override these, under the same prefix.
_PREFIX = "sutura_amg_"
_OPTIONS = {
    "ksp_type": "cg",
    "ksp_rtol": 1e-5,  # Each solve only corrects a prediction.
    "ksp_max_it": 5000,
    "pc_type": "hypre",
    # Few coarse nodes, and short rows of interpolation, keep the levels of a solid sparse.
    "pc_hypre_boomeramg_coarsen_type": "PMIS",
    "pc_hypre_boomeramg_interp_type": "ext+i",
    "pc_hypre_boomeramg_P_max": 3,
    "pc_hypre_boomeramg_strong_threshold": 0.5,
    # A forward sweep down and a backward sweep up keep the cycle symmetric, as CG requires.
    "pc_hypre_boomeramg_relax_type_down": "l1-Gauss-Seidel",
    "pc_hypre_boomeramg_relax_type_up": "backward-l1-Gauss-Seidel",
    "pc_hypre_boomeramg_no_CF": True,
}
_COST_OF_NEW_LEVELS = 25  # Building the levels costs about as much as this many iterations.


class MultigridSystem(PetscSystem):
    """A `TiedSystem` with no ties, solved by preconditioned conjugate gradients.

    The multigrid levels of one matrix also serve the next, at the price of a few more iterations.
    They are built afresh once those extra iterations would have paid for it.

    Args:
        held: The entries of a nodal vector that are held at zero.
    """

    def __init__(self, space: Space, form: fem.Form, held: Array, links: Array | None) -> None:
        unknown, owned_rows = _number_by_owner(space, held)
        super().__init__(space, form, unknown, links, rows=owned_rows, upper=False)

        set_default_options(_PREFIX, _OPTIONS)
        self._multigrid = self._create_solver()
        self._jacobi = self._create_solver()
        self._jacobi.getPC().setType("jacobi")
        weakref.finalize(self, destroy, self._multigrid, self._jacobi)

        self._iterations_when_new = 0  # Of the first solve with the present levels
        self._extra_iterations = _COST_OF_NEW_LEVELS  # So that the first matrix gets levels

    def factorise(self, shift: float = 0.0, diagonal: Array | None = None) -> bool:
        """Choose the preconditioner. An indefinite matrix comes to light only in `solve`."""
        self._fill_reduced_matrix(shift, diagonal)
        if diagonal is not None and diagonal.any():
            # A heavy diagonal that changes with every solve would need new levels each time. It
            # comes with short time steps, for which Jacobi's method is several times faster.
            self._solver = self._jacobi
        else:
            self._solver = self._multigrid
            self._renew_levels_if_stale()
        return True

    def _apply_inverse(self) -> None:
        self._solver.solve(self._b, self._x)
        reason = self._solver.getConvergedReason()
        if reason < 0:
            raise RunFailed(
                f"conjugate gradients did not converge (PETSc's reason {reason}). A conductivity "
                "or a heat capacity may have turned negative."
            )
        if self._solver is self._multigrid:
            self._count_extra(self._solver.getIterationNumber())

    def _create_solver(self) -> PETSc.KSP:
        solver = PETSc.KSP().create(self.space.comm)
        solver.setOptionsPrefix(_PREFIX)
        solver.setOperators(self._matrix)
        solver.setFromOptions()
        return solver

    def _renew_levels_if_stale(self) -> None:
        stale = self._extra_iterations >= _COST_OF_NEW_LEVELS
        self._multigrid.getPC().setReusePreconditioner(not stale)
        if stale:
            self._iterations_when_new = 0
            self._extra_iterations = 0

    def _count_extra(self, iterations: int) -> None:
        """Add up the iterations beyond those that the levels took when they were new."""
        if self._iterations_when_new == 0:
            self._iterations_when_new = iterations
        self._extra_iterations += max(iterations - self._iterations_when_new, 0)


def _number_by_owner(space: Space, held: Array) -> tuple[Array, int]:
    """The free unknown of each entry of a nodal vector, and how many of them this rank owns.

    They follow dolfinx's own order, so that each rank has the rows of its own cells.
    """
    entries, owners = space.ownership()
    free = ~np.isin(entries, held)
    unknown = np.full(space.size, HELD)
    unknown[entries[free]] = np.arange(free.sum())
    return unknown, int((owners[free] == space.comm.rank).sum())
