"""The clot's material in one run: the default foam, or a user's own tests."""

from pathlib import Path
from typing import NamedTuple

from sutura.errors import InputError
from sutura.parameters import Values
from sutura.solvers.thrombectomy.fibres import tangent_modulus
from sutura.solvers.thrombectomy.foam import Foam, UniaxialCurve
from sutura.solvers.thrombectomy.measured import BlendedCurve, read_curves

KPA_PER_MPA = 1000  # Users give and get stresses in kPa, and the solvers work in MPa.

_REFERENCE_FIBRIN = 50  # %: the content at which the modulus is `clot_modulus`


class Material(NamedTuple):
    """A foam, by its uniaxial curve, and the modulus c of any fibres in it."""

    curve: UniaxialCurve
    fibres: float = 0.0


def material_of(values: Values) -> Material:
    """The material that the values describe. Raises `InputError` if there can be none."""
    if values["material"] is None:
        return _default_clot(values)
    return Material(_from_table(values))


def _default_clot(values: Values) -> Material:
    """Foam and fibres are scaled together, to the published modulus in compression."""
    fibrin = values["fibrin"]
    modulus = values["clot_modulus"] + values["modulus_slope"] * (fibrin - _REFERENCE_FIBRIN)
    if modulus <= 0:
        raise InputError(
            f"clot_modulus and modulus_slope leave no stiffness at {fibrin:g}% fibrin."
        )
    ratio = values["modulus_ratio"]
    fibres_over_mu2 = values["shear_stiffening"] * (ratio + 1)
    mu2 = modulus / KPA_PER_MPA / tangent_modulus(Foam(ratio, 1), fibres_over_mu2)
    return Material(Foam(ratio * mu2, mu2), fibres_over_mu2 * mu2)


def _from_table(values: Values) -> BlendedCurve:
    fibrin = values["fibrin"]
    path = Path(values["material"])
    curves = read_curves(path)
    if not min(curves) <= fibrin <= max(curves):
        tested = ", ".join(f"{content:g}" for content in curves)
        raise InputError(f"fibrin is {fibrin:g}%, outside the contents in {path}: {tested}%.")
    return BlendedCurve(curves, fibrin, beyond=Foam(mu1=values["modulus_ratio"], mu2=1))
