"""`[sensitivity]`: which inputs an output depends on most, by Sobol indices."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, ClassVar

import numpy as np
from matplotlib.figure import Figure
from pydantic import Field

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.outputs import Domain, Output
from sutura.plotting.results import abscissa, draw_output, is_map
from sutura.plotting.style import legend, literal, name_axes, panels
from sutura.random_fields import scores_in
from sutura.report.charts import MOST_BARS, grouped_bars
from sutura.report.document import Picture, ReportTable, Section
from sutura.report.summary import flattened
from sutura.study.analyses.base import Earlier, Evidence, Finding, OutputAnalysis, Summary
from sutura.study.analyses.handover import Note
from sutura.study.analyses.narrowing import NarrowableAnalysis
from sutura.study.analyses.sigma_points import transform_of
from sutura.study.spec.field_types import Names
from sutura.study.spec.plan import Plan
from sutura.uq import sobol_indices
from sutura.uq.inputs import Inputs
from sutura.uq.propagation import QUANTILES
from sutura.uq.sensitivity import Indices, group_names
from sutura.uq.support import Condition

_TITLE = "What matters most"
_ASSUMED = "assumed inputs"
_INTERACTIONS_SHOWN = 3


class Sensitivity(OutputAnalysis, NarrowableAnalysis):
    """Sobol indices of each of the `outputs`.

    Attributes:
        groups: Inputs to count as one, under a name.
        samples: The rows of each matrix in Saltelli's design.
    """

    name: ClassVar[str] = "sensitivity"
    section: ClassVar[str] = "sensitivity"
    terminal_rank: ClassVar[int] = 45

    groups: dict[str, Names] = {}
    samples: Annotated[int, Field(ge=64, le=2**18)] = 8192

    def check(self, plan: Plan) -> None:
        super().check(plan)
        group_names(plan.inputs, self.groups)  # Naming the groups checks them.

    def needs_surrogate(self, plan: Plan) -> bool:
        """Sigma points give the indices by themselves, but only for the study's own inputs."""
        return plan.spec.sampling.method != "unscented" or self.narrows or bool(self.groups)

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        runs = evidence.runs
        inputs = self.distributions(plan, earlier)
        indices = {}
        withheld = []
        for name in self.outputs_needed(evidence.outputs):
            try:
                if self.needs_surrogate(plan):
                    indices[name] = sobol_indices(
                        evidence.surrogate,
                        inputs,
                        name,
                        with_fields_grouped(self.groups, plan),
                        self.samples,
                        plan.seed,
                    )
                else:
                    indices[name] = transform_of(runs, evidence.outputs[name], QUANTILES).indices
            except RunFailed as error:
                withheld.append(f"the Sobol indices of {name} are withheld: {error}")
        if not indices:
            raise RunFailed(" Also, ".join(withheld))

        notes = self.notes_on(inputs, _TITLE)
        if evidence.trained and (finishing := Condition(evidence.surrogate, inputs).finishing):
            notes.append(
                f"A run finishes with a probability of about {finishing.value:.0%}. The Sobol "
                "indices carry the trend of those that do across those that fail. Their intervals "
                "are widened by the share that fails, to hold the indices conditional on finishing."
            )
        if self.needs_surrogate(plan):
            scalars = [
                name for name in indices if indices[name].varies and _entries(indices[name]) == 1
            ]
            notes += self._notes_on_assumed(evidence, inputs, scalars)
        domain = runs.domain(runs.done("design")[0])
        return SensitivityFinding(indices, evidence.outputs, domain, notes, withheld)

    def _notes_on_assumed(
        self, evidence: Evidence, inputs: Inputs, outputs: list[str]
    ) -> list[str]:
        """How much of each output hangs on what the model only assumes, taken together."""
        model = evidence.plan.model
        assumed = [
            name
            for members in inputs.groups().values()
            if all(model.parameter(member).assumed for member in members)
            for name in members
        ]
        if not (outputs and 0 < len(assumed) < len(inputs)):
            return []
        shares = []
        for name in outputs:
            indices = sobol_indices(
                evidence.surrogate,
                inputs,
                name,
                {_ASSUMED: assumed},
                self.samples,
                evidence.plan.seed,
            )
            total = np.ravel(indices.total[_ASSUMED])[0]
            ends = _interval(total, np.ravel(indices.margins["total"][_ASSUMED])[0]).clip(0, 1)
            shares.append(f"{ends[0]:.0%} to {ends[1]:.0%} of the variance of {name}")
        return [
            f"What no one has measured ({', '.join(assumed)}) has a part in {'; '.join(shares)}."
        ]

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        rows = []
        for output, indices in summary.get("sensitivity", {}).items():
            for name, total in indices["total"].items():
                if isinstance(total, float):  # An array's indices are in the report.
                    cells = [
                        _with_ends(indices[order][name], *indices[f"{order}_interval"][name])
                        for order in ("first", "total")
                    ]
                    rows.append([output, name, *cells])
        return [ReportTable("", ["Output", "Input", "First-order index", "Total index"], rows)]


