"""`sutura models` and `sutura example`."""

import inspect
import sys
import tomllib
from pathlib import Path

from sutura.catalogue import examples, installed, load_model
from sutura.cli.printing import print_table
from sutura.errors import InputError, unknown
from sutura.io.files import files_named_in
from sutura.model import Model
from sutura.outputs import Output
from sutura.parameters import Parameter


def list_models() -> None:
    """Print each installed model's name, and what it simulates."""
    rows = [[name, summary_of(point.load())] for name, point in sorted(installed().items())]
    print_table(["Model", "What it simulates"], rows)


def describe_model(name: str) -> None:
    """Print a model's parameters, outputs and caveats."""
    model = load_model(name)
    print(f"{name}: {summary_of(model)}")
    for header, rows in model_tables(model):
        print()
        print_table(header, rows)
    for caveat in model.caveats:
        print(f"\n{caveat}")


def model_tables(model: Model) -> list[tuple[list[str], list[list[str]]]]:
    """The header and the rows of a table of parameters, and of one of any declared outputs."""
    parameters = [_parameter_row(parameter) for parameter in model.parameters.values()]
    tables = [(["Parameter", "Default", "Unit", "Allowed", "Meaning"], parameters)]
    if model.outputs:
        outputs = [_output_row(output) for output in model.outputs.values()]
        tables.append((["Output", "Kind", "Unit", "Meaning"], outputs))
    return tables


def list_examples() -> None:
    """Print each shipped study's name, and the comment at its top."""
    rows = []
    for name, path in examples().items():
        comment, _, _ = path.read_text(encoding="utf-8").partition("\n\n")
        rows.append([name, " ".join(line.lstrip("# ") for line in comment.splitlines())])
    print_table(["Example", "What it asks"], rows)


def print_example(name: str) -> None:
    """Print a shipped study as bytes, so that a copy is UTF-8 whatever the terminal's encoding."""
    paths = examples()
    if name not in paths:
        raise unknown("example", name, paths)
    sys.stdout.buffer.write(paths[name].read_bytes())


def copy_example(name: str, folder: Path) -> None:
    """Copy a shipped study, and any of its own files that it names. Nothing is replaced."""
    paths = examples()
    if name not in paths:
        raise unknown("example", name, paths)
    study = paths[name]
    program = tomllib.loads(study.read_text("utf-8")).get("program", {})
    reader, _, _ = program.get("outputs", "").partition(":")
    files = [study, *files_named_in([program, reader], study.parent)]
    copies = {file: folder / file.relative_to(study.parent) for file in files}
    for copy in copies.values():
        if copy.exists():
            raise InputError(f"{copy} exists. Choose another folder.")
    for file, copy in copies.items():
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(file.read_bytes())
    print(f"sutura study {copies[study]}")


def summary_of(model: object) -> str:
    """The first line of the docstring of a model, or of its class."""
    first_line, _, _ = (inspect.getdoc(model) or "").partition("\n")
    return first_line


def _output_row(output: Output) -> list[str]:
    return [output.name, output.kind, output.unit, output.meaning]


def _parameter_row(parameter: Parameter) -> list[str]:
    default = _default(parameter)
    return [parameter.name, default, parameter.unit, parameter.allowed, _meaning(parameter)]


def _default(parameter: Parameter) -> str:
    default = parameter.default
    if default is None:
        return "required" if parameter.required else "none"
    text = f"{default:.8g}" if isinstance(default, float) else str(default)
    return f"{text} (assumed)" if parameter.assumed else text


def _meaning(parameter: Parameter) -> str:
    parts = [parameter.meaning]
    if parameter.period:
        parts.append(f"period {parameter.period:g}")
    if parameter.only_for:
        _, *options = parameter.only_for
        parts.append(f"for {' or '.join(options)}")
    return "; ".join(parts)
