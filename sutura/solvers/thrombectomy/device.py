"""The stent in its surroundings: the catheter that sheathes it, the wall, and the pull wire."""

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import at, put
from sutura.solvers.thrombectomy.relaxation import Body, add_load
from sutura.solvers.thrombectomy.rings import (
    Stent,
    confine,
    crimping_tube_radius,
    place_junctions,
)
from sutura.solvers.thrombectomy.schedule import CONE_SLOPE, Schedule
from sutura.solvers.thrombectomy.wall import Vessel, wall_at
from sutura.solvers.thrombectomy.wires import CATHETER, Wires

_CLEARANCE = 0.05  # mm between the crimped struts and the catheter's outer surface
_LEAST_CATHETER_LENGTH = 1  # mm: what is left of it as a wire, once it has withdrawn


def crimped_rings(stent: Stent, wires: Wires, schedule: Schedule) -> Body:
    """The stent's rings at the start, inside the catheter."""
    ring = (0, schedule.catheter_y[0], _crimped_radius.py_func(wires))
    return Body.at_rest(np.tile(ring, (len(stent.z), 1)))


@kernel
def add_confining_forces(
    rings: Body,
    stent: Stent,
    wires: Wires,
    vessel: Vessel,
    schedule: Schedule,
    step: int,
    wall_forces: Array,
) -> None:
    """Keep each ring within the vessel, and within the catheter until that has withdrawn.

    The wall's force on each is put in `wall_forces`.
    """
    strut_radius = wires.radius[0]
    sheath_radius = crimping_tube_radius(stent, _crimped_radius(wires))
    catheter_y = schedule.catheter_y[step]
    tip = schedule.catheter_tip[step]
    withdrawn = tip <= schedule.catheter_tip[-1]
    # The catheter comes in through the wall, which must meanwhile leave room for the rings in it.
    depth_in_wall = catheter_y - schedule.catheter_y[-1]
    for ring, z in enumerate(stent.z):
        wall_radius, _ = wall_at(vessel, z - schedule.pulled[step])
        room = wall_radius + depth_in_wall
        if z < tip:
            # The catheter runs straight, even where the vessel is narrower than at the clot.
            room = max(room, catheter_y + wires.radius[CATHETER])
        wall_forces[ring] = confine(rings, ring, 0.0, room - strut_radius)
        if not withdrawn:
            beyond_tip = max(z - tip, 0.0)
            confine(rings, ring, catheter_y, sheath_radius + CONE_SLOPE * beyond_tip)


@inlined
def add_tie_force(rings: Body, stiffness: float) -> None:
    """The pull wire draws the centre of the stent's proximal ring to the vessel's axis."""
    x, y, _ = at(rings.position, 0)
    add_load(rings.load, 0, (-stiffness * x, -stiffness * y, 0.0), stiffness)


@kernel
def place_wires(rings: Body, stent: Stent, wires: Wires, schedule: Schedule, step: int) -> None:
    """Move the struts to where the rings are, and the catheter to where the schedule has it."""
    place_junctions(rings, stent, wires.joints)
    y = schedule.catheter_y[step]
    tail = schedule.catheter_tip[-1] - _LEAST_CATHETER_LENGTH
    put(wires.joints.position, wires.ends[CATHETER, 0], (0.0, y, schedule.catheter_tip[step]))
    put(wires.joints.position, wires.ends[CATHETER, 1], (0.0, y, tail))


@inlined
def _crimped_radius(wires: Wires) -> float:
    """The radius of a ring inside the catheter, to the struts' axes."""
    return wires.radius[CATHETER] - wires.radius[0] - _CLEARANCE
