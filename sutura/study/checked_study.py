"""A study that has been read and checked, and is ready for its runs to be made."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Self

from sutura.study.analyses.base import Analysis
from sutura.study.checks import check_outputs, check_study
from sutura.study.products import Products
from sutura.study.runs.executors import Executors
from sutura.study.runs.ledger import Ledger, Run
from sutura.study.runs.runner import Runner
from sutura.study.runs.shares import join_shares
from sutura.study.runs.tasks import WORKPLACE, Job
from sutura.study.spec.plan import Plan
from sutura.study.study_file import Source, analyses_of, read_plan
from sutura.study.study_runs import StudyRuns


@dataclass(frozen=True)
class Options:
    """What a command adds to the study file. `run_study` describes each."""

    retry_failed: bool
    progress: bool
    seed: int | None


@dataclass(frozen=True)
class CheckedStudy:
    """The plan and the analyses of a study, and the folder for its results."""

    plan: Plan
    analyses: Sequence[Analysis]
    folder: Path
    options: Options

    @classmethod
    def read(cls, source: Source, folder: str | PathLike[str] | None, options: Options) -> Self:
        """Raises `InputError` for anything that is known to be wrong before a run is made."""
        plan = read_plan(source, seed=options.seed)
        analyses = analyses_of(plan)
        check_study(plan, analyses)
        if folder is None:
            folder = Path(plan.name).stem
        return cls(plan, analyses, Path(folder), options)

    @contextmanager
    def with_runs_made(self, executors: Executors) -> Iterator[tuple[Products, StudyRuns]]:
        """Make the design's runs. The folder stays held, and the workers stay for further runs."""
        products = Products(self.folder, self.plan)
        with products.claim(self.analyses):
            ledger = Ledger(self.folder, create=True)
            self._warn_of_unused(join_shares(ledger, self.plan.folder))
            if not products.holds_results:
                products.clear()

            with self.runner(ledger, executors) as runner:
                runs = StudyRuns.make(self.plan, runner, on_show=not products.holds_results)
                if runs.on_show:
                    products.write_table(runs)
                yield products, runs

    def _warn_of_unused(self, shared_keys: set[str]) -> None:
        unused = shared_keys - {run.key for run in self.plan.runs}
        if unused:
            logging.getLogger("sutura").warning(
                "The shares hold %d runs that this study does not ask for. They are kept. Were "
                "they made with another --seed, or another study file?",
                len(unused),
            )

    def runner(self, ledger: Ledger, executors: Executors) -> Runner:
        """It stops after the first run if that lacks an output that the analyses need."""
        plan = self.plan

        def check_first_run(run: Run) -> None:
            check_outputs(plan, self.analyses, ledger.declarations(run))

        job = Job(
            source=plan.spec.source or "",
            version=plan.model.version,
            folder=plan.folder,
            timeout=plan.spec.sampling.timeout,
            workplace=self.folder.absolute() / WORKPLACE,
        )
        return Runner(
            plan.model,
            job,
            ledger,
            executors,
            retry_failed=self.options.retry_failed,
            progress=self.options.progress,
            inspect=check_first_run,
        )
