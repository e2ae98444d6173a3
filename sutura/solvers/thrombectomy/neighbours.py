"""Which pieces of the clot's surface are near which wires: a Verlet list of pairs.

There are two kinds of pair. A wire meets the clot's edges, and a joint meets its faces. With edges
alone, the tips of the stent's crowns would spear a soft clot.

So that one loop serves both kinds, every *piece* of the clot has three nodes, and every piece of
wire two joints. An edge has its second node twice, and a joint by itself is given twice.

Testing every pair in every step would cost far more than the rest of the step. The list holds those
whose gap is less than `SKIN`, and stays valid until something has moved as far as that.
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import (
    Vector,
    Z,
    at,
    minus,
    norm,
    plus,
    put,
    times,
    weighted_sum,
)
from sutura.solvers.thrombectomy.proximity import along_segment, between_segments, in_triangle
from sutura.solvers.thrombectomy.relaxation import Body
from sutura.solvers.thrombectomy.wires import Wires

SKIN = 0.12  # mm

_MIDDLE_OF_EDGE = (0.5, 0.5, 0.0)
_MIDDLE_OF_FACE = (1 / 3, 1 / 3, 1 / 3)


class ContactPairs(NamedTuple):
    """Pieces of clot and of wire that may touch before the list is next made.

    Attributes:
        nodes: The three nodes of each pair's piece of clot.
        joints: The two joints of its piece of wire.
        keys: Its place in the table of all possible pairs, by which the next list recognises it.
        gaps: Its gap when it was listed, which is negative if it touched.
        friction_forces: Its friction on the clot, which is carried from step to step.
        clot_when_listed, joints_when_listed: Where everything was.
    """

    nodes: Array
    joints: Array
    keys: Array
    gaps: Array
    friction_forces: Array
    clot_when_listed: Array
    joints_when_listed: Array


class ClosestPoints(NamedTuple):
    """Where a piece of clot and the axis of a piece of wire come nearest.

    Attributes:
        weights: The point on the clot, as a weight for each of the three nodes.
        along: The point on the wire, from 0 at its first joint to 1 at its second.
        separation: The vector from the wire's point to the clot's.
    """

    weights: Vector
    along: float
    separation: Vector


class NeighbourSearch:
    """Makes the lists of pairs for one clot and one set of wires, wherever they then are."""

    def __init__(self, mesh: Cylinder, clot: Body, wires: Wires) -> None:
        self._clot = clot
        self._wires = wires
        self._edge_count = len(mesh.edges)
        self._clot_pieces = np.vstack([mesh.edges[:, [0, 1, 1]], mesh.faces])
        joints = np.arange(len(wires.radius))
        self._wire_pieces = np.vstack([wires.ends, np.column_stack([joints, joints])])

    def list_pairs(self, previous: ContactPairs | None = None) -> ContactPairs:
        """The pairs that are now near. Those that were in the previous list keep their friction."""
        clot_at = self._clot.position
        joints_at = self._wires.joints.position
        wire_pieces, clot_pieces, gaps = _pairs_within_skin(
            clot_at,
            self._clot_pieces,
            self._edge_count,
            joints_at,
            self._wire_pieces,
            self._wires.radius,
        )
        table_shape = len(self._wire_pieces), len(self._clot_pieces)
        keys = np.asarray(np.ravel_multi_index((wire_pieces, clot_pieces), table_shape))

        friction_forces = np.zeros((3, len(keys)))
        if previous is not None:
            _, now, before = np.intersect1d(
                keys, previous.keys, assume_unique=True, return_indices=True
            )
            friction_forces[:, now] = previous.friction_forces[:, before]

        return ContactPairs(
            nodes=self._clot_pieces[clot_pieces],
            joints=self._wire_pieces[wire_pieces],
            keys=keys,
            gaps=gaps,
            friction_forces=friction_forces,
            clot_when_listed=clot_at.copy(),
            joints_when_listed=joints_at.copy(),
        )


@kernel
def motion_since_listing(pairs: ContactPairs, clot: Body, surface: Array, wires: Wires) -> float:
    """The most by which any gap can have closed since the pairs were listed."""
    clot_at = clot.position
    clot_before = pairs.clot_when_listed
    clot_squared = 0.0
    for node in surface:
        dx, dy, dz = minus(at(clot_at, node), at(clot_before, node))
        clot_squared = max(clot_squared, dx * dx + dy * dy + dz * dz)

    # Along z the struts stand still, and the catheter only withdraws into itself.
    joints_at = wires.joints.position
    wires_squared = 0.0
    for joint in range(joints_at.shape[1]):
        dx, dy, _ = minus(at(joints_at, joint), at(pairs.joints_when_listed, joint))
        wires_squared = max(wires_squared, dx * dx + dy * dy)
    return math.sqrt(clot_squared) + math.sqrt(wires_squared)


@inlined
def closest_points(
    clot_at: Array, nodes: tuple[int, int, int], joints_at: Array, joints: tuple[int, int]
) -> ClosestPoints:
    """The closest points of an edge and a wire, or of a face and a joint."""
    p = at(joints_at, joints[0])
    q = at(joints_at, joints[1])
    a, b, c = vectors_at(clot_at, nodes)
    if joints[0] == joints[1]:
        weights = in_triangle(a, b, c, p)
        along = 0.0
    else:
        along_edge, along = between_segments(a, b, p, q)
        weights = (1 - along_edge, along_edge, 0.0)
    on_wire = plus(p, times(along, minus(q, p)))
    on_clot = weighted_sum(weights, a, b, c)
    return ClosestPoints(weights, along, minus(on_clot, on_wire))


@inlined
def nodes_of(pieces: Array, piece: int) -> tuple[int, int, int]:
    """The nodes of a piece of clot, as a tuple, which costs a kernel less than an array's row."""
    return pieces[piece, 0], pieces[piece, 1], pieces[piece, 2]


