"""A thrombectomy in progress: all that the compiled loop reads and changes, from the parameters."""

from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.parameters import Values
from sutura.solvers.thrombectomy import setup
from sutura.solvers.thrombectomy.anchors import Anchors
from sutura.solvers.thrombectomy.columns import PrismColumns
from sutura.solvers.thrombectomy.device import crimped_rings, place_wires
from sutura.solvers.thrombectomy.material import material_of
from sutura.solvers.thrombectomy.physics import wall_frictions
from sutura.solvers.thrombectomy.relaxation import TOP_SPEED, Body
from sutura.solvers.thrombectomy.rings import Stent
from sutura.solvers.thrombectomy.schedule import PULLED, Schedule, steps_per_output
from sutura.solvers.thrombectomy.stresses import ClotLaw
from sutura.solvers.thrombectomy.tension import Tension
from sutura.solvers.thrombectomy.wall import Vessel, WallContact
from sutura.solvers.thrombectomy.wires import Wires

_SPEED_OVER_CELL = 0.072  # So that a crushed cell cannot turn inside out in one step
_SPEED_OVER_PULL = 1.5  # But a node must be able to keep up with the pull.
_DAMPING = 0.01  # At a refinement of 1. A finer mesh takes more steps, so each damps less.


class StepLog(NamedTuple):
    """What the loop records, with an entry for the start and one after each step.

    Attributes:
        pull_force: The clot's force on the stent, along z.
        grip, resistance: The most with which the stent could draw the clot, and the wall hold it.
        tension: In the wire, at the stent.
        slowed_nodes: How many nodes had to be held to the top speed.
        wall_depth: The clot's deepest penetration of the wall.
    """

    pull_force: Array
    grip: Array
    resistance: Array
    tension: Array
    slowed_nodes: Array
    wall_depth: Array


class RetrievalState(NamedTuple):
    """The clot, the vessel and the device, in the stent's frame.

    Attributes:
        volume_shares: Each node's share of the clot's volume.
        resting_centre: The z of the clot's centre at the start.
        in_space: Room for the clot's nodes out of tube coordinates.
        blood_forces: Along z, on each node.
        has_clot: Until a lost clot has left the stent behind.
        schedule: With an entry for each of the solver's steps.
        damping: The share of its velocity that a node loses in a step.
        top_speed: Of the clot's nodes, in mm a step.
        drag: The blood's force on the clot, in N for each mm a step of their relative velocity.
    """

    clot: Body
    columns: PrismColumns
    law: ClotLaw
    volume_shares: Array
    resting_centre: float
    in_space: Body
    has_clot: bool

    vessel: Vessel
    wall_contact: WallContact
    blood_forces: Array

    rings: Body
    stent: Stent
    wires: Wires
    anchors: Anchors
    tension: Tension

    schedule: Schedule
    damping: float
    top_speed: float
    drag: float
    log: StepLog

    @classmethod
    def at_start(cls, values: Values, mesh: Cylinder) -> "RetrievalState":
        """The clot at rest, and the stent crimped in the catheter beside it."""
        steps = steps_per_output(values)
        times = np.arange(PULLED * steps + 1) / steps
        schedule = Schedule.of(values, times)
        pull_speed = schedule.pulled[-1] - schedule.pulled[-2]

        columns = PrismColumns.of(mesh)
        volumes = columns.cell_volumes()
        cell_width = mesh.diameter / (2 * mesh.rings)
        top_speed = max(_SPEED_OVER_CELL * cell_width, _SPEED_OVER_PULL * pull_speed)
        course = values["course"]

        lattice = setup.lattice_of(values)
        stent = Stent.of(lattice, values)
        wires = Wires.of(lattice, values)
        rings = crimped_rings(stent, wires, schedule)
        place_wires(rings, stent, wires, schedule, 0)

        return cls(
            clot=Body.at_rest(mesh.points),
            columns=columns,
            law=ClotLaw.of(*material_of(values)),
            volume_shares=_volume_shares(mesh.cells, volumes),
            resting_centre=mesh.length / 2,
            in_space=Body.at_rest(mesh.points),
            has_clot=True,
            vessel=Vessel.of(course.centreline, course.is_curved),
            wall_contact=WallContact.at_start(np.unique(mesh.faces), *wall_frictions(values)),
            blood_forces=np.zeros(len(mesh.points)),
            rings=rings,
            stent=stent,
            wires=wires,
            anchors=Anchors.none(),
            tension=Tension.slack(lattice.rings, values),
            schedule=schedule,
            damping=_DAMPING / setup.refinement_of(values),
            top_speed=min(TOP_SPEED, top_speed),
            drag=values["drag"] * volumes.sum() / pull_speed,
            log=StepLog(*(np.zeros(len(times)) for _ in StepLog._fields)),
        )


def _volume_shares(cells: Array, volumes: Array) -> Array:
    """Each node's share of the whole volume, where a cell gives a quarter to each of its nodes."""
    return np.bincount(cells.ravel(), weights=volumes.repeat(4)) / (4 * volumes.sum())
