"""The energy that flat skin stores, with its derivatives, in two kinds.

A `ResistingSheet` bears compression, as in the paper, and is all UFL. A `WrinklingSheet` folds
instead. Its stress needs a search at each quadrature point, so its forms are given their values.
`curved_sheet` has a third kind, for scans.
"""

import dataclasses
import math
from collections.abc import Callable
from typing import Any, NamedTuple

import basix
import basix.ufl
import numpy as np
import ufl
from dolfinx import fem

from sutura.arrays import Array
from sutura.geometry.meshing import Triangles
from sutura.parameters import Values
from sutura.random_fields import factors_at
from sutura.solvers.fem.compiling import compile_expression, compile_form
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.space import Space
from sutura.solvers.flap import relaxation
from sutura.solvers.flap.point_law import PointLaw
from sutura.solvers.materials import NO_CAP, cap_exponentials, cauchy_stress, largest_eigenvalue

QUADRATURE_DEGREE = 2  # Three points in a cell, which integrate its small-strain energy exactly
POINTS, _ = basix.make_quadrature(basix.CellType.triangle, QUADRATURE_DEGREE)  # Of equal weight

_INVERTED = 1e200  # The energy density of an inverted cell: C has no literal for infinity.
SHAPE_KEEPING = 0.01  # η in `relaxation`, over the skin's least shear modulus


class PointStates(NamedTuple):
    """At each quadrature point of the whole mesh, as cells × points × ...

    Attributes:
        own_area: Of the skin itself, over that unstrained. In folds, it is more than det F.
    """

    F: Array
    cauchy_stress: Array
    own_area: Array


class _FlatSheet:
    """Skin in a plane, on springs.

    Attributes:
        u, F: The displacement as last set by `deform`, and its deformation gradient.
        area_ratios: Of true areas to those of the mesh.
    """

    area_ratios = 1.0

    def __init__(self, space: Space) -> None:
        self.space = space
        self.u = fem.Function(space.V)
        self._resting_stretch = fem.Constant(space.mesh, np.eye(2))
        self._tether_stiffness = space.by_cell()
        self._thickness = space.by_cell()  # Over the usual one
        self.F = (ufl.Identity(2) + ufl.grad(self.u)) * self._resting_stretch
        self._in_tethers = self._tether_stiffness / 2 * ufl.inner(self.u, self.u)

    def set_tethering(self, stiffness: Array | float) -> None:
        """Set k in each cell: the stiffness of the tissue below, over the skin's thickness."""
        self.space.fill(self._tether_stiffness, stiffness)

    def _set_thickness(self, values: Values) -> Array:
        """Returns that of each of this rank's cells, over the usual one."""
        whole = self.space.whole
        centroids = whole.points[whole.cells[:, :3]].mean(axis=1)
        self.space.fill(self._thickness, factors_at(values, "thickness", centroids))
        return self._thickness.x.array

    def set_resting_stretch(self, stretch: Array) -> None:
        self._resting_stretch.value = stretch

    def deform(self, nodal: Array) -> None:
        self.space.assign(self.u, nodal)

    def strain_gauge(self, points: Array, cells: Array) -> Callable[[], Array]:
        """A function that gives ln of the largest stretch, at these points of these cells."""
        strain = compile_expression(ufl.ln(largest_eigenvalue(self.F.T * self.F)) / 2, points)
        return lambda: self.space.evaluate(strain, cells)

    def stretches(self, places: Array) -> Array:
        """From lengths in the mesh to true ones, at each place."""
        return np.tile(np.eye(2), (len(places), 1, 1))


class ResistingSheet(_FlatSheet):
    """Skin that stays flat, however it is pushed."""

    wrinkles = False

    def __init__(self, space: Space, material: Any) -> None:
        super().__init__(space)
        F, u = self.F, self.u
        self._constants = {
            field.name: fem.Constant(space.mesh, 1.0) for field in dataclasses.fields(material)
        }
        self._exponent_cap = fem.Constant(space.mesh, NO_CAP)
        law = material(**self._constants)

        dx = ufl.dx(space.mesh, degree=QUADRATURE_DEGREE)
        in_skin = self._thickness * cap_exponentials(law.energy(F), self._exponent_cap)
        density = in_skin + self._in_tethers
        force = ufl.derivative(density * dx, u)
        # The line search must never accept a step that turns a cell inside out.
        guarded_density = ufl.conditional(ufl.det(F) > 0, density, _INVERTED)
        self._energy_form = compile_form(guarded_density * dx)
        self._force_form = compile_form(force)
        self.stiffness_form = compile_form(ufl.derivative(force, u))
        self._states = compile_expression(ufl.as_tensor([F, cauchy_stress(law, F)]), POINTS)

    def set_material(self, values: Values) -> None:
        self._set_thickness(values)
        for name, constant in self._constants.items():
            constant.value = values[name]

    def cap_exponents(self, cap: float) -> None:
        self._exponent_cap.value = cap

    def energy(self) -> float:
        """It is infinite if a cell inverts."""
        energy = self.space.integrate(self._energy_form)
        return energy if energy < math.sqrt(_INVERTED) else math.inf

    def forces(self) -> Array:
        return self.space.assemble(self._force_form)

    def assemble(self, system: ReducedSystem, link_blocks: Array | None) -> None:
        system.assemble(link_blocks)

    def states(self) -> PointStates:
        """Pulled one way by λ, skin narrows by itself to an area of √λ. Any less, it would fold."""
        both = self.space.evaluate(self._states).reshape(-1, len(POINTS), 2, 2, 2)
        F, stress = both[:, :, 0], both[:, :, 1]
        area = determinants(F)
        largest_stretch = np.sqrt(principal_values(F.mT @ F).largest)
        is_compressed = principal_values(stress).least < 0
        unfolded = np.maximum(area, np.sqrt(largest_stretch))
        return PointStates(F, stress, np.where(is_compressed, unfolded, area))


