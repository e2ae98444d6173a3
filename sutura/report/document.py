"""The parts of a report, and writing them as one HTML file that opens offline."""

import base64
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from sutura.io.files import write_whole
from sutura.plotting.style import as_png

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("sutura", "report"),
    autoescape=True,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]


@dataclass(frozen=True)
class Picture:
    """`data` holds what it shows as other files, by their endings."""

    name: str
    figure: Figure
    caption: str
    data: Mapping[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Section:
    """All of it is plain text. The `lead` is set large, and a lower `rank` comes earlier."""

    title: str
    paragraphs: list[str] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    pictures: list[Picture] = field(default_factory=list)
    lead: str = ""
    rank: int = 2


def number(value: float | None, digits: int = 4) -> str:
    return "–" if value is None else f"{value:.{digits}g}"


def percent(share: float | None) -> str:
    if share is None:
        return "–"
    return "< 0.001%" if share < 1e-5 else f"{100 * share:.{2 if share < 0.1 else 3}g}%"


def write_report(folder: Path, title: str, sections: Sequence[Section]) -> list[str]:
    """Write `report.html`, and each picture in `figures/` as PNG and PDF. Returns their names."""
    (folder / "figures").mkdir(exist_ok=True)
    names: list[str] = []

    def keep(picture: Picture) -> bytes:
        stem = re.sub(r"[^a-z0-9]+", "-", picture.name.lower()).strip("-")[:80]
        stem += f"-{len(names) // 2}" if f"{stem}.png" in names else ""
        names.extend([f"{stem}.png", f"{stem}.pdf"])
        png, pdf = (folder / "figures" / name for name in names[-2:])
        for ending, content in picture.data.items():
            names.append(stem + ending)
            write_whole(folder / "figures" / names[-1], content)
        with matplotlib.rc_context({"pdf.fonttype": 42}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            picture.figure.savefig(png, dpi=150)
            picture.figure.set_layout_engine("none")  # Once is enough, and it takes half the time.
            picture.figure.savefig(pdf, dpi=200)
        return png.read_bytes()

    write_whole(folder / "report.html", render_report(title, sections, keep))
    return names


def render_report(
    title: str,
    sections: Sequence[Section],
    png_of: Callable[[Picture], bytes] = lambda picture: as_png(picture.figure, dpi=150),
) -> str:
    def embed(picture: Picture) -> str:
        return "data:image/png;base64," + base64.b64encode(png_of(picture)).decode()

    ordered = sorted(sections, key=lambda section: section.rank)
    return TEMPLATES.get_template("page.html").render(title=title, sections=ordered, embed=embed)
