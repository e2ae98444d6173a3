"""How accurate the time steps of each phase must be, and how long they may be.

`stepping` adapts the steps to what is chosen here. The figures hold at a refinement of 1. Lengths
are divided by the refinement, and the tolerance by its cube, since the error grows as length³.
"""

import math

import numpy as np

from sutura.parameters import Values
from sutura.solvers.ablation.phases import GeneratorPhase
from sutura.solvers.ablation.state import AblationState
from sutura.solvers.ablation.stepping import StepSizing

_TOLERANCE = 0.25  # K
_COOLDOWN_SHARE = 0.5  # Of that tolerance

# A brief heating ends while the lesion grows fast, which magnifies any error in time. So below this
# duration the tolerance shrinks with the square of the duration, down to a share of itself.
_BRIEF = 500  # s
_BRIEFEST_SHARE = 0.02

_FIRST_STEP = 0.25  # s, for a tolerance of 1 K
_FIRST_STEPS_PER_PHASE = 20  # The first step fits into its phase at least so many times.

# Nodes start and stop boiling with a jolt, which no step is short enough to smooth.
_SHORTEST_BOILING_STEP = 2  # s
_BOILING_STEPS_PER_PHASE = 40  # In a brief phase, the shortest step is less, and fits so often.
_MOST_DRYING = 0.2  # The most that any node's dryness should rise in a step
_LEAST_DRYING = 1e-9  # Stands in for none at all

# Each pulse swings the tissue by the electrode through tens of kelvins, which would ask for tiny
# steps. The lesion's edge feels only their mean, so the error is in effect ignored. Steps then
# grow freely in a pause, and in a pulse up to `longest_step`, which limits every powered phase.
_PULSED_TOLERANCE = 1e3  # K
_FIRST_STEP_OF_PULSE = 0.7  # s
_FIRST_STEP_OF_PAUSE = 3  # s
_SHORTEST_PULSED_STEP = 0.002  # s

# A powered step is taken again, shorter, if it passes the cut-out by more than this,
_MOST_OVERSHOOT = 3  # Ω
# or if it heats a dry node by more than twice this.
_DRY_RISE = 5  # K
# Above this peak, one long step could pass the temperature at which a run fails. So only a share
# of that rise is allowed.
_HOT = 135  # °C
_HOT_SHARE = 0.15


def sizing_for(phase: GeneratorPhase, values: Values, refinement: float) -> StepSizing:
    """How to choose the steps of a phase."""
    # Only the final cooldown is not cooled, and it is smooth even after pulses.
    if values["control"] == "pulsed" and phase.cooled:
        first = _FIRST_STEP_OF_PULSE if phase.powered else _FIRST_STEP_OF_PAUSE
        return StepSizing(
            tolerance=_PULSED_TOLERANCE,
            first=first / refinement,
            shortest=_SHORTEST_PULSED_STEP / refinement,
            fixed=None,  # No fixed step could follow a pulse to its cut-out.
            longest=values["time_step"] or math.inf,
        )

    tolerance = _TOLERANCE / refinement**3
    if phase.powered:
        tolerance *= np.clip((values["duration"] / _BRIEF) ** 2, _BRIEFEST_SHARE, 1)
    else:
        tolerance *= _COOLDOWN_SHARE

    shortest = 0.0
    if values["physics"] == "full":
        shortest = min(_SHORTEST_BOILING_STEP, phase.duration / _BOILING_STEPS_PER_PHASE)
    return StepSizing(
        tolerance=tolerance,
        first=min(_FIRST_STEP * tolerance ** (1 / 3), phase.duration / _FIRST_STEPS_PER_PHASE),
        shortest=shortest / refinement,
        fixed=values["time_step"],
    )


def longest_step(
    last: AblationState, new: AblationState, impedance_limit: float, refinement: float
) -> float:
    """The seconds until a node has dried much, or until the generator cuts out.

    Both are judged by the step from `last` to `new`, with the impedance rising exponentially.
    """
    drying = max((new.dryness - last.dryness).max(), _LEAST_DRYING)
    steps = _MOST_DRYING / refinement / drying
    rise = math.log(new.impedance / last.impedance)
    if rise > 0:
        steps = min(steps, math.log(impedance_limit / new.impedance) / rise)
    return (new.time - last.time) * steps


def length_to_retry(
    last: AblationState, new: AblationState, impedance_limit: float, refinement: float
) -> float:
    """For a step in which a pulse ran away, a shorter one to take in its place. Otherwise infinity.

    It does so if it passes the cut-out, since at constant current the power rises with the
    impedance. Or a node dries and then overheats, since its heat was found for wetter tissue.
    """
    share = math.inf
    if last.impedance < impedance_limit < new.impedance - _MOST_OVERSHOOT:
        allowed = math.log(impedance_limit / last.impedance)
        share = allowed / math.log(new.impedance / last.impedance)
    is_dry = new.dryness == 1
    dry_rise = (new.temperature - last.temperature)[is_dry].max(initial=0)
    allowed_rise = _DRY_RISE / refinement * (_HOT_SHARE if new.peak > _HOT else 1)
    if dry_rise > 2 * allowed_rise:
        share = min(share, allowed_rise / dry_rise)
    return share * (new.time - last.time)
