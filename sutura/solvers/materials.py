"""Strain energies of incompressible sheets in plane stress.

A material is a dataclass of parameters with a method `energy(F)`, written in UFL. It knows
nothing of meshes or solvers: they replace its fields by constants, and differentiate it.
"""

import math
from dataclasses import dataclass
from typing import Any, Protocol

import ufl

Coefficient = Any  # A float, or a constant that can change without recompiling.
Expr = Any


class Material(Protocol):
    def energy(self, F: Expr) -> Expr:
        """Energy per reference volume, from the 2 × 2 deformation gradient in the plane."""


def first_invariant(F: Expr) -> Expr:
    """I₁, with the thickness stretch that keeps the volume constant."""
    thickness_stretch = 1 / ufl.det(F)
    return ufl.inner(F, F) + thickness_stretch**2


@dataclass(frozen=True)
class NeoHookean:
    """Ψ = μ/2 (I₁ − 3)."""

    mu: Coefficient

    def energy(self, F: Expr) -> Expr:
        return self.mu / 2 * (first_invariant(F) - 3)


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
        return self.mu / 2 * (first_invariant(F) - 3) + self.fibres(F, self.k1, self.theta)

    def fibres(self, F: Expr, k1: Coefficient, degrees: Coefficient) -> Expr:
        angle = degrees * math.pi / 180
        fibre = F * ufl.as_vector([ufl.cos(angle), ufl.sin(angle)])
        I1, I4 = first_invariant(F), ufl.inner(fibre, fibre)
        E = self.kappa * (I1 - 3) + (1 - 3 * self.kappa) * (I4 - 1)
        return k1 / (2 * self.k2) * (ufl.exp(self.k2 * ufl.max_value(E, 0) ** 2) - 1)


@dataclass(frozen=True)
class TwoFibreFamilies(GasserOgdenHolzapfel):
    """The same, with more fibres at an angle to the first."""

    second_k1: Coefficient
    second_angle: Coefficient

    def energy(self, F: Expr) -> Expr:
        return super().energy(F) + self.fibres(F, self.second_k1, self.theta + self.second_angle)


def cauchy_stress(material: Material, F: Expr) -> Expr:
    """The in-plane true stress σ = ∂Ψ/∂F Fᵀ. The volume is constant, so no J divides it."""
    F = ufl.variable(F)
    return ufl.diff(material.energy(F), F) * F.T


def largest_eigenvalue(A: Expr) -> Expr:
    """Of a symmetric 2 × 2 tensor."""
    return ufl.tr(A) / 2 + ufl.sqrt(((A[0, 0] - A[1, 1]) / 2) ** 2 + A[0, 1] ** 2)
