"""A sample of an output through a surrogate, between bounds on what the true output could be.

At each sample of the inputs there are three values. The *outcome* is a draw from the surrogate's
predictive distribution, so it has any scatter that the surrogate smooths away. *Low* and *high* are
the ends of its interval. A figure is that of the outcomes, and its interval runs from that of all
the lows to that of all the highs: it holds even if the surrogate errs the same way everywhere.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from sutura.arrays import Array
from sutura.model import Model
from sutura.uncertainty import Z_95
from sutura.uq.inputs import Inputs
from sutura.uq.intervals import Estimate
from sutura.uq.support import Condition, Inclusion

_SAMPLES_FOR_NONE = 3  # An event that a sample has missed may have the weight of so many of it.


@dataclass(frozen=True)
class Envelope:
    """The three values of each of some runs, and how each run counts.

    Attributes:
        points: Each run's normal scores: one for each input, and a last for the outcome.
        weights: The probability that each run stands for, before any condition.
        inclusion: Whether each run finishes, and has any event that the output supposes.
    """

    points: Array
    low: Array
    outcome: Array
    high: Array
    weights: Array
    inclusion: Inclusion

    def __getitem__(self, runs: Any) -> Self:
        return type(self)(
            self.points[runs],
            self.low[runs],
            self.outcome[runs],
            self.high[runs],
            self.weights[runs],
            Inclusion(self.inclusion.relative[runs], self.inclusion.misclassified),
        )

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        """The runs of several envelopes of one output, end to end."""
        relative = np.concatenate([part.inclusion.relative for part in parts])
        return cls(
            np.concatenate([part.points for part in parts]),
            np.concatenate([part.low for part in parts]),
            np.concatenate([part.outcome for part in parts]),
            np.concatenate([part.high for part in parts]),
            np.concatenate([part.weights for part in parts]),
            Inclusion(relative, parts[0].inclusion.misclassified),
        )

    def mirrored(self) -> Self:
        """That of the output's negative, whose upper tail is this one's lower."""
        return type(self)(
            self.points, -self.high, -self.outcome, -self.low, self.weights, self.inclusion
        )

    @cached_property
    def weightings(self) -> list[Array]:
        """The runs' probabilities under the condition: at its likeliest, then at its extremes."""
        inclusion = self.inclusion
        if (inclusion.relative == 1).all() and not inclusion.misclassified:
            return [self.weights / self.weights.sum()]
        weightings = [
            self.weights * each for each in (inclusion.weights, inclusion.sure, inclusion.possible)
        ]
        weightings = [each / each.sum() for each in weightings if each.any()]
        if weightings and inclusion.misclassified and self.outcome.ndim == 1:
            # At worst, the misclassified runs are those with the highest or lowest outcomes.
            for ranked in (self.outcome, -self.outcome):
                weightings.append(_without_highest(ranked, weightings[0], inclusion.misclassified))
        return weightings

    def probability_above(self, threshold: float) -> Estimate:
        likeliest, *extremes = (
            self._probability_above(threshold, weights) for weights in self.weightings
        )
        return likeliest.covering(*extremes).within(0, 1)

    def quantile(self, level: float) -> Estimate:
        likeliest, *extremes = (self._quantile(level, weights) for weights in self.weightings)
        return likeliest.covering(*extremes)

    def _probability_above(self, threshold: float, weights: Array) -> Estimate:
        low, value, high = (
            np.tensordot(weights, values > threshold, axes=1)[()]
            for values in (self.low, self.outcome, self.high)
        )
        missed = _SAMPLES_FOR_NONE * weights[weights > 0].min()
        low = low - Z_95 * _sampling_error(self.low > threshold, low, weights) - missed
        high = high + Z_95 * _sampling_error(self.high > threshold, high, weights) + missed
        return Estimate(value, low, high)

    def _quantile(self, level: float, weights: Array) -> Estimate:
        value = _weighted_quantile(self.outcome, level, weights)
        if self.outcome.ndim == 1:
            # A tail may have been sampled more densely, which makes its quantiles surer.
            beyond = self.outcome >= value if level > 0.5 else self.outcome <= value
            error = _sampling_error(beyond, weights @ beyond, weights)
        else:
            error = np.sqrt(level * (1 - level) * weights @ weights)
        low = _weighted_quantile(self.low, max(level - Z_95 * error, 0), weights)
        high = _weighted_quantile(self.high, min(level + Z_95 * error, 1), weights)
        return Estimate(value, low, high)


@dataclass(frozen=True)
class Sampler:
    """Makes the envelope of one output of a surrogate, at any points."""

    model: Model
    inputs: Inputs
    output: str
    condition: Condition

    @classmethod
    def of(cls, model: Model, inputs: Inputs, output: str) -> Self:
        return cls(model, inputs, output, Condition(model, inputs, [output]))

    @property
    def dimensions(self) -> int:
        return len(self.inputs) + 1

    def __call__(self, points: Array, weights: Array | None = None) -> Envelope:
        uncertainty = self.model.uncertainty(self.output)
        assert uncertainty, "An exact model needs no envelope."
        columns = self.inputs.from_normal(points[:, :-1])
        output_at = uncertainty.quantiles(columns)
        z = points[:, -1]
        # If the error is true scatter, the outcome's own tails are uncertain, and are bounded too.
        return Envelope(
            points,
            low=output_at(np.minimum(z - 1, -Z_95)),
            outcome=output_at(z),
            high=output_at(np.maximum(z + 1, Z_95)),
            weights=np.full(len(points), 1 / len(points)) if weights is None else weights,
            inclusion=self.condition(columns),
        )


def _without_highest(values: Array, weights: Array, share: float) -> Array:
    """The weights, with none for the highest values that make up this share."""
    order = np.argsort(values)
    kept = weights.copy()
    kept[order[np.cumsum(weights[order]) > 1 - share]] = 0
    return kept / kept.sum()


def _sampling_error(counted: Array, probability: Any, weights: Array) -> Any:
    """The standard error of the weighted share of the runs that are counted."""
    squares = weights**2
    in_counted = np.tensordot(squares, counted, axes=1)
    in_others = np.maximum(squares.sum() - in_counted, 0)
    return np.sqrt(in_counted * (1 - probability) ** 2 + in_others * probability**2)


def _weighted_quantile(values: Array, level: float, weights: Array) -> Any:
    if values.ndim == 1:
        return np.quantile(values, level, weights=weights, method="inverted_cdf")
    # NumPy would loop over an array's entries. Its runs differ in weight only by their inclusion.
    return np.quantile(values[weights >= weights.max() / 2], level, axis=0)
