"""Strain energies of incompressible sheets in plane stress.

A material is a dataclass of parameters with a method `energy(F)`, written in UFL. It knows
nothing of meshes or solvers: they replace its fields by constants, and differentiate it.

The classes here give the kinematics, from F to the invariants. The terms of the energy are in
`sutura/skin_law.py`, which the fit to tensile tests shares.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import ufl
from ufl.algorithms.analysis import extract_type

from sutura.skin_law import fibre_energy, fibre_strain, matrix_energy

Coefficient = Any  # A float, or a constant that can change without recompiling.
Expr = Any  # An expression in UFL.

NO_CAP = 700.0  # exp overflows just above this.


class Material(Protocol):
    """What a solver needs of a material."""

    def energy(self, F: Expr) -> Expr:
        """Energy per reference volume, from the 2 × 2 deformation gradient in the plane."""


def first_invariant(F: Expr) -> Expr:
    """I₁ = tr(FᵀF) in three dimensions, with the thickness stretch that conserves volume."""
    thickness_stretch = 1 / ufl.det(F)
    return ufl.inner(F, F) + thickness_stretch**2


@dataclass(frozen=True)
class NeoHookean:
    """A rubber-like sheet of shear modulus μ: Ψ = μ/2 (I₁ − 3)."""

    mu: Coefficient

    def energy(self, F: Expr) -> Expr:
        return matrix_energy(first_invariant(F), self.mu)


@dataclass(frozen=True)
class GasserOgdenHolzapfel:
    """A neo-Hookean matrix with one family of dispersed collagen fibres, at θ degrees from +x.

    Ψ = μ/2 (I₁ − 3) + k₁/(2k₂) (exp(k₂⟨E⟩²) − 1),  E = κ(I₁ − 3) + (1 − 3κ)(I₄ − 1).

    The fibres bear load where their mean strain E is positive.
    """

    mu: Coefficient
    k1: Coefficient
    k2: Coefficient
    kappa: Coefficient
    theta: Coefficient

    def energy(self, F: Expr) -> Expr:
        return matrix_energy(first_invariant(F), self.mu) + self.fibres(F, self.k1, self.theta)

    def fibres(self, F: Expr, k1: Coefficient, degrees: Coefficient) -> Expr:
        """The energy of a family of stiffness k₁, whose mean direction is `degrees` from +x."""
        angle = degrees * math.pi / 180
        deformed_fibre = F * ufl.as_vector([ufl.cos(angle), ufl.sin(angle)])
        I1 = first_invariant(F)
        I4 = ufl.inner(deformed_fibre, deformed_fibre)
        E = fibre_strain(I1, I4, self.kappa)
        return fibre_energy(ufl.max_value(E, 0), k1, self.k2, exp=ufl.exp)


@dataclass(frozen=True)
class TwoFibreFamilies(GasserOgdenHolzapfel):
    """The same, with a second family at `second_angle` degrees to the first, sharing k₂ and κ."""

    second_k1: Coefficient
    second_angle: Coefficient

    def energy(self, F: Expr) -> Expr:
        return super().energy(F) + self.fibres(F, self.second_k1, self.theta + self.second_angle)


def cauchy_stress(material: Material, F: Expr) -> Expr:
    """The in-plane true stress σ = ∂Ψ/∂F Fᵀ. The volume is constant, so no J divides it."""
    F = ufl.variable(F)
    return ufl.diff(material.energy(F), F) * F.T


def cap_exponentials(energy: Expr, cap: Coefficient) -> Expr:
    """Replace each exp(z) in the energy, for z above the cap, by its tangent at the cap."""

    def capped_exp(z: Expr) -> Expr:
        return ufl.exp(ufl.min_value(z, cap)) * (1 + ufl.max_value(z - cap, 0))

    exponentials = extract_type(energy, ufl.classes.Exp)
    return ufl.replace(energy, {node: capped_exp(*node.ufl_operands) for node in exponentials})
