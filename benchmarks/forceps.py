"""Forceps: NIST's published answers, coverage in simulation, and speed.

SUTURA_NIST names a folder with pontius.csv, norris.csv, sirstv.csv and arsenic.csv.
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table, run_parts, timed

from sutura import forceps
from sutura.forceps import Loads, simulator
from sutura.forceps.multilevel import fit_mixed

NIST = Path(os.environ.get("SUTURA_NIST", "nist"))


def nist():
    """Each beside the published value."""
    pontius = forceps.fit(Loads.read(NIST / "pontius.csv", ["load"], ["deflection"]), degree=2)
    norris = forceps.fit(Loads.read(NIST / "norris.csv", ["x"], ["y"]))
    arsenic = forceps.fit(Loads.read(NIST / "arsenic.csv", ["actual"], ["measured"]))
    silicon, ones = pd.read_csv(NIST / "sirstv.csv"), np.ones((25, 1))
    mixed = fit_mixed(
        silicon.resistance.to_numpy(), ones, ones, silicon.instrument.to_numpy(int) - 1
    )
    found = {
        "Pontius": [
            pontius.intercepts.item(),
            *pontius.polynomial.ravel(),
            pontius.noise.item() ** 0.5,
        ],
        "Norris": [norris.intercepts.item(), norris.polynomial.item()],
        "SiRstv": [mixed.within, mixed.between.item()],
        "Arsenic": [arsenic.estimate(3).estimate.item(), *arsenic.exact_interval(3, 0.9)],
    }
    published = {
        "Pontius": [
            6.73565789473684e-4,
            7.32059160401003e-7,
            -3.16081871345029e-15,
            2.05177424076185e-4,
        ],
        "Norris": [-0.262323073774029, 1.00211681802045],
        "SiRstv": [0.010831828, 0.00039094748],
        "Arsenic": [2.9314, 2.6035, 3.2587],
    }
    rows = (
        [n, ", ".join(f"{x:.8g}" for x in v), f"{np.abs(np.divide(v, published[n]) - 1).max():.0e}"]
        for n, v in found.items()
    )
    print_table(["Data", "Found", "Largest relative difference"], rows)


def coverage():
    """Per cent inside 95% intervals, for x, y and z, over simulated calibrations of 120 loads."""
    rows = []
    for method in forceps.METHODS:
        rng, hits, count = np.random.default_rng(0), [], 1000 if method == "wls" else 60
        for _ in range(count):
            calibration = forceps.fit(simulator.calibration_loads(rng), method)
            along = [rng.uniform(-2, 2, (30, 1)) * axis for axis in np.eye(3)]
            cases = [*zip(along, simulator.FORCES, strict=True), *((true, None) for true in along)]
            for index, (true, direction) in enumerate(
                [*cases, *[(rng.uniform(-1.2, 1.2, (30, 3)), None)] * 3]
            ):
                found = calibration.estimate(simulator.readings_of(true, rng), direction=direction)
                hits.append(((found.lower <= true) & (true <= found.upper))[:, index % 3].mean())
        shares = 100 * np.reshape(hits, (-1, 3, 3)).mean(axis=0)
        rows.append([f"`{method}`", count, *(", ".join(f"{x:.1f}" for x in row) for row in shares)])
    print_table(
        ["Method", "Calibrations", "Direction known", "Unknown, along an axis", "Unknown, any"],
        rows,
    )


def speed():
    """A million readings of three gauges, with the default method."""
    rng = np.random.default_rng(0)
    calibration = forceps.fit(simulator.calibration_loads(rng))
    readings = simulator.readings_of(rng.uniform(-1, 1, (1_000_000, 3)), rng)
    start = time.perf_counter()
    calibration.estimate(readings)
    print(f"From Python: {time.perf_counter() - start:.1f} s")
    with tempfile.TemporaryDirectory() as home:
        forceps.save(calibration, f"{home}/prong.json")
        np.savetxt(f"{home}/in.csv", readings, "%.5f", ",", header="v1,v2,v3", comments="")
        seconds, _ = timed(
            "sutura", "forceps", "estimate", "prong.json", "in.csv", "-o", "out.csv", cwd=home
        )
    print(f"The command, from CSV to CSV: {seconds:.1f} s")


if __name__ == "__main__":
    run_parts(nist, coverage, speed)
