"""`sutura plan`, in a real browser."""

import json
import re
import tomllib
import urllib.request
from pathlib import Path
from urllib.error import HTTPError

import numpy as np
import pytest
from playwright.sync_api import expect

from sutura.geometry.scans.scan import EXAMPLE_FACE, read_scan

pytestmark = pytest.mark.slow

PATIENCE = 120_000  # ms. The first solve may have to compile.
FLAT = 'model = "flap"\nparameters = { pattern = "ellipse", resolution = "coarse" }'
expect.set_options(timeout=PATIENCE)


@pytest.fixture
def visit(new_page, planner):
    def visit(*arguments, browser="chromium"):
        page = new_page(browser)
        page.on("dialog", lambda dialog: dialog.accept())
        page.set_default_timeout(PATIENCE)
        page.goto(planner(*arguments))
        return page

    return visit


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_in(page, label, text):
    page.get_by_label(label, exact=True).press("Control+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)
    page.keyboard.press("Enter")


def wait_until_idle(page):
    expect(page.locator("#plans")).to_have_attribute("aria-busy", "false")


def click_on_plan(page, *places):
    """Each place is across and down the picture, from 0 to 1."""
    picture = page.get_by_role("img", name="The plan")
    for across, down in places:
        size = picture.bounding_box()["width"]
        picture.click(position={"x": across * size, "y": down * size}, force=True)


def drag(page, handle, across, down):
    handle.hover()  # It waits until the handle is in view, at rest and uncovered.
    box = handle.bounding_box()
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + across, y + down, steps=3)
    page.mouse.up()


def shown(page, output, column=0):
    cell = page.locator(f"[data-output={output}] td").nth(column)
    expect(cell).to_have_text(re.compile(r"\d"))
    return float(cell.inner_text().split()[0])


def saved(page, name):
    page.get_by_label("Name of the plan").fill(name)
    press(page, "Save")
    expect(page.locator("#open")).to_contain_text(f"{name}.toml")
    return tomllib.loads(Path(f"{name}.toml").read_text())["parameters"]


def test_from_a_scan_to_a_saved_plan_that_solves_to_the_same_numbers(visit, command):
    face = read_scan(EXAMPLE_FACE).surface
    face.moved(face.points / 1000).as_trimesh().export("patient.ply")
    page = visit("patient.ply")
    expect(page.locator("#problem")).to_contain_text("surface_unit m")
    page.get_by_label("Unit of the scan").select_option("m")
    expect(page.locator("#problem")).to_contain_text("place the defect")

    expect(page.get_by_label("Unit of the scan")).to_have_value("m")
    click_on_plan(page, (0.66, 0.53))
    drag(page, page.get_by_role("button", name="Turn the pattern"), -80, 100)
    page.get_by_label("Mirrored").select_option("yes")
    press(page, "Margin")
    click_on_plan(page, (0.35, 0.25), (0.5, 0.26), (0.6, 0.25))
    press(page, "Finish")
    expect(page.locator("#settings")).to_contain_text("Margin: margin_1")
    retraction = shown(page, "margin_1_retraction")
    tension = shown(page, "highest_tension")

    parameters = saved(page, "mine")
    assert face.point_tree.query(1000 * np.array(parameters["centre"]))[0] < 3
    assert 230 < parameters["direction"] < 310
    solved = json.loads(command("solve", "mine.toml", "--json").stdout)["outputs"]
    assert tension == pytest.approx(solved["highest_tension"], rel=0.005)
    assert retraction == pytest.approx(solved["margin_1_retraction"], abs=0.051)


def test_a_drawn_pattern_closes_beside_the_plan_that_it_was_copied_from(visit, write):
    write("flat.toml", FLAT)
    page = visit("flat.toml")
    ellipse = shown(page, "scar_length")
    press(page, "Copy, to compare")
    page.get_by_label("Pattern", exact=True).select_option("Draw my own")
    expect(page.get_by_role("button", name="Excision")).to_have_attribute("aria-pressed", "true")
    left, top, right, bottom = (0.35, 0.5), (0.5, 0.45), (0.65, 0.5), (0.5, 0.55)
    click_on_plan(page, left, top, right, bottom)
    press(page, "Finish")
    expect(page.locator("#settings")).to_contain_text("Excision A B C D")
    press(page, "Seam")
    click_on_plan(page, left, bottom, left, top)  # Left and right are swapped.
    expect(page.locator("#settings")).to_contain_text("Seam A")
    click_on_plan(page, top, right, bottom, right)
    # The view is 110 mm wide, so each side of the rhombus is 17.4 mm long.
    assert shown(page, "scar_length", column=1) == pytest.approx(2 * 17.4, rel=0.1)
    assert shown(page, "scar_length", column=0) == ellipse


