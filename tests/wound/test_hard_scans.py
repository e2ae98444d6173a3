"""Surgical defects, natural hollows, caps, and scans that are too poor to judge."""

import numpy as np
import pytest
import trimesh
from scipy.spatial import Delaunay

from sutura import InputError
from sutura.geometry.scans.scan import cleaned
from sutura.geometry.scans.surface import Surface
from sutura.wound import examine
from sutura.wound.candidates import found_unaided
from sutura.wound.synthetic import example_face

FACE = example_face()
CHEEK = np.array([40.0, -8, 17])


def plane(spacing, heights, reach=40):
    xy = np.reshape(np.mgrid[-reach:reach:spacing, -reach:reach:spacing], (2, -1)).T
    xy = xy + np.random.default_rng(0).uniform(-0.2, 0.2, xy.shape) * spacing
    triangles = Delaunay(xy).simplices
    away_from_edge = np.abs(xy[triangles]).max(axis=(1, 2)) < reach - 2 * spacing
    return Surface(np.column_stack([xy, heights(*xy.T)]), triangles[away_from_edge])


def dented(surface, centre, radius, depth):
    """Pressed in along z by a paraboloid. Returns it, with the region and the volume."""
    depths = depth * np.maximum(1 - ((surface.points - centre) ** 2).sum(axis=1) / radius**2, 0)
    volume = surface.area_vectors[:, 2] @ depths[surface.triangles].mean(axis=1)
    return surface.moved(surface.points - np.outer(depths, [0, 0, 1])), depths > 0, volume


@pytest.mark.parametrize(("diameter", "spacing"), [(8, 0.6), (14, 1.0), (14, 2.0), (30, 1.5)])
def test_a_punch_has_its_diameter_and_volume(diameter, spacing):
    scan = plane(spacing, lambda x, y: -4.0 * (np.hypot(x, y) < diameter / 2) - (x**2 + y**2) / 300)
    (wound,) = examine(cleaned(scan)).summary["wounds"]
    area = np.pi * diameter**2 / 4
    assert [wound["length"], wound["width"]] == pytest.approx(
        [diameter] * 2, abs=max(spacing, 1) / 2
    )
    assert wound["area"] == pytest.approx(area, rel=0.1)
    low, high = wound["volume_interval"]
    assert 0.7 * 4 * area < low < 4 * area < high < 1.3 * 4 * area


def test_a_floor_that_the_scanner_missed_widens_the_interval():
    bowl = plane(0.8, lambda x, y: -12 * np.sqrt(np.maximum(1 - (x**2 + y**2) / 169, 0)))
    holed, _ = bowl.part(np.hypot(*bowl.centres.T[:2]) > 8)
    scan = cleaned(holed)
    in_bowl = scan.surface.touching(np.hypot(*scan.surface.points.T[:2]) < 13)
    (wound,) = examine(scan, mask=in_bowl).summary["wounds"]
    assert wound["unscanned_area"] > np.pi * 7**2
    assert wound["volume_interval"][0] < 2 / 3 * np.pi * 169 * 12 < wound["volume_interval"][1]


def test_a_wall_that_is_truly_upright_is_measured_too():
    angles = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    profile = [(r, -5) for r in np.arange(0.5, 7, 0.5)] + [(7, z) for z in np.arange(-5, 0, 0.5)]
    profile += [(r, 0) for r in np.arange(7, 35, 0.5)]
    points = np.array([[r * np.cos(a), r * np.sin(a), z] for r, z in profile for a in angles])
    ring = np.arange(len(points)).reshape(len(profile), -1)
    a, b = ring[:-1], ring[1:]
    c, d = np.roll(b, -1, axis=1), np.roll(a, -1, axis=1)
    triangles = np.stack([[a, b, c], [a, c, d]], axis=1).reshape(3, -1).T
    findings = examine(cleaned(Surface(points, triangles)))
    (wound,) = findings.summary["wounds"]
    assert wound["length"] == pytest.approx(14, abs=0.5)
    assert wound["volume"] == pytest.approx(np.pi * 7**2 * 5, rel=0.03)
    assert findings.fillers[0].solid().is_volume


