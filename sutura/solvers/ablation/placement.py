"""Where the electrodes go in an anatomy: as the case file has them, and as a run moves them."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.needles.ball import Ball
from sutura.geometry.needles.electrode import Electrode
from sutura.geometry.needles.shapes import Union
from sutura.parameters import Values
from sutura.solvers.ablation.anatomy import Anatomy
from sutura.solvers.ablation.needle_tables import with_directions

MOVES = tuple(f"{kind}_{axis}" for kind in ("shift", "error", "tilt", "entry") for axis in "xyz")

_DOWNWARD = np.array([0, 0, -1])
_USUAL_DEPTH = 100  # mm from the middle of the bare part to the entry, if that is not given
_WIDEST_TARGET = 80  # mm. Of tumours that spread further, only those near a needle are treated.
_NEAR_NEEDLE = 40  # mm


@dataclass(frozen=True)
class Aim:
    """One needle's line, from its `entry` through the `middle` of its bare part."""

    entry: Array
    middle: Array

    @property
    def direction(self) -> Array:
        return (self.middle - self.entry) / np.linalg.norm(self.middle - self.entry)

    def electrode(self, values: Values) -> Electrode:
        length = values["active_length"]
        tip = self.middle + self.direction * length / 2
        return Electrode(tip, self.direction, values["electrode_radius"], length)


def _written_tables(anatomy: Anatomy, values: Values) -> list[Values]:
    """For each needle of the case file, its `tip` or `middle`, its `direction`, and any `entry`."""
    tables = values["electrodes"]
    if not tables:
        middle = anatomy.tumours.bounds.mean(axis=0) if anatomy.tumours else np.zeros(3)
        tables = [{"middle": middle, "direction": _DOWNWARD}]
    return with_directions(tables, anatomy.folder, anatomy.tumour_centres)


def written_places(anatomy: Anatomy, values: Values) -> Array:
    """Each needle's tip or middle, whichever is given, and so whatever its `active_length`."""
    tables = _written_tables(anatomy, values)
    return np.array([table.get("tip", table.get("middle")) for table in tables], dtype=float)


def written_aims(anatomy: Anatomy, values: Values) -> list[Aim]:
    """Each needle's line as the case file has it, before any shift, error or turn."""
    aims = []
    half = values["active_length"] / 2
    for table in _written_tables(anatomy, values):
        direction = table["direction"] / np.linalg.norm(table["direction"])
        middle = np.array(table["middle"]) if "middle" in table else table["tip"] - half * direction
        # A markup may be drawn along the bare part alone, and then does not show the entry.
        depth = (middle - table.get("entry", middle)) @ direction
        if depth <= half:
            depth = _USUAL_DEPTH
        aims.append(Aim(middle - direction * depth, middle))
    return aims


def placed_aims(anatomy: Anatomy, values: Values) -> list[Aim]:
    """Each needle's line in a run: turned about its middle, shifted, then made into a cluster."""

    def move(kind: str) -> Array:
        return np.array([values[f"{kind}_{axis}"] for axis in "xyz"])

    shift = move("shift") + move("error")
    tilt = Rotation.from_rotvec(move("tilt"), degrees=True)
    aims = []
    for written in written_aims(anatomy, values):
        to_entry = tilt.apply(written.entry + move("entry") - written.middle)
        if np.linalg.norm(to_entry) < values["active_length"] / 2:
            raise InputError("entry_x, entry_y and entry_z move an entry into the bare part.")
        middle = written.middle + shift
        for offset in _cluster_offsets(-to_entry, values["needles"], values["needle_spacing"]):
            aims.append(Aim(middle + offset + to_entry, middle + offset))
    return aims


def _cluster_offsets(direction: Array, count: int, spacing: float) -> Array:
    """The corners of a regular polygon across a direction. A single needle stays on its line."""
    if count == 1:
        return np.zeros((1, 3))
    angles = 2 * np.pi * np.arange(count) / count
    radius = spacing / (2 * np.sin(np.pi / count))
    corners = radius * np.column_stack([np.cos(angles), np.sin(angles), np.zeros(count)])
    rotation, _ = Rotation.align_vectors(direction, _DOWNWARD)
    return rotation.apply(corners)


def placed_ball(anatomy: Anatomy, values: Values) -> Ball:
    """The tissue of a run, with its electrodes. The ball itself stays put as they move."""
    if anatomy.tumours:
        centre = treated_tumours(anatomy, values).bounds.mean(axis=0)
    else:
        centre = np.mean([aim.middle for aim in written_aims(anatomy, values)], axis=0)
    electrodes = [aim.electrode(values) for aim in placed_aims(anatomy, values)]
    return Ball(centre, values["block_radius"], electrodes)


def treated_tumours(anatomy: Anatomy, values: Values) -> Union:
    """The tumours round which the tissue is modelled. The others are measured too, and survive."""
    if np.ptp(anatomy.tumours.bounds, axis=0).max() <= _WIDEST_TARGET:
        return anatomy.tumours
    places = written_places(anatomy, values)
    near = [body for body in anatomy.tumour_bodies if body(places).min() < _NEAR_NEEDLE]
    return Union(near) if near else anatomy.tumours
