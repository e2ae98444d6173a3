"""`sutura study` and `sutura design`."""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import pandas as pd

from sutura import ranks
from sutura.cli.printing import print_table
from sutura.errors import RunFailed, Undelivered
from sutura.io.spreadsheets import to_csv
from sutura.study.analyses import ANALYSES
from sutura.study.analyses.base import Analysis, Summary
from sutura.study.analyses.overview import Overview
from sutura.study.checked_study import Options
from sutura.study.folder import Study
from sutura.study.runs.shares import Share
from sutura.study.runs_only import make_study_runs
from sutura.study.study_file import read_plan
from sutura.study.workflow import run_study


def study(source: str, folder: Path | None, workers: int | None, options: Options) -> None:
    """Run a study, and print its main findings."""
    try:
        with redirect_stdout(sys.stderr):  # What a user's file prints on import is not Sutura's.
            finished = run_study(
                source,
                folder,
                workers=workers,
                retry_failed=options.retry_failed,
                seed=options.seed,
            )
    except Undelivered as error:
        if error.rest_in:
            _print_study(Study(error.rest_in))
        raise
    _print_study(finished)


def make_runs(
    source: str, folder: Path | None, workers: int | None, options: Options, share: str | None
) -> None:
    """Make a study's runs, or one share of them, and say what is left to do."""
    part = None if share is None else Share.read(share)
    with redirect_stdout(sys.stderr):
        tally = make_study_runs(source, folder, workers, options, part)

    if _is_first_rank():
        print(f"{tally.done:,} runs done ({tally.reused:,} reused), {tally.failed:,} failed.")
        if tally.failed:
            print(f"The first failure: {tally.first_failure}")
    # A small share may hold nothing but failures by chance.
    if part is None and not tally.done:
        raise RunFailed("every run failed. Failed runs are tried again only with --retry-failed.")
    if _is_first_rank():
        option = "--runs-only" if part is None else "--share, once every share is made"
        print(f"They are in {tally.folder}. For the report, repeat the command without {option}.")


def _is_first_rank() -> bool:
    comm = ranks.world()
    return comm is None or comm.rank == 0


def _print_study(finished: Study) -> None:
    if not _is_first_rank():
        return
    _print_findings(finished.summary)
    # The first reason is printed as the command's error.
    for reason in list(finished.summary.get("errors", {}).values())[1:]:
        print(f"Not delivered: {reason}", end="\n\n")
    print(f"Report: {finished.folder / 'report.html'}")
    explorer = finished.folder / "explorer.html"
    if explorer.exists():
        print(f"Explorer: {explorer}")


def print_design(source: str) -> None:
    """Print the inputs of a study's runs as CSV."""
    with redirect_stdout(sys.stderr):
        plan = read_plan(source, design_only=True)
    frame = pd.DataFrame([{name: run.values[name] for name in plan.inputs} for run in plan.runs])
    if not plan.spec.source:  # Then only the headings can carry the units.
        frame.columns = [plan.model.parameter(name).label for name in frame.columns]
    frame.insert(0, "run", range(len(frame)), allow_duplicates=True)
    sys.stdout.buffer.write(to_csv(frame).encode())


def _print_findings(summary: Summary) -> None:
    """Each analysis's text and tables, with a blank line after each that is not empty."""
    analyses: list[type[Analysis]] = [Overview, *ANALYSES]
    for analysis in sorted(analyses, key=lambda kind: kind.terminal_rank):
        for block in analysis.for_terminal(summary):
            if isinstance(block, str):
                if block:
                    print(block, end="\n\n")
            elif block.rows:
                print_table(block.header, block.rows)
                print()
