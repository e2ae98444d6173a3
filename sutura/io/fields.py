"""Fields on meshes, in files that ParaView reads."""

from collections.abc import Mapping
from pathlib import Path
from xml.etree import ElementTree

import meshio
import numpy as np

from sutura.model import Array, Domain, History, cell_type


def write_vtu(path: Path, domain: Domain, fields: Mapping[str, Array]) -> None:
    cells = domain["cells"]
    point_data = {name: _in_space(values) for name, values in fields.items()}
    mesh = meshio.Mesh(_in_space(domain["points"]), [(cell_type(domain), cells)])
    mesh.point_data = point_data
    mesh.write(path)


def write_piece(path: Path, domain: Domain, fields: Mapping[str, Array], rank: int) -> None:
    """One rank's cells of a partitioned mesh. Rank 0 also writes the `.pvtu` that lists them."""
    folder = path.with_name(f"{path.stem}-pieces")
    folder.mkdir(exist_ok=True)
    cells = domain["cells"][domain["partition"] == rank]
    nodes, renumbered = np.unique(cells, return_inverse=True)
    piece = {"points": domain["points"][nodes], "cells": renumbered}
    write_vtu(folder / f"{rank}.vtu", piece, {name: f[nodes] for name, f in fields.items()})
    if rank > 0:
        return
    root = ElementTree.Element("VTKFile", type="PUnstructuredGrid", version="0.1")
    grid = ElementTree.SubElement(root, "PUnstructuredGrid", GhostLevel="0")
    for tag, arrays in (("PPoints", {"Points": domain["points"]}), ("PPointData", fields)):
        parent = ElementTree.SubElement(grid, tag)
        for name, values in arrays.items():
            width = str(_in_space(values)[0].size)
            ElementTree.SubElement(
                parent, "PDataArray", type="Float64", Name=name, NumberOfComponents=width
            )
    for owner in np.unique(domain["partition"]):
        ElementTree.SubElement(grid, "Piece", Source=f"{folder.name}/{owner}.vtu")
    ElementTree.ElementTree(root).write(path, xml_declaration=True)


def write_series(path: Path, domain: Domain, history: History) -> None:
    """A `.pvd` collection, with one VTU file for each time in a folder beside it."""
    folder = path.with_suffix("")
    folder.mkdir(exist_ok=True)
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    for step, time in enumerate(history.times):
        name = f"{step:04d}.vtu"
        write_vtu(folder / name, domain, {key: f[step] for key, f in history.fields.items()})
        ElementTree.SubElement(
            collection, "DataSet", timestep=f"{time:.9g}", file=f"{folder.name}/{name}"
        )
    ElementTree.ElementTree(root).write(path, xml_declaration=True)


def _in_space(values: Array) -> Array:
    """ParaView treats only three components as a vector."""
    planar = values.ndim == 2 and values.shape[1] == 2
    return np.pad(values, ((0, 0), (0, 1))) if planar else values
