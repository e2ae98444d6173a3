"""How well predictions match runs that they were not trained on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sutura.arrays import Array, magnitude_of, root_mean_square
from sutura.uncertainty import LEAST_SD, Z_95

# Of a large field, about this many entries of each run are checked against their intervals.
_CHECKED_ENTRIES = 4000
# And about this many values are kept for pictures.
_KEPT_RESIDUALS = 50_000
_KEPT_PAIRS = 2000


@dataclass(frozen=True)
class Validation:
    """The errors of one output.

    Attributes:
        errors: Each run's relative L2 error.
        normalised_error: The root-mean-square error over the output's own standard deviation. It
            stays meaningful for an output that passes through zero.
        coverage: The share of values inside their 95% intervals.
        correlation: Pearson's: across runs for a number, else the mean of each run's own.
        residuals: Errors over their predicted standard deviations (a sample, if there are many).
        cases: The true and the predicted values of the best, the median and the worst run.
        pairs: As rows: true values, predictions and their standard deviations (a sample, likewise).
    """

    errors: Array
    normalised_error: float
    coverage: float
    correlation: float | None
    residuals: Array
    cases: dict[str, tuple[Any, Any]]
    pairs: Array


def validate(true: Array, predicted: Array, sd: Array) -> Validation:
    """Compare predictions and their standard deviations with the truth. Each has a row a run."""
    true_rows, predicted_rows, sd_rows = (x.reshape(len(true), -1) for x in (true, predicted, sd))
    unit = magnitude_of(true)
    absolute_errors = np.linalg.norm((predicted_rows - true_rows) / unit, axis=1)
    sizes = np.linalg.norm(true_rows / unit, axis=1)
    # A run whose output is zero is measured against the typical run.
    typical_size = root_mean_square(sizes) or 1
    errors = absolute_errors / np.where(sizes > 0, sizes, typical_size)

    stride = 1 + true_rows.shape[1] // _CHECKED_ENTRIES
    checked = np.array([rows[:, ::stride].ravel() for rows in (true_rows, predicted_rows, sd_rows)])
    residuals = _standardised_residuals(*(checked / unit))
    count = checked.shape[1]
    kept = np.random.default_rng(0).choice(count, min(count, _KEPT_PAIRS), replace=False)

    return Validation(
        errors=errors,
        normalised_error=normalised_error(true, predicted),
        coverage=float(np.mean(np.abs(residuals) <= Z_95)) if len(residuals) else 1.0,
        correlation=_correlation(true_rows, predicted_rows, unit),
        residuals=residuals[:: 1 + len(residuals) // _KEPT_RESIDUALS],
        cases=_cases(true, predicted, errors),
        pairs=checked[:, kept],
    )


def normalised_error(true: Array, predicted: Array, spread_of: Array | None = None) -> float:
    """The root-mean-square error over the spread, so that each entry counts by its variance.

    Args:
        spread_of: The runs whose spread is taken, if not those that were predicted.
    """
    runs = true if spread_of is None else spread_of
    deviations = np.subtract(runs, runs[0], dtype=float)  # Exactly 0 for an entry that is fixed
    deviations -= deviations.mean(axis=0)
    # An output that does not vary at all is measured against its size.
    spread = root_mean_square(deviations) or root_mean_square(runs) or 1
    return root_mean_square(predicted - true) / spread


def _standardised_residuals(true: Array, predicted: Array, sd: Array) -> Array:
    # A value that is held fixed is trivially covered, and says nothing of the intervals.
    informative = (sd > 0) | (true != predicted)
    return (true - predicted)[informative] / np.maximum(sd[informative], LEAST_SD)


def _cases(true: Array, predicted: Array, errors: Array) -> dict[str, tuple[Any, Any]]:
    order = np.argsort(errors)
    runs = {"best": order[0], "median": order[len(order) // 2], "worst": order[-1]}
    # Copies, so that the arrays of all the runs can be freed.
    return {rank: (true[run].copy(), predicted[run].copy()) for rank, run in runs.items()}


def _correlation(true: Array, predicted: Array, unit: float) -> float | None:
    """The mean of Pearson's correlation over the runs that vary. None if none does."""
    if true.shape[1] <= 2:  # Two entries always lie on a line, so these are compared across runs.
        true, predicted = true.T, predicted.T
    true = true - true.mean(axis=1, keepdims=True)
    predicted = predicted - predicted.mean(axis=1, keepdims=True)
    true /= unit
    predicted /= unit
    norms = np.linalg.norm(true, axis=1) * np.linalg.norm(predicted, axis=1)
    varies = norms > 0
    if not varies.any():
        return None
    products = np.einsum("ij,ij->i", true, predicted)
    return float(np.mean(products[varies] / norms[varies]))
