"""How far a surrogate's error could move the probability that a constraint holds.

Its errors in neighbouring scenarios go together, so they do not average out. Whole functions are
therefore drawn, each of which could be the true one, and each gives a probability of its own.
"""

import itertools
from dataclasses import dataclass
from typing import Self

import numpy as np

from sutura.arrays import Array, Columns, rows_of
from sutura.model import Model
from sutura.parameters import Values
from sutura.uq.columns import run_count, select_runs
from sutura.uq.costs import Constraint
from sutura.uq.intervals import Estimate

_FURTHEST_ERROR = 3.0  # In standard deviations
_DRAWN_RUNS = 256  # Drawing costs the cube of this.
_DRAWN_FUNCTIONS = 200
_SETTLING_RUNS = 12


@dataclass(frozen=True)
class ConstraintMargins:
    """The margins that a surrogate's error puts on one constraint's probability, at one choice.

    Attributes:
        below, above: How much lower and higher the probability may be, at 95%.
        settling: The runs whose outcome is least sure. Solving them would narrow the margins most.
    """

    below: float
    above: float
    settling: list[Values]

    @classmethod
    def of(cls, model: Model, constraint: Constraint, runs: Columns, seed: int) -> Self:
        """`runs` are the choice in each scenario."""
        undecided = np.flatnonzero(_could_go_either_way(model, constraint, runs))
        if not undecided.size:
            return cls(0.0, 0.0, [])
        drawn_runs = select_runs(runs, undecided[:_DRAWN_RUNS])
        functions = {
            name: _functions(model, name, drawn_runs, seed + number)
            for number, name in enumerate(constraint.terms)
        }
        holds = constraint.holds(functions)
        probabilities = holds.mean(axis=1) * len(undecided) / run_count(runs)
        low, high = np.quantile(probabilities, [0.025, 0.975]) - probabilities.mean()
        least_sure = np.argsort(np.abs(holds.mean(axis=0) - 0.5))[:_SETTLING_RUNS]
        return cls(max(-low, 0.0), max(high, 0.0), rows_of(select_runs(drawn_runs, least_sure)))

    def widen(self, probability: Estimate) -> Estimate:
        value, low, high = probability
        return Estimate(value, low - self.below, high + self.above).within(0, 1)


def _could_go_either_way(model: Model, constraint: Constraint, runs: Columns) -> Array:
    extremes = []
    for name in constraint.terms:
        if uncertainty := model.uncertainty(name):
            quantiles = uncertainty.quantiles(runs)
            extremes.append([quantiles(-_FURTHEST_ERROR), quantiles(_FURTHEST_ERROR)])
        else:
            extremes.append([model.batch(runs, name)])
    holds = [
        constraint.holds(dict(zip(constraint.terms, outputs, strict=True)))
        for outputs in itertools.product(*extremes)
    ]
    return np.any(holds, axis=0) & ~np.all(holds, axis=0)


def _functions(model: Model, output: str, runs: Columns, seed: int) -> Array:
    """A row for each function, or one row if the model is exact."""
    if uncertainty := model.uncertainty(output):
        return uncertainty.draws(runs, _DRAWN_FUNCTIONS, seed)[:, :, 0]
    return model.batch(runs, output)[None]
