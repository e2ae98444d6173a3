"""Vessels as a graph of points with radii, and the route through it from a clot to the way out."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError

_BESIDE_THE_VESSEL = 3.0  # mm beyond its wall: as far as a point that names a place may lie
_WELD = 0.3  # Of the radius. Lines that come this close are one vessel.
_SAMPLES_PER_LINK = 8
_LOOKING_BACK = 3  # Points, over which the direction into a fork is taken


@dataclass(frozen=True)
class Route:
    """One line through the vessels, from its distal end to the way out.

    Attributes:
        clot: How far along it the middle of the clot lies, if that was given.
    """

    points: Array
    radii: Array
    clot: float | None


@dataclass(frozen=True)
class VesselTree:
    """Vessels as points with radii, and links. It may have loops, as the circle of Willis does.

    Attributes:
        links: Pairs of points that a vessel joins.
    """

    points: Array
    radii: Array
    links: Array

    @classmethod
    def of_lines(cls, lines: Sequence[Array]) -> "VesselTree":
        """From rows of x, y, z and radius. Lines that overlap or meet are welded together.

        vmtk gives a whole line from the inlet to each outlet, so that they overlap in the trunk.
        """
        rows = np.empty((0, 4))
        links = np.empty((0, 2), dtype=int)
        for line in lines:
            numbers = _points_at(line, rows, links)
            is_new = numbers < 0
            numbers[is_new] = len(rows) + np.arange(is_new.sum())
            own_links = np.column_stack([numbers[:-1], numbers[1:]])
            links = np.vstack([links, own_links[is_new[:-1] | is_new[1:]]])
            rows = np.vstack([rows, line[is_new]])
        return cls(rows[:, :3], rows[:, 3], links)

    def scaled(self, factor: float) -> "VesselTree":
        return VesselTree(factor * self.points, factor * self.radii, self.links)

    def route(self, clot_at: Array | None, exit_at: Array | None) -> Route:
        """The shortest route from the clot to the way out, with the vessel distal of the clot.

        On a single line, either place may be left out. The way out is then its last point.
        """
        ends = np.flatnonzero(np.bincount(self.links.ravel()) == 1)
        if len(ends) != 2 and (clot_at is None or exit_at is None):
            raise InputError(
                f"it is no single line, but has {len(ends)} ends. Name the clot's place with "
                "clot_at = [x, y, z], and the way out with exit_at."
            )
        way_out = ends[-1] if exit_at is None else self._nearest("exit_at", exit_at)
        distances, towards_exit = dijkstra(
            self._graph, directed=False, indices=way_out, return_predecessors=True
        )
        if clot_at is None:
            clot = ends[distances[ends].argmax()]
        else:
            clot = self._nearest("clot_at", clot_at)
        if np.isinf(distances[clot]):
            raise self._broken(clot, np.isfinite(distances))
        if clot == way_out:
            raise InputError("the clot lies at the way out. Move clot_at or exit_at.")

        path = [clot]
        while path[-1] != way_out:
            path.append(towards_exit[path[-1]])
        from_exit = self._continued(path[::-1], towards_exit)
        path = self._without_spurs(from_exit[::-1])
        along = None if clot_at is None else _distance_along(self.points[path], clot_at)
        return Route(self.points[path], self.radii[path], along)

    @cached_property
    def _graph(self) -> csr_array:
        first, second = np.unique(self.links, axis=0).T
        lengths = np.linalg.norm(self.points[first] - self.points[second], axis=1)
        # A length of nought would count as no link.
        return csr_array((lengths + 1e-9, (first, second)), shape=(len(self.points),) * 2)

    def _nearest(self, name: str, place: Array) -> int:
        samples, owners = _samples_on(self.points, self.links)
        distance, sample = KDTree(samples).query(place)
        nearest = owners[sample]
        if distance > self.radii[nearest] + _BESIDE_THE_VESSEL:
            raise InputError(
                f"{name} is {distance:.3g} mm from the nearest vessel. Give it in the file's own "
                "unit and frame."
            )
        return int(nearest)

    def _continued(self, path: list[int], towards_exit: Array) -> list[int]:
        """A path extended away from the exit, as a catheter would go: straight on at each fork."""
        path = list(path)
        while len(onward := np.flatnonzero(towards_exit == path[-1])):
            here = self.points[path[-1]]
            heading = here - self.points[path[-_LOOKING_BACK:][0]]
            steps = self.points[onward] - here
            cosines = steps @ heading / (np.linalg.norm(steps, axis=1) + 1e-9)
            path.append(onward[cosines.argmax()])
        return path

    def _without_spurs(self, path: list[int]) -> list[int]:
        """A path without the points at which it turns back within the vessel's width.

        No vessel does that, but a tracing may overshoot a fork and come back.
        """
        while len(path) > 2:
            steps = np.diff(self.points[path], axis=0)
            lengths = np.linalg.norm(steps, axis=1)
            turns_back = np.vecdot(steps[:-1], steps[1:]) < 0
            is_short = np.minimum(lengths[:-1], lengths[1:]) < 2 * self.radii[path[1:-1]]
            spurs = np.flatnonzero(turns_back & is_short)
            if not spurs.size:
                break
            path = [*path[: spurs[0] + 1], *path[spurs[0] + 2 :]]
        return path

    def _broken(self, clot: int, reaches_exit: Array) -> InputError:
        with_clot = self.points[np.isfinite(dijkstra(self._graph, directed=False, indices=clot))]
        gaps, _ = KDTree(self.points[reaches_exit]).query(with_clot)
        x, y, z = with_clot[gaps.argmin()]
        return InputError(
            f"it is broken: no vessel joins the clot to the way out. The narrowest gap is "
            f"{gaps.min():.3g} mm, at ({x:.4g}, {y:.4g}, {z:.4g}) mm."
        )


def distances_along(points: Array) -> Array:
    """The length of a line from its first point to each of its points."""
    return np.append(0, np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)))


def _distance_along(points: Array, place: Array) -> float:
    """The length of a line from its first point to where it comes nearest to a place."""
    steps = np.diff(points, axis=0)
    shares = (np.vecdot(place - points[:-1], steps) / (np.vecdot(steps, steps) + 1e-18)).clip(0, 1)
    step = np.linalg.norm(points[:-1] + shares[:, None] * steps - place, axis=1).argmin()
    return float(np.interp(step + shares[step], range(len(points)), distances_along(points)))


def _samples_on(points: Array, links: Array) -> tuple[Array, Array]:
    """Places all along the links, and the point that each is nearer to."""
    shares = np.linspace(0, 1, _SAMPLES_PER_LINK)[:, None]
    first, second = links.T
    samples = (1 - shares[..., None]) * points[first] + shares[..., None] * points[second]
    return samples.reshape(-1, 3), np.where(shares < 0.5, first, second).ravel()


def _points_at(line: Array, rows: Array, links: Array) -> Array:
    """For each point of a line, the earlier point that it is welded to, or −1."""
    if not len(links):
        return np.full(len(line), -1)
    samples, owners = _samples_on(rows[:, :3], links)
    distances, nearest = KDTree(samples).query(line[:, :3])
    return np.where(distances < _WELD * line[:, 3], owners[nearest], -1)
