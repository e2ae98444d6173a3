"""From the network's probabilities to hollows that may be wounds, checked against the geometry."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.surface import Surface, format_point
from sutura.wound.hollow import Hollow, surroundings
from sutura.wound.rims import outlined
from sutura.wound.symmetry import Mirror, has_twin, mirror_of

LIKELY = 0.5
"""The probability above which a point starts a candidate."""

_FALLING_THRESHOLDS = (LIKELY, 0.2)  # The same, in turn, near a point that a user gives
_POSSIBLE = 0.65  # The confidence from which a hollow is mentioned
_SURE = 0.85  # And from which it is filled unasked
_TWIN_ODDS = 0.1  # What a twin on the other side multiplies the odds of a wound by
_CONFIDENCE_QUANTILE = 0.75  # Above the median, since probabilities fall towards any rim

# A smaller hollow may be a pore or a pit.
_LEAST_AREA = 12  # mm²
_LEAST_DEPTH = 1.0  # mm
_LEAST_VOLUME = 25.0  # mm³

_LEAST_DEPTH_OVER_NOISE = 5
_LEAST_WIDTH_OVER_SPACING = 1.0
_MOST_LENGTH = 75  # mm. The network knows wounds up to about 60.
_REACH = 12.0  # mm from a user's point to the wound that it means


@dataclass(frozen=True)
class Candidate:
    """A region that the network takes for a wound.

    Attributes:
        points: The region's, by their indices in the scan.
        confidence: The upper quartile, by area, of the probabilities of its likeliest points.
        depth, volume: In mm and mm³, under the healthy surface that would span it.
        place: Its deepest point.
        flaw: Why the scan cannot give its measures, if it cannot.
    """

    points: Array
    confidence: float
    depth: float
    volume: float
    place: Array
    flaw: str | None

    @property
    def is_hollow(self) -> bool:
        """Whether it is deep and large enough to be a wound."""
        return self.depth >= _LEAST_DEPTH and self.volume >= _LEAST_VOLUME


def found_unaided(scan: Surface, probabilities: Array) -> tuple[list[Candidate], list[Candidate]]:
    """The hollows that are surely wounds, and those that might be."""
    mirror = cache(lambda: mirror_of(scan))  # It is slow to find, and a healthy scan needs none.
    sure, unsure = [], []
    for piece in scan.pieces(probabilities > LIKELY):
        if scan.masses[piece].sum() < _LEAST_AREA:
            continue
        if _confidence(scan, piece, probabilities) < _POSSIBLE:
            continue
        candidate = _candidate(scan, piece, probabilities)
        if candidate is None:
            continue
        confidence = _given_symmetry(candidate, scan, mirror())
        if confidence >= _SURE and not candidate.flaw:
            sure.append(candidate)
        elif confidence >= _POSSIBLE:
            unsure.append(candidate)
    wounded = scan.union(scan.region_of(wound.points) for wound in sure)
    return sure, [hollow for hollow in unsure if not wounded[hollow.points].any()]


def _given_symmetry(candidate: Candidate, scan: Surface, mirror: Mirror | None) -> float:
    """The confidence that a hollow is a wound, once the other side has been looked at."""
    confidence = candidate.confidence
    region = scan.region_of(candidate.points)
    skin, index_in_scan = surroundings(scan, region)
    if mirror and has_twin(mirror, scan, skin, region[index_in_scan], candidate.depth):
        return _TWIN_ODDS * confidence / (_TWIN_ODDS * confidence + 1 - confidence)
    return confidence


def found_at(scan: Surface, probabilities: Array, point: Array) -> Candidate:
    """The hollow nearest a user's point. Since a wound is known to be there, faint signs count."""
    gap = np.linalg.norm(scan.centres - point, axis=1).min()
    if gap > _REACH:
        raise InputError(
            f"--at {format_point(point)} is {gap:.3g} mm from the scan. Give it in the scan's own "
            "frame and unit."
        )
    distances = np.linalg.norm(scan.points - point, axis=1)
    furthest = distances.min() + _REACH

    def distance_to(piece: Array) -> float:
        return distances[piece].min()

    for threshold in _FALLING_THRESHOLDS:
        pieces = scan.pieces(probabilities > threshold)
        nearby = [piece for piece in pieces if distance_to(piece) < furthest]
        for piece in sorted(nearby, key=distance_to):
            candidate = _candidate(scan, piece, probabilities)
            if candidate and candidate.flaw:
                raise InputError(
                    f"the hollow near {format_point(point)} cannot be measured: {candidate.flaw}. "
                    "Scan it again, or list its triangles with --mask."
                )
            if candidate:
                return candidate
    raise InputError(
        f"no wound shows near {format_point(point)}. If there is one, list its triangles with "
        "--mask."
    )


def _confidence(scan: Surface, piece: Array, probabilities: Array) -> float:
    weights = scan.masses[piece]
    return float(
        np.quantile(
            probabilities[piece], _CONFIDENCE_QUANTILE, weights=weights, method="inverted_cdf"
        )
    )


def _candidate(scan: Surface, piece: Array, probabilities: Array) -> Candidate | None:
    """The candidate round a piece of likely points, outlined and measured, if it is hollow."""
    core = scan.region_of(piece)
    skin, index_in_scan = surroundings(scan, core)
    core = core[index_in_scan]
    if skin.boundary[core].all() or core.all():
        return None
    hollow = Hollow(skin, outlined(skin, core, probabilities[index_in_scan]))
    candidate = Candidate(
        points=index_in_scan[hollow.region],
        confidence=_confidence(scan, piece, probabilities),
        depth=hollow.depth,
        volume=hollow.volume,
        place=skin.points[hollow.depths.argmax()],
        flaw=_flaw(hollow, core),
    )
    return candidate if candidate.is_hollow else None


def _flaw(hollow: Hollow, core: Array) -> str | None:
    """Why the scan cannot give a hollow's measures, or None if it can."""
    quality = hollow.quality
    length, width = hollow.length_and_width
    if (core & hollow.skin.boundary).any():
        return "it runs off the edge of the scan, or into an opening in it"
    if length > _MOST_LENGTH:
        return f"it is {length:.0f} mm long, and wounds are found up to {_MOST_LENGTH} mm"
    if hollow.depth < _LEAST_DEPTH_OVER_NOISE * quality.noise:
        return f"the scan is too rough there, with {quality.noise:.1g} mm of noise"
    if width < _LEAST_WIDTH_OVER_SPACING * quality.spacing:
        return f"the scan is too coarse there, with points {quality.spacing:.0f} mm apart"
    return None
