"""A study's surrogate: a predictor for each output that is wanted, joined into one model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sutura.errors import InputError, RunFailed
from sutura.outputs import Output
from sutura.parameters import Values
from sutura.study.runs.ledger import Run
from sutura.study.study_runs import StudyRuns
from sutura.study.training.fitting import Fit, Fitter
from sutura.study.training.requirements import WantedOutputs, check_training_size
from sutura.study.training.stacking import Incomparable
from sutura.surrogates.events import FINISHES
from sutura.surrogates.model import Surrogate, suppositions
from sutura.surrogates.morphing import POINTS


@dataclass(frozen=True)
class Trained:
    """A surrogate, and how it was made.

    Attributes:
        fits: By output.
        fitter: Fits the same runs again, in other ways.
        notes: What a reader of its predictions must know.
    """

    surrogate: Surrogate
    fits: Mapping[str, Fit]
    fitter: Fitter
    notes: Sequence[str]


def train(runs: StudyRuns, wanted: WantedOutputs) -> Trained:
    """Fit and validate the wanted outputs, on the runs that succeeded."""
    _require_enough(runs)
    fitter = Fitter(runs)
    _require_every_choice(runs, fitter)

    fits = {}
    notes = []
    for output in _outputs_to_fit(runs, wanted):
        try:
            fits[output.name] = fitter.fit(output, runs.plan.spec.surrogate_settings.variance)
        except Incomparable as error:
            if output.name in wanted.required:
                raise
            notes.append(f"The surrogate leaves out an output: {error}")
    if not fits:
        raise InputError(f"no output can have a surrogate. {notes[0]}")

    surrogate = _surrogate_of(runs, fitter, fits)
    return Trained(
        surrogate, fits, fitter, [*notes, *fitter.notes, *suppositions(surrogate.outputs)]
    )


def retrained(
    trained: Trained, runs: StudyRuns, further: Sequence[Run], outputs: Sequence[str]
) -> Trained:
    """With some outputs, and where runs fail, learnt from further runs too.

    An analysis makes such a surrogate for itself. The study's own stays that of its design.
    """
    fitter = Fitter(runs, [*trained.fitter.further, *further])
    fits = dict(trained.fits)
    for name in outputs:
        fits[name] = fitter.fit(fits[name].output, runs.plan.spec.surrogate_settings.variance)
    return Trained(_surrogate_of(runs, fitter, fits), fits, fitter, trained.notes)


def _require_enough(runs: StudyRuns) -> None:
    try:
        check_training_size(len(runs.done("design", "learning")), len(runs.plan.inputs))
    except InputError as error:
        # Gaps in a user's table are bad input. Runs that Sutura could not finish are a failure.
        kind = InputError if runs.plan.spec.data else RunFailed
        raise kind(f"without the failed runs, {error}") from None


def _require_every_choice(runs: StudyRuns, fitter: Fitter) -> None:
    """An option that was tried and always failed is no obstacle: the surrogate learns that."""
    tried = runs.with_role("design", "learning")
    for name, choices in fitter.choices.items():
        taken = [run.parameters[name] for run in tried]
        for choice in choices:
            if choice not in taken:
                raise RunFailed(f"no run has {name} = {choice}, to train on.")


def _outputs_to_fit(runs: StudyRuns, wanted: WantedOutputs) -> list[Output]:
    """The wanted outputs, after any events that they suppose."""
    declared = runs.outputs
    events = [declared[name].given for name in wanted.names if declared[name].given]
    return [declared[name] for name in dict.fromkeys([*events, *wanted.names])]


def _surrogate_of(runs: StudyRuns, fitter: Fitter, fits: Mapping[str, Fit]) -> Surrogate:
    plan = runs.plan
    predictors = {name: fit.predictor for name, fit in fits.items()}
    kinds = {fit.output.kind for fit in fits.values()}
    if "field" in kinds and _mesh_moves(runs, fitter):
        # The nodes' positions are then one more field to predict.
        predictors[POINTS] = fitter.fit(Output(POINTS, "field"), variance=None).predictor
    if finishing := fitter.fit_finishing():
        predictors[FINISHES] = finishing

    ranges = {name: plan.inputs[name].range for name in plan.inputs if name not in fitter.choices}
    surrogate = Surrogate(
        plan.model.name,
        plan.model.parameters,
        defaults=_defaults(runs, fitter),
        ranges=ranges,
        choices=fitter.choices,
        predictors=predictors,
        domain=fitter.domain if kinds & {"field", "curve", "image"} else runs.abscissae,
    )
    surrogate.original = plan.model
    return surrogate


def _mesh_moves(runs: StudyRuns, fitter: Fitter) -> bool:
    meshes = (runs.ledger.domain(run)["points"] for run in fitter.training)
    return not all(np.array_equal(points, fitter.domain["points"]) for points in meshes)


def _defaults(runs: StudyRuns, fitter: Fitter) -> Values:
    """An input takes the model's default if the study covers that, or else its own median."""
    plan = runs.plan
    defaults = dict(fitter.training[0].parameters)
    for name, median in plan.inputs.medians().items():
        default = plan.model.parameter(name).default
        if name in fitter.choices:
            covered = default in fitter.choices[name]
        else:
            low, high = plan.inputs[name].range
            covered = isinstance(default, int | float) and low <= default <= high
        defaults[name] = default if covered else median
    return defaults
