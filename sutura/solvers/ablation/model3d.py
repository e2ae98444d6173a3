"""The model `ablation3d`: its checks, pictures, files and advice.

`declarations3d` has its parameters. The solver and the pictures are imported only when used, so
that listing the model stays quick.
"""

from __future__ import annotations

from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sutura.errors import InputError
from sutura.io.files import files_named_in, stamped
from sutura.model import Result
from sutura.parameters import Values
from sutura.random_fields import UNEVEN, Uneven
from sutura.solvers.ablation.advice import advice_on
from sutura.solvers.ablation.anatomy import KINDS, Anatomy, anatomy_of
from sutura.solvers.ablation.base import AblationModel
from sutura.solvers.ablation.declarations import GENERATOR, NUMERICS, TISSUE
from sutura.solvers.ablation.declarations3d import ANATOMY, OUTPUTS, PLAN, SIZES
from sutura.solvers.ablation.placement import MOVES, placed_ball
from sutura.solvers.ablation.placement_checks import check_placement, position_text
from sutura.solvers.ablation.settings import WARM_UP, Numerics, refinement_of

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Ablation3D(AblationModel):
    """Radiofrequency ablation in three dimensions: tumours, vessels and several electrodes."""

    name = "ablation3d"
    refinement_ratio = 1.5  # Twice as fine would take eight times the cells.
    parameters = ANATOMY | PLAN | TISSUE | GENERATOR | SIZES | NUMERICS
    outputs = OUTPUTS
    uneven = Uneven(UNEVEN, quantities=("perfusion",), dimensions=3, reach=20)
    caveats = (
        *AblationModel.caveats,
        "Blood in the vessels stays at body temperature, and keeps flowing.",
        "Whatever lies outside the liver conducts and burns as liver does.",
    )

    def check(self, values: Values) -> None:
        super().check(values)
        anatomy = anatomy_of(values, self.folder)
        ball = placed_ball(anatomy, values)
        check_placement(anatomy, ball, values)
        ball.check(refinement_of(values))
        if values["firing"] == "in_turn" and values["turn_time"]:
            one_round = len(ball.electrodes) * values["turn_time"]
            if one_round > values["duration"]:
                raise InputError("duration is too short for each electrode to have its turn_time.")

    def signature(self, values: Values) -> Values:
        # The anatomy is a new object whenever a file that its tables name has changed.
        anatomy = self._anatomy_to_solve(values)
        markups = sorted(files_named_in(values["electrodes"] or [], self.folder))
        return super().signature(values) | {"anatomy": anatomy, "markups": [*map(stamped, markups)]}

    def prepare(self) -> None:
        Ablation3D()(**WARM_UP)

    def build(self, values: Values, comm: Any) -> Any:
        from sutura.solvers.ablation.solver3d import AblationSolver3D

        anatomy = self._anatomy_to_solve(values)
        return AblationSolver3D(anatomy, placed_ball(anatomy, values), Numerics.of(values), comm)

    def remarks(self, result: Result) -> list[str]:
        remarks = super().remarks(result)
        if result.get("puncture"):
            place = position_text(result["closest_at"])
            remarks.append(f"Warning: a needle punctures a structure at {place}. Move it.")
        return remarks

    def draw(self, result: Result) -> Figure | None:
        from sutura.solvers.ablation.planning_picture import draw_run

        return draw_run(result)

    def export(self, result: Result, folder: Path) -> None:
        from sutura.solvers.ablation.lesion import Lesion
        from sutura.solvers.ablation.lesion_files import write_lesion, write_places

        if "log_damage" in result:
            grid = anatomy_of(result.parameters, self.folder).grid if _has_image(result) else None
            write_lesion(Lesion.of(result), grid, folder)
        write_places(result, folder)

    def export_mesh(self, values: Values, folder: Path) -> None:
        from sutura.solvers.ablation.plan_files import write_plan

        write_plan(anatomy_of(values, self.folder), values, folder)

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        return advice_on(values, chosen, anatomy_of(values, self.folder))

    def safeguards(self, variables: Collection[str], mentioned: Collection[str]) -> list[str]:
        has_obstacles = self.fixed.get("vessels") or self.fixed.get("spare")
        moves_needles = set(variables) & {*MOVES, "needles", "needle_spacing"}
        mentions_clearance = set(mentioned) & {"clearance", "puncture"}
        if has_obstacles and moves_needles and not mentions_clearance:
            return ["clearance > 0"]
        return []

    def _anatomy_to_solve(self, values: Values) -> Anatomy:
        """The anatomy of a solver's values, whose `label_map` already includes the folder."""
        if values["label_map"]:
            values = values | {"label_map": values["label_map"].absolute()}
        return anatomy_of(values, self.folder)


def _has_image(result: Result) -> bool:
    values = result.parameters
    tables = [table for kind in KINDS for table in values.get(kind) or ()]
    return bool(values["label_map"]) or any("mask" in table for table in tables)
