"""The clot's elasticity in a curved vessel.

Its nodes are put in space, where its cells are loaded as ever. The forces F there come back to tube
coordinates as (∂X/∂(x, y, z))ᵀ F, which does the same work.
"""

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.thrombectomy.algebra import Tensor, apply, at, plus, put, weighted_sum
from sutura.solvers.thrombectomy.columns import PrismColumns
from sutura.solvers.thrombectomy.elasticity import add_elastic_forces
from sutura.solvers.thrombectomy.relaxation import STIFFNESS, Body, add_load
from sutura.solvers.thrombectomy.stresses import ClotLaw
from sutura.solvers.thrombectomy.wall import Vessel, row_at


@kernel
def add_bent_elastic_forces(
    clot: Body, in_space: Body, columns: PrismColumns, law: ClotLaw, vessel: Vessel, pulled: float
) -> None:
    """Load the clot with its elastic forces. `in_space` is a work array for its nodes in space."""
    put_in_space(clot.position, in_space.position, vessel, pulled)
    in_space.load[:] = 0
    add_elastic_forces(in_space, columns, law)

    position, load, load_in_space = clot.position, clot.load, in_space.load
    frames, curvatures = vessel.frames, vessel.curvatures
    for node in range(position.shape[1]):
        x, y, z = at(position, node)
        row, _ = row_at(vessel, z - pulled)
        scale = 1 - curvatures[row, 0] * x - curvatures[row, 1] * y
        fx, fy, fz = apply(_frame(frames, row), at(load_in_space, node))
        stiffness = max(scale**2, 1.0) * load_in_space[STIFFNESS, node]
        add_load(load, node, (fx, fy, scale * fz), stiffness)


@kernel
def put_in_space(position: Array, places: Array, vessel: Vessel, pulled: float) -> None:
    """Fill `places`, from positions in the stent's frame."""
    points, frames, curvatures = vessel.points, vessel.frames, vessel.curvatures
    for node in range(position.shape[1]):
        x, y, z = at(position, node)
        row, beyond = row_at(vessel, z - pulled)
        scale = 1 - curvatures[row, 0] * x - curvatures[row, 1] * y
        e1, e2, tangent = _frame(frames, row)
        centre = (points[row, 0], points[row, 1], points[row, 2])
        put(places, node, plus(centre, weighted_sum((x, y, scale * beyond), e1, e2, tangent)))


@inlined
def _frame(frames: Array, row: int) -> Tensor:
    return (
        (frames[row, 0, 0], frames[row, 0, 1], frames[row, 0, 2]),
        (frames[row, 1, 0], frames[row, 1, 1], frames[row, 1, 2]),
        (frames[row, 2, 0], frames[row, 2, 1], frames[row, 2, 2]),
    )
