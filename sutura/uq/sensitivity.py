"""Sobol indices: each input's share of an output's variance."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from sutura.errors import InputError, unknown
from sutura.model import Array, Model
from sutura.surrogates.model import Surrogate
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import Inputs, as_inputs

_MANY_ENTRIES = 20  # Past this, an output's indices are mapped without intervals or pairs.
_DRAWS = 40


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
    """

    first: dict[str, Any]
    total: dict[str, Any]
    second: dict[tuple[str, str], Any] = field(default_factory=dict)
    margins: dict[str, dict[Any, Any]] = field(default_factory=dict)


def sobol_indices(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    groups: Mapping[str, Sequence[str]] | None = None,
    samples: int = 8192,
    seed: int = 0,
) -> Indices:
    """By Saltelli's design and estimators, in SALib. Correlated inputs count as one group.

    Args:
        samples: Rounded up to a power of two. The model runs 2 × groups + 2 times as often.
    """
    from SALib.analyze import sobol as analysis
    from SALib.sample import sobol as saltelli

    inputs = as_inputs(inputs).within(model)
    group_of = group_names(inputs, groups or {})
    names = list(dict.fromkeys(group_of))
    shape = model.batch(inputs.sample(1), output).shape[1:]
    detailed = np.prod(shape) <= _MANY_ENTRIES
    samples = 2 ** int(np.ceil(np.log2(samples if detailed else min(samples, 1024))))
    if len(names) == 1:
        varies = (np.ptp(model.batch(inputs.sample(64), output), axis=0) > 0) * 1.0
        return Indices({names[0]: varies}, {names[0]: varies})

    problem = {"num_vars": len(inputs), "names": list(inputs), "groups": group_of}
    problem["bounds"] = [[0, 1]] * len(inputs)
    # SALib takes a seed of 0 for none.
    unit = saltelli.sample(problem, samples, calc_second_order=detailed, seed=seed + 1)
    if not detailed:
        first, total = _mapped(model, inputs, output, unit.reshape(samples, -1, len(inputs)))
        return Indices(dict(zip(names, first, strict=True)), dict(zip(names, total, strict=True)))

    values = model.batch(inputs.from_unit(unit), output).reshape(len(unit), -1)
    pairs = list(itertools.combinations(range(len(names)), 2))
    estimates, margins = np.zeros((2, 2 * len(names) + len(pairs), values.shape[1]))
    varying = np.flatnonzero(_varies(values.std(axis=0), values.mean(axis=0)))
    for entry in varying:
        found = analysis.analyze(problem, values[:, entry], num_resamples=50, seed=seed + 1)
        for into, end in ((estimates, ""), (margins, "_conf")):
            second = [found["S2" + end][pair] for pair in pairs]
            into[:, entry] = [*found["S1" + end], *found["ST" + end], *second]
    if isinstance(model, Surrogate):
        step = 2 * len(names) + 2
        few = unit[: max(2000 // step, 16) * step]
        draws = model.draws(inputs.from_unit(few), output, _DRAWS, seed)
        unexplained = model.emulators[output].kriging.unexplained()
        for entry in varying:
            paths = np.column_stack([values[: len(few), entry], draws[:, :, entry].T])
            again = _estimate(paths, len(names), pairs)
            doubt = np.sqrt(((again[:, 1:] - again[:, :1]) ** 2).mean(axis=1))
            # The draws trust the fitted length scales. What the surrogate fails to explain when
            # runs are left out may or may not belong to any one input.
            doubt = np.hypot(1.96 * doubt, unexplained[entry] / 2)
            margins[:, entry] = np.hypot(margins[:, entry], doubt)

    def by_order(rows: Array) -> dict[str, dict[Any, Any]]:
        entries = (row.reshape(shape)[()] for row in rows)
        keys = {"first": names, "total": names, "second": itertools.combinations(names, 2)}
        return {order: {key: next(entries) for key in keys[order]} for order in keys}

    return Indices(**by_order(estimates), margins=by_order(margins))


def group_names(inputs: Inputs, groups: Mapping[str, Sequence[str]]) -> list[str]:
    """The group of each input: the one asked for, or else that of the inputs it depends on."""
    asked: dict[str, str] = {}
    for group, members in groups.items():
        if group in inputs and group not in members:
            raise InputError(f"the group {group} has the name of an input outside it.")
        for name in members:
            if name not in inputs:
                raise unknown("input", name, inputs)
            if asked.setdefault(name, group) != group:
                raise InputError(f"{name} is in two groups, {asked[name]} and {group}.")
    group_of: dict[str, str] = {}
    for together, members in inputs.groups().items():
        if len({asked.get(name) for name in members}) > 1:
            raise InputError(f"{' and '.join(members)} are correlated, so must share a group.")
        group_of |= {name: asked.get(name, together) for name in members}
    return [group_of[name] for name in inputs]


def _varies(sd: Array, mean: Array) -> Array:
    return sd > 1e-12 * np.abs(mean)


def _estimate(paths: Array, count: int, pairs: list[tuple[int, int]]) -> Array:
    """All indices of many functions at once, from a column of values for each."""
    from SALib.analyze.sobol import first_order, second_order, total_order

    blocks = (paths - paths.mean(axis=0)).reshape(-1, 2 * count + 2, paths.shape[1])
    A, *mixed, B = blocks.transpose(1, 0, 2) / paths.std()
    AB, BA = mixed[:count], mixed[count:]
    return np.array(
        [
            *(first_order(A, ab, B) for ab in AB),
            *(total_order(A, ab, B) for ab in AB),
            *(second_order(A, AB[j], AB[k], BA[j], B) for j, k in pairs),
        ]
    )


def _mapped(model: Model, inputs: Inputs, output: str, blocks: Array) -> tuple[Array, Array]:
    """SALib's estimators for every entry of a field, summed in batches to spare memory."""
    centre = model.batch(inputs.from_unit(blocks[:64, 0]), output).mean(axis=0)
    first, total = np.zeros((2, blocks.shape[1] - 2, *centre.shape))
    moments = np.zeros((2, *centre.shape))
    for batch in np.array_split(blocks, max(1, len(blocks) // 64)):
        values = model.batch(inputs.from_unit(batch.reshape(-1, len(inputs))), output) - centre
        values = values.reshape(*batch.shape[:2], *centre.shape)
        change, ends = values[:, 1:-1] - values[:, :1], values[:, [0, -1]]
        first += (values[:, -1:] * change).sum(axis=0)
        total += (change**2).sum(axis=0) / 2
        moments += ends.mean(axis=1).sum(axis=0), (ends**2).mean(axis=1).sum(axis=0)
    variance = np.maximum(moments[1] - moments[0] ** 2 / len(blocks), 0)
    variance = np.where(_varies(np.sqrt(variance / len(blocks)), centre), variance, np.inf)
    return first / variance, total / variance
