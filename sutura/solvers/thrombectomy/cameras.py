"""From where a thrombectomy is seen."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array
from sutura.parameters import Values
from sutura.plotting.scenes import Scene
from sutura.solvers.thrombectomy.schedule import Schedule
from sutura.solvers.thrombectomy.setup import lattice_of

_STRIP = 5.5  # The width over the height of a straight vessel's picture
_SQUAREST = 1.0  # The least and the most that a curved vessel's may be
_WIDEST = 2.0
_FROM_ABOVE = (1, -0.45, 0)  # A little, so that near and far struts do not coincide
_ROOM_ALONG = 1.15  # The least width, over the length of the stent or the clot
_ROOM_ACROSS = 1.1  # The least height, over the wide vessel's diameter


@dataclass(frozen=True)
class Camera:
    """A view without perspective, which may follow the stent. Lengths are in mm.

    Attributes:
        centre_at: Gives the point in the middle of the picture, at a step.
        aspect: The picture's width over its height.
    """

    centre_at: Callable[[float], Array]
    towards: Array
    up: Array
    height: float
    aspect: float

    def pixels(self, strip_width: int) -> tuple[int, int]:
        """The width and height of a picture that has twice as many as a strip, at most."""
        height = strip_width * math.sqrt(min(2, _STRIP / self.aspect) / _STRIP / self.aspect)
        return round(self.aspect * height), round(height)

    def photograph(self, stage: Scene, step: float) -> Array:
        return stage.photograph(self.centre_at(step), self.towards, self.up, self.height)


def camera_for(values: Values) -> Camera:
    return _on_the_whole_route(values) if values["course"].is_curved else _with_the_stent(values)


def _with_the_stent(values: Values) -> Camera:
    lattice = lattice_of(values)

    def centre_at(step: float) -> Array:
        pulled = Schedule.of(values, np.array(step)).pulled
        return np.array([0, 0, lattice.start + lattice.length / 2 - pulled])

    width = max(
        _ROOM_ALONG * max(lattice.length, values["clot_length"]),
        _ROOM_ACROSS * _STRIP * values["ica_diameter"],
    )
    return Camera(centre_at, np.array(_FROM_ABOVE), np.array([0, 1, 0]), width / _STRIP, _STRIP)


def _on_the_whole_route(values: Values) -> Camera:
    """Along the least of the route's principal axes, with the longest across the picture."""
    lattice = lattice_of(values)
    line = values["course"].centreline
    z = np.arange(min(lattice.start, 0) - values["pull_distance"], lattice.z[-1])
    route = line.in_space(np.outer(z, [0, 0, 1]))
    _, _, axes = np.linalg.svd(route - route.mean(axis=0), full_matrices=False)
    seen = route @ axes.T
    centre = (seen.min(axis=0) + seen.max(axis=0)) / 2 @ axes
    width, height, _ = np.ptp(seen, axis=0) + 3 * line.radius_at(z).max()
    aspect = float(np.clip(width / height, _SQUAREST, _WIDEST))
    return Camera(lambda _: centre, axes[2], axes[1], max(height, width / aspect), aspect)
