"""A taut wire in a vessel. It cuts the corners, and so turns less than the centreline does."""

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.centreline import SPACING, Centreline

_PITCH = 1.0  # mm, between the sections of the vessel through which it is threaded
_ITERATIONS = 1500
_SHORTEST_SIDE = 0.25  # Of the pitch


def turning_of_wire(centreline: Centreline, wire_radius: float) -> tuple[Array, Array]:
    """Some z, and the angle in radians through which the wire has turned by each.

    The wire is the shortest line between the centreline's ends that stays in the vessel. It is
    found by gradient descent with momentum, after each step of which it is put back inside.
    """
    count = max(round(len(centreline.z) * SPACING / _PITCH), 3)
    rows = np.rint(np.linspace(0, len(centreline.z) - 1, count)).astype(int)
    centres = centreline.points[rows]
    normals = centreline.frames[rows, :2]
    room = np.maximum(centreline.radii[rows] - wire_radius, 0)[:, None]
    room[[0, -1]] = 0

    def directions_of(offsets: Array) -> Array:
        sides = np.diff(centres + np.einsum("ni,nij->nj", offsets, normals), axis=0)
        lengths = np.linalg.norm(sides, axis=1, keepdims=True)
        return sides / np.maximum(lengths, _SHORTEST_SIDE * _PITCH)

    offsets = ahead = np.zeros((count, 2))
    for iteration in range(_ITERATIONS):
        pulls = np.diff(np.pad(directions_of(ahead), [(1, 1), (0, 0)]), axis=0)
        moved = ahead + _SHORTEST_SIDE * _PITCH / 4 * np.einsum("nij,nj->ni", normals, pulls)
        moved *= np.minimum(room / (np.linalg.norm(moved, axis=1, keepdims=True) + 1e-12), 1)
        ahead = moved + iteration / (iteration + 3) * (moved - offsets)
        offsets = moved

    directions = directions_of(offsets)
    before, after = directions[:-1], directions[1:]
    angles = np.arctan2(np.linalg.norm(np.cross(before, after), axis=1), np.vecdot(before, after))
    return centreline.z[rows], np.cumsum(np.pad(angles, 1))
