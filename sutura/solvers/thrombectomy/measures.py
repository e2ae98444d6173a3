"""What is read off the clot's shape at each output: its strains and its strain energy.

Strain here is the largest principal logarithmic strain, ln λ₁.
"""

from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.sparse import csr_array

from sutura.arrays import Array
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.solvers.compiled import kernel
from sutura.solvers.thrombectomy.algebra import at, eigenvalues, put
from sutura.solvers.thrombectomy.columns import (
    PrismColumns,
    edges_from_first,
    left_cauchy_green,
    rest_shapes,
)
from sutura.solvers.thrombectomy.fibres import fibre_energy
from sutura.solvers.thrombectomy.foam import (
    LEAST_TESTED_STRETCH,
    UniaxialCurve,
    energy_density,
    principal_function,
)

_WORST_CELLS = 10  # As in the paper
_HOTSPOT_VOLUME = 1.0  # mm³
_HIGH_SHARE = 0.1  # Of the clot's volume

# The table of energy runs from ln λ = −4 to 4.
_LOG_SPACING = 2e-4
_ENTRIES_EACH_WAY = 20_000


@dataclass(frozen=True)
class ClotMeasures:
    """The measures of one shape of the clot.

    Attributes:
        high_strain: The mean strain of the worst tenth of the clot.
        worst_cells_strain: The mean strain of the ten worst cells.
        hotspot_strain: The mean strain of the worst 1 mm³.
        crushed_volume: At rest, of the cells that are compressed beyond any test of clots.
        strain_energy: In N mm.
        nodal_strain: The mean strain of the cells round each node, weighted by their volumes.
        nodal_volumes: A quarter of what those cells' volumes now are.
    """

    high_strain: float
    worst_cells_strain: float
    hotspot_strain: float
    crushed_volume: float
    strain_energy: float
    nodal_strain: Array
    nodal_volumes: Array


class ClotMeter:
    """Measures the shapes of one clot."""

    def __init__(self, mesh: Cylinder, curve: UniaxialCurve, fibres: float = 0.0) -> None:
        self._fibres = fibres
        self._columns = PrismColumns.of(mesh)
        self._volumes = self._columns.cell_volumes()
        cell_count = len(self._volumes)

        # A row for each node, with the volume of each cell that it belongs to
        nodes = mesh.cells.ravel()
        cells = np.arange(cell_count).repeat(4)
        self._volumes_by_node = csr_array((self._volumes[cells], (nodes, cells)))
        self._volume_round_nodes = self._volumes_by_node.sum(axis=1)

        # Only so many cells need sorting, even if the worst are the smallest.
        self._high_volume = _HIGH_SHARE * self._volumes.sum()
        most_needed = int(max(_HOTSPOT_VOLUME, self._high_volume) / self._volumes.min())
        self._ranked_count = min(most_needed + _WORST_CELLS, cell_count)

        log_stretches = _LOG_SPACING * np.arange(-_ENTRIES_EACH_WAY, _ENTRIES_EACH_WAY + 1)
        f = principal_function(curve, np.exp(log_stretches))
        integral = cumulative_trapezoid(f, log_stretches, initial=0)
        self._energy_table = integral - integral[_ENTRIES_EACH_WAY]

    def measure(self, position: Array) -> ClotMeasures:
        """The measures of the clot with its nodes at these positions, a column each."""
        squares = _squared_stretches(position, self._columns)
        log_stretches = np.log(squares) / 2
        strain = log_stretches[0]
        crushed = log_stretches[2] < np.log(LEAST_TESTED_STRETCH)
        density = energy_density(self._principal_energy, log_stretches)
        density += self._fibres * fibre_energy(squares.sum(axis=0) - 3)

        worst = self._worst_first(strain)
        volume_so_far = np.cumsum(self._volumes[worst])

        def mean_of_worst(volume: float) -> float:
            weights = np.diff(np.minimum(volume_so_far, volume), prepend=0)
            return np.average(strain[worst], weights=weights)

        return ClotMeasures(
            high_strain=mean_of_worst(self._high_volume),
            worst_cells_strain=strain[worst[:_WORST_CELLS]].mean(),
            hotspot_strain=mean_of_worst(_HOTSPOT_VOLUME),
            crushed_volume=self._volumes @ crushed,
            strain_energy=float(self._volumes @ density),
            nodal_strain=self._volumes_by_node @ strain / self._volume_round_nodes,
            nodal_volumes=self._volumes_by_node @ np.sqrt(squares.prod(axis=0)) / 4,
        )

    def _worst_first(self, strain: Array) -> Array:
        """The most strained cells, in falling order of strain."""
        worst = np.argpartition(-strain, self._ranked_count - 1)[: self._ranked_count]
        return worst[np.argsort(-strain[worst])]

    def _principal_energy(self, log_stretch: Array) -> Array:
        """w(λ), from the nearest entry of the table."""
        place = log_stretch / _LOG_SPACING + _ENTRIES_EACH_WAY
        nearest = np.clip(place + 0.5, 0, len(self._energy_table) - 1).astype(int)
        return self._energy_table[nearest]


@kernel
def _squared_stretches(position: Array, columns: PrismColumns) -> Array:
    """A column for each cell, of its squared principal stretches from largest to smallest."""
    feet, inverse_edges, _, layers = columns
    squares = np.empty((3, 3 * layers * len(feet)))
    cell = 0
    for column in range(len(feet)):
        shapes = rest_shapes(inverse_edges, column)
        for layer in range(layers):
            a = np.int64(feet[column, 0]) + layer
            b = np.int64(feet[column, 1]) + layer
            c = np.int64(feet[column, 2]) + layer
            bottom = (at(position, a), at(position, b), at(position, c))
            top = (at(position, a + 1), at(position, b + 1), at(position, c + 1))
            prism = bottom + top
            for k in range(3):
                edges = edges_from_first((prism[k], prism[k + 1], prism[k + 2], prism[k + 3]))
                put(squares, cell, eigenvalues(left_cauchy_green(edges, shapes[k])))
                cell += 1
    return squares
