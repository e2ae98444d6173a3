"""A surface of triangles, and the geometry that the rest of the package reads off it.

Three words recur:

- A *region* is a boolean array over the surface's points.
- A *piece* is an array of the indices of some connected points.
- A *side* belongs to one triangle, and runs in its direction. Triangle t has sides 3t to 3t + 2.
  Neighbouring triangles each have a side on the *edge* that they share.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import connected_components, dijkstra, laplacian
from scipy.sparse.linalg import SuperLU, splu
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.meshes import sides_of

if TYPE_CHECKING:
    import trimesh

TINY = 1e-300
"""Stands in for 0 in a divisor, and changes no other number."""

_LEAST_AREA = 1e-12  # mm², so that a degenerate triangle can be divided by
_LEAST_LENGTH = 1e-12  # mm, since a sparse graph would drop an edge of length 0
_MOST_COTANGENT = 20  # That of about 3°. Thinner slivers would dominate the Laplacian.


def unit(vectors: Array) -> Array:
    """Vectors scaled to length 1 along the last axis. A zero vector stays 0."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), TINY)


def has_three_corners(triangles: Array) -> Array:
    """Whether each triangle's corners are three different points."""
    return (triangles != np.roll(triangles, 1, axis=1)).all(axis=1)


def group_centroids(groups: Array, points: Array, weights: Array) -> Array:
    """The weighted mean of the points in each group. The groups are numbered from 0."""
    moments = np.column_stack([np.bincount(groups, weights * x) for x in points.T])
    return moments / np.bincount(groups, weights)[:, None]


def format_point(point: Array) -> str:
    """A point for a message, as in "(12.5, -30, 81) mm"."""
    coordinates = ", ".join(f"{x:.4g}" for x in point)
    return f"({coordinates}) mm"


def symmetric_factors(matrix: csr_array) -> SuperLU:
    """The LU factors of a sparse positive definite matrix. Without pivoting, they stay sparse."""
    options = {"SymmetricMode": True}
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)


def solve_symmetric(matrix: csr_array, right: Array) -> Array:
    return symmetric_factors(matrix).solve(right)


