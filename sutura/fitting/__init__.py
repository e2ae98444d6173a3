"""Fitting the flap's material to tensile tests of skin."""

from sutura.fitting.posterior import SkinFit, fit_skin

__all__ = ["SkinFit", "fit_skin"]
