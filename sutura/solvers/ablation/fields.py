"""The two field problems, on a half-plane or in a solid: the potential, and a step of heat flow."""

import dataclasses
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import ufl
from dolfinx import fem

from sutura.errors import RunFailed
from sutura.model import Array
from sutura.parameters import Values
from sutura.solvers.ablation.site import Makeup, Site
from sutura.solvers.ablation.tissue import Tissue
from sutura.solvers.compiling import compile_form
from sutura.solvers.iterative import MultigridSystem
from sutura.solvers.linear import ReducedSystem, TiedSystem
from sutura.solvers.space import Space

MM = 1e-3  # The mesh is in millimetres, and the physics in SI.
_BY_CELL = ("density", "specific_heat", "thermal_conductivity", "perfusion")
_GHOST = 1e-3  # What is left of a cell that blood fills, so that its nodes keep an equation


def _integral(space: Space, gradients: Any = 0, values: Any = 0) -> ufl.Form:
    """Over the solid, which in a plane is one of revolution.

    With linear cells, the terms in `values` are lumped at the nodes, where the water boils.
    """
    weight = MM**3
    if space.mesh.geometry.dim == 2:
        radius = ufl.SpatialCoordinate(space.mesh)[0]
        if space.degree == 1:  # That of a cell's middle, or nodes on the axis would have no mass
            radius = space.by_cell()
            space.fill(radius, space.whole.points[space.whole.cells, 0].mean(axis=1))
        weight *= 2 * math.pi * radius
    if space.degree > 1:
        return weight * (gradients + values) * ufl.dx(space.mesh, degree=5)
    rules = (gradients, {"degree": 1}), (values, {"degree": 1, "scheme": "vertex"})
    return sum(weight * term * ufl.dx(space.mesh, **rule) for term, rule in rules if term != 0)


def _grad(function: Any) -> Any:
    return ufl.grad(function) / MM


def _holding(space: Space, form: fem.Form, held: Array, links: Array | None = None) -> TiedSystem:
    """Factors stay sparse in a plane, but not in a solid."""
    if space.mesh.geometry.dim == 3:
        return MultigridSystem(space, form, held, links)
    free = np.ones(space.size, dtype=bool)
    free[held] = False
    return ReducedSystem(space, form, np.where(free, np.cumsum(free) - 1, -1), links)


def _solver(system: TiedSystem, diagonal: Array | None = None) -> Callable[[Array], Array]:
    if not system.factorise(diagonal=diagonal):
        raise RunFailed("the tissue's conductivity or heat capacity has turned negative.")
    return lambda load: system.expand(system.solve(system.reduce(load)))


class Potential:
    """∇·γ∇φ = 0, with φ = 1 on the electrodes that fire and 0 far away. The others insulate."""

    def __init__(self, site: Site) -> None:
        self.site, space = site, site.space
        self._conductivity, self._share = space.by_cell(), space.by_cell()
        self._phi, self._resistance = fem.Function(space.V), fem.Function(space.V)
        u, v = ufl.TrialFunction(space.V), ufl.TestFunction(space.V)
        # Current crosses a dry layer, so it is the resistances that average within a cell.
        gamma = self._conductivity / self._resistance
        joule = gamma * ufl.inner(_grad(self._phi), _grad(self._phi))
        self._stiffness = compile_form(_integral(space, gamma * ufl.inner(_grad(u), _grad(v))))
        self._heating = compile_form(_integral(space, self._share * joule * v))
        self._systems: dict[bytes, TiedSystem] = {}
        self.values = np.zeros(space.size)

    def set_tissue(self, values: Values, makeup: Makeup) -> None:
        name, space = "electrical_conductivity", self.site.space
        space.fill(self._conductivity, makeup.properties.get(name, values[name]))
        space.fill(self._share, makeup.share)
        self.values[:] = 0

    def solve(self, firing: Array, resistance: Array | None) -> tuple[Array, float]:
        """For one volt: the heat that each node of tissue gets, and the impedance.

        Args:
            resistance: At each node, over the tissue's at rest.
        """
        space, held = self.site.space, np.append(firing, self.site.outer)
        if held.tobytes() not in self._systems:
            self._systems[held.tobytes()] = _holding(space, self._stiffness, held)
        system = self._systems[held.tobytes()]
        space.assign(self._resistance, np.ones(space.size) if resistance is None else resistance)
        system.assemble()
        self.values[firing] = 1
        self.values -= _solver(system)(system.multiply(self.values))
        space.assign(self._phi, self.values)
        return space.assemble(self._heating), 1 / float(self.values @ system.multiply(self.values))