@dataclass(frozen=True, eq=False)
class Surface:
    """A mesh of triangles, in mm, that faces out of the body."""

    points: Array
    triangles: Array

    # Other surfaces

    def moved(self, points: Array) -> "Surface":
        """The same triangles, on other points."""
        return Surface(points, self.triangles)

    def part(self, kept: Array) -> tuple["Surface", Array]:
        """The surface of some of the triangles, and the index here of each of its points."""
        used = np.flatnonzero(self.region_of(self.triangles[kept].ravel()))
        new_index = np.zeros(len(self.points), dtype=int)
        new_index[used] = np.arange(len(used))
        return Surface(self.points[used], new_index[self.triangles[kept]]), used

    def without_unused_points(self) -> "Surface":
        whole, _ = self.part(np.ones(len(self.triangles), dtype=bool))
        return whole

    def as_trimesh(self, **options: Any) -> "trimesh.Trimesh":
        import trimesh  # Only here, since every flap imports this package.

        return trimesh.Trimesh(self.points, self.triangles, process=False, **options)

    # Triangles

    @cached_property
    def centres(self) -> Array:
        return self.points[self.triangles].mean(axis=1)

    @cached_property
    def area_vectors(self) -> Array:
        """Each triangle's outward normal, times its area."""
        a, b, c = self.points[self.triangles.T]
        return np.cross(b - a, c - a) / 2

    @cached_property
    def areas(self) -> Array:
        return np.linalg.norm(self.area_vectors, axis=1)

    def nearest_triangles(self, places: Array) -> Array:
        """For each place, the triangle with the nearest centre."""
        _, nearest = KDTree(self.centres).query(places, workers=-1)
        return nearest

    # Points

    @cached_property
    def masses(self) -> Array:
        """The lumped mass matrix: a third of the area of the triangles round each point."""
        return np.maximum(self.to_points(self.areas) / 3, _LEAST_AREA)

    @cached_property
    def normals(self) -> Array:
        """The unit normal at each point: the mean of its triangles', by area."""
        return unit(self.to_points(self.area_vectors))

    @cached_property
    def point_tree(self) -> KDTree:
        return KDTree(self.points)

    def to_points(self, values: Array) -> Array:
        """For each point, the sum of the values of the triangles round it."""
        return self._incidence @ values

    @cached_property
    def _incidence(self) -> csr_array:
        """Points × triangles, with 1 where the point is a corner of the triangle."""
        rows = self.triangles.ravel()
        columns = np.arange(len(self.triangles)).repeat(3)
        shape = (len(self.points), len(self.triangles))
        return csr_array((np.ones(len(rows)), (rows, columns)), shape)

    # Sides and edges

    @cached_property
    def sides(self) -> Array:
        """The first and the last point of each side."""
        return sides_of(self.triangles)

    def vectors_along(self, sides: Array) -> Array:
        """The vector from the first to the last point of each of some sides."""
        return self.points[sides[:, 1]] - self.points[sides[:, 0]]

    @cached_property
    def edge_of_side(self) -> Array:
        """The number of each side's edge. Sides that join the same two points share it."""
        start, end = self.sides.T.astype(np.int64)
        ends = (np.minimum(start, end), np.maximum(start, end))
        # One index for each pair of points sorts far faster than the pairs themselves.
        pair = np.ravel_multi_index(ends, (len(self.points), len(self.points)))
        _, edge = np.unique(pair, return_inverse=True)
        return edge

    @cached_property
    def twins(self) -> Array:
        """For each side, the neighbouring triangle's side on the same edge, or else itself."""
        edge = self.edge_of_side
        side = np.arange(len(self.sides))
        shared = np.bincount(edge)[edge] == 2
        # Of two sides, each one's twin is the sum of their indices, less its own.
        index_sum = np.bincount(edge, side).astype(int)[edge]
        return np.where(shared, index_sum - side, side)

    @cached_property
    def open_sides(self) -> Array:
        """The sides that have no triangle across them."""
        return self.sides[self.twins == np.arange(len(self.twins))]

    @cached_property
    def graph(self) -> csr_array:
        """Points × points, with the length of each edge."""
        lengths = np.linalg.norm(self.vectors_along(self.sides), axis=1) + _LEAST_LENGTH
        one_way = self._on_sides(lengths)
        return one_way.maximum(one_way.T)

    def _on_sides(self, values: Array) -> csr_array:
        """Points × points, with each side's value at its first and last point."""
        return csr_array((values, self.sides.T), (len(self.points), len(self.points)))

    # Regions

    @cached_property
    def boundary(self) -> Array:
        """The region on the open sides."""
        return self.region_of(self.open_sides.ravel())

    def region_of(self, points: Array) -> Array:
        """The region of the points with these indices."""
        return np.bincount(points, minlength=len(self.points)) > 0

    def union(self, regions: Iterable[Array]) -> Array:
        empty = np.zeros(len(self.points), dtype=bool)
        return np.any([empty, *regions], axis=0)

    def touching(self, region: Array) -> Array:
        """Whether each triangle has a corner in a region."""
        return region[self.triangles].any(axis=1)

    def within(self, triangles: Array) -> Array:
        """The region that some triangles, given as a boolean for each, wholly surround."""
        beside_others = self.to_points((~triangles).astype(float)) > 0
        return ~beside_others & ~self.boundary

    def grown(self, region: Array, distance: float = 0, rings: int = 1) -> Array:
        """A region grown by a distance along the edges, or by rings of neighbours if further."""
        sources = np.flatnonzero(region)
        distances = dijkstra(self.graph, indices=sources, min_only=True, limit=distance)
        for _ in range(rings):
            region = region | (self.graph @ region > 0)
        return region | (distances <= distance)

    def greatest_within(self, values: Array, rings: int) -> Array:
        """At each point, the greatest of some values within so many rings of neighbours."""
        for _ in range(rings):
            of_neighbours = values[self.graph.indices]
            values = np.maximum(values, np.maximum.reduceat(of_neighbours, self.graph.indptr[:-1]))
        return values

    def pieces(self, region: Array) -> list[Array]:
        """The connected pieces of a region, from the largest area to the smallest."""
        points = np.flatnonzero(region)
        if not len(points):
            return []
        _, piece_of_point = connected_components(self.graph[points][:, points], directed=False)
        by_piece = points[np.argsort(piece_of_point, kind="stable")]
        ends = np.cumsum(np.bincount(piece_of_point))
        pieces = np.split(by_piece, ends[:-1])
        return sorted(pieces, key=lambda piece: -self.masses[piece].sum())

    # Differential operators

    @cached_property
    def laplacian(self) -> csr_array:
        """The cotangent Laplacian L, with the sign that makes it positive semi-definite."""
        return laplacian(self._cotangent_weights).tocsr()

    def smoothed(self, values: Array, length: float) -> Array:
        """Values v at the points, blurred over about a length ℓ in mm: (M + ℓ²L) u = M v."""
        # Without the negative weights of obtuse triangles, no value can overshoot.
        L = laplacian(self._cotangent_weights.maximum(0))
        return solve_symmetric(diags_array(self.masses) + length**2 * L, (self.masses * values.T).T)

    @cached_property
    def _cotangent_weights(self) -> csr_array:
        """Points × points: (cot α + cot β)/2 on each edge, for the two angles opposite it."""
        starts = self.points[self.triangles]
        ends = np.roll(starts, -1, axis=1)
        opposite = np.roll(starts, -2, axis=1)
        dot_products = ((starts - opposite) * (ends - opposite)).sum(axis=2)
        cotangents = dot_products / np.maximum(2 * self.areas[:, None], _LEAST_AREA)
        # A sliver's three are scaled down together, which keeps its energy positive.
        excess = np.abs(cotangents).max(axis=1, keepdims=True) / _MOST_COTANGENT
        cotangents /= np.maximum(excess, 1)
        one_way = self._on_sides(cotangents.ravel() / 2)
        return one_way + one_way.T
