"""An outside solver as a model. Each run fills in its templates, in a folder of its own."""

import hashlib
import inspect
import json
import os
import shutil
import tempfile
from collections.abc import Callable, Collection, Mapping
from contextlib import chdir, suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

import numpy as np
from pydantic import Field

from sutura.catalogue.commands import (
    LOG,
    find_program,
    quote_from_log,
    refuse_values_in_scripts,
    run_command,
)
from sutura.catalogue.sources import fingerprint, import_file
from sutura.catalogue.templates import Template
from sutura.errors import InputError, RunFailed, explain, unknown
from sutura.io.files import digest_of, to_json
from sutura.io.run_outputs import read_output
from sutura.io.toml import Schema
from sutura.model import Model, declare, finite
from sutura.outputs import Solution
from sutura.parameters import Parameter, Undeclared, Values
from sutura.random_fields import UNEVEN, Uneven, with_arrays

VALUES = "sutura-values.json"

_SCRIPT_ENDINGS = (".py", ".sh", ".m", ".R", ".jl")


class ProgramSpec(Schema):
    """`[program]`.

    Attributes:
        command: The program, and then each of its arguments.
        templates: Files whose placeholders are filled in.
        files: Files or folders that are copied as they are.
        outputs: A JSON file that the program writes, or a function that reads its files.
        keep: The folders of runs that succeed, too.
    """

    command: Annotated[list[str], Field(min_length=1)]
    templates: list[str] = []
    files: list[str] = []
    outputs: str
    keep: bool = False


