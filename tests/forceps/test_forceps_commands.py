"""`sutura forceps` as a user runs it, and the files that it reads and writes."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from sutura import InputError, forceps
from sutura.forceps.recordings import Recording

STORED = Path(__file__).with_name("format-1.json")


def test_the_example_runs_as_it_says(command):
    printed = command("forceps", "example", "-o", ".").stdout
    for line in printed.splitlines()[-2:]:
        done = command(*line.split()[1:])
    assert "outside the calibrated range" in done.stderr
    table = pd.read_csv("forces.csv")
    inside = table["true fx (N)"].between(table["fx_lower (N)"], table["fx_upper (N)"])
    assert inside[table["true fx (N)"] > 0.3].mean() > 0.85
    assert table.may_pass_limit[table["true fx (N)"] > 1.5].all()
    assert "weighted-bootstrap" in Path("prong.html").read_text("utf-8")


def test_a_recording_is_not_overwritten_by_its_own_estimates(command, write):
    table = write("recording.csv", "v\n1.2\n")
    command("forceps", "estimate", STORED, table, "-o", table, status=2)
    assert table.read_text() == "v\n1.2\n"


def test_format_1_still_gives_its_forces(write):
    """A cell that reads 0.5 + 2 V/N, fitted to simulated loads. Never regenerate the file."""
    table = write(
        "lab.csv", "Run 7\n\nTime;V (mV);note\n0,0;4500,0;=1+1\n0,5;;lost\n1,0;-100,5;-\n"
    )
    recording = Recording.read(table, forceps.load(STORED))
    written = pd.read_csv(io.StringIO(recording.to_csv()))
    assert written["f (N)"].tolist() == pytest.approx([2, np.nan, -0.30025], abs=0.01, nan_ok=True)
    assert written["v (mV)"][2] == -100.5
    assert written.note[0] == "'=1+1"
    assert written.flag.fillna("").tolist() == ["", "missing", "outside range"]
    assert json.loads(recording.to_json())["estimates"][1]["f"]["upper"] is None


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"format": 1', '"format": 2', "later Sutura"),
        ('"noise"', '"nose"', "damaged"),
        ("Sutura forceps calibration", "Shopping list", "not a calibration"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused(write, old, new, cause):
    with pytest.raises(InputError, match=cause):
        forceps.load(write("other.json", STORED.read_text().replace(old, new)))


def test_a_recordings_columns_survive_whatever_their_names(write):
    table = write("own.csv", "v,flag,recorded flag\n1.2,first,second\n")
    written = pd.read_csv(io.StringIO(Recording.read(table, forceps.load(STORED)).to_csv()))
    assert {"first", "second"} <= set(written.iloc[0])
