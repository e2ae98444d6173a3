"""Gaussian-process regression, or Kriging.

Given training values y with the correlation matrix K (the nugget on its diagonal included), and
their correlations k with a new point, a new observation there is normal, with

    mean = μ + kᵀ K⁻¹ (y − μ),    variance = σ² (1 + nugget − kᵀ K⁻¹ k).

K enters through its whitener W = L⁻¹, where K = LLᵀ, so that kᵀ K⁻¹ k = |Wk|².
"""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sutura.arrays import Array
from sutura.surrogates.kernels import KERNELS, spans_of, squared_distances
from sutura.surrogates.likelihood import most_likely, whitened_residuals, whitener

FITTED = ("centre_", "length_scales_", "nugget_", "points_", "mean_", "variance_", "weights_")
"""The attributes that `fit` sets, which are all that predicting needs."""

# Predictions are made in chunks whose correlations are few enough to stay in the processor's cache.
_CHUNK_ENTRIES = 40_000
_LEAST_CHUNK_ROWS = 64


class GaussianProcess(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """A Gaussian process with a constant mean, a length scale for each input, and a nugget.

    Several target columns share the length scales and the nugget, and so one factorisation, but
    each has its own mean and variance.

    Args:
        kernel: "matern52", "matern32" or "rbf".
        length_scales: In the units of X. By default, the most likely ones.
        nugget: The variance of the noise, as a fraction of the process's. By default, fitted.
        block: The rows come in groups of this many from one run, and are left out together.
        keep_factor: Hold rows² numbers in memory, or else compute them whenever an sd is wanted.

    Attributes:
        points_: The training inputs, less their `centre_`, over the `length_scales_`.
        mean_: μ, for each column of y.
        variance_: σ², for each column of y.
        weights_: K⁻¹ (y − μ).
    """

    def __init__(
        self,
        kernel: str = "matern52",
        length_scales: Any = None,
        nugget: float | None = None,
        block: int = 1,
        keep_factor: bool = True,
    ) -> None:
        self.kernel = kernel
        self.length_scales = length_scales
        self.nugget = nugget
        self.block = block
        self.keep_factor = keep_factor

    def fit(self, X: Array, y: Array) -> Self:
        """Choose the length scales and the nugget, then condition on the runs."""
        X, y = validate_data(self, X, y, multi_output=True, y_numeric=True, dtype=float)
        y = np.asarray(y, dtype=float)
        Y = y.reshape(len(y), -1)
        self._fit_kernel(X, Y)

        self._cache: dict[str, Array] = {}
        W = self._whitener()
        # Measured from the first row, a constant column is exactly zero, and has no variance.
        residuals, mean = whitened_residuals(W, Y - Y[0])
        self.mean_ = (Y[0] + mean).reshape(y.shape[1:])
        self.variance_ = (residuals**2).mean(axis=0).reshape(y.shape[1:])
        self.weights_ = (W.T @ residuals).reshape(y.shape)
        return self

    def _fit_kernel(self, X: Array, Y: Array) -> None:
        span = spans_of(X)
        self.centre_ = X.mean(axis=0)
        given = None if self.length_scales is None else np.asarray(self.length_scales) / span
        unit_lengths, self.nugget_ = most_likely(
            (X - self.centre_) / span,
            Y - Y.mean(axis=0),
            self.kernel,
            length_scales=given,
            nugget=self.nugget,
            block=self.block,
        )
        self.length_scales_ = unit_lengths * span
        self.points_ = self._scaled(X)

    def predict(self, X: Array, return_std: bool = False) -> Any:
        """The posterior mean and, on request, the standard deviation of a new observation."""
        check_is_fitted(self)
        return self.posterior(validate_data(self, X, reset=False, dtype=float), return_std)

    def posterior(self, X: Array, return_std: bool = False) -> Any:
        """`predict`, without checking X."""
        Z = self._scaled(X)
        W = self._whitener() if return_std else None
        mean = np.empty((len(Z), *self.weights_.shape[1:]))
        explained = np.empty(len(Z))
        chunk_rows = max(_LEAST_CHUNK_ROWS, _CHUNK_ENTRIES // len(self.points_))
        for start in range(0, len(Z), chunk_rows):
            chunk = slice(start, start + chunk_rows)
            k = self._correlation(Z[chunk], self.points_)
            mean[chunk] = k @ self.weights_ + self.mean_
            if W is not None:
                explained[chunk] = ((k @ W.T) ** 2).sum(axis=1)
        if not return_std:
            return mean
        relative_variance = np.maximum(1 - explained, 0) + self.nugget_
        return mean, np.sqrt(np.multiply.outer(relative_variance, self.variance_))

    def posterior_correlation(self, X: Array) -> Array:
        """The posterior covariance of new observations at X, over the process's variance."""
        Z = self._scaled(X)
        prior = self._correlation(Z, Z)
        np.fill_diagonal(prior, 1 + self.nugget_)
        whitened = self._whitener() @ self._correlation(self.points_, Z)
        return prior - whitened.T @ whitened

    def leave_one_out(self) -> tuple[Array, Array]:
        """For each block's first row, its value less its prediction from the other blocks, and sd.

        With B a diagonal block of K⁻¹, that block's residuals are B⁻¹ times its weights, and their
        covariance is σ² B⁻¹. The mean and the kernel stay as fitted.
        """
        W_by_block = self._whitener().T.reshape(-1, self.block, len(self.points_))
        diagonal_blocks = W_by_block @ W_by_block.mT
        first_rows = np.linalg.inv(diagonal_blocks)[:, 0]
        weights = self.weights_.reshape(-1, self.block, *self.weights_.shape[1:])
        residuals = np.einsum("ij,ij...->i...", first_rows, weights)
        sd = np.sqrt(np.multiply.outer(first_rows[:, 0], self.variance_))
        return residuals, sd

    def slope_between(self, x: Array, y: Array) -> float:
        """Of one column on another, by generalised least squares with this process's kernel."""
        whitened, _ = whitened_residuals(self._whitener(), np.hstack([x, y]))
        return float(np.linalg.lstsq(whitened[:, :1], whitened[:, 1])[0][0])

    def training_inputs(self) -> Array:
        """The first row of each block of the X that was fitted."""
        return self.points_[:: self.block] * self.length_scales_ + self.centre_

    def _scaled(self, X: Array) -> Array:
        return (X - self.centre_) / self.length_scales_

    def _correlation(self, a: Array, b: Array) -> Array:
        """Between all rows of a and of b, which are scaled."""
        correlation, _ = KERNELS[self.kernel](squared_distances(a, b), False)
        return correlation

    def _whitener(self) -> Array:
        """W, which is too large to save, so a process that is loaded computes it on first need."""
        # Kept in a dict, since scikit-learn forbids predicting to change an attribute.
        cache = self.__dict__.setdefault("_cache", {})
        if "whitener" in cache:
            return cache["whitener"]
        W = whitener(self._correlation(self.points_, self.points_), self.nugget_)
        if self.keep_factor:
            cache["whitener"] = W
        return W
