"""The runs that a study's `[sampling]` draws."""

import math

from sutura.arrays import Array, rows_of
from sutura.errors import InputError, require_known
from sutura.model import Model
from sutura.parameters import Values
from sutura.study.spec.field_types import MAX_RUNS
from sutura.study.spec.schema import Sampling
from sutura.uq import designs
from sutura.uq.distributions import Continuous, Discrete
from sutura.uq.inputs import Inputs
from sutura.uq.screening import trajectories
from sutura.uq.unscented import sigma_points, sigma_rule

_METHODS_OF_KEY = {
    "runs": ("lhs", "sobol", "grid"),
    "levels": ("grid",),
    "table": ("table",),
    "degree": ("unscented",),
    "trajectories": ("morris",),
    "cheap": ("lhs", "sobol", "grid", "table"),
}
# One seed gives independent streams, so that validation stays the same when the design grows.
_DESIGN_STREAM = 0
_VALIDATION_STREAM = 1
_CHEAP_STREAM = 2
_USUAL_TRAJECTORIES = 10


def check_sampling(sampling: Sampling) -> None:
    """Refuse keys that do not go together."""
    for key, methods in _METHODS_OF_KEY.items():
        if getattr(sampling, key) is not None and sampling.method not in methods:
            raise InputError(f"{key} goes with method = {' or '.join(map(repr, methods))}.")
    if sampling.method == "table" and not sampling.table:
        raise InputError('method "table" needs table = "FILE".')
    if (sampling.target_error is None) != (sampling.budget is None):
        raise InputError("target_error and budget go together.")
    if sampling.cheap and sampling.derivatives:
        raise InputError("derivatives and a cheap level do not go together.")
    if sampling.budget and sampling.runs and sampling.budget < sampling.runs:
        raise InputError("budget counts the first runs too, so cannot be less than runs.")


def draw_design(sampling: Sampling, model: Model, declared: Inputs) -> list[Values]:
    """The inputs of each run, by any method but "table"."""
    if not declared:
        raise InputError("there is nothing to vary. Add [inputs], or use `sutura solve`.")
    if sampling.method == "unscented":
        rule = sigma_rule(len(declared), sampling.degree)
        return rows_of(sigma_points(model, declared, rule))

    inputs = declared.within(model)
    if sampling.method == "grid":
        return rows_of(designs.grid(inputs, _grid_levels(sampling, inputs)))

    if sampling.method == "morris":
        return rows_of(inputs.from_unit(morris_points(sampling, inputs)))

    count = _first_runs(sampling, len(inputs))
    refuse_many(count + sampling.validation)
    fill_cube = designs.sobol if sampling.method == "sobol" else designs.latin_hypercube
    unit = fill_cube(len(inputs), count, [sampling.seed, _DESIGN_STREAM])
    return rows_of(inputs.from_unit(unit))


def draw_validation(sampling: Sampling, inputs: Inputs) -> list[Values]:
    """The inputs of the runs that test the surrogate, and never train it."""
    if not sampling.validation:
        return []
    unit = designs.sobol(len(inputs), sampling.validation, [sampling.seed, _VALIDATION_STREAM])
    return rows_of(inputs.from_unit(unit))


def draw_cheap(sampling: Sampling, inputs: Inputs, count: int) -> list[Values]:
    """The inputs of the cheap runs that have no twin in the design."""
    unit = designs.sobol(len(inputs), count, [sampling.seed, _CHEAP_STREAM])
    return rows_of(inputs.from_unit(unit))


def morris_points(sampling: Sampling, inputs: Inputs) -> Array:
    """The design of the method "morris", in the unit cube."""
    count = sampling.trajectories or _USUAL_TRAJECTORIES
    refuse_many(count * (len(inputs) + 1))
    return trajectories(inputs, count, sampling.seed)


def refuse_many(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that makes {runs:,} runs, past the limit of {MAX_RUNS:,}.")


def _first_runs(sampling: Sampling, inputs: int) -> int:
    if sampling.runs:
        return sampling.runs
    if sampling.budget:  # Active learning starts from a few runs, and chooses the rest.
        return min(sampling.budget, 4 * inputs + 4)
    raise InputError("say how many runs to make, as in runs = 100.")


def _grid_levels(sampling: Sampling, inputs: Inputs) -> dict[str, int]:
    """How many levels each continuous input has. A discrete one takes all its values."""
    continuous = [name for name in inputs if isinstance(inputs[name], Continuous)]
    discrete = [marginal for marginal in inputs.values() if isinstance(marginal, Discrete)]
    combinations = math.prod(len(marginal.values) for marginal in discrete)

    if isinstance(sampling.levels, dict):
        levels = sampling.levels
    elif sampling.levels:
        levels = dict.fromkeys(continuous, sampling.levels)
    elif sampling.runs and continuous:
        each = round((sampling.runs / combinations) ** (1 / len(continuous)))
        levels = dict.fromkeys(continuous, each)
    else:
        levels = {}

    require_known("input with a range,", levels, continuous)
    for name in continuous:
        if levels.get(name, 0) < 2:
            raise InputError(f"a grid needs two or more levels of {name}, as in levels = 5.")
    size = combinations * math.prod(levels.values())
    if sampling.runs not in (None, size):
        raise InputError(f"runs is {sampling.runs}, but the grid has {size}. Give levels instead.")
    refuse_many(size + sampling.validation)
    return levels
