"""The one interface that solvers, surrogates and users' functions share, and what a run returns.

A `Model` solves. It reads its parameters as a `Parameterised`, and is shown to people as a
`Presentation`.
"""

from __future__ import annotations

import time
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar, cast

import numpy as np

from sutura.arrays import Array, Columns, rows_of
from sutura.errors import InputError, RunFailed, require_known, unknown
from sutura.outputs import Domain, Markings, Output, Solution
from sutura.parameterised import Parameterised
from sutura.parameters import Parameter, Values
from sutura.uncertainty import Uncertainty

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Declaration = TypeVar("Declaration", Parameter, Output)


def declare(*declarations: Declaration) -> dict[str, Declaration]:
    """Index parameters or outputs by name."""
    return {declaration.name: declaration for declaration in declarations}


class Presentation:
    """How a procedure shows its results: its own pictures, files and advice.

    Every method is optional. Without them, Sutura draws each output from its declaration.

    Attributes:
        caveats: What a reader of any report on this model must know.
        subject: The parameters that a chart must name, for it to be clear what it shows.
    """

    caveats: ClassVar[tuple[str, ...]] = ()
    subject: ClassVar[tuple[str, ...]] = ()

    def standing(self, values: Values) -> str | None:
        """How the model, with these values, has done against experiments."""
        return None

    def remarks(self, result: Result) -> list[str]:
        """What the reader of one run must not miss. `sutura solve` prints it under the table."""
        return []

    def markings(self, domain: Domain, values: Values) -> Markings | None:
        """What the explorer draws on the fields of this domain."""
        return None

    def draw(self, result: Result) -> Figure | None:
        """The procedure's own picture of a result, which may lack some outputs."""
        return None

    def draw_field(self, result: Result, name: str, ax: Axes, zoom: float) -> None:
        """Draw one output. A `zoom` of 2 shows half the width of the usual view."""
        from sutura.plotting.results import draw_zoomed

        draw_zoomed(ax, result.outputs[name], result.domain, result[name], zoom)

    def draw_refusal(self, given: Mapping[str, Any], error: InputError) -> Figure | None:
        """A picture of what is wrong with the values that were given, for `sutura mesh`."""
        return None

    def draw_plan(self, result: Result) -> Figure | None:
        """A picture of the set-up behind a result, for reports."""
        return None

    def draw_quantiles(
        self, result: Result, quantiles: Mapping[str, Mapping[float, Any]]
    ) -> Figure | None:
        """A picture of outputs' quantiles (name → probability → value) on the set-up."""
        return None

    def export(self, result: Result, folder: Path) -> None:
        """Write any files of the procedure's own, when a result is saved."""

    def export_mesh(self, values: Values, folder: Path) -> None:
        """Write the mesh for other solvers, and a picture of it, without solving."""
        raise InputError(
            "this model has no mesh to export. `sutura solve -o` writes any that it uses."
        )

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        """Put an optimum of the `chosen` parameters in the words of the procedure."""
        return None


