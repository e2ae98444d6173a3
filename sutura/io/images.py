"""Three-dimensional images, and writing them as NIfTI files. `label_maps` reads them."""

import gzip
from dataclasses import dataclass
from itertools import product

import numpy as np

from sutura.arrays import Array

NIFTI_UNITS = {"meter": 1000.0, "mm": 1.0, "micron": 1e-3}
"""The length of each, in mm."""

_ROUND_OFF = 1e-6  # mm


@dataclass(frozen=True)
class Image:
    """Values on a grid of voxels.

    Attributes:
        affine: The 4 × 4 matrix from a voxel's indices to its centre, in RAS and mm.
        file_unit: The one of `NIFTI_UNITS` that its file has.
    """

    values: Array
    affine: Array
    file_unit: str = "mm"

    def to_world(self, indices: Array) -> Array:
        """The positions in mm of rows of voxel indices."""
        return indices @ self.affine[:3, :3].T + self.affine[:3, 3]

    def to_indices(self, points: Array) -> Array:
        """The fractional voxel indices of rows of positions in mm."""
        return (points - self.affine[:3, 3]) @ np.linalg.inv(self.affine[:3, :3]).T

    def distance_to(self, points: Array) -> Array:
        """How far each position lies outside the grid, in mm."""
        half_voxel = 0.5  # An index is a voxel's middle.
        last = np.array(self.values.shape) - half_voxel
        nearest = self.to_world(self.to_indices(points).clip(-half_voxel, last))
        return np.linalg.norm(points - nearest, axis=1)

    def at(self, points: Array, outside: float) -> Array:
        """The values at some positions, linear between voxels."""
        from scipy.ndimage import map_coordinates

        indices = self.to_indices(points).T
        values = map_coordinates(self.values, indices, output=float, order=1, mode="nearest")
        return np.where(self.distance_to(points) < _ROUND_OFF, values, outside)

    def on_grid_of(self, other: "Image") -> "Image":
        """This image at another's voxels, with zero wherever it does not reach."""
        corners = other.to_indices(self.to_world(self._corners()))
        first = np.clip(np.floor(corners.min(axis=0)), 0, other.values.shape).astype(int)
        stop = np.clip(np.ceil(corners.max(axis=0)) + 1, 0, other.values.shape).astype(int)
        indices = first + np.indices(stop - first).reshape(3, -1).T
        values = np.zeros(other.values.shape, dtype=np.float32)
        values[tuple(indices.T)] = self.at(other.to_world(indices), outside=0)
        return Image(values, other.affine, other.file_unit)

    def cropped(self) -> "Image":
        """The part within `box`."""
        box = self.box()
        return self._from([span.start for span in box], self.values[box])

    def box(self) -> tuple[slice, slice, slice]:
        """The indices that hold all the voxels that are not zero. There must be some."""
        # The first reduction makes the others small, so the whole image is passed over only once.
        over_z = self.values.any(axis=2)
        x = _span(over_z.any(axis=1))
        y = _span(over_z.any(axis=0))
        z = _span(self.values[x, y].any(axis=(0, 1)))
        return x, y, z

    def grid_holding(self, points: Array) -> "Image":
        """An image of zeros on the same grid, extended if need be to hold these positions."""
        indices = np.vstack([self.to_indices(points), self._corners()])
        first = np.floor(indices.min(axis=0)).astype(int)
        last = np.ceil(indices.max(axis=0)).astype(int)
        return self._from(first, np.zeros(last - first + 1, dtype=bool))

    def to_nifti(self) -> bytes:
        """The content of a `.nii.gz` file, whose header holds the grid and no text."""
        import nibabel

        values = self.values.astype(np.uint8 if self.values.dtype == bool else np.float32)
        scale = 1 / NIFTI_UNITS[self.file_unit]
        affine = np.diag([scale, scale, scale, 1]) @ self.affine
        image = nibabel.Nifti1Image(values, affine)
        image.header.set_xyzt_units(self.file_unit)
        # Some viewers read one of the header's two orientations, and some the other.
        image.set_sform(affine, code="scanner")
        image.set_qform(affine, code="scanner")
        # Without a time stamp, the same image always gives the same bytes.
        return gzip.compress(image.to_bytes(), compresslevel=1, mtime=0)

    def _corners(self) -> Array:
        """The indices of the eight voxels at the grid's corners."""
        ends = [(0, size - 1) for size in self.values.shape]
        return np.array(list(product(*ends)))

    def _from(self, first_voxel: Array | list[int], values: Array) -> "Image":
        """Other values on this grid, which start at one of its voxels."""
        affine = self.affine.copy()
        affine[:3, 3] = self.to_world(np.array(first_voxel))
        return Image(values, affine, self.file_unit)


def _span(occupied: Array) -> slice:
    indices = np.flatnonzero(occupied)
    return slice(indices[0], indices[-1] + 1)
