"""Measures of an uncertain cost: its mean, the mean of its worst cases, and its very worst.

A *choice* gives a value to each design variable, and a *scenario* to each uncertain input. Every
choice meets the same scenarios, so that sampling error hardly affects which of two is the better.
A scenario in which the run would fail has no cost, and stands here as NaN.
"""

import copy
import itertools
import math
from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from sutura.arrays import Array, Columns
from sutura.errors import InputError
from sutura.model import Model
from sutura.uq.columns import repeat_all, repeat_each, run_count, select_runs
from sutura.uq.costs import cost_error, cost_from, terms_of
from sutura.uq.designs import sobol
from sutura.uq.distributions import Continuous
from sutura.uq.inputs import Inputs
from sutura.uq.support import Condition

MEASURES = ("expected", "cvar", "worst_case")

_BATCH_RUNS = 2**16  # About as many as a model is asked for at once

# The search for a worst case
_SCREENED_POINTS = 256
_MOST_INPUTS_FOR_CORNERS = 8  # n inputs have 2ⁿ corners.
_CLIMBS = 3  # For each choice
_DIFFERENCE_STEP = 1e-5  # Of an input's range
_CLIMB_OPTIONS = {"maxiter": 100, "maxfun": 150, "ftol": 1e-11, "gtol": 1e-4}


