"""Wrinkling, by Pipkin's relaxed energy: skin that is pushed together folds, and bears no load.

Folds let the skin itself be longer than the plane that it covers. So its true strain is C + D for
some D ⪰ 0, and it takes the D of least energy:

    W(C) = min Ψ(C + D)

| The skin is | if | Then |
|---|---|---|
| taut | its stress S(C) has no compression | D = 0 |
| slack | no direction is stretched | W = 0 |
| wrinkled | otherwise | D = δ n ⊗ n, with spare skin δ in the direction n |

Newton's method finds δ and n, for any law. `point_law` explains the strain x, and `fibre_law`
the `results`.
"""

import math
from typing import Any

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.flap.fibre_law import GRADIENT, HESSIAN, Triple
from sutura.solvers.flap.point_law import evaluate

_MOST_ITERATIONS = 80
_CONVERGED = 1e-11  # The size of a step in C
_TRUSTED = 1e-5  # A step this small needs no line search.
_MOST_TURN = 0.5  # Radians in a step
_MOST_SHRINKAGE = 0.9  # Of δ in a step, which keeps it positive
_LEAST_SPARE = 1e-12
_CRUSHED = 1e-4  # With a smaller det C, skin is surely not taut, and Ψ may overflow.
_TINY = 1e-300

# The cosine and the sine of twice the angle of n. They give n ⊗ n with no trigonometry.
Direction = tuple[float, float]


@inlined
def _unit(cos: float, sin: float) -> Direction:
    length = math.sqrt(cos * cos + sin * sin)
    if length == 0:
        return 1.0, 0.0
    return cos / length, sin / length


@inlined
def _turned(n: Direction, angle: float) -> Direction:
    """By this angle if it is small, and otherwise by somewhat less."""
    cos, sin = n
    return _unit(cos - 2 * angle * sin, sin + 2 * angle * cos)


@inlined
def _principal(a: float, b: float, c: float) -> tuple[float, float, Direction]:
    """Of [[a, c], [c, b]]: the larger eigenvalue, the smaller, and the direction of the smaller."""
    radius = math.sqrt(((a - b) / 2) ** 2 + c * c)
    return (a + b) / 2 + radius, (a + b) / 2 - radius, _unit((b - a) / 2, -c)


@inlined
def slope_along(results: Array, u: Triple) -> float:
    """∂Ψ/∂x · u."""
    return results[GRADIENT] * u[0] + results[GRADIENT + 1] * u[1] + results[GRADIENT + 2] * u[2]


@inlined
def _hessian_row(results: Array, row: int) -> Triple:
    first = HESSIAN + 3 * row
    return results[first], results[first + 1], results[first + 2]


@inlined
def hessian_times(results: Array, u: Triple) -> Triple:
    return (
        dot(_hessian_row(results, 0), u),
        dot(_hessian_row(results, 1), u),
        dot(_hessian_row(results, 2), u),
    )


@inlined
def dot(u: Triple, v: Triple) -> float:
    return u[0] * v[0] + u[1] * v[1] + u[2] * v[2]


@inlined
def _modes(n: Direction) -> tuple[Triple, Triple, Triple]:
    """As strains, with t across n: n ⊗ n, its derivative n ⊗ t + t ⊗ n by the angle, and t ⊗ t."""
    cos, sin = n
    return (
        ((1 + cos) / 2, (1 - cos) / 2, sin / 2),
        (-sin, sin, cos),
        ((1 - cos) / 2, (1 + cos) / 2, -sin / 2),
    )


@inlined
def _evaluate_folded(
    law: Any, constants: Array, x: Triple, spare: float, n: Direction, results: Array
) -> None:
    along, _, _ = _modes(n)
    a, b, c = x[0] + spare * along[0], x[1] + spare * along[1], x[2] + spare * along[2]
    evaluate(law, constants, a, b, c, results)


