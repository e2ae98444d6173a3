"""Uncertainty quantification on any model: a solver, a surrogate or a plain function.

An analysis asks a model for values, by `Model.batch`, and for their error, by `Model.uncertainty`.
Whatever is random depends on a seed alone.

- Inputs: `inputs` joins the `distributions`, and `designs` says where to run a model.
- Propagation: `propagation` returns a `spread`. For a surrogate it uses `envelope`, `moments` and
  `tails`. `unscented` makes do with a few runs, and a `quadratic`.
- Sensitivity: `sensitivity` gives Sobol indices, by way of `saltelli`. `shapley`, `screening` and
  `anova` are the other methods.
- Calibration: `inference` takes `measurements` and samples their `likelihood`, with any
  `discrepancy`, by `mcmc` and `tempering`. `modes` and `identifiability` describe the result.
- Decisions: `optimisation` and `pareto` each solve a `problem`. `costs` reads its costs and
  constraints, `risk` measures them, `admissible` rules choices out, and `search` finds the best.
  `claims` and `constraint_margins` give the intervals.
- Active learning: `learning` picks the next runs.

All of them share `intervals`, `columns`, and `support`, which says what a surrogate can answer.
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
