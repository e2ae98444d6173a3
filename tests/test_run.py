"""`./run` and a real package manager, in a clone whose environment holds little but Python."""

import os
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]

ENVIRONMENT = """
channels: [conda-forge]
dependencies: [python=3.12, pip>=25.1, hatchling, editables, six=1.16]
"""
PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "sutura"
version = "1"

[dependency-groups]
checks = ["ruff"]
manual = ["mkdocs"]
dask = ["six>=1.17"]
"""


def make_clone(folder):
    (folder / "sutura").mkdir(parents=True)
    (folder / "sutura/__init__.py").touch()
    (folder / "environment.yml").write_text(ENVIRONMENT)
    (folder / "pyproject.toml").write_text(PROJECT)
    shutil.copy(ROOT / "run", folder)
    return folder


def start(clone, *command, **options):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    environment = os.environ | {"PYTHONPATH": ""}
    return subprocess.Popen([clone / "run", *command], env=environment, **pipes, **options)


def run(clone, *command, status=0):
    """The command's standard output and standard error."""
    process = start(clone, *command)
    printed, errors = process.communicate(timeout=600)
    assert process.returncode == status, errors
    return printed, errors


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    """A clone whose first build was killed part of the way through."""
    clone = make_clone(tmp_path_factory.mktemp("built"))
    first = start(clone, "true", start_new_session=True)
    while not (clone / ".environment/sutura/lib").exists():
        assert first.poll() is None, first.communicate()
        time.sleep(0.01)
    os.killpg(first.pid, signal.SIGKILL)
    first.communicate()
    assert "Building" in run(clone, "true")[1]
    return clone


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "give a command"), (["--with", "torch", "true"], "pytorch"), (["--with"], "one of")],
)
def test_a_mistaken_command_is_refused_before_anything_is_built(arguments, message, tmp_path):
    clone = make_clone(tmp_path)
    assert message in run(clone, *arguments, status=2)[1]
    assert not (clone / ".environment").exists()


@pytest.mark.slow
def test_the_output_and_the_status_are_the_commands_own(built):
    script = "import sutura; print(sutura.__file__); raise SystemExit(7)"
    assert run(built, "python", "-c", script, status=7) == (f"{built}/sutura/__init__.py\n", "")


@pytest.mark.slow
def test_a_link_to_the_clone_does_not_build_it_again(built, tmp_path):
    (tmp_path / "link").symlink_to(built)
    assert run(tmp_path / "link", "true") == ("", "")


@pytest.mark.slow
def test_a_tool_is_added_once_when_first_needed(built):
    assert not (built / ".environment/sutura/bin/ruff").exists()
    in_a_shell = start(built, "bash", "-c", "ruff --version")
    as_a_module = start(built, "python", "-m", "ruff", "--version")
    outputs = [process.communicate(timeout=600) for process in (in_a_shell, as_a_module)]
    assert all(printed.startswith("ruff ") for printed, _ in outputs)
    assert sum(errors.count("Adding") for _, errors in outputs) == 1
    assert not (built / ".environment/sutura/bin/mkdocs").exists()


@pytest.mark.slow
def test_a_tool_may_not_replace_a_package_that_sutura_runs_on(built):
    assert "six" in run(built, "--with", "dask", "true", status=1)[1]
    assert run(built, "python", "-c", "import six; print(six.__version__)")[0] == "1.16.0\n"


@pytest.mark.slow
def test_a_built_clone_runs_without_being_written_to(built):
    def times_of_change():
        return {path: path.lstat().st_mtime_ns for path in built.rglob("*")}

    run(built, "python", "-c", "pass")
    before = times_of_change()
    run(built, "python", "-c", "import sutura")
    assert times_of_change() == before


@pytest.mark.slow
def test_two_commands_at_once_share_one_build_of_a_changed_environment(built):
    (built / "environment.yml").write_text(ENVIRONMENT.replace("six=1.16", "six=1.16, toolz"))
    processes = [start(built, "python", "-c", "import toolz") for _ in range(2)]
    errors = "".join(process.communicate(timeout=600)[1] for process in processes)
    assert [process.returncode for process in processes] == [0, 0], errors
    assert errors.count("Building") == 1
