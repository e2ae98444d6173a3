"""The far tails of an output, by subset simulation on its surrogate.

A plain sample sees nothing rarer than one in its size. Subset simulation keeps the highest tenth of
a sample, and lets Markov chains spread these into a new sample that stays above the lowest of them.
Each level thus stands for a tenth of the probability of the last, and all together are one weighted
sample that reaches far into the tail.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from operator import attrgetter

import numpy as np
from scipy import stats

from sutura.arrays import Array
from sutura.uq.envelope import Envelope, Sampler
from sutura.uq.intervals import Estimate

_CHAIN_LENGTH = 10  # One over the share that each level keeps
_RAREST = 1e-8  # The probability at which the levels stop
_FIRST_STEP = 0.5  # In normal scores. It is then adapted, towards the target.
_TARGET_ACCEPTANCE = 0.4
# The runs of a chain are alike, so its error is about this many times that of independent runs.
_CHAIN_ERROR_FACTOR = 2.0

_RAREST_CHECKED = 1e-6  # A threshold that is rarer still is checked by runs at this probability.
_CANDIDATES = 256
_FRONTIER = 1e-4  # The probability that lies beyond the runs that explore in all directions


@dataclass(frozen=True)
class Tail:
    """An output's upper tail, or with `sign` −1 the upper tail of its negative.

    Attributes:
        likely: Reaches far into the tail of the outcomes.
        possible: Reaches far into that of their upper bounds, which may lie elsewhere.
    """

    likely: Envelope
    possible: Envelope
    sign: int
    samples: int

    @classmethod
    def of(cls, sampler: Sampler, sign: int, samples: int, seed: int) -> "Tail":
        likely = subset_simulation(sampler, sign, attrgetter("outcome"), samples, seed)
        possible = subset_simulation(sampler, sign, attrgetter("high"), samples, seed)
        return cls(likely, possible, sign, samples)

    def probability_beyond(self, threshold: float) -> Estimate:
        level = self.sign * threshold
        value, low, high = self.likely.probability_above(level)
        high = np.maximum(high, self.possible.probability_above(level).high)
        low = low / self._factor(value)
        high = np.clip(high * self._factor(high), _RAREST, 1)
        return Estimate(value, low, high)

    def quantile_beyond(self, probability: float) -> Estimate:
        """The value that is passed, outwards, with this probability."""
        factor = self._factor(probability)
        value = self.likely.quantile(1 - probability).value
        inner = self.likely.quantile(1 - min(probability * factor, 1)).low
        outer = max(
            each.quantile(1 - probability / factor).high for each in (self.likely, self.possible)
        )
        if probability < _RAREST:
            outer = np.inf
        low, high = sorted([self.sign * inner, self.sign * outer])
        return Estimate(self.sign * value, low, high)

    def _factor(self, probability: float) -> float:
        """The error that the levels on the way to a probability add, as a factor on it."""
        levels = -np.log10(np.clip(probability, _RAREST, 1))
        variance_per_level = _CHAIN_ERROR_FACTOR**2 * (_CHAIN_LENGTH - 1) / self.samples
        return float(np.exp(stats.norm.isf(0.025) * np.sqrt(levels * variance_per_level)))


def subset_simulation(
    sampler: Sampler, sign: int, key: Callable[[Envelope], Array], samples: int, seed: int
) -> Envelope:
    """A weighted sample of `sign` × the output, which is dense where `key` of it is highest."""
    rng = np.random.default_rng(seed)

    def evaluate(points: Array) -> Envelope:
        envelope = sampler(points)
        return envelope if sign > 0 else envelope.mirrored()

    def height(envelope: Envelope) -> Array:
        return np.where(envelope.inclusion.possible, key(envelope), -np.inf)

    level = evaluate(rng.standard_normal((samples, sampler.dimensions)))
    probability = 1.0
    step = _FIRST_STEP
    strata: list[Envelope] = []
    while True:
        heights = height(level)
        level = replace(level, weights=np.full(len(heights), probability / len(heights)))
        floor = np.quantile(heights, 1 - 1 / _CHAIN_LENGTH, method="lower")
        above = heights > floor
        if probability < _RAREST * _CHAIN_LENGTH or not above.any():  # None is above a plateau.
            return Envelope.joined([*strata, level])
        strata.append(level[~above])
        probability *= above.mean()

        starts = np.resize(np.flatnonzero(above), samples // _CHAIN_LENGTH)
        current = level[starts]
        states = []
        for _ in range(_CHAIN_LENGTH):
            # Crank and Nicolson's proposal keeps the standard normal distribution as it is.
            noise = rng.standard_normal(current.points.shape)
            proposed = evaluate(np.sqrt(1 - step**2) * current.points + step * noise)
            accepted = height(proposed) > floor
            chains = np.arange(len(accepted))
            both = Envelope.joined([current, proposed])
            current = both[np.where(accepted, len(chains) + chains, chains)]
            states.append(current)
            step = min(step * np.exp((accepted.mean() - _TARGET_ACCEPTANCE) / 2), 1.0)
        level = Envelope.joined(states)


def runs_to_check(possible: Envelope, level: float, count: int, seed: int) -> Array:
    """The normal scores of inputs at which the output may pass a level: likely ones, well apart."""
    level = min(level, possible.quantile(1 - _RAREST_CHECKED).high)
    weights = possible.weights * possible.inclusion.possible * (possible.high >= level)
    if not weights.any():
        return np.empty((0, possible.points.shape[1] - 1))
    rng = np.random.default_rng(seed)
    drawn = rng.choice(len(weights), _CANDIDATES, p=weights / weights.sum())
    return _well_apart(possible.points[drawn, :-1], count)


def frontier(dimensions: int, count: int, seed: int) -> Array:
    """Normal scores far out in all directions, where a surrogate may be sure and wrong."""
    candidates = np.random.default_rng(seed).standard_normal((_CANDIDATES, dimensions))
    candidates /= np.linalg.norm(candidates, axis=1, keepdims=True)
    return stats.chi.isf(_FRONTIER, dimensions) * _well_apart(candidates, count)


def _well_apart(candidates: Array, count: int) -> Array:
    """The first candidate, then each time the one that is furthest from those chosen."""
    chosen = [0]
    distances = np.full(len(candidates), np.inf)
    while len(chosen) < count:
        from_last = np.linalg.norm(candidates - candidates[chosen[-1]], axis=1)
        distances = np.minimum(distances, from_last)
        chosen.append(int(distances.argmax()))
    return candidates[chosen]
