"""The tension in the stent as it is pulled, and what that does to its rings.

Each ring must draw all that lies distal of it. So the tension just proximal of ring i is

    Tᵢ = Tᵢ₊₁ + Fᵢ + Nᵢ(μ + dR/dz),

where F is the clot's force on the ring, and N the wall's. Tension narrows the stent, as it does a
net bag, and in a bend it draws the stent to the inside. The narrowing eases N, so that the tension
levels off along the stent.
"""

import math
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.parameters import Values
from sutura.solvers.compiled import kernel
from sutura.solvers.thrombectomy.algebra import X, Y
from sutura.solvers.thrombectomy.relaxation import Body, add_load
from sutura.solvers.thrombectomy.rings import RADIUS, Stent, stop_collapse
from sutura.solvers.thrombectomy.schedule import steps_per_output
from sutura.solvers.thrombectomy.wall import Vessel, curvature_at, wall_at

_MEMORY = 0.5  # In outputs. The tension is a mean over this, since contact forces rattle.


class Tension(NamedTuple):
    """The forces along the stent as it is pulled. Each array has an entry for each ring, in N.

    Attributes:
        clot_forces, wall_forces: F and N in this step.
        pressing: The mean of N.
        tensions: The mean of T, with a last entry of 0 for the stent's free end.
        friction: μ.
        necks: Whether the tension acts on the rings.
        least_radii: In mm, at which the struts of a narrowed ring meet.
        forgetting: The share of a mean that is replaced in each step.
    """

    clot_forces: Array
    wall_forces: Array
    pressing: Array
    tensions: Array
    friction: float
    necks: bool
    least_radii: Array
    forgetting: float

    @classmethod
    def slack(cls, rings: int, values: Values) -> "Tension":
        return cls(
            clot_forces=np.zeros(rings),
            wall_forces=np.zeros(rings),
            pressing=np.zeros(rings),
            tensions=np.zeros(rings + 1),
            friction=float(values["stent_wall_friction"]),
            necks=values["necking"] == "yes",
            least_radii=np.full(rings, values["catheter_diameter"] / 2),
            forgetting=1 / (_MEMORY * steps_per_output(values)),
        )

    def lower_least_radii(self, rings: Body) -> None:
        """Let a ring that the clot has kept under its least radius stay so during the pull."""
        np.minimum(self.least_radii, rings.position[RADIUS], out=self.least_radii)


@kernel
def update_tension(
    tension: Tension, stent: Stent, vessel: Vessel, pulled: float, tautness: float
) -> None:
    """Add this step to the means of T and N. `tautness` rises from 0 to 1 as the pull begins."""
    total = 0.0
    for ring in range(len(stent.z) - 1, -1, -1):
        _, slope = wall_at(vessel, stent.z[ring] - pulled)
        pressing = tension.wall_forces[ring]
        total += tension.clot_forces[ring] + tautness * pressing * (tension.friction + slope)
        if pulled > 0:
            tension.tensions[ring] += tension.forgetting * (total - tension.tensions[ring])
        tension.pressing[ring] += tension.forgetting * (pressing - tension.pressing[ring])


@kernel
def add_tension_forces(
    rings: Body, tension: Tension, stent: Stent, vessel: Vessel, pulled: float
) -> None:
    """Each length of stent between two rings pulls both inward, and towards each other."""
    position, load = rings.position, rings.load
    pitch = stent.z[1] - stent.z[0]
    half_cell = math.pi / stent.directions.shape[1]  # As an angle round the stent
    squared_strut = pitch**2 + (half_cell * stent.free_radius) ** 2
    for first in range(len(stent.z) - 1):
        T = max(tension.tensions[first + 1], 0.0)
        for ring, other in ((first, first + 1), (first + 1, first)):
            # At a radius r, the struts of length l span √(l² − (πr/n)²) along the stent.
            radius = min(position[RADIUS, ring], stent.free_radius)
            span = math.sqrt(squared_strut - (half_cell * radius) ** 2)
            necking = T / 2 * half_cell**2 * radius / span

            bend_x, bend_y = curvature_at(vessel, stent.z[ring] - pulled)
            lean_x = (position[X, other] - position[X, ring]) / pitch + bend_x * pitch / 2
            lean_y = (position[Y, other] - position[Y, ring]) / pitch + bend_y * pitch / 2
            add_load(load, ring, (T * lean_x, T * lean_y, -necking), 2 * T / pitch)
    for ring in range(len(stent.z)):
        stop_collapse(rings, ring, tension.least_radii[ring])
