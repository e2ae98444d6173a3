"""The relaxed energy at single points: reference values, brute force and differences."""

from dataclasses import dataclass

import numpy as np
import pytest
import ufl
from scipy.optimize import minimize

from sutura.solvers.flap import relaxation, response
from sutura.solvers.flap.fibre_law import GRADIENT, HESSIAN, RESULTS
from sutura.solvers.flap.point_law import PointLaw, evaluate
from sutura.solvers.flap.resting import stretch_for
from sutura.solvers.materials import GasserOgdenHolzapfel, TwoFibreFamilies, first_invariant

SKIN = {"mu": 0.005789, "k1": 0.10655, "k2": 107.195, "kappa": 0.233, "theta": 0}
OTHERS = {"theta": 25, "second_k1": 0.04, "second_angle": 70, "b": 5}


@dataclass
class Demiray:
    mu: float
    b: float

    def energy(self, F):
        return self.mu / (2 * self.b) * (ufl.exp(self.b * (first_invariant(F) - 3)) - 1)


def law_of(material, **changes):
    law = PointLaw(material)
    law.set_material(SKIN | changes)
    return law


def relaxed(law, x):
    results = np.empty(RESULTS)
    relaxation.relax(law.kernel, law.constants, tuple(map(float, x)), results)
    return results


def responded(law, F):
    """For flat rows of F, with no energy that keeps a shape."""
    found = response.empty_response(len(F))
    response.respond_wrinkling(law.kernel, law.constants, 0.0, F, found)
    return found


def strains(seed, count):
    """Stretched one way and squeezed the other, so that most of them wrinkle."""
    random = np.random.default_rng(seed)
    for _ in range(count):
        angle = random.uniform(0, np.pi)
        R = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        yield R @ np.diag([random.uniform(1.02, 1.2), random.uniform(0.3, 1.05)]) @ R.T


@pytest.mark.parametrize(
    ("C", "W", "S"),
    [
        ((1.21, 1.05, 0.02), 5.3733124e-4, (1.2941897e-2, 3.1100311e-3, 1.5428501e-4)),
        ((1.3, 0.6, 0), 1.2062205e-3, (2.7597665e-2, 0, 0)),
        ((0.7, 1.4, 0), 2.6139798e-4, (0, 2.2942872e-3, 0)),
        ((1.1, 0.9, 0.25), 2.6752903e-4, (4.8177307e-3, 4.9667391e-4, 1.5468811e-3)),
        ((0.9, 0.8, 0.05), 0, (0, 0, 0)),
    ],
)
def test_energy_and_stress_are_those_of_an_independent_implementation(C, W, S):
    results = relaxed(law_of(GasserOgdenHolzapfel), C)
    assert results[0] == pytest.approx(W, rel=1e-7)
    assert results[GRADIENT:HESSIAN] * [2, 2, 1] == pytest.approx(S, rel=1e-7, abs=1e-10)


@pytest.mark.parametrize("material", [TwoFibreFamilies, Demiray])
def test_no_spare_skin_at_all_gives_less_energy(material):
    law = law_of(material, **OTHERS)

    def energy(factor, x):
        """With D = L Lᵀ, which is any D ⪰ 0."""
        a, b, c = factor
        results = np.empty(RESULTS)
        added = x[0] + a * a, x[1] + b * b + c * c, x[2] + a * b
        evaluate(law.kernel, law.constants, *added, results)
        return np.log(results[0])

    for F in strains(seed=0, count=12):
        x = (F.T @ F)[[0, 1, 0], [0, 1, 1]]
        options = {"xatol": 1e-8, "fatol": 1e-12}
        starts = ([0.5, 0.5, 0.3], [0.5, -0.5, 0.3])
        least = min(minimize(energy, s, (x,), "Nelder-Mead", options=options).fun for s in starts)
        assert relaxed(law, x)[0] == pytest.approx(np.exp(least), rel=1e-6)


@pytest.mark.parametrize("material", [GasserOgdenHolzapfel, TwoFibreFamilies, Demiray])
def test_stress_and_tangent_are_the_energys_derivatives(material):
    law = law_of(material, **OTHERS)
    step = 1e-6
    for F in strains(seed=1, count=40):
        rows = F.ravel() + step * np.vstack([np.zeros(4), np.eye(4), -np.eye(4)])
        energies, stress, results, _ = responded(law, rows)
        tangent = np.empty((4, 4))
        response.fill_tangent(tuple(rows[0]), results[0], 0.0, tangent)
        by_energy = (energies[1:5] - energies[5:]) / (2 * step)
        assert stress[0] == pytest.approx(by_energy, abs=1e-6 * np.abs(stress[0]).max())
        by_stress = (stress[1:5] - stress[5:]) / (2 * step)
        assert tangent == pytest.approx(by_stress, abs=1e-4 * np.abs(tangent).max())


def test_a_resting_stress_gives_a_rubber_sheet_its_stretch():
    mu, stretch = SKIN["mu"], 1.7
    stress = np.diag([mu * (stretch**2 - 1 / stretch), 0])
    F = stretch_for(stress, law_of(GasserOgdenHolzapfel, k1=0))
    assert pytest.approx(np.diag([stretch, stretch**-0.5]), abs=1e-9) == F


@pytest.mark.parametrize("kappa", [0.02, 0.15, 0.3])
def test_folded_skin_bears_no_compression_however_it_is_deformed(kappa):
    law = law_of(GasserOgdenHolzapfel, kappa=kappa, k2=160)
    law.cap_exponents(12)
    F = np.eye(2) + np.random.default_rng(0).normal(0, 0.3, (5000, 2, 2))
    P = responded(law, F.reshape(-1, 4)).stresses
    least, largest = np.linalg.eigvalsh(P.reshape(-1, 2, 2) @ F.mT).T
    assert (least > -1e-7 * (largest + SKIN["mu"])).all()
