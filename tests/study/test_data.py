import io
from pathlib import Path

import meshio
import numpy as np
import pandas as pd
import pytest

import sutura

LOAD, THICKNESS = np.random.default_rng(0).uniform(1, 2, (2, 30))
TABLE = pd.DataFrame({"load": LOAD, "thickness": THICKNESS, "stress": LOAD / THICKNESS**2})


def analyse(table, columns=("load", "thickness"), outputs=("stress",), **sections):
    table.to_csv("table.csv", index=False)
    data = {"table": "table.csv", "inputs": list(columns), "outputs": list(outputs)}
    return sutura.run_study({"data": data, "surrogate": {}} | sections, "out", progress=False)


@pytest.mark.slow
def test_a_design_goes_out_and_its_results_come_back_for_every_analysis(write, command):
    study = write(
        "plate.toml",
        """
        data = { table = "results.csv", inputs = ["load", "thickness"], outputs = ["stress"] }
        inputs = { load.uniform = [1, 2], thickness.uniform = [1, 2] }
        sampling = { method = "sobol", runs = 32, validation = 8 }
        sensitivity = {}
        anova = {}
        propagation = {}
        inference = { known.thickness = 1.5, measured.stress = { values = 0.6, sd = 0.01 } }
        optimise = { variables = "thickness", costs = "stress", posterior = true }
        """,
    )
    design = pd.read_csv(io.StringIO(command("design", study).stdout))
    design.assign(stress=design.load / design.thickness**2).to_csv("results.csv", index=False)
    summary = sutura.run_study(study, "out").summary

    assert summary["validation"]["stress"]["runs"] == 8
    assert summary["propagation"]["stress"]["mean"] == pytest.approx(1.5 * 0.5, rel=2e-3)
    variance = 7 / 3 * 7 / 24 - 0.75**2
    assert summary["sensitivity"]["stress"]["first"]["load"] == pytest.approx(
        1 / 48 / variance, abs=0.01
    )
    assert summary["anova"]["stress"]["runs"]["thickness"]["p"] < 1e-6
    load = summary["inference"]["posterior"]["load"]
    assert [load["mean"], load["sd"]] == pytest.approx([1.35, 0.0225], abs=0.003)
    best = summary["optimum"]["stress"]["expected"]
    assert (best["at"], best["solved"]) == ({"thickness": 2}, None)
    assert best["predicted"] == pytest.approx(1.35 / 4, rel=0.01)
    assert "takes the posterior" in " ".join(summary["notes"])
    assert Path("out/report.html").read_text("utf-8").count("<img") == 8


@pytest.mark.slow
def test_curves_and_fields_are_read_from_the_files_that_the_table_names():
    points = np.indices((6, 6)).reshape(2, -1).T / 5
    quads = [[i, i + 6, i + 7, i + 1] for i in range(29) if i % 6 < 5]
    for run, (load, thickness) in enumerate(zip(LOAD, THICKNESS, strict=True)):
        field = {"Sag": load * points[:, 0] + thickness}
        meshio.Mesh(np.pad(points, [(0, 0), (0, 1)]), [("quad", quads)], field).write(f"{run}.vtu")
        np.save(f"{run}.npy", [load, thickness])
        time = np.linspace(0, 2, 21 + run)  # Each run has its own time steps.
        pd.DataFrame({"time": time, "force": load * time}).to_csv(f"{run}.csv", index=False)
    kinds = {"sag": "vtu", "both": "npy", "force": "csv"}
    table = TABLE.assign(**{k: [f"{run}.{end}" for run in range(30)] for k, end in kinds.items()})

    guess = analyse(table, outputs=kinds, sensitivity={"outputs": ["sag"]}).surrogate(
        load=1.4, thickness=1.6
    )
    assert guess["sag"] == pytest.approx(1.4 * points[:, 0] + 1.6, abs=1e-3)
    assert guess["both"] == pytest.approx([1.4, 1.6], abs=1e-3)
    assert guess["force"] == pytest.approx(np.linspace(0, 2.8, 21), abs=1e-3)
    guess.save("guess")
    assert meshio.read("guess/result.vtu").cells[0].type == "quad"

    Path("7.vtu").write_text("<VTKFile")
    with pytest.raises(sutura.InputError, match=r"row 9: .*7\.vtu"):
        analyse(table, outputs=kinds)


