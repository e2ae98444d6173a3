"""The coordinates in which a surrogate learns.

An output often depends more simply on some function of the parameters, such as the ratio of two
moduli, than on the parameters themselves. Features are such functions, written as arithmetic, so
that they are safe to load and a browser can evaluate them.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sutura.arrays import Array, Columns
from sutura.errors import InputError
from sutura.expressions import evaluate, names_in
from sutura.outputs import Output
from sutura.parameters import Parameter


@dataclass(frozen=True)
class Features:
    """Turns the parameters of each run into a row of numbers, in the order of the attributes.

    Attributes:
        expressions: The model's own features.
        others: For each input that those leave out, an expression or two of its value, x.
        choices: For each input that is not a number, its options. Each gets a column of 0 or 1.
        scale: An expression that the output is divided by.
        only_for: For an input that acts under some options alone: the name of the choice, then
            those options. Under the other options, its features are zero.
    """

    expressions: list[str]
    others: dict[str, list[str]]
    choices: dict[str, list[Any]]
    scale: str
    only_for: dict[str, list[str]] = field(default_factory=dict)

    def __call__(self, columns: Columns) -> tuple[Array, Array]:
        """X (runs × features), and each run's scale. Fixed parameters may be single values."""
        features = [evaluate(expression, columns) for expression in self.expressions]
        for name in self.others:
            features += self._of_input(name, columns)
        for name, options in self.choices.items():
            for option in options:
                features.append(np.array([value == option for value in columns[name]]))

        scale = evaluate(self.scale or "1", columns)
        *features, scale = np.broadcast_arrays(*features, scale)
        X = np.column_stack(features).astype(float)
        if not (np.isfinite(X).all() and np.isfinite(scale).all() and scale.all()):
            raise InputError("the surrogate's features are not defined at these inputs.")
        return X, scale

    def _of_input(self, name: str, columns: Columns) -> list[Array]:
        features = [evaluate(expression, {"x": columns[name]}) for expression in self.others[name]]
        if name not in self.only_for:
            return features
        choice, *options = self.only_for[name]
        indicator = np.isin(columns[choice], options)
        return [indicator * feature for feature in features]


def features_for(
    output: Output,
    inputs: Mapping[str, Parameter],
    choices: Mapping[str, list[Any]],
    logarithmic: Collection[str],
    runs: Columns | None = None,
) -> Features:
    """The output's own features, and plain ones for every input that those leave out.

    Args:
        inputs: The parameters that vary.
        choices: The options of those inputs that are not numbers.
        logarithmic: The inputs that are learnt by their logarithms.
        runs: The training runs, if any. A feature that is the same in all of them is dropped, and
            an input whose values the features could confuse gets its plain feature too.
    """
    expressions = [text for text in output.features if names_in(text) & set(inputs)]
    if runs:
        expressions = [text for text in expressions if np.ptp(evaluate(text, runs)) != 0]
    covered = {name for text in expressions for name in names_in(text)} & set(inputs)
    if runs:
        covered = {name for name in covered if _tell_apart(expressions, inputs[name], runs)}
    plain = _plain_for(inputs, choices, logarithmic, except_for=covered)
    return replace(plain, expressions=expressions, scale=output.scale)


def offers_for(
    output: Output,
    inputs: Mapping[str, Parameter],
    choices: Mapping[str, list[Any]],
    logarithmic: Collection[str],
    runs: Columns,
) -> list[Features]:
    """The sets of features to try: first the output's own, and last the plain ones."""
    own = features_for(output, inputs, choices, logarithmic, runs)
    plain = _plain_for(inputs, choices, logarithmic)
    both = replace(plain, expressions=own.expressions, scale=own.scale)
    distinct = []
    for features in (own, replace(own, scale=""), both):
        if features != plain and features not in distinct:
            distinct.append(features)
    return [*distinct, plain]


def _tell_apart(expressions: list[str], parameter: Parameter, runs: Columns) -> bool:
    """Whether some feature only rises, or only falls, over the values that an input takes."""
    if parameter.period:
        return True  # No feature of an angle could.
    first_run = {
        name: column[0] if isinstance(column, np.ndarray) else column
        for name, column in runs.items()
    }
    along = first_run | {parameter.name: np.unique(runs[parameter.name])}
    for text in expressions:
        if parameter.name in names_in(text):
            steps = np.diff(evaluate(text, along))
            if (steps > 0).all() or (steps < 0).all():
                return True
    return False


def _plain_for(
    inputs: Mapping[str, Parameter],
    choices: Mapping[str, list[Any]],
    logarithmic: Collection[str],
    except_for: Collection[str] = (),
) -> Features:
    others = {}
    only_for = {}
    for name, parameter in inputs.items():
        if name in except_for or name in choices:
            continue
        others[name] = _plain_features(parameter, logarithmic=name in logarithmic)
        if parameter.only_for and parameter.only_for[0] in choices:
            only_for[name] = list(parameter.only_for)
    return Features([], others, dict(choices), scale="", only_for=only_for)


def _plain_features(parameter: Parameter, logarithmic: bool) -> list[str]:
    """Expressions of one input's value, x."""
    if parameter.period:
        phase = f"2 * pi * x / {parameter.period}"
        return [f"cos({phase})", f"sin({phase})"]
    return ["log(x)"] if logarithmic else ["x"]
