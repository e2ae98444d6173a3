"""The laws that can be fitted: their priors, and the stresses that they give in a specimen.

A prior maps numbers that are uniform from 0 to 1, a column for each parameter, to materials.
If the fibres' angle is fitted too, it has the last column, and the name `fibre_angle`.
"""

import math
from collections.abc import Mapping
from typing import Any, Protocol

import numpy as np

from sutura.arrays import Array, Columns
from sutura.errors import InputError
from sutura.fitting.specimen import Deformation, free_width
from sutura.parameters import Parameter
from sutura.solvers.flap.declarations import MATERIAL
from sutura.solvers.flap.own_material import parameters_of

# The built-in law's prior is assumed, and wide: uniform in κ, and in the logarithms of these.
_RANGES = {
    "matrix": (1e-5, 100),  # μ, over the highest stress
    "fibres": (1e-5, 100),  # k₁E² exp(k₂E²), over the highest stress
    "exponent": (1e-3, 30),  # k₂E²
}

_RIGHT_ANGLE = 90  # Degrees. A test without shear cannot tell an angle from its mirror image.
_FROM_DEFAULT = 1000  # The factor within which a user's parameter is sought
_WIDTHS = (0.2, 1.3)  # The stretches across a strip, between which its own is sought
_BISECTIONS = 18


class Readings(Protocol):
    """What a prior may know of the tests, to set its scales by."""

    @property
    def measured(self) -> Array: ...

    @property
    def fits_angle(self) -> bool: ...

    def highest_fibre_strain(self, kappa: Array, turn: Array) -> Array: ...


class Law(Protocol):
    """A material law with its prior. The methods' arguments broadcast, a row for each material."""

    @property
    def parameters(self) -> Mapping[str, Parameter]: ...

    def materials(self, uniform: Array, tests: Readings) -> dict[str, Array]: ...

    def true_stresses(self, skin: Columns, x: Array, y: Array, angle: Array) -> tuple[Array, Array]:
        """Along x and along y, with the fibres at an angle in degrees from x."""

    def free_width(self, skin: Columns, x: Array, angle: Array) -> Array:
        """The stretch y at which the sides of a strip bear no stress."""


def log_uniform(uniform: Array, low: Any, high: Any) -> Array:
    return low * np.divide(high, low) ** uniform


class BuiltInLaw:
    """The law of Gasser, Ogden and Holzapfel, which is the flap's default.

    Its prior is not on k₁ and k₂ directly, since those trade off with κ along a bent ridge, on
    which a sampler makes slow progress. It is on what a test does fix: how much the fibres bear at
    their highest strain E, and how sharply the curve bends there.
    """

    def __init__(self) -> None:
        self.parameters = {name: MATERIAL[name] for name in ("mu", "k1", "k2", "kappa")}

    def materials(self, uniform: Array, tests: Readings) -> dict[str, Array]:
        kappa = uniform[:, 0] / 3
        turn = np.zeros(len(uniform))
        if tests.fits_angle:
            kappa, turn = _dispersion_and_angle(uniform[:, 0], uniform[:, -1], tests)

        low, high = np.transpose(list(_RANGES.values()))
        matrix, fibres, exponent = log_uniform(uniform[:, 1:4], low, high).T
        highest_stress = tests.measured.max()
        E_squared = tests.highest_fibre_strain(kappa, turn) ** 2
        materials = {
            "mu": matrix * highest_stress,
            "k1": fibres * highest_stress / E_squared / np.exp(exponent),
            "k2": exponent / E_squared,
            "kappa": kappa,
        }
        if tests.fits_angle:
            materials["fibre_angle"] = turn
        return materials

    def true_stresses(self, skin: Columns, x: Array, y: Array, angle: Array) -> tuple[Array, Array]:
        return Deformation(x, y, angle).true_stresses(skin)

    def free_width(self, skin: Columns, x: Array, angle: Array) -> Array:
        return free_width(skin, x, angle)


def _dispersion_and_angle(first: Array, second: Array, tests: Readings) -> tuple[Array, Array]:
    """κ and the angle α, from two uniform numbers.

    Tests hardly tell the two apart. They fix the ratio of E's part that differs between x and y,
    (1 − 3κ) cos 2α, to the part that does not, about 1 − 3κ + wκ. So that ratio is drawn first.
    """
    aligned, isotropic = tests.highest_fibre_strain(np.array([0, 1 / 3]), np.array([45, 45]))
    w = min(3 * isotropic / aligned, 1)
    ratio = 2 * second - 1
    kappa = first * (1 - np.abs(ratio)) / (3 - (3 - w) * np.abs(ratio))
    cosine = ratio * (1 - (3 - w) * kappa) / (1 - 3 * kappa)
    return kappa, np.degrees(np.arccos(np.clip(cosine, -1, 1))) / 2


class OwnLaw:
    """A user's dataclass with an `energy(F)`. Its field `theta`, if any, is each test's angle."""

    def __init__(self, material: Any) -> None:
        from sutura.solvers.flap.point_law import PointLaw

        self.parameters = parameters_of(material)
        del self.parameters["theta"]
        self._ranges = {name: _range_of(parameter) for name, parameter in self.parameters.items()}
        self._law = PointLaw(material if isinstance(material, type) else type(material))

    def materials(self, uniform: Array, tests: Readings) -> dict[str, Array]:
        materials = {}
        for column, (name, (low, high)) in enumerate(self._ranges.items()):
            if low > 0:
                materials[name] = log_uniform(uniform[:, column], low, high)
            else:
                materials[name] = low + (high - low) * uniform[:, column]
        if tests.fits_angle:
            materials["fibre_angle"] = _RIGHT_ANGLE * uniform[:, -1]
        return materials

    def true_stresses(self, skin: Columns, x: Array, y: Array, angle: Array) -> tuple[Array, Array]:
        fields = [angle if name == "theta" else skin[name] for name in self._law.names]
        x, y, *fields = np.broadcast_arrays(x, y, *fields)
        F = np.zeros((x.size, 2, 2))
        F[:, 0, 0] = x.ravel()
        F[:, 1, 1] = y.ravel()
        stresses = self._law.cauchy_stresses(F, np.reshape(fields, (len(fields), -1)).T)
        return stresses[:, 0, 0].reshape(x.shape), stresses[:, 1, 1].reshape(x.shape)

    def free_width(self, skin: Columns, x: Array, angle: Array) -> Array:
        narrowest, widest = map(np.array, _WIDTHS)
        for _ in range(_BISECTIONS):
            middle = (narrowest + widest) / 2
            _, across = self.true_stresses(skin, x, middle, angle)
            narrowest = np.where(across > 0, narrowest, middle)
            widest = np.where(across > 0, middle, widest)
        return (narrowest + widest) / 2


def _range_of(parameter: Parameter) -> tuple[float, float]:
    """Its own bounds if it has two, or else a wide range round a positive default."""
    if math.isfinite(parameter.lower) and math.isfinite(parameter.upper):
        return parameter.lower, parameter.upper
    if parameter.default is None or not parameter.default > 0:
        raise InputError(
            f"to be fitted, {parameter.name} needs a positive default, or both bounds."
        )
    low = max(parameter.default / _FROM_DEFAULT, parameter.lower)
    return low, min(parameter.default * _FROM_DEFAULT, parameter.upper)
