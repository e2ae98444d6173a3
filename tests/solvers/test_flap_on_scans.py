"""Flaps on curved skin: shapes whose answer is known, and the same scan in other forms."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import pyvista
import trimesh
from mpi4py import MPI
from scipy.spatial.transform import Rotation

import sutura
from sutura.geometry.scans.scan import EXAMPLE_FACE, read_scan
from sutura.geometry.scans.splines import tangents_of
from sutura.geometry.skin.sutures import HELD, Ties
from sutura.io.markups import Markup, write_markups
from sutura.io.surfaces import write_surface
from sutura.solvers.fem.space import Space
from sutura.solvers.flap import closure, layout
from sutura.solvers.flap.closure import close_gradually
from sutura.solvers.flap.curved_sheet import CurvedSheet
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.flap.site import example_marks
from sutura.solvers.materials import GasserOgdenHolzapfel

TILT = Rotation.from_euler("xyz", [35, -50, 110], degrees=True)
CHEEK = [45.0, -5.0, 14.0]
LID = example_marks()["margins"]["left_lower_lid"]
SEWN_BACK = {
    "cuts": ["A B"],
    "seams": [{"left": "A B", "right": "A B"}],
    "points": {"A": [-5, 0], "B": [5, 0]},
}


def sheet_file(place, reach=(75, 75), name="sheet.ply"):
    """A grid of 2.5 mm, whose x and y are put in space by a function."""
    x, y = np.meshgrid(*(np.arange(-each, each + 1, 2.5) for each in reach), indexing="ij")
    node = np.arange(x.size).reshape(x.shape)
    a, b, c, d = (
        each.ravel() for each in (node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:])
    )
    triangles = np.vstack([np.column_stack([a, b, c]), np.column_stack([a, c, d])])
    write_surface(Path(name), np.column_stack(place(x.ravel(), y.ravel())), triangles, None)
    return name


def plane(x, y):
    return x, y, 0 * x


def cylinder(x, y):
    return 25 * np.sin(x / 25), y, 25 * np.cos(x / 25) - 25


def coarse(**fixed):
    return sutura.model("flap", resolution="coarse", **fixed)


@pytest.mark.parametrize("suturing", ["continuous", "interrupted"])
def test_a_tilted_plane_is_flat_skin(suturing, monkeypatch):
    # A lift of 0.1 µm holds less energy than the usual tolerance can see.
    monkeypatch.setattr(closure, "_FINAL_WRINKLING", closure._NewtonEffort(1e-15, 80))
    flap = coarse(pattern="transposition", theta=25, suturing=suturing)
    file = sheet_file(lambda x, y: TILT.apply(np.column_stack(plane(x, y))).T)
    flat = flap()
    tilted = flap(surface=file, centre=[0, 0, 0], up=TILT.apply([0, 1, 0]))
    for name in ("seam_tension", "highest_tension", "key_strain", "dog_ear", "scar_length"):
        assert tilted[name] == pytest.approx(flat[name], rel=2e-3)
    assert tilted["displacement"] == pytest.approx(flat["displacement"], abs=0.05)
    assert tilted["max_lift"] < 1e-4


def test_a_cylinder_is_flat_skin_rolled_up():
    flap = coarse(pattern="ellipse", direction=30)
    flat = flap()
    rolled = flap(surface=sheet_file(cylinder), centre=[0, 0, 0])
    assert rolled["highest_tension"] == pytest.approx(flat["highest_tension"], rel=5e-3)
    assert rolled["scar_length"] == pytest.approx(flat["scar_length"], rel=1e-3)


@pytest.mark.slow
def test_a_hole_in_a_sphere_is_drawn_in_with_the_energy_that_shooting_gives():
    """Radius 40 mm, held 40 mm from the pole. The hole's radius goes from 10 to 6 mm."""
    trimesh.creation.icosphere(5, 40).export("sphere.ply")
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    corners = {f"P{n}": [10 * np.cos(angle), 10 * np.sin(angle)] for n, angle in enumerate(angles)}
    hole = {"points": corners, "excisions": [list(corners)], "open": ["P24 P12 P0", "P0 P36 P24"]}
    flap = sutura.model("flap", pattern=hole, surface="sphere.ply", centre=[0, 0, 40], kappa=1 / 3)
    values = flap.with_paths(flap.settle({"skin_radius": 40, "mesh_size": 0.6}))
    chart = values["site"].chart

    def in_chart(places):
        """Of places whose distance from the origin is that from the pole, along the sphere."""
        r = np.linalg.norm(places, axis=1, keepdims=True)
        wanted = 40 * np.hstack([np.sin(r / 40) * places / r, np.cos(r / 40)])
        for _ in range(8):
            misses = wanted - chart.places(places)
            places = (
                places
                + (np.linalg.pinv(tangents_of(chart.places, places)) @ misses[..., None])[..., 0]
            )
        return places

    skin = layout.skin_of(values)
    lip = np.unique(np.concatenate(skin.lips))
    outward = skin.points / np.linalg.norm(skin.points, axis=1, keepdims=True)
    skin.points[lip] = 10 * outward[lip]
    skin.points[skin.rim] = 40 * outward[skin.rim]
    shift = np.zeros_like(skin.points)
    shift[lip] = in_chart(6 * outward[lip]) - in_chart(skin.points[lip])
    skin = replace(skin, points=in_chart(skin.points))

    is_held = np.isin(np.arange(len(shift)), [*lip, *skin.rim])
    ties = Ties(np.where(is_held, HELD, np.cumsum(~is_held) - 1), shift)
    sheet = CurvedSheet(Space(skin, MPI.COMM_SELF, 3), skin, values["site"], GasserOgdenHolzapfel)
    membrane = Membrane(sheet, ties, lifts=np.full(len(shift), HELD))
    sheet.set_material(values)
    membrane.set_resting_stretch(np.eye(2), on_cuts=lip)
    membrane.deform(close_gradually(membrane, np.zeros(membrane.system.size)))

    in_plane = membrane.skin_forces().reshape(-1, 3)[lip, :2, None]
    forces = np.linalg.solve(chart.stretches(skin.points[lip] + shift[lip]), in_plane)[..., 0]
    tension = -np.vdot(forces, outward[lip]) / (2 * np.pi * 40 * np.sin(6 / 40))
    # On flat skin they are 5.5% higher. The faint energy that keeps shapes adds up to 1.2%.
    assert membrane.stored_energy() == pytest.approx(0.6462933, rel=0.012)
    assert tension == pytest.approx(0.0092547, rel=0.012)


