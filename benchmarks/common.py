"""What the benchmarks share."""

import os
import platform
import resource
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from sutura import uq

PATTERNS = ("advancement", "rotation", "transposition")
RANGES = {
    "mu": [0.004774, 0.006804],
    "k1": [0.0038, 0.2093],
    "k2": [52.53, 161.86],
    "kappa": [0.133, 0.333],
    "theta": [0, 180],
}
SKIN = uq.Inputs({name: uq.uniform(*ends) for name, ends in RANGES.items()})

# Studies here resume and reuse their runs. Delete the folder to start afresh.
RESULTS = Path(__file__).parent / "results"
RESULTS.mkdir(exist_ok=True)

ONE_THREAD = {"OMP_NUM_THREADS": "1", "OMP_THREAD_LIMIT": "1", "OPENBLAS_NUM_THREADS": "1"}


def flap_study(pattern, resolution, sampling, **sections):
    """A study of the paper's ranges."""
    return {
        "model": "flap",
        "parameters": {"pattern": pattern, "resolution": resolution},
        "inputs": {name: {"uniform": ends} for name, ends in RANGES.items()},
        "sampling": sampling,
        **sections,
    }


def relative_error(predicted, true):
    return float(np.mean(np.linalg.norm(predicted - true, axis=1) / np.linalg.norm(true, axis=1)))


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak / (2**20 if sys.platform == "darwin" else 2**10)


def timed(*command, **options):
    """The seconds that a command takes, and what it prints."""
    start = time.perf_counter()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    if done.returncode:
        sys.exit(done.stderr)
    return time.perf_counter() - start, done.stdout


def print_table(header, rows):
    """In Markdown, for the docs."""
    print(f"\n| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)


def run_parts(*parts):
    """Run the parts named on the command line, or else all."""
    print(f"{platform.platform()}, {os.cpu_count()} cores")
    by_name = {part.__name__: part for part in parts}
    for name in sys.argv[1:] or by_name:
        print(f"\n## {name}: {by_name[name].__doc__}", flush=True)
        by_name[name]()
