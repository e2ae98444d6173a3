"""Finding the closed state: the q that minimises the membrane's energy at the closure t = 1.

Newton's method needs a start near the answer, and to shut the seams at once would invert the cells
beside them. There are two ways to get one:

- `close_gradually` is continuation. It raises t from 0 to 1 in steps, predicts each equilibrium
  along the tangent of the path, and corrects it roughly by Newton's method.
- `close_from_guesses` is a warm start. It goes straight to t = 1, from a guess that was made from
  earlier runs. It is several times faster, but may fail.

Until the end, both solve an easier problem than the true one, in two respects:

- The exponentials in the material's energy are capped. A poor guess overstretches some cells, and
  Newton's method would lower their exponents by only one an iteration.
- With interrupted stitches, the contact of the lips is off or soft. Were it firm from the start,
  Newton's method would lose track of which parts of them touch.

Both ways end in `_solve_true_problem`, which removes these aids and converges fully.

Skin that wrinkles is easier. Its energy is convex but for a faint term, and no cell is too crushed
to go on. So it takes longer steps, and `_solve_wrinkling` ends them. On a scan, it is held down
on its bed until then.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.solvers.fem.newton import minimise
from sutura.solvers.flap.curved_sheet import CurvedSheet
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.flap.stitches import FIRM_CONTACT

FIRST_STEP = 0.1  # Of the closure
_STEP_GROWTH = 1.5
_SMALLEST_STEP = 1e-3
_MOST_STEPS = 60

_EXPONENT_CAPS = (6.0, 12.0, 30.0)  # Tried in turn. Skin that needs more fails as too taut.
_SOFT_CONTACTS = (1.0, 15.0)  # Stiffnesses on the way to firm contact, over that of the skin


class _NewtonEffort(NamedTuple):
    """When Newton's method stops.

    Attributes:
        tolerance: The energy still to be lost, as a share of all. It is quadratic in the error, so
            1e-17 asks for eight or nine digits of q.
        factorisations: Of the Hessian, after which it gives up.
    """

    tolerance: float
    factorisations: int


_ON_THE_PATH = _NewtonEffort(tolerance=1e-2, factorisations=15)
_AT_SOFT_CONTACT = _NewtonEffort(tolerance=1e-5, factorisations=30)
_FINAL = _NewtonEffort(tolerance=1e-17, factorisations=60)

# For skin that wrinkles
_FIRST_WRINKLING_STEP = 0.4
_WRINKLING_CAPS = (6.0, 12.0)  # Beyond the last, the stress is far past any skin's strength.
_WRINKLING_CONTACT = 3.0
_FINAL_WRINKLING = _NewtonEffort(tolerance=1e-12, factorisations=40)
# A crumpled tip can creep on for long, under forces far too faint to change any other.
_BUT_FOR_CREEP = _NewtonEffort(tolerance=1e-8, factorisations=200)


def close_gradually(membrane: Membrane, q: Array, first_step: float = FIRST_STEP) -> Array:
    """Draw the sutures from slack to tight, and return the closed state, or raise `RunFailed`.

    Args:
        q: The state at t = 0: zero, or what earlier stitches have left. The latter was found with
            firm contact, so it is only nearly an equilibrium once contact is off.
    """
    membrane.closure = 0.0
    membrane.let_lift(False)
    membrane.cap_exponents(_EXPONENT_CAPS[0])
    _start_contact(membrane, 0.0)
    _factorise_at_start(membrane, q)

    reached = 0.0
    step = max(first_step, _FIRST_WRINKLING_STEP) if membrane.wrinkles else first_step
    tangent = membrane.path_tangent(q)
    for _ in range(_MOST_STEPS):
        membrane.closure = min(1.0, reached + step)
        increment = membrane.closure - reached
        # Without the predictor, the first increment inverts cells at the seam.
        predicted = q + increment * tangent
        corrected = _equilibrium_near(membrane, predicted, _ON_THE_PATH)

        if corrected is None:
            step = increment / 2
            if step < _SMALLEST_STEP:
                break
        elif membrane.closure < 1:
            q = corrected
            reached = membrane.closure
            step *= _STEP_GROWTH
            tangent = membrane.path_tangent(q)
        else:
            return _solve_by_any_means(membrane, corrected)
    raise _failure(reached, "beyond that, Newton's method finds no stable equilibrium")


def close_from_guesses(membrane: Membrane, guesses: Sequence[Array]) -> Array | None:
    """The closed state, from whichever guess at it has the least energy. None if that fails."""
    if not guesses:
        return None
    membrane.closure = 1.0
    membrane.let_lift(True)
    membrane.cap_exponents(_EXPONENT_CAPS[0])
    _start_contact(membrane, 0.0 if membrane.wrinkles else _SOFT_CONTACTS[0])
    try:
        return _solve_true_problem(membrane, min(guesses, key=membrane.energy))
    except RunFailed:
        return None


def _solve_by_any_means(membrane: Membrane, q: Array) -> Array:
    """Where a lip is crushed, its direction flips, and contact that follows it has no minimum."""
    try:
        return _solve_true_problem(membrane, q)
    except RunFailed:
        if membrane.wrinkles or not membrane.stitches:
            raise
    membrane.cap_exponents(_EXPONENT_CAPS[0])
    membrane.stitches.fix_directions(membrane.deform(q))
    return _solve_true_problem(membrane, q)


def _solve_true_problem(membrane: Membrane, q: Array) -> Array:
    """The equilibrium near a roughly closed state, with firm contact and the true material.

    The cap is raised until no exponent reaches it, since the capped energy then is the true one.
    """
    if membrane.wrinkles:
        return _solve_wrinkling(membrane, q)
    if membrane.stitches:
        q = _stiffen_contact(membrane, q)
    for cap in _EXPONENT_CAPS:
        membrane.cap_exponents(cap)
        q = _converged(membrane, q, _FINAL)
        if not membrane.cap_is_active(q):
            return q
    raise _final_failure("the skin is too taut to find an equilibrium there")


def _solve_wrinkling(membrane: Membrane, q: Array) -> Array:
    """Folded lips have no steady direction, so contact takes those of the lips without contact."""
    if membrane.stitches:
        _set_contact(membrane, 0.0)
        q = _converged(membrane, q, _BUT_FOR_CREEP)
        membrane.stitches.fix_directions(membrane.deform(q))
        _set_contact(membrane, _WRINKLING_CONTACT)
    membrane.let_lift(True)
    for cap in _WRINKLING_CAPS:
        membrane.cap_exponents(cap)
        exact = _equilibrium_near(membrane, q, _FINAL_WRINKLING)
        q = _converged(membrane, q, _BUT_FOR_CREEP) if exact is None else exact
        if not membrane.cap_is_active(q):
            break
    return q


def _converged(membrane: Membrane, q: Array, effort: _NewtonEffort) -> Array:
    equilibrium = _equilibrium_near(membrane, q, effort)
    if equilibrium is None:
        raise _final_failure("Newton's method finds no stable equilibrium there")
    return equilibrium


def _stiffen_contact(membrane: Membrane, q: Array) -> Array:
    """Make contact firm in stages, and return a good start. A stage that fails is passed over."""
    for stiffness in _SOFT_CONTACTS:
        _set_contact(membrane, stiffness)
        equilibrium = _equilibrium_near(membrane, q, _AT_SOFT_CONTACT)
        if equilibrium is not None:
            q = equilibrium
    _set_contact(membrane, FIRM_CONTACT)
    return q


def _equilibrium_near(membrane: Membrane, q: Array, effort: _NewtonEffort) -> Array | None:
    """A stable minimum of the energy, by Newton's method with a line search, or else None."""
    return minimise(membrane, q, effort.tolerance, iterations=effort.factorisations)


