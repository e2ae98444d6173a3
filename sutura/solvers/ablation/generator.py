"""The generator: what voltage it applies, given the hottest temperature in the tissue."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from scipy.optimize import brentq

from sutura.errors import RunFailed
from sutura.model import Array
from sutura.parameters import Values

_SWING, _RUNAWAY = 2.0, 100.0  # K from the target


@dataclass(frozen=True)
class Setting:
    """The generator at one instant: its rms voltage, its error, and the error's integral."""

    voltage: float
    error: float = 0.0
    integral: float = 0.0


class Generator(Protocol):
    def start(self, peak: float) -> Setting: ...

    def advance(self, last: Setting, seconds: float, peak_at: Callable[[float], float]) -> Setting:
        """The setting after a step, at whose end the peak temperature depends on the voltage."""

    def check(self, peaks: Array) -> None:
        """Raise `RunFailed` if the course of the peak temperature shows a loss of control."""


@dataclass(frozen=True)
class Steady:
    """A constant voltage. The impedance is constant, so this is also a constant power."""

    voltage: float

    def start(self, peak: float) -> Setting:
        return Setting(self.voltage)

    def advance(self, last: Setting, seconds: float, peak_at: Callable[[float], float]) -> Setting:
        return last

    def check(self, peaks: Array) -> None:
        pass


@dataclass(frozen=True)
class Thermostat:
    """U = Kp e + Ki ∫e dt, where e is the target less the peak temperature, and 0 ≤ U ≤ ceiling."""

    target: float
    proportional_gain: float
    integral_gain: float
    ceiling: float

    def start(self, peak: float) -> Setting:
        return self._respond(Setting(0), 0, peak)

    def advance(self, last: Setting, seconds: float, peak_at: Callable[[float], float]) -> Setting:
        """Implicit, so that any oscillation is the controller's own and not the time step's."""

        def demand(voltage: float) -> Setting:
            return self._respond(last, seconds, peak_at(voltage))

        most = demand(0).voltage + 1
        while demand(most).voltage > most:
            most *= 2
        return demand(
            brentq(lambda voltage: demand(voltage).voltage - voltage, 0, most, xtol=1e-13)
        )

    def _respond(self, last: Setting, seconds: float, peak: float) -> Setting:
        error = self.target - peak
        integral = last.integral + seconds * (last.error + error) / 2
        proportional = self.proportional_gain * error
        if self.integral_gain > 0:
            # Wound up against the power limit, the integral would cause a large overshoot later.
            integral = min(integral, max(self.ceiling - proportional, 0) / self.integral_gain)
        voltage = min(max(proportional + self.integral_gain * integral, 0), self.ceiling)
        return Setting(voltage, error, integral)

    def check(self, peaks: Array) -> None:
        """Unstable means running away, or overshooting again by half as much as the time before."""
        excess = peaks - self.target
        spells = np.split(excess, np.flatnonzero(np.diff(excess > 0)) + 1)
        overshoots = [spell.max() for spell in spells if spell[0] > 0]
        ringing = len(overshoots) > 2 and overshoots[-1] > max(_SWING, 0.5 * overshoots[-2])
        if ringing or excess.max() > _RUNAWAY:
            raise RunFailed(
                f"the controller is unstable: the peak {'rings' if ringing else 'runs'} "
                f"up to {peaks.max():.0f} °C, for a target of {self.target:g} °C. "
                "Lower integral_gain, or set power_limit."
            )


def generator_for(values: Values, impedance: float) -> Generator:
    limit = values["power_limit"]
    ceiling = math.inf if limit is None else math.sqrt(limit * impedance)
    if values["control"] == "temperature":
        gains = values["proportional_gain"], values["integral_gain"]
        return Thermostat(values["target_temperature"], *gains, ceiling)
    by_power = values["control"] == "power"
    wanted = math.sqrt(values["set_power"] * impedance) if by_power else values["set_voltage"]
    return Steady(min(wanted, ceiling))
