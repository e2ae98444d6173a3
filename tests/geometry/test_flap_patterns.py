import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sutura import InputError
from sutura.geometry import flaps
from sutura.geometry.skin import Grading, mesh_pattern
from sutura.geometry.sutures import tie

PATTERNS = {
    "advancement": flaps.advancement(20, 40, 15, 20, 100),
    "rotation": flaps.rotation(30, 30, 150, 20, 100),
    "transposition": flaps.transposition(20, 100),
}


def excised_area(skin, radius=100):
    sides = len(skin.rim) // 2
    return sides / 2 * radius**2 * math.sin(2 * math.pi / sides) - skin.areas.sum()


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("advancement", [(31.5, 0), (8.5, 0), (7.5, 14), (7.5, -14), (-31.5, 14), (-31.5, -14)]),
        ("rotation", [(-6.73, 25.11), (8.80, 32.84), (18.78, 15.46), (24, -4), (-30, -6)]),
        (
            "transposition",
            [(-18.46, -10.66), (-18.46, 10.66), (10, 4), (13.07, -4), (18.46, -10.66)],
        ),
    ],
)
def test_key_points_are_where_they_are_specified(name, points):
    assert np.allclose(PATTERNS[name].key_points, points, atol=0.006)


@given(*(st.floats(8, 40) for _ in range(4)))
def test_an_advancement_lacks_its_defect_and_two_triangles(width, length, defect, height):
    pattern = flaps.advancement(width, length, defect, height, 100)
    pattern.check()
    skin = mesh_pattern(pattern, Grading(4, 20))
    assert skin.areas.min() > 0
    assert excised_area(skin) == pytest.approx(width * defect + defect * height, rel=1e-9)


@given(st.floats(10, 45), st.floats(5, 170), st.floats(20, 340), st.floats(0.5, 40))
def test_a_rotation_is_refused_or_its_seams_match(radius, defect, flap, height):
    try:
        pattern = flaps.rotation(radius, defect, flap, height, 100)
        pattern.check()
    except InputError:
        return
    skin = mesh_pattern(pattern, Grading(3, 20))
    assert skin.areas.min() > 0
    for seam in skin.seams:
        steps = np.linalg.norm(np.diff(skin.points[seam], axis=0), axis=2)
        assert np.allclose(steps, steps[0, 0])


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [
        (lambda: flaps.rotation(30, 100, 270, 20, 100), "crosses itself"),
        (lambda: flaps.rotation(30, 120, 100, 1, 100), "crosses itself"),
        (lambda: flaps.advancement(20, 190, 15, 20, 100), "leaves the disc"),
        (lambda: flaps.transposition(20, 22), "leaves the disc"),
    ],
)
def test_impossible_patterns_are_refused(pattern, cause):
    with pytest.raises(InputError, match=cause):
        pattern().check()


@pytest.mark.parametrize("name", PATTERNS)
def test_the_size_of_a_mesh_is_known_before_it_is_made(name):
    grading = Grading(1.2, 6)
    made = len(mesh_pattern(PATTERNS[name], grading).cells)
    assert grading.estimate_cells(PATTERNS[name]) == pytest.approx(made, rel=0.25)


def test_seams_that_meet_bring_all_their_nodes_to_one_place():
    points = np.array([[0.0, 0], [3, 0], [0, 3], [9, 9], [5, 5]])
    ties = tie(points, np.array([[0, 1], [1, 2]]), held=np.array([3]))
    assert ties.group.tolist() == [0, 0, 0, -1, 1]
    assert np.allclose(points + ties.pull, [[1, 1], [1, 1], [1, 1], [9, 9], [5, 5]])
