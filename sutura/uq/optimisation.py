"""The best choice of some inputs, when the others are uncertain.

risk.py turns each choice's uncertain cost into one number, admissible.py rules some choices out,
and search.py finds the least of the rest. This module adds what is reported beside an optimum: the
choices that are nearly as good, a profile along each variable, and the cost claimed (claims.py).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sutura.arrays import Array, Columns, rows_of
from sutura.errors import RunFailed, require_known
from sutura.model import Model
from sutura.parameters import Values
from sutura.uq.admissible import LEAST_FINISHING, Admissible
from sutura.uq.claims import Claim
from sutura.uq.columns import constant_columns, select_runs
from sutura.uq.distributions import Discrete, Distribution, choice
from sutura.uq.inputs import Inputs
from sutura.uq.intervals import Estimate
from sutura.uq.problem import DecisionProblem
from sutura.uq.risk import MEASURES, Risk
from sutura.uq.search import DesignSpace

_PERCENTILES = (5, 25, 75, 95)
_MOST_EXCESS = 1.5  # A constraint that may fail this many times too often needs more solves.
_ROUND_OFF = 1e-12  # Relative, so that a choice that ties with the optimum counts as near it


@dataclass(frozen=True)
class Optimum:
    """The best choice by one measure of risk.

    Attributes:
        at: The value of each design variable.
        near: For each variable, with the others at the optimum, the intervals or the options that
            are nearly as good, or that the model's error does not tell from it.
        gain: How much higher the measure is at the worst choice that was allowed.
        worst: The worst choice that was allowed, under any option, and the measure there.
        claim: The measure of the cost there, and how to check it.
        constraints: The probability that each holds there.
        finishing: The share of the scenarios that finish there. The cost is that among them.
        settling: For each constraint that a surrogate's error leaves undecided, runs to solve.
    """

    at: Values
    near: dict[str, list[Any]]
    gain: float
    worst: tuple[Values, float]
    claim: Claim
    constraints: dict[str, Estimate]
    finishing: float
    settling: dict[str, list[Values]] = field(default_factory=dict)

    @property
    def predicted(self) -> float:
        """The measure of the cost there."""
        return self.claim.predicted

    @property
    def estimate(self) -> Estimate:
        """The same, with its 95% interval."""
        return self.claim.unchecked()

    @property
    def checks(self) -> list[Values]:
        """Runs for a full solver to repeat, to test `predicted`: for a worst case, that case."""
        return self.claim.checks


@dataclass(frozen=True)
class Profile:
    """The cost along one variable, with the others at the optimum of the first measure.

    Attributes:
        values: Of the variable.
        measures: Each measure of the cost, at each of those values, or NaN where it is ruled out.
        percentiles: The 5th, 25th, 75th and 95th, over the uncertain inputs, as rows.
    """

    values: Array
    measures: dict[str, Array]
    percentiles: Array
    logarithmic: bool = False


@dataclass(frozen=True)
class Optimisation:
    """The optimum by each measure of risk, and a profile along each variable.

    Attributes:
        ranked: A variable whose options are categories, such as patterns, if there is one.
        ranking: A separate optimisation for each of its options, best first by the first measure.
        left_out: Its options under which no choice is allowed.
    """

    optima: dict[str, Optimum]
    profiles: dict[str, Profile]
    ranked: str = ""
    ranking: dict[Any, "Optimisation"] = field(default_factory=dict)
    left_out: Sequence[Any] = ()


def optimise(
    model: Model,
    inputs: Mapping[str, Distribution],
    variables: Sequence[str],
    cost: str,
    measures: Sequence[str] = MEASURES,
    samples: int = 1000,
    tail: float = 0.1,
    tolerance: float = 0.05,
    seed: int = 0,
    *,
    constraints: Sequence[str] = (),
    confidence: float = 0.95,
    extrapolate: bool = False,
) -> Optimisation:
    """Minimise a cost over the ranges of `variables`, while the other inputs stay uncertain.

    Args:
        measures: Any of "expected", "cvar" (the mean of the worst `tail`) and "worst_case".
        tolerance: A choice is near-optimal if it gives up at most this share of the difference
            between the best and the worst choice.
        constraints: Comparisons such as "force < 2". Each must hold with the `confidence`.
        extrapolate: Allow inputs outside the ranges that a surrogate was trained on.

    Raises:
        RunFailed: If no choice meets the constraints, or a surrogate explains too little.
    """
    require_known("measure", measures, MEASURES)
    problem = DecisionProblem(
        model,
        inputs,
        variables,
        [cost],
        constraints=constraints,
        confidence=confidence,
        samples=samples,
        tail=tail,
        seed=seed,
        extrapolate=extrapolate,
    )

    def optimise_over(inputs: Inputs, variables: Sequence[str]) -> Optimisation:
        ranked = _variable_to_rank(inputs, variables)
        if ranked:
            allowed = by_option(inputs, variables, ranked)
            left_out = [option for option in _options_of(inputs[ranked]) if option not in allowed]
            return replace(_rank(ranked, allowed, tolerance), left_out=left_out)
        risk = problem.risk(cost, uncertain=inputs.without(variables))
        space = DesignSpace({name: inputs[name] for name in variables}, seed)
        return _ChoiceSearch(problem, risk, space).run(measures, tolerance)

    def by_option(inputs: Inputs, variables: Sequence[str], ranked: str) -> dict[Any, Optimisation]:
        """Each option's own optimisation. One under which no choice is allowed is left out."""
        found = {}
        refusals = []
        for option in _options_of(inputs[ranked]):
            own_inputs, acting = _under_option(model, inputs, variables, ranked, option)
            try:
                found[option] = optimise_over(own_inputs, acting)
            except RunFailed as error:
                refusals.append(error)
        if not found:
            raise refusals[0]
        finishing = {option: each.optima[measures[0]].finishing for option, each in found.items()}
        least = LEAST_FINISHING * max(finishing.values())
        return {option: each for option, each in found.items() if finishing[option] >= least}

    return optimise_over(problem.inputs, variables)


