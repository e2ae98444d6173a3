"""Time and memory at ten times the usual mesh, runs and inputs. Each case has its own process."""

import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from common import alone, peak_megabytes, print_table, run_parts

import sutura


@dataclass(frozen=True)
class Case:
    """A model, and the two values of the `parameter` that gives it about ten times the nodes."""

    model: str
    settings: dict
    parameter: str
    usual: float
    large: float


class Cost(NamedTuple):
    count: int
    seconds: float
    megabytes: float


LIMBERG = {"pattern": "transposition"}
ON_THE_CHEEK = {"surface": "example", "defect_diameter": 14, "direction": -60}
FLAPS = {
    "The paper's skin": Case("flap", {"skin": "paper"}, "mesh_size", 1.2, 0.375),
    "Living skin": Case("flap", LIMBERG, "mesh_size", 1.2, 0.34),
    "With stitches": Case("flap", LIMBERG | {"suturing": "interrupted"}, "mesh_size", 1.2, 0.34),
    "On a scan": Case("flap", LIMBERG | ON_THE_CHEEK, "mesh_size", 1.2, 0.34),
}

# Time steps are fixed, so that the mesh alone grows.
PAPER_2D = {"physics": "paper", "time_step": 6}
# On a fine mesh, a whole treatment with the full physics would take too long for this table.
FULL = {"physics": "full", "time_step": 2, "duration": 4, "cooldown": 0}
PAPER_3D = {"physics": "paper", "time_step": 10, "duration": 240}
OTHERS = {
    "`ablation`, the paper's physics": Case("ablation", PAPER_2D, "refinement", 1, 3.3),
    "`ablation`, full, for 4 s": Case("ablation", FULL, "refinement", 1, 3.3),
    "`ablation3d`, the paper's physics": Case("ablation3d", PAPER_3D, "refinement", 0.85, 1.88),
    "`ablation3d`, full, for 4 s": Case("ablation3d", FULL, "refinement", 0.85, 1.88),
    "`thrombectomy`, a longer clot": Case("thrombectomy", {}, "clot_length", 4, 40),
}


def solve(case, size):
    """One run on a new mesh, after the model's libraries and kernels are loaded."""
    sutura.model(case.model).prepare()
    model = sutura.model(case.model, **case.settings, **{case.parameter: size})
    start = time.process_time()
    result = model()
    return Cost(len(result.domain["points"]), time.process_time() - start, peak_megabytes())


def wave(**inputs):
    """A smooth curve of 5,000 points, and a number, to which later inputs matter less and less."""
    x = np.array([inputs[f"x{i}"] for i in range(len(inputs))])
    weights = 1 / np.arange(1, len(x) + 1)
    curve = np.sin((2 + x @ weights) * np.linspace(0, 1, 5000) + x[0] * x[1]) + 2
    return {"curve": curve, "cost": curve.mean() + (x[0] - 0.4) ** 2}


def study_of_waves(runs, inputs):
    return {
        "model": f"{__file__}:wave",
        "inputs": {f"x{i}": {"uniform": [0, 1]} for i in range(inputs)},
        "sampling": {"method": "sobol", "runs": runs, "validation": 50},
        "surrogate": {"outputs": ["curve"]},
        "sensitivity": {"outputs": ["cost"]},
        "propagation": {"outputs": ["cost"]},
        "optimise": {"variables": ["x0"], "costs": ["cost"]},
    }


def study_of_living_skin(runs):
    return {
        "model": "flap",
        "parameters": {"pattern": "ellipse", "resolution": "coarse"},
        "inputs": {"theta": {"uniform": [0, 180]}, "tension_factor": {"uniform": [0.5, 1.5]}},
        "sampling": {"method": "sobol", "runs": runs},
        "surrogate": {"outputs": ["strain", "highest_tension"], "mesh_checks": 0},
        "sensitivity": {"outputs": ["highest_tension"]},
    }


def study(spec, count):
    with tempfile.TemporaryDirectory() as home:
        start = time.perf_counter()
        sutura.run_study(spec, home, progress=False)
        return Cost(count, time.perf_counter() - start, peak_megabytes())


def row(title, usual, large):
    return [
        title,
        f"{usual.count:,} → {large.count:,}",
        f"{usual.seconds:.1f} → {large.seconds:.1f}",
        f"{usual.megabytes:.0f} → {large.megabytes:.0f}",
    ]


def rows_of(cases):
    """Two cases at a time, since their seconds are CPU time."""

    def row_of(title):
        case = cases[title]
        alone(solve, case, case.usual)  # It compiles whatever only these settings need.
        return row(title, alone(solve, case, case.usual), alone(solve, case, case.large))

    with ThreadPoolExecutor(2) as threads:
        yield from threads.map(row_of, cases)


def flaps():
    """One flap, meshing included."""
    print_table(["Flap", "Nodes", "CPU seconds", "MB"], rows_of(FLAPS))


def others():
    """One run of each other model, meshing included."""
    print_table(["Model", "Nodes", "CPU seconds", "MB"], rows_of(OTHERS))


def studies():
    """A whole study, from its runs to its report. The memory is the coordinator's."""

    def rows():
        usual = alone(study, study_of_waves(runs=200, inputs=5), 200)
        more_runs = alone(study, study_of_waves(runs=2000, inputs=5), 2000)
        yield row("Runs of a function of 5 inputs", usual, more_runs)

        more_inputs = alone(study, study_of_waves(runs=200, inputs=50), 50)
        yield row("Inputs of that function, with 200 runs", usual._replace(count=5), more_inputs)

        few, many = (alone(study, study_of_living_skin(runs), runs) for runs in (50, 500))
        yield row("Runs of a coarse ellipse in living skin", few, many)

    print_table(["More", "Count", "Seconds", "MB"], rows())


if __name__ == "__main__":
    run_parts(flaps, others, studies)
