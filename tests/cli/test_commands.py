import json
import tomllib
from pathlib import Path
from xml.etree import ElementTree

import meshio
import pytest

COARSE = "--set", "resolution=coarse"


def test_models_and_examples_are_listed(invoke):
    assert {"flap", "ablation"} <= set(invoke("models").out.split())
    lines = invoke("models", "ablation").out.splitlines()
    assert "(assumed)" in next(line for line in lines if line.startswith("integral_gain"))
    examples = invoke("example").out
    assert "flap-orientation" in examples
    assert "three times in four?" in " ".join(examples.split())
    assert tomllib.loads(invoke("example", "flap-orientation").out)["model"] == "flap"


def test_a_pattern_is_not_taken_for_a_case(invoke, from_manual):
    pattern = from_manual("patterns.md", "wedge.toml")
    assert "looks like a flap's pattern" in invoke("solve", pattern, status=2).err


@pytest.mark.slow
def test_a_puncture_and_a_missing_sd_are_said_under_the_table(invoke, from_manual):
    case = from_manual("ablation-planning.md", "case.toml")
    settings = "--set", "needles=3", "--set", "needle_spacing=15", "--set", "duration=20"
    no_sd, puncture = invoke("solve", case, *settings).out.splitlines()[-2:]
    assert no_sd.startswith("This run has no sd")
    assert puncture.startswith("Warning: a needle punctures a structure")


@pytest.mark.slow
def test_a_scan_without_margins_is_said_to_have_none(invoke):
    face = "flap", "--set", "surface=example", "--set", "pattern=ellipse", *COARSE
    assert "No margins" not in invoke("solve", *face).out
    assert "No margins are marked" in invoke("solve", *face, "--set", "margins={}").out


def test_a_case_file_is_solved_and_saved(invoke, write):
    case = write(
        "case.toml", 'model = "flap"\n[parameters]\nskin = "paper"\nmu = "5.789 kPa"\ntheta = 10'
    )
    printed = json.loads(
        invoke("solve", case, *COARSE, "--set", "theta=90", "--json", "-o", "o").out
    )
    assert list(printed) == ["model", "parameters", "outputs", "units", "seconds"]
    assert printed["outputs"]["strain_energy"] == pytest.approx(0.929, rel=0.01)
    assert "strain" not in printed["outputs"]
    assert json.loads(Path("o/result.json").read_text()) == printed
    mesh = meshio.read("o/result.vtu")
    assert mesh.point_data["displacement"].shape == mesh.points.shape
    assert Path("o/result.png").stat().st_size > 50_000


@pytest.mark.slow
def test_an_ablation_is_saved_as_a_time_series(command):
    command("solve", "ablation", *COARSE, "--set", "duration=3 min", "-o", "o")
    frames = ElementTree.parse("o/series.pvd").iter("DataSet")
    files = {float(frame.get("timestep")): frame.get("file") for frame in frames}

    def hottest(time):
        return meshio.read(f"o/{files[time]}").point_data["temperature"].max()

    assert hottest(0) == 37 < hottest(240) < hottest(180)


def test_what_a_function_prints_stays_out_of_the_json(command, write):
    write(
        "f.py", "import os\ndef f(n): print('hello'); os.system('echo hi'); return {'y': range(n)}"
    )
    printed = command("solve", "f.py:f", "--set", "n=3", "--json").stdout
    assert json.loads(printed)["outputs"] == {"y": [0, 1, 2]}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve flap --set kapa=0.2", "Did you mean 'kappa'?"),
        ("solve flap --set kappa=0.4", "at most 0.333333"),
        ("solve flap --set mu=5mm", "unit like MPa"),
        ("solve flap --set mu=nan", "finite"),
        ("solve flap --set mu", "NAME=VALUE"),
        ("solve flap --set mu=1 --set mu=2", "two values"),
        ("solve flap --set pattern=rotation --set flap_angle=340", "crosses itself"),
        ("solve flap --set flap_length=600", "leaves the disc"),
        ("solve flap --set mesh_size=0.001", "past the limit"),
        ("solve missing.toml", "no such file"),
        ("predict nowhere", "no surrogate"),
    ],
)
def test_bad_input_gets_one_line_and_no_numbers(invoke, line, message):
    printed = invoke(*line.split(), status=2)
    assert message in printed.err
    assert printed.err.count("\n") == 1
    assert printed.out == ""
    assert not any(Path().iterdir())


@pytest.mark.slow
def test_a_solve_that_fails_gets_one_line_and_no_numbers(command):
    done = command(
        "solve",
        "flap",
        *COARSE,
        "--set",
        "skin=paper",
        "--set",
        "k2=1e5",
        "--json",
        "-o",
        "o",
        status=1,
    )
    assert "closure reached" in done.stderr
    assert done.stderr.count("\n") == 1
    assert done.stdout == ""
    assert not any(Path().iterdir())


def test_an_error_in_a_users_function_is_a_failed_run_with_its_place(invoke, write):
    write("f.py", "def f():\n    return {'y': 1 / 0}")
    printed = invoke("solve", "f.py:f", status=1)
    assert printed.err == "Failed: ZeroDivisionError: division by zero (f.py:2)\n"


def test_a_terminated_command_exits_with_128_plus_the_signal(command, write):
    write("f.py", "import signal\ndef f(): signal.raise_signal(signal.SIGTERM)")
    assert command("solve", "f.py:f", status=143).stderr.startswith("Stopped.")
