"""The runs that a study's `[sampling]` asks for."""

import itertools
import math
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from scipy.stats import spearmanr

from sutura.errors import InputError, unknown
from sutura.io.tables import read_table
from sutura.model import Model, rows_of
from sutura.parameters import Values
from sutura.study.inputs import share_outside
from sutura.study.schema import MAX_RUNS, Input, Sampling, StudyFile
from sutura.uq import designs
from sutura.uq.distributions import Continuous, Discrete
from sutura.uq.inputs import Inputs
from sutura.uq.unscented import sigma_points, sigma_rule

_KEYS = {
    "runs": ("lhs", "sobol", "grid"),
    "levels": ("grid",),
    "table": ("table",),
    "degree": ("unscented",),
}


def check_sampling(sampling: Sampling) -> None:
    for key, methods in _KEYS.items():
        if getattr(sampling, key) is not None and sampling.method not in methods:
            raise InputError(f"{key} goes with method = {' or '.join(map(repr, methods))}.")
    if sampling.method == "table" and not sampling.table:
        raise InputError('method "table" needs table = "FILE".')
    if (sampling.target_error is None) != (sampling.budget is None):
        raise InputError("target_error and budget go together.")
    if sampling.budget and sampling.budget < (sampling.runs or 0):
        raise InputError("budget counts the first runs too, so cannot be less than runs.")


def drawn(sampling: Sampling, model: Model, declared: Inputs) -> list[Values]:
    """The design of any method but "table"."""
    if not declared:
        raise InputError("there is nothing to vary. Add [inputs], or use `sutura solve`.")
    if sampling.method == "unscented":
        return rows_of(sigma_points(model, declared, sigma_rule(len(declared), sampling.degree)))
    inputs = declared.within(model)
    if sampling.method == "grid":
        return rows_of(designs.grid(inputs, _levels(sampling, inputs)))
    # Active learning starts from a few runs, and chooses the rest.
    count = sampling.runs or (sampling.budget and min(sampling.budget, 4 * len(inputs) + 4))
    if not count:
        raise InputError("say how many runs to make, as in runs = 100.")
    refuse_many(count + sampling.validation)
    fill = designs.sobol if sampling.method == "sobol" else designs.latin_hypercube
    return rows_of(inputs.from_unit(fill(len(inputs), count, [sampling.seed, 0])))


def validation_design(sampling: Sampling, inputs: Inputs) -> list[Values]:
    """A sequence of its own, so that it stays the same when the design grows."""
    if not sampling.validation:
        return []
    unit = designs.sobol(len(inputs), sampling.validation, [sampling.seed, 1])
    return rows_of(inputs.from_unit(unit))


def refuse_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs, past the limit of {MAX_RUNS:,}.")


def _levels(sampling: Sampling, inputs: Inputs) -> dict[str, int]:
    ranged = [name for name, d in inputs.items() if isinstance(d, Continuous)]
    listed = math.prod(len(d.values) for d in inputs.values() if isinstance(d, Discrete))
    given = sampling.levels
    if given is None and ranged and sampling.runs:
        given = round((sampling.runs / listed) ** (1 / len(ranged)))
    levels = given if isinstance(given, dict) else dict.fromkeys(ranged, given or 0)
    for name in set(levels) - set(ranged):
        raise unknown("input with a range,", name, ranged)
    for name in ranged:
        if levels.get(name, 0) < 2:
            raise InputError(f"a grid needs two or more levels of {name}, as in levels = 5.")
    size = listed * math.prod(levels.values())
    if sampling.runs not in (None, size):
        raise InputError(f"runs is {sampling.runs}, but the grid has {size}. Give levels instead.")
    refuse_many(size + sampling.validation)
    return levels


def tabled(spec: StudyFile, model: Model, path: Path) -> tuple[list[Values], list[dict[str, str]]]:
    """The rows of a design table, and the labels in its other columns."""
    names = [*spec.inputs, *model.parameters]
    table = read_table(path, names, any_header=not names)
    if model.takes_any:
        names = list(table.columns)
    used = [name for name in table.columns if name in names]
    for name in set(used) & set(spec.parameters):
        raise InputError(f"{name} is both fixed in [parameters] and a column of {path.name}.")
    columns = [table.values(model.parameter(name)) for name in dict.fromkeys([*used, *spec.inputs])]
    absent = [name for name in model.parameters if name not in (*used, *spec.parameters)]
    labels = table.labels(used, absent, numbers=bool(spec.inputs))
    rows = [dict(zip(used, row, strict=True)) for row in zip(*columns, strict=True)]
    return rows, [{name: cells[i] for name, cells in labels.items()} for i in range(len(rows))]


def implied_inputs(
    rows: Iterable[Values], given: Mapping[str, Input], model: Model
) -> dict[str, Input]:
    """For a table's columns that have no distribution: uniform over the values that they take."""
    implied = {}
    for name, column in columns_of(rows).items():
        distinct = list(dict.fromkeys(column))
        if name in given:
            implied[name] = given[name]
        elif (
            len(distinct) == 1
            or model.parameter(name).integer
            or any(isinstance(value, str | bool) for value in distinct)
        ):
            implied[name] = Input(values=distinct)
        else:
            implied[name] = Input(uniform=[min(distinct), max(distinct)])
    return implied


def refuse_uncovered(rows: list[Values], inputs: Inputs) -> None:
    """A table's runs must reach across the distributions that the analyses will draw from."""
    for name, column in columns_of(rows).items():
        distribution = inputs[name]
        if isinstance(distribution, Discrete) and not distribution.numeric:
            for value in set(distribution.values) - set(column):
                raise InputError(f"no run has {name} = {value}, so nothing can be said of it.")
        elif share_outside(distribution, min(column), max(column)) > 0.02 + min(6 / len(rows), 0.4):
            raise InputError(
                f"the runs cover {name} only from {min(column):.6g} to {max(column):.6g}, but "
                f"[inputs] makes it {distribution.description}. Narrow it, or add runs."
            )


def refuse_correlated(rows: list[Values]) -> None:
    """Sampled as independent, such inputs would take the surrogate where no run has been."""
    varied = {name: column for name, column in columns_of(rows).items() if len(set(column)) > 1}
    numeric = [name for name, column in varied.items() if not isinstance(column[0], str)]
    for a, b in itertools.combinations(numeric, 2):
        test = spearmanr(varied[a], varied[b])
        if abs(test.statistic) > 0.5 and test.pvalue < 1e-3 / len(numeric):
            raise InputError(
                f"{a} and {b} move in step in the table (rank correlation {test.statistic:.2f}), "
                "but the analyses would take them as independent. Leave one out, or state their "
                "[correlation]."
            )


def columns_of(rows: Iterable[Values]) -> dict[str, list[Any]]:
    columns: dict[str, list[Any]] = {}
    for row in rows:
        for name, value in row.items():
            columns.setdefault(name, []).append(value)
    return columns
