"""Surfaces of triangles, from users' files."""

from pathlib import Path
from typing import Any

import numpy as np

from sutura.errors import InputError
from sutura.io.files import require_file

SUFFIXES = (".stl", ".ply", ".obj", ".glb")
MAX_TRIANGLES = 5_000_000


def read_surface(path: Path) -> Any:
    """A `trimesh.Trimesh` of all that the file holds, with its triangles as they are there."""
    import trimesh

    require_file(path, most_megabytes=1500)
    if path.suffix.lower() not in SUFFIXES:
        raise InputError(f"{path}: a surface must be one of {', '.join(SUFFIXES)}.")
    try:
        with path.open("rb") as file:  # Without its name, no texture beside it is looked for.
            scene = trimesh.load_scene(
                file,
                path.suffix[1:].lower(),
                process=False,
                skip_materials=True,
                group_material=False,
                maintain_order=True,
            )
        parts = [
            part for part in scene.dump() if isinstance(part, trimesh.Trimesh) and len(part.faces)
        ]
        points, triangles = (
            trimesh.util.append_faces([p.vertices for p in parts], [p.faces for p in parts])
            if parts
            else ((), ())
        )
    except Exception:  # trimesh lets through whatever its parsers meet.
        raise InputError(
            f"{path}: it is damaged, or not the kind of file that its name says."
        ) from None
    if not len(triangles):
        raise InputError(f"{path}: it holds no triangles. If it is a point cloud, mesh it first.")
    if len(triangles) > MAX_TRIANGLES:
        raise InputError(
            f"{path}: it has {len(triangles):,} triangles; the limit is {MAX_TRIANGLES:,}."
        )
    if (
        np.max(triangles) >= len(points)
        or not np.isfinite(np.take(points, triangles, axis=0)).all()
    ):
        raise InputError(
            f"{path}: some of its triangles have corners that are missing or not numbers."
        )
    return trimesh.Trimesh(points, triangles, process=False)
