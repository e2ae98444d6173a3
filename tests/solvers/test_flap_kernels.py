"""The flap's kernels, held true by the same law as a user would write it in UFL."""

from dataclasses import dataclass

import numpy as np
import pytest
import ufl
from mpi4py import MPI

import sutura
from sutura.solvers.fem.repeated import RepeatedSystem
from sutura.solvers.fem.space import Space
from sutura.solvers.flap import layout
from sutura.solvers.flap.fibre_law import RESULTS
from sutura.solvers.flap.form_sheet import FormSheet
from sutura.solvers.flap.point_law import PointLaw, evaluate
from sutura.solvers.flap.sheets import FlatSheet
from sutura.solvers.materials import GasserOgdenHolzapfel, TwoFibreFamilies

SKIN = {"mu": 0.006, "k1": 0.1, "k2": 90.0, "kappa": 0.15, "theta": 25.0}
TWO_FAMILIES = SKIN | {"second_k1": 0.04, "second_angle": 70.0}


@dataclass
class OwnSkin:
    mu: float
    k1: float
    k2: float
    kappa: float
    theta: float

    def energy(self, F):
        angle = self.theta * ufl.pi / 180
        fibre = F * ufl.as_vector([ufl.cos(angle), ufl.sin(angle)])
        I1 = ufl.inner(F, F) + 1 / ufl.det(F) ** 2
        E = self.kappa * (I1 - 3) + (1 - 3 * self.kappa) * (ufl.inner(fibre, fibre) - 1)
        fibres = self.k1 / (2 * self.k2) * (ufl.exp(self.k2 * ufl.max_value(E, 0) ** 2) - 1)
        return self.mu / 2 * (I1 - 3) + fibres


@dataclass(frozen=True)
class OwnTwoFamilies(TwoFibreFamilies):
    """FEniCSx differentiates any class but the built-in ones."""


def test_the_written_derivatives_of_two_families_are_ufls_on_both_sides_of_the_cap():
    written = PointLaw(TwoFibreFamilies)
    derived = PointLaw(OwnTwoFamilies)
    assert written.kernel is None
    assert derived.kernel is not None

    def results(law, F):
        law.set_material(TWO_FAMILIES)
        law.cap_exponents(3.0)
        found = np.empty(RESULTS)
        evaluate(law.kernel, law.constants, *(F.T @ F)[[0, 1, 0], [0, 1, 1]], found)
        return found

    for F in np.eye(2) + np.random.default_rng(0).normal(0, 0.15, (200, 2, 2)):
        assert results(written, F) == pytest.approx(results(derived, F), rel=1e-9, abs=1e-12)


def test_the_kernels_give_the_energy_forces_and_stiffness_of_the_forms():
    skin = layout.skin_of(sutura.model("flap", pattern="ellipse", resolution="coarse").settle({}))
    space = Space(skin, MPI.COMM_SELF, components=2)
    random = np.random.default_rng(0)
    u = (0.4 * np.sin(skin.points[:, ::-1] / 5)).ravel()
    tethers = random.uniform(0, 1e-3, len(skin.cells))
    direction = random.normal(size=space.size)

    def measured(sheet):
        sheet.set_material(SKIN)
        sheet.set_tethering(tethers)
        sheet.set_resting_stretch(np.array([[1.08, 0.02], [0.02, 1.03]]))
        sheet.deform(u)
        system = RepeatedSystem(space, sheet.stiffness_form, np.arange(space.size))
        sheet.assemble(system, None)
        return sheet.energy(), sheet.forces(), system.multiply(direction), *sheet.states()

    by_kernels = measured(FlatSheet(space, GasserOgdenHolzapfel, wrinkles=False))
    by_forms = measured(FormSheet(space, OwnSkin))
    for found, expected in zip(by_kernels, by_forms, strict=True):
        assert np.abs(found - expected).max() < 1e-11 * np.abs(expected).max()


@pytest.mark.parametrize("skin", ["paper", "living"])
def test_a_users_copy_of_the_law_closes_a_flap_alike(skin):
    settings = {"skin": skin, "pattern": "transposition", "resolution": "coarse"}
    built_in = sutura.model("flap", **settings)(**SKIN)
    own = sutura.model("flap", material=OwnSkin(**SKIN), **settings)()
    assert own["strain_energy"] == pytest.approx(built_in["strain_energy"], rel=1e-7)
    assert own["strain"] == pytest.approx(built_in["strain"], abs=1e-4)
