"""Skin that slides on a scanned bed, folds when it is pushed together, and lifts off hollows.

`sliding` says where the three unknowns of a node, u and w, put it in space, at x. With
J = ∂x/∂(u, w), the nodal forces f and the stiffness K of the cells in space become
Jᵀf and JᵀKJ + f · ∂J/∂(u, w).
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import ufl

from sutura.arrays import Array
from sutura.geometry.scans.chart import square_roots
from sutura.geometry.skin.mesh import Skin
from sutura.random_fields import factors_at
from sutura.solvers.fem.compiling import compile_form
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.space import Space
from sutura.solvers.flap import relaxation
from sutura.solvers.flap.bed_contact import BedContact
from sutura.solvers.flap.curved_stiffness import cell_stiffnesses
from sutura.solvers.flap.point_law import GRADIENT, HESSIAN, PointLaw
from sutura.solvers.flap.shapes import shape_gradients, shape_values
from sutura.solvers.flap.sheets import (
    POINTS,
    SHAPE_KEEPING,
    PointStates,
    determinants,
    principal_values,
)
from sutura.solvers.flap.site import Site
from sutura.solvers.flap.sliding import Sliding


@dataclass(frozen=True)
class _State:
    """Arrays are by cells, and then by quadrature points.

    Attributes:
        q: A row of u and w for each node.
        F: 3 × 2, in space.
        plane_F: 2 × 2, of the sliding alone. The faint energy that keeps a shape is of this.
        slopes: Of the lift.
        results: The relaxed law's.
    """

    q: Array
    F: Array
    plane_F: Array
    slopes: Array
    results: Array
    own_areas: Array
    keeping: relaxation.ShapeKeeping
    sliding: Sliding

    @cached_property
    def J(self) -> Array:
        return self.sliding.jacobians(self.q)

    @cached_property
    def S(self) -> Array:
        a, b, c = np.moveaxis(self.results[..., GRADIENT:HESSIAN], -1, 0)
        return np.stack([2 * a, c, c, 2 * b], axis=-1).reshape(*a.shape, 2, 2)


class CurvedSheet:
    """Every rank computes all of it, and they share only the factorisation.

    Attributes:
        bed: What keeps it from sinking in.
        area_ratios: Of true area to the plane's, at each quadrature point.
    """

    wrinkles = True

    def __init__(self, space: Space, skin: Skin, site: Site, material: Any) -> None:
        self.space = space
        self.bed = BedContact(skin)
        self._skin = skin
        self._site = site
        self._law = PointLaw(material)
        self._sliding = Sliding(skin, site.chart)
        self._rest = self._sliding.positions(np.zeros((len(skin.points), 3)))
        self._q = np.zeros((len(skin.points), 3))
        self._state: _State | None = None

        self._shapes = shape_values(POINTS)
        self._places = (self._shapes @ skin.points[skin.cells]).reshape(-1, 2)
        self._gradients, self._turns, self.area_ratios = self._frames(POINTS, slice(None))
        self._areas = self.area_ratios * skin.areas[:, None] / len(POINTS)
        self._thickness = 0.0
        self._tethers = np.zeros((len(skin.cells), 6, 6))
        self._resting_stretch = np.eye(2)
        _, self._first_use = np.unique(self._sliding.rows, return_index=True)

        # Only the pattern of this form's matrix is used.
        pattern = ufl.inner(ufl.TrialFunction(space.V), ufl.TestFunction(space.V)) * ufl.dx
        self.stiffness_form = compile_form(pattern)

    def _frames(self, points: Array, cells: Any) -> tuple[Array, Array, Array]:
        """At points of these cells, in true lengths along and across the tension lines at rest:
        the gradients of the shape functions; the turn from those axes to the chart's; true areas.
        """
        nodes = self._skin.points[self._skin.cells[cells]]
        in_chart = shape_gradients(points, nodes[:, :3])
        tangents = self._rest[self._sliding.rows[cells]].mT[:, None] @ in_chart
        stretches = square_roots(tangents.mT @ tangents)
        places = shape_values(points) @ nodes
        angles = self._site.tension_angles(places.reshape(-1, 2)).reshape(places.shape[:2])
        cos, sin = np.cos(angles), np.sin(angles)
        turns = np.stack([cos, -sin, sin, cos], axis=-1).reshape(*angles.shape, 2, 2)
        return in_chart @ np.linalg.solve(stretches, turns), turns, determinants(stretches)

    # Setting up a run

    def set_material(self, values: dict[str, Any]) -> None:
        self._law.set_material(values)
        self._eta = SHAPE_KEEPING * self._law.least_stiffness()
        if values["thickness"] != self._thickness:
            self._thickness = values["thickness"]
            own = self._site.thickness_at(self._places, self._thickness)
            self._even_weights = self._areas * own.reshape(self._areas.shape) / self._thickness
        factors = np.broadcast_to(factors_at(values, "thickness", self._places), len(self._places))
        self._weights = self._even_weights * factors.reshape(self._areas.shape)
        self._state = None

    def cap_exponents(self, cap: float) -> None:
        self._law.cap_exponents(cap)
        self._state = None

    def set_tethering(self, stiffness: Array | float) -> None:
        weights = np.reshape(stiffness, (-1, 1)) * self._areas
        self._tethers = (self._shapes.T * weights[:, None]) @ self._shapes

    def set_resting_stretch(self, stretch: Array) -> None:
        self._resting_stretch = stretch
        self._G = self._gradients @ stretch
        self._state = None

    # Its state

    def deform(self, nodal: Array) -> None:
        self._q = nodal.reshape(-1, 3)

    def _now(self) -> _State:
        q = self._q
        if self._state is None or not np.array_equal(q, self._state.q):
            F = self._sliding.positions(q)[self._sliding.rows].mT[:, None] @ self._G
            moves = q[self._skin.cells].mT[:, None] @ self._G
            plane_F = self._turns @ self._resting_stretch + moves[..., :2, :]
            results, areas = relaxation.relax_all(self._law.kernel, self._law.constants, F)
            keeping = relaxation.keep_shapes(self._eta, plane_F)
            self._state = _State(
                q, F, plane_F, moves[..., 2:, :], results, areas, keeping, self._sliding
            )
        return self._state

    def energy(self) -> float:
        now = self._now()
        densities = now.results[..., 0] + now.keeping.energy
        densities = densities + self._eta * (now.slopes**2).sum(axis=(2, 3))
        u = now.q[self._skin.cells, :2]
        in_tethers = np.vdot(u, self._tethers @ u) / 2
        return float(np.vdot(self._weights, densities) + in_tethers + self.bed.energy(now.q[:, 2]))

    def forces(self) -> Array:
        now = self._now()
        by_row = (self._forces_in_space(now)[:, None] @ now.J)[:, 0]
        faint = np.concatenate([now.keeping.stress, 2 * self._eta * now.slopes], axis=2)
        by_cell = self._nodal_forces(faint)
        by_cell[..., :2] += self._tethers @ now.q[self._skin.cells, :2]
        count = len(now.q)
        forces = _sums(self._sliding.nodes, by_row, count) + _sums(self._skin.cells, by_cell, count)
        forces[:, 2] += self.bed.forces(now.q[:, 2])
        return forces.ravel()

    def _nodal_forces(self, P: Array) -> Array:
        return ((self._weights[..., None, None] * self._G) @ P.mT).sum(axis=1)

    def _forces_in_space(self, now: _State) -> Array:
        by_cell = self._nodal_forces(now.F @ now.S)
        return _sums(self._sliding.rows, by_cell, len(self._sliding.nodes))

    def assemble(self, system: ReducedSystem, link_blocks: Array | None) -> None:
        now = self._now()
        matrices = cell_stiffnesses(
            self._weights,
            self._G,
            now.J[self._sliding.rows],
            now.F,
            now.results,
            now.keeping.tangent,
            self._eta,
            self._tethers,
        )
        # What belongs to a node alone goes into the first cell that has it.
        cells, nodes = np.divmod(self._first_use, 6)
        turning = self._sliding.turning_stiffness(now.q, self._forces_in_space(now))
        matrices[cells, nodes, nodes] += turning
        _, one_row = np.unique(self._sliding.nodes, return_index=True)
        cells, nodes = cells[one_row], nodes[one_row]
        matrices[cells, nodes, nodes, 2, 2] += self.bed.stiffness(now.q[:, 2])
        system.assemble_from(matrices, link_blocks)

    # Measuring it

    def states(self) -> PointStates:
        """F has the true stretches, and is turned as the skin is in the chart."""
        now = self._now()
        left, _, right = np.linalg.svd(now.plane_F)
        F = left @ right @ square_roots(now.F.mT @ now.F)
        stress = F @ now.S @ F.mT + now.keeping.stress @ now.plane_F.mT
        return PointStates(F, stress, now.own_areas)

    def strain_gauge(self, points: Array, cells: Array) -> Callable[[], Array]:
        """A function that gives ln of the largest stretch, at these points of these cells."""
        gradients, _, _ = self._frames(points, cells)

        def strains() -> Array:
            x = self._sliding.positions(self._q)[self._sliding.rows[cells]]
            F = x.mT[:, None] @ gradients @ self._resting_stretch
            return np.log(principal_values(F.mT @ F).largest) / 2

        return strains

    def stretches(self, places: Array) -> Array:
        """From lengths in the mesh to true ones, at each place."""
        return self._site.chart.stretches(places)


def _sums(indices: Array, vectors: Array, count: int) -> Array:
    """For each index, the sum of the vectors that have it."""
    components = vectors.reshape(-1, 3).T
    return np.column_stack([np.bincount(indices.ravel(), each, count) for each in components])
