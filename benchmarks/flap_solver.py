"""The flap solver's speed, what bounds it, its accuracy and robustness."""

import cProfile
import itertools
import pstats
import time

import numpy as np
import shapely
from common import alone, on_two_cores, peak_megabytes, print_table, run_parts
from skins import PATTERNS, RANGES, SKIN

import sutura
from sutura.arrays import rows_of
from sutura.solvers.flap.shapes import shape_values
from sutura.uq.designs import latin_hypercube

SAMPLES = rows_of(SKIN.from_unit(latin_hypercube(5, 100, seed=11)))


def cpu_seconds(model, values):
    start = time.process_time()
    model(**values)
    return time.process_time() - start


def time_pattern(pattern):
    flap = sutura.model("flap", skin="paper", pattern=pattern)
    nodes = len(flap()["strain"])
    warm = [cpu_seconds(flap, values) for values in SAMPLES]
    memory = peak_megabytes()
    cold = [
        cpu_seconds(sutura.model("flap", skin="paper", pattern=pattern), values)
        for values in SAMPLES[:8]
    ]
    return pattern, f"{nodes:,}", f"{np.mean(cold):.2f}", f"{np.mean(warm):.3f}", f"{memory:.0f}"


def speed():
    """Mean CPU seconds. A cold solve includes its meshing."""
    header = ["Pattern", "Nodes", "Cold (CPU s)", "In a sweep (CPU s)", "Peak (MB)"]
    print_table(header, (alone(time_pattern, pattern) for pattern in PATTERNS))


KINDS = {
    "The paper's skin": {"skin": "paper"},
    "Living skin": {},
    "With stitches": {"suturing": "interrupted"},
    "On a face": {"surface": "example", "centre": [34, 11, 23], "defect_diameter": 10},
}
# The file and the function whose time stands for each phase
PHASES = {
    "Factorising": ("cholesky.py", "factorise"),
    "Substituting": ("cholesky.py", "solve"),
    "Assembling": ("", "assemble"),
    "Energy and forces": ("", "_update"),
}


def phases_of(kind):
    flap = sutura.model("flap", pattern="transposition", **KINDS[kind])
    for values in SAMPLES[:20]:
        flap(**values)
    timed = SAMPLES[20:50]
    with cProfile.Profile() as profile:
        seconds = sum(cpu_seconds(flap, values) for values in timed)

    calls = dict.fromkeys(PHASES, 0)
    spent = dict.fromkeys(PHASES, 0.0)
    for (file, _, function), (_, count, _, cumulative, _) in pstats.Stats(profile).stats.items():
        for phase, (ending, name) in PHASES.items():
            if function == name and file.endswith(ending):
                calls[phase] += count
                spent[phase] += cumulative
    counts = (f"{calls[phase] / len(timed):.0f}" for phase in ("Factorising", "Substituting"))
    shares = (f"{each / seconds:.0%}" for each in spent.values())
    return kind, f"{seconds / len(timed):.3f}", *counts, *shares


def bounds():
    """Where the time goes in a Limberg flap's sweep: 30 runs under the profiler, after 20."""
    header = ["Kind", "CPU s", "Factorisations", "Steps", *PHASES]
    print_table(header, (alone(phases_of, kind) for kind in KINDS))


def field_error(result, reference):
    """Relative L2 error of `strain`, over the middles of the reference's cells."""
    fine_cells = reference.domain["cells"]
    fine_corners = reference.domain["points"][fine_cells[:, :3]]
    middles = fine_corners.mean(axis=1)
    true = reference["strain"][fine_cells] @ shape_values(np.full((1, 2), 1 / 3))[0]

    cells = result.domain["cells"]
    corners = result.domain["points"][cells[:, :3]]
    tree = shapely.STRtree(shapely.polygons(corners))
    inside, holder = tree.query(shapely.points(middles), "intersects")
    sides = (corners[holder, 1:] - corners[holder, :1]).mT
    local = np.linalg.solve(sides, (middles[inside] - corners[holder, 0])[..., None])[..., 0]
    found = np.vecdot(shape_values(local), result["strain"][cells[holder]])

    areas = shapely.area(shapely.polygons(fine_corners[inside]))
    return np.sqrt(areas @ (found - true[inside]) ** 2 / (areas @ true[inside] ** 2))


def errors_of(case):
    skin, pattern = case
    flap = sutura.model("flap", skin=skin, pattern=pattern)
    finer = sutura.model("flap", skin=skin, pattern=pattern, mesh_size=0.3)
    errors = []
    for values in SAMPLES[:16]:
        result = flap(**values)
        reference = finer(**values)
        others = [
            np.abs(result[name] - reference[name]).max() / np.abs(reference[name]).max()
            for name in ("key_strain", "mean_strain", "seam_tension")
        ]
        errors.append([field_error(result, reference), *others])
    per_cent = 100 * np.transpose(errors)
    return skin, pattern, *(f"{np.median(each):.2f} ({each.max():.2f})" for each in per_cent)


def accuracy():
    """The default mesh against cells of 0.3 mm, in per cent: the median (worst) of 16 tissues."""
    header = ["Skin", "Pattern", "`strain`", "`key_strain`", "`mean_strain`", "`seam_tension`"]
    cases = itertools.product(("paper", "living"), PATTERNS)
    print_table(header, on_two_cores(errors_of, cases))


def stress_pattern(pattern):
    # 0° and 180° are one direction, so theta takes three in their place.
    ends = {**RANGES, "theta": [0, 60, 120]}
    corners = [dict(zip(ends, values, strict=True)) for values in itertools.product(*ends.values())]
    warm, converged, gaps = sutura.model("flap", skin="paper", pattern=pattern), 0, []
    for values in SAMPLES + corners:
        try:
            cold = sutura.model("flap", skin="paper", pattern=pattern)(**values)
            gaps.append(np.abs(warm(**values)["displacement"] - cold["displacement"]).max())
            converged += 1
        except sutura.RunFailed as failure:
            print(pattern, values, failure)
    return pattern, f"{converged} of {len(SAMPLES) + len(corners)}", f"{max(gaps):.1e}"


def robustness():
    """100 Latin-hypercube samples and 48 corners, each from a cold and from a warm start."""
    header = ["Pattern", "Converged", "Largest warm − cold displacement (mm)"]
    print_table(header, on_two_cores(stress_pattern, PATTERNS))


if __name__ == "__main__":
    run_parts(speed, bounds, accuracy, robustness)
