"""How well the surrogate predicts runs that it was not trained on."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from scipy.stats import norm

from sutura.outputs import Domain
from sutura.plotting.fields import magnitude
from sutura.plotting.results import abscissa, draw_output, is_map
from sutura.plotting.style import BLUE, GREY, INK, VERMILION, legend, name_axes, panels
from sutura.report.charts import MOST_BARS
from sutura.report.document import Picture, ReportTable, Section, number, percent
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.training.fitting import Fit

_SD_TO_95 = 1.96  # The half-width of a normal 95% interval, in standard deviations
_MODES_DRAWN = 4


class SurrogateValidation(Analysis):
    """Reports on any study that has a surrogate."""

    name: ClassVar[str] = "validation"
    stands_alone: ClassVar[bool] = True
    terminal_rank: ClassVar[int] = 30

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding | None:
        trained = evidence.trained
        fits = continuous_fits(evidence)
        if not (trained and fits):
            return None
        return ValidationFinding(
            fits,
            trained.surrogate.domain,
            trained_on=len(trained.fitter.training),
            held_out=len(trained.fitter.held_out),
        )

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        rows = [
            [
                name,
                percent(figures["judged_error"]),
                percent(figures["coverage_95"]),
                figures["verdict"],
            ]
            for name, figures in summary.get("validation", {}).items()
        ]
        return [
            ReportTable(
                "", ["Surrogate of", "Error / spread", "95% intervals cover", "Verdict"], rows
            )
        ]


def continuous_fits(evidence: Evidence) -> dict[str, Fit]:
    """The surrogate's fits, if it has any, but for events: `events.py` judges those."""
    if evidence.trained is None:
        return {}
    return {name: fit for name, fit in evidence.trained.fits.items() if not fit.output.event}


def _verdict(fit: Fit) -> str:
    if not fit.components:
        return "no run varied"
    if not fit.accuracy.explains_something:
        return "explains too little"
    return "good" if fit.accuracy.is_good else "rough"


def summarise_fit(fit: Fit) -> dict[str, Any]:
    validation = fit.validation
    return {
        "mean_relative_error": validation.errors.mean(),
        "median_relative_error": np.median(validation.errors),
        "max_relative_error": validation.errors.max(),
        "coverage_95": validation.coverage,
        "components": fit.components,
        "normalised_error": validation.normalised_error,
        "judged_error": fit.accuracy.error,
        "verdict": _verdict(fit),
        "scale": fit.predictor.warp.kind,
        "correlation": validation.correlation,
        "method": "validation runs" if fit.held_out else "leave-one-out",
        "runs": len(validation.errors),
    }


@dataclass(frozen=True)
class ValidationFinding(Finding):
    """Each output's fit, and how many runs the surrogate was trained and tested on."""

    fits: Mapping[str, Fit]
    domain: Domain
    trained_on: int
    held_out: int

    def summary(self) -> Summary:
        return {"validation": {name: summarise_fit(fit) for name, fit in self.fits.items()}}

    def sections(self) -> list[Section]:
        if self.held_out:
            how = f"on {self.held_out:,} further runs that it never saw"
        else:
            how = "on each of them in turn, as predicted from others"
        paragraph = f"The surrogate was trained on {self.trained_on:,} runs, and tested {how}."

        caption = "Predicted against true values, with 95% intervals for single numbers."
        pictures = [Picture("validation", self._draw_parity(), caption)]
        for fit in self.fits.values():
            if math.prod(fit.predictor.shape) > MOST_BARS and fit.components > 0:
                pictures += _array_pictures(fit, self.domain)
        return [Section("How good the surrogate is", [paragraph], [self._table()], pictures)]

    def _table(self) -> ReportTable:
        rows = [
            [
                fit.output.label,
                fit.components,
                percent(fit.validation.errors.mean()),
                percent(fit.validation.errors.max()),
                percent(fit.accuracy.error),
                number(fit.validation.correlation, digits=5),
                percent(fit.validation.coverage),
            ]
            for fit in self.fits.values()
        ]
        header = [
            "Output",
            "Components",
            "Mean error",
            "Largest",
            "Error / spread",
            "Correlation",
            "Coverage of 95% intervals",
        ]
        caption = (
            "Errors are relative, in the L2 norm. Error / spread compares the root-mean-square "
            "error with the output's own standard deviation. Coverage should be near 95%."
        )
        return ReportTable(caption, header, rows)

    def _draw_parity(self) -> Figure:
        figure, axes = panels(len(self.fits))
        for ax, fit in zip(axes, self.fits.values(), strict=True):
            true, predicted, sd = fit.validation.pairs
            ends = [true.min(), true.max()]
            ax.plot(ends, ends, color=GREY, lw=0.8)
            bars = _SD_TO_95 * sd if fit.output.kind == "scalar" else None
            ax.errorbar(true, predicted, bars, fmt=".", ms=3, lw=0.6, color=BLUE)
            name_axes(ax, "true", "predicted", fit.output.label)
        return figure


