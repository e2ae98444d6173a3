"""One meshed pattern, closed for one material after another."""

from collections import deque
from collections.abc import Mapping
from typing import Any

import numpy as np
from mpi4py import MPI

from sutura.geometry.pattern import Pattern
from sutura.geometry.skin import Grading, Skin, mesh_pattern
from sutura.geometry.sutures import tie
from sutura.model import Array, Solution
from sutura.parameters import Values
from sutura.solvers.flap.closure import close_gradually, close_like
from sutura.solvers.flap.measures import Measures
from sutura.solvers.flap.membrane import Membrane
from sutura.solvers.space import Space, on_first_rank


class FlapSolver:
    def __init__(self, pattern: Pattern, grading: Grading, material: Any, comm: MPI.Comm) -> None:
        skin = on_first_rank(comm, lambda: mesh_pattern(pattern, grading))
        space = Space(skin, comm, components=2)
        ties = tie(skin.points, np.concatenate(skin.seams), held=skin.rim)
        self.membrane = Membrane(space, ties, material)
        self.measure = Measures(self.membrane, skin, pattern)
        self.domain = _domain(skin, pattern)
        if comm.size > 1:
            self.domain["partition"] = space.partition()
        self._solved: deque[Array] = deque(maxlen=24)
        self._last: Values | None = None

    def __call__(self, values: Values) -> Solution:
        self._last = None
        self.membrane.set_material(values)
        q = close_like(self.membrane, np.array(self._solved)) if self._solved else None
        if q is None:
            q = close_gradually(self.membrane)
        self._solved.append(q)
        self._last = dict(values)
        return Solution(self.measure(q), self.domain)

    def derivatives(self, values: Values, steps: Mapping[str, float]) -> dict[str, Array]:
        """One factorisation at the solution, then one back-substitution for each parameter."""
        if values != self._last:
            self(values)
        membrane, q = self.membrane, self._solved[-1]
        membrane.factorise_hessian(q)
        balance, here = membrane.gradient(q), self.measure(q)
        quotients = []
        for name, step in steps.items():
            membrane.set_material(values | {name: values[name] + step})
            there = self.measure(q - membrane.solve(membrane.gradient(q) - balance))
            quotients.append({key: (there[key] - here[key]) / step for key in here})
        membrane.set_material(values)
        return {key: np.array([quotient[key] for quotient in quotients]) for key in here}


def _domain(skin: Skin, pattern: Pattern) -> dict[str, Array]:
    return {
        "axis_labels": np.array(["x (mm)", "y (mm)"]),
        "points": skin.points,
        "cells": skin.cells,
        "sutures": np.concatenate(skin.seams),
        "seam_of_suture": np.repeat(np.arange(len(skin.seams)), [len(s) for s in skin.seams]),
        "flap_nodes": skin.flap,
        "key_points": np.array(pattern.key_points, dtype=float),
        "distal": np.array(pattern.distal),
    }
