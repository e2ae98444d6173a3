"""The rows of a text file or a workbook, in every way that they might be meant."""

import csv
import io
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from bs4 import UnicodeDammit

from sutura.errors import InputError

Row = tuple[int, list[str]]  # With its number in the file


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _filled(rows: Iterable[Iterable[str]]) -> Iterator[Row]:
    """Numbered rows of text, without the blank ones and without blanks at their ends."""
    for number, row in enumerate(rows, start=1):
        cells = list(map(str.strip, row))
        while cells and not cells[-1]:
            cells.pop()
        if cells:
            yield number, cells


def splittings(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    if not (content := path.read_bytes()):
        raise InputError(f"{path}: the file is empty.")
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError(f"{path}: this is not a text table. Save it as CSV or as .xlsx.")

    encoded = text.encode()  # Shared by the readers, where StringIO would copy it for each

    def split(separator: str) -> Iterator[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(encoded), "utf-8", newline="")
        try:
            yield from csv.reader(lines, delimiter=separator, skipinitialspace=True)
        except csv.Error as error:
            raise InputError(f"{path}: {error}. Is a quotation mark left open?") from None

    for separator in ",;\t| ":
        yield separator, _filled(split(separator))


def sheets(path: Path) -> Iterator[tuple[str, Iterator[Row]]]:
    import openpyxl

    try:
        book = openpyxl.load_workbook(io.BytesIO(path.read_bytes()), read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError):
        raise InputError(f"{path}: this is not an Excel workbook, or it is damaged.") from None
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Some programs write a wrong extent.
        rows = sheet.iter_rows(values_only=True)
        yield sheet.title, _filled(["" if x is None else str(x) for x in row] for row in rows)
