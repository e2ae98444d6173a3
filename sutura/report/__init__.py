"""The HTML report: a function for each kind of section, and one that writes them all."""

from sutura.report.anova import anova_section
from sutura.report.budget import budget_section
from sutura.report.events import events_section
from sutura.report.inference import inference_section
from sutura.report.learning import learning_section
from sutura.report.optimum import optimum_sections, ranking_section
from sutura.report.propagation import propagation_section
from sutura.report.runs import problem_section, result_sections, runs_section
from sutura.report.sensitivity import sensitivity_section
from sutura.report.validation import comparison_section, validation_section

__all__ = [
    "anova_section",
    "budget_section",
    "comparison_section",
    "events_section",
    "inference_section",
    "learning_section",
    "optimum_sections",
    "problem_section",
    "propagation_section",
    "ranking_section",
    "result_sections",
    "runs_section",
    "sensitivity_section",
    "validation_section",
]
