"""Turning figures into PNG and PDF files, which is most of the work of writing a report.

Given other processes, it begins on each figure as soon as that exists, while the analyses go on.
"""

import io
import pickle
import warnings
from collections.abc import Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress

import matplotlib
from matplotlib.figure import Figure

PNG_DPI = 150
_PDF_DPI = 200  # Of the fields in it. Lines and text are vectors.
_TRUETYPE = 42  # Matplotlib's code for fonts that stay text in a PDF
_OF_THE_SESSION = ("backend", "backend_fallback", "interactive")  # These do not affect a file.

Files = dict[str, bytes]
"""The contents of a figure's files, by their endings."""


def files_of(figure: Figure) -> Files:
    """Draw a figure as a PNG and a PDF, with the same layout."""
    png = io.BytesIO()
    pdf = io.BytesIO()
    with matplotlib.rc_context({"pdf.fonttype": _TRUETYPE}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        _fix_layout(figure)
        figure.savefig(png, format="png", dpi=PNG_DPI)
        figure.savefig(pdf, format="pdf", dpi=_PDF_DPI)
    return {".png": png.getvalue(), ".pdf": pdf.getvalue()}


def _fix_layout(figure: Figure) -> None:
    """While a figure has any layout engine, even the one called "none", each save draws twice."""
    engine = figure.get_layout_engine()
    if engine is not None:
        figure.set_dpi(PNG_DPI)
        engine.execute(figure)
        figure.set_layout_engine(None)


class Renderer:
    """Makes figures' files, here or in other processes. The pictures are the same either way."""

    def __init__(self, other_processes: Executor | None = None) -> None:
        self._other_processes = other_processes
        self._begun: dict[Figure, Future[Files]] = {}

    def get_ready(self) -> None:
        """Have another process start, and load Matplotlib, before there is anything to draw."""
        if self._other_processes is not None:
            self._other_processes.submit(_load_libraries)

    def begin(self, figure: Figure) -> None:
        """Pass on a figure that will not change again, if another process can draw it."""
        # A copy of one of pyplot's figures would try to open a window.
        if self._other_processes is None or figure.canvas.manager or _has_own_settings():
            return
        with suppress(Exception):  # A user's figure can hold anything, such as a lambda.
            pickled = pickle.dumps(figure)
            self._begun[figure] = self._other_processes.submit(_files_of_pickled, pickled)

    def finish(self, figures: Sequence[Figure]) -> dict[Figure, Files]:
        """The files of each figure. Others work from the first begun, and this from the last."""
        files = {figure: files_of(figure) for figure in figures if figure not in self._begun}
        begun = [figure for figure in self._begun if figure in figures]
        for figure in reversed(begun):
            if self._begun[figure].cancel():
                files[figure] = files_of(figure)
        for figure in begun:
            if figure not in files:
                future = self._begun[figure]
                # It may have failed there only for want of a user's module.
                files[figure] = files_of(figure) if future.exception() else future.result()
        return files


def _has_own_settings() -> bool:
    """Whether Matplotlib's settings have been changed here, and so differ from a new process's."""
    original = matplotlib.rcParamsOrig
    names = [name for name in original if name not in _OF_THE_SESSION]
    return any(matplotlib.rcParams[name] != original[name] for name in names)


def _files_of_pickled(pickled: bytes) -> Files:
    return files_of(pickle.loads(pickled))


def _load_libraries() -> None:
    figure = Figure(figsize=(1, 1))
    figure.text(0, 0, "fonts")
    files_of(figure)
