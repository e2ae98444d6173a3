"""The posterior of a calibration."""

import itertools

import numpy as np
from matplotlib.figure import Figure

from sutura.model import Model
from sutura.plotting.style import BLUE, GREY, legend, name_axes, panels
from sutura.report.document import Picture, Section, Table, number
from sutura.uq.inference import Posterior


def inference_section(posterior: Posterior, model: Model) -> Section:
    rows = [
        [
            model.parameter(name).label,
            posterior.prior[name].description,
            number(np.median(samples)),
            " to ".join(map(number, posterior.interval(name))),
        ]
        for name, samples in posterior.samples.items()
    ]
    table = Table(
        "The posterior, which allows for the measurements' noise and the surrogate's error.",
        ["Input", "Prior", "Median", "95% interval"],
        rows,
    )
    chains = (
        "The chains converged: {walkers} walkers took {steps:,} steps and accepted "
        "{acceptance:.0%} of them, with an autocorrelation time of {autocorrelation_time:.0f} "
        "steps, {effective_samples:,.0f} effective samples and a split R-hat of {r_hat:.3f}."
    ).format(**posterior.diagnostics)
    caption = "Each input before and after the measurements, then the most closely tied pairs."
    picture = Picture("posterior", _draw_posterior(posterior, model), caption)
    return Section("What the measurements say", [*posterior.statements, chains], [table], [picture])


def _draw_posterior(posterior: Posterior, model: Model) -> Figure:
    samples, before = posterior.samples, posterior.prior.sample(8192)
    pairs = sorted(
        itertools.combinations(samples, 2),
        key=lambda pair: -abs(np.corrcoef(samples[pair[0]], samples[pair[1]])[0, 1]),
    )[:2]
    figure, axes = panels(len(samples) + len(pairs), height=2.7)
    for ax, name in zip(axes, samples, strict=False):
        ax.hist(before[name], 32, density=True, color=GREY, alpha=0.4, label="prior")
        ax.hist(samples[name], 32, density=True, color=BLUE, alpha=0.7, label="posterior")
        name_axes(ax, model.parameter(name).label, "density")
    legend(axes[0])
    for ax, (x, y) in zip(axes[len(samples) :], pairs, strict=True):
        ax.plot(samples[x], samples[y], ".", ms=1.5, alpha=0.4, color=BLUE, rasterized=True)
        name_axes(ax, model.parameter(x).label, model.parameter(y).label)
    return figure
