"""Work other than runs, such as drawing, for the cores that idle while a study is analysed."""

import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from sutura.errors import RunFailed, explain
from sutura.study.runs.processes import Child, answer_parent

_MOST_AT_ONCE = 3  # A report has about ten figures, and each further process must first start.


class SideWork(Executor):
    """Makes calls in other processes. A call can be cancelled until one of them is free for it.

    Args:
        spare_cores: How many cores the coordinator leaves free. At least 1.
        other_ranks: Make the calls there, and not in children of this process.
    """

    def __init__(self, spare_cores: int, other_ranks: Executor | None = None) -> None:
        self._threads = ThreadPoolExecutor(min(spare_cores, _MOST_AT_ONCE))
        self._other_ranks = other_ranks
        self._child_of_thread: dict[int, Child] = {}
        self._is_shut_down = False
        self._lock = threading.Lock()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future:
        return self._threads.submit(self._call, partial(function, *arguments, **keywords))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        """Give up whatever is unfinished."""
        self._threads.shutdown(wait=False, cancel_futures=cancel_futures)
        with self._lock:
            self._is_shut_down = True
        for child in self._child_of_thread.values():
            child.stop()

    def _call(self, call: Callable[[], Any]) -> Any:
        if self._other_ranks is not None:
            return self._other_ranks.submit(call).result()
        answer = self._own_child().ask(call)
        if isinstance(answer, RunFailed):
            raise answer
        return answer

    def _own_child(self) -> Child:
        """The child that this thread waits on, which starts when it is first needed."""
        thread = threading.get_ident()
        with self._lock:
            if self._is_shut_down:
                raise RunFailed("the study has stopped.")
            if thread not in self._child_of_thread:
                self._child_of_thread[thread] = Child(__name__)
            return self._child_of_thread[thread]


def _make_calls(channel: Connection) -> None:
    """The child's side: answer each call with its value, or with why it failed."""
    while True:
        call = channel.recv()
        try:
            answer = call()
        except Exception as error:
            answer = RunFailed(explain(error))
        channel.send(answer)


if __name__ == "__main__":
    answer_parent(_make_calls)
