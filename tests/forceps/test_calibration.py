"""Fits and intervals, against textbook formulas and their coverage in simulation."""

from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from sutura import InputError, forceps
from sutura.forceps import Loads, simulator
from sutura.forceps.multilevel import fit_mixed


def prong_loads():
    return simulator.calibration_loads(np.random.default_rng(0))


def coverage(method, direction_known, calibrations):
    """By axis, over many simulated calibrations, each tested on new loads along that axis."""
    rng = np.random.default_rng(5)
    inside = np.zeros((calibrations, 3))
    for trial in range(calibrations):
        calibration = forceps.fit(simulator.calibration_loads(rng), method)
        for axis, name in enumerate(simulator.FORCES):
            true = rng.uniform(-2, 2, (40, 1)) * np.eye(3)[axis]
            readings = simulator.readings_of(true, rng)
            found = calibration.estimate(readings, direction=name if direction_known else None)
            inside[trial, axis] = ((found.lower <= true) & (true <= found.upper))[:, axis].mean()
    return inside.mean(axis=0)


@pytest.mark.parametrize("direction_known", [True, False])
def test_the_default_intervals_cover_on_every_axis(direction_known):
    found = coverage("wls", direction_known, calibrations=200)
    assert found == pytest.approx([0.95] * 3, abs=0.02)


def test_one_unweighted_pool_covers_too_little_on_noisy_axes_and_too_much_on_quiet_ones():
    x, _, z = coverage("bootstrap", direction_known=True, calibrations=15)
    assert x < 0.9 < 0.99 < z


@pytest.mark.parametrize(
    "method", ["weighted-bootstrap", pytest.param("bayes", marks=pytest.mark.slow)]
)
def test_methods_that_know_the_directions_noise_come_near(method):
    found = coverage(method, direction_known=True, calibrations=15)
    assert found == pytest.approx([0.95] * 3, abs=0.05)


@pytest.fixture
def load_cell():
    """A slightly curved cell, with loads so large that their raw powers are ill-conditioned."""
    load = np.linspace(1e5, 3e6, 30)
    noise = np.random.default_rng(0).normal(0, 2e-4, 30)
    reading = 7e-4 + 7e-7 * load - 3e-15 * load**2 + noise
    return Loads(["load"], ["v"], load[:, None], reading[:, None])


def test_a_load_cell_is_an_ordinary_polynomial_regression(load_cell):
    calibration = forceps.fit(load_cell, degree=2)
    found = [calibration.intercepts.item(), *calibration.polynomial.ravel()]
    expected = np.polyfit(load_cell.applied.ravel(), load_cell.readings.ravel(), 2)[::-1]
    assert found == pytest.approx(expected, rel=1e-7, abs=0)

    reading = calibration.predict(np.array([[2e6]]))
    assert calibration.estimate(reading).estimate == pytest.approx(2e6, rel=1e-12)
    flags = calibration.estimate([1e3, 2.5, np.nan, 1]).flags
    assert flags.tolist() == ["outside range", "outside range", "missing", ""]


def test_fiellers_interval_ends_where_the_prediction_band_meets_the_reading(load_cell):
    calibration = forceps.fit(load_cell)
    lower, upper = calibration.exact_interval(1.0, level=0.9)
    line = sm.OLS(load_cell.readings, sm.add_constant(load_cell.applied)).fit()
    band = line.get_prediction(sm.add_constant([lower, upper])).conf_int(obs=True, alpha=0.1)
    assert (band[0, 1], band[1, 0]) == pytest.approx((1, 1), rel=1e-9)
    assert calibration.in_region(upper - 1, 1.0, level=0.9)
    assert not calibration.in_region(upper + 1, 1.0, level=0.9)


def test_plain_least_squares_follows_the_textbook_formulas():
    loads = prong_loads()
    X = np.column_stack([loads.applied, np.ones(120)])
    B = np.linalg.lstsq(X, loads.readings)[0]
    gains, intercepts = B[:3], B[3]
    residuals = loads.readings - X @ B
    freedom = 120 - 4
    noise = residuals.T @ residuals / freedom

    reading = np.array([0.5, 0.05, 0.4])
    force = np.linalg.solve(gains.T, reading - intercepts)
    terms = np.append(force, 1)
    leverage = terms @ np.linalg.inv(X.T @ X) @ terms
    covariance = (1 + leverage) * np.linalg.inv(gains @ np.linalg.inv(noise) @ gains.T)
    upper = force + stats.t.ppf(0.975, freedom) * np.sqrt(covariance.diagonal())
    assert forceps.fit(loads, "ols").estimate(reading).upper[0] == pytest.approx(upper, rel=1e-6)


