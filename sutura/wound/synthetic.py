"""Invented wounds, with their true extent and volume, for examples, training and tests.

A wound is a hollow with a wavy elliptical outline, pressed into the skin along its normal. Places
in the skin's plane are complex numbers, whose real part runs along the wound.

| Kind   | Shape                                            |
|--------|--------------------------------------------------|
| crater | A rounded bowl                                   |
| gash   | Narrow, and curved along its length              |
| ulcer  | Steep walls and a flat floor                     |
| star   | A crater with three to five pronounced lobes     |
| punch  | Sheer walls, as a surgeon leaves them            |
| tear   | Ragged, with a floor in steps                    |
"""

from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.scan import EXAMPLE_FACE, read_scan
from sutura.geometry.scans.surface import TINY, Surface, unit

KINDS = ("crater", "gash", "ulcer", "star")


@dataclass(frozen=True)
class Variety:
    """How much wounds vary. A pair is the range of a uniform draw.

    Attributes:
        depth, half_length: In mm.
        steepest: Degrees by which the skin under a wound may turn from the site's normal.
        slant: The standard deviation, in radians, of the way that it is pressed.
        evenness: 1 draws sites evenly by area. Less favours small triangles, and so eyes and lips.
        fewest_points: That a wound moves, so that a coarse mesh still shows it.
    """

    depth: tuple[float, float] = (2, 8)
    half_length: tuple[float, float] = (7, 20)
    steepest: float = 60
    slant: float = 0
    evenness: float = 1
    fewest_points: int = 5


ORDINARY = Variety()
"""Wounds away from eyelids, nostrils and lips."""

WIDE = Variety(
    depth=(1.5, 9), half_length=(3.5, 26), steepest=180, slant=0.2, evenness=0.45, fewest_points=2
)
"""Wounds of all sizes, wherever a scanner could see them."""

# Where a wound may lie
_TRIES_PER_WOUND = 60
_BOUNDARY_CLEARANCE = 3  # mm from the edge of the surface
_WOUND_CLEARANCE = 8  # mm from another wound
_LEAST_EXPOSURE = 0.5  # The skin's area as seen along the normal, over its whole area
_NORMAL_RADIUS = 10  # mm round a site, over which its normal is averaged
_REACH = 1.6  # Of the greatest half-length: the furthest from its site that a wound goes

# Its shape. Each pair is the range of a uniform draw.
_ASPECT = (0.55, 1)  # Width over length
_GASH_ASPECT = (0.25, 0.45)
_LEAST_HALF_WIDTH = 3.5  # mm
_GASH_BEND = (-0.35, 0.35)  # The sideways offset of its ends, in half-lengths
_WAVE_ORDERS = range(2, 7)  # The harmonics of the outline
_WAVINESS = 0.22  # The greatest amplitude of a harmonic, times its order
_STAR_LOBES = (3, 6)  # The upper end is excluded.
_STAR_AMPLITUDE = (0.2, 0.3)
_PHASE = (0, 7)  # Radians: a full turn, and a little more
_ULCER_EXPONENT = (4, 8)  # Of the radius in the bowl's profile, where other kinds have 2
_WALL_EXPONENT = (0.5, 1.1)  # Of the whole profile. The lower, the steeper its rim.
_FLOOR_TILT = (-0.3, 0.3)  # The relative change of depth from the middle to one end
_RIPPLE_COUNT = 6
_RIPPLE_WAVENUMBER = 0.4  # Per mm: the standard deviation of each component
_RIPPLE_AMPLITUDE = (0, 0.06)  # Of the depth
_PUNCH_SIZE = (0.55, 1)  # Of the half-length that was drawn
_PUNCH_WALL = (-1.5, 2)  # mm across. A negative draw gives a sheer wall.
_FLAT_FLOOR_CHANCE = 0.25  # That a punch's floor is flat, and does not follow the skin
_TEAR_RAGGEDNESS = (0.03, 0.15)  # Of the radius
_TEAR_STEPS = (1, 5)  # The upper end is excluded.


