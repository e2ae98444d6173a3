"""The Pareto front: the choices at which no cost can be lowered without raising another.

Each cost is a measure of risk over the uncertain inputs, as in `optimisation`. pymoo's NSGA-II
searches on a few scenarios, and what it finds is then judged on all of them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import compress

import numpy as np

from sutura.arrays import Array, Columns, as_column, rows_of
from sutura.errors import InputError, RunFailed, require_known
from sutura.model import Model
from sutura.parameters import Values
from sutura.uncertainty import Z_95
from sutura.uq.admissible import Admissible
from sutura.uq.claims import Claim
from sutura.uq.columns import constant_columns
from sutura.uq.distributions import Distribution
from sutura.uq.problem import DecisionProblem
from sutura.uq.risk import MEASURES, Risk
from sutura.uq.search import DesignSpace

_POPULATION = 48
_GENERATIONS_PER_VARIABLE = 25
_MOST_GENERATIONS = 150
_SEARCH_SCENARIOS = 128
_ERROR_SCENARIOS = 16
_MOST_POINTS = 25
# The difference within which two values of a cost tie is kept between these shares of its span.
_LEAST_TIE = 2e-4
_MOST_TIE = 0.02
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
    require_known("measure", [measure], MEASURES)
    if len(set(costs)) < 2:
        raise InputError("a Pareto front needs two costs or more.")
    problem = DecisionProblem(
        model,
        inputs,
        variables,
        costs,
        constraints=constraints,
        confidence=confidence,
        samples=samples,
        tail=tail,
        seed=seed,
        extrapolate=extrapolate,
    )
    uncertain = problem.inputs.without(variables)
    risks = [problem.risk(cost, uncertain) for cost in costs]
    space = DesignSpace({name: problem.inputs[name] for name in variables}, seed)
    admissible = Admissible(risks[0], problem.constraints, confidence, space.candidates)

    found = rows_of(space.candidates)
    if not space.is_line:
        found += _searched(risks, measure, space, admissible, seed)
    medians = space.variables.medians()
    choices = _distinct(model, [*(medians | at for at in known), *found], medians)
    choices = list(compress(choices, admissible(_columns_of(choices))))
    columns = _columns_of(choices)
    values = _measures(risks, measure, columns)
    errors = np.column_stack([_model_errors(risk, columns) for risk in risks])

    @cache
    def is_allowed(row: int) -> bool:
        """By itself, a choice meets many more scenarios than in a scan."""
        return bool(admissible(constant_columns(choices[row]))[0])

    points = []
    for row in _allowed_front(values, errors, is_allowed):
        claims = {
            risk.cost: Claim.of(risk, problem.condition, measure, choices[row], float(value))
            for risk, value in zip(risks, values[row], strict=True)
        }
        points.append(ParetoPoint(_acting(model, choices[row]), claims))
    return points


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


def _model_errors(risk: Risk, choices: Columns) -> Array:
    """For each choice, the root mean square of the model's own error in the cost."""
    rough = risk.with_scenarios(min(risk.count, _ERROR_SCENARIOS))
    errors = rough.tabulate(rough.model_errors, choices)
    return np.sqrt(np.mean(np.nan_to_num(errors) ** 2, axis=1))


def _allowed_front(values: Array, errors: Array, is_allowed: Callable[[int], bool]) -> list[int]:
    """Rows along the front. One that is not allowed gives way to those that it had ruled out."""
    values = values.copy()
    while np.isfinite(values).all(axis=1).any():
        rows = _spread_along(_non_dominated(values, errors), values)
        refused = [row for row in rows if not is_allowed(row)]
        if not refused:
            return rows
        values[refused] = np.nan
    raise RunFailed("no choice on the front surely meets the constraints. Try more samples.")


def _non_dominated(values: Array, errors: Array) -> Array:
    """The rows of choices × costs that form the front, given the model's error in each value.

    A surrogate gives equal costs only about equally. So costs that differ by less than its error
    tie, and the other costs decide: this is ε-dominance.
    """
    spans = np.nanmax(values, axis=0) - np.nanmin(values, axis=0)
    ties = np.clip(Z_95 * errors, _LEAST_TIE * spans, _MOST_TIE * spans)
    totals = (values / np.where(spans > 0, spans, 1)).sum(axis=1)

    # Only a row that is kept can rule another out. Otherwise, ties could chain along a whole front.
    front: list[int] = []
    for row in np.argsort(totals, kind="stable"):
        is_matched = (values[front] <= values[row] + ties[row]).all(axis=1).any()
        if np.isfinite(totals[row]) and not is_matched:
            front.append(row)
    return np.array(front)


def _spread_along(front: Array, values: Array) -> list[int]:
    """Some of the front's rows: each cost's best, then each time the furthest from those chosen."""
    spans = np.ptp(values[front], axis=0)
    scaled = values[front] / np.where(spans > 0, spans, 1)

    chosen = list(dict.fromkeys(scaled.argmin(axis=0)))
    while len(chosen) < min(_MOST_POINTS, len(front)):
        gaps = np.linalg.norm(scaled[:, None] - scaled[chosen], axis=2).min(axis=1)
        chosen.append(gaps.argmax())
    return sorted(front[chosen].tolist(), key=lambda index: values[index, 0])
