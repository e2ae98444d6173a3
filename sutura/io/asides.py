"""The third step in reading a table: setting aside what stands under the header but is not data.

That is comments, rules of dashes, the header again on a new page, a row of units, and notes beside
or under the table. `summary_rows` finds the means and totals.
"""

import re
from collections.abc import Collection, Sequence

from sutura.errors import InputError
from sutura.io.rows import Row
from sutura.units import NUMBER, is_unit

_STARTS_OF_NUMBERS = frozenset("0123456789.+")
_RULE = re.compile(r"[-=+|: ]*(---|===)[-=+|: ]*")
_ERROR_CELL = re.compile(r"#(N/A|NV|\S+[!?])")
_NUMBERED_LABEL = re.compile(r"#\s*\d+")


def without_comments(
    rows: list[Row], head: Collection[Sequence[str]]
) -> tuple[list[Row], list[int]]:
    """The rows that are not comments, rules, or the table's head again on a new page.

    Args:
        head: The header, and any row of units.

    Returns:
        Those rows, and the numbers of the comments that look like data.
    """
    repeats = {"".join(cells) for cells in head}
    aside = set()
    marked = []
    for index, (number, cells) in enumerate(rows):
        if cells[0][:1] in _STARTS_OF_NUMBERS:
            continue
        text = "".join(cells)
        if text in repeats or _RULE.fullmatch(text):
            aside.add(number)
        elif cells[0].startswith("#"):
            marked.append((number, cells))
        if text in repeats and index > 0:  # A new page may have its title above the header.
            number_above, cells_above = rows[index - 1]
            if _is_title(cells_above, first_row=rows[0][1]):
                aside.add(number_above)
    if marked:
        remaining = (cells for number, cells in rows if number not in aside)
        unmarked = (cells for cells in remaining if not cells[0].startswith("#"))
        example = next(filter(holds_numbers, unmarked), None)
        aside |= {number for number, cells in marked if _is_comment(cells, example)}
    like_data = [number for number, cells in marked if number in aside and holds_numbers(cells[1:])]
    if aside:
        rows = [row for row in rows if row[0] not in aside]
    return rows, like_data


def _is_title(cells: Sequence[str], first_row: Sequence[str]) -> bool:
    """Whether a row starts with words where the table has numbers."""
    return cells[0][:1].isalpha() and bool(NUMBER.fullmatch(first_row[0]))


def _is_comment(cells: Sequence[str], unmarked: Sequence[str] | None) -> bool:
    """Whether a row that starts with # is a comment, given a row of data that does not, if any."""
    first, *others = cells
    if not holds_numbers(others):
        return True
    is_every_rows_label = unmarked is None
    if is_every_rows_label or _ERROR_CELL.fullmatch(first):
        return False
    # Among rows labelled "control", "# 3" is a label. Among "1" and "2", it is commented out.
    return not _NUMBERED_LABEL.fullmatch(first) or bool(unmarked and NUMBER.match(unmarked[0]))


def units_over(header: Sequence[str], above: Sequence[str]) -> list[str] | None:
    """Each column's unit, if the row above the header has a unit over each of several headings."""
    units = [cell.strip("()[] -–") for cell in above]
    given = [unit for unit in units if unit]
    are_over_headings = all(heading for unit, heading in zip(units, header, strict=False) if unit)
    if len(given) > 1 and are_over_headings and not holds_numbers(given):
        return units if all(map(is_unit, given)) else None
    return None


def units_in(cells: Sequence[str], data: Sequence[str]) -> list[str] | None:
    """Each column's unit, if the first row under the header is a row of units.

    It is if it has no number, and has a unit or brackets over a number in a row of `data`.
    """
    bare = [cell.strip(" #") for cell in cells]
    units = [cell[1:-1].strip() if cell.startswith(("(", "[")) else cell for cell in bare]
    over_numbers = [
        is_unit(unit) or unit != cell
        for unit, cell, below in zip(units, bare, data, strict=False)
        if NUMBER.match(below)
    ]
    if any(map(NUMBER.fullmatch, bare)) or not any(over_numbers):
        return None
    return [unit.strip("-–") for unit in units]


def without_footnotes(rows: list[Row], used: Sequence[int]) -> list[Row]:
    """The rows down to the last that has data in the `used` columns."""
    end = len(rows)
    while end > 1 and _is_footnote(rows[end - 1][1], used, rows[0][1]):
        end -= 1
    return rows[:end]


def _is_footnote(cells: Sequence[str], used: Sequence[int], first_row: Sequence[str]) -> bool:
    """Whether a row is empty in the used columns, or else is a remark that ends before them."""
    filled = [cells[column] for column in used if column < len(cells) and cells[column]]
    is_lone = len(used) > 1 and not any(cells[used[0] + 1 :])
    is_remark = is_lone and not holds_numbers(filled) and " " in "".join(filled)
    starts_with_words = " " in cells[0] and _is_title(cells, first_row)
    return not filled or is_remark or (starts_with_words and not any(cells[max(used) :]))


def cut_to_width(row: Row, width: int, source: str) -> Row:
    """A row with as many cells as the header, without any notes to the right of the table."""
    number, cells = row
    beyond = cells[width:]
    # A number right after the last column is the sign of a cell that was split in two. And where
    # spaces separate the cells, any of them may be the one that a short row lacks.
    is_split = source == "," and holds_numbers(beyond[:1])
    if is_split or (source == " " and sum(map(bool, cells)) != width):
        raise InputError(
            f"row {number}: it has {sum(map(bool, cells))} cells, but the header has {width}. If "
            "cells hold commas or spaces, separate with semicolons."
        )
    return number, cells[:width] + ("",) * (width - len(cells))


def holds_numbers(cells: Sequence[str]) -> bool:
    return any(map(NUMBER.match, cells))
