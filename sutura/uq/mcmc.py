"""Markov chain Monte Carlo, for unknowns whose prior is standard normal.

An ensemble of emcee's chains, or walkers, starts in every mode that tempering.py finds, and runs
until it has converged.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.uq.tempering import tempered_particles

_LEAST_WALKERS = 64
_WALKERS_PER_UNKNOWN = 8

_BURN_IN_ROUNDS = 3
_BURN_IN_STEPS = 100  # In each round
# A walker is stuck if its log-probability is below the best by this, plus one for each unknown.
_STUCK_BELOW = 12
_RESTART_SCATTER = 1e-6  # Two walkers at one place would propose no step.

_LEAST_STAGE_STEPS = 500  # Between tests of convergence
_MOST_STEPS = 20_000
_LEAST_AUTOCORRELATION_TIMES = 50  # In a chain that has converged
_MOST_R_HAT = 1.05
_KEPT_DRAWS = 4000


# The batches are so small that threads only wait for each other, and for long on a busy machine.
@threadpool_limits.wrap(limits=1)
def sample_posterior(
    log_likelihood: Callable[[Array], Array],
    size: int,
    rng: np.random.Generator,
    most_steps: int = _MOST_STEPS,
) -> tuple[Array, dict[str, float]]:
    """Draws (as rows) and diagnostics, for `size` unknowns whose prior is standard normal."""
    import emcee

    def log_posterior(scores: Array) -> Array:
        return log_likelihood(scores) - (scores**2).sum(axis=1) / 2

    walkers = max(_LEAST_WALKERS, _WALKERS_PER_UNKNOWN * size)
    moves_and_shares = [
        (emcee.moves.DEMove(), 0.5),
        # A step of the whole difference between two walkers can jump between separate modes.
        (emcee.moves.DEMove(gamma0=1.0), 0.1),
        (emcee.moves.StretchMove(), 0.4),
    ]
    sampler = emcee.EnsembleSampler(
        walkers, size, log_posterior, moves=moves_and_shares, vectorize=True
    )

    # emcee draws from NumPy's older kind of generator.
    random_state = np.random.RandomState(rng.integers(2**32)).get_state()
    particles = tempered_particles(log_likelihood, size, rng)
    starts = particles[:walkers] + _RESTART_SCATTER * rng.standard_normal((walkers, size))
    state = emcee.State(starts, random_state=random_state)
    for _ in range(_BURN_IN_ROUNDS):
        state = sampler.run_mcmc(state, _BURN_IN_STEPS)
        positions = _with_stuck_walkers_moved(state.coords, state.log_prob, rng)
        state = emcee.State(positions, random_state=state.random_state)
    sampler.reset()

    draws, diagnostics = _run_until_converged(sampler, state, most_steps)
    return draws[rng.choice(len(draws), _KEPT_DRAWS, replace=False)], diagnostics


def _with_stuck_walkers_moved(
    positions: Array, log_probabilities: Array, rng: np.random.Generator
) -> Array:
    """Walkers in a mode of negligible probability move to where the others are."""
    size = positions.shape[1]
    stuck = log_probabilities < log_probabilities.max() - _STUCK_BELOW - size
    donors = rng.choice(np.flatnonzero(~stuck), stuck.sum())
    moved = positions.copy()
    moved[stuck] = positions[donors] + _RESTART_SCATTER * rng.standard_normal((len(donors), size))
    return moved


def _run_until_converged(
    sampler: Any, state: Any, most_steps: int
) -> tuple[Array, dict[str, float]]:
    """Lengthen the chains by half at a time. Returns all their draws but the first tenth."""
    from emcee.autocorr import integrated_time

    while sampler.iteration < most_steps:
        state = sampler.run_mcmc(state, max(_LEAST_STAGE_STEPS, sampler.iteration // 2))
        chains = sampler.get_chain(discard=sampler.iteration // 10)
        steps, walkers, size = chains.shape
        autocorrelation_time = float(np.max(integrated_time(chains, tol=0)))
        r_hat = _split_r_hat(chains)
        if steps > _LEAST_AUTOCORRELATION_TIMES * autocorrelation_time and r_hat < _MOST_R_HAT:
            diagnostics = {
                "steps": sampler.iteration,
                "walkers": walkers,
                "acceptance": float(sampler.acceptance_fraction.mean()),
                "autocorrelation_time": autocorrelation_time,
                "effective_samples": steps * walkers / autocorrelation_time,
                "r_hat": r_hat,
            }
            return chains.reshape(-1, size), diagnostics
    raise RunFailed(
        f"the posterior did not converge in {sampler.iteration:,} steps (autocorrelation time "
        f"{autocorrelation_time:.0f}, R-hat {r_hat:.2f}). Give more inputs as known, or narrow "
        "the prior."
    )


def _split_r_hat(chains: Array) -> float:
    """Gelman and Rubin's statistic for the worst unknown. It is 1 if all half-chains agree."""
    half = len(chains) // 2
    halves = np.concatenate([chains[:half], chains[-half:]], axis=1)
    variance_within = halves.var(axis=0, ddof=1).mean(axis=0)
    variance_between = halves.mean(axis=0).var(axis=0)
    return float(np.sqrt(1 + variance_between / variance_within).max())
