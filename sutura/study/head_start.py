"""Starting workers while the command is still loading its libraries and choosing the design.

Each of the two takes seconds, so they should not wait for each other. This module must stay quick
to import.
"""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from sutura import ranks
from sutura.catalogue import installed
from sutura.errors import InputError
from sutura.study.runs.supervisor import loading_ahead
from sutura.study.spec.locating import study_path

_WORKERS_AHEAD = 2  # A study may turn out to need none, so the rest start when it does.


@contextmanager
def head_start(source: str, workers: int | None) -> Iterator[None]:
    """If a study file names an installed model, have some workers load it meanwhile.

    A user's own file is not run until the study has been checked.
    """
    count = 1 if ranks.were_launched() else min(workers or _WORKERS_AHEAD, _WORKERS_AHEAD)
    model = None
    with suppress(InputError, OSError, ValueError):  # The study itself will say what is wrong.
        path = study_path(source)
        if path.is_file():  # A pipe can be read only once.
            model = tomllib.loads(path.read_text("utf-8-sig")).get("model")

    if isinstance(model, str) and model in installed():
        with loading_ahead(model, path.resolve().parent, count):
            yield
    else:
        yield
