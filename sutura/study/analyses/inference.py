"""`[inference]`: which inputs explain some measurements, by Bayesian calibration."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import combinations
from typing import Annotated, Any, ClassVar

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from pydantic import Field

from sutura.errors import InputError, located
from sutura.io.spreadsheets import to_csv
from sutura.io.toml import Schema
from sutura.model import Model
from sutura.outputs import Output
from sutura.plotting.style import BLUE, GREY, legend, name_axes, panels
from sutura.report.document import Picture, ReportTable, Section, number
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary, require_inputs
from sutura.study.analyses.narrowing import narrowed
from sutura.study.spec.plan import Plan
from sutura.study.spec.schema import Input
from sutura.uq import Measurement, calibrate
from sutura.uq.distributions import Continuous
from sutura.uq.inference import Posterior

_FILE = "posterior.csv"
_PRIOR_DRAWS = 8192
_PAIRS_DRAWN = 2


class MeasuredOutput(Schema):
    """Measurements of one output, the sd of their noise, and where on the output they are."""

    values: Any
    sd: Any
    at: Any = None


class Inference(Analysis):
    """The posterior of the inputs, with `[inputs]` as their prior.

    Attributes:
        measured: By output.
        known: Inputs whose values at the time of the measurements are known.
        inputs: Narrower priors for some inputs.
        discrepancy: Allow for the model's own error. By default, only if the data ask for it.
    """

    name: ClassVar[str] = "inference"
    section: ClassVar[str] = "inference"
    samples_inputs: ClassVar[bool] = True
    writes: ClassVar[tuple[str, ...]] = (_FILE,)
    terminal_rank: ClassVar[int] = 10

    measured: Annotated[dict[str, MeasuredOutput], Field(min_length=1)]
    known: dict[str, Any] = {}
    inputs: dict[str, Input] = {}
    discrepancy: bool | None = None

    def check(self, plan: Plan) -> None:
        # Making each of these checks it.
        require_inputs(plan, list(self.known))
        plan.model.read(self.known)
        self._measurements()
        for name, distribution in narrowed(plan.inputs, self.inputs, plan).items():
            if name not in self.known and not isinstance(distribution, Continuous):
                raise InputError(f"only a continuous input can be inferred. Give {name} as known.")

    def outputs_needed(self, outputs: Mapping[str, Output]) -> list[str]:
        return list(self.measured)

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        surrogate = evidence.surrogate
        with located(f"{plan.name}: [inference]"):
            known = surrogate.read(self.known)
            surrogate.admit(known)
            prior = narrowed(plan.inputs, self.inputs, plan)
            posterior = calibrate(
                surrogate,
                prior,
                self._measurements(),
                known,
                plan.seed,
                discrepancy=self.discrepancy,
            )
        return InferenceFinding(posterior, plan.model)

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        statements = summary.get("inference", {}).get("statements", [])
        return ["\n".join(statements)]

    def _measurements(self) -> list[Measurement]:
        return [
            Measurement(output, measured.values, measured.sd, measured.at)
            for output, measured in self.measured.items()
        ]


@dataclass(frozen=True)
class InferenceFinding(Finding):
    posterior: Posterior
    model: Model

    def summary(self) -> Summary:
        posterior = self.posterior
        marginals = {
            name: {
                "mean": samples.mean(),
                "sd": samples.std(ddof=1),
                "median": np.median(samples),
                "interval_95": posterior.interval(name),
                "modes": [mode._asdict() for mode in posterior.modes(name)],
            }
            for name, samples in posterior.samples.items()
        }
        return {
            "inference": {
                "posterior": marginals,
                "diagnostics": posterior.diagnostics,
                "chi_square": posterior.chi_square,
                "discrepancy": posterior.discrepancy,
                "statements": posterior.statements,
            }
        }

    def passes_on(self) -> list[Posterior]:
        return [self.posterior]

    def files(self) -> Mapping[str, str]:
        return {_FILE: to_csv(pd.DataFrame(self.posterior.samples))}

    def sections(self) -> list[Section]:
        convergence = (
            "The chains converged: {walkers} walkers took {steps:,} steps and accepted "
            "{acceptance:.0%} of them, with an autocorrelation time of {autocorrelation_time:.0f} "
            "steps, {effective_samples:,.0f} effective samples and a split R-hat of {r_hat:.3f}."
        ).format(**self.posterior.diagnostics)
        caption = "Each input before and after the measurements, then the most closely tied pairs."
        section = Section(
            "What the measurements say",
            paragraphs=[*self.posterior.statements, convergence],
            tables=[self._table()],
            pictures=[Picture("posterior", self._draw(), caption)],
        )
        return [section]

    def _table(self) -> ReportTable:
        rows = []
        for name, samples in self.posterior.samples.items():
            low, high = self.posterior.interval(name)
            prior = self.posterior.prior[name].description
            median = number(np.median(samples))
            rows.append([self._label(name), prior, median, f"{number(low)} to {number(high)}"])
        return ReportTable(
            "The posterior, which allows for the measurements' noise and the surrogate's error.",
            ["Input", "Prior", "Median", "95% interval"],
            rows,
        )

    def _draw(self) -> Figure:
        samples = self.posterior.samples
        prior = self.posterior.prior.sample(_PRIOR_DRAWS)
        pairs = sorted(combinations(samples, 2), key=self._correlation, reverse=True)[:_PAIRS_DRAWN]
        figure, axes = panels(len(samples) + len(pairs), height=2.7)

        for ax, name in zip(axes[: len(samples)], samples, strict=True):
            ax.hist(prior[name], bins=32, density=True, color=GREY, alpha=0.4, label="prior")
            ax.hist(samples[name], bins=32, density=True, color=BLUE, alpha=0.7, label="posterior")
            name_axes(ax, self._label(name), "density")
        legend(axes[0])

        for ax, (x, y) in zip(axes[len(samples) :], pairs, strict=True):
            ax.plot(samples[x], samples[y], ".", ms=1.5, alpha=0.4, color=BLUE, rasterized=True)
            name_axes(ax, self._label(x), self._label(y))
        return figure

    def _correlation(self, pair: tuple[str, str]) -> float:
        """How closely the posterior ties two inputs, from 0 to 1."""
        x, y = pair
        return abs(np.corrcoef(self.posterior.samples[x], self.posterior.samples[y])[0, 1])

    def _label(self, name: str) -> str:
        return self.model.parameter(name).label
