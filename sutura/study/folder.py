"""A study folder, as a user comes back to it. Nothing here needs a solver."""

from __future__ import annotations

import json
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from sutura.catalogue import load_original
from sutura.errors import InputError
from sutura.model import Model, Result, Solution
from sutura.study.data import External
from sutura.study.inputs import joint_distribution
from sutura.study.ledger import Ledger, Run
from sutura.study.schema import parse
from sutura.surrogates.model import Surrogate
from sutura.surrogates.storage import load_surrogate, restore_parameter
from sutura.uq.inputs import Inputs


def open_study(folder: str | PathLike[str]) -> Study:
    """Open a study folder, finished or not."""
    return Study(Path(folder))


class Study:
    """The runs, the surrogate and the findings of the study last run in a folder."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._ledger = Ledger(self.folder)
        self._description = self._ledger.description()
        if not self._description:
            raise InputError(f"no study has started in {folder}.")

    def __repr__(self) -> str:
        return f"<study of {self._description['model']} in {self.folder}>"

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`."""
        if not (self.folder / "summary.json").is_file():
            raise InputError(f"the study in {self.folder} is unfinished. Run it again to resume.")
        return json.loads((self.folder / "summary.json").read_bytes())

    @cached_property
    def surrogate(self) -> Surrogate:
        surrogate = load_surrogate(self.folder)
        surrogate.original = load_original(surrogate.name)
        return surrogate

    @cached_property
    def inputs(self) -> Inputs:
        """The distribution of the inputs, for the analyses in `sutura.uq`."""
        return joint_distribution(parse(self._description["study"])).within(self._recorded)

    @cached_property
    def runs(self) -> pd.DataFrame:
        """A row for each finished run, in which curves and fields are arrays."""
        return self.table(arrays=True)

    def table(self, arrays: bool = False) -> pd.DataFrame:
        """The content of `runs.csv`. Unlike `runs`, it holds no fields, so it is always small."""
        design = self._ledger.design()
        found = self._ledger.runs(key for key, _, _ in design)
        finished = [(i, found[key], *rest) for i, (key, *rest) in enumerate(design) if key in found]
        runs = [run for _, run, _, _ in finished]
        names = self._description["study"]["inputs"]
        inputs = _frame({name: run.parameters[name] for name in names} for run in runs)
        outputs = _frame(self._ledger.outputs(runs) if arrays else (run.scalars for run in runs))
        labels = _frame(labels for _, _, _, labels in finished)
        status = pd.DataFrame([(r.status, r.reason) for r in runs], columns=["status", "reason"])
        place = pd.DataFrame([(i, role) for i, _, role, _ in finished], columns=["run", "role"])
        # Where two columns would share a name, the later in this list gives way.
        taken: set[str] = set()
        for kind, part in dict(
            _=status, input=inputs, output=outputs, label=labels, study=place
        ).items():
            part.columns = _apart(part.columns, taken, kind)
            taken |= set(part.columns)
        return pd.concat([place, labels, inputs, outputs, status], axis=1)

    def result(self, run: int) -> Result:
        """One run, by its number in the `run` column, to plot or save."""
        design = self._ledger.design()
        key = design[run][0] if 0 <= run < len(design) else ""
        found = self._ledger.runs([key]).get(key)
        if found is None or found.status != "done":
            raise InputError(f"run {run} has no result: {found.reason if found else 'not made.'}")
        return recall(self._ledger, found, load_original(self._recorded.name) or self._recorded)

    @cached_property
    def _recorded(self) -> Model:
        parameters = [restore_parameter(entry) for entry in self._description["parameters"]]
        return External(self._description["model"], parameters)


def recall(ledger: Ledger, run: Run, model: Model) -> Result:
    outputs, domain = ledger.layout(run.layout)
    (values,) = ledger.outputs([run])
    return Result(model, run.parameters, outputs, Solution(values, domain), run.seconds)


def _frame(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return pd.DataFrame(list(rows))


def _apart(names: Iterable[str], taken: Collection[str], kind: str) -> list[str]:
    return [f"{name} ({kind})" if name in taken else name for name in names]
