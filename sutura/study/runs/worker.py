"""The process in which runs happen: `python -m sutura.study.runs.worker CHANNEL LIFELINE`.

Both arguments are file descriptors. Over the channel it is sent a job, answers when it is ready,
and then answers each task with an outcome. The lifeline tells it when its parent has gone.
"""

import os
import signal
import sys
import threading
import time
from dataclasses import replace
from multiprocessing.connection import Connection

from sutura.catalogue import load_model
from sutura.errors import InputError, RunFailed, explain
from sutura.model import Model
from sutura.study.runs.imports import ImportWatcher
from sutura.study.runs.processes import kill_descendants
from sutura.study.runs.tasks import IDLE_STATUS, Job, Outcome, Task, derivatives_of, outcome_of

_IDLE_SECONDS = 120


def serve(channel: Connection) -> None:
    """Answer the job with None or with why it cannot be done, then each task in turn."""
    job: Job = channel.recv()
    watcher = ImportWatcher(job.folder)
    try:
        model = _load(job)
    except Exception as error:
        # The parent may not be able to unpickle an exception of the model's own.
        kind = InputError if isinstance(error, InputError) else RunFailed
        channel.send(kind(explain(error)))
        return
    channel.send(None)

    # On a user's own executor, nothing else may ever tell this process that the job is over.
    while channel.poll(_IDLE_SECONDS):
        outcome = attempt(model, channel.recv())
        channel.send(replace(outcome, imports=watcher.imports()))
    sys.exit(IDLE_STATUS)


def _load(job: Job) -> Model:
    os.chdir(job.folder)  # Paths among the parameters are relative to it.
    model = load_model(job.source, job.folder)
    if model.version != job.version:
        raise InputError(f"{model.name} changed while the study ran. Repeat the command.")
    model.workplace = job.workplace
    model.prepare()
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
        return outcome_of(values, result.outputs, result.domain, time.perf_counter() - start)
    except (Exception, SystemExit) as error:
        return Outcome(time.perf_counter() - start, reason=explain(error) or "it failed.")


def _die_with_parent(lifeline: int) -> None:
    """The pipe closes however the parent ends. Take along anything that the model has started."""
    os.read(lifeline, 1)
    kill_descendants(os.getpid())
    os.killpg(0, signal.SIGKILL)


if __name__ == "__main__":
    channel, lifeline = map(int, sys.argv[1:])
    os.set_inheritable(channel, False)
    threading.Thread(target=_die_with_parent, args=(lifeline,), daemon=True).start()
    try:
        serve(Connection(channel))
    except (EOFError, ConnectionError):
        sys.exit()
