"""A study whose model is loaded and whose runs are chosen, before any is made."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from sutura.errors import Infeasible, InputError
from sutura.io.declarations import describe_parameter
from sutura.model import Model
from sutura.parameters import Values
from sutura.study.runs.keys import Keys
from sutura.study.runs.tasks import Outcome, Task
from sutura.study.spec.schema import StudySpec
from sutura.uq.inputs import Inputs

Role = Literal["design", "learning", "validation", "cheap", "check"]
"""Design and learning runs train the surrogate, and validation runs test it. Cheap runs, of
another level, help to train it. A check run tests a finding, such as an optimum, and is no part
of the study's table."""

TRAINING_ROLES: tuple[Role, ...] = ("design", "learning")


@dataclass(frozen=True, slots=True)
class PlannedRun:
    """A run that a study asks for.

    Attributes:
        labels: The user's own, from a table.
        obstacle: Why it will fail, if that is known beforehand.
    """

    key: str
    task: Task
    role: Role
    labels: Mapping[str, str]
    obstacle: str = ""

    @property
    def values(self) -> Values:
        return self.task.values


@dataclass(frozen=True)
class Plan:
    """A study, ready to run.

    Attributes:
        name: Of the study file, for messages.
        spec: The study file, with its parameters and inputs in the model's units.
        folder: What the file's paths are relative to.
        declared: The inputs as the file gives them.
        inputs: The same, with their tails cut at the model's bounds.
        reads: The files that the study reads.
        runs: The design, then the validation runs, and then any cheap ones.
        imported: The outcomes of runs that were made elsewhere, by key.
        notes: What a reader must know of how the file was understood.
    """

    name: str
    spec: StudySpec
    folder: Path
    model: Model
    declared: Inputs
    inputs: Inputs
    reads: Sequence[Path] = ()
    runs: Sequence[PlannedRun] = ()
    imported: Mapping[str, Outcome] = field(default_factory=dict)
    notes: Sequence[str] = ()

    @property
    def title(self) -> str:
        return self.spec.title or Path(self.name).stem

    @property
    def seed(self) -> int:
        return self.spec.sampling.seed

    @property
    def description(self) -> dict[str, Any]:
        """What the ledger keeps of it."""
        return {
            "model": self.model.name,
            "version": self.model.version,
            "parameters": [describe_parameter(p) for p in self.model.parameters.values()],
            "study": self.spec.model_dump(exclude_none=True),
        }

    def run_at(
        self, row: Values, role: Role, labels: Mapping[str, str] | None = None
    ) -> PlannedRun:
        """A checked run with these values, and the study's own for the other parameters."""
        values = self.model.complete(self.model.read(row))
        differentiated = self.spec.sampling.derivatives and role in TRAINING_ROLES
        task = Task(values, derivatives_by=tuple(self.inputs) if differentiated else ())
        try:
            self.model.check(values)
        except Infeasible as error:
            return PlannedRun(self._keys(task), task, role, labels or {}, obstacle=str(error))
        except InputError as error:
            where = ", ".join(f"{name} = {value}" for name, value in row.items())
            raise InputError(f"{error} (In the run with {where}.)") from None
        return PlannedRun(self._keys(task), task, role, labels or {})

    @cached_property
    def _keys(self) -> Keys:
        return Keys(self.model, self.folder)
