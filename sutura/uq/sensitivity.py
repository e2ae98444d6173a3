"""Sobol indices: each input's share of an output's variance.

saltelli.py has the design and the estimators. This module groups the inputs, and gives each index
its interval.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sutura.arrays import Array, magnitude_of
from sutura.errors import InputError, unknown
from sutura.model import Model
from sutura.uncertainty import Z_95, Uncertainty
from sutura.uq.designs import sobol
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.intervals import Estimate
from sutura.uq.saltelli import (
    PILOT_SAMPLES,
    SaltelliDesign,
    estimate_indices,
    index_count,
    map_indices,
    varies,
)
from sutura.uq.support import Condition, require_explained, require_in_range

# An output with more entries gets a map of its indices, without pairs.
_MOST_ENTRIES_IN_DETAIL = 20
_MOST_SAMPLES_FOR_MAP = 1024

_BOOTSTRAP_RESAMPLES = 50
_CONDITION_SAMPLES = 1024

# Drawing functions from a surrogate costs the cube of the runs, so it takes only the first rows.
_DRAWN_FUNCTIONS = 40
_DRAWN_RUNS = 1000
_LEAST_DRAWN_ROWS = 16


@dataclass(frozen=True)
class Indices:
    """Shares of variance, by input or group of inputs; arrays where the output is one.

    An entry that does not vary, such as a clamped node, has no variance to share, and gets zeros.

    Attributes:
        first: The share of an input by itself.
        total: Its share with all its interactions.
        second: The share of the interaction of two inputs.
        margins: By order, half the width of each 95% interval, from the sampling and, on a
            surrogate, from the surrogate's own uncertainty.
        variance: Of each entry, in any common unit, by which `leader` weighs them.
    """

    first: dict[str, Any]
    total: dict[str, Any]
    second: dict[tuple[str, str], Any] = field(default_factory=dict)
    margins: dict[str, dict[Any, Any]] = field(default_factory=dict)
    variance: Any = 1.0

    @property
    def varies(self) -> bool:
        return any(np.any(shares) for shares in self.total.values())

    def overall(self, name: str) -> Estimate:
        """An input's total index over all the entries, each counting by its variance."""
        weights = np.broadcast_to(self.variance, np.shape(self.total[name]))
        share = np.average(self.total[name], weights=weights)
        margin = np.average(self.margins["total"][name], weights=weights)
        return Estimate(share, share - margin, share + margin)

    def leader(self) -> str | None:
        """The input that the output depends on most, if the intervals single one out."""
        overall = {name: self.overall(name) for name in self.total}
        first = max(overall, key=lambda name: overall[name].value)
        rivals = [estimate.high for name, estimate in overall.items() if name != first]
        return first if overall[first].low > max(rivals, default=0) else None


def sobol_indices(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    groups: Mapping[str, Sequence[str]] | None = None,
    samples: int = 8192,
    seed: int = 0,
    *,
    extrapolate: bool = False,
) -> Indices:
    """By Saltelli's design and SALib's estimators. Correlated inputs count as one group.

    Args:
        samples: Rounded up to a power of two. The model runs 2 × groups + 2 times as often.
        extrapolate: Allow inputs outside the ranges that a surrogate was trained on.

    Raises:
        RunFailed: If the model is a surrogate that explains too little of the output.
    """
    inputs = as_inputs(inputs).within(model)
    if not extrapolate:
        require_in_range(model, inputs, output)
    require_explained(model, output)
    indices = _indices(model, inputs, output, groups or {}, samples, seed)

    unsupported = _unsupported_share(model, inputs, output, indices)
    margins = {
        order: {key: np.hypot(margin, unsupported) for key, margin in by_key.items()}
        for order, by_key in indices.margins.items()
    }
    return replace(indices, margins=margins)


def _unsupported_share(model: Model, inputs: Inputs, output: str, indices: Indices) -> float:
    """How much of the indices rests on no run at all."""
    if model.uncertainty(output) is None:
        return 0.0
    if not indices.varies:
        return 1.0  # An event that every run has missed could have any indices.
    return excluded_share(model, inputs, output)


def excluded_share(model: Model, inputs: Inputs, output: str) -> float:
    """The probability that a run does not count. Indices need those inputs all the same."""
    condition = Condition(model, inputs, [output])
    return 1 - condition(inputs.sample(_CONDITION_SAMPLES)).weights.mean()


def _indices(
    model: Model,
    inputs: Inputs,
    output: str,
    groups: Mapping[str, Sequence[str]],
    samples: int,
    seed: int,
) -> Indices:
    group_of_input = group_names(inputs, groups)
    names = list(dict.fromkeys(group_of_input))
    shape = model.batch(inputs.sample(1), output).shape[1:]
    if len(names) == 1:
        # One group has all the variance, wherever there is any.
        ranges = np.ptp(model.batch(inputs.sample(PILOT_SAMPLES), output), axis=0)
        shares = (ranges > 0).astype(float)
        whole = {names[0]: shares}
        exact = {names[0]: np.zeros_like(shares)}
        return Indices(whole, whole, margins={"first": exact, "total": exact})

    in_detail = bool(np.prod(shape) <= _MOST_ENTRIES_IN_DETAIL)
    if not in_detail:
        samples = min(samples, _MOST_SAMPLES_FOR_MAP)
    samples = 2 ** int(np.ceil(np.log2(samples)))
    A, B = np.split(sobol(2 * len(inputs), samples, seed), 2, axis=1)
    members = np.equal.outer(names, group_of_input)
    design = SaltelliDesign(inputs, A, B, members, second_order=in_detail)

    if in_detail:
        estimates, margins, variance = _estimates_and_margins(model, output, design, shape, seed)
    else:
        estimates, errors, variance = map_indices(model, output, design, shape)
        uncertainty = model.uncertainty(output)
        unexplained = uncertainty.unexplained() if uncertainty else 0
        margins = np.hypot(Z_95 * errors, index_margin(estimates, unexplained))
    return Indices(
        **_by_order(estimates, names, shape),
        margins=_by_order(margins, names, shape),
        variance=variance.reshape(shape),
    )


