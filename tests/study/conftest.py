from pathlib import Path

import pytest

import sutura

BEAM = '''
import os, time
import numpy as np

def deflection(load, length=2.0, metal="steel", pause=0.0):
    """A cantilever, which logs each run that it finishes."""
    time.sleep(pause)
    x = np.linspace(0, 1, 30)
    tip = load * length**3 / {"steel": 3, "brass": 1.5}[metal]
    with open("calls.log", "a") as log:
        print(os.getpid(), os.getppid(), load, length, metal, file=log)
    return {"tip": tip, "shape": tip * x**2 * (3 - x) / 2}
'''


@pytest.fixture
def beam(write):
    """Run a study of the cantilever, with sections added or replaced."""
    write("beam.py", BEAM)

    def beam(folder="out", options=None, **sections):
        study = {
            "model": "beam.py:deflection",
            "inputs": {"load": {"uniform": [1, 2]}, "length": {"uniform": [1, 3]}},
            "sampling": {"method": "sobol", "runs": 8},
        }
        return sutura.run_study(
            study | sections, folder, progress=False, **(options or {"workers": 1})
        )

    return beam


@pytest.fixture
def calls():
    """The cantilever's log: a line of process, parent and inputs for each run."""
    log = Path("calls.log")
    return lambda: [line.split() for line in log.read_text().splitlines()] if log.exists() else []
