"""Arithmetic written as text, in patterns and surrogates, and safe to take from any file."""

import ast
import math
import operator
from collections.abc import Callable, Mapping
from functools import cache, reduce
from typing import Any

import numpy as np

from sutura.errors import InputError, unknown

Functions = Mapping[str, Callable[..., Any]]

_OPERATIONS: dict[Any, Any] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.Pow: np.power,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
}
_PLAIN: Functions = {
    "log": lambda x: np.log(x),
    "exp": lambda x: np.exp(x),
    "sqrt": lambda x: np.sqrt(x),
    "abs": abs,
    "hypot": lambda x, y: np.hypot(x, y),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
}


def _with_angles(unit: float) -> Functions:
    return {
        **_PLAIN,
        "sin": lambda x: np.sin(unit * x),
        "cos": lambda x: np.cos(unit * x),
        "tan": lambda x: np.tan(unit * x),
        "asin": lambda x: np.arcsin(x) / unit,
        "acos": lambda x: np.arccos(x) / unit,
        "atan": lambda x: np.arctan(x) / unit,
    }


RADIANS, DEGREES = _with_angles(1), _with_angles(math.pi / 180)


def evaluate(expression: str, values: Mapping[str, Any], functions: Functions = RADIANS) -> Any:
    """Arithmetic on named values, pi and a few functions. Nothing else can run."""

    def value_of(node: ast.expr) -> Any:
        match node:
            case ast.Constant(value=int() | float() as number):
                return float(number)
            case ast.Name(id=name) if name in values:
                return np.asarray(values[name], dtype=float)
            case ast.Name(id="pi"):
                return math.pi
            case ast.Name(id=name):
                raise unknown("name", name, values)
            case ast.UnaryOp(op=op, operand=operand) if type(op) in _OPERATIONS:
                return _OPERATIONS[type(op)](value_of(operand))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _OPERATIONS:
                return _OPERATIONS[type(op)](value_of(left), value_of(right))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if name in functions:
                return functions[name](*map(value_of, arguments))
        raise TypeError

    try:
        with np.errstate(all="ignore"):
            return value_of(_parsed(expression))
    except (TypeError, OverflowError, RecursionError):
        raise InputError(
            f"'{expression:.80}' is not arithmetic. Use + - * / ** and {', '.join(functions)}."
        ) from None


def as_tree(expression: str, leaves: Mapping[str, Any]) -> Any:
    """Valid arithmetic as nested lists, [operation, operands...], with `leaves` for its names."""

    def tree(node: Any) -> Any:
        match node:
            case ast.Name():
                return {"pi": math.pi, **leaves}[node.id]
            case ast.UnaryOp():
                return [type(node.op).__name__, tree(node.operand)]
            case ast.BinOp():
                return [type(node.op).__name__, tree(node.left), tree(node.right)]
            case ast.Call(func=ast.Name(id=name)):
                return [name, *map(tree, node.args)]
        return float(node.value)

    return tree(_parsed(expression))


def names_in(expression: str) -> set[str]:
    return {node.id for node in ast.walk(_parsed(expression)) if isinstance(node, ast.Name)}


@cache
def _parsed(expression: str) -> ast.expr:
    try:
        return ast.parse(expression.strip().replace("−", "-"), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise InputError(f"'{expression:.80}' is not an expression.") from None
