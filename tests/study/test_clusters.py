"""Jobs that make only the runs, or a share of them, and launchers that do not suit MPI."""

import json
import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import sutura
from sutura import ranks
from sutura.study.runs.runner import make_runs
from sutura.study.runs.shares import Share

BEAMS = """
model = "beam.py:deflection"
inputs = { load.uniform = [1, 2], length.uniform = [1, 3] }
sampling = { runs = 7, validation = 1 }
"""
SCALED = """
import sys
sys.path.insert(0, "elsewhere")

def f(x):
    import importlib
    return {"y": importlib.import_module("fac" + "tor").FACTOR * x}
"""
DOCS = Path(__file__).parents[2] / "docs"


@pytest.fixture
def study(beam, write, invoke):
    """`sutura study` on eight runs of the cantilever, or on whatever study.toml then holds."""
    write("study.toml", BEAMS)

    def study(*options, status=0):
        return invoke("study", "study.toml", "-o", "out", "-j", 1, *options, status=status)

    return study


def assert_are_cantilevers(runs):
    assert len(runs) == 8
    assert list(runs.tip) == pytest.approx(list(runs.load * runs.length**3 / 3))
    assert np.stack(runs["shape"])[:, -1] == pytest.approx(runs.tip)


def test_runs_only_leaves_a_table_and_no_report(study, calls):
    assert "8 runs done (0 reused), 0 failed" in study("--runs-only").out
    assert Path("out/runs.csv").exists()
    assert not Path("out/report.html").exists()
    assert_are_cantilevers(sutura.open_study("out").runs)
    assert len(calls()) == 8


def test_shares_are_joined_with_nothing_lost_or_repeated(study, calls):
    assert "3 runs done" in study("--share", "1/3").out
    assert "2 runs done" in study("--share", "3/3").out
    assert "2 runs done (2 reused)" in study("--share", "3/3").out

    # The second share was never made, so the study makes it.
    assert "8 runs done (5 reused)" in study().out
    assert_are_cantilevers(sutura.open_study("out").runs)
    assert not list(Path("out/shares").rglob("*.sqlite"))

    assert "4 runs done (4 reused)" in study("--share", "1/2").out
    assert len(calls()) == 8


def test_shares_of_another_seed_are_pointed_out(study, caplog):
    study("--share", "1/2")
    study("--runs-only")
    assert "The shares hold" not in caplog.text
    study("--share", "1/2", "--seed", 3)
    study("--runs-only")
    assert "The shares hold 4 runs that this study does not ask for" in caplog.text


def test_a_log_says_what_a_study_does_once_its_runs_are_made(study, write):
    write("study.toml", BEAMS + '\n[propagation]\noutputs = ["tip"]')
    assert "Fitting the surrogates\nWorking on [propagation]" in study().err


@pytest.mark.slow
def test_a_share_may_mend_a_failed_run(study, write):
    write("f.py", "def f(x): return {'y': x + len(open('licence').read())}")
    write("study.toml", 'model = "f.py:f"\ninputs.x.values = [1, 2]\nsampling.method = "grid"')
    refusal = study("--runs-only", status=1)
    assert "licence" in refusal.out
    assert "every run failed" in refusal.err

    write("licence", "ten chars.")
    assert "1 failed" in study("--share", "2/2").out
    study("--share", "2/2", "--retry-failed")
    study("--runs-only")
    table = sutura.open_study("out").table()
    assert list(table.status) == ["failed", "done"]
    assert table.y[1] == 12


@pytest.mark.slow
def test_shares_follow_an_edit_of_a_module_that_the_model_imports(study, write):
    write("f.py", SCALED)
    write("study.toml", 'model = "f.py:f"\ninputs.x.values = [1, 2]\nsampling.method = "grid"')
    write("elsewhere/factor.py", "FACTOR = 10")
    study("--runs-only")

    write("elsewhere/factor.py", "FACTOR = 200")
    assert "(0 reused)" in study("--share", "1/2").out
    assert "(1 reused)" in study("--runs-only").out
    assert list(sutura.open_study("out").table().y) == [200, 400]

    write("elsewhere/factor.py", "FACTOR = 3000")
    assert "(0 reused)" in study("--runs-only").out


def test_a_share_that_is_being_made_is_neither_joined_nor_made_twice(study, calls):
    with Share(2, 3).ledger_in(Path("out")):
        assert "2-of-3 is still being made" in study(status=2).err
        assert "another process is using share 2/3" in study("--share", "2/3", status=2).err
    assert not calls()


