"""One large flap on one rank and on two."""

import json
import os

from common import ONE_THREAD, print_table, run_parts, timed


def split():
    """Seconds for the whole solve, meshing included."""
    ways = {"1 rank": 1, "2 ranks": 2}
    rows = []
    for size in (1.2, 0.3):
        row = [f"{size} mm"]
        for ranks in ways.values():
            solve = f"sutura solve flap --set skin=paper --set mesh_size={size} --json"
            command = f"mpiexec -n {ranks} {solve}"
            answer = json.loads(timed(*command.split(), env=os.environ | ONE_THREAD)[1])
            energy = answer["outputs"]["strain_energy"]
            row.append(f"{answer['seconds']:.1f} s (energy {energy:.10f})")
        rows.append(row)
    print_table(["mesh_size", *ways], rows)


if __name__ == "__main__":
    run_parts(split)
