"""Skin that slides on a scanned bed, folds when it is pushed together, and lifts off hollows.

`sliding` says where the three unknowns of a node, u and w, put it in space, at x. With
J = ∂x/∂(u, w), the nodal forces f and the stiffness K of the cells in space become
Jᵀf and JᵀKJ + f · ∂J/∂(u, w).
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.chart import square_roots
from sutura.geometry.skin.mesh import Skin
from sutura.random_fields import factors_at
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import TiedSystem
from sutura.solvers.flap import curved_cells
from sutura.solvers.flap.bed_contact import BedContact
from sutura.solvers.flap.fibre_law import GRADIENT, HESSIAN
from sutura.solvers.flap.point_law import PointLaw
from sutura.solvers.flap.response import SHAPE_KEEPING
from sutura.solvers.flap.shapes import POINTS, shape_gradients, shape_values
from sutura.solvers.flap.sheets import PointStates
from sutura.solvers.flap.site import Site
from sutura.solvers.flap.sliding import Sliding
from sutura.solvers.flap.tensors import (
    determinants,
    nearest_rotations,
    principal_values,
    times_transposed,
)


class CurvedSheet:
    """Every rank computes all of it, and they share only the stiffness matrix.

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

        self._shapes = shape_values(POINTS)
        self._places = (self._shapes @ skin.points[skin.cells]).reshape(-1, 2)
        self._gradients, self._turns, self.area_ratios = self._frames(POINTS, slice(None))
        self._areas = self.area_ratios * skin.areas[:, None] / len(POINTS)
        self._thickness = 0.0
        self._resting_stretch = np.eye(2)
        self._cells = curved_cells.CurvedCells(
            nodes=skin.cells.astype(np.uint32, order="C"),
            rows=self._sliding.rows.astype(np.uint32, order="C"),
            G=self._gradients.copy(),
            plane_F0=self._turns.reshape(-1, 4).copy(),
            weights=self._areas.copy(),
            tethers=np.zeros((len(skin.cells), 6, 6)),
        )

        _, first_uses = np.unique(skin.cells, return_index=True)
        self._is_first_use = np.zeros(skin.cells.shape, dtype=bool)
        self._is_first_use.flat[first_uses] = True

        self._is_up_to_date = False
        self._points = curved_cells.empty_points(len(self._places))
        self.stiffness_form = space.pattern_form()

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
        self._cells.weights[:] = self._even_weights * factors.reshape(self._areas.shape)
        self._is_up_to_date = False

    def cap_exponents(self, cap: float) -> None:
        if cap != self._law.cap:
            self._law.cap_exponents(cap)
            self._is_up_to_date = False

    def set_tethering(self, stiffness: Array | float) -> None:
        weights = np.reshape(stiffness, (-1, 1)) * self._areas
        products = self._shapes[:, :, None] * self._shapes[:, None, :]
        self._cells.tethers[:] = np.tensordot(weights, products, axes=1)
        self._is_up_to_date = False

    def set_resting_stretch(self, stretch: Array) -> None:
        self._resting_stretch = stretch
        self._cells.G.reshape(-1, 2)[:] = self._gradients.reshape(-1, 2) @ stretch
        self._cells.plane_F0.reshape(-1, 2)[:] = self._turns.reshape(-1, 2) @ stretch
        self._is_up_to_date = False

    # Its state

    def deform(self, nodal: Array) -> None:
        self._q = nodal.reshape(-1, 3)
        self._is_up_to_date = False

    def _update(self) -> None:
        """Compute the energy and the forces, but for the bed's, unless that has been done."""
        if self._is_up_to_date:
            return
        law = self._law
        x, self._J = self._sliding.positions_and_jacobians(self._q)
        self._forces_in_space = np.zeros_like(x)
        self._energy = curved_cells.stretch(
            law.kernel, law.constants, self._cells, x, self._points, self._forces_in_space
        )
        self._forces = np.zeros_like(self._q)
        self._sliding.add_to_nodes(self._forces_in_space, self._J, self._forces)
        self._energy += curved_cells.keep_and_tether(
            self._eta, self._cells, self._q, self._points, self._forces
        )
        self._is_up_to_date = True

    def energy(self) -> float:
        self._update()
        return self._energy + self.bed.energy(self._q[:, 2])

    def forces(self) -> Array:
        self._update()
        forces = self._forces.copy()
        forces[:, 2] += self.bed.forces(self._q[:, 2])
        return forces.ravel()

    def assemble(self, system: TiedSystem, link_blocks: Array | None) -> None:
        self._update()
        blocks = system.start_assembly(link_blocks)
        own = self.space.cells
        blocks_of_cells = system.blocks_of_cells
        curved_cells.add_stiffness(
            self._eta, self._cells, self._J, self._points, own, blocks_of_cells, blocks
        )

        # What belongs to a node alone is added by the rank that has the node's first cell.
        of_nodes = self._sliding.turning_stiffness(self._q, self._forces_in_space)
        of_nodes[:, 2, 2] += self.bed.stiffness(self._q[:, 2])
        is_first = self._is_first_use[own]
        diagonal_blocks = blocks_of_cells.diagonal(axis1=1, axis2=2)
        blocks[diagonal_blocks[is_first]] += of_nodes[self._skin.cells[own][is_first]]

    # Measuring it

    def states(self) -> PointStates:
        """F has the true stretches, and is turned as the skin is in the chart."""
        self._update()
        points = self._points
        by_cell = (-1, len(POINTS), 2, 2)
        plane_F = points.plane_F.reshape(by_cell)
        stretches = square_roots(points.F.mT @ points.F).reshape(by_cell)
        F = times_transposed(nearest_rotations(plane_F), stretches)

        a, b, c = points.results[:, GRADIENT:HESSIAN].T
        S = np.column_stack([2 * a, c, c, 2 * b]).reshape(by_cell)
        stress = times_transposed(times_transposed(F, S), F)
        stress += times_transposed(points.keeping_stress.reshape(by_cell), plane_F)
        return PointStates(F, stress, points.own_areas.reshape(-1, len(POINTS)).copy())

    def strain_gauge(self, points: Array, cells: Array) -> Callable[[PointStates], Array]:
        """A function that gives ln of the largest stretch, at these points of these cells."""
        gradients, _, _ = self._frames(points, cells)
        # Cells × nodes × (points and directions), so that each cell takes one product.
        by_node = gradients.transpose(0, 2, 1, 3).copy()

        def strains(_states: PointStates) -> Array:
            x = self._sliding.positions(self._q)[self._sliding.rows[cells]]
            G = (by_node.reshape(-1, 2) @ self._resting_stretch).reshape(len(cells), 6, -1)
            F = (x.mT @ G).reshape(len(cells), 3, -1, 2)
            C = np.einsum("cipj,cipk->cpjk", F, F)
            return np.log(principal_values(C).largest) / 2

        return strains

    def stretches(self, places: Array) -> Array:
        """From lengths in the mesh to true ones, at each place."""
        return self._site.chart.stretches(places)
