"""The ways of fitting a calibration, behind one function."""

import numpy as np

from sutura.errors import InputError, require_known
from sutura.forceps.bayes import posterior
from sutura.forceps.calibration import Calibration, singular_message
from sutura.forceps.loads import Loads
from sutura.forceps.multilevel import VARYING, multilevel
from sutura.forceps.regression import Regression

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
) -> Calibration:
    """Calibrate the gauges from known loads.

    Args:
        method: One of METHODS. See docs/forceps.md.
        degree: Of the polynomial in each force.
        varying, reml: For "multilevel": what differs between directions; and REML, or else ML.
        seed: For the methods that sample.
    """
    method, varying = method.casefold().replace("_", "-"), varying.casefold()
    require_known("method", [method], METHODS)
    require_known("choice of varying", [varying], VARYING)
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