@dataclass(frozen=True)
class Wounded:
    """A surface with invented wounds.

    Attributes:
        regions, volumes: Of each wound: the points that it moved, and what it took away in mm³.
    """

    surface: Surface
    regions: list[Array]
    volumes: list[float]

    @property
    def labels(self) -> Array:
        """Whether each triangle is part of a wound."""
        return self.surface.touching(self.surface.union(self.regions))


def example_face() -> Surface:
    """The face of MakeHuman's base mesh (CC0), smoothed and cut from the body: nobody's scan."""
    return read_scan(EXAMPLE_FACE).surface


def wounded(
    healthy: Surface,
    rng: np.random.Generator,
    count: int = 1,
    kinds: tuple[str, ...] = KINDS,
    variety: Variety = ORDINARY,
    spared: Array | None = None,
) -> Wounded:
    """Up to `count` wounds at random sites, outside any region that is `spared`."""
    points = healthy.points.copy()
    regions: list[Array] = []
    volumes: list[float] = []
    forbidden = healthy.boundary
    if forbidden.any():
        forbidden = healthy.grown(forbidden, distance=_BOUNDARY_CLEARANCE)
    if spared is not None:
        forbidden = forbidden | spared

    chances = healthy.masses**variety.evenness
    for site in rng.choice(len(points), _TRIES_PER_WOUND * count, p=chances / chances.sum()):
        depths, normal = _hollow_at(healthy, site, kinds, variety, rng)
        region = depths > 0
        if region.sum() < variety.fewest_points or forbidden[region].any():
            continue
        cosines = healthy.normals[region] @ normal
        if cosines.min() < np.cos(np.radians(variety.steepest)):
            continue
        if np.average(cosines, weights=healthy.masses[region]) < _LEAST_EXPOSURE:
            continue

        points[region] -= depths[region, None] * normal
        # Each triangle sweeps a prism, whose height is its corners' mean depth.
        prism_bases = healthy.area_vectors @ normal
        volumes.append(float(prism_bases @ depths[healthy.triangles].mean(axis=1)))
        regions.append(region)
        if len(regions) == count:
            break
        forbidden = forbidden | healthy.grown(region, distance=_WOUND_CLEARANCE, rings=2)
    return Wounded(healthy.moved(points), regions, volumes)


def _hollow_at(
    healthy: Surface, site: int, kinds: tuple[str, ...], variety: Variety, rng: np.random.Generator
) -> tuple[Array, Array]:
    """A random wound round one point: its depth at every point, and the way out of it."""
    offsets = healthy.points - healthy.points[site]
    distances = np.linalg.norm(offsets, axis=1)
    normal = unit(np.where(distances < _NORMAL_RADIUS, healthy.masses, 0) @ healthy.normals)
    if variety.slant:
        normal = unit(normal + rng.normal(0, variety.slant, 3))
    along = unit(np.cross(normal, rng.normal(size=3)))
    across = np.cross(normal, along)

    near = distances < _REACH * variety.half_length[1]
    places = offsets[near] @ (along + 1j * across)
    kind = rng.choice(kinds)
    depths = np.zeros(len(offsets))
    if kind == "punch":
        depths[near] = _punch_depths(places, offsets[near] @ normal, variety, rng)
    elif kind == "tear":
        depths[near] = _tear_depths(places, variety, rng)
    else:
        depths[near] = _depths(places, kind, variety, rng)

    # The outline may also fall on other skin above or below, such as the far side of the nose.
    for piece in healthy.pieces(depths > 0):
        if site not in piece:
            depths[piece] = 0
    return depths, normal


