"""The same shape on other triangles: more by subdivision, or fewer by decimation or clustering."""

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, group_centroids, has_three_corners


def subdivided(surface: Surface) -> Surface:
    """A smoother surface with four times the triangles, by Loop's scheme."""
    import trimesh

    return Surface(*trimesh.remesh.subdivide_loop(surface.points, surface.triangles))


def decimated(surface: Surface, triangle_count: int) -> Surface:
    """A surface with about so many triangles, which are largest where it is flat."""
    import pyvista

    mesh = pyvista.PolyData.from_regular_faces(surface.points, surface.triangles)
    share_removed = 1 - triangle_count / len(surface.triangles)
    fewer = mesh.decimate(share_removed, volume_preservation=True)
    return Surface(np.array(fewer.points, dtype=float), np.array(fewer.regular_faces))


def clustered(surface: Surface, pitch: float) -> Surface:
    """A surface with triangles of even size: the points in each cube of a grid are merged.

    Args:
        pitch: The side of a cube, in mm.
    """
    cube_of_point = cubes_of(surface.points, surface.masses, pitch)
    centroids = group_centroids(cube_of_point, surface.points, surface.masses)
    triangles = cube_of_point[surface.triangles]
    return Surface(centroids, triangles[has_three_corners(triangles)])


def cubes_of(points: Array, masses: Array, pitch: float, shift: float = 0) -> Array:
    """The number of the cube that holds each point, counting only cubes that hold some.

    Args:
        shift: Of the grid along its diagonal, in cubes. With 0 or 0.5, no pose changes the result.
    """
    centred = points - masses @ points / masses.sum()
    _, principal_axes = np.linalg.eigh((centred.T * masses) @ centred)
    grid_indices = np.rint(centred @ principal_axes / pitch + shift).astype(int)
    grid_indices -= grid_indices.min(axis=0)
    flat_indices = np.ravel_multi_index(grid_indices.T, grid_indices.max(axis=0) + 1)
    _, cube_of_point = np.unique(flat_indices, return_inverse=True)
    return cube_of_point
