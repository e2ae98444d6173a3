"""The stretch of the skin at rest: as it is given, or as it follows from the resting stress.

The law is exponential, so a stretch is a poor thing to guess: a few per cent more can multiply
every force by ten. A stress says nearly the same of any material.
"""

from typing import Any

import numpy as np
from scipy.optimize import root

from sutura.arrays import Array
from sutura.errors import RunFailed
from sutura.parameters import Values
from sutura.solvers.flap.point_law import PointLaw

_FIRST_STRAIN = 0.05
_LARGEST_STRAIN = 2
_ROUND_OFF = 1e-15
_MISSED = 1e-8
_NUDGES = 1e-8 * np.vstack([np.zeros(3), np.eye(3)])  # None, and then one of each strain


def resting_stretch(material: Any, values: Values) -> Array:
    """F₀, with no rotation in it."""
    stretch = _along_theta(values["prestretch_along"], values["prestretch_across"], values)
    stress = _along_theta(values["tension_along"], values["tension_across"], values)
    if not stress.any() and np.allclose(stretch, np.eye(2), rtol=0, atol=_ROUND_OFF):
        return stretch
    law = PointLaw(material)
    law.set_material(values)
    if not stress.any():
        _refuse_tearing(law.cauchy_stresses(stretch[None]).max(), values["skin_strength"])
        return stretch
    return stretch_for(values["tension_factor"] * stress, law)


def _refuse_tearing(stress: float, strength: float) -> None:
    if not stress < strength:
        raise RunFailed(
            f"this skin would tear at rest, under {stress:.3g} MPa. Lower prestretch_along and "
            "prestretch_across, or give tension_along in their place."
        )


def stretch_for(stress: Array, law: PointLaw) -> Array:
    """The symmetric F at which a material has this Cauchy stress."""
    scale = np.trace(stress)
    if not scale:
        return np.eye(2)

    def misses_and_slopes(strain: Array) -> tuple[Array, Array]:
        found = law.cauchy_stresses(_stretches_of(strain + _NUDGES))
        # asinh tames an exponential that has overshot.
        misses = np.arcsinh((found - stress)[:, [0, 1, 0], [0, 1, 1]] / scale)
        return misses[0], (misses[1:] - misses[0]).T / _NUDGES.max()

    options = {"xtol": _ROUND_OFF, "ftol": _ROUND_OFF, "factor": 1, "diag": np.ones(3)}
    first_guess = [_FIRST_STRAIN, _FIRST_STRAIN, 0]
    with np.errstate(all="ignore"):
        fit = root(misses_and_slopes, first_guess, method="lm", jac=True, options=options)
    if not np.abs(fit.fun).max() < _MISSED:
        raise RunFailed(
            f"no stretch gives this material a resting stress of {1000 * stress.max():.3g} kPa. "
            "Lower tension_along and tension_across, or give prestretch_along."
        )
    return _stretches_of(fit.x[None])[0]


def _stretches_of(strains: Array) -> Array:
    """The exponentials of logarithmic strains, which are rows of xx, yy and xy."""
    tensors = strains.clip(-_LARGEST_STRAIN, _LARGEST_STRAIN)[:, [[0, 2], [2, 1]]]
    principal, axes = np.linalg.eigh(tensors)
    return (axes * np.exp(principal)[:, None]) @ axes.mT


def _along_theta(along: float, across: float, values: Values) -> Array:
    """The tensor with these principal values, of which the first lies along the fibres."""
    angle = np.radians(values["theta"])
    direction = np.array([np.cos(angle), np.sin(angle)])
    return across * np.eye(2) + (along - across) * np.outer(direction, direction)
