from pathlib import Path

import jupytext
import nbclient
import nbformat
import pytest

pytestmark = pytest.mark.manual

LESSONS = sorted((Path(__file__).parents[2] / "lessons").glob("*.py"))


@pytest.mark.parametrize("number", range(6))
def test_a_lesson_runs_and_its_results_show_as_pictures(number):
    notebook = jupytext.read(LESSONS[number])
    nbclient.execute(notebook, kernel_name="python3", timeout=300)
    nbformat.write(notebook, "lesson.ipynb")
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/png" in output.get("data", {}) for output in outputs) >= 2
    assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
