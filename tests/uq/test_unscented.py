import itertools
import math

import numpy as np
import pytest
from scipy import stats

import sutura
from sutura import uq
from sutura.uq.unscented import sigma_rule

NORMAL_MOMENTS = [1, 0, 1, 0, 3, 0]
STANDARD = uq.normal(0, 1)


@pytest.mark.parametrize("degree", [3, 5])
@pytest.mark.parametrize("n", range(1, 8))
def test_every_monomial_up_to_the_degree_is_exact(n, degree):
    rule = sigma_rule(n, degree)
    for order in range(degree + 1):
        for factors in itertools.combinations_with_replacement(range(n), order):
            exact = math.prod(NORMAL_MOMENTS[factors.count(i)] for i in range(n))
            integral = rule.weights @ rule.points[:, list(factors)].prod(axis=1)
            assert integral == pytest.approx(exact, abs=1e-12)


def test_four_inputs_give_the_papers_25_points():
    rule = sigma_rule(4)
    assert sorted(rule.weights) == pytest.approx([0] + [1 / 144] * 16 + [1 / 9] * 8)


@pytest.mark.parametrize("idle", [0, 3])
def test_a_quadratic_is_analysed_exactly(formula, idle):
    inputs = dict.fromkeys(["a", "b", *"cde"[:idle]], STANDARD)
    model = formula(lambda a, b, **_: 1 + 2 * a + b**2 + 3 * a * b, inputs)
    found = uq.unscented_transform(model, inputs, "y")
    assert [found.spread.mean, found.spread.sd**2] == pytest.approx([2, 4 + 2 + 9])
    assert [found.influence["a"], found.influence["b"]] == pytest.approx([4 / 15, 2 / 15])
    assert found.indices.first["a"] == pytest.approx(4 / 15)
    assert found.indices.total["b"] == pytest.approx(11 / 15)
    assert found.indices.second["a", "b"] == pytest.approx(9 / 15)


def test_the_quantiles_of_a_square_are_chi_squared(formula):
    found = uq.unscented_transform(formula(lambda x: x**2, "x"), {"x": STANDARD}, "y", [0.5, 0.95])
    expected = stats.chi2.ppf([0.5, 0.95], 1)
    assert list(found.spread.quantiles.values()) == pytest.approx(expected, rel=1e-3)


def test_correlated_inputs_add_their_covariance_and_count_as_one(formula):
    inputs = uq.Inputs(
        {"a": uq.normal(5, 2), "b": uq.normal(1, 3), "c": STANDARD}, {("a", "b"): 0.5}
    )
    found = uq.unscented_transform(formula(lambda a, b, c: a + b + c, "abc"), inputs, "y")
    assert found.spread.sd**2 == pytest.approx(4 + 9 + 6 + 1)
    assert found.influence == pytest.approx({"a + b": 19 / 20, "c": 1 / 20})


def test_many_inputs_take_2n_plus_1_runs(formula):
    inputs = {f"x{i}": STANDARD for i in range(30)}
    model = formula(lambda **x: sum(value**2 for value in x.values()), inputs)
    spread = uq.unscented_transform(model, inputs, "y").spread
    assert len(sigma_rule(30).points) == 61
    assert [spread.mean, spread.sd**2] == pytest.approx([30, 60])


def test_a_sigma_point_out_of_bounds_stops_the_analysis():
    with pytest.raises(sutura.InputError, match=r"sigma point.*perfusion is -"):
        uq.unscented_transform(
            sutura.model("ablation"), {"perfusion": uq.normal(0.01, 0.01)}, "volume"
        )


def test_inputs_that_are_not_normal_keep_their_own_shape(formula):
    inputs = {"a": uq.uniform(0, 1), "b": uq.loguniform(1, 1000)}
    flat = uq.unscented_transform(formula(lambda a, b: a, "ab"), inputs, "y", [0.01]).spread
    assert [flat.mean, flat.sd, flat.quantiles[0.01]] == pytest.approx(
        [0.5, 12**-0.5, 0.01], abs=1e-3
    )
    skewed = uq.unscented_transform(formula(lambda a, b: a * b, "ab"), inputs, "y")
    assert skewed.spread.mean == pytest.approx(999 / np.log(1000) / 2, rel=1e-3)
    assert skewed.spread.quantiles[0.05] > 0


def test_a_degree_that_has_no_rule_is_refused():
    with pytest.raises(sutura.InputError, match="must be 3 or 5"):
        sigma_rule(2, degree=4)
