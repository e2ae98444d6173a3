"""The ways of fitting a calibration, behind one function, and their comparison."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from sutura.errors import InputError, unknown
from sutura.forceps.bayes import posterior
from sutura.forceps.calibration import Calibration, singular_message
from sutura.forceps.loads import Loads
from sutura.forceps.multilevel import VARYING, multilevel
from sutura.forceps.regression import Regression
from sutura.model import Array

METHODS = ("wls", "ols", "bootstrap", "weighted-bootstrap", "multilevel", "bayes")
_MOST_DEGREE, _FOLDS, _MOST_COMPARED = 5, 5, 600


def fit(
    loads: Loads,
    method: str = "wls",
    degree: int = 1,
    intercept: bool = True,
    varying: str = "slope",
    reml: bool = True,
    seed: int = 0,
) -> Calibration:
    """Args:
    method: One of METHODS. See docs/forceps.md.
    degree: Of the polynomial in each force.
    varying, reml: For "multilevel": what differs between directions; and REML, or else ML.
    seed: For the methods that sample.
    """
    method, varying = method.casefold().replace("_", "-"), varying.casefold()
    for kind, word, known in (("method", method, METHODS), ("choice of varying", varying, VARYING)):
        if word not in known:
            raise unknown(kind, word, known)
    if not 1 <= degree <= (1 if method == "multilevel" else _MOST_DEGREE):
        raise InputError(
            f"the degree must be from 1 to {_MOST_DEGREE}, and 1 for a multilevel model."
        )
    if method != "multilevel" and (varying != "slope" or not reml):
        raise InputError("varying and ML are choices of the multilevel method alone.")
    loads.check(degree, intercept)

    regression = Regression.of(
        loads, loads.terms(degree, intercept), weighted=method not in ("ols", "bootstrap")
    )
    if method == "multilevel":
        numbers = multilevel(loads, intercept, varying, reml)
    elif method == "bayes":
        numbers = posterior(regression, np.random.default_rng(seed))
    else:
        numbers = regression.normal_errors()
        numbers |= (
            regression.bootstrap(np.random.default_rng(seed)) if "bootstrap" in method else {}
        )
    ranges = np.array([loads.applied.min(axis=0), loads.applied.max(axis=0)])
    calibration = Calibration(
        method, loads.forces, loads.gauges, loads.units, degree, ranges, **numbers
    )
    for axis, name in enumerate(loads.forces):
        if calibration.confounded([axis]):
            raise InputError(singular_message([name]))
    return calibration


def compare(
    loads: Loads, degree: int = 1, intercept: bool = True, seed: int = 0
) -> Iterator[dict[str, Any]]:
    """Cross-validation of every method that applies, with the direction known and not.

    Yields the root-mean-square error, and the mean width and the coverage of 95% intervals, for
    each force over the loads along it.
    """
    order = np.random.default_rng(seed).permutation(len(loads.applied))[:_MOST_COMPARED]
    loads = loads.rows(order[np.argsort(loads.directions[order], kind="stable")])
    fold = np.arange(len(order)) % _FOLDS
    for method in METHODS:
        try:
            fits = [
                fit(loads.rows(fold != k), method, degree, intercept, seed=seed)
                for k in range(_FOLDS)
            ]
        except InputError:
            continue
        for axis, name in enumerate(loads.forces):
            along = loads.directions == axis
            cases = [(name, along)] * bool(along.sum() >= _FOLDS) + [(None, loads.pools[axis])] * (
                len(loads.forces) > 1
            )
            for direction, rows in cases:
                if direction or not any(calibration.confounded() for calibration in fits):
                    scores = _scores(
                        fits,
                        [loads.rows(rows & (fold == k)) for k in range(_FOLDS)],
                        axis,
                        direction,
                    )
                    yield {
                        "method": method,
                        "force": name,
                        "known": bool(direction),
                        "loads": int(rows.sum()),
                        **scores,
                    }


def _scores(
    fits: list[Calibration], tests: list[Loads], axis: int, direction: str | None
) -> dict[str, float]:
    parts: list[Array] = []
    for calibration, test in zip(fits, tests, strict=True):
        found = calibration.estimate(test.readings, direction=direction)
        parts.append(np.array([test.applied, found.estimate, found.lower, found.upper])[:, :, axis])
    true, estimate, lower, upper = np.hstack(parts)
    return {
        "error": float(np.sqrt(np.nanmean((estimate - true) ** 2))),
        "width": float(np.nanmean(upper - lower)),
        "coverage": float(np.mean((lower <= true) & (true <= upper))),
    }
