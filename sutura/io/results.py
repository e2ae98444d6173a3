"""One result as JSON, and as a folder of files."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sutura.io.files import to_json, write_whole
from sutura.io.images import Image
from sutura.model import Result


def describe(result: Result) -> dict[str, Any]:
    """Everything but the fields, with vectors and curves as flat lists."""
    shown = [name for name, output in result.outputs.items() if not output.spatial]

    def flat(values: Mapping[str, Any]) -> dict[str, Any]:
        return {n: np.ravel(values[n]).tolist() if np.ndim(values[n]) else values[n] for n in shown}

    units = {n: p.unit for n, p in result.model.parameters.items() if n in result.parameters}
    abscissae = {result.outputs[name].over for name in shown} & set(result.domain)
    return {
        "model": result.model.name,
        "parameters": result.parameters,
        "outputs": flat(result),
        **({"sd": flat(result.sd)} if result.sd else {}),
        **({"abscissae": {name: result.domain[name] for name in abscissae}} if abscissae else {}),
        "units": units | {name: result.outputs[name].unit for name in shown},
        "seconds": result.seconds,
    }


def save_result(result: Result, folder: str | PathLike[str]) -> None:
    """Of a solve split over ranks, each rank writes its piece, and the first writes the rest."""
    from sutura.io import fields as vtk

    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    fields = {name: result[name] for name, out in result.outputs.items() if out.kind == "field"}
    fields |= {f"{name}_sd": result.sd[name] for name in fields if name in result.sd}
    comm = getattr(result.model, "comm", None)
    if comm is not None and comm.size > 1:
        vtk.write_piece(folder / "result.pvtu", result.domain, fields, comm.rank)
        if comm.rank > 0:
            return
    write_whole(folder / "result.json", to_json(describe(result), indent=2))
    if fields:
        vtk.write_vtu(folder / "result.vtu", result.domain, fields)
    for name in (name for name, output in result.outputs.items() if output.kind == "image"):
        write_whole(
            folder / f"{name}.nii.gz", Image(result[name], result.domain["grid_affine"]).to_nifti()
        )
    if result.solution.history:
        vtk.write_series(folder / "series.pvd", result.domain, result.solution.history)
    result.model.export(result, folder)
    result.plot().savefig(folder / "result.png", dpi=160)