def with_fields_grouped(groups: Mapping[str, Names], plan: Plan) -> dict[str, Names]:
    """The scores of a random field count as one input, unless the user has grouped them."""
    grouped = {name for members in groups.values() for name in members}
    of_fields = {
        f"unevenness of {name}": [score for score in scores if score in plan.inputs]
        for name, scores in scores_in(plan.model.fixed).items()
        if not grouped & set(scores)
    }
    return {**groups, **{name: scores for name, scores in of_fields.items() if scores}}


@dataclass(frozen=True)
class SensitivityFinding(Finding):
    """The indices of each output, and the declarations and domain with which to draw them."""

    indices: Mapping[str, Indices]
    outputs: Mapping[str, Output]
    domain: Domain
    notes: Sequence[str]
    reasons_withheld: Sequence[str]

    def withheld(self) -> Sequence[str]:
        return self.reasons_withheld

    def summary(self) -> Summary:
        by_output = {name: summarise_indices(indices) for name, indices in self.indices.items()}
        return {"sensitivity": by_output}

    def passes_on(self) -> list[Note]:
        return [Note(text) for text in self.notes]

    def sections(self) -> list[Section]:
        paragraphs = [
            "A first-order Sobol index is the share of an output's variance that an input causes "
            "by itself; the total index adds its interactions with the others."
        ]
        tables = []
        pictures = []
        for name, indices in self.indices.items():
            if not indices.varies:
                paragraphs.append(
                    f"{name} did not vary in any run, so there is no variance to share."
                )
                continue
            if leader := indices.leader():
                paragraphs.append(f"{name} depends most on {leader}.{_overall(indices)}")
            else:
                paragraphs.append(f"For {name}, the intervals do not single out one input.")
            if _entries(indices) <= MOST_BARS and not self.outputs[name].over:
                tables.append(_table(name, indices))
                figure = _draw_bars(name, indices)
                caption = f"Sobol indices of {name}."
            else:
                figure = _draw_across(self.outputs[name], indices, self.domain)
                caption = (
                    f"The total index of each input across {name}; zero where it does not vary."
                )
            pictures.append(Picture(f"sensitivity-{name}", figure, caption))
        return [Section(_TITLE, [*paragraphs, *self.notes], tables, pictures)]


def summarise_indices(indices: Indices) -> dict[str, Any]:
    """One output's part of the summary: the indices of each order, and any intervals."""
    summary = {order: flattened(shares) for order, shares in _by_order(indices).items() if shares}
    for order, shares in dict(summary).items():
        margins = indices.margins[order]
        summary[f"{order}_interval"] = {
            key: _interval(shares[key], margin) for key, margin in flattened(margins).items()
        }
    return summary


def _overall(indices: Indices) -> str:
    """Of an array: a sentence with the total indices of the whole of it."""
    if _entries(indices) == 1:
        return ""
    shares = {name: indices.overall(name).value for name in indices.total}
    largest_first = sorted(shares, key=shares.__getitem__, reverse=True)
    listed = ", ".join(f"{shares[name]:z.2f} for {name}" for name in largest_first)
    return f" Over all of it, the total indices are {listed}."


