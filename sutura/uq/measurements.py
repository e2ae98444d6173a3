"""Measurements of a model's outputs, and what part of an output each one reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.meshes import cell_of_each
from sutura.outputs import Domain, Output
from sutura.uncertainty import interpolation_weights

_MOST_ENTRIES = 1000  # Of an output that is measured whole. Each step factorises their covariance.


@dataclass(frozen=True)
class Measurement:
    """Measured values of one output, with independent normal noise.

    Attributes:
        sd: Of the noise: one number, or one for each value.
        at: Where the values were taken, unless they are the whole output. For a vector, the
            entries, counted from 1; for a curve, the abscissae; for a field, points, each of
            which stands for its nearest node, or in a field on cells, for the nearest cell.
    """

    output: str
    values: Any
    sd: Any
    at: Any = None

    def __post_init__(self) -> None:
        with located(f"the measurement of {self.output}"):
            sd = finite_numbers(self.sd)
            count = finite_numbers(self.values).size
            if sd.size not in (1, count) or (sd <= 0).any():
                raise InputError("sd must be positive: one number, or one for each value.")


def finite_numbers(given: Any) -> Array:
    """What a user gave, as an array of one or more finite numbers."""
    refusal = InputError(f"{given!r:.60} must be finite numbers, without units.")
    try:
        numbers = np.atleast_1d(np.asarray(given, dtype=float))
    except (TypeError, ValueError):
        raise refusal from None
    if numbers.size == 0 or not np.isfinite(numbers).all():
        raise refusal
    return numbers


def reading_matrix(output: Output, domain: Domain, shape: tuple[int, ...], at: Any) -> Array:
    """The matrix (values × entries) that takes the flattened output to what was measured `at`."""
    size = int(np.prod(shape))
    if at is None:
        if size > _MOST_ENTRIES:
            raise InputError(f"it has {size:,} entries: say with `at` where it was measured.")
        return np.eye(size)
    if output.kind == "field":
        places = np.atleast_2d(finite_numbers(at))
        dimension = domain["points"].shape[1]
        if places.shape[1] != dimension:
            raise InputError(f"`at` must list points of {dimension} coordinates.")
        find_nearest = _nearest_cells if output.on_cells else _nearest_nodes
        nodes = find_nearest(domain, places)
        entries_by_node = np.arange(size, dtype=float).reshape(shape)
        indices = entries_by_node[nodes].ravel()
    else:
        abscissa = domain[output.over] if output.over in domain else np.arange(1.0, size + 1)
        indices = _fractional_indices(abscissa, finite_numbers(at).ravel(), size)
    return interpolation_weights(indices, size)


def places_of(output: Output, domain: Domain, count: int, at: Any) -> Array | None:
    """Where each of so many measured values lies, as rows. None if they lie nowhere."""
    if output.kind == "field":
        if at is None:
            return None if output.on_cells else domain["points"]
        return np.atleast_2d(finite_numbers(at))
    if at is not None:
        return finite_numbers(at).reshape(-1, 1)
    if output.over in domain:
        return domain[output.over].reshape(-1, 1)
    # A function's array is most often a curve, whose entries are in order.
    return np.arange(count).reshape(-1, 1) if output.kind == "vector" else None


def _fractional_indices(abscissa: Array, at: Array, size: int) -> Array:
    if at.min() < abscissa[0] or at.max() > abscissa[-1]:
        raise InputError(f"`at` must lie between {abscissa[0]:g} and {abscissa[-1]:g}.")
    return np.interp(at, abscissa, np.arange(size))


def _nearest_nodes(domain: Domain, places: Array) -> Array:
    """A place is on the mesh if it is within half a cell of a node."""
    points = domain["points"]
    cells = domain["cells"]
    distances, nodes = KDTree(points).query(places)
    for place, distance, node in zip(places, distances, nodes, strict=True):
        cells_at_node = cells[(cells == node).any(axis=1)]
        cell_size = np.linalg.norm(points[cells_at_node] - points[node], axis=2).max()
        if distance > cell_size / 2:
            raise InputError(f"the point {place.tolist()} is not on the mesh.")
    return nodes


def _nearest_cells(domain: Domain, places: Array) -> Array:
    """A place is on the mesh if it is as near to a cell's centre as that cell's corners are."""
    corners = domain["points"][domain["cells"]]
    centres = corners.mean(axis=1)
    distances, cells = KDTree(centres).query(places)
    radii = np.linalg.norm(corners[cells] - centres[cells, None], axis=2).max(axis=1)
    if (distances > radii).any():
        raise InputError(f"the point {places[distances > radii][0].tolist()} is not on the mesh.")
    return cell_of_each(domain)[cells]
