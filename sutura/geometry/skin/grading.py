"""How large the cells of a skin's mesh are, and so about how many there will be."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely

from sutura.geometry.skin.pattern import Pattern

CORNER_GROWTH = 0.5  # Of cells round a corner or a key point, in mm for each mm

_UNIT_TRIANGLE_AREA = math.sqrt(3) / 4
_COARSENING = 1 / 2000  # Of the wound's length, since buffering is slow on finely divided arcs
_NARROWEST_BAND = 1e-6  # mm
_BANDS = 9


@dataclass(frozen=True)
class Grading:
    """Cells of size `near` at the cuts, growing linearly to `far` at a distance `reach`, in mm.

    Attributes:
        corner: The size of cells at the ends and corners of seams, if they are to be smaller there.
            Strain is singular at those places, and most of a mesh's error comes from them.
        key_point: The same at key points. A narrow band of strain may run through one, along the
            fibres from a corner.
    """

    near: float
    far: float
    reach: float = 50.0
    corner: float | None = None
    key_point: float | None = None

    def distances_from_corner(self) -> list[float]:
        """Of the corners of cells along a seam, until the cells have grown to `near`."""
        distances: list[float] = []
        size = self.corner or self.near
        reached = 0.0
        while size < self.near:
            reached += size
            distances.append(reached)
            size *= 1 + CORNER_GROWTH
        return distances

    def size_at(self, distance: Any) -> Any:
        """The size of cells at a distance from the cuts."""
        return np.interp(distance, [0, self.reach], [self.near, self.far])

    def estimate_cells(self, pattern: Pattern) -> float:
        """About how many cells a mesh would have, without making it.

        It divides the disc into bands by distance from the cuts, and fills each band with
        equilateral triangles. The last band is all that lies beyond the reach.
        """
        cuts = shapely.get_parts(pattern.wound.simplify(_COARSENING * pattern.wound.length))
        # The first band is no wider than its cells, however small those are.
        first = np.clip(self.near, _NARROWEST_BAND, 0.01 * self.reach)
        distances = np.append(0, np.geomspace(first, self.reach, _BANDS))
        areas_within = [
            shapely.union_all(shapely.buffer(cuts, distance, quad_segs=3)).area
            for distance in distances
        ]
        disc_area = math.pi * pattern.skin_radius * pattern.skin_radius
        band_middles = np.append((distances[1:] + distances[:-1]) / 2, self.reach)
        # Absurd sizes overflow, and an infinite count is then the right answer.
        with np.errstate(all="ignore"):
            band_areas = np.diff(np.minimum([*areas_within, disc_area], disc_area))
            cell_areas = _UNIT_TRIANGLE_AREA * self.size_at(band_middles) ** 2
            return float(np.nansum(band_areas / cell_areas))
