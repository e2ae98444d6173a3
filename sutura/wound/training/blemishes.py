"""What real people have and shape models lack, and which is no wound: furrows, hair and clothes.

Among the constants, a pair is the range of a draw.
"""

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, unit
from sutura.wound.training.scanners import log_uniform, random_field

_NORMAL_BLUR = 4  # mm
_BLEMISH_COUNT = (0, 16)
_SWELLING_CHANCE = 0.5  # That a blemish is a swelling or a dip, and not a furrow
_SWELLING_RADIUS = (4, 25)  # mm
_SWELLING_HEIGHT = 0.08  # Its standard deviation, over the radius
_FURROW_HALF_LENGTH = (12, 40)  # mm
_FURROW_DEPTH = (0.3, 2)  # mm
_FURROW_HALF_WIDTH = (0.8, 3.5)  # mm

_COVER_WAVELENGTH = (120, 300)  # mm, of the field that says where hair or cloth lies
_COVERED_SHARE = (0.15, 0.8)
_HEM_WIDTH = (0.02, 0.4)  # In standard deviations of that field
_COVER_THICKNESS = (0, 5)  # mm
_LUMP_WAVELENGTH = (10, 60)  # mm
_LUMP_HEIGHT = (0.025, 0.11)  # Of the wavelength: the standard deviation
_STRAND_STRETCH = (1, 6)  # How much longer than wide the lumps are
_OCTAVES = 3


def aged(surface: Surface, rng: np.random.Generator) -> Surface:
    """The surface with swellings, dips and furrows."""
    normals = surface.smoothed(surface.normals, _NORMAL_BLUR)
    heights = np.zeros(len(surface.points))
    count = rng.integers(*_BLEMISH_COUNT)
    for site in rng.choice(len(heights), count, p=surface.masses / surface.masses.sum()):
        offsets = surface.points - surface.points[site]
        if rng.random() < _SWELLING_CHANCE:
            heights += _swelling(offsets, rng)
        else:
            heights -= _furrow(offsets, normals[site], rng)
    return surface.moved(surface.points + heights[:, None] * normals)


def _swelling(offsets: Array, rng: np.random.Generator) -> Array:
    """The height of a random Gaussian bump at offsets from its middle. A negative one is a dip."""
    radius = rng.uniform(*_SWELLING_RADIUS)
    height = rng.normal(0, _SWELLING_HEIGHT * radius)
    return height * np.exp(-(offsets**2).sum(axis=1) / radius**2)


def _furrow(offsets: Array, normal: Array, rng: np.random.Generator) -> Array:
    """The depth of a random long, narrow Gaussian groove, at offsets from its middle."""
    across = unit(np.cross(normal, rng.normal(size=3)))
    half_length = rng.uniform(*_FURROW_HALF_LENGTH)
    depth = rng.uniform(*_FURROW_DEPTH)
    half_width = rng.uniform(*_FURROW_HALF_WIDTH)
    lengthwise = (offsets**2).sum(axis=1) / half_length**2
    crosswise = (offsets @ across / half_width) ** 2
    return depth * np.exp(-lengthwise - crosswise)


def covered(surface: Surface, rng: np.random.Generator) -> tuple[Surface, Array]:
    """The surface with part of it under hair or cloth, and that region."""
    field = random_field(surface.points, rng.uniform(*_COVER_WAVELENGTH), rng)
    hem = np.quantile(field, 1 - rng.uniform(*_COVERED_SHARE))
    cover = np.clip((field - hem) / rng.uniform(*_HEM_WIDTH), 0, 1)
    heights = rng.uniform(*_COVER_THICKNESS) + _lumps(surface.points, rng)

    normals = surface.smoothed(surface.normals, _NORMAL_BLUR)
    if rng.random() < 0.5:  # Locks and collars overhang.
        normals = normals + rng.normal(0, 0.4, 3)
    return surface.moved(surface.points + (cover * heights)[:, None] * normals), cover > 0


def _lumps(points: Array, rng: np.random.Generator) -> Array:
    """Heights in mm like those of curls, locks or folds: round, or with sharp valleys or ridges."""
    along = unit(rng.normal(size=3))
    stretch = log_uniform(_STRAND_STRETCH, rng)
    squeezed = points - (1 - 1 / stretch) * np.outer(points @ along, along)
    wavelength = log_uniform(_LUMP_WAVELENGTH, rng)
    height = wavelength * log_uniform(_LUMP_HEIGHT, rng)
    falloff = rng.uniform(0.2, 0.6)

    heights = np.zeros(len(points))
    for octave in range(_OCTAVES):
        waves = random_field(squeezed, wavelength / 2**octave, rng)
        shapes = [waves, waves, 1.5 * np.abs(waves), -1.5 * np.abs(waves), waves.clip(min=0) ** 2]
        heights += height * falloff**octave * shapes[rng.integers(len(shapes))]
    patchiness = np.exp(0.4 * random_field(points, 3 * wavelength, rng))
    return patchiness * (heights - np.median(heights))
