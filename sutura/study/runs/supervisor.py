"""Runs in supervised processes, so that a crash or a hang costs one run and nothing more.

`supervised_run` is the function that every executor is given. Wherever it lands, in a thread, on an
MPI rank or on a Dask worker, it hands the run to a child process that it keeps for the next.
"""

import signal
import threading
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sutura.errors import RunFailed
from sutura.study.runs.processes import Child, ChildDied
from sutura.study.runs.tasks import IDLE_STATUS, Job, ModelToLoad, Outcome, Task

# Exit statuses that need not be the run's fault. That of a signal is its number, negated.
_STOPPED_FROM_OUTSIDE = (
    -signal.SIGKILL,
    -signal.SIGTERM,
    -signal.SIGINT,
    -signal.SIGHUP,
    IDLE_STATUS,
)


class _DiedWhileLoading(ChildDied):
    """No run is to blame."""


class Worker(Child):
    """A child process that makes one job's runs, one at a time. Its side is in `worker.py`.

    It begins to load its model at once.
    """

    def __init__(self, to_load: ModelToLoad) -> None:
        super().__init__("sutura.study.runs.worker")
        self.to_load = to_load
        self.busy = True
        self._has_job = False
        self.tell(to_load)

    def run(self, job: Job, task: Task) -> Outcome:
        """Make one run. The timeout does not count the loading of the model, before the first."""
        if not self._has_job:
            try:
                error = self.ask(job)
            except ChildDied as death:
                raise _DiedWhileLoading(death.status) from None
            if error is not None:
                raise error
            self._has_job = True
        return self.ask(task, job.timeout)


# This process's workers by their job's token, and the tokens of the jobs that are over
_workers: dict[str, list[Worker]] = defaultdict(list)
_released: set[str] = set()
_unclaimed: list[Worker] = []  # Started ahead of any job
_lock = threading.Lock()


@contextmanager
def loading_ahead(name: str, folder: Path, count: int) -> Iterator[None]:
    """Start workers on an installed model, for a job within the block to take."""
    try:
        for _ in range(count):
            _unclaimed.append(Worker(ModelToLoad(name, folder)))
        yield
    finally:
        while _unclaimed:
            _unclaimed.pop().stop()


def supervised_run(job: Job, task: Task) -> Outcome:
    """Make one run. Raises only if no run could succeed, as when the model cannot be loaded."""
    start = time.perf_counter()
    try:
        return _run_with_second_try(job, task)
    except TimeoutError:
        reason = f"it passed the timeout of {job.timeout:g} s."
    except _DiedWhileLoading as death:
        raise RunFailed(f"while loading the model, {death}") from None
    except ChildDied as death:
        reason = str(death)
    return Outcome(time.perf_counter() - start, reason)


def _run_with_second_try(job: Job, task: Task) -> Outcome:
    """A scheduler that ends a job may reach the worker first, and that must not fail the run."""
    try:
        return _run_once(job, task)
    except ChildDied as death:
        if death.status not in _STOPPED_FROM_OUTSIDE:
            raise
        return _run_once(job, task)


def _run_once(job: Job, task: Task) -> Outcome:
    worker = _take_worker(job)
    try:
        outcome = worker.run(job, task)
    except BaseException:
        _discard(worker, job)
        raise
    worker.busy = False
    return outcome


def release(token: str) -> None:
    """Stop this process's workers for a job, and start no more."""
    with _lock:
        _released.add(token)
        stopping = _workers.pop(token, [])
    for worker in stopping:
        worker.stop()


def _take_worker(job: Job) -> Worker:
    """An idle worker of this job, or else one that was started ahead, or else a new one."""
    with _lock:
        if job.token in _released:
            raise RunFailed("the study has stopped.")
        for worker in _workers[job.token]:
            if not worker.busy:
                worker.busy = True
                return worker
        if _unclaimed and _unclaimed[-1].to_load == job.to_load:
            worker = _unclaimed.pop()
        else:
            worker = Worker(job.to_load)
        _workers[job.token].append(worker)
        return worker


def _discard(worker: Worker, job: Job) -> None:
    worker.stop()
    with _lock:
        workers = _workers.get(job.token, [])
        if worker in workers:
            workers.remove(worker)
