"""Morris's screening: which of many inputs matter, from a few runs for each.

A *trajectory* walks through the inputs' ranges, and changes each input once. The change in the
output over each step is an *elementary effect*. The mean of their sizes, μ*, ranks the inputs.
Their standard deviation, σ, is large if an input acts through a curve, or together with others.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, RunFailed
from sutura.model import Model
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.intervals import Estimate, mean_of

_USUAL_STEP = 0.5  # Of an input's distribution
_FEWEST_STEPS = 3  # From which to judge an input


class Effects(NamedTuple):
    """Of one input, as changes in the output when the input moves across half its distribution.

    Attributes:
        size: μ*, with its 95% interval.
        mean: μ, which has the effect's sign. For an array, it is that of the entries' mean.
        sd: σ.
    """

    size: Estimate
    mean: float
    sd: float


def trajectories(inputs: Inputs, count: int, seed: int) -> Array:
    """Points of the unit cube, as rows: each trajectory's in turn, one more than it has inputs."""
    if len(inputs.groups()) < len(inputs):
        raise InputError(
            "Morris's method changes one input at a time, so they must be independent."
        )
    if count < _FEWEST_STEPS:
        raise InputError(f"Morris's method needs at least {_FEWEST_STEPS} trajectories.")
    rng = np.random.default_rng(seed)
    shape = (count, 1, len(inputs))
    # Each input goes from anywhere in one quarter to anywhere in the next but one.
    quarters = rng.integers(4, size=shape)
    before = (quarters + rng.uniform(size=shape)) / 4
    after = ((quarters + 2) % 4 + rng.uniform(size=shape)) / 4
    turns = rng.uniform(size=shape).argsort(axis=2)
    has_moved = turns < np.arange(len(inputs) + 1)[:, None]
    return np.where(has_moved, after, before).reshape(-1, len(inputs))


def effects_along(inputs: Inputs, points: Array, values: Array) -> dict[str, Effects]:
    """From the output at each of the trajectories' points. It is NaN where a run failed."""
    dimensions = len(inputs)
    steps = np.diff(points.reshape(-1, dimensions + 1, dimensions), axis=1)
    changes = np.diff(values.reshape(len(steps), dimensions + 1, -1), axis=1)
    effects = {}
    for index, name in enumerate(inputs):
        is_its_step = steps[..., index] != 0
        upward = changes[is_its_step] * _USUAL_STEP / steps[is_its_step][:, [index]]
        upward = upward[np.isfinite(upward).all(axis=1)]
        if len(upward) < _FEWEST_STEPS:
            raise RunFailed(f"too many runs failed to judge {name}. Narrow the inputs.")
        size, low, high = mean_of(np.sqrt((upward**2).mean(axis=1)))
        effects[name] = Effects(
            size=Estimate(float(size), max(float(low), 0), float(high)),
            mean=float(upward.mean()),
            sd=float(np.sqrt(upward.var(axis=0, ddof=1).mean())),
        )
    return effects


def morris_screening(
    model: Model, inputs: Mapping[str, Distribution], output: str, count: int = 10, seed: int = 0
) -> dict[str, Effects]:
    """Each input's elementary effects, from `count` trajectories."""
    inputs = as_inputs(inputs).within(model)
    points = trajectories(inputs, count, seed)
    return effects_along(inputs, points, model.batch(inputs.from_unit(points), output))
