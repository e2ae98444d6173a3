"""The user's own modules that a run imported, however it found them and wherever they lie.

A run's key is fixed before it is made, so it cannot cover a module that is imported by a computed
name, or from a folder that the model adds to `sys.path`. The worker therefore lists what it has
imported, and the ledger keeps that list with the run. The run is reused only while it holds.
"""

import json
import os
import site
import sys
import sysconfig
import time
import uuid
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import Any

from sutura.errors import InputError
from sutura.io.files import digest_of, to_json
from sutura.study.runs.ledger import Ledger

_UNKNOWN = "unknown"  # For the hash of a file written since the worker began. No file matches it.
_SUTURA = Path(__file__).parents[2]
_ASIDE = " aside "  # In the key of a stale run, after its own


class ImportWatcher:
    """Lists the user's modules in this process. Make it before the model is loaded."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._start = time.time()
        self._seen = set(sys.modules)
        self._digests: dict[str, str] = {}

        # Installed libraries, and Sutura itself, have versions instead.
        installed = [
            sysconfig.get_path("stdlib"),
            site.getusersitepackages(),
            *site.getsitepackages(),
        ]
        self._libraries = [path.resolve() for path in (*map(Path, installed), _SUTURA)]

        # Code that is loaded from its path, as by `runpy`, need never appear in `sys.modules`.
        self._executed: set[str] = set()
        sys.addaudithook(self._note_execution)

    def imports(self) -> str:
        """As JSON, each module's hash by its path from the study's folder. Empty if none."""
        names = sys.modules.keys() - self._seen
        self._seen |= names
        scripts = [Path(name).resolve() for name in self._executed if name.endswith(".py")]
        self._executed.clear()
        files = [file for name in names if (file := self._users_file(name))]
        files += [script for script in scripts if self._is_users(script)]
        for file in files:
            was_edited = self._start < file.stat().st_mtime <= time.time()
            path = os.path.relpath(file, self._folder)
            self._digests.setdefault(path, _UNKNOWN if was_edited else digest_of(file))
        return to_json(dict(sorted(self._digests.items()))) if self._digests else ""

    def _note_execution(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":
            self._executed.add(getattr(arguments[0], "co_filename", ""))

    def _is_users(self, file: Path) -> bool:
        return file.is_file() and not any(map(file.is_relative_to, self._libraries))

    def _users_file(self, name: str) -> Path | None:
        # Asking a module for an attribute that it lacks could make it import more.
        source = getattr(sys.modules[name], "__dict__", {}).get("__file__")
        if not isinstance(source, str):
            return None
        file = Path(source).resolve()
        if not self._is_users(file):
            return None
        # Compiled code that is not on the path lies in a just-in-time compiler's cache.
        package_folders = file.parents[: name.count(".") + 1]
        is_on_path = any(Path(entry).resolve() in package_folders for entry in sys.path)
        return file if file.suffix == ".py" or is_on_path else None


def set_aside_stale_runs(ledger: Ledger, folder: Path) -> None:
    """Give another key to each run whose modules have changed, and back if they change back."""
    imports_by_key = ledger.imports()
    holds = _which_hold(imports_by_key.values(), folder)
    stale = []
    restored = {}
    for key, imports in imports_by_key.items():
        own_key, is_aside, _ = key.partition(_ASIDE)
        if is_aside and holds[imports]:
            restored[own_key] = key
        elif not (is_aside or holds[imports]):
            stale.append(key)

    taken = ledger.statuses().keys() - stale if restored else ()
    going = [(key, f"{key}{_ASIDE}{uuid.uuid4().hex}") for key in stale]
    returning = [(key, own_key) for own_key, key in restored.items() if own_key not in taken]
    ledger.rename([*going, *returning])


def stale_keys(ledger: Ledger, folder: Path) -> set[str]:
    """Of the runs whose modules have changed. It leaves the ledger as it is."""
    imports_by_key = ledger.imports()
    holds = _which_hold(imports_by_key.values(), folder)
    return {key for key, imports in imports_by_key.items() if not holds[imports]}


def _which_hold(lists: Iterable[str], folder: Path) -> dict[str, bool]:
    """For each list of modules, whether every file is still as it says."""
    digest = cache(lambda path: digest_of(folder / path))
    return {
        imports: all(digest(path) == then for path, then in json.loads(imports).items())
        for imports in set(lists)
    }


class EditGuard:
    """Notices if the runs of one study were made with two versions of a module."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}

    def check(self, imports: str) -> None:
        for path, digest in json.loads(imports or "{}").items():
            if self._digests.setdefault(path, digest) != digest:
                raise InputError(f"{path} changed while the study ran. Repeat the command.")
