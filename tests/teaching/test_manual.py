"""Each page of the manual, followed from top to bottom in an empty folder.

A block that begins with `# NAME.EXT` is saved as that file, and one that begins with
`# Add to NAME.EXT` goes at its end. Other `sh` and `python` blocks are run. They must succeed,
unless a comment says `# ends with status N`. A study that the page says takes minutes is only
planned.
"""

import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

pytestmark = pytest.mark.manual

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
DOCS = Path(__file__).parents[2] / "docs"


def pages_with_commands():
    """The blocks of each page that runs something, by a name such as `flap` or `reference/flap`."""
    pages = {}
    for path in sorted(DOCS.rglob("*.md")):
        blocks = BLOCK.findall(path.read_text("utf-8"))
        if any(language in ("sh", "python") for language, _ in blocks):
            pages[path.relative_to(DOCS).with_suffix("").as_posix()] = blocks
    return pages


PAGES = pages_with_commands()


def run(language, text):
    text = re.sub(r"sutura study (\S+) .*takes minutes", r"sutura design \1", text)
    stated = re.search(r"# ends with status (\d+)", text)
    status = int(stated[1]) if stated else 0
    runner = ["bash", "-e"] if language == "sh" else [sys.executable]
    done = subprocess.run([*runner, "-c", text], capture_output=True, text=True)
    assert done.returncode == status, f"{text}\n{done.stderr}"
    if stated:  # A crash has status 1 too.
        assert "Traceback" not in done.stderr


@pytest.mark.parametrize("page", PAGES)
def test_a_pages_commands_run(page, write):
    for language, text in PAGES[page]:
        if language == "toml":
            tomllib.loads(text)
        if named := re.match(r"# ([\w-]+\.\w+)\n", text):
            write(named[1], text)
        elif named := re.match(r"# Add to ([\w-]+\.\w+)\n", text):
            write(named[1], Path(named[1]).read_text("utf-8") + text)
        elif language in ("sh", "python"):
            run(language, text)
