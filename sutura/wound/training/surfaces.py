"""Invented scans to train on, varied as people, scanners and meshing programs vary them.

Part of a healthy shape is scanned, aged, perhaps covered, wounded, meshed again, and given noise.
Among the constants, a pair is the range of a uniform draw, and a dict gives each option's chance.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.surface import Surface
from sutura.io.frames import millimetres_in
from sutura.io.surfaces import read_surface
from sutura.wound.shape_model import ShapeModel
from sutura.wound.synthetic import WIDE, example_face, wounded
from sutura.wound.training import scanners
from sutura.wound.training.blemishes import aged, covered

TRAINED_KINDS = ("crater", "gash", "ulcer", "punch", "punch", "tear")  # Stars are kept to test on.

_SOURCES = {"own": 0.86, "model": 0.08, "face": 0.03, "limb": 0.03}  # Of those that there are
_LIMB_SEMI_AXES = ((25, 40, 70), (60, 90, 130))  # mm
_STRETCH = (0.9, 1.1)  # Along each axis
_SIZE = (0.85, 1.15)
_VIEW_RADIUS = (45, 90)  # mm
_EVENNESS = 0.15  # 1 would centre views evenly by area, and 0 evenly by point.
_CAPTURES = {"range": 0.33, "whole": 0.6, "capped": 0.07}
_SOFTENING_LENGTH = (0.5, 2.5)  # mm
_BLUR_LENGTH = (0.2, 0.9)  # mm, by which a scanner rounds a wound's edge
_WOUND_COUNTS = {0: 0.15, 1: 0.15, 3: 0.25, 7: 0.45}
_LEAST_AREA = 2500  # mm²
_TRIES = 20

_CHANCES = {
    "softened": 0.35,
    "thinned first": 0.25,
    "refined": 0.6,
    "covered": 0.3,
    "blurred": 0.35,
    "thinned last": 0.35,
    "holed": 0.15,
}


@dataclass(frozen=True)
class HealthyShapes:
    """What is wounded, besides the example face and an ellipsoid.

    Attributes:
        files: Of healthy heads, limbs or bodies, in `units`.
    """

    model: ShapeModel | None = None
    files: Sequence[Path] = ()
    units: str | None = None

    def draw(self, rng: np.random.Generator) -> Surface:
        absent = {"own": not self.files, "model": self.model is None}
        source = _choice({name: p for name, p in _SOURCES.items() if not absent.get(name)}, rng)
        if source == "own":
            file = read_surface(self.files[int(rng.integers(len(self.files)))])
            scale = millimetres_in(self.units) if self.units else (file.unit or 1.0)
            return Surface(scale * file.points, file.triangles)
        if source == "model" and self.model is not None:
            return self.model.draw(rng)
        if source == "limb":
            ball = trimesh.creation.icosphere(subdivisions=5)
            return Surface(ball.vertices * rng.uniform(*_LIMB_SEMI_AXES), np.array(ball.faces))
        return example_face()


def training_surface(seed: int, shapes: HealthyShapes) -> tuple[Surface, Array]:
    """A surface, and its wounded region. Each seed gives another."""
    rng = np.random.default_rng([seed, 1])
    for _ in range(_TRIES):
        with suppress(InputError):  # A view may miss the shape.
            healthy = _captured(shapes.draw(rng), rng)
            if healthy.areas.sum() > _LEAST_AREA:
                return _wounded_scan(healthy, rng)
    raise InputError("the healthy scans are too small to train on. Are they in mm?")


def _captured(shape: Surface, rng: np.random.Generator) -> Surface:
    """Part of a shape, most often round its finer features, as one kind of scanner sees it."""
    shape = shape.moved(shape.points * rng.uniform(*_STRETCH, size=3) * rng.uniform(*_SIZE))
    radius = rng.uniform(*_VIEW_RADIUS)
    chances = shape.masses**_EVENNESS
    site = rng.choice(len(chances), p=chances / chances.sum())
    centre = shape.points[site]

    capture = _choice(_CAPTURES, rng)
    if capture == "range":
        return scanners.range_scanned(shape, site, radius, rng)
    shape = scanners.tidied(shape)
    if capture == "capped":
        shape, centre = scanners.capped(shape, rng)
        radius = 1.5 * radius
    in_view = np.linalg.norm(shape.centres - centre, axis=1) < radius
    return scanners.tidied(shape.part(in_view)[0])


def _wounded_scan(surface: Surface, rng: np.random.Generator) -> tuple[Surface, Array]:
    steps = {step for step, chance in _CHANCES.items() if rng.random() < chance}
    if "softened" in steps:
        surface = surface.moved(surface.smoothed(surface.points, rng.uniform(*_SOFTENING_LENGTH)))
    surface = aged(surface, rng)
    if "thinned first" in steps:
        surface = scanners.thinned(surface, rng)
    if steps & {"refined", "covered"}:
        surface = scanners.refined(surface, rng)
    hidden = None
    if "covered" in steps:
        surface, hidden = covered(surface, rng)

    case = wounded(surface, rng, int(_choice(_WOUND_COUNTS, rng)), TRAINED_KINDS, WIDE, hidden)
    surface = case.surface
    if steps >= {"refined", "blurred"}:
        surface = surface.moved(surface.smoothed(surface.points, rng.uniform(*_BLUR_LENGTH)))
    if steps >= {"refined", "thinned last"}:
        surface = scanners.thinned(surface, rng)
    if "holed" in steps:
        surface = scanners.with_holes(surface, rng)

    _, nearest = case.surface.point_tree.query(surface.points)
    return scanners.with_noise(surface, rng), case.surface.union(case.regions)[nearest]


def _choice(weights: Mapping[Any, float], rng: np.random.Generator) -> Any:
    chances = np.array(list(weights.values()))
    return rng.choice(list(weights), p=chances / chances.sum())
