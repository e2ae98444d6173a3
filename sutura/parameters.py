"""A model's parameters: each is declared once, and reads and checks its own values."""

import math
import re
from dataclasses import dataclass
from functools import cache
from numbers import Real
from typing import Any

from sutura.errors import InputError, unknown

Values = dict[str, Any]

_QUANTITY = re.compile(r"\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(.*?)\s*")
# Pint evaluates arithmetic, so a unit may hold digits only as a short exponent or a leading "1/".
_UNIT = re.compile(r"(1(?=\s*/))?(?:[^\d^*]|\*(?!\*)|(?:\^|\*\*)-?\d(?!\s*(?:\^|\*\*))){1,60}")


@dataclass(frozen=True)
class Parameter:
    """A number that a model depends on, or a choice among words.

    Attributes:
        default: None for a parameter that is off, or derived, unless it is given.
        lower, upper: The physical bounds, which a value may equal unless `strict` is set.
        choices: The words allowed, for a parameter that is not a number.
        text: Any string is allowed.
        file: Names a file, from the model's folder. With `choices`, a file may stand for a choice.
        period: The shift that changes nothing, as 180° does for a fibre direction.
        assumed: The default is an assumption, not a sourced value.
        remeshes: A change needs a new mesh, so sweeps keep equal values together.
        only_for: The name of a choice, then its words under which this parameter acts.
    """

    name: str
    default: Any = None
    unit: str = ""
    meaning: str = ""
    lower: float = -math.inf
    upper: float = math.inf
    strict: bool = False
    choices: tuple[str, ...] = ()
    period: float | None = None
    integer: bool = False
    text: bool = False
    required: bool = False
    assumed: bool = False
    remeshes: bool = False
    only_for: tuple[str, ...] = ()
    file: bool = False

    @property
    def label(self) -> str:
        return label(self.name, self.unit)

    @property
    def allowed(self) -> str:
        """The choices or bounds, in words."""
        if self.choices:
            return ", ".join(self.choices) + ", or a file" * self.file
        above, below = ("above", "below") if self.strict else ("at least", "at most")
        limits = [(above, self.lower), (below, self.upper)]
        return " and ".join(f"{word} {at:.6g}" for word, at in limits if math.isfinite(at))

    def nudge(self, value: float) -> float:
        """A step for a difference quotient, which stays within the bounds."""
        step = 1e-7 * (self.period or max(abs(value), abs(self.default or 0)) or 1)
        return step if value + step < self.upper else -step

    def acts(self, values: Values) -> bool:
        """Whether the choices among these values leave this parameter any part to play."""
        choice, *words = self.only_for or ("",)
        return choice not in values or values[choice] in words

    def names_file(self, value: Any) -> bool:
        return self.file and value is not None and (not self.choices or "." in str(value))

    def read(self, value: Any) -> Any:
        """The value as the model takes it: in the declared unit, and within bounds."""
        if value is None and self.default is None and not self.required:
            return None
        if self.text or self.names_file(value):
            return str(value)
        if self.choices:
            for choice in self.choices:
                if str(value).strip().casefold() == choice.casefold():
                    return choice
            raise unknown(self.name, value, self.choices)
        number = self.number(value)
        on_bound = number in (self.lower, self.upper)
        if not self.lower <= number <= self.upper or (self.strict and on_bound):
            raise InputError(
                f"{self.name} is {with_unit(number, self.unit, digits=8)}, "
                f"but must be {self.allowed}."
            )
        if self.integer and not number.is_integer():
            raise InputError(f"{self.name} is {number:g}, but must be a whole number.")
        return int(number) if self.integer else number

    def parse(self, text: str) -> Any:
        """Like `read`, for a command line or a table, where every value is text."""
        return self.read(text)

    def number(self, value: Any) -> float:
        """A bare number, or a string such as "5.8 kPa", as a finite number in the declared unit."""
        if isinstance(value, str) and (match := _QUANTITY.fullmatch(value.replace("−", "-"))):
            number = self._convert(float(match[1]), match[2], value)
        elif isinstance(value, Real) and not isinstance(value, bool):
            number = float(value)
        else:
            number = math.nan
        if not math.isfinite(number):
            raise InputError(f"{self.name} must be a finite number, not {value!r}.")
        return number

    def difference(self, value: Any) -> float:
        """Like `number`, for a spread: a deviation of "2 K" is 2 °C, not −271.15 °C."""
        if isinstance(value, str) and (match := _QUANTITY.fullmatch(value)):
            return self.number(value) - self.number(f"0 {match[2]}")
        return self.number(value)

    def _convert(self, number: float, unit: str, text: str) -> float:
        if not unit or unit == self.unit:
            return number
        if re.match(r",\d", unit):
            raise InputError(f"{self.name} is {text!r}. Write numbers with a decimal point.")
        units = _unit_registry()
        wanted = f"a unit like {self.unit}" if self.unit else "no unit"
        problem = InputError(f"{self.name} takes {wanted}, so {text!r} does not fit.")
        if not _UNIT.fullmatch(unit):
            raise problem
        try:
            given, declared = units.Unit("1" + unit if unit[0] == "/" else unit), self.unit
            # Root units tell an angle from a pure number; dimensions do not.
            fits = units.get_root_units(given)[1] == units.get_root_units(declared)[1]
            converted = float(units.Quantity(number, given).to(declared).magnitude)
        except Exception:  # Pint's parser raises half a dozen unrelated types.
            raise problem from None
        if not fits:
            raise problem
        # Without the rounding, "5.8 kPa" and 0.0058 would be different runs.
        return float(f"{converted:.14g}")


@dataclass(frozen=True)
class Undeclared(Parameter):
    """An argument of a user's function, which takes numbers, words and lists as they come."""

    def parse(self, text: str) -> Any:
        if self.text:
            return text
        if re.fullmatch(r"[-+]?\d+", text):
            return int(text)
        try:
            number = float(text)
        except ValueError:
            return {"true": True, "false": False}.get(text.casefold(), text)
        return self.read(number)

    def read(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.read(item) for item in value]
        if isinstance(value, dict):
            return {key: self.read(item) for key, item in value.items()}
        if isinstance(value, str | int) and not self.text:
            return value
        return super().read(value)


@cache
def _unit_registry() -> Any:
    import pint

    return pint.UnitRegistry()


def unit_in(value: Any) -> str:
    """The unit in a string such as "5.8 kPa", or else none."""
    match = isinstance(value, str) and _QUANTITY.fullmatch(value)
    return match[2] if match else ""


def label(name: str, unit: str) -> str:
    """The text for an axis or a column."""
    return f"{name} ({unit})" if unit else name


def with_unit(value: Any, unit: str, digits: int = 4) -> str:
    """A value as it is written in a sentence."""
    text = f"{value:.{digits}g}" if isinstance(value, float) else str(value)
    return f"{text}°" if unit == "degree" else f"{text} {unit}".strip()
