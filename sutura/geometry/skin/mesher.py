"""The one mesher for all patterns.

The two sides of a cut lie on one line, but need nodes of their own, and gmsh cannot mesh a slit of
no width. So each lip is retracted a little into its skin while gmsh works, and then put back.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from typing import Any

import numpy as np
import shapely

from sutura.arrays import Array
from sutura.geometry.meshing import Triangles, gmsh_session, triangulate
from sutura.geometry.skin.edges import Lip, as_complex, as_pairs
from sutura.geometry.skin.faults import PatternError
from sutura.geometry.skin.grading import CORNER_GROWTH, Grading
from sutura.geometry.skin.mesh import Skin
from sutura.geometry.skin.pattern import MAIN_SHEET, Pattern
from sutura.geometry.skin.stations import (
    sharp_corners,
    stations_along_open_lip,
    stations_along_seam,
    stops_round_corners,
)
from sutura.geometry.skin.sutures import Stitching

# A corner is retracted by a share of the shorter side beside it. On an arc it must also clear the
# bulge between the arc and its chords, since the facing lip has other chords.
_RETRACTION_PER_SIDE = 0.01
_RETRACTION_PER_BULGE = 1.2
_SHARPEST_MITRE = 0.1  # A sharp tip of skin is retracted at most ten times as far as its sides.
_TANGENT_STEP = 1e-4  # Of a side, over which its direction at an end is taken
_ABOUT_TURN = np.pi - 1e-3
_MARGIN_OVER_NEAR = 1.5  # Cells along a free margin, over those along the cuts
_FEWEST_RIM_SIDES = 12  # To a quarter of the rim

Stations = dict[Lip, Array]


@dataclass(frozen=True)
class _LoopCorners:
    """The corners of cells round a loop of lips: where they belong, and where gmsh gets them."""

    true: Array
    retracted: Array


@dataclass(frozen=True)
class _MeshedDisc:
    """What gmsh makes: a mesh, and its nodes in order round each loop and round the rim."""

    mesh: Triangles
    loops: list[Array]
    rim: Array


@dataclass(frozen=True)
class _Focus:
    """gmsh's points round which cells are smaller than elsewhere, and their size there."""

    points: list[int]
    size: float


def mesh_pattern(pattern: Pattern, grading: Grading, stitching: Stitching | None = None) -> Skin:
    """Mesh the skin, with matching nodes on the lips of each seam and at the ends of each bite."""
    stations = _stations_of(pattern, grading, stitching)
    slits = [[side, side.reversed] for side in pattern.margins]
    for side, other_side in slits:
        size = max(_MARGIN_OVER_NEAR * grading.near, _size_along(side, pattern, grading))
        stations[side] = stations_along_open_lip(side, size)
        stations[other_side] = 1 - stations[side][::-1]
    lip_loops = [*pattern.loops, *slits]
    loops = [_corners_round(loop, stations) for loop in lip_loops]
    _refuse_crossed_retractions(pattern, loops)
    disc = _mesh_disc(pattern, loops, grading)
    _put_lips_back(pattern, loops, disc)

    nodes: dict[Lip, Array] = {}
    for loop, loop_nodes in zip(lip_loops, disc.loops, strict=True):
        nodes |= _nodes_by_lip(loop, loop_nodes, stations)
    seams = [np.column_stack([nodes[seam.left], nodes[seam.right][::-1]]) for seam in pattern.seams]
    skin = Skin(
        disc.mesh.points,
        disc.mesh.cells,
        rim=disc.rim,
        seams=seams,
        seam_lengths=[seam.length for seam in pattern.seams],
        open_lips=[nodes[lip] for lip in pattern.open_lips],
        in_flap=_cells_within(pattern.flaps, disc.mesh),
        landmarks=pattern.landmarks,
        seam_corners=[seam.corners for seam in pattern.seams],
        margins=disc.loops[len(pattern.loops) :],
        margin_names=[side.edges[0].start_name for side in pattern.margins],
    )
    return skin.placed(pattern.placement)


def _size_along(margin: Lip, pattern: Pattern, grading: Grading) -> float:
    """A margin that is far from the cuts is hardly pulled, and needs fewer cells."""
    line = shapely.MultiLineString([as_pairs(edge.trace()) for edge in margin.edges])
    return float(grading.size_at(line.distance(pattern.wound))) / 2


def _stations_of(pattern: Pattern, grading: Grading, stitching: Stitching | None) -> Stations:
    stations = {lip: stations_along_open_lip(lip, grading.near) for lip in pattern.open_lips}
    for seam in pattern.seams:
        if stitching:
            stops = list(stitching.bites(seam.shape).ravel())
        else:
            stops = stops_round_corners(seam, grading.distances_from_corner())
        stations |= stations_along_seam(seam, grading.near, stops)
    return stations