@pytest.mark.parametrize("reml", [True, False])
def test_balanced_variance_components_and_their_blups_have_closed_forms(reml):
    rng = np.random.default_rng(1)
    values = 200 + rng.normal(0, 0.3, (6, 1)) + rng.normal(0, 0.2, (6, 5))  # Six groups of five
    means = values.mean(axis=1)
    within = values.var(axis=1, ddof=1).mean()
    between = means.var(ddof=1 if reml else 0) - within / 5
    blups = between / (between + within / 5) * (means - means.mean())

    ones = np.ones((30, 1))
    groups = np.arange(6).repeat(5)
    found = fit_mixed(values.ravel(), fixed=ones, random=ones, groups=groups, reml=reml)
    assert (found.within, *found.between) == pytest.approx((within, between), rel=1e-4)
    assert found.effects[1:] == pytest.approx(blups, abs=1e-5)


@pytest.mark.parametrize("options", [{}, {"varying": "both", "reml": False}])
def test_partial_pooling_of_many_loads_keeps_their_own_gains(options):
    loads = prong_loads()
    gains = forceps.fit(loads, "multilevel", **options).gains
    assert gains == pytest.approx(np.linalg.lstsq(loads.applied, loads.readings)[0].T, abs=2e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_linex_cuts_under_estimates_of_magnitude(sign):
    rng = np.random.default_rng(2)
    calibration = forceps.fit(simulator.calibration_loads(rng, each=400))
    readings = simulator.readings_of(np.tile([sign, 0, 0], (4000, 1)), rng)
    c = 120  # Per newton
    plain = calibration.estimate(readings, direction="fx").estimate[:, 0]
    guarded = calibration.estimate(readings, direction="fx", linex=c).estimate[:, 0]
    assert (np.abs(plain) < 1).mean() == pytest.approx(0.5, abs=0.08)
    # The shift is c sd²/2, so the share below is Φ(−c sd/2).
    expected = stats.norm.cdf(-c * plain.std() / 2)
    assert (np.abs(guarded) < 1).mean() == pytest.approx(expected, abs=0.06)


def test_a_force_off_the_stated_direction_is_flagged():
    rng = np.random.default_rng(0)
    calibration = forceps.fit(simulator.calibration_loads(rng))
    readings = simulator.readings_of(np.array([[1.0, 0, 0], [1, 0.5, 0], [3, 0, 0]]), rng)
    flags = calibration.estimate(readings, direction="FX").flags
    assert flags.tolist() == ["", "misfit", "outside range"]


def with_gains(loads, gains):
    """The same loads, read by linear gauges. `gains` has a row for each force."""
    noise = np.random.default_rng(1).normal(0, 0.01, loads.readings.shape)
    return replace(loads, readings=loads.applied @ gains + noise)


def test_what_cannot_be_identified_is_refused_by_name():
    loads = prong_loads()
    fz_twice_fy = loads.applied @ [[1, 0, 0], [0, 1, 2], [0, 1, 2]]
    cases = {
        "too few loads": loads.rows(np.array([0, 9, 40, 49, 80, 89])),
        "fz is never loaded": loads.rows(np.arange(80)),
        "fy and fz move in step": replace(loads, applied=fz_twice_fy),
        "gauge v2 is dead": with_gains(loads, [[1, 0, 0], [0, 0, 1], [1, 0, 1]]),
        "no gauge responds to fz": with_gains(loads, [[1, 1, 0], [0, 1, 1], [0, 0, 0]]),
    }
    for cause, case in cases.items():
        with pytest.raises(InputError, match=cause):
            forceps.fit(case)


@pytest.mark.parametrize("stray_reading", [0, 1])
def test_an_unplugged_gauge_that_reads_exactly_zero_is_named(stray_reading):
    loads = prong_loads()
    readings = loads.readings.copy()
    readings[:, 1] = 0
    readings[7, 1] = stray_reading
    with pytest.raises(InputError, match="gauge v2 is dead"):
        forceps.fit(replace(loads, readings=readings))


def test_forces_that_load_the_gauges_alike_are_estimated_only_one_at_a_time():
    calibration = forceps.fit(with_gains(prong_loads(), [[1, 0.1, 0], [0, 0.2, 1], [0, 0.1, 0.5]]))
    with pytest.raises(InputError, match="singular: the gauges cannot tell fy and fz apart"):
        calibration.estimate([0, 0.2, 1])
    found = calibration.estimate([0, 0.2, 1], direction="fz")
    assert found.estimate[0] == pytest.approx([0, 0, 2], abs=0.02)


@pytest.mark.parametrize("method", ["wls", "bayes"])
def test_a_saved_calibration_gives_the_same_intervals(method):
    calibration = forceps.fit(prong_loads(), method)
    forceps.save(calibration, "prong.json")
    before = calibration.estimate([1, 0, 0.2])
    after = forceps.load("prong.json").estimate([1, 0, 0.2])
    assert after.upper.tolist() == before.upper.tolist()


def test_a_reading_with_no_solution_leaves_the_others_alone():
    calibration = forceps.fit(prong_loads(), degree=2)
    alone = calibration.estimate([[1.2, 0, 0.06]])
    both = calibration.estimate([[1.2, 0, 0.06], [9999, 0, 0]])
    assert both.flags.tolist() == ["", "outside range"]
    assert both.lower[0] == pytest.approx(alone.lower[0])
