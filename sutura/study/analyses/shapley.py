"""`[shapley]`: each input's share of an output's variance, even where inputs are correlated."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pydantic import Field

from sutura.errors import RunFailed
from sutura.plotting.style import name_axes, panels
from sutura.report.charts import grouped_bars
from sutura.report.document import Picture, ReportTable, Section
from sutura.study.analyses.base import (
    Earlier,
    Evidence,
    Finding,
    OutputAnalysis,
    Summary,
    require_inputs,
)
from sutura.study.analyses.narrowing import NarrowableAnalysis
from sutura.study.analyses.sensitivity import with_fields_grouped
from sutura.study.spec.field_types import Names
from sutura.study.spec.plan import Plan
from sutura.uq.intervals import Estimate
from sutura.uq.shapley import shapley_effects

_TITLE = "Each input's fair share"


class Shapley(OutputAnalysis, NarrowableAnalysis):
    """Shapley effects on each of the `outputs`. `groups` are inputs to count as one."""

    name: ClassVar[str] = "shapley"
    section: ClassVar[str] = "shapley"
    terminal_rank: ClassVar[int] = 46

    groups: dict[str, Names] = {}
    samples: Annotated[int, Field(ge=64, le=2**20)] = 32768

    def check(self, plan: Plan) -> None:
        super().check(plan)
        require_inputs(plan, [name for members in self.groups.values() for name in members])

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        inputs = self.distributions(plan, earlier)
        groups = with_fields_grouped(self.groups, plan)
        effects = {}
        withheld = []
        for name in self.outputs_needed(evidence.outputs):
            try:
                effects[name] = shapley_effects(
                    evidence.surrogate, inputs, name, groups, self.samples, plan.seed
                )
            except RunFailed as error:
                withheld.append(f"the Shapley effects on {name} are withheld: {error}")
        if not effects:
            raise RunFailed(" Also, ".join(withheld))
        return ShapleyFinding(effects, self.notes_on(inputs, _TITLE), withheld)

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        rows = [
            [output, name, _with_ends(effect, *found["effect_interval"][name])]
            for output, found in summary.get("shapley", {}).items()
            for name, effect in found["effect"].items()
        ]
        return [ReportTable("", ["Output", "Input", "Shapley effect"], rows)]


def _with_ends(share: float, low: float, high: float) -> str:
    return f"{share:z.3f} ({low:z.3f} to {high:z.3f})"


@dataclass(frozen=True)
class ShapleyFinding(Finding):
    """`effects` is by output, and then by input."""

    effects: Mapping[str, Mapping[str, Estimate]]
    notes: Sequence[str]
    reasons_withheld: Sequence[str]

    def withheld(self) -> Sequence[str]:
        return self.reasons_withheld

    def summary(self) -> Summary:
        return {
            "shapley": {
                output: {
                    "effect": {name: effect.value for name, effect in effects.items()},
                    "effect_interval": {name: effect.interval for name, effect in effects.items()},
                }
                for output, effects in self.effects.items()
            }
        }

    def sections(self) -> list[Section]:
        paragraph = (
            "An input's Shapley effect is its share of the output's variance. The shares add up "
            "to 1. Inputs that are correlated, or that act together, divide evenly what they cause "
            "jointly. So an input can have a share only because it tells of another."
        )
        names = list(next(iter(self.effects.values())))
        rows = [
            [name, *(_with_ends(*effects[name]) for effects in self.effects.values())]
            for name in names
        ]
        table = ReportTable(
            "Shapley effects, with their 95% intervals.", ["Input", *self.effects], rows
        )

        figure, axes = panels(len(self.effects), width=4.2, height=1.2 + 0.3 * len(names))
        for ax, (output, effects) in zip(axes, self.effects.items(), strict=True):
            shares = [effect.value for effect in effects.values()]
            margins = [effect.high - effect.value for effect in effects.values()]
            grouped_bars(ax, names, {output: shares}, {output: margins})
            name_axes(ax, "share of variance", title=output)
        picture = Picture("shapley", figure, "Shapley effects.")
        return [Section(_TITLE, [paragraph, *self.notes], [table], [picture])]