@inlined
def _inverse_hessian(results: Array, spare: float, n: Direction) -> Triple:
    """M⁻¹, where M is Ψ's Hessian by δ and by δ times the angle, less what is 0 at the minimum."""
    along, turning, across = _modes(n)
    H_along = hessian_times(results, along)
    tension = abs(slope_along(results, across) - slope_along(results, along))
    m11 = abs(dot(along, H_along))
    m12 = dot(turning, H_along)
    m22 = abs(dot(turning, hessian_times(results, turning))) + 2 * tension / spare
    determinant = abs(m11 * m22 - m12 * m12) + _TINY
    return m22 / determinant, m11 / determinant, -m12 / determinant


@inlined
def _find_folds(
    law: Any, constants: Array, x: Triple, spare: float, n: Direction, results: Array
) -> tuple[float, Direction]:
    """δ and n, from a guess. It leaves the `results` of C + D."""
    _evaluate_folded(law, constants, x, spare, n, results)
    for _ in range(_MOST_ITERATIONS):
        along, turning, _ = _modes(n)
        by_spare, by_turn = slope_along(results, along), slope_along(results, turning)
        i11, i22, i12 = _inverse_hessian(results, spare, n)
        more_spare = -(i11 * by_spare + i12 * by_turn)
        turn = -(i12 * by_spare + i22 * by_turn) / spare
        size = abs(more_spare) + spare * abs(turn)
        if size < _CONVERGED:
            break

        length = min(1.0, _MOST_TURN / (abs(turn) + _TINY))
        if more_spare < 0:
            length = min(length, -_MOST_SHRINKAGE * spare / more_spare)
        energy = results[0]
        while True:
            new_spare = max(spare + length * more_spare, _LEAST_SPARE)
            turned = _turned(n, length * turn)
            _evaluate_folded(law, constants, x, new_spare, turned, results)
            if results[0] <= energy or not length * size > _TRUSTED:
                break
            length /= 2
        spare = new_spare
        n = turned
    return spare, n


@inlined
def _release_folds(results: Array, spare: float, n: Direction) -> None:
    """Turn Ψ's Hessian H into W's, H − H B M⁻¹ Bᵀ H, since D follows any change of C."""
    along, turning, _ = _modes(n)
    u = hessian_times(results, along)
    v = hessian_times(results, turning)
    i11, i22, i12 = _inverse_hessian(results, spare, n)
    for i in range(3):
        for j in range(3):
            released = i11 * u[i] * u[j] + i22 * v[i] * v[j] + i12 * (u[i] * v[j] + v[i] * u[j])
            results[HESSIAN + 3 * i + j] -= released


@kernel
def relax(law: Any, constants: Array, x: Triple, results: Array) -> float:
    """Fill `results` with W and its derivatives. Returns the skin's own area, √det(C + D)."""
    largest, least, n = _principal(*x)
    if largest <= 1:
        for index in range(len(results)):
            results[index] = 0
        return 1.0

    # Pulled one way, isotropic skin narrows to C = 1/√largest by itself.
    spare = 1 / math.sqrt(largest) - least
    results[0] = math.nan
    if largest * least > _CRUSHED:
        evaluate(law, constants, x[0], x[1], x[2], results)
    # A law that locks, as Gent's does, has no energy for skin that is squeezed and not yet folded.
    if math.isfinite(results[0]):
        a, b, c = results[GRADIENT], results[GRADIENT + 1], results[GRADIENT + 2] / 2
        _, least_stress, compressed = _principal(a, b, c)
        if least_stress >= 0:
            return math.sqrt(largest * least)
        along, _, _ = _modes(compressed)
        just_enough = -least_stress / abs(dot(along, hessian_times(results, along)))
        # From a guess that is no better than no fold at all, the search could end at δ = 0.
        to_beat = results[0] + least_stress * just_enough / 2
        if spare > 2 * just_enough:
            _evaluate_folded(law, constants, x, spare, n, results)
        if not results[0] <= to_beat:
            spare = just_enough
            n = compressed

    spare, n = _find_folds(law, constants, x, max(spare, _LEAST_SPARE), n, results)
    _release_folds(results, spare, n)
    _, _, across = _modes(n)
    C_across = x[0] * across[0] + x[1] * across[1] + 2 * x[2] * across[2]
    return math.sqrt(max(largest * least + spare * C_across, 0.0))
