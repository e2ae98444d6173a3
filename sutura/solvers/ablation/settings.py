"""What both models make of the parameters that they share: checks, and how finely to solve."""

from dataclasses import dataclass
from typing import Self

from sutura.errors import InputError
from sutura.parameters import Values
from sutura.solvers.ablation.declarations import REFINEMENTS

WARM_UP = {"resolution": "coarse", "refinement": 0.5, "duration": 1, "cooldown": 0}
"""The least run that compiles all that any other needs."""

_MOST_FIXED_STEPS = 10_000


@dataclass(frozen=True)
class Numerics:
    """What a solver is built for, besides its geometry.

    Attributes:
        boiling: Whether the runs will have the full physics, which needs linear cells.
        by_forms: Whether FEniCSx assembles even linear cells.
    """

    refinement: float
    boiling: bool
    by_forms: bool

    @classmethod
    def of(cls, values: Values) -> Self:
        return cls(
            refinement=refinement_of(values),
            boiling=values["physics"] == "full",
            by_forms=values["assembly"] == "forms",
        )


def check_procedure(values: Values) -> None:
    """Raise `InputError` if the generator's control or the time step does not suit the run."""
    if values["control"] == "pulsed" and values["physics"] != "full":
        raise InputError('control = "pulsed" needs physics = "full", or the impedance never rises.')
    if values["time_step"]:
        steps = (values["duration"] + values["cooldown"]) / values["time_step"]
        if steps > _MOST_FIXED_STEPS:
            raise InputError(
                f"time_step makes {steps:,.0f} steps; the limit is {_MOST_FIXED_STEPS:,}."
            )


def refinement_of(values: Values) -> float:
    """The factor that divides cell sizes and time steps: `resolution` and `refinement` together."""
    return REFINEMENTS[values["resolution"]] * values["refinement"]


def refined_by(factor: float, values: Values) -> Values:
    """The changes that make the cells and the time steps smaller by a factor."""
    step = values["time_step"]
    return {
        "refinement": factor * values["refinement"],
        "time_step": None if step is None else step / factor,
    }
