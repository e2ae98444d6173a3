"""Timing one contender: on one thread, in a process of its own, in the peers' environment."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from common import ONE_THREAD, peak_megabytes

HERE = Path(__file__).resolve().parent


@dataclass(frozen=True)
class Lap:
    answers: list
    seconds: float
    megabytes: float


@cache
def peers_python():
    """The project's environment with the peers added, built on first use."""
    home = HERE.parent / ".environment/peers"
    wanted, installed = HERE / "peers.txt", home / "peers.txt"
    if not installed.exists() or installed.read_text() != wanted.read_text():
        subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", home], check=True)
        subprocess.run([home / "bin/pip", "install", "--quiet", "-r", wanted], check=True)
        installed.write_text(wanted.read_text())
    return home / "bin/python"


def race(contender, cases, warm_up=None, **settings):
    """Time a generator in `contenders`, which gives an answer for each case.

    Beforehand it does `warm_up`, or else the first case, so that imports and compiling are free.
    """
    environment = os.environ | ONE_THREAD | {"PETSC_OPTIONS": "-options_left 0"}
    with tempfile.TemporaryDirectory() as home:
        file = Path(home, "lap")
        file.write_bytes(pickle.dumps((contender, cases, warm_up or cases[:1], settings)))
        subprocess.run([peers_python(), __file__, file], check=True, env=environment)
        return Lap(*pickle.loads(file.read_bytes()))


if __name__ == "__main__":
    contender, cases, warm_up, settings = pickle.loads(Path(sys.argv[1]).read_bytes())
    run = resolve_name(f"contenders.{contender}")
    list(run(warm_up, **settings))
    start = time.perf_counter()
    lap = list(run(cases, **settings)), time.perf_counter() - start, peak_megabytes()
    Path(sys.argv[1]).write_bytes(pickle.dumps(lap))
