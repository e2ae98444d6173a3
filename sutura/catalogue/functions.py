"""A user's function as a model."""

import inspect
from collections.abc import Callable, Mapping
from math import isfinite
from os import PathLike
from typing import Any

from sutura.errors import RunFailed
from sutura.model import Model, declare
from sutura.outputs import Solution
from sutura.parameters import Parameter, Undeclared, Values
from sutura.random_fields import UNEVEN, Uneven, with_arrays

_PASSED_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class FunctionModel(Model):
    """A function of keywords that returns a dict of numbers and arrays."""

    def __init__(self, function: Callable[..., Any], /, **fixed: Any) -> None:
        self.function = function
        self.name = getattr(function, "__name__", "function")
        self.__doc__ = inspect.getdoc(function)

        arguments = inspect.signature(function).parameters.values()
        named = [argument for argument in arguments if argument.kind in _PASSED_BY_NAME]
        self.parameters = declare(*map(_as_parameter, named))
        self.takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)

        if UNEVEN not in self.parameters:
            self.uneven = Uneven(UNEVEN)

        # A default such as Path("mesh.vtu") names a file that the outputs depend on.
        defaults = [argument.default for argument in arguments]
        self.files = [str(default) for default in defaults if isinstance(default, PathLike)]
        super().__init__(**fixed)

    def extend(self, given: Mapping[str, Any]) -> None:
        """A function of `**keywords` has whatever parameters it is given."""
        if self.takes_any:
            further = {name: self.parameter(name) for name in given}
            self.parameters = {**self.parameters, **further}

    def parameter(self, name: str) -> Parameter:
        if self.takes_any and name not in self.parameters:
            return Undeclared(name, required=True)
        return super().parameter(name)

    def solve(self, values: Values) -> Solution:
        # None stands for the function's own default, which may be any object.
        keywords = {name: value for name, value in with_arrays(values).items() if value is not None}
        outputs = self.function(**keywords)
        if not (isinstance(outputs, Mapping) and outputs):
            raise RunFailed(
                f"{self.name} must return a dict of named outputs, not {type(outputs).__name__}."
            )
        return Solution({str(name): value for name, value in outputs.items()})


def _as_parameter(argument: inspect.Parameter) -> Parameter:
    """The declaration that an argument's default and annotation imply."""
    return Undeclared(
        argument.name,
        default=argument.default if _is_storable(argument.default) else None,
        required=argument.default is argument.empty,
        # Under `from __future__ import annotations`, an annotation is a string.
        integer=argument.annotation in (int, "int"),
        text=argument.annotation in (str, "str"),
    )


def _is_storable(default: Any) -> bool:
    """Whether a default is a plain value, which can be written to JSON with its run."""
    if isinstance(default, float):
        return isfinite(default)
    return isinstance(default, str | int)
