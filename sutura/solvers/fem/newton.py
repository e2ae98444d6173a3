"""Newton's method, as the search for a minimum of a potential energy.

A body is in stable equilibrium where its energy E(q) has a local minimum. There the gradient g,
which is the out-of-balance force, vanishes, and the Hessian H, which is the tangent stiffness, is
positive definite. To close a flap, q holds the displacements that the sutures leave free, and
`minimise` is called each time that they are drawn a little tighter.

One iteration goes as follows.

1. Factorise H. Where the body is unstable, as skin under compression is, H is not positive
   definite, and a Newton step could lead uphill. Its diagonal is then raised, or *shifted*.
2. Find the Newton step, −H⁻¹g, and the *Newton decrement*, gᵀH⁻¹g. The decrement is twice the
   energy that the step is expected to release, so it measures how far away the minimum is.
3. Stop if the decrement is negligible beside the energy, and H needed no shift. The second
   condition keeps an unstable equilibrium from passing for an answer.
4. Otherwise move along the step, halving it until the energy falls: the *line search*.
5. A factorisation costs as much as several steps. So correct the old one with what the move showed
   of the curvature (a *BFGS update*), and return to 2, for as long as the decrement falls fast.
"""

from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy.linalg.blas import daxpy

from sutura.arrays import Array

# A factorisation is kept while each further step shrinks the decrement by this factor.
_REQUIRED_SHRINKAGE = 0.3

# The line search tries these fractions of a step in turn: 1, 1/2, 1/4 and so on.
_STEP_LENGTHS = 0.5 ** np.arange(20)
# Armijo's condition: the energy must fall by this share of what its slope promises.
_SUFFICIENT_DECREASE = 1e-4
# Wolfe's condition: the slope must flatten to this share of what it was.
_SUFFICIENT_FLATTENING = 0.99
# A change of less than this share of the energy may be lost in round-off.
_ENERGY_RESOLUTION = 1e-6
# The energy of a body that nothing loads is round-off, so tolerances refer to at least this much.
_ENERGY_FLOOR = 1e-8


class Potential(Protocol):
    """An energy of a vector of unknowns, with its first two derivatives."""

    def energy(self, q: Array) -> float:
        """The energy at q. It is infinite where q is impossible, as when a cell is inside out."""

    def gradient(self, q: Array) -> Array:
        """The derivative of the energy by each unknown: the out-of-balance forces."""

    def factorise_hessian(self, q: Array) -> float:
        """Factorise the Hessian at q, and return the shift that made it positive definite.

        That is 0 if it needed none, and infinite if none was enough.
        """

    def solve(self, b: Array) -> Array:
        """H⁻¹b, with the Hessian last factorised."""


@dataclass(frozen=True)
class _Iterate:
    """A value of the unknowns, with the energy and its gradient there."""

    q: Array
    energy: float
    gradient: Array

    @property
    def energy_scale(self) -> float:
        """What a change of energy is compared with."""
        return abs(self.energy) + _ENERGY_FLOOR


@dataclass(frozen=True)
class _Secant:
    """A move, and the change that it made in the gradient. BFGS calls them s and y."""

    move: Array
    gradient_change: Array

    @cached_property
    def curvature(self) -> float:
        """s · y, which is positive if the energy curves upward along the move."""
        return float(self.move @ self.gradient_change)


class _Descent(Enum):
    """Why the steps with one factorisation came to an end."""

    CONVERGED = auto()
    NEEDS_NEW_HESSIAN = auto()
    STUCK = auto()


def minimise(potential: Potential, q: Array, tolerance: float, iterations: int) -> Array | None:
    """A strict local minimum downhill from `q`, or None if none is reached.

    After None, a caller can try again from a better guess, or with a smaller increment of load.

    Args:
        q: The first guess.
        tolerance: The Newton decrement must fall below this share of the energy. The decrement is
            quadratic in the error, so 1e-16 asks for about eight digits of q.
        iterations: The most factorisations of the Hessian to spend.
    """
    gradient = None
    for _ in range(iterations):
        # Computed afresh, since a line search near the minimum only estimates it.
        energy = potential.energy(q)
        if not np.isfinite(energy):
            return None
        if gradient is None:
            gradient = potential.gradient(q)

        shift = potential.factorise_hessian(q)
        if not np.isfinite(shift):
            return None

        start = _Iterate(q, energy, gradient)
        reached, ending = _descend(potential, start, tolerance, shifted=shift > 0)
        if ending is _Descent.CONVERGED:
            return reached.q
        if ending is _Descent.STUCK:
            return None
        q = reached.q
        gradient = reached.gradient
    return None


