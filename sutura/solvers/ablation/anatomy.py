"""The patient's liver, tumours, vessels and neighbours as solids, from a case file's tables."""

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from sutura.arrays import Array
from sutura.errors import located
from sutura.geometry.needles.bodies import bodies_of
from sutura.geometry.needles.shapes import Solid, Union
from sutura.io.files import files_named_in, stamped
from sutura.io.images import Image
from sutura.parameters import Values
from sutura.solvers.ablation.regions import RegionReader

KINDS = ("tumours", "liver", "vessels", "spare")

_SEAM = 0.25  # mm. The smoothed surfaces of two labels that touch do not quite meet.


@dataclass(frozen=True, eq=False)
class Anatomy:
    """The solids of one case. Any of them may have no parts. No liver means that all is liver.

    Attributes:
        spare: The structures that neither a needle nor the lesion should touch.
        tables: For each of `KINDS`, the table that each part was made from.
        grid: The label map, or else the first mask, if there is one.
        folder: What the names of files are relative to.
    """

    liver: Union
    tumours: Union
    vessels: Union
    spare: Union
    tables: dict[str, list[Values]]
    grid: Image | None
    folder: Path

    @cached_property
    def tumour_bodies(self) -> list[Solid]:
        """Each tumour by itself, though one label or surface may hold several."""
        return [body for part in self.tumours.parts for body in bodies_of(part)]

    @cached_property
    def tumour_centres(self) -> Array:
        """A row for each of those: the middle of the box round it."""
        return np.array([body.bounds.mean(axis=0) for body in self.tumour_bodies]).reshape(-1, 3)

    def in_liver(self, points: Array) -> Array:
        """Whether each point is in the liver or in a tumour."""
        if not self.liver:
            return np.ones(len(points), dtype=bool)
        inside = self.liver(points) < 0
        inside[~inside] = self.tumours(points[~inside]) < _SEAM
        return inside


def anatomy_of(values: Values, folder: Path) -> Anatomy:
    """The anatomy that the values describe, with the names of files relative to `folder`.

    It is the very same object as before while the tables and the files stay the same. Solvers and
    the measures of the lesion count on that, to keep their work from one run to the next.
    """
    tables = {kind: values.get(kind) or [] for kind in KINDS}
    label_file = str(values["label_map"]) if values["label_map"] else None
    files = sorted(file.resolve() for file in files_named_in([tables, label_file], folder))
    # With its whole path, the label map keys the cache alike however the caller has named it.
    label_path = (folder / label_file).absolute() if label_file else None
    return _read_anatomy(json.dumps(tables), label_path, folder, tuple(map(stamped, files)))


@lru_cache(maxsize=2)
def _read_anatomy(
    tables_as_json: str, label_file: Path | None, folder: Path, stamps: object
) -> Anatomy:
    """The anatomy, cached. The tables come as text to key the cache, and `stamps` only keys it."""
    tables = json.loads(tables_as_json)
    reader = RegionReader([table for kind in KINDS for table in tables[kind]], label_file, folder)
    solids = {}
    for kind in KINDS:
        with located(kind):
            solids[kind] = Union([reader.solid(table) for table in tables[kind]])
    reader.check_frames()
    grid = next((label_map.grid for label_map in reader.images.values()), None)
    return Anatomy(**solids, tables=tables, grid=grid, folder=folder)
