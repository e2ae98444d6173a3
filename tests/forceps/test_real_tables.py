"""Calibrations as people make them: with slips, repeated readings and few groups."""

import json

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize

from sutura import InputError, forceps
from sutura.forceps.multilevel import fit_mixed
from sutura.forceps.outliers import without_outliers

SCATTERED = np.array([0.7, 2.4, 2.6, 4.5, 4.8, 6.3, 6.6, 8.2])


def cell(forces, readings):
    return forceps.Loads(["f"], ["v"], np.c_[forces].astype(float), np.c_[readings])


def test_a_slip_is_named_by_its_row_and_does_not_bend_the_fit(write, invoke):
    readings = [0.001, 2.002, 4.501, 5.999, 8.001, 9.998, 12.001, 14.0, 16.002, 17.999]
    write("loads.csv", "f,v\n" + "".join(f"{f},{v}\n" for f, v in enumerate(readings)))
    line = ["forceps", "fit", "loads.csv", "--forces", "f", "--gauges", "v", "-o", "cell.json"]
    assert "Row 4 is left out" in invoke(*line).err
    assert forceps.load("cell.json").gains.item() == pytest.approx(2, abs=5e-4)
    assert "Row 4" not in invoke(*line, "--keep-outliers").err
    assert forceps.load("cell.json").gains.item() == pytest.approx(2 - 1.25 / 82.5, abs=5e-4)


@pytest.mark.parametrize("slip", ["two alike", "in a force", "enormous"])
def test_slips_that_hide_each_other_or_the_gauge_are_found(slip):
    forces = np.arange(15.0)
    readings = 2 * forces + np.random.default_rng(0).normal(0, 0.01, 15)
    if slip == "two alike":
        readings[[4, 9]] += 1
    elif slip == "in a force":
        forces[4] = 40
    else:
        readings[4] *= 1000
    assert forceps.fit(cell(forces, readings)).gains.item() == pytest.approx(2, abs=0.003)


def test_noise_and_curvature_are_not_taken_for_slips():
    forces = np.linspace(0, 10, 20)
    for seed in range(60):
        noise = np.random.default_rng(seed).normal(0, 0.1, 20)
        readings = forces + (seed % 2) * 0.05 * forces**2 + noise
        assert without_outliers(cell(forces, readings), 1, True)[1] == []


@pytest.mark.parametrize("count", [2, 10, np.inf])
def test_the_interval_for_a_mean_ends_where_the_lines_band_meets_it(count):
    line = stats.linregress(np.arange(1, 9), SCATTERED)
    found = forceps.fit(cell(np.arange(1, 9), SCATTERED)).estimate(7, level=0.9, mean_of=count)
    ends = np.array([found.lower.item(), found.upper.item()])
    sd = line.stderr * np.sqrt(42 * (1 / count + 1 / 8) + (ends - 4.5) ** 2)
    t = (7 - line.intercept - line.slope * ends) / sd
    assert t == pytest.approx(stats.t.ppf([0.95, 0.05], 6))


@pytest.mark.parametrize("method", ["wls", "bootstrap"])
def test_with_many_loads_a_mean_of_four_halves_the_interval(method):
    rng = np.random.default_rng(0)
    applied = rng.uniform(0, 1, (1500, 2))
    readings = applied @ [[2, 1], [0, 3]] + rng.normal(0, 0.01, (1500, 2))
    calibration = forceps.fit(forceps.Loads(["x", "y"], ["a", "b"], applied, readings), method)
    one, four = (calibration.estimate([1, 2], mean_of=count) for count in (1, 4))
    assert four.upper - four.lower == pytest.approx((one.upper - one.lower) / 2, rel=0.02)


def test_the_command_takes_an_exact_mean_response(write, invoke):
    forceps.save(forceps.fit(cell(np.arange(1, 9), SCATTERED)), "cell.json")
    line = ["forceps", "estimate", "cell.json", write("reading.csv", "v\n4\n"), "--json"]
    (found,) = json.loads(invoke(*line, "--level", "0.9", "--mean-of", "inf").out)["estimates"]
    assert [found["f"]["lower"], found["f"]["upper"]] == pytest.approx([3.70, 4.27], abs=0.006)
    with pytest.raises(InputError, match="1 or more"):
        forceps.load("cell.json").estimate(4, mean_of=0)


@pytest.mark.parametrize("seed", range(8, 16))
def test_independent_slopes_and_intercepts_maximise_the_restricted_likelihood(seed):
    rng = np.random.default_rng(seed)
    groups = np.arange(3).repeat(10)
    X = np.column_stack([rng.uniform(0, 1, 30), np.ones(30)])
    effects = rng.normal(size=(3, 2)) * 10 ** rng.uniform(-3, 0, 2)
    y = (X * (1 + effects[groups])).sum(axis=1) + rng.normal(0, 0.01, 30)

    def deviance(logs):
        within, *between = np.exp(logs)
        V = within * np.eye(30) + (groups[:, None] == groups) * (X * between @ X.T)
        W = np.linalg.inv(V)
        r = y - X @ np.linalg.solve(X.T @ W @ X, X.T @ W @ y)
        return np.linalg.slogdet(V)[1] + np.linalg.slogdet(X.T @ W @ X)[1] + r @ W @ r

    model = fit_mixed(y, X, X, groups)
    found = np.log(np.append(model.within, model.between) + 1e-14)
    assert deviance(found) < minimize(deviance, [-9, -5, -5], method="Nelder-Mead").fun + 0.01


def test_a_saturated_gauge_is_named_and_its_loads_stay():
    forces = np.arange(0, 10.5, 0.5)
    readings = np.minimum(2 * forces + np.random.default_rng(0).normal(0, 0.002, 21), 17)
    kept, (sentence,) = without_outliers(cell(forces, readings), 1, True)
    assert len(kept.applied) == 21
    assert "saturates" in sentence


def test_one_step_of_a_converter_is_no_outlier():
    forces = np.arange(25) / 10
    readings = 2 * forces
    readings[[5, 17]] += 0.02
    assert without_outliers(cell(forces, readings), 1, True)[1] == []
