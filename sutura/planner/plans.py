"""A plan as the page sends it, and its parameters and results as the page lists them."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from sutura.arrays import Array
from sutura.catalogue import load_model
from sutura.io.toml import Schema
from sutura.model import Model, Result
from sutura.parameters import Parameter, Values

Json = dict[str, Any]
ModelName = Literal["flap", "ablation3d"]

_DECIMALS = 3  # Of a millimetre


class Plan(Schema):
    """The content of a case file."""

    model: ModelName
    parameters: dict[str, Any]

    def load(self, folder: Path) -> tuple[Model, Values]:
        """Its model and all of its values. Each is checked, but not whether they go together."""
        model = load_model(self.model, folder).extended(self.parameters)
        return model, model.complete(model.read(self.parameters))


def rounded(array: Any) -> Array:
    return np.round(np.asarray(array, dtype=float), _DECIMALS)


def describe_parameters(parameters: Iterable[Parameter], values: Values) -> list[Json]:
    """The parameters that are one number or one choice, which a box or a menu can set."""
    return [
        {
            "name": parameter.name,
            "unit": parameter.unit,
            "meaning": parameter.meaning,
            "assumed": parameter.assumed,
            "choices": parameter.choices,
            "value": values[parameter.name],
        }
        for parameter in parameters
        if _fits_a_control(parameter)
    ]


def _fits_a_control(parameter: Parameter) -> bool:
    # Points, tables and the like are subclasses that read their values in their own way.
    is_plain = type(parameter).read is Parameter.read
    return not parameter.file and (is_plain or bool(parameter.choices))


def describe_numbers(result: Result, labels: Mapping[str, str]) -> list[Json]:
    """The outputs that have a label here and are in the result."""
    return [
        {
            "name": name,
            "label": label,
            "value": result[name],
            "unit": result.outputs[name].unit,
            "meaning": result.outputs[name].meaning,
            "isEvent": result.outputs[name].event,
        }
        for name, label in labels.items()
        if name in result
    ]
