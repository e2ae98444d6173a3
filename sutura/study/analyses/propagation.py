"""`[propagation]`: how the inputs' uncertainty spreads into the outputs.

The surrogate is sampled, unless the study's design is the sigma points of an unscented transform.
Where the runs are themselves a sample of the inputs, they bound the surrogate's figures, and take
their place if it is poor. Where they are not, and it is poor, the output is withheld.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

from sutura.arrays import root_mean_square
from sutura.errors import RunFailed, located
from sutura.io.results import on_scan_grid
from sutura.model import Result
from sutura.outputs import Domain, Output
from sutura.parameters import Parameter, with_unit
from sutura.plotting.results import draw_output
from sutura.plotting.slices import draw_slices
from sutura.plotting.style import panels
from sutura.report.document import (
    Picture,
    ReportTable,
    Section,
    chance_with_interval,
    with_interval,
)
from sutura.report.spreads import draw_array, draw_densities, draw_influences, influence_table
from sutura.report.summary import flattened
from sutura.study.analyses.base import Earlier, Evidence, Finding, OutputAnalysis, Summary
from sutura.study.analyses.handover import Note, SamplingError
from sutura.study.analyses.narrowing import NarrowableAnalysis
from sutura.study.analyses.sensitivity import summarise_indices
from sutura.study.analyses.sigma_points import transform_of
from sutura.study.spec.field_types import Share, as_list
from sutura.study.spec.plan import Plan
from sutura.study.training.stacking import stack
from sutura.study.training.tails import with_tails
from sutura.study.training.trained import Trained
from sutura.uq import monte_carlo
from sutura.uq.inputs import Inputs
from sutura.uq.intervals import Estimate, share_of
from sutura.uq.spread import Spread, spread_of_sample, with_evidence_of
from sutura.uq.support import require_explained
from sutura.uq.unscented import Transform

_TITLE = "What to expect"
_FEWEST_SAMPLED_RUNS = 4
_USUAL_TAIL_RUNS = (20, 100)  # The fewest and the most
_METHODS = {
    "surrogate": "by sampling the surrogate, whose error is in the intervals",
    "runs": "from the runs themselves, since the surrogate is not good enough to improve on them",
    "unscented": "by the unscented transform, with a quadratic fitted to its runs. That suits a "
    "smooth output of narrow inputs, and says little of the tails",
}


class Propagation(OutputAnalysis, NarrowableAnalysis):
    """The mean, standard deviation and `quantiles` of each of the `outputs`.

    Attributes:
        thresholds: By output, the levels whose probability of being passed is wanted.
        samples: How many to draw from the surrogate.
        tail_runs: The most runs of the full model to add for each output's rare outcomes. By
            default, half as many as the surrogate was trained on, from 20 to 100.
    """

    name: ClassVar[str] = "propagation"
    section: ClassVar[str] = "propagation"
    terminal_rank: ClassVar[int] = 40

    quantiles: Annotated[list[Share], Field(min_length=1)] = [0.05, 0.5, 0.95]
    thresholds: dict[str, Annotated[list[Any], BeforeValidator(as_list)]] = {}
    samples: Annotated[int, Field(ge=64, le=2**22)] = 2**16
    tail_runs: Annotated[int, Field(ge=0, le=1000)] | None = None

    def outputs_needed(self, outputs: Mapping[str, Output]) -> list[str]:
        return list(dict.fromkeys([*super().outputs_needed(outputs), *self.thresholds]))

    def check_outputs(self, outputs: Mapping[str, Output]) -> None:
        with located("thresholds"):
            for name in self.thresholds:
                self._levels(outputs[name])

    def needs_surrogate(self, plan: Plan) -> bool:
        """Sigma points give the spread by themselves, but only for the study's own inputs."""
        return plan.spec.sampling.method != "unscented" or self.narrows

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        runs = evidence.runs
        inputs = self.distributions(plan, earlier)
        found = []
        withheld = []
        for name in self.outputs_needed(evidence.outputs):
            output = evidence.outputs[name]
            try:
                if self.needs_surrogate(plan):
                    found.append(self._by_sampling(evidence, inputs, output))
                else:
                    transform = transform_of(runs, output, self.quantiles)
                    found.append(self._propagated(output, transform.spread, "unscented", transform))
            except RunFailed as error:
                withheld.append(f"the spread of {name} is withheld: {error}")
        if not found:
            raise RunFailed(" Also, ".join(withheld))
        example = runs.result(runs.done("design")[0])
        return PropagationFinding(found, example, self.notes_on(inputs, _TITLE), withheld)

    def _by_sampling(self, evidence: Evidence, inputs: Inputs, output: Output) -> "Propagated":
        trained = evidence.trained
        assert trained
        fit = trained.fits[output.name]
        is_good = fit.accuracy.is_good and fit.components > 0
        of_runs = None
        if output.kind == "scalar" or not is_good:
            of_runs = self._of_runs(evidence, output)
        if of_runs is None:
            require_explained(trained.surrogate, output.name)
        elif not fit.components:  # No run has varied, so the surrogate is only their one value.
            return self._propagated(output, of_runs, "runs")

        checked = trained
        if is_good and output.kind == "scalar" and not fit.predictor.link:
            checked = self._with_tails(evidence, trained, inputs, output)
        spread = monte_carlo(
            checked.surrogate,
            inputs,
            output.name,
            self.quantiles,
            self.samples,
            evidence.plan.seed,
            tails_checked=checked is not trained,
        )
        if of_runs is None:
            return self._propagated(output, spread, "surrogate")
        from_runs = not is_good or np.all(
            of_runs.mean_estimate.width < spread.mean_estimate.width / 2
        )
        spread = with_evidence_of(of_runs, spread, moments_from_runs=bool(from_runs))
        spread = replace(spread, finishing=of_runs.finishing or spread.finishing)
        return self._propagated(output, spread, "runs" if from_runs else "surrogate")

    def _of_runs(self, evidence: Evidence, output: Output) -> Spread | None:
        """What the runs alone say, if they are a sample of this analysis's inputs."""
        sample = [] if self.narrows else evidence.runs.sample()
        done = [run for run in sample if run.done]
        counted = [run for run in done if not output.given or run.scalars[output.given]]
        if len(counted) < _FEWEST_SAMPLED_RUNS:
            return None
        assert evidence.trained
        values = stack(evidence.runs.ledger, counted, output, evidence.trained.fitter.domain)
        bounds = evidence.surrogate.uncertainty(output.name).bounds
        spread = spread_of_sample(values, self.quantiles, bounds)
        if len(done) < len(sample):
            return replace(spread, finishing=share_of(np.array(len(done)), len(sample)))
        return spread

    def _with_tails(
        self, evidence: Evidence, trained: Trained, inputs: Inputs, output: Output
    ) -> Trained:
        if evidence.plan.spec.data:
            return trained
        budget = self.tail_runs
        if budget is None:
            budget = int(np.clip(len(trained.fitter.training) // 2, *_USUAL_TAIL_RUNS))
        levels = self._levels(output)
        return with_tails(
            trained, evidence.runs, inputs, output.name, levels, self.quantiles, budget
        )

    def _propagated(
        self, output: Output, spread: Spread, source: str, transform: Transform | None = None
    ) -> "Propagated":
        above = {level: spread.estimate_above(level) for level in self._levels(output)}
        return Propagated(output, spread, above, source, transform)

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        moments = []
        chances = []
        for name, found in summary.get("propagation", {}).items():
            if isinstance(found["mean"], float):  # An array's spread is in the report.
                mean, sd = (
                    with_interval(found[key], *found[f"{key}_interval"]) for key in ("mean", "sd")
                )
                moments.append([name, mean, sd, found["source"]])
                for level, chance in found.get("probability_above", {}).items():
                    ends = found["probability_above_interval"][level]
                    chances.append([name, level, chance_with_interval(chance, *ends)])
        return [
            ReportTable("", ["Output", "Mean (95% interval)", "sd", "From"], moments),
            ReportTable("", ["Output", "Above", "Probability (95% interval)"], chances),
        ]

    def _levels(self, output: Output) -> list[float]:
        """An output's thresholds, in its own unit."""
        reader = Parameter(output.name, unit=output.unit)
        return [reader.number(level) for level in self.thresholds.get(output.name, [])]


@dataclass(frozen=True)
class Propagated:
    """One output's distribution.

    Attributes:
        probability_above: By threshold. For an array, it is an array.
        source: Of the mean and the standard deviation: a key of `_METHODS`.
        transform: The unscented transform that gave the spread. None if sampling did.
    """

    output: Output
    spread: Spread
    probability_above: Mapping[float, Estimate]
    source: str
    transform: Transform | None

    @property
    def name(self) -> str:
        return self.output.name

    @property
    def is_scalar(self) -> bool:
        return self.output.kind == "scalar"

    def summary(self) -> dict[str, Any]:
        spread = self.spread
        summary: dict[str, Any] = {"source": self.source}
        for key, estimate in (("mean", spread.mean_estimate), ("sd", spread.sd_estimate)):
            summary |= flattened({key: estimate.value}) | {f"{key}_interval": estimate.interval}
        if spread.sampling_error is not None:
            summary |= flattened({"sampling_error": spread.sampling_error})
        by_level = {
            "quantiles": spread.quantile_estimates,
            "probability_above": self.probability_above,
        }
        for key, estimates in by_level.items():
            if estimates:
                summary[key] = flattened({level: each.value for level, each in estimates.items()})
                summary[f"{key}_interval"] = {
                    str(level): each.interval for level, each in estimates.items()
                }
        if spread.finishing:
            summary["conditional_on_finishing"] = True
            summary["probability_of_finishing"] = spread.finishing.value
            summary["probability_of_finishing_interval"] = spread.finishing.interval
        if self.transform:
            summary["influence"] = flattened(self.transform.influence)
            summary["fit_error"] = self.transform.misfit
        return summary

    def relative_sampling_error(self) -> float:
        size = root_mean_square(np.asarray(self.spread.mean))
        return root_mean_square(np.asarray(self.spread.sampling_error)) / size if size else 0.0


@dataclass(frozen=True)
class PropagationFinding(Finding):
    """Each output's distribution, and an `example` run on whose domain to draw them."""

    found: Sequence[Propagated]
    example: Result
    narrowing_notes: Sequence[str]
    reasons_withheld: Sequence[str]

    def withheld(self) -> Sequence[str]:
        return self.reasons_withheld

    @property
    def notes(self) -> list[str]:
        notes = list(self.narrowing_notes)
        for each in self.found:
            if each.spread.finishing:
                chance = chance_with_interval(*each.spread.finishing)
                notes.append(
                    f"The figures in “{_TITLE}” are conditional on the run finishing, whose "
                    f"probability is {chance}. They say nothing of the cases that fail."
                )
                break
        return notes

    @property
    def _scalars(self) -> list[Propagated]:
        return [each for each in self.found if each.is_scalar]

    @property
    def _scalar_transforms(self) -> dict[str, Transform]:
        return {each.name: each.transform for each in self._scalars if each.transform}

    @property
    def _sampled(self) -> bool:
        return self.found[0].transform is None

    def summary(self) -> Summary:
        # An image is too large for the summary. Its map is among the figures.
        listed = [each for each in self.found if each.output.kind != "image"]
        summary = {"propagation": {each.name: each.summary() for each in listed}}
        if transforms := self._scalar_transforms:  # They give Sobol indices at no extra cost.
            summary["sensitivity"] = {
                name: summarise_indices(transform.indices) for name, transform in transforms.items()
            }
        return summary

    def passes_on(self) -> list[object]:
        values: list[object] = [Note(text) for text in self.notes]
        if self._sampled:
            values += [
                SamplingError(each.name, each.relative_sampling_error()) for each in self.found
            ]
        return values

    def sections(self) -> list[Section]:
        names_by_source = defaultdict(list)
        for each in self.found:
            names_by_source[each.source].append(each.name)
        methods = [
            f"The figures of {', '.join(names)} are found {_METHODS[source]}."
            for source, names in names_by_source.items()
        ]
        tables = []
        if self._scalars:
            tables.append(self._statistics_table())
        if self._scalar_transforms:
            tables.append(influence_table(self._scalar_transforms))
        sentences = [sentence for each in self._scalars for sentence in _chances_in_words(each)]
        paragraphs = [*methods, *self.notes]
        return [Section(_TITLE, paragraphs, tables, self._pictures(), " ".join(sentences), rank=1)]

    def _statistics_table(self) -> ReportTable:
        rows = []
        for each in self._scalars:
            spread = each.spread
            label = f"probability of {each.name}" if each.output.event else each.output.label
            estimates = [
                spread.mean_estimate,
                spread.sd_estimate,
                *spread.quantile_estimates.values(),
            ]
            rows.append([label, *(with_interval(*estimate) for estimate in estimates)])
        levels = [f"{100 * level:g}%" for level in self.found[0].spread.quantiles]
        caption = "Moments and quantiles, each with its 95% interval."
        return ReportTable(caption, ["Output", "Mean", "sd", *levels], rows)

    def _pictures(self) -> list[Picture]:
        domain = self.example.domain
        arrays = [each for each in self.found if not each.is_scalar]
        images = [each for each in arrays if each.output.kind == "image"]
        others = [each for each in arrays if each.output.kind != "image"]

        # The probability that a voxel is past its threshold says most, so it leads.
        pictures = _chance_pictures(images, domain)[::-1]
        quantiles = {each.name: each.spread.quantiles for each in self.found}
        if own := self.example.model.draw_quantiles(self.example, quantiles):
            pictures.append(Picture("quantiles", own, "Quantiles of the outcome, point by point."))
        continuous = {each.output: each.spread for each in self._scalars if not each.output.event}
        if continuous:
            caption = "Probability densities (blue) and distributions (red), with quantiles dotted."
            pictures.append(Picture("densities", draw_densities(continuous), caption))
        for each in arrays:
            figure = draw_array(each.output, each.spread, domain)
            pictures.append(Picture(f"spread-{each.name}", figure, f"The spread of {each.name}."))
        pictures += _chance_pictures(others, domain)
        if transforms := self._scalar_transforms:
            caption = "Each input's influence: the variance when it alone varies, over the whole."
            pictures.append(Picture("influences", draw_influences(transforms), caption))
        return pictures


def _chances_in_words(scalar: Propagated) -> list[str]:
    start = "If the run finishes, the" if scalar.spread.finishing else "The"
    return [
        f"{start} probability that {_is_above(scalar.output, level)} is "
        f"{chance_with_interval(*chance)}."
        for level, chance in scalar.probability_above.items()
    ]


def _is_above(output: Output, level: float) -> str:
    return f"{output.name} is above {with_unit(level, output.unit)}"


def _chance_pictures(arrays: Sequence[Propagated], domain: Domain) -> list[Picture]:
    """For each threshold of each array, the probability of passing it from place to place."""
    pictures = []
    for each in arrays:
        for level, (chance, _, _) in each.probability_above.items():
            files = {}
            if each.output.kind == "image":
                figure = draw_slices(domain, chance, "probability", limits=(0, 1))
                files[".nii.gz"] = on_scan_grid(chance, domain).to_nifti()
            else:
                figure, (ax,) = panels(1, width=6)
                shown = replace(each.output, name="probability", unit="")
                draw_output(ax, shown, domain, chance, limits=(0, 1))
            caption = f"The probability that {_is_above(each.output, level)}."
            pictures.append(Picture(f"chance-{each.name}", figure, caption, files))
    return pictures
