"""The report and the explorer as people use them: in two browsers, on paper and on a phone."""

import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import sutura
from sutura.meshes import linear_triangles

pytestmark = pytest.mark.slow

FUNCTIONS = """
import numpy as np

def cooling(amp, decay):
    time = np.linspace(0, 5, 50)
    warmth = 310.15 + 0.02 * amp * np.exp(-decay * time)
    return {"time": time, "warmth": warmth, "mean": 310.15 + 0.01 * amp + 0.02 * decay}

def jagged(amp, decay):
    return {"y": np.sin(400 * amp) * np.cos(900 * decay)}
"""
INPUTS = {"amp": {"normal": {"mean": 2, "sd": 0.3}}, "decay": {"uniform": [0.3, 1]}}


@pytest.fixture(params=["chromium", "firefox"])
def page(request, new_page):
    return new_page(request.param)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    home = tmp_path_factory.mktemp("functions")
    (home / "f.py").write_text(FUNCTIONS)
    common = {"inputs": INPUTS, "sampling": {"runs": 30}, "surrogate": {}}
    analyses = {
        "cooling": {"sensitivity": {"outputs": ["warmth"]}, "propagation": {}},
        "jagged": {},
    }
    return {
        name: sutura.run_study(
            {"model": f"{home}/f.py:{name}"} | common | own, home / name, workers=1
        )
        for name, own in analyses.items()
    }


def box(page, name):
    return page.get_by_role("spinbutton", name=name)


def type_in(page, name, text):
    box(page, name).select_text()
    box(page, name).press_sequentially(text)
    box(page, name).press("Enter")


def first_number(page):
    return float(page.locator("output:visible").first.inner_text().split(" ± ")[0])


def test_back_returns_to_the_same_case_in_controls_and_results(page, flap_study):
    surrogate = sutura.open_study(flap_study).surrogate
    page.goto((flap_study / "explorer.html").as_uri())
    type_in(page, "theta", "90")
    page.get_by_role("link", name="Read the report").click()
    page.get_by_role("heading", name="Recommendation").wait_for()
    page.evaluate("setTimeout(() => history.back())")  # Leave only once this call has returned.
    box(page, "theta").wait_for()
    assert box(page, "theta").input_value() == "90"
    assert first_number(page) == pytest.approx(surrogate(theta=90)["mean_strain"], rel=1e-3)


def test_a_typed_value_is_taken_as_meant_or_refused_with_the_range(page, flap_study):
    page.goto((flap_study / "explorer.html").as_uri())
    taken = {("k1", "0,05"): 0.05, ("theta", "12,5"): 12.5, ("k1", "0.04 MPa"): 0.04}
    for (name, text), value in taken.items():
        type_in(page, name, text)
        assert page.evaluate("name => inputs.get(name)", name) == value
    for text in ("50 kPa", "0.5", "1,050", "soft"):
        type_in(page, "k1", text)
        assert page.evaluate("inputs.get('k1')") == 0.04
        assert "from 0.0038 to 0.2093, in MPa" in page.inner_text("#inputs")
    box(page, "k1").press("ArrowUp")
    assert page.evaluate("inputs.get('k1')") == pytest.approx(0.041, abs=0.001)


def test_the_colour_bars_are_printed_without_backgrounds(page, flap_study):
    page.goto((flap_study / "explorer.html").as_uri())
    pdf = page.pdf(print_background=False)
    # Each bar is an image of 256 colours, in one row.
    assert len(re.findall(rb"/Width 256\s*/Height 1\b", pdf)) >= 2


def test_a_kept_case_is_shown_beside_the_new_one_and_a_link_holds_both(new_page, flap_study):
    surrogate = sutura.open_study(flap_study).surrogate
    page = new_page()
    page.goto((flap_study / "explorer.html").as_uri() + "#theta=20")
    page.get_by_role("button", name="Keep this case").click()
    type_in(page, "theta", "90")
    other = new_page()
    other.goto(page.get_by_role("link", name="Link to this case").evaluate("link => link.href"))
    shown = [float(text.split(" ± ")[0]) for text in other.locator("output").all_inner_texts()[:2]]
    expected = [surrogate(theta=theta)["mean_strain"] for theta in (90, 20)]
    assert shown == pytest.approx(expected, rel=1e-3)

    with other.expect_download() as saved:
        other.get_by_role("button", name="Save a picture").click()
    assert len(Image.open(saved.value.path()).getcolors(10**6)) > 500


