"""What an analysis is: its settings, which know how to check and run it, and its finding.

    check, check_outputs      before the runs: refuse settings that cannot work
    run(evidence, earlier)    after them: compute a finding
    Finding                   gives its part of summary.json and of the report
    for_terminal              picks from the summary what `sutura study` prints

An analysis changes nothing that it is given. What later ones need, its finding passes on as values.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, TypeVar

from sutura.errors import InputError, unknown
from sutura.io.toml import Schema
from sutura.outputs import Output
from sutura.report.document import ReportTable, Section
from sutura.study.spec.field_types import Names
from sutura.study.spec.plan import Plan
from sutura.study.study_runs import StudyRuns
from sutura.study.training.learning import LearningStep
from sutura.study.training.trained import Trained
from sutura.surrogates.model import Surrogate

T = TypeVar("T")
Summary = Mapping[str, Any]


@dataclass(frozen=True)
class Evidence:
    """What every analysis has at hand.

    Attributes:
        runs: The study's runs. Their `check` makes further runs of the full model.
        trained: The surrogate with its fits, if the study has one.
        history: The steps of active learning, if it had a target.
    """

    runs: StudyRuns
    trained: Trained | None = None
    history: Sequence[LearningStep] = ()

    @property
    def plan(self) -> Plan:
        return self.runs.plan

    @property
    def outputs(self) -> Mapping[str, Output]:
        """The declaration of each of the model's outputs."""
        return self.runs.outputs

    @property
    def surrogate(self) -> Surrogate:
        """It predicts every output that an analysis named in `outputs_needed`."""
        assert self.trained, "An analysis that uses the surrogate must say so in outputs_needed."
        return self.trained.surrogate


@dataclass(frozen=True)
class Earlier:
    """The values that earlier findings passed on. They are looked up by their class."""

    values: Sequence[object] = ()

    def every(self, kind: type[T]) -> list[T]:
        return [value for value in self.values if isinstance(value, kind)]

    def latest(self, kind: type[T]) -> T | None:
        """None if the analysis that gives one was not asked for, or failed."""
        found = self.every(kind)
        return found[-1] if found else None


class Finding(ABC):
    """What an analysis found."""

    @abstractmethod
    def summary(self) -> Summary:
        """Its keys of `summary.json`. NumPy's numbers and arrays may stand in them."""

    @abstractmethod
    def sections(self) -> list[Section]:
        """Its part of the report."""

    def withheld(self) -> Sequence[str]:
        """Why each figure that it leaves out could not be supported. Any makes the study fail."""
        return ()

    def passes_on(self) -> Sequence[object]:
        """Values for later analyses, such as those in `handover.py`."""
        return ()

    def files(self) -> Mapping[str, str]:
        """The text of any further files for the study folder, by name."""
        return {}


class Analysis(Schema):
    """An analysis. Its fields are the keys of its section in a study file.

    Attributes:
        name: What `errors` in the summary calls it, if it fails.
        section: Its heading in a study file. One that has none is tried in every study.
        samples_inputs: It asks the surrogate about inputs drawn from their distribution.
        stands_alone: It uses no earlier finding, so it can run first. Its figures are then drawn
            on another core while the slower analyses run.
        writes: The names of its finding's `files`, so that stale ones are cleared.
        terminal_rank: A lower one is printed earlier.
    """

    name: ClassVar[str]
    section: ClassVar[str | None] = None
    samples_inputs: ClassVar[bool] = False
    stands_alone: ClassVar[bool] = False
    writes: ClassVar[tuple[str, ...]] = ()
    terminal_rank: ClassVar[int] = 50

    def for_plan(self, plan: Plan) -> "Analysis":
        """These settings, with any that the study's model adds."""
        return self

    def check(self, plan: Plan) -> None:
        """Raise `InputError` if the settings do not suit the study's inputs."""

    def outputs_needed(self, outputs: Mapping[str, Output]) -> list[str]:
        """Which of the model's outputs it studies. Each gets a surrogate."""
        return []

    def check_outputs(self, outputs: Mapping[str, Output]) -> None:
        """Raise `InputError` if the outputs that it needs are of the wrong kind.

        A user's function declares no outputs, so for one this waits for the first run.
        """

    def needs_surrogate(self, plan: Plan) -> bool:
        """By default, any analysis that the study file asks for does."""
        return self.section is not None

    @abstractmethod
    def run(self, evidence: Evidence, earlier: Earlier) -> Finding | None:
        """Returns None if there is nothing to say.

        If it raises an error, the report gives the reason and the rest go on.
        """

    def left_out(self, evidence: Evidence) -> list[str]:
        """The outputs that the user may have expected it to study, and that it did not."""
        return []

    @classmethod
    def for_terminal(cls, summary: Summary) -> list[str | ReportTable]:
        """What to print of a whole study's summary, which may lack this analysis's keys."""
        return []


class OutputAnalysis(Analysis):
    """An analysis of some `outputs`: by default, of all that are single numbers, if any are."""

    outputs: Names | None = None

    def outputs_needed(self, outputs: Mapping[str, Output]) -> list[str]:
        scalars = [name for name, output in outputs.items() if output.kind == "scalar"]
        return self.outputs or scalars or list(outputs)

    def left_out(self, evidence: Evidence) -> list[str]:
        """The arrays of a function. A model that declares its outputs has too many to list."""
        if self.outputs:
            return []
        studied = self.outputs_needed(evidence.outputs)
        expected = (
            evidence.outputs.keys()
            - set(evidence.plan.model.outputs)
            - evidence.runs.abscissae.keys()
        )
        return [name for name in evidence.outputs if name in expected and name not in studied]


def require_inputs(plan: Plan, names: Sequence[str]) -> None:
    """Refuse a name that is not among the study's varied inputs."""
    for name in names:
        if name not in plan.inputs:
            message = str(unknown("input", name, plan.inputs))
            if name in plan.model.parameters:
                message += " It must be varied in [inputs]."
            raise InputError(message)
