"""What scanners and meshing programs do to a healthy shape, each drawn at random.

Among the constants, a pair is the range of a draw.
"""

import igl
import numpy as np
import trimesh

from sutura.arrays import Array
from sutura.geometry.scans.cleaning import patched
from sutura.geometry.scans.remeshing import clustered, decimated, subdivided
from sutura.geometry.scans.scan import cleaned
from sutura.geometry.scans.surface import Surface, unit

_RAY_SPACING = (1.0, 6.5)  # mm
_RAY_ASPECT = (0.7, 1.4)  # The spacing along one side of the grid, over that along the other
_VIEW_SCATTER = 0.35  # Of the line of sight about the skin's mean normal, in radians
_TURNTABLE_CHANCE = 0.4  # That the rays meet on an axis, and are not parallel
_TURNTABLE_RADIUS = (60, 100)  # mm from the skin to that axis
_STANDOFF = 90  # mm from the skin to where a ray starts
_LONGEST_BRIDGE = (3, 12)  # Spacings. The scanner joins no points that are further apart.

_CAP_TILT = 0.25  # Of a cut, about the shape's long axis, in radians
_CAP_SAG = (-0.35, 0.15)  # Of its middle, outward, in radii
_FLAT_CAP_CHANCE = 0.4

_TRIANGLE_AREA = (1.5, 25)  # mm², on average, after decimation
_CLUSTER_PITCH = (1.2, 5)  # mm
_FEWEST_TRIANGLES = 300
_FINE_AREA = 1.2  # mm², down to which triangles are divided
_MOST_FINE_TRIANGLES = 60_000

_NOISE = (0.02, 0.7)  # mm: the standard deviation
_MOST_NOISE = 0.3  # Of a triangle's side
_RIPPLE_HEIGHT = (0.02, 0.3)  # mm: the standard deviation
_RIPPLE_LENGTH = (4, 16)  # mm
_WAVES = 24  # In a random field
_HOLE_RADIUS = (1.5, 12)  # mm
_MOST_HOLES = 4

_CLUSTERING_CHANCE = 0.3  # That a surface is thinned on a grid, and not by decimation
_ROUNDING_CHANCE = 0.5  # That dividing its triangles rounds its facets
_RIPPLE_CHANCE = 0.4
_NOISE_CHANCE = 0.7
_ALONG_NORMALS_CHANCE = 0.6  # That the noise is along the normals, and not in any direction
_FACING_STRIDE = 20  # One triangle in so many shows which way a surface faces.


def log_uniform(limits: tuple[float, float], rng: np.random.Generator) -> float:
    return float(np.exp(rng.uniform(*np.log(limits))))


def random_field(points: Array, wavelength: float, rng: np.random.Generator) -> Array:
    """A smooth random function of place, with a standard deviation of 1."""
    wave_vectors = rng.normal(0, 2 * np.pi / wavelength / np.sqrt(3), (3, _WAVES))
    phases = points @ wave_vectors + rng.uniform(0, 2 * np.pi, _WAVES)
    return np.cos(phases.astype(np.float32)).sum(axis=1) * np.sqrt(2 / _WAVES)


def range_scanned(shape: Surface, site: int, radius: float, rng: np.random.Generator) -> Surface:
    """What a grid of rays sees of a shape within a radius of one point. It bridges what is hid."""
    centre = shape.points[site]
    near = np.linalg.norm(shape.points - centre, axis=1) < radius
    outward = unit(unit((shape.masses * near) @ shape.normals) + rng.normal(0, _VIEW_SCATTER, 3))
    across = unit(np.cross(outward, rng.normal(size=3)))
    up = np.cross(outward, across)

    spacing = log_uniform(_RAY_SPACING, rng)
    x, y = np.meshgrid(
        np.arange(-radius, radius, spacing * rng.uniform(*_RAY_ASPECT)),
        np.arange(-radius, radius, spacing),
    )
    index = np.arange(x.size).reshape(x.shape)
    x, y = x.reshape(-1, 1), y.reshape(-1, 1)
    if rng.random() < _TURNTABLE_CHANCE:
        to_axis = rng.uniform(*_TURNTABLE_RADIUS)
        backward = np.cos(x / to_axis) * outward + np.sin(x / to_axis) * across
        origins = centre - to_axis * outward + y * up + (to_axis + _STANDOFF) * backward
    else:
        backward = np.tile(outward, (len(x), 1))
        origins = centre + x * across + y * up + _STANDOFF * backward

    tree = igl.AABB()
    tree.init(shape.points, shape.triangles)
    hit, depths, _ = tree.intersect_ray_first(shape.points, shape.triangles, origins, -backward)
    seen = (hit >= 0) & ((shape.area_vectors[hit] * backward).sum(axis=1) > 0)
    points = origins - np.where(seen, depths, 0)[:, None] * backward

    a, b, c, d = index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]
    triangles = np.stack([[a, b, c], [a, c, d]], axis=1).reshape(3, -1).T
    grid = Surface(points, triangles)
    longest = np.linalg.norm(grid.vectors_along(grid.sides), axis=1).reshape(-1, 3).max(axis=1)
    joined = seen[triangles].all(axis=1) & (longest < spacing * rng.uniform(*_LONGEST_BRIDGE))
    return tidied(grid.part(joined)[0])


