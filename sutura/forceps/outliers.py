"""Loads that disagree with all the rest, as a slip of the pen or of a weight does.

The worst load is set aside, the rest are fitted again, and so on. One outlier can hide another, so
the verdict comes last: all are outliers up to the last that was too far out for chance. This is
Rosner's generalised test, on each load's residual from a fit without it.
"""

import numpy as np
from scipy import stats

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.forceps.loads import Loads
from sutura.forceps.regression import Regression

_FALSE_ALARMS = 1e-3  # The share of tables with normal noise in which one is found
_MOST_SHARE = 0.2  # Of the loads. More are a pattern, and no accident.
_MOST_OUTLIERS = 20

# In very exact data, an error below either of these may be only the last digit.
_HARMLESS_SHARE = 2e-3  # Of a gauge's range
_HARMLESS_STEPS = 1.5  # Of its resolution
_DIGITS = 10  # Significant ones, within which that resolution is sought


def without_outliers(loads: Loads, degree: int, intercept: bool) -> tuple[Loads, list[str]]:
    """The other loads, and a sentence on each that is left out, or on why none is."""
    loads.check_design(degree, intercept)
    kept = np.arange(len(loads.applied))
    suspects = []
    count = 0
    most_suspects = np.clip(int(_MOST_SHARE * len(kept)), 1, _MOST_OUTLIERS)
    for _ in range(most_suspects):
        if (np.ptp(loads.readings[kept], axis=0) == 0).any():
            break  # A gauge that never changes has no noise to weigh by. `Loads.check` names it.
        p_values = _p_values(Regression.weighted(loads.rows(kept), degree, intercept))
        worst, gauge = np.unravel_index(p_values.argmin(), p_values.shape)
        try:
            loads.rows(np.delete(kept, worst)).check_design(degree, intercept)
        except InputError:  # It cannot be spared.
            break
        suspects.append((int(kept[worst]), int(gauge)))
        kept = np.delete(kept, worst)
        if p_values[worst, gauge] * p_values.size < _FALSE_ALARMS:  # Bonferroni's correction
            count = len(suspects)

    outliers = sorted(suspects[:count])
    rows = [row for row, _ in outliers]
    others = loads.rows(np.setdiff1d(np.arange(len(loads.applied)), rows))
    if _are_the_end_of_the_range(loads.applied[rows], others.applied):
        name = loads.gauges[outliers[0][1]]
        return loads, [
            f"Under the largest loads, {name} bends away from the rest, and so widens every "
            "interval. If it is curved, raise the degree. If it saturates, remove those loads, and "
            "trust no reading that high."
        ]
    return others, [_sentence(loads, row, gauge) for row, gauge in outliers]


def _are_the_end_of_the_range(suspects: Array, others: Array) -> bool:
    """Several odd loads that are all larger than the rest are the gauge's doing, and no slip."""
    is_beyond = (suspects > others.max(axis=0)) | (suspects < others.min(axis=0))
    return len(suspects) > 1 and bool(is_beyond.any(axis=1).all())


def _resolutions(readings: Array) -> Array:
    """For each gauge, the step of which all its readings are multiples, as a converter's are."""
    unit = 10 ** (np.ceil(np.log10(np.abs(readings).max(axis=0))) - _DIGITS)
    whole = np.rint(readings / unit).astype(np.int64)
    return unit * np.gcd.reduce(whole - whole[0], axis=0)


def _p_values(fit: Regression) -> Array:
    """For each reading, the probability that noise alone puts it so far from the others' fit."""
    loads = fit.loads
    ratios = np.abs(fit.residuals) / fit.reading_sd
    freedom = np.maximum(1 / (loads.shares @ (1 / fit.freedom)), 2)[:, None]
    # A reading swells the noise that it is judged by, if it counts towards that. This undoes it.
    without_it = ratios * np.sqrt((freedom - 1) / np.maximum(freedom - ratios**2, 1e-12))
    t = np.where(fit.pools.any(axis=0)[:, None], without_it, ratios)
    errors = np.abs(fit.residuals) / np.sqrt(1 - fit.leverages)
    matters = errors > _HARMLESS_SHARE * np.ptp(loads.readings, axis=0)
    matters &= errors > _HARMLESS_STEPS * _resolutions(loads.readings)
    return np.where(matters, 2 * stats.t.sf(t, freedom - 1), 1.0)


def _sentence(loads: Loads, row: int, gauge: int) -> str:
    place = f"Load {row + 1}" if loads.row_numbers is None else f"Row {loads.row_numbers[row]}"
    applied = zip(loads.forces, loads.applied[row], strict=True)
    forces = ", ".join(f"{name} = {force:g}" for name, force in applied)
    return (
        f"{place} is left out: {loads.gauges[gauge]} = {loads.readings[row, gauge]:g} under "
        f"{forces} disagrees with the other loads. Correct it, or choose to keep outliers."
    )
