import numpy as np
import pytest
from scipy import stats

from sutura import InputError, uq
from sutura.uq.distributions import Discrete


@pytest.mark.slow
def test_a_threshold_sees_the_scatter_that_a_surrogate_smooths_away(surrogate_of):
    rng = np.random.default_rng(0)
    inputs = {"x": uq.uniform(0, 1)}
    noisy = surrogate_of(lambda x: 0.1 * x + rng.normal(0, 1, np.shape(x)), inputs, 400)
    assert uq.monte_carlo(noisy, inputs, "y").probability_above(1.05) == pytest.approx(
        stats.norm.sf(1), abs=0.03
    )


def test_monte_carlo_finds_a_lognormals_statistics(formula):
    spread = uq.monte_carlo(formula(lambda x: np.exp(x), "x"), {"x": uq.normal(0, 0.5)}, "y")
    law = stats.lognorm(0.5)
    assert [spread.mean, spread.sd] == pytest.approx([law.mean(), law.std()], rel=2e-3)
    assert spread.quantiles[0.95] == pytest.approx(law.ppf(0.95), rel=1e-3)
    assert spread.probability_above(2) == pytest.approx(law.sf(2), rel=1e-2)


def test_a_posterior_may_stray_as_far_beyond_a_surrogates_range_as_a_prior_may(surrogate_of):
    line = surrogate_of(lambda x: 2 * x, {"x": uq.uniform(0, 1)}, 16)
    draws = np.linspace(0, 1, 1000).tolist()
    one_stray = Discrete((*draws, 1.05), joint=True)
    assert uq.monte_carlo(line, {"x": one_stray}, "y").mean == pytest.approx(1, abs=0.01)
    many_strays = Discrete((*draws, *[1.5] * 50), joint=True)
    with pytest.raises(InputError, match="outside"):
        uq.monte_carlo(line, {"x": many_strays}, "y")
