"""Sutura beside what a user would pick instead: the same problems, at equal accuracy, on one core.

The peers are installed on first use, from `peers.txt`. Their code is in `contenders/`.
"""

import itertools
from functools import partial
from pkgutil import resolve_name

import numpy as np
from common import RESULTS, print_table, relative_error, run_parts
from racing import race
from skins import PATTERNS, SKIN, paper_study
from sklearn.model_selection import KFold

import sutura
from sutura.arrays import rows_of
from sutura.geometry.needles.block_mesher import mesh_block
from sutura.geometry.needles.needle import Needle
from sutura.geometry.skin.sutures import tie
from sutura.solvers.ablation.declarations import NEEDLE, TISSUE
from sutura.solvers.flap.layout import skin_of
from sutura.uq.designs import latin_hypercube

FLAPS = 60
LIVER_SD = {
    "thermal_conductivity": 0.13,
    "specific_heat": 522.34,
    "perfusion": 0.005,
    "electrical_conductivity": 0.075,
}
# In standard deviations from the mean liver
LIVERS = [
    (-1.5, -1, 1.5, 1),
    (1, -1.5, 1, -1.5),
    (0, 0, 0, 0),
    (1.5, 1, -1.5, 0),
    (-1, 1.5, -1, 1.5),
]


def flap():
    """A Latin hypercube of the paper's skins, in order of fibre angle, on the default meshes."""
    tissues = rows_of(SKIN.from_unit(latin_hypercube(5, FLAPS, seed=11)))
    tissues.sort(key=lambda tissue: tissue["theta"])
    header = ["Pattern", "Solver", "Seconds a run", "Ratio", "Energy gap", "Displacement gap", "MB"]
    print_table(header, (row for pattern in PATTERNS for row in _flap_rows(pattern, tissues)))


def _flap_rows(pattern, tissues):
    skin = skin_of(sutura.model("flap", skin="paper", pattern=pattern).settle({}))
    ties = tie(skin.points, skin.pairs, skin.rim)
    case = {"points": skin.points, "cells": skin.cells, "group": ties.group, "pull": ties.shift}
    ours = race("sutura_models:flaps", tissues, pattern=pattern)
    each = ours.seconds / FLAPS
    yield pattern, "Sutura", f"{each:.3f}", 1, "", "", f"{ours.megabytes:.0f}"
    for name, module in (("DOLFINx script", "flap_dolfinx"), ("FElupe", "flap_felupe")):
        # From rest, a run owes nothing to the others, so every sixth gives the mean.
        for kind, stride in (("plain", 6), ("tuned", 1)):
            lap = race(f"{module}:sweep", tissues[::stride], **case, tuned=kind == "tuned")
            pairs = zip(lap.answers, ours.answers[::stride], strict=True)
            gaps = np.max([list(map(_gap, theirs, mine)) for theirs, mine in pairs], axis=0)
            seconds = lap.seconds / len(lap.answers)
            speed = f"{seconds:.2f}", f"{seconds / each:.1f}"
            yield (
                "",
                f"{name}, {kind}",
                *speed,
                *(f"{gap:.0e}" for gap in gaps),
                f"{lap.megabytes:.0f}",
            )


def _gap(theirs, ours):
    return np.abs(theirs - ours).max() / np.abs(ours).max()


def ablation():
    """Five livers. Each solver has its cheapest setting with every volume within 1%."""
    tissues = [
        {n: TISSUE[n].default + z * sd for (n, sd), z in zip(LIVER_SD.items(), scores, strict=True)}
        for scores in LIVERS
    ]
    exact = np.array(race("sutura_models:ablations", tissues, refinement=3).answers)
    needle = Needle(**{name: parameter.default for name, parameter in NEEDLE.items()})
    blocks = {refinement: mesh_block(needle, refinement) for refinement in (0.5, 0.75, 1, 1.5)}
    settings = sorted(
        itertools.product(blocks, (20, 12, 6, 4, 3, 2, 1, 0.5)),
        key=lambda setting: len(blocks[setting[0]].points) / setting[1],
    )

    def scripts(tuned):
        for refinement, step in settings:
            mesh = {
                key: value for key, value in vars(blocks[refinement]).items() if key != "heated"
            }
            words = f"{len(mesh['points']):,} nodes, steps of {step} s"
            yield words, "ablation_dolfinx:sweep", mesh | {"step": step, "tuned": tuned}

    def cheapest(entries):
        for words, contender, options in entries:
            volumes = resolve_name(f"contenders.{contender}")(tissues, **options)
            if all(abs(v / true - 1) < 0.01 for v, true in zip(volumes, exact, strict=True)):
                return words, race(contender, tissues, **options)
        raise SystemExit(f"No setting of {contender} is accurate enough.")

    ours = ((f"`refinement = {r}`", "sutura_models:ablations", {"refinement": r}) for r in blocks)
    entries = {"Sutura": ours, "Script, plain": scripts(False), "Script, tuned": scripts(True)}
    laps = {name: cheapest(settings) for name, settings in entries.items()}
    rows, fastest = [], laps["Sutura"][1].seconds
    for name, (words, lap) in laps.items():
        speed = f"{lap.seconds / len(tissues):.2f}", f"{lap.seconds / fastest:.1f}"
        error = np.abs(lap.answers / exact - 1).max()
        rows.append([name, words, *speed, f"{error:.2%}", f"{lap.megabytes:.0f}"])
    print_table(["Solver", "Setting", "Seconds a run", "Ratio", "Largest error", "MB"], rows)


