"""What the planner reads, writes and draws, without a browser."""

import tomllib
from pathlib import Path

import numpy as np
import pytest

from sutura import InputError
from sutura.planner import flaps, needles
from sutura.planner.plans import Plan
from sutura.planner.studies import questions
from sutura.planner.workspace import Exists, Workspace
from sutura.study.study_file import read_plan


def flap(**parameters):
    return Plan(model="flap", parameters=parameters)


def test_a_plan_that_is_saved_again_keeps_its_comments_and_units(write):
    path = write(
        "mine.toml",
        """
        # For Tuesday
        model = "flap"
        [parameters]
        mu = "5.8 kPa"  # From the test
        direction = 10
        [parameters.margins]
        lid = [[-15, 20], [15, 20]]
        """,
    )
    workspace = Workspace(Path())
    parameters = workspace.open("mine.toml")["parameters"] | {"direction": 25, "k2": 90}
    with pytest.raises(Exists):
        workspace.save_plan("mine", flap(**parameters), replace=False)
    workspace.save_plan("mine", flap(**parameters), replace=True)
    text = path.read_text()
    assert "# For Tuesday" in text
    assert '"5.8 kPa"  # From the test' in text
    assert tomllib.loads(text) == {"model": "flap", "parameters": parameters}


@pytest.mark.parametrize(
    "content", ['model = "flap"\n[inputs]\nk2.uniform = [1, 2]', "not = = TOML"]
)
def test_a_plan_never_replaces_a_study_or_a_strangers_file(write, content):
    path = write("theirs.toml", content)
    with pytest.raises(InputError, match="Choose another name"):
        Workspace(Path()).save_plan("theirs", flap(), replace=True)
    assert path.read_text() == content


def test_files_elsewhere_are_neither_written_nor_read_unless_an_opened_file_names_them(write):
    write("elsewhere/scan.ply", "")
    write("here/case.toml", 'model = "flap"\nparameters.surface = "../elsewhere/scan.ply"')
    Path("here/link.ply").symlink_to("../elsewhere/scan.ply")
    workspace = Workspace(Path("here"))
    assert workspace.listing()["surfaces"] == []
    for name in ("../up", "/tmp/plan", ".hidden"):
        with pytest.raises(InputError, match="a name may have"):
            workspace.save_plan(name, flap(), replace=True)
    for name in ("../elsewhere/scan.ply", "link.ply"):
        with pytest.raises(InputError, match="is outside"):
            workspace.require_readable({"surface": name})
    workspace.require_readable(workspace.open("case.toml")["parameters"])


@pytest.mark.parametrize(
    "plan",
    [
        flap(pattern="ellipse", direction=30, margins={"lid": [[-15, 30], [15, 30]]}),
        Plan(
            model="ablation3d",
            parameters={"tumours": [{"centre": [0, 0, 0], "diameter": 12}], "duration": 300},
        ),
    ],
)
def test_every_question_makes_a_study_that_opens_again(plan):
    workspace = Workspace(Path())
    for sections in questions(plan, Path()).values():
        path = workspace.save_study("study", plan, sections, replace=True)
        assert len(read_plan(path).runs) >= 32
        opened = workspace.open("study.toml")
        assert opened["parameters"].keys() >= plan.parameters.keys()
        assert tomllib.loads(opened["study"]) == tomllib.loads(sections)


def test_a_sketch_is_turned_as_asked_and_drops_what_no_longer_acts():
    sketch = flaps.sketch(
        flap(pattern="ellipse", ellipse_width=10, direction=90, side_length=9), Path()
    )
    assert "side_length" not in sketch["parameters"]
    assert np.ptp(sketch["excisions"][0], axis=0) == pytest.approx([10, 30, 0], abs=0.05)


def test_a_pattern_across_a_margin_is_drawn_with_its_fault():
    sketch = flaps.sketch(flap(pattern="ellipse", margins={"lid": [[5, -30], [5, 30]]}), Path())
    assert "lid" in sketch["problem"]
    assert sketch["fault"][:, 0] == pytest.approx(5, abs=1)


def test_the_sides_of_a_drawn_z_plastys_seams_are_found():
    points = {"A": [-10, 0], "B": [10, 0], "C": [0, 17.3], "D": [0, -17.3]}
    pairs = [("D B", "A B"), ("A C", "A B"), ("B D", "C A")]  # The first and the last are swapped.
    seams = [{"left": left, "right": right} for left, right in pairs]
    pattern = {"points": points, "cuts": ["C A B D"], "seams": seams}
    assert "problem" in flaps.sketch(flap(pattern=pattern), Path())
    sewn = flaps.sewn(flap(pattern=pattern), Path())["seams"]
    assert [seam["left"] for seam in sewn] == ["A B", "A C", "C A"]


def test_a_pattern_that_is_half_sewn_only_lacks_a_seam():
    points = {"A": [0, 0], "B": [10, 0], "C": [10, 10], "D": [0, 10], "E": [-20, 0], "F": [-20, 10]}
    drawn = {"points": points, "excisions": ["A B C D"], "cuts": ["A E", "D F"]}
    for seam in ({"left": "A D", "right": "B C"}, {"left": "B C", "right": "A D"}):
        sewn = flaps.sewn(flap(pattern=drawn | {"seams": [seam]}), Path())
        problem = flaps.sketch(flap(pattern=drawn | {"seams": list(sewn["seams"])}), Path())[
            "problem"
        ]
        assert "needs a seam" in problem


def test_a_needles_clearance_and_a_tumours_slice_are_the_geometrys():
    parameters = {
        "tumours": [{"centre": [0, 0, 0], "diameter": 20}],
        "vessels": [{"path": [[15, -60, 40], [15, 60, 40]], "diameter": 6}],
        "electrodes": [{"entry": [0, 0, 100], "tip": [0, 0, -15]}],
        "electrode_radius": 0.75,
    }
    plan = Plan(model="ablation3d", parameters=parameters)
    (needle,) = needles.sketch(plan, Path())["placed"]
    assert needle["clearance"] == pytest.approx(15 - 3 - 0.75, abs=0.01)
    (circle,) = needles.slices(plan, Path(), through=[0, 0, 6], reach=40)["slices"][0]["tumours"]
    assert np.linalg.norm(circle, axis=1) == pytest.approx(8, abs=0.05)
