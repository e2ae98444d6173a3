"""Putting a command's files into a user's folder: all of them or none, and over no one else's.

A command writes into a staging folder, and only then are its files moved into place. A record in
the hidden folder `.sutura` lists their hashes, so that the same command can later tell its own
files from those that a user has put there, or has edited.
"""

import json
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from sutura.errors import InputError
from sutura.io.files import digest_of, to_json, write_whole

_HIDDEN = ".sutura"

Record = dict[str, list[str]]
"""By a file's path within the folder, the hashes of what Sutura last wrote there."""


@dataclass(frozen=True)
class OutputFolder:
    """A folder, as one command writes into it.

    Attributes:
        command: Names the record. Two commands may share a folder, but not a file.
        reads: The files that the command reads, which it neither replaces nor removes.
    """

    path: Path
    command: str
    reads: Collection[Path] = ()

    def check(self, names: Iterable[str]) -> None:
        """Raise `InputError` unless files of these names may be written."""
        for path in (self.path, *self.path.parents):
            if path.is_file():
                raise InputError(f"{path} is a file, and -o needs a folder.")
        record = self.record()
        for name in names:
            if objection := self._objection(name, record):
                raise InputError(
                    f"this would overwrite {self.path / name}, {objection}. Move it, or choose "
                    "another place with -o."
                )

    @contextmanager
    def staging(self, last: str | None = None) -> Iterator[Path]:
        """Yield an empty folder to write in. Its files then take the place of the earlier ones.

        Args:
            last: The file that marks the others as complete. It is the first to go.
        """
        self.check([])
        staging = self.path / _HIDDEN / f"{self.command}.partial"
        shutil.rmtree(staging, ignore_errors=True)
        new_folders = [folder for folder in staging.parents if not folder.exists()]
        staging.mkdir(parents=True)
        try:
            yield staging
            self._move_in(staging, last)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
            with suppress(OSError):  # Only an empty folder can be removed.
                for folder in new_folders:
                    folder.rmdir()

    def clear(self) -> None:
        """Remove the files that this command wrote."""
        self._remove(self.record())

    def adopt(self, names: Iterable[str]) -> None:
        """Take these files, if they exist, for the command's own."""
        present = [name for name in names if (self.path / name).is_file()]
        self._save(self.record() | {name: [digest_of(self.path / name)] for name in present})

    @property
    def has_record(self) -> bool:
        return self._record_file.exists()

    def record(self) -> Record:
        """Empty if there is none, or if it is damaged: then no file passes for Sutura's own."""
        with suppress(OSError, ValueError, TypeError):
            record = dict(json.loads(self._record_file.read_bytes()))
            return {name: digests for name, digests in record.items() if self._holds(name)}
        return {}

    def _move_in(self, staging: Path, last: str | None) -> None:
        files = sorted(file for file in staging.rglob("*") if file.is_file())
        new = {file.relative_to(staging).as_posix(): digest_of(file) for file in files}
        try:
            self.check(
                name for name, digest in new.items() if digest != digest_of(self.path / name)
            )
        except InputError as error:
            # The work is done, so it is not thrown away.
            spare = staging.replace(tempfile.mkdtemp(prefix="sutura-", dir=self.path))
            raise InputError(f"{error} The new files are in {spare}.") from None

        # Until all are in place, either version of a file counts as the command's own.
        old = self.record()
        self._save(old | {name: [digest, *old.get(name, [])] for name, digest in new.items()})
        self._remove({name: old[name] for name in old if name == last or name not in new})
        for name in sorted(new, key=lambda name: name == last):  # False sorts before True.
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            (staging / name).replace(self.path / name)
        still_there = {name: old[name] for name in old if (self.path / name).exists()}
        self._save(still_there | {name: [digest] for name, digest in new.items()})

    def _objection(self, name: str, record: Record) -> str | None:
        """Why a file may not be replaced, if it may not."""
        file = self.path / name
        if self._is_read(file):
            return "which this command reads"
        if not file.exists() or (file.is_file() and file.stat().st_size == 0):
            return None
        if name not in record:
            if self._is_anothers_picture(name):
                return None
            return "which is not recorded as this command's own"
        if digest_of(file) not in record[name]:
            return "which has been changed since Sutura wrote it"
        return None

    def _is_anothers_picture(self, name: str) -> bool:
        """`sutura mesh` and `sutura solve` both draw a plan.png, and either may be redrawn."""
        commands = (file.stem for file in (self.path / _HIDDEN).glob("*.json"))
        records = (OutputFolder(self.path, command).record() for command in commands)
        digest = digest_of(self.path / name)
        return name.endswith(".png") and any(digest in each.get(name, ()) for each in records)

    def _remove(self, record: Record) -> None:
        for name, digests in record.items():
            file = self.path / name
            if digest_of(file) in digests and not self._is_read(file):
                file.unlink()

    def _is_read(self, file: Path) -> bool:
        return file.exists() and any(read.exists() and file.samefile(read) for read in self.reads)

    def _holds(self, name: str) -> bool:
        """A folder may come from anyone, so its record is not trusted to stay within it."""
        return (self.path / name).resolve().is_relative_to(self.path.resolve())

    def _save(self, record: Record) -> None:
        self._record_file.parent.mkdir(parents=True, exist_ok=True)
        write_whole(self._record_file, to_json(record, indent=1))

    @property
    def _record_file(self) -> Path:
        return self.path / _HIDDEN / f"{self.command}.json"


@dataclass(frozen=True)
class OutputFile:
    """A single file that a user has named, under the same care."""

    path: Path
    reads: Collection[Path] = ()

    def check(self) -> None:
        self._folder.check([self.path.name])

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield the path to write to."""
        with self._folder.staging() as folder:
            yield folder / self.path.name

    def write(self, text: str) -> None:
        with self.staging() as file:
            file.write_bytes(text.encode())

    @property
    def _folder(self) -> OutputFolder:
        return OutputFolder(self.path.parent, self.path.name, self.reads)
