"""The steps that mend a scanned mesh. `scan.cleaned` takes them in this order."""

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.surface import TINY, Surface, group_centroids, has_three_corners
from sutura.meshes import linked_groups, welded_points

_STRAY_SHARE = 0.05  # A piece with less than this share of the largest one's area is dropped.
_LEAST_BULGE = 0.04  # A flatter piece does not show which way is out. A hemisphere has 0.3.
_LARGEST_HOLE = 100.0  # mm round. A larger opening is the edge of the scan.


def welded(surface: Surface) -> Surface:
    """The same triangles, with coincident points merged. An STL file shares none."""
    points, new_index = welded_points(surface.points)
    return Surface(points, new_index[surface.triangles])


def manifold_triangles(surface: Surface) -> Array:
    """The indices of the triangles that are not collapsed, repeated, or on an edge of three."""
    import pandas as pd  # Only here, since every flap imports this package.

    repeated = pd.DataFrame(np.sort(surface.triangles, axis=1)).duplicated().to_numpy()
    distinct = np.flatnonzero(has_three_corners(surface.triangles) & ~repeated)
    edge = Surface(surface.points, surface.triangles[distinct]).edge_of_side
    triangles_on_edge = np.bincount(edge)[edge].reshape(-1, 3)
    return distinct[(triangles_on_edge <= 2).all(axis=1)]


def oriented(surface: Surface) -> tuple[Array, Array]:
    """The triangles, turned to face outward, and whether each belongs to a large piece."""
    piece, winding = _consistent_windings(surface)

    def piece_total(values: Array) -> Array:
        """For each triangle, the sum over its piece."""
        return np.bincount(piece, values)[piece]

    area = piece_total(surface.areas) + TINY
    moments = np.column_stack([piece_total(surface.areas * x) for x in surface.centres.T])
    from_centroid = surface.centres - moments / area[:, None]

    # A body bulges outward: ∫ (x − centroid)·n dA is positive. Over area^1.5 it has no unit.
    flux = (from_centroid * surface.area_vectors).sum(axis=1)
    bulge = piece_total(winding * flux) / area**1.5
    # Of a piece too flat to tell, the winding of most of the file's triangles is believed.
    majority = piece_total(winding * surface.areas)
    outward = np.where(np.abs(bulge) > _LEAST_BULGE, np.sign(bulge), np.sign(majority))

    faces_inward = winding * outward < 0
    triangles = np.where(faces_inward[:, None], surface.triangles[:, ::-1], surface.triangles)
    return triangles, area > _STRAY_SHARE * area.max()


def _consistent_windings(surface: Surface) -> tuple[Array, Array]:
    """Each triangle's connected piece, and +1 or −1 for the way that it is wound within it.

    Each triangle has a front and a back. Joined across edges, they form each piece's two faces.
    """
    count = len(surface.triangles)
    side = np.flatnonzero(surface.twins > np.arange(len(surface.twins)))  # One of each pair
    twin = surface.twins[side]
    # Neighbours that are wound alike run along their common edge in opposite directions.
    wound_alike = surface.sides[side, 0] != surface.sides[twin, 0]

    # In the graph, node t is the front of triangle t, and node count + t is its back.
    front, back = side // 3, side // 3 + count
    twin_front, twin_back = twin // 3, twin // 3 + count
    from_fronts = np.column_stack([front, np.where(wound_alike, twin_front, twin_back)])
    from_backs = np.column_stack([back, np.where(wound_alike, twin_back, twin_front)])
    face = linked_groups(np.vstack([from_fronts, from_backs]), 2 * count)

    face_of_front, face_of_back = face[:count], face[count:]
    piece = np.minimum(face_of_front, face_of_back)
    return piece, np.where(face_of_front == piece, 1, -1)


def patched(surface: Surface, longest: float = _LARGEST_HOLE) -> Surface:
    """The surface with a fan in each hole up to so many mm round. The new triangles come last."""
    sides = surface.open_sides
    point_count = len(surface.points)
    loop_of_point = linked_groups(sides, point_count)
    _, hole_of_side = np.unique(loop_of_point[sides[:, 0]], return_inverse=True)

    lengths = np.linalg.norm(surface.vectors_along(sides), axis=1)
    perimeters = np.bincount(hole_of_side, lengths)
    hubs = group_centroids(hole_of_side, surface.points[sides].mean(axis=1), lengths)

    small = perimeters[hole_of_side] < longest
    # With its side reversed, a new triangle is wound as its neighbour is.
    fans = np.column_stack([sides[small, ::-1], point_count + hole_of_side[small]])
    whole = Surface(np.vstack([surface.points, hubs]), np.vstack([surface.triangles, fans]))
    return whole.without_unused_points()
