"""Finding the study file that a command names."""

from os import PathLike
from pathlib import Path

from sutura.catalogue import examples
from sutura.errors import unknown


def study_path(source: str | PathLike[str]) -> Path:
    """The path as it is given, or else that of the shipped example with this name."""
    path = Path(source)
    is_bare_name = len(path.parts) == 1 and not path.suffix
    if not is_bare_name or path.is_file():
        return path
    if path.name not in examples():
        raise unknown("study file or example", path.name, examples())
    return examples()[path.name]
