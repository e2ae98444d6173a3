"""Shapley effects, Morris's screening, random fields and discrepancy, against exact answers."""

import numpy as np
import pytest

from sutura import InputError, uq
from sutura.uq.distributions import Discrete


@pytest.mark.parametrize("rho", [0, 0.5, -0.9])
def test_linear_gaussian_shapley_effects(formula, rho):
    normals = {"a": uq.normal(0, 1), "b": uq.normal(0, 1), "c": uq.normal(0, 2)}
    inputs = uq.Inputs(normals, {("b", "c"): rho})
    effects = uq.shapley_effects(formula(lambda a, b, c: a + b + c, "abc"), inputs, "y")
    # With two players, each has the mean of what it explains first and what it explains last.
    b = ((1 + 2 * rho) ** 2 + (1 - rho**2)) / 2
    c = ((2 + rho) ** 2 + 4 * (1 - rho**2)) / 2
    for effect, share in zip(effects.values(), np.array([1, b, c]) / (6 + 4 * rho), strict=True):
        assert effect.low <= share <= effect.high < share + 0.06


def test_shapley_intervals_hold_for_strongly_correlated_inputs(formula):
    inputs = uq.Inputs(dict.fromkeys("abc", uq.normal(0, 1)), {("a", "b"): 0.8})
    model = formula(lambda a, b, c: a + b + c, "abc")
    found = [uq.shapley_effects(model, inputs, "y", samples=2048, seed=n)["a"] for n in range(100)]
    assert sum(effect.low < 1.8 / 4.6 < effect.high for effect in found) >= 90


@pytest.mark.parametrize(
    ("groups", "cause"),
    [({"first": ["a"]}, "a and b .* must share a group"), ({"c": ["a", "b"]}, "name of an input")],
)
def test_a_shapley_group_cannot_split_a_table_or_hide_an_input(formula, groups, cause):
    column = Discrete((1.0, 2.0, 3.0), joint=True)
    inputs = {"a": column, "b": column, "c": uq.uniform(0, 1)}
    with pytest.raises(InputError, match=cause):
        uq.shapley_effects(formula(lambda a, b, c: b + c, "abc"), inputs, "y", groups)


def test_morris_sees_an_input_whose_period_is_its_usual_step(formula):
    model = formula(lambda a, b: np.sin(4 * np.pi * a) + 0.1 * b, "ab")
    effects = uq.morris_screening(model, dict.fromkeys("ab", uq.uniform(0, 1)), "y")
    assert effects["a"].size.low > effects["b"].size.high


def test_morris_finds_the_few_inputs_that_matter_among_thirty(formula):
    inputs = {f"x{i}": uq.uniform(0, 1) for i in range(30)}
    model = formula(lambda x3, x7, x20, **_: -4 * x3 + 4 * x7 * x20, inputs)
    effects = uq.morris_screening(model, inputs, "y")
    assert {name for name, each in effects.items() if each.size.value} == {"x3", "x7", "x20"}
    assert (effects["x3"].mean, effects["x3"].sd) == pytest.approx((-2, 0))
    assert effects["x7"].sd > 0.2


def test_a_random_field_has_its_mean_sd_and_covariance():
    field = uq.RandomField(sd=0.3, length=15, half_widths=(35, 35), variance=0.999)
    points = np.array([[0, 0], [15, 0], [-9, 12], [30, 0], [-20, -20]])
    scores = np.random.default_rng(0).normal(size=(100_000, field.terms))
    factors = field.factors(points, scores)
    assert factors.mean(axis=0) == pytest.approx(1, abs=0.005)
    assert factors.std(axis=0) == pytest.approx(0.3, abs=0.005)
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    assert np.corrcoef(np.log(factors.T)) == pytest.approx(np.exp(-(distances**2) / 450), abs=0.015)


def calibrated(formula, offset, **options):
    """The true stiffness is 0.6. The model lacks the load cell's offset."""
    root = np.sqrt(np.linspace(0.2, 4, 21))
    noise = np.random.default_rng(0).normal(0, 0.01, len(root))
    measured = uq.Measurement("y", 0.6 * root + offset + noise, 0.01)
    model = formula(lambda stiffness: np.multiply.outer(root, stiffness), ["stiffness"])
    return uq.calibrate(model, {"stiffness": uq.uniform(0.2, 1)}, [measured], **options)


def covers_truth(posterior):
    low, high = np.quantile(posterior.samples["stiffness"], [0.025, 0.975])
    return low < 0.6 < high < low + 0.25


def test_a_biased_model_covers_the_truth_only_with_its_discrepancy(formula):
    plain = calibrated(formula, offset=0.12, discrepancy=False)
    assert not covers_truth(plain)
    assert "ask for a discrepancy" in plain.statements[0]
    assert covers_truth(calibrated(formula, offset=0.12))


def test_a_model_that_is_right_gets_no_discrepancy(formula):
    posterior = calibrated(formula, offset=0)
    assert not posterior.discrepancy
    assert covers_truth(posterior)
