"""How Numba compiles the kernels: once, into a cache on disk that every process shares.

`@kernel` marks a function with a loop over nodes, cells or pairs. `@inlined` marks a small one that
is pasted into such loops, so that naming a piece of a formula costs nothing. Both can be called
from Python too. Kernels take their data as `NamedTuple`s, since Numba cannot read dataclasses.
"""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

_OPTIONS: Any = {
    # The compiler may fuse and reorder arithmetic. It may not assume that there is no NaN or
    # infinity ("nnan" and "ninf"), so that a state which blows up can still be recognised.
    "fastmath": {"contract", "reassoc", "arcp", "nsz"},
    # Division by zero gives infinity. A test for it would keep loops from being vectorised.
    "error_model": "numpy",
}
kernel = njit(cache=True, **_OPTIONS)
inlined = njit(forceinline=True, **_OPTIONS)


def _forget_stale_kernels(folder: Path) -> None:
    """Drop what was compiled before the last edit to any file in the folder.

    Numba watches only a kernel's own file, and would miss an edit to what it calls.
    """
    last_edit = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        # Another process may have just removed it, or the folder may be read-only.
        with suppress(OSError):
            if index.stat().st_mtime < last_edit:
                index.unlink()


for _package in Path(__file__).parent.glob("*/__init__.py"):
    _forget_stale_kernels(_package.parent)
