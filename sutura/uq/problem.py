"""What a search for the best choice is asked: its inputs, its constraints and its scenarios."""

from collections.abc import Collection, Mapping, Sequence

from sutura.errors import InputError, require_known
from sutura.model import Model
from sutura.uq.costs import Constraint, terms_of
from sutura.uq.distributions import Distribution
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.risk import Risk
from sutura.uq.support import Condition, require_explained, require_in_range

MOST_CONFIDENCE = 0.9999


class DecisionProblem:
    """The arguments that `optimise` and `pareto_front` share, once they are checked.

    Attributes:
        inputs: Cut off at the model's bounds.
        condition: Says which runs count towards the costs and the constraints.
    """

    def __init__(
        self,
        model: Model,
        inputs: Mapping[str, Distribution],
        variables: Collection[str],
        costs: Sequence[str],
        *,
        constraints: Sequence[str],
        confidence: float,
        samples: int,
        tail: float,
        seed: int,
        extrapolate: bool,
    ) -> None:
        self.model = model
        self.inputs = as_inputs(inputs).within(model)
        require_known("input", variables, self.inputs)
        if not 0 < confidence <= MOST_CONFIDENCE:
            raise InputError(f"confidence must be above 0, and at most {MOST_CONFIDENCE}.")
        if not 0 < tail <= 1:
            raise InputError("tail must be above 0, and at most 1.")
        self.constraints = [Constraint.read(text, model.outputs) for text in constraints]
        self.confidence = confidence
        self.seed = seed
        self._samples = samples
        self._tail = tail

        in_costs = [name for cost in costs for name in terms_of(cost, model.outputs)]
        in_constraints = [name for constraint in self.constraints for name in constraint.terms]
        outputs = in_costs + in_constraints
        for output in outputs:
            if not extrapolate:
                require_in_range(model, self.inputs, output, searched=variables)
            require_explained(model, output)
        self.condition = Condition(model, self.inputs, outputs)
        self._with_errors = any(model.uncertainty(name) for name in in_constraints)

    def risk(self, cost: str, uncertain: Inputs) -> Risk:
        """One of the costs, over scenarios of the inputs that are not chosen."""
        return Risk(
            self.model,
            uncertain,
            cost,
            self._samples,
            self._tail,
            self.seed,
            self.condition,
            self._with_errors,
        )
