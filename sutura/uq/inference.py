"""Bayesian calibration: from noisy measurements of outputs to the inputs behind them.

The posterior is the prior times the likelihood (likelihood.py). mcmc.py samples it in the inputs'
normal scores, where any prior is standard normal and has no edges. identifiability.py then says
what the measurements did and did not fix.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from sutura.arrays import Array, Columns
from sutura.errors import InputError
from sutura.model import Model
from sutura.parameters import Values
from sutura.uq.columns import select_runs
from sutura.uq.discrepancy import UNKNOWNS
from sutura.uq.distributions import Continuous, Discrete, Distribution, choice
from sutura.uq.identifiability import explains, limits_of_data
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.likelihood import Likelihood
from sutura.uq.mcmc import sample_posterior
from sutura.uq.measurements import Measurement
from sutura.uq.modes import Mode, modes_of
from sutura.uq.support import require_explained, require_in_range

_STRONG_EVIDENCE = 3  # ln of a Bayes factor: 20 to 1
_MOST_WITH_DISCREPANCY = 200  # Measured values. Each step factorises their covariance.
_MOST_SIZE_SCORE = 1.6  # About half the size of the measurements
_DRAWS_FOR_MISFIT = 200


@dataclass(frozen=True)
class Posterior:
    """What measurements leave possible.

    Attributes:
        samples: For each unknown input, equally likely values; a row is one joint draw.
        prior: The distribution of the unknowns before the measurements.
        diagnostics: Of the chains: `steps`, `walkers`, `acceptance`, the longest
            `autocorrelation_time`, the fewest `effective_samples` and the largest split `r_hat`.
        chi_square: The least weighted squared misfit found. Far above the number of measurements,
            it says that the model cannot explain them.
        statements: What the measurements can and cannot identify, in sentences.
        fits: Whether any inputs explain the measurements. If not, the samples mean nothing.
        discrepancy: If the model's own error was allowed for, its median size in each output.
    """

    samples: dict[str, Array]
    prior: Inputs
    diagnostics: dict[str, float]
    chi_square: float
    statements: list[str]
    fits: bool = True
    discrepancy: dict[str, float] = field(default_factory=dict)

    def interval(self, name: str, probability: float = 0.95) -> tuple[float, float]:
        """The central credible interval of one input."""
        low, high = np.quantile(self.samples[name], [0.5 - probability / 2, 0.5 + probability / 2])
        return float(low), float(high)

    def modes(self, name: str) -> list[Mode]:
        """The separate ranges in which one input may lie. Most posteriors have just one."""
        return modes_of(self.samples[name])

    def distributions(self) -> dict[str, Distribution]:
        """The posterior, to use as inputs of another analysis."""
        return {
            name: Discrete(tuple(values.tolist()), joint=True)
            for name, values in self.samples.items()
        }


def calibrate(
    model: Model,
    inputs: Mapping[str, Distribution],
    measurements: Sequence[Measurement],
    known: Values | None = None,
    seed: int = 0,
    *,
    discrepancy: bool | None = None,
    extrapolate: bool = False,
) -> Posterior:
    """Sample the posterior with emcee until the chains have converged.

    Args:
        inputs: The prior.
        known: The values that some inputs had when the measurements were made. They also inform
            the inputs that are correlated with them.
        discrepancy: Allow for the model's own error. By default, only if the data ask for it.
        extrapolate: Allow inputs outside the ranges that a surrogate was trained on.
    """
    known = model.read(known or {})
    inputs = as_inputs(inputs).within(model)
    prior = inputs.given(known)
    if not prior:
        raise InputError("every input is known, so there is nothing to infer.")
    for name, distribution in prior.items():
        if not isinstance(distribution, Continuous):
            raise InputError(f"only a continuous input can be inferred. Give {name} as known.")
    likelihood = Likelihood(model, measurements, known, example=prior.sample(1))
    held = {name: choice([value]) for name, value in known.items()}
    for measurement in measurements:
        if not extrapolate:
            require_in_range(model, inputs.replacing(held), measurement.output)
        require_explained(model, measurement.output)

    outputs = [measurement.output for measurement in measurements]
    if discrepancy:
        return _with_discrepancy(likelihood, prior, outputs, seed)
    plain, best = _without_discrepancy(likelihood, prior, seed)
    if len(likelihood.values) > _MOST_WITH_DISCREPANCY:
        return plain
    evidence = likelihood.evidence_of_discrepancy(best)
    patterned = [
        name for name, each in zip(outputs, evidence, strict=True) if each > _STRONG_EVIDENCE
    ]
    if not patterned:
        return plain

    finding = (
        f"The data ask for a discrepancy: the best fit misses {' and '.join(patterned)} in a "
        "smooth pattern, which noise would not leave."
    )
    if discrepancy is None:
        posterior = _with_discrepancy(likelihood, prior, outputs, seed)
        if posterior.fits:
            return replace(posterior, statements=[finding, *posterior.statements])
        return plain
    warning = f"{finding} With discrepancy = false, this posterior is likely too narrow, and wrong."
    return replace(plain, statements=[warning, *plain.statements])


def _without_discrepancy(
    likelihood: Likelihood, prior: Inputs, seed: int
) -> tuple[Posterior, Columns]:
    """The posterior if the model is right, and the draw that fits best."""

    def log_likelihood(scores: Array) -> Array:
        return likelihood(prior.from_normal(scores))

    scores, diagnostics = sample_posterior(log_likelihood, len(prior), np.random.default_rng(seed))
    samples = dict(prior.from_normal(scores))
    chi_squares = likelihood.chi_square(samples)
    chi_square = float(chi_squares.min())
    statements = limits_of_data(likelihood, prior, samples, chi_square)
    fits = explains(chi_square, len(likelihood.values))
    best = select_runs(samples, chi_squares.argmin(keepdims=True))
    return Posterior(samples, prior, diagnostics, chi_square, statements, fits), best


def _with_discrepancy(
    likelihood: Likelihood, prior: Inputs, outputs: Sequence[str], seed: int
) -> Posterior:
    """The walkers move in the inputs' scores, followed by those of the discrepancies."""
    if len(likelihood.values) > _MOST_WITH_DISCREPANCY:
        raise InputError(
            f"with a discrepancy, the limit is {_MOST_WITH_DISCREPANCY} measured values."
        )

    def log_likelihood(scores: Array) -> Array:
        return likelihood(prior.from_normal(scores[:, : len(prior)]), scores[:, len(prior) :])

    size = len(prior) + UNKNOWNS * len(outputs)
    scores, diagnostics = sample_posterior(log_likelihood, size, np.random.default_rng(seed))
    samples = dict(prior.from_normal(scores[:, : len(prior)]))
    own_scores = np.split(scores[:, len(prior) :], len(outputs), axis=1)
    sizes = {}
    for name, discrepancy, own in zip(outputs, likelihood.discrepancies, own_scores, strict=True):
        sizes[name] = float(np.median(discrepancy.size(own)))
    # An error as large as the measurements themselves explains anything, and so nothing.
    is_credible = all(np.median(own[:, 0]) < _MOST_SIZE_SCORE for own in own_scores)
    some = select_runs(samples, np.arange(_DRAWS_FOR_MISFIT))
    chi_squares = likelihood.chi_square(some, scores[:_DRAWS_FOR_MISFIT, len(prior) :])
    chi_square = float(np.median(chi_squares))

    listed = ", ".join(f"{size:.2g} in {name}" for name, size in sizes.items())
    statements = [
        f"The posterior allows for the model's own error, of about {listed}. Predictions "
        "from it are the model's alone, and are off by as much."
    ]
    if not is_credible:
        statements.append(
            "That is too large for the model to explain them: do not trust this posterior."
        )
    statements += limits_of_data(likelihood, prior, samples, chi_square)
    fits = is_credible and explains(chi_square, len(likelihood.values))
    return Posterior(samples, prior, diagnostics, chi_square, statements, fits, sizes)
