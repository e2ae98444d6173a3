import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from sutura import InputError, forceps
from sutura.forceps import Loads, simulator
from sutura.forceps.multilevel import fit_mixed


def coverage(method, known, calibrations, **options):
    """By axis, over many simulated calibrations, each tested on new loads along that axis."""
    rng, hits = np.random.default_rng(5), []
    for _ in range(calibrations):
        calibration = forceps.fit(simulator.calibration_loads(rng), method, **options)
        for axis, name in enumerate(simulator.FORCES):
            true = rng.uniform(-2, 2, (40, 1)) * np.eye(3)[axis]
            found = calibration.estimate(
                simulator.readings_of(true, rng), direction=name if known else None
            )
            hits.append(((found.lower <= true) & (true <= found.upper))[:, axis].mean())
    return np.reshape(hits, (-1, 3)).mean(axis=0)


@pytest.mark.parametrize("known", [True, False])
def test_the_default_intervals_cover_on_every_axis(known):
    assert coverage("wls", known, 200) == pytest.approx([0.95] * 3, abs=0.02)


def test_one_unweighted_pool_covers_too_little_on_noisy_axes_and_too_much_on_quiet_ones():
    x, _, z = coverage("bootstrap", True, 15)
    assert x < 0.9 < 0.99 < z


@pytest.mark.parametrize("method", ["weighted-bootstrap", "bayes"])
def test_methods_that_know_the_directions_noise_come_near(method):
    assert coverage(method, True, 15) == pytest.approx([0.95] * 3, abs=0.05)


def test_a_load_cell_is_an_ordinary_regression_with_fiellers_interval():
    rng = np.random.default_rng(0)
    load = np.linspace(1e5, 3e6, 30)
    reading = 7e-4 + 7e-7 * load - 3e-15 * load**2 + rng.normal(0, 2e-4, 30)
    loads = Loads(["load"], ["v"], load[:, None], reading[:, None])
    curved = forceps.fit(loads, degree=2)
    assert [*curved.polynomial.ravel()[::-1], curved.intercepts.item()] == pytest.approx(
        np.polyfit(load, reading, 2), rel=1e-7, abs=0
    )
    assert curved.estimate(curved.predict(np.array([[2e6]]))).estimate == pytest.approx(
        2e6, rel=1e-12
    )
    assert curved.estimate([1e3, 2.5, np.nan, 1]).flags.tolist() == ["outside range"] * 2 + [
        "missing",
        "",
    ]

    # At each end of the exact interval, the reading lies on the edge of the prediction band.
    ends = forceps.fit(loads).exact_interval(1.0, level=0.9)
    band = (
        sm.OLS(reading, sm.add_constant(load))
        .fit()
        .get_prediction(sm.add_constant(ends))
        .conf_int(obs=True, alpha=0.1)
    )
    assert (band[0, 1], band[1, 0]) == pytest.approx((1, 1), rel=1e-9)


def test_plain_least_squares_follows_the_textbook_formulas():
    loads = simulator.calibration_loads(np.random.default_rng(0))
    reading = np.array([0.5, 0.05, 0.4])
    F = np.column_stack([loads.applied, np.ones(120)])
    B = np.linalg.lstsq(F, loads.readings)[0]
    S = (loads.readings - F @ B).T @ (loads.readings - F @ B) / 116
    force = np.append(np.linalg.solve(B[:3].T, reading - B[3]), 1)
    variances = (1 + force @ np.linalg.inv(F.T @ F) @ force) * np.diag(
        np.linalg.inv(B[:3] @ np.linalg.inv(S) @ B[:3].T)
    )
    found = forceps.fit(loads, "ols").estimate(reading)
    assert found.upper[0] == pytest.approx(
        force[:3] + stats.t.ppf(0.975, 116) * np.sqrt(variances), rel=1e-6
    )


