"""A finite-element space, seen through the node numbers of Sutura's own mesh.

dolfinx renumbers the nodes and cells of a mesh, and gives each MPI rank a part of them. `Space`
hides that. Its users work with *nodal vectors*: flat arrays over the whole mesh, in the mesh's own
order, in which component c of node n is entry `components * n + c`.
"""

from typing import NamedTuple, Protocol

import basix.ufl
import numpy as np
import ufl
from dolfinx import fem, mesh
from mpi4py import MPI

from sutura.arrays import Array
from sutura.solvers.fem.compiling import compile_form


class _LagrangeElement(NamedTuple):
    """A kind of cell. `basix_order` lists its nodes, as VTK numbers them, in Basix's order."""

    shape: str
    degree: int
    basix_order: list[int]


_ELEMENTS_BY_NODE_COUNT = {
    3: _LagrangeElement("triangle", 1, [0, 1, 2]),
    # Basix numbers the side opposite each corner, where gmsh and VTK go round the triangle.
    6: _LagrangeElement("triangle", 2, [0, 1, 2, 4, 5, 3]),
    4: _LagrangeElement("tetrahedron", 1, [0, 1, 2, 3]),
}


class Simplices(Protocol):
    """Straight-sided triangles or tetrahedra, with their nodes in VTK's order."""

    @property
    def points(self) -> Array: ...

    @property
    def cells(self) -> Array: ...


class Space:
    """Lagrange functions with the nodes of a mesh, split over a communicator.

    The ranks share out the cells, and with them assembly and factorisation. Nodal vectors are
    cheap beside those, so every rank holds them whole, and solvers are written in plain NumPy.

    Attributes:
        whole: The mesh as it was given, on every rank.
        mesh, V: The dolfinx mesh and function space, of which this rank has a part.
        size: The length of a nodal vector.
        cells: The number in `whole` of each of this rank's cells.
        local_nodes: Of each of this rank's cells: dolfinx's numbers, in the order of `whole`.
        dofs: The place in a nodal vector of each of this rank's unknowns.
    """

    def __init__(self, whole: Simplices, comm: MPI.Comm, components: int = 1) -> None:
        element = _ELEMENTS_BY_NODE_COUNT[whole.cells.shape[1]]
        value_shape = (components,) if components > 1 else ()
        self.whole = whole
        self.comm = comm
        self.size = len(whole.points) * components
        self.degree = element.degree
        self.mesh = _distribute(whole, element.shape, comm)
        self.V = fem.functionspace(self.mesh, ("Lagrange", self.degree, value_shape))
        self.cells = np.array(self.mesh.topology.original_cell_index)

        # Both numberings list the nodes of each cell, so the cells translate one into the other.
        local_nodes = self.V.dofmap.list
        whole_nodes = np.empty(local_nodes.max(initial=-1) + 1, dtype=np.int64)
        whole_nodes[local_nodes] = whole.cells[self.cells][:, element.basix_order]
        self.local_nodes = local_nodes[:, np.argsort(element.basix_order)]
        self.dofs = (components * whole_nodes[:, None] + np.arange(components)).ravel()

    def assign(self, function: fem.Function, values: Array) -> None:
        """Set a function in `V` from a nodal vector."""
        function.x.array[:] = values[self.dofs]

    def by_cell(self) -> fem.Function:
        """A function with one value in each cell, to `fill`."""
        return fem.Function(fem.functionspace(self.mesh, ("DG", 0)))

    def fill(self, function: fem.Function, values: Array | float) -> None:
        """Set a function made by `by_cell`, from one value or from one for each cell of `whole`."""
        function.x.array[:] = np.broadcast_to(values, len(self.whole.cells))[self.cells]

    def pattern_form(self) -> fem.Form:
        """A form that couples all the unknowns of a cell, for a matrix that a kernel will fill."""
        return compile_form(ufl.inner(ufl.TrialFunction(self.V), ufl.TestFunction(self.V)) * ufl.dx)

    def integrate(self, form: fem.Form) -> float:
        """The value of a scalar form, over the whole mesh."""
        share = np.array([fem.assemble_scalar(form)])
        return float(self.total(share)[0])

    def assemble(self, form: fem.Form) -> Array:
        """A linear form as a nodal vector."""
        local = np.zeros(len(self.dofs))
        fem.assemble_vector(local, form)
        share = np.zeros(self.size)
        share[self.dofs] = local
        return self.total(share)

    def evaluate(self, expression: fem.Expression, cells: Array | None = None) -> Array:
        """An expression at its points in the given cells of `whole`, by default in all."""
        if cells is None:
            cells = np.arange(len(self.whole.cells))
        _, rows, local_cells = np.intersect1d(
            cells, self.cells, assume_unique=True, return_indices=True
        )
        local = expression.eval(self.mesh, local_cells.astype(np.int32))
        share = np.zeros((len(cells), *local.shape[1:]))
        share[rows] = local
        return self.total(share)

    def total(self, share: Array) -> Array:
        """Sum an array over the ranks, in place, and return it."""
        if self.comm.size > 1:
            # Not Allreduce: every rank must get the very same bits, or they could branch apart.
            self.comm.Reduce(MPI.IN_PLACE if self.comm.rank == 0 else share, share)
            self.comm.Bcast(share)
        return share

    def ownership(self) -> tuple[Array, Array]:
        """The entries of a nodal vector in the order that ranks own them, and each one's rank."""
        dofmap = self.V.dofmap
        # dolfinx puts a rank's own unknowns before its copies of its neighbours'.
        owned_count = dofmap.index_map.size_local * dofmap.bs
        by_rank = self.comm.allgather(self.dofs[:owned_count])
        counts = [len(entries) for entries in by_rank]
        return np.concatenate(by_rank), np.repeat(np.arange(len(by_rank)), counts)

    def partition(self) -> Array:
        """The rank that owns each cell."""
        owner = np.zeros(len(self.whole.cells), dtype=np.int32)
        owner[self.cells] = self.comm.rank
        return self.total(owner)


def _distribute(whole: Simplices, shape: str, comm: MPI.Comm) -> mesh.Mesh:
    """The dolfinx mesh. Its cells are straight, so their corners define them."""
    dimension = whole.points.shape[1]
    corners, cells = np.unique(whole.cells[:, : dimension + 1], return_inverse=True)
    points = whole.points[corners]
    if comm.rank > 0:
        # The first rank brings the whole mesh, and dolfinx shares it out.
        cells = cells[:0]
        points = points[:0]
    geometry = basix.ufl.element("Lagrange", shape, 1, shape=(dimension,))
    return mesh.create_mesh(comm, cells, geometry, points)