class Risk:
    """Judges choices of the design variables, all against the same scenarios of the other inputs.

    Args:
        tail: The conditional value at risk, CVaR, is the mean of this worst share of scenarios.
        condition: Says which runs count, if not all do.
        with_errors: A surrogate's errors will be drawn in each scenario.

    Attributes:
        count: The number of scenarios.
        terms: The outputs that the cost needs.
    """

    def __init__(
        self,
        model: Model,
        uncertain: Inputs,
        cost: str,
        samples: int,
        tail: float,
        seed: int,
        condition: Condition | None = None,
        with_errors: bool = False,
    ) -> None:
        self.model = model
        self.uncertain = uncertain
        self.cost = cost
        self.seed = seed
        # With nothing uncertain, every scenario is the same, but for a surrogate's own error.
        self.count = samples if uncertain or with_errors else 1
        self.scenarios = uncertain.sample(self.count, seed)
        self.tail = tail
        self.terms = terms_of(cost, model.outputs)
        self._condition = condition if condition and condition.excludes_any else None
        self._continuous = {
            name: distribution
            for name, distribution in uncertain.items()
            if isinstance(distribution, Continuous)
        }

    @property
    def can_fail(self) -> bool:
        return self._condition is not None

    def finishing(self, choices: Columns) -> Array:
        """For each choice, the share of its scenarios that count. An unsure one counts in part."""
        condition = self._condition
        if condition is None:
            return np.ones(run_count(choices))
        return self.tabulate(lambda runs: condition(runs).weights, choices).mean(axis=1)

    def with_scenarios(self, count: int) -> "Risk":
        """The same, in another number of scenarios."""
        other = copy.copy(self)
        other.count = count
        other.scenarios = self.uncertain.sample(count, self.seed)
        return other

    def counts(self, columns: Columns) -> Array:
        """For each run, whether it is more likely than not to finish."""
        if self._condition is None:
            return np.ones(run_count(columns), dtype=bool)
        return self._condition(columns).weights >= 0.5

    def evaluate(self, columns: Columns) -> Array:
        """The cost of each run."""
        outputs = {name: self.model.batch(columns, name) for name in self.terms}
        costs = cost_from(self.cost, outputs)
        if costs.ndim > 1:
            raise InputError(f"a cost must be one number, and {self.cost} is an array.")
        counts = self.counts(columns)
        undefined = np.flatnonzero(counts & ~np.isfinite(costs))
        if undefined.size:
            where = ", ".join(f"{name} = {outputs[name][undefined[0]]:.4g}" for name in outputs)
            raise InputError(
                f"the cost {self.cost} is not defined where {where}. Write it so that it always "
                "is, as with max(0, ...), or narrow the inputs."
            )
        return np.where(counts, costs, np.nan)

    def model_errors(self, columns: Columns) -> Array:
        """The standard deviation of the model's own error in the cost of each run."""
        if not any(self.model.uncertainty(name) for name in self.terms):
            return np.zeros(run_count(columns))
        return cost_error(self.model, self.cost, self.terms, columns)

    def costs(self, choices: Columns, scenarios: Columns | None = None) -> Array:
        """The cost of each choice (rows) in each scenario (columns)."""
        return self.tabulate(self.evaluate, choices, scenarios)

    def tabulate(
        self,
        of_runs: Callable[[Columns], Array],
        choices: Columns,
        scenarios: Columns | None = None,
    ) -> Array:
        """A number of each run, for each choice (rows) in each scenario (columns)."""
        scenario_count = self.count if scenarios is None else run_count(scenarios)
        if scenarios is None:
            scenarios = self.scenarios
        choice_count = run_count(choices)
        batches = min(choice_count, math.ceil(choice_count * scenario_count / _BATCH_RUNS))
        numbers = []
        for batch in np.array_split(np.arange(choice_count), batches):
            runs = repeat_each(select_runs(choices, batch), scenario_count)
            runs |= repeat_all(scenarios, len(batch))
            numbers.append(of_runs(runs))
        return np.concatenate(numbers).reshape(choice_count, scenario_count)

    def measure(self, name: str, choices: Columns, costs: Array | None = None) -> Array:
        """One of MEASURES for each choice. Giving their `costs` spares computing them again."""
        if name == "worst_case":
            highest, _ = self.worst(choices)
            return highest
        if costs is None:
            costs = self.costs(choices)
        counted = self.counted(name, costs)
        with np.errstate(invalid="ignore"):  # A choice at which every run fails has no measure.
            return np.where(counted, costs, 0).sum(axis=1) / counted.sum(axis=1)

    def counted(self, measure: str, costs: Array) -> Array:
        """Which scenarios of each choice the mean, or the CVaR, is taken over."""
        finished = ~np.isnan(costs)
        if measure == "expected":
            return finished
        in_tail = np.ceil(self.tail * finished.sum(axis=1, keepdims=True))
        places_from_worst = np.argsort(np.argsort(-costs))  # NaN is sorted last.
        return places_from_worst < in_tail

    def worst(self, choices: Columns) -> tuple[Array, Columns]:
        """For each choice, the highest cost within the inputs' ranges, and the scenario with it."""
        scenarios = self._search_worst(choices)
        # Each choice also meets the others' worst cases, in case its own climbs ended too low.
        costs = self.costs(choices, scenarios)
        highest = np.argsort(-costs)[:, 0]
        return costs[np.arange(len(costs)), highest], select_runs(scenarios, highest)

    def _search_worst(self, choices: Columns) -> Columns:
        """A scenario for each choice: screen many, then climb from the highest few.

        The continuous inputs are searched as points in the unit cube, which spans their ranges.
        """
        points = self._screening_points()
        screened = {**self.uncertain.sample(len(points), self.seed), **self._from_unit(points)}
        screened_costs = self.costs(choices, screened)
        starts = np.argsort(-screened_costs)[:, :_CLIMBS]
        choice_count, climbs = starts.shape

        # From here, each climb of each choice is one run.
        runs = repeat_each(choices, climbs) | select_runs(screened, starts.ravel())
        points = points[starts.ravel()]
        costs = np.take_along_axis(screened_costs, starts, axis=1).ravel()
        if self._continuous and np.isfinite(costs).any():
            spans = np.fmax.reduce(screened_costs, axis=1) - np.fmin.reduce(screened_costs, axis=1)
            cost_scale = np.nanmean(spans) or 1
            climbed = self._climb(runs, points, cost_scale)
            climbed_costs = self.evaluate(runs | self._from_unit(climbed))
            # The climbs raise the sum of all the costs, so one of them may have fallen.
            points = np.where((climbed_costs > costs)[:, None], climbed, points)
            costs = np.fmax(climbed_costs, costs)

        best_climbs = np.argsort(-costs.reshape(choice_count, climbs))[:, 0]
        best_runs = np.arange(choice_count) * climbs + best_climbs
        scenarios = {name: runs[name][best_runs] for name in self.uncertain}
        return scenarios | self._from_unit(points[best_runs])

    def _screening_points(self) -> Array:
        """A Sobol sample of the unit cube, and its corners unless they are too many."""
        dimensions = len(self._continuous)
        points = sobol(dimensions, _SCREENED_POINTS if self.uncertain else 1, self.seed)
        if 0 < dimensions <= _MOST_INPUTS_FOR_CORNERS:
            corners = list(itertools.product((0, 1), repeat=dimensions))
            points = np.vstack([points, corners])
        return points

    def _climb(self, runs: Columns, starts: Array, cost_scale: float) -> Array:
        """The local maxima that L-BFGS-B reaches from a point for each run.

        All climb together, as one separable problem, so that the model sees large batches.
        """
        count, dimensions = starts.shape
        probe_runs = repeat_all(runs, 1 + dimensions)
        start_costs = self.evaluate({**runs, **self._from_unit(starts)}) / cost_scale

        def negative_cost_and_gradient(flat_points: Array) -> tuple[float, Array]:
            points = flat_points.reshape(count, dimensions)
            # Finite differences step inwards, to stay within the bounds.
            steps = np.where(points < 0.5, _DIFFERENCE_STEP, -_DIFFERENCE_STEP)
            probes = np.vstack([points, *(points + steps * axis for axis in np.eye(dimensions))])
            costs = self.evaluate(probe_runs | self._from_unit(probes))
            costs = costs.reshape(1 + dimensions, count) / cost_scale
            gradients = (costs[1:] - costs[0]).T / steps
            # Where a run fails, a climb is as if it had not begun.
            heights = np.where(np.isnan(costs[0]), start_costs, costs[0])
            return -np.nansum(heights), -np.nan_to_num(gradients).ravel()

        found = minimize(
            negative_cost_and_gradient,
            starts.ravel(),
            method="L-BFGS-B",
            jac=True,
            bounds=[(0, 1)] * starts.size,
            options=_CLIMB_OPTIONS,
        )
        return found.x.reshape(count, dimensions)

    def _from_unit(self, points: Array) -> dict[str, Array]:
        """The continuous inputs' values, evenly over their ranges however likely each is."""
        return {
            name: distribution.across_range(points[:, axis])
            for axis, (name, distribution) in enumerate(self._continuous.items())
        }
