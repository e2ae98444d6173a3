"""Struts that have sunk into the clot, and hold on to it.

Sites lie at even steps along the struts, whatever the clot's mesh. Once the stent is open, each
site that touches the clot is bonded to the nearest point of its surface. Stretched by u, a bond
pulls with

    S u / √(u² + u₀²),

which nears its strength S. The harder the stent has pressed, the deeper its struts lie, so the
strengths add up to a multiple of that force. At half a millimetre a bond tears, for good.
"""

import math
from typing import NamedTuple

import igl
import numpy as np

from sutura.arrays import Array
from sutura.solvers.compiled import kernel
from sutura.solvers.thrombectomy.algebra import TINY, at, dot, minus, plus, times, weighted_sum
from sutura.solvers.thrombectomy.neighbours import nodes_of, vectors_at
from sutura.solvers.thrombectomy.relaxation import Body
from sutura.solvers.thrombectomy.struts import share_on_clot, share_reaction
from sutura.solvers.thrombectomy.wires import CATHETER, Wires

# All in mm, and all assumed
_SITE_SPACING = 0.3
_BONDING_GAPS = (0.05, 0.15)  # Between these gaps, a site's bond fades from whole to none.
_YIELDING = 0.15  # u₀
_TEARING = 0.5


class Anchors(NamedTuple):
    """The bonds between the struts and the clot. Each array has a row for each bond.

    Attributes:
        nodes, weights: Its point on the clot.
        joints, along: Its point on a strut.
        offsets: From the second to the first, when it formed.
        strengths: In N, and 0 once it has torn.
    """

    nodes: Array
    weights: Array
    joints: Array
    along: Array
    offsets: Array
    strengths: Array

    @classmethod
    def none(cls) -> "Anchors":
        return cls(
            nodes=np.empty((0, 3), np.int64),
            weights=np.empty((0, 3)),
            joints=np.empty((0, 2), np.int64),
            along=np.empty(0),
            offsets=np.empty((0, 3)),
            strengths=np.empty(0),
        )

    @classmethod
    def where_touching(cls, clot: Body, faces: Array, wires: Wires, strength: float) -> "Anchors":
        """A bond at each site that now touches the clot. They share a `strength`, in N."""
        struts = wires.ends[:CATHETER].astype(np.int64)
        starts, ends = wires.joints.position.T[struts.T]
        lengths = np.linalg.norm(ends - starts, axis=1)
        per_strut = math.ceil(lengths.max() / _SITE_SPACING)
        strut = np.arange(len(struts)).repeat(per_strut)
        along = np.tile((np.arange(per_strut) + 0.5) / per_strut, len(struts))
        sites = starts[strut] + along[:, None] * (ends - starts)[strut]

        points = np.ascontiguousarray(clot.position.T)
        faces = faces.astype(np.int64)
        squares, nearest, feet = igl.point_mesh_squared_distance(sites, points, faces)
        corners = [np.ascontiguousarray(each) for each in points[faces[nearest].T]]
        shares = np.interp(np.sqrt(squares) - wires.radius[0], _BONDING_GAPS, [1, 0])
        shares *= lengths[strut]
        strengths = strength * shares / (shares.sum() + TINY)
        bonded = strengths > 0
        return cls(
            nodes=faces[nearest[bonded]],
            weights=np.ascontiguousarray(igl.barycentric_coordinates(feet, *corners)[bonded]),
            joints=struts[strut[bonded]],
            along=along[bonded],
            offsets=np.ascontiguousarray((feet - sites)[bonded]),
            strengths=strengths[bonded],
        )


@kernel
def add_anchor_forces(clot: Body, joints: Body, anchors: Anchors) -> float:
    """Load the clot and the struts, and return the strength of the bonds that are left."""
    all_nodes, all_weights, all_ends, alongs, offsets, strengths = anchors
    clot_at, joints_at = clot.position, joints.position
    for bond, strength in enumerate(strengths):
        if strength == 0:
            continue
        nodes = nodes_of(all_nodes, bond)
        weights = (all_weights[bond, 0], all_weights[bond, 1], all_weights[bond, 2])
        ends = (all_ends[bond, 0], all_ends[bond, 1])
        along = alongs[bond]

        a, b, c = vectors_at(clot_at, nodes)
        site = plus(times(1 - along, at(joints_at, ends[0])), times(along, at(joints_at, ends[1])))
        at_rest = plus(site, (offsets[bond, 0], offsets[bond, 1], offsets[bond, 2]))
        stretch = minus(weighted_sum(weights, a, b, c), at_rest)
        squared_stretch = dot(stretch, stretch)
        if squared_stretch > _TEARING**2:
            strengths[bond] = 0
            continue

        stiffness = strength / math.sqrt(squared_stretch + _YIELDING**2)
        force = times(-stiffness, stretch)
        share_on_clot(clot.load, nodes, weights, force, stiffness)
        share_reaction(joints.load, ends, along, force, stiffness)
    return strengths.sum()
