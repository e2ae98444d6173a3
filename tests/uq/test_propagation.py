import numpy as np
import pytest
from scipy.stats import norm

from sutura import uq


def test_a_threshold_sees_the_scatter_that_a_surrogate_smooths_away(surrogate_of):
    rng, inputs = np.random.default_rng(0), {"x": uq.uniform(0, 1)}
    noisy = surrogate_of(lambda x: 0.1 * x + rng.normal(0, 1, np.shape(x)), inputs, 400)
    assert uq.monte_carlo(noisy, inputs, "y").probability_above(1.05) == pytest.approx(
        norm.sf(1), abs=0.03
    )
