"""What cheap runs add to a surrogate, and what a discrepancy adds to a calibration.

`pairs` also races SMT's MFK, if that is installed.
"""

import time
from importlib.util import find_spec

import numpy as np
from common import print_table, run_parts
from scipy.stats import qmc

import sutura
from sutura import uq
from sutura.arrays import rows_of
from sutura.surrogates.cokriging import CoKriging
from sutura.surrogates.kriging import PCAKriging

SEEDS = 5
CHEAP_COST = 0.05  # Of an analytic pair's costly run. It is assumed.


def forrester(X, cheap):
    x = X[:, 0]
    y = (6 * x - 2) ** 2 * np.sin(12 * x - 4)
    return 0.5 * y + 10 * (x - 0.5) - 5 if cheap else y


def currin(X, cheap):
    if cheap:
        shifts = 0.05 * np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
        return np.mean([currin(X + shift, cheap=False) for shift in shifts], axis=0)
    x, y = X[:, 0], X[:, 1].clip(1e-9)
    ratio = np.polyval([2300, 1900, 2092, 60], x) / np.polyval([100, 500, 4, 20], x)
    return (1 - np.exp(-1 / (2 * y))) * ratio


def borehole(X, cheap):
    lows = [0.05, 100, 63070, 990, 63.1, 700, 1120, 9855]
    highs = [0.15, 50000, 115600, 1110, 116, 820, 1680, 12045]
    rw, r, Tu, Hu, Tl, Hl, L, Kw = qmc.scale(X, lows, highs).T
    factor, offset = (5, 1.5) if cheap else (2 * np.pi, 1)
    log = np.log(r / rw)
    return factor * Tu * (Hu - Hl) / (log * (offset + 2 * L * Tu / (log * rw**2 * Kw) + Tu / Tl))


def design(dimensions, count, seed):
    return qmc.Halton(dimensions, rng=seed).random(count)


def error_of(predicted, true):
    return np.sqrt(((predicted - true) ** 2).sum() / ((true - true.mean(axis=0)) ** 2).sum())


def two_levels(X, cheap, costly):
    """The costly runs are the first of the cheap ones."""
    return CoKriging(cheap=PCAKriging().fit(X, cheap)).fit(X[: len(costly)], costly)


def by_smt(X, cheap, costly, tests):
    from smt.applications.mfk import MFK

    model = MFK(theta0=[1.0] * X.shape[1], print_global=False)
    model.set_training_values(X, cheap, name=0)
    model.set_training_values(X[: len(costly)], costly)
    model.train()
    return model.predict_values(tests)


def pair_errors(pair, dimensions, runs, cheap_runs, seed):
    tests = design(dimensions, 1000, 99)
    X = design(dimensions, cheap_runs, seed)
    cheap, costly = pair(X, cheap=True)[:, None], pair(X[:runs], cheap=False)[:, None]
    thrice = design(dimensions, round(3 * (runs + CHEAP_COST * cheap_runs)), seed)
    predictions = [
        two_levels(X, cheap, costly).predict(tests),
        PCAKriging().fit(thrice, pair(thrice, cheap=False)[:, None]).predict(tests),
        by_smt(X, cheap, costly, tests) if find_spec("smt") else np.full(len(tests), np.nan),
    ]
    return [error_of(each.ravel(), pair(tests, cheap=False)) for each in predictions]


def pairs():
    """The median error over the spread."""
    rows = []
    for case in ((forrester, 1, 4, 20), (currin, 2, 8, 40), (borehole, 8, 12, 120)):
        errors = np.median([pair_errors(*case, seed) for seed in range(SEEDS)], axis=0)
        rows.append([case[0].__name__, *case[2:], *(f"{error:.2%}" for error in errors)])
    header = ["Pair", "Costly", "Cheap", "Two levels", "Costly alone, at 3 times the cost", "SMT"]
    print_table(header, rows)


def flaps():
    """The paper's rotation flap: 8 fine runs and 64 coarse ones, against fine ones alone."""
    inputs = uq.Inputs(
        {
            "k1": uq.uniform(0.02, 0.2),
            "kappa": uq.uniform(0.133, 0.333),
            "theta": uq.uniform(0, 180),
        }
    )
    flap = sutura.model("flap", skin="paper", pattern="rotation")

    def solved(X, resolution):
        flap(resolution=resolution)  # Meshing and compiling are not timed.
        start = time.process_time()
        strains = [
            flap(**at, resolution=resolution)["key_strain"] for at in rows_of(inputs.from_unit(X))
        ]
        return np.array(strains), (time.process_time() - start) / len(X)

    X, tests = design(3, 64, 0), design(3, 12, 99)
    coarse, coarse_seconds = solved(X, "coarse")
    fine, fine_seconds = solved(X[:48], "fine")
    true, _ = solved(tests, "fine")
    rows = [
        [runs, 0, runs * fine_seconds, PCAKriging().fit(X[:runs], fine[:runs])]
        for runs in (8, 16, 32, 48)
    ]
    rows += [
        [runs, 64, runs * fine_seconds + 64 * coarse_seconds, two_levels(X, coarse, fine[:runs])]
        for runs in (4, 8)
    ]
    print_table(
        ["Fine", "Coarse", "CPU s", "Error / spread"],
        [
            [*row[:2], f"{row[2]:.0f}", f"{error_of(row[3].predict(tests), true):.1%}"]
            for row in rows
        ],
    )


class Curve(sutura.Model):
    """A formula in one input, t, for whole arrays of it."""

    name = "curve"
    parameters = sutura.declare(sutura.Parameter("t", 0.5))

    def __init__(self, formula):
        self._formula = formula
        super().__init__()

    def solve(self, values):
        return sutura.Solution({"y": self._formula(values["t"])})

    def batch(self, columns, output):
        return self._formula(columns["t"][:, None])


def discrepancy():
    """95% intervals for t, whose true value is 0.5, from 21 values with 0.01 of noise."""
    x = np.linspace(0.2, 4, 21)
    cases = {
        "Nothing": (lambda t: t * x, 0.5 * x),
        "An offset": (lambda t: t * np.sqrt(x), 0.5 * np.sqrt(x) + 0.1),
        "A ripple": (lambda t: t * x, 0.5 * x + 0.1 * np.sin(2 * x) + 0.1),
        "A slow second decay": (
            lambda t: np.exp(-t * x),
            0.9 * np.exp(-x / 2) + np.exp(-x / 20) / 10,
        ),
        "Stiffening": (lambda t: t * x, 0.5 * x + 0.004 * x**3),
        "Friction": (lambda t: t * x, 0.5 * x / (1 + x / 20)),
    }
    rows = []
    for lacking, (formula, truth) in cases.items():
        measured = uq.Measurement("y", truth + np.random.default_rng(1).normal(0, 0.01, 21), 0.01)
        rows.append([lacking])
        for choice in (False, None, True):
            found = uq.calibrate(
                Curve(formula), {"t": uq.uniform(0.2, 1)}, [measured], discrepancy=choice
            )
            rows[-1].append(
                "{:.3f} to {:.3f}".format(*np.quantile(found.samples["t"], [0.025, 0.975]))
            )
    print_table(["The model lacks", "discrepancy = false", "By default", "true"], rows)


if __name__ == "__main__":
    run_parts(pairs, flaps, discrepancy)
