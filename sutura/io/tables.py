"""The one reader of users' tables.

1. `rows` splits the file into rows of text, under each separator or in each sheet (`workbooks`).
2. `headers` finds the header among them.
3. `asides` and `summary_rows` leave out what is not data.
4. The rest becomes a `Table` of text (`columns`). The caller asks it for a column, with the
   parameter or the unit that it wants, and only then are the cells read as `numbers`.
"""

import logging
import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np

from sutura.errors import InputError, located
from sutura.io import asides
from sutura.io.columns import Table
from sutura.io.files import require_file
from sutura.io.headers import Header, Heading, find_header, headings_of
from sutura.io.numbers import decimal_marks, standard_number
from sutura.io.rows import Row
from sutura.io.summary_rows import Suspects
from sutura.io.workbooks import is_workbook
from sutura.units import split_quantity

MAX_ROWS = 1_000_000

_ROOM_FOR_ASIDES = 100_000  # Rows
_GUARDED_TEXT = re.compile(r"^'(?=\s*[-+=@])")


def read_table(path: Path, names: Collection[str], any_header: bool = False) -> Table:
    """Read CSV, any other delimited text, or an Excel workbook.

    Args:
        names: The columns to look for. The header is the row that holds most of them.
        any_header: If no row holds any, take the first block of numbers, with whatever heads it.
    """
    require_file(path, most_megabytes=500)
    with located(path):
        header = find_header(path, names, any_header)
        headings, rows, notes = _headings_and_rows(header, names)
        table = _table_of(path, header, headings, rows, names)
    table = replace(table, notes=[*notes, *table.notes])
    for note in table.notes:
        logging.getLogger("sutura").warning("%s: %s", path, note)
    return table


def _headings_and_rows(
    header: Header, names: Collection[str]
) -> tuple[list[Heading], list[Row], list[str]]:
    """The headings with their units, the rows under them that are not comments, and any notes."""
    headings = headings_of(header.cells, names)
    rows = list(islice(header.below, MAX_ROWS + _ROOM_FOR_ASIDES))
    data = next((cells for _, cells in islice(rows, 1, None) if asides.holds_numbers(cells)), None)
    units = asides.units_in(rows[0][1], data) if data else None
    head = [header.cells]
    notes = []
    if units:
        head.append(rows.pop(0)[1])
    elif units := asides.units_over(header.cells, header.above):
        notes.append("The row above the header is taken for its units.")
    for column, (heading, unit) in enumerate(zip(headings, units or (), strict=False)):
        headings[column] = Heading(heading.name, heading.unit or unit)

    rows, commented_out = asides.without_comments(rows, head)
    notes += [f"Row {number} is commented out, so it is left out." for number in commented_out]
    return headings, rows, notes


def _table_of(
    path: Path, header: Header, headings: list[Heading], body: list[Row], names: Collection[str]
) -> Table:
    column_of = _column_numbers(headings, names)
    wanted = {name: column for name, column in column_of.items() if name in names} or column_of
    rows = asides.without_footnotes(body, list(wanted.values()))
    notes = [f"Row {number} is taken for a note, and left out." for number, _ in body[len(rows) :]]
    if not 0 < len(rows) <= MAX_ROWS:
        raise InputError(f"a table needs from 1 to {MAX_ROWS:,} rows under its header.")

    width = len(headings)
    rows = [
        row if len(row[1]) == width else asides.cut_to_width(row, width, header.source)
        for row in rows
    ]
    cells = [_unguarded([row[column] for _, row in rows]) for column in range(width)]
    columns = {name: cells[column] for name, column in column_of.items()}
    units = {name: headings[column].unit for name, column in column_of.items()}

    # The numbers of a workbook arrive in Python's style, so say nothing of those typed as text.
    marks = set() if is_workbook(path) else decimal_marks(columns.values())
    if header.source == ";" and not marks:
        marks = {".", ","}  # Here, "1.234" is as likely a thousand as it is about one.
    table = Table(path, columns, units, [number for number, _ in rows], marks, notes)

    # A summary's label may also stand left of the first heading. Further right, it is a note.
    return _without_summaries(table, wanted, margin=cells[: min(column_of.values())])


def _column_numbers(headings: list[Heading], names: Collection[str]) -> dict[str, int]:
    """Of each column that has a heading. A heading that repeats gets its column's number."""
    column_of: dict[str, int] = {}
    for column, (name, _) in enumerate(headings):
        if name in column_of:
            if name in names:
                raise InputError(f"two columns are headed '{name}'.")
            name = f"{name} (column {column + 1})"
        if name:
            column_of[name] = column
    return column_of


def _unguarded(cells: list[str]) -> list[str]:
    """Without the apostrophe that `spreadsheets` puts before text that looks like a formula."""
    if "'" not in "".join(cells):
        return cells
    return [_GUARDED_TEXT.sub("", cell) for cell in cells]


def _without_summaries(table: Table, wanted: Collection[str], margin: list[list[str]]) -> Table:
    def may_hold_labels(name: str) -> bool:
        """In a wanted column of words, "mean" is one of the choices."""
        return name not in wanted or split_quantity(table.columns[name][0]) is not None

    labelling = [*margin, *(table.columns[name] for name in filter(may_hold_labels, table.columns))]
    suspects = Suspects.among(table.rows, labelling)
    if not suspects:
        return table
    numbers = [[_leading_number(cell, table.marks) for cell in table.columns[n]] for n in wanted]
    found = suspects.summaries(np.transpose(numbers))
    if not found:
        return table

    kept = np.delete(np.arange(len(table.rows)), found)
    notes = [f"Row {table.rows[index]} sums up the others, so it is left out." for index in found]
    return replace(
        table,
        columns={name: [cells[index] for index in kept] for name, cells in table.columns.items()},
        rows=[table.rows[index] for index in kept],
        notes=[*notes, *table.notes],
    )


def _leading_number(cell: str, marks: Collection[str]) -> float:
    with suppress(InputError):
        if quantity := split_quantity(standard_number(cell, marks)):
            number, _ = quantity
            return number
    return np.nan
