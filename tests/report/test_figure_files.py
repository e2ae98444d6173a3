"""A figure's files are the same, whichever process draws them."""

import io
from concurrent.futures import wait

import matplotlib
import numpy as np
import pytest
from matplotlib.image import imread

from sutura.plotting.style import as_png, name_axes, panels
from sutura.report.figure_files import PNG_DPI, Renderer
from sutura.study.runs.side_work import SideWork


class Watched(SideWork):
    """It finishes each call before it returns, so that none can be taken back."""

    def __init__(self):
        super().__init__(spare_cores=1)
        self.futures = []

    def submit(self, *call):
        future = super().submit(*call)
        wait([future])
        self.futures.append(future)
        return future


class LocalFormatter:
    """No other process can import this module."""

    def __call__(self, value, position):
        return f"{value} mm"


@pytest.fixture(scope="module")
def other_process():
    with Watched() as watched:
        yield watched


def sine(formatter=None):
    figure, (ax,) = panels(1, width=2, height=1.5)
    ax.plot(np.sin(np.arange(9)))
    name_axes(ax, "time (s)", "height (mm)")
    if formatter:
        ax.yaxis.set_major_formatter(formatter)
    return figure


def assert_drawn_as_matplotlib_would(other_process, formatter=None):
    figure = sine(formatter)
    renderer = Renderer(other_process)
    renderer.begin(figure)
    files = renderer.finish([figure])[figure]

    expected = as_png(sine(formatter), PNG_DPI)
    assert np.array_equal(imread(io.BytesIO(files[".png"])), imread(io.BytesIO(expected)))
    assert b"/CIDFontType2" in files[".pdf"]  # Its text is in a TrueType font, and can be edited.


def test_another_process_draws_the_same_picture(other_process):
    assert_drawn_as_matplotlib_would(other_process)
    assert other_process.futures[-1].exception() is None


@pytest.mark.parametrize("formatter", [lambda value, _: f"{value} mm", LocalFormatter()])
def test_a_figure_that_cannot_travel_is_drawn_here(other_process, formatter):
    assert_drawn_as_matplotlib_would(other_process, formatter)


def test_a_users_settings_are_obeyed(other_process):
    with matplotlib.rc_context({"savefig.facecolor": "yellow"}):
        assert_drawn_as_matplotlib_would(other_process)
