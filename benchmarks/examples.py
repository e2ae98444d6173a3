"""The shipped examples from start to report, and the ways of installing Sutura."""

import json
import os
import sys
import tempfile
from pathlib import Path

from common import print_table, run_parts, timed

ROOT = Path(__file__).parents[1]


def speed():
    """Seconds on the clock, in an empty folder, with the forms already compiled."""
    commands = ["--help", "solve flap", "solve ablation"]
    commands += ["study flap-orientation", "study ablation-uncertainty"]
    for warm_up in commands[1:3]:
        timed("sutura", *warm_up.split())
    with tempfile.TemporaryDirectory() as home:
        rows = (
            [f"`sutura {c}`", f"{timed('sutura', *c.split(), cwd=home)[0]:.2f}"] for c in commands
        )
        print_table(["Command", "Seconds"], rows)


def installs():
    """A wheel and a git URL each run the first example; a plain pip install then opens it."""
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder)
        timed(sys.executable, "-m", "pip", "wheel", "--no-deps", ROOT, cwd=home)
        wheel = next(home.glob("*.whl"))
        timed("micromamba", "create", "-y", "-p", home / "env", "-f", ROOT / "environment.yml")
        inside = "micromamba", "run", "-p", home / "env"
        for name, source in (("wheel", wheel), ("git", f"git+{ROOT.resolve().as_uri()}")):
            timed(*inside, "pip", "install", source)
            _, where = timed(*inside, "python", "-c", "import sutura; print(sutura)", cwd=home)
            assert folder in where
            timed(*inside, "sutura", "study", "flap-orientation", "-o", name, cwd=home)
            print(name, json.loads((home / name / "summary.json").read_text())["recommendation"])
            timed(*inside, "pip", "uninstall", "-y", "sutura")

        timed(sys.executable, "-m", "venv", home / "plain")
        timed(home / "plain/bin/pip", "install", wheel)
        sutura = home / "plain/bin/sutura"
        print(timed(sutura, "predict", "wheel", "--set", "theta=45", "-o", "guess", cwd=home)[1])
        for request in ("solve flap", "study flap-orientation"):
            status = os.system(f"cd {folder} && {sutura} {request}")
            assert os.waitstatus_to_exitcode(status) == 2


if __name__ == "__main__":
    run_parts(speed, installs)