@pytest.mark.parametrize("reml", [True, False])
def test_balanced_variance_components_and_their_blups_have_closed_forms(reml):
    rng = np.random.default_rng(1)
    values = 200 + rng.normal(0, 0.3, (6, 1)) + rng.normal(0, 0.2, (6, 5))
    within, means = values.var(axis=1, ddof=1).mean(), values.mean(axis=1)
    between, ones = means.var(ddof=reml) - within / 5, np.ones((30, 1))
    found = fit_mixed(values.ravel(), ones, ones, np.arange(30) // 5, reml)
    assert (found.within, *found.between) == pytest.approx((within, between), rel=1e-4)
    assert found.effects[1:] == pytest.approx(
        between / (between + within / 5) * (means - means.mean()), abs=1e-5
    )


@pytest.mark.parametrize("options", [{}, {"varying": "both", "reml": False}])
def test_partial_pooling_of_many_loads_keeps_their_own_gains(options):
    loads = simulator.calibration_loads(np.random.default_rng(0))
    gains = forceps.fit(loads, "multilevel", **options).gains
    assert gains == pytest.approx(np.linalg.lstsq(loads.applied, loads.readings)[0].T, abs=2e-3)


@pytest.mark.parametrize("sign", [1, -1])
def test_linex_cuts_under_estimates_of_magnitude(sign):
    rng = np.random.default_rng(2)
    calibration = forceps.fit(simulator.calibration_loads(rng, each=400))
    readings = simulator.readings_of(np.tile([sign, 0, 0], (4000, 1)), rng)
    plain, guarded = (
        calibration.estimate(readings, direction="fx", linex=c).estimate[:, 0] for c in (None, 120)
    )
    # The shift is c sd²/2, so the share below is Φ(−c sd/2).
    assert (np.abs(plain) < 1).mean() == pytest.approx(0.5, abs=0.08)
    assert (np.abs(guarded) < 1).mean() == pytest.approx(
        stats.norm.cdf(-60 * plain.std()), abs=0.06
    )


def test_a_force_off_the_stated_direction_is_flagged():
    rng = np.random.default_rng(0)
    calibration = forceps.fit(simulator.calibration_loads(rng))
    readings = simulator.readings_of(np.array([[1.0, 0, 0], [1, 0.5, 0], [3, 0, 0]]), rng)
    assert calibration.estimate(readings, direction="FX").flags.tolist() == [
        "",
        "misfit",
        "outside range",
    ]


def changed(loads, applied=None, readings=None):
    keep = np.eye(3)
    return Loads(
        loads.forces,
        loads.gauges,
        loads.applied @ (keep if applied is None else applied),
        loads.readings if readings is None else readings,
    )


def test_what_cannot_be_identified_is_refused_by_name():
    rng = np.random.default_rng(0)
    loads, noise = simulator.calibration_loads(rng), rng.normal(0, 0.01, (120, 3))
    cases = {
        "too few loads": loads.rows(np.array([0, 9, 40, 49, 80, 89])),
        "fz is never loaded": loads.rows(np.arange(80)),
        "fy and fz move in step": changed(
            loads, applied=np.array([[1, 0, 0], [0, 1, 2], [0, 1, 2]])
        ),
        "gauge v2 is dead": changed(loads, readings=loads.readings * [1, 0, 1] + noise),
        "no gauge responds to fz": changed(
            loads, readings=loads.applied @ [[1, 1, 0], [0, 1, 1], [0, 0, 0]] + noise
        ),
    }
    for cause, case in cases.items():
        with pytest.raises(InputError, match=cause):
            forceps.fit(case)
    alike = forceps.fit(
        changed(loads, readings=loads.applied @ [[1, 0.1, 0], [0, 0.2, 1], [0, 0.1, 0.5]] + noise)
    )
    with pytest.raises(InputError, match="singular: the gauges cannot tell fy and fz apart"):
        alike.estimate([0, 0.2, 1])
    assert alike.estimate([0, 0.2, 1], direction="fz").estimate[0] == pytest.approx(
        [0, 0, 2], abs=0.02
    )


@pytest.mark.parametrize("method", ["wls", "bayes"])
def test_a_saved_calibration_gives_the_same_intervals(method):
    calibration = forceps.fit(simulator.calibration_loads(np.random.default_rng(0)), method)
    forceps.save(calibration, "prong.json")
    assert (
        forceps.load("prong.json").estimate([1, 0, 0.2]).upper.tolist()
        == calibration.estimate([1, 0, 0.2]).upper.tolist()
    )


def test_a_reading_with_no_solution_leaves_the_others_alone():
    calibration = forceps.fit(simulator.calibration_loads(np.random.default_rng(0)), degree=2)
    alone, both = (calibration.estimate([[1.2, 0, 0.06], *more]) for more in ([], [[9999, 0, 0]]))
    assert both.flags.tolist() == ["", "outside range"]
    assert both.lower[0] == pytest.approx(alone.lower[0])
