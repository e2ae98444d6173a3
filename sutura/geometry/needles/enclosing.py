"""The solid that a user's surface encloses, however carelessly it was made.

A point is inside where the surface's *winding number* round it is 1 or more. That holds for bodies
that overlap, and for a cavity, whose wall faces inward and so counts −1. But the surface must first
be closed, and face the right way:

1. It falls into *pieces*, within which each triangle is wound as its neighbours are.
2. A piece that nearly closes is a *body*, and is turned to face outward.
3. A body that lies wholly within the rest, and that the file winds the other way, is a cavity.
4. Each opening, such as the end of a vessel, gets a *lid*.
"""

import numpy as np
import pandas as pd

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.needles.shapes import INSIDE, Polyhedron
from sutura.meshes import linked_groups, sides_of, welded_points

_MOST_OPEN = 0.75  # The area of a body's lids over its own. For half a sphere it is 0.5.
_MOST_MISWOUND = 0.2  # If a greater share of a file is wound at odds, its winding tells nothing.
_PROBES = 64  # Triangles of each piece, beside which it is tested for lying within the rest
_OFFSET = 0.01  # mm from a triangle, at which its two sides are told apart
_TOWARDS_CORNER = 0.9  # Of the way from a triangle's centre, for probes of its further parts


def enclosed_by(points: Array, triangles: Array) -> Polyhedron:
    """The solid within a surface in mm. It may be open, unwelded, and not a manifold."""
    surface = _without_repeats(points, triangles)
    closed = _with_lids(_facing_outward(surface))
    own_area, lids_area = np.split(_areas(closed), [len(surface.triangles)])
    if lids_area.sum() > _MOST_OPEN * own_area.sum():
        raise InputError("it is too open to have an inside. Fill its holes.")
    exposed = _exposed(closed)
    if not exposed.any():
        raise InputError("it encloses no volume.")
    return Polyhedron(closed.points, closed.triangles, exposed)


def _without_repeats(points: Array, triangles: Array) -> Polyhedron:
    """The welded surface, with each triangle once, and none that has collapsed."""
    points, new_index = welded_points(points)
    triangles = new_index[triangles]
    corners = np.sort(triangles, axis=1)
    is_whole = (np.diff(corners, axis=1) > 0).all(axis=1)
    kept = is_whole & ~pd.DataFrame(corners).duplicated().to_numpy()
    if not kept.any():
        raise InputError("all of its triangles have collapsed.")
    return Polyhedron(points, triangles[kept])


def _facing_outward(surface: Polyhedron) -> Polyhedron:
    """The surface with each piece wound to face out of the solid: steps 1 to 3 above."""
    import igl

    consistent, piece = igl.bfs_orient(surface.triangles)
    areas = _areas(surface)
    piece_areas = np.bincount(piece, areas)

    # Each piece is first wound as the file winds most of it.
    changed = (consistent != surface.triangles).any(axis=1)
    changed_areas = np.bincount(piece, areas * changed)
    mostly_changed = changed_areas > piece_areas / 2
    filed = _turned(Polyhedron(surface.points, consistent), mostly_changed[piece])
    miswound = np.minimum(changed_areas, piece_areas - changed_areas).sum() / areas.sum()

    closed_pieces, piece_of_triangle = _with_own_lids(filed, piece)
    volumes = np.bincount(piece_of_triangle, _signed_volumes(closed_pieces))
    lid_areas = np.bincount(piece_of_triangle, _areas(closed_pieces)) - piece_areas
    is_body = lid_areas < _MOST_OPEN * piece_areas

    # A mere fragment cannot show its outside, so follows the file as a whole.
    file_faces_inward = _signed_volumes(_with_lids(filed)).sum() < 0
    faces_inward = np.where(is_body, volumes < 0, file_faces_inward)
    outward = _turned(filed, faces_inward[piece])
    if len(volumes) == 1:
        return outward

    probed = _some_of_each(piece)
    just_outside = _beside(outward, probed, _OFFSET)
    if miswound < _MOST_MISWOUND:
        sense = np.where(faces_inward, -1, 1)[piece[probed]]
        in_the_rest = sense * closed_pieces.winding_numbers(just_outside) < -INSIDE
    else:  # Then walls within walls alternate.
        all_outward = _turned(closed_pieces, faces_inward[piece_of_triangle])
        in_the_rest = np.round(all_outward.winding_numbers(just_outside)) % 2 == 1
    is_cavity = is_body & (np.bincount(piece[probed], ~in_the_rest) == 0)
    return _turned(outward, is_cavity[piece])


