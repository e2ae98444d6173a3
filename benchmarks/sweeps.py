"""Sweeps: how they scale over workers and ranks, what each run costs, and whether they leak."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from common import print_table, run_parts, timed
from skins import RANGES

SKIN = "".join(f"inputs.{name}.uniform = {ends}\n" for name, ends in RANGES.items())


def study_in(home, text):
    Path(home, "study.toml").write_text(text)
    return "sutura", "study", Path(home, "study.toml"), "-o", Path(home, "out")


def runs_done(home):
    return json.loads(Path(home, "out/summary.json").read_text())["runs"]["done"]


def scaling():
    """The whole command, start-up and report included, on 500 flaps at the default resolution."""
    ways = {"1 worker": ([], 1), "2 workers": ([], 2), "2 ranks": (["mpiexec", "-n", 2], 1)}
    seconds = {}
    for way, (launcher, jobs) in ways.items():
        with tempfile.TemporaryDirectory() as home:
            command = study_in(
                home, f'model = "flap"\nparameters.skin = "paper"\n{SKIN}sampling.runs = 500'
            )
            seconds[way], _ = timed(*launcher, *command, "-j", jobs)
    rows = ([way, f"{s:.0f}", f"{seconds['1 worker'] / s:.2f}"] for way, s in seconds.items())
    print_table(["On", "Seconds", "Speed-up"], rows)


def overhead():
    """The whole command on a function that does nothing."""
    rows = []
    local = [([], runs) for runs in (10, 1000, 10_000, 100_000)]
    for launcher, runs in [*local, (["mpiexec", "-n", 2], 10_000)]:
        with tempfile.TemporaryDirectory() as home:
            Path(home, "f.py").write_text("def f(x): return {'y': x}")
            text = f'model = "f.py:f"\ninputs.x.uniform = [0, 1]\nsampling.runs = {runs}'
            seconds, _ = timed(*launcher, *study_in(home, text))
        fixed = rows[0][2] if rows else seconds
        each = f"{1000 * (seconds - fixed) / runs:.2f}" if rows else "–"
        rows.append([f"{runs:,}", "2 ranks" if launcher else "2 workers", round(seconds, 1), each])
    print_table(["Runs", "On", "Seconds", "ms a run, past start-up"], rows)


def coordinator():
    """What one flap run at the default resolution costs the process that keeps the ledger."""
    import pickle

    import sutura
    from sutura.study.runs.ledger import Ledger
    from sutura.study.runs.tasks import Task
    from sutura.study.runs.worker import attempt

    flap = sutura.model("flap", skin="paper")
    values = flap.settle({})
    sent = pickle.dumps(attempt(flap, Task(values)))
    rows = []
    for batch in (1, 20):
        with tempfile.TemporaryDirectory() as home:
            ledger, start = Ledger(Path(home), create=True), time.perf_counter()
            for first in range(0, 400, batch):
                ledger.record((str(first + i), values, pickle.loads(sent)) for i in range(batch))
            each = (time.perf_counter() - start) / 400
            size = ledger.path.stat().st_size / 400
        rows.append([batch, f"{1000 * each:.1f}", f"{len(sent) / 1e6:.2f}", f"{size / 1e6:.2f}"])
    print_table(["Runs a commit", "ms a run", "MB sent", "MB stored"], rows)


def soak(text, count=2):
    """Resident memory in the second tenth of the sweep and in the last."""
    with tempfile.TemporaryDirectory() as home:
        process = subprocess.Popen(
            [*study_in(home, text), "-j", str(count)], stdout=subprocess.DEVNULL
        )
        start, sizes = time.perf_counter(), []
        while process.poll() is None:
            listing = subprocess.check_output(["ps", "-A", "-o", "pid=,ppid=,rss="], text=True)
            table = np.array(listing.split(), dtype=int).reshape(-1, 3)
            own, workers = (table[table[:, k] == process.pid, 2] / 1024 for k in (0, 1))
            # One more child may be waiting to draw figures, and it is smaller than a worker.
            if len(workers) >= count and len(own):
                sizes.append([own[0], workers.max()])
            time.sleep(1)
        print(f"{runs_done(home)} runs done in {time.perf_counter() - start:.0f} s")
    tenths = [np.median(part, axis=0).round() for part in np.array_split(sizes, 10)]
    print_table(
        ["When", "Coordinator (MB)", "Worker (MB)"], [["early", *tenths[1]], ["late", *tenths[-1]]]
    )


def memory():
    """5,000 coarse flaps."""
    parameters = 'parameters = { skin = "paper", resolution = "coarse" }'
    soak(f'model = "flap"\n{parameters}\n{SKIN}sampling.runs = 5000')


def remeshing():
    """2,500 coarse flaps that each have their own mesh, in one worker."""
    soak(
        'model = "flap"\n'
        'parameters = { skin = "paper", mesh_size = 3.5, pattern = "transposition" }\n'
        "inputs.side_length.uniform = [20, 24]\nsampling.runs = 2500",
        count=1,
    )


if __name__ == "__main__":
    run_parts(scaling, overhead, coordinator, memory, remeshing)
