"""Bayesian regression of each gauge, by Gibbs sampling.

The slopes in the several directions come from one normal distribution, with a flat prior on its
mean and a half-Cauchy one on its sd τ. Each direction has its own noise, with p(σ²) ∝ 1/σ².
"""

from typing import Any

import numpy as np

from sutura.forceps.regression import DRAWS, Regression

_WARM_UP = 200


def posterior(start: Regression, rng: np.random.Generator) -> dict[str, Any]:
    """A calibration's numbers. The gauges are independent, and are sampled side by side."""
    X, V, count = start.terms, start.loads.readings, len(start.loads.forces)
    pooled = start.pools.all()
    group = np.zeros(len(X), dtype=int) if pooled else start.loads.shares.argmax(axis=1)
    members = (group == np.arange(group.max() + 1)[:, None]) * 1.0
    XX, XV = (np.einsum("ji,is,it->jst", members, X, other) for other in (X, V))
    # Slopes about their own mean: with a flat prior, that mean integrates out.
    centring = np.zeros((X.shape[1],) * 2)
    centring[:count, :count] = np.eye(count) - 1 / count

    B, floor, draws = start.coefficients, start.variances.min(axis=0) * 1e-3, []
    squared_scale = tau_squared = (B[:count] ** 2).max(axis=0)
    for _ in range(_WARM_UP + DRAWS):
        chi_squares = rng.chisquare(members.sum(axis=1)[:, None], (len(members), len(floor)))
        variances = members @ (V - X @ B) ** 2 / chi_squares + floor
        # A half-Cauchy τ is one inverse gamma variable scaled by another.
        scale = (1 / squared_scale + 1 / tau_squared) / rng.gamma(1, size=len(floor))
        scatter = (B * (centring @ B)).sum(axis=0) / 2
        tau_squared = (1 / scale + scatter) / rng.gamma(count / 2, size=len(floor))
        prior = centring / tau_squared[:, None, None]
        precision = np.einsum("jst,jg->gst", XX, 1 / variances) + prior
        jitter = np.linalg.cholesky(precision) @ rng.standard_normal((*B.T.shape, 1))
        pull = np.einsum("jsg,jg->gs", XV, 1 / variances)[:, :, None] + jitter
        B = np.linalg.solve(precision, pull)[:, :, 0].T
        draws.append((B, np.broadcast_to(variances, (count, len(floor)))))

    coefficients, variances = map(np.array, zip(*draws[_WARM_UP:], strict=True))
    return {
        "coefficients": coefficients.mean(axis=0),
        "covariance": np.cov(coefficients.reshape(DRAWS, -1).T).reshape(*B.shape, *B.shape),
        "noise": variances.mean(axis=0)[:, :, None] * np.eye(len(floor)),
        "freedom": start.normal_errors()["freedom"],
        "drawn_coefficients": coefficients,
        "drawn_noise": (np.sqrt(variances) * rng.standard_normal(variances.shape)).swapaxes(0, 1),
    }
