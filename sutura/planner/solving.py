"""Solving in a process of its own, so that a crash or a long solve stops nothing else."""

import multiprocessing
import os
import signal
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from multiprocessing.connection import Connection
from pathlib import Path

from sutura.catalogue import load_model
from sutura.errors import RunFailed, explain
from sutura.model import Model
from sutura.planner import flaps, needles
from sutura.planner.plans import Json, Plan

_DRAW = {"flap": flaps.solved, "ablation3d": needles.solved}


@dataclass(frozen=True)
class _Forewarning:
    """A plan that is likely to be solved next. It gets no answer."""

    plan: Plan


class Solver:
    """Solves one plan at a time. It keeps its meshes and compiled forms between them."""

    def __init__(self, folder: Path, first_model: str) -> None:
        self._folder = folder
        self._model = first_model
        self._busy = threading.Lock()
        self._start()

    def solve(self, plan: Plan) -> Json:
        """What the page draws of the result. If there is none, `RunFailed` says why."""
        with self._busy:
            self._model = plan.model
            if not self._process.is_alive():
                self._start()
            try:
                self._channel.send(plan)
                answer = self._channel.recv()
            except (EOFError, ConnectionError):
                self._process.join()
                answer = "the solver stopped before it finished. The plan is unchanged."
        if isinstance(answer, str):
            raise RunFailed(answer)
        return answer

    def forewarn(self, plan: Plan) -> None:
        """If no solve is under way, have a plan's scan charted while the server sketches it."""
        if not self._busy.acquire(blocking=False):
            return
        try:
            with suppress(ConnectionError):  # The next solve starts another process.
                self._channel.send(_Forewarning(plan))
        finally:
            self._busy.release()

    def interrupt(self) -> None:
        """End any solve that is under way."""
        if self._busy.locked():
            self._process.kill()

    def close(self) -> None:
        self._process.kill()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._channel, theirs = context.Pipe()
        arguments = (theirs, self._folder, self._model)
        self._process = context.Process(target=_serve, args=arguments, daemon=True)
        self._process.start()
        theirs.close()


def _serve(channel: Connection, folder: Path, first_model: str) -> None:
    """Answer each plan with its drawing, or with a text that says why there is none."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The server ends this process.
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    with suppress(Exception):  # The first solve will meet the same trouble, and report it.
        _model(first_model, folder).prepare()
    with suppress(EOFError, ConnectionError):
        while True:
            request = channel.recv()
            if isinstance(request, Plan):
                channel.send(_answer(request, folder))
            elif not channel.poll():  # Otherwise the user has already moved on.
                _check(request.plan, folder)


def _check(plan: Plan, folder: Path) -> None:
    """The model keeps the chart that it makes to check a plan. The sketch reports any fault."""
    with suppress(Exception):
        _model(plan.model, folder).settle(plan.parameters)


def _answer(plan: Plan, folder: Path) -> Json | str:
    try:
        result = _model(plan.model, folder)(**plan.parameters)
        standing = result.model.standing(result.parameters)
        return _DRAW[plan.model](result) | {"seconds": result.seconds, "standing": standing}
    except Exception as error:
        return explain(error)


@cache
def _model(name: str, folder: Path) -> Model:
    return load_model(name, folder)
