"""The time loop, compiled. One step of dynamic relaxation goes as follows.

1. Load the clot: with its own elasticity, the wires, the wall, the holding spring and the blood.
2. Load the stent's rings: with the clot's reaction, their own elasticity, the wall, the catheter
   and the pull wire.
3. Move the clot and the rings (see `relaxation`), and put the wires where they now belong.
"""

from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import Z
from sutura.solvers.thrombectomy.anchors import add_anchor_forces
from sutura.solvers.thrombectomy.bending import add_bent_elastic_forces
from sutura.solvers.thrombectomy.device import add_confining_forces, add_tie_force, place_wires
from sutura.solvers.thrombectomy.elasticity import add_elastic_forces
from sutura.solvers.thrombectomy.neighbours import SKIN, ContactPairs, motion_since_listing
from sutura.solvers.thrombectomy.relaxation import STIFFNESS, drift_of, relax
from sutura.solvers.thrombectomy.rings import add_ring_forces, take_junction_forces
from sutura.solvers.thrombectomy.state import RetrievalState
from sutura.solvers.thrombectomy.struts import add_wire_forces
from sutura.solvers.thrombectomy.tension import add_tension_forces, update_tension
from sutura.solvers.thrombectomy.wall import add_wall_forces


@kernel
def advance(state: RetrievalState, pairs: ContactPairs, step: int, stop: int) -> int:
    """Step on to `stop`, or until the pairs must be listed afresh. Returns the step reached."""
    while step < stop:
        if state.has_clot:
            motion = motion_since_listing(pairs, state.clot, state.wall_contact.nodes, state.wires)
            if motion >= SKIN:
                break
            _step_clot(state, pairs, motion, step)
        _step_stent(state, step)
        step += 1
    return step


@inlined
def _step_clot(state: RetrievalState, pairs: ContactPairs, motion: float, step: int) -> None:
    """Load the clot and move it. Its reaction is left on the wires' joints, for `_step_stent`."""
    clot, vessel, log = state.clot, state.vessel, state.log
    pulled = state.schedule.pulled[step]
    vessel_speed = state.schedule.pulled[step + 1] - pulled
    clot_speed = drift_of(clot)

    if vessel.is_curved:
        add_bent_elastic_forces(clot, state.in_space, state.columns, state.law, vessel, pulled)
    else:
        add_elastic_forces(clot, state.columns, state.law)
    grip = add_wire_forces(clot, state.wires, pairs, motion)
    grip += add_anchor_forces(clot, state.wires.joints, state.anchors)
    resistance, depth = add_wall_forces(clot, state.wall_contact, vessel, pulled, vessel_speed)
    # The paper's blood is at rest in the vessel.
    drag_force = state.drag * (vessel_speed - clot_speed)
    _add_body_forces(state, state.schedule.holding_stiffness[step], drag_force)

    log.slowed_nodes[step + 1] = relax(clot, state.damping, clot_speed, state.top_speed)
    log.grip[step + 1] = grip
    log.resistance[step + 1] = resistance + state.drag * vessel_speed
    log.wall_depth[step + 1] = depth


@inlined
def _step_stent(state: RetrievalState, step: int) -> None:
    """Load the rings and move them, with the wires."""
    rings, stent, wires, tension = state.rings, state.stent, state.wires, state.tension
    vessel, schedule, log = state.vessel, state.schedule, state.log
    pulled = schedule.pulled[step]

    take_junction_forces(rings, stent, wires.joints, tension.clot_forces)
    add_ring_forces(rings, stent, vessel, pulled)
    add_confining_forces(rings, stent, wires, vessel, schedule, step, tension.wall_forces)
    add_tie_force(rings, schedule.tie_stiffness[step])
    update_tension(tension, stent, vessel, pulled, schedule.tautness[step])
    if tension.necks and pulled > 0:
        add_tension_forces(rings, tension, stent, vessel, pulled)

    log.slowed_nodes[step + 1] += relax(rings, state.damping, 0.0)
    place_wires(rings, stent, wires, schedule, step + 1)
    log.pull_force[step + 1] = tension.clot_forces.sum()
    log.tension[step + 1] = tension.tensions[0]


@inlined
def _add_body_forces(state: RetrievalState, holding_stiffness: float, drag_force: float) -> None:
    """The holding spring and the blood, both along z and spread over the clot's volume."""
    position, _, load, _ = state.clot
    shares, blood_forces = state.volume_shares, state.blood_forces
    centre_shift = -state.resting_centre
    for node in range(len(shares)):
        centre_shift += shares[node] * position[Z, node]
    on_whole_clot = drag_force - holding_stiffness * centre_shift
    for node in range(len(shares)):
        load[Z, node] += shares[node] * on_whole_clot + blood_forces[node]
        load[STIFFNESS, node] += shares[node] * holding_stiffness
