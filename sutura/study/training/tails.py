"""Further runs of the full model at rare outcomes, which a design does not reach."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from sutura.arrays import Array, rows_of
from sutura.errors import InputError
from sutura.parameters import Values
from sutura.study.spec.plan import Plan
from sutura.study.study_runs import StudyRuns
from sutura.study.training.trained import Trained, retrained
from sutura.uq.envelope import Envelope, Sampler
from sutura.uq.inputs import Inputs
from sutura.uq.propagation import unbounded_coordinates, unseen_probability
from sutura.uq.tails import frontier, runs_to_check, subset_simulation

_SAMPLES = 2000  # In each level of a subset simulation that only chooses runs
_RUNS_PER_LEVEL = 3  # In each round
_MOST_FRONTIER_RUNS = 8
_FAR_QUANTILE = 0.01
# A tail is long if it reaches this many times as far as the middle 80% spans. A normal one gives 1.
_LONG = 2.0
_IN_LONG_TAIL = 3e-4
_SETTLED = 0.75  # The least probability over the most that the surrogate's error allows
_NEGLIGIBLE = 1e-7  # A probability that needs no closer bound


@dataclass(frozen=True)
class _Level:
    """A level far out in the upper tail of `sign` × the output, by its value or its probability."""

    sign: int
    value: float | None = None
    probability: float = 0.0

    def in_sample(self, tail: Envelope) -> float:
        return tail.quantile(1 - self.probability).value if self.value is None else self.value

    def is_settled(self, tail: Envelope) -> bool:
        level = self.in_sample(tail)
        weights, *_ = tail.weightings
        most = weights @ (tail.high > level)
        return bool(most < _NEGLIGIBLE or weights @ (tail.low > level) > _SETTLED * most)


def with_tails(
    trained: Trained,
    runs: StudyRuns,
    inputs: Inputs,
    output: str,
    thresholds: Sequence[float],
    quantiles: Sequence[float],
    budget: int,
) -> Trained:
    """A surrogate that has learnt from runs at each level that the design is too small to reach.

    Runs are added until the surrogate's error hardly moves those probabilities, or the budget is
    spent. If no level is that far out, this is the surrogate that was given.
    """
    plan = runs.plan
    levels = _far_levels(Sampler.of(trained.surrogate, inputs, output), thresholds, quantiles)
    made = 0
    while levels and made < budget:
        sampler = Sampler.of(trained.surrogate, inputs, output)
        seed = plan.seed + made
        tails = {
            sign: subset_simulation(sampler, sign, attrgetter("high"), _SAMPLES, seed)
            for sign in {level.sign for level in levels}
        }
        points = _next_points(levels, tails, len(inputs), is_first=not made, seed=seed)
        rows = _accepted(plan, rows_of(inputs.from_normal(points)))[: budget - made]
        if not rows:
            break
        trained = retrained(
            trained, runs, runs.check(rows, f"Checking the tails of {output}"), [output]
        )
        made += len(rows)
    return trained


def _far_levels(
    sampler: Sampler, thresholds: Sequence[float], quantiles: Sequence[float]
) -> list[_Level]:
    uncertainty = sampler.model.uncertainty(sampler.output)
    assert uncertainty
    runs = uncertainty.accuracy.runs
    lower, upper = uncertainty.bounds
    sample = sampler(np.random.default_rng(0).standard_normal((_SAMPLES, sampler.dimensions)))
    sampler.condition.require_some(sample.inclusion, sampler.output)
    levels = _long_tails(sample) if unbounded_coordinates(sampler.inputs) else []
    for threshold in thresholds:
        probability = sample.probability_above(threshold).value
        if lower <= threshold < upper:
            if probability < unseen_probability(runs):
                levels.append(_Level(1, threshold))
            elif 1 - probability < unseen_probability(runs):
                levels.append(_Level(-1, -threshold))
    for quantile in quantiles:
        beyond = min(quantile, 1 - quantile)
        if beyond < min(_FAR_QUANTILE, 1 / runs):
            levels.append(_Level(1 if quantile > 0.5 else -1, probability=beyond))
    return levels


def _long_tails(sample: Envelope) -> list[_Level]:
    """A level in each tail that is so long that the mean and the variance hang on it."""
    outcomes = sample.outcome[sample.inclusion.possible]
    lowest, low, median, high, highest = np.quantile(outcomes, [0.005, 0.1, 0.5, 0.9, 0.995])
    lengths = {1: highest - median, -1: median - lowest}
    return [
        _Level(sign, probability=_IN_LONG_TAIL)
        for sign, length in lengths.items()
        if length > _LONG * (high - low)
    ]


def _next_points(
    levels: Sequence[_Level], tails: Mapping[int, Envelope], inputs: int, is_first: bool, seed: int
) -> Array:
    """The first round checks every level however sure the surrogate is, and looks all round too."""
    batches = [np.empty((0, inputs))]
    if is_first:
        batches.append(frontier(inputs, min(2 * inputs + 2, _MOST_FRONTIER_RUNS), seed))
    for level in levels:
        tail = tails[level.sign]
        if is_first or not level.is_settled(tail):
            batches.append(runs_to_check(tail, level.in_sample(tail), _RUNS_PER_LEVEL, seed))
    return np.vstack(batches)


def _accepted(plan: Plan, rows: Sequence[Values]) -> list[Values]:
    """Far out, some combinations of values may be ones that the model refuses."""
    accepted = []
    for row in rows:
        try:
            plan.run_at(row, "check")
        except InputError:
            continue
        accepted.append(row)
    return accepted
