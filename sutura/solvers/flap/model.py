"""The model `flap`."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from sutura.errors import InputError, unknown
from sutura.model import Array, Result, declare
from sutura.parameters import Parameter, Values
from sutura.solvers.base import FiniteElementModel
from sutura.solvers.flap.declarations import GEOMETRY, MATERIAL, MESH_SIZES, OUTPUTS, PATTERN

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from sutura.geometry.pattern import Pattern
    from sutura.geometry.skin import Grading


class Flap(FiniteElementModel):
    """A wound closed with a local skin flap: an incompressible sheet with sutures.

    Args:
        material: A dataclass with a method `energy(F)`, to use in place of the
            Gasser–Ogden–Holzapfel law. Its fields become the model's material parameters.
    """

    name = "flap"
    parameters = declare(PATTERN) | MATERIAL | GEOMETRY
    outputs = OUTPUTS
    caveats = (
        "The skin is a flat sheet with a fixed rim, no resting tension and nothing beneath it. "
        "Where it is compressed, real skin would wrinkle or form a dog-ear.",
        "Strain is singular where seams meet, so its peak there depends on the mesh.",
        "The sizes of the patterns and the places of the key points are assumed.",
    )

    def __init__(self, /, *, material: Any = None, **fixed: Any) -> None:
        self.material = None
        if material is not None:
            self.material = material if isinstance(material, type) else type(material)
            self.parameters = declare(PATTERN, *_parameters_of(material)) | GEOMETRY
            # The features rest on the form of the default law.
            self.outputs = {
                name: dataclasses.replace(output, features=(), scale="")
                for name, output in OUTPUTS.items()
            }
        self.differentiable = [n for n in self.parameters if n not in (PATTERN.name, *GEOMETRY)]
        super().__init__(**fixed)

    def check(self, values: Values) -> None:
        _check_geometry(**{name: values[name] for name in (PATTERN.name, *GEOMETRY)})

    def build(self, values: Values, comm: Any) -> Any:
        from sutura.solvers.flap.solver import FlapSolver
        from sutura.solvers.materials import GasserOgdenHolzapfel

        return FlapSolver(*_plan(values), self.material or GasserOgdenHolzapfel, comm)

    def derivatives(self, values: Values, names: Sequence[str]) -> Mapping[str, Array]:
        for name in set(names) - set(self.differentiable):
            raise unknown("material parameter", name, self.differentiable)
        steps = {name: self.parameters[name].nudge(values[name]) for name in names}
        return self._solver_for(values).derivatives(values, steps)

    def refined(self, values: Values) -> Values | None:
        return {"mesh_size": _plan(values)[1].near / 2}

    def draw(self, result: Result) -> Figure | None:
        from sutura.solvers.flap.pictures import draw_fields

        return draw_fields(result)

    def draw_plan(self, result: Result) -> Figure | None:
        from sutura.solvers.flap.pictures import draw_plan

        return draw_plan(result)

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        if list(chosen) != ["theta"]:
            return None
        angle = round(values["theta"]) % 180
        axis = {
            "advancement": "the direction of advancement",
            "rotation": "the far edge of the defect, from the pivot outwards",
            "transposition": "the cut that extends the defect's short diagonal",
        }[values["pattern"]]
        return (
            f"Lay out the {values['pattern']} flap so that the skin's tension lines run {angle}° "
            f"anticlockwise from {axis}."
        )


@lru_cache(maxsize=64)
def _check_geometry(**values: Any) -> None:
    from sutura.geometry.meshing import refuse_large

    pattern, grading = _plan(values)
    pattern.check()
    refuse_large(grading.estimate_cells(pattern), "Raise mesh_size, or shrink skin_radius.")
    if grading.near > 2 * pattern.key_radius:
        raise InputError(
            f"mesh_size is {grading.near:g} mm, too coarse for this pattern's key points. "
            f"Use at most {2 * pattern.key_radius:.3g} mm."
        )


def _plan(values: Values) -> tuple[Pattern, Grading]:
    from sutura.geometry import flaps
    from sutura.geometry.skin import Grading

    shape = getattr(flaps, values["pattern"])
    pattern = shape(**{name: values[name] for name in inspect.signature(shape).parameters})
    if values["mesh_size"] is not None:
        return pattern, Grading(values["mesh_size"], 5 * values["mesh_size"])
    # A small pattern gets as many cells along its cuts as one of the default size.
    size, smallness = MESH_SIZES[values["resolution"]], 2 * pattern.key_radius / flaps.KEY_OFFSET
    return pattern, Grading(size * smallness, 5 * size)


def _parameters_of(material: Any) -> list[Parameter]:
    """Fields named as in the default law take over its units, bounds and defaults."""
    if not (dataclasses.is_dataclass(material) and hasattr(material, "energy")):
        raise InputError("material must be a dataclass with a method energy(F).")
    parameters = []
    for field in dataclasses.fields(material):
        if field.name in GEOMETRY or field.name == PATTERN.name:
            raise InputError(f"the material's field {field.name} clashes with the flap's own.")
        declared = MATERIAL.get(field.name) or Parameter(field.name, **field.metadata)
        default = getattr(material, field.name, declared.default)
        default = None if default is None else declared.read(default)
        parameters.append(dataclasses.replace(declared, default=default, required=default is None))
    return parameters
