"""How uncertain inputs spread into an output."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sutura.model import Array, Model
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import as_inputs

QUANTILES = (0.05, 0.5, 0.95)
_MOST_VALUES = 2**24  # Samples × entries held at once


@dataclass(frozen=True)
class Spread:
    """The distribution of an output. For an array, each statistic is an array of its shape.

    Attributes:
        sampling_error: The standard error of the mean, where the mean comes from samples.
        samples: Equally likely values, from which to draw a density or find a probability.
    """

    mean: Any
    sd: Any
    quantiles: dict[float, Any]
    samples: Array
    sampling_error: Any = None

    def probability_above(self, threshold: float) -> Any:
        return (self.samples > threshold).mean(axis=0)


def affordable(samples: int, entries: int) -> int:
    """As many samples of a large output as fit in memory, keeping to a power of two."""
    return min(samples, max(256, 2 ** int(np.log2(_MOST_VALUES / entries))))


def quantiles_of(samples: Array, probabilities: Sequence[float]) -> dict[float, Any]:
    return dict(zip(probabilities, np.quantile(samples, probabilities, axis=0), strict=True))


def monte_carlo(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    quantiles: Sequence[float] = QUANTILES,
    samples: int = 2**16,
    seed: int = 0,
) -> Spread:
    """Propagate by quasi-random sampling, within the model's bounds."""
    inputs = as_inputs(inputs).within(model)
    entries = model.batch(inputs.sample(1, seed), output).size
    values = model.batch(inputs.sample(affordable(samples, entries), seed), output)
    sd = values.std(axis=0, ddof=1)
    # The error of plain Monte Carlo, which that of a Sobol sequence seldom reaches.
    error = sd / np.sqrt(len(values))
    return Spread(values.mean(axis=0), sd, quantiles_of(values, quantiles), values, error)
