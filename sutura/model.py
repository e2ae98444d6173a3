"""The one interface that solvers, surrogates and users' functions share."""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import NDArray

from sutura.errors import InputError, RunFailed, unknown
from sutura.parameters import Parameter, Values, label

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Array = NDArray[Any]

Columns = Mapping[str, Array]
"""Many runs' parameters: for each name, an array with a value for each run."""

Domain = Mapping[str, Array]
"""What outputs live on: "points" and "cells" for fields, abscissae for curves, and whatever
else a model needs to draw them. Plain arrays, so that a result outlives its solver."""


@dataclass(frozen=True)
class Output:
    """A quantity that a model computes.

    Attributes:
        kind: A field has a value at each of the domain's "points". An image has one at each voxel
            of a grid, which the domain's "grid_affine" places.
        over: For a curve, the name of its abscissa in the domain, and `over_label` its axis label.
        features: Arithmetic expressions of the parameters that the output depends on more simply
            than on the parameters themselves. A surrogate learns from these instead.
        scale: An expression that the output is proportional to, once the features are fixed.
        landmarks: For a curve, expressions of where on the abscissa things happen, in order.
            A surrogate shifts every run's landmarks to the same places before it compares them.
        event: The output is 1 if something happens, or else 0. A surrogate gives its probability.
        given: An event without which the output is of another nature. A surrogate learns only from
            runs in which it happened, and so predicts the output supposing that it does.
    """

    name: str
    kind: Literal["scalar", "vector", "curve", "field", "image"] = "scalar"
    unit: str = ""
    meaning: str = ""
    over: str = ""
    over_label: str = ""
    features: tuple[str, ...] = ()
    scale: str = ""
    landmarks: tuple[str, ...] = ()
    event: bool = False
    given: str = ""

    @property
    def label(self) -> str:
        return label(self.name, self.unit)

    @property
    def spatial(self) -> bool:
        """Too large to print, so it goes to files and pictures."""
        return self.kind in ("field", "image")


Declaration = TypeVar("Declaration", Parameter, Output)


def declare(*declarations: Declaration) -> dict[str, Declaration]:
    """Index parameters or outputs by name."""
    return {declaration.name: declaration for declaration in declarations}


@dataclass(frozen=True)
class Moving:
    """A mesh in motion. `points` and each of the nodal `fields` have a row for each time."""

    points: Array
    cells: Array
    fields: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """What happens over a series of times, for ParaView. Studies do not keep it.

    Attributes:
        fields: On the result's own mesh.
        bodies: Meshes that move, by name.
    """

    times: Array
    fields: Mapping[str, Array] = field(default_factory=dict)
    bodies: Mapping[str, Moving] = field(default_factory=dict)


