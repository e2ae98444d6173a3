"""`sutura wound`, as a user runs it."""

import json
import subprocess
import sys
from pathlib import Path

import pytest
import trimesh

from sutura.wound import examine


@pytest.mark.slow
def test_finding_a_wound_imports_no_pytorch(command):
    command("wound", "example", "-o", ".")
    script = "import sys, sutura.wound; sutura.wound.examine('synthetic.ply')"
    script += "; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)


def test_the_example_runs_as_it_says(command):
    suggested = command("wound", "example").stdout.splitlines()[-1]
    printed = command(*suggested.split()[1:], "--json").stdout
    (found,) = json.loads(printed)["wounds"]
    (true,) = json.loads(Path("wound-example/synthetic.json").read_text())["volumes"]
    assert found["volume"] == pytest.approx(true, rel=0.1)

    filler = trimesh.load("wound-example/filled/filler.stl")
    assert filler.is_volume
    assert filler.volume == pytest.approx(found["volume"], rel=0.01)

    again = examine("wound-example/synthetic.ply", mask="wound-example/filled/wound-mask.txt")
    assert again.summary["wounds"][0]["volume"] == pytest.approx(found["volume"])


@pytest.mark.slow
def test_a_mask_in_the_output_folder_is_not_overwritten(command, write):
    write("filled/summary.json", '{"wounds": [], "unsure": []}')
    mask = write("filled/wound-mask.txt", "5\n")
    refusal = command("wound", "scan.ply", "--mask", mask, "-o", "filled", status=2)
    assert "would overwrite" in refusal.stderr
    assert mask.read_text() == "5\n"


@pytest.mark.slow
def test_weights_trained_further_on_invented_cases_locate_the_examples_wound(command):
    options = ["--generate", 6, "--loss", "cross-entropy", "--steps", 10, "--start-from", "shipped"]
    command("wound", "train", "-o", "own.safetensors", *options)
    command("wound", "example", "-o", ".")
    findings = examine("synthetic.ply", weights="own.safetensors")
    truly_wounded = findings.scan.read_mask(Path("synthetic.txt"))
    largest = findings.scan.surface.touching(findings.regions[0])
    assert truly_wounded[largest].mean() > 0.5
