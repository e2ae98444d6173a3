"""Interrupted stitches: their forces, the contact between them, and the order they go in."""

import numpy as np
import pytest
import shapely

import sutura
from sutura.geometry.skin.edges import as_complex
from sutura.geometry.skin.sutures import Stitching
from sutura.solvers.flap.layout import skin_of
from sutura.solvers.flap.pictures import draw_stitching
from sutura.solvers.flap.stitches import Stitches

LENS = {"pattern": "ellipse", "ellipse_width": 8, "skin_radius": 40, "theta": 30}


@pytest.fixture(scope="module")
def lens():
    return sutura.model("flap", skin="paper", suturing="interrupted", mesh_size=2, **LENS)


def test_the_stitches_forces_and_stiffness_are_the_derivatives_of_their_energy(lens):
    skin = skin_of(lens.settle({}))
    stitches = Stitches(skin, Stitching(spacing=5, bite=1))
    stitches.place_all()
    stitches.contact = 1e5  # As stiff as a stitch, so that an error in either would show
    u, direction = np.random.default_rng(0).normal(0, 0.1, (2, *skin.points.shape))
    closure = 0.02
    step = 1e-6
    ahead, behind = u + step * direction, u - step * direction

    slope = (stitches.energy(ahead, closure) - stitches.energy(behind, closure)) / (2 * step)
    assert stitches.gradient(u, closure) @ direction.ravel() == pytest.approx(slope, rel=1e-6)

    change = (stitches.gradient(ahead, closure) - stitches.gradient(behind, closure)) / (2 * step)
    by_block = stitches.hessian(u, closure) @ direction.ravel()[stitches.dofs][:, :, None]
    predicted = np.bincount(stitches.dofs.ravel(), by_block.ravel(), u.size)
    assert np.linalg.norm(predicted - change) < 1e-6 * np.linalg.norm(change)


def test_closer_stitches_tend_to_the_continuous_seam(lens):
    seam = sutura.model("flap", skin="paper", mesh_size=0.7, **LENS)()
    results = [lens(stitch_spacing=s, bite_width=s / 4) for s in (4, 2, 1)]
    shortfalls = [1 - result["strain_energy"] / seam["strain_energy"] for result in results]
    assert np.divide(shortfalls[:-1], shortfalls[1:]) == pytest.approx([2, 2], abs=0.4)
    assert results[-1]["max_gap"] < results[0]["max_gap"] / 3
    assert results[-1]["highest_tension"] == pytest.approx(seam["highest_tension"], rel=0.05)


@pytest.mark.slow
def test_stitch_forces_converge_with_the_mesh(lens):
    coarse, middle, fine = (lens(mesh_size=size)["stitch_force"] for size in (2, 1, 0.5))
    last_change = np.abs(middle - fine).max()
    assert last_change < 0.7 * np.abs(coarse - middle).max()
    assert last_change < 0.01 * fine.max()


def test_stitch_forces_grow_with_thickness(lens):
    assert lens(thickness=3)["stitch_force"] == pytest.approx(3 * lens(thickness=1)["stitch_force"])


def test_stitches_balance_the_tension_that_a_slit_would_otherwise_bear(write):
    """Uncut skin bears σ = μ(λ² − λ⁻⁴) everywhere."""
    text = """
        cuts = ["A B"]
        seams = [{ left = "A B", right = "A B" }]
        points = { A = [-20, 0], B = [20, 0] }
    """
    stretch = {"prestretch_along": 1.1, "prestretch_across": 1.1, "k1": 0, "mu": 0.006}
    slit = sutura.model(
        "flap", skin="paper", pattern=write("slit.toml", text), suturing="interrupted", **stretch
    )
    forces = slit(stitch_spacing=2, bite_width=1, resolution="coarse")["stitch_force"]
    # The seam gives a little, so it sheds some load round its ends: of order gap / length.
    stress = 0.006 * (1.1**2 - 1.1**-4)
    area_per_stitch = 2 * 2  # The spacing times the thickness
    assert 0.99 < forces[5:15].mean() / (stress * area_per_stitch) < 1


