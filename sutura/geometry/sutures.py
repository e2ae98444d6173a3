"""Sutures as constraints between nodes."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from sutura.model import Array


@dataclass(frozen=True)
class Ties:
    """The displacements that sutures allow: u = q[group] + t · pull, as t closes from 0 to 1.

    Attributes:
        group: For each node, the free point q that it moves with, or −1 if it is held.
        pull: For each node, the displacement that brings it to its group's meeting place.
    """

    group: Array
    pull: Array


def tie(points: Array, pairs: Array, held: Array) -> Ties:
    """Tie pairs of nodes together, and hold others still.

    Pairs that share a node, as at a junction of seams, merge into one group.
    """
    links = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(points), len(points)))
    count, group = connected_components(links, directed=False)
    meeting = np.column_stack([np.bincount(group, weights=x) for x in points.T])
    meeting /= np.bincount(group)[:, None]
    meeting[group[held]] = points[held]
    free = np.ones(count, dtype=bool)
    free[group[held]] = False
    return Ties(np.where(free, np.cumsum(free) - 1, -1)[group], meeting[group] - points)
