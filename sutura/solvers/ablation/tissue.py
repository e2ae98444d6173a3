"""The physics of heated, perfused tissue, in SI units and degrees Celsius."""

from dataclasses import dataclass

import ufl

from sutura.solvers.materials import Coefficient, Expr


@dataclass(frozen=True)
class Tissue:
    """Pennes's equation: ρ c(T) ∂T/∂t = ∇·k(T)∇T + source − ρ_b c_b w (T − T_b)."""

    density: Coefficient
    specific_heat: Coefficient
    specific_heat_slope: Coefficient
    specific_heat_onset: Coefficient
    thermal_conductivity: Coefficient
    thermal_conductivity_slope: Coefficient
    perfusion: Coefficient
    blood_density: Coefficient
    blood_specific_heat: Coefficient
    body_temperature: Coefficient

    def capacity(self, T: Expr) -> Expr:
        """ρ c(T)."""
        excess = ufl.max_value(T - self.specific_heat_onset, 0)
        return self.density * (self.specific_heat + self.specific_heat_slope * excess)

    def enthalpy(self, T: Expr) -> Expr:
        """∫ ρ c dT, from body temperature."""
        excess = ufl.max_value(T - self.specific_heat_onset, 0)
        sensible = self.specific_heat * (T - self.body_temperature)
        return self.density * (sensible + self.specific_heat_slope * excess**2 / 2)

    def conductivity(self, T: Expr) -> Expr:
        """k(T)."""
        return self.thermal_conductivity + self.thermal_conductivity_slope * T

    def blood_cooling(self, log_stasis: Expr) -> Expr:
        """ρ_b c_b w, where w = w₀ exp(−Ω) falls as the vessels coagulate."""
        flowing = ufl.exp(-ufl.exp(ufl.min_value(log_stasis, 4)))
        return self.blood_density * self.blood_specific_heat * self.perfusion * flowing
