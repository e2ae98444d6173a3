"""Contact between the clot and the wires: the stent's struts, and the catheter.

Where the clot's surface comes within a distance d of the axis of a wire of radius r > d, the two
are pushed apart with the force

    N = k r (r/d − 1).

That is a spring of stiffness k at first touch, and it grows without limit towards the axis, so that
the clot cannot be forced through. Friction follows Coulomb's law. `neighbours` finds the pairs.
"""

import math

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import (
    ZERO,
    Vector,
    Z,
    at,
    minus,
    plus,
    put,
    times,
    weighted_sum,
)
from sutura.solvers.thrombectomy.friction import coulomb_friction
from sutura.solvers.thrombectomy.neighbours import (
    ClosestPoints,
    ContactPairs,
    closest_points,
    nodes_of,
    vectors_at,
)
from sutura.solvers.thrombectomy.proximity import crosses
from sutura.solvers.thrombectomy.relaxation import Body, add_load
from sutura.solvers.thrombectomy.wires import Wires

_PENALTY = 0.25  # k, in N/mm. Friction sticks with the same stiffness.


@kernel
def add_wire_forces(clot: Body, wires: Wires, pairs: ContactPairs, motion: float) -> float:
    """Load the clot and the wires' joints, equally and oppositely, wherever they touch.

    Args:
        motion: The most by which any gap can have closed since the pairs were listed.

    Returns:
        Their grip: the most force with which they could draw the clot towards −z.
    """
    grip = 0.0
    clot_at, clot_velocity, clot_load, _ = clot
    joints_at, joint_velocity, joint_load, _ = wires.joints
    gaps = pairs.gaps
    pair_nodes = pairs.nodes
    pair_joints = pairs.joints
    friction_forces = pairs.friction_forces
    for pair in range(len(gaps)):
        if gaps[pair] > motion:
            continue
        nodes = nodes_of(pair_nodes, pair)
        joints = (pair_joints[pair, 0], pair_joints[pair, 1])
        closest = closest_points(clot_at, nodes, joints_at, joints)
        radius = wires.radius[joints[0]]
        dx, dy, dz = closest.separation
        squared_distance = dx**2 + dy**2 + dz**2
        touching = squared_distance < radius * radius
        if not touching:
            put(friction_forces, pair, ZERO)
            continue

        closeness = radius / math.sqrt(squared_distance)  # r/d
        normal = times(closeness / radius, closest.separation)
        normal_force = _PENALTY * radius * (closeness - 1)

        slip = _slip(closest, clot_velocity, nodes, joint_velocity, joints)
        limit = wires.friction[joints[0]] * normal_force
        friction = coulomb_friction(at(friction_forces, pair), slip, normal, _PENALTY, limit)
        put(friction_forces, pair, friction)

        force = plus(times(normal_force, normal), friction)
        stiffness = _PENALTY * closeness**2
        share_on_clot(clot_load, nodes, closest.weights, force, stiffness)
        share_reaction(joint_load, joints, closest.along, force, stiffness)
        grip += limit * math.sqrt(max(1 - normal[Z] ** 2, 0.0)) - normal_force * normal[Z]
    return grip


def pressing_force(wires: Wires, pairs: ContactPairs) -> float:
    """The sum of the normal forces, when the pairs were listed."""
    radii = wires.radius[pairs.joints[:, 0]]
    closeness = radii / (radii + pairs.gaps)
    return float(_PENALTY * radii @ (closeness - 1).clip(0))


@inlined
def _slip(
    closest: ClosestPoints,
    clot_velocity: Array,
    nodes: tuple[int, int, int],
    joint_velocity: Array,
    joints: tuple[int, int],
) -> Vector:
    """The velocity of the clot relative to the wire, where they touch."""
    a, b, c = vectors_at(clot_velocity, nodes)
    of_clot = weighted_sum(closest.weights, a, b, c)
    of_wire = plus(
        times(1 - closest.along, at(joint_velocity, joints[0])),
        times(closest.along, at(joint_velocity, joints[1])),
    )
    return minus(of_clot, of_wire)


@inlined
def share_on_clot(
    load: Array, nodes: tuple[int, int, int], weights: Vector, force: Vector, stiffness: float
) -> None:
    """Share a force between the nodes of a piece of clot, by the lever rule."""
    for corner in range(3):
        weight = weights[corner]
        add_load(load, nodes[corner], times(weight, force), weight * stiffness)


@inlined
def share_reaction(
    load: Array, joints: tuple[int, int], along: float, force: Vector, stiffness: float
) -> None:
    """Share the opposite of a force between a wire's two joints, by the lever rule."""
    add_load(load, joints[0], times(along - 1, force), (1 - along) * stiffness)
    add_load(load, joints[1], times(-along, force), along * stiffness)


@kernel
def count_crossings(clot_at: Array, faces: Array, joints_at: Array, ends: Array) -> int:
    """How many times the axis of a wire passes through the clot's surface."""
    count = 0
    for face in range(len(faces)):
        a, b, c = vectors_at(clot_at, nodes_of(faces, face))
        lowest = min(a[Z], b[Z], c[Z])
        highest = max(a[Z], b[Z], c[Z])
        for wire in range(len(ends)):
            p = at(joints_at, ends[wire, 0])
            q = at(joints_at, ends[wire, 1])
            overlap_along_z = min(p[Z], q[Z]) <= highest and max(p[Z], q[Z]) >= lowest
            if overlap_along_z and crosses(a, b, c, p, q):
                count += 1
    return count
