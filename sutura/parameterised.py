"""From the values that a user gives to a checked value for every parameter."""

import copy
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, Self

from sutura.errors import InputError, unknown
from sutura.parameters import Parameter, Values
from sutura.random_fields import UNEVEN, Uneven, scores_in


class Parameterised:
    """The part of a model that reads and checks values. It solves nothing.

    A value comes from the call, or else from those that were fixed, or else from the default.

    Attributes:
        parameters: The declaration of each, by name.
        fixed: The values that replace the defaults in every run.
        folder: What the names of files are relative to.
        takes_any: Any name is a parameter, as for a function of `**keywords`.
        uneven: If quantities may vary from place to place, the parameter that says so. It is
            declared only once it is given.
    """

    parameters: Mapping[str, Parameter]
    folder: Path = Path()
    takes_any: bool = False
    uneven: Uneven | None = None

    def __init__(self, /, **fixed: Any) -> None:
        self.fixed: Values = {}
        self.fix(fixed)

    def check(self, values: Values) -> None:
        """Raise `InputError` if values that are each within bounds do not go together."""

    def extend(self, given: Mapping[str, Any]) -> None:
        """Declare any further parameters that these values bring, as a file that they name may.

        Assign a new mapping to `self.parameters`. For the values of one call, this happens on a
        copy, so that a call never changes the model.
        """

    def extended(self, given: Mapping[str, Any]) -> Self:
        """A copy with the further parameters that these values bring. If there are none, itself."""
        extended = copy.copy(self)
        extended._declare_scores(given)
        extended.extend(given)
        is_same = all(
            getattr(extended, each, None) == getattr(self, each, None)
            for each in ("parameters", "outputs")
        )
        return self if is_same else extended

    def fix(self, given: Mapping[str, Any]) -> None:
        """Replace some defaults, for every later run."""
        self._declare_scores(given)
        self.extend(given)
        self.fixed = self.fixed | self.read(given)

    def _declare_scores(self, given: Mapping[str, Any]) -> None:
        """Each random field brings its scores, as parameters that are 0 by default."""
        if self.uneven is None or given.get(UNEVEN) is None:
            return
        declared: dict[str, Parameter] = {UNEVEN: self.uneven}
        for name, scores in scores_in({UNEVEN: self.uneven.read(given[UNEVEN])}).items():
            self.parameter(name)  # It refuses a name that the model lacks.
            meaning = f"A standard normal score, of one pattern in which {name} is uneven"
            declared |= {score: Parameter(score, 0.0, meaning=meaning) for score in scores}
        self.parameters = {**self.parameters, **declared}

    def require_names(self, names: Collection[str]) -> None:
        """Raise `InputError` if these, all that a study fixes or varies, leave something out."""

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return self.parameters[name]

    def settle(self, given: Mapping[str, Any]) -> Values:
        """A checked value for every parameter."""
        model = self.extended(given)
        values = model.complete(model.read(given))
        taken = {name: [value] for name, value in values.items()}
        model.refuse_idle([*model.fixed, *model._chosen(given, values)], taken)
        model.check(values)
        return values

    def _chosen(self, given: Mapping[str, Any], values: Values) -> list[str]:
        """The names that the user chose. If given a run's whole set, that is not the defaults."""
        if given.keys() < self.parameters.keys():
            return list(given)
        return [name for name in given if values[name] != self.parameters[name].default]

    def read(self, given: Mapping[str, Any]) -> Values:
        """Convert and check each value by itself."""
        model = self.extended(given)
        return {name: model.parameter(name).read(value) for name, value in given.items()}

    def complete(self, values: Values) -> Values:
        """Add the fixed values and the defaults."""
        chosen = self.fixed | values
        complete = {}
        for name, parameter in self.parameters.items():
            if parameter.required and name not in chosen:
                raise InputError(f"{name} has no default, so it needs a value.")
            complete[name] = chosen.get(name, parameter.default)
        return complete

    def refuse_idle(self, names: Collection[str], taken: Mapping[str, Collection[Any]]) -> None:
        """Refuse a parameter that would do nothing under the choices taken.

        Args:
            names: The parameters that the user gave.
            taken: For every parameter, the values that it takes: one in a run, many in a study.
        """
        for name in names:
            only_for = self.parameters[name].only_for
            if only_for:
                choice, *options = only_for
                if not any(value in options for value in taken[choice]):
                    needed = " or ".join(options)
                    actual = " or ".join(dict.fromkeys(map(str, taken[choice])))
                    raise InputError(
                        f"{name} acts only when {choice} is {needed}. Here it is {actual}."
                    )

    def with_paths(self, values: Values) -> Values:
        """The same values, with a `Path` for each that names a file."""
        paths = {
            name: self.folder / values[name]
            for name, parameter in self.parameters.items()
            if parameter.names_file(values.get(name))
        }
        return values | paths