def _corners_round(loop: Sequence[Lip], stations: Stations) -> _LoopCorners:
    """Each corner is retracted into the skin, along the bisector of the two sides that meet."""

    def along_sides(share: float) -> Array:
        """The point that lies this share of the way along each cell's side."""
        return np.concatenate(
            [lip.at(stations[lip][:-1] + share * np.diff(stations[lip])) for lip in loop]
        )

    corners = along_sides(0)
    arriving = corners - np.roll(along_sides(1 - _TANGENT_STEP), 1)
    leaving = along_sides(_TANGENT_STEP) - corners
    turns = np.angle(leaving / arriving)
    turns[turns > _ABOUT_TURN] = -np.pi  # At the end of a slit, the skin lies all round.
    headings = np.exp(1j * (np.angle(arriving) + turns / 2))

    next_corners = np.roll(corners, -1)
    sides = np.abs(next_corners - corners)
    bulges = np.abs(along_sides(0.5) - (corners + next_corners) / 2)
    distances = _RETRACTION_PER_SIDE * np.minimum(sides, np.roll(sides, 1))
    distances += _RETRACTION_PER_BULGE * np.maximum(bulges, np.roll(bulges, 1))
    distances /= np.maximum(np.cos(np.maximum(turns, 0) / 2), _SHARPEST_MITRE)
    return _LoopCorners(true=corners, retracted=corners + distances * 1j * headings)


def _refuse_crossed_retractions(pattern: Pattern, loops: Sequence[_LoopCorners]) -> None:
    """Retracted lips cross where the skin is very thin, and gmsh would then search without end."""
    starts = np.concatenate([loop.retracted for loop in loops])
    ends = np.concatenate([np.roll(loop.retracted, -1) for loop in loops])
    sides = shapely.linestrings(as_pairs(np.column_stack([starts, ends])))
    crossing, _ = shapely.STRtree(sides).query(sides, "crosses")
    if crossing.size:
        raise _too_thin(pattern, starts[crossing[0]])


def _mesh_disc(pattern: Pattern, loops: Sequence[_LoopCorners], grading: Grading) -> _MeshedDisc:
    with gmsh_session() as gmsh:
        geo = gmsh.model.geo
        loop_points = [_add_points(geo, loop.retracted) for loop in loops]
        rim_points = _add_points(geo, _rim_corners(pattern, grading))
        loop_lines = [_add_ring(geo, points) for points in loop_points]
        rim_lines = _add_ring(geo, rim_points)
        pieces = [*pattern.pieces, *[MAIN_SHEET] * len(pattern.margins)]
        _add_surfaces(geo, pieces, loop_lines, rim_lines)
        foci = _add_foci(geo, pattern, grading)
        geo.synchronize()

        is_near = [True] * len(pattern.loops) + [
            _size_along(side, pattern, grading) < _MARGIN_OVER_NEAR * grading.near
            for side in pattern.margins
        ]
        wound_points = [point for points in compress(loop_points, is_near) for point in points]
        _set_cell_sizes(gmsh.model.mesh.field, wound_points, foci, grading)
        mesh, node_of_tag = triangulate(gmsh)
        return _MeshedDisc(
            mesh,
            loops=[node_of_tag[_node_tags_round(gmsh, lines)] for lines in loop_lines],
            rim=node_of_tag[_node_tags_round(gmsh, rim_lines)],
        )


def _rim_corners(pattern: Pattern, grading: Grading) -> list[complex]:
    """A regular polygon, with a corner on each axis."""
    radius = pattern.skin_radius
    centre = pattern.disc_centre
    wound_radius = np.abs(as_complex(shapely.get_coordinates(pattern.wound)) - centre).max()
    size = grading.size_at(radius - wound_radius)
    sides_per_quarter = max(_FEWEST_RIM_SIDES, math.ceil(math.pi * radius / 2 / size))
    angles = np.linspace(0, 2 * np.pi, 4 * sides_per_quarter, endpoint=False)
    return [
        centre + complex(radius * math.cos(angle), radius * math.sin(angle)) for angle in angles
    ]


def _add_points(geo: Any, points: Sequence[complex] | Array) -> list[int]:
    return [geo.addPoint(point.real, point.imag, 0) for point in points]


def _add_ring(geo: Any, points: list[int]) -> list[int]:
    """Join points in a ring, by lines that each become one side of a cell."""
    lines = [geo.addLine(start, end) for start, end in pairwise([*points, points[0]])]
    for line in lines:
        geo.mesh.setTransfiniteCurve(line, 2)
    return lines


