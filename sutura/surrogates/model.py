"""A fitted surrogate as a model, called just as the one that it stands in for."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sutura.arrays import Array, Columns, as_column
from sutura.errors import InputError, require_known, unknown
from sutura.model import Model, Result
from sutura.outputs import Domain, Output, Solution
from sutura.parameters import Parameter, Values, with_unit
from sutura.surrogates.events import FINISHES
from sutura.surrogates.morphing import POINTS
from sutura.surrogates.normalisation import Normalisation
from sutura.surrogates.predictor import Predictor
from sutura.surrogates.uncertainty import PredictorUncertainty
from sutura.uncertainty import Uncertainty

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_HARDLY_FINISHES = 0.15  # A probability, below which a call is refused


class Surrogate(Model):
    """Predicts outputs, each with its standard deviation, within the ranges it was trained on.

    Attributes:
        fixed: The default of every parameter. Those that are not inputs can take no other value.
        ranges: For each numeric input, its ends.
        choices: For each other input, its values.
        predictors: One for each output. If the mesh differs between runs, there is one for its
            nodes, and if any run failed, one for whether a run finishes.
        original: The model it stands in for, if that is at hand, for its pictures and advice.
    """

    def __init__(
        self,
        name: str,
        parameters: Mapping[str, Parameter],
        defaults: Values,
        ranges: Mapping[str, tuple[float, float]],
        choices: Mapping[str, list[Any]],
        predictors: Mapping[str, Predictor],
        domain: Domain,
    ) -> None:
        self.name = name
        self.parameters = parameters
        self.fixed = defaults
        self.ranges = ranges
        self.choices = choices
        self.predictors = predictors
        self.domain = domain
        self.outputs = {
            key: each.output for key, each in predictors.items() if key not in (POINTS, FINISHES)
        }
        self.original: Model | None = None

    def __call__(self, /, extrapolate: bool = False, **given: Any) -> Result:
        """Predict. Inputs outside their ranges, or where runs fail, need `extrapolate`."""
        values = self.admit(self.read(given), extrapolate)
        if not extrapolate:
            self.require_finishing(self.one_run(values))
        return self.run(values)

    def require_finishing(self, columns: Columns) -> None:
        """Refuse any inputs at which the study's runs would hardly finish."""
        finishing = self.finishing(columns)
        if finishing is None or finishing.min() >= _HARDLY_FINISHES:
            return
        worst = finishing.argmin()
        where = ", ".join(f"{name} = {self._shown(name, columns[name][worst])}" for name in columns)
        raise InputError(
            f"the study's runs failed at such inputs as {where}: one finishes there with a "
            f"probability of {finishing[worst]:.0%}. Use --extrapolate (in Python, "
            "extrapolate=True) for a guess from the runs elsewhere."
        )

    def one_run(self, values: Values) -> Columns:
        """The inputs among some values, as columns."""
        return {name: as_column([values[name]]) for name in (*self.ranges, *self.choices)}

    def fix(self, given: Mapping[str, Any]) -> None:
        """Replace the defaults of some inputs. What the study held fixed cannot be changed."""
        self.fixed = self.settle(given)

    def settle(self, given: Mapping[str, Any]) -> Values:
        return self.admit(self.read(given))

    def read(self, given: Mapping[str, Any]) -> Values:
        """Only the original can read a table, such as a pattern. `admit` then compares it."""
        tables = {name: value for name, value in given.items() if isinstance(value, Mapping)}
        others = {name: value for name, value in given.items() if name not in tables}
        require_known("parameter", tables, self.parameters)
        if tables and self.original:
            tables = self.original.read(tables)
        return super().read(others) | tables

    def admit(self, given: Values, extrapolate: bool = False) -> Values:
        """Complete the values, and refuse any that the training runs say nothing about."""
        for name, value in given.items():
            if name in self.ranges:
                self._check_range(name, value, extrapolate)
            elif name in self.choices:
                if value not in self.choices[name]:
                    raise unknown(f"{name} in this study,", value, map(str, self.choices[name]))
            elif value != self.fixed[name]:
                raise InputError(
                    f"{name} is {self._shown(name, value)}, but the study held it at "
                    f"{self._shown(name, self.fixed[name])}. Vary it in [inputs]."
                )
        return self.fixed | given

    def _check_range(self, name: str, value: Any, extrapolate: bool) -> None:
        parameter = self.parameters[name]
        low, high = self.ranges[name]
        number = parameter.number(value)
        if parameter.period and not low <= number <= high:
            number = low + (number - low) % parameter.period
        if not (extrapolate or low <= number <= high):
            raise InputError(
                f"{name} is {self._shown(name, value)}, outside the study's range of {low:.6g} to "
                f"{high:.6g}. Use --extrapolate (in Python, extrapolate=True) for an unvalidated "
                "answer."
            )

    def _shown(self, name: str, value: Any) -> str:
        return with_unit(value, self.parameters[name].unit, digits=8)

    def solve(self, values: Values) -> Solution:
        one_run = self.one_run(values)
        means = {}
        sds = {}
        for name in self.outputs:
            (mean,), (sd,) = self.batch_with_sd(one_run, name)
            means[name] = mean
            sds[name] = sd if sd.ndim else float(sd)
        domain = dict(self.domain)
        if POINTS in self.predictors:
            domain["points"] = self.batch(one_run, POINTS)[0]
        return Solution(means, domain, sds)

    def batch(self, columns: Columns, output: str) -> Array:
        """One output for many runs, stacked. Unlike a call, this does not check the ranges."""
        predictor, X, normalisation = self.encode(columns, output)
        return predictor.restore(predictor.emulator.posterior(X), normalisation)

    def batch_with_sd(self, columns: Columns, output: str) -> tuple[Array, Array]:
        """What `batch` returns, and its standard deviation."""
        predictor, X, normalisation = self.encode(columns, output)
        mean, sd = predictor.emulator.posterior(X, return_std=True)
        return predictor.restore_with_sd(mean, sd, normalisation)

    def draws(self, columns: Columns, output: str, count: int, seed: int) -> Array:
        """Functions that the training runs cannot tell apart: count × runs × entries."""
        return self.uncertainty(output).draws(columns, count, seed)

    def uncertainty(self, output: str) -> Uncertainty:
        predictor = self._predictor(output)
        encode = partial(self._encode_for, predictor)
        return PredictorUncertainty(predictor, encode, mesh_moves=POINTS in self.predictors)

    def finishing(self, columns: Columns) -> Array | None:
        return self.batch(columns, FINISHES) if FINISHES in self.predictors else None

    def encode(self, columns: Columns, output: str) -> tuple[Predictor, Array, Normalisation]:
        """An output's predictor, with the features and the normalisation of each run."""
        predictor = self._predictor(output)
        return predictor, *self._encode_for(predictor, columns)

    def _predictor(self, output: str) -> Predictor:
        if output not in self.predictors:
            raise unknown("output of the surrogate,", output, self.predictors)
        return self.predictors[output]

    def _encode_for(self, predictor: Predictor, columns: Columns) -> tuple[Array, Normalisation]:
        """An input that the columns leave out takes its default in every run."""
        runs = len(next(iter(columns.values())))
        left_out = {
            name: as_column([self.fixed[name]]).repeat(runs)
            for name in (*self.ranges, *self.choices)
            if name not in columns
        }
        return predictor.encode({**self.fixed, **left_out, **columns}, self.domain)

    # A surrogate is presented as its original is. Only `export` is not passed on: a procedure's
    # own files can need what only a solve leaves, such as its history.

    @property
    def caveats(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.original.caveats if self.original else ()

    def draw(self, result: Result) -> Figure | None:
        return self.original.draw(result) if self.original else None

    def draw_field(self, result: Result, name: str, ax: Any, zoom: float) -> None:
        if self.original and result.domain:
            self.original.draw_field(result, name, ax, zoom)
        else:
            super().draw_field(result, name, ax, zoom)

    def draw_plan(self, result: Result) -> Figure | None:
        # A surrogate of single numbers keeps no domain, and so has no set-up to draw.
        return self.original.draw_plan(result) if self.original and result.domain else None

    def draw_quantiles(
        self, result: Result, quantiles: Mapping[str, Mapping[float, Any]]
    ) -> Figure | None:
        if self.original and result.domain:
            return self.original.draw_quantiles(result, quantiles)
        return None

    def export_mesh(self, values: Values, folder: Path) -> None:
        if self.original:
            self.original.export_mesh(values, folder)
        else:
            super().export_mesh(values, folder)

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        return self.original.advise(values, chosen) if self.original else None


def suppositions(outputs: Mapping[str, Output]) -> list[str]:
    """What a reader must know of predictions that hold only if an event happens."""
    conditional_on: dict[str, list[str]] = {}
    for name, output in outputs.items():
        if output.given:
            conditional_on.setdefault(output.given, []).append(name)
    return [
        f"The surrogate gives {event} as a probability, and predicts these supposing that it is 1: "
        f"{', '.join(names)}."
        for event, names in conditional_on.items()
    ]
