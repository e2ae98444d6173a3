"""What is read off a closed flap: strain, stress, and the tension in its seams."""

import basix
import numpy as np
import ufl
from scipy.sparse import csr_array

from sutura.geometry.pattern import Pattern
from sutura.geometry.skin import Skin
from sutura.model import Array
from sutura.solvers.compiling import compile_expression
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.materials import cauchy_stress, largest_eigenvalue


class Measures:
    def __init__(self, membrane: Membrane, skin: Skin, pattern: Pattern) -> None:
        self.membrane, self.skin, self.distal = membrane, skin, list(pattern.distal)
        F = membrane.F
        strain = ufl.ln(largest_eigenvalue(F.T * F)) / 2
        stress = largest_eigenvalue(cauchy_stress(membrane.material, F))
        # The solver's own points, which have equal weights: stress is in balance only there.
        points, _ = basix.make_quadrature(basix.CellType.triangle, 2)
        self._in_cells = compile_expression(ufl.as_vector([strain, stress]), points)
        self._to_nodes = _area_weighted_means(skin)

        points, weights = basix.make_quadrature(basix.CellType.triangle, 20)
        self._finely = compile_expression(strain, points)
        self._key_cells, self._key_weights = _key_point_means(skin, pattern, points, weights)

    def __call__(self, q: Array) -> dict[str, Array | float]:
        membrane, space = self.membrane, self.membrane.space
        displacement = membrane.deform(q)
        cell_strain, cell_stress = space.evaluate(self._in_cells).mean(axis=1).T
        key_strain = self._key_weights @ space.evaluate(self._finely, self._key_cells).ravel()
        tensile = np.maximum(key_strain, 0)
        forces = membrane.nodal_forces(q).reshape(-1, 2)
        return {
            "strain": self._to_nodes @ cell_strain,
            "stress": self._to_nodes @ cell_stress,
            "displacement": displacement,
            "mean_strain": float(np.average(cell_strain, weights=self.skin.areas)),
            "key_strain": key_strain,
            "edge_strain": tensile.sum(),
            "distal_strain": tensile[self.distal].sum(),
            "strain_energy": membrane.energy(q),
            "seam_tension": _seam_tensions(self.skin, self.skin.points + displacement, forces),
        }


def _area_weighted_means(skin: Skin) -> csr_array:
    """The matrix that takes values in cells to their means round each node."""
    nodes, cells = skin.cells.ravel(), np.repeat(np.arange(len(skin.cells)), 6)
    areas = skin.areas[cells]
    return csr_array((areas / np.bincount(nodes, areas)[nodes], (nodes, cells)))


def _key_point_means(
    skin: Skin, pattern: Pattern, points: Array, weights: Array
) -> tuple[Array, csr_array]:
    """The cells near key points, and the weights (1 − ρ²/R²)² of the points in those cells."""
    keys, radius = np.array(pattern.key_points), pattern.key_radius
    corners = skin.points[skin.cells[:, :3]]
    centres = corners.mean(axis=1)
    reach = radius + np.linalg.norm(corners - centres[:, None], axis=2).max(axis=1)
    cells = np.flatnonzero((np.linalg.norm(centres - keys[:, None], axis=2) < reach).any(axis=0))
    places = np.column_stack([1 - points.sum(axis=1), points]) @ corners[cells]
    distance = np.linalg.norm(places - keys[:, None, None], axis=3)
    kernel = np.maximum(1 - (distance / radius) ** 2, 0) ** 2 * skin.areas[cells, None] * weights
    kernel = kernel.reshape(len(keys), -1)
    return cells, csr_array(kernel / kernel.sum(axis=1, keepdims=True))


def _seam_tensions(skin: Skin, closed: Array, forces: Array) -> Array:
    """For each seam, the mean force per closed length that pulls its edges apart.

    A uniform traction loads the middle node of a quadratic side with 2/3 of the side's force.
    Middle nodes belong to one seam each, whereas a corner at a junction serves several.
    """
    # A cell lies to the left of its own sides, which gives the outward direction of a cut.
    side_start = np.zeros(len(closed), dtype=int)
    side_start[skin.cells[:, 3:]] = skin.cells[:, :3]
    tensions = []
    for seam in skin.seams:
        start, middle, end = seam[:-1:2, 0], seam[1::2, 0], seam[2::2, 0]
        along = (closed[end] - closed[start]) * (1 if side_start[middle[0]] == start[0] else -1)
        lengths = np.linalg.norm(along, axis=1)
        outward = along[:, ::-1] * [1, -1] / lengths[:, None]
        tensions.append(1.5 * (forces[middle] * outward).sum() / lengths.sum())
    return np.array(tensions)
