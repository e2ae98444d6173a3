"""The clot's fibrin, which straightens as it is stretched, and so stiffens the foam in shear.

With the *extension* s = F:F − 3, which is γ² in simple shear, the fibres add the stress

    τ = c h(s) b,        h = s².

They bear nothing where s < 0. Beyond the shear of 0.5 that has been tested, h goes on as a straight
line. With c = kG for a foam of shear modulus G, the stress in simple shear is Gγ(1 + kγ⁴).
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import brentq

from sutura.solvers.thrombectomy.foam import BETA, QUOTED_COMPRESSION, Foam

TESTED_EXTENSION = 0.25

_DIFFERENCE_STEP = 1e-5


def fibre_energy(extension: Any, at_least: Callable[[Any, float], Any] = np.maximum) -> Any:
    """½ ∫ h ds, for c = 1. It is a cubic, less the cubic of what lies beyond the tests."""
    return (at_least(extension, 0) ** 3 - at_least(extension - TESTED_EXTENSION, 0) ** 3) / 6


def tangent_modulus(foam: Foam, fibres: float) -> float:
    """The slope of the nominal stress at 75% compression, between frictionless plates.

    Args:
        fibres: Their modulus c.
    """
    stretch = 1 - QUOTED_COMPRESSION
    ahead = _plate_stress(foam, fibres, stretch + _DIFFERENCE_STEP)
    behind = _plate_stress(foam, fibres, stretch - _DIFFERENCE_STEP)
    return (ahead - behind) / (2 * _DIFFERENCE_STEP)


def _plate_stress(foam: Foam, fibres: float, stretch: float) -> float:
    """The nominal stress. The sample spreads until its sides are free, which the fibres resist."""

    def kirchhoff(own: float, lateral: float) -> float:
        J = stretch * lateral**2
        extension = stretch**2 + 2 * lateral**2 - 3
        h = max(extension, 0) ** 2 - max(extension - TESTED_EXTENSION, 0) ** 2
        of_foam = foam.mu1 * (own**2 - J ** (-2 * BETA)) + foam.mu2 * (J ** (2 * BETA) - own**-2)
        return of_foam + fibres * h * own**2

    lateral = brentq(lambda each: kirchhoff(each, each), 0.5, 2, xtol=1e-15)
    return kirchhoff(stretch, lateral) / stretch
