"""Child processes that answer messages, and that never outlive their parent.

`Child` is the parent's side. The child's side is a module that calls `answer_parent`. It is run as
`python -m MODULE CHANNEL LIFELINE`, where both arguments are file descriptors. Messages go over the
channel, and the lifeline closes when the parent has gone.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil

_THREAD_VARIABLES = (
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)
# With these variables, a child's MPI would try to join the launcher's job, and hang.
_LAUNCHER_PREFIXES = (
    "PMI_",
    "PMIX_",
    "OMPI_",
    "HYDRA_",
    "HYDI_",
    "MPIR_",
    "MPI_LOCAL",
    "SLURM_STEP",
)


class ChildDied(Exception):
    """A child ended before it answered. The `status` of a signal is its number, negated."""

    def __init__(self, status: int) -> None:
        self.status = status
        how = f"exit status {status}" if status >= 0 else signal.strsignal(-status)
        super().__init__(f"the worker process crashed ({how}).")


class Child:
    """A process with one thread, which runs a module."""

    def __init__(self, module: str) -> None:
        self._stopping = threading.Lock()
        self._channel, their_channel = Pipe()
        their_lifeline, self._lifeline = Pipe(duplex=False)
        with their_channel, their_lifeline:
            descriptors = their_channel.fileno(), their_lifeline.fileno()
            self.process = subprocess.Popen(
                [sys.executable, "-P", "-m", module, *map(str, descriptors)],
                pass_fds=descriptors,
                env=_child_environment(),
                stdin=subprocess.DEVNULL,
                stdout=2,  # To standard error: what a model prints is no part of Sutura's output.
                start_new_session=True,
            )

    def tell(self, message: Any) -> None:
        """Send a message, and do not wait. If the child has died, the next `ask` says so."""
        with suppress(ConnectionError):
            self._channel.send(message)

    def ask(self, message: Any, timeout: float | None = None) -> Any:
        """Send a message, and return the answer. Raises `TimeoutError` or `ChildDied`."""
        try:
            self._channel.send(message)
            if not self._channel.poll(timeout):
                raise TimeoutError
            return self._channel.recv()
        except TimeoutError:
            raise
        except (EOFError, OSError):  # The latter if it died in the middle of its answer
            raise ChildDied(self.process.wait()) from None

    def stop(self) -> None:
        """Kill the process, and any that it has started."""
        # When a study is interrupted, the thread that waits on this child stops it too.
        with self._stopping:
            if self.process.returncode is None:
                _kill_descendants(self.process.pid)
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self.process.pid, signal.SIGKILL)
            self.process.wait()
            if not self._lifeline.closed:
                _remove_shared_memory(self.process.pid)
                self._lifeline.close()


def _child_environment() -> dict[str, str]:
    """This process's environment, with one thread and no sign of an MPI launcher."""
    environment = {
        name: value for name, value in os.environ.items() if not name.startswith(_LAUNCHER_PREFIXES)
    }
    return environment | dict.fromkeys(_THREAD_VARIABLES, "1")


def answer_parent(serve: Callable[[Connection], None]) -> None:
    """In the child: call `serve` with the channel, and end when the parent does."""
    channel, lifeline = map(int, sys.argv[1:])
    os.set_inheritable(channel, False)
    threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    with suppress(EOFError, ConnectionError):
        serve(Connection(channel))


def _die_with_parent(lifeline: int) -> None:
    """The pipe closes however the parent ends. Take along anything that a model has started."""
    os.read(lifeline, 1)
    _kill_descendants(os.getpid())
    _remove_shared_memory(os.getpid())
    os.killpg(0, signal.SIGKILL)


def _remove_shared_memory(pid: int) -> None:
    """MPICH 5 leaves 1 MB behind when a process that has loaded a solver is killed.

    It would stay until the machine restarts, in the way of any later process with the same id.
    """
    with suppress(OSError):
        Path(f"/dev/shm/mpich_shm_{pid:x}_0").unlink()


def _kill_descendants(pid: int) -> None:
    """A process group is not enough: launchers such as mpiexec give their children new ones."""
    with suppress(psutil.Error):
        for descendant in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                descendant.kill()