def index_margin(index: Any, unexplained: Any) -> Any:
    """How far an error that has a share of the output's variance can move an index, roughly.

    An index is the squared size of a part of the output, and the error may add to just that part.
    """
    return 2 * np.sqrt(np.clip(index, 0, 1) * unexplained) + unexplained


def group_names(inputs: Inputs, groups: Mapping[str, Sequence[str]]) -> list[str]:
    """The group of each input: the one asked for, or else that of the inputs it depends on."""
    asked = _asked_groups(inputs, groups)
    group_of = {}
    for default_group, members in inputs.groups().items():
        if len({asked.get(name) for name in members}) > 1:
            raise InputError(f"{' and '.join(members)} are correlated, so must share a group.")
        for name in members:
            group_of[name] = asked.get(name, default_group)
    return [group_of[name] for name in inputs]


def _asked_groups(inputs: Inputs, groups: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """The group of each input that the user put in one."""
    group_of: dict[str, str] = {}
    for group, members in groups.items():
        if group in inputs and group not in members:
            raise InputError(f"the group {group} has the name of an input outside it.")
        for name in members:
            if name not in inputs:
                raise unknown("input", name, inputs)
            if name in group_of and group_of[name] != group:
                raise InputError(f"{name} is in two groups, {group_of[name]} and {group}.")
            group_of[name] = group
    return group_of


def _estimates_and_margins(
    model: Model, output: str, design: SaltelliDesign, shape: tuple[int, ...], seed: int
) -> tuple[Array, Array, Array]:
    """Every index and its 95% margin, as indices × entries, and then each entry's variance."""
    samples = len(design.A)
    values = np.concatenate(list(design.evaluate(model, output, shape)))
    # As entries × block × samples, and copied so that each entry's values lie together in memory
    values = values.reshape(samples, design.block_size, -1).T.copy()
    unit = magnitude_of(values)
    values /= unit
    varying = np.flatnonzero(varies(values.std(axis=(1, 2)), values.mean(axis=(1, 2))))

    estimates, margins = np.zeros((2, index_count(len(design.members)), len(values)))
    resamples = np.random.default_rng(seed).integers(samples, size=(_BOOTSTRAP_RESAMPLES, samples))
    for entry in varying:
        estimates[:, entry] = estimate_indices(values[entry])
        bootstrap = [estimate_indices(values[entry].take(rows, axis=1)) for rows in resamples]
        margins[:, entry] = Z_95 * np.std(bootstrap, axis=0, ddof=1)

    uncertainty = model.uncertainty(output)
    if uncertainty and uncertainty.is_event:
        # These are the indices of its probability, which is smoother than the event itself.
        margins = np.hypot(margins, index_margin(estimates, uncertainty.unexplained()))
    elif uncertainty:
        from_model = _model_margins(uncertainty, design, values, unit, varying, seed)
        margins = np.hypot(margins, from_model)
    return estimates, margins, values.var(axis=(1, 2))


def _model_margins(
    uncertainty: Uncertainty,
    design: SaltelliDesign,
    values: Array,
    unit: float,
    varying: Array,
    seed: int,
) -> Array:
    """The part of the margins that comes from the model's own error, as indices × entries."""
    rows = min(max(_DRAWN_RUNS // design.block_size, _LEAST_DRAWN_ROWS), len(design.A))
    functions = uncertainty.draws(design.columns(slice(rows)), _DRAWN_FUNCTIONS, seed) / unit
    unexplained = uncertainty.unexplained()

    margins = np.zeros((index_count(len(design.members)), len(values)))
    for entry in varying:
        # On the same rows, the two differ by the model's error and not by the sampling's.
        predicted = estimate_indices(values[entry, :, :rows])
        drawn = [estimate_indices(each.reshape(rows, -1).T) for each in functions[:, :, entry]]
        scatter = np.sqrt(((drawn - predicted) ** 2).mean(axis=0))
        # The draws trust the fitted length scales. What the surrogate fails to explain when
        # runs are left out may or may not belong to any one input.
        margins[:, entry] = np.hypot(Z_95 * scatter, unexplained[entry])
    return margins


def _by_order(rows: Array, names: list[str], shape: tuple[int, ...]) -> dict[str, dict[Any, Any]]:
    """The rows of indices × entries, by their order and their group, in the output's shape.

    A map has no rows of the second order.
    """
    shaped = rows.reshape(len(rows), *shape)
    first, total, second = np.split(shaped, [len(names), 2 * len(names)])
    return {
        "first": dict(zip(names, first, strict=True)),
        "total": dict(zip(names, total, strict=True)),
        "second": dict(zip(itertools.combinations(names, 2), second, strict=False)),
    }
