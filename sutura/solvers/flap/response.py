"""The energy, stress and tangent of skin, from the deformation gradient F at many points.

A law gives them by the strain x (see `point_law`), and the chain rule takes them to F.

Skin that wrinkles could lie in any way at all where it is slack. A faint energy η |F − R|², where
R is F's rotation, picks the way that is nearest to its natural shape.

In the plane, F and the stress P = ∂W/∂F are flat rows of four, and a tangent ∂P/∂F is 4 × 4.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.flap.fibre_law import GRADIENT, RESULTS, Triple
from sutura.solvers.flap.point_law import evaluate
from sutura.solvers.flap.relaxation import dot, hessian_times, relax, slope_along

SHAPE_KEEPING = 0.01  # η, over the skin's least shear modulus
_TINY = 1e-300

Quadruple = tuple[float, float, float, float]


class Response(NamedTuple):
    """At each point.

    Attributes:
        results: The law's.
        own_areas: Of the skin itself, over that unstrained. In folds, it is more than det F.
    """

    energies: Array
    stresses: Array
    results: Array
    own_areas: Array


def empty_response(points: int) -> Response:
    return Response(
        np.empty(points), np.empty((points, 4)), np.empty((points, RESULTS)), np.empty(points)
    )


@inlined
def row_of(F: Array, point: int) -> Quadruple:
    return F[point, 0], F[point, 1], F[point, 2], F[point, 3]


@inlined
def _strain(F: Quadruple) -> Triple:
    return F[0] ** 2 + F[2] ** 2, F[1] ** 2 + F[3] ** 2, F[0] * F[1] + F[2] * F[3]


@inlined
def _strain_by_F(F: Quadruple) -> tuple[Triple, Triple, Triple, Triple]:
    return (
        (2 * F[0], 0.0, F[1]),
        (0.0, 2 * F[1], F[0]),
        (2 * F[2], 0.0, F[3]),
        (0.0, 2 * F[3], F[2]),
    )


@inlined
def _rotation(F: Quadruple) -> tuple[Quadruple, float]:
    """R, and the sum of the two principal stretches."""
    cos = F[0] + F[3]
    sin = F[2] - F[1]
    stretches = max(math.sqrt(cos * cos + sin * sin), _TINY)
    cos /= stretches
    sin /= stretches
    return (cos, -sin, sin, cos), stretches


@inlined
def add_shape_keeping(F: Quadruple, eta: float, stresses: Array, point: int) -> float:
    """Add the derivative of η |F − R|² to this point's stress, and return that energy."""
    R, _ = _rotation(F)
    energy = 0.0
    for i in range(4):
        energy += eta * (F[i] - R[i]) ** 2
        stresses[point, i] += 2 * eta * (F[i] - R[i])
    return energy


@inlined
def add_shape_keeping_tangent(F: Quadruple, eta: float, tangent: Array) -> None:
    """It is kept from going negative in a twist."""
    R, stretches = _rotation(F)
    twist = (R[1], -R[0], R[0], R[1])  # ∂R/∂(angle)
    softening = min(2 / stretches, 1.0) / 2
    for i in range(4):
        tangent[i, i] += 2 * eta
        for j in range(4):
            tangent[i, j] -= 2 * eta * softening * twist[i] * twist[j]


@kernel
def respond_resisting(law: Any, constants: Array, F: Array, response: Response) -> None:
    """Fill in the response of skin that bears compression. Inverted, its energy is infinite."""
    energies, stresses, all_results, own_areas = response
    for point in range(len(F)):
        f = row_of(F, point)
        results = all_results[point]
        a, b, c = _strain(f)
        evaluate(law, constants, a, b, c, results)
        own_areas[point] = f[0] * f[3] - f[1] * f[2]
        energies[point] = results[0] if own_areas[point] > 0 else math.inf
        strain_by_F = _strain_by_F(f)
        for i in range(4):
            stresses[point, i] = slope_along(results, strain_by_F[i])


@kernel
def respond_wrinkling(law: Any, constants: Array, eta: float, F: Array, response: Response) -> None:
    """Fill in the response of skin that folds."""
    energies, stresses, all_results, own_areas = response
    for point in range(len(F)):
        f = row_of(F, point)
        results = all_results[point]
        own_areas[point] = relax(law, constants, _strain(f), results)
        strain_by_F = _strain_by_F(f)
        for i in range(4):
            stresses[point, i] = slope_along(results, strain_by_F[i])
        energies[point] = results[0] + add_shape_keeping(f, eta, stresses, point)


@inlined
def fill_tangent(F: Quadruple, results: Array, eta: float, tangent: Array) -> None:
    """∂P/∂F at one point: the material's stiffness, that of its tension, and the faint one."""
    strain_by_F = _strain_by_F(F)
    for i in range(4):
        H_column = hessian_times(results, strain_by_F[i])
        for j in range(4):
            tangent[i, j] = dot(strain_by_F[j], H_column)
    for row in (0, 2):
        tangent[row, row] += 2 * results[GRADIENT]
        tangent[row + 1, row + 1] += 2 * results[GRADIENT + 1]
        tangent[row, row + 1] += results[GRADIENT + 2]
        tangent[row + 1, row] += results[GRADIENT + 2]
    if eta:
        add_shape_keeping_tangent(F, eta, tangent)
