import ast
import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest
import yaml

import sutura

ROOT = Path(__file__).parents[1]
FROM_CONDA = {"dolfinx", "basix", "ufl", "petsc4py", "mpi4py", "gmsh"}
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]


def name_of(requirement):
    """A requirement's name on PyPI. conda-forge's lean builds end in -base."""
    return re.match(r"[\w-]+", requirement)[0].removesuffix("-base")


def test_every_import_is_a_declared_dependency():
    imported = set()
    for path in (ROOT / "sutura").rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                imported |= {name.split(".")[0] for name in names}
    outside = imported - sys.stdlib_module_names - FROM_CONDA - {"sutura"}
    provider = packages_distributions() | {"vtkmodules": ["vtk"]}  # conda's VTK lists no files.
    needed = {provider[name][0].lower().replace("_", "-") for name in outside}
    declared = PROJECT["dependencies"] + PROJECT["optional-dependencies"]["wound"]
    assert needed == set(map(name_of, declared))


def test_the_environment_has_every_dependency():
    *from_conda, last = yaml.safe_load((ROOT / "environment.yml").read_text())["dependencies"]
    assert set(map(name_of, PROJECT["dependencies"])) <= set(map(name_of, from_conda + last["pip"]))


def test_the_conda_recipe_has_the_version_and_the_dependencies_of_the_project():
    recipe = yaml.safe_load((ROOT / "conda/recipe.yaml").read_text())
    wheels, package = recipe["outputs"]
    from_pypi = re.findall(r'"(.+?)"', wheels["build"]["script"][-1])
    from_conda = [re.sub(r"(-base)? ", "", line) for line in package["requirements"]["run"]]
    assert recipe["context"]["version"] == PROJECT["version"]
    assert set(PROJECT["dependencies"]) <= set(from_pypi + from_conda)


def test_training_without_pytorch_says_how_to_get_it(invoke, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    refusal = invoke("wound", "train", "--generate", 5, "-o", "mine.safetensors", status=2)
    assert "./run --with pytorch" in refusal.err


def test_the_calculix_example_without_calculix_says_how_to_get_it(invoke, monkeypatch):
    monkeypatch.setenv("PATH", "")
    assert "Install CalculiX" in invoke("study", "calculix-strip", status=2).err


def test_the_wheel_ships_every_file(tmp_path):
    build = ["wheel", "--quiet", "--no-deps", "--no-build-isolation", "--no-index", ROOT]
    subprocess.run([sys.executable, "-m", "pip", *build], check=True)
    shipped = set(zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist())
    files = [p for p in (ROOT / "sutura").rglob("*.*") if "__pycache__" not in p.parts]
    assert {str(path.relative_to(ROOT)) for path in files} <= shipped


@pytest.mark.slow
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


@pytest.mark.slow
def test_a_procedure_from_another_package_gets_a_study_a_report_and_an_explorer(write, command):
    project = """
        [build-system]
        requires = ["hatchling"]
        build-backend = "hatchling.build"
        [project]
        name = "biopsy"
        version = "1"
        entry-points."sutura.models".biopsy = "biopsy:Biopsy"
    """
    model = """
        from sutura import Model, Output, Parameter, Solution, declare

        class Biopsy(Model):
            name = "biopsy"
            parameters = declare(Parameter("depth", 20.0, "mm"))
            outputs = declare(Output("force", unit="N"))

            def solve(self, values):
                return Solution({"force": 0.1 * values["depth"]})
    """
    write("package/pyproject.toml", project)
    write("package/biopsy/__init__.py", model)
    install = ["install", "--quiet", "--no-build-isolation", "--no-index", "--target", "site"]
    subprocess.run([sys.executable, "-m", "pip", *install, "./package"], check=True)
    study = (
        'model = "biopsy"\ninputs.depth.uniform = ["1 cm", "5 cm"]\nsampling.runs = 8\n[surrogate]'
    )
    environment = os.environ | {"PYTHONPATH": str(Path("site").resolve())}
    command("study", write("needle.toml", study), "-j", 1, env=environment)
    assert "force (N)" in Path("needle/explorer.html").read_text()
    assert "force" in Path("needle/report.html").read_text()
    assert sutura.open_study("needle").surrogate(depth=30)["force"] == pytest.approx(3, rel=1e-3)
