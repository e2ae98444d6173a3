import shutil

import numpy as np
import pandas as pd
import pytest

import sutura


def test_a_sweep_gives_a_table_with_arrays_and_a_csv_at_full_precision(beam):
    study = beam(sampling={"method": "lhs", "runs": 10, "validation": 3})
    runs, saved = study.runs, pd.read_csv("out/runs.csv", float_precision="round_trip")
    assert list(runs.role) == ["design"] * 10 + ["validation"] * 3
    assert sorted(((runs.load[:10] - 1) * 10).astype(int)) == list(range(10))
    assert list(runs.tip) == pytest.approx(list(runs.load * runs.length**3 / 3))
    assert np.stack(runs["shape"])[:, -1] == pytest.approx(list(runs.tip))
    assert (saved[["load", "length", "tip"]] == runs[["load", "length", "tip"]]).all(axis=None)
    assert study.summary["runs"] == {"requested": 13, "done": 13, "failed": 0, "reused": 0}


def test_a_grid_takes_every_combination_and_a_surrogate_learns_the_choice(beam):
    inputs = {"load": {"loguniform": [1, 100]}, "metal": {"values": ["steel", "brass"]}}
    study = beam(
        inputs=inputs, sampling={"method": "grid", "levels": 3}, surrogate={"outputs": "tip"}
    )
    assert set(zip(study.runs.load, study.runs.metal, strict=True)) == {
        (load, metal) for load in (1, 10, 100) for metal in ("steel", "brass")
    }
    assert study.surrogate(load=100, metal="brass")["tip"] == pytest.approx(1600 / 3, rel=0.2)
    with pytest.raises(sutura.InputError, match="Choose from: steel, brass"):
        study.surrogate(metal="gold")


def test_a_table_is_run_row_by_row_and_its_labels_stay_text(beam, write):
    write("cases.csv", "Beams\n\nWho;Load;METAL\n=cmd();1,5;steel\n<b>Bo</b>;3;brass\n")
    runs = beam(inputs={}, sampling={"method": "table", "table": "cases.csv"}).runs
    assert list(runs.tip) == [4, 16]
    assert list(runs.Who) == ["=cmd()", "<b>Bo</b>"]
    assert pd.read_csv("out/runs.csv").Who[0] == "'=cmd()"


@pytest.mark.slow
def test_patterns_and_sizes_that_remesh_can_be_swept():
    inputs = {
        "pattern": {"values": ["advancement", "rotation"]},
        "burow_height": {"values": [20, 24]},
    }
    parameters = {"skin": "paper", "resolution": "coarse"}
    spec = {"model": "flap", "parameters": parameters, "inputs": inputs}
    study = sutura.run_study(spec | {"sampling": {"method": "grid"}}, "out", progress=False)
    runs = study.runs.set_index(["pattern", "burow_height"])
    assert list(runs.strain_energy[:, 20]) == pytest.approx([2.373, 0.612], rel=0.01)
    assert len({len(strain) for strain in runs.strain}) == 4
    assert study.result(3).plot().axes[0].get_title() == "Rotation, closed"


def test_more_runs_and_new_analyses_reuse_what_is_there(beam, calls):
    beam(sampling={"method": "sobol", "runs": 8, "validation": 4})
    longer = beam(sampling={"method": "sobol", "runs": 20, "validation": 4}, surrogate={})
    assert longer.summary["runs"]["reused"] == 12
    assert len(calls()) == 24


def test_changed_physics_reuses_nothing_and_deletes_nothing(beam, write, tmp_path):
    write("parts/stiffness.py", "E = 3")
    write("scale.txt", "1")
    source = (
        "from parts.stiffness import E\n"
        "def f(load, length, file): return {'tip': load * float(open(file).read()) / E}"
    )
    write("model.py", source)
    study = {"model": "model.py:f", "parameters": {"file": "scale.txt"}}
    first = beam(**study, surrogate={}).runs.tip

    for name, text, factor in (
        ("parts/stiffness.py", "E = 6", 1 / 2),
        ("scale.txt", "4", 2),
        ("model.py", source.replace("/ E", "* E"), 72),
    ):
        write(name, text)
        changed = beam(**study)
        assert changed.summary["runs"]["reused"] == 0
        assert list(changed.runs.tip) == pytest.approx(list(factor * first))
    assert not (tmp_path / "out/surrogate.json").exists()

    for name, text in (("parts/stiffness.py", "E = 3"), ("scale.txt", "1"), ("model.py", source)):
        write(name, text)
    shutil.move("out", "moved")
    assert beam("moved", **study).summary["runs"]["reused"] == 8


def test_a_users_files_are_not_overwritten(beam, write):
    mine = write("runs.csv", "precious")
    with pytest.raises(sutura.InputError, match=r"would overwrite runs\.csv"):
        beam(".")
    assert mine.read_text() == "precious"


@pytest.mark.slow
def test_a_users_material_runs_in_a_study(write):
    write(
        "skin.py",
        """
        import sutura
        from sutura.solvers.materials import NeoHookean

        flap = sutura.model("flap", material=NeoHookean, skin="paper", resolution="coarse")
        """,
    )
    spec = {"model": "skin.py:flap", "inputs": {"mu": {"values": ["2 kPa", "6 kPa"]}}}
    runs = sutura.run_study(spec | {"sampling": {"method": "grid"}}, "out", workers=1).runs
    assert runs.strain_energy[1] == pytest.approx(3 * runs.strain_energy[0])


def test_a_misspelt_column_is_not_taken_for_a_label(beam, write):
    write("cases.csv", "load,lenght\n1,2\n2,3\n")
    with pytest.raises(sutura.InputError, match="Did you mean 'length'"):
        beam(
            inputs={"load": {"uniform": [1, 2]}}, sampling={"method": "table", "table": "cases.csv"}
        )


def test_a_seed_that_is_given_takes_the_place_of_the_files(beam):
    in_file = beam("a", sampling={"runs": 4, "seed": 7}).runs
    given = beam("b", options={"workers": 1, "seed": 7}, sampling={"runs": 4, "seed": 1})
    assert list(given.runs.load) == list(in_file.load)
    assert not set(beam("c", sampling={"runs": 4, "seed": 1}).runs.load) & set(in_file.load)
