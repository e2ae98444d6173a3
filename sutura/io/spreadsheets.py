"""Sutura's own tables, as CSV that a spreadsheet opens safely."""

import csv
import io
import re
from collections.abc import Iterator
from typing import Any

_ROWS = 10_000
_PLAIN_NUMBER = re.compile(r"[-+]\d*\.?\d+(?:[eE][-+]?\d+)?")


def to_csv(columns: Any) -> str:
    """A DataFrame or a dict of columns, at full precision, in which no text can be a formula."""
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_safe(name) for name, _ in columns.items())
    writer.writerows(zip(*(_cells(column) for _, column in columns.items()), strict=True))
    return text.getvalue()


def _cells(column: Any) -> Iterator[Any]:
    """Made as they are written, so that no column is ever held as Python's own numbers."""
    for start in range(0, len(column), _ROWS):
        part = column[start : start + _ROWS]
        if not hasattr(part, "dtype"):
            yield from map(_safe, part)
        elif part.dtype.kind in "biuf" and (part == part).all():
            yield from part.tolist()
        else:
            yield from map(_safe, part.tolist())


def _safe(cell: Any) -> Any:
    if not isinstance(cell, str):
        return "" if cell != cell else cell
    risky = cell.lstrip()[:1] in ("=", "+", "-", "@") and not _PLAIN_NUMBER.fullmatch(cell)
    return "'" + cell if risky else cell
