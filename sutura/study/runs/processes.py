"""Ending whatever a run has started."""

from contextlib import suppress

import psutil


def kill_descendants(pid: int) -> None:
    """A process group is not enough: launchers such as mpiexec give their children new ones."""
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
