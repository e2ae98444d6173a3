"""Rows that sum a table up, such as its means, and so are not among its runs or readings.

A label alone does not show one: "max" may name a run, and a mean may be labelled in any language
or not at all. So the row's numbers are compared with the statistics of the other rows.
"""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import stdtrit

from sutura.arrays import Array
from sutura.errors import InputError

_EXTREMES = ("min", "max", "minimum", "maximum")
_WORDS = (
    *("mean", "average", "avg", "median", "total", "sum", "count", "variance", "var", "cv"),
    *("sd", "s.d", "std", "stdev", "std dev", "std. dev", "st dev", "standard deviation"),
    *("se", "sem", "standard error", *_EXTREMES),
)
_LABELS = {
    spelling + ending
    for word in _WORDS
    for spelling in (word, word.upper(), word.title(), word.capitalize(), "StDev")
    for ending in ("", ".", ":")
}
_COUNTED = re.compile(r"(?P<stem>.*?)(?P<count>\d+)")

_FEWEST_SUMMED = 3
_MOST_AT_THE_FOOT = 12  # Rows
_LONGEST_SEARCHED = 10_000  # Rows. In a longer table, only a label or a blank row raises suspicion.
_MOST_DECIMALS = 12
_MOST_COUNT_DIGITS = 12

# Rows at the foot are taken for statistics if runs would match as well with no more than this
# chance. Less is asked where a blank row sets them apart.
_CHANCE = 1e-4
_CHANCE_IF_APART = 0.05


def _sd(numbers: Array) -> float:
    return float(numbers.std(ddof=1))


def _standard_error(numbers: Array) -> float:
    return _sd(numbers) / float(np.sqrt(numbers.size))


_STATISTICS: tuple[Callable[[Array], float], ...] = (
    *(np.mean, np.median, np.sum, np.size, np.min, np.max, np.ptp, np.std, np.var),
    *(partial(np.quantile, q=0.25), partial(np.quantile, q=0.75), _sd, _standard_error),
    lambda numbers: _sd(numbers) ** 2,
    # The coefficient of variation, also in per cent
    lambda numbers: _sd(numbers) / numbers.mean(),
    lambda numbers: 100 * _sd(numbers) / numbers.mean(),
    # Half of the mean's 95% interval
    lambda numbers: 1.96 * _standard_error(numbers),
    lambda numbers: stdtrit(numbers.size - 1, 0.975) * _standard_error(numbers),
)


@dataclass(frozen=True)
class Suspects:
    """The rows of a table that may be summaries.

    Attributes:
        rows: The number of every row in the file.
        labels: By index, the labels that name a statistic.
        starts: The indices at which a block of statistics at the foot may begin.
    """

    rows: Sequence[int]
    labels: dict[int, str]
    starts: list[int]

    @classmethod
    def among(cls, rows: Sequence[int], columns: Collection[Sequence[str]]) -> "Suspects":
        """Those among the rows of these numbers, given the columns that may hold labels."""
        labels: dict[int, str] = {}
        for cells in columns:
            if not _LABELS.isdisjoint(cells):
                labels |= {index: cell for index, cell in enumerate(cells) if cell in _LABELS}
        if len(rows) - len(labels) < _FEWEST_SUMMED:
            return cls(rows, {}, [])

        foot = range(max(len(rows) - _MOST_AT_THE_FOOT, _FEWEST_SUMMED), len(rows))
        starts = [
            index
            for index in foot
            if len(rows) <= _LONGEST_SEARCHED or index in labels or _is_apart(rows, index)
            if index in labels or not any(_counts_on(cells, index) for cells in columns)
        ]
        return cls(rows, labels, starts)

    def __bool__(self) -> bool:
        return bool(self.labels or self.starts)

    def summaries(self, numbers: Array) -> list[int]:
        """The indices of those that are summaries.

        Args:
            numbers: The table's rows × columns, with NaN for what is not a number.
        """
        found: list[int] = []
        for start in self.starts:
            found = self._block_from(start, numbers)
            if found:
                break
        others = np.delete(numbers, [*self.labels, *found], axis=0)
        for index, label in self.labels.items():
            if index in found:
                continue
            if _chance_of_match(numbers[index], others) is not None:
                found.append(index)
            elif not self._is_extreme(index):
                raise InputError(
                    f"row {self.rows[index]} is labelled '{label}', but is not that of the other "
                    "rows. Remove it if it sums some up, or else rename it."
                )
        return sorted(found)

    def _block_from(self, start: int, numbers: Array) -> list[int]:
        """The rows from `start` on, if they are statistics of those above. Otherwise, none."""
        earlier_labels = [index for index in self.labels if index < start]
        above = np.delete(numbers[:start], earlier_labels, axis=0)
        chance = 1.0
        is_named = False
        block = range(start, len(numbers))
        for index in block:
            own_chance = _chance_of_match(numbers[index], above)
            if own_chance is None:
                if is_named or chance < _CHANCE**2:
                    raise InputError(
                        f"row {self.rows[index]} stands under a summary, but is no statistic that "
                        "Sutura knows. Remove it, or move it above the summary if it is data."
                    )
                return []
            chance *= own_chance
            is_named |= index in self.labels and not self._is_extreme(index)
        allowed = _CHANCE_IF_APART if _is_apart(self.rows, start) else _CHANCE
        return list(block) if is_named or chance < allowed else []

    def _is_extreme(self, index: int) -> bool:
        """Such a label may also name a run."""
        return self.labels[index].casefold().strip(".:") in _EXTREMES


