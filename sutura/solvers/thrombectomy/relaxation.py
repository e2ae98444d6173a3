"""Dynamic relaxation: damped explicit steps of unit length, with masses chosen to keep them stable.

Contact and friction come and go too abruptly for Newton's method, so equilibrium is approached by
motion instead. In each step, the kernels add up the force f and an estimate k of the stiffness at
every node. Then `relax` sets a mass m in proportion to k, and moves the node:

    v ← v + f/m − c (v − drift)        x ← x + v

The masses and the time mean nothing physically. Loaded slowly, a body stays near equilibrium.
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import TINY, Vector, X, Y, Z, at, dot, put, times

STIFFNESS = 3  # The row of a body's load that follows the three of force
LOAD_ROWS = 4

TOP_SPEED = 0.02  # mm a step, so that nothing can jump through a strut
# A unit step is stable while m > k/4 for a node alone, and m > k/2 for two on one spring.
_MASS_PER_STIFFNESS = 0.6
# A mass falls only slowly, since a node that has just left a contact is likely to return.
_MASS_DECAY = 0.995


class Body(NamedTuple):
    """Nodes that move under loads. Each array has a column for each node.

    Attributes:
        velocity: In mm a step.
        load: Three rows of force in N, then one of stiffness in N/mm, summed during a step.
    """

    position: Array
    velocity: Array
    load: Array
    mass: Array

    @classmethod
    def at_rest(cls, points: Array) -> "Body":
        """A body with no load and no motion, from a row of coordinates for each node."""
        count = len(points)
        return cls(
            position=np.array(points.T, order="C"),
            velocity=np.zeros((3, count)),
            load=np.zeros((LOAD_ROWS, count)),
            mass=np.zeros(count),
        )


@inlined
def add_load(load: Array, node: int, force: Vector, stiffness: float) -> None:
    """Add a force on a node, and the stiffness with which that force resists the node's motion."""
    load[X, node] += force[X]
    load[Y, node] += force[Y]
    load[Z, node] += force[Z]
    load[STIFFNESS, node] += stiffness


@kernel
def relax(body: Body, damping: float, drift: float, top_speed: float = TOP_SPEED) -> int:
    """Take one step, and clear the loads. Returns how many nodes had to be slowed.

    Args:
        damping: The share of its velocity that a node loses in a step.
        drift: A velocity along z that is not damped, so that a loose clot can slide freely.
    """
    position, velocity, load, mass = body
    _adapt_masses(mass, load)
    _accelerate(velocity, load, mass, damping, drift)
    slowed = _limit_speeds(velocity, top_speed)
    for axis in range(3):
        for node in range(len(mass)):
            position[axis, node] += velocity[axis, node]
    load[:] = 0
    return slowed


@kernel
def drift_of(body: Body) -> float:
    """The velocity along z of the centre of mass. It is 0 before the first step gives masses."""
    momentum = 0.0
    total_mass = TINY
    for node in range(len(body.mass)):
        momentum += body.mass[node] * body.velocity[Z, node]
        total_mass += body.mass[node]
    return momentum / total_mass


@inlined
def _adapt_masses(mass: Array, load: Array) -> None:
    for node in range(len(mass)):
        mass[node] = max(_MASS_DECAY * mass[node], _MASS_PER_STIFFNESS * load[STIFFNESS, node])


@inlined
def _accelerate(velocity: Array, load: Array, mass: Array, damping: float, drift: float) -> None:
    for axis in range(3):
        undamped = drift if axis == Z else 0.0
        for node in range(len(mass)):
            acceleration = load[axis, node] / mass[node]
            velocity[axis, node] += acceleration - damping * (velocity[axis, node] - undamped)


@inlined
def _limit_speeds(velocity: Array, top_speed: float) -> int:
    """Slow any node that exceeds the top speed, and return how many did."""
    nodes = velocity.shape[1]
    # There is seldom any, and a loop that only counts them is vectorised.
    too_fast = 0
    for node in range(nodes):
        if dot(at(velocity, node), at(velocity, node)) > top_speed**2:
            too_fast += 1
    if too_fast:
        for node in range(nodes):
            v = at(velocity, node)
            squared_speed = dot(v, v)
            if squared_speed > top_speed**2:
                put(velocity, node, times(top_speed / math.sqrt(squared_speed), v))
    return too_fast
