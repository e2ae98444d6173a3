"""Finding a model: an installed one by its name, or a user's own by "file.py:name"."""

import ast
import hashlib
import inspect
import sys
import traceback
import types
from collections.abc import Callable, Iterator, Mapping
from importlib.metadata import entry_points
from math import isfinite
from os import PathLike
from pathlib import Path
from typing import Any

from sutura.errors import InputError, RunFailed, unknown
from sutura.model import Model, Solution, declare
from sutura.parameters import Parameter, Undeclared, Values


def installed() -> dict[str, Any]:
    """The entry points of the group `sutura.models`, by name."""
    return {point.name: point for point in entry_points(group="sutura.models")}


def examples() -> dict[str, Path]:
    """The shipped study files, by name."""
    paths = sorted(Path(__file__).with_name("examples").glob("*.toml"))
    return {path.stem: path for path in paths}


def load_model(name: str, folder: Path = Path(), /, **options: Any) -> Model:
    """Make the named model. The name of a user's file is relative to `folder`."""
    file, colon, attribute = name.rpartition(":")
    if not colon:
        points = installed()
        if name.endswith(".py"):
            raise InputError(f"name the function too, as in '{name}:my_function'.")
        if name not in points:
            raise unknown("model", name, points)
        model = points[name].load()(**options)
        model.folder = folder
        return model

    path = (folder / file).resolve()
    module = _import_file(path)
    if not hasattr(module, attribute):
        public = [key for key, value in vars(module).items() if callable(value)]
        raise InputError(f"{file}: {unknown('function', attribute, public)}")
    model = as_model(getattr(module, attribute), **options)
    model.name, model.version = name, f"{model.version}+{_fingerprint(path)}"
    model.folder = folder
    return model


def load_original(name: str) -> Model | None:
    """The installed model behind stored results, for its pictures. No user's file is run."""
    return load_model(name) if name in installed() else None


def as_model(source: Any, /, **options: Any) -> Model:
    """A model from a model, a class of them, or a function."""
    if isinstance(source, Model):
        source.fixed |= source.read(options)
        return source
    if isinstance(source, type) and issubclass(source, Model):
        return source(**options)
    if callable(source):
        return FunctionModel(source, **options)
    raise InputError(f"{source!r} is neither a function nor a model.")


class FunctionModel(Model):
    """A function of keywords that returns a dict of numbers and arrays."""

    def __init__(self, function: Callable[..., Any], /, **fixed: Any) -> None:
        self.function = function
        self.name = getattr(function, "__name__", "function")
        self.__doc__ = inspect.getdoc(function)
        arguments = inspect.signature(function).parameters.values()
        self.takes_any = any(argument.kind is argument.VAR_KEYWORD for argument in arguments)
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        self.parameters = declare(*(_declared(a) for a in arguments if a.kind in named))
        self.files = [str(a.default) for a in arguments if isinstance(a.default, PathLike)]
        super().__init__(**fixed)

    def parameter(self, name: str) -> Parameter:
        if self.takes_any and name not in self.parameters:
            self.parameters = {**self.parameters, name: Undeclared(name, required=True)}
        return super().parameter(name)

    def solve(self, values: Values) -> Solution:
        # None stands for the function's own default, which may be any object.
        outputs = self.function(**{name: v for name, v in values.items() if v is not None})
        if not (isinstance(outputs, Mapping) and outputs):
            raise RunFailed(
                f"{self.name} must return a dict of named outputs, not {type(outputs).__name__}."
            )
        return Solution({str(name): value for name, value in outputs.items()})


def _declared(argument: inspect.Parameter) -> Parameter:
    default = argument.default
    plain = isinstance(default, str | int) or (isinstance(default, float) and isfinite(default))
    return Undeclared(
        argument.name,
        default if plain else None,
        required=default is argument.empty,
        integer=argument.annotation in (int, "int"),
        text=argument.annotation in (str, "str"),
    )


def _import_file(path: Path) -> types.ModuleType:
    """Run a file from its source: a cached compilation can miss an edit made within a second."""
    if not path.is_file():
        raise InputError(f"there is no file {path}.")
    module = sys.modules[f"_sutura_{path.stem}"] = types.ModuleType(f"_sutura_{path.stem}")
    module.__file__ = str(path)
    if str(path.parent) not in sys.path:
        sys.path.insert(0, str(path.parent))
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise InputError(f"{path.name} cannot be imported: {explain(error)}") from None
    return module


def _fingerprint(path: Path) -> str:
    """A hash of a file, and of the files in its folder that it imports, however indirectly."""
    sources, waiting = {}, [path]
    while waiting:
        file = waiting.pop()
        if file not in sources and file.is_file():
            sources[file] = file.read_bytes()
            waiting += _imported_files(sources[file], file, path.parent)
    return hashlib.sha256(b"\0".join(sources[file] for file in sorted(sources))).hexdigest()[:16]


def _imported_files(source: bytes, file: Path, top: Path) -> Iterator[Path]:
    """Where each import would find its module, if that is under `top`."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except SyntaxError:
        return
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            level = getattr(node, "level", 0)
            for alias in node.names:
                place = file.parents[level - 1] if level else top
                dotted = f"{getattr(node, 'module', '') or ''}.{alias.name}"
                for part in filter(None, dotted.split(".")):
                    place /= part
                    if part == "sutura":
                        break
                    yield from (place.with_suffix(".py"), place / "__init__.py")


def explain(error: BaseException) -> str:
    """An exception in one line, with its place if it is not one of Sutura's own."""
    if isinstance(error, InputError | RunFailed):
        return str(error)
    frames = traceback.extract_tb(error.__traceback__)
    where = ""
    if frames and not isinstance(error, SyntaxError):
        where = f" ({Path(frames[-1].filename).name}:{frames[-1].lineno})"
    return f"{type(error).__name__}: {' '.join(str(error).split())[:500]}{where}"
