import io
import json
import tomllib
from xml.etree import ElementTree

import meshio
import pandas as pd
import pytest

import sutura

COARSE = "--set", "resolution=coarse"


def test_models_and_examples_are_listed(command):
    assert {"flap", "ablation"} <= set(command("models").stdout.split())
    lines = command("models", "ablation").stdout.splitlines()
    assert "(assumed)" in next(line for line in lines if line.startswith("integral_gain"))
    assert "flap-orientation" in command("example").stdout
    assert tomllib.loads(command("example", "flap-orientation").stdout)["model"] == "flap"


def test_a_case_file_is_solved_and_saved(command, write, tmp_path):
    case = write("case.toml", 'model = "flap"\n[parameters]\nmu = "5.789 kPa"\ntheta = 10')
    printed = json.loads(
        command("solve", case, *COARSE, "--set", "theta=90", "--json", "-o", "o").stdout
    )
    assert list(printed) == ["model", "parameters", "outputs", "units", "seconds"]
    assert printed["outputs"]["strain_energy"] == pytest.approx(0.929, rel=0.01)
    assert "strain" not in printed["outputs"]
    assert json.loads((tmp_path / "o/result.json").read_text()) == printed
    mesh = meshio.read("o/result.vtu")
    assert mesh.point_data["displacement"].shape == mesh.points.shape
    assert (tmp_path / "o/result.png").stat().st_size > 50_000


def test_an_ablation_is_saved_as_a_time_series(command):
    command("solve", "ablation", *COARSE, "--set", "duration=3 min", "-o", "o")
    frames = {
        float(f.get("timestep")): f.get("file")
        for f in ElementTree.parse("o/series.pvd").iter("DataSet")
    }
    hottest = {
        t: meshio.read(f"o/{frames[t]}").point_data["temperature"].max() for t in (0, 180, 240)
    }
    assert hottest[0] == 37 < hottest[240] < 90 < hottest[180]


def test_what_a_function_prints_stays_out_of_the_json(command, write):
    write(
        "f.py", "import os\ndef f(n): print('hello'); os.system('echo hi'); return {'y': range(n)}"
    )
    assert json.loads(command("solve", "f.py:f", "--set", "n=3", "--json").stdout)["outputs"] == {
        "y": [0, 1, 2]
    }


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("solve flap --set kapa=0.2", 2, "Did you mean 'kappa'?"),
        ("solve flap --set kappa=0.4", 2, "at most 0.333333"),
        ("solve flap --set mu=5mm", 2, "unit like MPa"),
        ("solve flap --set mu=nan", 2, "finite"),
        ("solve flap --set mu", 2, "NAME=VALUE"),
        ("solve flap --set pattern=rotation --set flap_angle=340", 2, "crosses itself"),
        ("solve flap --set flap_length=300", 2, "leaves the disc"),
        ("solve flap --set mesh_size=0.001", 2, "past the limit"),
        ("solve missing.toml", 2, "no such file"),
        ("predict nowhere", 2, "no surrogate"),
        ("solve flap --set resolution=coarse --set k2=1e5 --json -o o", 1, "closure reached"),
    ],
)
def test_trouble_gets_one_line_and_no_numbers(command, tmp_path, line, status, message):
    done = command(*line.split(), status=status)
    assert message in done.stderr
    assert (done.stdout, done.stderr.count("\n"), list(tmp_path.iterdir())) == ("", 1, [])


def test_predictions_equal_pythons(command, write, flap_study):
    guess = sutura.open_study(flap_study).surrogate(theta=45, k1=0.05)
    line = "predict", flap_study, "--set", "k1=50 kPa"
    one = json.loads(command(*line, "--set", "theta=45", "--json").stdout)
    assert one["outputs"]["key_strain"] == pytest.approx(guess["key_strain"])
    assert one["sd"]["mean_strain"] == pytest.approx(guess.sd["mean_strain"])

    table = write("patients.csv", "Patient;Theta\n=A;10,5\nB;45\n")
    rows = pd.read_csv(io.StringIO(command(*line, "--table", table).stdout))
    assert list(rows.Patient) == ["'=A", "B"]
    assert rows.key_strain_2_sd[1] == pytest.approx(guess.sd["key_strain"][1])
    assert "outside the study's range" in command(*line, "--set", "k2=500", status=2).stderr