def test_the_stitches_round_an_island_balance():
    stretch = {"prestretch_along": 1.06, "prestretch_across": 1.06, "theta": 40}
    flap = sutura.model(
        "flap", skin="paper", pattern="v-y", suturing="interrupted", resolution="coarse", **stretch
    )
    u = flap()["displacement"]
    stitches = flap.solver_for(flap.settle({})).stitches
    tip, upper, lower, _ = np.split(stitches.forces(u), np.cumsum(stitches.counts)[:-1])
    # The island is the right lip of its upper seam, and the left of the others.
    assert abs(tip.sum() - upper.sum() + lower.sum()) < 1e-5 * abs(tip.sum())


@pytest.mark.parametrize("pattern", ["z-plasty", pytest.param("v-y", marks=pytest.mark.slow)])
def test_the_lips_do_not_overlap_between_stitches(pattern):
    result = sutura.model(
        "flap", skin="paper", pattern=pattern, suturing="interrupted", resolution="coarse"
    )()
    closed = result.domain["points"] + result["displacement"]
    cells = shapely.polygons(closed[result.domain["cells"][:, [0, 3, 1, 4, 2, 5]]])
    assert shapely.area(cells).sum() - shapely.union_all(cells).area < 0.05
    gaps_at_stitches = np.abs(np.diff(as_complex(closed)[result.domain["stitches"]]))
    assert gaps_at_stitches.max() < 1e-3
    assert result["max_gap"] > 0.3
    if pattern == "z-plasty":
        assert result["seam_tension"].min() < 0  # One of its seams is pressed shut.


def test_stitches_in_order_end_as_all_together_do_but_pull_harder_on_the_way(lens, tmp_path):
    together, halves = lens(), lens(stitch_order="halves")
    assert halves["stitch_force"] == pytest.approx(together["stitch_force"], rel=1e-5)
    assert halves["closing_force"][0] == halves["max_closing_force"]
    assert halves["max_closing_force"] > 1.5 * together["max_stitch_force"]
    assert lens(stitch_order=[1, 6, 2, 5])["max_closing_force"] < halves["max_closing_force"]
    halves.save("out")
    written = {path.name for path in (tmp_path / "out").iterdir()}
    assert {"stitches.png", "plan.png", "series.pvd"} <= written
    with pytest.raises(sutura.InputError, match="from 1 to 6"):
        lens(stitch_order="7")


def test_lips_that_touch_and_part_at_the_last_steps_still_settle():
    flap = sutura.model(
        "flap", skin="paper", pattern="transposition", suturing="interrupted", resolution="coarse"
    )
    case = {
        "mu": 0.006422968769453481,
        "k1": 0.03554165221055143,
        "k2": 137.67551425445,
        "kappa": 0.22431174856649766,
        "theta": 155.62279651899036,
        "side_length": 16.77238809268433,
        "rhombus_angle": 62.59145344773485,
        "cut_angle": 3.274148402590573,
        "tip_angle": 49.88585725566799,
    }
    energy = flap(**case)["strain_energy"]
    beside = flap(**case | {"k1": case["k1"] * (1 + 1e-6)})["strain_energy"]
    assert energy == pytest.approx(beside, rel=1e-6)


def test_the_picture_of_a_key_stitch_shows_it_alone_and_then_with_all_the_others():
    result = sutura.model("flap", pattern="ellipse", suturing="interrupted", resolution="coarse")()
    titles = [ax.get_title() for ax in draw_stitching(result).axes]
    assert titles[:-2] == ["1 placed", f"{len(result['stitch_force'])} placed"]


def test_a_key_stitch_bears_the_same_from_a_warm_start_as_from_rest():
    settings = {"pattern": "ellipse", "suturing": "interrupted", "resolution": "coarse"}
    warm = sutura.model("flap", **settings)
    warm(tension_factor=0.7)
    warm(tension_factor=1.5)
    cold = sutura.model("flap", **settings)
    assert warm()["closing_force"] == pytest.approx(cold()["closing_force"], rel=1e-5)
