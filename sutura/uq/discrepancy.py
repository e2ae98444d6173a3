"""The model's own error in a calibration: a smooth function that is added to its prediction.

Without it, many precise measurements pin the inputs to whatever values best hide the model's
faults, and the posterior is narrow and wrong. Following Kennedy and O'Hagan, each measured output
gets a Gaussian process, whose size and correlation length are inferred along with the inputs.
Their priors are assumed, and are log-normal.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, ndtri

from sutura.arrays import Array, root_mean_square

UNKNOWNS = 2
"""For each measured output: the normal scores of the discrepancy's size and of its length."""

_USUAL_SIZE = 0.1  # Of the measured values' root mean square
_SIZE_SPREAD = 1.0  # The sd of its logarithm
_USUAL_LENGTH = 1.5  # Of the distance across the measurements
_LENGTH_SPREAD = 0.8
_SIZE_SCORES_AFTER_FIT = (-5, 2)  # A fit takes up much of a discrepancy, and may leave little.
_GRID = 12  # Points along each prior, over which the evidence is averaged
_FEWEST_FOR_EVIDENCE = 4  # Values. Fewer show no pattern.


@dataclass(frozen=True)
class Discrepancy:
    """The Gaussian process that stands for the model's error in one measured output.

    Attributes:
        distances: Between its values, over the greatest. Unrelated values are infinitely far apart.
        usual_size: The median of the prior of its standard deviation.
    """

    distances: Array
    usual_size: float

    @classmethod
    def of(cls, values: Array, places: Array | None) -> "Discrepancy":
        """`places` has a row for each of the values, or for each group of them, such as x and y."""
        distances = np.where(np.eye(len(values)), 0, np.inf)
        if places is not None and np.ptp(places, axis=0).any():
            between = np.linalg.norm(places[:, None] - places, axis=2)
            components = len(values) // len(places)
            for component in range(components):
                distances[component::components, component::components] = between / between.max()
        return cls(distances, _USUAL_SIZE * root_mean_square(values))

    def size(self, scores: Array) -> Array:
        return self.usual_size * np.exp(_SIZE_SPREAD * scores[:, 0])

    def covariance(self, scores: Array) -> Array:
        """For each row of scores, a matrix: Matérn's, of order 5/2."""
        lengths = _USUAL_LENGTH * np.exp(_LENGTH_SPREAD * scores[:, 1])
        is_related = np.isfinite(self.distances)
        r = np.sqrt(5) * np.where(is_related, self.distances, 0) / lengths[:, None, None]
        correlation = is_related * (1 + r + r**2 / 3) * np.exp(-r)
        return self.size(scores)[:, None, None] ** 2 * correlation

    def evidence(self, residuals: Array, covariance: Array) -> float:
        """ln of the Bayes factor for a pattern in the best fit's residuals.

        Its rival is scatter without a pattern, of the stated `covariance` or larger, so that one
        slip, or too small an sd, is not taken for a fault of the model.
        """
        if len(residuals) < _FEWEST_FOR_EVIDENCE or np.isinf(self.distances[0, 1:]).all():
            return -np.inf
        size_scores = np.linspace(*_SIZE_SCORES_AFTER_FIT, _GRID)
        length_scores = ndtri((np.arange(_GRID) + 0.5) / _GRID)
        scores = np.stack(np.meshgrid(size_scores, length_scores), axis=-1).reshape(-1, UNKNOWNS)
        patterned = covariance + self.covariance(scores)
        extra = np.append(0, self.size(scores[:_GRID]) ** 2)
        scattered = covariance + extra[:, None, None] * np.eye(len(residuals))
        return _log_mean_density(residuals, patterned) - _log_mean_density(residuals, scattered)


def _log_mean_density(residuals: Array, covariances: Array) -> float:
    _, log_determinants = np.linalg.slogdet(covariances)
    squares = np.linalg.solve(covariances, residuals) @ residuals
    return float(logsumexp(-(squares + log_determinants) / 2) - np.log(len(covariances)))
