"""Forceps calibration: from strain gauges' voltages to forces, with intervals.

`Loads` holds known forces and what the gauges read under them. `fit` regresses the readings on the
forces, and returns a `Calibration`. Its `estimate` inverts that regression for new readings.

- Fitting: `methods` checks the `loads`, sets `outliers` aside, and finds a `response` by
  `regression`, `multilevel` or `bayes`.
- Estimating: `calibration` names the forces and gauges, and `inversion` solves for the forces.
- Files and reports: `storage`, `recordings`, `comparison`, `reporting` and `pictures`.
- `simulator` invents data for the examples and the tests.
"""

from sutura.forceps.calibration import Calibration, Estimates
from sutura.forceps.loads import Loads
from sutura.forceps.methods import METHODS, fit
from sutura.forceps.storage import load, save

__all__ = ["METHODS", "Calibration", "Estimates", "Loads", "fit", "load", "save"]
