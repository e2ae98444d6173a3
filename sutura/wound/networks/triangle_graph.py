"""The two-stream network's input: a graph whose nodes are a surface's triangles.

Each triangle has twelve features for each of the network's two streams. There are two kinds:

| Kind    | `places`                           | `directions`                                 |
|---------|------------------------------------|----------------------------------------------|
| "paper" | Coordinates of corners and centre  | Normals at the same four points              |
| "local" | Corners' heights, at four scales   | Slopes, creases, kinks, size and boundary    |

No pose changes the local kind. Its scale factors only bring each feature near 1, but trained
weights depend on every one of them.
"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.scans.remeshing import decimated
from sutura.geometry.scans.scan import cleaned
from sutura.geometry.scans.surface import Surface, unit

FEATURE_COUNT = 12
"""For each triangle, in each stream."""

INPUTS = ("local", "paper")

_TRAINING_AREA = 3.0  # mm²: the mean triangle that the network reads
_FEWEST_TRIANGLES = 1500  # That a scan is simplified to
_TOLERATED_EXCESS = 1.5  # A scan with up to so many times the wanted triangles is left as it is.

_COORDINATE_SCALE = 100  # mm
_SMOOTHING_LENGTHS = (1.2, 2.5, 5.0, 10.0)  # mm
_HEIGHT_GAIN = 4  # Per smoothing length
_CREASE_GAIN = 4  # Per radian
_KINK_GAIN = 8  # Per mm
_AREA_OFFSET = 0.05  # mm², which bounds the logarithm of a sliver's area
_BOUNDARY_BLUR = 3  # mm
_LEAST_STIFFNESS = 1e-12  # So that a point with only degenerate triangles can be divided by

_NEIGHBOUR_COUNT = 8  # In each layer
_RING_RADII = (3.5, 9.0)  # mm, of the second and third layers' neighbours
_LARGE_TRIANGLE = 5  # mm, as the root of its area. A larger one widens its rings in proportion.


@dataclass(frozen=True)
class Graph:
    """A surface as the network reads it, with a row for each triangle.

    Attributes:
        places, directions: The features of each of the network's two streams.
        neighbours: Layers × triangles × neighbours. The first layer has the nearest triangles,
            and the others have those on two rings further out.
    """

    places: Array
    directions: Array
    neighbours: Array
    areas: Array


def simplified(scan: Surface) -> Surface:
    """The scan at the resolution that the network knows. One that is no finer is itself."""
    wanted = max(int(scan.areas.sum() / _TRAINING_AREA), _FEWEST_TRIANGLES)
    if len(scan.triangles) <= _TOLERATED_EXCESS * wanted:
        return scan
    return cleaned(decimated(scan, wanted)).surface


def graph_of(surface: Surface, inputs: str = "local") -> Graph:
    """A surface's graph, with features of the kind that `inputs` names."""
    places, directions = _local_features(surface) if inputs == "local" else _paper_features(surface)
    return Graph(
        places=places.astype(np.float32),
        directions=directions.astype(np.float32),
        neighbours=_neighbours(surface),
        areas=surface.areas,
    )


def _paper_features(surface: Surface) -> tuple[Array, Array]:
    """The coordinates, and the normals, of each triangle's three corners and its centre."""

    def at_four_points(of_points: Array, of_triangles: Array) -> Array:
        return np.concatenate([of_points[surface.triangles], of_triangles[:, None]], axis=1)

    coordinates = at_four_points(surface.points, surface.centres) - surface.centres.mean(axis=0)
    normals = at_four_points(surface.normals, unit(surface.area_vectors))
    return (
        coordinates.reshape(-1, FEATURE_COUNT) / _COORDINATE_SCALE,
        normals.reshape(-1, FEATURE_COUNT),
    )


