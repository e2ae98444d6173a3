"""A wound under its lid: how deep it is at each point, where its wall is, and its measures."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import null_space
from scipy.spatial import ConvexHull

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, unit
from sutura.wound.contours import loops_round, smoothest_line
from sutura.wound.healing import depths_below, healed
from sutura.wound.quality import Quality

_SURROUNDINGS = 14  # mm of skin that are kept round a wound, or so many rings if that is more:
_SURROUNDING_RINGS = 5

_NOISE_BLUR = 2  # Times the noise: the length over which depths are smoothed
_LEAST_DEPTH = 0.08  # mm. A point at the edge that is shallower is skin.
_WALL_SHARE = 0.2  # So is one with less than this share of the depth just beside it.
_BESIDE = 1.0  # mm, or one ring if that is more
_MOST_TRIM = 3.0  # mm from the edge, or one ring. Further in, a shallow point is the lid's fault.


def surroundings(scan: Surface, region: Array) -> tuple[Surface, Array]:
    """The part of a scan round a region, and the index in the scan of each of its points."""
    return scan.part(scan.touching(scan.grown(region, _SURROUNDINGS, _SURROUNDING_RINGS)))


@dataclass(frozen=True, eq=False)
class Hollow:
    """A region of skin, and the healthy surface that spans it.

    Attributes:
        skin: The scan, round the region.
        region: The points that are healed. It may take in a little healthy skin.
        guides: For each of some lids, the surface whose shape it copies, such as a fitted face
            or the scan's mirror image, or None. The lid is their mean.
    """

    skin: Surface
    region: Array
    guides: tuple[Surface | None, ...] = (None,)

    @cached_property
    def lids(self) -> Array:
        """Guides × points × 3: the skin, as each guide heals it."""
        return healed(self.skin, self.region, self.guides)

    @cached_property
    def lid(self) -> Surface:
        """The skin, healed."""
        return self.skin.moved(self.lids.mean(axis=0))

    @cached_property
    def depths(self) -> Array:
        return depths_below(self.skin, self.lid.points)

    @cached_property
    def quality(self) -> Quality:
        """The spacing and the noise of the skin round the wound."""
        return Quality.of(self.skin, ~self.skin.grown(self.region, rings=2))

    @cached_property
    def smooth_depths(self) -> Array:
        """The depths, without the scanner's noise."""
        return self.lid.smoothed(self.depths, _NOISE_BLUR * self.quality.noise)

    @cached_property
    def outward(self) -> Array:
        """The lid's mean normal."""
        return unit(self.lid.area_vectors[self.skin.touching(self.region)].sum(axis=0))

    @cached_property
    def opening(self) -> Array:
        """The region inside the wound's wall."""
        depths = self.smooth_depths
        rings = max(round(_BESIDE / self.quality.spacing), 1)
        deepest_beside = self.skin.greatest_within(depths, rings)
        shallow = depths < np.maximum(_LEAST_DEPTH, _WALL_SHARE * deepest_beside)
        return self.trimmed(self.region, shallow)

    def trimmed(self, region: Array, shallow: Array) -> Array:
        """A region without the shallow points along its edge. It is never left empty."""
        near_edge = self.skin.grown(~region, distance=_MOST_TRIM)
        outside = self.skin.union(
            self.skin.region_of(piece)
            for piece in self.skin.pieces(~region | (shallow & near_edge))
            if not region[piece].all()
        )
        pieces = self.skin.pieces(~outside)
        return self.skin.region_of(pieces[0]) if pieces else region

    @cached_property
    def volume(self) -> float:
        """Between lid and bed, in mm³. Inside the opening, the lid never passes under the bed."""
        lift = np.where(self.opening, np.maximum(-self.smooth_depths, 0), 0)
        lid = self.lid.moved(self.lid.points + lift[:, None] * self.lid.normals)
        # By the divergence theorem, over the lid and the reversed bed
        origin = self.skin.points[self.region].mean(axis=0)
        over = ((lid.centres - origin) * lid.area_vectors).sum()
        under = ((self.skin.centres - origin) * self.skin.area_vectors).sum()
        return float(over - under) / 3

    @property
    def depth(self) -> float:
        return float(self.smooth_depths[self.opening].max())

    @property
    def centre(self) -> Array:
        """The middle of the opening, on the lid."""
        return np.average(self.lid.points, axis=0, weights=self.lid.masses * self.opening)

    @cached_property
    def wall(self) -> Array:
        """The edges that cross the wall, in turn: each a point outside, and then one inside."""
        return max(loops_round(self.skin, self.opening), key=len)

    @property
    def outline(self) -> Array:
        """Points round the top of the wall."""
        return self._outline_from_above @ self._axes

    @property
    def area(self) -> float:
        """Of the opening, along the lid, in mm²."""
        masses = self.lid.masses[self.opening]
        foreshortening = np.average(self.lid.normals[self.opening] @ self.outward, weights=masses)
        x, y, _ = self._outline_from_above.T
        return float(abs(x @ np.roll(y, 1) - y @ np.roll(x, 1)) / 2 / foreshortening)

    @property
    def length_and_width(self) -> tuple[float, float]:
        """Seen from straight above: the opening's longest chord, and its extent across that."""
        in_plan = self._outline_from_above[:, :2]
        hull = in_plan[ConvexHull(in_plan, qhull_options="QJ").vertices]
        chords = (hull[:, None] - hull).reshape(-1, 2)
        longest = chords[np.linalg.norm(chords, axis=1).argmax()]
        across = unit(np.array([-longest[1], longest[0]]))
        return float(np.linalg.norm(longest)), float(np.ptp(hull @ across))

    @cached_property
    def _axes(self) -> Array:
        """Two unit vectors across the lid, and then one along its mean normal."""
        return np.vstack([null_space(self.outward[None]).T, self.outward])

    @cached_property
    def _outline_from_above(self) -> Array:
        """The outline, along those axes."""
        outer, inner = self.wall.T
        # Straight over the bed's point, since the lid spreads out the points of a sheer wall.
        over_inner = self.skin.points[inner] + self.depths[inner, None] * self.outward
        return smoothest_line(self.lid.points[outer] @ self._axes.T, over_inner @ self._axes.T)
