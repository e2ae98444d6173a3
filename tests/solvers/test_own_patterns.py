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


@pytest.mark.slow
def test_a_files_sizes_are_parameters_with_its_own_defaults(write, command):
    write("cases/wedge.toml", WEDGE)
    case = write(
        "cases/case.toml",
        'model = "flap"\nparameters = { skin = "paper", rise = 3, pattern = "wedge.toml" }',
    )
    done = command("solve", case, "--set", "rise=0.5 cm", "--set", "suturing=none", "--json")
    printed = json.loads(done.stdout)
    assert printed["outputs"]["wound_area"] == pytest.approx(24 * 5 / 2)


def test_an_edited_pattern_is_read_again(write):
    flap = sutura.model(
        "flap", skin="paper", pattern=write("wedge.toml", WEDGE), suturing="none", mesh_size=4
    )
    assert flap()["wound_area"] == pytest.approx(48)
    write("wedge.toml", WEDGE.replace('"rise"]', '"2 * rise"]'))
    assert flap()["wound_area"] == pytest.approx(96)
    assert flap.settle({"pattern": "advancement"})["flap_length"] == 40


def jagged_pattern(seed):
    """A jagged excision, sewn from end to end, with a curved cut from one end."""
    rng = np.random.default_rng(seed)
    count = rng.integers(3, 8)
    turns = np.sort(rng.uniform(0, 2 * np.pi, count))
    corners = np.column_stack([14 * np.cos(turns), 4 * np.sin(turns)])
    corners += rng.normal(0, 0.7, (count, 2))
    points = {f"P{i}": corner for i, corner in enumerate(corners)}
    first = f"P{corners[:, 0].argmin()}"
    last = f"P{corners[:, 0].argmax()}"
    scar = f"{first} {last}"
    cut = f"{last} E"
    end_of_cut = {"from": last, "angle": rng.normal(0, 70), "distance": 9}
    middle_of_cut = {"from": last, "towards": "E", "fraction": 0.5, "left": rng.normal()}
    return {
        "points": points | {"E": end_of_cut},
        "excisions": [list(points)],
        "cuts": [cut],
        "arcs": {cut: {"through": middle_of_cut}},
        "seams": [{"left": scar, "right": scar}, {"left": cut, "right": cut}],
    }


