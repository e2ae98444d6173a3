"""A fitted surrogate as a model, called just as the one it stands in for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from sutura.errors import InputError, unknown
from sutura.model import Array, Columns, Domain, Model, Output, Result, Solution, as_column
from sutura.parameters import Parameter, Values, with_unit
from sutura.surrogates.features import Features
from sutura.surrogates.kriging import PCAKriging

if TYPE_CHECKING:
    from matplotlib.figure import Figure


@dataclass(frozen=True)
class Emulator:
    """The surrogate of one output."""

    output: Output
    features: Features
    kriging: PCAKriging
    shape: tuple[int, ...]

    def restore(self, flat: Array, scale: Array) -> Array:
        """From the estimator's columns back to the output's shape and scale."""
        flat = flat * scale[:, None] if self.features.scale else flat
        return flat.reshape(*flat.shape[:-1], *self.shape)


class Surrogate(Model):
    """Predicts outputs, each with its standard deviation, within the ranges it was trained on.

    Attributes:
        defaults: A value for every parameter. Those that are not inputs can take no other.
        ranges: For each numeric input, its ends.
        choices: For each other input, its values.
        original: The model it stands in for, if that is at hand, to draw the pictures.
    """

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Parameter],
        defaults: Values,
        ranges: Mapping[str, tuple[float, float]],
        choices: Mapping[str, list[Any]],
        emulators: Mapping[str, Emulator],
        domain: Domain,
    ) -> None:
        self.name, self.parameters, self.fixed = name, parameters, defaults
        self.ranges, self.choices = ranges, choices
        self.emulators, self.domain = emulators, domain
        self.outputs = {name: emulator.output for name, emulator in emulators.items()}
        self.original: Model | None = None

    def __call__(self, /, extrapolate: bool = False, **given: Any) -> Result:
        """Predict. Inputs outside their ranges are refused, unless `extrapolate` is set."""
        return self.run(self.admit(self.read(given), extrapolate))

    def admit(self, given: Values, extrapolate: bool = False) -> Values:
        """Complete the values, and refuse any that the training runs say nothing about."""
        for name, value in given.items():
            parameter = self.parameters[name]
            shown = f"{name} is {with_unit(value, parameter.unit, digits=8)}"
            if name in self.ranges:
                low, high = self.ranges[name]
                value = parameter.number(value)
                if parameter.period and not low <= value <= high:
                    value = low + (value - low) % parameter.period
                if not (extrapolate or low <= value <= high):
                    raise InputError(
                        f"{shown}, outside the study's range of {low:.6g} to {high:.6g}. Use "
                        "--extrapolate (in Python, extrapolate=True) for an unvalidated answer."
                    )
            elif name in self.choices:
                if value not in self.choices[name]:
                    raise unknown(f"{name} in this study,", value, map(str, self.choices[name]))
            elif value != self.fixed[name]:
                held = with_unit(self.fixed[name], parameter.unit, digits=8)
                raise InputError(f"{shown}, but the study held it at {held}. Vary it in [inputs].")
        return self.fixed | given

    def solve(self, values: Values) -> Solution:
        columns = {name: as_column([values[name]]) for name in (*self.ranges, *self.choices)}
        outputs, sd = {}, {}
        for name in self.outputs:
            (outputs[name],), (spread,) = self.batch_with_sd(columns, name)
            sd[name] = spread if spread.ndim else float(spread)
        return Solution(outputs, self.domain, sd)

    def batch(self, columns: Columns, output: str) -> Array:
        """Unlike a call, this does not check the ranges."""
        emulator, X, scale = self.encode(columns, output)
        return emulator.restore(emulator.kriging.posterior(X), scale)

    def batch_with_sd(self, columns: Columns, output: str) -> tuple[Array, Array]:
        emulator, X, scale = self.encode(columns, output)
        mean, sd = emulator.kriging.posterior(X, return_std=True)
        return emulator.restore(mean, scale), emulator.restore(sd, np.abs(scale))

    def draws(self, columns: Columns, output: str, count: int, seed: int) -> Array:
        """Functions that the training runs cannot tell apart: count × runs × entries."""
        emulator, X, scale = self.encode(columns, output)
        return emulator.kriging.sample_y(X, count, seed) * scale[:, None]

    def encode(self, columns: Columns, output: str) -> tuple[Emulator, Array, Array]:
        """An output's emulator, with the features and scale of each run."""
        if output not in self.emulators:
            raise unknown("output of the surrogate,", output, self.emulators)
        runs = len(next(iter(columns.values())))
        varied = (*self.ranges, *self.choices)
        defaults = {
            name: as_column([self.fixed[name]]).repeat(runs)
            for name in varied
            if name not in columns
        }
        return self.emulators[output], *self.emulators[output].features(
            {**self.fixed, **defaults, **columns}
        )

    def draw(self, result: Result) -> Figure | None:
        return self.original.draw(result) if self.original else None

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        return self.original.advise(values, chosen) if self.original else None
