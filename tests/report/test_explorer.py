"""The explorer in Chromium, against the same surrogate in Python."""

import numpy as np
import pytest

import sutura
from sutura.report.explorer import render_explorer
from sutura.surrogates import kriging

pytestmark = pytest.mark.slow

HOSTILE = "</script><img src=x onerror=window.hacked=1><!--"
MODEL = f"""
import numpy as np
from sutura import Model, Output, Parameter, Solution, declare

CORNERS = np.indices((2, 2, 2)).reshape(3, -1).T * 1.0
FEATURES = ("hypot(load, -delay) ** held_at",)

class Everything(Model):
    name = "everything"
    parameters = declare(
        Parameter("delay", 0.5, meaning={HOSTILE!r}),
        Parameter("load", 0.5, "N"),
        Parameter("turn", 20.0, "degree", period=180),
        Parameter("metal", "steel", choices=("steel", {HOSTILE!r})),
        Parameter("temper", 1.0, only_for=("metal", "steel")),
        Parameter("held_at", 2.0),
    )
    outputs = declare(
        Output("held", event=True),
        Output("force", unit={HOSTILE!r}, features=FEATURES, scale="load"),
        Output("pulse", "curve", over="time", landmarks=("delay - .1", "max(delay, 0.4) + .1")),
        Output("pair", "vector"),
        Output("rate"),
        Output("gap", upper=0.5),
        Output("solid", "field"),
        Output("voxels", "image"),
    )

    def solve(self, v):
        time, stiff = np.linspace(0, 1, 61), v["temper"] if v["metal"] == "steel" else 3
        outputs = dict(
            held=v["load"] < 0.75,
            force=v["load"] * stiff + np.sin(np.radians(2 * v["turn"])) + 2,
            pulse=stiff * np.exp(-(((time - v["delay"]) / 0.05) ** 2)),
            pair=[v["load"], stiff],
            rate=np.exp(12 * v["delay"]) * stiff,
            gap=min(v["delay"], 0.5),
            solid=CORNERS * v["load"] + v["delay"],
            voxels=np.arange(60).reshape(3, 4, 5) * v["load"],
        )
        grid = dict(grid_affine=np.eye(4), grid_outlines=np.ones((1, 3, 4, 5)))
        cells = np.array([[0, 1, 2, 4], [1, 2, 4, 7], [1, 2, 3, 7], [1, 4, 5, 7], [2, 4, 6, 7]])
        return Solution(outputs, dict(time=time, points=CORNERS, cells=cells, **grid))
"""
STUDY = f"""
model = "everything.py:Everything"
title = {HOSTILE!r}
sampling.runs = 50
surrogate.kernel = "matern32"
[inputs]
delay.uniform = [0.2, 0.8]
load.loguniform = [0.1, 1]
turn.uniform = [0, 180]
metal.values = ["steel", {HOSTILE!r}]
temper.uniform = [1, 2]
"""
PREDICTIONS = """() => Object.fromEntries(study.outputs.map((output) => {
    const { value, sd } = predict(output.predictor, inputs);
    return [output.name, [Array.from(value), Array.from(sd)]];
}))"""


@pytest.fixture
def visit(launch):
    """Open a page offline. Any error in it, or any request that it makes, fails the test."""
    context = launch("chromium").new_context(offline=True)
    problems = []

    def visit(path):
        def note_request(request):
            if not request.url.startswith((path.as_uri(), "data:")):
                problems.append(request.url)

        page = context.new_page()
        page.on("pageerror", lambda error: problems.append(error))
        page.on("request", note_request)
        page.goto(path.as_uri())
        return page

    yield visit
    context.close()
    assert not problems


@pytest.fixture(scope="module")
def everything(tmp_path_factory):
    home = tmp_path_factory.mktemp("everything")
    (home / "everything.py").write_text(MODEL)
    (home / "study.toml").write_text(STUDY)
    return sutura.run_study(home / "study.toml", home / "out", workers=1)


def type_in(page, **values):
    for name, value in values.items():
        box = page.get_by_role("spinbutton", name=name)
        box.fill(str(value))
        box.press("Enter")


def assert_agree(page, guess):
    for name, found in page.evaluate(PREDICTIONS).items():
        for shown, expected in zip(found, (guess[name], guess.sd[name]), strict=True):
            if name == "voxels":  # Only the middle slice shows.
                expected = expected[:, 2]
            expected = np.ravel(expected)
            if name == "solid":  # The outside's nodes come in an order of their own.
                shown, expected = np.sort(shown), np.sort(expected)
            assert shown == pytest.approx(expected, rel=1e-3, abs=1e-4 * abs(expected).max()), name


def test_the_flaps_field_follows_the_keyboard_and_equals_pythons(visit, flap_study):
    assert (flap_study / "explorer.html").stat().st_size < 5e6
    page = visit(flap_study / "explorer.html")
    picture = page.get_by_role("img", name="strain", exact=True).first
    before = picture.screenshot()
    page.get_by_role("slider", name="theta").focus()
    for _ in range(4):
        page.keyboard.press("PageUp")
    assert picture.screenshot() != before

    type_in(page, k1=0.05, kappa=0.333)
    guess = sutura.open_study(flap_study).surrogate(theta=72, k1=0.05, kappa=0.333)
    assert_agree(page, guess)
    shown, half_width = page.locator("output:visible").first.inner_text().split(" ± ")
    assert float(shown) == pytest.approx(guess["mean_strain"], abs=float(half_width) / 20)


def test_every_kind_of_output_and_input_equals_pythons(visit, everything):
    page = visit(everything.folder / "explorer.html")
    page.get_by_text("voxels").first.click()
    rng = np.random.default_rng(0)
    for metal in ("steel", HOSTILE, "steel"):
        numbers = rng.uniform([0.22, 0.12, 0, 1.05], [0.78, 0.9, 180, 1.95]).tolist()
        values = dict(zip(("delay", "load", "turn", "temper"), numbers, strict=True))
        page.get_by_role("combobox").select_option(label=metal)
        type_in(page, **values)
        assert_agree(page, everything.surrogate(metal=metal, **values))


def test_users_text_stays_text_and_the_page_fits_a_phone(visit, everything):
    page = visit(everything.folder / "explorer.html")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.inner_text("h1") == HOSTILE
    assert page.locator("img").count() == 0
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_with_many_runs_the_uncertainty_is_an_average_and_says_so(
    visit, everything, monkeypatch, write
):
    monkeypatch.setattr(kriging, "_MOST_BROWSER_ROWS", 10)
    surrogate = everything.surrogate
    page = visit(write("many.html", render_explorer("", surrogate, everything.inputs.sample(8))))
    (value,), (sd,) = page.evaluate(PREDICTIONS)["force"]
    assert value == pytest.approx(surrogate()["force"])
    assert 0.1 < sd / surrogate().sd["force"] < 10
    assert "its average over the inputs" in page.inner_text("main")