def test_the_hessian_on_a_face_is_the_gradients_derivative_and_that_the_energys():
    flap = coarse(surface="example", pattern="ellipse", ellipse_width=8, direction=70, centre=CHEEK)
    values = flap.with_paths(flap.settle({}))
    solver = flap.solver_for(values)
    solver(values)
    membrane = solver.membrane
    q = 0.999 * solver._latest.q
    step = 1e-7 * np.random.default_rng(0).normal(size=len(q))
    change = (membrane.gradient(q + step) - membrane.gradient(q - step)) / 2
    rise = (membrane.energy(q + 100 * step) - membrane.energy(q - 100 * step)) / 200
    assert rise == pytest.approx(membrane.gradient(q) @ step, rel=1e-3)
    assert membrane.factorise_hessian(q) == 0
    assert np.linalg.norm(membrane.solve(change) - step) < 0.01 * np.linalg.norm(step)


def test_with_no_wound_nothing_moves_on_a_face():
    result = coarse(surface="example", pattern=SEWN_BACK)()
    assert np.abs(result["displacement"]).max() < 0.05
    assert result["margin_shift"] + result["max_lift"] < 0.02


def test_taut_skin_bridges_a_groove_and_that_eases_the_closure():
    def groove(x, y):
        return x, y, -4 * np.exp(-((y / 7) ** 2))

    flap = coarse(surface=sheet_file(groove), centre=[0, 0, -4], pattern="ellipse", ellipse_width=8)
    bridged, flat = flap(undermining=15), coarse(pattern="ellipse", ellipse_width=8)(undermining=15)
    assert 1 < bridged["max_lift"] < 4
    assert bridged["highest_tension"] < 0.95 * flat["highest_tension"]


def test_a_horizontal_ellipse_under_the_eye_pulls_the_lid_down_far_more_than_a_vertical_one():
    flap = coarse(pattern="ellipse", ellipse_width=10, centre=[34, 7.5, 20.5])
    level, upright = (flap(surface="example", direction=angle) for angle in (0, 90))
    assert level["left_lower_lid_shift"] > 3 * upright["left_lower_lid_shift"]
    assert level["left_lower_lid_shift"] == level["margin_shift"] > 3
    assert level.outputs["left_lower_lid_shift"].unit == "mm"


@pytest.mark.parametrize("mirror", ["no", "yes"])
@pytest.mark.parametrize("lid", [[[10, 18], [40, 18]], [[10, -18], [40, -18]]])
def test_retraction_is_the_move_across_a_margin_and_not_along_it(lid, mirror):
    flap = coarse(pattern="ellipse", ellipse_width=10, margins={"lid": lid})
    result = flap(mirror=mirror)
    x, y = result.domain["points"].T
    on_lid = (np.abs(y - lid[0][1]) < 1e-6) & (np.abs(x - 25) < 15)
    towards_the_wound = -np.sign(lid[0][1]) * result["displacement"][on_lid, 1]
    assert result["lid_retraction"] == pytest.approx(towards_the_wound.max())
    assert result["lid_retraction"] < 0.97 * result["lid_shift"]


