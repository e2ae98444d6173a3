"""The second step in reading a table: finding its header, and what each heading means.

The caller says which names it is looking for. Every row near the top, under every separator or in
every sheet, is a candidate for the header, and the one that holds most of those names wins.
"""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import NamedTuple

from sutura.errors import InputError
from sutura.io.asides import units_in
from sutura.io.rows import Row, rows_by_source
from sutura.io.workbooks import is_workbook
from sutura.units import NUMBER, is_unit

_ROWS_SEARCHED = 50  # The header must be within this many filled rows of the top.
_ROWS_SAMPLED = 2 * _ROWS_SEARCHED  # So that even the last of those has rows to be judged by.

_UNIT_IN_BRACKETS = re.compile(r"(?P<name>.*?)[\s/]*(?P<unit>\[.*\]|\(.*\))")
_UNIT_AFTER_NAME = re.compile(r"(?P<name>.+?)(?:\s*[/,]\s*|\s+in\s+)(?P<unit>.+)")


class Heading(NamedTuple):
    """A column's name, and its unit if the heading gives one."""

    name: str
    unit: str = ""


@dataclass(frozen=True)
class Header:
    """A row that may be the header.

    Attributes:
        source: The separator, or the title of the sheet.
        below: Every later row from that source, yet to be read.
        fit: The number of names in it, then what decides between equals. The greatest wins.
            With names, that is: no later row is wider; one is all numbers; it is near the top.
            Without, it is the length and then the width of its block of numbers.
        above: The cells of the filled row before it.
    """

    source: str
    cells: tuple[str, ...]
    below: Iterator[Row]
    fit: tuple[int, ...]
    above: tuple[str, ...] = ()


def find_header(path: Path, names: Collection[str], any_header: bool) -> Header:
    """The header of the table in a file. The arguments are `read_table`'s."""
    candidates = list(_candidates(path, names, any_header))
    if not candidates:
        wanted = f"names any of {', '.join(names)}" if names else "is all numbers"
        raise InputError(f"no row near the top {wanted}.")
    best = max(candidates, key=lambda candidate: candidate.fit)

    rivals = {other.source for other in candidates if other.fit[0] == best.fit[0]}
    if is_workbook(path) and len(rivals) > 1:
        raise InputError(f"the sheets {', '.join(sorted(rivals))} all fit. Keep just one.")
    return best


def headings_of(cells: Sequence[str], names: Collection[str]) -> list[Heading]:
    """What each cell stands for: one of the names, in any letter case, or else itself."""
    by_spelling = {_loose_spelling(name): name for name in names} | {name: name for name in names}

    def name_of(text: str) -> str | None:
        return by_spelling.get(text) or by_spelling.get(_loose_spelling(text))

    def heading_of(cell: str) -> Heading:
        cell = cell.lstrip("#%' ") or cell  # The marks of a comment, and of a spreadsheet's text
        # The whole cell comes first, since a name may have brackets of its own.
        for text, unit in (Heading(cell), *names_and_units(cell, name_of)):
            name = name_of(text)
            # Of two cells that could be one name, such as d and D, the one spelt as asked is meant.
            if name and (name == cell or name not in cells):
                return Heading(name, unit)
        return Heading(cell)

    return [heading_of(cell) for cell in cells]


def names_and_units(heading: str, is_name: Callable[[str], object] = bool) -> Iterator[Heading]:
    """The ways to read "mu (kPa)", "mu [kPa]", "mu / kPa", "mu, kPa" or "mu in kPa".

    Args:
        is_name: Asked first, since the list of units takes half a second to load.
    """
    if match := _UNIT_IN_BRACKETS.fullmatch(heading):
        yield Heading(match["name"], match["unit"][1:-1].strip(" -–"))  # "k2 [-]" has no unit.
    match = _UNIT_AFTER_NAME.fullmatch(heading)
    if match and is_name(match["name"]) and "," not in match["unit"] and is_unit(match["unit"]):
        yield Heading(match["name"], match["unit"])


def _loose_spelling(name: str) -> str:
    """The same for "Fibre Angle", "fibre-angle" and "fibre_angle"."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def _candidates(path: Path, names: Collection[str], any_header: bool) -> Iterator[Header]:
    """Every row that may be the header. Those of one source share its rows, so read on in one."""
    for source, rest in rows_by_source(path):
        top = list(islice(rest, _ROWS_SAMPLED))
        filled = [[cell for cell in cells if cell] for _, cells in top]
        of_numbers = [all(map(NUMBER.fullmatch, cells)) for cells in filled]

        for index, (_, cells) in enumerate(top[:_ROWS_SEARCHED]):
            if source == " ":
                cells = _without_comment_mark(filled[index], filled[index + 1 :])
            found = {heading.name for heading in headings_of(cells, names)} & set(names)
            if found:
                below = slice(index + 1, None)
                wide_enough = all(len(later) <= len(cells) for later in filled[below])
                fit = (len(found), wide_enough, any(of_numbers[below]), -index)
                above = top[index - 1][1] if index else ()
                yield Header(source, cells, chain(top[below], rest), fit, above)

        if any_header and any(of_numbers):
            first = of_numbers.index(True)
            start, cells = _header_over(top, first)
            size = (len(top) - first, len(filled[first]))
            yield Header(source, cells, chain(top[start:], rest), fit=(0, *size))


def _header_over(top: list[Row], first: int) -> tuple[int, tuple[str, ...]]:
    """For the first row of numbers: the index of the row under its header, and that header.

    The header is the row before, or the one over a row of units. Failing those, it is made up.
    """
    rows = [cells for _, cells in top[: first + 1]]

    def is_as_wide(index: int) -> bool:
        return index >= 0 and sum(map(bool, rows[index])) == sum(map(bool, rows[first]))

    if is_as_wide(first - 2) and units_in(rows[first - 1], rows[first]):
        return first - 1, rows[first - 2]
    if is_as_wide(first - 1):
        return first, rows[first - 1]
    made_up = [f"column {n}" if cell else "" for n, cell in enumerate(rows[first], start=1)]
    return first, tuple(made_up)


def _without_comment_mark(cells: list[str], below: list[list[str]]) -> tuple[str, ...]:
    """NumPy and gnuplot write "# x y" over two columns. Over three, "#" is a heading itself."""
    if cells[0] in ("#", "%") and below and len(below[-1]) < len(cells):
        return tuple(cells[1:])
    return tuple(cells)
