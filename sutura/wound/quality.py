"""How well a scan shows the skin: the size of its triangles, and its noise."""

from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.surface import Surface, unit

_SD_PER_MEDIAN = 1.483  # A normal variable's sd, over the median of its magnitude
_NOISE_GAIN = 1.36  # Of white noise in `_roughness`, where each point has six neighbours

_MOST_SPACING = 20  # mm
_MOST_NOISE = 1.2  # mm
_SMALLEST_WIDTH = 8  # mm, on any scan
_SMALLEST_DEPTH = 2  # mm
_WIDTH_OVER_SPACING = 3
_DEPTH_OVER_NOISE = 8


@dataclass(frozen=True)
class Quality:
    """The resolution and the noise of a scan, or of part of it.

    Attributes:
        spacing: The usual distance between its points, in mm.
        noise: Their standard deviation about a smooth surface, in mm. On a coarse mesh, real
            features that are too small for it count as noise.
    """

    spacing: float
    noise: float

    @classmethod
    def of(cls, scan: Surface, region: Array | None = None) -> "Quality":
        chosen = ~scan.boundary if region is None else region & ~scan.boundary
        if not chosen.any():
            chosen = np.ones(len(scan.points), dtype=bool)
        return cls(
            spacing=float(np.sqrt(np.median(scan.masses[chosen]))),
            noise=float(_SD_PER_MEDIAN * np.median(np.abs(_roughness(scan)[chosen])) / _NOISE_GAIN),
        )

    @property
    def smallest_wound(self) -> tuple[float, float]:
        """The width and the depth, in mm, below which a wound may well be missed."""
        width = max(_SMALLEST_WIDTH, _WIDTH_OVER_SPACING * self.spacing)
        depth = max(_SMALLEST_DEPTH, _DEPTH_OVER_NOISE * self.noise)
        return width, depth

    def require_fit_to_judge(self) -> None:
        if self.spacing > _MOST_SPACING:
            cause = f"its points are {self.spacing:.0f} mm apart, and the limit is {_MOST_SPACING}"
        elif self.noise > _MOST_NOISE:
            cause = f"it has {self.noise:.1f} mm of noise, and the limit is {_MOST_NOISE:g}"
        else:
            return
        raise InputError(
            f"the scan is too poor to tell a wound from healthy skin: {cause}. Check its --units, "
            "scan again, or list the wound's triangles with --mask."
        )


def _roughness(scan: Surface) -> Array:
    """Each point's height over its neighbours, less theirs. Even curvature then gives none."""
    linked = (scan.graph > 0).astype(float)
    counts = linked.sum(axis=1)
    normals = unit(linked @ scan.normals)
    heights = ((scan.points - linked @ scan.points / counts[:, None]) * normals).sum(axis=1)
    return heights - linked @ heights / counts
