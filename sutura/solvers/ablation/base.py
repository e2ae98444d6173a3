"""What `ablation` and `ablation3d` share: defaults that follow from a choice, and the caveats."""

from collections.abc import Mapping
from typing import Any, ClassVar

from sutura.errors import InputError
from sutura.model import Result
from sutura.parameters import Values
from sutura.solvers.ablation.calibration import DIAMETER_SD
from sutura.solvers.ablation.declarations import GENERATOR
from sutura.solvers.ablation.settings import check_procedure, refined_by
from sutura.solvers.base import FiniteElementModel

_DEFAULTS_BY_PHYSICS: dict[str, Values] = {
    "full": {"control": "pulsed", "power_limit": 200.0},
    "paper": {"control": "temperature"},
}
_STANDARD_NORMAL = {"normal": {"mean": 0, "sd": 1}, "lower": -3, "upper": 3}


class AblationModel(FiniteElementModel):
    """Radiofrequency ablation, in either geometry."""

    version = "3"
    caveats: ClassVar[tuple[str, ...]] = (
        "The full physics is calibrated on one laboratory's lesions in healthy pig and bovine "
        f"liver. Other laboratories' diameters differ from it by {DIAMETER_SD:.0%} (rms), which "
        "model_error stands for. It has not been compared with patients' scans.",
        "The constants of boiling and of the generator's pulses are assumed.",
        "The paper's physics gives about twice the volume that is measured in living liver.",
    )

    def complete(self, values: Values) -> Values:
        """The physics brings its own defaults. A setting of one control brings that control."""
        chosen = self.fixed | values
        complete = super().complete(values)
        implied = dict(_DEFAULTS_BY_PHYSICS[complete["physics"]])
        for name, parameter in GENERATOR.items():
            if name in chosen and parameter.only_for[:1] == ("control",):
                implied["control"] = parameter.only_for[1]
        return complete | implied | chosen

    def check(self, values: Values) -> None:
        check_procedure(values)
        default = self.parameters["stasis_temperature"].default
        if values["stasis_frequency"] and values["stasis_temperature"] != default:
            raise InputError("give stasis_temperature or stasis_frequency, not both.")

    def standing(self, values: Values) -> str:
        if values["physics"] == "paper":
            return (
                "This is the ablation paper's physics, whose lesions have about twice the volume "
                "that is measured in living liver. Use it to compare with the paper."
            )
        return (
            "The model is calibrated on one laboratory's lesions in animal liver, and meets nine "
            "of twelve other experiments. It has not been compared with patients."
        )

    def remarks(self, result: Result) -> list[str]:
        if result.sd or result.parameters["physics"] == "paper" or not result["volume"]:
            return []
        return [
            "This run has no sd, since its generator did not pause as it did in the experiments. "
            "It is no surer for that: a study with [propagation] gives its uncertainty."
        ]

    def own_uncertainty(self, given: Values) -> Mapping[str, Mapping[str, Any]]:
        return {} if given.get("physics") == "paper" else {"model_error": _STANDARD_NORMAL}

    def refined(self, values: Values) -> Values | None:
        return refined_by(self.refinement_ratio, values)
