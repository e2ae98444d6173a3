"""The mesher for all flap patterns."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely

from sutura.geometry.meshing import Triangles, gmsh_session, triangulate
from sutura.geometry.pattern import Edge, Pattern, edges_of
from sutura.model import Array


@dataclass(frozen=True)
class Grading:
    """Cells of size `near` at the cuts, growing linearly to `far` at a distance `reach`."""

    near: float
    far: float
    reach: float = 50.0

    def estimate_cells(self, pattern: Pattern) -> float:
        """About how many cells a mesh would have, without making it."""
        # Buffering is slow on finely divided arcs, and very slow on two that coincide.
        outlines = [pattern.polygon(outline) for outline in (pattern.hole, pattern.flap)]
        cuts = [part.simplify(0.01 * math.sqrt(part.area)).boundary for part in outlines]
        distances = np.append(0, self.reach * np.geomspace(0.01, 1, 9))
        within = [shapely.union_all(shapely.buffer(cuts, d, quad_segs=3)).area for d in distances]
        disc = math.pi * pattern.skin_radius * pattern.skin_radius
        within = np.minimum([*within, disc], disc).tolist()
        middles = np.append((distances[1:] + distances[:-1]) / 2, self.reach)
        sizes = np.interp(middles, [0, self.reach], [self.near, self.far])
        with np.errstate(all="ignore"):
            return float(np.nansum(np.diff(within) / (math.sqrt(3) / 4 * sizes**2)))


@dataclass(frozen=True)
class Skin(Triangles):
    """A meshed pattern.

    Attributes:
        rim: The nodes on the edge of the disc.
        flap: The nodes of the flap.
        seams: For each seam, the pairs of nodes sewn together, in order along it.
    """

    rim: Array
    flap: Array
    seams: tuple[Array, ...]


def mesh_pattern(pattern: Pattern, grading: Grading) -> Skin:
    """Mesh the flap and its surround as two surfaces that share only the pedicle."""
    segments = {pattern.pedicle: math.ceil(pattern.length(pattern.pedicle) / grading.near)}
    for seam in pattern.seams:
        # Paired edges get equally many nodes. The nudge keeps round-off from adding one.
        count = max(3, math.ceil(max(map(pattern.length, seam)) / grading.near - 1e-9))
        segments |= dict.fromkeys(seam, count)

    with gmsh_session() as gmsh:
        geo = gmsh.model.geo
        corners = {name: geo.addPoint(*point, 0) for name, point in pattern.points.items()}
        lines: dict[Edge, list[int]] = {}
        on_cuts = list(corners.values())
        for (start, end), count in segments.items():
            inner = [geo.addPoint(*xy, 0) for xy in pattern.trace((start, end), count)[1:-1]]
            lines[start, end] = _chain(geo, [corners[start], *inner, corners[end]])
            lines[end, start] = [-line for line in reversed(lines[start, end])]
            on_cuts += inner

        def loop(outline: Iterable[str]) -> int:
            return geo.addCurveLoop([line for e in edges_of(list(outline)) for line in lines[e]])

        rim = _rim(geo, pattern, grading)
        geo.addPlaneSurface([geo.addCurveLoop(rim), loop(pattern.hole)])
        flap = geo.addPlaneSurface([loop(pattern.flap)])
        geo.synchronize()
        _grade(gmsh.model.mesh.field, on_cuts, grading)
        mesh, index = triangulate(gmsh)

        def nodes_along(chain: list[int]) -> Array:
            # Each line is one element, whose nodes gmsh lists as start, end, middle.
            ends = np.array([gmsh.model.mesh.getElements(1, abs(line))[2][0] for line in chain])
            return index[np.append(ends[:, [0, 2]].ravel(), ends[-1, 1])]

        seams = [np.column_stack([nodes_along(lines[e]) for e in seam]) for seam in pattern.seams]
        in_flap = np.unique(index[gmsh.model.mesh.getElements(2, flap)[2][0]])
        return Skin(mesh.points, mesh.cells, nodes_along(rim)[:-1], in_flap, tuple(seams))


def _chain(geo: Any, points: list[int]) -> list[int]:
    """Join points by lines that each become one side of a cell."""
    lines = [geo.addLine(*ends) for ends in pairwise(points)]
    for line in lines:
        geo.mesh.setTransfiniteCurve(line, 2)
    return lines


def _rim(geo: Any, pattern: Pattern, grading: Grading) -> list[int]:
    radius = pattern.skin_radius
    gap = radius - np.linalg.norm(pattern.polygon(pattern.hole).exterior.coords, axis=1).max()
    size = np.interp(gap, [0, grading.reach], [grading.near, grading.far])
    count = 4 * max(12, math.ceil(math.pi * radius / 2 / size))
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    points = [geo.addPoint(radius * math.cos(a), radius * math.sin(a), 0) for a in angles]
    return _chain(geo, [*points, points[0]])


def _grade(field: Any, points: list[int], grading: Grading) -> None:
    distance, size = field.add("Distance"), field.add("Threshold")
    field.setNumbers(distance, "PointsList", points)
    settings = {
        "InField": distance,
        "SizeMin": grading.near,
        "SizeMax": grading.far,
        "DistMin": 0,
        "DistMax": grading.reach,
    }
    for name, value in settings.items():
        field.setNumber(size, name, value)
    field.setAsBackgroundMesh(size)
