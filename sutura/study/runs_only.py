"""A study's runs without its analyses, all of them or one share.

The runs can keep many cores busy, and the analyses only a few. On a cluster they are separate jobs.
"""

from collections.abc import Collection
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from sutura.errors import InputError
from sutura.study.checked_study import CheckedStudy, Options
from sutura.study.runs.executors import Executors, coordinate
from sutura.study.runs.imports import stale_keys
from sutura.study.runs.ledger import FILE, Ledger, Run
from sutura.study.runs.shares import Share
from sutura.study.study_file import Source


@dataclass(frozen=True)
class Tally:
    """How the runs went.

    Attributes:
        reused: How many of those that are done had been made before.
        first_failure: Why the first run that failed did so. Empty if none did.
    """

    folder: Path
    done: int
    reused: int
    failed: int
    first_failure: str

    @classmethod
    def of(cls, folder: Path, runs: Collection[Run], reused_keys: Collection[str]) -> Self:
        reasons = [run.reason for run in runs if not run.done]
        return cls(
            folder,
            done=len(runs) - len(reasons),
            reused=sum(run.key in reused_keys for run in runs),
            failed=len(reasons),
            first_failure=reasons[0] if reasons else "",
        )


def make_study_runs(
    source: Source,
    folder: str | PathLike[str] | None,
    workers: int | None,
    options: Options,
    share: Share | None = None,
) -> Tally:
    """Make the runs of a study's design, or of one share of it, for `run_study` to find."""

    def make(executors: Executors) -> Tally:
        study = CheckedStudy.read(source, folder, options)
        if study.plan.spec.data:
            raise InputError("a study of [data] makes no runs, so it needs only one small job.")
        if share is not None:
            return _make_share(study, share, executors)
        with study.with_runs_made(executors) as (_, runs):
            return Tally.of(study.folder, runs.finished.values(), runs.runner.reused)

    return coordinate(make, workers, executor=None)


def _make_share(study: CheckedStudy, share: Share, executors: Executors) -> Tally:
    tasks = share.of({run.key: run.task for run in study.plan.runs})
    with share.ledger_in(study.folder) as ledger, study.runner(ledger, executors) as runner:
        joined = _already_joined(study, tasks)
        missing = {key: task for key, task in tasks.items() if key not in joined}
        made = runner.run(missing, f"Solving share {share}")
        reused = runner.reused | {key for key, run in joined.items() if run.done}
    return Tally.of(study.folder, [*joined.values(), *made.values()], reused)


def _already_joined(study: CheckedStudy, keys: Collection[str]) -> dict[str, Run]:
    """Those of the runs that the study's own ledger has, and that need not be made again."""
    if not (study.folder / FILE).exists():
        return {}
    ledger = Ledger(study.folder, create=True)
    stale = stale_keys(ledger, study.plan.folder)
    found = ledger.runs(key for key in keys if key not in stale)
    return {key: run for key, run in found.items() if run.done or not study.options.retry_failed}
