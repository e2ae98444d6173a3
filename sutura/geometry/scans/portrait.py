"""A scan as it is seen from one side, without perspective. It is shaded by casting rays."""

from dataclasses import dataclass

import igl
import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, unit

_PIXELS = 420  # Across, and down
_LIGHT = unit(np.array([-0.35, 0.45, 1]))  # From over the viewer's left shoulder
_AMBIENT = 0.2
_HIDDEN_BY = 4.0  # mm. A point this far behind what is seen is hidden by it.


@dataclass(frozen=True)
class Portrait:
    """A square picture. On its *page*, x and y are in the scan's unit, from the middle.

    Attributes:
        axes: Unit vectors, as rows: to the right, up, and towards the viewer.
        shades: By rows from the top: 1 to 255 from dark to bright, and 0 where there is nothing.
        heights: Of what each pixel shows, towards the viewer.
    """

    middle: Array
    axes: Array
    reach: float
    shades: Array
    heights: Array

    @classmethod
    def of(cls, scan: Surface, middle: Array, front: Array, up: Array, reach: float) -> "Portrait":
        """The scan within `reach` of a place, seen from the side that `front` points to."""
        right = unit(np.cross(up, front))
        axes = np.array([right, np.cross(unit(front), right), unit(front)])
        seen = scan.moved((scan.points - middle) @ axes.T)
        triangles = seen.triangles.astype(np.int64)

        ticks = reach * ((2 * np.arange(_PIXELS) + 1) / _PIXELS - 1)
        x, y = np.meshgrid(ticks, ticks[::-1])
        eye_level = seen.points[:, 2].max() + reach
        eyes = np.column_stack([x.ravel(), y.ravel(), np.full(x.size, eye_level)])
        tree = igl.AABB()
        tree.init(seen.points, triangles)
        rays = np.tile([0.0, 0.0, -1.0], (len(eyes), 1))
        hit, depths, later_weights = tree.intersect_ray_first(seen.points, triangles, eyes, rays)

        later_weights[hit < 0] = 0
        weights = np.column_stack([1 - later_weights.sum(axis=1), later_weights])
        normals = unit(np.einsum("ij,ijk->ik", weights, seen.normals[triangles[hit]]))
        brightness = _AMBIENT + (1 - _AMBIENT) * np.abs(normals @ _LIGHT)
        shades = np.where(hit >= 0, 255 * brightness, 0).astype(np.uint8)
        heights = np.where(hit >= 0, eye_level - depths, -np.inf)
        return cls(middle, axes, reach, shades.reshape(x.shape), heights.reshape(x.shape))

    @property
    def box(self) -> Array:
        """The page's left, right, bottom and top."""
        return self.reach * np.array([-1.0, 1, -1, 1])

    def on_page(self, points: Array) -> Array:
        """The x and y of points in space, or NaN for those that cannot be seen."""
        seen = (points - self.middle) @ self.axes.T
        pixels = (_PIXELS * (1 + seen[:, :2] / self.reach * [1, -1]) / 2).astype(int)
        column, row = pixels.clip(0, _PIXELS - 1).T
        is_hidden = seen[:, 2] < self.heights[row, column] - _HIDDEN_BY
        return np.where(is_hidden[:, None], np.nan, seen[:, :2])
