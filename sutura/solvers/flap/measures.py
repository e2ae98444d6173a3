"""What is read off a closed flap: strain, stress, spare skin, and how far things have moved."""

from dataclasses import dataclass
from typing import Any

import basix
import numpy as np
from scipy.sparse import csr_array

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.skin.edges import as_complex, as_pairs
from sutura.geometry.skin.mesh import Skin
from sutura.parameters import Values
from sutura.random_fields import factors_at
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.flap.seam_loads import SeamLoads
from sutura.solvers.flap.shapes import NODES, POINTS, barycentric, from_quadrature_points
from sutura.solvers.flap.sheets import PointStates
from sutura.solvers.flap.shifts import Shifts
from sutura.solvers.flap.tensors import determinants, principal_values, times_transposed
from sutura.solvers.flap.trouble_spots import TroubleSpots

_WRINKLED = 0.05  # The spare skin from which folds would show. It is assumed.
_RAMP_WIDTH = 0.4  # Relative to that: skin begins to count as wrinkled at 0.04, and wholly at 0.06.
_MOST_WRINKLING = 3  # Skin may be folded to nothing, whose logarithm is infinite.
_ROUND_OFF = 1e-9
_KEY_POINT_DEGREE = 20  # Of the quadrature round key points, whose weight ends within cells

_Outputs = dict[str, Any]


class Measures:
    """Computes the outputs of a state. Call it with the state and the values of the parameters.

    Args:
        sewn: Whether the seams are closed at all.
        stitch_places: Of any interrupted stitches, on the open skin.
    """

    def __init__(self, membrane: Membrane, skin: Skin, sewn: bool, stitch_places: Array) -> None:
        self._membrane = membrane
        self._skin = skin
        self._sewn = sewn
        self._stitch_places = stitch_places

        self._cell_areas = skin.areas
        self._states: PointStates
        self._recovery = _recovery_matrix(skin)
        self._cells_to_nodes = _area_weighted_means(skin)
        self._seam_loads = None
        if sewn and skin.seams:
            self._seam_loads = SeamLoads(skin, membrane.stitches, membrane.sheet.stretches)
        self._trouble_spots = TroubleSpots(skin)
        self._shifts = Shifts(skin, membrane.sheet.stretches)

        points, weights = basix.make_quadrature(basix.CellType.triangle, _KEY_POINT_DEGREE)
        self._key_point_means = means = _key_point_means(skin, points, weights)
        if means:
            self._strains_at_fine_points = membrane.sheet.strain_gauge(points, means.cells)
        self._gauge_nodes = [skin.corner_at(point) for point in skin.landmarks.gauge]

    def __call__(self, q: Array, values: Values) -> _Outputs:
        area_ratios = self._membrane.sheet.area_ratios
        moves = self._membrane.moves(q)
        u = moves[:, :2]
        closed = as_complex(self._skin.points + u)
        self._states = self._membrane.sheet.states()
        F, sigma, own_area = self._states
        areas = self._cell_areas * np.broadcast_to(area_ratios, own_area.shape).mean(axis=1)
        stretches = principal_values(times_transposed(F, F))
        strain = np.log(stretches.largest) / 2
        stress = principal_values(sigma).largest
        covered = np.clip(determinants(F), own_area * np.exp(-_MOST_WRINKLING), own_area)
        covered = np.where(np.isclose(covered, own_area, rtol=_ROUND_OFF), own_area, covered)
        wrinkling = np.log(own_area / covered)
        spare = area_ratios * (own_area - covered) / self._membrane.resting_area
        outputs = {
            "strain": self._recovery @ strain.ravel(),
            "stress": self._at_nodes(stress),
            "displacement": u,
            "wrinkling": self._at_nodes(wrinkling),
            "mean_strain": float(np.average(strain.mean(axis=1), weights=areas)),
            **self._key_strains(),
            "strain_energy": self._membrane.stored_energy(),
            "wrinkled_area": _wrinkled_share(wrinkling) @ areas,
            **self._trouble_spots.dog_ear(spare, -stretches.doubled_direction),
            **self._suture_loads(u, closed, values["thickness"]),
            **self._wound_area(closed),
            **self._length_gains(closed),
            **self._shifts(u, values),
        }
        if site := values.get("site"):
            lift = moves[:, 2].clip(0)
            outputs |= {"lift": lift, "max_lift": lift.max()}
            values = values | {
                "thickness": site.thickness_at(self._stitch_places, values["thickness"])
            }
        unevenness = factors_at(values, "thickness", self._stitch_places)
        values = values | {"thickness": values["thickness"] * unevenness}
        forces = outputs.get("stitch_force", np.empty(0))
        return outputs | self._trouble_spots.tear(stress, forces, self._stitch_places, values)

    def stitch_pulls(self, u: Array) -> Array:
        assert self._seam_loads
        return self._seam_loads.stitch_pulls(u)

    def directions(self) -> dict[str, Array]:
        """At the nodes, for the state last measured: vectors to draw, whose sign means nothing."""
        F, sigma, own_area = self._states
        stresses = principal_values(sigma)
        along_tension = stresses.doubled_direction
        spare_share = np.maximum(1 - np.abs(determinants(F)) / own_area, 0)
        across_folds = -principal_values(times_transposed(F, F)).doubled_direction
        return {
            "largest_stress": self._mean_direction(np.abs(stresses.largest) * along_tension),
            "least_stress": self._mean_direction(-np.abs(stresses.least) * along_tension),
            "spare_skin": self._mean_direction(spare_share * across_folds),
        }

    def _mean_direction(self, doubled_at_points: Array) -> Array:
        """From complex numbers at twice the directions' angles. Their square root halves that."""
        doubled = self._at_nodes(doubled_at_points)
        return as_pairs(np.sqrt(doubled * np.abs(doubled)))

    def _at_nodes(self, at_points: Array) -> Array:
        return self._cells_to_nodes @ at_points.mean(axis=1)

    def _key_strains(self) -> _Outputs:
        means = self._key_point_means
        if means is None:
            return {}
        strains = means.weights @ self._strains_at_fine_points(self._states).ravel()
        tensile = np.maximum(strains, 0)
        measured = {"key_strain": strains, "edge_strain": tensile.sum()}
        distal = list(self._skin.landmarks.distal)
        if distal:
            measured["distal_strain"] = tensile[distal].sum()
        return measured

    def _suture_loads(self, u: Array, closed: Array, thickness: float) -> _Outputs:
        if self._seam_loads is None:
            return {}
        reactions = as_complex(self._membrane.skin_forces().reshape(len(u), -1)[:, :2])
        return self._seam_loads(u, closed, reactions, thickness)

    def _wound_area(self, closed: Array) -> _Outputs:
        is_sealed = self._sewn and not self._membrane.stitches and not self._skin.open_lips
        if is_sealed:
            return {}
        # The lips run clockwise round a wound, so the area that they sweep is negative.
        area = -sum(_swept_area(closed[lip]) for lip in self._skin.lips)
        # No contact keeps open lips apart, and where they have passed each other no wound is left.
        return {"wound_area": max(area, 0.0)}

    def _length_gains(self, closed: Array) -> _Outputs:
        if not self._gauge_nodes:
            return {}
        landmarks = self._skin.landmarks
        start, end = landmarks.gauge
        closed_start, closed_end = closed[self._gauge_nodes]
        measured = {"length_gain": abs(closed_end - closed_start) / abs(end - start) - 1}
        if landmarks.geometric_gain is not None:
            measured["geometric_gain"] = landmarks.geometric_gain
        return measured