class WrinklingSheet(_FlatSheet):
    """Skin that bears no compression. `relaxation` has the method."""

    wrinkles = True

    def __init__(self, space: Space, material: Any) -> None:
        super().__init__(space)
        F, u = self.F, self.u
        self._law = PointLaw(material)
        self._F_at_points = compile_expression(F, POINTS)
        self._local_cells = np.arange(len(space.cells), dtype=np.int32)
        self._areas = Triangles(space.whole.points, space.whole.cells[space.cells]).areas
        self._weights = np.empty(0)
        self._shape_keeping = 0.0
        self._F = np.empty(0)

        self._stress = _at_points(space, shape=(2, 2))
        self._tangent = _at_points(space, shape=(2, 2, 2, 2))
        dF = ufl.derivative(F, u, ufl.TrialFunction(space.V))
        virtual_F = ufl.derivative(F, u, ufl.TestFunction(space.V))
        i, j, k, m = ufl.indices(4)
        dx = ufl.dx(space.mesh, degree=QUADRATURE_DEGREE)
        tether_force = ufl.derivative(self._in_tethers * dx, u)
        stiffness = self._thickness * virtual_F[i, j] * self._tangent[i, j, k, m] * dF[k, m] * dx
        self._tether_energy_form = compile_form(self._in_tethers * dx)
        self._force_form = compile_form(
            self._thickness * ufl.inner(self._stress, virtual_F) * dx + tether_force
        )
        self.stiffness_form = compile_form(stiffness + ufl.derivative(tether_force, u))

    def set_material(self, values: Values) -> None:
        self._weights = np.repeat(self._areas * self._set_thickness(values), len(POINTS)) / len(
            POINTS
        )
        self._law.set_material(values)
        self._shape_keeping = SHAPE_KEEPING * self._law.least_stiffness()
        self._F = np.empty(0)

    def cap_exponents(self, cap: float) -> None:
        self._law.cap_exponents(cap)
        self._F = np.empty(0)

    def energy(self) -> float:
        self._update()
        in_skin = self.space.total(np.array([self._weights @ self._energies]))[0]
        return float(in_skin) + self.space.integrate(self._tether_energy_form)

    def forces(self) -> Array:
        self._update()
        return self.space.assemble(self._force_form)

    def assemble(self, system: ReducedSystem, link_blocks: Array | None) -> None:
        self._update()
        system.assemble(link_blocks)

    def _update(self) -> None:
        """Give the forms the stress and the tangent of the present F, unless they have them."""
        F = self._F_at_points.eval(self.space.mesh, self._local_cells).reshape(-1, 4)
        if np.array_equal(F, self._F):
            return
        self._F = F
        self._energies, self._own_areas = relaxation.respond(
            self._law.kernel,
            self._law.constants,
            self._shape_keeping,
            F,
            self._stress.x.array.reshape(-1, 4),
            self._tangent.x.array.reshape(-1, 4, 4),
        )

    def states(self) -> PointStates:
        self._update()
        F = self._gathered(self._F.reshape(-1, 2, 2))
        stress = self._gathered(self._stress.x.array.reshape(-1, 2, 2))
        return PointStates(F, stress @ F.mT, self._gathered(self._own_areas))

    def _gathered(self, local: Array) -> Array:
        """From this rank's points to those of the whole mesh."""
        shape = (len(POINTS), *local.shape[1:])
        whole = np.zeros((len(self.space.whole.cells), *shape))
        whole[self.space.cells] = local.reshape(-1, *shape)
        return self.space.total(whole)


def _at_points(space: Space, shape: tuple[int, ...]) -> fem.Function:
    element = basix.ufl.quadrature_element("triangle", shape, degree=QUADRATURE_DEGREE)
    return fem.Function(fem.functionspace(space.mesh, element))


class Principal(NamedTuple):
    """Of symmetric 2 × 2 tensors: their eigenvalues, and the angle of the larger in radians."""

    largest: Array
    least: Array
    angle: Array


def principal_values(tensors: Array) -> Principal:
    """From Mohr's circle."""
    centre = (tensors[..., 0, 0] + tensors[..., 1, 1]) / 2
    spoke = (tensors[..., 0, 0] - tensors[..., 1, 1]) / 2 + 1j * tensors[..., 0, 1]
    return Principal(centre + np.abs(spoke), centre - np.abs(spoke), np.angle(spoke) / 2)


def determinants(F: Array) -> Array:
    return F[..., 0, 0] * F[..., 1, 1] - F[..., 0, 1] * F[..., 1, 0]
