"""One output of a run made elsewhere: a curve, a field or an array, from another solver's file."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.io.files import require_file
from sutura.io.grids import domain_of
from sutura.io.headers import names_and_units
from sutura.io.tables import read_table
from sutura.io.vtk_files import read_dataset
from sutura.outputs import Domain, Output

_VTK_SUFFIXES = (".vtu", ".pvtu", ".vtp", ".vtk", ".vti", ".vtr", ".vts")
SUFFIXES = (*_VTK_SUFFIXES, ".npy", ".csv", ".tsv", ".txt", ".dat", ".xlsx")


class RunOutput(NamedTuple):
    """What a file holds: an output's declaration, its values, and the mesh or abscissa of those.

    Attributes:
        array: Of a field, the name that it has in the file, in lower case.
    """

    output: Output
    values: Array
    domain: Domain
    array: str = ""


def read_output(path: Path, name: str) -> RunOutput:
    """The output called `name`, from a file whose suffix says what kind it is."""
    require_file(path, most_megabytes=2000)
    suffix = path.suffix.lower()
    if suffix == ".npy":
        return _read_array(path, name)
    if suffix in _VTK_SUFFIXES:
        return _read_field(path, name)
    return _read_curve(path, name)


def _read_array(path: Path, name: str) -> RunOutput:
    try:
        values = np.load(path, allow_pickle=False).astype(float, casting="same_kind")
    except (ValueError, EOFError, TypeError, AttributeError):
        raise InputError(f"{path}: this is not a NumPy file of real numbers.") from None
    output = Output(name, "vector" if values.ndim else "scalar")
    return RunOutput(output, values, domain={})


def _read_field(path: Path, name: str) -> RunOutput:
    with located(path):
        grid = read_dataset(path).cast_to_unstructured_grid()
        if not grid.n_cells:
            raise InputError("it has no cells, or it is damaged.")
        key, on_cells = _array_called(name, grid)
    values = (grid.cell_data if on_cells else grid.point_data)[key]
    output = Output(name, "field", on_cells=on_cells)
    return RunOutput(output, np.array(values, float), domain_of(grid), key.casefold())


def _array_called(name: str, grid: Any) -> tuple[str, bool]:
    """The array of this name in any letter case, or else the only one, and if it is cell data."""
    arrays = [(key, False) for key in grid.point_data] + [(key, True) for key in grid.cell_data]
    arrays = [array for array in arrays if not array[0].startswith("vtk")]  # Its own bookkeeping
    exact = [array for array in arrays if array[0] == name]
    loose = [array for array in arrays if array[0].casefold() == name.casefold()]
    nodal = [(key, on_cells) for key, on_cells in arrays if not on_cells]
    if exact or loose:
        return (exact or loose)[0]
    if len(nodal) == 1:
        return nodal[0]
    if len(arrays) == 1:
        return arrays[0]
    held = ", ".join(key for key, _ in arrays) or "none"
    raise InputError(f"it has no data called '{name}', only {held}.")


def _read_curve(path: Path, name: str) -> RunOutput:
    """A column of values. If another column of numbers comes first, that is its abscissa."""
    table = read_table(path, [name], any_header=True)
    numeric = [column for column in table.columns if table.is_numeric(column)]
    if name in table.columns:
        column = name
        unit = table.unit_of(name)
    elif len(numeric) in (1, 2):
        column = numeric[-1]
        unit = next((unit for _, unit in names_and_units(column)), table.unit_of(column))
    else:
        raise InputError(
            f"{path}: it needs a column headed '{name}', or just one or two of numbers."
        )

    values = table.numbers(column)
    if not numeric or numeric[0] == column:
        return RunOutput(Output(name, "vector", unit), values, domain={})

    abscissa = table.numbers(numeric[0])
    if (np.diff(abscissa) <= 0).any():
        raise InputError(f"{path}: its first column is taken as the abscissa, so must increase.")
    output = Output(name, "curve", unit, over=f"{name} abscissa", over_label=numeric[0])
    return RunOutput(output, values, domain={output.over: abscissa})
