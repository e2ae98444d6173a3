"""The files in a study folder that are derived from its ledger, and so can be made again.

Those of the last study stay, whole, until a new one has results to put in their place.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from sutura.io.folders import OutputFolder
from sutura.io.spreadsheets import to_csv
from sutura.parameters import Values
from sutura.report.document import Report, Section, write_report
from sutura.report.explorer import render_explorer
from sutura.report.figure_files import Renderer
from sutura.report.summary import summary_json
from sutura.study.analyses import ANALYSES
from sutura.study.analyses.base import Analysis, Evidence, Summary
from sutura.study.folder import table_of
from sutura.study.runs import ledger
from sutura.study.runs.ledger import Ledger
from sutura.study.runs.shares import held
from sutura.study.spec.plan import Plan
from sutura.study.study_runs import StudyRuns
from sutura.study.training.trained import Trained
from sutura.surrogates import storage

_TABLE = "runs.csv"
_SUMMARY = "summary.json"
_EXPLORER = "explorer.html"
_SHAPE_VARIANCE = 0.9995  # Of a displacement, that the explorer needs to draw a mesh deformed
_OF_EVERY_STUDY = (_TABLE, _SUMMARY, "report.html", _EXPLORER, *storage.FILES)


class Products:
    """The products of one study, in its folder."""

    def __init__(self, folder: Path, plan: Plan) -> None:
        self.folder = folder
        self._output = OutputFolder(folder, "study", plan.reads)
        self._plan = plan

    @contextmanager
    def claim(self, analyses: Sequence[Analysis]) -> Iterator[None]:
        """Hold the folder against other processes, and check that no user's file is in the way."""
        names = _names_written(analyses)
        # Of a folder that is new to Sutura, a refusal leaves no trace.
        self._output.check([] if (self.folder / ledger.FILE).exists() else names)
        self.folder.mkdir(parents=True, exist_ok=True)
        with held(self.folder, f"another process is running a study in {self.folder}."):
            self._adopt_unrecorded()
            self._output.check(names)
            yield

    @property
    def holds_results(self) -> bool:
        """Whether an earlier study here finished, with runs that it could analyse."""
        summary = self._last_summary()
        return bool(summary) and not {"runs", "learn"} & set(summary.get("errors", ()))

    def clear(self) -> None:
        """Remove what an unfinished or failed study left, so that it cannot pass for this one's."""
        self._output.clear()

    def write_table(self, runs: StudyRuns) -> None:
        """Show the runs so far, in a folder that has no results to keep."""
        with self._output.staging() as staging:
            _write_table(staging, runs)

    def publish(
        self,
        evidence: Evidence,
        summaries: Sequence[Summary],
        sections: Sequence[Section],
        files: Mapping[str, str],
        shown_first: Values,
        renderer: Renderer,
    ) -> None:
        """Replace the folder's products. One that has a summary is finished.

        Args:
            shown_first: The inputs at which the report's link opens the explorer.
            renderer: It may have begun on the sections' figures.
        """
        plan = self._plan
        with self._output.staging(last=_SUMMARY) as staging:
            _write_table(staging, evidence.runs)
            explorer = ""
            if evidence.trained:
                storage.save_surrogate(evidence.surrogate, staging)
                (staging / _EXPLORER).write_bytes(_explorer_of(evidence, evidence.trained).encode())
                explorer = f"{_EXPLORER}#{urlencode(shown_first)}"
            for name, text in files.items():
                (staging / name).write_bytes(text.encode())
            report = Report(plan.title, sections, _meanings(evidence), explorer)
            figures = write_report(staging, report, renderer)
            summary = summary_json([*summaries, {"figures": figures}])
            (staging / _SUMMARY).write_bytes(summary.encode())
        evidence.runs.record_design()

    def _adopt_unrecorded(self) -> None:
        """A folder from release 0.1.0, or copied without its hidden files, has no record."""
        # A ledger alone does not show a study, since `make_runs` keeps one too.
        description = Ledger(self.folder, create=True).description()
        if description and not self._output.has_record:
            analyses = [kind for kind in ANALYSES if kind.section in description["study"]]
            figures = [f"figures/{name}" for name in self._last_summary().get("figures", ())]
            self._output.adopt([*_names_written(analyses), *figures])
        # No one edits a surrogate, and running the study again is the cure for a damaged one.
        self._output.adopt(name for name in storage.FILES if name in self._output.record())

    def _last_summary(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads((self.folder / _SUMMARY).read_bytes()))
        return {}


def _meanings(evidence: Evidence) -> dict[str, str]:
    plan = evidence.plan
    meanings = {name: plan.model.parameter(name).meaning for name in plan.inputs}
    if evidence.runs.any_done:
        meanings |= {name: output.meaning for name, output in evidence.outputs.items()}
    return meanings


def _explorer_of(evidence: Evidence, trained: Trained) -> str:
    plan = evidence.plan
    surrogate = trained.surrogate
    markings = None
    displacement = None
    if any(output.kind == "field" for output in surrogate.outputs.values()):
        markings = plan.model.markings(surrogate.domain, surrogate.fixed)
    if markings and markings.displacement:
        displacement = surrogate.predictors.get(markings.displacement)
        if displacement is None:
            output = evidence.outputs[markings.displacement]
            displacement = trained.fitter.fit(output, _SHAPE_VARIANCE).predictor
    trained_on = evidence.runs.inputs_of(trained.fitter.training)
    return render_explorer(
        plan.title, surrogate, trained_on, plan.model.caveats, markings, displacement
    )


def _names_written(analyses: Sequence[Analysis | type[Analysis]]) -> list[str]:
    return [*_OF_EVERY_STUDY, *(name for analysis in analyses for name in analysis.writes)]


def _write_table(folder: Path, runs: StudyRuns) -> None:
    table = table_of(runs.ledger, runs.design, inputs=list(runs.plan.spec.inputs))
    (folder / _TABLE).write_bytes(to_csv(table).encode())
