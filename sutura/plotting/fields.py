"""Fields on plane meshes."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.tri import Triangulation

from sutura.model import Array
from sutura.plotting.style import INK, literal

_PARTS = {3: [0, 1, 2], 4: [0, 1, 2, 0, 2, 3], 6: [0, 3, 5, 3, 1, 4, 5, 4, 2, 3, 4, 5]}


def linear_triangles(cells: Array) -> Array:
    """Three-node triangles, two to each quadrilateral and four to each six-node triangle."""
    return cells[:, _PARTS[cells.shape[1]]].reshape(-1, 3)


def magnitude(values: Array) -> Array:
    return np.linalg.norm(values, axis=1) if values.ndim == 2 else values


def draw_field(
    ax: Axes,
    points: Array,
    cells: Array,
    values: Array,
    label: str | None,
    limits: tuple[float, float] | None = None,
    colours: str = "viridis",
) -> Any:
    """Colour a mesh by nodal values, with a colour bar unless `label` is None.

    By default the colours leave out the most extreme 0.5% of nodes, which singular points own.
    """
    low, high = limits or np.quantile(values, [0.005, 0.995])
    mesh = Triangulation(points[:, 0], points[:, 1], linear_triangles(cells))
    shading = ax.tripcolor(
        mesh, values, shading="gouraud", cmap=colours, vmin=low, vmax=high, rasterized=True
    )
    ax.set_aspect("equal")
    if label is not None:
        beyond = ("neither", "min", "max", "both")[
            int(values.min() < low) + 2 * (values.max() > high)
        ]
        bar = ax.figure.colorbar(shading, ax=ax, label=literal(label), extend=beyond, shrink=0.8)
        bar.ax.tick_params(labelsize=9)
    return shading


def draw_boundary(ax: Axes, points: Array, cells: Array, colour: str = INK) -> None:
    """Draw the sides that belong to one cell only: rims, cuts and holes."""
    sides = np.sort(linear_triangles(cells)[:, [[0, 1], [1, 2], [2, 0]]].reshape(-1, 2), axis=1)
    codes = sides[:, 0].astype(np.int64) * len(points) + sides[:, 1]
    _, first, uses = np.unique(codes, return_index=True, return_counts=True)
    lines = list(points[sides[first[uses == 1]], :2])
    ax.add_collection(LineCollection(lines, colors=colour, linewidths=0.6))
