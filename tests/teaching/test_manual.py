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
from typing import get_args

import pytest
import typer
from pydantic import BaseModel

from sutura.catalogue.programs import ProgramSpec
from sutura.catalogue.remote import RemoteSpec
from sutura.cli.app import app
from sutura.study.study_file import StudyFile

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


def keys_in(annotation):
    """The keys of a schema, and of every schema inside it."""
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        for key, field in annotation.model_fields.items():
            yield key
            yield from keys_in(field.annotation)
    for argument in get_args(annotation):
        yield from keys_in(argument)


def test_the_reference_names_every_key_of_a_study_file():
    page = (DOCS / "reference/study-file.md").read_text("utf-8")
    named = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", page))))
    keys = set(keys_in(StudyFile | ProgramSpec | RemoteSpec))
    assert {"sampling", "target_error", "templates"} <= keys
    assert keys - named == set()


def test_the_reference_names_every_command_and_option():
    page = (DOCS / "reference/commands.md").read_text("utf-8")
    with_own_pages = ("fit", "wound", "forceps")
    for name, command in typer.main.get_command(app).commands.items():
        assert f"`sutura {name}" in page
        if name not in with_own_pages:
            options = [option for each in command.params for option in each.opts]
            assert [each for each in options if each[0] == "-" and each not in page] == []