def _is_apart(rows: Sequence[int], index: int) -> bool:
    return rows[index] > rows[index - 1] + 1


def _counts_on(cells: Sequence[str], index: int) -> bool:
    """Whether a cell goes on from the two above it, as "run 7" does from "run 5" and "run 6"."""
    matches = [_COUNTED.fullmatch(cell) for cell in cells[index - 2 : index + 1]]
    stems = {match["stem"] for match in matches if match}
    counts = [int(match["count"][-_MOST_COUNT_DIGITS:]) for match in matches if match]
    return len(stems) == 1 and np.diff(counts).tolist() == [1, 1]


def _chance_of_match(row: Array, others: Array) -> float | None:
    """If one statistic of the other rows gives all of a row's numbers, how likely that is by luck.

    None if no statistic does, to within the rounding of the row and of the others.
    """
    filled = np.isfinite(row) & (np.isfinite(others).sum(axis=0) > 1)
    numbers = row[filled]
    columns = [column[np.isfinite(column)] for column in others.T[filled]]
    roundings = np.array(list(map(_rounding, numbers, columns)))
    for statistic in _STATISTICS:
        # The rounding of the terms of a sum adds up.
        tolerances = roundings * np.sqrt(len(others)) if statistic is np.sum else roundings
        with np.errstate(all="ignore"):
            misses = np.abs(numbers - [statistic(column) for column in columns])
        if (misses <= tolerances).all():
            if len(columns) < 2:  # In one column alone, a run could well equal some statistic.
                return 1.0
            return float(np.prod(list(map(_chance_of_hit, numbers, tolerances, columns))))
    return None


def _rounding(number: float, column: Array) -> float:
    """How far a statistic may lie from the column's own, if either was rounded for display."""
    finest = min(map(_last_place, column[:100]))
    of_column = finest / 2 if finest < 1 else 0
    return _last_place(number) / 2 + of_column + 1e-12 * abs(number)


def _chance_of_hit(number: float, rounding: float, column: Array) -> float:
    """That a run would come so close. A design may well repeat a value, or have a centre point."""
    usual = np.append(column, (column.min() + column.max()) / 2)
    if np.isclose(number, usual, rtol=1e-12, atol=0).any():
        return 1.0
    return min(1.0, 2 * rounding / np.ptp(np.append(column, number)))


def _last_place(number: float) -> float:
    """The value of a number's last digit: 0.01 for 3.14, and 1e-10 for 3.14e-8."""
    if number.is_integer():
        return 1.0
    digits, exponent = np.format_float_scientific(number).split("e")
    decimals = len(digits.partition(".")[2])
    return 10.0 ** (int(exponent) - min(decimals, _MOST_DECIMALS))
