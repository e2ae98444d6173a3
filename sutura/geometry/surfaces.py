"""The surfaces of tetrahedral meshes."""

import numpy as np

from sutura.model import Array

_OUTWARD = [[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]


def boundary_of(tetrahedra: Array) -> Array:
    """The triangles that belong to one cell only. They face outward, if no cell is inverted."""
    faces = tetrahedra[:, _OUTWARD].reshape(-1, 3)
    corners = np.sort(faces, axis=1)
    order = np.lexsort(corners.T)
    repeats = (np.diff(corners[order], axis=0) == 0).all(axis=1)
    return faces[order[~(np.append(repeats, False) | np.append(False, repeats))]]


def edges_of(triangles: Array) -> Array:
    return np.unique(np.sort(triangles[:, [0, 1, 1, 2, 2, 0]].reshape(-1, 2), axis=1), axis=0)
