import ast
import json
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]
FROM_CONDA = {"dolfinx", "basix", "ufl", "petsc4py", "mpi4py", "gmsh"}


def test_every_import_is_a_declared_dependency():
    imported = set()
    for path in (ROOT / "sutura").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                imported |= {name.split(".")[0] for name in names}
    outside = imported - sys.stdlib_module_names - FROM_CONDA - {"sutura"}
    provider = packages_distributions()
    needed = {provider[name][0].lower().replace("_", "-") for name in outside}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    declared = project["dependencies"] + project["optional-dependencies"]["wound"]
    assert needed == {re.match(r"[\w-]+", line)[0] for line in declared}


def test_the_wheel_ships_every_file(tmp_path):
    build = ["wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", ROOT]
    subprocess.run([sys.executable, "-m", "pip", *build], check=True)
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    files = [p for p in (ROOT / "sutura").rglob("*.*") if "__pycache__" not in p.parts]
    assert {str(path.relative_to(ROOT)) for path in files} <= shipped


def test_without_fenicsx_a_study_opens_and_predicts_and_a_solver_says_what_it_needs(flap_study):
    script = f"""
import json, sys
sys.modules.update(dict.fromkeys({FROM_CONDA}))
import sutura
study = sutura.open_study(sys.argv[1])
study.surrogate(theta=90).save("guess")
try:
    sutura.model("flap")()
except sutura.InputError as error:
    print(json.dumps([len(study.runs), str(error)]))
"""
    runs, message = json.loads(subprocess.check_output([sys.executable, "-c", script, flap_study]))
    assert runs == 250
    assert "conda-forge" in message
    assert (
        abs(json.loads(Path("guess/result.json").read_text())["outputs"]["mean_strain"] - 0.0371)
        < 2e-4
    )
