"""Cheap levels, Pareto fronts, screening and uneven quantities, from study files."""

import numpy as np
import pytest

import sutura
from sutura import InputError

FORRESTER = """
import numpy as np

def f(x, level="fine"):
    fine = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
    return {"y": fine if level == "fine" else 0.5 * fine + 10 * (x - 0.5) - 5}
"""
UNIT = {"uniform": [0, 1]}


def test_cheap_runs_teach_forresters_function_and_the_surrogate_is_stored(write):
    write("pair.py", FORRESTER)
    sampling = {"runs": 6, "cheap": {"parameters": {"level": "coarse"}, "runs": 24}}
    study = {"model": "pair.py:f", "inputs": {"x": UNIT}, "sampling": sampling, "surrogate": {}}
    summary = sutura.run_study(study, "out", progress=False, workers=1).summary
    assert summary["cheap"]["outputs"]["y"]["rho"] == pytest.approx(2, rel=0.02)
    x = np.linspace(0.05, 0.95, 50)
    predicted = sutura.open_study("out").surrogate.batch({"x": x}, "y")
    assert predicted == pytest.approx((6 * x - 2) ** 2 * np.sin(12 * x - 4), abs=0.1)


def test_a_cheap_level_that_tells_nothing_does_no_harm(write):
    write(
        "pair.py",
        "import math\ndef f(x, level=1): return {'y': x**2 if level else math.sin(90 * x)}",
    )
    sampling = {"runs": 10, "cheap": {"parameters": {"level": 0}, "runs": 30}}
    study = {"model": "pair.py:f", "inputs": {"x": UNIT}, "sampling": sampling, "surrogate": {}}
    surrogate = sutura.run_study(study, "out", progress=False, workers=1).surrogate
    x = np.linspace(0.1, 0.9, 20)
    assert surrogate.batch({"x": x}, "y") == pytest.approx(x**2, abs=0.005)


def test_a_cheap_level_that_makes_a_surrogate_worse_is_dropped(write):
    write(
        "pair.py",
        "import numpy as np\n"
        "def f(x, rough=0): return {'y': [x**2, x] + rough * np.sin(90 * x + np.arange(2))}",
    )
    sampling = {"runs": 8, "cheap": {"parameters": {"rough": 0.2}, "runs": 24}}
    study = {"model": "pair.py:f", "inputs": {"x": UNIT}, "sampling": sampling, "surrogate": {}}
    summary = sutura.run_study(study, "out", progress=False, workers=1).summary
    assert summary["cheap"]["outputs"]["y"]["rho"] == 0
    x = np.linspace(0.1, 0.9, 20)
    predicted = sutura.open_study("out").surrogate.batch({"x": x}, "y")
    assert predicted == pytest.approx(np.column_stack([x**2, x]), abs=0.002)


@pytest.mark.slow
def test_the_front_between_two_targets_is_the_line_that_joins_them_up_to_a_constraint(summary):
    costs = {"f": "a**2 + b**2 + u", "g": "(a - 1)**2 + (b - 1)**2 + u", "reach": "a + b"}
    inputs = {"a": {"uniform": [-0.5, 1.5]}, "b": {"uniform": [-0.5, 1.5]}, "u": UNIT}
    optimise = {
        "variables": ["a", "b"],
        "costs": ["f", "g"],
        "constraints": ["reach < 1.6"],
        "pareto": True,
    }
    front = summary(costs, inputs, runs=60, optimise=optimise)["pareto"]
    f, g = (np.array([point["costs"][cost] for point in front]) - 0.5 for cost in "fg")
    assert np.sqrt(f.clip(0)) + np.sqrt(g) == pytest.approx(np.sqrt(2), abs=0.04)
    assert (f.min(), f.max()) == pytest.approx((0, 2 * 0.8**2), abs=0.04)
    confirmed = [point for point in front if "solved" in point]
    assert len(confirmed) == 3
    for point in confirmed:
        assert point["solved"] == pytest.approx(point["costs"], abs=0.02)


def test_a_morris_study_needs_no_surrogate(summary):
    sampling = {"method": "morris", "trajectories": 4}
    found = summary("6 * a - b", dict.fromkeys("abc", UNIT), sampling=sampling)
    assert found["morris"]["y"]["mu"] == pytest.approx({"a": 3, "b": -0.5, "c": 0})


def test_an_uneven_quantity_reaches_a_function_as_an_array_and_counts_as_one_input(summary):
    uneven = {"k": {"sd": "10%", "length": 10, "points": [0, 10]}}
    found = summary(
        "k[0] + k[1] + u",
        {"k": {"uniform": [0.9999, 1.0001]}, "u": {"normal": {"mean": 0, "sd": 0.1}}},
        runs=60,
        parameters={"uneven": uneven},
        shapley={},
    )
    of_field = 2 + 2 * np.exp(-0.5)
    share = found["shapley"]["y"]["effect"]["unevenness of k"]
    assert share == pytest.approx(of_field / (of_field + 1), abs=0.02)


def test_a_field_that_is_too_fine_is_refused():
    with pytest.raises(InputError, match="limit of 100 terms"):
        sutura.model("flap", uneven={"thickness": {"sd": 0.2, "length": 1}})


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "settings", "quantity", "usual", "output"),
    [
        ("flap", {"skin": "paper"}, "thickness", 2, "highest_tension"),
        (
            "flap",
            {"tethering": 0, "suturing": "interrupted", "bite_width": 0.5, "stitch_strength": 1e3},
            "thickness",
            2,
            "tear_load",
        ),
        ("flap", {"suturing": "interrupted"}, "thickness", 2, "max_stitch_force"),
        ("ablation3d", {"duration": 120}, "perfusion", 0.01, "volume"),
    ],
)
def test_a_field_far_longer_than_the_mesh_is_a_plain_factor(
    model, settings, quantity, usual, output
):
    even = sutura.model(model, resolution="coarse", **settings)
    uneven = sutura.model(even, uneven={quantity: {"sd": 0.5, "length": 1e6}})
    spread = np.sqrt(np.log(1.25))
    factor = np.exp(2 * spread - spread**2 / 2)
    found = uneven(**{quantity: usual, f"{quantity}_1": 2})[output]
    assert found == pytest.approx(even(**{quantity: usual * factor})[output], rel=1e-3)
