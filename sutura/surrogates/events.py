"""Probabilities of outcomes that either happen or do not.

An emulator is fitted to the zeros and ones, and a logistic curve turns its prediction into a
probability. The curve is fitted to leave-one-out predictions, so it is only as steep as they earn.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from sutura.arrays import Array

_INVERSE_PENALTY = 100  # scikit-learn's C: so large that the slope is hardly held back

FINISHES = "(finishes)"
"""The name under which a surrogate keeps its predictor of whether a run succeeds."""


def is_binary(values: Array) -> bool:
    """Whether each run gives one number, which is 0 or 1."""
    return values.ndim == 1 and bool(np.isin(values, (0, 1)).all())


class Link(NamedTuple):
    """The logistic curve p = 1 / (1 + exp(−slope × prediction − intercept))."""

    slope: float
    intercept: float

    @classmethod
    def constant(cls, rate: float) -> "Link":
        """The one that gives this probability everywhere."""
        return cls(slope=0.0, intercept=float(logit(rate)))

    def probability(self, predictions: Array) -> Array:
        return expit(self.slope * predictions + self.intercept)


def fit_link(predictions: Array, happened: Array) -> Link:
    """The curve that best turns leave-one-out predictions into the outcomes, which are 0 or 1."""
    from sklearn.linear_model import LogisticRegression  # Slow to import, and seldom needed

    runs = len(happened)
    positives = happened.sum()
    negatives = runs - positives
    # By Laplace's rule each outcome counts as slightly unsure, so no probability is 0 or 1.
    targets = np.where(happened > 0, (positives + 1) / (positives + 2), 1 / (negatives + 2))

    # A classifier takes no fractions, so each run enters as both a 1 and a 0, with weights.
    regression = LogisticRegression(C=_INVERSE_PENALTY).fit(
        np.tile(predictions, 2)[:, None],
        np.repeat([1, 0], runs),
        sample_weight=np.append(targets, 1 - targets),
    )
    slope = float(regression.coef_[0, 0])

    # With no signal, leaving a run out moves the mean away from it: a slope that looks negative.
    if slope <= 0 or np.ptp(predictions) == 0:
        return Link.constant(targets.mean())
    return Link(slope, float(regression.intercept_[0]))