class _ChoiceSearch:
    """The search among choices that have no option to rank."""

    def __init__(self, problem: DecisionProblem, risk: Risk, space: DesignSpace) -> None:
        self._problem = problem
        self._risk = risk
        self._space = space
        self._costs = risk.costs(space.candidates)
        self._admissible = Admissible(
            risk, problem.constraints, problem.confidence, space.candidates
        )

    def run(self, measures: Sequence[str], tolerance: float) -> Optimisation:
        space = self._space
        scan = self._scan(
            space.candidates, measures, self._costs, self._admissible.among_candidates
        )
        optima = {measure: self._optimum(measure, scan[measure], tolerance) for measure in measures}

        profiles = {}
        for name, axis in space.axes.items():
            costs = self._costs
            risks = scan
            if not space.is_line:
                line = space.line_through(optima[measures[0]].at, name)
                costs = self._risk.costs(line)
                risks = self._scan(line, measures, costs, self._admissible(line))
            shown = {key: np.where(np.isinf(each), np.nan, each) for key, each in risks.items()}
            profiles[name] = Profile(axis, shown, _percentiles(costs), space.is_logarithmic(name))
        return Optimisation(optima, profiles)

    def _scan(
        self, choices: Columns, measures: Sequence[str], costs: Array, admitted: Array
    ) -> dict[str, Array]:
        """Each measure of each choice, which is infinite if the choice is ruled out."""
        risks = {measure: self._risk.measure(measure, choices, costs) for measure in measures}
        return {
            key: np.where(admitted & ~np.isnan(each), each, np.inf) for key, each in risks.items()
        }

    def _risks(self, measure: str, choices: Columns) -> Array:
        if not self._admissible.excludes_any:
            return self._risk.measure(measure, choices)
        costs = self._risk.costs(choices)
        return self._scan(choices, [measure], costs, self._admissible(choices))[measure]

    def _optimum(self, measure: str, candidate_risks: Array, tolerance: float) -> Optimum:
        space = self._space

        def risk_of(choice: Values) -> float:
            return float(self._risks(measure, constant_columns(choice))[0])

        found = space.minimise(risk_of, candidate_risks)
        if found is None:
            raise self._admissible.unmet(space.candidates)
        least, at = found
        claim = Claim.of(self._risk, self._problem.condition, measure, at, least)

        near = {}
        for name in space.axes:
            along = candidate_risks
            if not space.is_line:
                along = self._risks(measure, space.line_through(at, name))
            worst = along[np.isfinite(along)].max(initial=least)
            limit = max(_near_limit(least, worst, tolerance), least + claim.model_error)
            near[name] = space.acceptable(name, along <= limit + _ROUND_OFF * abs(limit), at[name])

        highest = np.where(np.isfinite(candidate_risks), candidate_risks, -np.inf).argmax()
        (worst_at,) = rows_of(select_runs(space.candidates, [highest]))
        worst_risk = float(candidate_risks[highest])

        choice = constant_columns(at)
        constraints, settling = self._constraints_at(choice)
        return Optimum(
            at=at,
            near=near,
            gain=worst_risk - least,
            worst=(worst_at, worst_risk),
            claim=claim,
            constraints=constraints,
            finishing=float(self._risk.finishing(choice)[0]),
            settling=settling,
        )

    def _constraints_at(
        self, choice: Columns
    ) -> tuple[dict[str, Estimate], dict[str, list[Values]]]:
        """The probability that each holds, and for any that is undecided, the runs to solve."""
        probabilities = {
            text: Estimate(*np.ravel(probability).tolist())
            for text, probability in self._admissible.probabilities(choice).items()
        }
        settling = {}
        for text, margins in self._admissible.margins(choice).items():
            probabilities[text] = margins.widen(probabilities[text])
            may_fail = 1 - probabilities[text].value + margins.below
            if may_fail > _MOST_EXCESS * (1 - self._problem.confidence):
                settling[text] = margins.settling
        return probabilities, settling


