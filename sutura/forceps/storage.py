"""A calibration on disk, as JSON."""

import json
from dataclasses import fields
from os import PathLike
from pathlib import Path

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
    """`polynomial` is there for people and other programs. Loading ignores it."""
    numbers = {field.name: getattr(calibration, field.name) for field in fields(calibration)}
    entries = {"kind": _KIND, "format": FORMAT, "polynomial": calibration.polynomial, **numbers}
    lines = (
        f" {to_json(key)}: {to_json(value)}" for key, value in entries.items() if value is not None
    )
    write_whole(Path(path), "{\n" + ",\n".join(lines) + "\n}\n")


def load(path: str | PathLike[str]) -> Calibration:
    require_file(path := Path(path), most_megabytes=200)
    try:
        saved = json.loads(path.read_bytes())
        if saved.pop("kind") == _KIND and saved.pop("format") <= FORMAT:
            del saved["polynomial"]
            calibration = Calibration(
                **saved | {key: np.array(saved[key], float) for key in _ARRAYS if key in saved}
            )
            calibration.confounded()  # It touches every array, so it shows any that is cut short.
            return calibration
    except (ValueError, KeyError, TypeError, AttributeError, IndexError):
        raise InputError(
            f"{path}: this is not a calibration from `sutura forceps fit`, or it is damaged."
        ) from None
    raise InputError(f"{path} is from a later Sutura. Upgrade to open it.")