def _by_order(indices: Indices) -> dict[str, Mapping[Any, Any]]:
    return {"first": indices.first, "total": indices.total, "second": indices.second}


def _entries(indices: Indices) -> int:
    """How many numbers the output has. Each has its own indices."""
    return np.size(next(iter(indices.first.values())))


def _with_ends(share: float, low: float, high: float) -> str:
    return f"{share:z.3f} ({low:z.3f} to {high:z.3f})"


def _interval(share: Any, margin: Any) -> Array:
    """An index lies between 0 and 1, though its estimate can stray a little outside."""
    low = np.maximum(share - margin, np.minimum(share, 0))
    high = np.minimum(share + margin, np.maximum(share, 1))
    return np.stack([low, high], axis=-1)


def _with_margin(share: float, margin: float) -> str:
    # The z keeps a tiny negative estimate from showing as −0.000.
    return f"{share:z.3f}\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{margin:.3f}"


def _table(output: str, indices: Indices) -> ReportTable:
    rows = []
    for order in ("first", "total"):
        rows += [[key, order, *_cells(indices, order, key)] for key in indices.first]
    pairs = sorted(indices.second, key=lambda pair: np.max(indices.second[pair]), reverse=True)
    for pair in pairs[:_INTERACTIONS_SHOWN]:
        rows.append([" × ".join(pair), "second", *_cells(indices, "second", pair)])

    caption = (
        f"Sobol indices of {output}, with its strongest interactions. The 95% intervals include "
        "the error of the fit; † marks an index that cannot be told from zero."
    )
    entries = _entries(indices)
    columns = [f"Entry {entry + 1}" for entry in range(entries)] if entries > 1 else ["Index"]
    return ReportTable(caption, ["Input", "Order", *columns], rows)


def _cells(indices: Indices, order: str, key: Any) -> list[str]:
    """One index for each entry of the output, with its interval."""
    shares = np.ravel(_by_order(indices)[order][key])
    cells = []
    for share, margin in zip(shares, np.ravel(indices.margins[order][key]), strict=True):
        mark = "†" if share <= margin else ""
        cells.append(_with_margin(share, margin) + mark)
    return cells


def _draw_bars(output: str, indices: Indices) -> Figure:
    """A panel for each entry of the output, with two bars for each input."""
    keys = list(indices.first)
    entries = _entries(indices)
    figure, axes = panels(entries, width=3.7 if entries > 1 else 5.5, height=1.2 + 0.3 * len(keys))
    for entry, ax in enumerate(axes):
        shares: dict[str, list[float]] = {}
        margins: dict[str, list[float]] = {}
        for order in ("first", "total"):
            shares[order] = [np.ravel(_by_order(indices)[order][key])[entry] for key in keys]
            margins[order] = [np.ravel(indices.margins[order][key])[entry] for key in keys]
        grouped_bars(ax, keys, shares, margins)
        ax.set(xlim=(0, 1.05), ylim=(len(keys) - 0.5, -0.5))
        name_axes(ax, "share of variance", title=f"{output} {entry + 1}" if entries > 1 else output)
    legend(axes[0])
    return figure


def _draw_across(output: Output, indices: Indices, domain: Domain) -> Figure:
    """Each input's total index across a field or an image, or along a curve."""
    if is_map(output, domain):
        figure, axes = panels(len(indices.total))
        shown = replace(output, name="total index", unit="")
        for ax, (key, shares) in zip(axes, indices.total.items(), strict=True):
            by_node = shares.reshape(len(shares), -1).max(axis=1)
            draw_output(ax, shown, domain, by_node.clip(0, 1), limits=(0, 1))
            ax.set_title(literal(key))
        return figure

    figure, (ax,) = panels(1, width=6)
    x, x_label = abscissa(output, domain, _entries(indices))
    for key, shares in indices.total.items():
        ax.plot(x, shares.ravel(), label=literal(key))
    name_axes(ax, x_label, "total index", output.name)
    legend(ax)
    return figure
