"""What a surrogate can answer: within its ranges, where runs finish, and if it explains enough."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sutura.arrays import Array, Columns
from sutura.errors import RunFailed
from sutura.model import Model
from sutura.uq.columns import run_count
from sutura.uq.distributions import Discrete, Distribution
from sutura.uq.inputs import Inputs
from sutura.uq.intervals import Estimate

_STRAY = 0.01  # The most probability that either tail of an input may have outside the ranges
_MORE_RUNS = 4  # The factor on the runs that is worth a try

# A run counts as possible above the first share of the highest probability, and as sure above the
# second. A link never gives 0 or 1, even far from the edge.
_POSSIBLE = 0.1
_SURE = 0.9
_LEAST_TOP = 0.5  # Or else inputs at which every run fails would look no worse than each other
_PILOT_SAMPLES = 1024
# The inputs on the wrong side of an edge may have the share of so many runs.
_MISCLASSIFIED_RUNS = 2.5
_MOST_MISCLASSIFIED = 0.4


def require_in_range(
    model: Model, inputs: Inputs, output: str, searched: Collection[str] = ()
) -> None:
    """Refuse inputs at which a surrogate would extrapolate, as a call to it would.

    Args:
        searched: Inputs of which every value will be tried, however unlikely.
    """
    if model.uncertainty(output) is None:
        return
    for name, distribution in inputs.items():
        for value in _extremes(distribution, is_searched=name in searched):
            model.settle({name: value})


def _extremes(distribution: Distribution, is_searched: bool) -> Sequence[Any]:
    likely = np.array([_STRAY, 0.5, 1 - _STRAY])
    if isinstance(distribution, Discrete):
        if not distribution.numeric:
            return distribution.values
        if distribution.joint and not is_searched:
            # A posterior's draws have tails, as the prior that they came from has.
            return np.quantile(distribution.values, likely, method="nearest").tolist()
        return distribution.range
    return distribution.range if is_searched else distribution.quantile(likely).tolist()


def require_explained(model: Model, output: str) -> None:
    """Refuse to draw conclusions from a surrogate that does no better than the output's mean."""
    uncertainty = model.uncertainty(output)
    if uncertainty is None or uncertainty.accuracy.explains_something:
        return
    error, runs = uncertainty.accuracy
    raise RunFailed(
        f"the surrogate of {output} explains too little: its error is {error:.0%} of the output's "
        f"spread, after {runs:,} runs. Try {(_MORE_RUNS - 1) * runs:,} more, or narrower inputs."
    )


@dataclass(frozen=True)
class Inclusion:
    """For each of some runs, how surely it counts: near 1 if it does, and near 0 if not.

    Attributes:
        relative: The probability that each counts, over the highest among all likely inputs.
        misclassified: The share of the runs that may still be counted, or left out, by mistake.
    """

    relative: Array
    misclassified: float = 0.0

    @property
    def possible(self) -> Array:
        return self.relative > _POSSIBLE

    @property
    def sure(self) -> Array:
        return self.relative > _SURE

    @property
    def weights(self) -> Array:
        return np.clip((self.relative - _POSSIBLE) / (_SURE - _POSSIBLE), 0, 1)


class Condition:
    """Which runs count towards an output: those that finish, and have any event that it is `given`.

    Probabilities are taken relative to the highest, so that failures by pure chance exclude
    nothing.
    """

    def __init__(self, model: Model, inputs: Inputs, outputs: Collection[str] = ()) -> None:
        self._model = model
        declared = [model.outputs[name] for name in outputs if name in model.outputs]
        self._events = sorted({output.given for output in declared if output.given})
        # A model without an uncertainty is run for its events, and then needs no pilot.
        self._is_estimated = all(model.uncertainty(event) for event in self._events)
        self._pilot = inputs.sample(_PILOT_SAMPLES if inputs else 1)
        self._finishing = model.finishing(self._pilot)
        self.excludes_any = bool(self._events) or self._finishing is not None
        self._top = 1.0
        if self.excludes_any and self._is_estimated:
            self._top = max(self.probability(self._pilot).max(), _LEAST_TOP)
        self.misclassified = self._misclassified_share(outputs) if self.excludes_any else 0.0

    def __call__(self, columns: Columns) -> Inclusion:
        return Inclusion(self.probability(columns) / self._top, self.misclassified)

    def _misclassified_share(self, outputs: Collection[str]) -> float:
        """An edge lies somewhere between runs, however sharp a classifier makes it look."""
        uncertainties = [self._model.uncertainty(name) for name in outputs]
        runs = [each.accuracy.runs for each in uncertainties if each]
        if not runs:
            return 0.0
        counted = self.probability(self._pilot).mean()
        share = min(_MISCLASSIFIED_RUNS / min(runs), 1 - counted)
        return min(share / max(counted, _POSSIBLE), _MOST_MISCLASSIFIED)  # Of those that count

    @property
    def finishing(self) -> Estimate | None:
        """The probability that a run finishes, if any is expected to fail."""
        if self._finishing is None:
            return None
        inclusion = Inclusion(self._finishing / max(self._finishing.max(), _LEAST_TOP))
        mean = self._finishing.mean()
        low = np.mean(inclusion.sure * self._finishing)
        high = max(mean, inclusion.possible.mean())
        return Estimate(mean, low, high)

    @property
    def has_edge(self) -> bool:
        """Whether some inputs are known to count less than others. If not, any of them may."""
        return bool(np.ptp(self.probability(self._pilot)) > 0)

    @property
    def where_sure(self) -> float:
        """The probability that a run counts, at the inputs where it is likeliest to."""
        probabilities = self.probability(self._pilot)
        return float(np.median(probabilities[probabilities >= _SURE * probabilities.max()]))

    def require_some(self, inclusion: Inclusion, output: str) -> None:
        if np.count_nonzero(inclusion.weights) >= 2:  # Enough for a standard deviation
            return
        if self._events:
            events = " and ".join(self._events)
            raise RunFailed(f"{output} supposes that {events} is 1, which it hardly ever is.")
        raise RunFailed(f"{output} has no value at these inputs, where hardly any run finishes.")

    def probability(self, columns: Columns) -> Array:
        """That each run counts."""
        probability = self._model.finishing(columns)
        if probability is None:
            probability = np.ones(run_count(columns))
        for event in self._events:
            probability = probability * self._model.batch(columns, event)
        return probability
