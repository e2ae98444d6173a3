"""The two field problems, axisymmetric: the electric potential, and one step of heat flow."""

import dataclasses
import math
from typing import Any

import numpy as np
import ufl
from dolfinx import fem

from sutura.errors import RunFailed
from sutura.geometry.electrode import Block
from sutura.model import Array
from sutura.parameters import Values
from sutura.solvers.ablation.tissue import Tissue
from sutura.solvers.compiling import compile_form
from sutura.solvers.linear import ReducedSystem
from sutura.solvers.space import Space

MM = 1e-3  # The mesh is in millimetres, and the physics in SI.


def _volume_element(space: Space) -> Any:
    """A function that integrates over the solid of revolution."""
    r = ufl.SpatialCoordinate(space.mesh)[0]
    return lambda integrand: 2 * math.pi * MM**3 * r * integrand * ufl.dx(space.mesh, degree=5)


def _grad(function: Any) -> Any:
    return ufl.grad(function) / MM


def _holding(space: Space, form: fem.Form, held: Array) -> ReducedSystem:
    free = np.ones(space.size, dtype=bool)
    free[held] = False
    return ReducedSystem(space, form, np.where(free, np.cumsum(free) - 1, -1))


def _factorise(system: ReducedSystem) -> None:
    system.assemble()
    if not system.factorise():
        raise RunFailed("the tissue's conductivity or heat capacity has turned negative.")


class Potential:
    """∇²φ = 0, with φ = 1 on the active surface and 0 on the outer boundary.

    The conductivity γ is uniform, so one solve serves every voltage U and every tissue.

    Attributes:
        heating: The nodal heat input, in watts, for γU² = 1. Its sum is the conductance over γ.
    """

    def __init__(self, space: Space, block: Block) -> None:
        integral = _volume_element(space)
        u, v = ufl.TrialFunction(space.V), ufl.TestFunction(space.V)
        laplacian = compile_form(integral(ufl.inner(_grad(u), _grad(v))))
        system = _holding(space, laplacian, np.concatenate([block.active, block.outer]))
        _factorise(system)
        self.values = np.zeros(space.size)
        self.values[block.active] = 1
        self.values -= system.expand(system.solve(system.reduce(system.multiply(self.values))))

        phi = fem.Function(space.V)
        space.assign(phi, self.values)
        self.heating = space.assemble(compile_form(integral(ufl.inner(_grad(phi), _grad(phi)) * v)))


class Bioheat:
    """Pennes's equation at the end of a time step, made linear by a prediction of T there."""

    def __init__(self, space: Space, block: Block) -> None:
        self.space, self.block = space, block
        self._constants = {
            f.name: fem.Constant(space.mesh, 1.0) for f in dataclasses.fields(Tissue)
        }
        tissue = Tissue(**self._constants)
        self._state = T, rate, log_stasis = [fem.Function(space.V) for _ in range(3)]
        self._lead = fem.Constant(space.mesh, 1.0)

        integral = _volume_element(space)
        change, v = ufl.TrialFunction(space.V), ufl.TestFunction(space.V)

        def balance(temperature: Any, warming: Any, blood: Any) -> Any:
            storage = tissue.capacity(T) * warming * v
            conduction = tissue.conductivity(T) * ufl.inner(_grad(temperature), _grad(v))
            perfusion = tissue.blood_cooling(log_stasis) * (temperature - blood) * v
            return compile_form(integral(storage + conduction + perfusion))

        self._residual = balance(T, rate, tissue.body_temperature)
        self._jacobian = balance(change, self._lead * change, 0)
        self._systems: dict[bytes, ReducedSystem] = {}

    def set_tissue(self, values: Values) -> None:
        for name, constant in self._constants.items():
            constant.value = values[name]

    def step(
        self,
        predicted: Array,
        rate: Array,
        lead: float,
        log_stasis: Array,
        held: Array,
        heating: Array | None,
    ) -> tuple[Array, Array]:
        """The new temperature without heating, and what `heating` would add to it.

        Args:
            rate, lead: The time scheme's ∂T/∂t is rate + lead · (T − predicted).
            held: The nodes that keep their predicted temperature.
        """
        if held.tobytes() not in self._systems:
            self._systems[held.tobytes()] = _holding(self.space, self._jacobian, held)
        system = self._systems[held.tobytes()]
        for function, values in zip(self._state, (predicted, rate, log_stasis), strict=True):
            self.space.assign(function, values)
        self._lead.value = lead
        _factorise(system)

        def response(load: Array) -> Array:
            return system.expand(system.solve(system.reduce(load)))

        unheated = predicted - response(self.space.assemble(self._residual))
        return unheated, np.zeros_like(predicted) if heating is None else response(heating)
