"""Cholesky's factorisation A = LLᵀ of many sparse matrices that share one pattern.

A sweep factorises thousands of small matrices, and solves with each a few times. A general library
then spends more on finding where numbers go than on arithmetic. Here every place is found once.

L is a row of dense panels: see `supernodes`. Each in turn is factorised, and its *update* L₂₁L₂₁ᵀ
is subtracted from the later panels that have those columns.
"""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel
from sutura.solvers.fem.panels import Arguments, arguments_for, eliminate, subtract_product
from sutura.solvers.fem.supernodes import Supernodes, find_supernodes, places_of

# Numba tests a signed index for being negative, which doubles the time of the innermost loops.
_index = np.uint64


class SparseCholesky:
    """Factorises matrices that have entries in the same places, and solves with the last of them.

    Args:
        rows, columns: Of the entries of one triangle. Entries in the same place are added.
        graph: The pattern of the whole matrix.
        order: In which to eliminate the unknowns.
    """

    def __init__(self, rows: Array, columns: Array, graph: csr_array, order: Array) -> None:
        self._layout = layout = find_supernodes(graph, order)
        self._position = np.argsort(layout.order)
        self._targets = _targets_of_updates(layout)
        self._tallest = int(np.diff(layout.first_row).max())

        rows = self._position[rows]
        columns = self._position[columns]
        self._places = places_of(layout, np.maximum(rows, columns), np.minimum(rows, columns))
        self._diagonal = places_of(layout, self._position, self._position)
        self._L = np.empty(0)

    def factorise(self, entries: Array, increase: Array | float, precision: Any) -> float:
        """Returns the least share of a diagonal entry that elimination left, as a pivot.

        That is 1e-3 if three digits were lost, and 0 if the matrix is not positive definite.

        Args:
            increase: To add to the diagonal.
        """
        if self._L.dtype != precision or not self._L.size:
            self._L = np.empty(self._layout.column_start[-1], precision)
            self._update = np.empty(self._tallest**2, precision)
            self._room = arguments_for(precision)
        L = self._L
        L.fill(0)
        _add_at(L, self._places, entries)
        diagonal = L[self._diagonal] + increase
        L[self._diagonal] = diagonal
        if not _factorise(self._layout, self._targets, L, self._update, self._room):
            return 0.0
        least = np.min(L[self._diagonal] ** 2 / diagonal)
        return float(least) if np.isfinite(least) else 0.0

    def solve(self, b: Array) -> Array:
        """A⁻¹b."""
        x = b[self._layout.order].astype(self._L.dtype)
        work = np.empty(self._tallest, self._L.dtype)
        _solve_forward(self._layout, self._L, x, work, self._room)
        _solve_backward(self._layout, self._L, x, work, self._room)
        return x[self._position].astype(float)


@kernel
def _add_at(values: Array, places: Array, amounts: Array) -> None:
    for i in range(len(places)):
        values[_index(places[i])] += amounts[i]


@inlined
def _panel_of(layout: Supernodes, L: Array, node: int) -> tuple[Array, int, Array]:
    """A supernode's values, its width and its rows."""
    first = layout.first_column[node]
    width = layout.first_column[node + 1] - first
    rows = layout.rows[layout.first_row[node] : layout.first_row[node + 1]]
    return L[layout.column_start[first] :], width, rows


@kernel
def _targets_of_updates(layout: Supernodes) -> Array:
    """Where the rows of each update lie in each panel that it reaches, in the order of use."""
    targets = []
    for node in range(len(layout.first_row) - 1):
        width = layout.first_column[node + 1] - layout.first_column[node]
        below = layout.rows[layout.first_row[node] + width : layout.first_row[node + 1]]
        reached = node
        for first, column in enumerate(below):
            if layout.of_column[column] == reached:
                continue
            reached = layout.of_column[column]
            place = layout.first_row[reached]
            for row in below[first:]:
                while layout.rows[place] != row:
                    place += 1
                targets.append(place - layout.first_row[reached])
    return np.array(targets, np.uint32)


@kernel
def _factorise(
    layout: Supernodes, targets: Array, L: Array, update: Array, room: Arguments
) -> bool:
    targets_used = 0
    for node in range(len(layout.first_row) - 1):
        panel, width, rows = _panel_of(layout, L, node)
        if not eliminate(panel, width, len(rows), update, room):
            return False

        size = len(rows) - width
        reached = node
        for j in range(size):
            column = rows[width + j]
            if layout.of_column[column] != reached:
                reached = layout.of_column[column]
                targets_used += size - j
            in_L = _index(layout.column_start[column])
            in_targets = _index(targets_used - (size - j))
            in_update = _index(j * size + j)
            for i in range(_index(size - j)):
                L[in_L + targets[in_targets + i]] -= update[in_update + i]
    return True


@kernel
def _solve_forward(layout: Supernodes, L: Array, x: Array, work: Array, room: Arguments) -> None:
    """x ← L⁻¹x."""
    for node in range(len(layout.first_row) - 1):
        panel, width, rows = _panel_of(layout, L, node)
        height = len(rows)
        for i in range(height):
            work[i] = x[_index(rows[i])]
        for j in range(width):
            solved = work[j] / panel[j * height + j]
            work[j] = solved
            for i in range(j + 1, width):
                work[_index(i)] -= solved * panel[_index(j * height + i)]
        subtract_product(panel, width, height, work, False, room)
        for i in range(height):
            x[_index(rows[i])] = work[i]


@kernel
def _solve_backward(layout: Supernodes, L: Array, x: Array, work: Array, room: Arguments) -> None:
    """x ← L⁻ᵀx."""
    for node in range(len(layout.first_row) - 2, -1, -1):
        panel, width, rows = _panel_of(layout, L, node)
        height = len(rows)
        for i in range(height):
            work[i] = x[_index(rows[i])]
        subtract_product(panel, width, height, work, True, room)
        for j in range(width - 1, -1, -1):
            remainder = work[j]
            for i in range(width - 1, j, -1):
                remainder -= work[_index(i)] * panel[_index(j * height + i)]
            work[j] = remainder / panel[j * height + j]
            x[rows[j]] = work[j]
