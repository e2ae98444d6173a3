"""How far a wound's volume may be from the truth. The lid and the rim each add a variance.

The lid's is judged on the scan itself, so that it is larger on a nose than on a forehead. Its two
factors were chosen on wounds carved in real scans: see the manual.
"""

import numpy as np

from sutura.wound.hollow import Hollow
from sutura.wound.rims import filled_in

_TRIAL_MARGIN = 0.25  # Of the opening's radius
_DISAGREEMENT_SHARE = 0.5
_HALF_WIDTH = 2.7  # Standard deviations. The errors have heavier tails than a normal variable.


def volume_interval(hollow: Hollow, unscanned_area: float) -> tuple[float, float]:
    """The 95% interval of the volume, in mm³. A hole in the scanned bed may hide a hemisphere."""
    lid_error = np.hypot(_error_in_trial(hollow), _DISAGREEMENT_SHARE * _disagreement(hollow))
    half_width = _HALF_WIDTH * np.hypot(lid_error * hollow.area, _rim_sd(hollow))
    hidden = 2 / 3 * unscanned_area * np.sqrt(unscanned_area / np.pi)
    return max(hollow.volume - half_width, 0.0), hollow.volume + half_width + hidden


def _error_in_trial(hollow: Hollow) -> float:
    """The rms error, in mm, of a wider lid on the ring of healthy skin that it also covers."""
    skin = hollow.skin
    radius = np.sqrt(hollow.area / np.pi)
    wider = filled_in(skin, skin.grown(hollow.region, distance=_TRIAL_MARGIN * radius))
    ring = wider & ~hollow.region
    if not ring.any():
        return hollow.depth
    errors = Hollow(skin, wider, hollow.guides).smooth_depths[ring]
    return float(np.sqrt(np.average(errors**2, weights=skin.masses[ring])))


def _disagreement(hollow: Hollow) -> float:
    """The rms distance, in mm, from each guide's lid to the mean of them."""
    offsets = (hollow.lids - hollow.lid.points) @ hollow.outward
    mean_squares = (offsets**2).mean(axis=0)
    return float(np.sqrt(np.average(mean_squares, weights=hollow.lid.masses * hollow.region)))


def _rim_sd(hollow: Hollow) -> float:
    """The volume's standard deviation in mm³, from not knowing where the wall crosses each edge.

    Each crossing is uniform along its edge, and moves a slab as deep as the wall is there.
    """
    outer, inner = hollow.wall.T
    steps = hollow.depths[inner] - hollow.depths[outer]
    slab_areas = hollow.skin.masses[outer] / 2
    return float(np.sqrt(((steps * slab_areas) ** 2).sum() / 12))
