"""What the examination of a scan found, and the files that show it."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import trimesh

from sutura.arrays import Array
from sutura.geometry.scans.scan import Scan, write_mask
from sutura.geometry.scans.surface import Surface
from sutura.io.files import to_json, write_whole
from sutura.io.folders import OutputFolder
from sutura.io.surfaces import write_surface
from sutura.wound.candidates import Candidate
from sutura.wound.filler import Filler
from sutura.wound.quality import Quality
from sutura.wound.wounds import Wound, healed_scan

if TYPE_CHECKING:
    from matplotlib.figure import Figure

File = str | PathLike[str]

FILLER_FILE = "filler.stl"
HEALED_FILE = "healed.ply"
LABELLED_FILE = "labelled.ply"
MASK_FILE = "wound-mask.txt"
PICTURE_FILE = "wound.png"
SUMMARY_FILE = "summary.json"
_FILES = (FILLER_FILE, HEALED_FILE, LABELLED_FILE, MASK_FILE, PICTURE_FILE, SUMMARY_FILE)

_SKIN_RGBA = (222, 184, 160, 255)
_WOUND_RGBA = (180, 30, 40, 255)


@dataclass(frozen=True)
class Findings:
    """A scan's wounds and their fillers, in mm and in the scan's own pose.

    Attributes:
        scan: As it was cleaned.
        quality: Its spacing and noise.
        wounds, fillers: From the largest to the smallest.
        unsure: Hollows that may or may not be wounds. They are not filled.
    """

    scan: Scan
    quality: Quality
    wounds: list[Wound]
    fillers: list[Filler]
    unsure: list[Candidate]

    @cached_property
    def healed(self) -> Surface:
        """The scan's surface, with its wounds filled."""
        return healed_scan(self.scan.surface, self.wounds)

    @property
    def regions(self) -> list[Array]:
        """For each wound, whether each of the scan's points is inside it."""
        return [self.scan.surface.region_of(wound.points) for wound in self.wounds]

    @property
    def wounded(self) -> Array:
        """Whether each of the scan's triangles is part of a wound."""
        return self._triangles_of(self.regions)

    @property
    def summary(self) -> dict[str, Any]:
        """The content of `summary.json`: wounds, unsure hollows, and how good the scan is."""
        wounds = [
            wound.measures | {"least_thickness": float(filler.thickness.min())}
            for wound, filler in zip(self.wounds, self.fillers, strict=True)
        ]
        unsure = [
            {"at": hollow.place.tolist(), "depth": hollow.depth, "flaw": hollow.flaw}
            for hollow in self.unsure
        ]
        return {"wounds": wounds, "unsure": unsure, "scan": asdict(self.quality)}

    def plot(self) -> "Figure":
        """The scan, its wounds, the healed surface and the largest filler, side by side."""
        from sutura.wound.pictures import draw_findings

        surface = self.scan.surface
        unsure = self._triangles_of(surface.region_of(hollow.points) for hollow in self.unsure)
        return draw_findings(surface, self.healed, self.wounds, self.fillers, self.wounded, unsure)

    def save(self, folder: File) -> None:
        """Write the filler, the healed and labelled scans, the mask, the picture and the summary.

        Without a wound there is no filler, and an earlier one is removed.
        """
        frame = self.scan.frame
        surface = self.scan.surface
        wounded = self.wounded
        colours = np.where(wounded[:, None], _WOUND_RGBA, _SKIN_RGBA).astype(np.uint8)
        with findings_folder(Path(folder)).staging(last=SUMMARY_FILE) as staging:
            write_whole(staging / SUMMARY_FILE, to_json(self.summary, indent=1))
            if self.fillers:
                solid: Any = trimesh.util.concatenate([filler.solid() for filler in self.fillers])
                write_surface(staging / FILLER_FILE, solid.vertices, solid.faces, frame)
            write_surface(staging / HEALED_FILE, self.healed.points, self.healed.triangles, frame)
            write_surface(
                staging / LABELLED_FILE, surface.points, surface.triangles, frame, colours
            )
            write_mask(staging / MASK_FILE, self.scan.sources[wounded & ~self.scan.patches])
            self.plot().savefig(staging / PICTURE_FILE, dpi=130)

    def _triangles_of(self, regions: Iterable[Array]) -> Array:
        surface = self.scan.surface
        return surface.touching(surface.union(regions))


def findings_folder(folder: Path, reads: Sequence[Path] = ()) -> OutputFolder:
    """The place for an examination's files, checked."""
    output = OutputFolder(folder, "wound", reads)
    output.check(_FILES)
    return output
