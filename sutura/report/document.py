"""The parts of a report, and writing them as one HTML file that opens offline."""

import base64
import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
from matplotlib.figure import Figure

from sutura.io.files import write_whole
from sutura.plotting.style import as_png
from sutura.report.figure_files import PNG_DPI, Files, Renderer
from sutura.report.glossary import STATISTICAL_TERMS, terms_in

_MOST_DIGITS = 14
_RARE = 1e-3
_LONGEST_NAME = 80

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sutura", "report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class ReportTable:
    """Plain text in rows. The terminal prints one without its caption."""

    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Picture:
    """A figure in the report.

    Attributes:
        name: Of its files in `figures/`, without their endings.
        data: What it shows, as further files for other programs, by their endings.
    """

    name: str
    figure: Figure
    caption: str
    data: Mapping[str, bytes] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.figure, Figure):
            kind = type(self.figure).__name__
            raise TypeError(f"the picture {self.name} must be a Matplotlib Figure, not {kind}")


@dataclass(frozen=True)
class Section:
    """A headed part of the report. All of it is plain text.

    Attributes:
        lead: The main finding, which is set large above the paragraphs.
        rank: Where it goes: 0 for the advice, 1 for what to expect, and 2 for the evidence.
            Sections of one rank keep the order in which they were made.
    """

    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    lead: str = ""
    rank: int = 2

    def texts(self) -> list[object]:
        """All that it says, with the labels and titles of its figures."""
        texts: list[object] = [self.lead, *self.paragraphs]
        for table in self.tables:
            texts += [table.caption, *table.header, *(cell for row in table.rows for cell in row)]
        for picture in self.pictures:
            texts.append(picture.caption)
            for ax in picture.figure.axes:
                texts += [ax.get_title(), ax.get_xlabel(), ax.get_ylabel()]
        return texts


@dataclass(frozen=True)
class Report:
    """A whole page.

    Attributes:
        meanings: Of the model's inputs and outputs, by name.
        explorer: The address of the explorer, if there is one.
    """

    title: str
    sections: Sequence[Section]
    meanings: Mapping[str, str] = field(default_factory=dict)
    explorer: str = ""


def number(value: float | None, digits: int = 4) -> str:
    """To a few significant digits, or a dash for what is unknown."""
    return "–" if value is None else f"{value:.{digits}g}"


def percent(share: float | None) -> str:
    """To two significant digits below 10%, and three above."""
    if share is None:
        return "–"
    digits = 2 if share < 0.1 else 3
    return f"{100 * share:.{digits}g}%"


def interval(low: float | None, high: float | None, shown: Callable[[float], str] = number) -> str:
    """For example, "1.2 to 3.4". An end that is None or infinite is open."""

    def text_of(end: float | None) -> str:
        return shown(end) if end is not None and math.isfinite(end) else ""

    lowest = text_of(low)
    highest = text_of(high)
    if lowest and highest:
        return f"{lowest} to {highest}"
    if lowest:
        return f"at least {lowest}"
    if highest:
        return f"at most {highest}"
    return "unknown"


def with_interval(value: float, low: float | None, high: float | None) -> str:
    """For example, "2.31 (2.29 to 2.34)", with digits enough to tell the ends apart."""
    digits = 4
    if low is not None and high is not None and 0 < high - low < math.inf and value:
        shared_digits = int(math.log10(abs(value) / (high - low)))
        digits = min(max(digits, shared_digits + 2), _MOST_DIGITS)
    shown = partial(number, digits=digits)
    return f"{shown(value)} ({interval(low, high, shown)})"


def chance(probability: float) -> str:
    """In per cent or, if that would take many zeros, as in 1.2e-05. It never rounds up to 100%."""
    if 0 < probability < _RARE:
        return f"{probability:.1e}"
    if 0 < 1 - probability < _RARE:
        return f"1 − {1 - probability:.1e}"
    return percent(probability)


def chance_with_interval(probability: float, low: float, high: float) -> str:
    return f"{chance(probability)} ({interval(low, high, chance)})"


def write_report(folder: Path, report: Report, renderer: Renderer) -> list[str]:
    """Write `report.html`, and each picture in `figures/`. Returns the names of the latter."""
    pictures = [picture for section in report.sections for picture in section.pictures]
    rendered = renderer.finish([picture.figure for picture in pictures])
    figures = _FigureFolder(folder / "figures", rendered)
    write_whole(folder / "report.html", render_report(report, png_of=figures.save))
    return figures.names


class _FigureFolder:
    """Saves pictures' files, under names that are safe and distinct."""

    def __init__(self, path: Path, rendered: Mapping[Figure, Files]) -> None:
        path.mkdir(exist_ok=True)
        self.path = path
        self.names: list[str] = []
        self._rendered = rendered

    def save(self, picture: Picture) -> bytes:
        """Write a picture's files, and return its PNG."""
        stem = re.sub(r"[^a-z0-9]+", "-", picture.name.lower()).strip("-")[:_LONGEST_NAME]
        if f"{stem}.png" in self.names:
            pictures_so_far = sum(name.endswith(".png") for name in self.names)
            stem += f"-{pictures_so_far}"

        files = {**self._rendered[picture.figure], **picture.data}
        for ending, content in files.items():
            self.names.append(stem + ending)
            write_whole(self.path / (stem + ending), content)
        return files[".png"]


def _png_in_memory(picture: Picture) -> bytes:
    return as_png(picture.figure, dpi=PNG_DPI)


def render_report(
    report: Report,
    png_of: Callable[[Picture], bytes] = _png_in_memory,
) -> str:
    """The whole page, with its pictures inside it."""

    def embed(picture: Picture) -> str:
        return "data:image/png;base64," + base64.b64encode(png_of(picture)).decode()

    def terms_of(section: Section) -> dict[str, str]:
        return terms_in(section.texts(), {**STATISTICAL_TERMS, **report.meanings})

    ordered = sorted(report.sections, key=lambda section: section.rank)
    template = TEMPLATES.get_template("page.html")
    return template.render(report=report, sections=ordered, embed=embed, terms_of=terms_of)
