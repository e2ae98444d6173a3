"""The statistical model of a fit: its unknowns, and the likelihood of the measured stresses.

A reading is the predicted stress σ plus normal noise of variance (noise × σ)² + floor². The sampler
works on coordinates z whose prior is standard normal: the law's, and then two for the noise.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.special import ndtr

from sutura.arrays import Array
from sutura.fitting.experiments import Tests
from sutura.fitting.laws import log_uniform

# The priors are assumed, and uniform in the logarithms.
_NOISE = (2e-3, 1)  # As a share of each stress
_FLOOR = (1e-4, 0.3)  # As a share of the highest stress

_IMPOSSIBLE = -1e200  # The log-likelihood of a material whose stresses overflow

# For least squares
_GUESSES = 500
_STARTS = 3
_STEPS = 60
_LARGEST_RESIDUAL = 1e6  # Over the norm of the stresses. It stands in for an overflow.


@dataclass(frozen=True)
class Unknowns:
    """Many values of everything that a fit infers, with an entry for each row of z.

    Attributes:
        skins: The law's parameters, and `fibre_angle` if that is fitted.
        noise: The standard deviation that grows with the stress, as a share of it.
        floor: The standard deviation at zero stress, in MPa.
    """

    skins: dict[str, Array]
    noise: Array
    floor: Array


@dataclass(frozen=True)
class StressLikelihood:
    """How well materials explain a set of tests.

    Attributes:
        even_noise: All readings have the same variance, as in least squares.
        weight: Of each reading, below 1 if neighbours share their errors.
    """

    tests: Tests
    even_noise: bool = False
    weight: float = 1.0

    @property
    def size(self) -> int:
        return len(self.tests.law.parameters) + 2 + self.tests.fits_angle

    def unknowns(self, z: Array) -> Unknowns:
        """The materials and the noise that rows of standard normal coordinates stand for."""
        of_law, rest = np.split(ndtr(z), [self.size - 2], axis=1)
        skins = self.tests.law.materials(of_law, self.tests)
        noise = np.zeros(len(z)) if self.even_noise else log_uniform(rest[:, 0], *_NOISE)
        return Unknowns(skins, noise, self.tests.measured.max() * log_uniform(rest[:, 1], *_FLOOR))

    def log_likelihood(self, z: Array) -> Array:
        """The log-likelihood of each row of z, up to a constant."""
        unknowns = self.unknowns(z)
        with np.errstate(all="ignore"):  # A user's law may overflow.
            predicted = self.tests.predicted(unknowns.skins)
            sd = np.hypot(unknowns.noise[:, np.newaxis] * predicted, unknowns.floor[:, np.newaxis])
            residuals = (predicted - self.tests.measured) / sd
            total = -self.weight * (residuals**2 / 2 + np.log(sd)).sum(axis=1)
        return np.fmax(total, _IMPOSSIBLE)

    def least_squares_residuals(self, rng: np.random.Generator) -> Array:
        """The residuals in MPa of the best-fitting material, sought from many random guesses."""
        scale = np.linalg.norm(self.tests.measured)

        def residuals(z: Array) -> Array:
            with np.errstate(all="ignore"):
                predicted = self.tests.predicted(self.unknowns(np.atleast_2d(z)).skins)
            return np.fmin((predicted - self.tests.measured) / scale, _LARGEST_RESIDUAL)

        guesses = rng.standard_normal((_GUESSES, self.size))
        best = guesses[np.linalg.norm(residuals(guesses), axis=1).argsort()[:_STARTS]]
        fits = [least_squares(lambda z: residuals(z)[0], start, max_nfev=_STEPS) for start in best]
        return scale * min(fits, key=lambda fit: fit.cost).fun
