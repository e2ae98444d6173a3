"""The Pareto front: the choices at which no cost can be lowered without raising another.

Each cost is a measure of risk over the uncertain inputs, as in `optimisation`. pymoo's NSGA-II
searches on a few scenarios, and what it finds is then judged on all of them.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array, Columns, as_column, rows_of
from sutura.errors import InputError, RunFailed, require_known
from sutura.model import Model
from sutura.parameters import Values
from sutura.uq.admissible import Admissible
from sutura.uq.claims import Claim
from sutura.uq.columns import constant_columns
from sutura.uq.costs import Constraint, terms_of
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import as_inputs
from sutura.uq.risk import MEASURES, Risk
from sutura.uq.search import DesignSpace
from sutura.uq.support import Condition, require_explained, require_in_range

_POPULATION = 48
_GENERATIONS_PER_VARIABLE = 25
_MOST_GENERATIONS = 150
_SEARCH_SCENARIOS = 128
_MOST_POINTS = 25
_TIE = 2e-4  # Of a cost's span. A surrogate gives equal costs only about equally.
_CLEAR_GAIN = 10  # Ties
_DECIMALS = 4  # Of a variable's range, so that a repeated study asks the solver for the same checks


@dataclass(frozen=True)
class ParetoPoint:
    """A choice on the front, with what is claimed of each cost there."""

    at: Values
    claims: dict[str, Claim]

    @property
    def costs(self) -> dict[str, float]:
        return {cost: claim.predicted for cost, claim in self.claims.items()}


def pareto_front(
    model: Model,
    inputs: Mapping[str, Distribution],
    variables: Sequence[str],
    costs: Sequence[str],
    measure: str = "expected",
    samples: int = 1000,
    tail: float = 0.1,
    seed: int = 0,
    *,
    constraints: Sequence[str] = (),
    confidence: float = 0.95,
    known: Sequence[Values] = (),
    extrapolate: bool = False,
) -> list[ParetoPoint]:
    """Up to 25 choices along the front, from the lowest first cost to the highest.

    Args:
        known: Choices that are worth trying, such as each cost's own optimum. The other arguments
            are those of `optimise`.
    """
    inputs = as_inputs(inputs).within(model)
    require_known("input", variables, inputs)
    require_known("measure", [measure], MEASURES)
    if len(set(costs)) < 2:
        raise InputError("a Pareto front needs two costs or more.")
    comparisons = [Constraint.read(text, model.outputs) for text in constraints]
    outputs = [name for cost in costs for name in terms_of(cost, model.outputs)]
    outputs += [name for each in comparisons for name in each.terms]
    for output in outputs:
        if not extrapolate:
            require_in_range(model, inputs, output, searched=variables)
        require_explained(model, output)

    condition = Condition(model, inputs, outputs)
    with_errors = any(model.uncertainty(name) for each in comparisons for name in each.terms)
    uncertain = inputs.without(variables)
    risks = [
        Risk(model, uncertain, cost, samples, tail, seed, condition, with_errors) for cost in costs
    ]
    space = DesignSpace({name: inputs[name] for name in variables}, seed)
    admissible = Admissible(risks[0], comparisons, confidence, space.candidates)

    found = rows_of(space.candidates)
    if not space.is_line:
        found += _searched(risks, measure, space, admissible, seed)
    medians = space.variables.medians()
    choices = _distinct(model, [*(medians | at for at in known), *found], medians)
    choices = [
        at for at, allowed in zip(choices, admissible(_columns_of(choices)), strict=True) if allowed
    ]
    values = _measures(risks, measure, _columns_of(choices))

    def is_allowed(index: int) -> bool:
        """By itself, a choice meets many more scenarios than in a scan."""
        return bool(admissible(constant_columns(choices[index]))[0])

    front = [index for index in _spread_along_front(values) if is_allowed(index)]
    if not front:
        raise RunFailed("no choice on the front surely meets the constraints. Try more samples.")
    return [
        ParetoPoint(
            at=_acting(model, choices[index]),
            claims={
                risk.cost: Claim.of(risk, condition, measure, choices[index], float(value))
                for risk, value in zip(risks, values[index], strict=True)
            },
        )
        for index in front
    ]


def _measures(risks: Sequence[Risk], measure: str, choices: Columns) -> Array:
    """Choices × costs."""
    return np.column_stack([risk.measure(measure, choices) for risk in risks])


def _searched(
    risks: Sequence[Risk], measure: str, space: DesignSpace, admissible: Admissible, seed: int
) -> list[Values]:
    """NSGA-II's last population. It moves in the unit cube, which spans the variables' ranges."""
    from pymoo.algorithms.moo.nsga2 import NSGA2
    from pymoo.core.problem import Problem
    from pymoo.optimize import minimize

    rough = [risk.with_scenarios(min(risk.count, _SEARCH_SCENARIOS)) for risk in risks]

    def choices_at(points: Array) -> Columns:
        return space.variables.from_unit(points.round(_DECIMALS))

    class Choosing(Problem):
        def _evaluate(self, points: Array, out: dict[str, Array]) -> None:
            choices = choices_at(points)
            out["F"] = np.nan_to_num(_measures(rough, measure, choices), nan=np.finfo(float).max)
            out["G"] = admissible.shortfall(choices)

    size = len(space.variables)
    problem = Choosing(n_var=size, n_obj=len(risks), n_ieq_constr=1, xl=0, xu=1)
    generations = min(_GENERATIONS_PER_VARIABLE * size, _MOST_GENERATIONS)
    result = minimize(problem, NSGA2(_POPULATION), ("n_gen", generations), seed=seed)
    return rows_of(choices_at(result.pop.get("X")))


def _acting(model: Model, at: Values) -> Values:
    return {name: value for name, value in at.items() if model.parameter(name).acts(at)}


def _distinct(model: Model, choices: Sequence[Values], medians: Values) -> list[Values]:
    """Choices that differ only in a variable that does nothing under their options are one."""
    whole = [medians | _acting(model, at) for at in choices]
    return list({tuple(at.values()): at for at in whole}.values())


def _columns_of(choices: Sequence[Values]) -> Columns:
    return {name: as_column([at[name] for at in choices]) for name in choices[0]}


def _spread_along_front(values: Array) -> list[int]:
    """Some of the rows that no other betters in every cost: each cost's best, then the furthest."""
    tie = _TIE * (np.nanmax(values, axis=0) - np.nanmin(values, axis=0))
    no_worse = (values[:, None] <= values + tie).all(axis=2)
    better = (values[:, None] < values - _CLEAR_GAIN * tie).any(axis=2)
    surely_no_worse = (values[:, None] <= values).all(axis=2)
    differs = (values[:, None] != values).any(axis=2)
    beats = (no_worse & better) | (surely_no_worse & differs)
    is_dominated = beats.any(axis=0) | np.isnan(values).any(axis=1)
    front = np.flatnonzero(~is_dominated)
    spans = np.ptp(values[front], axis=0)
    scaled = values[front] / np.where(spans > 0, spans, 1)

    chosen = list(dict.fromkeys(scaled.argmin(axis=0)))
    while len(chosen) < _MOST_POINTS:
        gaps = np.linalg.norm(scaled[:, None] - scaled[chosen], axis=2).min(axis=1)
        if not gaps.any():
            break
        chosen.append(gaps.argmax())
    return sorted(front[chosen].tolist(), key=lambda index: values[index, 0])