def _wrinkled_share(wrinkling_at_points: Array) -> Array:
    """Of each cell. A ramp stands in for a step, so that the area does not jump cell by cell."""
    slope = 1 / _RAMP_WIDTH
    ramp = slope * wrinkling_at_points / _WRINKLED - (slope - 0.5)
    return np.clip(ramp, 0, 1).mean(axis=1)


def _recovery_matrix(skin: Skin) -> csr_array:
    """The matrix that takes a smooth field from the quadrature points to the nodes.

    The plane through a cell's three values is carried on to its nodes, and each node takes the mean
    of its cells' planes. Means of the cells' values alone would double the error. They remain for
    stress and wrinkling, which change so steeply that a plane would overshoot below zero.
    """
    cell_count = len(skin.cells)
    areas_round_nodes = np.bincount(skin.cells.ravel(), np.repeat(skin.areas, len(NODES)))
    shares = skin.areas[:, None] / areas_round_nodes[skin.cells]
    weights = shares[:, :, None] * from_quadrature_points(NODES)  # Cell, node, point
    points = np.arange(cell_count * len(POINTS)).reshape(cell_count, 1, -1)
    rows, columns = np.broadcast_arrays(skin.cells[:, :, None], points)
    return csr_array((weights.ravel(), (rows.ravel(), columns.ravel())))


def _area_weighted_means(skin: Skin) -> csr_array:
    """The matrix that takes values in cells to their means round each node."""
    nodes = skin.cells.ravel()
    cells = np.repeat(np.arange(len(skin.cells)), skin.cells.shape[1])
    areas = skin.areas[cells]
    areas_round_nodes = np.bincount(nodes, areas)
    return csr_array((areas / areas_round_nodes[nodes], (nodes, cells)))


@dataclass(frozen=True)
class _KeyPointMeans:
    """The cells near key points, and a row of weights for each key point, over their points."""

    cells: Array
    weights: csr_array


def _key_point_means(skin: Skin, points: Array, weights: Array) -> _KeyPointMeans | None:
    """Means with the weight (1 − ρ²/R²)², at a distance ρ < R from a key point in the open skin.

    Args:
        points, weights: A quadrature rule on the reference triangle.
    """
    key_points = as_pairs(skin.landmarks.key_points)
    radius = skin.landmarks.key_radius
    if len(key_points) == 0:
        return None

    corners = skin.points[skin.cells[:, :3]]
    centroids = corners.mean(axis=1)
    cell_radii = np.linalg.norm(corners - centroids[:, None], axis=2).max(axis=1)
    is_near = np.linalg.norm(centroids - key_points[:, None], axis=2) < radius + cell_radii
    cells = np.flatnonzero(is_near.any(axis=0))

    places = barycentric(points) @ corners[cells]
    distances = np.linalg.norm(places - key_points[:, None, None], axis=3)  # Key point, cell, point
    bump = np.maximum(1 - (distances / radius) ** 2, 0) ** 2
    rows = (bump * skin.areas[cells, None] * weights).reshape(len(key_points), -1)
    totals = rows.sum(axis=1, keepdims=True)
    off_the_skin = np.flatnonzero(totals == 0)
    if off_the_skin.size:
        raise InputError(f"key point {off_the_skin[0] + 1} is not on the skin.")
    return _KeyPointMeans(cells, csr_array(rows / totals))


def _swept_area(lip: Array) -> float:
    """The area that a ray from the origin sweeps along a chain of parabolic sides."""
    start, middle, end = lip[:-1:2], lip[1::2], lip[2::2]
    under_chords = (start.conj() * end).imag / 2
    # A parabola's segment is 2/3 of the parallelogram round it.
    parallelograms = ((middle - start).conj() * (end - start)).imag
    return float((under_chords + 2 / 3 * parallelograms).sum())
