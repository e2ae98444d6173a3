"""Text for the terminal."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from rich.console import Console
from rich.table import Table

from sutura.io.files import to_json
from sutura.model import Result
from sutura.parameters import with_unit

_PIPED_WIDTH = 1000  # Characters, so that lines stay whole for grep.
_MOST_LISTED = 12  # Of a larger array, only the range and the shape are printed.


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Print aligned columns without rules. On a terminal, all but the first may wrap."""
    table = Table(box=None, pad_edge=False)
    for index, heading in enumerate(header):
        table.add_column(heading, no_wrap=index == 0, overflow="fold")
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = _PIPED_WIDTH
    with console.capture() as captured:
        console.print(table)
    print("\n".join(line.rstrip() for line in captured.get().splitlines()))


def print_result(result: Result, as_json: bool, inputs: Iterable[str] = ()) -> None:
    """Print a run as JSON, or else as a title that names `inputs` over a table of its outputs."""
    if as_json:
        print(to_json(result.describe()))
        return

    print(_title(result, inputs))
    header = ["Output", "Value", "sd", "Unit"] if result.sd else ["Output", "Value", "Unit"]
    rows = []
    for name, output in result.outputs.items():
        row = [name, _brief(result[name], digits=5)]
        if result.sd:
            row.append(_brief(result.sd.get(name), digits=2))
        rows.append([*row, output.unit])
    print_table(header, rows)
    for remark in result.model.remarks(result):
        print(remark)


def _title(result: Result, inputs: Iterable[str]) -> str:
    """For example, "flap with theta = 30° (1.2 s)"."""
    settings = []
    for name in inputs:
        unit = result.model.parameter(name).unit
        settings.append(f"{name} = {with_unit(result.parameters[name], unit)}")
    title = result.model.name
    if settings:
        title += f" with {', '.join(settings)}"
    return f"{title} ({result.seconds:.2g} s)"


def _brief(value: Any, digits: int) -> str:
    """A number or an array, short enough for a cell of a table."""
    if value is None:
        return ""
    if np.size(value) <= _MOST_LISTED:
        return ", ".join(f"{number:.{digits}g}" for number in np.ravel(value))
    shape = " × ".join(f"{length:,}" for length in np.shape(value))
    return f"{np.min(value):.3g} to {np.max(value):.3g} ({shape} values)"
