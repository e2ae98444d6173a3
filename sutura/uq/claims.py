"""The cost that is claimed for an optimum: its interval, and runs that test it."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import stats

from sutura.arrays import Array, Columns, root_mean_square, rows_of
from sutura.parameters import Values
from sutura.uncertainty import Z_95
from sutura.uq.columns import constant_columns, select_runs
from sutura.uq.intervals import Estimate, sd_of
from sutura.uq.risk import Risk
from sutura.uq.support import Condition

_CHECKS = 8  # Scenarios that a solver repeats, to check a mean
_WORST_ERROR = 3.0  # The largest of a surrogate's errors over all scenarios, in standard deviations


@dataclass(frozen=True)
class Claim:
    """One measure of the cost of one choice.

    Attributes:
        checks: Runs for a full solver to repeat: for a worst case, that case. Their mean cost
            stands for the measure.
        check_costs: The cost that this model gives for each of them.
        sampling_error: The standard error of the measure, from the finite scenarios and from not
            knowing just which of them finish.
        model_error: The root mean square of the model's own error in a cost.
        hidden_tail: How far, in units of that error, the worst scenarios may be worse than the
            model makes them. It picked them by its own costs, and so may have picked wrongly.
        bounds: What the cost cannot pass.
        finishing: The probability that a run finishes there. None if no failure is foreseen.
        check_failure_rate: The probability that one of the checks fails for no fault of the choice.
    """

    predicted: float
    checks: list[Values]
    check_costs: Array
    sampling_error: float
    model_error: float
    hidden_tail: float
    bounds: tuple[float, float]
    finishing: float | None
    check_failure_rate: float

    @classmethod
    def of(
        cls, risk: Risk, condition: Condition, measure: str, at: Values, predicted: float
    ) -> Self:
        (costs,) = risk.costs(constant_columns(at))
        runs = {**risk.scenarios, **constant_columns(at, risk.count)}
        finished = ~np.isnan(costs)
        model_error = root_mean_square(risk.model_errors(select_runs(runs, finished)))

        if measure == "worst_case" or not risk.uncertain:
            check_costs, scenario = risk.worst(constant_columns(at))
            checks = {**scenario, **constant_columns(at)}
            sampling_error = 0.0
            model_error = max(model_error, root_mean_square(risk.model_errors(checks)))
            hidden_tail = _WORST_ERROR if risk.uncertain else 0.0
        else:
            (counted,) = risk.counted(measure, costs[None])
            sure_to_finish = condition(runs).sure if risk.can_fail else finished
            chosen = _representatives(costs, counted, sure_to_finish)
            checks = select_runs(runs, chosen)
            check_costs = costs[chosen]
            share = counted.sum() / finished.sum()
            # The CVaR is the mean excess over the least of the worst costs, over their share.
            excess = (costs[finished] - costs[counted].min()).clip(0) / share
            sampling_error = root_mean_square(excess - excess.mean()) / np.sqrt(len(excess))
            if condition.misclassified and not (finished.all() and condition.has_edge):
                edge_error = _edge_margin(risk, measure, costs, condition.misclassified) / Z_95
                sampling_error = np.hypot(sampling_error, edge_error)
            # The mean of the highest share of a normal error, which is zero for the whole of it
            hidden_tail = stats.norm.pdf(stats.norm.isf(share)) / share

        uncertainty = risk.model.uncertainty(risk.cost) if risk.terms == [risk.cost] else None
        finishing = risk.model.finishing(runs)
        return cls(
            predicted,
            rows_of(checks),
            check_costs,
            sampling_error,
            model_error,
            hidden_tail,
            bounds=uncertainty.bounds if uncertainty else (-np.inf, np.inf),
            finishing=None if finishing is None else float(finishing.mean()),
            check_failure_rate=_failure_rate(condition, checks) if risk.can_fail else 0.0,
        )

    def unchecked(self) -> Estimate:
        """From the model alone, whose error may be the same in every scenario."""
        margin = Z_95 * np.hypot(self.model_error, self.sampling_error)
        return self._around(self.predicted, margin, self.model_error)

    def checked(self, solved: Array) -> Estimate:
        """From the costs that a solver found for the `checks`, with NaN for any run that failed."""
        disagreements = (solved - self.check_costs)[~np.isnan(solved)]
        count = len(disagreements)
        corrected = self.predicted + disagreements.mean()
        if len(self.checks) == 1:  # The run is the very case that is claimed.
            return self._around(corrected, 0.0, max(self.model_error, abs(disagreements[0])))

        # So few runs can miss a place where the model is poor, which its own error then stands for.
        scatter = max(sd_of(disagreements).value if count > 1 else 0, self.model_error)
        from_checks = stats.t.isf(0.025, max(count - 1, 1)) * scatter / np.sqrt(count)
        margin = np.hypot(from_checks, Z_95 * self.sampling_error)
        estimate = self._around(corrected, margin, scatter)
        mean = np.nanmean(solved)
        of_solves = Estimate(mean, mean, mean)
        if count == len(solved):
            return of_solves.covering(estimate)
        # Some failed, and the rest stand for the measure only if failing goes with the cost.
        return estimate.covering(of_solves)

    def _around(self, value: float, margin: float, error: float) -> Estimate:
        """The margin on each side, and above that, what an error of this size may hide."""
        high = value + margin + self.hidden_tail * error
        return Estimate(value, value - margin, high).within(*self.bounds)


def _failure_rate(condition: Condition, checks: Columns) -> float:
    """Checks are chosen among runs that should finish, so only failures by chance are excused."""
    return 1 - max(condition.probability(checks).mean(), condition.where_sure)


def _edge_margin(risk: Risk, measure: str, costs: Array, misclassified: float) -> float:
    """How far the measure falls if the costliest scenarios that seem to finish do not."""
    cut = np.where(costs > np.nanquantile(costs, 1 - misclassified), np.nan, costs)
    whole, without = risk.measure(measure, {}, np.array([costs, cut]))
    return whole - without


def _representatives(costs: Array, counted: Array, sure: Array) -> list[int]:
    """A few of the counted scenarios, whose mean cost is nearly that of them all.

    The scenarios are sorted by cost and cut into equal groups. Each gives the one nearest its mean,
    from among those that are sure to finish if it has any.
    """
    in_order = np.flatnonzero(counted)[np.argsort(costs[counted], kind="stable")]
    chosen = []
    for group in np.array_split(in_order, min(_CHECKS, len(in_order))):
        eligible = group[sure[group]] if sure[group].any() else group
        chosen.append(int(eligible[np.abs(costs[eligible] - costs[group].mean()).argmin()]))
    return chosen
