"""The regression model that every method fits: how the gauges respond to forces.

    readings = terms · coefficients + noise

Forces here are *scaled*: each is divided by its largest load in the calibration, so that its
powers stay near 1. With two forces x and y, degree 2 and one intercept, the terms are
(x, y, x², y², 1).

The noise may depend on the direction of the load. It is estimated for loads along each axis, and
blended for any other load by that load's *shares* of the axes.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy import stats

from sutura.arrays import Array

DRAWS = 1000
"""The number of samples that a bootstrap or a posterior keeps."""

_MOST_READINGS = 1e12  # It stands for infinity, at which the gauges could not be weighed.
_TINY = 1e-200  # Added to each squared force, so that a zero load has equal shares and not 0/0


def shares_of(scaled_forces: Array) -> Array:
    """The part of each load's squared magnitude along each axis: fⱼ² / Σf². Each row sums to 1."""
    squares = scaled_forces**2 + _TINY
    return squares / squares.sum(axis=-1, keepdims=True)


def powers_of(scaled_forces: Array, degree: int) -> Array:
    """The forces, then their squares, and so on up to `degree`, side by side."""
    return np.concatenate([scaled_forces**power for power in range(1, degree + 1)], axis=-1)


@dataclass(frozen=True)
class GaugeResponse:
    """A fitted response, with its uncertainty.

    Attributes:
        degree: Of the polynomial in each force.
        coefficients: Terms × gauges. After the powers come the intercepts: none, one, or one for
            each direction.
        covariance: Of the coefficients: terms × gauges × terms × gauges.
        noise: The covariance of a reading under a load along each axis: axes × gauges × gauges.
        freedom: The degrees of freedom of each axis's noise.
        drawn_coefficients: From a method that samples: draws × terms × gauges.
        drawn_noise: From a method that samples, a reading's error: axes × draws × gauges.
    """

    degree: int
    coefficients: Array
    covariance: Array
    noise: Array
    freedom: Array
    drawn_coefficients: Array | None = None
    drawn_noise: Array | None = None

    @property
    def force_count(self) -> int:
        return len(self.noise)

    @property
    def power_count(self) -> int:
        """The number of terms that are powers of a force."""
        return self.degree * self.force_count

    @property
    def intercepts(self) -> Array:
        return self.coefficients[self.power_count :]

    def for_means_of(self, count: float) -> "GaugeResponse":
        """The same response, with the noise of a mean of so many readings."""
        count = min(count, _MOST_READINGS)
        drawn = None if self.drawn_noise is None else self.drawn_noise / np.sqrt(count)
        return replace(self, noise=self.noise / count, drawn_noise=drawn)

    def terms(self, scaled_forces: Array, shares: Array) -> Array:
        """The terms of each load. Intercepts that differ by direction are blended by `shares`."""
        intercept_count = len(self.intercepts)
        weights = shares if intercept_count > 1 else 1.0
        intercept_terms = np.broadcast_to(weights, (*scaled_forces.shape[:-1], intercept_count))
        return np.concatenate([powers_of(scaled_forces, self.degree), intercept_terms], axis=-1)

    def predictive_covariance(self, terms: Array, shares: Array) -> Array:
        """The covariance of a new reading about the fitted one: the noise, plus the fit's error."""
        products = terms[:, :, None] * terms[:, None, :]
        of_fit = np.tensordot(products, self.covariance, axes=([1, 2], [0, 2]))
        return np.tensordot(shares, self.noise, 1) + of_fit

    def blended_freedom(self, shares: Array) -> Array:
        """The degrees of freedom of each load's noise: a harmonic mean over the axes."""
        return 1 / (shares @ (1 / self.freedom))

    @property
    def is_linear_load_cell(self) -> bool:
        """Whether it is one force and one gauge, on a line with an intercept and normal errors."""
        is_line = self.coefficients.shape == (2, 1) and self.force_count == self.degree == 1
        return is_line and self.drawn_noise is None

    def fieller_intervals(self, readings: Array, level: float) -> tuple[Array, Array]:
        """Fieller's intervals for a linear load cell v = a + bf, or NaN if they are unbounded.

        Their ends are the roots f of (v − a − bf)² = t² var(v − a − bf), or Af² − 2Bf + C = 0.
        """
        b, a = self.coefficients[:, 0]
        t_squared = stats.t.ppf(0.5 + level / 2, self.freedom[0]) ** 2
        (of_b, of_both), (_, of_a) = t_squared * self.covariance[:, 0, :, 0]
        A = b**2 - of_b if b**2 > of_b else np.nan
        B = b * (readings - a) + of_both
        C = (readings - a) ** 2 - of_a - t_squared * self.noise.item()
        half_width = np.sqrt(np.maximum(B**2 - A * C, 0)) / A
        return B / A - half_width, B / A + half_width

    def hotelling_excess(self, scaled_forces: Array, reading: Array, level: float) -> float:
        """Hotelling's T² of one reading under some forces, less its critical value at `level`.

        It is negative if the forces lie inside the reading's joint confidence region. With q gauges
        and ν degrees of freedom, T² is distributed as νq/(ν − q + 1) times F(q, ν − q + 1).
        """
        load = scaled_forces[None]
        shares = shares_of(load)
        terms = self.terms(load, shares)
        residual = reading - terms[0] @ self.coefficients
        covariance = self.predictive_covariance(terms, shares)[0]
        t_squared = residual @ np.linalg.solve(covariance, residual)

        q = len(residual)
        nu = self.blended_freedom(shares[0])
        critical = nu * q / (nu - q + 1) * stats.f.ppf(level, q, nu - q + 1)
        return float(t_squared - critical)
