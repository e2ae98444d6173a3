"""A flap pattern as data: where the skin is cut, and which edges are sewn together."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import shapely

from sutura.errors import InputError
from sutura.model import Array

Point = tuple[float, float]
Edge = tuple[str, str]


@dataclass(frozen=True)
class Pattern:
    """A flap, lying in a hole cut from a disc of skin at the origin.

    Both outlines run from one end of the pedicle, where the flap stays attached, to the other.
    What lies in the hole but outside the flap is excised. A place where both have a corner takes
    two names, such as D and D′, so that an edge always belongs to one side of a cut.

    Attributes:
        arcs: Edges that run anticlockwise round a centre. All others are straight.
        seams: Pairs of edges: (A, B), (C, D) sews A to C and B to D, uniformly in arc length.
        key_points: Where strain is reported, averaged within `key_radius`.
        distal: Indices of the key points at the far end of the flap.
    """

    points: Mapping[str, Point]
    flap: Sequence[str]
    hole: Sequence[str]
    seams: Sequence[tuple[Edge, Edge]]
    key_points: Sequence[Point]
    key_radius: float
    distal: Sequence[int]
    skin_radius: float
    arcs: Mapping[Edge, Point] = field(default_factory=dict)

    @property
    def pedicle(self) -> Edge:
        return self.flap[-1], self.flap[0]

    def trace(self, edge: Edge, segments: int) -> Array:
        """Points along an edge, ends included, at equal steps of arc length."""
        if edge[::-1] in self.arcs:
            return self.trace((edge[1], edge[0]), segments)[::-1]
        start, end = (complex(*self.points[name]) for name in edge)
        fraction = np.linspace(0, 1, segments + 1)
        path: Array
        if edge in self.arcs:
            centre = complex(*self.arcs[edge])
            sweep = np.angle((end - centre) / (start - centre)) % (2 * np.pi)
            path = centre + (start - centre) * np.exp(1j * sweep * fraction)
        else:
            path = start + (end - start) * fraction
        return np.column_stack([path.real, path.imag])

    def length(self, edge: Edge) -> float:
        return float(np.linalg.norm(np.diff(self.trace(edge, 360), axis=0), axis=1).sum())

    def polygon(self, outline: Sequence[str]) -> shapely.Polygon:
        paths = [
            self.trace(edge, 360 if edge in self.arcs or edge[::-1] in self.arcs else 1)[:-1]
            for edge in edges_of(outline)
        ]
        return shapely.Polygon(np.concatenate(paths))

    def check(self) -> None:
        """Refuse a pattern that could not be cut from the skin."""
        for name, point in self.points.items():
            if np.hypot(*point) >= self.skin_radius:
                raise self._outside(f"its corner {name} is {np.hypot(*point):.4g} mm")
        for edge in (*edges_of(self.flap), *edges_of(self.hole)):
            if self.length(edge) < 1e-3 * self.key_radius:
                raise InputError(f"the pattern's edge {''.join(edge)} has no length to speak of.")
        flap, hole = self.polygon(self.flap), self.polygon(self.hole)
        crossing = "the pattern crosses itself: {}. Choose other sizes or angles."
        for part, polygon in (("the flap's outline", flap), ("the cut round the flap", hole)):
            if not polygon.is_valid:
                raise InputError(crossing.format(f"{part} meets itself"))
        # The margin covers the chords that stand in for arcs.
        if not hole.buffer(1e-4 * np.sqrt(hole.area)).covers(flap):
            raise InputError(crossing.format("the flap overlaps the skin round it"))
        reach = max(shapely.hausdorff_distance(hole, shapely.Point(0, 0)), self._key_reach())
        if reach + self.key_radius >= self.skin_radius:
            raise self._outside(f"it needs skin {reach + self.key_radius:.4g} mm")
        for number, point in enumerate(shapely.points(self.key_points), start=1):
            if hole.contains(point) and not flap.covers(point):
                raise InputError(f"with these sizes, key point {number} falls in excised skin.")

    def _key_reach(self) -> float:
        return float(np.linalg.norm(self.key_points, axis=1).max())

    def _outside(self, what: str) -> InputError:
        return InputError(
            f"the pattern leaves the disc of skin: {what} from the centre, and skin_radius is "
            f"{self.skin_radius:g} mm. Shrink the pattern or enlarge the disc."
        )


def edges_of(outline: Sequence[str]) -> Iterator[Edge]:
    """The edges of a closed outline, the pedicle last."""
    return zip(outline, [*outline[1:], outline[0]], strict=True)
