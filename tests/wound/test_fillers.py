"""Fillers of craters whose volumes are known, from scans as scanners write them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import Delaunay
from scipy.spatial.transform import Rotation

from sutura import InputError
from sutura.geometry.scans.scan import cleaned, read_scan
from sutura.geometry.scans.surface import Surface
from sutura.wound import examine
from sutura.wound.candidates import found_unaided
from sutura.wound.filler import Filler
from sutura.wound.hollow import Hollow
from sutura.wound.rims import filled_in
from sutura.wound.synthetic import example_face, wounded

FACE = example_face()


class Crater(NamedTuple):
    surface: Surface
    region: np.ndarray
    volume: float


def crater_in_plane(spacing=0.7):
    """A paraboloid 24 by 16 mm across and 5 mm deep, on a jittered grid."""
    xy = np.reshape(np.mgrid[-35:35:spacing, -35:35:spacing], (2, -1)).T
    xy += np.random.default_rng(0).uniform(-0.2, 0.2, xy.shape) * spacing
    depths = 5 * np.maximum(1 - (xy[:, 0] / 12) ** 2 - (xy[:, 1] / 8) ** 2, 0)
    triangles = Delaunay(xy).simplices
    away_from_edge = np.abs(xy[triangles]).max(axis=(1, 2)) < 32  # The hull has slivers.
    surface = Surface(np.column_stack([xy, -depths]), triangles[away_from_edge])
    return Crater(surface, region=depths > 0, volume=np.pi * 12 * 8 * 5 / 2)


def crater_in_sphere():
    """A sphere of radius R, bitten by one of radius r whose centre is d away: a lens."""
    R, r, d = 40, 15, 49
    ball = trimesh.creation.icosphere(subdivisions=6)
    cos = ball.vertices[:, 2]
    bitten = (R**2 + d**2 - 2 * R * d * cos) < r**2
    radii = np.where(bitten, d * cos - np.sqrt(np.abs(r**2 - d**2 * (1 - cos**2))), R)
    lens = np.pi * (R + r - d) ** 2 * (d**2 + 2 * d * (r + R) - 3 * (R - r) ** 2) / (12 * d)
    surface = Surface(ball.vertices * radii[:, None], np.array(ball.faces))
    return Crater(surface, region=bitten, volume=lens)


def saved(surface, name):
    surface.as_trimesh().export(name)
    return Path(name)


def volumes_in(scan, **options):
    return [wound["volume"] for wound in examine(scan, **options).summary["wounds"]]


@pytest.mark.parametrize(
    "crater", [crater_in_plane, pytest.param(crater_in_sphere, marks=pytest.mark.slow)]
)
def test_a_crater_of_known_volume_is_filled_from_its_mask_and_unaided(crater):
    surface, region, volume = crater()
    scan = saved(surface, "scan.stl")
    np.savetxt("mask.txt", np.flatnonzero(surface.touching(region)), "%d")
    assert volumes_in(scan, mask="mask.txt") == pytest.approx([volume], rel=0.02)
    assert volumes_in(scan) == pytest.approx([volume], rel=0.02)


def test_the_measures_are_the_paraboloids_even_through_a_scanners_noise():
    surface, region, volume = crater_in_plane(spacing=0.35)
    noise = np.random.default_rng(1).normal(0, [0, 0, 0.04], surface.points.shape)
    scan = cleaned(surface.moved(surface.points + noise))
    (found,) = examine(scan, mask=surface.touching(region)).summary["wounds"]
    assert found["volume"] == pytest.approx(volume, rel=0.03)
    assert found["area"] == pytest.approx(np.pi * 12 * 8, rel=0.06)
    assert found["depth"] == pytest.approx(5, abs=0.7)
    assert found["length"] == pytest.approx(24, abs=0.7)
    assert found["width"] == pytest.approx(16, abs=0.7)


def test_a_hole_in_the_wounds_bed_is_patched():
    surface, _, volume = crater_in_plane(spacing=1.0)
    holed, _ = surface.part(np.linalg.norm(surface.centres[:, :2] - [3, 1], axis=1) > 2)
    assert volumes_in(cleaned(holed), at=[[0, 0, 0]]) == pytest.approx([volume], rel=0.03)


def test_a_likely_region_is_a_wound_only_if_it_is_hollow_and_the_network_is_sure():
    surface, region, _ = crater_in_plane(spacing=1.0)
    flat = surface.moved(surface.points * [1, 1, 0])

    def counts(scan, probability):
        sure, unsure = found_unaided(scan, np.where(region, probability, 0))
        return len(sure), len(unsure)

    assert counts(surface, probability=0.95) == (1, 0)
    assert counts(surface, probability=0.7) == (0, 1)
    assert counts(surface, probability=0.4) == (0, 0)
    assert counts(flat, probability=0.95) == (0, 0)


@settings(max_examples=15)
@given(st.integers(0, 10_000))
def test_any_ragged_region_gives_a_watertight_outward_filler(seed):
    rng = np.random.default_rng(seed)
    case = wounded(FACE, rng)
    scan = case.surface
    ragged = scan.grown(case.regions[0]) & (rng.random(len(scan.points)) < 0.7)
    region = filled_in(scan, scan.region_of(scan.pieces(ragged)[0]))
    Filler.of(Hollow(scan, region)).solid().export("filler.stl")
    assert trimesh.load("filler.stl").is_volume


@pytest.fixture(scope="module")
def injured():
    """A face with two wounds, and their volumes as they are found unaided."""
    case = wounded(FACE, np.random.default_rng(3), count=2)
    return case, volumes_in(cleaned(case.surface))


def test_two_wounds_are_found_and_a_healthy_face_has_none(injured):
    case, volumes = injured
    assert volumes == pytest.approx(sorted(case.volumes, reverse=True), rel=0.1)
    masked = volumes_in(cleaned(case.surface), mask=case.labels)
    assert masked == pytest.approx(sorted(case.volumes, reverse=True), rel=0.05)
    assert volumes_in(cleaned(FACE)) == []


@pytest.mark.parametrize(
    ("ending", "units", "scale"), [("stl", "mm", 1), ("obj", "in", 25.4), ("glb", "m", 1000)]
)
def test_neither_pose_nor_format_nor_winding_nor_stray_pieces_matter(injured, ending, units, scale):
    """Unless a file's rounding tips a borderline point of the rim, as it does for some seeds."""
    case, volumes = injured
    rng = np.random.default_rng(len(ending) + int(scale))
    triangles = case.surface.triangles.copy()
    flipped = rng.random(len(triangles)) < 0.7
    triangles[flipped] = triangles[flipped, ::-1]
    stray = trimesh.creation.icosphere(subdivisions=1, radius=3).apply_translation([150, 0, 0])
    mesh = Surface(case.surface.points, rng.permutation(triangles)).as_trimesh() + stray
    points = (Rotation.random(rng=rng).apply(mesh.vertices) + 300) / scale
    scan = saved(Surface(points, mesh.faces), f"scan.{ending}")
    assert volumes_in(scan, units=units) == pytest.approx(volumes, rel=0.005)


