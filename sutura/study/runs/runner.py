"""Getting a model's runs: from the ledger if they are there, and otherwise from the workers."""

import copy
import sys
from collections.abc import Callable, Iterable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, Self

import pandas as pd

from sutura.catalogue import ModelSource, load_model
from sutura.errors import InputError, located
from sutura.model import Model
from sutura.study.runs.executors import Executors, coordinate
from sutura.study.runs.imports import EditGuard, set_aside_stale_runs
from sutura.study.runs.keys import Keys
from sutura.study.runs.ledger import Ledger, Run
from sutura.study.runs.progress import progress_of
from sutura.study.runs.sweep import Sweep
from sutura.study.runs.tasks import WORKPLACE, Job, Outcome, Task


def make_runs(
    source: ModelSource,
    rows: Iterable[Mapping[str, Any]] | pd.DataFrame,
    folder: str | PathLike[str],
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    timeout: float | None = None,
    retry_failed: bool = False,
    progress: bool = True,
) -> list[Run]:
    """Run a model once for each row of values, with no study. Returns a `Run` for each row.

    The runs are kept in the folder's ledger, and any that it already holds are reused. A run that
    fails has a `reason`, and the rest go on. The other options are those of `run_study`.

    Args:
        source: An installed model's name, or "file.py:name".
        rows: The parameters of each run, as dicts or a DataFrame. All are checked first.
        timeout: The seconds that one run may take.
    """
    if not isinstance(source, str | dict):
        raise InputError('workers load the model by its name, so give "NAME" or "file.py:name".')
    if timeout is not None and not (isinstance(timeout, Real) and timeout > 0):
        raise InputError("timeout must be a number of seconds, above 0.")
    if isinstance(rows, pd.DataFrame):
        rows = rows.to_dict("records")

    def work(executors: Executors) -> list[Run]:
        home = Path.cwd()
        model = load_model(source, home)
        tasks = []
        for number, row in enumerate(rows, start=1):
            with located(f"row {number}"):
                if not isinstance(row, Mapping):
                    raise InputError(f"it must be a dict of parameters, not {row!r:.60}.")
                tasks.append(Task(model.settle(row)))
        keys = list(map(Keys(model, home), tasks))

        Path(folder).mkdir(parents=True, exist_ok=True)
        ledger = Ledger(Path(folder), create=True)
        job = Job(source, model.version, home, timeout, Path(folder).absolute() / WORKPLACE)
        with Runner(
            model, job, ledger, executors, retry_failed=retry_failed, progress=progress
        ) as runner:
            finished = runner.run(dict(zip(keys, tasks, strict=True)), "Solving")
        return [finished[key] for key in keys]

    return coordinate(work, workers, executor)


class Runner:
    """Makes one model's runs, batch after batch. On leaving its context, it stops the workers.

    Args:
        retry_failed: Make again the runs that the ledger holds as failed.
        progress: Show a bar for each batch.
        inspect: Is shown the first run that succeeds, and may raise to stop the rest early.

    Attributes:
        reused: The keys of the runs that had succeeded before this runner began.
    """

    def __init__(
        self,
        model: Model,
        job: Job,
        ledger: Ledger,
        executors: Executors,
        *,
        retry_failed: bool = False,
        progress: bool = False,
        inspect: Callable[[Run], None] | None = None,
    ) -> None:
        self.ledger = ledger
        self._model = copy.copy(model)
        self._model.workplace = job.workplace
        self._job = job
        self._executors = executors
        self._progress = progress
        self._inspect = inspect
        self._edit_guard = EditGuard()

        set_aside_stale_runs(ledger, job.folder)
        statuses = ledger.statuses()
        self.reused = {key for key, status in statuses.items() if status == "done"}
        self._finished = set(self.reused if retry_failed else statuses)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._executors.stop(self._job)

    def run(self, tasks: Mapping[str, Task], title: str) -> dict[str, Run]:
        """The finished run of each task, by key. Only those that the ledger lacks are made."""
        self._inspect_first(key for key in tasks if key in self.reused)
        missing = {key: task for key, task in tasks.items() if key not in self._finished}
        if missing:
            done = len(tasks) - len(missing)
            with progress_of(title, len(tasks), done, shown=self._progress) as advance:

                def commit(outcomes: Mapping[str, Outcome]) -> None:
                    self.record(tasks, outcomes)
                    for imports in {outcome.imports for outcome in outcomes.values()}:
                        self._edit_guard.check(imports)
                    self._inspect_first(key for key in outcomes if not outcomes[key].failed)
                    advance(len(outcomes))

                Sweep(self._job, self._grouped_by_mesh(missing), commit).run(self._executors.pools)
        return self.ledger.runs(tasks)

    def announce(self, step: str) -> None:
        """Say what the study does between its batches, unless progress is hidden."""
        if self._progress:
            print(step, file=sys.stderr, flush=True)

    def record(self, tasks: Mapping[str, Task], outcomes: Mapping[str, Outcome]) -> None:
        """Commit some of the tasks' outcomes, whether they were made here or elsewhere."""
        self.ledger.record(
            (key, tasks[key].values, self._with_leftovers(outcome, tasks[key]))
            for key, outcome in outcomes.items()
        )
        self._finished.update(outcomes)

    def _with_leftovers(self, outcome: Outcome, task: Task) -> Outcome:
        """A failure says where its files are, even if its worker was killed."""
        folder = self._model.leftovers(task.values) if outcome.failed else None
        if not (folder and folder.exists()):
            return outcome
        return replace(outcome, reason=f"{outcome.reason} (See {WORKPLACE}/{folder.name}.)")

    def _grouped_by_mesh(self, tasks: Mapping[str, Task]) -> dict[str, Task]:
        """The same tasks, with those that share a mesh together, so that workers seldom remesh."""
        parameters = self._model.parameters
        remeshing = [name for name, parameter in parameters.items() if parameter.remeshes]

        def mesh_of(key: str) -> list[str]:
            return [str(tasks[key].values.get(name)) for name in remeshing]

        return {key: tasks[key] for key in sorted(tasks, key=mesh_of)}

    def _inspect_first(self, succeeded: Iterable[str]) -> None:
        if self._inspect is None:
            return
        key = next(iter(succeeded), None)
        if key is not None:
            inspect = self._inspect
            self._inspect = None
            inspect(self.ledger.runs([key])[key])
