"""The shared Newton's method and linear systems, against closed forms and dense algebra."""

import numpy as np
import pytest
import ufl
from dolfinx import fem
from mpi4py import MPI
from scipy.linalg import eigvalsh
from scipy.optimize import rosen, rosen_der, rosen_hess

from sutura.geometry.vessels.cylinder import Cylinder
from sutura.solvers.fem.compiling import compile_form
from sutura.solvers.fem.iterative import MultigridSystem
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.newton import minimise
from sutura.solvers.fem.repeated import RepeatedSystem
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import HELD

ROD = Cylinder(diameter=2, length=3, rings=2, layers=6)
AREA = 3  # Of a regular dodecagon of radius 1
Z = ROD.points[:, 2]


class DensePotential:
    """A function of a few unknowns, with its derivatives, as a `Potential`."""

    def __init__(self, energy, gradient, hessian):
        self.energy = energy
        self.gradient = gradient
        self.hessian = hessian

    def factorise_hessian(self, q):
        hessian = self.hessian(q)
        shift = max(-2 * eigvalsh(hessian)[0], 0)
        self.shifted = hessian + shift * np.eye(len(q))
        return shift

    def solve(self, b):
        return np.linalg.solve(self.shifted, b)


# (q² − 1)², with minima at ±1 and a maximum at 0
DOUBLE_WELL = DensePotential(
    energy=lambda q: (q[0] ** 2 - 1) ** 2,
    gradient=lambda q: 4 * q * (q**2 - 1),
    hessian=lambda q: np.diag(12 * q**2 - 4),
)


def test_newton_follows_rosenbrocks_valley_to_its_minimum_if_given_the_iterations():
    valley = DensePotential(rosen, rosen_der, rosen_hess)
    start = np.array([-1.2, 1])
    assert minimise(valley, start, tolerance=1e-16, iterations=50) == pytest.approx([1, 1])
    assert minimise(valley, start, tolerance=1e-16, iterations=2) is None


def test_newton_leaves_an_unstable_equilibrium_or_else_gives_no_answer():
    assert minimise(DOUBLE_WELL, np.array([-1e-3]), 1e-16, iterations=50) == pytest.approx([-1])
    assert minimise(DOUBLE_WELL, np.array([0.0]), 1e-16, iterations=50) is None


@pytest.fixture
def conduction():
    """The space, the bilinear form and the conductivity of heat conduction in the rod."""
    space = Space(ROD, MPI.COMM_SELF)
    conductivity = fem.Constant(space.mesh, 1.0)
    trial = ufl.grad(ufl.TrialFunction(space.V))
    test = ufl.grad(ufl.TestFunction(space.V))
    return space, compile_form(conductivity * ufl.dot(trial, test) * ufl.dx), conductivity


def rod_with_ends_tied_and_held(space, form, kind=ReducedSystem):
    """The nodes at z = 0 are held, and those at z = 3 share the first unknown."""
    inner = (Z > 0) & (Z < 3)
    unknown = np.where(Z == 0, HELD, 0)
    unknown[inner] = 1 + np.arange(inner.sum())
    return kind(space, form, unknown)


def test_a_flow_into_the_tied_end_of_a_rod_gives_a_linear_temperature(conduction):
    space, form, _ = conduction
    system = rod_with_ends_tied_and_held(space, form)
    system.assemble()
    assert system.factorise()
    flow = np.eye(system.size)[0]
    assert system.expand(system.solve(flow)) == pytest.approx(Z / AREA)


@pytest.mark.parametrize("kind", [ReducedSystem, RepeatedSystem])
def test_a_system_whose_first_matrix_is_indefinite_says_so_and_solves_the_next(conduction, kind):
    space, form, conductivity = conduction
    system = rod_with_ends_tied_and_held(space, form, kind)
    for value in (-1.0, -2.0, 1.0, -1.0, 2.0):
        conductivity.value = value
        system.assemble()
        assert system.factorise() == (value > 0)
    system.make_exact()
    flow = np.eye(system.size)[0]
    assert system.expand(system.solve(flow)) == pytest.approx(Z / (2 * AREA))


def test_a_spring_too_stiff_for_single_precision_is_solved_in_double(conduction):
    """It takes the place of the tie at one node of the rod's far end."""
    space, form, _ = conduction
    unknown = rod_with_ends_tied_and_held(space, form).unknown
    far_end = np.flatnonzero(Z == 3)
    unknown[far_end[0]] = unknown.max() + 1  # Untied, but for the spring
    system = RepeatedSystem(space, form, unknown, links=far_end[None, :2])
    system.assemble(1e7 * np.array([[[1, -1], [-1, 1]]]))
    assert system.factorise()
    flow = np.eye(system.size)[0]
    assert system.expand(system.solve(flow)) == pytest.approx(Z / AREA, abs=1e-5)


@pytest.mark.parametrize("added", [0.0, 5.0], ids=["multigrid", "jacobi"])
def test_conjugate_gradients_give_back_a_linear_temperature(conduction, added):
    space, form, _ = conduction
    system = MultigridSystem(space, form, held=np.flatnonzero(Z == 0), links=None)
    system.assemble()
    system.factorise(diagonal=np.full(space.size, added))
    load = system.reduce(system.multiply(Z) + added * Z)
    assert system.expand(system.solve(load)) == pytest.approx(Z, abs=1e-3)
