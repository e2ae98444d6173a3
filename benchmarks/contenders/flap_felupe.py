"""The flap in FElupe, with the fast options of its docs: JAX for the law, and PyPardiso.

A plain sweep closes each flap from rest, and a tuned one starts from the last run.
"""

import felupe
import jax
import jax.numpy as jnp
import numpy as np
import pypardiso
from felupe.constitution.jax import Hyperelastic

from contenders.closing import close, tying_matrix

jax.config.update("jax_enable_x64", True)


class Triangle(felupe.QuadraticTriangle):
    """In FElupe 11.3.0, one entry of the element's gradient does not match its shape functions."""

    def gradient(self, rs):
        # Central differences are exact for quadratics.
        return np.transpose([self.function(rs + d) - self.function(rs - d) for d in np.eye(2)]) / 2


def energy(C, mu, k1, k2, kappa, theta):
    fibre = jnp.array([jnp.cos(jnp.radians(theta)), jnp.sin(jnp.radians(theta))])
    I1 = C[0, 0] + C[1, 1] + 1 / (C[0, 0] * C[1, 1] - C[0, 1] * C[1, 0])
    E = kappa * (I1 - 3) + (1 - 3 * kappa) * (fibre @ C[:2, :2] @ fibre - 1)
    return mu / 2 * (I1 - 3) + k1 / (2 * k2) * (jnp.exp(k2 * jnp.maximum(E, 0) ** 2) - 1)


LAW = Hyperelastic(energy)
DENSITIES = jax.jit(jax.vmap(lambda C, tissue: energy(C, **tissue), (0, None)))


class Skin:
    def __init__(self, points, cells, P):
        mesh = felupe.Mesh(points, cells, "triangle6")
        self.region = felupe.Region(mesh, Triangle(), felupe.TriangleQuadrature(order=2))
        self.field, self.P = felupe.FieldContainer([felupe.FieldPlaneStrain(self.region, dim=2)]), P
        self.solid = felupe.SolidBody(LAW, self.field)

    def forces(self, u):
        self.field[0].values[:] = u.reshape(-1, 2)
        forces = self.solid.assemble.vector(self.field).toarray().ravel()
        return forces if felupe.math.det(self.F).min() > 0 else np.nan * forces

    def step(self, u, forces, pull):
        K, P = self.solid.assemble.matrix(), self.P
        return pull - P @ pypardiso.spsolve((P.T @ K @ P).tocsr(), P.T @ (forces + K @ pull))

    @property
    def F(self):
        return self.solid.results.kinematics[0]

    def stored(self):
        C = np.einsum("kiqc,kjqc->qcij", self.F, self.F).reshape(-1, 3, 3)
        return float(DENSITIES(C, LAW.kwargs) @ self.region.dV.ravel())


def sweep(tissues, points, cells, group, pull, tuned):
    P, u = tying_matrix(group), None
    LAW.kwargs.update(tissues[0])
    skin = Skin(points, cells, P)
    for tissue in tissues:
        LAW.kwargs.update(tissue)
        u = close(skin, P, pull.ravel(), u if tuned else None)
        yield skin.stored(), u.reshape(-1, 2)
