"""A model's results as JSON, and their fields as files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.io.files import files_named_in, write_whole
from sutura.io.folders import OutputFolder
from sutura.io.images import Image
from sutura.outputs import Domain, Output, Solution
from sutura.parameters import Parameter

_NEGLIGIBLE = 0.01  # A probability


def describe(
    model: str,
    *,
    parameters: Mapping[str, Parameter],
    values: Mapping[str, Any],
    outputs: Mapping[str, Output],
    solution: Solution,
    seconds: float,
) -> dict[str, Any]:
    """The content of `result.json`: everything but the fields and images.

    The values and the solution are those of one run, or have a row for each of many.
    """
    shown = [name for name, output in outputs.items() if not output.spatial]
    description: dict[str, Any] = {
        "model": model,
        "parameters": values,
        "outputs": {name: solution.outputs[name] for name in shown},
    }
    if solution.sd:
        description["sd"] = {name: solution.sd[name] for name in shown if name in solution.sd}

    abscissae = [outputs[name].over for name in shown if outputs[name].over in solution.domain]
    if abscissae:
        description["abscissae"] = {name: solution.domain[name] for name in abscissae}

    units = {name: parameters[name].unit for name in values if name in parameters}
    units |= {name: outputs[name].unit for name in shown}
    return description | {"units": units, "seconds": seconds}


def result_folder(folder: Path, values: Mapping[str, Any], home: Path) -> OutputFolder:
    """The place for a run's files, checked as far as is known before the run.

    Args:
        home: What the names of files among the run's values are relative to.
    """
    output = OutputFolder(folder, "result", reads=files_named_in(dict(values), home))
    output.check(["result.json", "result.png"])
    return output


def write_arrays(folder: Path, outputs: Mapping[str, Output], solution: Solution) -> None:
    """Write the fields and their history for ParaView, and each image as NIfTI."""
    from sutura.io import paraview

    on_points = _fields_of(outputs, solution, on_cells=False) | dict(solution.details)
    on_cells = _fields_of(outputs, solution, on_cells=True)
    if on_points or on_cells:
        paraview.write_vtu(folder / "result.vtu", solution.domain, on_points, on_cells)
    if "partition" in solution.domain:
        paraview.write_pieces(folder / "result.pvtu", solution.domain, on_points)
    if solution.history:
        paraview.write_series(folder / "series.pvd", solution.domain, solution.history)
    for name, output in outputs.items():
        if output.kind == "image":
            image = Image(solution.outputs[name], solution.domain["grid_affine"])
            write_whole(folder / f"{name}.nii.gz", image.to_nifti())


def on_scan_grid(probabilities: Array, domain: Domain) -> Image:
    """A map on the domain's grid, moved to that of the user's scan, if the domain has one.

    That is extended if need be, since a mask may be cropped closely round its tumour.
    """
    own = Image(probabilities, domain["grid_affine"])
    if "scan_affine" not in domain:
        return own
    scan = Image(np.broadcast_to(False, domain["scan_shape"].astype(int)), domain["scan_affine"])
    likely = own.to_world(np.argwhere(probabilities > _NEGLIGIBLE))
    return own.on_grid_of(scan.grid_holding(likely))


def _fields_of(outputs: Mapping[str, Output], solution: Solution, on_cells: bool) -> dict[str, Any]:
    """Each field on the cells, or on the points, and any standard deviation as NAME_sd."""
    names = [
        name
        for name, output in outputs.items()
        if output.kind == "field" and output.on_cells == on_cells
    ]
    fields = {name: solution.outputs[name] for name in names}
    return fields | {f"{name}_sd": solution.sd[name] for name in names if name in solution.sd}
