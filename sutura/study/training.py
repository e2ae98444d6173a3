"""Fitting and validating a study's surrogate, from the runs in its ledger."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sutura.errors import InputError, RunFailed, located
from sutura.model import Array, Columns, Output
from sutura.study import schema
from sutura.study.ledger import Ledger, Run
from sutura.study.plan import Plan
from sutura.study.requests import asked_outputs, check_training_size, surrogate_outputs
from sutura.study.runs import derivatives_of
from sutura.surrogates.features import features_for
from sutura.surrogates.kriging import PCAKriging
from sutura.surrogates.model import Emulator, Surrogate
from sutura.surrogates.validation import Validation, validate
from sutura.uq.distributions import Discrete


class Incomparable(InputError):
    """An output does not mean the same thing in every run."""


@dataclass(frozen=True)
class Trained:
    """Attributes:
    held_out: The number of validation runs. With none, validation is by leave-one-out.
    truncation: By output, the mean relative error that dropping components causes by itself.
    """

    surrogate: Surrogate
    runs: list[Run]
    held_out: int
    validations: dict[str, Validation]
    truncation: dict[str, float]
    notes: list[str]


def train(plan: Plan, ledger: Ledger, training: list[Run], held_out: list[Run]) -> Trained:
    try:
        check_training_size(len(training), len(plan.inputs))
    except InputError as error:
        raise (InputError if plan.spec.data else RunFailed)(
            f"without the failed runs, {error}"
        ) from None
    settings = plan.spec.surrogate or schema.Surrogate()
    outputs, domain = ledger.layout(training[0].layout)
    emulators: dict[str, Emulator] = {}
    surrogate = _untrained(plan, training)
    surrogate.emulators = emulators
    validations, truncation, notes = {}, {}, []
    asked = asked_outputs(plan.spec, outputs)
    needed = {
        n for key, names in asked.items() if key != "surrogate" or settings.outputs for n in names
    }
    logarithmic = [name for name, e in plan.spec.inputs.items() if e.loguniform or e.lognormal]

    for name in surrogate_outputs(plan.spec, outputs):
        try:
            values = stack(ledger, [*training, *held_out], outputs[name])
        except Incomparable as error:
            if name in needed:
                raise
            notes.append(f"The surrogate leaves out an output: {error}")
            continue
        inputs = {key: plan.model.parameter(key) for key in plan.inputs}
        features = features_for(outputs[name], inputs, surrogate.choices, logarithmic)
        # A vector's entries may differ widely in size, and each matters: it is never truncated.
        short = outputs[name].kind == "vector" and values[0].size <= 20
        kriging = PCAKriging(
            settings.kernel, 1 if short else settings.variance, settings.standardise or short
        )
        emulator = emulators[name] = Emulator(outputs[name], features, kriging, values.shape[1:])
        with located(name):
            _, X, scale = surrogate.encode(columns_of(plan, [*training, *held_out]), name)
        Y, n = values.reshape(len(values), -1), len(training)
        Y = Y / scale[:, None] if features.scale else Y
        slopes = None
        if plan.spec.sampling.derivatives:
            slopes = _slopes(plan, ledger, training, surrogate, name, Y[:n])
        kriging.fit(X[:n], Y[:n], slopes)
        tested = slice(n, None) if held_out else slice(n)
        mean, sd = kriging.posterior(X[tested], True) if held_out else kriging.leave_one_out()
        mean, sd = emulator.restore(mean, scale[tested]), emulator.restore(sd, abs(scale[tested]))
        validations[name] = validate(values[tested], mean, sd)
        truncation[name] = _truncation_error(kriging, Y[tested][:200])

    if not emulators:
        raise InputError(f"no output can have a surrogate. {notes[0]}")
    surrogate.outputs = {name: emulator.output for name, emulator in emulators.items()}
    if any(output.kind in ("field", "curve") for output in surrogate.outputs.values()):
        surrogate.domain = domain
    return Trained(surrogate, training, len(held_out), validations, truncation, notes)


def columns_of(plan: Plan, runs: Sequence[Run]) -> Columns:
    columns = {}
    for name, distribution in plan.inputs.items():
        words = isinstance(distribution, Discrete) and not distribution.numeric
        values = (run.parameters[name] for run in runs)
        columns[name] = np.fromiter(values, object if words else float, len(runs))
    return columns


def stack(ledger: Ledger, runs: Sequence[Run], output: Output) -> Array:
    """One output of all the runs. Curves are put on the first run's abscissa."""
    name, first = output.name, ledger.layout(runs[0].layout)[1]
    domains = {}
    for digest in {run.layout for run in runs}:
        outputs, domain = ledger.layout(digest)
        if name not in outputs or outputs[name].kind != output.kind:
            raise Incomparable(f"{name} is missing from some runs, or of another kind in them.")
        if output.kind == "field" and not np.array_equal(domain["points"], first["points"]):
            raise Incomparable(f"{name} is not on the same mesh in every run.")
        if output.over in first:
            ends = domain[output.over][[0, -1]], first[output.over][[0, -1]]
            if not np.allclose(*ends, rtol=0, atol=1e-6 * np.ptp(ends[1])):
                raise Incomparable(
                    f"{name} does not span the same {output.over_label} in every run."
                )
            domains[digest] = domain[output.over]
    if output.kind == "scalar":
        return np.array([run.scalars[name] for run in runs])

    stacked = None
    for index, (run, values) in enumerate(zip(runs, ledger.outputs(runs), strict=True)):
        value = values[name]
        if not value.size:
            raise Incomparable(f"{name} is empty.")
        if domains and value.ndim == 1:
            value = np.interp(first[output.over], domains[run.layout], value)
        stacked = np.empty((len(runs), *value.shape)) if stacked is None else stacked
        if value.shape != stacked.shape[1:]:
            raise Incomparable(
                f"{name} has {stacked[0].size} entries in one run and {value.size} in another."
            )
        stacked[index] = value
    assert stacked is not None
    return stacked