def _add_surfaces(
    geo: Any, pieces: Sequence[int], loop_lines: Sequence[list[int]], rim_lines: list[int]
) -> None:
    """Add the main sheet and each island, with the wounds in it as holes."""
    curves = {loop: geo.addCurveLoop(lines) for loop, lines in enumerate(loop_lines)}
    curves[MAIN_SHEET] = geo.addCurveLoop(rim_lines)
    for piece in dict.fromkeys([MAIN_SHEET, *pieces]):
        holes = [loop for loop, owner in enumerate(pieces) if owner == piece and loop != piece]
        geo.addPlaneSurface([curves[loop] for loop in (piece, *holes)])


def _seam_corners(pattern: Pattern) -> list[complex]:
    corners: list[complex] = []
    for seam in pattern.seams:
        fractions = sharp_corners(seam)
        corners += [*seam.left.at(fractions), *seam.right.at(1 - fractions)]
    return corners


def _add_foci(geo: Any, pattern: Pattern, grading: Grading) -> list[_Focus]:
    foci = []
    if grading.corner:
        foci.append(_Focus(_add_points(geo, _seam_corners(pattern)), grading.corner))
    if grading.key_point:
        foci.append(_Focus(_add_points(geo, pattern.landmarks.key_points), grading.key_point))
    return [focus for focus in foci if focus.points]


def _set_cell_sizes(
    fields: Any, wound_points: list[int], foci: Sequence[_Focus], grading: Grading
) -> None:
    sizes = [_growing_sizes(fields, wound_points, grading.near, grading.far, grading.reach)]
    reach = grading.far / CORNER_GROWTH
    for focus in foci:
        sizes.append(_growing_sizes(fields, focus.points, focus.size, grading.far, reach))
    smallest = fields.add("Min")
    fields.setNumbers(smallest, "FieldsList", sizes)
    fields.setAsBackgroundMesh(smallest)


def _growing_sizes(fields: Any, points: list[int], near: float, far: float, reach: float) -> int:
    """gmsh's field of sizes that grow with the distance from these points."""
    distance = fields.add("Distance")
    fields.setNumbers(distance, "PointsList", points)
    size = fields.add("Threshold")
    fields.setNumber(size, "InField", distance)
    fields.setNumber(size, "SizeMin", near)
    fields.setNumber(size, "SizeMax", far)
    fields.setNumber(size, "DistMin", 0)
    fields.setNumber(size, "DistMax", reach)
    return size


def _node_tags_round(gmsh: Any, lines: list[int]) -> list[int]:
    """The nodes round a ring: a corner, the middle of a side, the next corner, and so on."""
    tags = []
    for line in lines:
        _, _, (side,) = gmsh.model.mesh.getElements(1, line)
        start, _end, middle = side
        tags += [start, middle]
    return tags


def _put_lips_back(pattern: Pattern, loops: Sequence[_LoopCorners], disc: _MeshedDisc) -> None:
    """Undo the retraction, and keep the sides of the cells straight."""
    mesh = disc.mesh
    for loop, nodes in zip(loops, disc.loops, strict=True):
        mesh.points[nodes[::2]] = as_pairs(loop.true)
    corners = mesh.points[mesh.cells[:, :3]]
    mesh.points[mesh.cells[:, 3:]] = (corners + np.roll(corners, -1, axis=1)) / 2
    if mesh.areas.min() <= 0:
        inverted = corners[mesh.areas.argmin()]
        raise _too_thin(pattern, complex(*inverted.mean(axis=0)))


def _nodes_by_lip(loop: Sequence[Lip], nodes: Array, stations: Stations) -> dict[Lip, Array]:
    """Share out the nodes round a loop. Each lip ends on the node at which the next begins."""
    by_lip = {}
    first = 0
    for lip in loop:
        sides = len(stations[lip]) - 1
        last = first + 2 * sides
        by_lip[lip] = nodes.take(range(first, last + 1), mode="wrap")
        first = last
    return by_lip


def _cells_within(outlines: Sequence[Array], mesh: Triangles) -> Array:
    # A buffer of 0 mends an outline that touches itself.
    polygons = [shapely.Polygon(as_pairs(outline)).buffer(0) for outline in outlines]
    x, y = mesh.points[mesh.cells[:, :3]].mean(axis=1).T
    return shapely.contains_xy(shapely.union_all(polygons), x, y)


def _too_thin(pattern: Pattern, where: complex) -> PatternError:
    samples = np.linspace(0, 1, 50)
    nearest = min(pattern.edges, key=lambda edge: np.abs(edge.at(samples) - where).min())
    return PatternError(
        f"the skin at the edge {nearest}, near ({where.real:.3g}, {where.imag:.3g}), is too thin "
        "to mesh. Widen it, or lower mesh_size.",
        at=where,
    )
