"""Guesses at a closed state, from the closures already found on the same mesh.

The guess is a Kriging prediction, with the surrogates' own kernel. It does not use their
`GaussianProcess`, which is made to fit once and predict often: that solves for the weights of every
unknown, and for variances. Here the data grow by a run before each prediction, and only the mean is
wanted. So one small system gives a weight for each earlier run, and the guess is the weighted sum.
From 256 coarse states that takes about 2 ms. `GaussianProcess` takes 500 ms, or 40 ms if it is
fitted for those weights alone, which is as long as the solve that the guess is for.
"""

import numpy as np

from sutura.arrays import Array
from sutura.surrogates.kernels import matern52, squared_distances

# As many of the latest states are kept as fit in this memory, within these limits.
_MEMORY_BYTES = 64e6
_FEWEST_STATES = 12
_MOST_STATES = 256

_LENGTH_SCALE = 0.7  # Of the most relevant feature, as a share of its range
_NUGGET = 1e-8  # Keeps the system regular when a run is repeated.
_MEAN_VARIANCE = 100  # Added to the kernel, it lets the interpolant have any mean.
_SMALLEST_RANGE = 1e-9  # So that round-off in a feature that stays the same is not magnified

_SAMPLE_STRIDE = 25  # One unknown in so many is enough to tell which features matter.
_RIDGE = 0.01
_SMALLEST_SLOPE = 1e-9  # Where the states are all alike, every feature is equally relevant.


class WarmStarts:
    """The latest closed states, each with the features of its run's parameters.

    Args:
        size: The number of unknowns in a state.
    """

    def __init__(self, size: int) -> None:
        affordable = _MEMORY_BYTES / (size * np.dtype(float).itemsize)
        capacity = int(np.clip(affordable, _FEWEST_STATES, _MOST_STATES))
        self._states = np.empty((capacity, size))
        self._features_by_row: dict[int, Array] = {}
        self._added = 0

    def add(self, features: Array, state: Array) -> None:
        """Keep a state, in place of the oldest if there is no more room."""
        row = self._added % len(self._states)
        self._features_by_row[row] = features
        self._states[row] = state
        self._added += 1

    def guesses(self, features: Array) -> list[Array]:
        """The prediction and, since that can be wild outside the known runs, the nearest state."""
        if not self._added:
            return []
        states = self._states[: self._added]
        # A row for each known run, and a last one for the new run
        X = np.array([*self._features_by_row.values(), features])
        X = (X - X[:-1].mean(axis=0)) / np.maximum(np.ptp(X, axis=0), _SMALLEST_RANGE)
        X *= _relevance(X[:-1], states) / _LENGTH_SCALE

        correlation, _ = matern52(squared_distances(X, X), False)
        covariance = correlation + _MEAN_VARIANCE
        among_known = covariance[:-1, :-1] + _NUGGET * np.eye(len(states))
        with_new = covariance[-1, :-1]
        weights = np.linalg.solve(among_known, with_new)
        # With weights that add up to 1, a stitch that is shut in every state is shut in the guess.
        weights += (1 - weights.sum()) / len(weights)
        return [weights @ states, states[with_new.argmax()].copy()]


def _relevance(X: Array, states: Array) -> Array:
    """How much each feature matters, up to 1: its slope in a ridge regression of the states.

    It stands in for length scales of maximum likelihood, which would cost more than they save.
    """
    sample = states[:, ::_SAMPLE_STRIDE] - states[0, ::_SAMPLE_STRIDE]
    slopes = np.linalg.solve(X.T @ X + _RIDGE * np.eye(X.shape[1]), X.T @ sample)
    sizes = np.linalg.norm(slopes, axis=1) + _SMALLEST_SLOPE
    return sizes / sizes.max()
