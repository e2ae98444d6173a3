"""From the tables of `electrodes` to each needle's line, by way of any markups that they name."""

from pathlib import Path

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.io.markups import Markup, read_markups
from sutura.parameters import Values

_TIP_WORDS = ("tip", "target")
_ENTRY_WORDS = ("entry", "skin")
_CLEARLY_NEARER = 0.5  # The ratio of two ends' distances from the tumours


def with_directions(tables: list[Values], folder: Path, targets: Array) -> list[Values]:
    """A table for each needle, with its `tip` or `middle`, its `direction`, and any `entry`.

    Args:
        targets: The middle of each tumour.
    """
    needles = []
    for table in tables:
        if "markup" in table:
            markups = read_markups(folder / table["markup"])
            with located(table["markup"]):
                if not markups:
                    raise InputError("it holds no markup.")
                needles += [_through(*_entry_and_tip(markup, targets)) for markup in markups]
        elif "entry" in table:
            needles.append(_through(np.array(table["entry"]), np.array(table["tip"])))
        else:
            needles.append(table)
    return needles


def _through(entry: Array, tip: Array) -> Values:
    if np.array_equal(entry, tip):
        raise InputError("a needle's entry and its tip are the same point.")
    return {"tip": tip, "direction": tip - entry, "entry": entry}


def _entry_and_tip(markup: Markup, targets: Array) -> Array:
    """A markup's two points, the entry first.

    The points' labels say which is which. Failing that, the tip is the one that is clearly nearer
    a tumour, or else the second.
    """
    if len(markup.points) != 2:
        raise InputError(
            f"a needle is a line of two points, and this {markup.kind} has {len(markup.points)}."
        )
    first, second = (_role_in(label) for label in markup.labels)
    if first != second:
        tip_is_first = first == "tip" or second == "entry"
    elif len(targets):
        to_first, to_second = np.linalg.norm(markup.points[:, None] - targets, axis=2).min(axis=1)
        tip_is_first = to_first < _CLEARLY_NEARER * to_second
    else:
        tip_is_first = False
    return markup.points[::-1] if tip_is_first else markup.points


def _role_in(label: str) -> str | None:
    for role, words in (("tip", _TIP_WORDS), ("entry", _ENTRY_WORDS)):
        if any(word in label.casefold() for word in words):
            return role
    return None
