"""The built-in law at single points, with its derivatives written out.

It is the energy of `skin_law.py`. The derivatives that FEniCSx makes of it are right too, and a
test compares the two, but these take a fraction of the time. `point_law` explains the strain x.

    I₁ = x₁ + x₂ + 1/d, where d = det C = x₁x₂ − x₃²
    I₄ = m · x, where m = (cos²θ, sin²θ, 2 cos θ sin θ)
"""

import math

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined

Triple = tuple[float, float, float]

# The results are Ψ, then ∂Ψ/∂x, and then ∂²Ψ/∂x² by rows.
GRADIENT = 1
HESSIAN = 4
RESULTS = 13

# The constants are μ, k₂ and κ, and then k₁ and m for each family of fibres.
_SHARED = 3
_OF_A_FAMILY = 4


def constants_of(
    mu: Array, k1: Array, k2: Array, kappa: Array, theta: Array, *second: Array
) -> Array:
    """A row for each material. `second` holds the k₁ and the angle of any second family."""
    families = [(k1, theta)]
    if second:
        second_k1, second_angle = second
        families.append((second_k1, theta + second_angle))
    columns = [mu, k2, kappa]
    for stiffness, degrees in families:
        cos = np.cos(np.radians(degrees))
        sin = np.sin(np.radians(degrees))
        columns += [stiffness, cos * cos, sin * sin, 2 * cos * sin]
    return np.column_stack(columns)


@inlined
def _of_fibres(E: float, k1: float, k2: float, cap: float) -> Triple:
    """Their energy, and its first two derivatives by E. Past the cap, exp goes on as a line."""
    exponent = k2 * E * E
    if exponent > cap:
        growth = math.exp(cap)
        energy = k1 / (2 * k2) * (growth * (1 + exponent - cap) - 1)
        return energy, k1 * growth * E, k1 * growth
    growth = math.exp(exponent)
    return k1 / (2 * k2) * (growth - 1), k1 * growth * E, k1 * growth * (1 + 2 * exponent)


@inlined
def _add_outer_product(results: Array, factor: float, v: Triple) -> None:
    """To the Hessian."""
    for i in range(3):
        for j in range(3):
            results[HESSIAN + 3 * i + j] += factor * v[i] * v[j]


@inlined
def evaluate_fibre_law(constants: Array, first: int, cap: float, x: Triple, results: Array) -> None:
    """Add Ψ and its derivatives to `results`. The law's own constants begin at `first`."""
    mu = constants[first]
    k2 = constants[first + 1]
    kappa = constants[first + 2]

    squared_thickness = 1 / (x[0] * x[1] - x[2] * x[2])
    I1 = x[0] + x[1] + squared_thickness
    d_by_x = (x[1], x[0], -2 * x[2])
    I1_by_d = -squared_thickness * squared_thickness
    I1_by_x = (1 + I1_by_d * d_by_x[0], 1 + I1_by_d * d_by_x[1], I1_by_d * d_by_x[2])

    results[0] += mu / 2 * (I1 - 3)
    for i in range(3):
        results[GRADIENT + i] += mu / 2 * I1_by_x[i]
    energy_by_I1 = mu / 2

    aligned = 1 - 3 * kappa
    for family in range(first + _SHARED, len(constants), _OF_A_FAMILY):
        m = (constants[family + 1], constants[family + 2], constants[family + 3])
        I4 = m[0] * x[0] + m[1] * x[1] + m[2] * x[2]
        E = kappa * (I1 - 3) + aligned * (I4 - 1)
        if E <= 0:
            continue
        energy, slope, curvature = _of_fibres(E, constants[family], k2, cap)
        E_by_x = (
            kappa * I1_by_x[0] + aligned * m[0],
            kappa * I1_by_x[1] + aligned * m[1],
            kappa * I1_by_x[2] + aligned * m[2],
        )
        results[0] += energy
        for i in range(3):
            results[GRADIENT + i] += slope * E_by_x[i]
        _add_outer_product(results, curvature, E_by_x)
        energy_by_I1 += kappa * slope

    # I₁ is itself curved in x, through 1/d and through d.
    _add_outer_product(results, 2 * energy_by_I1 * squared_thickness**3, d_by_x)
    energy_by_d = energy_by_I1 * I1_by_d
    results[HESSIAN + 1] += energy_by_d
    results[HESSIAN + 3] += energy_by_d
    results[HESSIAN + 8] -= 2 * energy_by_d
