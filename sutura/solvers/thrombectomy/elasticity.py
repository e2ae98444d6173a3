"""The clot's internal forces, compiled. Most of a run's time is spent here.

The cells are linear tetrahedra. One of volume V at rest, with the Kirchhoff stress τ, pushes its
node a with the force −V τ ∇Nₐ, where ∇Nₐ is the gradient of that node's shape function in the
deformed cell. That is `cell_loads`, and the rest of the file sums it over the mesh quickly.

The inner loop runs up a column of prisms, whose nodes are consecutive. So the processor reads whole
rows of numbers, and works on several prisms at once. For that, no two turns of the loop may write
to the same place, but a prism shares its top nodes with the next. Each therefore writes to a
*buffer* with separate rows for its six corners, and the rows are added to the nodes afterwards.
Indices are unsigned, for the reason that `PrismColumns` gives.
"""

from typing import Any

from numba import carray, types
from numba.core import cgutils
from numba.extending import intrinsic
from numpy import uint64

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import (
    Tensor,
    Vector,
    apply,
    at,
    cofactor,
    dot,
    plus,
    times,
)
from sutura.solvers.thrombectomy.columns import (
    PrismColumns,
    Tetrahedron,
    edges_from_first,
    left_cauchy_green,
    rest_shapes,
)
from sutura.solvers.thrombectomy.relaxation import LOAD_ROWS, Body
from sutura.solvers.thrombectomy.stresses import ClotLaw, foam_stress, tabulated_stress

NodalLoad = tuple[float, float, float, float]  # A column of a body's load: force, then stiffness

_NO_LOAD = (0.0, 0.0, 0.0, 0.0)
_BATCH = 128  # The most prisms that the buffer holds. A longer column is taken in several batches.
_ROW_LENGTH = _BATCH + 8  # One more level of nodes than of prisms, rounded up to a cache line
_BUFFER_SIZE = 6 * LOAD_ROWS * _ROW_LENGTH


@kernel
def add_elastic_forces(clot: Body, columns: PrismColumns, law: ClotLaw) -> None:
    """Load the clot's nodes with the forces and the stiffness of its cells."""
    moduli = (law.mu1, law.mu2, law.fibres)
    # Numba compiles the loop once with a table and once with None, so that neither has a branch.
    if len(law.table):
        _add_forces(clot.position, clot.load, columns, moduli, law.table)
    else:
        _add_forces(clot.position, clot.load, columns, moduli, None)


@inlined
def cell_loads(
    corners: Tetrahedron,
    rest_shape: Tensor,
    signed_volume: float,
    moduli: Vector,
    table: Array | None,
) -> tuple[NodalLoad, NodalLoad, NodalLoad, NodalLoad]:
    """The loads on the four nodes of a tetrahedron, from where they now are."""
    edges = edges_from_first(corners)
    face_normals = cofactor(edges)
    six_volumes = dot(edges[0], face_normals[0])
    b = left_cauchy_green(edges, rest_shape)
    J = six_volumes / (6 * signed_volume)
    if table is None:
        tau, modulus = foam_stress(b, J, moduli)
    else:
        tau, modulus = tabulated_stress(b, J, table)

    # A shape function's gradient is normal to the opposite face, and the four sum to zero.
    scale = 1 / six_volumes
    gradient1 = times(scale, face_normals[0])
    gradient2 = times(scale, face_normals[1])
    gradient3 = times(scale, face_normals[2])
    gradient0 = times(-1.0, plus(gradient1, plus(gradient2, gradient3)))
    volume = abs(signed_volume)
    return (
        _nodal_load(tau, modulus, gradient0, volume),
        _nodal_load(tau, modulus, gradient1, volume),
        _nodal_load(tau, modulus, gradient2, volume),
        _nodal_load(tau, modulus, gradient3, volume),
    )


@inlined
def _nodal_load(tau: Tensor, modulus: float, gradient: Vector, volume: float) -> NodalLoad:
    fx, fy, fz = times(-volume, apply(tau, gradient))
    stiffness = volume * modulus * dot(gradient, gradient)
    return fx, fy, fz, stiffness


@kernel
def _add_forces(
    position: Array, load: Array, columns: PrismColumns, moduli: Vector, table: Array | None
) -> None:
    feet, inverse_edges, signed_volume, layers = columns
    buffer = carray(_reserve_buffer(), _BUFFER_SIZE)  # type: ignore[call-arg]
    buffer[:] = 0
    up = uint64(1)
    for column in range(len(feet)):
        shapes = rest_shapes(inverse_edges, column)
        volume = signed_volume[column]
        for first_layer in range(0, layers, _BATCH):
            count = min(_BATCH, layers - first_layer)
            a = feet[column, 0] + uint64(first_layer)
            b = feet[column, 1] + uint64(first_layer)
            c = feet[column, 2] + uint64(first_layer)
            for layer in range(count):
                n = uint64(layer)
                p0 = at(position, a + n)
                p1 = at(position, b + n)
                p2 = at(position, c + n)
                p3 = at(position, a + n + up)
                p4 = at(position, b + n + up)
                p5 = at(position, c + n + up)
                low = cell_loads((p0, p1, p2, p3), shapes[0], volume, moduli, table)
                mid = cell_loads((p1, p2, p3, p4), shapes[1], volume, moduli, table)
                top = cell_loads((p2, p3, p4, p5), shapes[2], volume, moduli, table)
                # Each cell is made of four consecutive corners of the prism.
                _store(buffer, 0, n, low[0])
                _store(buffer, 1, n, _sum(low[1], mid[0]))
                _store(buffer, 2, n, _sum(_sum(low[2], mid[1]), top[0]))
                _store(buffer, 3, n + up, _sum(_sum(low[3], mid[2]), top[1]))
                _store(buffer, 4, n + up, _sum(mid[3], top[2]))
                _store(buffer, 5, n + up, top[3])
            for corner in range(3):
                first_node = feet[column, corner] + uint64(first_layer)
                _add_to_nodes(load, first_node, buffer, corner, count)


@inlined
def _add_to_nodes(load: Array, first_node: uint64, buffer: Array, corner: int, count: int) -> None:
    """Add a batch of `count` prisms' loads to the line of nodes above one of their feet.

    A node is a bottom corner of the prism above it, and a top corner of the prism below.
    """
    # The batch has no prism above its last node, but a longer batch may have left a load there.
    _store(buffer, corner, uint64(count), _NO_LOAD)
    for row in range(LOAD_ROWS):
        as_bottom = _row_start(corner, row)
        as_top = _row_start(corner + 3, row)
        for level in range(count + 1):
            n = uint64(level)
            load[row, first_node + n] += buffer[as_bottom + n] + buffer[as_top + n]


@inlined
def _sum(a: NodalLoad, b: NodalLoad) -> NodalLoad:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@inlined
def _store(buffer: Array, corner: int, level: uint64, load: NodalLoad) -> None:
    for row in range(LOAD_ROWS):
        buffer[_row_start(corner, row) + level] = load[row]


@inlined
def _row_start(corner: int, row: int) -> uint64:
    """Where the buffer keeps one row of the loads on one of the prisms' six corners."""
    return uint64((LOAD_ROWS * corner + row) * _ROW_LENGTH)


@intrinsic
def _reserve_buffer(typing_context: Any) -> Any:
    """A pointer to room on the stack, where the compiler can see that no other array overlaps."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return cgutils.alloca_once(builder, context.get_value_type(types.float64), _BUFFER_SIZE)

    return types.CPointer(types.float64)(), generate