def _slopes(
    plan: Plan, ledger: Ledger, runs: list[Run], surrogate: Surrogate, name: str, Y: Array
) -> tuple[Array, Array]:
    """How the features and the scaled output change when each input is nudged."""
    columns = columns_of(plan, runs)
    _, X, scale = surrogate.encode(columns, name)
    rates = np.array([values[derivatives_of(name)] for values in ledger.outputs(runs)])
    dX, dY = [], rates.reshape(len(runs), len(columns), -1)
    for index, (key, column) in enumerate(columns.items()):
        steps = np.array([plan.model.parameter(key).nudge(value) for value in column])
        _, nudged, rescaled = surrogate.encode({**columns, key: column + steps}, name)
        dX.append(nudged - X)
        change = steps[:, None] * dY[:, index] - Y * (rescaled - scale)[:, None]
        dY[:, index] = change / scale[:, None]
    return np.stack(dX, axis=1), dY


def _untrained(plan: Plan, training: list[Run]) -> Surrogate:
    """An input that is not given defaults as in the model, or else to its median."""
    ranges, choices, defaults = {}, {}, dict(training[0].parameters)
    for name, median in plan.inputs.medians().items():
        distribution, default = plan.inputs[name], plan.model.parameter(name).default
        if isinstance(distribution, Discrete) and not distribution.numeric:
            choices[name] = list(distribution.values)
            taken = [run.parameters[name] for run in training]
            for value in distribution.values:
                if value not in taken:
                    raise RunFailed(f"no run with {name} = {value} is done, to train on.")
            fits = default in choices[name]
        else:
            low, high = ranges[name] = distribution.range
            fits = isinstance(default, int | float) and low <= default <= high
        defaults[name] = default if fits else median
    surrogate = Surrogate(plan.model.name, plan.model.parameters, defaults, ranges, choices, {}, {})
    surrogate.original = plan.model
    return surrogate


def _truncation_error(kriging: PCAKriging, Y: Array) -> float:
    """What remains of each run after the best possible combination of the components."""
    basis, _ = np.linalg.qr(kriging.components_.T)
    rest = Y - kriging.mean_
    rest -= (rest @ basis) @ basis.T
    sizes = np.linalg.norm(Y, axis=1)
    return float(np.mean(np.linalg.norm(rest, axis=1) / np.where(sizes > 0, sizes, np.inf)))