@pytest.mark.slow
def test_strokes_and_thickness_regions_do_what_theta_and_thickness_do():
    flap = coarse(surface=sheet_file(plane), centre=[0, 0, 0], pattern="ellipse", tethering=0)
    strokes = {"one": [[-20, -20, 0], [20, 20, 0]], "back": [[40, 10, 0], [30, 0, 0]]}
    plain = flap(theta=55, thickness=1, skin_radius=50)
    square = [[-60, -60, 0], [60, -60, 0], [60, 60, 0], [-60, 60, 0]]
    thin = {"all": {"thickness": 1, "outline": square}}
    marked = flap(theta=10, tension_lines=strokes, thickness_regions=thin, skin_radius=50)
    assert marked["highest_tension"] == pytest.approx(plain["highest_tension"], rel=5e-3)


@pytest.fixture(scope="module")
def face():
    return read_scan(EXAMPLE_FACE).surface


@pytest.fixture(scope="module")
def on_the_cheek():
    flap = sutura.model("flap", pattern="transposition", defect_diameter=14, direction=-90)
    return flap, flap(surface=str(EXAMPLE_FACE), centre=CHEEK, margins={"lid": LID})


@pytest.mark.slow
@pytest.mark.parametrize("form", ["posed", "subdivided", "noisy"])
def test_a_scans_pose_format_tessellation_and_noise_hardly_matter(face, on_the_cheek, form):
    flap, usual = on_the_cheek
    mesh = face.as_trimesh()
    marks = {"centre": CHEEK, "margins": {"lid": LID}}
    if form == "posed":
        mesh.vertices = TILT.apply(mesh.vertices) / 1000
        marks = {
            "centre": TILT.apply(CHEEK) / 1000,
            "margins": {"lid": TILT.apply(LID) / 1000},
            "up": TILT.apply([0, 1, 0]),
        }
    else:
        mesh = mesh.subdivide()
    if form == "noisy":
        mesh.vertices += np.random.default_rng(0).normal(0, 0.3, mesh.vertices.shape)
    file = "face.glb" if form == "posed" else "face.stl"
    mesh.export(file)
    result = flap(surface=file, **marks)
    tolerance = 0.05 if form == "noisy" else 0.02
    assert result["highest_tension"] == pytest.approx(usual["highest_tension"], rel=tolerance)
    assert result["lid_shift"] == pytest.approx(usual["lid_shift"], abs=0.15)


@pytest.mark.parametrize(("frame", "flip"), [(None, -1), (None, 1), ("LPS", -1), ("RAS", 1)])
@pytest.mark.slow
def test_slicers_markups_land_on_the_scan_in_either_frame(face, frame, flip):
    write_surface(Path("face.ply"), face.points, face.triangles, frame)
    write_markups(
        Path("lid.mrk.json"), [Markup("Curve", np.multiply(LID, [flip, flip, 1]), [""] * 6)]
    )
    flap = sutura.model("flap", surface="face.ply", centre=CHEEK, up=[0, 1, 0], pattern="ellipse")
    typed, read = (
        flap.with_paths(flap.settle({"margins": lid})) for lid in ({"lid": LID}, "lid.mrk.json")
    )
    assert np.array(read["margins"]["lid"]) == pytest.approx(np.array(typed["margins"]["lid"]))


def test_a_flap_may_not_reach_round_the_end_of_a_margin():
    flap = coarse(pattern="advancement", margins={"lid": [[-90, 0], [-20, 0]]})
    with pytest.raises(sutura.InputError, match="lid runs into the pattern"):
        flap()


@pytest.mark.slow
def test_a_small_patch_cuts_no_margin_short_and_loses_no_landmark():
    jaw = {"jaw": [40, -20, 15]}  # It lies 31 mm from the defect.
    flap = coarse(surface="example", pattern="ellipse", ellipse_width=8, landmarks=jaw)
    usual, small = flap(), flap(patch_radius=25)
    for name in ("highest_tension", "left_lower_lid_retraction", "landmark_shift"):
        assert small[name] == pytest.approx(usual[name], rel=0.1)
    assert "right_lower_lid_shift" not in usual


def test_one_closed_line_round_an_eye_makes_two_lids():
    eye = [[-15, 20], [0, 16], [15, 20], [0, 26], [-15, 20]]
    flap = coarse(pattern="ellipse", ellipse_width=10)
    round_it, lower_lid = (flap(margins={"eye": line})["margin_shifts"] for line in (eye, eye[:3]))
    assert round_it == pytest.approx(lower_lid, rel=0.15)


