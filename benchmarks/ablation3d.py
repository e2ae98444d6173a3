"""Ablation in a solid, and the full physics: accuracy, speed, scaling, and the planning example."""

import json
import os
import sys
import time

import numpy as np
from common import ONE_THREAD, RESULTS, peak_megabytes, print_table, run_parts, timed

import sutura

PULSED = {"physics": "full", "control": "pulsed"}


def agreement():
    """One electrode in uniform liver, beside the axisymmetric model."""
    flat, rows = sutura.model("ablation")(), []
    for direction in ([0, 0, -1], [1, 0, 0], [1, 2, -0.7]):
        solid = sutura.model("ablation3d")(electrodes={"middle": [0, 0, 0], "direction": direction})
        gaps = (
            f"{solid[n] / flat[n] - 1:+.1%}" for n in ("volume", "diameter", "length", "impedance")
        )
        rows.append([direction, *gaps, f"{solid['energy_imbalance']:.2%}"])
    print_table(["Direction", "Volume", "Diameter", "Length", "Impedance", "Imbalance"], rows)


def experiment():
    """A 20 mm cooled tip for 12 minutes. Excised liver has no perfusion, and is taken at 20 °C."""
    model, rows = sutura.model("ablation", active_length=20), []
    settings = {"paper": {}, "full": {"physics": "full"}, "full, pulsed": PULSED}
    settings["full, pulsed, refinement 2"] = PULSED | {"refinement": 2}
    for name, setting in settings.items():
        both = model(**setting), model(**setting, perfusion=0, body_temperature=20)
        worst = max(abs(result["energy_imbalance"]) for result in both)
        rows.append([name, *(f"{result['volume']:.2f}" for result in both), f"{worst:.2%}"])
    print_table(["Physics", "Living (cm³)", "Excised (cm³)", "Imbalance"], rows)


def one(settings):
    """Run in a process of its own, or on each of several ranks."""
    from mpi4py import MPI

    model = sutura.model("ablation3d", comm=MPI.COMM_WORLD, **settings)
    model.prepare()
    start = time.process_time()
    result = model()
    found = {name: value for name, value in result.items() if np.ndim(value) == 0}
    found |= {"cpu": time.process_time() - start, "wall": result.seconds, "MB": peak_megabytes()}
    if MPI.COMM_WORLD.rank == 0:
        print(json.dumps(found | {"nodes": len(result.domain["points"])}))


def separately(settings, ranks=1):
    line = "mpiexec", "-n", ranks, sys.executable, __file__, json.dumps(settings)
    return json.loads(timed(*line, env=os.environ | ONE_THREAD)[1])


def speed():
    """Twelve minutes at the default resolution, meshing included."""
    runs = {"paper": separately({}), "full, pulsed": separately(PULSED)}
    rows = (
        [
            n,
            r["nodes"],
            f"{r['cpu']:.0f}",
            f"{r['MB']:.0f}",
            f"{r['volume']:.2f}",
            f"{r['energy_imbalance']:.2%}",
        ]
        for n, r in runs.items()
    )
    print_table(["Physics", "Nodes", "CPU s", "MB", "Volume", "Imbalance"], rows)


def scaling():
    """Thirty fixed steps, meshing included."""
    steps, rows = {"time_step": 10, "duration": 300, "cooldown": 0}, []
    for refinement, ranks in ((0.85, 1), (1.3, 1), (2, 1), (2, 2), (0.85, 2), (0.85, 3)):
        run = separately(steps | {"refinement": refinement}, ranks)
        each = 1e3 * run["wall"] / run["nodes"]
        rows.append(
            [
                run["nodes"],
                ranks,
                f"{run['wall']:.1f}",
                f"{each:.2f}",
                f"{run['MB']:.0f}",
                f"{run['volume']:.6f}",
            ]
        )
    print_table(["Nodes", "Ranks", "Seconds", "ms a node", "MB", "Volume"], rows)


def planning():
    """The example, unless its runs are already there."""
    start = time.perf_counter()
    summary = sutura.run_study("ablation-planning", RESULTS / "ablation-planning").summary
    print(f"{time.perf_counter() - start:.0f} s")
    for key in ("runs", "recommendation", "validation", "error_budget", "optimum", "propagation"):
        print(key, summary[key])


if __name__ == "__main__":
    if sys.argv[-1].startswith("{"):
        one(json.loads(sys.argv[-1]))
    else:
        run_parts(agreement, experiment, speed, scaling, planning)
