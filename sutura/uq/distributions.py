"""The distribution of one input. Analyses draw from it through its quantile function."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import ndtr, ndtri

from sutura.arrays import Array, as_column
from sutura.errors import InputError

TAIL = 1e-4
"""Where a distribution has no end, its range stops at this quantile."""

LEAST_PROBABILITY = 1e-15
"""Probabilities are kept this far from 0 and 1, whose quantiles can be infinite."""

_NEGLIGIBLE = 1e-6  # A probability that counts as next to nothing
_MOST_LISTED = 12  # A description counts the values of a longer list.


@dataclass(frozen=True)
class Continuous:
    """One of SciPy's distributions, perhaps cut off.

    Attributes:
        law: SciPy's frozen distribution, without the cuts.
        lower, upper: Where its author cut it off.
        limits: Where the model's bounds cut it off.
        score_mean, score_sd: Of its normal score, which a correlated input that is known changes.
    """

    description: str
    law: Any
    lower: float = -math.inf
    upper: float = math.inf
    limits: tuple[float, float] = (-math.inf, math.inf)
    score_mean: float = 0.0
    score_sd: float = 1.0

    def __post_init__(self) -> None:
        if not self.kept > _NEGLIGIBLE:  # Written so, it refuses NaN too.
            raise InputError(f"its bounds leave next to nothing of {self.description}.")

    @property
    def is_normal(self) -> bool:
        """Whether it is normal, with nothing cut off."""
        return self.law.dist.name == "norm" and self.kept == 1

    @property
    def is_bounded(self) -> bool:
        """Whether it has an end on both sides."""
        return all(map(math.isfinite, self._cuts))

    @property
    def is_logarithmic(self) -> bool:
        """Whether its natural scale is that of its logarithm."""
        return self.law.dist.name in ("loguniform", "lognorm")

    @cached_property
    def kept(self) -> float:
        """The probability between the cuts."""
        below_low, below_high = self.law.cdf(self._cuts)
        return float(below_high - below_low)

    @cached_property
    def range(self) -> tuple[float, float]:
        """The lowest and the highest value that a study considers."""
        low_cut, high_cut = self._cuts
        low, high = self.quantile(np.array([TAIL, 1 - TAIL]))
        bounded = math.isfinite(self.law.support()[1])  # Uniform or log-uniform, with both its ends
        # A cut far out in a tail, such as "above zero", says nothing of where the values lie.
        if bounded or self.law.cdf(self.lower) > _NEGLIGIBLE:
            low = low_cut
        if bounded or self.law.sf(self.upper) > _NEGLIGIBLE:
            high = high_cut
        return float(low), float(high)

    def quantile(self, probability: Array) -> Array:
        """The values below which these shares of the cut distribution lie."""
        if (self.score_mean, self.score_sd) != (0, 1):
            probability = ndtr(self.score_mean + self.score_sd * ndtri(probability))
        probability = np.clip(probability, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
        uncut_probability = self._below_cuts + probability * self.kept
        return np.clip(self.law.ppf(uncut_probability), *self._cuts)

    def across_range(self, share: Any) -> Any:
        """The value a share of the way through the range, on the distribution's own scale."""
        low, high = self.range
        value = low * (high / low) ** share if self.is_logarithmic else low + share * (high - low)
        return np.clip(value, low, high)

    def share_of_range(self, value: float) -> float:
        """The inverse of `across_range`."""
        low, high = self.range
        if self.is_logarithmic:
            return math.log(value / low) / math.log(high / low)
        return (value - low) / (high - low)

    def probability_below(self, value: float) -> float:
        return (float(self.law.cdf(value)) - self._below_cuts) / self.kept

    def median(self) -> float:
        lower, median, upper = self.quantile(np.array([0.25, 0.5, 0.75])).tolist()
        is_round_off = abs(median) < 1e-12 * (upper - lower)
        return 0.0 if is_round_off else median

    def within(self, lower: float, upper: float) -> "Continuous":
        """The same, cut off at a model's bounds too."""
        return replace(self, limits=(max(lower, self.limits[0]), min(upper, self.limits[1])))

    @cached_property
    def _below_cuts(self) -> float:
        return float(self.law.cdf(self._cuts[0]))

    @property
    def _cuts(self) -> tuple[float, float]:
        return max(self.lower, self.limits[0]), min(self.upper, self.limits[1])


