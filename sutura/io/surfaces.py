"""Surfaces of triangles: scans and anatomy from users' files, and Sutura's own.

A file's frame is read and written as 3D Slicer does it, with "SPACE=LPS" or "SPACE=RAS" in its
header, or as the field data SPACE in VTK's XML.
"""

import io
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.io.files import require_file
from sutura.io.frames import MILLIMETRES, Frame
from sutura.io.polygon_files import Polygons, read_obj, read_ply
from sutura.io.vtk_files import DAMAGED, read_dataset

SUFFIXES = (".stl", ".ply", ".obj", ".glb", ".vtk", ".vtp")
MAX_TRIANGLES = 5_000_000
LARGEST_BODY = 2500.0  # mm

_HEADER_BYTES = 4096
_STL_HEADER_BYTES = 80
_SPACE = re.compile(r"SPACE=(?P<frame>RAS|LPS)(;SCALE=(?P<scale>\d[\d.]*(e[-+]?\d+)?))?")


@dataclass(frozen=True)
class SurfaceFile:
    """All that a file holds, in its own order and coordinates, with nothing merged or mended.

    Attributes:
        triangles: A polygon of n corners gives n − 2 in a row, as a fan from its first corner.
        frame: None if the file does not say.
        unit: The length in mm of the file's unit. None if it does not say.
    """

    points: Array
    triangles: Array
    frame: Frame | None = None
    unit: float | None = None


def read_surface(path: Path) -> SurfaceFile:
    require_file(path, most_megabytes=1500)
    with located(path):
        suffix = path.suffix.lower()
        if suffix not in SUFFIXES:
            raise InputError(f"a surface must be one of {', '.join(SUFFIXES)}.")
        if suffix in (".ply", ".obj"):
            surface = _read_polygons(path)
        elif suffix == ".glb":
            surface = _read_glb(path)
        else:
            surface = _read_with_vtk(path)
        _check(surface.points, surface.triangles)
    return surface


def write_surface(
    path: Path, points: Array, triangles: Array, frame: Frame | None, colours: Array | None = None
) -> None:
    """Write binary STL or PLY, with its frame if that is known. PLY takes each triangle's RGBA."""
    import trimesh

    mesh = trimesh.Trimesh(points, triangles, face_colors=colours, process=False)
    statement = (f"Sutura output. SPACE={frame}" if frame else "Sutura output.").encode()
    if path.suffix == ".stl":
        content = trimesh.exchange.stl.export_stl(mesh)[_STL_HEADER_BYTES:]
        path.write_bytes(statement.ljust(_STL_HEADER_BYTES) + content)
    else:
        content = trimesh.exchange.ply.export_ply(mesh)
        path.write_bytes(content.replace(b"element", b"comment " + statement + b"\nelement", 1))


def _read_with_vtk(path: Path) -> SurfaceFile:
    import pyvista
    from vtkmodules.util.numpy_support import vtk_to_numpy

    dataset = read_dataset(path)
    statement = _header_of(path)
    if "SPACE" in dataset.field_data:
        statement = f"SPACE={dataset.field_data['SPACE'][0]}"
    if not isinstance(dataset, pyvista.PolyData):  # A solid mesh stands for its outside.
        dataset = dataset.extract_surface(algorithm="dataset_surface")
    if dataset.n_strips:
        dataset = dataset.triangulate()

    points = np.array(dataset.points, dtype=float)
    corners = vtk_to_numpy(dataset.GetPolys().GetConnectivityArray())
    sizes = np.diff(vtk_to_numpy(dataset.GetPolys().GetOffsetsArray()))
    triangles = Polygons(points, corners, sizes).triangles()
    if path.suffix.lower() == ".stl" and len(triangles) < _count_in_stl(statement):
        raise InputError(DAMAGED)
    return _as_stated(points, triangles, statement)


def _count_in_stl(header: str) -> int:
    """The number of triangles that a binary file states. VTK reads on, however many there are."""
    count = header[_STL_HEADER_BYTES:][:4].encode("latin-1")
    is_binary = count.endswith(b"\0")  # Any count within the limit does, and no text.
    return int.from_bytes(count, "little") if is_binary else 0


def _read_polygons(path: Path) -> SurfaceFile:
    try:
        polygons = read_ply(path) if path.suffix.lower() == ".ply" else read_obj(path)
    except Exception:  # The libraries let through whatever their parsers meet.
        raise InputError(DAMAGED) from None
    return _as_stated(polygons.points, polygons.triangles(), _header_of(path))


def _read_glb(path: Path) -> SurfaceFile:
    """All the parts of the scene, in their places."""
    import trimesh

    content = path.read_bytes()
    is_compressed = b"KHR_draco_mesh" in content or b"_meshopt_compression" in content
    if is_compressed or content.startswith(b"glTF\x01"):
        raise InputError("Sutura reads glTF 2 without compression. Export it so, or as PLY.")
    try:
        file = io.BytesIO(content)  # Without its name, no texture beside it is looked for.
        scene = trimesh.load_scene(file, file_type="glb", process=False, skip_materials=True)
        parts = [part for part in scene.dump() if isinstance(part, trimesh.Trimesh)]
    except Exception:  # trimesh lets through whatever its parsers meet.
        raise InputError(DAMAGED) from None
    if not parts:
        return SurfaceFile(np.empty((0, 3)), np.empty((0, 3), dtype=int))
    points, triangles = trimesh.util.append_faces(
        [part.vertices for part in parts], [part.faces for part in parts]
    )
    # glTF is in metres. But many programs write their own unit, which shows as an impossible size.
    metre = MILLIMETRES["m"]
    is_in_metres = np.ptp(points, axis=0).max() * metre <= LARGEST_BODY
    return SurfaceFile(np.array(points), np.array(triangles), unit=metre if is_in_metres else None)


def _header_of(path: Path) -> str:
    with path.open("rb") as file:
        return file.read(_HEADER_BYTES).decode("latin-1")


def _as_stated(points: Array, triangles: Array, statement: str) -> SurfaceFile:
    """Slicer's files are in mm, unless they state the factor by which they were scaled."""
    stated = _SPACE.search(statement)
    if not stated:
        return SurfaceFile(points, triangles)
    frame: Frame = "RAS" if stated["frame"] == "RAS" else "LPS"
    return SurfaceFile(points, triangles, frame, unit=1 / float(stated["scale"] or 1))


def _check(points: Array, triangles: Array) -> None:
    if len(triangles) == 0:
        raise InputError("it holds no triangles. If it is a point cloud, mesh it first.")
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(f"it has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}.")
    corners_exist = triangles.min() >= 0 and triangles.max() < len(points)
    if not (corners_exist and np.isfinite(points[triangles]).all()):
        raise InputError("some of its triangles have corners that are missing or not numbers.")
