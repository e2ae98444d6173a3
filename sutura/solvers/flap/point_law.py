"""Any material's energy and its derivatives at single points, as a function that Numba can call.

FEniCSx differentiates the material's UFL, and compiles it to C. For the built-in skin, `fibre_law`
has a faster way.

A strain is x = (C₁₁, C₂₂, C₁₂), from C = FᵀF. Then ∂Ψ/∂x = (S₁₁/2, S₂₂/2, S₁₂), where S is the
second Piola–Kirchhoff stress.
"""

import ctypes
import dataclasses
from collections.abc import Mapping
from functools import cache
from typing import Any

import cffi
import numpy as np
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.fem.compiling import compile_expression
from sutura.solvers.flap import fibre_law
from sutura.solvers.flap.fibre_law import GRADIENT, HESSIAN, RESULTS, evaluate_fibre_law
from sutura.solvers.materials import (
    NO_CAP,
    GasserOgdenHolzapfel,
    TwoFibreFamilies,
    cap_exponentials,
)

# The compiled function takes x, the cap on exponents, and then the material's fields.
_CAP = 3
_FIRST_FIELD = 4

# FFCx's kernels take seven pointers. Only the first, for results, and the third are used here.
_Kernel = ctypes.CFUNCTYPE(None, *[ctypes.c_size_t] * 7)


def is_built_in(material: Any) -> bool:
    """A user's subclass is not, since it may have another energy."""
    return material in (GasserOgdenHolzapfel, TwoFibreFamilies)


@cache
def _compiled(material: Any) -> fem.Expression:
    names = [field.name for field in dataclasses.fields(material)]
    any_mesh = mesh.create_unit_square(MPI.COMM_SELF, 1, 1)
    given = fem.Constant(any_mesh, np.ones(_FIRST_FIELD + len(names)))
    fields = {name: given[_FIRST_FIELD + n] for n, name in enumerate(names)}

    # An energy is the same for every F with this C. Cholesky's factor is the simplest.
    x = ufl.variable(ufl.as_vector([given[0], given[1], given[2]]))
    first = ufl.sqrt(x[0])
    F = ufl.as_matrix([[first, x[2] / first], [0, ufl.sqrt(x[1] - x[2] ** 2 / x[0])]])
    energy = cap_exponentials(material(**fields).energy(F), given[_CAP])
    gradient = ufl.diff(energy, x)
    hessian = ufl.diff(gradient, x)
    results = [energy, *(gradient[i] for i in range(3))]
    results += [hessian[i, j] for i in range(3) for j in range(3)]
    return compile_expression(ufl.as_vector(results), np.zeros((1, 2)))


class PointLaw:
    """One class of material, compiled.

    Attributes:
        kernel, constants: What `evaluate` needs. The built-in skin has no kernel from FEniCSx.
    """

    def __init__(self, material: Any) -> None:
        self.names = [field.name for field in dataclasses.fields(material)]
        self.kernel = None
        if not is_built_in(material):
            function = _compiled(material).ufcx_expression.tabulate_tensor_float64
            self.kernel = _Kernel(int(cffi.FFI().cast("uintptr_t", function)))

        (of_material,) = self._constants_of(np.ones((1, len(self.names))))
        self.constants = np.append(np.ones(_FIRST_FIELD), of_material)
        self.constants[_CAP] = NO_CAP

    def set_material(self, values: Mapping[str, Any]) -> None:
        fields = np.array([[values[name] for name in self.names]], dtype=float)
        self.constants[_FIRST_FIELD:] = self._constants_of(fields)[0]

    def _constants_of(self, materials: Array) -> Array:
        """From a row of fields for each material."""
        return fibre_law.constants_of(*materials.T) if self.kernel is None else materials

    @property
    def cap(self) -> float:
        return float(self.constants[_CAP])

    def cap_exponents(self, cap: float) -> None:
        self.constants[_CAP] = cap

    def cauchy_stresses(self, F: Array, materials: Array | None = None) -> Array:
        """σ = F S Fᵀ for a stack of F, with no cap. `materials` has a row of fields for each."""
        C = F.mT @ F
        rows = np.tile(self.constants, (len(F), 1))
        rows[:, :_CAP] = np.column_stack([C[:, 0, 0], C[:, 1, 1], C[:, 0, 1]])
        rows[:, _CAP] = NO_CAP
        if materials is not None:
            rows[:, _FIRST_FIELD:] = self._constants_of(materials)
        a, b, c = _evaluate_rows(self.kernel, rows)[:, GRADIENT:HESSIAN].T
        S = np.array([[2 * a, c], [c, 2 * b]]).transpose(2, 0, 1)
        return F @ S @ F.mT

    def least_stiffness(self) -> float:
        """About the shear modulus of unstrained skin, in its softest direction."""
        # A slight narrowing in both directions keeps fibres, which bear no compression, slack.
        row = self.constants.copy()
        row[:_CAP] = [1 - 1e-6, 1 - 1e-6, 0]
        hessian = _evaluate_rows(self.kernel, row[None])[0, HESSIAN:].reshape(3, 3)
        return float(hessian[2, 2])


@inlined
def evaluate(law: Any, constants: Array, a: float, b: float, c: float, results: Array) -> None:
    """Fill `results` for the strain x = (a, b, c). `law` is a `PointLaw`'s kernel."""
    for index in range(RESULTS):
        results[index] = 0
    if law is None:
        evaluate_fibre_law(constants, _FIRST_FIELD, constants[_CAP], (a, b, c), results)
    else:
        constants[0] = a
        constants[1] = b
        constants[2] = c
        law(results.ctypes.data, 0, constants.ctypes.data, 0, 0, 0, 0)


@kernel
def _evaluate_rows(law: Any, rows: Array) -> Array:
    results = np.empty((len(rows), RESULTS))
    for n, row in enumerate(rows):
        evaluate(law, row, row[0], row[1], row[2], results[n])
    return results
