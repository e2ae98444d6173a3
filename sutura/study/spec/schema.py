"""The sections of a study file that say which runs to make and what to learn from them.

Each analysis declares a further section, in its own file in `sutura/study/analyses/`.
"""

from collections.abc import Collection
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from sutura.catalogue import ModelSource, load_model
from sutura.errors import InputError, located
from sutura.io.toml import Schema
from sutura.model import Model
from sutura.study.spec.field_types import MAX_RUNS, MAX_TRAINING_ROWS, Count, Names, Share, one_of

Method = Literal["lhs", "sobol", "grid", "unscented", "table", "morris"]
Kernel = Literal["matern52", "matern32", "rbf"]
Ends = Annotated[list[Any], Field(min_length=2, max_length=2)]
VarianceKept = Annotated[float, Field(gt=0, le=1)]


class MeanAndSd(Schema):
    """Of a normal or lognormal input. Each is a number, or a string with a unit."""

    mean: Any
    sd: Any


class Input(Schema):
    """One entry of `[inputs]`: exactly one family of distribution, and perhaps where to cut it.

    Attributes:
        joint: The values are a column of a table, and are drawn by row with its other columns.
    """

    uniform: Ends | None = None
    loguniform: Ends | None = None
    normal: MeanAndSd | None = None
    lognormal: MeanAndSd | None = None
    values: Annotated[list[Any], Field(min_length=1)] | None = None
    samples: str | None = None
    joint: bool | None = None
    lower: Any = None
    upper: Any = None


class InputMatrix(Schema):
    """`[correlation]` or `[covariance]`."""

    inputs: Names
    matrix: list[list[float]]


class Cheap(Schema):
    """`[sampling.cheap]`: runs of a cheaper level, which these `parameters` choose."""

    parameters: Annotated[dict[str, Any], Field(min_length=1)]
    runs: Annotated[int, Field(ge=4, le=MAX_TRAINING_ROWS)]


class Sampling(Schema):
    """`[sampling]`: the design, and how it grows."""

    method: Annotated[Method, one_of("method", Method)] = "lhs"
    runs: Count | None = None
    validation: Annotated[int, Field(ge=0, le=MAX_RUNS)] = 0
    timeout: Annotated[float, Field(gt=0, le=2e6)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**31)] = 0
    levels: Count | dict[str, Count] | None = None
    table: str | None = None
    degree: Literal[3, 5] | None = None
    trajectories: Count | None = None
    cheap: Cheap | None = None
    derivatives: bool = False
    target_error: Share | None = None
    budget: Annotated[int, Field(ge=1, le=MAX_TRAINING_ROWS)] | None = None
    batch: Annotated[int, Field(ge=1, le=500)] = 10


class Data(Schema):
    """`[data]`: a table of runs that were made elsewhere.

    Attributes:
        failed: The numbers that stand in place of an output in a run that failed.
    """

    table: str
    inputs: Names
    outputs: Names
    failed: float | list[float] | None = None


class SurrogateSettings(Schema):
    """`[surrogate]`. Without `outputs`, it takes every output that it can."""

    outputs: Names | None = None
    kernel: Annotated[Kernel, one_of("kernel", Kernel)] = "matern52"
    variance: VarianceKept | None = None
    standardise: bool = False
    compare: Annotated[list[VarianceKept], Field(max_length=10)] = []
    mesh_checks: Annotated[int, Field(ge=0, le=100)] = 3


class StudySpec(Schema):
    """A study file, but for its analyses. `StudyFile` adds those."""

    model: str | None = None
    program: dict[str, Any] | None = None
    umbridge: dict[str, Any] | None = None
    title: str | None = None
    parameters: dict[str, Any] = {}
    inputs: dict[str, Input] = {}
    correlation: InputMatrix | None = None
    covariance: InputMatrix | None = None
    sampling: Sampling = Sampling.model_validate({})
    data: Data | None = None
    surrogate: SurrogateSettings | None = None

    @property
    def surrogate_settings(self) -> SurrogateSettings:
        """The defaults, if an analysis needs a surrogate and the file has no `[surrogate]`."""
        return self.surrogate or SurrogateSettings()

    def has_section(self, name: str) -> bool:
        return getattr(self, name, None) is not None

    @property
    def source(self) -> ModelSource | None:
        """Its model, whichever of the three ways names it."""
        given = self.model_dump(include={"model", "program", "umbridge"}, exclude_none=True)
        if len(given) > 1:
            raise InputError("give only one of model, [program] and [umbridge].")
        return self.model or given or None

    def load_model(self, folder: Path, further: Collection[str] = ()) -> Model:
        """The model, with the file's parameters fixed. `further` ones will be given later."""
        if self.source is None:
            raise InputError('name a model, as in model = "NAME", or give runs in [data].')
        model = load_model(self.source, folder)
        if not self.sampling.table:  # Its columns are not yet known.
            model.require_names([*self.parameters, *self.inputs, *further])
        with located("[parameters]"):
            model.fix(self.parameters)
        return model
