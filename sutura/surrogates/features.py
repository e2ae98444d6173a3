"""The coordinates in which a surrogate learns, as data that is safe to load."""

import ast
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from sutura.errors import InputError
from sutura.model import Array, Columns, Output
from sutura.parameters import Parameter

_OPERATIONS: dict[Any, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: np.negative,
}
_FUNCTIONS = {name: getattr(np, name) for name in ("log", "exp", "sqrt", "sin", "cos", "abs")}
_OF_TWO = {"min": np.minimum, "max": np.maximum}


def evaluate(expression: str, values: Mapping[str, Any]) -> Any:
    """Arithmetic on named values, pi and a few functions. Nothing else can run."""

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name) if name in values:
                return np.asarray(values[name], dtype=float)
            case ast.Name(id="pi"):
                return math.pi
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATIONS:
                return _OPERATIONS[type(op)](value_of(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
                return _OPERATIONS[type(op)](value_of(left), value_of(right))
            case ast.Call(func=ast.Name(id=name), args=[only], keywords=[]) if name in _FUNCTIONS:
                return _FUNCTIONS[name](value_of(only))
            case ast.Call(func=ast.Name(id=name), args=[a, b], keywords=[]) if name in _OF_TWO:
                return _OF_TWO[name](value_of(a), value_of(b))
        raise InputError(f"the feature '{expression}' is not arithmetic on the parameters.")

    with np.errstate(all="ignore"):
        return value_of(_parsed(expression))


@cache
def _parsed(expression: str) -> ast.expr:
    try:
        return ast.parse(expression, mode="eval").body
    except SyntaxError:
        raise InputError(f"the feature '{expression}' is not an expression.") from None


def _names_in(expression: str) -> set[str]:
    return {node.id for node in ast.walk(_parsed(expression)) if isinstance(node, ast.Name)}


@dataclass(frozen=True)
class Features:
    """Turns parameters into a row of numbers.

    Attributes:
        expressions: The model's own features.
        others: For each input that those leave out, an expression or two of its value, x.
        choices: For each input that is not a number, its values; each gets a column of 0 or 1.
        scale: An expression that the output is divided by.
    """

    expressions: list[str]
    others: dict[str, list[str]]
    choices: dict[str, list[Any]]
    scale: str

    def __call__(self, columns: Columns) -> tuple[Array, Array]:
        """The features and the scale. Fixed parameters may be given as single values."""
        features = [evaluate(expression, columns) for expression in self.expressions]
        for name, expressions in self.others.items():
            features += [evaluate(expression, {"x": columns[name]}) for expression in expressions]
        for name, values in self.choices.items():
            features += [np.array([x == value for x in columns[name]]) for value in values]
        *features, scale = np.broadcast_arrays(*features, evaluate(self.scale or "1", columns))
        X = np.column_stack(features).astype(float)
        if not (np.isfinite(X).all() and np.isfinite(scale).all() and scale.all()):
            raise InputError("the surrogate's features are not defined at these inputs.")
        return X, scale


def features_for(
    output: Output,
    inputs: Mapping[str, Parameter],
    choices: Mapping[str, list[Any]],
    logarithmic: Collection[str],
) -> Features:
    """The output's own features, where they vary, and every other input passed through."""
    expressions = [text for text in output.features if _names_in(text) & set(inputs)]
    covered = {name for text in expressions for name in _names_in(text)}
    others = {}
    for name, parameter in inputs.items():
        if name in covered or name in choices:
            continue
        if parameter.period:
            others[name] = [f"{wave}(2 * pi * x / {parameter.period})" for wave in ("cos", "sin")]
        else:
            others[name] = ["log(x)" if name in logarithmic else "x"]
    return Features(expressions, others, dict(choices), output.scale)
