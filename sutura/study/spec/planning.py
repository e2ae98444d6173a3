"""From what a study file says to its plan. Whatever is wrong with the runs is refused here."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from sutura.errors import InputError, located
from sutura.io.files import files_named_in
from sutura.model import Model
from sutura.parameters import Values
from sutura.random_fields import scores_in
from sutura.study.runs.tasks import Task
from sutura.study.spec import design, tables
from sutura.study.spec.data import External, import_runs
from sutura.study.spec.inputs import implied_parameter, in_model_units, joint_distribution
from sutura.study.spec.plan import Plan, PlannedRun, Role
from sutura.study.spec.schema import Data, Input, StudySpec


def make_plan(name: str, spec: StudySpec, folder: Path, design_only: bool = False) -> Plan:
    """Load the model, and choose and check the runs.

    Args:
        name: Of the study file, for messages.
        folder: What the file's paths are relative to.
        design_only: The runs are for another solver, so no model or data need exist.
    """
    with located(name):
        with located("[sampling]"):
            design.check_sampling(spec.sampling)
        if spec.data and (spec.source or spec.parameters):
            raise InputError("[data] takes the place of model and [parameters].")
        if design_only and not spec.source:
            parameters = [implied_parameter(*named) for named in spec.inputs.items()]
            return _plan_to_solve(name, spec, folder, External(name, parameters))
        if spec.data:
            return _plan_to_import(name, spec, folder, spec.data)
        return _plan_to_solve(name, spec, folder, spec.load_model(folder))


def _plan_to_solve(name: str, spec: StudySpec, folder: Path, model: Model) -> Plan:
    for varied in spec.inputs:
        if varied in spec.parameters:
            raise InputError(f"{varied} is both fixed in [parameters] and varied in [inputs].")
    _declare_inputs(model, spec.inputs)
    sampling = spec.sampling
    own = _own_uncertainty(spec, model)
    is_drawn = sampling.method not in ("grid", "table")
    entries = spec.inputs | own | _scores_of_fields(spec, model) if is_drawn else spec.inputs
    inputs = in_model_units(entries, model)

    table = None
    if sampling.table:
        table = tables.read_design(spec, model, folder / sampling.table)
        inputs = tables.implied_inputs(table.rows, inputs, model)
        _declare_inputs(model, inputs)
    plan = _plan_without_runs(name, spec, folder, model, inputs)

    with located("[sampling]"):
        rows = table.rows if table else design.draw_design(sampling, model, plan.declared)
        design.refuse_many(len(rows) + sampling.validation)
    _refuse_idle(plan, rows)
    _refuse_missing_derivatives(plan)

    runs = [
        plan.run_at(row, "design", table.labels[index] if table else None)
        for index, row in enumerate(rows)
    ]
    if all(run.obstacle for run in runs):
        raise InputError(f"no run can be made. In the first, {runs[0].obstacle}")
    for row in design.draw_validation(sampling, plan.inputs):
        runs.append(plan.run_at(row, "validation"))
    with located("[sampling.cheap]"):
        runs += _cheap_runs(plan, rows)
    notes = [_note_on_own(list(own), are_varied=own.keys() <= set(inputs))] if own else []
    return replace(plan, runs=runs, notes=[*notes, *(table.notes if table else ())])


def _scores_of_fields(spec: StudySpec, model: Model) -> dict[str, Input]:
    """Those of any random field, but for the ones that the study fixes or varies itself."""
    scores = [score for names in scores_in(model.fixed).values() for score in names]
    if scores and spec.sampling.method == "grid":
        raise InputError("[sampling]: a random field has too many inputs for a grid.")
    standard = Input.of({"normal": {"mean": 0, "sd": 1}})
    return {name: standard for name in scores if name not in (*spec.parameters, *spec.inputs)}


def _cheap_runs(plan: Plan, rows: list[Values]) -> list[PlannedRun]:
    """A cheap twin of each of the design's runs, which shows the difference exactly, and more."""
    sampling = plan.spec.sampling
    if sampling.cheap is None:
        return []
    level = sampling.cheap.parameters
    for name in level:
        if name in plan.inputs:
            raise InputError(f"{name} is varied in [inputs], so it cannot also choose the level.")
    if sampling.cheap.runs <= len(rows):
        raise InputError(f"it needs more runs than the design's {len(rows)}.")
    rows = [*rows, *design.draw_cheap(sampling, plan.inputs, sampling.cheap.runs - len(rows))]
    runs = [plan.run_at(row | level, "cheap") for row in rows]
    if runs[0].key == plan.run_at(rows[0], "cheap").key:
        raise InputError("its parameters are those of the design, so its runs are no cheaper.")
    taken = {name: [value] for name, value in runs[0].values.items()} | tables.by_name(rows)
    plan.model.refuse_idle(level, taken)
    return runs


