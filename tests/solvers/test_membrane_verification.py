"""The membrane's equilibrium, against a manufactured solution and a closed form."""

from dataclasses import dataclass

import numpy as np
import pytest
import ufl
from mpi4py import MPI

import sutura
from sutura.geometry.meshing import Triangles
from sutura.geometry.skin.sutures import HELD, Ties
from sutura.solvers.fem.compiling import compile_form
from sutura.solvers.fem.space import Space
from sutura.solvers.flap.closure import close_gradually
from sutura.solvers.flap.form_sheet import FormSheet
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.materials import GasserOgdenHolzapfel


def exact(x, y, sin):
    return [0.06 * x + 0.004 * sin(3 * x + 2 * y), 0.04 * y + 0.004 * sin(2 * x - 3 * y)]


@dataclass
class Manufactured:
    """Skin under the body force that makes `exact` its equilibrium, written as an energy."""

    mu: float

    def energy(self, F):
        skin = GasserOgdenHolzapfel(self.mu, 0.1, 100.0, 0.2, 30.0)
        x, y = ufl.SpatialCoordinate(ufl.domain.extract_unique_domain(F))
        wanted = ufl.variable(ufl.Identity(2) + ufl.grad(ufl.as_vector(exact(x, y, ufl.sin))))
        load = ufl.algorithms.expand_derivatives(ufl.diff(skin.energy(wanted), wanted))
        return skin.energy(F) - ufl.inner(load, F)


def unit_square(n):
    """n × n squares, each of two six-node triangles."""
    node = np.arange((2 * n + 1) ** 2).reshape(2 * n + 1, -1)
    i, j = (2 * index.ravel() for index in np.indices((n, n)))
    lower = [(0, 0), (2, 0), (2, 2), (1, 0), (2, 1), (1, 1)]
    upper = [(0, 0), (2, 2), (0, 2), (1, 1), (1, 2), (0, 1)]
    cells = [np.column_stack([node[i + a, j + b] for a, b in half]) for half in (lower, upper)]
    return Triangles(np.indices(node.shape).reshape(2, -1).T / (2 * n), np.vstack(cells))


def errors(n):
    """In the L² norm and the H¹ seminorm. The closure pulls the edge to its exact place."""
    mesh = unit_square(n)
    edge = ((mesh.points == 0) | (mesh.points == 1)).any(axis=1)
    shift = np.transpose(exact(*mesh.points.T, np.sin)) * edge[:, None]
    space = Space(mesh, MPI.COMM_SELF, components=2)
    ties = Ties(group=np.where(edge, HELD, np.cumsum(~edge) - 1), shift=shift)
    membrane = Membrane(FormSheet(space, Manufactured), ties)
    membrane.sheet.set_material({"mu": 0.006})
    membrane.deform(close_gradually(membrane, np.zeros(membrane.system.size)))
    error = membrane.sheet.u - ufl.as_vector(exact(*ufl.SpatialCoordinate(space.mesh), ufl.sin))
    squares = (ufl.inner(e, e) * ufl.dx(degree=8) for e in (error, ufl.grad(error)))
    return np.sqrt([space.integrate(compile_form(square)) for square in squares])


def test_a_manufactured_solution_converges_at_third_order_and_its_gradient_at_second():
    orders = np.log2(errors(16) / errors(32))
    print(f"orders in L2 and H1: {orders}")
    assert orders == pytest.approx([3, 2], abs=0.15)


def polygonal_ellipse(a, b):
    """A pattern whose upper half is sewn to its lower half."""
    corners = 24
    turns = 2 * np.pi * np.arange(corners) / corners
    points = {f"P{i}": [a * np.cos(turn), b * np.sin(turn)] for i, turn in enumerate(turns)}
    return {
        "points": points,
        "excisions": [list(points)],
        "seams": [{"left": "P12 P6 P0", "right": "P12 P18 P0"}],
        "key_radius": 0.15,  # For small cells
    }


def test_closing_a_thin_ellipse_takes_the_uniform_tension_that_would_open_a_crack_so():
    """A crack of half-length a opens by b = 2σa/E under a tension σ, and E = 3μ."""
    a, b = 5.0, 0.05
    mu = 0.006
    flap = sutura.model("flap", skin="paper", pattern=polygonal_ellipse(a, b), mu=mu, k1=0)
    tension = flap(resolution="coarse")["seam_tension"]
    assert tension == pytest.approx(3 * mu * b / (2 * a), rel=0.03)
