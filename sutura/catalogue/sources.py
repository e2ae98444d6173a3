"""A user's Python file: running it, and telling when it has changed."""

import ast
import hashlib
import sys
import types
from collections.abc import Iterator
from pathlib import Path

from sutura.errors import InputError, explain


def import_file(path: Path) -> types.ModuleType:
    """Run a file from its source: a cached compilation can miss an edit made within a second."""
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    module = sys.modules[f"_sutura_{path.stem}"] = types.ModuleType(f"_sutura_{path.stem}")
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name} cannot be imported: {explain(error)}") from None
    return module


def fingerprint(path: Path) -> str:
    """A hash of a file, and of the files in its folder that it imports, however indirectly."""
    sources, waiting = {}, [path]
    while waiting:
        file = waiting.pop()
        if file not in sources and file.is_file():
            sources[file] = file.read_bytes()
            waiting += _imported_files(sources[file], file, path.parent)
    return hashlib.sha256(b"\0".join(sources[file] for file in sorted(sources))).hexdigest()[:16]


def _imported_files(source: bytes, file: Path, top: Path) -> Iterator[Path]:
    """Where each import would find its module, if that is under `top`."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            for alias in node.names:
                place = file.parents[level - 1] if level else top
                dotted = f"{getattr(node, 'module', '') or ''}.{alias.name}"
                for part in filter(None, dotted.split(".")):
                    place /= part
                    if part == "sutura":
                        break
                    yield from (place.with_suffix(".py"), place / "__init__.py")
