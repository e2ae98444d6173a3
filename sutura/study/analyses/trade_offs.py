"""What the recommended choice gains, and what it gives up by the other costs and measures."""

from collections.abc import Sequence
from dataclasses import dataclass

from sutura.model import Model
from sutura.parameters import Values
from sutura.report.choices import MEASURE_NAMES, describe_choice
from sutura.report.document import ReportTable, number, percent
from sutura.uq.optimisation import Optimum

_AS_GOOD = 0.05  # Of the way from the best choice to the worst
_AS_BAD = 0.9


@dataclass(frozen=True)
class TradeOff:
    """The recommended choice by one measure of one cost, beside that measure's own `optimum`."""

    cost: str
    measure: str
    optimum: Optimum
    at_recommendation: float

    @property
    def name(self) -> str:
        return f"{MEASURE_NAMES[self.measure]} {self.cost}"

    @property
    def share_of_gap(self) -> float:
        """0 if the recommendation is the best choice by this, and 1 if it is the worst."""
        best, (_, worst) = self.optimum.predicted, self.optimum.worst
        if worst - best <= self.optimum.claim.model_error:
            return 0.0
        return min(max((self.at_recommendation - best) / (worst - best), 0), 1)

    def summary(self) -> dict[str, object]:
        worst_at, worst = self.optimum.worst
        return {
            "at_recommendation": self.at_recommendation,
            "worst": {"at": worst_at, "cost": worst},
        }


def sentences(model: Model, trade_offs: Sequence[TradeOff]) -> list[str]:
    """Of the first trade-off, which is the recommendation's own, and of each other cost."""
    first, *others = trade_offs
    by_other_costs = [other for other in others if other.measure == first.measure]
    return [_gain(model, first), *(_price(model, other) for other in by_other_costs)]


def _gain(model: Model, own: TradeOff) -> str:
    worst_at, worst = own.optimum.worst
    best = own.optimum.predicted
    if worst - best <= own.optimum.claim.model_error:
        return f"The {own.name} is about {number(best, 3)}, whatever the choice."
    lower = _by_how_much(worst - best, of=worst) if best > 0 else number(worst - best, 2)
    return (
        f"This makes the {own.name} {lower} lower than the worst choice would "
        f"({describe_choice(model, worst_at)}): {number(best)} against {number(worst)}."
    )


def _price(model: Model, other: TradeOff) -> str:
    if other.share_of_gap <= _AS_GOOD:
        return f"By {other.cost}, no other choice is much better."
    if other.share_of_gap >= _AS_BAD:
        standing = "about the worst choice"
    else:
        standing = f"{other.share_of_gap:.0%} of the way from the best choice to the worst"
    best = other.optimum.predicted
    higher = _by_how_much(other.at_recommendation - best, of=best)
    return (
        f"By {other.cost}, it is {standing}: {higher} higher than at "
        f"{describe_choice(model, other.optimum.at)}."
    )


def _by_how_much(difference: float, of: float) -> str:
    """As a share, unless that means nothing."""
    if 0 < difference < 10 * of:
        share = difference / of
        return f"{share:.0%}" if share >= 0.1 else percent(share)
    return number(difference, 2)


def table_of(model: Model, trade_offs: Sequence[TradeOff], at: Values) -> ReportTable:
    rows = [
        [
            each.name,
            number(each.at_recommendation),
            f"{number(each.optimum.predicted)}, at {describe_choice(model, each.optimum.at)}",
            number(each.optimum.worst[1]),
        ]
        for each in trade_offs
    ]
    return ReportTable(
        f"The recommendation, {describe_choice(model, at)}, by each cost and measure of risk. "
        "Lower is better. These are the surrogate's figures.",
        ["Judged by", "Recommended", "Best choice", "Worst choice"],
        rows,
    )
