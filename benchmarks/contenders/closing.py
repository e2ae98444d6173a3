"""Closing a flap as a user of a general library would, since none has sutures.

Sewn nodes are tied by elimination and drawn together in steps, with Newton's method and
backtracking. A `skin` offers `forces(u)`, which are not finite if a cell is inverted, and
`step(u, forces, pull)`: the Newton step that also moves the nodes by `pull`.
"""

import numpy as np
from scipy.sparse import csr_array


def tying_matrix(group):
    """P, which copies the displacement of each free group to its nodes."""
    nodes = np.flatnonzero(group >= 0)
    rows, columns = ((2 * x[:, None] + [0, 1]).ravel() for x in (nodes, group[nodes]))
    return csr_array((np.ones(len(rows)), (rows, columns)), (2 * len(group), columns.max() + 1))


@np.errstate(over="ignore", invalid="ignore")
def newton(skin, P, u, pull, tolerance, iterations):
    forces = skin.forces(u)
    if pull.any():
        u = u + skin.step(u, forces, pull)
        forces = skin.forces(u)
    for _ in range(iterations):
        imbalance = np.linalg.norm(P.T @ forces)
        if not np.isfinite(imbalance):
            return None
        if imbalance < tolerance * np.linalg.norm(forces):
            return u
        step = skin.step(u, forces, 0 * pull)
        for length in 0.5 ** np.arange(8):
            forces = skin.forces(u + length * step)
            if np.linalg.norm(P.T @ forces) < 2 * imbalance:
                break
        u = u + length * step
    return None


def close(skin, P, pull, last=None):
    """The closed state: from the last one if Newton's method gets there, or else from rest."""
    if last is not None and (u := newton(skin, P, last, 0 * pull, 1e-4, 25)) is not None:
        return u
    u, reached, step = 0 * pull, 0.0, 0.1
    while reached < 1:
        target = min(reached + step, 1)
        found = newton(skin, P, u, (target - reached) * pull, 1e-4 if target == 1 else 1e-1, 20)
        if found is None:
            step /= 2
            assert step > 1e-3, "the flap does not close"
        else:
            u, reached, step = found, target, 1.5 * step
    return u
