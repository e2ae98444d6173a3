"""An ablation from start to end, as a series of phases, each of which is stepped through in time.

The electrodes fire together or take turns. In its turn, an electrode fires until the impedance
reaches a limit, pauses, and fires again. Only a pulsed generator has such a limit, so for any other
a turn is a single phase. Last comes the cooldown, with the power and the coolant off.
"""

import math
from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.outputs import History
from sutura.parameters import Values
from sutura.solvers.ablation.composition import Composition
from sutura.solvers.ablation.generator import ConstantOutput
from sutura.solvers.ablation.heating import Heating
from sutura.solvers.ablation.phases import GeneratorPhase, PhaseRecord
from sutura.solvers.ablation.state import AblationState
from sutura.solvers.ablation.step_sizes import length_to_retry, longest_step, sizing_for
from sutura.solvers.ablation.stepping import Stepper

INSTANT = 1e-6  # s. A time shorter than this is round-off.

_TURNS_ROUND_OFF = 1e-9
_CUT_OUT_BAND = 0.5  # Ω. Steps aim at the impedance limit, so a pulse ends once it is this near.
_WATER_BOILS = 100  # °C
_MOST_ABOVE_BOILING = 50  # K
_MOST_PHASES = 5000
_FRAMES = 60  # At most so many states of the heating are kept for ParaView.


@dataclass(frozen=True)
class ProcedureRecord:
    """What happened in one run.

    Attributes:
        at_power_off, final: The state when the power goes off for good, and after the cooldown.
        impedance_at_rest: Of the electrodes that fire first.
        history: The temperature and the damage, at a series of times.
    """

    phases: list[PhaseRecord]
    at_power_off: AblationState
    final: AblationState
    impedance_at_rest: float
    energy_imbalance: float
    history: History


class Procedure:
    """One run on a `Heating`, from tissue at rest. `refinement` shortens the time steps."""

    def __init__(
        self, heating: Heating, values: Values, composition: Composition, refinement: float
    ) -> None:
        self._heating = heating
        self._values = values
        self._refinement = refinement
        self._state = heating.start(values, composition)
        self._records: list[PhaseRecord] = []
        self._frames = [self._state]

    def run(self) -> ProcedureRecord:
        """Heat for `duration`, then wait for `cooldown`."""
        groups = self._firing_groups()
        impedances = [self._heating.heat_at_rest(firing).impedance for firing in groups]

        duration = self._values["duration"]
        turn_time = self._values.get("turn_time") or duration / len(groups)
        for turn in range(math.ceil(duration / turn_time - _TURNS_ROUND_OFF)):
            group = turn % len(groups)
            end = min((turn + 1) * turn_time, duration)
            self._fire_until(end, groups[group], impedances[group])
        at_power_off = self._state

        # Heat flows back to the electrode, and kills the sleeve of tissue that it kept cool.
        self._run_phase(GeneratorPhase(self._values["cooldown"], firing=None, cooled=False))
        return ProcedureRecord(
            phases=self._records,
            at_power_off=at_power_off,
            final=self._state,
            impedance_at_rest=impedances[0],
            energy_imbalance=self._heating.energy_imbalance(self._state),
            history=self._history(),
        )

    def _firing_groups(self) -> list[Array]:
        """The nodes that fire in each turn. The axisymmetric model has no parameter `firing`."""
        actives = self._heating.mesh.actives
        if self._values.get("firing") == "in_turn":
            return actives
        return [np.concatenate(actives)]

    def _fire_until(self, end: float, firing: Array, impedance_at_rest: float) -> None:
        """One turn: fire, and pause whenever the generator cuts out, up to the time `end`."""
        while end - self._state.time > INSTANT:
            start = self._state.time
            limit = self._impedance_limit(firing, impedance_at_rest)
            self._run_phase(GeneratorPhase(end - start, firing, impedance_limit=limit))
            if end - self._state.time > INSTANT:
                self._adapt_to(self._records[-1])
            pause = min(self._values["pause"], end - self._state.time)
            self._run_phase(GeneratorPhase(pause, firing=None))
            if len(self._records) > _MOST_PHASES:
                raise RunFailed(
                    f"the power switched over {_MOST_PHASES:,} times. Lengthen pause or turn_time."
                )

    def _impedance_limit(self, firing: Array, at_rest: float) -> float:
        """The Ω at which the next pulse cuts out. Tissue that is only chilled must not trip it."""
        if self._values["control"] != "pulsed":
            return math.inf
        baseline = max(at_rest, self._heating.impedance_if_wet(self._state, firing))
        return baseline + self._values["impedance_rise"]

    def _adapt_to(self, pulse: PhaseRecord) -> None:
        """Set the generator for the next pulse, after one that has cut out."""
        generator = self._heating.generator
        assert isinstance(generator, ConstantOutput)
        seconds = pulse.times[-1] - pulse.times[0]
        current = max(np.divide(pulse.voltages, pulse.impedances))
        self._heating.generator = generator.after_pulse(seconds, current, self._values)

    def _run_phase(self, phase: GeneratorPhase) -> None:
        """Take time steps until the phase is over, or the generator cuts out."""
        if phase.duration < INSTANT:
            return
        self._state = self._heating.switch(self._state, phase)
        record = PhaseRecord(phase.powered)
        record.add(self._state)
        self._records.append(record)

        sizing = sizing_for(phase, self._values, self._refinement)
        stepper = Stepper(self._state, phase.duration, sizing)
        while not stepper.finished:
            last = self._state
            new, error = self._heating.step(stepper.past, stepper.next_step)
            retry = length_to_retry(last, new, phase.impedance_limit, self._refinement)
            if phase.powered and stepper.shorten(retry):
                continue
            if not stepper.accept(new, error):
                continue  # Try again from the same past, with a shorter step.

            self._state = new
            record.add(new)
            self._keep_frame(new)
            if phase.powered:
                self._heating.generator.check(np.array(record.peaks))
                self._refuse_overheating(new)
                if new.impedance >= phase.impedance_limit - _CUT_OUT_BAND:
                    break
                stepper.shorten(longest_step(last, new, phase.impedance_limit, self._refinement))

    def _refuse_overheating(self, state: AblationState) -> None:
        is_papers = self._values["physics"] == "paper"
        boiling_point = _WATER_BOILS if is_papers else self._values["boiling_point"]
        hottest = boiling_point + _MOST_ABOVE_BOILING
        if state.peak <= hottest:
            return
        cure = "Lower the power or the voltage, or leave it out so that the generator pulses."
        if is_papers:
            cure = 'Lower the power, or use physics = "full" with control = "pulsed".'
        if self._values["control"] == "temperature":
            cure = "Lower target_temperature."
            if self._values["target_temperature"] < hottest:
                cure = "The controller is unstable. Lower integral_gain, or set power_limit."
        raise RunFailed(
            f"the tissue reaches {state.peak:.0f} °C after {state.time:.3g} s, far above boiling, "
            f"where the physics does not hold. {cure}"
        )

    def _keep_frame(self, state: AblationState) -> None:
        if state.time - self._frames[-1].time > self._values["duration"] / _FRAMES:
            self._frames.append(state)

    def _history(self) -> History:
        frames = [frame for frame in self._frames if frame.time < self._state.time]
        frames.append(self._state)
        fields = {
            "temperature": np.array([frame.temperature for frame in frames]),
            "log_damage": np.array([frame.log_damage for frame in frames]),
        }
        return History(np.array([frame.time for frame in frames]), fields)
