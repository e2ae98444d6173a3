"""The two sets of defaults, and the values that follow from others."""

import numpy as np

from sutura.parameters import Values

PAPER = {
    "shear_stiffening": 0.0,
    "wall_friction": 0.1,
    "stent_cells": 4,
    "stent_hardening": 0.0,
    "stent_wall_friction": 0.0,
    "necking": "no",
    "anchor_strength": 0.0,
    "blood_pressure": 0.0,
    "drag": 1e-6,
}
"""What `physics = "paper"` changes."""

# Entries of `[inputs]`, for what no one knows or controls. All the ranges are assumed.
UNMEASURED: dict[str, Values] = {
    "stent_wall_friction": {"loguniform": [0.085, 0.73]},
    "anchor_strength": {"loguniform": [1 / 3, 3]},
    "stent_rotation": {"uniform": [0, 360]},
}
UNMEASURED_IN_BENDS: dict[str, Values] = {
    "clot_side": {"uniform": [0, 360]},
    "wire_friction": {"uniform": [0.1, 0.4]},
}

# Of clots on bovine arteries, by Elkhayyat et al. (2024), at a haematocrit of 40, 20 and 0%.
# That these stand for 0, 50 and 100% of fibrin is assumed.
_STATIC_FRICTION = {0: 0.46, 50: 0.57, 100: 1.49}
_KINETIC_FRICTION = {0: 0.23, 100: 0.26}

_CELL_WIDTH = np.pi  # mm round the stent, as in one of 4 mm with four cells. It is assumed.
_FEWEST_CELLS = 3


def wall_frictions(values: Values) -> tuple[float, float]:
    """The static and the kinetic coefficient. A `wall_friction` that is given stands for both."""
    if values["wall_friction"] is not None:
        return float(values["wall_friction"]), float(values["wall_friction"])
    static, kinetic = (
        float(np.interp(values["fibrin"], list(table), list(table.values())))
        for table in (_STATIC_FRICTION, _KINETIC_FRICTION)
    )
    return static, kinetic


def cells_round(values: Values) -> int:
    """The number of cells round the stent. By default a wider one has more, and not wider ones."""
    by_width = round(np.pi * values["stent_diameter"] / _CELL_WIDTH)
    return values["stent_cells"] or max(by_width, _FEWEST_CELLS)
