"""The ablation as a plain DOLFINx script: fixed time steps, and a `LinearProblem` for each field.

A plain one is backward Euler with lagged coefficients, solved by LU as in the demos. A tuned one is
BDF2 with extrapolated coefficients, solved by Cholesky, as a numerical analyst would write it.
"""

import numpy as np
import ufl
from dolfinx import fem
from dolfinx.fem.petsc import LinearProblem

from contenders.flap_dolfinx import CHOLESKY, LU, quadratic_space

VARIED = "thermal_conductivity", "specific_heat", "perfusion", "electrical_conductivity"


def rate(frequency, energy, celsius):
    return frequency * np.exp(-energy / (8.314 * (celsius + 273.15)))


def sweep(tissues, points, cells, active, shaft, outer, step, tuned):
    V, nodes = quadratic_space(points / 1000, cells)
    k0, c0, w0, gamma, lead, volts = (fem.Constant(V.mesh, 1.0) for _ in range(6))
    guess, past, flowing, log_damage = (fem.Function(V) for _ in range(4))
    T, v = ufl.TrialFunction(V), ufl.TestFunction(V)
    ring, dx = 2 * ufl.pi * ufl.SpatialCoordinate(V.mesh)[0], ufl.dx(degree=5)

    def held(value, where):
        return fem.dirichletbc(value, np.argsort(nodes)[where].astype(np.int32), V)

    def problem(a, L, *bcs):
        options = {"petsc_options_prefix": "script_", "petsc_options": CHOLESKY if tuned else LU}
        return LinearProblem(a * ring * dx, L * ring * dx, bcs=list(bcs), **options)

    stiffness = ufl.inner(ufl.grad(T), ufl.grad(v))
    phi = problem(stiffness, past * v, held(1.0, active), held(0.0, outer)).solve()
    capacity = 1060 * (c0 + 28.9 * ufl.max_value(guess - 63.5, 0))
    blood = 1000 * 4180 * w0 * flowing
    a = (capacity * lead + blood) * T * v + (k0 + 0.001161 * guess) * stiffness
    L = (capacity * past + 37 * blood + gamma * volts**2 * ufl.grad(phi) ** 2) * v
    electrode = np.union1d(active, shaft)
    heating = problem(a, L, held(10.0, electrode), held(37.0, outer))
    cooling = problem(a, L, held(37.0, outer))
    dead = ufl.conditional(log_damage > np.log(4.6), 1, 0)
    volume = fem.form(1e6 * dead * ring * ufl.dx(degree=12))

    for tissue in tissues:
        k0.value, c0.value, w0.value, gamma.value = (tissue[name] for name in VARIED)
        now = np.where(np.isin(nodes, electrode), 10.0, 37.0)
        damage, stasis, error, integral = 1e-30 + 0 * now, 0 * now, 105 - 37, 0
        for spell, seconds in ((heating, 720), (cooling, 60)):
            before = None
            for _ in range(round(seconds / step)):
                second = tuned and before is not None
                guess.x.array[:] = hot = 2 * now - before if second else now
                lead.value = (1.5 if second else 1) / step
                past.x.array[:] = (2 * now - before / 2 if second else now) / step
                ahead = step * rate(1.98e106, 6.67e5, (now + hot) / 2) * second
                flowing.x.array[:] = np.exp(-stasis - ahead)
                integral += step * (error + 105 - hot.max()) / 2
                error = 105 - hot.max()
                volts.value = max(0.02 * error + 0.0064 * integral, 0) * (spell is heating)
                before, now = now, spell.solve().x.array.copy()
                damage += step * rate(2.984e80, 5.064e5, (before + now) / 2)
                stasis += step * rate(1.98e106, 6.67e5, (before + now) / 2)
        log_damage.x.array[:] = np.log(damage)
        yield fem.assemble_scalar(volume)