@pytest.mark.parametrize(
    ("text", "message"), [("3", "takes K/N"), ("0/4", "count from 1"), ("5/4", "no share 5 of 4")]
)
def test_a_share_that_does_not_exist_is_refused(study, text, message):
    assert message in study("--share", text, status=2).err
    assert not Path("out").exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_STEP_NUM_TASKS": "4"},  # srun --mpi=none
        {"OMPI_COMM_WORLD_SIZE": "4", "PMIX_RANK": "1", "PMIX_NAMESPACE": "7"},  # Open MPI's
    ],
)
def test_tasks_that_cannot_reach_each_other_are_refused(study, command, variables):
    launched = os.environ | variables
    refusal = command("study", "study.toml", "-o", "out", env=launched, status=2)
    assert "tasks were started, but they cannot reach each other" in refusal.stderr
    assert not Path("out").exists()


@pytest.mark.parametrize(
    "variables",
    [
        {"SLURM_NTASKS": "4"},  # A batch script, before any launcher
        {"SLURM_STEP_NUM_TASKS": "1"},
        {"SLURM_STEP_NUM_TASKS": "4", "SLURM_PTY_PORT": "4000"},  # A shell from srun --pty
        {"SLURM_STEP_NUM_TASKS": "4", "PMI_RANK": "2", "PMI_SIZE": "4", "SUTURA_MPI": "0"},
    ],
)
def test_a_process_that_is_meant_to_be_alone_is_not_refused(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert ranks.world() is None


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_worker_that_started_mpi_leaves_no_shared_memory(write):
    write(
        "f.py",
        """
        import shutil

        def f(x):
            from mpi4py import MPI
            shutil.copy("/proc/self/maps", "maps")
            return {"y": x}
        """,
    )
    (run,) = make_runs("f.py:f", [{"x": 1}], "out", workers=1)
    assert run.done
    mapped = [Path(word) for word in Path("maps").read_text().split() if "/dev/shm/mpich" in word]
    assert not any(file.exists() for file in mapped)


@pytest.mark.slow
def test_ranks_of_a_requeued_srun_job_meet_without_shared_memory(write):
    script = write(
        "meet.py",
        """
        import os
        from sutura import ranks

        assert ranks.world().allreduce(1) == 2
        assert os.environ["MPIR_CVAR_CH4_NETMOD"] == "ofi"
        assert os.environ["MPIR_CVAR_NOLOCAL"] == "1"
        """,
    )
    requeued = {"PMI_JOBID": "13.0", "SLURM_STEP_ID": "0", "SLURM_RESTART_COUNT": "1"}
    line = ["mpiexec", "-n", "2", sys.executable, script]
    subprocess.run(line, env=os.environ | requeued, check=True, timeout=300)


@pytest.mark.slow
def test_the_array_script_and_the_analysis_script_make_one_study(study, write, calls):
    # A clone whose environment is the present one
    write("clone/run", '#!/bin/sh\nexec "$@"\n').chmod(0o755)
    slurm = os.environ | {"SLURM_CPUS_PER_TASK": "1"}
    for task in ("1", "2"):
        line = ["bash", DOCS / "sutura-array.slurm", "clone", "study.toml", "out", "2"]
        subprocess.run(line, env=slurm | {"SLURM_ARRAY_TASK_ID": task}, check=True, timeout=300)
    line = ["bash", DOCS / "sutura-analyse.slurm", "clone", "study.toml", "out"]
    subprocess.run(line, env=slurm, check=True, timeout=300)

    assert json.loads(Path("out/summary.json").read_text())["runs"]["reused"] == 8
    assert len(calls()) == 8


@pytest.mark.slow
def test_other_ranks_return_large_values_and_errors_and_can_be_used_again(write):
    script = write(
        "lead.py",
        """
        from mpi4py import MPI
        from sutura.study.runs.rank_pool import lead_or_serve

        def lead(pool):
            sizes = [10, 30_000_000, 0, 5_000_000]
            assert list(map(len, pool.map(bytes, sizes))) == sizes
            return str(pool.submit(int, "seven").exception())

        for _ in range(2):
            assert "seven" in lead_or_serve(MPI.COMM_WORLD, lead)
        """,
    )
    subprocess.run(["mpiexec", "-n", "3", sys.executable, script], check=True, timeout=300)