@dataclass(frozen=True)
class Discrete:
    """Equally likely values: numbers, or categories such as the names of patterns.

    Attributes:
        joint: These are one column of a joint sample, such as a posterior, and are drawn by row.
    """

    values: tuple[Any, ...]
    joint: bool = False

    @property
    def description(self) -> str:
        if len(self.values) == 1:
            return f"exactly {self.values[0]}"
        if self.joint or len(self.values) > _MOST_LISTED:
            return f"one of {len(self.values):,} values"
        return f"one of {', '.join(map(str, self.values))}"

    @cached_property
    def numeric(self) -> bool:
        """Whether every value is a number. True and False are categories."""
        return all(type(value) in (int, float) for value in self.values)

    @property
    def range(self) -> tuple[float, float]:
        return min(self.values), max(self.values)

    def column(self) -> Array:
        """The values, as an array."""
        return as_column(self.values)

    def quantile(self, probability: Array) -> Array:
        """Each value takes an equal share of the probabilities, in the order given."""
        count = len(self.values)
        index = (np.asarray(probability) * count).astype(int)
        return self.column()[np.minimum(index, count - 1)]

    def probability_below(self, value: Any) -> float:
        """The middle of the share that `quantile` gives to this value, or to the nearest number."""
        if self.numeric:
            index = int(np.abs(self.column() - value).argmin())
        else:
            index = self.values.index(value)
        return (index + 0.5) / len(self.values)

    def median(self) -> Any:
        """The middle number by size, or the middle category as they are listed."""
        in_order = sorted(self.values) if self.numeric else self.column().tolist()
        return in_order[len(in_order) // 2]


Distribution = Continuous | Discrete


def uniform(low: float, high: float) -> Continuous:
    """Every value between two ends is equally likely."""
    if not low < high:
        raise InputError(f"the range {low:g} to {high:g} must run from low to high.")
    return Continuous(f"uniform, {low:g} to {high:g}", stats.uniform(low, high - low), low, high)


def loguniform(low: float, high: float) -> Continuous:
    """The logarithm is uniform, so every decade between two ends is equally likely."""
    if not 0 < low < high:
        raise InputError(f"the range {low:g} to {high:g} must be positive, from low to high.")
    return Continuous(f"log-uniform, {low:g} to {high:g}", stats.loguniform(low, high), low, high)


def normal(mean: float, sd: float, lower: float = -math.inf, upper: float = math.inf) -> Continuous:
    """A normal distribution. `mean` and `sd` are those before any cut at `lower` or `upper`."""
    if not sd > 0:
        raise InputError("sd must be positive.")
    description = _describe("normal", mean, sd, lower, upper)
    return Continuous(description, stats.norm(mean, sd), lower, upper)


def lognormal(
    mean: float, sd: float, lower: float = -math.inf, upper: float = math.inf
) -> Continuous:
    """A log-normal distribution. `mean` and `sd` are the quantity's own, not its logarithm's."""
    if not (mean > 0 and sd > 0):
        raise InputError("mean and sd must be positive.")
    # If the logarithm has the sd σ, then exp(σ²) = 1 + (sd / mean)², and mean = median exp(σ²/2).
    exp_variance = 1 + (sd / mean) ** 2
    log_sd = math.sqrt(math.log(exp_variance))
    median = mean / math.sqrt(exp_variance)
    description = _describe("log-normal", mean, sd, lower, upper)
    return Continuous(description, stats.lognorm(log_sd, scale=median), lower, upper)


def choice(values: Iterable[Any]) -> Discrete:
    """One of some numbers or categories, each as likely as the others."""
    plain = tuple(value.item() if isinstance(value, np.generic) else value for value in values)
    if not plain:
        raise InputError("values must not be empty.")
    return Discrete(plain)


def _describe(family: str, mean: float, sd: float, lower: float, upper: float) -> str:
    description = f"{family}, mean {mean:g}, sd {sd:g}"
    if math.isfinite(lower):
        description += f", from {lower:g}"
    if math.isfinite(upper):
        description += f", up to {upper:g}"
    return description
