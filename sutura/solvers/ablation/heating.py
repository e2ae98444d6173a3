"""One time step of an ablation: current, generator, heat, water and damage.

The temperature T obeys Pennes's equation, with a source of Joule heat and a sink for boiling:

    ρc ∂T/∂t + L ∂d/∂t = ∇·k∇T − ρ_b c_b w (T − T_b) + U² γ|∇φ|²

    ρc, k, γ    the tissue's heat capacity per volume, and its thermal and electrical conductivity
    w           the perfusion by blood, which has the heat capacity ρ_b c_b and arrives at T_b
    d, L        the dryness, or share of the water that has boiled off, and the heat to boil it all,
                per volume
    U, φ        the generator's voltage, and the potential for one volt

The coefficients c, k and γ depend on T. So does w, which falls as heat clots the capillaries
(stasis). γ also collapses as d nears 1, which is what makes a pulsed generator cut out. A step does
not iterate on them: it takes them at a predicted temperature T*, which keeps the scheme of second
order and the step linear.

1. Predict T and d at the end of the step, from the last three states (`stepping`).
2. Solve for φ in the predicted tissue. This gives the heat for each square volt (`potential`).
3. Assemble the heat equation, with the predicted coefficients, and with second-order backward
   differences (BDF2) for ∂T/∂t (`bioheat`).
4. Solve for U and T together. T is linear in U², so the generator's rule becomes one scalar
   equation (`generator`).
5. Share each node's heat between T and d (`boiling`). If that moves T far, go back to 4.
6. Add the damage that accrues between the old T and the new (`damage`), and the energy.
7. Take the distance of T from its prediction as an indicator of the step's error. By that,
   `stepping` sizes the next step, and rejects this one unless it is already as short as
   `step_sizes` allows. With boiling or pulses, that floor sets many of the steps.

That is for `physics = "full"`. With `physics = "paper"` there is no `water`: d stays 0 and γ is
constant, so part 5 is skipped and one φ serves the whole run.

The outer boundary, the blood in vessels and a cooled electrode are held: they keep the temperature
that they started with. `procedure` switches the power and the coolant, and calls `step` in a loop.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from sutura.arrays import Array
from sutura.parameters import Values
from sutura.solvers.ablation.bioheat import Bioheat
from sutura.solvers.ablation.boiling import Water
from sutura.solvers.ablation.calibration import with_model_error
from sutura.solvers.ablation.composition import Composition
from sutura.solvers.ablation.damage import UNDAMAGED, cell_death_law, stasis_law
from sutura.solvers.ablation.generator import GeneratorState, generator_for
from sutura.solvers.ablation.linear_cells import LinearCells
from sutura.solvers.ablation.linear_systems import LinearSolver
from sutura.solvers.ablation.networks import ElectricNetwork, ThermalNetwork
from sutura.solvers.ablation.phases import GeneratorPhase
from sutura.solvers.ablation.potential import ElectricPotential, JouleHeat
from sutura.solvers.ablation.stasis_front import StasisFront
from sutura.solvers.ablation.state import AblationState
from sutura.solvers.ablation.stepping import BDF2Step
from sutura.solvers.ablation.tissue_mesh import TissueMesh
from sutura.solvers.fem.space import Space

_MOST_PREDICTED_RISE = 20  # K, above the last peak or the boiling point, whichever is higher

# If boiling moves a node by more than this, the step is solved again. It can be wide, since every
# pass ends on d(T) and conserves heat. What is left is that the node's neighbours and the
# thermostat saw, for one step, its temperature before the move.
_BOILING_TOLERANCE = 10.0  # K
_MOST_BOILING_PASSES = 8  # After so many, the last one stands, however far it moved a node.

_PEAK_WEIGHT = 0.5  # Of the hottest point's error, beside the root mean square over all nodes
_LEAST_ENERGY = 1e-9  # J, for a run in which nothing happens


@dataclass(frozen=True)
class _StepPrediction:
    """T* and d* at the end of a step, and the rates that BDF2 gives for them."""

    temperature: Array
    dryness: Array
    warming_rate: Array
    drying_rate: Array


@dataclass(frozen=True)
class _LinearisedStep:
    """The heat equation of one step, in watts at each node: J (T − T*) = U² heat − residual.

    `Bioheat` holds the matrix J. Boiling adds a term to each side.
    """

    last: AblationState
    scheme: BDF2Step
    predicted: _StepPrediction
    heat: JouleHeat
    residual: Array


@dataclass(frozen=True)
class _StepSolution:
    """The end of a step. `linear_temperature` is T as solved, before boiling took its share."""

    generator: GeneratorState
    linear_temperature: Array
    temperature: Array
    dryness: Array


class Heating:
    """The coupled physics on one mesh, which keeps its compiled forms from one run to the next.

    Call `start` for each run, `switch` for each of its phases, and `step` for each time step.
    """

    def __init__(self, mesh: TissueMesh, space: Space | None) -> None:
        """With a `space`, FEniCSx assembles the forms. Without, the cells must be linear."""
        self.mesh = mesh
        self.potential: ElectricPotential | ElectricNetwork
        self.bioheat: Bioheat | ThermalNetwork
        if space is not None:
            self.potential = ElectricPotential(space, ground=mesh.outer)
            self.bioheat = Bioheat(space)
        else:
            self.potential = ElectricNetwork(self._linear_cells, ground=mesh.outer)
            self.bioheat = ThermalNetwork(self._linear_cells)

    @cached_property
    def _linear_cells(self) -> LinearCells:
        return LinearCells(self.mesh.points, self.mesh.cells)

    @cached_property
    def _stasis_front(self) -> StasisFront:
        return StasisFront(self.mesh.cells, self._linear_cells)

    def step(self, past: Sequence[AblationState], scheme: BDF2Step) -> tuple[AblationState, float]:
        """The state one step after the last of `past`, and its error indicator in kelvin."""
        last = past[-1]
        seconds = scheme.length

        predicted = self._predict(past, scheme)
        heat = self._joule_heat(last, predicted.temperature, predicted.dryness)
        log_stasis = self._log_stasis(last, predicted.temperature, seconds)
        if self._values["physics"] == "full":
            log_stasis = self._stasis_front.averaged(log_stasis)
        residual = self.bioheat.linearise(
            predicted.temperature,
            warming_rate=predicted.warming_rate,
            rate_slope=scheme.rate_slope,
            log_stasis=log_stasis,
            held=self._held,
        )
        problem = _LinearisedStep(last, scheme, predicted, heat, residual)

        if self.water is None:
            solution = self._solve_without_boiling(problem)
        else:
            solution = self._solve_with_boiling(problem, self.water)

        temperature = solution.temperature
        delivered, removed = self._powers(problem, solution)
        new = AblationState(
            time=last.time + seconds,
            temperature=temperature,
            peak=self.mesh.peak_of(temperature),
            dryness=solution.dryness,
            log_damage=self._death.advance(last.log_damage, last.temperature, temperature, seconds),
            log_stasis=self._log_stasis(last, temperature, seconds),
            generator=solution.generator,
            impedance=heat.impedance,
            # By the same scheme as T, or the balance of energy would show the scheme's own error
            energy_delivered=scheme.integrate(delivered, [s.energy_delivered for s in past]),
            energy_removed=scheme.integrate(removed, [s.energy_removed for s in past]),
        )
        return new, self._error(new, predicted)

    # The parts of a step, in their order

    def _predict(self, past: Sequence[AblationState], scheme: BDF2Step) -> _StepPrediction:
        past_temperatures = [state.temperature for state in past]
        past_dryness = [state.dryness for state in past]
        temperature = scheme.predict(past_temperatures)
        dryness = scheme.predict(past_dryness)
        if self.water is not None:
            temperature, dryness = self.water.equilibrate(temperature, dryness)
            # A node that has just dried heats up abruptly, and a parabola through that is wild.
            highest = max(past[-1].peak, self._values["boiling_point"]) + _MOST_PREDICTED_RISE
            temperature = temperature.clip(0, highest)
        return _StepPrediction(
            temperature,
            dryness,
            warming_rate=scheme.rate(temperature, past_temperatures),
            drying_rate=scheme.rate(dryness, past_dryness),
        )

    def _joule_heat(self, last: AblationState, temperature: Array, dryness: Array) -> JouleHeat:
        """The heat for each square volt, in tissue of this temperature and dryness."""
        firing = self._phase.firing
        if firing is None:
            return JouleHeat(np.zeros_like(temperature), last.impedance)
        if self.water is None:
            return self.heat_at_rest(firing)
        return self.potential.solve(firing, self.water.relative_resistivity(temperature, dryness))

    def _log_stasis(self, last: AblationState, temperature: Array, seconds: float) -> Array:
        """The damage that stops the perfusion, if the step ends at this temperature."""
        if self._stasis is None:
            return last.log_stasis
        return self._stasis.advance(last.log_stasis, last.temperature, temperature, seconds)

    def _solve_without_boiling(self, problem: _LinearisedStep) -> _StepSolution:
        solve = self.bioheat.solver()
        generator, temperature = self._solve_with_generator(problem, solve, -problem.residual)
        return _StepSolution(generator, temperature, temperature, problem.last.dryness)

    def _solve_with_boiling(self, problem: _LinearisedStep, water: Water) -> _StepSolution:
        """Newton's method on the dryness d(T), which is flat but for a steep rise at the boil.

        Each pass puts the tangent to d(T) into the heat equation. That gives each boiling node a
        huge heat capacity, and holds it at the boil. A node that starts or stops boiling leaves its
        tangent, and `equilibrate` puts it back on d(T) without changing the heat that it holds.
        """
        predicted = problem.predicted
        rate_slope = problem.scheme.rate_slope
        temperature = predicted.temperature
        dryness = predicted.dryness
        for _ in range(_MOST_BOILING_PASSES):
            # The tangent at the last pass's result: d = intercept + slope · (T − T*)
            slope = water.dryness_slope(dryness)
            intercept = dryness + slope * (predicted.temperature - temperature)

            # Along it, L ∂d/∂t = boiling_power + boiling_diagonal · (T − T*).
            drying_rate = predicted.drying_rate + rate_slope * (intercept - predicted.dryness)
            boiling_power = water.drying_heat * drying_rate
            boiling_diagonal = rate_slope * water.drying_heat * slope

            solve = self.bioheat.solver(boiling_diagonal)
            load = -problem.residual - boiling_power
            generator, linear_temperature = self._solve_with_generator(problem, solve, load)
            linear_dryness = intercept + slope * (linear_temperature - predicted.temperature)

            temperature, dryness = water.equilibrate(linear_temperature, linear_dryness)
            if np.abs(temperature - linear_temperature).max() < _BOILING_TOLERANCE:
                break
        return _StepSolution(generator, linear_temperature, temperature, dryness)

    def _solve_with_generator(
        self, problem: _LinearisedStep, solve: LinearSolver, load: Array
    ) -> tuple[GeneratorState, Array]:
        """The generator's state and T = T* + solve(load + U² heat), at the end of the step."""
        last = problem.last
        heat = problem.heat
        seconds = problem.scheme.length
        predicted = problem.predicted.temperature

        if not self._phase.powered:
            return last.generator, predicted + solve(load)

        if not self.generator.follows_peak:
            generator = self._advance_at_last_peak(last, seconds, heat.impedance)
            return generator, predicted + solve(load + generator.voltage**2 * heat.nodal)

        # T is linear in U², so two solves give it for every voltage that the controller may try.
        last_square = last.generator.voltage**2
        at_last_voltage = predicted + solve(load + last_square * heat.nodal)
        per_square_volt = solve(heat.nodal)

        search = self.mesh.peak_search
        places = search.places(at_last_voltage)
        hottest = search.sample(at_last_voltage, places)
        hottest_per_square_volt = search.sample(per_square_volt, places)

        def peak_at(voltage: float) -> float:
            return float((hottest + (voltage**2 - last_square) * hottest_per_square_volt).max())

        generator = self.generator.advance(last.generator, seconds, peak_at, heat.impedance)
        return generator, at_last_voltage + (generator.voltage**2 - last_square) * per_square_volt

    def _advance_at_last_peak(
        self, last: AblationState, seconds: float, impedance: float
    ) -> GeneratorState:
        """For when the peak cannot matter: the generator ignores it, or no time passes."""
        return self.generator.advance(
            last.generator, seconds, peak_at=lambda voltage: last.peak, impedance=impedance
        )

    def _powers(self, problem: _LinearisedStep, solution: _StepSolution) -> tuple[float, float]:
        """The watts delivered, and the watts removed, at the end of the step."""
        square_volts = solution.generator.voltage**2 if self._phase.powered else 0.0
        delivered = square_volts / problem.heat.impedance
        released_in_vessels = delivered - square_volts * problem.heat.nodal.sum()

        # The equations of held nodes are not solved. What is left over in them is the heat that
        # the coolant, the blood or the outer boundary takes, in order to hold them.
        rise = solution.linear_temperature - problem.predicted.temperature
        needed = problem.residual + self.bioheat.power_for(rise)
        to_held_nodes = (square_volts * problem.heat.nodal - needed)[self._held].sum()

        to_blood = self.bioheat.power_to_blood(solution.linear_temperature)
        return delivered, to_held_nodes + to_blood + released_in_vessels

    def _error(self, new: AblationState, predicted: _StepPrediction) -> float:
        """The root mean square of T − T* over the nodes, and the peak's if that steers the voltage.

        It is an indicator, not a bound: for equal steps it is several times BDF2's local error.
        """
        error = np.sqrt(np.mean((new.temperature - predicted.temperature) ** 2))
        if self.generator.follows_peak:
            peak_error = new.peak - self.mesh.peak_of(predicted.temperature)
            error = np.hypot(error, _PEAK_WEIGHT * peak_error)
        return float(error)

    # Before, between and after the steps

    def start(self, values: Values, composition: Composition) -> AblationState:
        """Take up the parameters of a run. Returns the tissue at rest, with the coolant on."""
        values, composition = with_model_error(values, composition)
        self._values = values
        self.generator = generator_for(values)
        self._death = cell_death_law(values)
        self._stasis = stasis_law(values)
        self.potential.set_tissue(values, composition)
        self.bioheat.set_tissue(values, composition)
        self._heat_at_rest: dict[bytes, JouleHeat] = {}
        self.water: Water | None = None
        if values["physics"] == "full":
            capacities = self.bioheat.nodal_capacities(values["boiling_point"])
            self.water = Water(values, self.bioheat.nodal_masses(), capacities)

        nodes = len(self.mesh.points)
        temperature = np.full(nodes, values["body_temperature"])
        temperature[self.mesh.cooled_nodes(values["cooling"])] = values["coolant_temperature"]
        temperature[self.mesh.outer] = values["body_temperature"]  # Where the shaft meets it
        self._initial_enthalpy = self.bioheat.enthalpy(temperature)
        return AblationState(
            time=0,
            temperature=temperature,
            peak=values["body_temperature"],
            dryness=np.zeros(nodes),
            log_damage=np.full(nodes, UNDAMAGED),
            log_stasis=np.full(nodes, UNDAMAGED),
            generator=GeneratorState(voltage=0),
            impedance=0,
            energy_delivered=0.0,
            energy_removed=0.0,
        )

    def switch(self, state: AblationState, phase: GeneratorPhase) -> AblationState:
        """Set the power and the coolant for a phase. Returns the state an instant later."""
        self._phase = phase
        cooled = self.mesh.cooled_nodes(self._values["cooling"] if phase.cooled else "none")
        self._held = np.unique(np.concatenate([cooled, self.mesh.outer, self.mesh.lumen]))
        if not phase.powered:
            return state
        impedance = self._joule_heat(state, state.temperature, state.dryness).impedance
        generator = self._advance_at_last_peak(state, seconds=0, impedance=impedance)
        return replace(state, generator=generator, impedance=impedance)

    def heat_at_rest(self, firing: Array) -> JouleHeat:
        """What these nodes' current does in wet tissue at body temperature. Solved once a run."""
        key = firing.tobytes()
        if key not in self._heat_at_rest:
            self._heat_at_rest[key] = self.potential.solve(firing, np.ones(len(self.mesh.points)))
        return self._heat_at_rest[key]

    def impedance_if_wet(self, state: AblationState, firing: Array) -> float:
        """What the impedance would be at this state's temperatures, had nothing dried."""
        assert self.water is not None
        wet = self.water.relative_resistivity(state.temperature, np.zeros_like(state.dryness))
        return self.potential.solve(firing, wet).impedance

    def energy_imbalance(self, state: AblationState) -> float:
        """The share of the energy delivered that is neither in the tissue nor removed from it."""
        stored = self.bioheat.enthalpy(state.temperature) - self._initial_enthalpy
        if self.water is not None:
            stored += float(self.water.drying_heat @ state.dryness)
        missing = state.energy_delivered - state.energy_removed - stored
        return missing / max(state.energy_delivered, abs(state.energy_removed), _LEAST_ENERGY)
