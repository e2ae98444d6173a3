"""A cylinder of clot between frictionless plates, solved statically in dolfinx.

The plates close by 1% of the height at a time, and Newton's method finds how far the clot spreads.
Without fibres, the stress follows the curve that defines the foam, and the diameter grows as λ^−ν.
"""

import math

import numpy as np
from mpi4py import MPI
from scipy.interpolate import CubicSpline
from scipy.optimize import root

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.meshes import signed_volumes
from sutura.outputs import Solution
from sutura.parameters import Values
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.newton import minimise
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import HELD
from sutura.solvers.thrombectomy.algebra import X, Y, Z
from sutura.solvers.thrombectomy.domains import CompressionDomain
from sutura.solvers.thrombectomy.foam import POISSON, QUOTED_COMPRESSION, Foam, UniaxialCurve
from sutura.solvers.thrombectomy.material import KPA_PER_MPA, material_of
from sutura.solvers.thrombectomy.measured import BlendedCurve
from sutura.solvers.thrombectomy.statics import FoamClot, StaticClot, TabulatedClot

# With a radius and a height of 1, displacements are strains.
_SAMPLE = Cylinder(diameter=2.0, length=1.0, rings=2, layers=2)
_CENTRE = 0  # The node in the middle of the bottom
_RIM = int(np.argmax(_SAMPLE.points[:, X]))  # The node of the bottom at x = 1

_COMPRESSIONS = np.arange(81) / 100
_TOLERANCE = 1e-17  # Of Newton's method: about eight digits of the stress
_ITERATIONS = 20
_ROOT_TOLERANCE = 1e-12  # The relative change of displacement at which the search for a root ends
_IMBALANCE = 1e-8  # The force that a root may leave out of balance, as a share of all the forces


class ClotBetweenPlates:
    """A `Potential` for Newton's method, whose unknowns are the nodes' sideways displacements.

    Attributes:
        compression: The loss of height, over the height at rest.
    """

    def __init__(self, clot: StaticClot) -> None:
        self.clot = clot
        self.compression = 0.0
        self.system = ReducedSystem(clot.space, clot.stiffness_form, _number_unknowns())

    def displacement(self, q: Array) -> Array:
        """The displacement, with a row for each node."""
        u = self.system.expand(q).reshape(-1, 3)
        u[:, Z] = -self.compression * _SAMPLE.points[:, Z]
        return u

    def forces(self, q: Array) -> Array:
        """The forces that hold the clot, with a row for each node."""
        return self.clot.forces(self.displacement(q).ravel()).reshape(-1, 3)

    def energy(self, q: Array) -> float:
        return self.clot.energy(self.displacement(q).ravel())

    def gradient(self, q: Array) -> Array:
        return self.system.reduce(self.forces(q).ravel())

    def factorise_hessian(self, q: Array) -> float:
        self._assemble_stiffness(q)
        # No shift is tried, since it would lead an unstable sample away from the uniform state.
        return 0.0 if self.system.factorise() else math.inf

    def solve(self, b: Array) -> Array:
        return self.system.solve(b)

    def compress_to(self, compression: float, q: Array) -> Array:
        """Close the plates from the equilibrium q, and return the unknowns of the next one."""
        # Linear elasticity predicts the spread. It also keeps the first guess off the corner that a
        # measured curve has at λ = 1, where the tangent means nothing.
        strain_increment = (compression - self.compression) / (1 - self.compression)
        positions = self.system.reduce(_SAMPLE.points.ravel()) + q
        self.compression = compression
        return self._equilibrium(guess=q + POISSON * strain_increment * positions)

    def _equilibrium(self, guess: Array) -> Array:
        """The unknowns at which the forces balance. Raises `RunFailed` if none are found."""
        minimum = minimise(self, guess, _TOLERANCE, _ITERATIONS)
        if minimum is not None:
            return minimum

        # A measured curve that starts steeply and then flattens gives a material that is unstable
        # at small strains. Its uniform state is no minimum of the energy, but still balances.
        q = root(self.gradient, guess, jac=self._dense_hessian, tol=_ROOT_TOLERANCE).x
        if np.linalg.norm(self.gradient(q)) <= _IMBALANCE * np.linalg.norm(self.forces(q)):
            return q
        raise RunFailed(f"the material found no equilibrium at {self.compression:.0%} compression.")

    def _assemble_stiffness(self, q: Array) -> None:
        self.clot.linearise(self.displacement(q).ravel())
        self.system.assemble()

    def _dense_hessian(self, q: Array) -> Array:
        self._assemble_stiffness(q)
        system = self.system
        columns = [system.reduce(system.multiply(system.expand(unit))) for unit in np.eye(len(q))]
        return np.column_stack(columns)


class CompressionTest:
    """The solver of `clot_compression`. It compiles once, and then tests any material."""

    def __init__(self) -> None:
        space = Space(_SAMPLE, MPI.COMM_SELF, components=3)
        self._of_foam = ClotBetweenPlates(FoamClot(space))
        self._of_table = ClotBetweenPlates(TabulatedClot(space))

    def __call__(self, values: Values) -> Solution:
        curve, fibres = material_of(values)
        sample = self._of_foam if isinstance(curve, Foam) else self._of_table
        sample.clot.set_material(curve, fibres)
        stress, lateral_stretch = _compress(sample)
        outputs = {
            "stress": stress,
            "lateral_stretch": lateral_stretch,
            "initial_modulus": stress[1] / _COMPRESSIONS[1],
            "tangent_modulus": CubicSpline(_COMPRESSIONS, stress)(QUOTED_COMPRESSION, nu=1),
        }
        domain = CompressionDomain(compression=_COMPRESSIONS, measured=_measured_points(curve))
        return Solution(outputs, domain.arrays())


def _compress(sample: ClotBetweenPlates) -> tuple[list[float], list[float]]:
    """The nominal stress in kPa, and the lateral stretch, at each compression."""
    top = _SAMPLE.points[:, Z] == _SAMPLE.length
    area = signed_volumes(_SAMPLE.points, _SAMPLE.cells).sum() / _SAMPLE.length
    stress = [0.0]
    lateral_stretch = [1.0]
    sample.compression = 0.0
    q = np.zeros(sample.system.size)
    for compression in _COMPRESSIONS[1:]:
        q = sample.compress_to(compression, q)
        plate_force = -sample.forces(q)[top, Z].sum()
        stress.append(KPA_PER_MPA * plate_force / area)
        lateral_stretch.append(1 + sample.displacement(q)[_RIM, X])
    return stress, lateral_stretch


def _number_unknowns() -> Array:
    """For each entry of a nodal vector, its free unknown or `HELD`."""
    free = np.ones(_SAMPLE.points.shape, dtype=bool)
    # Every layer is compressed alike. Left free, a material whose curve has a level stretch would
    # collapse one layer at a time, and the test would no longer give that curve back.
    free[:, Z] = False
    # Nothing else keeps the sample from sliding on the plates, or from turning.
    free[_CENTRE] = False
    free[_RIM, Y] = False

    unknown = np.full(free.shape, HELD)
    unknown[free] = np.arange(free.sum())
    return unknown.ravel()


def _measured_points(curve: UniaxialCurve) -> Array:
    """The points of the user's tests, as `CompressionDomain.measured` holds them."""
    rows = []
    if isinstance(curve, BlendedCurve):
        for fibrin, test in curve.curves.items():
            for stretch, stress in zip(test.stretches, test.stresses, strict=True):
                rows.append((fibrin, 1 - stretch, -KPA_PER_MPA * stress))
    return np.reshape(rows, (-1, 3))