def test_a_fields_median_is_by_area_and_the_pointer_reads_its_value(new_page, flap_study):
    guess = sutura.open_study(flap_study).surrogate()
    points, strain = guess.domain["points"], guess["strain"]
    triangles = linear_triangles(guess.domain["cells"])
    areas = np.abs(np.linalg.det(points[triangles[:, 1:]] - points[triangles[:, :1]]))
    median = np.quantile(strain[triangles].mean(axis=1), 0.5, weights=areas, method="inverted_cdf")

    page = new_page()
    page.goto((flap_study / "explorer.html").as_uri())
    found = re.search(r"median (\S+) by area, highest (\S+)", page.inner_text("main"))
    assert float(found[1]) == pytest.approx(median, rel=0.03)
    assert float(found[2]) == pytest.approx(strain.max(), rel=0.01)

    page.get_by_label("Show the skin closed").uncheck()
    page.get_by_role("img", name="strain", exact=True).hover(position={"x": 60, "y": 60})
    x, y, value = map(
        float, re.search(r"Here \((.+), (.+)\): (\S+)", page.inner_text("main")).groups()
    )
    assert value == pytest.approx(strain[np.linalg.norm(points - [x, y], axis=1).argmin()], rel=0.1)


def test_small_differences_show_and_sliders_end_at_the_runs(new_page, studies):
    study = studies["cooling"]
    page = new_page()
    page.goto((study.folder / "explorer.html").as_uri() + "#amp=1.6&decay=0.5")
    assert first_number(page) == pytest.approx(310.15 + 0.016 + 0.01, abs=1e-4)
    texts = page.get_by_role("img", name="warmth").locator("text").all_text_contents()
    assert "time" in texts
    ticks = [text for text in texts if text.startswith("310")]
    assert len(set(ticks)) == len(ticks) > 2

    page.get_by_role("slider", name="amp").press("End")
    assert page.evaluate("inputs.get('amp')") == pytest.approx(study.runs["amp"].max(), rel=1e-5)


def test_a_functions_curve_is_named_if_it_is_left_out(studies):
    (note,) = studies["cooling"].summary["notes"]
    assert "[propagation]" in note
    assert "left out warmth." in note


def test_a_poor_surrogate_says_so_first_on_both_pages(new_page, studies):
    page = new_page()
    page.goto((studies["jagged"].folder / "report.html").as_uri())
    assert "cannot be trusted" in page.locator("section").first.inner_text()
    page.get_by_role("link", name="explorer").click()
    assert "cannot be trusted" in page.inner_text("#outputs")


def test_the_report_opens_with_gain_price_and_trust_and_can_be_read_on_a_phone(
    new_page, flap_study
):
    page = new_page(width=360, height=700)
    page.goto((flap_study / "report.html").as_uri())
    advice, trust = page.locator("section").all_inner_texts()[:2]
    assert re.search(r"1[0-4]% lower than the worst choice", advice)
    assert "By edge_strain, it is about the worst choice" in advice
    assert "edge_strain: The stretch beside" in advice
    assert "No result has been compared with an operation" in trust

    assert page.evaluate("document.documentElement.scrollWidth") == 360
    for caption in page.locator("figcaption").all():
        assert caption.bounding_box()["width"] <= 360
    for image in page.locator("img").all():
        png = base64.b64decode(image.get_attribute("src").partition(",")[2])
        inches = Image.open(io.BytesIO(png)).width / 150
        nine_point_type = 9 / 72 * image.bounding_box()["width"] / inches
        assert nine_point_type > 9  # Pixels