@inlined
def vectors_at(array: Array, nodes: tuple[int, int, int]) -> tuple[Vector, Vector, Vector]:
    """The positions, or the velocities, of the three nodes of a piece of clot."""
    return at(array, nodes[0]), at(array, nodes[1]), at(array, nodes[2])


@kernel
def _pairs_within_skin(
    clot_at: Array,
    clot_pieces: Array,
    edge_count: int,
    joints_at: Array,
    wire_pieces: Array,
    wire_radius: Array,
) -> tuple[Array, Array, Array]:
    """The piece of wire, the piece of clot and the gap, of each pair that is within the skin."""
    centres, reaches = _bounding_spheres(clot_at, clot_pieces, edge_count)
    clot_lowest = (centres[Z] - reaches).min()
    clot_highest = (centres[Z] + reaches).max()

    found_wires = []
    found_pieces = []
    found_gaps = []
    clearances = np.empty(len(clot_pieces))
    for wire in range(len(wire_pieces)):
        joints = (wire_pieces[wire, 0], wire_pieces[wire, 1])
        p = at(joints_at, joints[0])
        q = at(joints_at, joints[1])
        radius = wire_radius[joints[0]]
        if max(p[Z], q[Z]) + radius < clot_lowest or min(p[Z], q[Z]) - radius > clot_highest:
            continue

        # The spheres rule most pieces out, in a loop that is simple enough to be vectorised.
        for piece in range(len(clot_pieces)):
            _, squared_distance = along_segment(p, q, at(centres, piece))
            clearances[piece] = squared_distance - (reaches[piece] + radius) ** 2

        is_joint = joints[0] == joints[1]
        partners = range(edge_count, len(clot_pieces)) if is_joint else range(0, edge_count)
        for piece in partners:
            if clearances[piece] < 0:
                closest = closest_points(clot_at, nodes_of(clot_pieces, piece), joints_at, joints)
                gap = norm(closest.separation) - radius
                if gap < SKIN:
                    found_wires.append(wire)
                    found_pieces.append(piece)
                    found_gaps.append(gap)
    return np.array(found_wires), np.array(found_pieces), np.array(found_gaps)


@inlined
def _bounding_spheres(clot_at: Array, pieces: Array, edge_count: int) -> tuple[Array, Array]:
    """The centre and the radius of a sphere round each piece of clot, with the skin to spare."""
    centres = np.empty((3, len(pieces)))
    reaches = np.empty(len(pieces))
    for piece in range(len(pieces)):
        a, b, c = vectors_at(clot_at, nodes_of(pieces, piece))
        weights = _MIDDLE_OF_EDGE if piece < edge_count else _MIDDLE_OF_FACE
        centre = weighted_sum(weights, a, b, c)
        farthest = max(norm(minus(a, centre)), norm(minus(b, centre)), norm(minus(c, centre)))
        put(centres, piece, centre)
        reaches[piece] = SKIN + farthest
    return centres, reaches
