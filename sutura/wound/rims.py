"""Where a wound ends. Its *rim* is the ring of healthy points just outside its region.

The network places an edge to about a millimetre, and one wounded point left on the rim drags the
whole lid down. So a little more than the likely region is healed, and the points that then lie
well under the lid are taken in.
"""

import numpy as np

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface
from sutura.wound.hollow import Hollow

_FAINT_PROBABILITY = 0.03  # Below this, no depth makes a point part of a wound.
_SEARCH_MARGIN = 2  # mm that are healed beyond the region in each round, or else one ring
_ROUND_OFF = 0.02  # mm
_SCATTERS = 5  # A point is sunken if it is so many times further under the lid than is usual there,
_SUNKEN_DEPTH = 0.2  # or else if it is inside the wall, and this many mm under the lid,
_DEPTH_PER_SPACING = 0.1  # and further on a coarse mesh, where a lid errs more.
_SHEER = 0.8  # The depth at a sheer wall, over the upper quartile of the wound's depths
_MOST_ROUNDS = 3


def outlined(skin: Surface, core: Array, probabilities: Array) -> Array:
    """The whole region of the wound whose likely points are `core`."""
    plausible = probabilities > _FAINT_PROBABILITY
    region = filled_in(skin, core)
    for _ in range(_MOST_ROUNDS):
        margin = skin.grown(region, distance=_SEARCH_MARGIN) & plausible
        wider = Hollow(skin, filled_in(skin, region | margin))
        largest_piece = skin.pieces(region | _sunken(wider, region))[0]
        grown = filled_in(skin, skin.region_of(largest_piece))
        if (grown == region).all():
            break
        region = grown
    return region


def _sunken(wider: Hollow, region: Array) -> Array:
    """The points just outside a region that lie too far under a wider lid to be healthy."""
    margin = wider.region & ~region
    if not margin.any():
        return margin
    depths = wider.smooth_depths
    stands_out = depths > max(_SCATTERS * np.median(np.abs(depths[margin])), _ROUND_OFF)
    is_deep = depths > _SUNKEN_DEPTH + _DEPTH_PER_SPACING * np.sqrt(wider.skin.masses)
    is_past_any_wall = depths > _half_of_sheer_wall(wider, region)
    return margin & (stands_out | (is_deep & wider.opening)) & is_past_any_wall


def _half_of_sheer_wall(hollow: Hollow, region: Array) -> float:
    """Half the depth at a region's edge, if that is already about as deep as the rest. Else 0.

    What lies outside a sheer wall is healthy, however a lid may pass over it.
    """
    depths = hollow.smooth_depths
    at_edge = np.median(depths[region & hollow.skin.grown(~region)])
    return at_edge / 2 if at_edge > _SHEER * np.quantile(depths[region], 0.75) else 0


def filled_in(skin: Surface, region: Array) -> Array:
    """A region with no islands of skin in it, and off the boundary, where no lid could be held."""
    region = region & ~skin.boundary
    for piece in skin.pieces(~region)[1:]:
        if not skin.boundary[piece].any():
            region[piece] = True
    return region
