"""`method = "morris"`: which of many inputs matter, straight from the runs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sutura.outputs import Output
from sutura.plotting.style import legend, name_axes, panels
from sutura.report.charts import grouped_bars
from sutura.report.document import Picture, ReportTable, Section, number
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.spec.design import morris_points
from sutura.uq.screening import Effects, effects_along

_NEGLIGIBLE = 0.05  # Of the largest effect
_MOST_DRAWN = 6  # Outputs
_ROWS_PRINTED = 10


class Screening(Analysis):
    """Reports on a study whose design is Morris's trajectories, for each single number."""

    name: ClassVar[str] = "morris"
    terminal_rank: ClassVar[int] = 44

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding | None:
        plan = evidence.plan
        if plan.spec.sampling.method != "morris" or plan.spec.data:
            return None
        points = morris_points(plan.spec.sampling, plan.inputs)
        runs = evidence.runs.with_role("design")
        effects = {}
        for name, output in evidence.outputs.items():
            if output.kind == "scalar":
                values = np.array([run.scalars.get(name, np.nan) for run in runs], dtype=float)
                found = effects_along(plan.inputs, points, values)
                effects[name] = _from_the_largest(found)
        return ScreeningFinding(effects, evidence.outputs) if effects else None

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        rows = [
            [
                output,
                name,
                "{:.3g} ({:.3g} to {:.3g})".format(size, *found["mu_star_interval"][name]),
                number(found["sigma"][name]),
            ]
            for output, found in summary.get("morris", {}).items()
            for name, size in list(found["mu_star"].items())[:_ROWS_PRINTED]
            if size
        ]
        return [ReportTable("", ["Output", "Input", "Mean effect, μ*", "Its sd, σ"], rows)]


@dataclass(frozen=True)
class ScreeningFinding(Finding):
    """`effects` is by output, and then by input from the one that matters most."""

    effects: Mapping[str, Mapping[str, Effects]]
    outputs: Mapping[str, Output]

    def summary(self) -> Summary:
        return {
            "morris": {
                output: {
                    "mu_star": {name: each.size.value for name, each in effects.items()},
                    "mu_star_interval": {
                        name: each.size.interval for name, each in effects.items()
                    },
                    "mu": {name: each.mean for name, each in effects.items()},
                    "sigma": {name: each.sd for name, each in effects.items()},
                }
                for output, effects in self.effects.items()
            }
        }

    def sections(self) -> list[Section]:
        paragraphs = [
            "Each input was moved across about half of its distribution, at several settings of "
            "the others. μ* is the mean size of the change in the output. σ says how much that "
            "change differs between settings: it is large if the input acts through a curve, or "
            "together with others. An input that matters only in a narrow range can be missed."
        ]
        varying = {
            output: effects
            for output, effects in self.effects.items()
            if any(each.size.value for each in effects.values())
        }
        paragraphs += [_verdict(output, effects) for output, effects in varying.items()]
        pictures = [self._picture(output) for output in list(varying)[:_MOST_DRAWN]]
        return [Section("Which inputs matter", paragraphs, pictures=pictures, rank=1)]

    def _picture(self, output: str) -> Picture:
        effects = self.effects[output]
        figure, (ax,) = panels(1, width=6, height=1.2 + 0.28 * len(effects))
        series = {
            "μ*": [each.size.value for each in effects.values()],
            "σ": [each.sd for each in effects.values()],
        }
        margins = np.abs(
            [np.subtract(each.size.interval, each.size.value) for each in effects.values()]
        )
        grouped_bars(ax, list(effects), series, {"μ*": margins.T})
        name_axes(ax, f"change in {self.outputs[output].label}")
        legend(ax)
        return Picture(f"morris-{output}", figure, f"The effects on {output}, with 95% intervals.")


def _from_the_largest(effects: Mapping[str, Effects]) -> dict[str, Effects]:
    return dict(sorted(effects.items(), key=lambda each: -each[1].size.value))


def _verdict(output: str, effects: Mapping[str, Effects]) -> str:
    leader, largest = next(iter(effects.items()))
    idle = [
        name for name, each in effects.items() if each.size.high < _NEGLIGIBLE * largest.size.value
    ]
    verdict = f"For {output}, the largest effect is that of {leader}."
    if idle:
        verdict += f" In these runs, these had under a twentieth of it: {', '.join(idle)}."
    return verdict
