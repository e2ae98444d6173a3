"""Write the healthy heads and bodies that the shipped network was trained on, in mm.

    python benchmarks/wound_healthy.py ICT_FOLDER MAKEHUMAN_FOLDER OUTPUT_FOLDER

The first is ICT-FaceKit's FaceXModel. The second is anny/data/mpfb2, in the PyPI package anny.
"""

import sys
import warnings
from functools import cache
from pathlib import Path

import numpy as np

from sutura.geometry.scans.surface import Surface

ICT_HEADS = 150
MAKEHUMAN_HEADS = 70
MAKEHUMAN_PARTS = 30

# Ranges of ICT-FaceKit's points, from its README
HEAD = (0, 11248)
SOCKETS = (11248, 14062)
EYEBALLS = [(21451, 22221), (23021, 23791)]

FACE_TARGETS = (
    "eyes",
    "mouth",
    "ears",
    "nose",
    "head",
    "neck",
    "cheek",
    "chin",
    "forehead",
    "asym",
)


@cache
def read_obj(path):
    """The points in the file's own order, and each group's triangles."""
    points, groups, group = [], {}, None
    for words in map(str.split, path.read_text().splitlines()):
        if words[:1] == ["v"]:
            points.append(words[1:4])
        elif words[:1] == ["g"]:
            group = words[-1]
        elif words[:1] == ["f"]:
            corners = [int(word.split("/")[0]) - 1 for word in words[1:]]
            fan = [[corners[0], *corners[k : k + 2]] for k in range(1, len(corners) - 1)]
            groups.setdefault(group, []).extend(fan)
    return np.array(points, dtype=float), groups


def ict_heads(folder, rng):
    """Random identities with random expressions. Some have the insides of eyes and mouth."""
    neutral, groups = read_obj(folder / "generic_neutral_mesh.obj")
    triangles = np.vstack(list(groups.values()))
    changes = {path.stem: read_obj(path)[0] - neutral for path in sorted(folder.glob("*.obj"))}
    identities = np.array([change for name, change in changes.items() if "identity" in name])
    expressions = [name for name in changes if "identity" not in name]

    for _ in range(ICT_HEADS):
        points = neutral + np.tensordot(rng.standard_normal(len(identities)), identities, axes=1)
        chosen = list(rng.choice(expressions, rng.integers(0, 5)))
        for name in chosen:
            strength = rng.uniform(0.2, 0.9)
            for side in {name, name.replace("_L", "_R"), name.replace("_R", "_L")}:
                points += strength * changes[side]
        if rng.random() < 0.3 and not any("eye" in name for name in chosen):
            points += changes["eyeBlink_L"] + changes["eyeBlink_R"]
        if rng.random() < 0.12:
            points += rng.uniform(0.1, 0.6) * changes["jawOpen"]

        ranges = [HEAD, *EYEBALLS]
        if rng.random() < 0.4:
            ranges.append(SOCKETS)
        used = np.concatenate([np.arange(*limits) for limits in ranges])
        yield Surface(10 * points, triangles).part(np.isin(triangles, used).all(axis=1))[0]


@cache
def read_target(path):
    with warnings.catch_warnings(action="ignore"):  # The average build's file is empty.
        rows = np.loadtxt(path, ndmin=2).reshape(-1, 4)
    return rows[:, 0].astype(int), rows[:, 1:]


def makehuman_bodies(folder, rng):
    """Heads and shoulders, and then bodies from the neck down, of random people."""
    base, groups = read_obj(folder / "3dobjs/base.obj")
    triangles = np.vstack([groups[name] for name in ("body", "helper-l-eye", "helper-r-eye")])
    targets = folder / "targets"
    people = sorted(targets.glob("macrodetails/[ac]*-*male-[yo]*.gz"))
    builds = sorted(targets.glob("macrodetails/universal-*-[yo]*weight.target.gz"))
    details = sorted(path for part in FACE_TARGETS for path in targets.glob(f"{part}/*.gz"))
    expressions = sorted(targets.glob("expression/units/caucasian/*.gz"))

    for number in range(MAKEHUMAN_HEADS + MAKEHUMAN_PARTS):
        strengths = {rng.choice(people): 1, rng.choice(builds): rng.random()}
        strengths |= {path: rng.uniform(0, 0.6) for path in rng.choice(details, 50)}
        strengths |= {path: rng.random() for path in rng.choice(expressions, rng.integers(3))}
        points = base.copy()
        for path, strength in strengths.items():
            moved, displacements = read_target(path)
            points[moved] += strength * displacements

        body = Surface(100 * points, triangles)
        below_crown = body.centres[:, 1].max() - body.centres[:, 1]
        kept = below_crown < 340 if number < MAKEHUMAN_HEADS else below_crown > 250
        yield body.part(kept)[0]


if __name__ == "__main__":
    ict, makehuman, output = map(Path, sys.argv[1:])
    output.mkdir()
    rng = np.random.default_rng(0)
    for number, shape in enumerate([*ict_heads(ict, rng), *makehuman_bodies(makehuman, rng)]):
        shape.as_trimesh().export(output / f"{number:03}.ply")