def _own_uncertainty(spec: StudySpec, model: Model) -> dict[str, Input]:
    """The model's own error, if the study gives probabilities or advice, and says nothing of it."""
    if not (spec.has_section("propagation") or spec.has_section("optimise")):
        return {}
    own = model.own_uncertainty(model.fixed | dict.fromkeys(spec.inputs))
    unsaid = [name for name in own if name not in (*spec.parameters, *spec.inputs)]
    return {name: Input.of(own[name]) for name in unsaid}


def _note_on_own(names: list[str], are_varied: bool) -> str:
    listed = ", ".join(names)
    if not are_varied:
        return (
            f"The figures leave out the model's own uncertainty. To include it, vary {listed} too."
        )
    start = "The figures include the model's own uncertainty, as the"
    if len(names) == 1:
        return f"{start} input {listed}. To leave it out, fix {listed} in [parameters]."
    return f"{start} inputs {listed}. To leave one out, fix it in [parameters]."


def _plan_to_import(name: str, spec: StudySpec, folder: Path, data: Data) -> Plan:
    sampling = spec.sampling
    if sampling.target_error or sampling.derivatives or sampling.method == "unscented":
        raise InputError("[data] cannot go with target_error, derivatives or the method unscented.")
    imported = import_runs(data, folder)
    complete = [run.values for run in imported.runs if not run.outcome.failed]
    if not complete:
        reason = imported.runs[0].outcome.reason
        raise InputError(f"[data]: no row is complete; in the first, {reason}")

    model = imported.model
    inputs = tables.implied_inputs(complete, in_model_units(spec.inputs, model), model)
    constants = _constants(complete, inputs)
    model.fixed |= constants
    varied = {key: entry for key, entry in inputs.items() if key not in constants}
    if not varied:
        raise InputError("[data]: no input varies from row to row.")

    first_held_out = len(imported.runs) - sampling.validation
    runs = []
    for index, run in enumerate(imported.runs):
        role: Role = "design" if index < first_held_out else "validation"
        runs.append(PlannedRun(run.key, Task(run.values), role, {"row": str(run.row)}))
    assumed = [key for key in varied if key not in spec.inputs]
    plan = _plan_without_runs(name, spec, folder, model, varied)
    return replace(
        plan,
        runs=runs,
        imported={run.key: run.outcome for run in imported.runs},
        notes=[*imported.notes, *_import_notes(imported.repeats, constants, assumed)],
        reads=[*plan.reads, *imported.files],
    )


def _plan_without_runs(
    name: str, spec: StudySpec, folder: Path, model: Model, inputs: Mapping[str, Input]
) -> Plan:
    samples = [entry.samples for entry in spec.inputs.values() if entry.samples]
    spec = spec.model_copy(update={"parameters": model.fixed, "inputs": inputs})
    declared = joint_distribution(spec)
    files = files_named_in([samples, spec.model_dump(), list(model.files)], folder)
    return Plan(name, spec, folder, model, declared, declared.within(model), files)


def _declare_inputs(model: Model, inputs: Mapping[str, Input]) -> None:
    """Give the model every parameter that any of the runs has, such as a pattern's sizes."""
    if model.takes_any:
        model.extend(dict.fromkeys(inputs))
    for name, entry in inputs.items():
        for value in entry.values or ():
            model.extend({name: value})


def _refuse_idle(plan: Plan, rows: list[Values]) -> None:
    """Refuse a parameter that would do nothing in any of the runs."""
    model = plan.model
    held = {name: [value] for name, value in model.complete(rows[0]).items()}
    taken = held | tables.by_name(rows)
    model.refuse_idle([*model.fixed, *plan.inputs], taken)


def _refuse_missing_derivatives(plan: Plan) -> None:
    if plan.spec.sampling.derivatives:
        for name in plan.inputs:
            if name not in plan.model.differentiable:
                raise InputError(f"[sampling]: {plan.model.name} offers no derivatives by {name}.")


def _constants(rows: list[Values], inputs: Mapping[str, Input]) -> Values:
    """The inputs that have one value in every row, and no other in `[inputs]`."""
    return {
        name: column[0]
        for name, column in tables.by_name(rows).items()
        if len(set(column)) == 1 and inputs[name].values == [column[0]]
    }


def _import_notes(repeats: int, constants: Values, assumed: list[str]) -> list[str]:
    notes = []
    if repeats:
        notes.append(f"Rows that repeat an earlier row exactly count once: {repeats} left out.")
    for name, value in constants.items():
        notes.append(f"{name} is {value} in every row, so it is held fixed.")
    if assumed:
        notes.append(
            f"Analyses take {', '.join(assumed)} as independent, and uniform over the values in "
            "the table. Give [inputs] to say otherwise."
        )
    return notes
