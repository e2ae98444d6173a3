"""A text with placeholders such as {{ load }}, in Jinja's language."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from jinja2 import meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from sutura.errors import InputError, RunFailed
from sutura.io.files import require_file

_DIGITS = 12  # CalculiX and Abaqus read only the first 20 characters of a number.
_FROM_MATH = ("sqrt", "exp", "log", "sin", "cos", "tan", "radians", "pi")


def _as_written(value: Any) -> Any:
    """A float with few enough digits, and an array as a list of them with commas."""
    if isinstance(value, float):
        return repr(float(f"{value:.{_DIGITS}g}"))
    if getattr(value, "ndim", 0):
        return ", ".join(_as_written(float(entry)) for entry in value.ravel())
    return value


class Template:
    """A text to fill in with a run's values. Its `name` is for messages.

    Attributes:
        placeholders: For each name in the text, the place where it first stands.
    """

    def __init__(self, text: str, name: str) -> None:
        self._name = name
        environment = SandboxedEnvironment(
            undefined=jinja2.StrictUndefined,
            finalize=_as_written,
            keep_trailing_newline=True,
            newline_sequence="\r\n" if "\r\n" in text else "\n",
            comment_start_string="{{#",  # Scripts have their own use for "{#".
            comment_end_string="#}}",
        )
        environment.globals.update({each: getattr(math, each) for each in _FROM_MATH})
        try:
            tree = environment.parse(text)
            names = meta.find_undeclared_variables(tree)
            self._template = environment.from_string(tree)
        except jinja2.TemplateSyntaxError as error:
            raise InputError(
                f"{name}, line {error.lineno}: {error.message}. A placeholder is a name in double "
                "braces, as in {{ load }}."
            ) from None
        for power in tree.find_all(nodes.Pow):
            if isinstance(power.left, nodes.Neg | nodes.Pow):
                raise InputError(
                    f"{name}, line {power.lineno}: Jinja works out -a**b and a**b**c from the "
                    "left, unlike Python. Write -(a**b), or a**(b**c)."
                )
        self.placeholders: dict[str, str] = {}
        for node in tree.find_all(nodes.Name):
            if node.name in names:
                self.placeholders.setdefault(node.name, f"{name}, line {node.lineno}")

    @classmethod
    def read(cls, folder: Path, name: str) -> "Template":
        """Whatever the file's encoding, the bytes round its placeholders stay as they are."""
        require_file(folder / name, most_megabytes=200)
        return cls((folder / name).read_bytes().decode(errors="surrogateescape"), name)

    def filled(self, values: Mapping[str, Any]) -> str:
        try:
            return self._template.render(values)
        except (jinja2.TemplateError, ArithmeticError, TypeError, ValueError) as error:
            raise RunFailed(f"{self._name} could not be filled in: {error}.") from None
