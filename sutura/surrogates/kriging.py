"""The emulator that studies use: principal components, then Gaussian processes.

1. Centre the table Y, and find its principal components (pca.py). These are the modes.
2. Project each run on them, for its scores.
3. Fit Gaussian processes to the scores (bands.py), and keep the modes that are worth predicting.
4. Count the variance that the other modes hold as an error of every prediction.
"""

from typing import Any, ClassVar, Self

import numpy as np
from scipy.spatial import KDTree
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from sutura.arrays import Array
from sutura.surrogates import gaussian_process
from sutura.surrogates.bands import (
    fit_all_bands,
    fit_useful_bands,
    split_into_bands,
    sum_of_squares,
)
from sutura.surrogates.emulator import Basis, EmulatorState
from sutura.surrogates.gaussian_process import GaussianProcess
from sutura.surrogates.kernels import spans_of
from sutura.surrogates.pca import centre, leading_components
from sutura.surrogates.slopes import extrapolated, with_neighbours
from sutura.uncertainty import ErrorTerm

_SETTINGS = ("kernel", "n_jobs", "standardise", "variance")
_FITTED = ("mean_", "components_", "truncation_", "explained_variance_ratio_", "scores_")

# The components from which cross-validation chooses: at most so many, up to this share of variance
_MOST_CANDIDATES = 300
_CANDIDATES_VARIANCE = 1 - 1e-6

_MOST_FACTOR_BYTES = 2e9  # For the factorisations of all the processes, if they are to be kept
_MOST_BROWSER_ROWS = 1200  # With more, a browser would take too long to factorise the matrices.
_JITTER = 1e-11  # For each row: keeps a posterior covariance positive definite despite round-off
_NEIGHBOURS = 5  # The runs whose leave-one-out errors say how rough the output is near a point
_LEAST_INFLATION = 1e-6  # So that one exact prediction cannot bring a geometric mean to zero


