"""The ways of fitting a calibration, behind one function."""

import logging

import numpy as np

from sutura.errors import InputError, require_known
from sutura.forceps.bayes import posterior
from sutura.forceps.calibration import Calibration, singular_message
from sutura.forceps.loads import Loads
from sutura.forceps.multilevel import VARYING, multilevel
from sutura.forceps.outliers import without_outliers
from sutura.forceps.regression import Regression
from sutura.forceps.response import GaugeResponse

METHODS = ("wls", "ols", "bootstrap", "weighted-bootstrap", "multilevel", "bayes")
_MOST_DEGREE = 5


def fit(
    loads: Loads,
    method: str = "wls",
    degree: int = 1,
    intercept: bool = True,
    varying: str = "slope",
    reml: bool = True,
    seed: int = 0,
    keep_outliers: bool = False,
) -> Calibration:
    """Calibrate the gauges from known loads.

    Args:
        method: One of METHODS. See docs/reference/forceps.md.
        degree: Of the polynomial in each force.
        intercept: Whether a gauge may read other than 0 under no load.
        varying: For "multilevel", what differs between directions: "slope", "intercept" or "both".
        reml: For "multilevel", whether the variances are estimated by REML, or else by ML.
        seed: For the methods that sample.
        keep_outliers: Fit even a load that disagrees with all the rest. Else a warning names it.
    """
    method = method.casefold().replace("_", "-")
    varying = varying.casefold()
    _check_choices(method, degree, varying, reml)
    if not keep_outliers:
        loads, sentences = without_outliers(loads, degree, intercept)
        for sentence in sentences:
            logging.getLogger("sutura").warning("%s", sentence)
    loads.check(degree, intercept)

    if method == "multilevel":
        response = multilevel(loads, intercept, varying, reml)
    else:
        response = _from_least_squares(loads, method, degree, intercept, seed)

    ranges = np.array([loads.applied.min(axis=0), loads.applied.max(axis=0)])
    calibration = Calibration(
        method, loads.forces, loads.gauges, loads.units, ranges=ranges, **vars(response)
    )
    _check_each_force_is_felt(calibration)
    return calibration


def _from_least_squares(
    loads: Loads, method: str, degree: int, intercept: bool, seed: int
) -> GaugeResponse:
    """The response by a method that starts from a least-squares fit."""
    if method in ("ols", "bootstrap"):
        regression = Regression.ordinary(loads, degree, intercept)
    else:
        regression = Regression.weighted(loads, degree, intercept)

    if method == "bayes":
        return posterior(regression, np.random.default_rng(seed))
    if method in ("bootstrap", "weighted-bootstrap"):
        return regression.bootstrapped(np.random.default_rng(seed))
    return regression.with_normal_errors()


def _check_choices(method: str, degree: int, varying: str, reml: bool) -> None:
    require_known("method", [method], METHODS)
    require_known("choice of varying", [varying], VARYING)
    most_degree = 1 if method == "multilevel" else _MOST_DEGREE
    if not 1 <= degree <= most_degree:
        raise InputError(
            f"the degree must be from 1 to {_MOST_DEGREE}, and 1 for a multilevel model."
        )
    if method != "multilevel" and (varying != "slope" or not reml):
        raise InputError("varying and ML are choices of the multilevel method alone.")


def _check_each_force_is_felt(calibration: Calibration) -> None:
    """Forces that are only confounded with each other pass: each can be estimated alone."""
    for axis, name in enumerate(calibration.forces):
        if calibration.confounded([axis]):
            raise InputError(singular_message([name]))
