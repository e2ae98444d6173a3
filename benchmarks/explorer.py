"""The explorer of the flap example, in headless Chromium."""

import shutil

import numpy as np
from common import RESULTS, print_table, run_parts
from playwright.sync_api import sync_playwright

import sutura

# From the slider's event until the browser has painted the next frame
DRAG = """async () => {
    const slider = [...document.querySelectorAll("[type=range]")].at(-1), times = [];
    for (let place = 0; place < 200; place += 4) {
        await new Promise(requestAnimationFrame);
        const start = performance.now();
        slider.value = place;
        slider.dispatchEvent(new Event("input"));
        await new Promise((painted) => setTimeout(painted));
        times.push(performance.now() - start);
    }
    return times;
}"""


def speed():
    """Fifty moves of a slider, with the field and every number shown."""
    folder = RESULTS / "flap-orientation"
    file = sutura.run_study("flap-orientation", folder).folder / "explorer.html"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(file.as_uri())
        times = page.evaluate(DRAG)
    row = file.stat().st_size / 1e6, np.median(times), max(times)
    print_table(["MB", "Median (ms)", "Slowest (ms)"], [[f"{x:.1f}" for x in row]])


if __name__ == "__main__":
    run_parts(speed)
