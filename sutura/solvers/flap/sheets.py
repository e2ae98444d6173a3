"""The energy that flat skin stores, with its derivatives.

Three classes offer these to the `Membrane`. A `FlatSheet`, here, is the usual one. `form_sheet` has
the same energy written as UFL forms, which is the easiest to read, and `curved_sheet` is for scans.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.meshing import Triangles
from sutura.parameters import Values
from sutura.random_fields import factors_at
from sutura.solvers.fem.space import Space
from sutura.solvers.fem.tied import TiedSystem
from sutura.solvers.flap import flat_cells, response
from sutura.solvers.flap.point_law import PointLaw
from sutura.solvers.flap.shapes import POINTS, from_quadrature_points, shape_gradients, shape_values
from sutura.solvers.flap.tensors import (
    determinants,
    largest_strains,
    principal_values,
    times_transposed,
)


class PointStates(NamedTuple):
    """At each quadrature point of the whole mesh, as cells × points × ...

    Attributes:
        own_area: Of the skin itself, over that unstrained. In folds, it is more than det F.
    """

    F: Array
    cauchy_stress: Array
    own_area: Array


def states_without_folds(F: Array, stress: Array) -> PointStates:
    """Of skin that bears compression, with the area that it would have if it could fold.

    Pulled one way by λ, skin narrows by itself to an area of √λ. Any less, it would fold.
    """
    area = determinants(F)
    is_compressed = principal_values(stress).least < 0
    unfolded = np.maximum(area, np.exp(largest_strains(F) / 2))
    return PointStates(F, stress, np.where(is_compressed, unfolded, area))


class InAPlane:
    """What is true of any sheet that lies in its mesh's own plane.

    Attributes:
        area_ratios: Of true areas to those of the mesh.
    """

    area_ratios = 1.0

    def strain_gauge(self, points: Array, cells: Array) -> Callable[[PointStates], Array]:
        """A function that gives ln of the largest stretch, at these points of these cells."""
        to_points = from_quadrature_points(points)

        def strains(states: PointStates) -> Array:
            F = np.tensordot(states.F[cells], to_points, axes=(1, 1))
            return largest_strains(np.moveaxis(F, -1, 1))

        return strains

    def stretches(self, places: Array) -> Array:
        """From lengths in the mesh to true ones, at each place."""
        return np.tile(np.eye(2), (len(places), 1, 1))


class FlatSheet(InAPlane):
    """Skin in a plane, on springs. Each rank computes its own cells.

    Args:
        wrinkles: Whether it folds when it is pushed together, or else bears compression.

    Attributes:
        stiffness_form: It gives the matrix its pattern, and `assemble` its numbers.
    """

    def __init__(self, space: Space, material: Any, wrinkles: bool) -> None:
        self.space = space
        self.wrinkles = wrinkles
        self.stiffness_form = space.pattern_form()
        self._law = PointLaw(material)
        self._eta = 0.0
        self._resting_stretch = np.eye(2)

        nodes = space.whole.cells[space.cells]
        corners = space.whole.points[nodes[:, :3]]
        self._centroids = corners.mean(axis=1)
        self._point_areas = Triangles(space.whole.points, nodes).areas / len(POINTS)
        self._gradients = shape_gradients(POINTS, corners)
        point_count = len(nodes) * len(POINTS)
        self._cells = flat_cells.FlatCells(
            nodes=nodes.astype(np.uint32, order="C"),
            G=self._gradients.copy(),
            weights=np.empty(point_count),
            shapes=shape_values(POINTS).copy(),
            tethers=np.zeros(len(nodes)),
        )

        self._u = np.zeros((len(space.whole.points), 2))
        self._is_up_to_date = False
        self._F = np.empty((point_count, 4))
        self._response = response.empty_response(point_count)
        self._energy = 0.0
        self._forces = np.empty(0)

    # Setting up a run

    def set_material(self, values: Values) -> None:
        self._law.set_material(values)
        if self.wrinkles:
            self._eta = response.SHAPE_KEEPING * self._law.least_stiffness()
        thickness = factors_at(values, "thickness", self._centroids)
        self._cells.weights[:] = np.repeat(self._point_areas * thickness, len(POINTS))
        self._is_up_to_date = False

    def cap_exponents(self, cap: float) -> None:
        if cap != self._law.cap:
            self._law.cap_exponents(cap)
            self._is_up_to_date = False

    def set_tethering(self, stiffness: Array | float) -> None:
        """Set k in each cell: the stiffness of the tissue below, over the skin's thickness."""
        in_own_cells = np.broadcast_to(stiffness, len(self.space.whole.cells))[self.space.cells]
        self._cells.tethers[:] = in_own_cells * self._point_areas
        self._is_up_to_date = False

    def set_resting_stretch(self, stretch: Array) -> None:
        self._resting_stretch = np.array(stretch, order="C")
        np.matmul(self._gradients.reshape(-1, 2), stretch, out=self._cells.G.reshape(-1, 2))
        self._is_up_to_date = False

    # Its state

    def deform(self, nodal: Array) -> None:
        self._u = nodal.reshape(-1, 2)
        self._is_up_to_date = False

    def energy(self) -> float:
        """It is infinite if a cell inverts, and the skin cannot fold."""
        self._update()
        return self._energy

    def forces(self) -> Array:
        self._update()
        return self._forces

    def assemble(self, system: TiedSystem, link_blocks: Array | None) -> None:
        self._update()
        blocks = system.start_assembly(link_blocks)
        flat_cells.add_stiffness(
            self._cells, self._F, self._response.results, self._eta, system.blocks_of_cells, blocks
        )

    def _update(self) -> None:
        """Compute the energy and the forces of the present state, unless that has been done."""
        if self._is_up_to_date:
            return
        cells = self._cells
        law = self._law
        flat_cells.fill_deformation_gradients(cells, self._resting_stretch, self._u, self._F)
        if self.wrinkles:
            response.respond_wrinkling(
                law.kernel, law.constants, self._eta, self._F, self._response
            )
        else:
            response.respond_resisting(law.kernel, law.constants, self._F, self._response)

        forces = np.zeros_like(self._u)
        flat_cells.add_stress_forces(cells, self._response.stresses, forces)
        in_tethers = flat_cells.add_tether_forces(cells, self._u, forces)
        self._forces = self.space.total(forces.ravel())
        with np.errstate(over="ignore", invalid="ignore"):
            own_energy = cells.weights @ self._response.energies + in_tethers
        energy = float(self.space.total(np.array([own_energy]))[0])
        self._energy = energy if math.isfinite(energy) else math.inf
        self._is_up_to_date = True

    # Measuring it

    def states(self) -> PointStates:
        self._update()
        F = self._gathered(self._F.reshape(-1, 2, 2))
        stress = times_transposed(self._gathered(self._response.stresses.reshape(-1, 2, 2)), F)
        if self.wrinkles:
            return PointStates(F, stress, self._gathered(self._response.own_areas))
        return states_without_folds(F, stress)

    def _gathered(self, local: Array) -> Array:
        """From this rank's points to those of the whole mesh."""
        shape = (len(POINTS), *local.shape[1:])
        whole = np.zeros((len(self.space.whole.cells), *shape))
        whole[self.space.cells] = local.reshape(-1, *shape)
        return self.space.total(whole)
