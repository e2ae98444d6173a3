"""Sparing Python's garbage collector the libraries, which stay until the process ends.

They are several hundred thousand objects. Otherwise it searches them all again and again while
they load, each time that it makes a full pass, and at the exit.
"""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def importing_for_good() -> Iterator[None]:
    """Collect nothing during the block, and never look at what exists by its end."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()
