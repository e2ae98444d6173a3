"""A second solver closes the flap that `sutura mesh` exports, in a law that both have."""

import re
import subprocess
from pathlib import Path

import numpy as np
import pytest

import sutura

MU = 0.006  # MPa
NEO_HOOKEAN = f"""*MATERIAL, NAME=SKIN
*HYPERELASTIC, NEO HOOKE
{MU / 2}, {2 / (1000 * MU):.6g}
*SOLID SECTION, ELSET=SKIN, MATERIAL=SKIN
0.1
"""


@pytest.mark.slow
def test_calculix_closes_an_exported_ellipse_as_we_do(invoke):
    settings = {"skin": "paper", "pattern": "ellipse", "resolution": "coarse", "mu": MU, "k1": 0}
    invoke(
        "mesh", "flap", *(f"--set={name}={value}" for name, value in settings.items()), "-o", "out"
    )
    job = Path("out/mesh.inp").read_text()
    job = re.sub(r"(?s)\*ORIENTATION.*?(?=\*STEP)", NEO_HOOKEAN, job)
    job = job.replace("*NODE\n", "*NODE, NSET=ALL\n")
    Path("job.inp").write_text(job.replace("*END STEP", "*NODE PRINT, NSET=ALL\nU\n*END STEP"))
    subprocess.run(["ccx", "job"], check=True, capture_output=True, timeout=250)

    heading, *rows = Path("job.dat").read_text().rpartition("displacements")[2].splitlines()
    assert float(heading.split()[-1]) == 1
    ours = sutura.model("flap")(**settings)["displacement"]
    theirs = np.loadtxt(rows)[: len(ours), 1:3]
    gap = np.linalg.norm(theirs - ours, axis=1)
    assert gap.max() < 0.01 * np.abs(ours).max()