@pytest.mark.parametrize("thickness", [0.5, 1.0])
def test_a_filler_is_nowhere_thinner_than_asked_and_holds_the_wounds_volume(thickness):
    scan = plane(0.7, lambda x, y: -4 * np.maximum(1 - (x**2 + y**2) / 144, 0))
    findings = examine(cleaned(scan), least_thickness=thickness)
    solid = findings.fillers[0].solid()
    top, underside = np.split(solid.vertices, 2)
    assert np.linalg.norm(top - underside, axis=1).min() >= 0.999 * thickness
    assert top[:, 2].max() < 0.6 * thickness
    assert solid.volume == pytest.approx(np.pi * 144 * 4 / 2, rel=0.02)


def test_the_other_side_of_a_face_restores_what_no_smooth_lid_would():
    bumps = [
        np.exp(-((FACE.points - CHEEK * [side, 1, 1]) ** 2).sum(axis=1) / 36) for side in (1, -1)
    ]
    with_bumps = [
        FACE.moved(FACE.points + np.outer(2 * each, [0, 0, 1])) for each in (sum(bumps), bumps[0])
    ]
    errors = []
    for healthy in with_bumps:
        scan, region, volume = dented(healthy, CHEEK, radius=14, depth=5)
        (wound,) = examine(cleaned(scan), mask=scan.touching(region)).summary["wounds"]
        errors.append(abs(wound["volume"] - volume))
    assert errors[0] < 0.7 * errors[1]


def test_a_wound_on_the_other_side_is_not_copied():
    scan, region, volume = dented(FACE, CHEEK, radius=12, depth=5)
    scan, _, _ = dented(scan, CHEEK * [-1, 1, 1] + [0, 3, 0], radius=10, depth=6)
    (wound,) = examine(cleaned(scan), mask=scan.touching(region)).summary["wounds"]
    assert wound["volume"] == pytest.approx(volume, rel=0.08)


def test_a_hollow_with_a_twin_needs_more_evidence():
    one, left, _ = dented(FACE, CHEEK, radius=10, depth=4)
    two, right, _ = dented(one, CHEEK * [-1, 1, 1], radius=10, depth=4)
    assert len(found_unaided(one, 0.9 * left)[0]) == 1
    assert found_unaided(two, 0.9 * (left | right)) == ([], [])
    assert len(found_unaided(two, 0.999 * (left | right))[0]) == 2


def test_the_sunken_cap_of_a_bust_is_no_wound():
    profile = [(0, 12), (60, 0), (62, 20), (45, 60), (48, 100), (75, 150), (70, 200), (0, 240)]
    bust = trimesh.creation.revolve(profile, sections=40).subdivide().subdivide()
    summary = examine(cleaned(Surface(np.array(bust.vertices), np.array(bust.faces)))).summary
    assert (summary["wounds"], summary["unsure"]) == ([], [])


@pytest.mark.parametrize("noise", [0.1, 0.4])
def test_noise_is_measured_and_is_no_wound(noise):
    rng = np.random.default_rng(0)
    scan = FACE.moved(FACE.points + rng.normal(0, noise, (len(FACE.points), 1)) * FACE.normals)
    summary = examine(cleaned(scan)).summary
    assert summary["scan"]["noise"] == pytest.approx(noise, rel=0.25)
    assert summary["wounds"] == []


def test_a_scan_that_is_too_rough_is_refused():
    scan = plane(5, lambda x, y: np.random.default_rng(0).normal(0, 1.8, len(x)), reach=80)
    with pytest.raises(InputError, match=r"too poor .* mm of noise"):
        examine(cleaned(scan))


def test_a_hollow_that_the_scans_edge_cuts_gets_no_filler():
    scan = cleaned(plane(1, lambda x, y: -4.0 * (np.hypot(x - 32, y) < 10))).surface
    sure, (unsure,) = found_unaided(scan, 0.99 * (scan.points[:, 2] < -1))
    assert not sure
    assert "runs off the edge" in unsure.flaw
