"""Uncertainty quantification on any model: a solver, a surrogate or a plain function.

An analysis asks a model for values, by `Model.batch`, and for their error, by `Model.uncertainty`.
Whatever is random depends on a seed alone.
"""

from sutura.random_fields import RandomField
from sutura.uq.anova import anova
from sutura.uq.distributions import choice, lognormal, loguniform, normal, uniform
from sutura.uq.inference import calibrate
from sutura.uq.inputs import Inputs
from sutura.uq.measurements import Measurement
from sutura.uq.optimisation import optimise
from sutura.uq.pareto import pareto_front
from sutura.uq.propagation import monte_carlo
from sutura.uq.screening import morris_screening
from sutura.uq.sensitivity import sobol_indices
from sutura.uq.shapley import shapley_effects
from sutura.uq.unscented import unscented_transform

__all__ = [
    "Inputs",
    "Measurement",
    "RandomField",
    "anova",
    "calibrate",
    "choice",
    "lognormal",
    "loguniform",
    "monte_carlo",
    "morris_screening",
    "normal",
    "optimise",
    "pareto_front",
    "shapley_effects",
    "sobol_indices",
    "uniform",
    "unscented_transform",
]