def tidied(surface: Surface) -> Surface:
    """As a scan is when it has been read, but facing the way that it did."""
    clean = cleaned(surface).surface
    some = slice(None, None, _FACING_STRIDE)
    nearest = surface.nearest_triangles(clean.centres[some])
    if (surface.area_vectors[nearest] * unit(clean.area_vectors[some])).sum() < 0:
        return Surface(clean.points, clean.triangles[:, ::-1])
    return clean


def capped(shape: Surface, rng: np.random.Generator) -> tuple[Surface, Array]:
    """The shape cut across, as at the neck, and closed by fans. Also a point on the cut."""
    _, axes = np.linalg.eigh(np.cov(shape.points.T, aweights=shape.masses))
    outward = unit(rng.choice([-1, 1]) * axes[:, -1] + rng.normal(0, _CAP_TILT, 3))
    heights = shape.points @ outward
    level = np.quantile(heights, 0.5) + rng.uniform(0.3, 1) * (heights.max() - np.median(heights))
    kept, _ = shape.part(heights[shape.triangles].min(axis=1) < level)
    excess = np.maximum(kept.points @ outward - level, 0)
    cut = kept.moved(kept.points - np.outer(excess, outward))

    closed = patched(cut, longest=np.inf)
    points = closed.points.copy()
    if rng.random() > _FLAT_CAP_CHANCE:
        for hub in range(len(cut.points), len(points)):
            radius = closed.graph[[hub]].data.mean()
            points[hub] += rng.uniform(*_CAP_SAG) * radius * closed.normals[hub]
    return closed.moved(points), points[(points @ outward).argmax()]


def thinned(surface: Surface, rng: np.random.Generator) -> Surface:
    """The surface on fewer triangles: large where it is flat, or else all of a size."""
    if rng.random() < _CLUSTERING_CHANCE:
        return tidied(clustered(surface, log_uniform(_CLUSTER_PITCH, rng)))
    wanted = max(int(surface.areas.sum() / log_uniform(_TRIANGLE_AREA, rng)), _FEWEST_TRIANGLES)
    if wanted >= len(surface.triangles):
        return surface
    return tidied(decimated(surface, wanted))


def refined(surface: Surface, rng: np.random.Generator) -> Surface:
    """The surface on small triangles, which either round its facets or keep them."""
    rounding = rng.random() < _ROUNDING_CHANCE and not _pinched(surface)
    while surface.areas.mean() > _FINE_AREA and 4 * len(surface.triangles) < _MOST_FINE_TRIANGLES:
        if rounding:
            surface = subdivided(surface)
        else:
            surface = Surface(*trimesh.remesh.subdivide(surface.points, surface.triangles))
    return surface


def _pinched(surface: Surface) -> bool:
    """Whether the boundary touches itself at a point, which Loop's scheme cannot subdivide."""
    return bool((np.bincount(surface.open_sides.ravel(), minlength=1) > 2).any())


def with_holes(surface: Surface, rng: np.random.Generator) -> Surface:
    """The surface with a few holes, patched as they are when a scan is read."""
    kept = np.ones(len(surface.triangles), dtype=bool)
    for centre in rng.choice(surface.centres, rng.integers(1, _MOST_HOLES + 1)):
        kept &= np.linalg.norm(surface.centres - centre, axis=1) > log_uniform(_HOLE_RADIUS, rng)
    return tidied(surface.part(kept)[0])


def with_noise(surface: Surface, rng: np.random.Generator) -> Surface:
    """The surface with ripples, and noise that is along its normals or in any direction."""
    points = surface.points
    if rng.random() < _RIPPLE_CHANCE:
        ripples = random_field(points, log_uniform(_RIPPLE_LENGTH, rng), rng)
        points = points + log_uniform(_RIPPLE_HEIGHT, rng) * ripples[:, None] * surface.normals
    if rng.random() < _NOISE_CHANCE:
        side = np.sqrt(2 * surface.areas.mean())
        sd = min(log_uniform(_NOISE, rng), _MOST_NOISE * side)
        if rng.random() < _ALONG_NORMALS_CHANCE:
            points = points + rng.normal(0, sd, (len(points), 1)) * surface.normals
        else:
            points = points + rng.normal(0, sd, points.shape)
    return surface.moved(points)
