"""The runs that a study has made, and the means to make more."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from sutura.arrays import Array, Columns
from sutura.model import Result
from sutura.outputs import Domain, Output
from sutura.parameters import Values
from sutura.study.runs.ledger import DesignEntry, Ledger, Run
from sutura.study.runs.runner import Runner
from sutura.study.spec.inputs import is_categorical
from sutura.study.spec.plan import Plan, PlannedRun, Role
from sutura.uq.designs import hypercube_is_fair


@dataclass(frozen=True)
class StudyRuns:
    """A study's runs so far. Adding to them makes a new value.

    Attributes:
        planned: Every run that the study has asked for, in order. A table may ask for one twice.
        finished: Each of those by its key, done or failed.
        on_show: The ledger lists the design before its runs are made, so that an interrupted study
            opens with those that it has. Not so while the folder shows an earlier study's results.
    """

    plan: Plan
    runner: Runner
    planned: Sequence[PlannedRun]
    finished: Mapping[str, Run]
    on_show: bool = True

    @classmethod
    def make(cls, plan: Plan, runner: Runner, on_show: bool = True) -> Self:
        """Make the plan's runs, or find them in the ledger."""
        runner.record({run.key: run.task for run in plan.runs}, plan.imported)
        no_runs = cls(plan, runner, planned=[], finished={}, on_show=on_show)
        return no_runs._with(plan.runs, "Solving")

    def adding(self, rows: Iterable[Values], role: Role, title: str) -> Self:
        """The same runs, and one more with each row's inputs."""
        return self._with([self.plan.run_at(row, role) for row in rows], title)

    def _with(self, batch: Sequence[PlannedRun], title: str) -> Self:
        asked = replace(self, planned=[*self.planned, *batch])
        if self.on_show:
            asked.record_design()
        made = self.runner.run({run.key: run.task for run in batch}, title)
        return replace(asked, finished={**self.finished, **made})

    @property
    def design(self) -> list[DesignEntry]:
        return [DesignEntry(run.key, run.role, run.labels) for run in self.planned]

    def record_design(self) -> None:
        """Make this the study that the folder opens as."""
        self.ledger.set_study(self.plan.description, self.design)

    def check(self, rows: Iterable[Values], title: str) -> list[Run]:
        """A run of the full model for each row, to test a finding. They are never trained on."""
        checks = [self.plan.run_at(row, "check") for row in rows]
        made = self.runner.run({run.key: run.task for run in checks}, title)
        return [made[run.key] for run in checks]

    def sample(self) -> list[Run]:
        """The runs, failed ones too, that were drawn from the inputs' distribution."""
        if self.plan.spec.data:
            return []
        method = self.plan.spec.sampling.method
        is_fair = hypercube_is_fair(len(self.plan.inputs), len(self.with_role("design")))
        is_drawn = method == "sobol" or (method == "lhs" and is_fair)
        return self.with_role("design", "validation") if is_drawn else self.with_role("validation")

    @property
    def ledger(self) -> Ledger:
        return self.runner.ledger

    @property
    def any_done(self) -> bool:
        return any(run.done for run in self.finished.values())

    @cached_property
    def outputs(self) -> Mapping[str, Output]:
        """The declarations, from a run that succeeded: a function has none before it is run."""
        stored = self.ledger.declarations(self._first_done)
        # How to learn or describe an output is no part of a run, so the model's present words hold.
        outputs = {name: self.plan.model.outputs.get(name, stored[name]) for name in stored}
        for name, over in self._abscissa_of.items():
            outputs[name] = replace(outputs[name], over=over, over_label=over)
        return outputs

    @cached_property
    def abscissae(self) -> dict[str, Array]:
        """A function's outputs that, like a time, rise steadily and are the same in every run."""
        runs = self.done("design", "learning", "validation")
        found = {}
        for name, values in self._undeclared_arrays.items():
            if len(values) > 2 and (np.diff(values) > 0).all():
                others = self.ledger.outputs(runs, name)
                if all(np.array_equal(other.get(name, ()), values) for other in others):
                    found[name] = values
        return found

    @property
    def _abscissa_of(self) -> dict[str, str]:
        """For each other array of a function, the one abscissa of its length, if there is one."""
        chosen = {}
        for name, values in self._undeclared_arrays.items():
            fitting = [over for over, x in self.abscissae.items() if len(x) == len(values)]
            if len(fitting) == 1 and name not in self.abscissae:
                chosen[name] = fitting[0]
        return chosen

    @cached_property
    def _undeclared_arrays(self) -> dict[str, Array]:
        if self.plan.model.outputs:
            return {}
        (values,) = self.ledger.outputs([self._first_done])
        return {name: value for name, value in values.items() if np.ndim(value) == 1}

    @property
    def _first_done(self) -> Run:
        runs = (self.finished[run.key] for run in self.planned)
        return next(run for run in runs if run.done)

    def domain(self, run: Run) -> Domain:
        """The mesh and the abscissae of a run that succeeded."""
        return {**self.ledger.domain(run), **self.abscissae}

    def with_role(self, *roles: Role) -> list[Run]:
        """The runs with any of these roles, as they were asked for, failed ones too."""
        return [self.finished[run.key] for run in self.planned if run.role in roles]

    def done(self, *roles: Role) -> list[Run]:
        """The distinct runs with any of these roles that succeeded."""
        distinct = {run.key: run for run in self.with_role(*roles)}
        return [run for run in distinct.values() if run.done]

    def result(self, run: Run) -> Result:
        """A run that succeeded, with its arrays."""
        result = self.ledger.result(run, self.plan.model)
        if not self.abscissae:
            return result
        outputs = {name: self.outputs.get(name, each) for name, each in result.outputs.items()}
        solution = replace(result.solution, domain=self.domain(run))
        return replace(result, outputs=outputs, solution=solution)

    def inputs_of(self, runs: Sequence[Run]) -> Columns:
        """For each of the study's inputs, its value in each of these runs."""
        columns = {}
        for name, distribution in self.plan.inputs.items():
            dtype = object if is_categorical(distribution) else float
            values = (run.parameters[name] for run in runs)
            columns[name] = np.fromiter(values, dtype, count=len(runs))
        return columns
