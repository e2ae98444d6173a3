"""`[optimise]`: the best choice of some inputs, while the others stay uncertain.

    [optimise]
    variables = ["theta"]
    costs = ["mean_strain", "edge_strain + 2 * distal_strain"]    # outputs, or arithmetic on them
    constraints = ["max_stitch_force < 2"]

The search runs on the surrogate, and the first cost and the first measure of risk make the
recommendation. The full model then solves a few scenarios at each optimum. If they fail, the
surrogate learns that and the search is repeated. An optimum that is not confirmed is not given.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Annotated, ClassVar, Literal, get_args

from pydantic import BeforeValidator, Field

from sutura.errors import InputError, RunFailed
from sutura.model import Model
from sutura.outputs import Output
from sutura.parameters import Values, with_unit
from sutura.report.choices import describe_choice
from sutura.report.document import ReportTable, number, with_interval
from sutura.study.analyses.base import Earlier, Evidence, Finding, Summary, require_inputs
from sutura.study.analyses.confirming import CheckedOptimum
from sutura.study.analyses.handover import Recommendation
from sutura.study.analyses.narrowing import NarrowableAnalysis
from sutura.study.analyses.recommending import TITLE, OptimumFinding, constraint_line
from sutura.study.analyses.trade_offs import TradeOff
from sutura.study.runs.ledger import Run
from sutura.study.spec.field_types import Names, Share, as_list, as_names, one_of
from sutura.study.spec.plan import Plan
from sutura.study.study_runs import StudyRuns
from sutura.study.training.trained import retrained
from sutura.uq import optimise
from sutura.uq.columns import constant_columns
from sutura.uq.costs import Constraint, terms_of
from sutura.uq.inputs import Inputs
from sutura.uq.intervals import Estimate
from sutura.uq.optimisation import Optimisation, Optimum
from sutura.uq.problem import MOST_CONFIDENCE
from sutura.uq.risk import Risk
from sutura.uq.support import Condition

Measure = Literal["expected", "cvar", "worst_case"]
Measures = Annotated[
    list[Annotated[Measure, one_of("measure", Measure)]],
    BeforeValidator(as_names),
    Field(min_length=1),
]

_MOST_SEARCHES = 4


class Optimise(NarrowableAnalysis):
    """Minimises each of the `costs` over the `variables`, by each of the `measures` of risk.

    The keys `inputs` and `posterior`, which narrow the study to one patient, are inherited.

    Attributes:
        samples: How many scenarios of the uncertain inputs to judge a choice on.
        tail: CVaR is the mean of this worst share of them.
        tolerance: A choice is nearly as good if it gives up at most this share of the gap between
            the best and the worst choice. Each variable moves alone, with the rest at their best.
        constraints: Comparisons of outputs, each of which must hold with the `confidence`.
        pareto: Also find the front of all the costs, by the first measure: see `pareto.py`.
    """

    name: ClassVar[str] = "optimum"
    section: ClassVar[str] = "optimise"
    terminal_rank: ClassVar[int] = 90

    variables: Names
    costs: Names
    measures: Measures = list(get_args(Measure))
    samples: Annotated[int, Field(ge=16, le=100_000)] = 1000
    tail: Share = 0.1
    tolerance: Share = 0.05
    constraints: Annotated[list[str], BeforeValidator(as_list)] = []
    confidence: Annotated[float, Field(gt=0, le=MOST_CONFIDENCE)] = 0.95
    pareto: bool = False

    def for_plan(self, plan: Plan) -> "Optimise":
        mentioned = re.findall(r"\w+", " ".join([*self.costs, *self.constraints]))
        safeguards = plan.model.safeguards(self.variables, mentioned)
        return self.model_copy(update={"constraints": [*self.constraints, *safeguards]})

    def check(self, plan: Plan) -> None:
        super().check(plan)
        require_inputs(plan, self.variables)
        if self.pareto and len(set(self.costs)) < 2:
            raise InputError("pareto = true needs two costs or more.")
        self._constraints(plan.model.outputs)  # Reading them checks them.

    def _constraints(self, outputs: Mapping[str, Output]) -> list[Constraint]:
        return [Constraint.read(text, outputs) for text in self.constraints]

    def outputs_needed(self, outputs: Mapping[str, Output]) -> list[str]:
        of_costs = [name for cost in self.costs for name in terms_of(cost, outputs)]
        return of_costs + [name for each in self._constraints(outputs) for name in each.terms]

    def check_outputs(self, outputs: Mapping[str, Output]) -> None:
        for name in self.outputs_needed(outputs):
            if outputs[name].kind != "scalar":
                raise InputError(
                    f"a cost or a constraint needs one number, and {name} is an array."
                )

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        narrowed = self.distributions(plan, earlier)
        # A posterior does not narrow the design variables. Only this section's `inputs` can.
        ranges = {name: plan.inputs[name] for name in self.variables if name not in self.inputs}
        inputs = narrowed.replacing(ranges)
        surrogate, searches, optima, withheld = self._search_and_confirm(evidence, inputs)

        best = optima[0].optimum
        leading = searches[self.costs[0]]
        typical = inputs.medians() | best.at
        typical_runs = _solve(evidence.runs, [typical], "Solving the typical case")
        typical_run = next((run for run in typical_runs if run.done), None)
        return OptimumFinding(
            tail=self.tail,
            tolerance=self.tolerance,
            samples=self.samples,
            model=plan.model,
            costs={cost: evidence.outputs.get(cost, Output(cost)) for cost in searches},
            searches=searches,
            optima=optima,
            trade_offs=self._trade_offs(surrogate, inputs, optima, plan.seed),
            subject=_subject(plan, self.variables),
            ranking=self._ranking(evidence, leading),
            recommendation=Recommendation(best.at, typical_run),
            advice=_advice(plan.model, typical, best, self.variables),
            notes=[*self.notes_on(narrowed, TITLE), *optima[0].notes()],
            reasons_withheld=withheld,
            search=Searched(self, surrogate, inputs, [each.optimum.at for each in optima]),
        )

    def _search_and_confirm(
        self, evidence: Evidence, inputs: Inputs
    ) -> tuple[Model, dict[str, Optimisation], list[CheckedOptimum], list[str]]:
        """The last surrogate, its searches, the confirmed optima, and why others are withheld."""
        trained = evidence.trained
        assert trained
        doubted: list[CheckedOptimum] = []
        for searches_left in reversed(range(_MOST_SEARCHES)):
            try:
                searches, withheld = self._searches(trained.surrogate, inputs, evidence.plan.seed)
            except RunFailed as failure:
                if not doubted:
                    raise
                raise RunFailed(
                    f"the first optimum was not confirmed: {doubted[0].objection} Once those "
                    f"solves were among its runs, {failure}"
                ) from None
            wanted = [
                (cost, measure, optimum)
                for cost, search in searches.items()
                for measure, optimum in search.optima.items()
            ]
            optima = self.checked(evidence, wanted, "Checking the optima")
            doubted = [checked for checked in optima if checked.objection]
            if not searches_left:
                break
            further = [run for checked in doubted for run in checked.runs]
            further += _settling_runs(evidence.runs, optima[0])
            if not further:
                break
            outputs = list(dict.fromkeys(self.outputs_needed(evidence.outputs)))
            trained = retrained(trained, evidence.runs, further, outputs)

        withheld += [
            f"the optimum of {each.cost} by {each.measure} is withheld: {each.objection}"
            for each in doubted
        ]
        if optima[0].objection:  # It would be the recommendation.
            raise RunFailed(" Also, ".join(withheld))
        confirmed = [checked for checked in optima if not checked.objection]
        return trained.surrogate, searches, confirmed, withheld

    def _trade_offs(
        self, surrogate: Model, inputs: Inputs, optima: Sequence[CheckedOptimum], seed: int
    ) -> list[TradeOff]:
        """The first optimum's choice, judged as each of the optima is."""
        chosen = {name: inputs[name].median() for name in self.variables} | optima[0].optimum.at
        uncertain = inputs.without(self.variables)
        found = []
        for checked in optima:
            condition = Condition(surrogate, inputs, terms_of(checked.cost, surrogate.outputs))
            risk = Risk(
                surrogate, uncertain, checked.cost, self.samples, self.tail, seed, condition
            )
            (value,) = risk.measure(checked.measure, constant_columns(chosen))
            if checked.optimum.at == optima[0].optimum.at:
                value = checked.optimum.predicted
            found.append(TradeOff(checked.cost, checked.measure, checked.optimum, float(value)))
        return found

    def _searches(
        self, surrogate: Model, inputs: Inputs, seed: int
    ) -> tuple[dict[str, Optimisation], list[str]]:
        """The search for each cost that the surrogate can support, and why it cannot the others."""
        searches = {}
        withheld = []
        for cost in self.costs:
            try:
                searches[cost] = optimise(
                    surrogate,
                    inputs,
                    self.variables,
                    cost,
                    measures=self.measures,
                    samples=self.samples,
                    tail=self.tail,
                    tolerance=self.tolerance,
                    seed=seed,
                    constraints=self.constraints,
                    confidence=self.confidence,
                )
            except RunFailed as error:
                withheld.append(f"the optimum of {cost} is withheld: {error}")
                if not searches:  # Without the first cost, there is nothing to recommend.
                    raise RunFailed(withheld[0]) from None
        return searches, withheld

    def checked(
        self, evidence: Evidence, wanted: Sequence[tuple[str, str, Optimum]], title: str
    ) -> list[CheckedOptimum]:
        """Solve the checks of some costs' optima by some measures, in one batch for all workers."""
        rows = [row for _, _, optimum in wanted for row in optimum.checks]
        solved = iter(_solve(evidence.runs, rows, title))
        constraints = self._constraints(evidence.outputs)
        checked = []
        for cost, measure, optimum in wanted:
            runs = list(islice(solved, len(optimum.checks)))
            terms = [evidence.outputs[name] for name in terms_of(cost, evidence.outputs)]
            events = {output.given for output in terms if output.given}
            checked.append(
                CheckedOptimum(cost, measure, optimum, runs, events, constraints, self.confidence)
            )
        return checked

    def _ranking(self, evidence: Evidence, search: Optimisation) -> list[CheckedOptimum]:
        """If a variable is a choice, such as the pattern: the best that each option can do."""
        cost = self.costs[0]
        measure = self.measures[0]
        wanted = [(cost, measure, own.optima[measure]) for own in search.ranking.values()]
        return self.checked(evidence, wanted, "Checking each option")

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        rows = []
        for cost, by_measure in summary.get("optimum", {}).items():
            for measure, found in by_measure.items():
                # Beside the measures, the key "ranking" lists an optimum for each option.
                for best in found if measure == "ranking" else [found]:
                    at = ", ".join(f"{name} = {with_unit(v, '')}" for name, v in best["at"].items())
                    claimed = with_interval(best["cost"], *best["cost_interval"])
                    check = number(best["predicted"]), number(best["solved"])
                    rows.append([cost, measure, at, claimed, *check])
        header = ["Cost", "Measure", "Best", "Value (95% interval)", "Predicted", "Solved"]
        table = ReportTable("", header, rows)
        advice = "\n".join([summary.get("recommendation", ""), *summary.get("trade_offs", ())])
        return [table, advice, *_constraint_lines(summary)]


