"""A calibration on disk: a JSON object with a line for each of its fields."""

import json
from dataclasses import fields
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sutura.errors import InputError
from sutura.forceps.calibration import Calibration
from sutura.io.files import require_file, to_json, write_whole

FORMAT = 1
_KIND = "Sutura forceps calibration"
_ARRAYS = (
    "ranges",
    "coefficients",
    "covariance",
    "noise",
    "freedom",
    "drawn_coefficients",
    "drawn_noise",
)


def save(calibration: Calibration, path: str | PathLike[str]) -> None:
    """Write a calibration as JSON.

    The file's `polynomial` is there for people and other programs. Loading ignores it.
    """
    entries = {"kind": _KIND, "format": FORMAT, "polynomial": calibration.polynomial}
    for field in fields(calibration):
        value = getattr(calibration, field.name)
        if value is not None:
            entries[field.name] = value
    lines = [f" {to_json(key)}: {to_json(value)}" for key, value in entries.items()]
    write_whole(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")


def load(path: str | PathLike[str]) -> Calibration:
    """Read a calibration that `save` wrote, in this release or an earlier one."""
    path = Path(path)
    require_file(path, most_megabytes=200)
    try:
        entries = json.loads(path.read_bytes())
        if entries.pop("kind") != _KIND:
            raise ValueError("another kind of file")
        if entries.pop("format") <= FORMAT:
            return _calibration_from(entries)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise InputError(
            f"{path}: this is not a calibration from `sutura forceps fit`, or it is damaged."
        ) from None
    raise InputError(f"{path} is from a later Sutura. Upgrade to open it.")


def _calibration_from(entries: dict[str, Any]) -> Calibration:
    del entries["polynomial"]
    for key in _ARRAYS:
        if key in entries:
            entries[key] = np.array(entries[key], dtype=float)
    calibration = Calibration(**entries)
    calibration.confounded()  # It multiplies the arrays together, and fails if one is cut short.
    return calibration
