import numpy as np
import pytest

import sutura
from sutura import uq
from sutura.uq.costs import Constraint
from sutura.uq.risk import Risk

UNIT = uq.uniform(0, 1)


def test_each_measure_finds_its_own_optimum(formula):
    """The target u² has mean 1/3 and spans 0 to 1."""
    inputs = {"x": UNIT, "u": UNIT}
    optima = uq.optimise(formula(lambda x, u: (x - u**2) ** 2, inputs), inputs, ["x"], "y").optima
    assert optima["expected"].at["x"] == pytest.approx(1 / 3, abs=2e-3)
    assert optima["expected"].predicted == pytest.approx(1 / 5 - 1 / 9, rel=5e-3)
    assert optima["worst_case"].at["x"] == pytest.approx(1 / 2, abs=1e-3)
    assert optima["worst_case"].predicted == pytest.approx(1 / 4, abs=1e-3)
    half_width = np.sqrt(0.05) * 2 / 3
    assert optima["expected"].near["x"][0] == pytest.approx(
        [1 / 3 - half_width, 1 / 3 + half_width], abs=0.01
    )


def test_cvar_is_the_mean_of_the_worst_tenth(formula):
    inputs = {"x": UNIT, "u": UNIT}
    model = formula(lambda x, u: x * u + (1 - x) ** 2, inputs)
    best = uq.optimise(model, inputs, ["x"], "y").optima["cvar"]
    assert best.at["x"] == pytest.approx(1 - 0.95 / 2, abs=2e-3)


def test_several_variables_and_a_choice_are_optimised_together(formula):
    inputs = {"x": UNIT, "z": uq.uniform(-2, 2), "kind": uq.choice(["a", "b"]), "u": UNIT}
    model = formula(lambda x, z, kind, u: (x - 0.2) ** 2 + (z - x) ** 2 + u + (kind == "a"), inputs)
    for measure, best in uq.optimise(model, inputs, ["x", "z", "kind"], "y").optima.items():
        assert best.at == pytest.approx({"x": 0.2, "z": 0.2, "kind": "b"}, abs=3e-3)
        lowest = {"expected": 0.5, "cvar": 0.95, "worst_case": 1}[measure]
        assert best.predicted == pytest.approx(lowest, abs=2e-3)


def test_with_nothing_uncertain_it_is_plain_minimisation(formula):
    optima = uq.optimise(formula(lambda x: (x - 0.7) ** 2, "x"), {"x": UNIT}, ["x"], "y").optima
    assert [best.at["x"] for best in optima.values()] == pytest.approx([0.7] * 3, abs=1e-3)


def test_a_worst_case_inside_the_ranges_is_found_for_every_choice(formula):
    def cost(x, a, b, c):
        return x + np.exp(-8 * ((a - x) ** 2 + (b - 0.3) ** 2 + (c - 0.6) ** 2))

    uncertain = uq.Inputs(dict.fromkeys("abc", UNIT))
    risk = Risk(formula(cost, "xabc"), uncertain, "y", samples=100, tail=0.1, seed=0)
    x = np.linspace(0, 1, 30)
    heights, where = risk.worst({"x": x})
    assert heights == pytest.approx(x + 1, abs=1e-5)
    assert where["a"] == pytest.approx(x, abs=1e-3)


def test_each_category_is_ranked_at_its_own_optimum(formula):
    def cost(x, kind):
        return np.where(kind == "a", 1 + (x - 0.2) ** 2, (x - 0.9) ** 2)

    inputs = {"x": UNIT, "kind": uq.choice(["a", "b"])}
    found = uq.optimise(formula(cost, inputs), inputs, ["x", "kind"], "y", ["expected"])
    assert list(found.ranking) == ["b", "a"]
    best_x = [each.optima["expected"].at["x"] for each in found.ranking.values()]
    assert best_x == pytest.approx([0.9, 0.2], abs=1e-3)


def test_a_plain_functions_outputs_can_be_added_and_constrained():
    def bowl(x, u):
        return {"a": (x - 0.2) ** 2, "b": (x - 0.6) ** 2 + u, "c": x}

    model = sutura.model(bowl)
    inputs = {"x": UNIT, "u": UNIT}
    free = uq.optimise(model, inputs, ["x"], "a + b", ["expected"], samples=4)
    assert free.optima["expected"].at["x"] == pytest.approx(0.4, abs=1e-3)
    held = uq.optimise(
        model, inputs, ["x"], "a + b", ["expected"], samples=4, constraints=["c > 0.5"]
    )
    assert held.optima["expected"].at["x"] == pytest.approx(0.5, abs=1e-3)


def test_a_constraints_number_may_have_a_unit():
    constraint = Constraint.read("500 mN > force", {"force": sutura.Output("force", unit="N")})
    assert constraint.holds({"force": np.array([0.49, 0.51])}).tolist() == [True, False]


@pytest.mark.parametrize("setting", [{"confidence": 95}, {"tail": 0}])
def test_a_share_out_of_range_is_refused_by_both_searches(setting):
    model = sutura.model(lambda x: {"f": x, "g": 1 - x})
    (name,) = setting
    with pytest.raises(sutura.InputError, match=f"{name} must be above 0"):
        uq.optimise(model, {"x": UNIT}, ["x"], "f", **setting)
    with pytest.raises(sutura.InputError, match=f"{name} must be above 0"):
        uq.pareto_front(model, {"x": UNIT}, ["x"], ["f", "g"], **setting)
