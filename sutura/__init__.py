"""Sutura simulates surgery, and says how sure the answer is.

Heavy libraries are imported when first needed, so that `import sutura` is quick.
"""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sutura.errors import InputError, RunFailed
from sutura.model import Model, Presentation, Result, declare
from sutura.outputs import Output, Solution
from sutura.parameters import Parameter

if TYPE_CHECKING:
    from sutura.study.folder import Study, open_study
    from sutura.study.workflow import run_study

__all__ = [
    "InputError",
    "Model",
    "Output",
    "Parameter",
    "Presentation",
    "Result",
    "RunFailed",
    "Solution",
    "Study",
    "declare",
    "model",
    "open_study",
    "run_study",
]

_LATE = {"Study": "study.folder", "open_study": "study.folder", "run_study": "study.workflow"}


def model(source: Any, /, **fixed: Any) -> Model:
    """A model to call, with some parameters fixed.

    Args:
        source: An installed model's name, "file.py:function", a function, or a study file's
            section as a dict: {"program": {...}} or {"umbridge": {...}}.
    """
    from sutura.catalogue import as_model, load_model

    if isinstance(source, str | dict):
        return load_model(source, Path(), **fixed)
    return as_model(source, **fixed)


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(f"sutura.{_LATE[name]}"), name)
    raise AttributeError(f"module 'sutura' has no attribute '{name}'")
