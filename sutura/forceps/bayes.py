"""Bayesian regression of each gauge, by Gibbs sampling.

The slopes in the several directions come from one normal distribution, with a flat prior on its
mean and a half-Cauchy one on its sd τ. Each direction has its own noise, with p(σ²) ∝ 1/σ².

Each sweep draws σ², then τ², then the coefficients B, each given the others. The gauges are
independent, and are sampled side by side. In the subscripts of `einsum`, i is a load, j a group of
loads with one noise, g a gauge, and s and t are terms.
"""

import numpy as np

from sutura.arrays import Array
from sutura.forceps.regression import Regression
from sutura.forceps.response import DRAWS, GaugeResponse

_WARM_UP = 200  # Sweeps that are discarded
_VARIANCE_FLOOR = 1e-3  # Of the least-squares variance, so that exact data keep σ² above 0


def posterior(start: Regression, rng: np.random.Generator) -> GaugeResponse:
    """The posterior mean response, with its draws. The chain starts at a least-squares fit."""
    coefficients, variances = _GibbsSampler(start, rng).run()
    B_shape = coefficients.shape[1:]
    errors = np.sqrt(variances) * rng.standard_normal(variances.shape)
    return GaugeResponse(
        degree=start.degree,
        coefficients=coefficients.mean(axis=0),
        covariance=np.cov(coefficients.reshape(DRAWS, -1).T).reshape(*B_shape, *B_shape),
        noise=variances.mean(axis=0)[:, :, None] * np.eye(len(start.loads.gauges)),
        freedom=start.freedom,
        drawn_coefficients=coefficients,
        drawn_noise=errors.swapaxes(0, 1),
    )


class _GibbsSampler:
    """The conditional distributions of V = X B + noise, for terms X and readings V."""

    def __init__(self, start: Regression, rng: np.random.Generator) -> None:
        self.start = start
        self.rng = rng
        self.X = start.terms
        self.V = start.loads.readings
        self.force_count = len(start.loads.forces)
        self.gauge_count = len(start.loads.gauges)

        self.members = _noise_groups(start)
        self.XX = np.einsum("ji,is,it->jst", self.members, self.X, self.X)
        self.XV = np.einsum("ji,is,ig->jsg", self.members, self.X, self.V)
        self.variance_floor = start.variances.min(axis=0) * _VARIANCE_FLOOR
        # The half-Cauchy's scale is the steepest slope, which makes it a weak prior.
        self.prior_scale_squared = (start.coefficients[: self.force_count] ** 2).max(axis=0)

        # With a flat prior, the slopes' mean integrates out, and leaves the slopes about their own
        # average. This matrix subtracts that average, and ignores the other coefficients.
        count = self.force_count
        term_count = self.X.shape[1]
        self.centring = np.zeros((term_count, term_count))
        self.centring[:count, :count] = np.eye(count) - 1 / count

    def run(self) -> tuple[Array, Array]:
        """Draws of B (draws × terms × gauges) and of σ² (draws × directions × gauges)."""
        B = self.start.coefficients
        tau_squared = self.prior_scale_squared
        drawn_B, drawn_variances = [], []
        for _ in range(_WARM_UP + DRAWS):
            variances = self._draw_variances(B)
            tau_squared = self._draw_tau_squared(B, tau_squared)
            B = self._draw_coefficients(variances, tau_squared)
            drawn_B.append(B)
            drawn_variances.append(np.broadcast_to(variances, (self.force_count, self.gauge_count)))
        return np.array(drawn_B[_WARM_UP:]), np.array(drawn_variances[_WARM_UP:])

    def _draw_variances(self, B: Array) -> Array:
        """σ² of each group and gauge: its residual sum of squares, over a χ² variable."""
        group_sizes = self.members.sum(axis=1)
        chi_squares = self.rng.chisquare(group_sizes[:, None], (len(group_sizes), self.gauge_count))
        return self.members @ (self.V - self.X @ B) ** 2 / chi_squares + self.variance_floor

    def _draw_tau_squared(self, B: Array, previous: Array) -> Array:
        """τ² of each gauge. A half-Cauchy τ is one inverse gamma variable scaled by another."""
        auxiliary_rate = 1 / self.prior_scale_squared + 1 / previous
        auxiliary = auxiliary_rate / self.rng.gamma(1, size=self.gauge_count)
        slope_squares = (B * (self.centring @ B)).sum(axis=0)
        rate = 1 / auxiliary + slope_squares / 2
        return rate / self.rng.gamma(self.force_count / 2, size=self.gauge_count)

    def _draw_coefficients(self, variances: Array, tau_squared: Array) -> Array:
        """B, which is normal with precision P = XᵀX/σ² + centring/τ², and mean P⁻¹XᵀV/σ²."""
        prior = self.centring / tau_squared[:, None, None]
        precision = np.einsum("jst,jg->gst", self.XX, 1 / variances) + prior
        weighted_readings = np.einsum("jsg,jg->gs", self.XV, 1 / variances)[:, :, None]
        # With P = LLᵀ and a standard normal z, P⁻¹Lz has the covariance P⁻¹.
        z = self.rng.standard_normal(weighted_readings.shape)
        perturbation = np.linalg.cholesky(precision) @ z
        return np.linalg.solve(precision, weighted_readings + perturbation)[:, :, 0].T


def _noise_groups(start: Regression) -> Array:
    """Groups × loads, with 1 for a member: a group for each direction, or else one for all."""
    if start.pools.all():
        group = np.zeros(len(start.terms), dtype=int)
    else:
        group = start.loads.shares.argmax(axis=1)
    return (group == np.arange(group.max() + 1)[:, None]).astype(float)