class PCAKriging(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Predicts each principal component's score with a Gaussian process.

    The leading components each have their own length scales. Later ones share theirs with their
    neighbours, in bands that widen: this is faster, and their faint signals pool their evidence.

    Args:
        kernel: "matern52", "matern32" or "rbf".
        variance: The share of variance to keep. By default, as many components are kept as lower
            the leave-one-out error.
        standardise: Scale each column of y to unit variance first.
        n_jobs: Threads over which to share the bands; −1 is one for each core.

    Attributes:
        components_: The modes of y, as rows, in the units of y.
        truncation_: For each column of y, the variance that the components leave out.
        processes_: One for each band of components.
    """

    kind: ClassVar[str] = "kriging"

    def __init__(
        self,
        kernel: str = "matern52",
        variance: float | None = None,
        standardise: bool = False,
        n_jobs: int = -1,
    ) -> None:
        self.kernel = kernel
        self.variance = variance
        self.standardise = standardise
        self.n_jobs = n_jobs

    def fit(self, X: Array, y: Array, slopes: tuple[Array, Array] | None = None) -> Self:
        """Learn from runs. `slopes` are derivatives to learn from too: see `with_neighbours`."""
        X, y = validate_data(
            self, X, y, multi_output=True, y_numeric=True, dtype=float, ensure_min_samples=2
        )
        Y = np.asarray(y, dtype=float).reshape(len(y), -1)
        block = 1  # Rows for each run
        if slopes is not None:
            X, Y, block = with_neighbours(X, Y, *slopes)

        centred, mean, scale = centre(Y, self.standardise)
        spanned = centred if slopes is None else extrapolated(centred, block)
        most = _MOST_CANDIDATES if self.variance is None else len(Y)
        variance = self.variance or _CANDIDATES_VARIANCE
        components, shares = leading_components(spanned, variance, most)
        scores = centred @ components.T
        self.processes_ = self._fit_processes(X, scores, block, sum_of_squares(centred[::block]))

        kept = sum(len(process.variance_) for process in self.processes_)
        components = components[:kept]
        left_out = spanned  # In place, since the table can be large
        left_out -= (spanned @ components.T) @ components
        self.truncation_ = np.einsum("ij,ij->j", left_out, left_out) / len(left_out) * scale**2
        self.mean_ = mean.reshape(y.shape[1:])
        self.components_ = components * scale
        self.explained_variance_ratio_ = shares[:kept]
        self.scores_ = scores[::block, :kept]
        return self

    def _fit_processes(
        self, X: Array, scores: Array, block: int, total: float
    ) -> list[GaussianProcess]:
        bands = split_into_bands(scores)
        factor_bytes = X.itemsize * len(X) ** 2 * len(bands)
        keep_factor = factor_bytes <= _MOST_FACTOR_BYTES
        template = GaussianProcess(self.kernel, block=block, keep_factor=keep_factor)
        if self.variance is None:
            return fit_useful_bands(template, X, bands, self.n_jobs, total)
        return fit_all_bands(template, X, bands, self.n_jobs)

    @property
    def basis(self) -> Basis:
        return Basis(
            mean=self.mean_.ravel(),
            modes=self.components_,
            scores=self.scores_,
            variance_shares=self.explained_variance_ratio_,
            truncation=self.truncation_,
        )

    def predict(self, X: Array, return_std: bool = False) -> Any:
        """The prediction and, on request, its standard deviation, truncation included."""
        check_is_fitted(self)
        return self.posterior(validate_data(self, X, reset=False, dtype=float), return_std)

    def posterior(self, X: Array, return_std: bool = False) -> Any:
        """`predict`, without checking X."""
        if return_std:
            scores, sd = self.posterior_scores(X)
            return self._from_scores(scores), self._sd_from_scores(sd)
        bands = [process.posterior(X) for process in self.processes_]
        return self._from_scores(_side_by_side(bands, len(X)))

    def posterior_scores(self, X: Array) -> tuple[Array, Array]:
        """The mean and standard deviation of each component's score."""
        bands = [process.posterior(X, return_std=True) for process in self.processes_]
        return _pairs_side_by_side(bands, len(X))

    def sample_y(self, X: Array, count: int, seed: int = 0) -> Array:
        """Functions drawn from the posterior, at X: an array of count × rows × columns."""
        rng = np.random.default_rng(seed)
        rows = len(X)
        score_errors = []
        for process in self.processes_:
            correlation = process.posterior_correlation(X) + _JITTER * rows * np.eye(rows)
            noise = rng.standard_normal((rows, count * len(process.variance_)))
            correlated = (np.linalg.cholesky(correlation) @ noise).reshape(rows * count, -1)
            score_errors.append(correlated * np.sqrt(process.variance_))
        errors = _side_by_side(score_errors, rows * count) @ self.components_
        errors = errors.reshape(rows, count, -1)
        errors += np.sqrt(self.truncation_) * rng.standard_normal(errors.shape)
        return self.posterior(X).reshape(rows, -1) + errors.swapaxes(0, 1)

    def error_terms(self, X: Array) -> list[ErrorTerm]:
        """The part that each band has in the squared error at X, summed over the columns of y."""
        if not self.processes_:
            return []
        squared_norms = (self.components_**2).sum(axis=1)
        inflation = self._variance_inflation(X, squared_norms)
        terms = []
        start = 0
        for process in self.processes_:
            end = start + len(process.variance_)
            variance = process.variance_ @ squared_norms[start:end]
            terms.append(ErrorTerm(variance * inflation, process.posterior_correlation(X)))
            start = end
        return terms

    def _variance_inflation(self, X: Array, squared_norms: Array) -> Array:
        """Near each point, squared leave-one-out errors over their predicted variance.

        One kernel serves the whole space, so it cannot itself tell where the output is rough.
        """
        residuals, sd = self.leave_one_out_scores()
        ratios = residuals**2 @ squared_norms / (sd**2 @ squared_norms)
        runs = self.runs()
        span = spans_of(X)
        _, nearest = KDTree(runs / span).query(X / span, k=min(_NEIGHBOURS, len(runs)))
        return np.exp(np.log(ratios + _LEAST_INFLATION)[nearest].mean(axis=1))

    def runs(self) -> Array:
        """The features of the training runs."""
        return self.processes_[0].training_inputs()

    def leave_one_out(self) -> tuple[Array, Array]:
        """Each training row as predicted from all the others, and its standard deviation.

        The components and the kernels stay as fitted to all rows.
        """
        residuals, sd = self.leave_one_out_scores()
        return self._from_scores(self.scores_ - residuals), self._sd_from_scores(sd)

    def unexplained(self) -> Array:
        """For each column of y, the share of its variance that leave-one-out predictions miss."""
        residuals, _ = self.leave_one_out_scores()
        missed = ((residuals @ self.components_) ** 2).mean(axis=0) + self.truncation_
        whole = ((self.scores_ @ self.components_) ** 2).mean(axis=0) + self.truncation_
        return np.divide(missed, whole, out=np.zeros_like(whole), where=whole > 0)

    def leave_one_out_scores(self) -> tuple[Array, Array]:
        """The residual of each run's scores, and its standard deviation."""
        bands = [process.leave_one_out() for process in self.processes_]
        return _pairs_side_by_side(bands, len(self.scores_))

    def _from_scores(self, scores: Array) -> Array:
        return (scores @ self.components_).reshape(len(scores), *self.mean_.shape) + self.mean_

    def _sd_from_scores(self, sd: Array) -> Array:
        modes = self.components_
        # Optimising squares all the modes first, which for a row or two takes most of the time.
        variance = np.einsum("ik,kj,kj->ij", sd**2, modes, modes, optimize=len(sd) > 2)
        return np.sqrt(variance + self.truncation_).reshape(len(sd), *self.mean_.shape)

    def state(self) -> EmulatorState:
        arrays = {name: getattr(self, name) for name in _FITTED}
        for band, process in enumerate(self.processes_):
            for name in gaussian_process.FITTED:
                arrays[f"{band}/{name}"] = getattr(process, name)
        bands = [process.get_params() for process in self.processes_]
        settings = {name: getattr(self, name) for name in _SETTINGS}
        return EmulatorState({"settings": settings, "bands": bands}, arrays)

    @classmethod
    def from_state(cls, state: EmulatorState) -> Self:
        kriging = cls(**state.description["settings"])
        for name in _FITTED:
            setattr(kriging, name, state.arrays[name])
        kriging.processes_ = [GaussianProcess(**band) for band in state.description["bands"]]
        for band, process in enumerate(kriging.processes_):
            for name in gaussian_process.FITTED:
                setattr(process, name, state.arrays[f"{band}/{name}"])
        return kriging

    def browser_data(self) -> dict[str, Any]:
        too_large = any(len(process.points_) > _MOST_BROWSER_ROWS for process in self.processes_)
        processes = [_for_browser(process, too_large) for process in self.processes_]
        return {"processes": processes, "averageVariance": too_large}


def _for_browser(process: GaussianProcess, average_variance: bool) -> dict[str, Any]:
    """A process as the explorer's kriging.js reads it."""
    data = {
        "kernel": process.kernel,
        "nugget": float(process.nugget_),
        "centre": process.centre_,
        "lengths": process.length_scales_,
        "points": process.points_,
        "weights": process.weights_.T,
        "mean": process.mean_,
        "variance": process.variance_,
    }
    if average_variance:
        _, sd = process.leave_one_out()
        data["typicalVariance"] = (sd**2).mean(axis=0)
    return data


def _side_by_side(bands: list[Array], rows: int) -> Array:
    """The bands' columns as one table. An output that never varies has no bands at all."""
    return np.concatenate(bands, axis=1) if bands else np.empty((rows, 0))


def _pairs_side_by_side(bands: list[tuple[Array, Array]], rows: int) -> tuple[Array, Array]:
    """Likewise, for values that come with their standard deviations."""
    values = _side_by_side([values for values, _ in bands], rows)
    sd = _side_by_side([sd for _, sd in bands], rows)
    return values, sd
