"""The distribution of an output, with an interval for each of its figures."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.uq.intervals import Estimate, mean_of, quantile_of, sd_of, sd_of_event, share_of

_UNBOUNDED = (-np.inf, np.inf)


@dataclass(frozen=True)
class Spread:
    """The distribution of an output. For an array, each statistic is an array of its shape.

    Each `Estimate` is a value with the `low` and `high` ends of its 95% interval.

    Attributes:
        samples: Equally likely values, from which to draw a density.
        estimate_above: From a threshold to the probability of passing it.
        sampling_error: The standard error of the mean, where the mean comes from samples.
        finishing: If some runs fail, the probability that one finishes. The other figures then hold
            among those that do.
    """

    mean_estimate: Estimate
    sd_estimate: Estimate
    quantile_estimates: Mapping[float, Estimate]
    estimate_above: Callable[[float], Estimate]
    samples: Array
    sampling_error: Any = None
    finishing: Estimate | None = None

    @property
    def mean(self) -> Any:
        return self.mean_estimate.value

    @property
    def sd(self) -> Any:
        return self.sd_estimate.value

    @property
    def quantiles(self) -> dict[float, Any]:
        return {level: estimate.value for level, estimate in self.quantile_estimates.items()}

    def probability_above(self, threshold: float) -> Any:
        """The probability of passing a threshold. `estimate_above` has its interval too."""
        return self.estimate_above(threshold).value


def spread_of_sample(
    values: Array, quantiles: Sequence[float], bounds: tuple[float, float] = _UNBOUNDED
) -> Spread:
    """From runs alone, which must be a sample of the inputs' distribution."""
    runs = len(values)

    mean = mean_of(values)
    sd = sd_of(values)
    if values.ndim == 1 and np.isin(values, (0, 1)).all():
        # Even if it never happened, an event has a probability that is not known to be zero.
        bounds = (0, 1)
        mean = share_of(values.sum(), runs)
        sd = sd_of_event(mean)

    def estimate_above(threshold: float) -> Estimate:
        counted = share_of((values > threshold).sum(axis=0), runs)
        return settled_by_bounds(counted, threshold, bounds)

    return Spread(
        mean.within(*bounds),
        sd,
        {level: quantile_of(values, level).within(*bounds) for level in quantiles},
        estimate_above,
        values,
        sampling_error=sd.value / np.sqrt(runs),
    )


def settled_by_bounds(
    probability: Estimate, threshold: float, bounds: tuple[float, float]
) -> Estimate:
    """The probability of passing a threshold, which is certain if the bounds decide it."""
    lower, upper = bounds
    if lower <= threshold < upper:
        return probability
    certain = np.full_like(probability.value, threshold < lower, dtype=float)[()]
    return Estimate(certain, certain, certain)


def with_evidence_of(runs: Spread, predicted: Spread, moments_from_runs: bool) -> Spread:
    """The better of what the runs alone, and a surrogate of them, say of each figure.

    The runs' quantiles and probabilities assume nothing of the output, so they always bound the
    surrogate's. Their mean and standard deviation do assume that no long tail has been missed.
    """

    def estimate_above(threshold: float) -> Estimate:
        return _joined(runs.estimate_above(threshold), predicted.estimate_above(threshold))

    quantiles = {
        level: _joined(runs.quantile_estimates[level], estimate)
        for level, estimate in predicted.quantile_estimates.items()
    }
    return replace(
        runs if moments_from_runs else predicted,
        quantile_estimates=quantiles,
        estimate_above=estimate_above,
    )


def _joined(of_runs: Estimate, predicted: Estimate) -> Estimate:
    """The surer one's value, in the part that both intervals share. If none, the runs are right."""
    low = np.maximum(of_runs.low, predicted.low)
    high = np.minimum(of_runs.high, predicted.high)
    contradicted = low > high
    low = np.where(contradicted, of_runs.low, low)
    high = np.where(contradicted, of_runs.high, high)
    runs_decide = contradicted | (of_runs.width <= predicted.width)
    value = np.where(runs_decide, of_runs.value, predicted.value)
    return Estimate(np.clip(value, low, high)[()], low[()], high[()])
