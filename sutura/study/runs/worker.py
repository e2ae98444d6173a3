"""The process in which runs happen. `supervisor.py` starts it.

It is told which model to load, and loads it. It is then sent a job, answers when it is ready,
and answers each task with an outcome.
"""

import os
import sys
import time
from dataclasses import replace
from multiprocessing.connection import Connection

from sutura.catalogue import load_model
from sutura.errors import InputError, RunFailed, explain
from sutura.model import Model
from sutura.study.runs.garbage import importing_for_good
from sutura.study.runs.imports import ImportWatcher
from sutura.study.runs.processes import answer_parent
from sutura.study.runs.tasks import (
    IDLE_STATUS,
    Job,
    ModelToLoad,
    Outcome,
    Task,
    derivatives_of,
    outcome_of,
)

_IDLE_SECONDS = 120


def serve(channel: Connection) -> None:
    """Answer the job with None or with why it cannot be done, then each task in turn."""
    to_load: ModelToLoad = channel.recv()
    watcher = ImportWatcher(to_load.folder)
    loaded = _load(to_load)

    job: Job = channel.recv()
    if not isinstance(loaded, Model):
        channel.send(loaded)
        return
    model = loaded
    if model.version != job.version:
        channel.send(InputError(f"{model.name} changed while the study ran. Repeat the command."))
        return
    model.workplace = job.workplace
    channel.send(None)

    # On a user's own executor, nothing else may ever tell this process that the job is over.
    while channel.poll(_IDLE_SECONDS):
        outcome = attempt(model, channel.recv())
        channel.send(replace(outcome, imports=watcher.imports()))
    sys.exit(IDLE_STATUS)


def _load(to_load: ModelToLoad) -> Model | InputError | RunFailed:
    """The model, ready to run, or else why it is not."""
    try:
        os.chdir(to_load.folder)  # Paths among the parameters are relative to it.
        with importing_for_good():
            model = load_model(to_load.source, to_load.folder)
        model.workplace = to_load.workplace
        model.prepare()
    except Exception as error:
        # The parent may not be able to unpickle an exception of the model's own.
        kind = InputError if isinstance(error, InputError) else RunFailed
        return kind(explain(error))
    return model


def attempt(model: Model, task: Task) -> Outcome:
    """Make one run. Whatever the model raises becomes the reason why it failed."""
    start = time.perf_counter()
    try:
        result = model.run(task.values)
        values = dict(result)
        if task.derivatives_by:
            for name, derivatives in model.derivatives(task.values, task.derivatives_by).items():
                values[derivatives_of(name)] = derivatives
        seconds = time.perf_counter() - start
        return outcome_of(values, result.outputs, result.domain, seconds, task.stored_layout)
    except (Exception, SystemExit) as error:
        return Outcome(time.perf_counter() - start, reason=explain(error) or "it failed.")


if __name__ == "__main__":
    answer_parent(serve)
