"""Working with MPI ranks. Nothing here imports MPI unless a launcher started the process."""

import os
import sys
import time
from collections.abc import Callable
from typing import Any, TypeVar

from sutura.errors import InputError, RunFailed

T = TypeVar("T")

SHARED_ERRORS = (InputError, RunFailed, OSError)
"""What all ranks raise together. Any other error is a bug, and aborts the job."""

_SWITCH = "SUTURA_MPI"  # If it is 0, each process works by itself, whatever started it.
_RANK_VARIABLES = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")
# The variables in which launchers say how many processes they started, the innermost first
_COUNT_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")


def were_launched() -> bool:
    """Whether this process may be one of several ranks. It does not start MPI to find out."""
    if os.environ.get(_SWITCH) == "0":
        return False
    return any(name in os.environ for name in _RANK_VARIABLES) or _processes_launched() > 1


def world() -> Any:
    """The communicator of all ranks, or None if this process is alone.

    If a launcher does not suit the MPI library, each process takes itself for the only one, and
    would do all the work again. That is refused.
    """
    if not were_launched():
        return None
    try:
        from mpi4py import MPI
    except ImportError:
        raise InputError("running under an MPI launcher needs mpi4py. Install it.") from None
    if MPI.COMM_WORLD.size > 1:
        return MPI.COMM_WORLD
    if _processes_launched() > 1:
        library, _ = MPI.get_vendor()
        raise InputError(
            f"{_processes_launched()} tasks were started, but they cannot reach each other: the "
            f"launcher does not suit this environment's MPI, which is {library}. Use the "
            "environment's own mpiexec or, with MPICH, srun --mpi=pmi2. If each task has a job "
            f"of its own, set {_SWITCH}=0."
        )
    return None


def joined_world() -> Any:
    """Like `world`, but None unless MPI has already started, and never an error."""
    MPI = sys.modules.get("mpi4py.MPI")
    if MPI is None or not were_launched() or MPI.COMM_WORLD.size == 1:
        return None
    return MPI.COMM_WORLD


def _processes_launched() -> int:
    for name in _COUNT_VARIABLES:
        # `srun --pty` gives its terminal to one task, so a command typed there is alone.
        if name.startswith("SLURM") and "SLURM_PTY_PORT" in os.environ:
            break
        if os.environ.get(name, "").isdecimal():
            return int(os.environ[name])
    return 1


def on_first_rank(comm: Any, make: Callable[[], T]) -> T:
    """Call `make` on rank 0 alone. Every rank returns its value, or raises its error."""
    outcome = _outcome_of(make) if comm.rank == 0 else None
    return _share(comm, outcome)


def all_arrive(comm: Any, seconds: float) -> bool:
    """Whether every rank makes this call in time: a barrier that cannot hang."""
    barrier = comm.Ibarrier()
    deadline = time.monotonic() + seconds
    while not barrier.Test():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def _outcome_of(make: Callable[[], T]) -> T | Exception:
    try:
        return make()
    except SHARED_ERRORS as error:
        return error


def _share(comm: Any, outcome: Any) -> Any:
    """Give rank 0's outcome to every rank, so that all fail together or none does."""
    if comm.size > 1:
        outcome = comm.bcast(outcome)
    if isinstance(outcome, Exception):
        raise outcome
    return outcome
