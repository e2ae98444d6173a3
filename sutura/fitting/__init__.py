"""Fitting the flap's material to tensile tests of skin. `posterior` lists the steps."""

from sutura.fitting.posterior import SkinFit, fit_skin
from sutura.fitting.specimen import uniaxial_stress

__all__ = ["SkinFit", "fit_skin", "uniaxial_stress"]
