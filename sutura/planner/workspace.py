"""The folder in which the planner was started: all that the page may read and write."""

import itertools
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from sutura.errors import InputError, located
from sutura.io.files import files_named_in, write_whole
from sutura.io.surfaces import SUFFIXES
from sutura.planner.plans import Json, Plan
from sutura.study.study_file import StudyFile, read_plan

_FILE_NAME = re.compile(r"\w[\w .()-]{0,100}")
_KINDS = {
    "surfaces": tuple(SUFFIXES),
    "images": (".nii", ".nii.gz", ".nrrd"),
    "outlines": ("summary.json", ".mrk.json"),
    "toml": (".toml",),
}
_MOST_FOLDERS = 200
_ON_A_NEW_SCAN = {"pattern": "transposition", "defect_diameter": 12, "resolution": "coarse"}
_MODELS = ("flap", "ablation3d")


class Exists(InputError):
    """A file is in the way, and the user has not yet said to replace it."""


class Workspace:
    """The files of one folder. Plans are saved in it, so that their relative paths stay true."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self._also_readable: set[Path] = set()

    def listing(self) -> Json:
        """The files that a plan could use, here and in the folders just below."""
        folders = (path for path in self.folder.glob("[!.]*") if path.is_dir())
        paths = [*self.folder.glob("[!.]*")]
        for folder in itertools.islice(folders, _MOST_FOLDERS):
            if os.access(folder, os.R_OK):
                paths += folder.glob("[!.]*")
        names = sorted(str(path.relative_to(self.folder)) for path in paths if self._holds(path))
        listing: Json = {
            kind: [name for name in names if name.lower().endswith(endings)]
            for kind, endings in _KINDS.items()
        }
        listing["outlines"] = [
            name
            for name in listing["outlines"]
            if not (self.folder / name).with_name("runs.csv").exists()  # A study's summary
        ]
        listing["toml"] = [name for name in listing["toml"] if len(Path(name).parts) == 1]
        return listing | {"folder": str(self.folder)}

    def require_readable(self, content: Mapping[str, Any]) -> None:
        """Refuse a file elsewhere, unless a file that the user opened names it."""
        for path in files_named_in(dict(content), self.folder):
            if not (self._holds(path) or path.resolve() in self._also_readable):
                raise InputError(
                    f"{path.name} is outside {self.folder}. Copy it there, or name it in a case "
                    "file and open that."
                )

    def open(self, name: str) -> Json:
        """A scan, a case or a study, as a plan. Of a study, also the text of its other sections."""
        if name.lower().endswith(_KINDS["surfaces"]):
            parameters = _ON_A_NEW_SCAN | {"surface": name}
            return {"name": Path(name).stem, "model": "flap", "parameters": parameters}
        path = self.folder / Path(name).name
        spec = StudyFile.read(path)
        with located(name):
            if spec.model not in _MODELS:
                raise InputError(
                    f'the planner opens a file whose model is "{_MODELS[0]}" or "{_MODELS[1]}".'
                )
        parameters = dict(spec.parameters)
        self._also_readable |= {each.resolve() for each in files_named_in(parameters, self.folder)}
        opened: Json = {"name": path.stem, "model": spec.model, "parameters": parameters}
        if spec.inputs:
            study = read_plan(path)
            # What the study varies is shown at a typical value, and what Sutura adds is left out.
            written = _document_in(path)
            medians = study.inputs.medians()
            parameters |= {name: medians[name] for name in written["inputs"]}
            del written["model"]
            written.pop("parameters", None)
            opened["study"] = tomlkit.dumps(written).strip()
        return opened

    def save_plan(self, name: str, plan: Plan, replace: bool) -> Path:
        """Write a case file. One that is replaced keeps its comments."""
        path = self.path_of(name)
        document = _document_in(path) if path.exists() else tomlkit.document()
        if document.keys() - {"model", "title", "parameters"}:
            raise InputError(f"{path.name} holds more than a plan. Choose another name.")
        write_whole(self._path_to_write(name, replace), _with_plan(document, plan, left_out=()))
        return path

    def save_study(self, name: str, plan: Plan, sections: str, replace: bool) -> Path:
        """Write a study file: the plan, less what the text of the other sections varies."""
        try:
            document = tomlkit.parse(sections)
        except tomlkit.exceptions.TOMLKitError as error:
            raise InputError(f"the study is not valid TOML: {error}") from None
        text = _with_plan(document, plan, left_out=document.get("inputs", ()))
        StudyFile.of(document.unwrap())
        path = self.path_of(name)
        if not (path.is_file() and path.read_bytes() == text.encode()):
            write_whole(self._path_to_write(name, replace), text)
        return path

    def path_of(self, name: str) -> Path:
        if not _FILE_NAME.fullmatch(name):
            raise InputError("a name may have letters, digits, spaces, dots, dashes and brackets.")
        return self.folder / (name if name.lower().endswith(".toml") else f"{name}.toml")

    def _path_to_write(self, name: str, replace: bool) -> Path:
        path = self.path_of(name)
        if path.exists() and not replace:
            raise Exists(f"{path.name} exists. Replace it?")
        return path

    def _holds(self, path: Path) -> bool:
        return path.resolve().is_relative_to(self.folder)


def _document_in(path: Path) -> Any:
    try:
        return tomlkit.parse(path.read_text("utf-8-sig"))
    except (tomlkit.exceptions.TOMLKitError, UnicodeDecodeError):
        raise InputError(f"{path.name} is not a plan. Choose another name.") from None


def _with_plan(document: Any, plan: Plan, left_out: Any) -> str:
    """The document's text, once it holds the plan. A value that is the same is left as written."""
    document["model"] = plan.model
    wanted = {name: value for name, value in plan.parameters.items() if name not in left_out}
    written = document.setdefault("parameters", tomlkit.table())
    for name in written.keys() - wanted.keys():
        del written[name]
    for name, value in wanted.items():
        if written.get(name) != value:
            written[name] = _inline(value)
    return tomlkit.dumps(document)


def _inline(value: Any) -> Any:
    """A table on one line, which may stand anywhere among the parameters."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: _inline(item) for key, item in value.items()})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(_inline, value))
        return array
    return value
