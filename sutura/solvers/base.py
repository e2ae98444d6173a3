"""What the finite-element models share: a communicator, and a solver kept between runs."""

import importlib.util
from abc import abstractmethod
from typing import Any

from threadpoolctl import ThreadpoolController

from sutura.errors import InputError
from sutura.io.files import stamped
from sutura.model import Model, Solution
from sutura.parameters import Values


class FiniteElementModel(Model):
    """A model that meshes and compiles once, and again only when a `remeshes` parameter changes.

    Args:
        comm: An MPI communicator over which to split each solve. Every rank of it must make the
            same calls, and gets the whole result. By default a solve stays in its own process.
    """

    def __init__(self, /, *, comm: Any = None, **fixed: Any) -> None:
        super().__init__(**fixed)
        self.comm = comm
        self._built_for: Values | None = None
        self._solver: Any = None

    @abstractmethod
    def build(self, values: Values, comm: Any) -> Any:
        """Make the solver: a callable from parameter values to a `Solution`."""

    def signature(self, values: Values) -> Values:
        """All that a solver is built for. A file counts with the time of its last change."""
        chosen = {
            name: values[name]
            for name, p in self.parameters.items()
            if p.remeshes and name in values
        }
        return {name: stamped(value) for name, value in chosen.items()}

    def prepare(self) -> None:
        # Compiled forms do not depend on the mesh, so the default one serves.
        self._solver_for({name: p.default for name, p in self.parameters.items()})

    def solve(self, values: Values) -> Solution:
        values = self.with_paths(values)
        solver = self._solver_for(values)
        # On matrices of this kind, threads cost the direct solvers more than they bring.
        with self._threads.limit(limits=1):
            return solver(values)

    def _solver_for(self, values: Values) -> Any:
        shape = self.signature(values)
        if shape != self._built_for:
            self._built_for = self._solver = None  # Free the old mesh before making the new.
            self._solver = self.build(values, self._communicator())
            self._built_for, self._threads = shape, ThreadpoolController()
        return self._solver

    def _communicator(self) -> Any:
        missing = [name for name in ("dolfinx", "gmsh") if not importlib.util.find_spec(name)]
        if missing:
            raise InputError(
                f"solving '{self.name}' needs FEniCSx and gmsh, and {missing[0]} is not installed. "
                "FEniCSx comes from conda-forge, not pip: in a clone of Sutura, put ./run before "
                "the command, or use `conda env create -f environment.yml`."
            )
        from mpi4py import MPI

        return MPI.COMM_SELF if self.comm is None else self.comm
