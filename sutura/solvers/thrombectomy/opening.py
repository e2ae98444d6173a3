"""How hard one ring of the stent pushes outward: by beam theory, or from a measured curve."""

import math
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.geometry.vessels.stent import Lattice
from sutura.io.files import stamped
from sutura.io.tables import read_table
from sutura.parameters import Parameter, Values

_DEEPEST_DIP = 0.1  # Of the highest force. More is not noise, but the other branch of a loop.
_LEAST_COVERED = 0.4  # Of the stent's diameter, which the readings must reach
_LEAST_FREE = 0.85  # Of the same, under which the force may not vanish


def opening_forces(lattice: Lattice, values: Values, radii: Array) -> Array:
    """A ring's outward force in N, summed all round it, at each radius to the struts' axes."""
    if values["stent_curve"] is None:
        return _of_guided_beams(lattice, values, radii)
    return _of_measured_curve(lattice, values, radii)


def _of_measured_curve(lattice: Lattice, values: Values, radii: Array) -> Array:
    """One ring's share of the force in the table `stent_curve`."""
    path = values["stent_curve"]
    diameters, forces, is_per_length = _read_curve(path, stamped(path))
    free = values["stent_diameter"]
    with located(path):
        pushing = diameters[forces > _DEEPEST_DIP * forces[0]]
        slack = diameters[forces == 0].min(initial=free)
        if not _LEAST_COVERED * free < pushing[-1] < free or slack < _LEAST_FREE * free:
            raise InputError(
                f"it pushes from {pushing[0]:g} to {pushing[-1]:g} mm, and stent_diameter is "
                f"{free:g} mm. Give that stent's own diameter and length, and the diameters' unit."
            )
    # It passes through 0 at the free diameter, and goes on as it came.
    inside = diameters < free
    diameters, forces = diameters[inside], forces[inside]
    beyond = -forces[-1] * free / (free - diameters[-1])
    outer = 2 * (radii + values["strut_radius"])
    curve = np.interp(outer, [*diameters, 2 * free], [*forces, beyond])
    return curve * lattice.pitch / (1 if is_per_length else lattice.length)


def _of_guided_beams(lattice: Lattice, values: Values, radii: Array) -> Array:
    """Fₚ tanh(kδ/Fₚ) + h kδ, where δ is how far the ring is squeezed.

    It is a spring at first. Then the superelastic alloy gives way, and the force rises only slowly.
    """
    w = values["strut_width"]
    t = values["strut_thickness"]
    N = lattice.around
    free_radius = values["stent_diameter"] / 2 - values["strut_radius"]
    l = math.hypot(lattice.pitch, math.pi * free_radius / N)
    plateau = math.pi * values["stent_plateau"] * t * w**2 / l
    stiffness = 2 * math.pi**2 * values["stent_modulus"] * t * w**3 / (N * l**3)
    elastic = stiffness * (free_radius - radii)
    return plateau * np.tanh(elastic / plateau) + values["stent_hardening"] * elastic


@lru_cache(maxsize=4)
def _read_curve(path: Path, stamp: object) -> tuple[Array, Array, bool]:
    """Rising diameters, falling forces, and whether those are for each mm of the stent's length."""
    table = read_table(path, ["diameter", "force"])
    diameters = table.array(Parameter("diameter", unit="mm", lower=0))
    table.cells("force")  # It refuses a table without that column.
    unit = table.unit_of("force")
    is_per_length = "/" in unit
    with located(path):
        if not unit:
            raise InputError("give the force's unit, as in 'force (N)' or 'force (N/mm)'.")
    forces = table.numbers("force", "N/mm" if is_per_length else "N")

    readings = pd.DataFrame({"diameter": diameters, "force": forces}).sort_values("diameter")
    means = readings.groupby("diameter").force.mean()
    falling = isotonic_regression(means.to_numpy(), increasing=False).x.clip(0)
    misfits = np.interp(readings.diameter, means.index, falling) - readings.force
    with located(path):
        if len(means) < 2 or falling[0] <= 0 or misfits.abs().max() > _DEEPEST_DIP * falling[0]:
            raise InputError(
                "the force must fall as the diameter grows, over two readings or more. Give only "
                "the branch on which the stent opens."
            )
    return means.index.to_numpy(), falling, is_per_length
