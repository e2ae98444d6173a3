"""The closure of the built-in flaps: reference values, symmetries, warm starts and derivatives."""

from dataclasses import dataclass
from unittest.mock import Mock

import ffcx.compiler
import numpy as np
import pytest
import ufl

import sutura
from sutura.geometry.skin.edges import as_complex
from sutura.geometry.skin.sources import BUILT_IN
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.materials import NeoHookean, first_invariant

# From an independent implementation on 25,000 nodes: theta, energy, mean strain, key strains.
REFERENCE = {
    "advancement": [
        (0, 2.373, 0.0430, [0.079, 0.082, 0.126, 0.126, 0.146, 0.146]),
        (45, 1.510, 0.0413, [0.078, 0.098, 0.096, 0.123, 0.186, 0.095]),
        (90, 0.929, 0.0371, [0.068, 0.084, 0.119, 0.119, 0.179, 0.179]),
    ],
    "rotation": [
        (0, 0.612, 0.0266, [0.059, 0.044, 0.005, 0.000, 0.206]),
        (90, 1.509, 0.0329, [0.053, 0.062, 0.015, 0.004, 0.140]),
    ],
    "transposition": [
        (0, 1.146, 0.0314, [0.057, 0.095, 0.162, 0.275, 0.043]),
        (90, 2.504, 0.0432, [0.052, 0.232, 0.106, 0.162, 0.149]),
    ],
}
DISTAL = {"advancement": [1], "rotation": [2, 3], "transposition": [3]}
STIFFEST = {"mu": 0.004774, "k1": 0.2093, "k2": 161.86, "kappa": 0.133}
SOFTEST = {"mu": 0.006804, "k1": 0.0038, "k2": 52.53, "kappa": 0.333}


@pytest.fixture(scope="module")
def advancement():
    return sutura.model("flap", skin="paper", resolution="coarse")


def slow_unless(quick, patterns):
    """One pattern for the quick tier, and the others for the slow."""
    return [
        pattern if pattern == quick else pytest.param(pattern, marks=pytest.mark.slow)
        for pattern in patterns
    ]


def areas_of_curved_cells(points, cells):
    """By Green's theorem round each cell, whose sides are parabolas."""
    nodes = as_complex(points)[cells]
    start, middle, end = nodes[:, [0, 1, 2]], nodes[:, [3, 4, 5]], nodes[:, [1, 2, 0]]
    under_chords = (start.conj() * end).imag / 2
    bulges = 2 / 3 * ((middle - start).conj() * (end - start)).imag
    return (under_chords + bulges).sum(axis=1)


@pytest.mark.parametrize("pattern", slow_unless("transposition", REFERENCE))
def test_a_closure_matches_an_independent_implementation(pattern):
    flap = sutura.model("flap", skin="paper", pattern=pattern)
    for theta, energy, mean, keys in REFERENCE[pattern]:
        result = flap(theta=theta)
        assert result["strain_energy"] == pytest.approx(energy, rel=0.01)
        assert result["mean_strain"] == pytest.approx(mean, rel=0.005)
        assert result["key_strain"] == pytest.approx(keys, abs=0.003)
        assert result["edge_strain"] == pytest.approx(sum(keys), abs=0.005)
        distal = sum(keys[i] for i in DISTAL[pattern])
        assert result["distal_strain"] == pytest.approx(distal, abs=0.003)


@pytest.mark.parametrize("pattern", BUILT_IN)
def test_the_closed_skin_fills_the_disc_with_no_gap(pattern):
    result = sutura.model("flap", skin="paper", pattern=pattern, resolution="coarse")(theta=20)
    points, cells = result.domain["points"], result.domain["cells"]
    closed = points + result["displacement"]
    assert np.abs(np.diff(closed[result.domain["sutures"]], axis=1)).max() < 1e-12

    areas = areas_of_curved_cells(closed, cells)
    sides = np.isclose(np.linalg.norm(points, axis=1), 100, rtol=1e-12).sum()
    assert areas.min() > 0
    assert areas.sum() == pytest.approx(sides / 2 * 100**2 * np.sin(2 * np.pi / sides), rel=1e-12)


def test_a_key_point_in_a_narrow_band_of_strain_has_its_converged_value():
    """Stiff, aligned fibres carry a band from the defect's corner through the last key point."""
    rotation = sutura.model("flap", skin="paper", pattern="rotation")
    closed = rotation(mu=0.005933, k1=0.14176, k2=75.85, kappa=0.15224, theta=89.717)
    on_148_000_nodes = 0.146
    assert closed["key_strain"][-1] == pytest.approx(on_148_000_nodes, rel=0.01)


def test_a_results_domain_has_the_arrays_that_stored_studies_have(advancement):
    domain = advancement().domain
    assert " ".join(domain) == (
        "axis_labels points cells family outline outline_place sutures seam_of_suture stitches "
        "flap_cells key_points distal named_points point_names view"
    )
    assert (np.diff(domain["outline_place"]) > 0).all()
    assert set(FlapDomain.of(domain).lip_nodes) == set(domain["sutures"].ravel())


