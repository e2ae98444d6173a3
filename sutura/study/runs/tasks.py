"""One run as plain data, which can cross between processes and go into the ledger."""

import hashlib
import uuid
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sutura.catalogue import ModelSource
from sutura.errors import InputError
from sutura.io.declarations import describe_output
from sutura.io.files import pack_arrays, to_json
from sutura.outputs import Domain, Output
from sutura.parameters import Values

IDLE_STATUS = 75  # The exit status of a worker that left because it had nothing to do
DIGEST_LENGTH = 32  # Hexadecimal digits of a hash that serve as a name
WORKPLACE = "program-runs"  # In a study's folder
_MOST_MEGABYTES = 900  # SQLite holds at most 1,000 in a row.


@dataclass(frozen=True)
class ModelToLoad:
    """The part of a `Job` with which a worker can begin to load the model."""

    source: ModelSource
    folder: Path
    workplace: Path | None = field(default=None, compare=False)  # Unknown to one that starts ahead


@dataclass(frozen=True)
class Job:
    """What a worker needs to know to make a model's runs.

    Attributes:
        source: An installed model's name, "file.py:name", or the section for an outside one.
        version: The model's version when the runs were planned.
        folder: What the names of files are relative to.
        timeout: The seconds that one run may take.
        workplace: A folder for any files that runs need to write.
        token: Different for each job, so that no worker outlives an edit of the model.
    """

    source: ModelSource
    version: str
    folder: Path
    timeout: float | None = None
    workplace: Path | None = None
    token: str = field(default_factory=lambda: uuid.uuid4().hex)

    @property
    def to_load(self) -> ModelToLoad:
        return ModelToLoad(self.source, self.folder, self.workplace)


@dataclass(frozen=True, slots=True)
class Task:
    """A run to make.

    Attributes:
        values: Of every parameter.
        derivatives_by: The parameters by which to differentiate the outputs too.
        stored_layout: The digest of a layout that the ledger holds, and that need not be sent.
    """

    values: Values
    derivatives_by: tuple[str, ...] = ()
    stored_layout: str = ""


def derivatives_of(output: str) -> str:
    """The name under which an output's derivatives are stored, a row for each parameter."""
    return f"{output} derivatives"


@dataclass(frozen=True)
class Layout:
    """What a run's numbers mean. Most runs share theirs, so the ledger keeps each only once.

    Attributes:
        digest: A hash of the rest.
        outputs: The outputs' declarations, as JSON.
        domain: The packed arrays of the mesh and the abscissae.
    """

    digest: str
    outputs: str
    domain: bytes

    @classmethod
    def of(cls, outputs: Mapping[str, Output], domain: Domain, stored: str = "") -> "Layout":
        """If its digest is the `stored` one, the ledger has its domain, which is left out."""
        declarations = to_json([describe_output(output) for output in outputs.values()])
        digest = hashlib.sha256(declarations.encode())
        for name, array in domain.items():
            digest.update(name.encode() + np.asarray(array).tobytes())
        short_digest = digest.hexdigest()[:DIGEST_LENGTH]
        packed = pack_arrays(domain) if domain and short_digest != stored else b""
        return cls(short_digest, declarations, packed)


@dataclass(frozen=True)
class Outcome:
    """A finished run, packed for the ledger.

    Attributes:
        reason: Why it failed. Empty if it succeeded.
        scalars: The outputs that are single numbers, as JSON.
        arrays: The other outputs, packed.
        imports: The user's modules that it ran on, as an `ImportWatcher` lists them.
    """

    seconds: float
    reason: str = ""
    scalars: str = "{}"
    arrays: bytes | None = None
    layout: Layout | None = None
    imports: str = ""

    @property
    def failed(self) -> bool:
        return bool(self.reason)


def outcome_of(
    values: Mapping[str, Any],
    outputs: Mapping[str, Output],
    domain: Domain,
    seconds: float,
    stored_layout: str = "",
) -> Outcome:
    """Pack a run that succeeded, from its outputs' values and their declarations."""
    scalars = {name: value for name, value in values.items() if np.ndim(value) == 0}
    arrays = {name: value for name, value in values.items() if name not in scalars}
    for part, content in (("outputs", arrays), ("mesh", domain)):
        megabytes = sum(np.asarray(array).nbytes for array in content.values()) / 1e6
        if megabytes > _MOST_MEGABYTES:
            raise InputError(
                f"one run has {megabytes:,.0f} MB of {part}, past the ledger's limit of "
                f"{_MOST_MEGABYTES} MB. Return fewer or coarser arrays."
            )
    return Outcome(
        seconds,
        scalars=to_json(scalars),
        arrays=pack_arrays(arrays) if arrays else None,
        layout=Layout.of(outputs, domain, stored_layout),
    )
