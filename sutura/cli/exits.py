"""How a command ends when it cannot finish: with one line on standard error, and a status.

The status is 2 for input that must be changed, 1 for a computation that failed, and 128 plus the
signal's number for a command that was stopped. Only a bug shows a traceback.
"""

import signal
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from sutura.errors import InputError, RunFailed

_FAILED = 1
_BAD_INPUT = 2
_SIGNALLED = 128

_SECONDS_FOR_OTHER_RANKS = 3  # If they have not failed too by then, they are waiting for this one.


@contextmanager
def reporting_errors() -> Iterator[None]:
    """Exit with a message if the block raises an error, or is stopped by Ctrl-C or SIGTERM."""
    signals_received: list[int] = []

    def interrupt(number: int, frame: object) -> None:
        signals_received.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, interrupt)
    try:
        yield
    except (Exception, SystemExit, KeyboardInterrupt) as error:
        # A signal can land anywhere, and a library may pass it on as an error of its own.
        if signals_received:
            status = _SIGNALLED + signals_received[0]
            _exit(status, "Stopped. A study resumes when the command is repeated.")
        if isinstance(error, InputError):
            _exit(_BAD_INPUT, f"Error: {error}")
        if isinstance(error, RunFailed):
            _exit(_FAILED, f"Failed: {error}")
        if isinstance(error, OSError | MemoryError):
            _exit(_FAILED, f"Failed: {str(error) or 'out of memory'}.")
        if isinstance(error, Exception):
            _exit(_FAILED, traceback.format_exc())
        raise  # Typer ends every command with SystemExit.


def _exit(status: int, message: str) -> NoReturn:
    """Print the message once, and exit without leaving any rank waiting for this one."""
    from sutura import ranks

    comm = ranks.joined_world()
    if comm is None:
        print(message, file=sys.stderr, flush=True)
    elif ranks.all_arrive(comm, seconds=_SECONDS_FOR_OTHER_RANKS):
        if comm.rank == 0:
            print(message, file=sys.stderr, flush=True)
    else:
        print(message, file=sys.stderr, flush=True)
        comm.Abort(status)
    sys.exit(status)
