"""`[sampling.cheap]`: what the cheap runs added to the surrogate."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from sutura.report.document import ReportTable, Section, number, percent
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.analyses.validation import continuous_fits
from sutura.surrogates.cokriging import CoKriging

_HEADER = ["Output", "Error / spread", "Without the cheap runs", "ρ"]


class Gain(NamedTuple):
    """The error over the spread, with the cheap runs and without, and their factor ρ."""

    error: float
    error_without: float
    rho: float

    def cells(self) -> list[str]:
        return [percent(self.error), percent(self.error_without), number(self.rho, 3)]


class Levels(Analysis):
    """Fits each output again from the costly runs alone, to compare."""

    name: ClassVar[str] = "levels"
    terminal_rank: ClassVar[int] = 31

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding | None:
        if not (evidence.trained and evidence.plan.spec.sampling.cheap):
            return None
        variance = evidence.plan.spec.surrogate_settings.variance
        gains = {}
        for name, fit in continuous_fits(evidence).items():
            emulator = fit.predictor.emulator
            if isinstance(emulator, CoKriging) and fit.components:
                alone = evidence.trained.fitter.fit(fit.output, variance, with_cheap=False)
                gains[name] = Gain(fit.accuracy.error, alone.accuracy.error, emulator.rho_)
        return LevelsFinding(
            gains,
            cheap_runs=len(evidence.runs.done("cheap")),
            cheap_failures=len(evidence.runs.with_role("cheap")) - len(evidence.runs.done("cheap")),
            cheap_seconds=sum(run.seconds for run in evidence.runs.with_role("cheap")),
            design_seconds=sum(run.seconds for run in evidence.runs.with_role("design")),
        )

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        cheap = summary.get("cheap")
        if not cheap:
            return []
        rows = [[name, *Gain(**gain).cells()] for name, gain in cheap["outputs"].items()]
        return [*_note_on(cheap["failed"]), ReportTable("", _HEADER, rows)]


def _note_on(failures: int) -> list[str]:
    return [f"{failures:,} of the cheap runs failed. runs.csv says why."] if failures else []


@dataclass(frozen=True)
class LevelsFinding(Finding):
    gains: Mapping[str, Gain]
    cheap_runs: int
    cheap_failures: int
    cheap_seconds: float
    design_seconds: float

    def summary(self) -> Summary:
        outputs = {name: gain._asdict() for name, gain in self.gains.items()}
        return {
            "cheap": {
                "runs": self.cheap_runs,
                "failed": self.cheap_failures,
                "seconds": self.cheap_seconds,
                "outputs": outputs,
            }
        }

    def sections(self) -> list[Section]:
        paragraph = (
            f"The surrogate also learnt from {self.cheap_runs:,} cheap runs, which took "
            f"{number(self.cheap_seconds, 3)} s beside the design's "
            f"{number(self.design_seconds, 3)} s. It predicts the costly level, and was tested "
            "only on that."
        )
        caption = (
            "The surrogate's error, with and without the cheap runs. The costly level is taken as "
            "ρ times the cheap one, plus a correction. A ρ of 0 means that they told nothing."
        )
        rows = [[name, *gain.cells()] for name, gain in self.gains.items()]
        return [
            Section(
                "What the cheap runs added",
                [paragraph, *_note_on(self.cheap_failures)],
                [ReportTable(caption, _HEADER, rows)],
            )
        ]
