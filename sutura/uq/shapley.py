"""Shapley effects: each input's fair share of an output's variance, even among correlated inputs.

Let the inputs become known one at a time, in a random order. An input's effect is the variance that
knowing it removes, on average over the orders. The effects add up to 1. For independent inputs,
each lies between the first-order and the total Sobol index.

Each sample takes a scenario x and a second one, and moves the second to x input by input. The
inputs that are still to come are drawn given those that are known. Half the squared difference
from the output at x estimates the variance that is left.
"""

from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from sutura.arrays import Array, magnitude_of
from sutura.errors import RunFailed
from sutura.model import Model
from sutura.uq.designs import sobol
from sutura.uq.distributions import LEAST_PROBABILITY, Distribution
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.intervals import Estimate
from sutura.uq.sensitivity import excluded_share, group_names, index_margin
from sutura.uq.support import require_explained, require_in_range

_SAMPLES_PER_ORDER = 32
_FEWEST_SAMPLES = 2048


def shapley_effects(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    groups: Mapping[str, Sequence[str]] | None = None,
    samples: int = 32768,
    seed: int = 0,
    *,
    extrapolate: bool = False,
) -> dict[str, Estimate]:
    """Each input's effect, with its 95% interval. For an array, on the sum of its variances.

    Args:
        groups: Inputs to count as one, under a name. Those from one table of samples always do.
        samples: Rounded up to a power of two, from 2,048. Each takes a run for each input.
        extrapolate: Allow inputs outside the ranges that a surrogate was trained on.
    """
    inputs = as_inputs(inputs).within(model)
    if not extrapolate:
        require_in_range(model, inputs, output)
    require_explained(model, output)
    players = _players(inputs, groups or {})
    gains = _gains(model, inputs, output, list(players.values()), samples, seed)

    variances = gains.sum(axis=1)
    if not variances.any():
        raise RunFailed(f"{output} does not vary, so there is no variance to share.")
    effects = gains.mean(axis=0) / variances.mean()
    # The standard error of a ratio of means
    residuals = gains - np.outer(variances, effects)
    errors = residuals.std(axis=0, ddof=1) / variances.mean() / len(gains) ** 0.5
    margins = stdtrit(len(gains) - 1, 0.975) * errors
    if uncertainty := model.uncertainty(output):
        from_model = index_margin(effects, uncertainty.accuracy.error**2)
        margins = np.hypot(margins, from_model + excluded_share(model, inputs, output))
    return {
        name: Estimate(effect, max(effect - margin, min(effect, 0)), effect + margin)
        for name, effect, margin in zip(players, effects.tolist(), margins.tolist(), strict=True)
    }


def _players(inputs: Inputs, groups: Mapping[str, Sequence[str]]) -> dict[str, list[int]]:
    """By name, the indices of the inputs that become known together."""
    names = list(inputs)
    # Correlated inputs may be told apart here, but the columns of one table may not.
    uncorrelated = Inputs(inputs.distributions)
    group_names(uncorrelated, groups)  # Naming the groups checks them.
    players = {group: list(dict.fromkeys(members)) for group, members in groups.items() if members}
    grouped = [name for members in players.values() for name in members]
    players |= uncorrelated.without(grouped).groups()
    return {player: [names.index(name) for name in members] for player, members in players.items()}


def _gains(
    model: Model, inputs: Inputs, output: str, players: list[list[int]], samples: int, seed: int
) -> Array:
    """Rounds × players: independent estimates of the variance that each removes, in any one unit.

    A round is the mean over one random order and its reverse.
    """
    samples = 2 ** int(np.ceil(np.log2(max(samples, _FEWEST_SAMPLES))))
    uniforms = sobol(2 * len(inputs), samples, seed).clip(LEAST_PROBABILITY, 1 - LEAST_PROBABILITY)
    correlation = inputs.correlation_matrix()
    independent = Inputs(inputs.distributions)  # It is given scores that are already correlated.
    rng = np.random.default_rng(seed)
    unit = None

    gains = []
    blocks = np.split(ndtri(uniforms), samples // _SAMPLES_PER_ORDER)
    forwards = [rng.permutation(len(players)) for _ in blocks[::2]]
    orders = [order for forward in forwards for order in (forward, forward[::-1])]
    for block, order in zip(blocks, orders, strict=True):
        in_turn = np.concatenate([players[player] for player in order])
        factor = np.linalg.cholesky(correlation[np.ix_(in_turn, in_turn)])
        first, second = np.split(block, 2, axis=1)

        # Stages × samples × inputs. The factor is triangular, so known inputs stay as they are.
        known_counts = np.cumsum([0, *(len(players[player]) for player in order)])
        is_known = np.arange(len(inputs)) < known_counts[:, None, None]
        scores = (np.where(is_known, first, second) @ factor.T)[..., np.argsort(in_turn)]
        values = model.batch(independent.from_normal(scores.reshape(-1, len(inputs))), output)
        values = values.reshape(len(known_counts), len(block), -1)
        unit = unit or magnitude_of(values)

        left = (((values - values[-1]) / unit) ** 2).sum(axis=2) / 2
        gains.append(-np.diff(left.mean(axis=1))[np.argsort(order)])
    return np.reshape(gains, (-1, 2, len(players))).mean(axis=1)
