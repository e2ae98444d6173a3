"""Users' patterns and meshes, from the file to the closed skin and on to other solvers."""

import json
import re
from pathlib import Path

import gmsh
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sutura

WEDGE = """
excisions = ["A B C"]
seams = [{ left = "A C B", right = "A B" }]
[sizes]
flap_length = 24
rise = 4
[points]
A = ["-flap_length / 2", 0]
B = ["flap_length / 2", 0]
C = [3, "rise"]
"""


def test_a_files_sizes_are_parameters_with_its_own_defaults(write, command):
    write("cases/wedge.toml", WEDGE)
    case = write(
        "cases/case.toml", 'model = "flap"\nparameters = { rise = 3, pattern = "wedge.toml" }'
    )
    printed = json.loads(
        command("solve", case, "--set", "rise=0.5 cm", "--set", "suturing=none", "--json").stdout
    )
    assert printed["outputs"]["wound_area"] == pytest.approx(24 * 5 / 2)


def test_an_edited_pattern_is_read_again(write):
    flap = sutura.model("flap", pattern=write("wedge.toml", WEDGE), suturing="none", mesh_size=4)
    assert flap()["wound_area"] == pytest.approx(48)
    write("wedge.toml", WEDGE.replace('"rise"]', '"2 * rise"]'))
    assert flap()["wound_area"] == pytest.approx(96)
    assert flap.settle({"pattern": "advancement"})["flap_length"] == 40


@settings(max_examples=25, suppress_health_check=["function_scoped_fixture"])
@given(st.integers(0, 10_000))
def test_a_generated_pattern_closes_without_a_gap_or_is_refused(write, seed):
    """A jagged excision, sewn between two of its corners, with a curved cut from one."""
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 8)
    turns = np.sort(rng.uniform(0, 2 * np.pi, count))
    corners = np.column_stack([14 * np.cos(turns), 4 * np.sin(turns)]) + rng.normal(
        0, 0.7, (count, 2)
    )
    a, b = (f"P{i}" for i in (corners[:, 0].argmin(), corners[:, 0].argmax()))
    text = "".join(f"points.P{i} = {corner.tolist()}\n" for i, corner in enumerate(corners))
    text += f"""
excisions = ["{" ".join(f"P{i}" for i in range(count))}"]
cuts = ["{b} E"]
seams = [{{ left = "{a} {b}", right = "{a} {b}" }}, {{ left = "{b} E", right = "{b} E" }}]
points.E = {{ from = "{b}", angle = {rng.normal(0, 70)}, distance = 9 }}
arcs."{b} E".through = {{ from = "{b}", towards = "E", fraction = 0.5, left = {rng.normal()} }}
"""
    try:
        result = sutura.model(
            "flap", pattern=write(f"{seed}.toml", text), mesh_size=3, skin_radius=50
        )()
    except sutura.InputError as refusal:
        assert re.search(r"edge (P\d|E) (P\d|E)", str(refusal))  # noqa: PT017
        return
    closed = result.domain["points"] + result["displacement"]
    assert np.abs(np.diff(closed[result.domain["sutures"]], axis=1)).max() < 1e-12
    assert result["strain_energy"] > 0


@pytest.fixture(scope="module")
def exported(command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("mesh")
    command("mesh", "flap", "--set", "pattern=v-y", "--set", "resolution=coarse", "-o", folder)
    return folder, sutura.model("flap", pattern="v-y", resolution="coarse")()


def test_the_exported_mesh_and_pattern_come_back_as_the_same_flap(exported):
    folder, direct = exported
    copy = sutura.model("flap", pattern=folder / "v-y.toml", resolution="coarse")()
    tagged = sutura.model("flap", pattern=folder / "mesh.msh")()
    for name in ("strain_energy", "key_strain", "distal_strain", "seam_tension"):
        assert [copy[name], tagged[name]] == [pytest.approx(direct[name], rel=1e-6)] * 2


def test_the_solution_obeys_the_exported_constraints(exported):
    folder, result = exported
    u, table = result["displacement"], pd.read_csv(folder / "sutures.csv")
    assert u[table.left_node - 1] - u[table.right_node - 1] == pytest.approx(
        table[["gap_x", "gap_y"]].to_numpy()
    )
    equations = re.findall(r"\*EQUATION\n3\n(.*)", (folder / "mesh.inp").read_text())
    terms = np.array([line.split(",") for line in equations], dtype=float).reshape(-1, 3, 3)
    nodes, axes = terms[..., :2].astype(int).transpose(2, 0, 1) - 1
    assert np.abs((np.vstack([u, [1, 0]])[nodes, axes] * terms[..., 2]).sum(axis=1)).max() < 1e-9
    assert len(set(zip(nodes[:, 0], axes[:, 0], strict=True))) == len(equations) > 200


@pytest.mark.parametrize(
    ("cells", "names", "cause"),
    [
        ((13, 13), ("Rim", "Cut_Left", "Cut_Right"), None),
        (
            (13, 9),
            ("rim", "cut left", "cut right"),
            "cut left has 12 cells along it, and cut right has 8",
        ),
        ((13, 13), ("outside", "cut left", "cut right"), "no physical curve is named rim"),
        ((13, 13), ("rim", "cut left", "other"), "must be in exactly one of"),
    ],
)
def test_a_mesh_made_in_gmsh_closes_as_the_ellipse_does(cells, names, cause):
    gmsh.initialize(interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    geo, sag = gmsh.model.geo, (15**2 + 3**2) / 6 - 3
    a, b, o, below, above = (
        geo.addPoint(x, y, 0, 2) for x, y in ((-15, 0), (15, 0), (0, 0), (0, -sag), (0, sag))
    )
    lips = [geo.addCircleArc(a, centre, b) for centre in (below, above)]
    ends = [geo.addPoint(x, y, 0, 6) for x, y in ((60, 0), (0, 60), (-60, 0), (0, -60))]
    rim = [geo.addCircleArc(ends[i - 1], o, ends[i]) for i in range(4)]
    skin = geo.addPlaneSurface([geo.addCurveLoop(rim), geo.addCurveLoop([lips[0], -lips[1]])])
    for lip, count in zip(lips, cells, strict=True):
        geo.mesh.setTransfiniteCurve(lip, count)
    geo.synchronize()
    for name, curves in zip(names, (rim, lips[:1], lips[1:]), strict=True):
        gmsh.model.addPhysicalGroup(1, curves, name=name)
    gmsh.model.addPhysicalGroup(2, [skin], name="skin")
    gmsh.model.mesh.generate(2)
    gmsh.write("own.msh")
    gmsh.finalize()
    flap = sutura.model("flap", pattern=Path("own.msh"))
    if cause:
        with pytest.raises(sutura.InputError, match=cause):
            flap()
        return
    built_in = sutura.model(
        "flap", pattern="ellipse", ellipse_width=6, ellipse_ratio=5, skin_radius=60
    )
    assert flap()["strain_energy"] == pytest.approx(
        built_in(resolution="coarse")["strain_energy"], rel=0.02
    )
    flap(suturing="interrupted").save("out")
