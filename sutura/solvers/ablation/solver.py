"""One meshed electrode, run for one tissue after another, and what is read off each run."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from mpi4py import MPI
from scipy.interpolate import PchipInterpolator

from sutura.errors import RunFailed
from sutura.geometry.contours import region_above
from sutura.geometry.electrode import MARGIN, Needle, mesh_block
from sutura.model import Array, History, Solution
from sutura.parameters import Values
from sutura.solvers.ablation.fields import Bioheat, Potential
from sutura.solvers.ablation.generator import generator_for
from sutura.solvers.ablation.procedure import Procedure, State
from sutura.solvers.space import Space, on_first_rank

_ANGLES = np.linspace(0, 180, 50)
_TOLERANCE = 0.25  # K, of the time steps at the default resolution


class AblationSolver:
    def __init__(self, needle: Needle, refinement: float, comm: MPI.Comm) -> None:
        self.needle, self.tolerance = needle, _TOLERANCE / refinement**3
        self.block = on_first_rank(comm, lambda: mesh_block(needle, refinement))
        space = Space(self.block, comm)
        self.potential, self.bioheat = Potential(space, self.block), Bioheat(space, self.block)
        middle, reach = needle.middle[1], needle.active_length / 2 + 20
        self.domain = {
            "axis_labels": np.array(["r (mm)", "z (mm)"]),
            "view": np.array([0, reach, middle - reach, middle + reach]),
            "points": self.block.points,
            "cells": self.block.cells,
            "angle": _ANGLES,
        }
        if comm.size > 1:
            self.domain["partition"] = space.partition()

    def __call__(self, values: Values) -> Solution:
        heating = values["electrical_conductivity"] * self.potential.heating
        impedance = 1 / heating.sum()
        self.bioheat.set_tissue(values)
        generator = generator_for(values, impedance)
        procedure = Procedure(self.bioheat, heating, generator, values, self.tolerance)
        on = procedure.heat()
        off = procedure.cool(on[-1])
        states = on + off

        time_on = np.linspace(0, on[-1].time, 121)
        time_off = on[-1].time + np.linspace(0, values["cooldown"], 21)[1 : 21 if off else 0]
        voltage = _curve(on, [state.setting.voltage for state in on])
        power = _curve(on, [state.setting.voltage**2 / impedance for state in on])
        time = np.append(time_on, time_off)
        outputs = self._lesion(states[-1].log_damage, values["damage_threshold"]) | {
            "impedance": impedance,
            "energy": power.integrate(0, on[-1].time) / 1000,
            "max_temperature": max(state.peak for state in states),
            "power": np.append(power(time_on), 0 * time_off),
            "voltage": np.append(voltage(time_on), 0 * time_off),
            "peak_temperature": _curve(states, [state.peak for state in states])(time),
            "temperature": on[-1].temperature,
            "damage": np.exp(states[-1].log_damage),
            "log_damage": states[-1].log_damage,
        }
        series = {
            "temperature": np.array([state.temperature for state in states]),
            "log_damage": np.array([state.log_damage for state in states]),
        }
        history = History(np.array([state.time for state in states]), series)
        return Solution(outputs, self.domain | {"time": time}, history=history)

    def _lesion(self, log_damage: Array, threshold: float) -> dict[str, Any]:
        lesion = region_above(self.block, log_damage, np.log(threshold))
        if not len(lesion.points):
            return {"volume": 0, "diameter": 0, "length": 0, "outline": 0 * _ANGLES}
        if self.needle.clearance(lesion.points) < MARGIN:
            raise RunFailed(
                f"the lesion reaches the outer boundary (to within {MARGIN:g} mm), which is held "
                "at body temperature. Enlarge block_radius, block_height and tip_height."
            )
        rays = np.column_stack([np.sin(np.radians(_ANGLES)), -np.cos(np.radians(_ANGLES))])
        # A hair off the electrode, so that the last ray runs through tissue and not along it.
        origin = self.needle.middle + np.array([1e-6, 0])
        return {
            "volume": lesion.volume / 1000,
            "diameter": 2 * lesion.points[:, 0].max(),
            "length": np.ptp(lesion.points[:, 1]),
            "outline": lesion.reach(origin, rays),
        }


def _curve(states: Sequence[State], values: Sequence[float]) -> PchipInterpolator:
    return PchipInterpolator([state.time for state in states], values)