def surrogates():
    """All get the same runs, features and alignment of curves. Errors are on other runs."""
    header = ["Data", "Fitted by", "Seconds", "Ratio", "Mean error", "MB"]
    print_table(header, (row for case in _training_sets() for row in _surrogate_rows(*case)))


def _training_sets():
    """A name, a study, an output, the runs to use, their splits, and the variance for the peers."""
    for pattern in PATTERNS:
        study = sutura.run_study(paper_study(pattern), RESULTS / f"paper-{pattern}")
        roles = study.runs.role
        split = np.flatnonzero(roles == "design"), np.flatnonzero(roles == "validation")
        yield f"{pattern} `strain`", study, "strain", study.runs, [split], 0.9995
    study = sutura.run_study("thrombectomy-strain", RESULTS / "thrombectomy-strain")
    runs = study.runs.query("retrieved == 1")
    splits = list(KFold(5, shuffle=True, random_state=0).split(runs))
    for output in ("strain_curve", "hotspot_curve"):
        yield f"clot `{output}`", study, output, runs, splits, 0.99


def _surrogate_rows(title, study, output, runs, splits, variance):
    columns = {name: runs[name].to_numpy() for name in study.inputs}
    _, X, normalisation = study.surrogate.encode(columns, output)
    true = np.stack(runs[output])
    X, Y = (X - X.min(axis=0)) / np.ptp(X, axis=0), normalisation.apply(true)
    folds = [(X[train], Y[train], X[test]) for train, test in splits]
    tiny = [(X[:12], Y[:12], X[:1])]
    tested = np.concatenate([test for _, test in splits])
    fit = partial(race, "surrogates:predictions", folds, tiny)
    laps = {"Sutura": fit(library="Sutura", variance=None)}
    for name in ("Sutura", "scikit-learn", "SMT", "GPyTorch"):
        laps[f"{name}, {100 * variance:g}%"] = fit(library=name, variance=variance)
    ours = laps["Sutura"]
    for name, lap in laps.items():
        error = relative_error(normalisation[tested].undo(np.vstack(lap.answers)), true[tested])
        speed = f"{lap.seconds / len(folds):.2f}", f"{lap.seconds / ours.seconds:.1f}"
        yield title * (lap is ours), name, *speed, f"{error:.2%}", f"{lap.megabytes:.0f}"


def thrombectomy():
    """The forces in the default clot, beside the rate of a large matrix product."""
    laps = {
        "FFCx": race("clot_forces:ffcx", [1, 300], native=False),
        "FFCx, `-O3 -march=native -ffast-math`": race("clot_forces:ffcx", [1, 300], native=True),
        "Sutura": race("clot_forces:numba", [1, 10_000], tabulated=False),
        "Sutura, tabulated law": race("clot_forces:numba", [1, 3000], tabulated=True),
    }
    rates = {n: sum(cells for cells, _ in lap.answers) / lap.seconds for n, lap in laps.items()}
    exact, rows = laps["FFCx"].answers[0][1], []
    for name, lap in laps.items():
        gap = np.linalg.norm(lap.answers[0][1] - exact) / np.linalg.norm(exact)
        speed = f"{rates[name] / 1e6:.1f}", f"{rates[name] / rates['FFCx']:.1f}"
        rows.append([name, *speed, f"{gap:.0e}", f"{lap.megabytes:.0f}"])
    print_table(["Forces by", "Million cells a second", "Ratio", "Gap from FFCx", "MB"], rows)
    products = race("clot_forces:matrix_products", [3000, 3000])
    (each,) = race("clot_forces:operations_in_a_cell", []).answers
    peak, reached = sum(products.answers) / products.seconds, each * rates["Sutura"]
    print(f"\n{each} operations a cell make {reached / 1e9:.0f} GFLOP/s, of {peak / 1e9:.0f}.")


if __name__ == "__main__":
    run_parts(flap, ablation, surrogates, thrombectomy)
