"""The U-Net's input: a surface as clouds of evenly spaced nodes, each twice as coarse as the last.

The clouds forget the triangles, so a coarse mesh and its subdivision look the same. What links
two nodes is described by lengths and angles alone, so no pose changes it. The scale factors only
bring each feature near 1, but trained weights depend on every one of them.
"""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.scans.remeshing import cubes_of
from sutura.geometry.scans.surface import Surface, group_centroids, unit

PITCH = 1.8
"""The spacing of the finest cloud, in mm."""

LEVELS = 5
NODE_FEATURES = 3
LINK_FEATURES = 5

_SAMPLE_AREA = 0.45  # mm² at most: about seven samples to a node
_PLASTIC_NUMBER = 1.324717957244746  # Its powers spread a sequence evenly over a square.
_SMALL_CUBE = 0.35  # Of the pitch squared. A cube that holds less skin joins its neighbour.
_NEIGHBOURS = 8  # Within a cloud, and from a finer one
_COARSE_NEIGHBOURS = 3  # From a coarser one
_LENGTH_GAIN = 8  # Per pitch
_ANGLE_GAIN = 4  # Per radian
_SOFTENING = 0.3  # Pitches added to a distance that is divided by


@dataclass(frozen=True)
class Cloud:
    """Nodes that each stand for a small piece of skin.

    Attributes:
        normals: The mean over each piece. It is shorter than 1 where the piece is folded.
    """

    points: Array
    normals: Array
    areas: Array
    pitch: float

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    def nearest(self, places: Array, count: int) -> tuple[Array, Array]:
        """The distances and indices of the nodes nearest some places, as places × count."""
        ranks = np.minimum(np.arange(1, count + 1), len(self.points))  # Few nodes are repeated.
        return self.tree.query(places, ranks)


@dataclass(frozen=True)
class Links:
    """The neighbours from which each node gathers messages.

    Attributes:
        sources: Neighbours × nodes.
        features: Neighbours × nodes × `LINK_FEATURES`.
    """

    sources: Array
    features: Array


@dataclass(frozen=True)
class Pyramid:
    """A surface as the U-Net reads it. Each list runs from fine to coarse.

    Attributes:
        finest: The cloud whose nodes get a probability.
        features: Of each cloud's nodes.
        across: The links within each cloud.
        down, up: The links to each coarser cloud from the one before it, and back.
    """

    finest: Cloud
    features: list[Array]
    across: list[Links]
    down: list[Links]
    up: list[Links]

    @property
    def areas(self) -> Array:
        return self.finest.areas

    def to_places(self, values: Array, places: Array) -> Array:
        """Values at the nodes, interpolated to places on the surface."""
        distances, nearest = self.finest.nearest(places, count=4)
        weights = 1 / (distances + _SOFTENING * PITCH) ** 3
        return (weights * values[nearest]).sum(axis=1) / weights.sum(axis=1)


@dataclass(frozen=True)
class Samples:
    """Places spread evenly over a surface, however large or small its triangles.

    Attributes:
        interpolation: Samples × points. It takes values at the surface's points to the samples.
        area_vectors: Each sample's share of its triangle's.
    """

    interpolation: csr_array
    points: Array
    area_vectors: Array

    @classmethod
    def of(cls, surface: Surface) -> "Samples":
        counts = np.ceil(surface.areas / _SAMPLE_AREA).astype(int)
        triangle = np.arange(len(counts)).repeat(counts)
        number_in_triangle = np.arange(len(triangle)) - (np.cumsum(counts) - counts)[triangle]

        # The first sample is the triangle's centre. Those beyond its third side are folded back.
        steps = _PLASTIC_NUMBER ** np.array([-1.0, -2.0])
        in_square = (1 / 3 + np.outer(number_in_triangle, steps)) % 1
        beyond = in_square.sum(axis=1, keepdims=True) > 1
        u, v = np.where(beyond, 1 - in_square, in_square).T
        weights = np.column_stack([1 - u - v, u, v])

        row_starts = 3 * np.arange(len(triangle) + 1)
        interpolation = csr_array(
            (weights.ravel(), surface.triangles[triangle].ravel(), row_starts),
            shape=(len(triangle), len(surface.points)),
        )
        area_vectors = surface.area_vectors[triangle] / counts[triangle, None]
        return cls(interpolation, interpolation @ surface.points, area_vectors)

    @cached_property
    def areas(self) -> Array:
        return np.linalg.norm(self.area_vectors, axis=1)


