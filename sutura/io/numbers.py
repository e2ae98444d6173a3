"""Numbers as people type them: with a decimal point or comma, and perhaps grouped digits."""

import re
from collections.abc import Collection, Iterable

from sutura.errors import InputError

_CELL = re.compile(r"([-+]?[.,]?\d(?:[\d.,'’]|[ \u00a0\u202f](?=\d{3}\b))*)(.*)")
_FORMS = {
    point: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group}'’ \u00a0\u202f]\d{{3}})+)(?:[{point}]\d*)?"
    )
    for point, group in ((".", ","), (",", "."))
}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that the unambiguous cells use."""
    marks: set[str] = set()
    for cell in cells:
        if ("," in cell and "," not in marks) or ("." in cell and "." not in marks):
            readings = _readings(cell)
            if len(readings) == 1:
                marks |= set(readings)
    return marks


def standard_number(cell: str, marks: Collection[str]) -> str:
    """The cell with its leading number, if it has one, rewritten as Python reads it."""
    readings = _readings(cell)
    if len(set(readings.values())) <= 1:
        return next(iter(readings.values()), cell)
    if len(marks) == 1 or not (marks or "," in cell):
        return readings[next(iter(marks), ".")]
    raise InputError(
        f"'{cell}' could be {' or '.join(readings.values())}. "
        "Use one decimal mark throughout, and no mark between thousands."
    )


def _readings(cell: str) -> dict[str, str]:
    """What a cell says under each decimal mark that fits it."""
    match = _CELL.fullmatch(cell.replace("−", "-"))
    if not match:
        return {}
    return {
        point: re.sub(rf"[^-+\d{point}]", "", match[1]).replace(",", ".") + match[2]
        for point, form in _FORMS.items()
        if form.fullmatch(match[1])
    }
