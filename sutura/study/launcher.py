"""Working under an MPI launcher. Nothing here imports MPI unless there is one."""

import os
import time
from collections.abc import Callable
from typing import Any

from sutura.errors import InputError, RunFailed

_SIGNS = ("PMI_RANK", "PMIX_RANK", "OMPI_COMM_WORLD_RANK")


def world() -> Any:
    """The communicator of all ranks, or None if this process is alone."""
    if not any(sign in os.environ for sign in _SIGNS):
        return None
    try:
        from mpi4py import MPI
    except ImportError:
        raise InputError("running under an MPI launcher needs mpi4py. Install it.") from None
    return MPI.COMM_WORLD if MPI.COMM_WORLD.size > 1 else None


def lead_or_serve(comm: Any, lead: Callable[[Any], Any]) -> Any:
    """Call `lead` on rank 0, with the other ranks as its executor. All return or raise alike."""
    from mpi4py.futures import MPICommExecutor
    from mpi4py.run import set_abort_status

    outcome = None
    try:
        with MPICommExecutor(comm) as executor:
            if executor is not None:
                try:
                    outcome = lead(executor)
                except (InputError, RunFailed, OSError) as error:
                    outcome = error
        outcome = comm.bcast(outcome)
    except BaseException:
        set_abort_status(1)  # Leaving in good order would wait for ranks that never come.
        raise
    if isinstance(outcome, Exception):
        raise outcome
    return outcome


def all_arrive(comm: Any, seconds: float) -> bool:
    """Whether every rank makes this call in time: a barrier that cannot hang."""
    barrier, deadline = comm.Ibarrier(), time.monotonic() + seconds
    while not barrier.Test():
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True
