"""Finding a model: an installed one by its name, or a user's own.

- `functions`: a Python function, whose file `sources` runs and fingerprints
- `programs`: an outside solver, with its `templates` and its `commands`
- `remote`: a model on a UM-Bridge server
"""

import copy
from collections.abc import Mapping
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from sutura.catalogue.functions import FunctionModel
from sutura.catalogue.sources import fingerprint, import_file
from sutura.errors import InputError, located, unknown
from sutura.model import Model

ModelSource = str | Mapping[str, Any]
"""A model's name, or a study file's section for one: {"program": ...} or {"umbridge": ...}."""


def installed() -> dict[str, Any]:
    """The entry points of the group `sutura.models`, by name."""
    return {point.name: point for point in entry_points(group="sutura.models")}


def examples() -> dict[str, Path]:
    """The shipped study files, by name."""
    paths = sorted((Path(__file__).parents[1] / "examples").glob("*.toml"))
    return {path.stem: path for path in paths}


def load_model(name: ModelSource, folder: Path = Path(), /, **options: Any) -> Model:
    """Make the named model. The name of a user's file is relative to `folder`."""
    if not isinstance(name, str):
        model = _load_outside(name, folder)
        model.fix(options)
    elif ":" in name:
        model = _load_from_file(name, folder, options)
    else:
        model = _load_installed(name, options)
    model.folder = folder
    return model


def _load_outside(source: Mapping[str, Any], folder: Path) -> Model:
    from sutura.catalogue.programs import Program
    from sutura.catalogue.remote import Remote

    if set(source) == {"program"}:
        with located("[program]"):
            return Program(folder, **source["program"])
    if set(source) == {"umbridge"}:
        with located("[umbridge]"):
            return Remote(**source["umbridge"])
    raise InputError('a model as a dict has one key, "program" or "umbridge".')


def _load_installed(name: str, options: dict[str, Any]) -> Model:
    if name.endswith(".py"):
        raise InputError(f"name the function too, as in '{name}:my_function'.")
    points = installed()
    if name not in points:
        raise unknown("model", name, points)
    model_class = points[name].load()
    return model_class(**options)


def _load_from_file(name: str, folder: Path, options: dict[str, Any]) -> Model:
    """The model that "file.py:attribute" names, with a version that changes when the file does."""
    file, _, attribute = name.rpartition(":")
    path = (folder / file).resolve()
    module = import_file(path)
    if not hasattr(module, attribute):
        callables = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{file}: {unknown('function', attribute, callables)}")

    model = as_model(getattr(module, attribute), **options)
    model.name = name
    model.version = f"{model.version}+{fingerprint(path)}"
    return model


def load_original(name: str) -> Model | None:
    """The installed model behind stored results, for its pictures. No user's file is run."""
    return load_model(name) if name in installed() else None


def as_model(source: Any, /, **options: Any) -> Model:
    """A model from a model, a subclass of `Model` or a function, with the options fixed."""
    if isinstance(source, Model):
        model = copy.copy(source)  # The caller's own stays as it is.
        model.fix(options)
        return model
    if isinstance(source, type) and issubclass(source, Model):
        return source(**options)
    if callable(source):
        return FunctionModel(source, **options)
    raise InputError(f"{source!r} is neither a function nor a model.")
