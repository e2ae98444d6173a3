"""How Numba compiles the kernels: once, into a cache on disk that every process shares."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from numba import njit

# Without "nnan" and "ninf", so that a state which blows up can still be recognised.
_OPTIONS: Any = {"fastmath": {"contract", "reassoc", "arcp", "nsz"}, "error_model": "numpy"}
kernel = njit(cache=True, **_OPTIONS)
inlined = njit(forceinline=True, **_OPTIONS)


def _forget_stale(folder: Path) -> None:
    """Numba watches only a kernel's own file, and would miss an edit to what it calls."""
    edited = max(source.stat().st_mtime for source in folder.glob("*.py"))
    for index in folder.glob("__pycache__/*.nbi"):
        with suppress(OSError):
            if index.stat().st_mtime < edited:
                index.unlink()


_forget_stale(Path(__file__).parent)