def _descend(
    potential: Potential, here: _Iterate, tolerance: float, shifted: bool
) -> tuple[_Iterate, _Descent]:
    """Step downhill for as long as one factorisation serves. Returns where that ended, and why."""
    secants: list[_Secant] = []
    step, decrement = _newton_step(potential, secants, here.gradient)
    first_decrement = decrement
    while True:
        if not shifted and decrement <= tolerance * here.energy_scale:
            return here, _Descent.CONVERGED

        lower = _line_search(potential, here, step, decrement)
        if lower is None and secants:
            # The BFGS updates may have spoilt the direction.
            return here, _Descent.NEEDS_NEW_HESSIAN
        if lower is None:
            return here, _Descent.STUCK

        secant = _Secant(move=lower.q - here.q, gradient_change=lower.gradient - here.gradient)
        here = lower
        if shifted or secant.curvature <= 0:
            # BFGS assumes an energy that curves upward, and this one does not.
            return here, _Descent.NEEDS_NEW_HESSIAN

        secants.append(secant)
        step, decrement = _newton_step(potential, secants, here.gradient)
        # The first move need only not raise the decrement. Each later one must shrink it.
        if decrement > first_decrement * _REQUIRED_SHRINKAGE ** (len(secants) - 1):
            return here, _Descent.NEEDS_NEW_HESSIAN


def _newton_step(
    potential: Potential, secants: list[_Secant], gradient: Array
) -> tuple[Array, float]:
    """The step −H⁻¹g, and the decrement gᵀH⁻¹g."""
    step = -_solve_with_updates(potential, secants, gradient)
    return step, float(-gradient @ step)


def _solve_with_updates(potential: Potential, secants: list[_Secant], b: Array) -> Array:
    """H⁻¹b, where H is the factorised Hessian after a BFGS update for each secant.

    An update changes the inverse so that it takes y to s:

        H⁻¹ ← (I − s yᵀ / s·y) H⁻¹ (I − y sᵀ / s·y) + s sᵀ / s·y
    """
    b = b.copy()
    shares = []
    for secant in reversed(secants):
        shares.append(secant.move @ b / secant.curvature)
        b = daxpy(secant.gradient_change, b, a=-shares[-1])  # b − share · y, with no copy

    x = potential.solve(b)
    for secant, share in zip(secants, reversed(shares), strict=True):
        x = daxpy(secant.move, x, a=share - secant.gradient_change @ x / secant.curvature)
    return x


def _line_search(
    potential: Potential, start: _Iterate, step: Array, decrement: float
) -> _Iterate | None:
    """Halve the step until it lowers the energy enough. Returns None if no length does.

    At the start, the slope of the energy along the step is −decrement. Near the minimum, round-off
    hides the change in energy, so a length is judged by the slope at its end as well.
    """
    round_off = _ENERGY_RESOLUTION * start.energy_scale
    near_minimum = decrement < round_off
    for length in _STEP_LENGTHS:
        q = start.q + length * step
        if near_minimum:
            gradient = potential.gradient(q)
            slope = gradient @ step
            if abs(slope) < _SUFFICIENT_FLATTENING * decrement:
                # The trapezoidal rule, from the slopes at the two ends
                estimate = start.energy + length * (slope - decrement) / 2
                return _Iterate(q, estimate, gradient)

        energy = potential.energy(q)
        # Beside a saddle the slope only steepens, so it is enough that it still leads downhill.
        if near_minimum and slope < 0 and energy <= start.energy + round_off:
            return _Iterate(q, energy, gradient)
        if energy <= start.energy - _SUFFICIENT_DECREASE * length * decrement:
            return _Iterate(q, energy, potential.gradient(q))
    return None
