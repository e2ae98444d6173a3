"""The other MPI ranks as an executor for rank 0.

A rank that waits in an MPI call keeps its core busy, and each rank shares its core with the worker
that it supervises. So ranks sleep between looks for a message, and enter a blocking call only to
move one. `mpi4py.futures` also sleeps while it sends, which holds up a large result and leaves
rank 0 spinning until the rest arrives.
"""

import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from sutura import ranks
from sutura.errors import RunFailed, explain

T = TypeVar("T")

# Between looks for a message, a rank sleeps for this share of the time that it has waited,
_PAUSE_SHARE = 0.025
# within these limits in seconds.
_SHORTEST_PAUSE = 0.0005
_LONGEST_PAUSE = 0.02

_DISMISSAL = None  # In place of a call


def lead_or_serve(comm: Any, lead: Callable[[Executor], T]) -> T:
    """Call `lead` on rank 0, with the other ranks as its executor.

    Every rank returns its value, or raises its error.
    """
    from mpi4py.run import set_abort_status

    channel = comm.Dup()  # So that a user's own messages cannot be taken for these
    try:
        if comm.rank > 0:
            _serve(channel)
        return ranks.on_first_rank(comm, partial(_lead, channel, lead))
    except ranks.SHARED_ERRORS:
        raise
    except BaseException:
        set_abort_status(1)  # Leaving in good order would wait for ranks that never come.
        raise
    finally:
        channel.Free()


def _lead(channel: Any, lead: Callable[[Executor], T]) -> T:
    pool = _RankPool(channel)
    try:
        try:
            value = lead(pool)
        except ranks.SHARED_ERRORS:
            pool.shutdown()
            raise
        pool.shutdown()
        return value
    finally:
        pool.abandon()


class _Request(NamedTuple):
    call: Callable[[], Any]
    future: Future[Any]


class _RankPool(Executor):
    """Gives each call to the next rank that is free. One thread sends and receives for all."""

    def __init__(self, channel: Any) -> None:
        self._channel = channel
        self._requests: SimpleQueue[_Request | None] = SimpleQueue()
        self._free_ranks = deque(range(1, channel.size))
        self._future_of_rank: dict[int, Future[Any]] = {}
        self._takes_requests = True
        self._is_abandoned = False
        self._submitting = threading.Lock()
        self._is_shut_down = False
        self._thread = threading.Thread(target=self._dispatch_or_abort, daemon=True)
        self._thread.start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        future: Future[Any] = Future()
        with self._submitting:
            if self._is_shut_down:
                raise RunFailed("the study has stopped.")
            self._requests.put(_Request(partial(function, *arguments, **keywords), future))
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """Finish the calls so far, and then let the ranks go."""
        self._close_queue()
        self._thread.join()
        for rank in self._free_ranks:
            self._channel.send(_DISMISSAL, dest=rank)

    def abandon(self) -> None:
        """Stop at once, and leave no thread waiting for an answer."""
        self._is_abandoned = True
        self._close_queue()
        self._thread.join()
        unanswered = list(self._future_of_rank.values())
        while not self._requests.empty():
            request = self._requests.get()
            if request and request.future.set_running_or_notify_cancel():
                unanswered.append(request.future)
        for future in unanswered:
            future.set_exception(RunFailed("the study has stopped."))

    def _close_queue(self) -> None:
        with self._submitting:
            self._is_shut_down = True
            self._requests.put(None)

    def _dispatch_or_abort(self) -> None:
        try:
            self._dispatch()
        except Exception:  # Without this thread, every rank would wait for ever.
            traceback.print_exc()
            self._channel.Abort(1)

    def _dispatch(self) -> None:
        last_answer = time.monotonic()
        last_wait = 0.0  # The next answer is not likely to come much sooner than the last did.
        while (self._takes_requests or self._future_of_rank) and not self._is_abandoned:
            waited = time.monotonic() - last_answer
            if self._collect_answer():
                last_answer = time.monotonic()
                last_wait = waited
                pause = 0.0
            else:
                pause = _pause_after(max(waited, last_wait))

            if self._takes_requests and self._free_ranks:
                with suppress(Empty):
                    timeout = pause if self._future_of_rank else None
                    self._hand_out(self._requests.get(timeout=timeout))
            else:
                time.sleep(pause)

    def _hand_out(self, request: _Request | None) -> None:
        if request is None:
            self._takes_requests = False
        elif request.future.set_running_or_notify_cancel():
            rank = self._free_ranks.popleft()
            self._future_of_rank[rank] = request.future
            self._channel.send(request.call, dest=rank)

    def _collect_answer(self) -> bool:
        """Whether there was one."""
        message = self._channel.improbe()
        if message is None:
            return False
        rank, answer = message.recv()
        future = self._future_of_rank.pop(rank)
        self._free_ranks.append(rank)
        if isinstance(answer, Exception):
            future.set_exception(answer)
        else:
            future.set_result(answer)
        return True


def _serve(channel: Any) -> None:
    """Make rank 0's calls, one at a time, until it lets this rank go."""
    while (call := _next_message(channel)) is not _DISMISSAL:
        try:
            answer = call()
        except ranks.SHARED_ERRORS as error:
            answer = error
        except Exception as error:  # Rank 0 may not be able to unpickle it.
            answer = RunFailed(explain(error))
        channel.send((channel.rank, answer), dest=0)


def _next_message(channel: Any) -> Any:
    start = time.monotonic()
    while (message := channel.improbe(source=0)) is None:
        time.sleep(_pause_after(time.monotonic() - start))
    return message.recv()


def _pause_after(waited: float) -> float:
    return min(max(_PAUSE_SHARE * waited, _SHORTEST_PAUSE), _LONGEST_PAUSE)
