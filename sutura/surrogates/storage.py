"""A surrogate on disk: JSON and arrays, never a pickle.

surrogate.json describes the parameters and, under "emulators", each predictor. surrogate.npz holds
the domain's arrays as "domain/NAME", and those of the i-th predictor's emulator as "i/NAME".

Format 2 gives each predictor a warp, bounds, an inflation and an error, and has the arrays' hash.
Format 1 has none of them, and is read with their defaults.
"""

import hashlib
import json
import math
import zipfile
from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.io.declarations import (
    describe_output,
    describe_parameter,
    restore_output,
    restore_parameter,
)
from sutura.io.files import pack_arrays, to_json, unpack_arrays, write_whole
from sutura.surrogates.cokriging import CoKriging
from sutura.surrogates.emulator import Emulator, EmulatorState
from sutura.surrogates.events import Link
from sutura.surrogates.features import Features
from sutura.surrogates.kriging import PCAKriging
from sutura.surrogates.model import Surrogate
from sutura.surrogates.predictor import Predictor
from sutura.surrogates.warping import Warp

FORMAT = 2
_DESCRIPTION = "surrogate.json"
_ARRAYS = "surrogate.npz"
FILES = (_DESCRIPTION, _ARRAYS)

KINDS: dict[str, type[Emulator]] = {each.kind: each for each in (PCAKriging, CoKriging)}
"""The emulators that can be loaded, by their `kind`."""

_DEFAULT_KIND = PCAKriging.kind  # That of a predictor whose description names none
_SIGNS_OF_DAMAGE = (ValueError, KeyError, TypeError, EOFError, OSError, zipfile.BadZipFile)


def save_surrogate(surrogate: Surrogate, folder: Path) -> None:
    """Write both files into a folder that exists."""
    arrays = _prefixed("domain/", surrogate.domain)
    predictors = []
    for index, predictor in enumerate(surrogate.predictors.values()):
        state = predictor.emulator.state()
        arrays |= _prefixed(f"{index}/", state.arrays)
        predictors.append({**_describe_predictor(predictor), **state.description})
    packed = pack_arrays(arrays)
    description = {
        "format": FORMAT,
        "model": surrogate.name,
        "parameters": [describe_parameter(each) for each in surrogate.parameters.values()],
        "defaults": surrogate.fixed,
        "ranges": surrogate.ranges,
        "choices": surrogate.choices,
        "emulators": predictors,
        "arrays_sha256": hashlib.sha256(packed).hexdigest(),
    }
    # The description goes last, so that it never stands beside another surrogate's arrays.
    (folder / _DESCRIPTION).unlink(missing_ok=True)
    write_whole(folder / _ARRAYS, packed)
    write_whole(folder / _DESCRIPTION, to_json(description, indent=1))


def load_surrogate(folder: Path) -> Surrogate:
    """The surrogate in a study's folder, without its `original`."""
    if not (folder / _DESCRIPTION).is_file():
        raise InputError(
            f"{folder} holds no surrogate. Name the folder of a finished study that has a "
            "[surrogate] section."
        )
    try:
        description = json.loads((folder / _DESCRIPTION).read_bytes())
        if _is_readable(description):
            return _restore_surrogate(description, _arrays_of(description, folder))
    except _SIGNS_OF_DAMAGE:
        raise InputError(
            f"the surrogate in {folder} is damaged, or its {_ARRAYS} is from another study. Run "
            "the study again to refit it."
        ) from None
    raise InputError(f"the surrogate in {folder} is from a later Sutura. Upgrade to open it.")


def _arrays_of(description: dict[str, Any], folder: Path) -> dict[str, Array]:
    packed = (folder / _ARRAYS).read_bytes()
    digest = hashlib.sha256(packed).hexdigest()
    if description.get("arrays_sha256", digest) != digest:
        raise ValueError("these are not the arrays that were saved with the description")
    return unpack_arrays(packed)


def _describe_predictor(predictor: Predictor) -> dict[str, Any]:
    """All but the emulator's own state."""
    described: dict[str, Any] = {
        "output": describe_output(predictor.output),
        "features": asdict(predictor.features),
        "shape": predictor.shape,
        "landmarks": predictor.landmarks,
        "link": predictor.link,
        "warp": asdict(predictor.warp),
        "bounds": {
            side: bound
            for side, bound in zip(("lower", "upper"), predictor.bounds, strict=True)
            if math.isfinite(bound)
        },
        "inflation": predictor.inflation,
        "error": predictor.error,
    }
    if predictor.emulator.kind != _DEFAULT_KIND:
        described["kind"] = predictor.emulator.kind
    return described


def _is_readable(description: dict[str, Any]) -> bool:
    """Whether this release knows the format, and every kind of emulator in it."""
    if description["format"] > FORMAT:
        return False
    return all(_kind_of(described) in KINDS for described in description["emulators"])


def _kind_of(described: Any) -> str:
    return dict(described).get("kind", _DEFAULT_KIND)


def _restore_surrogate(description: dict[str, Any], arrays: Mapping[str, Array]) -> Surrogate:
    predictors = [
        _restore_predictor(described, _under(f"{index}/", arrays))
        for index, described in enumerate(description["emulators"])
    ]
    return Surrogate(
        name=description["model"],
        parameters={each["name"]: restore_parameter(each) for each in description["parameters"]},
        defaults=description["defaults"],
        ranges={name: (low, high) for name, (low, high) in description["ranges"].items()},
        choices=description["choices"],
        predictors={predictor.output.name: predictor for predictor in predictors},
        domain=_under("domain/", arrays),
    )


def _restore_predictor(described: dict[str, Any], arrays: Mapping[str, Array]) -> Predictor:
    emulator_class = KINDS[_kind_of(described)]
    link = described.get("link")
    bounds = described.get("bounds", {})
    return Predictor(
        output=restore_output(described["output"]),
        features=Features(**described["features"]),
        emulator=emulator_class.from_state(EmulatorState(described, arrays)),
        shape=tuple(described["shape"]),
        landmarks=tuple(described.get("landmarks", ())),
        link=Link(*link) if link else None,
        warp=Warp(**described.get("warp", {})),
        bounds=(bounds.get("lower", -math.inf), bounds.get("upper", math.inf)),
        inflation=described.get("inflation", 1.0),
        error=described.get("error"),
    )


def _prefixed(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    return {prefix + name: array for name, array in arrays.items()}


def _under(prefix: str, arrays: Mapping[str, Array]) -> dict[str, Array]:
    """The inverse of `_prefixed`, which leaves out the arrays that have another prefix."""
    return {
        name.removeprefix(prefix): array
        for name, array in arrays.items()
        if name.startswith(prefix)
    }
