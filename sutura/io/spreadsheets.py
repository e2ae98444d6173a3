"""Sutura's own tables, as CSV that a spreadsheet opens safely."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np
import orjson

from sutura.units import NUMBER

_ROWS_AT_ONCE = 20_000  # As Python's own strings, a whole table takes several times the memory.
_STARTS_OF_FORMULAS = ("=", "+", "-", "@")
_NEEDS_QUOTES = (",", '"', "\n", "\r")
_PLAIN_COLUMN = re.compile(r"(?:-?[\d.]*+,)*+-?[\d.]*")


def to_csv(columns: Any) -> str:
    """A DataFrame or a dict of columns as CSV, at full precision, with no text as a formula."""
    headings, values = zip(*columns.items(), strict=True)
    blocks = [",".join(map(_cell, headings))]
    for start in range(0, len(values[0]), _ROWS_AT_ONCE):
        parts = [column[start : start + _ROWS_AT_ONCE] for column in values]
        lines = map(",".join, zip(*_as_text(parts), strict=True))
        blocks.append("\r\n".join(lines))
    return "\r\n".join([*blocks, ""])


def _as_text(columns: Sequence[Any]) -> Iterator[list[str]]:
    """The text of each row, for each column or for several neighbours together."""
    for are_floats, neighbours in groupby(columns, key=_are_floats):
        if are_floats:
            yield _rows_of_floats(np.column_stack(list(neighbours)))
        else:
            yield from map(_cells, neighbours)


def _are_floats(column: Any) -> bool:
    return getattr(column, "dtype", None) == np.float64 and not np.isinf(column).any()


def _rows_of_floats(block: Any) -> list[str]:
    """By way of JSON, "[[1.5,2.0],[3.0,null]]", which orjson writes far faster than `repr`."""
    text = orjson.dumps(np.ascontiguousarray(block), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text.removeprefix("[[").removesuffix("]]").replace("null", "").split("],[")


def _cells(column: Any) -> list[str]:
    values = column.tolist() if hasattr(column, "tolist") else column
    texts = list(map(str, values))
    # A user's own column of numbers is still text, but needs no look at each cell.
    if _PLAIN_COLUMN.fullmatch(",".join(texts)) and "," not in "".join(texts):
        return texts
    return list(map(_cell, values))


def _cell(value: Any) -> str:
    """A blank for NaN, and an apostrophe before text that a spreadsheet would run as a formula."""
    is_nan = value != value  # Unlike isnan, this takes text too.
    if value is None or is_nan:
        return ""
    text = str(value)
    if isinstance(value, str) and text.lstrip().startswith(_STARTS_OF_FORMULAS):
        text = text if NUMBER.fullmatch(text) else f"'{text}"
    if any(character in text for character in _NEEDS_QUOTES):
        return '"' + text.replace('"', '""') + '"'
    return text
