"""Studies of a plan: the questions on offer, and `sutura study` at work on one of them."""

import re
import subprocess
import sys
import tempfile
import tomllib
from importlib.resources import files
from pathlib import Path
from string import Template

from sutura.planner.plans import Json, Plan

_PROGRESS = re.compile(r"^(?P<title>[^:\n]+): (?P<done>\d+) of (?P<total>\d+) .*\n", re.MULTILINE)
_LONGEST_ERROR = 2000  # Characters from the end of the log, that the page shows
_SUTURA = (sys.executable, "-P", "-m", "sutura.cli")


def questions(plan: Plan, folder: Path) -> Json:
    """By question, the text of the sections that make the plan into a study."""
    _, values = plan.load(folder)
    margins = ', "margin_retraction"' if values.get("margins") else ""
    texts = tomllib.loads((files(__package__) / f"questions/{plan.model}.toml").read_text("utf-8"))
    return {
        question: Template(text).substitute(margins=margins) for question, text in texts.items()
    }


class RunningStudy:
    """A study in a process of its own. Its results go in a folder of its name, beside its file."""

    def __init__(self, file: Path) -> None:
        self.folder = file.with_suffix("")
        self._report_before = self._report_time()
        self._log = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            [*_SUTURA, "study", str(file), "--output", str(self.folder)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=self._log,
        )

    @property
    def is_running(self) -> bool:
        return self._process.poll() is None

    def state(self) -> Json:
        """Its latest progress and, once it has ended, any error and whether it wrote a report."""
        is_running = self.is_running
        log = Path(self._log.name).read_text(errors="replace")
        steps = [match.groupdict() for match in _PROGRESS.finditer(log)]
        state: Json = {"running": is_running, "progress": steps[-1] if steps else None}
        if not is_running:
            if self._process.returncode:
                messages = _PROGRESS.sub("", log).strip()
                state["error"] = messages[-_LONGEST_ERROR:] or "It was stopped."
            if self._report_time() != self._report_before:
                state["report"] = f"{self.folder.name}/report.html"
        return state

    def stop(self) -> None:
        """End the study. Its runs are kept, and it takes up from them if it is started again."""
        self._process.terminate()
        self._process.wait()

    def _report_time(self) -> int | None:
        report = self.folder / "report.html"
        return report.stat().st_mtime_ns if report.exists() else None
