"""The models `thrombectomy` and `clot_compression`.

Their solvers and pictures are imported when first needed, so that listing or checking a model waits
for neither Numba nor FEniCSx.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sutura.errors import Infeasible, InputError
from sutura.model import Model, Result
from sutura.outputs import Solution
from sutura.parameters import Values
from sutura.solvers.base import FiniteElementModel
from sutura.solvers.thrombectomy import physics, setup
from sutura.solvers.thrombectomy.course import LEAST_PULL, course_of
from sutura.solvers.thrombectomy.declarations import (
    ANATOMY,
    BLOOD,
    DEVICE,
    MATERIAL,
    NUMERICS,
    PROCEDURE,
    VESSEL,
)
from sutura.solvers.thrombectomy.opening import opening_forces
from sutura.solvers.thrombectomy.outputs import COMPRESSION, OUTPUTS

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_CELLS = 1_000_000
_QUICKEST_RUN = {"clot_length": 2.0, "resolution": "coarse", "loading_rate": 2.0}

_CATHETER_ROOM = 0.2  # mm of the catheter's diameter, besides one strut's thickness
_ROUND_OFF = 1e-9  # mm, so that a diameter that is typed as the limit passes

_WIDEST_LUMEN = 8.0  # mm

# What does nothing once a parameter is given
_REPLACED_BY = {
    "vessel": ("ica_diameter", "mca_diameter", "taper_start", "taper_length"),
    "stent_curve": ("stent_plateau", "stent_hardening"),
    "material": ("shear_stiffening",),
}


class _WithPhysics(Model):
    """What both models share: the choice of `physics`, which brings its own defaults."""

    version = "2"

    def complete(self, values: Values) -> Values:
        complete = super().complete(values)
        return complete | self._defaults_of_physics(complete) | self.fixed | values

    def _defaults_of_physics(self, values: Values) -> Values:
        defaults = physics.PAPER if values["physics"] == "paper" else {}
        return {name: value for name, value in defaults.items() if name in self.parameters}

    def _chosen(self, given: Mapping[str, Any], values: Values) -> list[str]:
        defaults = self._defaults_of_physics(values)
        chosen = super()._chosen(given, values)
        return [name for name in chosen if name not in defaults or values[name] != defaults[name]]

    def refuse_idle(self, names: Collection[str], taken: Mapping[str, Collection[Any]]) -> None:
        super().refuse_idle(names, taken)
        for name in names:
            if name in VESSEL and not any(taken["vessel"]):
                raise InputError(f"{name} does nothing, since there is no vessel.")
            for other, replaced in _REPLACED_BY.items():
                if name in replaced and all(taken[other]):
                    raise InputError(f"{name} does nothing, since {other} is given.")


class Thrombectomy(_WithPhysics):
    """A stent retriever opens on a clot, and pulls it out along a vessel."""

    name = "thrombectomy"
    refinement_ratio = 1.5
    parameters = MATERIAL | ANATOMY | VESSEL | BLOOD | PROCEDURE | DEVICE | NUMERICS
    outputs = OUTPUTS
    caveats = (
        "The vessel is rigid, the clot cannot tear, and the stent's struts are assumed. Use the "
        "strains to compare cases, not to predict rupture.",
        "No one has measured how firmly struts anchor in a clot. Whether it is retrieved hangs on "
        "that, and in a bend on how it lies, so one run's yes or no is not an answer.",
        "The paper's strain, of the ten worst cells, grows as the mesh is refined. Choose by "
        "high_strain.",
    )

    def standing(self, values: Values) -> str:
        return (
            "The clot's stiffness is fitted to tests of real clots. Whether it is retrieved hangs "
            "on a constant that no one has measured, and no result has been compared with an "
            "operation."
        )

    def with_paths(self, values: Values) -> Values:
        """The values with their files' paths, the vessel's `course`, and the sizes that it sets."""
        values = super().with_paths(values)
        course = course_of(values)
        pull = min(values["pull_distance"], course.longest_pull, values["guide_distance"] or np.inf)
        return values | {"course": course, "mca_diameter": course.lumen, "pull_distance": pull}

    def own_uncertainty(self, given: Values) -> Mapping[str, Mapping[str, Any]]:
        if given.get("physics") == "paper":
            return {}
        return physics.UNMEASURED | (physics.UNMEASURED_IN_BENDS if "vessel" in given else {})

    def check(self, values: Values) -> None:
        if not values["vessel"] and values["ica_diameter"] < values["mca_diameter"]:
            raise InputError("ica_diameter must be at least mca_diameter.")
        if values["anchor_strength"] and values["pull_distance"] < LEAST_PULL:
            raise InputError(
                f"pull_distance must be at least {LEAST_PULL:g} mm. In a shorter pull, anchors "
                "that would tear are only stretched, and the clot would seem to be retrieved."
            )
        values = self.with_paths(values)
        _check_material(values)
        opening_forces(setup.lattice_of(values), values, np.zeros(1))  # It checks a stent_curve.
        if values["vessel"]:
            _check_course(values)
        _check_catheter(values)
        cells = setup.clot_of(values).cell_count
        if cells > _MOST_CELLS:
            raise InputError(f"the clot would have {cells:,} cells; the limit is {_MOST_CELLS:,}.")

    def prepare(self) -> None:
        """Compile the kernels, or load them from disk, by making a very small run."""
        defaults = {name: parameter.default for name, parameter in self.parameters.items()}
        self.solve(defaults | _QUICKEST_RUN)

    def solve(self, values: Values) -> Solution:
        from threadpoolctl import threadpool_limits

        from sutura.solvers.thrombectomy.procedure import Operation

        with threadpool_limits(1):
            return Operation(self.with_paths(values)).perform()

    def refined(self, values: Values) -> Values | None:
        return {"refinement": self.refinement_ratio * values["refinement"]}

    def draw(self, result: Result) -> Figure | None:
        from sutura.solvers.thrombectomy.pictures import draw_run

        return draw_run(result, self.with_paths(result.parameters))

    def export(self, result: Result, folder: Path) -> None:
        from sutura.solvers.thrombectomy.pictures import animate

        animate(result, self.with_paths(result.parameters), folder / "animation.gif")


class ClotCompression(_WithPhysics, FiniteElementModel):
    """An unconfined compression test of the thrombectomy's clot, to check a material."""

    name = "clot_compression"
    parameters = MATERIAL
    outputs = COMPRESSION

    def check(self, values: Values) -> None:
        _check_material(self.with_paths(values))

    def build(self, values: Values, comm: Any) -> Any:
        from sutura.solvers.thrombectomy.compression import CompressionTest

        return CompressionTest()

    def draw(self, result: Result) -> Figure | None:
        from sutura.solvers.thrombectomy.pictures import draw_compression

        return draw_compression(result)


def _check_material(values: Values) -> None:
    from sutura.solvers.thrombectomy.material import material_of

    material_of(values)


def _check_course(values: Values) -> None:
    course = values["course"]
    if course.lumen > _WIDEST_LUMEN:
        raise Infeasible(
            f"vessel: at the clot it is {course.lumen:.3g} mm wide, and the limit is "
            f"{_WIDEST_LUMEN:g} mm. Check clot_at and vessel_unit."
        )
    lattice = setup.lattice_of(values)
    proximal = min(lattice.start, 0) - values["pull_distance"]
    distal = max(lattice.z[-1], values["clot_length"])
    course.require_passable(proximal, distal, values["clot_length"])


def _check_catheter(values: Values) -> None:
    least = 2 * values["strut_radius"] + _CATHETER_ROOM
    most = min(values["mca_diameter"], values["stent_diameter"]) / 2
    if not least - _ROUND_OFF <= values["catheter_diameter"] <= most:
        raise InputError(
            f"catheter_diameter must be at least {least:.3g} mm, to hold the struts, and at "
            "most half of stent_diameter and of the vessel's diameter at the clot."
        )
