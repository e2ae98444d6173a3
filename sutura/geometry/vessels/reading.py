"""Centrelines as other programs write them: SWC, vmtk's VTP, or a table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.geometry.vessels.tree import VesselTree
from sutura.io.files import require_file
from sutura.io.frames import MILLIMETRES
from sutura.io.tables import read_table
from sutura.io.vtk_files import read_dataset
from sutura.meshes import linked_groups

_RADIUS_NAMES = ("MaximumInscribedSphereRadius", "radius", "r")
_AXIS_NAMES = (("x", "y", "z"), ("Points:0", "Points:1", "Points:2"))  # The second are ParaView's.
_NO_RADIUS = f"it has no radius. Give one at each point, as {' or '.join(_RADIUS_NAMES[:2])}."

_LIKELY_RADII = (0.25, 15.0)  # mm, of the median point
_MOST_POINTS = 200_000
_JUMP = 10  # A table's next line begins at a step of this many usual ones, and over a diameter.


def read_vessels(path: Path, unit: str | None) -> tuple[VesselTree, float]:
    """The vessels in mm, and the length in mm of the file's own unit."""
    require_file(path, most_megabytes=200)
    if path.suffix.lower() == ".swc":
        with located(path):
            tree = _read_swc(path)
    elif path.suffix.lower() in (".vtp", ".vtk"):
        with located(path):
            tree = _tree_of(_lines_in(read_dataset(path)))
    else:
        tree, unit = _read_table(path, unit)

    millimetres = MILLIMETRES[unit or "mm"]
    with located(path):
        _require_likely_size(float(np.median(tree.radii)), unit or "mm")
    return tree.scaled(millimetres), millimetres


def _read_swc(path: Path) -> VesselTree:
    """Each row has a number, a type, x, y, z, a radius, and the number of its parent."""
    try:
        table = pd.read_csv(
            path,
            sep=r"[\s,;]+",
            engine="python",
            comment="#",
            header=None,
            dtype=float,
            encoding="utf-8-sig",
            encoding_errors="replace",
        )
    except ValueError:
        table = pd.DataFrame()
    if table.shape[1] < 7 or table.iloc[:, :7].isna().any(axis=None):
        raise InputError("each row of an SWC file needs id, type, x, y, z, radius and parent.")
    ids = pd.Index(table[0])
    parents = table[6].to_numpy()
    rows = table[[2, 3, 4, 5]].to_numpy()
    _check(rows)
    if ids.has_duplicates:
        raise InputError(
            f"the tree is broken: two points have the id {ids[ids.duplicated()][0]:g}."
        )

    parent_rows = ids.get_indexer(parents)
    orphans = np.flatnonzero((parent_rows < 0) & (parents > 0))
    if orphans.size:
        child, parent = ids[orphans[0]], parents[orphans[0]]
        raise InputError(f"the tree is broken: point {child:g} has no parent {parent:g}.")
    children = np.flatnonzero(parent_rows >= 0)
    if not children.size:
        raise InputError("the tree is broken: no point has a parent.")
    return VesselTree(rows[:, :3], rows[:, 3], np.column_stack([parent_rows[children], children]))


def _lines_in(dataset: Any) -> list[Array]:
    """Each line of a VTK file, as rows of x, y, z and radius."""
    if not getattr(dataset, "n_lines", 0):
        raise InputError("it has no lines. Give the vessel's centreline, and not its surface.")
    by_name = {name.casefold(): name for name in dataset.point_data}
    found = [by_name[name.casefold()] for name in _RADIUS_NAMES if name.casefold() in by_name]
    if not found:
        raise InputError(_NO_RADIUS)
    rows = np.column_stack([dataset.points, dataset.point_data[found[0]]]).astype(float)
    if len(dataset.lines) == 3 * dataset.n_lines:  # Each piece is a cell of its own.
        dataset = dataset.strip(join=True, max_length=_MOST_POINTS)
    return [rows[cell.point_ids] for cell in dataset.cell if cell.dimension == 1]


def _read_table(path: Path, unit: str | None) -> tuple[VesselTree, str | None]:
    """The vessels in a table whose rows follow them, and the unit that they are in.

    A unit in the heading of x holds for the columns that have none.
    """
    table = read_table(path, [*np.ravel(_AXIS_NAMES), *_RADIUS_NAMES, "diameter"])
    axes = next((names for names in _AXIS_NAMES if names[0] in table.columns), _AXIS_NAMES[0])
    size = next((name for name in (*_RADIUS_NAMES, "diameter") if name in table.columns), None)
    table.cells(axes[0])  # It refuses a table without that column.
    stated = table.unit_of(axes[0])
    with located(path):
        if size is None:
            raise InputError(_NO_RADIUS)
        if stated and unit and stated != unit:
            raise InputError(f"its heading says {stated}, and vessel_unit says {unit}.")
    unit = unit or (stated if stated in MILLIMETRES else None)
    rows = np.column_stack([table.numbers(name, unit or "mm") for name in (*axes, size)])
    if size == "diameter":
        rows[:, 3] /= 2

    with located(path):
        _check(rows)
        steps = np.linalg.norm(np.diff(rows[:, :3], axis=0), axis=1)
        is_jump = (steps > _JUMP * np.median(steps)) & (steps > 2 * rows[1:, 3])
        starts = np.flatnonzero(is_jump) + 1
        tree = _tree_of(np.split(rows, starts))
        if starts.size and linked_groups(tree.links, len(tree.points)).any():
            raise InputError(
                f"it is broken: row {table.rows[starts[0]]} jumps by {steps[starts[0] - 1]:.3g} "
                f"{unit or 'mm'}, and the pieces do not meet."
            )
    return tree, unit


def _tree_of(lines: list[Array]) -> VesselTree:
    _check(np.vstack(lines))
    return VesselTree.of_lines([line for line in lines if len(line) > 1])


def _check(rows: Array) -> None:
    """Refuse rows of x, y, z and radius that cannot be a centreline."""
    if not 2 <= len(rows) <= _MOST_POINTS:
        raise InputError(f"a centreline needs from 2 to {_MOST_POINTS:,} points.")
    if not np.isfinite(rows[:, :3]).all():
        raise InputError("a point's place is not a number.")
    lacking = np.flatnonzero(~(np.isfinite(rows[:, 3]) & (rows[:, 3] > 0)))
    if lacking.size:
        raise InputError(f"point {lacking[0] + 1} of {len(rows)} has no radius above 0.")


def _require_likely_size(radius: float, unit: str) -> None:
    least, most = _LIKELY_RADII
    fitting = [name for name, length in MILLIMETRES.items() if least <= radius * length <= most]
    if unit not in fitting:
        hint = f" Try vessel_unit = {fitting[0]}, or a unit in each heading." if fitting else ""
        raise InputError(f"its usual radius is {radius:.3g} {unit}, which is no artery's.{hint}")
