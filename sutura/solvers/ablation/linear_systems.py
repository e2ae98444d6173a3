"""The linear systems of the potential and the temperature, with some nodes' values held."""

from collections.abc import Callable

import numpy as np
from dolfinx import fem

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.solvers.fem.iterative import MultigridSystem
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import TiedSystem

LinearSolver = Callable[[Array], Array]
"""From a nodal load to the nodal solution, which is zero at the held nodes."""


class HeldSystems:
    """The systems of one bilinear form, one for each set of held nodes.

    A procedure goes back and forth between a few such sets, so each system is set up only once.
    """

    def __init__(self, space: Space, form: fem.Form) -> None:
        self._space = space
        self._form = form
        self._systems: dict[bytes, TiedSystem] = {}

    def holding(self, held: Array, links: Array | None = None) -> TiedSystem:
        """The system without the `held` nodes. `links` couples nodes outside the form."""
        key = held.tobytes()
        if key not in self._systems:
            self._systems[key] = self._set_up(held, links)
        return self._systems[key]

    def _set_up(self, held: Array, links: Array | None) -> TiedSystem:
        # Cholesky factors stay sparse in a plane, but not in a solid.
        if self._space.mesh.geometry.dim == 3:
            return MultigridSystem(self._space, self._form, held, links)
        free = np.ones(self._space.size, dtype=bool)
        free[held] = False
        unknown_of_node = np.where(free, np.cumsum(free) - 1, -1)
        return ReducedSystem(self._space, self._form, unknown_of_node, links)


def solver_of(system: TiedSystem, diagonal: Array | None = None) -> LinearSolver:
    """Factorise a system as last assembled, with a nodal vector added to its diagonal."""
    if not system.factorise(diagonal=diagonal):
        raise RunFailed("the tissue's conductivity or heat capacity has turned negative.")

    def solve(load: Array) -> Array:
        return system.expand(system.solve(system.reduce(load)))

    return solve