def _depths(places: Array, kind: str, variety: Variety, rng: np.random.Generator) -> Array:
    """The depth in mm of a random wound of one kind, at places in the skin's plane."""
    in_disc = _to_unit_disc(places, kind, variety, rng)
    radii = np.abs(in_disc) / _outline(np.angle(in_disc), kind, rng)  # 1 on the outline

    exponent = rng.uniform(*_ULCER_EXPONENT) if kind == "ulcer" else 2
    bowl = np.maximum(1 - radii**exponent, 0) ** rng.uniform(*_WALL_EXPONENT)
    tilt = 1 + rng.uniform(*_FLOOR_TILT) * in_disc.real.clip(-1, 1)
    ripples = _ripples(places, rng)
    depth = rng.uniform(*variety.depth)
    roughness = 1 + rng.uniform(*_RIPPLE_AMPLITUDE) * ripples
    return depth * (bowl * tilt) * roughness


def _punch_depths(
    places: Array, heights: Array, variety: Variety, rng: np.random.Generator
) -> Array:
    """The depths of a round or oval punch, whose floor either follows the skin or is flat.

    Args:
        heights: Of the skin over the plane, in mm.
    """
    half_length = rng.uniform(*variety.half_length) * rng.uniform(*_PUNCH_SIZE)
    half_length = max(half_length, _LEAST_HALF_WIDTH)
    aspect = rng.choice([1, rng.uniform(*_ASPECT)])
    inside_wall = half_length - np.abs(places.real + 1j * places.imag / aspect)
    wall = max(rng.uniform(*_PUNCH_WALL), TINY)

    depths = np.full(len(places), rng.uniform(*variety.depth))
    if rng.random() < _FLAT_FLOOR_CHANCE:
        depths = np.maximum(depths + heights, variety.depth[0])
    return depths * np.clip(inside_wall, 0, wall) / wall


def _tear_depths(places: Array, variety: Variety, rng: np.random.Generator) -> Array:
    """The depths of a ragged wound, whose floor falls in steps."""
    in_disc = _to_unit_disc(places, str(rng.choice(["gash", "crater"])), variety, rng)
    radii = np.abs(in_disc) / _outline(np.angle(in_disc), "tear", rng)
    ragged = radii * (1 + rng.uniform(*_TEAR_RAGGEDNESS) * _ripples(places, rng).clip(-2, 2))
    steps = rng.integers(*_TEAR_STEPS)
    return rng.uniform(*variety.depth) * np.ceil(steps * (1 - ragged).clip(0, 1)) / steps


def _to_unit_disc(places: Array, kind: str, variety: Variety, rng: np.random.Generator) -> Array:
    """The places, mapped so that a random ellipse becomes the unit disc. A gash's is bent."""
    half_length = rng.uniform(*variety.half_length)
    if kind == "gash":
        aspect = rng.uniform(*_GASH_ASPECT)
        bend = rng.uniform(*_GASH_BEND) * half_length
    else:
        aspect = rng.uniform(*_ASPECT)
        bend = 0
    half_width = max(half_length * aspect, _LEAST_HALF_WIDTH)
    along = places.real / half_length
    return along + 1j * (places.imag - bend * along**2) / half_width


def _outline(angles: Array, kind: str, rng: np.random.Generator) -> Array:
    """The radius of a random wavy outline at each angle: 1, plus a few harmonics."""
    amplitudes = {order: rng.uniform(0, _WAVINESS / order) for order in _WAVE_ORDERS}
    if kind == "star":
        lobes = int(rng.integers(*_STAR_LOBES))
        amplitudes[lobes] = rng.uniform(*_STAR_AMPLITUDE)
    waves = np.zeros(len(angles))
    for order, amplitude in amplitudes.items():
        waves += amplitude * np.cos(order * angles + rng.uniform(*_PHASE))
    return 1 + waves


def _ripples(places: Array, rng: np.random.Generator) -> Array:
    """A sum of random plane waves, each of amplitude 1."""
    ripples = np.zeros(len(places))
    for _ in range(_RIPPLE_COUNT):
        wave_vector = complex(*rng.normal(0, _RIPPLE_WAVENUMBER, 2))
        ripples += np.cos((places * wave_vector).real + rng.uniform(*_PHASE))
    return ripples