def test_a_wounds_outline_places_and_sizes_the_excision():
    """An oval crater of 20 × 8 mm. An ellipse of 3 to 1 along it need hardly be wider than it."""

    def crater(x, y):
        return x, y, -3 * np.maximum(1 - ((x - 5) / 10) ** 2 - (y / 4) ** 2, 0)

    turns = np.linspace(0, 2 * np.pi, 40, endpoint=False)
    outline = np.column_stack([5 + 10 * np.cos(turns), 4 * np.sin(turns), 0 * turns])
    Path("summary.json").write_text(json.dumps({"wounds": [{"outline": outline.tolist()}]}))
    flap = coarse(surface=sheet_file(crater), defect="summary.json", pattern="ellipse")
    along, across = (flap.with_paths(flap.settle({"direction": angle})) for angle in (0, 90))
    assert 8 <= along["defect_diameter"] < 8.6
    assert across["defect_diameter"] == pytest.approx(20, rel=0.02)
    assert along["site"].chart.places([0, 0]) == pytest.approx([5, 0, 0], abs=0.1)
    flat = coarse(pattern="ellipse", defect_diameter=along["defect_diameter"])()
    assert flap()["highest_tension"] == pytest.approx(flat["highest_tension"], rel=0.01)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ("surface=example centre=45,-5,60", "mm from the scan"),
        ("surface=example direction=90", "left_lower_lid runs into the pattern"),
        ("surface=sheet.ply centre=60,0,0", "runs off the edge of the scan"),
        ("surface=metres.ply centre=0,0,0", "try surface_unit m"),
        ("surface=ridge.ply centre=0,-3,0 up=0,1,0", "the patch folds"),
    ],
)
@pytest.mark.slow
def test_what_cannot_be_planned_gets_a_message_and_a_picture(invoke, settings, cause):
    sheet_file(plane)
    sheet_file(lambda x, y: np.divide(plane(x, y), 1000), name="metres.ply")
    sheet_file(lambda x, y: (x, -np.abs(y), -0.3 * np.maximum(y, 0)), name="ridge.ply")
    options = [part for each in ["pattern=ellipse", *settings.split()] for part in ("--set", each)]
    assert cause in " ".join(invoke("solve", "flap", *options, "-o", "out", status=2).err.split())
    assert [file.name for file in Path("out").glob("*.*") if file.is_file()] == ["refused.png"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"centre": [0, 0, 0]}, "there is no surface"),
        ({"margins": {"lid": LID}}, "only x and y"),
        ({"margins": {"lid": [[-15, 20], [15, 20], [0, 21]]}}, "doubles back"),
        ({"surface": "example", "margins": {"lid": [LID[0], LID[5], LID[2]]}}, "doubles back"),
        ({"surface": "example", "skin": "paper"}, "wrinkles"),
        (
            {"surface": "example", "up": [0, 0.2, 1], "centre": [0, 75, 29.7]},
            "straight out of the skin",
        ),
        ({"surface": str(EXAMPLE_FACE)}, "needs a centre"),
    ],
)
def test_marks_that_do_not_go_together_are_refused(given, cause):
    with pytest.raises(sutura.InputError, match=cause):
        sutura.model("flap", pattern="ellipse").settle(given)


@pytest.mark.slow
def test_the_closed_skin_is_written_on_the_face_with_a_template_at_true_size(face, on_the_cheek):
    _, result = on_the_cheek
    result.save("out")
    closed = pyvista.read("out/closed.vtu")
    _, distances, _ = trimesh.proximity.closest_point_naive(face.as_trimesh(), closed.points[::40])
    assert np.median(distances) < 0.1
    moved = np.linalg.norm(closed["displacement"], axis=1).max()
    assert moved == pytest.approx(np.linalg.norm(result["displacement"], axis=1).max(), rel=0.05)
    assert len(trimesh.load("out/closed.ply").faces) == 4 * closed.n_cells
    # A4, in points of 1/72 inch
    assert b"/MediaBox [ 0 0 595.27" in Path("out/template.pdf").read_bytes()


@pytest.mark.slow
def test_a_study_counts_a_flap_across_the_eyelid_as_a_failed_run():
    study = {
        "model": "flap",
        "parameters": {"surface": "example", "pattern": "ellipse", "resolution": "coarse"},
        "inputs": {"direction": {"values": [0, 90]}},
        "sampling": {"method": "grid"},
    }
    table = sutura.run_study(study, "out", workers=1).table()
    assert list(table["status"]) == ["done", "failed"]
    assert "runs into the pattern" in table["reason"].iloc[1]
