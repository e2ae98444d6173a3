"""A study from start to end: plan and check, make the runs, train, analyse, publish."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path

from sutura.errors import InputError, RunFailed, Undelivered, explain
from sutura.report.document import Section
from sutura.report.figure_files import Renderer
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.analyses.handover import Note, Recommendation
from sutura.study.analyses.overview import Overview
from sutura.study.checked_study import CheckedStudy, Options
from sutura.study.checks import check_outputs
from sutura.study.folder import Study
from sutura.study.products import Products
from sutura.study.runs.executors import Executors, coordinate
from sutura.study.study_file import Source
from sutura.study.study_runs import StudyRuns
from sutura.study.training.learning import learn
from sutura.study.training.requirements import WantedOutputs

_RUNS_WORTH_GETTING_READY = 50  # A smaller study may be over before a further process has started.


def run_study(
    source: Source,
    folder: str | PathLike[str] | None = None,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    retry_failed: bool = False,
    progress: bool = True,
    seed: int | None = None,
) -> Study:
    """Sample, solve, fit, analyse and report. Runs that the folder already holds are reused.

    Under an MPI launcher every rank must make this call, and each rank is one worker.

    Args:
        source: A study file, the name of a shipped example, or a study file's content as a dict.
        folder: By default, the study's name, in the working directory.
        workers: How many runs to make at once; by default, one for each core here. With an
            `executor`, say how many workers it has.
        executor: Makes the runs in place of this machine's cores. Its workers need Sutura, and
            the study's files under the same paths.
        retry_failed: Try again the runs that failed before.
        seed: In place of the one in `[sampling]`.
    """

    def conduct(executors: Executors) -> Path:
        """The whole study, in the one process that coordinates it. Returns its folder."""
        study = CheckedStudy.read(source, folder, Options(retry_failed, progress, seed))
        renderer = Renderer(executors.side_work)
        if len(study.plan.runs) >= _RUNS_WORTH_GETTING_READY:
            renderer.get_ready()
        with study.with_runs_made(executors) as (products, runs):
            _analyse(products, runs, study.analyses, renderer)
        return study.folder

    return Study(coordinate(conduct, workers, executor))


@dataclass
class _Draft:
    """The summary and the report as they grow, and what went wrong on the way."""

    renderer: Renderer
    summaries: list[Summary] = field(default_factory=list)
    sections: list[Section] = field(default_factory=list)
    files: dict[str, str] = field(default_factory=dict)
    passed_on: list[object] = field(default_factory=list)
    problems: list[Exception] = field(default_factory=list)

    def add(self, analysis: Analysis, evidence: Evidence) -> None:
        """Run an analysis. Its finding is kept even if it withholds a part, but not if it fails."""
        if analysis.section:
            evidence.runs.runner.announce(f"Working on [{analysis.section}]")
        with self.surviving_failure_of(analysis.name):
            finding = analysis.run(evidence, Earlier(tuple(self.passed_on)))
            if finding is not None:
                summary = finding.summary()
                sections = finding.sections()
                self.files |= _declared_files(analysis, finding)
                self.summaries.append(summary)
                self.sections += sections
                for section in sections:
                    for picture in section.pictures:
                        self.renderer.begin(picture.figure)
                self.passed_on += [*finding.passes_on(), *_notes_on_left_out(analysis, evidence)]
                if reasons := finding.withheld():
                    raise RunFailed(" Also, ".join(dict.fromkeys(reasons)))

    def extend(self, other: "_Draft") -> None:
        """Put at the end what another draft holds."""
        self.summaries += other.summaries
        self.sections += other.sections
        self.files |= other.files
        self.passed_on += other.passed_on
        self.problems += other.problems

    @contextmanager
    def surviving_failure_of(self, step: str) -> Iterator[None]:
        """If the block fails, note why and go on: the rest is still worth its report."""
        try:
            yield
        except Exception as error:  # Even a bug, such as one in a plug-in's picture or advice
            self.problems.append(error)
            self.summaries.append({"errors": {step: explain(error)}})
            lead = f"Part of the study could not be done: {explain(error)}"
            self.sections.append(Section("Not delivered", lead=lead, rank=0))


def _notes_on_left_out(analysis: Analysis, evidence: Evidence) -> list[Note]:
    names = analysis.left_out(evidence)
    if not names:
        return []
    return [
        Note(
            f"[{analysis.section}] studies single numbers unless it is told otherwise, and so "
            f"left out {', '.join(names)}. To study an array, name it in that section's `outputs`."
        )
    ]


def _declared_files(analysis: Analysis, finding: Finding) -> Mapping[str, str]:
    """A file that is not declared would escape the check that nothing is overwritten."""
    files = finding.files()
    for name in files:
        if name not in analysis.writes:
            raise RunFailed(f"{type(analysis).__name__} must list {name} in its `writes`.")
    return files


def _analyse(
    products: Products, runs: StudyRuns, analyses: Sequence[Analysis], renderer: Renderer
) -> None:
    """Train, run each analysis and publish. Only then raise the first failure, if there was one."""
    draft = _Draft(renderer)
    evidence = Evidence(runs)
    with draft.surviving_failure_of("runs"):
        _require_a_success(runs)
    if not draft.problems:
        with draft.surviving_failure_of("learn"):
            for latest in learn(runs, wanted_outputs(runs, analyses)):
                evidence = Evidence(latest.runs, latest.trained, latest.history)
    if draft.problems and products.holds_results:
        reason = explain(draft.problems[0])
        kind = InputError if isinstance(draft.problems[0], InputError) else RunFailed
        raise kind(f"{reason} The earlier results in {products.folder} are kept.")
    if not draft.problems:
        _add_in_order(draft, analyses, evidence)
    draft.add(Overview(), evidence)

    recommendation = Earlier(draft.passed_on).latest(Recommendation)
    shown_first = recommendation.at if recommendation else {}
    products.publish(evidence, draft.summaries, draft.sections, draft.files, shown_first, renderer)
    if draft.problems:
        first = draft.problems[0]
        if isinstance(first, Undelivered):
            first.rest_in = products.folder
        raise first


def _add_in_order(draft: _Draft, analyses: Sequence[Analysis], evidence: Evidence) -> None:
    """Those that stand alone are run first, but they keep their places in the draft."""
    made_first = {}
    for analysis in analyses:
        if analysis.stands_alone:
            made_first[analysis.name] = _Draft(draft.renderer)
            made_first[analysis.name].add(analysis, evidence)
    for analysis in analyses:
        if analysis.stands_alone:
            draft.extend(made_first[analysis.name])
        else:
            draft.add(analysis, evidence)


def _require_a_success(runs: StudyRuns) -> None:
    if not runs.done("design", "validation"):
        first = runs.finished[runs.planned[0].key]
        raise RunFailed(
            f"every run failed. The first: {first.reason} (Failed runs are tried again only with "
            "--retry-failed.)"
        )


def wanted_outputs(runs: StudyRuns, analyses: Sequence[Analysis]) -> WantedOutputs:
    """The outputs that the study file, or any of its analyses, wants a surrogate of."""
    plan = runs.plan
    check_outputs(plan, analyses, runs.outputs)
    needed = []
    for analysis in analyses:
        if analysis.needs_surrogate(plan):
            needed += analysis.outputs_needed(runs.outputs)
    return WantedOutputs.of(plan.spec, runs.outputs, needed)
