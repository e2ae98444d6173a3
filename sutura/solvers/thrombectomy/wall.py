"""The rigid vessel, and its contact with the clot.

Everything but the clot's elasticity is in the tube coordinates of `geometry.vessels.centreline`,
where the vessel is a tube along z. A node of the clot that lies a depth d inside the wall is pushed
back with the force

    N = k d (1 + d/d₀).
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.centreline import SPACING, Centreline
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import ZERO, Z, at, minus, plus, put, times
from sutura.solvers.thrombectomy.friction import coulomb_friction
from sutura.solvers.thrombectomy.relaxation import Body, add_load

_PENALTY = 0.15  # k, in N/mm
_HARDENING_DEPTH = 0.01  # d₀, in mm
_LEAST_SCALE = 0.25  # Inside the tightest bends, where the wall would else be all slope
_BREAKAWAY = 1.0  # mm of sliding, over which static friction falls to kinetic. It is assumed.


class Vessel(NamedTuple):
    """A `Centreline`, for the kernels. Each array has a row for each of its points.

    Attributes:
        slopes: dR/dz.
        points, frames: Mirrored if need be, so that the frames are right-handed.
    """

    start: float
    radii: Array
    slopes: Array
    curvatures: Array
    points: Array
    frames: Array
    is_curved: bool

    @classmethod
    def of(cls, line: Centreline, is_curved: bool) -> "Vessel":
        slopes = np.gradient(line.radii, SPACING)
        slopes[[0, -1]] = 0
        mirror = np.array([np.sign(np.linalg.det(line.frames[0])), 1, 1])
        # Numba would compile the kernels again for each other layout in memory.
        return cls(
            start=float(line.start),
            radii=np.ascontiguousarray(line.radii),
            slopes=np.ascontiguousarray(slopes),
            curvatures=np.ascontiguousarray(line.curvatures),
            points=np.ascontiguousarray(mirror * line.points),
            frames=np.ascontiguousarray(mirror * line.frames),
            is_curved=is_curved,
        )


class WallContact(NamedTuple):
    """The clot's surface against the wall. Each array has an entry for each of `nodes`.

    Attributes:
        friction_forces: They are carried from step to step.
        z_before_pull: From which a node's sliding is measured.
    """

    nodes: Array
    static_friction: float
    kinetic_friction: float
    normal_forces: Array
    friction_forces: Array
    z_before_pull: Array

    @classmethod
    def at_start(cls, nodes: Array, static: float, kinetic: float) -> "WallContact":
        count = len(nodes)
        return cls(nodes, static, kinetic, np.zeros(count), np.zeros((3, count)), np.zeros(count))


@inlined
def row_at(vessel: Vessel, z: float) -> tuple[int, float]:
    """The nearest point of the centreline, and how far beyond it z is."""
    place = (z - vessel.start) / SPACING + 0.5
    last = len(vessel.radii) - 1
    # Written so that even NaN gives a row of the table.
    row = max(int(place if place < last else last), 0)
    return row, z - vessel.start - row * SPACING


@inlined
def wall_at(vessel: Vessel, z: float) -> tuple[float, float]:
    """The wall's radius R and its slope dR/dz, at a place in the vessel's own frame."""
    row, beyond = row_at(vessel, z)
    slope = vessel.slopes[row]
    return vessel.radii[row] + beyond * slope, slope


@inlined
def curvature_at(vessel: Vessel, z: float) -> tuple[float, float]:
    row, _ = row_at(vessel, z)
    return vessel.curvatures[row, 0], vessel.curvatures[row, 1]


@kernel
def add_wall_forces(
    clot: Body, contact: WallContact, vessel: Vessel, pulled: float, speed: float
) -> tuple[float, float]:
    """Load the clot where it touches the wall.

    Args:
        pulled: How far the vessel has moved along z, in the stent's frame.
        speed: How far it moves in this step.

    Returns:
        The wall's resistance to the pull, and the deepest penetration. The resistance is what the
        wall exerts, or what it would on a clot that slides, if that is more.
    """
    position, velocity, load, _ = clot
    nodes, static, kinetic, normal_forces, friction_forces, z_before_pull = contact
    exerted = 0.0
    if_sliding = 0.0
    deepest = 0.0
    for index, node in enumerate(nodes):
        x, y, z = at(position, node)
        if pulled == 0:
            z_before_pull[index] = z
        squared_distance = x**2 + y**2
        radius, slope = wall_at(vessel, z - pulled)
        touching = squared_distance > radius**2
        if not touching:
            normal_forces[index] = 0
            put(friction_forces, index, ZERO)
            continue

        # On the outside of a bend, a step along z is longer than on the centreline.
        bend_x, bend_y = curvature_at(vessel, z - pulled)
        scale = max(1 - bend_x * x - bend_y * y, _LEAST_SCALE)
        distance = math.sqrt(squared_distance)
        cos_taper = 1 / math.sqrt(1 + (slope / scale) ** 2)
        depth = (distance - radius) * cos_taper
        normal = times(cos_taper, (-x / distance, -y / distance, slope / scale))
        normal_force = _PENALTY * depth * (1 + depth / _HARDENING_DEPTH)

        slid = abs(z_before_pull[index] + pulled - z)
        coefficient = kinetic + (static - kinetic) * max(1 - slid / _BREAKAWAY, 0.0)
        slip_x, slip_y, slip_z = minus(at(velocity, node), (0.0, 0.0, speed))
        friction = coulomb_friction(
            at(friction_forces, index),
            (slip_x, slip_y, scale * slip_z),
            normal,
            _PENALTY,
            coefficient * normal_force,
        )
        put(friction_forces, index, friction)

        fx, fy, fz = plus(times(normal_force, normal), friction)
        stiffness = _PENALTY * max(1 + 2 * depth / _HARDENING_DEPTH, scale**2)
        add_load(load, node, (fx, fy, scale * fz), stiffness)
        normal_forces[index] = normal_force
        exerted += scale * fz
        if_sliding += scale * normal_force * (kinetic * cos_taper + normal[Z])
        deepest = max(deepest, depth)
    return max(exerted, if_sliding), deepest
