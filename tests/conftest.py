import os
import re
import shutil
import signal
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from sutura.cli.app import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    """Write a file in the test's own folder."""

    def write(name, text):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    return write


@pytest.fixture
def from_manual(write):
    """Save the block of a manual's page that begins with `# NAME`, as the file of that name."""

    def from_manual(page, name):
        text = (Path(__file__).parents[1] / "docs" / page).read_text("utf-8")
        block = re.search(rf"^# {re.escape(name)}\n.*?(?=^```)", text, re.MULTILINE | re.DOTALL)
        return write(name, block[0])

    return from_manual


@pytest.fixture(scope="session")
def command():
    """Run the real `sutura` command, under `mpiexec` if given ranks, and check its exit status."""

    def command(*arguments, status=0, ranks=None, **options):
        launcher = ["mpiexec", "-n", str(ranks)] if ranks else []
        line = [*launcher, "sutura", *map(str, arguments)]
        done = subprocess.run(line, capture_output=True, encoding="utf-8", timeout=300, **options)
        assert done.returncode == status, done.stderr
        assert "Traceback" not in done.stderr
        return done

    return command


@pytest.fixture
def invoke(capfd, monkeypatch):
    """Like `command`, but in this process, which saves importing everything again."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

    def invoke(*arguments, status=0):
        capfd.readouterr()
        monkeypatch.setattr(sys, "argv", ["sutura", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capfd.readouterr()
        assert stop.value.code == status, printed.err
        return printed

    yield invoke
    for number, handler in handlers.items():
        signal.signal(number, handler)


@pytest.fixture(scope="session")
def flap_study(tmp_path_factory, command):
    """The folder that the README's first command makes. Parallel workers share it."""
    home = tmp_path_factory.getbasetemp()
    home = home.parent if "PYTEST_XDIST_WORKER" in os.environ else home
    with FileLock(home / "readme.lock"):
        if not (home / "flap-orientation/summary.json").exists():
            command("study", "flap-orientation", cwd=home)
    return home / "flap-orientation"


@pytest.fixture(scope="module")
def launch():
    """Start the system's "chromium" or "firefox", once."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:

        @cache
        def launch(name):
            programs = [name, f"{name}-browser", f"{name}-esr"]
            program = next(filter(None, map(shutil.which, programs)), None)
            if not program:
                pytest.skip(f"needs {name} on the PATH")
            if name == "firefox":  # This channel drives an ordinary Firefox.
                # Playwright loses track of a page that Back takes from the cache.
                settings = {"browser.sessionhistory.max_total_viewers": 0}
                return playwright.firefox.launch(
                    channel="moz-firefox", executable_path=program, firefox_user_prefs=settings
                )
            return playwright.chromium.launch(executable_path=program)

        yield launch


@pytest.fixture
def new_page(launch):
    """Open an empty page in a browser. Any error in its scripts fails the test."""
    pages, errors = [], []

    def new_page(browser="chromium", width=1400, height=1000):
        page = launch(browser).new_page(viewport={"width": width, "height": height})
        page.on("pageerror", lambda error: errors.append(error))
        pages.append(page)
        return page

    yield new_page
    for page in pages:
        page.close()
    assert not errors
