"""The flat picture in which the explorer shows a field: a plane, a slice or a solid's outside."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.io.grids import grid_of
from sutura.meshes import cell_of_each, cell_type, linear_triangles, separate_triangles
from sutura.outputs import Domain, Output
from sutura.plotting.results import is_plane_field
from sutura.report.explorer.packing import NumberType, packed

# Unit vectors, as rows: across the page, up it, and towards the reader
_ISOMETRIC = np.array([[-1, 1, 0], [-1, -1, 2], [1, 1, 1]]) / np.sqrt([[2], [6], [3]])

_LEAST_OF_BACKDROP = 0.7  # Of its width, that is shown
_CELLS_WITH_FACES = ("triangle", "quad", "tetra", "hexa", "wedge", "pyramid")


@dataclass(frozen=True)
class VisibleSurface:
    """The nodes of an output that show, and the triangles that they make on the page.

    Attributes:
        nodes: Their indices in the output.
        points: Their two coordinates on the page.
        triangles: Of those points, from back to front.
        extras: For field.js: the "axes" labels, a "note", a "box" to show in place of the whole,
            whether the mesh "moves" if the surrogate predicts its points, and any "backdrop".
        in_space: The points' true places, if the page foreshortens them.
    """

    nodes: Array
    points: Array
    triangles: Array
    extras: dict[str, Any]
    in_space: Array | None = None

    def describe(self) -> dict[str, Any]:
        """The data that field.js draws from."""
        left, bottom = self.points.min(axis=0).tolist()
        right, top = self.points.max(axis=0).tolist()
        index_type: NumberType = "i2" if len(self.points) <= np.iinfo(np.int16).max else "i4"
        return {
            "points": packed(self.points, "f4"),
            "triangles": packed(self.triangles, index_type),
            "areas": packed(self._areas(), "f4"),
            "box": [left, right, bottom, top],
            **self.extras,
        }

    def _areas(self) -> Array:
        """In proportion to the area round each point."""
        points = np.pad(self.points, ((0, 0), (0, 1))) if self.in_space is None else self.in_space
        a, b, c = points[self.triangles.T]
        areas = np.linalg.norm(np.cross(b - a, c - a), axis=1)
        return np.bincount(self.triangles.ravel(), (areas / areas.max()).repeat(3), len(points))


def visible_surface(
    output: Output, domain: Domain, shape: tuple[int, ...]
) -> VisibleSurface | None:
    """The surface that shows an output. None if it has none, as a curve has not."""
    if output.kind == "image":
        return _middle_slice(domain["grid_affine"], shape)
    if is_plane_field(output, domain):
        return _plane(domain, output.on_cells)
    in_space = output.kind == "field" and domain["points"].shape[1] == 3
    if in_space and cell_type(domain).startswith(_CELLS_WITH_FACES):
        return _outside(domain, output.on_cells)
    return None


def _plane(domain: Domain, on_cells: bool) -> VisibleSurface:
    points = domain["points"]
    labels = [str(label) for label in domain.get("axis_labels", ("x", "y"))]
    extras = {"axes": labels, "moves": True}
    if "view" in domain:
        extras["box"] = np.asarray(domain["view"], dtype=float).tolist()
    if "backdrop" in domain:
        extras |= _backdrop(domain)
    if on_cells:
        own_points, triangles, cell_of_point = separate_triangles(domain)
        return VisibleSurface(cell_of_point, own_points, triangles, extras)
    return VisibleSurface(np.arange(len(points)), points, linear_triangles(domain["cells"]), extras)


def _backdrop(domain: Domain) -> dict[str, Any]:
    """A mesh may be drawn on a grey picture, such as a face, to which a grid maps its plane."""
    picture = domain["backdrop_box"]
    reach = min(max(np.abs(domain["view"]).max(), _LEAST_OF_BACKDROP * picture[1]), picture[1])
    backdrop = {
        "shades": packed(domain["backdrop"], "i2"),
        "box": picture.tolist(),
        "map": packed(domain["page_map"], "f4"),
        "mapBox": domain["page_map_box"].tolist(),
    }
    return {"backdrop": backdrop, "box": [-reach, reach, -reach, reach]}


def _middle_slice(affine: Array, shape: tuple[int, ...]) -> VisibleSurface:
    """The plane of x and z that passes through the middle of an image."""
    voxels = np.arange(np.prod(shape)).reshape(shape)[:, shape[1] // 2]
    x_and_z = [0, 2]
    spacing = affine.diagonal()[x_and_z]
    origin = affine[x_and_z, 3]
    points = np.indices(voxels.shape).reshape(2, -1).T * spacing + origin

    grid = np.arange(voxels.size).reshape(voxels.shape)
    corners = [grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]]
    quadrilaterals = np.stack(corners, axis=-1).reshape(-1, 4)
    extras = {"axes": ["x (mm)", "z (mm)"], "note": "The middle slice."}
    return VisibleSurface(voxels.ravel(), points, linear_triangles(quadrilaterals), extras)


def _outside(domain: Domain, on_cells: bool) -> VisibleSurface:
    """The boundary of a mesh in space, in isometric projection."""
    grid = grid_of({name: domain[name] for name in domain if name != "vtk_grid"})
    if on_cells:
        grid.cell_data["node"] = cell_of_each(domain)
    else:
        grid.point_data["node"] = np.arange(grid.n_points)
    boundary = grid.extract_surface(algorithm="dataset_surface").triangulate()
    if on_cells:
        boundary = boundary.separate_cells().extract_surface(algorithm="dataset_surface")
        boundary = boundary.cell_data_to_point_data()
    projected = np.array(boundary.points) @ _ISOMETRIC.T
    triangles = np.array(boundary.regular_faces)
    back_to_front = np.argsort(projected[triangles, 2].sum(axis=1))
    return VisibleSurface(
        nodes=np.rint(boundary["node"]).astype(int),
        points=projected[:, :2],
        triangles=triangles[back_to_front],
        extras={"note": "The outside, seen obliquely."},
        in_space=np.array(boundary.points),
    )