class Model(Parameterised, Presentation, ABC):
    """Named parameters in, named outputs out.

    A subclass declares `name`, `parameters` and `outputs`, and implements `solve`. Keywords to the
    constructor replace the defaults; keywords to a call apply to that run alone.

    Attributes:
        version: Changes whenever the same parameters would give other numbers, so that a study
            never reuses a stale run.
        files: Files that the outputs depend on, besides any that parameters name.
        differentiable: The parameters that `derivatives` accepts.
        refinement_ratio: How many times smaller `refined` makes the cells.
        workplace: In a study, a folder for any files that runs need to write.
    """

    name: str
    version: str = "1"
    outputs: Mapping[str, Output] = {}
    files: Sequence[str] = ()
    differentiable: Collection[str] = ()
    refinement_ratio: float = 2.0
    workplace: Path | None = None

    @abstractmethod
    def solve(self, values: Values) -> Solution:
        """Compute the outputs from a value for every parameter, or raise `RunFailed`."""

    def prepare(self) -> None:
        """Import and compile what `solve` needs, so that no run is charged for it."""

    def derivatives(self, values: Values, names: Sequence[str]) -> Mapping[str, Array]:
        """Of each output, by each named parameter in turn. Cheapest right after their run."""
        raise InputError(f"{self.name} offers no derivatives.")

    def uncertainty(self, output: str) -> Uncertainty | None:
        """The error of an output that the model only estimates. None if it is taken as exact."""
        return None

    def finishing(self, columns: Columns) -> Array | None:
        """For each run, the probability that it would not fail. None if no failure is foreseen."""
        return None

    def own_uncertainty(self, given: Values) -> Mapping[str, Mapping[str, Any]]:
        """Parameters that stand for the model's own error, each with an entry for `[inputs]`.

        A study that gives probabilities or advice varies them too, unless it fixes or varies them
        itself. `given` holds what it fixes, and None for each parameter that it varies.
        """
        return {}

    def safeguards(self, variables: Collection[str], mentioned: Collection[str]) -> list[str]:
        """Constraints that any choice of these variables must meet, unless the user has seen to it.

        `mentioned` holds the names in the user's own costs and constraints.
        """
        return []

    def leftovers(self, values: Values) -> Path | None:
        """The folder in the `workplace` that a run leaves if it fails."""
        return None

    def morphs_with(self, parameter: str) -> bool:
        """Whether fields still compare when this parameter changes the mesh: see `morphing`."""
        return False

    def refined(self, values: Values) -> Values | None:
        """The changes that solve the same case more finely, from which to judge the mesh."""
        return None

    def __call__(self, /, **given: Any) -> Result:
        return self.run(self.settle(given))

    def batch(self, columns: Columns, output: str) -> Array:
        """One output for many runs, stacked. Analyses call this; a surrogate makes it fast."""
        return np.array([self(**row)[output] for row in rows_of(columns)])

    def run(self, values: Values) -> Result:
        """Solve with settled values, and let no number through that is not finite."""
        start = time.perf_counter()
        model = self.extended(values)
        solution = model.solve(values)
        if not isinstance(solution, Solution):
            raise RunFailed(f"solve must return a Solution, not a {type(solution).__name__}.")
        numbers = {name: finite(name, value) for name, value in solution.outputs.items()}
        declared = {**solution.declarations, **model.outputs}
        outputs = {
            name: declared.get(name) or _undeclared(name, value) for name, value in numbers.items()
        }
        seconds = time.perf_counter() - start
        return Result(model, values, outputs, replace(solution, outputs=numbers), seconds)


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

    # The methods below import what they need when called, so that `import sutura` stays quick.

    def plot(self, field: str | None = None, ax: Axes | None = None, zoom: float = 1) -> Figure:
        """The procedure's own picture of this result, or else one panel for each output.

        Args:
            field: Draw this output alone. With `ax` or `zoom`, it is by default the first field.
            ax: Matplotlib's axes to draw it in.
            zoom: Above 1 for a closer view, and below for a wider one.
        """
        from sutura.plotting.results import draw_outputs
        from sutura.plotting.style import panels

        zoom = Parameter("zoom", lower=0, strict=True).read(zoom)
        if np.ndim(ax):  # type: ignore[arg-type]
            raise InputError("ax takes one set of axes. Plot each field with a call of its own.")
        if field or ax or zoom != 1:
            name = field or self._default_to_plot()
            require_known("output", [name], self.outputs)
            if self.outputs[name].kind == "scalar":
                raise InputError(f"{name} is one number, {self[name]:.4g}, so it has no picture.")
            if ax is None:
                _, (ax,) = panels(1, width=5.6, height=4.6)
            self.model.draw_field(self, name, ax, zoom)
            return cast("Figure", ax.get_figure())
        if own := self.model.draw(self):
            return own
        self._require_fields_on_mesh()
        return draw_outputs(self.outputs, self.solution)

    def _default_to_plot(self) -> str:
        """The first field or image, or else the first output."""
        for name, output in self.outputs.items():
            if output.spatial:
                return name
        return next(iter(self.outputs))

    def _require_fields_on_mesh(self) -> None:
        nodes = len(self.domain.get("points", ()))
        for name, output in self.outputs.items():
            is_nodal = output.kind == "field" and not output.on_cells
            if is_nodal and np.shape(self[name])[:1] != (nodes,):
                raise RunFailed(
                    f"the field {name} has the shape {np.shape(self[name])}, and its domain has "
                    f'{nodes} "points". It needs a value, or a row, for each.'
                )

    def _repr_png_(self) -> bytes:
        """How Jupyter shows it."""
        from sutura.plotting.style import as_png

        return as_png(self.plot(), dpi=100)

    def describe(self) -> dict[str, Any]:
        """The content of `result.json`: all but the fields, with other arrays flattened."""
        from sutura.io.results import describe

        flat = replace(self.solution, outputs=_flat(self), sd=_flat(self.sd))
        return describe(
            self.model.name,
            parameters=self.model.parameters,
            values=self.parameters,
            outputs=self.outputs,
            solution=flat,
            seconds=self.seconds,
        )

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `result.json`, `result.png` and, if there are fields, `result.vtu`.

        They replace an earlier result's files. Any other file that is in the way is an error.
        """
        from sutura.io.files import to_json
        from sutura.io.results import result_folder, write_arrays

        # Of a solve split over ranks, every rank has the whole result.
        comm = getattr(self.model, "comm", None)
        if comm is not None and comm.rank > 0:
            return
        self._require_fields_on_mesh()
        output = result_folder(Path(folder), self.parameters, self.model.folder)
        with output.staging(last="result.json") as staging:
            (staging / "result.json").write_text(to_json(self.describe(), indent=2), "utf-8")
            write_arrays(staging, self.outputs, self.solution)
            self.model.export(self, staging)
            self.plot().savefig(staging / "result.png", dpi=160)


def finite(name: str, value: Any) -> Any:
    """An output as a float or an array of them."""
    if np.ma.is_masked(value):  # NumPy would drop the mask, and leave whatever lies under it.
        raise RunFailed(f"the output {name} is masked, so it has no value.")
    array = np.asarray(value)
    if array.dtype.kind not in "biuf":  # Booleans, signed or unsigned integers, or floats
        raise RunFailed(f"the output {name} is not a real number or an array of them.")
    if not np.isfinite(array).all():
        raise RunFailed(f"the output {name} is not finite (NaN or infinity).")
    return array.astype(float) if array.ndim else float(array)


def _undeclared(name: str, value: Any) -> Output:
    """The declaration of an output that its model never declared, as a user's function does not."""
    return Output(name, "vector" if np.ndim(value) else "scalar")


def _flat(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: np.ravel(value) if np.ndim(value) else value for name, value in values.items()}