@dataclass(frozen=True)
class Searched:
    """What the Pareto front is found from: the last surrogate, the inputs and each optimum."""

    settings: Optimise
    surrogate: Model
    inputs: Inputs
    optima: Sequence[Values]


def _constraint_lines(summary: Summary) -> list[str]:
    """Of the first optimum, which is the recommendation."""
    optima = [best for found in summary.get("optimum", {}).values() for best in found.values()]
    if not optima:
        return []
    best = optima[0]
    return [
        constraint_line(text, Estimate(probability, *best["constraints_interval"][text]))
        for text, probability in best.get("constraints", {}).items()
    ]


def _solve(runs: StudyRuns, rows: Sequence[Values], title: str) -> list[Run]:
    """Runs of the full model, or none if Sutura has only a table of its results."""
    return [] if runs.plan.spec.data else runs.check(rows, title)


def _settling_runs(runs: StudyRuns, best: CheckedOptimum) -> list[Run]:
    """If a constraint is in doubt there: the solves that tell most about it, and the checks."""
    rows = [row for rows in best.optimum.settling.values() for row in rows]
    if not rows:
        return []
    checks = [] if best.objection else best.runs  # With an objection, they are learnt from anyway.
    return [*checks, *_solve(runs, rows, "Settling the constraints")]


def _advice(model: Model, typical: Values, best: Optimum, variables: Sequence[str]) -> str:
    """In the words of the procedure, if it has any for these variables."""
    if best.gain < best.claim.model_error:
        return "No choice is better than another by more than the surrogate's error."
    own_words = model.advise(model.complete(typical), variables)
    return own_words or f"Choose {describe_choice(model, best.at)}."


def _subject(plan: Plan, variables: Sequence[str]) -> list[str]:
    """What every curve is for, such as its pattern, where that is not being chosen."""
    fixed = plan.runs[0].values
    return [
        f"any {name}" if name in plan.inputs else describe_choice(plan.model, {name: fixed[name]})
        for name in plan.model.subject
        if name not in variables
    ]
