"""Scans as scanners write them: unwelded, with holes and stray pieces, in any unit.

A *mask* is a text file that lists some of a scan's triangles by their numbers in its file.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.geometry.scans.cleaning import manifold_triangles, oriented, patched, welded
from sutura.geometry.scans.surface import TINY, Surface
from sutura.io.files import write_whole
from sutura.io.frames import MILLIMETRES, Frame, millimetres_in
from sutura.io.surfaces import LARGEST_BODY, read_surface
from sutura.io.tables import read_table
from sutura.parameters import Parameter

EXAMPLE_FACE = Path(__file__).with_name("face.ply")

_SMALLEST = 40.0  # mm across: a patch of skin
_FACE_SIZE = 190  # mm across, from which a scan's true unit is guessed
_FEWEST_TRIANGLES = 50
_PATCH = -1  # The source of a triangle that is not in the file


class WrongSize(InputError):
    """A scan's size suggests another unit. `surface` is the scan in its file's own numbers."""

    def __init__(self, message: str, surface: Surface | None = None) -> None:
        super().__init__(message)
        self.surface = surface


@dataclass(frozen=True)
class Scan:
    """A cleaned surface, which remembers its file's triangles.

    Attributes:
        sources: Each triangle's number in the file, or −1 for one that patches a hole.
        count: The number of triangles in the file.
        unit: The length in mm of the file's unit.
        frame: That which the file states, if any. The surface stays in it.
    """

    surface: Surface
    sources: Array
    count: int
    unit: float = 1.0
    frame: Frame | None = None

    @property
    def patches(self) -> Array:
        """Whether each triangle was added to close a hole."""
        return self.sources == _PATCH

    def read_mask(self, path: Path) -> Array:
        """Whether a mask lists each triangle. It numbers them from 0, and may be empty."""
        if path.is_file() and not path.read_bytes().strip():
            return np.zeros(len(self.sources), dtype=bool)
        table = read_table(path, ["triangle"], any_header=True)
        if len(table.columns) > 1:
            raise InputError(
                f"{path}: a mask is one column, with a triangle's number on each line."
            )
        heading = next(iter(table.columns))
        number = Parameter(heading, lower=0, upper=self.count - 1, integer=True)
        return np.isin(self.sources, table.values(number))

    def surrounded_by(self, listed: Array) -> Array:
        """The region that a mask's triangles surround."""
        # A mask cannot list a patch over a hole, so a patch joins the wound that it borders.
        surrounded = self.surface.within(listed | self.patches)
        beside_listed = self.surface.to_points(listed.astype(float)) > 0
        return surrounded & beside_listed


def write_mask(path: Path, triangle_numbers: Iterable[int]) -> None:
    write_whole(path, "".join(f"{number}\n" for number in triangle_numbers))


def read_scan(path: Path, units: str | None = None, option: str = "--units") -> Scan:
    """A file's surface, cleaned and in mm. A size that suggests another unit is refused.

    Args:
        units: By default the file's own, or mm if it does not say.
        option: How the user gives `units`, for messages.
    """
    with located(option):
        given_scale = millimetres_in(units) if units else None
    file = read_surface(path)
    scale = given_scale or file.unit or 1.0
    raw = Surface(file.points, file.triangles)
    size = _size_of(raw)
    with located(path):
        if not _SMALLEST <= size * scale <= LARGEST_BODY:
            raise WrongSize(
                f"it is about {size * scale:.3g} mm across, and a scan of skin must be "
                f"{_SMALLEST:g} to {LARGEST_BODY:g}. If it is in another unit, try {option} "
                f"{_likeliest_unit(size)}.",
                raw,
            )
        return replace(cleaned(raw.moved(raw.points * scale)), unit=scale, frame=file.frame)


def cleaned(raw: Surface) -> Scan:
    """A scan that is welded and faces outward, with no stray pieces or small holes.

    No edge of it has more than two triangles.
    """
    whole = welded(raw)
    sources = manifold_triangles(whole)
    if len(sources) < _FEWEST_TRIANGLES:
        raise InputError("it has too few whole triangles to be a scan of skin.")
    triangles, kept = oriented(Surface(whole.points, whole.triangles[sources]))
    large_pieces, _ = Surface(whole.points, triangles).part(kept)
    surface = patched(large_pieces)
    patches = np.full(len(surface.triangles) - len(large_pieces.triangles), _PATCH)
    return Scan(surface, sources=np.append(sources[kept], patches), count=len(raw.triangles))


def _size_of(surface: Surface) -> float:
    """The diameter of a ball that holds 90% of the area. Pose and stray pieces hardly change it."""
    distances = np.linalg.norm(surface.centres - np.median(surface.centres, axis=0), axis=1)
    return 2 * np.quantile(distances, 0.9, weights=surface.areas + TINY, method="inverted_cdf")


def _likeliest_unit(size: float) -> str:
    """The unit in which a size comes nearest to that of a face, as a ratio."""
    ratios = {name: max(size, TINY) * length / _FACE_SIZE for name, length in MILLIMETRES.items()}
    return min(ratios, key=lambda name: abs(np.log(ratios[name])))