def _array_pictures(fit: Fit, domain: Domain) -> list[Picture]:
    name = fit.output.name
    return [
        Picture(
            f"errors-{name}",
            _draw_errors(fit),
            f"For {name}: the error of each run; the residuals over their predicted standard "
            "deviations, beside a standard normal; and the variance that the components leave out.",
        ),
        Picture(
            f"cases-{name}",
            _draw_cases(fit, domain),
            f"The best, the median and the worst prediction of {name}, beside the true values.",
        ),
        Picture(
            f"modes-{name}",
            _draw_modes(fit, domain),
            f"The leading modes of {name}, each at one standard deviation of its score.",
        ),
    ]


def _draw_errors(fit: Fit) -> Figure:
    figure, (errors_ax, residuals_ax, variance_ax) = panels(3, height=2.8)

    errors = 100 * fit.validation.errors
    errors_ax.hist(errors, bins=15, range=(0, errors.max() + 1e-12), color=BLUE)
    name_axes(errors_ax, "relative L2 error (%)", "runs")

    z = np.linspace(-5, 5, 51)
    residuals = fit.validation.residuals.clip(z[0], z[-1])
    residuals_ax.hist(residuals, bins=list(z), density=True, color=BLUE)
    residuals_ax.plot(z, norm.pdf(z), color=VERMILION)
    name_axes(residuals_ax, "standardised residual", "density")

    explained = np.cumsum(fit.predictor.emulator.basis.variance_shares)
    left_out = np.maximum(1 - explained, 1e-12)  # Zero has no place on a logarithmic axis.
    variance_ax.semilogy(np.arange(1, len(left_out) + 1), 100 * left_out, ".-", color=BLUE)
    variance_ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    name_axes(variance_ax, "components", "variance left out (%)")
    return figure


def _draw_cases(fit: Fit, domain: Domain) -> Figure:
    """Three runs side by side. A map has the truth above and the prediction below."""
    output = fit.output
    cases = fit.validation.cases
    errors = np.sort(fit.validation.errors)
    error_of = {"best": errors[0], "median": errors[len(errors) // 2], "worst": errors[-1]}
    mapped = is_map(output, domain)
    figure, axes = panels(2 * len(cases) if mapped else len(cases))
    for column, (rank, (true, predicted)) in enumerate(cases.items()):
        title = f"{rank}, error {percent(error_of[rank])}"
        ax = axes[column]
        if mapped:
            below = axes[column + len(cases)]
            limits = tuple(np.quantile(magnitude(true), [0.005, 0.995]))
            draw_output(ax, output, domain, true, limits=limits)
            ax.set_title(f"True: {title}", fontsize=10)
            draw_output(below, output, domain, predicted, limits=limits)
            below.set_title(f"Predicted: {title}", fontsize=10)
        else:
            x, x_label = abscissa(output, domain, true.size)
            ax.plot(x, true.ravel(), color=INK, label="true")
            ax.plot(x, predicted.ravel(), "--", color=VERMILION, label="predicted")
            name_axes(ax, x_label, output.label, title)
            legend(ax)
    return figure


def _draw_modes(fit: Fit, domain: Domain) -> Figure:
    predictor = fit.predictor
    basis = predictor.emulator.basis
    output = fit.output
    if predictor.features.scale:
        output = replace(output, name=f"{output.name} / {predictor.features.scale}", unit="")
    figure, axes = panels(min(_MODES_DRAWN, fit.components), columns=2, width=4.2, height=3.2)
    for index, ax in enumerate(axes):
        mode = basis.modes[index].reshape(predictor.shape) * basis.scores[:, index].std()
        if mode.ndim == 2:  # A field of vectors, which is drawn by its magnitude
            draw_output(ax, output, domain, mode)
        else:
            reach = np.quantile(np.abs(mode), 0.995)
            draw_output(ax, output, domain, mode, limits=(-reach, reach), colours="RdBu_r")
        share = percent(basis.variance_shares[index])
        ax.set_title(f"Mode {index + 1}: {share} of the variance", fontsize=10)
    return figure