def _factorise_at_start(membrane: Membrane, q: Array) -> None:
    """Factorise the Hessian for the first tangent, and refuse a material that cannot start."""
    if not np.isfinite(membrane.energy(q)):
        raise _failure(0, "the material's energy is not a finite number at rest")
    # The Hessian needs a shift only where the skin is unstable. Flat skin at rest must be stable.
    # Skin that earlier stitches hold may not be, with contact off. Nor may an island on a curved
    # bed, while only its key stitch holds it.
    is_at_rest = not q.any()
    must_be_stable = is_at_rest and not isinstance(membrane.sheet, CurvedSheet)
    largest_shift = 0 if must_be_stable else 1
    if membrane.factorise_hessian(q) > largest_shift:
        if is_at_rest:
            raise _failure(0, "the material has no stiffness at rest")
        raise _failure(0, "the skin that earlier stitches hold is unstable")


def _start_contact(membrane: Membrane, stiffness: float) -> None:
    if membrane.stitches:
        membrane.stitches.free_directions()
    _set_contact(membrane, stiffness)


def _set_contact(membrane: Membrane, stiffness: float) -> None:
    if membrane.stitches:
        membrane.stitches.contact = stiffness


def _failure(reached: float, why: str) -> RunFailed:
    return RunFailed(f"the solve did not converge: closure reached {reached:.1%}; {why}.")


def _final_failure(why: str) -> RunFailed:
    return RunFailed(f"the solve did not converge: closure reached 100%, but only roughly; {why}.")
