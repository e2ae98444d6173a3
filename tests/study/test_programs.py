"""`[program]`: real outside programs, from a small script to CalculiX."""

import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import psutil
import pytest

import sutura
from sutura import InputError, RunFailed

SOLVER = """
import json, subprocess, sys, time
load = float(open("job.txt").read().split("=")[1])
if 10 < load < 20:
    sys.exit("Error: the mesh turned inside out")
if load == 20:
    child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
    open("child.pid", "w").write(str(child.pid))
    time.sleep(100)
result = json.dumps({"force": 2 * load, "letters": len(sys.argv[-1])})
open("result.json", "w").write(result[:9] if load == 30 else result)
"""


@pytest.fixture
def program(write):
    write("solver.py", SOLVER)
    write("job.txt", "load = {{ load }}")
    return {
        "command": [sys.executable, "solver.py"],
        "templates": ["job.txt"],
        "files": ["solver.py"],
        "outputs": "result.json",
    }


def study_of(program, loads, **sampling):
    Path("loads.csv").write_text("\n".join(["load", *map(str, loads)]))
    study = {"program": program, "sampling": {"method": "table", "table": "loads.csv", **sampling}}
    return sutura.run_study(study, "out", progress=False, workers=1)


def test_a_value_reaches_the_program_as_data(program):
    program["command"].append("{{ note }}")
    note = "$(touch made); `touch made` {{ 1 + 1 }}"
    result = sutura.model({"program": program})(load=1.25, note=note)
    assert (result["force"], result["letters"]) == (2.5, len(note))


def test_failures_say_why_and_keep_their_folders_and_no_child_outlives_a_timeout(program):
    runs = study_of(program, [1, 2, 3, 15, 20, 30], timeout=2).runs.set_index("load")
    assert list(runs.force[[1, 2, 3]]) == [2, 4, 6]
    assert "the mesh turned inside out" in runs.reason[15]
    assert "2 s" in runs.reason[20]
    assert "result.json: it is not valid JSON" in runs.reason[30]
    assert len(list(Path("out/program-runs").glob("*/sutura.log"))) == 3
    (pid_file,) = Path("out/program-runs").glob("*/child.pid")
    child = int(pid_file.read_text())
    assert not psutil.pid_exists(child) or psutil.Process(child).status() == "zombie"


def test_runs_are_made_again_once_a_template_changes(program, write):
    study_of(program, [1, 2])
    assert study_of(program, [1, 2]).summary["runs"]["reused"] == 2
    write("job.txt", "load = {{ 2 * load }}")
    assert list(study_of(program, [1, 2]).runs.force) == [4, 8]


@pytest.mark.parametrize(
    ("change", "template", "message"),
    [
        ({"command": ["abaqos", "job"]}, "{{ load }}", "'abaqos' was not found"),
        ({}, "\n{{ laod }}", "job.txt, line 2: the placeholder laod .* Did you mean 'load'"),
        ({}, "{{ load }", "job.txt, line 1"),
        ({}, "{{ -load**2 }}", "unlike Python"),
        ({"files": []}, "{{ load }}", "would lack solver.py"),
        ({"command": ["sh", "-c", "solve {{ load }}"]}, "", "may not stand in a shell's script"),
        ({"command": ["sh", "-e", "-c", "solve {{ load }}"]}, "", "in a shell's script"),
        ({"command": ["sh", "-o", "errexit", "-c", "solve {{ load }}"]}, "", "in a shell's script"),
    ],
)
def test_a_mistake_is_refused_before_any_run(program, write, change, template, message):
    write("job.txt", template)
    study = {"program": program | change, "inputs": {"load": {"uniform": [1, 2]}}}
    with pytest.raises(InputError, match=message):
        sutura.run_study(study | {"sampling": {"runs": 4}}, "out", progress=False)
    assert not Path("out").exists()


def test_a_value_may_follow_a_shells_script():
    script = 'echo "{\\"force\\": $1}" > result.json'
    program = {"command": ["sh", "-e", "-c", script, "sh", "{{ load }}"], "outputs": "result.json"}
    assert sutura.model({"program": program})(load=1.5)["force"] == 1.5


def test_runs_are_made_again_once_a_script_elsewhere_changes(program, write):
    program |= {"command": [sys.executable, str(Path("solver.py").absolute())], "files": []}
    study_of(program, [1, 2])
    write("solver.py", SOLVER.replace("2 * load", "5 * load"))
    assert list(study_of(program, [1, 2]).runs.force) == [5, 10]


def test_an_old_result_among_the_copied_files_is_not_taken_for_a_new_one(program, write):
    write("model/result.json", '{"force": 42}')
    program |= {"files": ["solver.py", "model"], "outputs": "model/result.json"}
    with pytest.raises(RunFailed, match="was there before it ran"):
        sutura.model({"program": program})(load=1)


def test_a_reader_that_fails_is_quoted(program, write):
    write("read.py", "def outputs(folder): return {'force': float('n/a')}")
    with pytest.raises(RunFailed, match=r"read\.py:outputs.*n/a"):
        sutura.model({"program": program | {"outputs": "read.py:outputs"}})(load=1)


@pytest.mark.slow
def test_calculix_gives_the_closed_form_after_a_kill_and_on_two_ranks(command):
    command("example", "calculix-strip", "-o", ".")
    line = ["study", "calculix-strip.toml", "-o"]
    process = subprocess.Popen(["sutura", *line, "killed", "-j", "1"], stderr=subprocess.DEVNULL)
    seen = set()
    while len(seen) < 5 and process.poll() is None:
        seen |= set(Path("killed/program-runs").glob("*"))
        time.sleep(0.002)
    process.kill()
    assert process.wait() == -signal.SIGKILL

    command(*line, "killed")
    killed = sutura.open_study("killed")
    assert 0 < killed.summary["runs"]["reused"] < 40
    runs = killed.runs
    exact = 10 * runs.thickness * runs.mu * (runs.stretch - runs.stretch**-2)
    assert list(runs.force) == pytest.approx(list(exact), rel=1e-3)

    command(*line, "ranks", ranks=2)
    pd.testing.assert_frame_equal(sutura.open_study("ranks").runs, runs)
