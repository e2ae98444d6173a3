"""How far to trust a study: its surrogate's error, and its model's standing against experiments."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from sutura.report.accuracy import describe_accuracy
from sutura.report.document import Section, percent
from sutura.study.analyses.base import Analysis, Earlier, Evidence, Finding, Summary
from sutura.study.analyses.handover import Recommendation
from sutura.study.analyses.validation import continuous_fits
from sutura.uncertainty import Accuracy

_UNKNOWN_STANDING = (
    "Sutura does not know how well this model matches experiments. Its own error is in none of "
    "the intervals here."
)


class Trust(Analysis):
    """Reports on every study."""

    name: ClassVar[str] = "trust"

    def run(self, evidence: Evidence, earlier: Earlier) -> Finding:
        plan = evidence.plan
        fits = continuous_fits(evidence)
        return TrustFinding(
            accuracies={name: fit.accuracy for name, fit in fits.items() if fit.components},
            standing=plan.model.standing(plan.runs[0].values) or _UNKNOWN_STANDING,
            follows_advice=earlier.latest(Recommendation) is not None,
        )


@dataclass(frozen=True)
class TrustFinding(Finding):
    accuracies: Mapping[str, Accuracy]
    standing: str
    follows_advice: bool

    def summary(self) -> Summary:
        return {}

    def sections(self) -> list[Section]:
        good = {name: each for name, each in self.accuracies.items() if each.is_good}
        poor = {name: each for name, each in self.accuracies.items() if not each.is_good}
        paragraphs = [
            f"For {name}, the surrogate {describe_accuracy(accuracy)}."
            for name, accuracy in poor.items()
        ]
        if good:
            which = ", ".join(good) if poor else "every output that it predicts"
            largest = percent(max(accuracy.error for accuracy in good.values()))
            paragraphs.append(
                f"The surrogate is good for {which}: in tests, its error was at most {largest} of "
                "how much the output varies."
            )
        rank = 0 if poor or self.follows_advice else 1
        return [Section("How far to trust this", [*paragraphs, self.standing], rank=rank)]
