"""Reading a user's table of tensile tests, and refusing what a fit would get wrong."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from sutura.arrays import Array
from sutura.errors import InputError, located, require_known, unknown
from sutura.fitting.experiments import Tests
from sutura.io.columns import Table
from sutura.io.headers import names_and_units
from sutura.io.tables import read_table
from sutura.parameters import Parameter

_KINDS_OF_STRESS = ("nominal", "true")
_COLUMNS = [
    *("stretch", "stretch_x", "stretch_y"),
    *("strain", "strain_x", "strain_y"),
    *("stress", "stress_x", "stress_y"),
    *("angle", "test"),
]
_SKIPPED = "-"
_FIT = "fit"

_FEWEST_READINGS = 8  # In all, for four parameters and two of noise.
_MOST_READINGS = 25  # Of one test. Denser readings share their errors, and say nothing more.

# Skin tears well within these. A stretch beyond them is a per cent, or a strain, in disguise.
_LEAST_STRETCH = 0.5
_GREATEST_STRETCH = 3

_TORN_BELOW = 0.8  # A specimen has torn if it bears less of its peak stress at its longest.
_AT_REST = 1e-9  # Up to this strain, every material gives zero stress.


@dataclass(frozen=True)
class Layout:
    """What a laboratory's files leave unsaid.

    Attributes:
        columns: Sutura's name for each column in turn, with "-" for one to pass over. Or by
            Sutura's names, the files' own headings.
        unit: Of stresses that state none.
    """

    columns: Sequence[str] | Mapping[str, str] | None = None
    unit: str = ""

    @classmethod
    def of(cls, columns: str | Sequence[str] | Mapping[str, str] | None, unit: str) -> "Layout":
        """The checked layout. A command line writes "stretch,stress" or "stretch=L,stress=P"."""
        if isinstance(columns, str):
            parts = [part.strip() for part in columns.split(",")]
            pairs = [re.split(r"\s*=\s*", part, maxsplit=1) for part in parts if "=" in part]
            if 0 < len(pairs) < len(parts):
                raise InputError(
                    "give every column as NAME=HEADING, or else list them all in turn."
                )
            names = [name for name, _ in pairs] or parts
            columns = dict(pairs) or parts
        else:
            names = list(columns or ())
        names = [name for name in names if name != _SKIPPED]
        require_known("column", names, _COLUMNS)
        repeated = [name for name in names if names.count(name) > 1]
        if repeated:
            raise InputError(
                f"two columns are named {repeated[0]}, and only one could be used. Give each test "
                "its own rows or its own file."
            )
        return cls(columns, unit)

    def read(self, path: Path) -> Table:
        """The table, under Sutura's names."""
        if isinstance(self.columns, Mapping):
            table = read_table(path, [*self.columns.values(), *_COLUMNS])
            headings = {name: name for name in _COLUMNS if name in table.columns} | {**self.columns}
        elif self.columns:
            table = read_table(path, [], any_header=True)
            if len(table.columns) != len(self.columns):
                raise InputError(
                    f"{path} has {len(table.columns)} columns, and {len(self.columns)} are named."
                )
            headings = dict(zip(self.columns, table.columns, strict=True))
            headings.pop(_SKIPPED, None)
        else:
            table = _table_with_usual_headings(path)
            headings = {name: name for name in table.columns}

        columns = {name: table.cells(heading) for name, heading in headings.items()}
        units = {
            name: _unit_of(table, heading) or (self.unit if name.startswith("stress") else "")
            for name, heading in headings.items()
        }
        return replace(table, columns=columns, units=units)


def _unit_of(table: Table, heading: str) -> str:
    """A column's unit. A heading that was not asked for by name still has its unit in it."""
    return table.units[heading] or next((unit for _, unit in names_and_units(heading)), "")


def _table_with_usual_headings(path: Path) -> Table:
    table = read_table(path, _COLUMNS, any_header=True)
    if table.columns.keys().isdisjoint(_COLUMNS):
        raise InputError(
            f"{path}: no row near the top names any of {', '.join(_COLUMNS)}. Say what its columns "
            "are, as in --columns stretch_x,stress_x,stretch_y,stress_y."
        )
    if "angle" not in table.columns:
        table.labels(_COLUMNS, absent=["angle"], numbers=True)  # Refuses a misspelt "angle".
    return table


