"""`pareto = true` in `[optimise]`: what each cost must give up for the others."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from matplotlib.figure import Figure

from sutura.errors import RunFailed
from sutura.model import Model
from sutura.outputs import Output
from sutura.parameters import with_unit
from sutura.plotting.style import BLUE, VERMILION, legend, name_axes, panels
from sutura.report.choices import MEASURE_NAMES, describe_choice
from sutura.report.document import Picture, ReportTable, Section, number, with_interval
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.analyses.confirming import CheckedOptimum
from sutura.study.analyses.optimum import Searched
from sutura.uq.intervals import Estimate
from sutura.uq.optimisation import Optimum
from sutura.uq.pareto import ParetoPoint, pareto_front

_CONFIRMED = 3  # Points, spread along the front between its ends. The optima confirm those.


class Pareto(Analysis):
    """Follows an `[optimise]` that asks for it, with the same surrogate and scenarios."""

    name: ClassVar[str] = "pareto"
    terminal_rank: ClassVar[int] = 85

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding | None:
        searched = earlier.latest(Searched)
        if searched is None or not searched.settings.pareto:
            return None
        settings = searched.settings
        measure = settings.measures[0]
        points = pareto_front(
            searched.surrogate,
            searched.inputs,
            settings.variables,
            settings.costs,
            measure,
            settings.samples,
            settings.tail,
            evidence.plan.seed,
            constraints=settings.constraints,
            confidence=settings.confidence,
            known=searched.optima,
        )

        spans = np.ptp([list(point.costs.values()) for point in points], axis=0)
        chosen = np.unique(
            np.linspace(0, len(points) - 1, _CONFIRMED + 2)[1:-1].round().astype(int)
        )
        wanted = {
            (int(index), cost): (cost, measure, _as_optimum(points[index], cost, span))
            for index in chosen
            for cost, span in zip(points[index].claims, spans, strict=True)
        }
        solved = settings.checked(evidence, list(wanted.values()), "Checking the front")
        for checked in solved:
            if checked.objection:
                at = describe_choice(evidence.plan.model, checked.optimum.at)
                raise RunFailed(f"the Pareto front is withheld: at {at}, {checked.objection}")
        costs = {cost: evidence.outputs.get(cost, Output(cost)) for cost in settings.costs}
        checks = {key: each for key, each in zip(wanted, solved, strict=True) if each.runs}
        return ParetoFinding(evidence.plan.model, costs, measure, points, checks)

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        points = summary.get("pareto")
        if not points:
            return []
        rows = [
            [
                ", ".join(
                    f"{name} = {with_unit(value, '')}" for name, value in point["at"].items()
                ),
                *(
                    with_interval(value, *point["cost_intervals"][cost])
                    for cost, value in point["costs"].items()
                ),
            ]
            for point in points
            if "solved" in point or point in (points[0], points[-1])
        ]
        return [ReportTable("", ["On the Pareto front", *points[0]["costs"]], rows)]


def _as_optimum(point: ParetoPoint, cost: str, span: float) -> Optimum:
    """It is the best in one cost, given the others. Its `span` is what the choice can gain."""
    claim = point.claims[cost]
    worst = (point.at, claim.predicted + span)
    return Optimum(
        point.at, near={}, gain=span, worst=worst, claim=claim, constraints={}, finishing=1
    )


@dataclass(frozen=True)
class ParetoFinding(Finding):
    """`checks` has the full model's solves, by a point's index and a cost."""

    model: Model
    costs: Mapping[str, Output]
    measure: str
    points: Sequence[ParetoPoint]
    checks: Mapping[tuple[int, str], CheckedOptimum]

    def _estimate(self, index: int, cost: str) -> Estimate:
        return self.points[index].claims[cost].unchecked()

    def _solved(self, index: int) -> dict[str, float | None]:
        return {
            cost: self.checks[index, cost].solved
            for cost in self.costs
            if (index, cost) in self.checks
        }

    def summary(self) -> Summary:
        entries = []
        for index, point in enumerate(self.points):
            intervals = {cost: self._estimate(index, cost).interval for cost in self.costs}
            entry: dict[str, Any] = {
                "at": point.at,
                "costs": point.costs,
                "cost_intervals": intervals,
            }
            if solved := self._solved(index):
                entry["solved"] = solved
            entries.append(entry)
        return {"pareto": entries}

    def sections(self) -> list[Section]:
        title = "Trading one cost for another"
        if len(self.points) == 1:
            at = describe_choice(self.model, self.points[0].at)
            return [
                Section(title, [f"The costs do not conflict: {at} is the best by all."], rank=1)
            ]
        paragraph = (
            "At each of these choices, no cost can be lowered without raising another. They form "
            "the Pareto front. Which of them is best depends on what matters more to you."
        )
        rows = [
            [
                describe_choice(self.model, point.at),
                *(with_interval(*self._estimate(index, cost)) for cost in self.costs),
                ", ".join(map(number, self._solved(index).values())),
            ]
            for index, point in enumerate(self.points)
        ]
        caption = (
            f"The {MEASURE_NAMES[self.measure]} costs along the front, with their 95% intervals. "
            "Solved gives the means of full solves, for each cost in turn."
        )
        header = ["Choice", *(cost.label for cost in self.costs.values()), "Solved"]
        picture = Picture("pareto", self._draw(), "The front. Lower and further left is better.")
        return [
            Section(title, [paragraph], [ReportTable(caption, header, rows)], [picture], rank=1)
        ]

    def _draw(self) -> Figure:
        pairs = list(combinations(self.costs, 2))
        indices = range(len(self.points))
        solved = [each for each in map(self._solved, indices) if each]
        figure, axes = panels(len(pairs), width=5.5 if len(pairs) == 1 else 3.7, height=3.8)
        for ax, pair in zip(axes, pairs, strict=True):
            x, y = (np.array([self._estimate(index, cost) for index in indices]).T for cost in pair)
            errors = {"xerr": np.abs(x[1:] - x[0]), "yerr": np.abs(y[1:] - y[0])}
            ax.errorbar(x[0], y[0], **errors, fmt="o", ms=3, lw=0.6, color=BLUE, label="surrogate")
            if solved:
                by_solves = np.array(
                    [[each[cost] for each in solved] for cost in pair], dtype=float
                )
                ax.plot(*by_solves, "x", color=VERMILION, label="by full solves", zorder=3)
            name_axes(ax, *(self.costs[cost].label for cost in pair))
        legend(axes[0])
        return figure
