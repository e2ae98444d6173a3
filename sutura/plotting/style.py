"""Figures in one style, made without pyplot so that they need no display and leak no state."""

import io
import math
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

# From Okabe and Ito's palette, which colour-blind readers can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PINK, SKY = COLOURS = (
    "#0072B2",
    "#D55E00",
    "#009E73",
    "#E69F00",
    "#CC79A7",
    "#56B4E9",
)
INK, GREY = "#222222", "#888888"


class NotebookFigure(Figure):
    """Jupyter shows a plain figure only once pyplot is in use."""

    def _repr_png_(self) -> bytes:
        return as_png(self, dpi=100)


def as_png(figure: Figure, dpi: int) -> bytes:
    figure.savefig(buffer := io.BytesIO(), dpi=dpi)
    return buffer.getvalue()


def panels(
    count: int, columns: int = 3, width: float = 3.7, height: float = 3.1
) -> tuple[Figure, list[Axes]]:
    """A figure with `count` axes, each of about the given size in inches."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = NotebookFigure(figsize=(width * columns, height * rows), layout="constrained")
    axes = [figure.add_subplot(rows, columns, index + 1) for index in range(count)]
    for ax in axes:
        ax.set_prop_cycle(color=COLOURS)
        ax.spines[["top", "right"]].set_visible(False)
        ax.tick_params(labelsize=9)
        ax.title.set_fontsize(11)
    return figure, axes


def literal(text: object) -> str:
    """Users' text, kept from being read as mathematics."""
    return str(text).replace("$", r"\$")


def name_axes(ax: Axes, x: object = "", y: object = "", title: object = "") -> None:
    ax.set_xlabel(literal(x))
    ax.set_ylabel(literal(y))
    ax.set_title(literal(title), fontsize=11)


def legend(ax: Axes, **options: Any) -> None:
    ax.legend(frameon=False, fontsize=8, **options)
