"""The ledger: every run that a folder has ever made, in one SQLite file."""

import json
import sqlite3
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from sutura.errors import InputError, RunFailed
from sutura.io.declarations import restore_output
from sutura.io.files import to_json, unpack_arrays
from sutura.model import Model, Result, declare
from sutura.outputs import Domain, Output, Solution
from sutura.parameters import Values
from sutura.study.runs.tasks import Outcome

FORMAT = 1
FILE = "ledger.sqlite"

_SCHEMA = f"""
BEGIN;
CREATE TABLE runs (
    key TEXT PRIMARY KEY, status TEXT, reason TEXT, seconds REAL,
    parameters TEXT, scalars TEXT, layout TEXT, arrays BLOB
);
CREATE TABLE layouts (digest TEXT PRIMARY KEY, outputs TEXT, domain BLOB);
CREATE TABLE design (position INTEGER PRIMARY KEY, key TEXT, role TEXT, labels TEXT);
CREATE TABLE study (description TEXT);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
_TABLES = {"runs", "layouts", "design", "study"}

# These are needed only to make runs, so they are added to any ledger that is opened for that.
_IMPORTS_SCHEMA = """
CREATE TABLE IF NOT EXISTS import_lists (id INTEGER PRIMARY KEY, modules TEXT UNIQUE);
CREATE TABLE IF NOT EXISTS imports (key TEXT PRIMARY KEY, list INTEGER);
"""

_COPY_RUNS = (
    "INSERT OR IGNORE INTO main.layouts SELECT * FROM other.layouts",
    "DELETE FROM main.runs WHERE status = 'failed' AND key IN (SELECT key FROM other.runs)",
    "INSERT OR IGNORE INTO main.import_lists (modules) SELECT modules FROM other.import_lists",
    # Each ledger numbers its lists of modules in its own way.
    """
    INSERT OR REPLACE INTO main.imports
    SELECT key, ours.id FROM other.imports
    JOIN other.import_lists AS theirs ON theirs.id = list
    JOIN main.import_lists AS ours USING (modules)
    WHERE key NOT IN (SELECT key FROM main.runs)
    """,
    "INSERT OR IGNORE INTO main.runs SELECT * FROM other.runs",
)

# What reading a row raises if its text or its arrays have been altered, or its layout is missing
_SIGNS_OF_DAMAGE = (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile)


@dataclass(frozen=True, slots=True)
class Run:
    """A finished run, without its arrays.

    Attributes:
        key: A hash of everything that it depends on.
        status: "done" or "failed".
        reason: Why it failed.
        parameters: The value of every parameter.
        scalars: The outputs that are single numbers.
        layout: Where the ledger keeps its outputs' declarations and its domain.
    """

    key: str
    status: str
    reason: str
    seconds: float
    parameters: Values
    scalars: dict[str, float]
    layout: str | None

    @property
    def done(self) -> bool:
        return self.status == "done"


class DesignEntry(NamedTuple):
    """A run that a study asks for: its key, its role there, and the user's labels for it."""

    key: str
    role: str
    labels: Mapping[str, str]


