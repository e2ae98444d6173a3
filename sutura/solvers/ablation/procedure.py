"""The procedure in time: heating with a cooled electrode, then a spell with everything off."""

from dataclasses import dataclass

import numpy as np

from sutura.geometry.contours import highest_cells, sample
from sutura.model import Array
from sutura.parameters import Values
from sutura.solvers.ablation.damage import Arrhenius
from sutura.solvers.ablation.fields import Bioheat
from sutura.solvers.ablation.generator import Generator, Setting
from sutura.solvers.ablation.stepping import Stepper

UNDAMAGED = -60.0  # ln Ω


@dataclass(frozen=True)
class State:
    time: float
    temperature: Array
    peak: float
    log_damage: Array
    log_stasis: Array
    setting: Setting


class Procedure:
    """Args:
    heating: The nodal heat input for one volt.
    tolerance: Of the time steps, in kelvin.
    """

    def __init__(
        self,
        bioheat: Bioheat,
        heating: Array,
        generator: Generator,
        values: Values,
        tolerance: float,
    ) -> None:
        self.bioheat, self.block, self.heating = bioheat, bioheat.block, heating
        self.generator, self.values, self.tolerance = generator, values, tolerance
        self.damage = Arrhenius(values["damage_frequency"], values["damage_energy"])
        self.stasis = {
            "stasis": Arrhenius(values["stasis_frequency"], values["stasis_energy"]),
            "survival": self.damage,
            "constant": None,
        }[values["perfusion_law"]]

    def heat(self) -> list[State]:
        block, body = self.block, self.values["body_temperature"]
        cooled = {
            "whole": np.concatenate([block.active, block.shaft]),
            "active": block.active,
            "none": block.active[:0],
        }[self.values["cooling"]]
        temperature = np.full(len(block.points), body)
        temperature[cooled] = self.values["coolant_temperature"]
        temperature[block.outer] = body
        none = np.full(len(block.points), UNDAMAGED)
        start = State(0, temperature, body, none, none, self.generator.start(body))
        return self._phase(start, self.values["duration"], np.append(cooled, block.outer), True)

    def cool(self, heated: State) -> list[State]:
        """Heat flows back to the electrode, and kills the sleeve of tissue that it kept cool."""
        return self._phase(heated, self.values["cooldown"], self.block.outer, False)[1:]

    def _phase(self, start: State, duration: float, held: Array, powered: bool) -> list[State]:
        states = [start]
        if duration == 0:
            return states
        # A brief heating ends while the lesion grows fast, which magnifies any error in time.
        brevity = np.clip((duration / 500) ** 2, 0.02, 1) if powered else 0.5
        tolerance = self.tolerance * brevity
        stepper = Stepper(start.temperature, duration, tolerance, self.values["time_step"])
        while not stepper.finished:
            predicted = stepper.predict()
            state = self._step(states[-1], stepper, predicted, held, powered)
            expected = sample(predicted, highest_cells(predicted, self.block.heated)).max()
            typical = np.sqrt(np.mean((state.temperature - predicted) ** 2))
            # The hottest point drives the controller, so it counts as much as all the others.
            gap = np.hypot(typical, (state.peak - expected) / 2)
            if stepper.accept(state.temperature, float(gap)):
                states.append(state)
                if powered:
                    self.generator.check(np.array([state.peak for state in states]))
        return states

    def _step(
        self, last: State, stepper: Stepper, predicted: Array, held: Array, powered: bool
    ) -> State:
        seconds = stepper.step

        def stasis_at(temperature: Array) -> Array:
            if self.stasis is None:
                return last.log_stasis
            return self.stasis.advance(last.log_stasis, last.temperature, temperature, seconds)

        heating = self.heating if powered else None
        unheated, per_square_volt = self.bioheat.step(
            predicted, *stepper.rate(predicted), stasis_at(predicted), held, heating
        )
        # The temperature is linear in U², so the controller's equation needs no more solves.
        # Beside the shaft, the first chill makes coarse cells overshoot, which is no real heat.
        guess = unheated + last.setting.voltage**2 * per_square_volt
        hot = highest_cells(guess, self.block.heated)
        base, slope = sample(unheated, hot), sample(per_square_volt, hot)

        def peak_at(voltage: float) -> float:
            return float((base + voltage**2 * slope).max())

        setting = self.generator.advance(last.setting, seconds, peak_at) if powered else Setting(0)
        temperature = unheated + setting.voltage**2 * per_square_volt
        log_damage = self.damage.advance(last.log_damage, last.temperature, temperature, seconds)
        peak = peak_at(setting.voltage)
        return State(
            last.time + seconds, temperature, peak, log_damage, stasis_at(temperature), setting
        )