@dataclass(frozen=True)
class Solution:
    """What a model's `solve` hands back."""

    outputs: Mapping[str, Any]
    domain: Domain = field(default_factory=dict)
    sd: Mapping[str, Any] = field(default_factory=dict)
    history: History | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Result(Mapping[str, Any]):
    """One run: a mapping from output name to a float or an array.

    Attributes:
        parameters: The value of every parameter in this run.
        outputs: The declaration of each output.
        sd: Standard deviations by output, where the model estimates them, as a surrogate does.
    """

    model: Model
    parameters: Values
    outputs: Mapping[str, Output]
    solution: Solution
    seconds: float

    def __getitem__(self, name: str) -> Any:
        if name not in self.outputs:
            raise KeyError(str(unknown("output", name, self.outputs)))
        return self.solution.outputs[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.outputs)

    def __len__(self) -> int:
        return len(self.outputs)

    def __repr__(self) -> str:
        shown = (
            f"{name}={value:.5g}" if np.ndim(value) == 0 else f"{name}=<{np.shape(value)} array>"
            for name, value in self.items()
        )
        return f"<{self.model.name}: {', '.join(shown)}>"

    @property
    def sd(self) -> Mapping[str, Any]:
        return self.solution.sd

    @property
    def domain(self) -> Domain:
        return self.solution.domain

    def plot(self) -> Figure:
        """The procedure's own picture of this result, or else one panel for each output."""
        from sutura.plotting.results import draw_outputs

        return self.model.draw(self) or draw_outputs(self)

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        from sutura.plotting.style import as_png

        return as_png(self.plot(), dpi=100)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `result.json`, `result.png` and, if there are fields, `result.vtu`."""
        from sutura.io.results import save_result

        save_result(self, folder)


class Model(ABC):
    """Named parameters in, named outputs out.

    A subclass declares `name`, `parameters` and `outputs`, and implements `solve`. Keywords to the
    constructor replace the defaults; keywords to a call apply to that run alone.

    Attributes:
        version: Changes whenever the same parameters would give other numbers, so that a study
            never reuses a stale run.
        files: Files that the outputs depend on, besides any that parameters name.
        folder: What the names of files are relative to.
        takes_any: Any name is a parameter, as for a function of `**keywords`.
        differentiable: The parameters that `derivatives` accepts.
        caveats: What a reader of any report on this model must know.
    """

    name: str
    version: str = "1"
    parameters: Mapping[str, Parameter]
    outputs: Mapping[str, Output] = {}
    files: Sequence[str] = ()
    folder: Path = Path()
    takes_any: bool = False
    differentiable: Collection[str] = ()
    caveats: ClassVar[tuple[str, ...]] = ()

    def __init__(self, /, **fixed: Any) -> None:
        self.fixed = self.read(fixed)

    @abstractmethod
    def solve(self, values: Values) -> Solution:
        """Compute the outputs from a value for every parameter, or raise `RunFailed`."""

    def check(self, values: Values) -> None:  # noqa: B027
        """Raise `InputError` if values that are each within bounds do not go together."""

    def extend(self, given: Mapping[str, Any]) -> None:  # noqa: B027
        """Declare any further parameters that these values bring, as a file that they name may."""

    def prepare(self) -> None:  # noqa: B027
        """Import and compile what `solve` needs, so that no run is charged for it."""

    def derivatives(self, values: Values, names: Sequence[str]) -> Mapping[str, Array]:
        """Of each output, by each named parameter in turn. Cheapest right after their run."""
        raise InputError(f"{self.name} offers no derivatives.")

    def morphs_with(self, parameter: str) -> bool:
        """Whether fields still compare when this parameter changes the mesh: see `morphing`."""
        return False

    def refined(self, values: Values) -> Values | None:
        """The changes that solve the same case more finely, from which to judge the mesh."""
        return None

    def draw(self, result: Result) -> Figure | None:
        """The procedure's own picture of a result, which may lack some outputs."""
        return None

    def draw_plan(self, result: Result) -> Figure | None:
        """A picture of the set-up behind a result, for reports."""
        return None

    def draw_quantiles(
        self, result: Result, quantiles: Mapping[str, Mapping[float, Any]]
    ) -> Figure | None:
        """A picture of outputs' quantiles (name → probability → value) on the set-up."""
        return None

    def export(self, result: Result, folder: Path) -> None:  # noqa: B027
        """Write any files of the procedure's own, when a result is saved."""

    def export_mesh(self, values: Values, folder: Path) -> None:
        """Write the mesh for other solvers, and a picture of it, without solving."""
        raise InputError(
            f"{self.name} has no mesh to export. `sutura solve -o` writes any that it uses."
        )

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        """Put an optimum of the `chosen` parameters in the words of the procedure."""
        return None

    def __call__(self, /, **given: Any) -> Result:
        return self.run(self.settle(given))

    def batch(self, columns: Columns, output: str) -> Array:
        """One output for many runs, stacked. Analyses call this; a surrogate makes it fast."""
        return np.array([self(**row)[output] for row in rows_of(columns)])

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise unknown("parameter", name, self.parameters)
        return self.parameters[name]

    def read(self, given: Mapping[str, Any]) -> Values:
        """Convert and check each value by itself."""
        self.extend(given)
        return {name: self.parameter(name).read(value) for name, value in given.items()}

    def with_paths(self, values: Values) -> Values:
        """The same values, with a `Path` for each that names a file."""
        files = (p.name for p in self.parameters.values() if p.names_file(values.get(p.name)))
        return values | {name: self.folder / values[name] for name in files}

    def complete(self, values: Values) -> Values:
        """Add the fixed values and the defaults."""
        chosen = self.fixed | values
        for name, parameter in self.parameters.items():
            if parameter.required and name not in chosen:
                raise InputError(f"{name} has no default, so it needs a value.")
        return {name: chosen.get(name, p.default) for name, p in self.parameters.items()}

    def settle(self, given: Mapping[str, Any]) -> Values:
        """A checked value for every parameter."""
        values = self.complete(self.read(given))
        self.refuse_idle(self.fixed | dict(given), {name: [values[name]] for name in values})
        self.check(values)
        return values

    def refuse_idle(self, names: Collection[str], taken: Mapping[str, Collection[Any]]) -> None:
        """Refuse a parameter that would do nothing under the choices taken."""
        for name in names:
            if self.parameters[name].only_for:
                choice, *words = self.parameters[name].only_for
                if not set(words) & set(taken[choice]):
                    raise InputError(f"{name} acts only when {choice} is {' or '.join(words)}.")

    def run(self, values: Values) -> Result:
        """Solve with settled values, and let no number through that is not finite."""
        start = time.perf_counter()
        solution = self.solve(values)
        numbers = {name: _finite(name, value) for name, value in solution.outputs.items()}
        outputs = {
            name: self.outputs.get(name) or Output(name, "vector" if np.ndim(value) else "scalar")
            for name, value in numbers.items()
        }
        solution = Solution(numbers, solution.domain, solution.sd, solution.history)
        return Result(self, values, outputs, solution, time.perf_counter() - start)


def as_column(values: Sequence[Any]) -> Array:
    """Numbers as a numeric array. Anything else stays as it is, where NumPy would convert it."""
    if all(isinstance(value, int | float) and not isinstance(value, bool) for value in values):
        return np.array(values)
    return np.fromiter(values, dtype=object, count=len(values))


def rows_of(columns: Columns) -> list[Values]:
    """The parameters of each run, as plain Python values."""
    values = zip(*(np.asarray(column).tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in values]


def _finite(name: str, value: Any) -> Any:
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":
        raise RunFailed(f"the output {name} is not a real number or an array of them.")
    if not np.isfinite(array).all():
        raise RunFailed(f"the output {name} is not finite (NaN or infinity).")
    return array.astype(float) if array.ndim else float(array)
