"""The stent's own mechanics.

The stent is a row of circular rings, each at a fixed z. A ring has three unknowns: its centre's x
and y, and its radius R. They are kept as the three coordinates of a node of a `Body`, so that the
rings are relaxed just as the clot is. The junctions, which the clot touches, follow their rings.
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.stent import Lattice
from sutura.parameters import Values
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import X, Y, at, minus, plus, put, times
from sutura.solvers.thrombectomy.opening import opening_forces
from sutura.solvers.thrombectomy.relaxation import STIFFNESS, Body, add_load
from sutura.solvers.thrombectomy.wall import Vessel, curvature_at

RADIUS = 2  # The row of the rings' arrays that follows x and y

_PENALTY = 5.0  # N/mm, of the wall and the sheath on a ring
_ROUNDING = 0.02  # mm: a ring that fills a tube touches it all round, not on one side.
_COLLAPSED_RADIUS = 0.02  # mm, at which a ring's struts meet
_RADIUS_STEP = 0.002  # mm, in the table of opening forces
_BENDING_BOUND = 16  # No eigenvalue of the fourth difference (1, −4, 6, −4, 1) exceeds this.


class Stent(NamedTuple):
    """The places and the elastic constants of a stent's rings.

    Attributes:
        z, directions: As in `Lattice`.
        free_radius: To the struts' axes.
        opening_forces: With which a ring pushes outward, at even steps of its radius, in N.
        radial_stiffness: The steepest slope of those, in N/mm.
        bending_stiffness: The force for a unit second difference between rings, in N/mm.
    """

    z: Array
    directions: Array
    free_radius: float
    opening_forces: Array
    radial_stiffness: float
    bending_stiffness: float

    @classmethod
    def of(cls, lattice: Lattice, values: Values) -> "Stent":
        w = values["strut_width"]
        t = values["strut_thickness"]
        E = values["stent_modulus"]
        N = lattice.around
        radii = np.arange(0, values["stent_diameter"], _RADIUS_STEP)
        forces = opening_forces(lattice, values, radii)
        return cls(
            z=lattice.z,
            directions=lattice.directions,
            free_radius=values["stent_diameter"] / 2 - values["strut_radius"],
            opening_forces=forces,
            radial_stiffness=np.abs(np.diff(forces)).max() / _RADIUS_STEP,
            # The 2N struts between two rings each have a second moment of area of wt³/12.
            bending_stiffness=2 * N * E * w * t**3 / (12 * lattice.pitch**3),
        )


@kernel
def add_ring_forces(rings: Body, stent: Stent, vessel: Vessel, pulled: float) -> None:
    """Load the rings with the stent's own elasticity."""
    _add_opening_forces(rings, stent)
    _add_bending_forces(rings.position, rings.load, stent, vessel, pulled)


@inlined
def _add_opening_forces(rings: Body, stent: Stent) -> None:
    """Each ring springs towards its free radius."""
    last = len(stent.z) - 1
    stiffness = stent.radial_stiffness + _BENDING_BOUND * stent.bending_stiffness
    for ring in range(last + 1):
        share = 0.5 if ring in (0, last) else 1.0  # An end ring has struts on one side only.
        opening = _opening_force(stent, rings.position[RADIUS, ring])
        add_load(rings.load, ring, (0.0, 0.0, share * opening), stiffness)
        stop_collapse(rings, ring, _COLLAPSED_RADIUS)


@inlined
def _opening_force(stent: Stent, radius: float) -> float:
    forces = stent.opening_forces
    place = radius / _RADIUS_STEP
    last = len(forces) - 2
    below = max(int(place if place < last else last), 0)  # Even for NaN
    return forces[below] + (place - below) * (forces[below + 1] - forces[below])


@inlined
def stop_collapse(rings: Body, ring: int, least_radius: float) -> None:
    overlap = least_radius - rings.position[RADIUS, ring]
    if overlap > 0:
        add_load(rings.load, ring, (0.0, 0.0, _PENALTY * overlap), _PENALTY)


@inlined
def _add_bending_forces(
    position: Array, load: Array, stent: Stent, vessel: Vessel, pulled: float
) -> None:
    """The struts straighten any kink in the rings' centres or radii, and the vessel's own bend.

    The stiffness of this is counted with the opening forces, once for each ring.
    """
    pitch = stent.z[1] - stent.z[0]
    for ring in range(1, len(stent.z) - 1):
        neighbours = plus(at(position, ring - 1), at(position, ring + 1))
        kink = minus(neighbours, times(2.0, at(position, ring)))
        bend_x, bend_y = curvature_at(vessel, stent.z[ring] - pulled)
        kink = plus(kink, times(pitch**2, (bend_x, bend_y, 0.0)))
        for loaded, weight in ((ring - 1, -1.0), (ring, 2.0), (ring + 1, -1.0)):
            add_load(load, loaded, times(weight * stent.bending_stiffness, kink), 0.0)


@inlined
def confine(rings: Body, ring: int, axis_y: float, tube_radius: float) -> float:
    """Keep a ring inside a tube, whose axis is at x = 0 and y = `axis_y`. Returns the force."""
    x, y, radius = minus(at(rings.position, ring), (0.0, axis_y, 0.0))
    offset = math.sqrt(x * x + y * y + _ROUNDING**2)
    overlap = offset - _ROUNDING + radius - tube_radius
    force = _PENALTY * overlap
    if force > 0:
        overlap_gradient = (x / offset, y / offset, 1.0)
        # The penalty acts on both the centre and the radius, and turns as the centre moves.
        stiffness = 2 * _PENALTY + force / offset
        add_load(rings.load, ring, times(-force, overlap_gradient), stiffness)
    return max(force, 0.0)


@inlined
def crimping_tube_radius(stent: Stent, ring_radius: float) -> float:
    """The tube that holds a crimped ring to this radius, although the penalty gives a little."""
    return ring_radius - _opening_force(stent, ring_radius) / _PENALTY


@kernel
def place_junctions(rings: Body, stent: Stent, joints: Body) -> None:
    """Set the position and the velocity of each junction from those of its ring."""
    around = stent.directions.shape[1]
    for ring in range(len(stent.z)):
        x, y, radius = at(rings.position, ring)
        vx, vy, opening_rate = at(rings.velocity, ring)
        for place in range(around):
            junction = ring * around + place
            dx = stent.directions[ring, place, X]
            dy = stent.directions[ring, place, Y]
            put(joints.position, junction, (x + radius * dx, y + radius * dy, stent.z[ring]))
            put(joints.velocity, junction, (vx + opening_rate * dx, vy + opening_rate * dy, 0.0))


@kernel
def take_junction_forces(rings: Body, stent: Stent, joints: Body, along_z: Array) -> None:
    """Move the junctions' loads to their rings, and put each ring's force `along_z`.

    The rings cannot move along z, so the pull wire bears those forces.
    """
    around = stent.directions.shape[1]
    along_z[:] = 0
    for ring in range(len(stent.z)):
        for place in range(around):
            junction = ring * around + place
            fx, fy, fz = at(joints.load, junction)
            outward = fx * stent.directions[ring, place, X] + fy * stent.directions[ring, place, Y]
            # A junction moves with both the ring's centre and its radius, so it counts twice.
            stiffness = 2 * joints.load[STIFFNESS, junction]
            add_load(rings.load, ring, (fx, fy, outward), stiffness)
            along_z[ring] += fz
    joints.load[:] = 0
