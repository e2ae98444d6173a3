"""How far a batch of runs has come: a bar in a terminal, and plain lines in a log."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress, TimeElapsedColumn

# A log gets a line after this share of the time so far, within these limits in seconds.
_PAUSE_SHARE = 0.1
_SHORTEST_PAUSE = 1
_LONGEST_PAUSE = 60


@contextmanager
def progress_of(title: str, total: int, done: int, shown: bool) -> Iterator[Callable[[int], None]]:
    """Show it on standard error. Yields the function that advances it by a number of runs."""
    console = Console(file=sys.stderr)
    if shown and not (console.is_terminal or console.is_jupyter):
        yield _Log(title, total, done).advance
        return
    bar = Progress(
        *Progress.get_default_columns(),
        MofNCompleteColumn(),
        TimeElapsedColumn(),
        console=console,
        disable=not shown,
        redirect_stdout=False,
        refresh_per_second=4,
    )
    with bar:
        task = bar.add_task(title, total=total, completed=done)
        yield lambda count: bar.advance(task, count)


class _Log:
    """Lines such as "Solving: 12 of 200 after 0:00:05", which come less often as time goes on."""

    def __init__(self, title: str, total: int, done: int) -> None:
        self._title = title
        self._total = total
        self._done = done
        self._start = time.monotonic()
        self._next_line = 0.0
        self.advance(0)

    def advance(self, count: int) -> None:
        self._done += count
        elapsed = time.monotonic() - self._start
        if elapsed >= self._next_line or self._done == self._total:
            pause = min(max(_PAUSE_SHARE * elapsed, _SHORTEST_PAUSE), _LONGEST_PAUSE)
            self._next_line = elapsed + pause
            after = timedelta(seconds=round(elapsed))
            line = f"{self._title}: {self._done} of {self._total} after {after}"
            print(line, file=sys.stderr, flush=True)
