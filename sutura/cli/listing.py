"""`sutura models` and `sutura example`."""

import inspect
import sys

from sutura.catalogue import examples, installed, load_model
from sutura.cli.printing import print_table
from sutura.errors import unknown
from sutura.model import Model
from sutura.parameters import Parameter


def list_models() -> None:
    rows = [[name, summary_of(point.load())] for name, point in sorted(installed().items())]
    print_table(["Model", "What it simulates"], rows)


def describe_model(name: str) -> None:
    model = load_model(name)
    print(f"{name}: {summary_of(model)}")
    for header, rows in model_tables(model):
        print()
        print_table(header, rows)
    for caveat in model.caveats:
        print(f"\n{caveat}")


def model_tables(model: Model) -> list[tuple[list[str], list[list[str]]]]:
    """The header and the rows of its parameters, and of its outputs if it declares any."""
    parameters = [
        [p.name, _default(p), p.unit, p.allowed, _meaning(p)] for p in model.parameters.values()
    ]
    outputs = [[o.name, o.kind, o.unit, o.meaning] for o in model.outputs.values()]
    tables = [(["Parameter", "Default", "Unit", "Allowed", "Meaning"], parameters)]
    return tables + [(["Output", "Kind", "Unit", "Meaning"], outputs)] * bool(outputs)


def list_examples() -> None:
    rows = [
        [name, path.read_text(encoding="utf-8").splitlines()[0].lstrip("# ")]
        for name, path in examples().items()
    ]
    print_table(["Example", "What it asks"], rows)


def print_example(name: str) -> None:
    if name not in examples():
        raise unknown("example", name, examples())
    sys.stdout.buffer.write(examples()[name].read_bytes())


def summary_of(model: object) -> str:
    return (inspect.getdoc(model) or "").partition("\n")[0]


def _default(parameter: Parameter) -> str:
    if parameter.default is None:
        return "required" if parameter.required else "none"
    default = parameter.default
    text = f"{default:.8g}" if isinstance(default, float) else str(default)
    return text + " (assumed)" * parameter.assumed


def _meaning(parameter: Parameter) -> str:
    notes = [f"period {parameter.period:g}"] if parameter.period else []
    if parameter.only_for:
        notes.append(f"for {' or '.join(parameter.only_for[1:])}")
    return "; ".join([parameter.meaning, *notes])