@pytest.mark.parametrize("browser", ["chromium", "firefox"])
def test_typed_values_are_read_or_refused_and_back_finds_the_plan(visit, write, browser):
    write("flat.toml", FLAT)
    page = visit("flat.toml", browser=browser)
    type_in(page, "ellipse width (mm)", "1,2 cm")
    expect(page.get_by_label("ellipse width (mm)")).to_have_value("12")
    type_in(page, "Direction (degree)", "12,5")
    expect(page.get_by_label("Direction (degree)")).to_have_value("12.5")
    type_in(page, "Undermining (mm)", "-3")
    expect(page.locator("#settings")).to_contain_text("must be at least 0")
    tension = shown(page, "highest_tension")

    page.goto(page.url.replace("/?", "/static/style.css?"))
    page.evaluate("setTimeout(() => history.back())")  # Leave only once this call has returned.
    expect(page.get_by_label("Direction (degree)")).to_have_value("12.5")
    assert shown(page, "highest_tension") == tension
    parameters = saved(page, "typed")
    assert parameters["direction"] == 12.5
    assert "undermining" not in parameters


def test_changes_that_come_faster_than_the_server_answers_are_all_made_and_undone(visit, write):
    write("flat.toml", FLAT[:-1] + ", landmarks = { a = [0, 20], b = [0, 25], c = [0, 30] } }")
    page = visit("flat.toml")
    removers = page.get_by_role("button", name="Remove Landmark")
    expect(removers).to_have_count(3)
    removers.evaluate_all("buttons => buttons.forEach((button) => button.click())")
    expect(removers).to_have_count(0)
    page.locator("#undo").evaluate("button => { button.click(); button.click(); }")
    expect(removers).to_have_count(2)
    assert list(saved(page, "undone")["landmarks"]) == ["b", "c"]


def test_a_stopped_solve_leaves_the_plan_and_the_planner_as_they_were(visit, write, command):
    write("flat.toml", FLAT)
    page = visit("flat.toml")
    press(page, "New ablation")
    expect(page.locator("#clearance")).to_contain_text("Clearance")
    press(page, "Solve")
    page.wait_for_timeout(500)
    press(page, "Stop")
    expect(page.locator("#problem")).to_contain_text("The plan is unchanged")

    type_in(page, "Entry", "40, 0, 40")  # Through the vessel
    wait_until_idle(page)
    type_in(page, "Tip", "-12, 0, -40")
    expect(page.locator("#clearance")).to_contain_text("punctures")
    for _ in range(2):
        wait_until_idle(page)
        press(page, "Undo")
    wait_until_idle(page)  # Until then, the needle's handle may still move.
    expect(page.get_by_label("Entry", exact=True)).to_have_value("-30, 20, 85")
    drag(page, page.get_by_role("button", name="Move the needle").nth(1), 10, 0)
    expect(page.get_by_label("Entry", exact=True)).not_to_have_value("-30, 20, 85")
    type_in(page, "Duration (s)", "1 min")
    expect(page.get_by_label("Duration (s)")).to_have_value("60")
    press(page, "Solve")
    volume = shown(page, "healthy_volume", column=1)

    (needle,) = saved(page, "needle")["electrodes"]
    assert needle["tip"][0] < 5  # The patient's right is on the left of the picture.
    solved = json.loads(command("solve", "needle.toml", "--json").stdout)["outputs"]
    assert volume == pytest.approx(solved["healthy_volume"], rel=0.005)


def test_a_study_shows_its_progress_and_then_its_report_and_explorer(visit, write):
    write("flat.toml", FLAT)
    page = visit("flat.toml")
    shown(page, "highest_tension")
    press(page, "Start the study")
    expect(page.locator("#study-state")).to_contain_text("of 32")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the report").click()
    report = opened.value
    expect(report.locator("body")).to_contain_text("highest_tension")
    report.get_by_role("link", name="explorer").click()
    report.get_by_role("spinbutton", name="tension_factor").fill("1,2")
    report.keyboard.press("Enter")
    expect(report.locator("#link")).to_have_attribute("href", re.compile("tension_factor=1.2"))
    assert Path("flat-study/summary.json").exists()


def test_it_answers_only_its_own_page(planner):
    origin, key = planner().split("/?key=")
    assert origin.startswith("http://127.0.0.1:")

    def status(path, **headers):
        request = urllib.request.Request(origin + path, b"{}", headers)
        try:
            return urllib.request.urlopen(request).status
        except HTTPError as error:
            return error.code

    assert status(f"/{key}/ask/files", Origin=origin) == 200
    assert status("/guess/ask/files") == 403
    assert status(f"/{key}/ask/files", Origin="https://example.org") == 403
    assert status(f"/{key}/ask/files", Origin="null") == 403
    assert status(f"/{key}/ask/files", Host="example.org") == 403
