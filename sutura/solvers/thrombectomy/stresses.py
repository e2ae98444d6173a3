"""The clot's stress in one cell, compiled. `foam` and `fibres` state the law.

Each function takes b = F Fᵀ and J, and returns the Kirchhoff stress τ with a modulus that bounds
the cell's stiffness, both in MPa. A cell that has turned inside out gives NaN.
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined
from sutura.solvers.thrombectomy.algebra import (
    Tensor,
    Vector,
    cofactor,
    combine,
    eigenvalues,
    frobenius_norm,
    times_transpose,
    trace,
)
from sutura.solvers.thrombectomy.fibres import TESTED_EXTENSION
from sutura.solvers.thrombectomy.foam import BETA, Foam, UniaxialCurve, principal_function

# The table of f is evenly spaced in √λ, which gives compression the most entries, up to λ = 8².
_INTERVALS_PER_UNIT = 2048
_INTERVALS = 8 * _INTERVALS_PER_UNIT

# Eigenvalues are kept apart by this share of their size, so that their differences can divide.
_LEAST_SEPARATION = 1e-4


class ClotLaw(NamedTuple):
    """A material, for the kernels: three moduli and an empty table, or else a table of f."""

    mu1: float
    mu2: float
    fibres: float
    table: Array

    @classmethod
    def of(cls, curve: UniaxialCurve, fibres: float = 0.0) -> "ClotLaw":
        if isinstance(curve, Foam):
            return cls(float(curve.mu1), float(curve.mu2), float(fibres), table=np.empty(0))
        # f is infinite at λ = 0, so the first entry repeats the second.
        roots = np.maximum(np.arange(_INTERVALS + 1), 1) / _INTERVALS_PER_UNIT
        return cls(mu1=0.0, mu2=0.0, fibres=0.0, table=principal_function(curve, roots**2))


@inlined
def foam_stress(b: Tensor, J: float, moduli: Vector) -> tuple[Tensor, float]:
    """τ = μ₁(b − J^−2β I) + μ₂(J^2β I − b⁻¹) + c h b, and the modulus.

    Since 2β is 3/2, one square root gives both powers of J. And b⁻¹ = cof(b) / J².
    """
    mu1, mu2, fibres = moduli
    extension = max(trace(b) - 3, 0.0)
    tested = min(extension, TESTED_EXTENSION)
    taut = fibres * tested * (2 * extension - tested)  # c h

    cofactor_b = cofactor(b)
    per_J_squared = 1 / J**2
    root_J = math.sqrt(J)
    swelling = J * root_J  # J^2β
    shrinking = per_J_squared * root_J  # J^−2β
    tau = combine(mu1 + taut, b, -mu2 * per_J_squared, cofactor_b, mu2 * swelling - mu1 * shrinking)

    size = frobenius_norm(b)
    stretching = size + (2 * BETA + 1) * shrinking
    crushing = 3 * per_J_squared * frobenius_norm(cofactor_b) + (2 * BETA - 1) * swelling
    straightening = size * (taut + 4 * fibres * tested * size)
    return tau, mu1 * stretching + mu2 * crushing + straightening


@inlined
def tabulated_stress(b: Tensor, J: float, table: Array) -> tuple[Tensor, float]:
    """τ = f(√b) − f(J^−β) I, and the modulus.

    f(√b) needs no eigenvectors. It equals p(b), where p is the parabola that agrees with f at the
    three eigenvalues of b.
    """
    b1, b2, b3 = eigenvalues(b)
    b1 = max(b1, b2 * (1 + _LEAST_SEPARATION))
    b3 = min(b3, b2 * (1 - _LEAST_SEPARATION))
    f1, modulus1 = _look_up(table, b1)
    f2, modulus2 = _look_up(table, b2)
    f3, modulus3 = _look_up(table, b3)
    pressure, volumetric_modulus = _look_up(table, 1 / (J * math.sqrt(J)))

    # By divided differences, p(x) = f₃ + slope (x − b₃) + curvature (x − b₃)(x − b₂).
    slope = (f2 - f3) / (b2 - b3)
    curvature = ((f1 - f2) / (b1 - b2) - slope) / (b1 - b3)
    constant = f3 - pressure - b3 * (slope - curvature * b2)
    b_squared = times_transpose(b, b)
    tau = combine(curvature, b_squared, slope - curvature * (b2 + b3), b, constant)

    material_stiffness = max(modulus1, modulus2, modulus3) + BETA * volumetric_modulus
    geometric_stiffness = max(abs(f1 - pressure), abs(f3 - pressure))
    return tau, material_stiffness + geometric_stiffness


@inlined
def _look_up(table: Array, squared_stretch: float) -> tuple[float, float]:
    """f(λ) by linear interpolation, and the modulus |λ f′(λ)|."""
    place = math.sqrt(math.sqrt(squared_stretch)) * _INTERVALS_PER_UNIT
    # Written so that even NaN gives an index within the table.
    whole = int(place if place < _INTERVALS else _INTERVALS)
    below = np.uint64(max(min(whole, _INTERVALS - 1), 0))
    rise = table[below + np.uint64(1)] - table[below]
    return table[below] + (place - below) * rise, abs(rise) * place / 2
