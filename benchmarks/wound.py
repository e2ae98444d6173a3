"""Wounds: on scans that the network never saw, and speed.

SUTURA_FACES names a folder with the three scans below. The paper's has its wound in yellow.
"""

import os
import tempfile
import time
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh
from common import alone, peak_megabytes, print_table, run_parts, timed

from sutura import InputError
from sutura.geometry.scans.remeshing import decimated, subdivided
from sutura.geometry.scans.scan import cleaned, read_scan
from sutura.geometry.scans.surface import unit
from sutura.wound import examine
from sutura.wound.synthetic import example_face, wounded

FACES = Path(os.environ.get("SUTURA_FACES", "faces"))
REAL_SCANS = {"lee_perry_smith.ply": "mm", "fran_cut.vtk": "m"}
PAPERS_SCAN = "CTM00001_2.ply"
NOISES = (0, 0.1, 0.3)  # mm
CASES = 40  # From each scan at each resolution
STEEPEST_SITE = np.radians(60)  # That a punch's skin may turn from its mean plane


class Carved(NamedTuple):
    scan: object
    region: np.ndarray
    volume: float
    length: float = np.nan


@cache
def real_scan(name, subdivisions=0):
    """A negative number of subdivisions halves the triangles."""
    surface = read_scan(FACES / name, REAL_SCANS[name]).surface
    if subdivisions < 0:
        return cleaned(decimated(surface, len(surface.triangles) // 2)).surface
    for _ in range(subdivisions):
        surface = subdivided(surface)
    return surface


def noisy(surface, noise, rng):
    heights = rng.normal(0, noise, (len(surface.points), 1))
    return surface.moved(surface.points + heights * surface.normals)


def healthy():
    """How many wounds, and how many unsure hollows, are found where there are none."""
    rng = np.random.default_rng(0)
    rows = []
    for name in REAL_SCANS:
        for subdivisions in (-1, 0, 1, 2):
            surface = real_scan(name, subdivisions)
            found = [examine(cleaned(noisy(surface, noise, rng))) for noise in NOISES]
            counts = [f"{len(each.wounds)}; {len(each.unsure)}" for each in found]
            rows.append([name, len(surface.triangles), f"{found[0].quality.spacing:.1f}", *counts])
    print_table(["Scan", "Triangles", "Spacing", *(f"Noise {noise}" for noise in NOISES)], rows)


def paper():
    """The paper's own mesh, unaided, against its own labels."""
    red, green, blue, _ = trimesh.load(FACES / PAPERS_SCAN, process=False).visual.face_colors.T
    is_yellow = (red > 200) & (green > 200) & (blue < 100)
    scan = read_scan(FACES / PAPERS_SCAN)
    truth = is_yellow[scan.sources] & ~scan.patches
    found, labelled = examine(scan), examine(scan, mask=truth)
    areas = scan.surface.areas
    print(f"IoU {areas @ (truth & found.wounded) / (areas @ (truth | found.wounded)):.2f}")
    for title, each in (("Unaided", found), ("From its labels", labelled)):
        volumes = [(w["volume"], *w["volume_interval"]) for w in each.summary["wounds"]]
        print(f"{title}: volumes and intervals {np.round(volumes)}, {len(each.unsure)} unsure")


def punch(surface, rng):
    """A round defect with upright walls, 8 to 30 mm across and 2 to 6 mm deep."""
    diameter, depth = rng.uniform(8, 30), rng.uniform(2, 6)
    near_edge = surface.grown(surface.boundary, 3) if surface.boundary.any() else surface.boundary
    while True:
        site = rng.choice(len(surface.points), p=surface.masses / surface.masses.sum())
        offsets = surface.points - surface.points[site]
        distances = np.linalg.norm(offsets, axis=1)
        axis = unit(np.where(distances < diameter / 2 + 1, surface.masses, 0) @ surface.normals)
        radii = np.linalg.norm(offsets - np.outer(offsets @ axis, axis), axis=1)
        region = (radii < diameter / 2) & (distances < diameter)
        is_even = (surface.normals[region] @ axis).min() > np.cos(STEEPEST_SITE)
        if is_even and not near_edge[region].any():
            break
    depths = depth * region
    volume = (surface.area_vectors @ axis) @ depths[surface.triangles].mean(axis=1)
    return Carved(surface.moved(surface.points - np.outer(depths, axis)), region, volume, diameter)


def other_wound(surface, rng):
    case = wounded(surface, rng)
    return Carved(case.surface, case.regions[0], case.volumes[0])


def measured(case, **options):
    """The measures of the wound that is found where one was carved, if any is."""
    try:
        found = examine(cleaned(case.scan), **options)
    except InputError:
        return None
    for region, measures in zip(found.regions, found.summary["wounds"], strict=True):
        _, in_case = case.scan.point_tree.query(found.scan.surface.points[region])
        if case.region[in_case].any():
            return measures
    return None


def score(carve, surface):
    """A row of the table. The errors are of those wounds that are found unaided."""
    found, missed = [], []
    for seed in range(CASES):
        case = carve(surface, np.random.default_rng([seed, 99]))
        if measures := measured(case):
            found.append((case, measures))
        else:
            missed.append(case)
    from_a_point = [measured(case, at=case.scan.points[case.region][:1]) for case in missed]
    volumes = np.array([wound["volume"] / case.volume - 1 for case, wound in found])
    lengths = np.array([wound["length"] - case.length for case, wound in found])
    covered = [np.searchsorted(wound["volume_interval"], case.volume) == 1 for case, wound in found]
    return {
        "Found unaided": len(found),
        "With a point": len(found) + sum(map(bool, from_a_point)),
        "Length within 1.5 mm": (np.abs(lengths) < 1.5).sum(),
        "Volume within 10%": (np.abs(volumes) < 0.1).sum(),
        "Interval covers": sum(covered),
        "Median volume error": f"{np.median(volumes):+.1%}",
    }


def print_scores(carve):
    rows = [
        {"Scan": name, "Subdivisions": times} | score(carve, real_scan(name, times))
        for name in REAL_SCANS
        for times in (0, 1)
    ]
    print_table(list(rows[0]), [row.values() for row in rows])


def punches():
    """Surgical defects, 8 to 30 mm across."""
    print_scores(punch)


def others():
    """Craters, gashes, ulcers and stars, 14 to 40 mm long."""
    print_scores(other_wound)


def _fill(path):
    start = time.perf_counter()
    wounds = examine(path).summary["wounds"]
    return time.perf_counter() - start, peak_megabytes(), sum(wound["volume"] for wound in wounds)


def speed():
    """The example face, at two resolutions, as STL with 0.02 mm of noise."""
    rows = []
    with tempfile.TemporaryDirectory() as home:
        for triangle_count, subdivisions in ((15_000, 1), (1_000_000, 4)):
            face = example_face()
            for _ in range(subdivisions):
                face = subdivided(face)
            rng = np.random.default_rng(1)
            case = wounded(decimated(face, triangle_count), rng)
            points = case.surface.points + rng.normal(0, 0.02, case.surface.points.shape)
            case.surface.moved(points).as_trimesh().export(f"{home}/scan.stl")

            whole, _ = timed("sutura", "wound", "scan.stl", "-o", "out", cwd=home)
            seconds, megabytes, volume = alone(_fill, f"{home}/scan.stl")
            costs = f"{seconds:.1f}", f"{whole:.1f}", f"{megabytes:.0f}"
            rows.append([f"{len(case.labels):,}", *costs, f"{volume / case.volumes[0] - 1:+.1%}"])
    print_table(["Triangles", "Seconds, file to filler", "Whole command", "MB", "Volume"], rows)


if __name__ == "__main__":
    run_parts(healthy, paper, punches, others, speed)
