import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import sutura
from sutura import uq
from sutura.uq import designs


def test_a_lognormal_has_the_mean_and_sd_of_the_quantity_itself():
    x = uq.Inputs({"x": uq.lognormal(5, 0.4)}).sample(2**14)["x"]
    assert [x.mean(), x.std()] == pytest.approx([5, 0.4], rel=1e-3)


def test_ranges_end_at_stated_cuts_or_else_at_far_quantiles():
    assert uq.uniform(0.133, 0.333).range == (0.133, 0.333)
    assert uq.loguniform(1e-3, 7).range == (1e-3, 7)
    assert uq.normal(0, 1).range == pytest.approx((-3.719, 3.719), abs=1e-3)
    assert uq.normal(0, 1, lower=-4).range == pytest.approx((-4, 3.719), abs=1e-3)
    assert uq.normal(0, 1, lower=-100).range == pytest.approx((-3.719, 3.719), abs=1e-3)
    assert uq.lognormal(1, 0.1).range[0] > 0.6


def test_random_samples_respect_the_models_bounds():
    inputs = uq.Inputs({"perfusion": uq.normal(0.005, 0.005)}).within(sutura.model("ablation"))
    assert inputs.sample(4096)["perfusion"].min() >= 0


def test_correlated_normals_have_their_covariance():
    inputs = uq.Inputs({"a": uq.normal(1, 2), "b": uq.normal(0, 3)}, {("a", "b"): -0.5})
    sample = inputs.replacing({"a": uq.normal(5, 2)}).sample(2**14)
    assert np.cov(sample["a"], sample["b"]).ravel() == pytest.approx([4, -3, -3, 9], rel=0.01)


def test_impossible_correlations_are_refused():
    normals = dict.fromkeys("abc", uq.normal(0, 1))
    with pytest.raises(sutura.InputError, match="positive definite"):
        uq.Inputs(normals, {("a", "b"): 0.9, ("b", "c"): 0.9, ("a", "c"): -0.9})


@given(st.integers(1, 4), st.integers(1, 24), st.integers(0, 99))
def test_a_latin_hypercube_has_one_point_in_each_slice(dimensions, count, seed):
    slices = (designs.latin_hypercube(dimensions, count, seed) * count).astype(int)
    assert (np.arange(count) == np.sort(slices, axis=0).T).all()


@given(st.integers(1, 6), st.integers(1, 70), st.integers(0, 99))
def test_a_longer_sobol_design_begins_with_the_shorter(dimensions, count, seed):
    longer = designs.sobol(dimensions, 100, seed)
    assert (longer[:count] == designs.sobol(dimensions, count, seed)).all()
