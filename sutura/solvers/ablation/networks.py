"""The forms of `bioheat` and `potential` on linear cells, as networks of resistors.

Each class has the methods of the one that it stands in for, where they are explained, and gives the
same numbers many times faster. A test holds them to the forms.
"""

from dataclasses import fields, replace

import numpy as np

from sutura.arrays import Array
from sutura.parameters import Values
from sutura.solvers.ablation.composition import LEAST_SHARE, Composition
from sutura.solvers.ablation.conjugate_gradients import EdgeSolver, multiply
from sutura.solvers.ablation.linear_cells import LinearCells
from sutura.solvers.ablation.linear_systems import LinearSolver
from sutura.solvers.ablation.potential import JouleHeat
from sutura.solvers.ablation.tissue import PerfusedTissue

# Each solve is for the correction to a prediction, so needs few digits. A first φ needs them all.
_TOLERANCE = 1e-3
_FIRST_TOLERANCE = 1e-7


class ThermalNetwork:
    """Stands in for `Bioheat`."""

    def __init__(self, cells: LinearCells) -> None:
        self._cells = cells

    def set_tissue(self, values: Values, composition: Composition) -> None:
        cells = self._cells
        properties = values | dict(composition.properties)
        by_cell = PerfusedTissue(
            **{each.name: properties[each.name] for each in fields(PerfusedTissue)}
        )
        self._by_cell = by_cell
        self._share = np.maximum(composition.tissue_share, LEAST_SHARE)

        # A node's tissue is the mixture of its shares of the cells round it.
        volumes = self._share * cells.volumes
        self._volumes = cells.shared_out(volumes)
        masses = cells.shared_out(volumes * by_cell.density)
        capacities = cells.shared_out(volumes * by_cell.density * by_cell.specific_heat)
        self._by_node = replace(
            by_cell,
            density=masses / self._volumes,
            specific_heat=capacities / masses,
            perfusion=cells.shared_out(volumes * by_cell.perfusion) / self._volumes,
        )
        walls = composition.walls
        self._walls = walls
        self._walls_on_edges, self._walls_on_nodes = cells.gathered(walls.nodes, walls.matrices)

    def linearise(
        self,
        predicted: Array,
        *,
        warming_rate: Array,
        rate_slope: float,
        log_stasis: Array,
        held: Array,
    ) -> Array:
        conductivity = self._share * self._by_cell.conductivity(self._cells.cell_means(predicted))
        self._lower, conduction = self._cells.stiffness(conductivity)
        self._lower.values[:] += self._walls_on_edges
        self._cooling = self._volumes * self._by_node.blood_cooling(log_stasis)
        capacities = self._volumes * self._by_node.capacity(predicted)

        steady = conduction + self._walls_on_nodes + self._cooling
        self._diagonal = steady + rate_slope * capacities
        self._held = held
        above_blood = predicted - self._by_node.body_temperature
        return capacities * warming_rate + multiply(self._lower, steady, above_blood)

    def solver(self, diagonal: Array | None = None) -> LinearSolver:
        whole = self._diagonal if diagonal is None else self._diagonal + diagonal
        solve = EdgeSolver(self._lower, whole, self._held)
        return lambda load: solve(load, _TOLERANCE)

    def power_for(self, rise: Array) -> Array:
        return multiply(self._lower, self._diagonal, rise)

    def power_to_blood(self, temperature: Array) -> float:
        above_blood = temperature - self._by_node.body_temperature
        return (self._cooling * above_blood).sum() + self._walls.losses(above_blood).sum()

    def enthalpy(self, temperature: Array) -> float:
        return (self._volumes * self._by_node.enthalpy(temperature)).sum()

    def nodal_masses(self) -> Array:
        return self._volumes * self._by_node.density

    def nodal_capacities(self, temperature: float) -> Array:
        return self._volumes * self._by_node.capacity(temperature)


class ElectricNetwork:
    """Stands in for `ElectricPotential`."""

    def __init__(self, cells: LinearCells, ground: Array) -> None:
        self.phi = np.zeros(cells.size)
        self._cells = cells
        self._ground = ground

    def set_tissue(self, values: Values, composition: Composition) -> None:
        name = "electrical_conductivity"
        self._resting_conductivity = composition.properties.get(name, values[name])
        self._share = composition.tissue_share
        self._firing = np.empty(0, dtype=int)

    def solve(self, firing: Array, relative_resistivity: Array) -> JouleHeat:
        cells = self._cells
        gamma = self._resting_conductivity / cells.cell_means(relative_resistivity)
        lower, diagonal = cells.stiffness(gamma)
        solve = EdgeSolver(lower, diagonal, held=np.append(firing, self._ground))

        tolerance = _TOLERANCE
        if not np.array_equal(firing, self._firing):
            self._firing = firing
            self.phi = np.zeros(cells.size)
            self.phi[firing] = 1
            tolerance = _FIRST_TOLERANCE
        self.phi -= solve(multiply(lower, diagonal, self.phi), tolerance)

        powers = gamma * cells.squared_gradients(self.phi)
        return JouleHeat(cells.shared_out(self._share * powers), impedance=1 / powers.sum())
