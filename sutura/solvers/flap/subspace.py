"""A reduced basis of earlier closures, in which a good starting point is cheap to find."""

import math

import numpy as np

from sutura.model import Array
from sutura.solvers.flap.membrane import Membrane


class Subspace:
    """A membrane that can only blend given states: a `Potential` in a few unknowns."""

    def __init__(self, membrane: Membrane, origin: Array, states: Array) -> None:
        self.membrane, self.origin = membrane, origin
        differences = states - origin
        squares, directions = np.linalg.eigh(differences @ differences.T)
        distinct = squares > 1e-12 * (origin @ origin)
        self.basis = (directions[:, distinct] / np.sqrt(squares[distinct])).T @ differences
        self.size = len(self.basis)
        self._nodal = np.array([membrane.system.expand(row) for row in self.basis]).T.copy()

    def state(self, q: Array) -> Array:
        return self.origin + q @ self.basis

    def energy(self, q: Array) -> float:
        return self.membrane.energy(self.state(q))

    def gradient(self, q: Array) -> Array:
        return self.basis @ self.membrane.gradient(self.state(q))

    def factorise_hessian(self, q: Array) -> float:
        self.membrane.assemble_hessian(self.state(q))
        self._hessian = self._nodal.T @ self.membrane.system.multiply(self._nodal)
        return 0 if np.linalg.eigvalsh(self._hessian)[0] > 0 else math.inf

    def solve(self, b: Array) -> Array:
        return np.linalg.solve(self._hessian, b)
