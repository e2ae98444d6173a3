"""How a flap is drawn, written and put into words. Matplotlib is imported only when needed."""

from __future__ import annotations

from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sutura.errors import InputError
from sutura.geometry.scans.scan import WrongSize
from sutura.geometry.skin.faults import PatternError
from sutura.geometry.skin.sources import is_mesh, read_pattern
from sutura.model import Result
from sutura.outputs import Domain, Markings
from sutura.parameters import Values
from sutura.solvers.base import FiniteElementModel
from sutura.solvers.flap.advice import advice_on
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.flap.scan_marks import OffTheScan
from sutura.solvers.flap.site import Site, scan_of, site_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class FlapPresentation(FiniteElementModel):
    """The part of `Flap` that solves nothing."""

    material: Any
    subject = ("pattern",)

    def standing(self, values: Values) -> str:
        unproven = "No result has been compared with an operation."
        if values["skin"] == "paper":
            return (
                "This is the flap paper's slack skin, whose forces are about twenty times lower "
                f"than those in living skin. Use it to compare with the paper. {unproven}"
            )
        return (
            "The forces in living skin agree with two measured in people, within a factor of two. "
            "Those were in view when its constants were chosen, so that is no independent test. "
            f"{unproven}"
        )

    def remarks(self, result: Result) -> list[str]:
        remarks = []
        if result.parameters["surface"] and not result.parameters["margins"]:
            remarks.append(
                "No margins are marked, so nothing keeps the cuts off an eyelid, a nostril or a "
                "lip. Look at the plan."
            )
        if result.get("tear"):
            remarks.append("Warning: this closure would tear.")
        return remarks

    def markings(self, domain: Domain, values: Values) -> Markings:
        flap = FlapDomain.of(domain)
        distances = np.linalg.norm(flap.points - flap.key_points[:, None], axis=2)
        are_lines_straight = not values.get("surface")
        note = "White lines are the cuts, and numbers the key points."
        if are_lines_straight:
            note += " Short strokes show the fibres and the tension lines."
        return Markings(
            lines=flap.cut_lips,
            key_nodes=distances.argmin(axis=1).tolist(),
            displacement="displacement",
            displaced_label="Show the skin closed",
            fibre_angle="theta" if are_lines_straight else "",
            note=note,
        )

    def draw(self, result: Result) -> Figure | None:
        from sutura.solvers.flap.field_pictures import draw_fields

        return draw_fields(result)

    def draw_field(self, result: Result, name: str, ax: Axes, zoom: float) -> None:
        from sutura.solvers.flap.field_pictures import draw_one_field

        draw_one_field(ax, result, name, zoom)

    def draw_refusal(self, given: Mapping[str, Any], error: InputError) -> Figure | None:
        from sutura.solvers.flap.refusal_picture import draw_refusal, draw_scan_refusal

        if isinstance(error, WrongSize) and error.surface:
            return draw_scan_refusal(error.surface, "as in the file", np.empty((0, 3)), error)
        if not isinstance(error, PatternError | OffTheScan):
            return None
        model = self.extended(given)
        values = model.complete(model.read(given))
        if isinstance(error, OffTheScan):
            return draw_scan_refusal(
                scan_of(values, self.folder).surface, "mm", error.points, error
            )
        return draw_refusal(model.with_paths(values), error)

    def draw_plan(self, result: Result) -> Figure | None:
        from sutura.solvers.flap.pictures import draw_plan
        from sutura.solvers.flap.scan_pictures import draw_before_and_after

        if "backdrop" in result.domain:
            return draw_before_and_after(result, self._site_if_at_hand(result.parameters))
        domain = FlapDomain.of(result.domain)
        return draw_plan(domain, result.parameters, result.get("displacement"))

    def _site_if_at_hand(self, values: Values) -> Site | None:
        """A stored result can be drawn even if its scan has gone."""
        with suppress(InputError):
            return site_of(values, self.folder)
        return None

    def export(self, result: Result, folder: Path) -> None:
        from sutura.solvers.flap.pictures import SAVED_DPI, draw_stitching
        from sutura.solvers.flap.scan_export import draw_template, write_closed_skin

        figures = {"plan.png": self.draw_plan(result), "stitches.png": draw_stitching(result)}
        if "backdrop" in result.domain:
            figures["template.pdf"] = draw_template(FlapDomain.of(result.domain), result.parameters)
        for file_name, figure in figures.items():
            if figure:
                figure.savefig(folder / file_name, dpi=SAVED_DPI)
        if "closed_place" in result.solution.details:
            write_closed_skin(result, folder, scan_of(result.parameters, self.folder).frame)

    def export_mesh(self, values: Values, folder: Path) -> None:
        from sutura.solvers.flap.export import export_mesh

        export_mesh(self.with_paths(values), folder, default_law=self.material is None)

    def advise(self, values: Values, chosen: Collection[str]) -> str | None:
        """How to lay the pattern on the tension lines, if its direction or theirs was chosen."""
        if not {"theta", "direction"} & set(chosen) or is_mesh(values["pattern"]):
            return None
        axis = read_pattern(self.with_paths({"pattern": values["pattern"]})["pattern"]).axis
        return advice_on(values, chosen, self.extended(values).parameters, axis)
