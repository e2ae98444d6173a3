"""Fronts on surrogates, which give equal costs only about equally."""

import numpy as np
import pytest

from sutura import uq
from sutura.surrogates.model import Surrogate

INPUTS = {"a": uq.uniform(0, 1), "b": uq.uniform(0, 1)}


@pytest.fixture
def front_of(surrogate_of):
    def front_of(f, g, **settings):
        first = surrogate_of(f, INPUTS, 40)
        second = surrogate_of(g, INPUTS, 40)
        predictors = {"f": first.predictors["y"], "g": second.predictors["y"]}
        both = Surrogate("both", first.parameters, first.fixed, first.ranges, {}, predictors, {})
        return uq.pareto_front(both, INPUTS, ["a", "b"], ["f", "g"], **settings)

    return front_of


def test_a_tie_in_the_first_cost_is_broken_by_the_second(front_of):
    """At a = 0, every b gives the least f. Of those, b = 0.3 gives the least g."""
    front = front_of(f=lambda a, b: np.sqrt(a), g=lambda a, b: 1 - a + (b - 0.3) ** 2)
    assert front[0].at == pytest.approx({"a": 0, "b": 0.3}, abs=0.05)


def test_costs_that_do_not_conflict_have_one_best_choice(front_of):
    (best,) = front_of(f=lambda a, b: np.exp(a), g=lambda a, b: a + (b - 0.3) ** 2)
    assert best.at == pytest.approx({"a": 0, "b": 0.3}, abs=0.02)


def test_a_cost_that_is_poorly_known_does_not_shorten_the_front(front_of):
    noise = np.random.default_rng(0).normal(0, 0.05, 40)
    front = front_of(f=lambda a, b: a + noise, g=lambda a, b: 1 - a + b)
    assert [front[0].at["a"], front[-1].at["a"]] == pytest.approx([0, 1], abs=0.05)


def test_the_one_best_choice_may_lie_on_a_constraint(front_of):
    """A scan of four scenarios admits choices that the closer look at each then refuses."""
    noise = np.random.default_rng(0).normal(0, 0.03, 40)
    settings = {"constraints": ["g > 0.5"], "samples": 4}
    front = front_of(f=lambda a, b: a + b, g=lambda a, b: a + noise, **settings)
    assert front[0].at == pytest.approx({"a": 0.5 + 1.645 * 0.03, "b": 0}, abs=0.06)