class Program(Model):
    """Another solver, run from input files. Its parameters are their placeholders.

    Args:
        folder: What the names of files are relative to.
        settings: The keys of `[program]`.
    """

    uneven = Uneven(UNEVEN)

    def __init__(self, folder: str | os.PathLike[str] = ".", **settings: Any) -> None:
        self.folder = Path(folder).absolute()
        self._spec = spec = ProgramSpec.of(settings)
        self.name = f"program {Path(spec.command[0]).name}"
        self._executable = find_program(spec.command[0], self.folder)
        refuse_values_in_scripts(spec.command)
        self._arguments = [Template(text, "command") for text in spec.command[1:]]
        self._templates = {name: Template.read(self.folder, name) for name in spec.templates}
        self._reader = self._load_reader()
        self._refuse_files_left_behind()

        self._uses: dict[str, str] = {}  # Where each parameter is first used
        for template in (*self._templates.values(), *self._arguments):
            self._uses = template.placeholders | self._uses
        self._uses |= {name: spec.outputs for name in self._read_values if name not in self._uses}
        self.parameters = declare(*(Undeclared(name, required=True) for name in self._uses))
        self.files = [*spec.templates, *self._copied_files()]
        self.version = self._digest()
        super().__init__()

    # Checks before any run

    def require_names(self, names: Collection[str]) -> None:
        """A misspelt placeholder shows as one with no value, beside a value with no placeholder."""
        given = [name for name in names if name != UNEVEN]
        unused = [name for name in given if name not in self._uses]
        for name, place in self._uses.items():
            if name not in given:
                close = get_close_matches(name, unused, n=1) or unused
                cure = f"Did you mean '{close[0]}'?" if close else "Fix it or vary it."
                raise InputError(f"{place}: the placeholder {name} has no value. {cure}")

    def parameter(self, name: str) -> Parameter:
        if name not in self.parameters:
            raise InputError(
                f"no template has the placeholder {{{{ {name} }}}}, so it would do nothing. They "
                f"have: {', '.join(self._uses) or 'none'}."
            )
        return self.parameters[name]

    def _load_reader(self) -> Callable[..., Any] | None:
        outputs = self._spec.outputs
        file, _, function = outputs.rpartition(":")
        if not file:
            if not outputs.lower().endswith(".json"):
                raise InputError(
                    'outputs names a JSON file that the program writes, as in "result.json", or a '
                    'function that reads its files, as in "read.py:outputs".'
                )
            if outputs in self._places:
                raise InputError(
                    f"{outputs} is copied into each run, and could pass for its result."
                )
            return None
        module = import_file((self.folder / file).resolve())
        if not callable(getattr(module, function, None)):
            functions = [name for name, value in vars(module).items() if callable(value)]
            raise InputError(f"{file}: {unknown('function', function, functions)}")
        return getattr(module, function)

    @property
    def _read_values(self) -> list[str]:
        """The reader is given the run's folder, and then any values that it names."""
        arguments = inspect.signature(self._reader).parameters.values() if self._reader else ()
        named = [each for each in arguments if each.kind is each.POSITIONAL_OR_KEYWORD]
        return [each.name for each in named[1:] if each.default is each.empty]

    @property
    def _places(self) -> list[str]:
        """Where the files and the templates go in a run's folder."""
        return [_place_of(name) for name in (*self._spec.files, *self._spec.templates)]

    def _refuse_files_left_behind(self) -> None:
        brought = [*self._places, self._spec.outputs]
        for argument in self._spec.command[1:]:
            path = Path(argument)
            is_script = path.suffix in _SCRIPT_ENDINGS and not path.is_absolute()
            if is_script and not any(path.is_relative_to(each) for each in brought):
                raise InputError(
                    f"each run has a folder of its own, which would lack {argument}. List it in "
                    "files."
                )

    def _copied_files(self) -> list[str]:
        """Every file that is copied, with those inside folders."""
        found = []
        for name in self._spec.files:
            path = self.folder / name
            if not path.exists():
                raise InputError(f"files: there is no {name}.")
            inside = sorted(path.rglob("*")) if path.is_dir() else [path]
            found += [os.path.relpath(each, self.folder) for each in inside if each.is_file()]
        return found

    def _digest(self) -> str:
        """Of all that decides a run. An installed program is known only by its name."""
        spec = self._spec
        parts: list[Any] = [
            spec.command,
            spec.outputs,
            {name: digest_of(self.folder / name) for name in self.files},
        ]
        if os.sep in spec.command[0]:
            parts.append(digest_of(self._executable))
        elsewhere = [path for path in map(Path, spec.command[1:]) if path.is_absolute()]
        parts += [digest_of(path) for path in elsewhere if path.is_file()]
        if self._reader:
            parts.append(fingerprint((self.folder / spec.outputs.rpartition(":")[0]).resolve()))
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    # One run

    def leftovers(self, values: Values) -> Path | None:
        if self.workplace is None:
            return None
        text = json.dumps([self.version, values], sort_keys=True)
        return self.workplace / hashlib.sha256(text.encode()).hexdigest()[:12]

    def solve(self, values: Values) -> Solution:
        folder = self.leftovers(values) or Path(tempfile.mkdtemp(prefix="sutura-run-"))
        shutil.rmtree(folder, ignore_errors=True)  # What an interrupted run left
        folder.mkdir(parents=True)
        try:
            solution = self._solve_in(folder, with_arrays(values))
        except RunFailed as failure:
            if self.workplace:
                raise
            raise RunFailed(f"{failure} Its folder is {folder}.") from None
        if not self._spec.keep:
            shutil.rmtree(folder)
        return solution

    def _solve_in(self, folder: Path, values: Values) -> Solution:
        self._fill(folder, values)
        stale = None
        if self._spec.files:  # They may hold an old result, which would hide a silent failure.
            with suppress(RunFailed):
                stale = self._read(folder, values).outputs
        self._run_in(folder, values)
        solution = self._read(folder, values)
        if stale and all(np.array_equal(stale[n], solution.outputs.get(n, ())) for n in stale):
            raise RunFailed(
                "its result was there before it ran. Remove old results from what files copies."
                + quote_from_log(folder)
            )
        return solution

    def _fill(self, folder: Path, values: Values) -> None:
        for name in self._spec.files:
            source = self.folder / name
            target = folder / _place_of(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if source.is_dir():
                shutil.copytree(source, target)
            else:
                shutil.copy(source, target)
        for name, template in self._templates.items():
            target = folder / _place_of(name)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(template.filled(values).encode(errors="surrogateescape"))
            shutil.copymode(self.folder / name, target)
        (folder / VALUES).write_text(to_json(values, indent=1), "utf-8")
        (folder / LOG).write_bytes(b"")

    def _run_in(self, folder: Path, values: Values) -> None:
        program = self._spec.command[0]
        executable = self._executable
        own_copy = folder / _place_of(program)
        if os.sep in program and own_copy.is_file():
            executable = own_copy  # A script that is itself a template runs as it was filled in.
        arguments = [argument.filled(values) for argument in self._arguments]
        run_command([str(executable), *arguments], folder, name=program)

    def _read(self, folder: Path, values: Values) -> Solution:
        source = self._spec.outputs
        try:
            if self._reader is None:
                if not (folder / source).is_file():
                    raise RunFailed(f"{self._spec.command[0]} did not write it.")
                found = json.loads((folder / source).read_bytes())
            else:
                takes_folder = bool(inspect.signature(self._reader).parameters)
                with chdir(folder):
                    named = {name: values[name] for name in self._read_values}
                    found = self._reader(folder, **named) if takes_folder else self._reader()
            return self._solution_of(found, folder)
        except json.JSONDecodeError as error:
            reason = f"it is not valid JSON: {error}."
        except Exception as error:
            reason = explain(error).rstrip(".") + "."
        raise RunFailed(
            f"the result could not be read from {source}: {reason}{quote_from_log(folder)}"
        )

    def _solution_of(self, found: Any, folder: Path) -> Solution:
        """An output that is a path is read from that file, as a curve or a field."""
        if not (isinstance(found, Mapping) and found):
            raise RunFailed(
                f'it must give named outputs, as in {{"force": 1.5}}, not {found!r:.60}.'
            )
        outputs = {}
        declarations = {}
        domain: dict[str, Any] = {}
        for name, value in found.items():
            if isinstance(value, os.PathLike):
                file = read_output(folder / value, name)
                value = file.values
                declarations[name] = file.output
                domain.update(file.domain)
            outputs[str(name)] = value
        for name, value in outputs.items():
            finite(name, value)  # While the run's folder is still there
        return Solution(outputs, domain, declarations=declarations)


def _place_of(name: str) -> str:
    """Where a file goes in a run's folder: as it is named, unless that leads outside."""
    path = Path(os.path.normpath(name))
    return path.name if path.is_absolute() or ".." in path.parts else str(path)