def pyramid_of(samples: Samples, shift: float = 0) -> Pyramid:
    """The pyramid of a surface's samples. Another `shift`, from 0 to 1, gives other nodes."""
    sampled = Cloud(samples.points, unit(samples.area_vectors), samples.areas, pitch=0)
    rough = _coarsened(sampled, PITCH, shift)
    # Noise on a fine mesh adds area and shortens the mean normal, but leaves their product.
    plain_areas = rough.areas * np.linalg.norm(rough.normals, axis=1).clip(min=0.1)
    clouds = [Cloud(rough.points, unit(rough.normals), plain_areas, PITCH)]
    while len(clouds) < LEVELS:
        clouds.append(_coarsened(clouds[-1], 2 * clouds[-1].pitch, shift))

    across = [_links(cloud, cloud, _NEIGHBOURS + 1, skip=1) for cloud in clouds]
    return Pyramid(
        finest=clouds[0],
        features=[_features(cloud, links) for cloud, links in zip(clouds, across, strict=True)],
        across=across,
        down=[_links(coarse, fine, _NEIGHBOURS) for fine, coarse in pairwise(clouds)],
        up=[_links(fine, coarse, _COARSE_NEIGHBOURS) for fine, coarse in pairwise(clouds)],
    )


def _coarsened(cloud: Cloud, pitch: float, shift: float) -> Cloud:
    """A node for each cube of a grid, in which the skin is more than a sliver."""
    cube = cubes_of(cloud.points, cloud.areas, pitch, shift)
    centroids = group_centroids(cube, cloud.points, cloud.areas)
    areas = np.bincount(cube, cloud.areas)
    large = areas >= min(_SMALL_CUBE * pitch**2, areas.max())
    _, node_of_cube = KDTree(centroids[large]).query(centroids)

    node = node_of_cube[cube]
    return Cloud(
        points=group_centroids(node, cloud.points, cloud.areas),
        normals=group_centroids(node, cloud.normals, cloud.areas),
        areas=np.bincount(node, cloud.areas),
        pitch=pitch,
    )


def _links(receivers: Cloud, senders: Cloud, count: int, skip: int = 0) -> Links:
    """Links from the nearest senders to each receiver, less the first `skip` of them."""
    distances, sources = senders.nearest(receivers.points, count)
    pitch = max(receivers.pitch, senders.pitch)
    distances = distances.T[skip:] / pitch
    sources = np.ascontiguousarray(sources.T[skip:])

    offsets = (senders.points[sources] - receivers.points) / pitch
    own = unit(receivers.normals)
    other = unit(senders.normals)[sources]
    over_own_plane = np.einsum("kij,ij->ki", offsets, own)
    over_other_plane = np.einsum("kij,kij->ki", offsets, other)
    angles = np.linalg.norm(other - own, axis=2)
    curvatures = (over_other_plane - over_own_plane) / (distances + _SOFTENING)
    features = [
        _LENGTH_GAIN * over_own_plane,
        _LENGTH_GAIN * over_other_plane,
        _ANGLE_GAIN * angles,
        _ANGLE_GAIN * curvatures,
        distances,
    ]
    return Links(sources.astype(np.int32), _compressed(features))


def _features(cloud: Cloud, across: Links) -> Array:
    """Each node's height over its neighbours, how far off their middle it lies, and its folding."""
    offsets = (cloud.points - cloud.points[across.sources].mean(axis=0)) / cloud.pitch
    normals = unit(cloud.normals)
    heights = (offsets * normals).sum(axis=1)
    off_centre = np.linalg.norm(np.cross(offsets, normals), axis=1)  # Large at the scan's edge
    folding = np.sqrt(np.maximum(1 - (cloud.normals**2).sum(axis=1), 0))
    return _compressed([_LENGTH_GAIN * heights, 2 * off_centre, _ANGLE_GAIN * folding])


def _compressed(features: list[Array]) -> Array:
    """Features side by side, with their outliers drawn in. Half precision halves the memory."""
    return np.arcsinh(np.stack(features, axis=-1, dtype=np.float32)).astype(np.float16)