def test_pointing_at_an_eye_fills_nothing():
    # The example face's eyes are closed by fans, whose hubs have the most triangles.
    triangle_counts = FACE.to_points(np.ones(len(FACE.triangles)))
    eye = FACE.points[triangle_counts.argmax()]
    with pytest.raises(InputError, match="no wound shows"):
        examine(cleaned(FACE), at=[eye])


@pytest.mark.parametrize("at", [[[0, 1], [2, 3], [4, 5]], [[0, 1, 2], [3, 4]], [0, 1]])
def test_points_without_three_coordinates_are_refused_and_not_regrouped(at):
    with pytest.raises(InputError, match="three numbers each"):
        examine(cleaned(FACE), at=at)


def test_an_array_of_triangles_numbers_is_not_taken_for_a_mask_of_booleans():
    surface, region, _ = crater_in_plane(spacing=2.0)
    in_wound = surface.touching(region)
    for mask in (np.flatnonzero(in_wound), in_wound.astype(int), in_wound[1:]):
        with pytest.raises(InputError, match="a boolean for each"):
            examine(cleaned(surface), mask=mask)


def test_a_shape_model_from_a_folder_restores_a_feature_that_the_wound_took():
    # Every healthy face has a bump on the forehead, which no smooth lid would put back.
    forehead = FACE.points[np.argmax(FACE.points @ [0, 0.8, 0.6])] - [0, 30, 0]
    site = FACE.points[np.linalg.norm(FACE.points - forehead, axis=1).argmin()]
    distances = np.linalg.norm(FACE.points - site, axis=1)
    with_bump = FACE.points + np.outer(2 * np.exp(-((distances / 6) ** 2)), [0, 0, 1])
    rng = np.random.default_rng(0)
    Path("faces").mkdir()
    for number in range(8):
        in_centimetres = with_bump * rng.normal(1, 0.04, 3) / 10
        saved(FACE.moved(in_centimetres), f"faces/{number}.ply")

    healthy = FACE.moved(with_bump * [1.03, 0.98, 1.02])
    depths = 5 * np.maximum(1 - (distances / 14) ** 2, 0)
    volume = healthy.area_vectors[:, 2] @ depths[FACE.triangles].mean(axis=1)
    injured_points = healthy.points - np.outer(depths, [0, 0, 1])
    scan = cleaned(FACE.moved(Rotation.random(rng=1).apply(injured_points)))

    mask = FACE.touching(depths > 0)
    (plain,) = volumes_in(scan, mask=mask)
    (guided,) = volumes_in(scan, mask=mask, shape_model="faces")
    assert plain < 0.92 * volume
    assert guided == pytest.approx(volume, rel=0.03)


def test_files_that_are_no_scan_are_refused_with_the_cause(write):
    with pytest.raises(InputError, match=r"try --units m\."):
        read_scan(saved(FACE.moved(FACE.points / 1000), "metres.ply"))
    with pytest.raises(InputError, match="try --units cm"):
        read_scan(saved(FACE.moved(FACE.points / 10), "cm.ply"))
    with pytest.raises(InputError, match=r"damaged|no triangles"):
        read_scan(write("text.ply", "not a mesh"))
    with pytest.raises(InputError, match=r"row 2.*at most 110"):
        read_scan(saved(FACE, "face.ply")).read_mask(write("mask.txt", "5\n99999\n"))


def test_only_an_earlier_examinations_files_are_replaced(write):
    healthy = examine(cleaned(FACE))
    theirs = write("theirs/filler.stl", "solid")
    with pytest.raises(InputError, match=r"overwrite .*filler\.stl"):
        healthy.save("theirs")
    assert theirs.read_text() == "solid"

    surface, region, _ = crater_in_plane()
    examine(read_scan(saved(surface, "crater.ply")), mask=surface.touching(region)).save("ours")
    assert Path("ours/filler.stl").exists()
    healthy.save("ours")
    assert not Path("ours/filler.stl").exists()