class Bioheat:
    """Pennes's equation at the end of a time step, made linear by a prediction of T there."""

    def __init__(self, site: Site) -> None:
        self.space = space = site.space
        self._coefficients = {
            f.name: space.by_cell() if f.name in _BY_CELL else fem.Constant(space.mesh, 1.0)
            for f in dataclasses.fields(Tissue)
        }
        tissue, share = Tissue(**self._coefficients), space.by_cell()
        self._state = T, rate, log_stasis = [fem.Function(space.V) for _ in range(3)]
        self._share, self._lead = share, fem.Constant(space.mesh, 1.0)
        change, v = ufl.TrialFunction(space.V), ufl.TestFunction(space.V)

        def balance(temperature: Any, warming: Any, blood: Any) -> fem.Form:
            storage = tissue.capacity(T) * warming * v
            conduction = tissue.conductivity(T) * ufl.inner(_grad(temperature), _grad(v))
            perfusion = tissue.blood_cooling(log_stasis) * (temperature - blood) * v
            return compile_form(_integral(space, share * conduction, share * (storage + perfusion)))

        self._residual = balance(T, rate, tissue.body_temperature)
        self._jacobian = balance(change, self._lead * change, 0)
        perfusion = tissue.blood_cooling(log_stasis) * (T - tissue.body_temperature)
        self._perfusion, self._enthalpy, self._mass, self._capacity = (
            compile_form(_integral(space, values=share * density))
            for density in (
                perfusion,
                tissue.enthalpy(T),
                tissue.density * v,
                tissue.capacity(T) * v,
            )
        )
        self._systems: dict[bytes, TiedSystem] = {}

    def set_tissue(self, values: Values, makeup: Makeup) -> None:
        for name, coefficient in self._coefficients.items():
            if name in _BY_CELL:
                self.space.fill(coefficient, makeup.properties.get(name, values[name]))
            else:
                coefficient.value = values[name]
        self.space.fill(self._share, np.maximum(makeup.share, _GHOST))
        self.walls, self._blood = makeup.walls, values["body_temperature"]

    def linearise(
        self, predicted: Array, rate: Array, lead: float, log_stasis: Array, held: Array
    ) -> Array:
        """Returns the heat that each node would need, to be at its predicted temperature.

        Args:
            rate, lead: The time scheme's ∂T/∂t is rate + lead · (T − predicted).
            held: The nodes that keep their predicted temperature.
        """
        if held.tobytes() not in self._systems:
            self._systems[held.tobytes()] = _holding(
                self.space, self._jacobian, held, self.walls.nodes
            )
        self.system = self._systems[held.tobytes()]
        for function, values in zip(self._state, (predicted, rate, log_stasis), strict=True):
            self.space.assign(function, values)
        self._lead.value = lead
        self.system.assemble(self.walls.blocks)
        return self.space.assemble(self._residual) + self.walls.losses(predicted - self._blood)

    def response(self, diagonal: Array | None) -> Callable[[Array], Array]:
        """From the heat that nodes get to their rise, if each also stores `diagonal` a kelvin."""
        return _solver(self.system, diagonal)

    def to_blood(self, temperature: Array) -> float:
        """The power that perfusion, as last linearised, and the vessels carry away."""
        self.space.assign(self._state[0], temperature)
        return (
            self.space.integrate(self._perfusion)
            + self.walls.losses(temperature - self._blood).sum()
        )

    def enthalpy(self, temperature: Array) -> float:
        self.space.assign(self._state[0], temperature)
        return self.space.integrate(self._enthalpy)

    def masses(self, temperature: float) -> tuple[Array, Array]:
        """Each node's mass, and its heat capacity at a temperature."""
        self.space.assign(self._state[0], np.full(self.space.size, temperature))
        return self.space.assemble(self._mass), self.space.assemble(self._capacity)
