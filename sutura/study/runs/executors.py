"""Where runs are made: on this machine's cores, on MPI ranks, or on an executor of the user's."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from joblib import cpu_count

from sutura import ranks
from sutura.errors import InputError
from sutura.study.runs.rank_pool import lead_or_serve
from sutura.study.runs.side_work import SideWork
from sutura.study.runs.supervisor import release
from sutura.study.runs.tasks import Job

T = TypeVar("T")


@dataclass(frozen=True)
class Pool:
    """An executor, and how many runs it makes at once."""

    executor: Executor
    workers: int


class Executors:
    """The pools that make a job's runs.

    Args:
        local_workers: How many worker processes to keep on this machine. A thread waits on each.
        borrowed: Pools that someone else started, and will shut down.
        side_work: Puts the same cores to other uses, if there is more than one.
    """

    def __init__(
        self, local_workers: int, borrowed: Sequence[Pool] = (), side_work: SideWork | None = None
    ) -> None:
        self.side_work = side_work
        self._borrowed = borrowed
        self._threads = ThreadPoolExecutor(max(local_workers, 1))
        self.pools = [*borrowed, Pool(self._threads, local_workers)]

    def stop(self, job: Job) -> None:
        """Stop the job's worker processes, wherever they are."""
        release(job.token)
        self._threads.shutdown(cancel_futures=True)
        for pool in self._borrowed:
            # An executor cannot be told to do something on each of its workers, so ask twice as
            # often as it has them. A worker process that is missed leaves when it has been idle.
            with suppress(Exception):  # A broken executor has no workers left to stop.
                for _ in range(2 * pool.workers):
                    pool.executor.submit(release, job.token)


def coordinate(work: Callable[[Executors], T], workers: int | None, executor: Executor | None) -> T:
    """Call `work` with the executors at hand, and return what it returns.

    Under an MPI launcher only rank 0 calls it, while the other ranks make its runs.
    """
    if workers is not None and workers < 1:
        raise InputError("the number of workers must be at least 1.")
    workers = workers or cpu_count()

    if executor is not None:
        return work(Executors(local_workers=0, borrowed=[Pool(executor, workers)]))

    comm = ranks.world()
    if comm is None:
        if workers == 1:
            return work(Executors(local_workers=1))
        with SideWork(spare_cores=workers - 1) as side_work:
            return work(Executors(local_workers=workers, side_work=side_work))

    def lead(other_ranks: Executor) -> T:
        pool = Pool(other_ranks, comm.size - 1)
        with SideWork(pool.workers, other_ranks) as side_work:
            return work(Executors(local_workers=1, borrowed=[pool], side_work=side_work))

    return lead_or_serve(comm, lead)
