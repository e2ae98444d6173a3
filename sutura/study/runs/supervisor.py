"""Runs in supervised processes, so that a crash or a hang costs one run and nothing more.

`supervised_run` is the function that every executor is given. Wherever it lands, in a thread, on an
MPI rank or on a Dask worker, it hands the run to a child process that it keeps for the next.
"""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections import defaultdict
from multiprocessing import Pipe
from typing import Any

from sutura.errors import RunFailed
from sutura.study.runs.processes import kill_descendants
from sutura.study.runs.tasks import IDLE_STATUS, Job, Outcome, Task

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)
# With these variables, a child's MPI would try to join the launcher's job, and hang.
_LAUNCHER_PREFIXES = ("PMI_", "PMIX_", "OMPI_", "HYDRA_", "HYDI_", "MPIR_", "MPI_LOCAL")
# Exit statuses that need not be the run's fault. That of a signal is its number, negated.
_STOPPED_FROM_OUTSIDE = (
    -signal.SIGKILL,
    -signal.SIGTERM,
    -signal.SIGINT,
    -signal.SIGHUP,
    IDLE_STATUS,
)


class _WorkerDied(Exception):
    def __init__(self, status: int, while_loading: bool) -> None:
        self.status = status
        self.while_loading = while_loading
        how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        super().__init__(f"the worker process crashed ({how}).")


class Worker:
    """A child process that makes one job's runs, one at a time. Its side is in `worker.py`."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.busy = True
        self._loaded = False
        self._stopping = threading.Lock()
        self._channel, their_channel = Pipe()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        with their_channel, their_lifeline:
            descriptors = their_channel.fileno(), their_lifeline.fileno()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", "sutura.study.runs.worker", *map(str, descriptors)],
                pass_fds=descriptors,
                env=_worker_environment(),
                stdin=subprocess.DEVNULL,
                stdout=2,  # To standard error: what a model prints is no part of Sutura's output.
                start_new_session=True,
            )

    def run(self, task: Task) -> Outcome:
        """Make one run. Before the first, load the model, which the timeout does not count."""
        if not self._loaded:
            error = self._ask(self.job, timeout=None)
            if error is not None:
                raise error
            self._loaded = True
        return self._ask(task, self.job.timeout)

    def stop(self) -> None:
        """Kill the process, and any that its model has started."""
        # When a study is interrupted, the thread that waits on this worker stops it too.
        with self._stopping:
            if self.process.returncode is None:
                kill_descendants(self.process.pid)
                with contextlib.suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            self._lifeline.close()

    def _ask(self, message: Any, timeout: float | None) -> Any:
        try:
            self._channel.send(message)
            if not self._channel.poll(timeout):
                raise TimeoutError
            return self._channel.recv()
        except (EOFError, ConnectionError):
            raise _WorkerDied(self.process.wait(), while_loading=not self._loaded) from None


def _worker_environment() -> dict[str, str]:
    """This process's environment, with one thread and no sign of an MPI launcher."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_LAUNCHER_PREFIXES)
    }
    return environment | dict.fromkeys(_THREAD_VARIABLES, "1")


# This process's workers by their job's token, and the tokens of the jobs that are over
_workers: dict[str, list[Worker]] = defaultdict(list)
_released: set[str] = set()
_lock = threading.Lock()


def supervised_run(job: Job, task: Task) -> Outcome:
    """Make one run. Raises only if no run could succeed, as when the model cannot be loaded."""
    start = time.perf_counter()
    try:
        return _run_with_second_try(job, task)
    except TimeoutError:
        reason = f"it passed the timeout of {job.timeout:g} s."
    except _WorkerDied as death:
        if death.while_loading:
            raise RunFailed(f"while loading the model, {death}") from None
        reason = str(death)
    return Outcome(time.perf_counter() - start, reason)


def _run_with_second_try(job: Job, task: Task) -> Outcome:
    """A scheduler that ends a job may reach the worker first, and that must not fail the run."""
    try:
        return _run_once(job, task)
    except _WorkerDied as death:
        if death.status not in _STOPPED_FROM_OUTSIDE:
            raise
        return _run_once(job, task)


def _run_once(job: Job, task: Task) -> Outcome:
    worker = _take_worker(job)
    try:
        outcome = worker.run(task)
    except BaseException:
        _discard(worker)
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
    """An idle worker of this job, or else a new one."""
    with _lock:
        if job.token in _released:
            raise RunFailed("the study has stopped.")
        for worker in _workers[job.token]:
            if not worker.busy:
                worker.busy = True
                return worker
        worker = Worker(job)
        _workers[job.token].append(worker)
        return worker


def _discard(worker: Worker) -> None:
    worker.stop()
    with _lock:
        workers = _workers.get(worker.job.token, [])
        if worker in workers:
            workers.remove(worker)