def _percentiles(costs: Array) -> Array:
    """Of each choice's costs, among the scenarios that have one."""
    percentiles = np.full((len(_PERCENTILES), len(costs)), np.nan)
    has_costs = ~np.isnan(costs).all(axis=1)
    percentiles[:, has_costs] = np.nanpercentile(costs[has_costs], _PERCENTILES, axis=1)
    return percentiles


def _near_limit(best: float, worst: float, tolerance: float) -> float:
    """The highest risk that is still near-optimal."""
    return best + tolerance * (worst - best)


def _variable_to_rank(inputs: Inputs, variables: Sequence[str]) -> str | None:
    """The first variable with several categories, if there are others to optimise under each."""
    if len(variables) > 1:
        for name in variables:
            if len(_options_of(inputs[name])) > 1:
                return name
    return None


def _options_of(distribution: Distribution) -> list[Any]:
    """Its distinct categories. A numeric input has none."""
    if isinstance(distribution, Discrete) and not distribution.numeric:
        return list(dict.fromkeys(distribution.values))
    return []


def _under_option(
    model: Model, inputs: Inputs, variables: Sequence[str], name: str, option: Any
) -> tuple[Inputs, list[str]]:
    """The inputs with one option taken, and the variables that still act. The others are held."""
    acting = [each for each in variables if model.parameter(each).acts({name: option})]
    held = {each: choice([inputs[each].median()]) for each in variables if each not in acting}
    return inputs.replacing(held | {name: choice([option])}), acting


def _rank(name: str, by_option: dict[Any, Optimisation], tolerance: float) -> Optimisation:
    """Join the optimisations of a variable's options. Each option is judged at its own optimum."""
    measures = list(next(iter(by_option.values())).optima)

    def risks_by(measure: str) -> dict[Any, float]:
        return {option: found.optima[measure].predicted for option, found in by_option.items()}

    optima = {}
    for measure in measures:
        risks = risks_by(measure)
        best = by_option[min(risks, key=risks.__getitem__)].optima[measure]
        limit = _near_limit(best.predicted, max(risks.values()), tolerance)
        limit = max(limit, best.predicted + best.claim.model_error)
        near = [option for option, risk in risks.items() if risk <= limit]
        gain = max(best.gain, max(risks.values()) - best.predicted)
        worsts = [found.optima[measure].worst for found in by_option.values()]
        worst = max(worsts, key=lambda choice_and_risk: choice_and_risk[1])
        optima[measure] = replace(best, near=best.near | {name: near}, gain=gain, worst=worst)

    best_first = sorted(by_option, key=risks_by(measures[0]).__getitem__)
    ranking = {option: by_option[option] for option in best_first}
    profiles = dict(ranking[best_first[0]].profiles)
    del profiles[name]  # With the option taken, it is a single point.
    return Optimisation(optima, profiles, name, ranking)