@pytest.mark.parametrize("pattern", slow_unless("ellipse", [*REFERENCE, "ellipse"]))
def test_warm_and_cold_starts_agree_at_opposite_corners(pattern):
    warm = sutura.model("flap", skin="paper", pattern=pattern, resolution="coarse")
    warm()
    for corner in (STIFFEST | {"theta": 0}, SOFTEST | {"theta": 90}, STIFFEST | {"theta": 60}):
        cold = sutura.model("flap", skin="paper", pattern=pattern, resolution="coarse")(**corner)
        assert warm(**corner)["displacement"] == pytest.approx(cold["displacement"], abs=1e-6)


@pytest.mark.slow
def test_mirrored_fibres_give_mirrored_strain():
    advancement = sutura.model("flap", skin="paper")
    up, down = advancement(theta=30), advancement(theta=150)
    assert up["key_strain"][[2, 4]] == pytest.approx(down["key_strain"][[3, 5]], abs=1e-3)


def test_scaling_both_moduli_scales_loads_and_leaves_strain(advancement):
    soft, stiff = advancement(mu=0.005, k1=0.1), advancement(mu=0.015, k1=0.3)
    assert stiff["strain"] == pytest.approx(soft["strain"], abs=1e-7)
    for name in ("stress", "strain_energy", "seam_tension"):
        assert stiff[name] == pytest.approx(3 * soft[name], rel=1e-5, abs=1e-8)


def test_a_half_size_flap_in_half_the_skin_strains_alike(advancement):
    sizes = {"flap_width": 10, "flap_length": 20, "defect_length": 7.5, "burow_height": 10}
    whole = advancement()
    half = sutura.model("flap", skin="paper", skin_radius=50, resolution="coarse", **sizes)()
    assert half["key_strain"] == pytest.approx(whole["key_strain"], abs=2e-3)
    assert half["strain_energy"] == pytest.approx(whole["strain_energy"] / 4, rel=0.01)


def test_a_new_sample_or_mesh_compiles_nothing(advancement, monkeypatch):
    advancement()
    compiler = Mock(wraps=ffcx.compiler.compile_ufl_objects)
    monkeypatch.setattr(ffcx.compiler, "compile_ufl_objects", compiler)
    advancement(mu=0.0061, k1=0.01, k2=77, kappa=0.2, theta=13, flap_width=21)
    compiler.assert_not_called()


def test_a_users_material_brings_its_own_parameters(advancement):
    @dataclass
    class Demiray:
        mu: float
        b: float = 5.0

        def energy(self, F):
            return self.mu / (2 * self.b) * (ufl.exp(self.b * (first_invariant(F) - 3)) - 1)

    fibreless = advancement(k1=0)["strain_energy"]
    plain = sutura.model(
        "flap", skin="paper", material=NeoHookean(mu=0.005789), resolution="coarse"
    )
    assert plain()["strain_energy"] == pytest.approx(fibreless, rel=1e-9)
    stiffening = sutura.model("flap", skin="paper", material=Demiray, resolution="coarse")
    assert stiffening(b=1e-4)["strain_energy"] == pytest.approx(fibreless, rel=1e-4)
    assert stiffening()["strain_energy"] > 1.05 * fibreless
    with pytest.raises(sutura.InputError, match="unknown parameter 'k1'"):
        stiffening(k1=1)


@pytest.mark.parametrize(
    "layout",
    [
        {"pattern": "ellipse", "skin_radius": 30},
        pytest.param({"pattern": "advancement"}, marks=pytest.mark.slow),
    ],
)
def test_a_wound_that_cannot_close_fails_and_spoils_nothing(layout):
    flap = sutura.model("flap", skin="paper", resolution="coarse", **layout)
    before = flap()["strain_energy"]
    with pytest.raises(sutura.RunFailed, match=r"closure reached \d+"):
        flap(k2=1e5)
    assert flap()["strain_energy"] == pytest.approx(before, rel=1e-10)


def test_the_derivative_by_a_second_family_that_is_absent_is_not_zero(advancement):
    values = advancement.settle({"theta": 30})
    energy = advancement.run(values)["strain_energy"]
    (slope,) = advancement.derivatives(values, ["second_k1"])["strain_energy"]
    stiffer = advancement.run(values | {"second_k1": 1e-9})["strain_energy"]
    assert slope == pytest.approx((stiffer - energy) / 1e-9, rel=0.01)
    assert slope > 0


def test_derivatives_match_differences_of_whole_solves(advancement):
    values = advancement.settle({"theta": 30})
    steps = {"kappa": 1e-5, "theta": 1e-3}
    slopes = advancement.derivatives(values, list(steps))
    for row, (name, step) in enumerate(steps.items()):
        up = advancement.run(values | {name: values[name] + step})
        down = advancement.run(values | {name: values[name] - step})
        for output in ("strain", "strain_energy", "seam_tension"):
            difference = (up[output] - down[output]) / (2 * step)
            gap = np.linalg.norm(slopes[output][row] - difference)
            assert gap < 2e-3 * np.linalg.norm(difference)