def test_repeats_constants_and_blanks_change_nothing():
    clean = analyse(TABLE).surrogate(load=1.5, thickness=1.5)
    blank = pd.DataFrame({"load": [1.5], "thickness": [1.5]})
    messy = pd.concat([TABLE, TABLE[:9], blank]).assign(room=20, flat=3)
    study = analyse(messy, ["load", "room", "thickness"], ["stress", "flat"], sensitivity={})
    guess = study.surrogate(load=1.5, thickness=1.5)
    assert (guess["stress"], guess.sd["stress"]) == (clean["stress"], clean.sd["stress"])
    assert (guess["flat"], guess.sd["flat"]) == (3, 0)
    assert study.summary["sensitivity"]["flat"]["total"] == {"load": 0, "thickness": 0}
    assert study.summary["failures"]["reasons"] == {"stress is missing from the table.": 1}
    with pytest.raises(sutura.InputError, match="held it at 20"):
        study.surrogate(room=25)


def test_replicates_that_disagree_are_taken_as_noise():
    noise = 0.05 * np.random.default_rng(1).standard_normal(120)
    repeated = pd.concat([TABLE] * 4)
    guess = analyse(repeated.assign(stress=repeated.stress + noise)).surrogate(
        load=1.5, thickness=1.5
    )
    assert guess["stress"] == pytest.approx(2 / 3, abs=0.03)
    assert guess.sd["stress"] == pytest.approx(0.05, rel=0.25)


@pytest.mark.parametrize(
    ("table", "sections", "cause"),
    [
        (TABLE[:3], {}, "too few runs"),
        (TABLE.assign(load=TABLE.load.mask(TABLE.index == 4)), {}, "row 6: load has no value"),
        (TABLE.rename(columns={"stress": "stres"}), {}, "Did you mean 'stres'"),
        (TABLE, {"inputs": {"load": {"uniform": [1, 5]}}}, "cover load only from"),
        (TABLE.assign(thickness=2 * LOAD), {"sensitivity": {}}, "move in step"),
    ],
)
def test_a_table_that_cannot_serve_says_why(table, sections, cause):
    with pytest.raises(sutura.InputError, match=cause):
        analyse(table, **sections)


def test_rows_without_outputs_do_not_widen_the_ranges():
    study = analyse(TABLE.assign(stress=TABLE.stress.mask(TABLE.load > 1.6)))
    with pytest.raises(sutura.InputError, match="outside the study's range"):
        study.surrogate(load=1.9)


def test_one_value_of_a_column_that_varies_is_a_question_and_not_a_constant():
    summary = analyse(TABLE, inputs={"thickness": {"values": [1.25]}}, propagation={}).summary
    middle = (LOAD.min() + LOAD.max()) / 2
    assert summary["propagation"]["stress"]["mean"] == pytest.approx(middle / 1.25**2, rel=0.01)


def test_curves_in_different_units_are_refused(write):
    for run in range(30):
        write(f"{run}.csv", f"time,sag ({'m' if run == 3 else 'mm'})\n0,0\n1,{run}\n")
    with pytest.raises(sutura.InputError, match=r"3\.csv holds sag \(m\)"):
        analyse(TABLE.assign(sag=[f"{run}.csv" for run in range(30)]), outputs=["sag"])


def test_an_exported_design_names_its_units(write, command):
    study = write("s.toml", 'inputs.load.uniform = ["1000 N", "2 kN"]\nsampling.runs = 4')
    design = pd.read_csv(io.StringIO(command("design", study).stdout))
    assert sorted(design["load (N)"] // 250) == [4, 5, 6, 7]


def test_a_field_on_a_wire_in_space_gets_its_report_and_explorer():
    points = np.arange(9.0).reshape(3, 3) ** 2
    for run, load in enumerate(LOAD):
        meshio.Mesh(points, [("line3", [[0, 2, 1]])], {"sag": load * points[:, 0]}).write(
            f"{run}.vtu"
        )
    study = analyse(TABLE.assign(sag=[f"{run}.vtu" for run in range(30)]), outputs=["sag"])
    assert '"kind": "chart"' in (study.folder / "explorer.html").read_text("utf-8")