def _with_lids(surface: Polyhedron) -> Polyhedron:
    """The surface closed by a fan over each opening. The new triangles come last."""
    rim = _unmatched_sides(surface.triangles)
    loop_of_point = linked_groups(rim, len(surface.points))
    _, loop = np.unique(loop_of_point[rim[:, 0]], return_inverse=True)
    hubs = pd.DataFrame(surface.points[rim[:, 0]]).groupby(loop).mean().to_numpy()
    lids = np.column_stack([rim[:, ::-1], len(surface.points) + loop])
    return Polyhedron(np.vstack([surface.points, hubs]), np.vstack([surface.triangles, lids]))


def _with_own_lids(surface: Polyhedron, piece: Array) -> tuple[Polyhedron, Array]:
    """Each piece closed by itself, on points of its own, and the piece of every triangle."""
    count = len(surface.points)
    own_points, triangles = np.unique(
        piece[:, None] * count + surface.triangles, return_inverse=True
    )
    piece_of_point, original = np.divmod(own_points, count)
    closed = _with_lids(Polyhedron(surface.points[original], triangles.reshape(-1, 3)))
    return closed, piece_of_point[closed.triangles[:, 0]]


def _unmatched_sides(triangles: Array) -> Array:
    """The sides that are left when those that run both ways along an edge have cancelled."""
    sides = sides_of(triangles)
    count = triangles.max() + 1
    edges, edge = np.unique(sides.min(axis=1) * count + sides.max(axis=1), return_inverse=True)
    surplus = np.bincount(edge, np.sign(sides[:, 1] - sides[:, 0])).astype(int)
    rising = np.column_stack(np.divmod(edges, count))
    directed = np.where(surplus[:, None] > 0, rising, rising[:, ::-1])
    return np.repeat(directed, np.abs(surplus), axis=0)


def _exposed(surface: Polyhedron) -> Array:
    """Whether any part of each triangle has the solid on one side only."""
    exposed = np.zeros(len(surface.triangles), dtype=bool)
    centre = np.full(3, 1 / 3)
    for weights in (centre, *(centre + _TOWARDS_CORNER * (np.eye(3) - centre))):
        hidden = np.flatnonzero(~exposed)
        in_front = surface.winding_numbers(_beside(surface, hidden, _OFFSET, weights))
        behind = surface.winding_numbers(_beside(surface, hidden, -_OFFSET, weights))
        exposed[hidden] = (in_front > INSIDE) != (behind > INSIDE)
    return exposed


def _some_of_each(piece: Array) -> Array:
    """The indices of a few triangles of each piece, from all over it."""
    shuffled = pd.Series(piece).sample(frac=1, random_state=0)
    return shuffled.groupby(shuffled).head(_PROBES).index.to_numpy()


def _beside(
    surface: Polyhedron, triangles: Array, offset: float, weights: Array | None = None
) -> Array:
    """A point in front of each of some triangles: by default, in front of its centre."""
    corners = surface.points[surface.triangles[triangles]]
    normals = _area_vectors(corners)
    lengths = np.linalg.norm(normals, axis=1, keepdims=True).clip(np.finfo(float).tiny)
    on_triangle = corners.mean(axis=1) if weights is None else weights @ corners
    return on_triangle + offset * normals / lengths


def _turned(surface: Polyhedron, turn: Array) -> Polyhedron:
    triangles = np.where(turn[:, None], surface.triangles[:, ::-1], surface.triangles)
    return Polyhedron(surface.points, triangles)


def _area_vectors(corners: Array) -> Array:
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]) / 2


def _areas(surface: Polyhedron) -> Array:
    return np.linalg.norm(_area_vectors(surface.points[surface.triangles]), axis=1)


def _signed_volumes(surface: Polyhedron) -> Array:
    """Of the tetrahedron between each triangle and the middle. Over a closed surface they sum."""
    corners = surface.points[surface.triangles] - surface.points.mean(axis=0)
    return (_area_vectors(corners) * corners[:, 0]).sum(axis=1) / 3
