"""One batch of runs in flight: hand them to executors, and commit each as it comes back."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from queue import SimpleQueue

from sutura.errors import InputError, RunFailed, explain
from sutura.study.runs.executors import Pool
from sutura.study.runs.supervisor import supervised_run
from sutura.study.runs.tasks import Job, Outcome, Task

_RUNS_PER_WORKER = 2  # One in progress and one waiting, so that no worker idles during a commit


@dataclass(frozen=True)
class _Underway:
    """A run that has been handed to a pool."""

    key: str
    pool: Pool


class Sweep:
    """Makes the given tasks, in their order as far as the workers allow.

    Args:
        tasks: By key.
        commit: Is given the outcomes, by key, as soon as they arrive. It may raise to stop early.
    """

    def __init__(
        self, job: Job, tasks: Mapping[str, Task], commit: Callable[[Mapping[str, Outcome]], None]
    ) -> None:
        self._job = job
        self._tasks = tasks
        self._commit = commit
        self._waiting = deque(tasks)
        self._stored_layout = ""  # A mesh can be half of an outcome, and most runs share theirs.
        self._underway: dict[Future[Outcome], _Underway] = {}
        self._arrivals: SimpleQueue[Future[Outcome]] = SimpleQueue()

    def run(self, pools: Sequence[Pool]) -> None:
        """Return when every outcome is committed."""
        try:
            self._fill(pools)
            while self._underway:
                arrived = self._wait_for_arrivals()
                self._commit_outcomes(arrived)
                for future in arrived:
                    _raise_if_broken(future)
                    self._submit_next(self._underway.pop(future).pool)
        except KeyboardInterrupt:
            self._commit_outcomes([future for future in self._underway if future.done()])
            raise
        finally:
            for future in self._underway:
                future.cancel()

    def _fill(self, pools: Sequence[Pool]) -> None:
        """Every worker gets its first run before any gets a second."""
        for _ in range(_RUNS_PER_WORKER):
            for pool in pools:
                for _ in range(pool.workers):
                    self._submit_next(pool)

    def _submit_next(self, pool: Pool) -> None:
        if self._waiting:
            key = self._waiting.popleft()
            task = replace(self._tasks[key], stored_layout=self._stored_layout)
            future = pool.executor.submit(supervised_run, self._job, task)
            self._underway[future] = _Underway(key, pool)
            future.add_done_callback(self._arrivals.put)

    def _wait_for_arrivals(self) -> list[Future[Outcome]]:
        """The next run to finish, and any others that have, so that one commit serves them all."""
        arrived = [self._arrivals.get()]
        while not self._arrivals.empty():
            arrived.append(self._arrivals.get())
        return arrived

    def _commit_outcomes(self, futures: Sequence[Future[Outcome]]) -> None:
        outcomes = {
            self._underway[future].key: future.result()
            for future in futures
            if not future.cancelled() and future.exception() is None
        }
        self._commit(outcomes)
        for outcome in outcomes.values():
            if outcome.layout is not None:
                self._stored_layout = outcome.layout.digest


def _raise_if_broken(future: Future[Outcome]) -> None:
    """A run that fails still has an outcome. A future without one means that no run can succeed."""
    if future.cancelled():
        raise RunFailed("the executor cancelled a run.")
    error = future.exception()
    if isinstance(error, InputError | RunFailed):
        raise error
    if error is not None:
        message = f"the executor failed: {explain(error)}. Finished runs are kept."
        raise RunFailed(message) from error