class Ledger:
    """Runs are only ever added, except that a failed one can be replaced by another try.

    The `design` and `study` tables say which runs the latest study file asked for, if any did.
    SQLite's rollback journal is used, since its write-ahead log is unsafe on network disks.
    """

    def __init__(self, folder: str | PathLike[str], create: bool = False) -> None:
        self.path = Path(folder) / FILE
        self._layout = lru_cache(maxsize=4)(self._read_layout)
        if not (create or self.path.is_file()):
            raise InputError(f"{folder} is not a study folder: it has no {FILE}.")
        with self._connect() as db:
            (version,) = db.execute("PRAGMA user_version").fetchone()
            tables = {name for (name,) in db.execute("SELECT name FROM sqlite_master")}
            if create and not tables:
                db.executescript(_SCHEMA)
            elif not tables:
                raise InputError(f"no study has started in {folder}.")
            elif version == 0 or not tables >= _TABLES:
                raise InputError(
                    f"{self.path} is another program's database, and not Sutura's ledger. Choose "
                    "another folder."
                )
            elif version > FORMAT:
                raise InputError(f"{self.path} is from a later Sutura. Upgrade to open it.")
            if create:
                db.executescript(_IMPORTS_SCHEMA)

    def record(self, finished: Iterable[tuple[str, Values, Outcome]]) -> None:
        """Commit runs, each as its key, its parameters and its outcome: all of them or none."""
        with self._connect() as db:
            for key, values, outcome in finished:
                layout = outcome.layout
                if layout is not None:
                    db.execute(
                        "INSERT OR IGNORE INTO layouts VALUES (?, ?, ?)",
                        (layout.digest, layout.outputs, layout.domain),
                    )
                row = (
                    key,
                    "failed" if outcome.failed else "done",
                    outcome.reason,
                    outcome.seconds,
                    to_json(values),
                    outcome.scalars,
                    layout.digest if layout else None,
                    outcome.arrays,
                )
                db.execute("DELETE FROM runs WHERE key = ? AND status = 'failed'", (key,))
                added = db.execute(
                    "INSERT OR IGNORE INTO runs VALUES (?, ?, ?, ?, ?, ?, ?, ?)", row
                )
                if added.rowcount and outcome.imports:
                    _record_imports(db, key, outcome.imports)

    def copy_runs_from(self, other: "Ledger") -> None:
        """Add another ledger's runs, all of them or none. Only failed ones are replaced."""
        with self._connect() as db:
            db.execute("ATTACH DATABASE ? AS other", (str(other.path),))
            for statement in _COPY_RUNS:
                db.execute(statement)

    def imports(self) -> dict[str, str]:
        """The list of the user's modules behind each run that has one, by key."""
        with self._connect() as db:
            lists = dict(db.execute("SELECT id, modules FROM import_lists"))
            return {
                key: lists[number] for key, number in db.execute("SELECT key, list FROM imports")
            }

    def rename(self, new_keys: Iterable[tuple[str, str]]) -> None:
        """Give runs other keys, in the order of these pairs of the old and the new."""
        with self._connect() as db:
            for old, new in new_keys:
                db.execute("UPDATE OR REPLACE runs SET key = ? WHERE key = ?", (new, old))
                db.execute("UPDATE OR REPLACE imports SET key = ? WHERE key = ?", (new, old))
                db.execute("UPDATE design SET key = ? WHERE key = ?", (new, old))

    def statuses(self) -> dict[str, str]:
        """Of every run, by key."""
        with self._connect() as db:
            return dict(db.execute("SELECT key, status FROM runs"))

    def runs(self, keys: Iterable[str]) -> dict[str, Run]:
        """Those of the runs that have finished, by key."""
        query = (
            "SELECT status, reason, seconds, parameters, scalars, layout FROM runs WHERE key = ?"
        )
        found = {}
        with self._connect() as db:
            db.execute("BEGIN")  # One lock for all the queries
            for key in keys:
                row = db.execute(query, (key,)).fetchone()
                if row is not None:
                    status, reason, seconds, parameters, scalars, layout = row
                    with self.reading(f"the run {key}"):
                        if status not in ("done", "failed"):
                            raise ValueError(status)
                        parameters = dict(json.loads(parameters))
                        scalars = {name: float(x) for name, x in dict(json.loads(scalars)).items()}
                    found[key] = Run(key, status, reason, seconds, parameters, scalars, layout)
        return found

    def outputs(self, runs: Iterable[Run], only: str | None = None) -> Iterator[dict[str, Any]]:
        """The outputs of each run, one run at a time, with all its arrays or `only` one."""
        with self._connect() as db:
            db.execute("BEGIN")
            for run in runs:
                (blob,) = db.execute("SELECT arrays FROM runs WHERE key = ?", (run.key,)).fetchone()
                with self.reading(f"the run {run.key}"):
                    arrays = unpack_arrays(blob, only) if blob else {}
                yield run.scalars | arrays

    def declarations(self, run: Run) -> Mapping[str, Output]:
        """Of the outputs of a run that succeeded."""
        declarations, _ = self._layout(run.layout)
        return declarations

    def domain(self, run: Run) -> Domain:
        """The mesh and the abscissae of a run that succeeded."""
        _, domain = self._layout(run.layout)
        return domain

    def result(self, run: Run, model: Model) -> Result:
        """A run as the model returned it, to plot or save."""
        if not run.done:
            raise InputError(f"the run has no result: {run.reason}")
        (values,) = self.outputs([run])
        solution = Solution(values, self.domain(run))
        return Result(model, run.parameters, self.declarations(run), solution, run.seconds)

    def set_study(self, description: Mapping[str, Any], design: Iterable[DesignEntry]) -> None:
        """Record the study in hand, and the runs that it asks for."""
        rows = ((entry.key, entry.role, json.dumps(entry.labels)) for entry in design)
        with self._connect() as db:
            db.execute("DELETE FROM study")
            db.execute("DELETE FROM design")
            db.execute("INSERT INTO study VALUES (?)", (to_json(description),))
            db.executemany("INSERT INTO design (key, role, labels) VALUES (?, ?, ?)", rows)

    def description(self) -> dict[str, Any]:
        """Of the latest study. Empty if none has started."""
        with self._connect() as db:
            row = db.execute("SELECT description FROM study").fetchone()
        with self.reading("the study's description"):
            return dict(json.loads(row[0])) if row else {}

    def design(self) -> list[DesignEntry]:
        """The runs that the latest study asks for, in order."""
        with self._connect() as db, self.reading("the design"):
            rows = db.execute("SELECT key, role, labels FROM design ORDER BY position")
            return [DesignEntry(key, role, json.loads(labels)) for key, role, labels in rows]

    def key_of(self, number: int) -> str:
        """Of a run in the design, counted from 0. Empty if there is none."""
        with self._connect() as db:
            row = db.execute("SELECT key FROM design WHERE position = ?", (number + 1,)).fetchone()
        return row[0] if row else ""

    def _read_layout(self, digest: str | None) -> tuple[Mapping[str, Output], Domain]:
        with self._connect() as db, self.reading(f"the layout {digest}"):
            query = "SELECT outputs, domain FROM layouts WHERE digest = ?"
            outputs, domain = db.execute(query, (digest,)).fetchone()
            declarations = declare(*(restore_output(entry) for entry in json.loads(outputs)))
            return declarations, unpack_arrays(domain) if domain else {}

    @contextmanager
    def reading(self, what: str) -> Iterator[None]:
        """Take an error in the block for a sign that this part of the ledger is damaged."""
        try:
            yield
        except _SIGNS_OF_DAMAGE:
            raise InputError(
                f"{self.path} is damaged: {what} cannot be read. Restore the file from a copy, or "
                "run the study in another folder."
            ) from None

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        """One transaction. No connection outlives it, so a ledger needs no closing."""
        try:
            with closing(sqlite3.connect(self.path, timeout=600)) as db, db:
                yield db
        except sqlite3.OperationalError as error:
            raise RunFailed(
                f"{self.path} cannot be used: {error}. The runs in it are safe. If the disk is "
                "full, make room and repeat the command."
            ) from None
        except sqlite3.DatabaseError as error:
            raise InputError(f"{self.path} is not a ledger, or is damaged: {error}.") from None


def _record_imports(db: sqlite3.Connection, key: str, modules: str) -> None:
    """Most runs share their list, so each list is kept only once."""
    db.execute("INSERT OR IGNORE INTO import_lists (modules) VALUES (?)", (modules,))
    db.execute(
        "INSERT OR REPLACE INTO imports SELECT ?, id FROM import_lists WHERE modules = ?",
        (key, modules),
    )
