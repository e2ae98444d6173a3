"""The analyses of a study, one to a file. `base.py` says what a file must hold."""

from pkgutil import resolve_name

from sutura.study.analyses.base import Analysis

# In the order of the work: each is given what those above it pass on.
_FILES_AND_CLASSES = (
    "learning:LearningCurve",
    "inference:Inference",
    "optimum:Optimise",
    "pareto:Pareto",
    "propagation:Propagation",
    "events:Events",
    "illustration:Illustration",
    "sensitivity:Sensitivity",
    "shapley:Shapley",
    "screening:Screening",
    "anova:Anova",
    "validation:SurrogateValidation",
    "levels:Levels",
    "trust:Trust",
    "error_budget:ErrorBudget",
    "comparison:Comparison",
)

ANALYSES: list[type[Analysis]] = [resolve_name(f"{__name__}.{name}") for name in _FILES_AND_CLASSES]
