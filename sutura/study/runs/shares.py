"""Shares of one design, for jobs that cannot talk to each other, such as the tasks of an array.

Each share keeps a ledger of its own, in `shares/3-of-8` within the study's folder, so that no file
is written from two machines. A run's key is the same in every ledger, so joining them is exact.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from filelock import FileLock, Timeout

from sutura.errors import InputError
from sutura.study.runs.imports import set_aside_stale_runs
from sutura.study.runs.ledger import FILE, Ledger
from sutura.study.runs.tasks import Task

_SHARES = "shares"


@dataclass(frozen=True)
class Share:
    """One of `count` equal parts of a design. The first has the `number` 1."""

    number: int
    count: int

    @classmethod
    def read(cls, text: str) -> Self:
        """From a text such as "3/8"."""
        match = re.fullmatch(r"\s*(\d+)\s*/\s*(\d+)\s*", text)
        if not match:
            raise InputError(
                f"--share takes K/N, such as 3/8 for the third of eight, not '{text}'."
            )
        number, count = map(int, match.groups())
        if not 1 <= number <= count:
            raise InputError(
                f"there is no share {number} of {count}. They count from 1, as with --array=1-8."
            )
        return cls(number, count)

    def __str__(self) -> str:
        return f"{self.number}/{self.count}"

    def of(self, tasks: Mapping[str, Task]) -> dict[str, Task]:
        """Its tasks. They are dealt out in turn, so that slow runs in a row are spread out."""
        keys = list(tasks)[self.number - 1 :: self.count]
        return {key: tasks[key] for key in keys}

    @contextmanager
    def ledger_in(self, study_folder: Path) -> Iterator[Ledger]:
        """Its own ledger, held against other processes."""
        folder = study_folder / _SHARES / f"{self.number}-of-{self.count}"
        folder.mkdir(parents=True, exist_ok=True)
        with held(folder, f"another process is using share {self} in {study_folder}."):
            yield Ledger(folder, create=True)


def join_shares(ledger: Ledger, home: Path) -> set[str]:
    """Move the runs of any shares into the study's own ledger, and return their keys.

    Args:
        home: The folder of the study file, from which a user's modules are found.
    """
    joined: set[str] = set()
    for file in sorted(ledger.path.parent.glob(f"{_SHARES}/*-of-*/{FILE}")):
        folder = file.parent
        refusal = f"the share in {folder} is still being made. Repeat the command when it is done."
        with held(folder, refusal):
            share = Ledger(folder, create=True)
            # Or a run from before an edit of the model could keep out the one from after it.
            set_aside_stale_runs(ledger, home)
            set_aside_stale_runs(share, home)
            ledger.copy_runs_from(share)
            joined.update(share.statuses())
            file.unlink()
    return joined


@contextmanager
def held(folder: Path, refusal: str) -> Iterator[None]:
    """Lock a folder against other processes. If one has it, raise `InputError` with this text."""
    lock = FileLock(folder / ".lock", timeout=0)
    try:
        lock.acquire()
    except Timeout:
        raise InputError(refusal) from None
    try:
        yield
    finally:
        lock.release()
