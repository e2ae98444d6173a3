"""The flap as a DOLFINx script.

A plain one closes each flap from rest, and solves as the demos do, by LU. A tuned one starts from
the last run, and uses Sutura's own choice of Cholesky wherever the matrix allows it.
"""

from contextlib import suppress

import basix.ufl
import numpy as np
import ufl
from dolfinx import fem, mesh
from dolfinx.fem import petsc
from mpi4py import MPI
from petsc4py import PETSc

from contenders.closing import close, tying_matrix

LU = {"ksp_type": "preonly", "pc_type": "lu", "pc_factor_mat_solver_type": "mumps"}
CHOLESKY = {"ksp_type": "preonly", "pc_type": "cholesky", "pc_factor_mat_solver_type": "cholmod"}
CHOLESKY["mat_cholmod_print"] = 0


def direct_solver(prefix, options):
    solver = PETSc.KSP().create(MPI.COMM_SELF)
    solver.setOptionsPrefix(prefix)
    for name, value in options.items():
        PETSc.Options(prefix)[name] = value
    solver.setFromOptions()
    return solver


def quadratic_space(points, cells, shape=()):
    """The space on six-node triangles, and which of the given nodes each of its own is."""
    corners, triangles = np.unique(cells[:, :3], return_inverse=True)
    linear = basix.ufl.element("Lagrange", "triangle", 1, shape=(2,))
    domain = mesh.create_mesh(MPI.COMM_SELF, triangles, linear, points[corners])
    V, nodes = fem.functionspace(domain, ("Lagrange", 2, shape)), np.empty(len(points), int)
    nodes[V.dofmap.list] = cells[domain.topology.original_cell_index][:, [0, 1, 2, 4, 5, 3]]
    return V, nodes


class Skin:
    def __init__(self, V, P, names, tuned):
        self.constants = {name: fem.Constant(V.mesh, 1.0) for name in names}
        mu, k1, k2, kappa, theta = self.constants.values()
        self.u = fem.Function(V)
        F = ufl.Identity(2) + ufl.grad(self.u)
        fibre = F * ufl.as_vector([ufl.cos(theta * ufl.pi / 180), ufl.sin(theta * ufl.pi / 180)])
        I1 = ufl.inner(F, F) + 1 / ufl.det(F) ** 2
        E = kappa * (I1 - 3) + (1 - 3 * kappa) * (ufl.inner(fibre, fibre) - 1)
        psi = mu / 2 * (I1 - 3) + k1 / (2 * k2) * (ufl.exp(k2 * ufl.max_value(E, 0) ** 2) - 1)
        dx = ufl.dx(degree=2)
        residual = ufl.derivative(psi * dx, self.u)
        inverted = ufl.conditional(ufl.det(F) > 0, 0, 1) * dx
        self.energy, self.inverted, self.residual, self.jacobian = fem.form(
            [psi * dx, inverted, residual, ufl.derivative(residual, self.u)]
        )
        self.K, self.reduced = petsc.create_matrix(self.jacobian), None
        csr = P.indptr.astype(PETSc.IntType), P.indices.astype(PETSc.IntType), P.data
        self.P, self.tying = P, PETSc.Mat().createAIJ(P.shape, csr=csr, comm=MPI.COMM_SELF)
        self.solvers = [direct_solver("spd_", CHOLESKY)] if tuned else []
        self.solvers.append(direct_solver("lu_", LU))

    def forces(self, u):
        self.u.x.array[:] = u
        inverted = fem.assemble_scalar(self.inverted)
        return np.nan * u if inverted else fem.assemble_vector(self.residual).array

    def step(self, u, forces, pull):
        self.K.zeroEntries()
        petsc.assemble_matrix(self.K, self.jacobian).assemble()
        self.reduced = self.K.ptap(self.tying, result=self.reduced)
        self.reduced.setOption(PETSc.Mat.Option.SYMMETRIC, len(self.solvers) > 1)
        (moved, _), (x, b) = self.K.createVecs(), self.reduced.createVecs()
        moved.array[:] = pull
        b.array[:] = self.P.T @ (forces + (self.K @ moved).array)
        for solver in self.solvers:
            solver.setOperators(self.reduced)
            with suppress(PETSc.Error):
                solver.solve(b, x)
                if solver.getConvergedReason() > 0:
                    break
        return pull - self.P @ x.array


def sweep(tissues, points, cells, group, pull, tuned):
    V, nodes = quadratic_space(points, cells, (2,))
    P, u = tying_matrix(group[nodes]), None
    skin = Skin(V, P, tissues[0], tuned)
    for tissue in tissues:
        for name, value in tissue.items():
            skin.constants[name].value = value
        u = close(skin, P, pull[nodes].ravel(), u if tuned else None)
        yield fem.assemble_scalar(skin.energy), u.reshape(-1, 2)[np.argsort(nodes)]
