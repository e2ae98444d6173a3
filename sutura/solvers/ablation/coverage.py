"""How a lesion lies on each tumour and its margin.

The margin is the shell of liver round a tumour that must die with it. It is not asked of the blood
in vessels, or of anything outside the liver. Coverage is found by counting quasi-random points,
since the mesh follows neither the tumours nor the margin.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from scipy.stats import qmc

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.geometry.needles.electrode import Electrode
from sutura.geometry.needles.shapes import Solid, distance_to_segment
from sutura.solvers.ablation.anatomy import Anatomy
from sutura.solvers.ablation.declarations import MM3_PER_CM3
from sutura.solvers.ablation.lesion import Lesion
from sutura.solvers.ablation.meshed_anatomy import MeshedAnatomy
from sutura.solvers.ablation.planning_grid import GRID_REACH

# Sobol points come in powers of two. Many tumours share them out, down to the fewest.
_SAMPLES_LOG2 = 16
_FEWEST_SAMPLES_LOG2 = 12
_FEWEST_IN_TUMOUR = 1000  # For a coverage that is good to a per cent or so
_DECIMALS = 6  # Of a millimetre, to which two points count as one


@dataclass(frozen=True)
class _Samples:
    """Points spread evenly through one tumour and its margin.

    Attributes:
        in_tumour: Whether each is in the tumour, and not in the margin.
        volumes: That each stands for, in mm³.
        is_own: Whether this is the nearest tumour, so that a total counts each place once.
    """

    points: Array
    in_tumour: Array
    volumes: Array
    is_own: Array


@dataclass(frozen=True)
class Coverage:
    """The outputs on the tumours, and the mm³ of them that is dead."""

    outputs: dict[str, Any]
    dead_tumour_volume: float


def box_samples(low: Array, high: Array, count_log2: int) -> tuple[Array, float]:
    """Quasi-random points in a box, and the volume that each stands for."""
    points = low + (high - low) * qmc.Sobol(3, rng=0).random_base2(count_log2)
    return points, np.prod(high - low) / len(points)


def measure_coverage(
    lesion: Lesion,
    outer: Lesion,
    meshed: MeshedAnatomy,
    electrodes: Sequence[Electrode],
    margin: float,
) -> Coverage:
    """The coverage and the smallest margin, of each tumour and of all together.

    Args:
        outer: The lesion with its needles' cooled sleeves filled in. Margins are measured to it.
    """
    anatomy = meshed.anatomy
    beyond = _living_places(outer, meshed)
    coverages = []
    sizes = []
    thinnest = []
    of_tumours = np.zeros(2)  # The dead volume, and the whole
    with_margins = np.zeros(2)
    for tumour, samples in zip(anatomy.tumour_bodies, _samples_of(anatomy, margin), strict=True):
        volumes = samples.volumes * _outside_needles(samples.points, electrodes)
        is_dead = lesion.at(samples.points) > 0
        dead_and_whole = np.array([is_dead * volumes, volumes])
        dead, whole = dead_and_whole @ samples.in_tumour
        coverages.append(dead / whole if whole else 1.0)  # A speck may lie within a needle's track.
        sizes.append(samples.volumes @ samples.in_tumour / MM3_PER_CM3)
        of_tumours += dead_and_whole @ (samples.in_tumour & samples.is_own)
        with_margins += dead_and_whole @ samples.is_own

        inside = samples.points[samples.in_tumour & (volumes > 0)]
        surviving = inside[outer.at(inside) <= 0] if len(inside) else inside
        thinnest.append(_thinnest(tumour, np.vstack([beyond, surviving]), anatomy))

    smallest_margin, thinnest_at = min(thinnest, key=lambda each: each[0])
    outputs = {
        "coverage": of_tumours[0] / of_tumours[1],
        "margin_coverage": with_margins[0] / with_margins[1],
        "smallest_margin": smallest_margin,
        "thinnest_at": thinnest_at,
        "tumour_coverages": coverages,
        "tumour_margins": [own_margin for own_margin, _ in thinnest],
        "tumour_volumes": sizes,
        "tumour_centres": anatomy.tumour_centres,
    }
    return Coverage(outputs, dead_tumour_volume=of_tumours[0])


@lru_cache(maxsize=2)
def _samples_of(anatomy: Anatomy, margin: float) -> list[_Samples]:
    tumours = anatomy.tumour_bodies
    count_log2 = max(_SAMPLES_LOG2 - round(np.log2(len(tumours))), _FEWEST_SAMPLES_LOG2)
    every = [_samples_round(tumour, anatomy, margin, count_log2) for tumour in tumours]
    if not any(samples.in_tumour.any() for samples in every):
        raise RunFailed("the tumours lie wholly within vessels.")
    return every


def _samples_round(tumour: Solid, anatomy: Anatomy, margin: float, count_log2: int) -> _Samples:
    low, high = tumour.bounds
    points, volume = box_samples(low - margin, high + margin, count_log2)
    volumes = np.full(len(points), volume)
    to_tumour = tumour(points)

    if np.count_nonzero(to_tumour < 0) < _FEWEST_IN_TUMOUR:  # A small one gets points of its own.
        own_points, own_volume = box_samples(low, high, _FEWEST_SAMPLES_LOG2)
        own_points = own_points[tumour(own_points) < 0]
        points = np.vstack([points[to_tumour >= 0], own_points])
        volumes = np.append(volumes[to_tumour >= 0], np.full(len(own_points), own_volume))
        to_tumour = tumour(points)

    near = np.flatnonzero(to_tumour < margin)
    kept = near[(anatomy.vessels(points[near]) > 0) & anatomy.in_liver(points[near])]
    is_own = np.ones(len(kept), dtype=bool)
    for other in anatomy.tumour_bodies:
        other_low, other_high = other.bounds
        may_share = (other_low < high + 2 * margin).all() and (low < other_high + 2 * margin).all()
        if other is not tumour and may_share:
            is_own &= to_tumour[kept] <= other(points[kept])
    return _Samples(points[kept], to_tumour[kept] < 0, volumes[kept], is_own)


def _outside_needles(points: Array, electrodes: Sequence[Electrode]) -> Array:
    outside = np.ones(len(points), dtype=bool)
    for electrode in electrodes:
        outside &= distance_to_segment(points, *electrode.whole_axis) > electrode.radius
    return outside


def _living_places(lesion: Lesion, meshed: MeshedAnatomy) -> Array:
    """The lesion's edge and the nodes beyond it, but none in the blood."""
    edge_in_tissue = lesion.facets.at_vertices(meshed.to_vessels).ravel() > 0
    living_nodes = (lesion.values < 0) & (meshed.to_vessels > 0)
    places = np.vstack([lesion.edge[edge_in_tissue], lesion.points[living_nodes]])
    return np.unique(places.round(_DECIMALS), axis=0)  # Distances to a surface are costly.


def _thinnest(tumour: Solid, living: Array, anatomy: Anatomy) -> tuple[float, Array]:
    """The signed distance from a tumour to the nearest living liver or tumour, and that place.

    If the tumour is covered, the place is on the lesion's edge. If not, it is the deepest that
    survives. The distance is at most `GRID_REACH`.
    """
    low, high = tumour.bounds
    living = living[((low - GRID_REACH < living) & (living < high + GRID_REACH)).all(axis=1)]
    living = living[anatomy.in_liver(living)]
    distances = tumour(living)
    if distances.min(initial=GRID_REACH) >= GRID_REACH:
        return GRID_REACH, (low + high) / 2
    return float(distances.min()), living[distances.argmin()]
