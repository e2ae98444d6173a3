"""Where a sparse matrix's Cholesky factor L has its entries. `cholesky` computes their values.

To eliminate an unknown couples all its neighbours, so L fills in. The first row below the diagonal
in which a column of L has an entry is that column's *parent*, and the parents make the *elimination
tree*. Neighbouring columns with nearly the same rows form a *supernode*. It is stored as one dense
panel, column after column, so that dense linear algebra can work on it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csgraph, csr_array

from sutura.arrays import Array
from sutura.solvers.compiled import kernel

# Two supernodes become one if that stores at most this many more zeros. Small panels are slow.
_ZEROS_PER_MERGE = 96
_NONE = -1


class Supernodes(NamedTuple):
    """The layout of L. Rows and columns are numbered in the order of elimination.

    Attributes:
        order: The matrix's unknowns, in that order.
        first_column: Of each supernode, and then the number of columns.
        rows, first_row: Supernode s has `rows[first_row[s]:first_row[s + 1]]`, its own first.
        of_column: The supernode that has each column.
        column_start: Where each column begins among the values of L, and then their number.
    """

    order: Array
    first_column: Array
    rows: Array
    first_row: Array
    of_column: Array
    column_start: Array


def find_supernodes(graph: csr_array, order: Array) -> Supernodes:
    """The layout for a symmetric pattern of entries, and an order that keeps the fill small."""
    ordered = graph[order][:, order]
    order = order[_children_first(_parents(ordered.indptr, ordered.indices))]

    ordered = graph[order][:, order]
    parents = _parents(ordered.indptr, ordered.indices)
    below = _counts_below_diagonal(ordered.indptr, ordered.indices, parents)
    first_column = _merge_columns(parents, below)

    widths = np.diff(first_column)
    heights = widths + below[first_column[1:] - 1]
    of_column = np.repeat(np.arange(len(widths)), widths)
    first_row = np.append(0, heights.cumsum())
    rows = _rows_of(ordered.indptr, ordered.indices, parents, first_column, of_column, first_row)
    column_start = np.append(0, heights[of_column].cumsum())
    return Supernodes(order, first_column, rows, first_row, of_column, column_start)


def _children_first(parents: Array) -> Array:
    """A postorder of the tree: it fills in just as much, and makes each subtree consecutive."""
    size = len(parents)
    # A matrix of several separate pieces has a tree for each, and they get a common root.
    edges = np.where(parents == _NONE, size, parents), np.arange(size)
    tree = csr_array((np.ones(size), edges), shape=(size + 1, size + 1))
    parents_first = csgraph.depth_first_order(tree, size, return_predecessors=False)
    return parents_first[:0:-1]


@kernel
def _parents(indptr: Array, indices: Array) -> Array:
    """The elimination tree, by Liu's algorithm."""
    size = len(indptr) - 1
    parents = np.full(size, _NONE)
    ancestors = np.full(size, _NONE)  # Short cuts towards the root
    for row in range(size):
        for entry in range(indptr[row], indptr[row + 1]):
            column = np.int64(indices[entry])
            while column != _NONE and column < row:
                ancestor = ancestors[column]
                ancestors[column] = row
                if ancestor == _NONE:
                    parents[column] = row
                column = ancestor
    return parents


@kernel
def _counts_below_diagonal(indptr: Array, indices: Array, parents: Array) -> Array:
    """Of each column of L. A row has an entry wherever the matrix has, and in those ancestors."""
    size = len(parents)
    counts = np.zeros(size, np.int64)
    last_row = np.full(size, _NONE)
    for row in range(size):
        for entry in range(indptr[row], indptr[row + 1]):
            column = np.int64(indices[entry])
            while column < row and last_row[column] != row:
                last_row[column] = row
                counts[column] += 1
                column = parents[column]
    return counts


@kernel
def _merge_columns(parents: Array, below: Array) -> Array:
    """Each column starts a supernode, which takes in the one before for as long as that pays."""
    first_column = np.zeros(len(parents) + 1, np.int64)
    count = 0
    for last in range(len(parents)):
        first = last
        while count > 0 and first <= parents[first - 1] <= last:
            child_width = first - first_column[count - 1]
            height = last + 1 - first + below[last]
            if child_width * (height - below[first - 1]) > _ZEROS_PER_MERGE:
                break
            first -= child_width
            count -= 1
        first_column[count] = first
        count += 1
    first_column[count] = len(parents)
    return first_column[: count + 1]


@kernel
def _rows_of(
    indptr: Array,
    indices: Array,
    parents: Array,
    first_column: Array,
    of_column: Array,
    first_row: Array,
) -> Array:
    """The same climb as for the counts, but from one supernode to the next."""
    rows = np.empty(first_row[-1], np.int64)
    next_place = first_row[:-1].copy()
    last_row = np.full(len(next_place), _NONE)
    for row in range(len(parents)):
        own = of_column[row]
        rows[next_place[own]] = row
        next_place[own] += 1
        for entry in range(indptr[row], indptr[row + 1]):
            node = of_column[indices[entry]]
            while node < own and last_row[node] != row:
                last_row[node] = row
                rows[next_place[node]] = row
                next_place[node] += 1
                node = of_column[parents[first_column[node + 1] - 1]]
    return rows


@kernel
def places_of(layout: Supernodes, rows: Array, columns: Array) -> Array:
    """Where each of these entries, on or below the diagonal, is among the values of L."""
    places = np.empty(len(rows), np.int64)
    for entry in range(len(rows)):
        node = layout.of_column[columns[entry]]
        own_rows = layout.rows[layout.first_row[node] : layout.first_row[node + 1]]
        places[entry] = layout.column_start[columns[entry]] + np.searchsorted(own_rows, rows[entry])
    return places
