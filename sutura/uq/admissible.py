"""Which choices may be recommended: those at which runs finish, and that meet every constraint."""

import math
from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np
from scipy.special import ndtri

from sutura.arrays import Array, Columns
from sutura.errors import RunFailed
from sutura.uq.columns import repeat_each, run_count, select_runs
from sutura.uq.constraint_margins import ConstraintMargins
from sutura.uq.costs import Constraint
from sutura.uq.intervals import Estimate, share_of
from sutura.uq.risk import Risk

LEAST_FINISHING = 0.9
"""A choice's runs must finish at least this often, beside those of the choice where most do."""

_SCENARIOS_BEYOND = 400  # That break a constraint which holds with just the confidence asked for
_MOST_SCENARIOS = 2**17


class Admissible:
    """Judges choices in the scenarios of a `Risk`.

    Args:
        confidence: The probability with which each constraint must hold.
        candidates: Choices from all over, among which to find how often runs can finish.
    """

    def __init__(
        self, risk: Risk, constraints: Sequence[Constraint], confidence: float, candidates: Columns
    ) -> None:
        self._risk = risk
        self._constraints = constraints
        self._confidence = confidence
        self._most_finishing = risk.finishing(candidates).max()
        if not self._most_finishing:
            raise RunFailed(f"no choice is found at which runs finish and give {risk.cost}.")
        self.among_candidates = self(candidates)
        if not self.among_candidates.any():
            raise self.unmet(candidates)

    @property
    def excludes_any(self) -> bool:
        return bool(self._constraints) or self._risk.can_fail

    def __call__(self, choices: Columns) -> Array:
        """For each choice, whether it may be recommended."""
        admitted = self._risk.finishing(choices) >= LEAST_FINISHING * self._most_finishing
        for probability in self.probabilities(choices).values():
            admitted &= probability.value >= self._confidence
        return admitted

    def shortfall(self, choices: Columns) -> Array:
        """How far each choice is from being admitted, as a probability. It is 0 for one that is."""
        if not self.excludes_any:
            return np.zeros(run_count(choices))
        gaps = [LEAST_FINISHING * self._most_finishing - self._risk.finishing(choices)]
        gaps += [self._confidence - each.value for each in self.probabilities(choices).values()]
        return np.maximum(gaps, 0).sum(axis=0)

    def probabilities(self, choices: Columns) -> dict[str, Estimate]:
        """That each constraint holds, among the runs that finish, for each choice.

        A scan of many choices is rough. A single choice, as an optimum is, meets many more
        scenarios.
        """
        if not self._constraints:
            return {}
        risk = self._finer if run_count(choices) == 1 else self._risk
        finished = risk.tabulate(risk.counts, choices)
        runs = finished.sum(axis=1).clip(min=1)
        probabilities = {}
        for constraint in self._constraints:
            holds = risk.tabulate(partial(_holds, risk, constraint), choices) & finished
            probabilities[constraint.text] = share_of(holds.sum(axis=1), runs)
        return probabilities

    def margins(self, choice: Columns) -> dict[str, ConstraintMargins]:
        """How far a surrogate's error could move each constraint's probability, at one choice."""
        risk = self._finer
        runs: Columns = {**repeat_each(choice, risk.count), **risk.scenarios}
        runs = select_runs(runs, np.flatnonzero(risk.counts(runs)))
        return {
            each.text: ConstraintMargins.of(risk.model, each, runs, risk.seed)
            for each in self._constraints
            if run_count(runs) and any(risk.model.uncertainty(name) for name in each.terms)
        }

    @cached_property
    def _finer(self) -> Risk:
        """With enough scenarios that break a constraint, if a surrogate makes that cheap."""
        terms = [name for constraint in self._constraints for name in constraint.terms]
        if not terms or not all(self._risk.model.uncertainty(name) for name in terms):
            return self._risk
        wanted = 2 ** math.ceil(math.log2(_SCENARIOS_BEYOND / (1 - self._confidence)))
        return self._risk.with_scenarios(max(min(wanted, _MOST_SCENARIOS), self._risk.count))

    def unmet(self, candidates: Columns) -> RunFailed:
        """The error to raise if no choice is admitted, which says how near each constraint came."""
        best = [
            f"'{text}' with {probability.value.max():.1%}"
            for text, probability in self.probabilities(candidates).items()
        ]
        return RunFailed(
            f"no choice meets every constraint with a confidence of {self._confidence:.1%}. Taken "
            f"alone, they hold at best: {', '.join(best)}."
        )


def _holds(risk: Risk, constraint: Constraint, runs: Columns) -> Array:
    """A surrogate's error counts against a constraint: each output is drawn with it."""
    scores = _scores(len(constraint.terms), risk.count, risk.seed)
    outputs = {}
    for name, own_scores in zip(constraint.terms, scores.T, strict=True):
        uncertainty = risk.model.uncertainty(name)
        if uncertainty is None:
            outputs[name] = risk.model.batch(runs, name)
        else:
            outputs[name] = uncertainty.quantiles(runs)(np.resize(own_scores, run_count(runs)))
    return constraint.holds(outputs)


def _scores(outputs: int, scenarios: int, seed: int) -> Array:
    """For each scenario, a normal score for each output: evenly spread, and in random order."""
    in_order = ndtri((np.arange(scenarios) + 0.5) / scenarios)
    return np.random.default_rng(seed).permuted(np.tile(in_order, (outputs, 1)), axis=1).T
