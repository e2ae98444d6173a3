"""The planner in headless Chromium: how soon a moved flap is closed, and any stall."""

import shutil
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from common import print_table, run_parts
from playwright.sync_api import sync_playwright

MOVES = 8
FLAP = 'pattern = "transposition", defect_diameter = 12, direction = 300, resolution = "coarse"'
CASES = {
    "Turned, on flat skin": ("", "Turn the pattern"),
    "Turned, on the face": ('surface = "example", ', "Turn the pattern"),
    "Moved, on the face": ('surface = "example", ', "Move the defect"),
}

# From a key press until the closing starts to be drawn, and the longest wait for a frame
MOVE = """async (label) => {
    const frame = () => new Promise(requestAnimationFrame);
    const caption = document.querySelectorAll("figcaption")[1];
    const start = performance.now();
    const handle = document.querySelector(`[aria-label="${label}"]`);
    handle.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight" }));
    let longest = 0;
    for (const isClosed of [false, true]) {
        while ((caption.textContent === "Closed") !== isClosed) {
            const before = performance.now();
            await frame();
            longest = Math.max(longest, performance.now() - before);
        }
    }
    return [(performance.now() - start) / 1000, longest];
}"""


def timings(browser, surface, handle):
    with tempfile.TemporaryDirectory() as home:
        case = Path(home, "case.toml")
        case.write_text(f'model = "flap"\nparameters = {{ {surface}{FLAP} }}')
        command = ["sutura", "plan", case, "--no-browser"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                page = browser.new_page(viewport={"width": 1400, "height": 1000})
                page.goto(server.stdout.readline())
                for _ in range(MOVES):
                    page.get_by_text("Solved in").wait_for()
                    page.wait_for_timeout(600)
                    yield page.evaluate(MOVE, handle)
            finally:
                server.terminate()


def speed():
    """A Limberg flap on coarse cells."""
    rows = []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, case in CASES.items():
            seconds, stalls = np.transpose(list(timings(browser, *case)))
            rows.append(
                [name, f"{np.median(seconds):.2f}", f"{max(seconds):.2f}", f"{max(stalls):.0f}"]
            )
    print_table(["The flap is", "Median (s)", "Slowest (s)", "Longest frame (ms)"], rows)


if __name__ == "__main__":
    run_parts(speed)