@pytest.mark.slow
@settings(max_examples=25)
@given(seed=st.integers(0, 10_000))
def test_a_generated_pattern_closes_without_a_gap_or_is_refused(seed):
    try:
        result = sutura.model(
            "flap", skin="paper", pattern=jagged_pattern(seed), mesh_size=3, skin_radius=50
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
    command(
        "mesh",
        "flap",
        "--set",
        "skin=paper",
        "--set",
        "pattern=v-y",
        "--set",
        "resolution=coarse",
        "-o",
        folder,
    )
    return folder, sutura.model("flap", skin="paper", pattern="v-y", resolution="coarse")()


def test_the_exported_mesh_and_pattern_come_back_as_the_same_flap(exported):
    folder, direct = exported
    copy = sutura.model("flap", skin="paper", pattern=folder / "v-y.toml", resolution="coarse")()
    tagged = sutura.model("flap", skin="paper", pattern=folder / "mesh.msh")()
    for name in ("strain_energy", "key_strain", "distal_strain", "seam_tension"):
        assert copy[name] == pytest.approx(direct[name], rel=1e-6)
        assert tagged[name] == pytest.approx(direct[name], rel=1e-6)


def test_the_solution_closes_the_gaps_in_the_exported_table(exported):
    folder, result = exported
    u = result["displacement"]
    table = pd.read_csv(folder / "sutures.csv")
    closing = u[table.left_node - 1] - u[table.right_node - 1]
    assert closing == pytest.approx(table[["gap_x", "gap_y"]].to_numpy())


def test_the_solution_obeys_the_equations_for_abaqus(exported):
    folder, result = exported
    equations = re.findall(r"\*EQUATION\n3\n(.*)", (folder / "mesh.inp").read_text())
    assert len(equations) > 200
    # Each equation has three terms, of a node, an axis and a coefficient.
    terms = np.array([line.split(",") for line in equations], dtype=float).reshape(-1, 3, 3)
    nodes = terms[..., 0].astype(int) - 1
    axes = terms[..., 1].astype(int) - 1
    coefficients = terms[..., 2]
    u_with_driver = np.vstack([result["displacement"], [1, 0]])
    residuals = (coefficients * u_with_driver[nodes, axes]).sum(axis=1)
    assert np.abs(residuals).max() < 1e-9
    eliminated = set(zip(nodes[:, 0], axes[:, 0], strict=True))
    assert len(eliminated) == len(equations)


def mesh_lens_in_gmsh(nodes_on_lips, names):
    """A lens of 30 × 6 mm in a disc of radius 60. The names are of its rim, upper and lower lip."""
    gmsh.initialize(interruptible=False)
    gmsh.option.setNumber("General.Terminal", 0)
    geo = gmsh.model.geo

    def point(x, y, cell_size=2):
        return geo.addPoint(x, y, 0, cell_size)

    start, end = point(-15, 0), point(15, 0)
    origin = point(0, 0)
    lip_radius = (15**2 + 3**2) / (2 * 3)
    centres = [point(0, 3 - lip_radius), point(0, lip_radius - 3)]
    upper, lower = (geo.addCircleArc(start, centre, end) for centre in centres)
    for lip, count in zip((upper, lower), nodes_on_lips, strict=True):
        geo.mesh.setTransfiniteCurve(lip, count)
    quarters = [point(x, y, cell_size=6) for x, y in ((60, 0), (0, 60), (-60, 0), (0, -60))]
    rim = [geo.addCircleArc(quarters[i - 1], origin, quarters[i]) for i in range(4)]
    skin = geo.addPlaneSurface([geo.addCurveLoop(rim), geo.addCurveLoop([upper, -lower])])
    geo.synchronize()

    for name, curves in zip(names, (rim, [upper], [lower]), strict=True):
        gmsh.model.addPhysicalGroup(1, curves, name=name)
    gmsh.model.addPhysicalGroup(2, [skin], name="skin")
    gmsh.model.mesh.generate(2)
    gmsh.write("own.msh")
    gmsh.finalize()
    return Path("own.msh")


def test_a_mesh_made_in_gmsh_closes_as_the_ellipse_does():
    mesh = mesh_lens_in_gmsh((13, 13), ("Rim", "Cut_Left", "Cut_Right"))
    flap = sutura.model("flap", skin="paper", pattern=mesh)
    ellipse = sutura.model(
        "flap", skin="paper", pattern="ellipse", resolution="coarse", skin_radius=60
    )
    expected = ellipse(ellipse_width=6, ellipse_ratio=5)["strain_energy"]
    assert flap()["strain_energy"] == pytest.approx(expected, rel=0.02)
    flap(suturing="interrupted").save("out")


@pytest.mark.parametrize(
    ("nodes_on_lips", "names", "cause"),
    [
        (
            (13, 9),
            ("rim", "cut left", "cut right"),
            "cut left has 12 cells along it, and cut right has 8",
        ),
        ((13, 13), ("outside", "cut left", "cut right"), "no physical curve is named rim"),
        ((13, 13), ("rim", "cut left", "other"), "must be in exactly one of"),
    ],
)
def test_a_wrongly_tagged_mesh_is_refused(nodes_on_lips, names, cause):
    flap = sutura.model("flap", skin="paper", pattern=mesh_lens_in_gmsh(nodes_on_lips, names))
    with pytest.raises(sutura.InputError, match=cause):
        flap()


def test_an_open_edge_that_folds_over_itself_leaves_no_wound():
    wedge = {
        "excisions": ["A B C"],
        "seams": [{"left": "A C", "right": "B C"}],
        "open": ["B A"],
        "points": {"A": [-5, 0], "B": [5, 0], "C": [0, 24]},
    }
    assert sutura.model("flap", pattern=wedge, resolution="coarse")()["wound_area"] == 0
