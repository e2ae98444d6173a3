"""What `[optimise]` found, as its parts of the summary and the report."""

import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sutura.model import Model
from sutura.outputs import Output
from sutura.plotting.style import name_axes, panels
from sutura.report.charts import legend_below
from sutura.report.choices import (
    MEASURE_NAMES,
    describe_choice,
    describe_ranges,
    draw_profile,
    draw_ranking,
)
from sutura.report.document import (
    Picture,
    ReportTable,
    Section,
    chance_with_interval,
    with_interval,
)
from sutura.study.analyses.base import Finding, Summary
from sutura.study.analyses.confirming import CheckedOptimum
from sutura.study.analyses.handover import Note, Recommendation, SamplingError
from sutura.study.analyses.trade_offs import TradeOff, sentences, table_of
from sutura.uq.intervals import Estimate
from sutura.uq.optimisation import Optimisation

TITLE = "Recommendation"


def constraint_line(text: str, probability: Estimate) -> str:
    return f"There, {text} holds with a probability of {chance_with_interval(*probability)}."


@dataclass(frozen=True)
class OptimumFinding(Finding):
    """What the search found, and what the full model made of it.

    Attributes:
        costs: A declaration of each cost, for its unit.
        searches: By cost.
        optima: For each cost in turn, one for each measure. The first is the recommended one.
        trade_offs: The recommended choice, as each of those judges it.
        subject: What the curves are for, besides any choices that were optimised.
        ranking: If a variable is a choice, each option's optimum, from the best to the worst.
        search: What later analyses need to search as this one did.
    """

    tail: float
    tolerance: float
    samples: int
    model: Model
    costs: Mapping[str, Output]
    searches: Mapping[str, Optimisation]
    optima: Sequence[CheckedOptimum]
    trade_offs: Sequence[TradeOff]
    subject: Sequence[str]
    ranking: Sequence[CheckedOptimum]
    recommendation: Recommendation
    advice: str
    notes: Sequence[str]
    reasons_withheld: Sequence[str]
    search: object

    def withheld(self) -> Sequence[str]:
        return self.reasons_withheld

    def summary(self) -> Summary:
        by_cost: dict[str, dict[str, Any]] = {cost: {} for cost in self.costs}
        for checked, trade_off in zip(self.optima, self.trade_offs, strict=True):
            entry = checked.summary() | trade_off.summary()
            if checked.measure == "worst_case":
                (entry["inputs"],) = checked.optimum.checks
            by_cost[checked.cost][checked.measure] = entry
        if self.ranking:
            by_cost[self.optima[0].cost]["ranking"] = [each.summary() for each in self.ranking]
        return {
            "optimum": by_cost,
            "recommendation": self.advice,
            "trade_offs": sentences(self.model, self.trade_offs),
        }

    def passes_on(self) -> list[object]:
        values: list[object] = [self.recommendation, self.search, *map(Note, self.notes)]
        for checked in self.optima:
            if checked.measure == "expected":
                size = abs(checked.optimum.predicted)
                relative = checked.optimum.claim.sampling_error / size if size else 0.0
                values.append(SamplingError(checked.cost, relative))
        return values

    def sections(self) -> list[Section]:
        sections = [self._recommendation_section(), self._costs_section()]
        if self.ranking:
            sections.append(self._ranking_section())
        return sections

    def _recommendation_section(self) -> Section:
        best = self.optima[0]
        lowest = f"{with_interval(*best.estimate)} {self.costs[best.cost].unit}".strip()
        paragraphs = [
            " ".join(sentences(self.model, self.trade_offs)),
            f"At this choice, {describe_choice(self.model, best.optimum.at)}, the "
            f"{MEASURE_NAMES[best.measure]} {best.cost} and its 95% interval are {lowest}. "
            f"{best.verdict()} Nearly as good: {describe_ranges(self.model, best.optimum.near)}.",
        ]
        paragraphs += [
            constraint_line(text, probability)
            for text, probability in best.optimum.constraints.items()
        ]
        return Section(TITLE, [*paragraphs, *self.notes], lead=self.advice, rank=0)

    def _costs_section(self) -> Section:
        rows = [
            [
                self.costs[checked.cost].label,
                MEASURE_NAMES[checked.measure],
                describe_choice(self.model, checked.optimum.at),
                describe_ranges(self.model, checked.optimum.near),
                *checked.table_cells(),
            ]
            for checked in self.optima
        ]
        table = ReportTable(
            "The best choice for each cost and measure of risk. CVaR is the mean of the worst "
            f"{self.tail:.0%} of {self.samples:,} scenarios; the worst case is searched "
            "for over the inputs' whole ranges. A choice is nearly as good if it gives up at most "
            f"{self.tolerance:.0%} of the gap between the best and the worst choice. Solved is "
            "the mean of full solves at the optimum, and the value has its 95% interval.",
            ["Cost", "Measure", "Best", "Nearly as good", "Value", "Predicted", "Solved"],
            rows,
        )
        tables = [table]
        if len(self.trade_offs) > 1:
            tables.insert(0, table_of(self.model, self.trade_offs, self.recommendation.at))
        return Section("The cost of each choice", tables=tables, pictures=self._cost_pictures())

    def _cost_pictures(self) -> list[Picture]:
        pairs = [(cost, name) for cost, search in self.searches.items() for name in search.profiles]
        if not pairs:  # Every variable that acts is a choice, and the ranking shows those.
            return []
        figure, axes = panels(len(pairs), height=3.4, width=3.7 if len(pairs) > 1 else 6)
        for ax, (cost, name) in zip(axes, pairs, strict=True):
            variable = self.model.parameter(name)
            search = self.searches[cost]
            draw_profile(ax, search, variable)
            best = next(iter(search.optima.values())).at
            held = {key: best[key] for key in best if key != name and isinstance(best[key], str)}
            title = ", ".join(filter(None, [*self.subject, describe_choice(self.model, held)]))
            label = textwrap.fill(self.costs[cost].label, width=32)
            name_axes(ax, variable.label, label, title=textwrap.fill(title, width=36))
        legend_below(figure, axes[0], columns=5)
        caption = (
            "Each cost against each design variable. The bands hold the middle 50% and 90% of the "
            "scenarios, and dots mark the optima. Any other variable is held at its best. "
            "A line has a gap where runs fail, or a constraint is not met."
        )
        return [Picture("cost", figure, caption)]

    def _ranking_section(self) -> Section:
        first = self.ranking[0]
        search = self.searches[first.cost]
        measure = MEASURE_NAMES[first.measure]
        figure, (ax,) = panels(1, width=8, height=1.3 + 0.6 * len(self.ranking))
        rows = []
        for option, checked in zip(search.ranking, self.ranking, strict=True):
            at = checked.optimum.at
            others = {name: at[name] for name in at if name != search.ranked}
            rows.append([option, describe_choice(self.model, others), *checked.table_cells()])
        labels = [f"{option}\n{best}" for option, best, *_ in rows]
        draw_ranking(ax, search, first.measure, [each.solved for each in self.ranking], labels)
        name_axes(ax, self.costs[first.cost].label)
        legend_below(figure, ax, columns=4)
        caption = f"Each {search.ranked} at its own best, by {measure} {first.cost}."
        left_out = " or ".join(map(str, search.left_out))
        why = f"With {left_out}, no choice meets the constraints and finishes often enough."
        table = ReportTable(caption, [search.ranked, "Best", "Value", "Predicted", "Solved"], rows)
        picture = Picture("ranking", figure, caption)
        return Section(
            "Ranking", [why] if left_out else [], tables=[table], pictures=[picture], rank=1
        )