def _local_features(surface: Surface) -> tuple[Array, Array]:
    """Each triangle's heights; and its slopes, creases, kinks, size and nearness to the edge."""
    heights, slopes = [], []
    for length in _SMOOTHING_LENGTHS:
        height, slope = _relief(surface, length)
        heights.append(_compressed(_HEIGHT_GAIN * height[surface.triangles] / length))
        slopes.append(slope)

    creases = _compressed(_CREASE_GAIN * _crease_angles(surface).reshape(-1, 3))
    kinks = _compressed(_KINK_GAIN * _kinks(surface)[surface.triangles])
    log_size = np.log(surface.areas + _AREA_OFFSET) / 2
    blurred_boundary = surface.smoothed(surface.boundary.astype(float), _BOUNDARY_BLUR)
    near_boundary = blurred_boundary[surface.triangles].max(axis=1)
    directions = [*slopes, *creases.T, *kinks.T, log_size, near_boundary]
    return np.hstack(heights), np.transpose(directions)


def _compressed(values: Array) -> Array:
    """A triangle's three values, sorted so that corner order is lost, and with outliers tamed."""
    return np.arcsinh(np.sort(values, axis=1))


def _relief(surface: Surface, length: float) -> tuple[Array, Array]:
    """Against a copy smoothed over a length: each point's height, and each triangle's slope.

    The slope is the distance between the two unit normals, which is about their angle.
    """
    smooth = surface.smoothed(np.hstack([surface.points, surface.normals]), length)
    smooth_points = smooth[:, :3]
    smooth_normals = unit(smooth[:, 3:])
    heights = ((surface.points - smooth_points) * smooth_normals).sum(axis=1)
    up = unit(smooth_normals[surface.triangles].sum(axis=1))
    return heights, np.linalg.norm(unit(surface.area_vectors) - up, axis=1)


def _crease_angles(surface: Surface) -> Array:
    """At each side, the signed angle between the normals of the two triangles that meet there."""
    normals = unit(surface.area_vectors)
    own = normals.repeat(3, axis=0)
    other = normals[surface.twins // 3]
    along = unit(surface.vectors_along(surface.sides))
    sines = (np.cross(own, other) * along).sum(axis=1)
    cosines = (own * other).sum(axis=1)
    return np.arctan2(sines, cosines)


def _kinks(surface: Surface) -> Array:
    """How far each point stands, in mm, above the place where it would bend the surface least.

    That is one Jacobi step on the biharmonic equation L M⁻¹ L x = 0.
    """
    L = surface.laplacian
    inverse_masses = 1 / surface.masses
    residuals = L @ (inverse_masses[:, None] * (L @ surface.points))
    diagonal = L**2 @ inverse_masses  # The power is of each entry.
    offsets = residuals / np.maximum(diagonal, _LEAST_STIFFNESS)[:, None]
    return (offsets * surface.normals).sum(axis=1)


def _neighbours(surface: Surface) -> Array:
    """Layers × triangles × neighbours: the nearest triangles, and then those on each ring.

    The rings have sizes in mm, so that the network's reach does not depend on the mesh.
    """
    tree = KDTree(surface.centres)
    _, self_and_nearest = tree.query(surface.centres, _NEIGHBOUR_COUNT + 1)
    layers = [self_and_nearest[:, 1:]]

    spokes = _spokes(surface)
    widening = np.maximum(np.sqrt(surface.areas) / _LARGE_TRIANGLE, 1)[:, None, None]
    for radius in _RING_RADII:
        _, on_ring = tree.query(surface.centres[:, None] + radius * widening * spokes)
        layers.append(on_ring)
    return np.array(layers, dtype=np.int32)


def _spokes(surface: Surface) -> Array:
    """Triangles × spokes × 3: unit vectors at even angles in each triangle's plane.

    The first points to the furthest corner, so that they turn with the surface.
    """
    to_corners = surface.points[surface.triangles] - surface.centres[:, None]
    furthest = np.linalg.norm(to_corners, axis=2).argmax(axis=1)
    first = unit(to_corners[np.arange(len(to_corners)), furthest])
    second = np.cross(unit(surface.area_vectors), first)
    angles = 2 * np.pi * np.arange(_NEIGHBOUR_COUNT)[:, None] / _NEIGHBOUR_COUNT
    return np.cos(angles) * first[:, None] + np.sin(angles) * second[:, None]
