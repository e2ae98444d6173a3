"""Active learning: train, add runs where they help most, and train again."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sutura.arrays import rows_of
from sutura.parameters import Values
from sutura.study.study_runs import StudyRuns
from sutura.study.training.fitting import Fit
from sutura.study.training.requirements import WantedOutputs
from sutura.study.training.trained import Trained, train
from sutura.uq.learning import most_useful


@dataclass(frozen=True)
class LearningStep:
    """The error over the spread of the worst output, after a number of runs."""

    runs: int
    error: float


@dataclass(frozen=True)
class Round:
    """The runs so far, their surrogate, and the steps of active learning that led to it."""

    runs: StudyRuns
    trained: Trained
    history: Sequence[LearningStep] = ()


def learn(runs: StudyRuns, wanted: WantedOutputs) -> Iterator[Round]:
    """Yields each round, until the target error is met or the budget is spent.

    Without a target there is one round, and with no outputs wanted there is none. If a round
    fails, the caller still has the one before.
    """
    if not wanted.names:
        return
    runs.runner.announce("Fitting the surrogates")
    sampling = runs.plan.spec.sampling
    if sampling.target_error is None or sampling.budget is None:
        yield Round(runs, train(runs, wanted))
        return

    history: list[LearningStep] = []
    while True:
        trained = train(runs, wanted)
        errors = {
            name: _error_of(trained.fits[name]) for name in wanted.targets if name in trained.fits
        }
        made = len(runs.with_role("design", "learning"))
        history = [*history, LearningStep(made, max(errors.values()))]
        yield Round(runs, trained, history)

        inaccurate = [name for name, error in errors.items() if error > sampling.target_error]
        if not inaccurate or made >= sampling.budget:
            return
        count = min(sampling.batch, sampling.budget - made)
        rows = _next_batch(runs, trained, inaccurate, count, seed=sampling.seed + made)
        runs = runs.adding(rows, "learning", f"Learning, error {history[-1].error:.2%}")


def _error_of(fit: Fit) -> float:
    """Over the spread. A few lucky validation runs cannot hide what cross-validation shows."""
    return max(fit.validation.normalised_error, fit.accuracy.error)


def _next_batch(
    runs: StudyRuns, trained: Trained, outputs: list[str], count: int, seed: int
) -> list[Values]:
    """The inputs that would improve these outputs most, away from any runs that failed."""
    finished = runs.with_role("design", "learning", "validation")
    failed = np.array([not run.done for run in finished])
    tried = (runs.inputs_of(finished), failed) if failed.any() else None
    return rows_of(most_useful(trained.surrogate, runs.plan.inputs, outputs, count, seed, tried))
