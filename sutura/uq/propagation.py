"""How uncertain inputs spread into an output, by quasi-Monte Carlo sampling.

An exact model is simply run on a sample. For a surrogate, envelope.py bounds each sample,
moments.py gives the mean and the standard deviation, and tails.py reaches what a sample cannot.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats
from scipy.special import ndtri

from sutura.arrays import Array
from sutura.model import Model
from sutura.uncertainty import Uncertainty
from sutura.uq.columns import select_runs
from sutura.uq.designs import sobol
from sutura.uq.distributions import LEAST_PROBABILITY, Continuous, Distribution
from sutura.uq.envelope import Envelope, Sampler
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.intervals import Estimate, sd_of_event, share_of
from sutura.uq.moments import moments_of
from sutura.uq.spread import Spread, settled_by_bounds, spread_of_sample
from sutura.uq.support import Condition, require_in_range
from sutura.uq.tails import Tail

QUANTILES = (0.05, 0.5, 0.95)

_MOST_VALUES = 2**24  # Samples × entries held at once
_LEAST_SAMPLES = 256  # However large the output

# A long tail can hold most of the variance. So beyond the first of these normal scores, and up to
# the second, an input without an end is sampled evenly, with weights.
_FAR = 3.0
_FURTHEST = 7.5
_FAR_SHARE = 1 / 8  # Of the samples

_FEWEST_BEYOND = 200  # Samples past a level, with fewer of which subset simulation takes over
_TAIL_BEGINS = 0.003  # But never at a higher probability, however few the samples
_TAIL_SAMPLES = 20_000  # In each of its levels
_RARE = 0.03  # No probability above this counts as one that the runs may have missed.


def monte_carlo(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    quantiles: Sequence[float] = QUANTILES,
    samples: int = 2**16,
    seed: int = 0,
    *,
    extrapolate: bool = False,
    tails_checked: bool = False,
) -> Spread:
    """Propagate by quasi-random sampling, within the model's bounds.

    The spread is that among the runs that finish and, for an output that is `given` an event, in
    which that happens.

    Args:
        extrapolate: Allow inputs outside the ranges that a surrogate was trained on.
        tails_checked: The surrogate has learnt from runs in the tails, as a study's does.
            Otherwise, no probability is bounded below what its runs could have missed.
    """
    inputs = as_inputs(inputs).within(model)
    if not extrapolate:
        require_in_range(model, inputs, output)
    entries = model.batch(inputs.sample(1, seed), output).size
    samples = affordable(samples, entries)
    uncertainty = model.uncertainty(output)
    if uncertainty is None:
        return _of_exact_model(model, inputs, output, quantiles, samples, seed)
    sampler = Sampler.of(model, inputs, output)
    propagation = _Propagation(sampler, uncertainty, samples, seed, entries, tails_checked)
    return propagation.spread(quantiles)


def affordable(samples: int, entries: int) -> int:
    """As many samples of a large output as fit in memory, keeping to a power of two."""
    fitting_in_memory = 2 ** int(np.log2(_MOST_VALUES / entries))
    return min(samples, max(_LEAST_SAMPLES, fitting_in_memory))


def unseen_probability(runs: int) -> float:
    """The probability of what so many runs could easily have missed."""
    return min(_RARE, share_of(np.array(0), runs).high)


def _of_exact_model(
    model: Model, inputs: Inputs, output: str, quantiles: Sequence[float], samples: int, seed: int
) -> Spread:
    columns = inputs.sample(samples, seed)
    condition = Condition(model, inputs, [output])
    if condition.excludes_any:
        inclusion = condition(columns)
        condition.require_some(inclusion, output)
        columns = select_runs(columns, inclusion.sure)
    return spread_of_sample(model.batch(columns, output), quantiles)


@dataclass(frozen=True)
class _Propagation:
    """Through a surrogate. The tails are costly, so each is found on first need."""

    sampler: Sampler
    uncertainty: Uncertainty
    samples: int
    seed: int
    entries: int
    tails_checked: bool

    def spread(self, quantiles: Sequence[float]) -> Spread:
        self.sampler.condition.require_some(self._envelope.inclusion, self.sampler.output)
        mean, sd, sampling_error = moments_of(self.sampler, self._envelope, self.seed)
        if self.uncertainty.is_event:
            mean = self._estimate_above(0.5)
            sd = sd_of_event(mean)
        plain = self._envelope[: self.samples]
        kept = np.random.default_rng(self.seed).random(self.samples) < plain.inclusion.weights
        return Spread(
            mean.within(*self.uncertainty.bounds),
            sd,
            {level: self._quantile(level) for level in quantiles},
            self._estimate_above,
            samples=plain.outcome[kept],
            sampling_error=sampling_error,
            finishing=self.sampler.condition.finishing,
        )

    @cached_property
    def _envelope(self) -> Envelope:
        """The plain sample, and after it any from the far tails of the inputs."""
        unit = sobol(self.sampler.dimensions, self.samples, self.seed)
        points = ndtri(unit.clip(LEAST_PROBABILITY))
        unbounded = unbounded_coordinates(self.sampler.inputs)
        if self.entries > 1 or not unbounded:
            return self.sampler(points)

        far_points, far_weights = _far_sample(
            unbounded, points[: int(_FAR_SHARE * self.samples)], self.seed
        )
        is_near = (np.abs(points[:, unbounded]) <= _FAR).all(axis=1)
        near_weights = is_near / self.samples
        return self.sampler(np.vstack([points, far_points]), np.append(near_weights, far_weights))

    @cached_property
    def _upper_tail(self) -> Tail:
        return Tail.of(self.sampler, 1, _TAIL_SAMPLES, self.seed)

    @cached_property
    def _lower_tail(self) -> Tail:
        return Tail.of(self.sampler, -1, _TAIL_SAMPLES, self.seed)

    def _needs_tail(self, probability: float) -> bool:
        is_number = self._envelope.outcome.ndim == 1 and not self.uncertainty.is_event
        return is_number and probability < min(_FEWEST_BEYOND / self.samples, _TAIL_BEGINS)

    def _quantile(self, level: float) -> Estimate:
        if self._needs_tail(1 - level):
            estimate = self._upper_tail.quantile_beyond(1 - level)
        elif self._needs_tail(level):
            estimate = self._lower_tail.quantile_beyond(level)
        else:
            estimate = self._envelope.quantile(level)
        return estimate.within(*self.uncertainty.bounds)

    def _estimate_above(self, threshold: float) -> Estimate:
        estimate = self._envelope.probability_above(threshold)
        lower, upper = self.uncertainty.bounds
        if lower <= threshold < upper:
            if self._needs_tail(np.max(estimate.value)):
                estimate = self._upper_tail.probability_beyond(threshold)
            elif self._needs_tail(1 - np.min(estimate.value)):
                just_above = np.nextafter(threshold, np.inf)  # A value on it does not pass it.
                estimate = self._lower_tail.probability_beyond(just_above).complement()
            if not self.tails_checked:
                estimate = self._allowing_for_unseen(estimate)
        return settled_by_bounds(estimate, threshold, (lower, upper))

    def _allowing_for_unseen(self, probability: Estimate) -> Estimate:
        """Where no run has been, anything may happen, and a surrogate is no evidence against it."""
        unseen = unseen_probability(self.uncertainty.accuracy.runs)
        low = np.minimum(probability.low, 1 - unseen)
        high = np.maximum(probability.high, unseen)
        return probability._replace(low=low, high=high)


def unbounded_coordinates(inputs: Inputs) -> list[int]:
    """The normal scores along which some input has no end."""
    unbounded = [
        index
        for index, distribution in enumerate(inputs.values())
        if isinstance(distribution, Continuous) and not distribution.is_bounded
    ]
    if unbounded and inputs.correlations:  # Any score may then move an unbounded input.
        return list(range(len(inputs)))
    return unbounded


def _far_sample(unbounded: list[int], points: Array, seed: int) -> tuple[Array, Array]:
    """The points with one unbounded score of each moved far out, and the probability of each."""
    count = len(points)
    rng = np.random.default_rng(seed)
    moved = points.copy()
    across_both_sides = 2 * (rng.permutation(count) + 0.5) / count - 1
    distances = _FAR + (_FURTHEST - _FAR) * np.abs(across_both_sides)
    moved[np.arange(count), np.resize(unbounded, count)] = np.sign(across_both_sides) * distances

    # A point could have come from moving any of its far scores, so their densities add.
    scores = moved[:, unbounded]
    even_density = (np.abs(scores) > _FAR) / (2 * (_FURTHEST - _FAR))
    relative_density = (even_density / stats.norm.pdf(scores)).mean(axis=1)
    return moved, 1 / (count * relative_density)
