"""Where a closure would go wrong: its worst dog-ear, and the place that is nearest to tearing.

Both are sums over the skin round each place on the cuts, since values at a point are singular
there. Places are on the open skin, as the pattern is drawn.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.geometry.skin.mesh import Skin
from sutura.parameters import Values
from sutura.solvers.flap.shapes import POINTS, barycentric

# mm. Each weight is 1 within about half of its radius, and falls to 0 at it.
_DOG_EAR_RADIUS = 10.0
_TEAR_RADIUS = 3.0


class TroubleSpots:
    """Searches one mesh. Its fields have a value at each quadrature point."""

    def __init__(self, skin: Skin) -> None:
        on_cuts = np.concatenate([lip[::2] for lip in skin.lips] or [skin.rim])
        self._places = skin.points[on_cuts]
        points = (barycentric(POINTS) @ skin.points[skin.cells[:, :3]]).reshape(-1, 2)
        areas = np.repeat(skin.areas, len(POINTS)) / len(POINTS)

        # A cell that is larger than the radius still needs some point within it.
        tree = KDTree(points)
        tear_radius = max(_TEAR_RADIUS, 2 * tree.query(self._places)[0].max())
        reach = max(_DOG_EAR_RADIUS, tear_radius)
        near = KDTree(self._places).sparse_distance_matrix(tree, reach, output_type="ndarray")

        def sums_within(radius: float) -> csr_array:
            weights = np.clip(2 - 2 * near["v"] / radius, 0, 1) * areas[near["j"]]
            kept = weights > 0
            indices = near["i"][kept], near["j"][kept]
            return csr_array((weights[kept], indices), (len(self._places), len(points)))

        self._dog_ear_sums = sums_within(_DOG_EAR_RADIUS)
        self._tear_sums = sums_within(tear_radius)
        self._tear_areas = self._tear_sums.sum(axis=1)

    def dog_ear(self, spare: Array, doubled_directions: Array) -> dict[str, Any]:
        """From the spare area for each unit of area at rest, and its direction: see `Principal`."""
        areas = self._dog_ear_sums @ spare.ravel()
        worst = areas.argmax()
        (doubled,) = self._dog_ear_sums[[worst]] @ (spare * doubled_directions).ravel()
        return {
            "dog_ear": areas[worst],
            "dog_ear_at": self._places[worst],
            "dog_ear_angle": np.angle([doubled], deg=True) / 2 % 180,
        }

    def tear(
        self, stress: Array, stitch_forces: Array, stitch_places: Array, values: Values
    ) -> dict[str, Any]:
        """The skin may tear, a thread may break, or it may cut through the skin that it holds."""
        in_skin = self._tear_sums @ stress.ravel() / self._tear_areas / values["skin_strength"]
        cutting_force = values["skin_strength"] * values["bite_width"] * values["thickness"]
        in_stitches = stitch_forces / np.minimum(values["stitch_strength"], cutting_force)
        loads = np.append(in_skin, in_stitches)
        places = np.vstack([self._places, stitch_places])
        return {
            "tear": float(loads.max() > 1),
            "tear_load": max(loads.max(), 0),
            "tear_at": places[loads.argmax()],
        }
