"""Flat skin that bears compression, as UFL forms that FEniCSx differentiates and assembles.

A user's own law is solved this way, so it may use anything that UFL has. For the built-in law,
`FlatSheet` gives the same numbers several times faster, and a test holds the two together.
"""

import dataclasses
import math
from typing import Any

import numpy as np
import ufl
from dolfinx import fem

from sutura.arrays import Array
from sutura.parameters import Values
from sutura.random_fields import factors_at
from sutura.solvers.fem.compiling import compile_expression, compile_form
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import TiedSystem
from sutura.solvers.flap.shapes import POINTS, QUADRATURE_DEGREE
from sutura.solvers.flap.sheets import InAPlane, PointStates, states_without_folds
from sutura.solvers.materials import NO_CAP, cap_exponentials, cauchy_stress

_INVERTED = 1e200  # The energy density of an inverted cell: C has no literal for infinity.


class FormSheet(InAPlane):
    """Skin on springs that stays flat, however it is pushed.

    Attributes:
        u: The displacement, as last set by `deform`.
    """

    wrinkles = False

    def __init__(self, space: Space, material: Any) -> None:
        self.space = space
        self.u = u = fem.Function(space.V)
        self._resting_stretch = fem.Constant(space.mesh, np.eye(2))
        self._tether_stiffness = space.by_cell()
        self._thickness = space.by_cell()  # Over the usual one
        self._constants = {
            field.name: fem.Constant(space.mesh, 1.0) for field in dataclasses.fields(material)
        }
        self._exponent_cap = fem.Constant(space.mesh, NO_CAP)
        law = material(**self._constants)

        F = (ufl.Identity(2) + ufl.grad(u)) * self._resting_stretch
        dx = ufl.dx(space.mesh, degree=QUADRATURE_DEGREE)
        in_skin = self._thickness * cap_exponentials(law.energy(F), self._exponent_cap)
        in_tethers = self._tether_stiffness / 2 * ufl.inner(u, u)
        density = in_skin + in_tethers
        force = ufl.derivative(density * dx, u)
        # The line search must never accept a step that turns a cell inside out.
        guarded_density = ufl.conditional(ufl.det(F) > 0, density, _INVERTED)
        self._energy_form = compile_form(guarded_density * dx)
        self._force_form = compile_form(force)
        self.stiffness_form = compile_form(ufl.derivative(force, u))
        self._states = compile_expression(ufl.as_tensor([F, cauchy_stress(law, F)]), POINTS)

    def set_material(self, values: Values) -> None:
        whole = self.space.whole
        centroids = whole.points[whole.cells[:, :3]].mean(axis=1)
        self.space.fill(self._thickness, factors_at(values, "thickness", centroids))
        for name, constant in self._constants.items():
            constant.value = values[name]

    def set_tethering(self, stiffness: Array | float) -> None:
        """Set k in each cell: the stiffness of the tissue below, over the skin's thickness."""
        self.space.fill(self._tether_stiffness, stiffness)

    def set_resting_stretch(self, stretch: Array) -> None:
        self._resting_stretch.value = stretch

    def deform(self, nodal: Array) -> None:
        self.space.assign(self.u, nodal)

    def cap_exponents(self, cap: float) -> None:
        self._exponent_cap.value = cap

    def energy(self) -> float:
        """It is infinite if a cell inverts."""
        energy = self.space.integrate(self._energy_form)
        return energy if energy < math.sqrt(_INVERTED) else math.inf

    def forces(self) -> Array:
        return self.space.assemble(self._force_form)

    def assemble(self, system: TiedSystem, link_blocks: Array | None) -> None:
        system.assemble(link_blocks)

    def states(self) -> PointStates:
        both = self.space.evaluate(self._states).reshape(-1, len(POINTS), 2, 2, 2)
        return states_without_folds(F=both[:, :, 0], stress=both[:, :, 1])
