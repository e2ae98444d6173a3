"""Forceps calibration: from strain gauges' voltages to forces, with intervals."""

from sutura.forceps.calibration import Calibration, Estimates
from sutura.forceps.loads import Loads
from sutura.forceps.methods import METHODS, fit
from sutura.forceps.storage import load, save

__all__ = ["METHODS", "Calibration", "Estimates", "Loads", "fit", "load", "save"]
