"""A pattern's sizes as parameters of the flap. Nothing here changes a model.

Patterns may share a size, as the advancement and the V-Y share `flap_length`. It is then one
parameter, although each pattern keeps its own default and bounds.
"""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

from sutura.errors import InputError
from sutura.geometry.skin.pattern_file import Size
from sutura.geometry.skin.sources import (
    BUILT_IN,
    PatternSource,
    is_mesh,
    name_of,
    place_of,
    read_pattern,
)
from sutura.parameters import Parameter, Values


@dataclass(frozen=True)
class SizeParameter(Parameter):
    """A size of one pattern or more. Its `only_for` is "pattern", and then their names."""

    def acts(self, values: Values) -> bool:
        return "pattern" not in values or super().acts({"pattern": name_of(values["pattern"])})


def sizes_in(source: PatternSource) -> Mapping[str, Size]:
    """The sizes that a pattern declares. A finished mesh has none."""
    return {} if is_mesh(source) else read_pattern(source).sizes


@dataclass(frozen=True)
class PatternSizes:
    """The sizes of one pattern.

    Attributes:
        pattern: The value of the parameter `pattern`, as the user gave it.
    """

    pattern: PatternSource
    sizes: Mapping[str, Size]

    @property
    def defaults(self) -> Values:
        return {name: size.default for name, size in self.sizes.items()}

    @property
    def set_by_defect(self) -> list[str]:
        """The sizes that follow from `defect_diameter`, if that is given."""
        return [name for name, size in self.sizes.items() if size.for_defect]

    def added_to(self, parameters: Mapping[str, Parameter], leads: bool) -> dict[str, Parameter]:
        """A new mapping, of these parameters and this pattern's sizes.

        Args:
            leads: This is the pattern in use, so a size that it shares takes its bounds.
        """
        pattern_name = name_of(self.pattern)
        extended = dict(parameters)
        for name, size in self.sizes.items():
            own = _parameter_for(name, size, pattern_name)
            known = extended.setdefault(name, own)
            if not isinstance(known, SizeParameter) or known.unit != own.unit:
                raise InputError(
                    f"{place_of(self.pattern)}: {name} already means something else. Rename it."
                )
            has_other_bounds = (own.lower, own.upper) != (known.lower, known.upper)
            shared = own if leads and has_other_bounds else known
            patterns = dict.fromkeys([*known.only_for, pattern_name])
            extended[name] = replace(shared, only_for=tuple(patterns))
        return extended

    def check_bounds(self, values: Values) -> None:
        """A study may vary the pattern, and then a shared size has the bounds of only one."""
        for name, size in self.sizes.items():
            if values[name] is not None:
                _parameter_for(name, size, name_of(self.pattern)).read(values[name])

    def check_with_defect(self, given: Collection[str]) -> None:
        """Refuse `defect_diameter` if it would set no size, or one that is among those given."""
        if not self.set_by_defect:
            raise InputError(
                f"no size of the pattern {name_of(self.pattern)} follows from defect_diameter. "
                "Leave that out, or choose a pattern that closes a defect."
            )
        for name in self.set_by_defect:
            if name in given:
                raise InputError(f"{name} follows from defect_diameter. Give one or the other.")


def _parameter_for(name: str, size: Size, pattern_name: str) -> SizeParameter:
    """Fill in what the pattern leaves unsaid: the unit from the name, and the lower bound."""
    unit = size.unit
    if unit is None:
        unit = "degree" if "angle" in name else "mm"
    lower = size.lower
    if lower is None:
        lower = 0 if size.default > 0 else -math.inf
    return SizeParameter(
        name,
        size.default,
        unit,
        size.meaning,
        lower=lower,
        upper=size.upper,
        strict=True,
        assumed=pattern_name in BUILT_IN,
        remeshes=True,
        only_for=("pattern", pattern_name),
    )