def read_tests(
    paths: Sequence[Path], stress: str, layout: Layout, angle: float | str | None
) -> Tests:
    """The tests in some tables, checked and thinned.

    Args:
        stress: "nominal" or "true".
        angle: Of the fibres, added to any in the tables, or "fit". By default it is fitted if the
            tests are biaxial and give none.
    """
    kind = stress.strip().casefold()
    if kind not in _KINDS_OF_STRESS:
        raise unknown("kind of stress", stress, _KINDS_OF_STRESS)

    tables = [layout.read(path) for path in paths]
    tests = [test for table in tables for test in _tests_in(table, by_file=len(tables) > 1)]
    if len({"y" in test for test in tests}) > 1:
        raise InputError("some files are of strips and some biaxial. Fit each kind by itself.")
    points = pd.concat(tests, ignore_index=True)
    if len(points) < _FEWEST_READINGS or _larger_stress(points).max() <= 0:
        raise InputError(
            f"{paths[0]}: a fit needs at least {_FEWEST_READINGS} readings in tension."
        )

    if angle is None and "y" in points and not any("angle" in table.columns for table in tables):
        angle = _FIT
    if angle not in (None, _FIT):
        points["angle"] += Parameter("angle", unit="degree").parse(str(angle))
    return Tests(points, nominal=kind == "nominal", fits_angle=angle == _FIT)


def _tests_in(table: Table, by_file: bool) -> list[pd.DataFrame]:
    """The readings of each test in a table. With `by_file`, each is named after the file."""
    points = _readings(table)
    points["test"] = table.cells("test") if "test" in table.columns else _number_tests(points)
    is_one = points["test"].nunique() == 1
    tests = []
    for (name, _), test in points.groupby(["test", "angle"], sort=False):
        with located(f"{table.path}, test {name}"):
            _require_loading_only(test)
        if by_file:
            name = table.path.stem if is_one else f"{table.path.stem} {name}"
        tests.append(_thinned(test).assign(test=name))
    return tests


def _readings(table: Table) -> pd.DataFrame:
    """The stretches, the stresses in MPa and the angle of each row."""
    if any(f"{quantity}_y" in table.columns for quantity in ("stretch", "strain", "stress")):
        suffixes = {"x": "_x", "y": "_y"}
    elif "stress_x" in table.columns:
        suffixes = {"x": "_x"}
    else:
        suffixes = {"x": ""}

    points = pd.DataFrame(index=table.rows)
    for axis, suffix in suffixes.items():
        points[axis] = _stretches(table, suffix)
        points[f"stress_{axis}"] = _stresses(table, suffix)
    if "angle" in table.columns:
        points["angle"] = table.values(Parameter("angle", unit="degree"))
    else:
        points["angle"] = 0.0
    return points


def _stretches(table: Table, suffix: str) -> Array:
    """The column of stretches, or else 1 plus that of strains."""
    name = f"stretch{suffix}"
    if name in table.columns:
        stretches = np.array(table.values(Parameter(name)))
    else:
        name = f"strain{suffix}"
        stretches = 1 + np.array(table.values(Parameter(name)))

    if stretches.min() <= _LEAST_STRETCH or stretches.max() >= _GREATEST_STRETCH:
        raise InputError(
            f"{table.path}: {name} means stretches from {stretches.min():.3g} to "
            f"{stretches.max():.3g}, which skin cannot reach. A stretch is 1 at rest and a strain "
            "0; head per cent as 'strain (%)'."
        )
    return stretches


def _stresses(table: Table, suffix: str) -> list[float]:
    name = f"stress{suffix}"
    table.require_stress_unit(name)
    return table.values(Parameter(name, unit="MPa"))


def _number_tests(points: pd.DataFrame) -> pd.Series:
    """Each reading's test, from 1. One begins where the angle changes or the strain halves."""
    strain = _larger_strain(points)
    previous = strain.shift()
    well_stretched = previous > strain.max() / 4  # Near rest, noise alone can halve the strain.
    restarts = well_stretched & (strain < previous / 2)
    turns = points["angle"].diff().fillna(0) != 0
    return (restarts | turns).cumsum() + 1


def _require_loading_only(test: pd.DataFrame) -> None:
    """The law is elastic, so it can follow neither tearing nor a cycle's way back."""
    strain = _larger_strain(test)
    stress = _larger_stress(test)
    if stress[strain.idxmax()] < _TORN_BELOW * stress.max():
        raise InputError(
            "the stress falls as the stretch rises. Leave out the readings from tearing on."
        )
    halfway = strain.max() / 2
    if strain.iloc[0] < halfway and strain.iloc[-1] < halfway:
        raise InputError(
            "it unloads again. Give loading only, and name each test in a column 'test'."
        )


def _thinned(test: pd.DataFrame) -> pd.DataFrame:
    """Evenly spaced readings, and not their means, which would lie above a curve that bends."""
    stretched = test[_larger_strain(test) > _AT_REST]
    count = min(len(stretched), _MOST_READINGS)
    kept = np.linspace(0, len(stretched) - 1, count).round().astype(int)
    return stretched.iloc[kept]


def _larger_strain(points: pd.DataFrame) -> pd.Series:
    """Each reading's strain, along the axis where it is larger."""
    return (points.filter(["x", "y"]) - 1).max(axis=1)


def _larger_stress(points: pd.DataFrame) -> pd.Series:
    """Each reading's stress, along the axis where it is larger."""
    return points.filter(like="stress").max(axis=1)
