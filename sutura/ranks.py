"""Working with MPI ranks. Nothing here imports MPI unless a launcher started the process."""

import os
import re
import sys
import time
from collections.abc import Callable
from importlib import import_module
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
    count = _processes_launched()
    if count is None:
        return any(name in os.environ for name in _RANK_VARIABLES)
    return count > 1


def world() -> Any:
    """The communicator of all ranks, or None if this process is alone.

    If a launcher does not suit the MPI library, each process takes itself for the only one, and
    would do all the work again. That is refused.
    """
    if not were_launched():
        return None
    MPI = _started_mpi()
    if MPI.COMM_WORLD.size > 1:
        return MPI.COMM_WORLD
    if _processes_launched() is not None:
        raise _unsuited_launcher(MPI)
    return None


def _started_mpi() -> Any:
    """The module `mpi4py.MPI`. Raises `InputError` if starting MPI would abort the process."""
    try:
        import mpi4py
    except ImportError:
        raise InputError("running under an MPI launcher needs mpi4py. Install it.") from None
    speaks_only_pmix = "PMIX_RANK" in os.environ and "PMI_RANK" not in os.environ
    is_slurms_pmi2 = "PMI_JOBID" in os.environ and "SLURM_STEP_ID" in os.environ
    if "mpi4py.MPI" in sys.modules or not (speaks_only_pmix or is_slurms_pmi2):
        return import_module("mpi4py.MPI")

    mpi4py.rc(initialize=False, finalize=True)  # First see which library it is.
    MPI = import_module("mpi4py.MPI")
    build = MPI.Get_library_version().lower()
    if "mpich configure:" in build:
        if speaks_only_pmix and "pmix" not in build:
            raise _unsuited_launcher(MPI)
        if is_slurms_pmi2:
            _suit_mpich_to_srun(build)
    MPI.Init_thread()
    return MPI


def _suit_mpich_to_srun(build: str) -> None:
    """Avoid two ways in which MPICH 5 fails to start under `srun --mpi=pmi2`."""
    # Ranks on different nodes swap addresses through Slurm, and UCX's can be too long for it.
    if re.search(r"device:.*\bofi\b", build):
        os.environ.setdefault("MPIR_CVAR_CH4_NETMOD", "ofi")
    # Shared memory is named after the job. One that was killed and requeued would find its old
    # memory, and hang, so it does without.
    if "SLURM_RESTART_COUNT" in os.environ:
        os.environ.setdefault("MPIR_CVAR_NOLOCAL", "1")


def _unsuited_launcher(MPI: Any) -> InputError:
    library, _ = MPI.get_vendor()
    return InputError(
        "several tasks were started, but they cannot reach each other: the launcher does not suit "
        f"this environment's MPI, which is {library}. Use the environment's own mpiexec or, with "
        f"MPICH, srun --mpi=pmi2. If each task has a job of its own, set {_SWITCH}=0."
    )


def joined_world() -> Any:
    """Like `world`, but None unless MPI has already started, and never an error."""
    MPI = sys.modules.get("mpi4py.MPI")
    if MPI is None or not MPI.Is_initialized() or not were_launched():
        return None
    return MPI.COMM_WORLD if MPI.COMM_WORLD.size > 1 else None


def _processes_launched() -> int | None:
    """None if no launcher says."""
    for name in _COUNT_VARIABLES:
        if os.environ.get(name, "").isdecimal():
            # `srun --pty` gives its terminal to one task, so a command typed there is alone.
            is_typed = name.startswith("SLURM") and "SLURM_PTY_PORT" in os.environ
            return 1 if is_typed else int(os.environ[name])
    return None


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
