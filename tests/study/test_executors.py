import os
import signal
import sqlite3
import subprocess
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import sutura
from sutura.study.runs.supervisor import Worker
from sutura.study.runs.tasks import ModelToLoad

FLAPS = """
model = "flap"
parameters = { skin = "paper", resolution = "coarse", pattern = "transposition" }
inputs = { k1.uniform = [0.0038, 0.2093], kappa.uniform = [0.133, 0.333], theta.uniform = [0, 180] }
sampling = { runs = 40, seed = 3 }
"""
BEAMS = """
model = "beam.py:deflection"
parameters.pause = 0.1
inputs.load.uniform = [1, 2]
sampling.runs = 40
"""


@pytest.fixture(scope="module")
def one_worker(tmp_path_factory):
    home = tmp_path_factory.mktemp("one")
    (home / "flaps.toml").write_text(FLAPS)
    return sutura.run_study(home / "flaps.toml", home / "out", workers=1).runs


def assert_same(runs, expected):
    assert (runs.status == "done").all()
    pd.testing.assert_frame_equal(
        runs.select_dtypes("number"), expected.select_dtypes("number"), rtol=1e-7
    )
    assert np.stack(runs.strain) == pytest.approx(np.stack(expected.strain), abs=1e-6)


def wait_for(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def recorded():
    """Each finished run's time, which a repeat would change."""
    try:
        study = sutura.open_study("out")
    except sutura.InputError:
        return {}
    return {run: study.result(run).seconds for run in study.table().run}


def runs_made():
    """Quick, so that a signal follows the first new run closely."""
    try:
        with closing(sqlite3.connect("file:out/ledger.sqlite?mode=rw", uri=True)) as ledger:
            return ledger.execute("SELECT count(*) FROM runs").fetchone()[0]
    except sqlite3.OperationalError:  # Workers begin to compile before the ledger exists.
        return 0


def alive(pid):
    state = subprocess.run(["ps", "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return state.strip()[:1] not in ("", "Z")


@pytest.mark.slow
@pytest.mark.parametrize("ranks", [None, 2, 3])
def test_workers_and_ranks_give_the_same_table(write, command, one_worker, ranks):
    printed = command("study", write("flaps.toml", FLAPS), "-o", "out", "-j", 2, ranks=ranks).stdout
    assert printed.count("40 runs done") == 1
    assert_same(sutura.open_study("out").runs, one_worker)


@pytest.mark.slow
def test_a_study_killed_five_times_loses_and_repeats_nothing(write, command, tmp_path, one_worker):
    line = ["study", write("flaps.toml", FLAPS), "-o", "out", "-j", "2"]
    environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
    cache = tmp_path / "cache/fenics/sutura"

    def compiling():
        return any(not c.with_suffix(".c.cached").exists() for c in cache.glob("*.c"))

    kept = {}
    for stop in (signal.SIGKILL, signal.SIGINT, signal.SIGKILL, signal.SIGTERM, signal.SIGKILL):
        process = subprocess.Popen(
            ["sutura", *line], env=environment, stderr=subprocess.PIPE, text=True
        )
        wait_for((lambda kept=kept: runs_made() > len(kept)) if cache.exists() else compiling)
        process.send_signal(stop)
        assert "Traceback" not in process.communicate(timeout=20)[1]
        assert process.returncode == (-stop if stop == signal.SIGKILL else 128 + stop)
        assert recorded().items() >= kept.items()
        kept = recorded()
    assert 0 < len(kept) < 40
    assert f"({len(kept)} reused)" in command(*line, env=environment).stdout
    assert recorded().items() >= kept.items()
    assert_same(sutura.open_study("out").runs, one_worker)


def test_two_threads_may_stop_one_worker_at_once():
    with ThreadPoolExecutor(2) as threads:
        for _ in range(150):
            worker = Worker(ModelToLoad("flap", Path()))
            list(threads.map(Worker.stop, [worker, worker]))
            assert worker.process.returncode == -signal.SIGKILL


@pytest.mark.slow
def test_both_of_two_ranks_compute_under_the_slurm_script(beam, write, calls):
    script = Path(__file__).parents[2] / "docs/sutura.slurm"
    # A clone whose environment is the present one
    write("clone/run", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
    line = ["bash", script, "clone", write("beams.toml", BEAMS), "out"]
    subprocess.run(line, env=os.environ | {"SLURM_NTASKS": "2"}, check=True, timeout=600)
    by_rank = Counter(parent for _, parent, *_ in calls())
    assert len(by_rank) == 2
    assert min(by_rank.values()) >= 10
    assert by_rank.total() == 40


@pytest.mark.slow
def test_an_error_on_the_first_rank_ends_them_all(write, command):
    refusal = command("study", write("bad.toml", 'model = "flop"'), ranks=2, status=2)
    assert refusal.stderr.count("Did you mean") == 1


@pytest.mark.slow
@pytest.mark.parametrize("launcher", [[], ["mpiexec", "-n", "2"]])
def test_a_busy_folder_is_refused_and_no_worker_outlives_its_study(
    beam, write, command, calls, launcher
):
    study = write("beams.toml", BEAMS.replace("40", "2000"))
    process = subprocess.Popen([*launcher, "sutura", "study", study, "-o", "out"])
    try:
        wait_for(calls)
        with pytest.raises(sutura.InputError, match="another process"):
            sutura.run_study(study, "out")
    finally:
        process.terminate() if launcher else process.kill()
    process.wait(timeout=30)
    wait_for(lambda: not any(alive(pid) for pid in {call[0] for call in calls()}), seconds=10)
    assert set(sutura.open_study("out").table().status) == {"done"}


@pytest.mark.slow
def test_a_dask_cluster_and_a_process_pool_serve_as_executors(beam):
    from distributed import Client

    beam("here")
    with Client(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as dask:
        beam("dask", {"executor": dask.get_executor(), "workers": 2})
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        beam("pool", {"executor": pool})
    assert len({Path(folder, "runs.csv").read_text() for folder in ("here", "dask", "pool")}) == 1
