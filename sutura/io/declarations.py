"""The declarations of parameters and outputs as JSON, for ledgers and stored surrogates."""

import math
from dataclasses import asdict, fields
from typing import Any

from sutura.outputs import Output
from sutura.parameters import Parameter, Undeclared


def describe_parameter(parameter: Parameter) -> dict[str, Any]:
    """A parameter's declaration for JSON, which has no infinity: an absent bound is left out."""
    common = {field.name: getattr(parameter, field.name) for field in fields(Parameter)}
    finite = {key: value for key, value in common.items() if value not in (math.inf, -math.inf)}
    return finite | {"declared": not isinstance(parameter, Undeclared)}


def restore_parameter(described: dict[str, Any]) -> Parameter:
    """The inverse of `describe_parameter`."""
    given = _with_tuples(described)
    declared = given.pop("declared")
    return Parameter(**given) if declared else Undeclared(**given)


def describe_output(output: Output) -> dict[str, Any]:
    """An output's declaration for JSON, without the bounds that it does not have."""
    return {key: value for key, value in asdict(output).items() if value is not None}


def restore_output(described: dict[str, Any]) -> Output:
    """An output's declaration, from its fields as JSON gives them back."""
    return Output(**_with_tuples(described))


def _with_tuples(described: dict[str, Any]) -> dict[str, Any]:
    """JSON turns tuples into lists, and this turns them back."""
    return {
        key: tuple(value) if isinstance(value, list) else value for key, value in described.items()
    }
