"""Fitting one output's predictor to a study's runs, and testing it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from sutura.arrays import Array, Columns
from sutura.errors import located
from sutura.outputs import Output
from sutura.parameters import Values
from sutura.study.runs.ledger import Run
from sutura.study.runs.tasks import derivatives_of
from sutura.study.spec.inputs import categories_of, is_categorical
from sutura.study.study_runs import StudyRuns
from sutura.study.training.stacking import Incomparable, stack
from sutura.surrogates.censoring import UNBOUNDED, bounds_of
from sutura.surrogates.emulator import Emulator
from sutura.surrogates.events import FINISHES, Link, is_binary
from sutura.surrogates.features import Features, offers_for
from sutura.surrogates.kriging import PCAKriging
from sutura.surrogates.morphing import POINTS
from sutura.surrogates.predictor import Predictor
from sutura.surrogates.recipes import Examples, Trainer, Trial
from sutura.surrogates.selection import best_trial
from sutura.surrogates.validation import Validation, normalised_error, validate
from sutura.uncertainty import Accuracy
from sutura.uq.distributions import Continuous

_ENOUGH_TO_JUDGE = 20  # Validation runs that can speak for a surrogate by themselves
_SHORT_VECTOR = 20  # The most entries of a vector that is never truncated
_TRUNCATION_RUNS = 200  # Enough to estimate the error of truncation


@dataclass(frozen=True)
class Fit:
    """One output's predictor, and how it did.

    Attributes:
        runs: Those that it was trained on.
        held_out: Whether it was validated on other runs, or else by leaving each one out.
        truncation: The mean relative error that dropping components causes by itself.
    """

    predictor: Predictor
    runs: list[Run]
    held_out: bool
    validation: Validation
    truncation: float

    @property
    def output(self) -> Output:
        return self.predictor.output

    @property
    def accuracy(self) -> Accuracy:
        assert self.predictor.error is not None
        return Accuracy(self.predictor.error, len(self.runs))

    @property
    def components(self) -> int:
        """How many principal components it keeps. An output that never varies has none."""
        return len(self.predictor.emulator.basis.modes)


class Fitter:
    """Fits predictors to the runs that a study has so far.

    Args:
        further: Other runs to learn from, done or failed, such as those that checked a finding.

    Attributes:
        training: The runs to learn from.
        held_out: The runs to test on.
        domain: The first training run's. The other runs' curves and fields are put on it.
        choices: For each categorical input, its values.
        notes: On what the fits so far could not use.
    """

    def __init__(self, runs: StudyRuns, further: Sequence[Run] = ()) -> None:
        self._runs = runs
        self._plan = runs.plan
        self.further = further
        self.notes: list[str] = []
        tried = {run.key: run for run in (*runs.with_role("design", "learning"), *further)}
        self._tried = list(tried.values())
        self.training = [run for run in self._tried if run.done]
        trained_on = {run.key for run in self.training}
        self.held_out = [run for run in runs.done("validation") if run.key not in trained_on]
        self.domain = runs.domain(self.training[0])
        self.choices = {
            name: categories_of(distribution)
            for name, distribution in self._plan.inputs.items()
            if is_categorical(distribution)
        }

    def fit(
        self, output: Output, variance: float | None, align: bool = True, with_cheap: bool = True
    ) -> Fit:
        """Train a predictor, and validate it.

        Args:
            variance: The share of variance to keep. By default, the emulator chooses.
            align: Shift a curve's landmarks to the same places in every run, if it has any.
            with_cheap: Learn from any runs of a cheaper level too.
        """
        training, held_out = self._runs_for(output)
        values = stack(self._runs.ledger, [*training, *held_out], output, self.domain)
        runs = Examples(self._parameters_of([*training, *held_out]), values)
        examples = runs[: len(training)]
        has_derivatives = self._plan.spec.sampling.derivatives and not self.further
        trainer = Trainer(
            output,
            examples,
            self.domain,
            bounds=bounds_of(output, values, self._never_repeat(runs.columns)),
            new_emulator=partial(self._emulator_for, output, values.shape[1:], variance),
            align=align,
            gridded=self._gridded(examples.columns),
            slopes=partial(self._slopes, training, output) if has_derivatives else None,
            cheap=self._cheap_examples(output, values) if with_cheap else None,
        )
        with located(output.name):
            trial = best_trial(trainer, self._offers_for(output, runs.columns))

        predictor = trial.predictor
        if held_out:
            tested = runs[len(training) :]
            X, normalisation = predictor.encode(tested.columns, self.domain)
            Y, sd_of_Y = predictor.emulator.posterior(X, return_std=True)
            mean, sd = predictor.restore_with_sd(Y, sd_of_Y, normalisation)
            error = _held_out_error(trial, tested.values, mean, every=values)
            predictor = _with_held_out_error(predictor, error, len(held_out))
        else:
            tested = examples
            mean, sd = predictor.restore_with_sd(trial.mean, trial.sd, trial.normalisation)
        validation = validate(tested.values, mean, sd)
        return Fit(
            predictor,
            training,
            held_out=bool(held_out),
            validation=validation,
            truncation=self._truncation(predictor, tested[:_TRUNCATION_RUNS]),
        )

    def _cheap_examples(self, output: Output, costly: Array) -> Examples | None:
        """None if there are too few, or the output does not mean the same at both levels."""
        runs = [
            run for run in self._runs.done("cheap") if not output.given or run.scalars[output.given]
        ]
        if (
            len(runs) <= len(self.training)
            or output.event
            or is_binary(costly)
            or output.name == POINTS
        ):
            return None
        try:
            values = stack(self._runs.ledger, runs, output, self.domain, any_mesh=True)
            if values.shape[1:] != costly.shape[1:]:
                raise Incomparable(f"{output.name} has another length at the cheap level.")
        except Incomparable as error:
            self.notes.append(f"The cheap runs are left out of one output: {error}")
            return None
        return Examples(self._parameters_of(runs), values)

    def fit_finishing(self) -> Predictor | None:
        """A predictor of whether a run succeeds. None if every run has."""
        tried = [*self._tried, *self._runs.with_role("validation")]
        finished = np.array([run.done for run in tried], dtype=float)
        if finished.all():
            return None
        output = Output(FINISHES, event=True)
        examples = Examples(self._parameters_of(tried), finished)
        new_emulator = partial(self._emulator_for, output, shape=(), variance=None)
        trainer = Trainer(output, examples, self.domain, UNBOUNDED, new_emulator)
        predictor = best_trial(trainer, self._offers_for(output, examples.columns)).predictor
        assert predictor.error is not None
        if Accuracy(predictor.error, len(tried)).explains_something:
            return predictor
        # As far as the runs show, they fail by chance. Any region would be an invented one.
        return replace(predictor, link=Link.constant(finished.mean()))

    def _truncation(self, predictor: Predictor, tested: Examples) -> float:
        if predictor.shape == ():
            return 0.0
        _, normalisation = predictor.encode(tested.columns, self.domain)
        scaled = normalisation.apply(tested.values.reshape(len(tested), -1))
        return predictor.emulator.basis.truncation_error(predictor.warp.apply(scaled))

    def _gridded(self, columns: Columns) -> list[Array]:
        """The columns of continuous inputs at whose every level there are several runs."""
        inputs = self._plan.inputs
        continuous = [columns[name] for name in inputs if isinstance(inputs[name], Continuous)]
        distinct_runs = np.unique(np.transpose(continuous), axis=0)
        return [each for each in continuous if len(np.unique(each)) <= len(distinct_runs) / 2]

    def _never_repeat(self, columns: Columns) -> bool:
        """Whether each input takes another value in every run."""
        inputs = [columns[name] for name in self._plan.inputs]
        return not self.choices and all(len(np.unique(each)) == len(each) for each in inputs)

    def leave_one_out(self, fit: Fit) -> tuple[Array, Array]:
        """An output in the runs that it was trained on, and each as predicted from the others."""
        predictor = fit.predictor
        solved = stack(self._runs.ledger, fit.runs, fit.output, self.domain)
        _, normalisation = predictor.encode(self._parameters_of(fit.runs), self.domain)
        left_out, _ = predictor.emulator.leave_one_out()
        return solved, predictor.restore(left_out, normalisation)

    def _runs_for(self, output: Output) -> tuple[list[Run], list[Run]]:
        """The training and the held-out runs: of an output `given` an event, those that have it."""
        if not output.given:
            return self.training, self.held_out
        training = [run for run in self.training if run.scalars[output.given]]
        held_out = [run for run in self.held_out if run.scalars[output.given]]
        if len(training) < min(len(self.training), len(self._plan.inputs) + 2):
            raise Incomparable(
                f"{output.name} needs runs in which {output.given} is 1, and only "
                f"{len(training)} are."
            )
        return training, held_out

    def _parameters_of(self, runs: Sequence[Run]) -> Columns:
        """A column for each input, and a single value for each parameter that is held fixed."""
        fixed: Values = self.training[0].parameters
        return {**fixed, **self._runs.inputs_of(runs)}

    def _offers_for(self, output: Output, columns: Columns) -> list[Features]:
        plan = self._plan
        inputs = {name: plan.model.parameter(name) for name in plan.inputs}
        logarithmic = [
            name for name, entry in plan.spec.inputs.items() if entry.loguniform or entry.lognormal
        ]
        return offers_for(output, inputs, self.choices, logarithmic, columns)

    def _emulator_for(
        self, output: Output, shape: tuple[int, ...], variance: float | None
    ) -> Emulator:
        """An untrained emulator. This is the one place that chooses its kind."""
        settings = self._plan.spec.surrogate_settings
        if output.kind == "vector" and math.prod(shape) <= _SHORT_VECTOR:
            # Its entries may differ widely in size, and each matters.
            return PCAKriging(settings.kernel, variance=1, standardise=True)
        return PCAKriging(settings.kernel, variance, settings.standardise)

    def _slopes(
        self, runs: list[Run], output: Output, features: Features, Y: Array
    ) -> tuple[Array, Array]:
        """The changes in X and in Y when each input is nudged, as runs × inputs × entries.

        Y is the output y over its scale s, so that dY = (dy − Y ds) / s.
        """
        inputs = self._plan.inputs
        columns = self._parameters_of(runs)
        X, scale = features(columns)
        derivatives = self._derivatives_of(output, runs).reshape(len(runs), len(inputs), -1)

        dX = []
        dY = derivatives  # Overwritten input by input, since a field's are large.
        for index, name in enumerate(inputs):
            parameter = self._plan.model.parameter(name)
            steps = np.array([parameter.nudge(value) for value in columns[name]])
            nudged_X, nudged_scale = features({**columns, name: columns[name] + steps})
            dX.append(nudged_X - X)
            dy = steps[:, None] * derivatives[:, index]
            ds = (nudged_scale - scale)[:, None]
            dY[:, index] = (dy - Y * ds) / scale[:, None]
        return np.stack(dX, axis=1), dY

    def _derivatives_of(self, output: Output, runs: Sequence[Run]) -> Array:
        name = derivatives_of(output.name)
        return np.array([values[name] for values in self._runs.ledger.outputs(runs, only=name)])


def _with_held_out_error(predictor: Predictor, error: float, held_out: int) -> Predictor:
    """Enough validation runs speak for it by themselves. A few can only show it to be worse."""
    assert predictor.error is not None
    if held_out < _ENOUGH_TO_JUDGE:
        error = max(error, predictor.error)
    return replace(predictor, error=error)


def _held_out_error(trial: Trial, tested: Array, predicted: Array, every: Array) -> float:
    """Over the spread of every run, since that of a few can be next to nothing."""
    error = normalised_error(tested, predicted, spread_of=every)
    warp = trial.recipe.warp
    if warp.kind == "linear" or (warp.kind == "log" and every.min() <= 0):
        return error
    # As in `error_of`: or else the one or two largest runs would decide.
    return min(error, normalised_error(*map(warp.apply, (tested, predicted, every))))
