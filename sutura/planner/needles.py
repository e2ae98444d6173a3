"""What the page draws of an ablation. Every place is in mm, in RAS."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from contourpy import contour_generator

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.model import Result
from sutura.planner.plans import Json, Plan, describe_numbers, describe_parameters, rounded
from sutura.solvers.ablation.anatomy import KINDS, anatomy_of
from sutura.solvers.ablation.clearance import clearance_of
from sutura.solvers.ablation.lesion import Lesion
from sutura.solvers.ablation.placement import placed_aims, written_aims

_PIXELS = 110  # Across a slice. Outlines fall between them, since distances are interpolated.
_AXES_IN_SLICES = ((0, 1), (0, 2), (1, 2))  # Axial, coronal and sagittal

_NUMBERS = {
    "coverage": "Share of the tumour destroyed",
    "smallest_margin": "Smallest margin",
    "healthy_volume": "Healthy liver destroyed",
    "clearance": "Clearance of the needles",
    "spare_distance": "Lesion to what is to be spared",
    "diameter": "Width of the lesion",
    "length": "Length of the lesion",
}


def sketch(plan: Plan, folder: Path) -> Json:
    """The needles as they are written and as they lie, each with its clearance."""
    model, values = plan.load(folder)
    acting = [parameter for parameter in model.parameters.values() if parameter.acts(values)]
    names = {parameter.name for parameter in acting}
    given = {name: value for name, value in plan.parameters.items() if name in names}
    anatomy = anatomy_of(values, folder)

    placed = []
    for aim in placed_aims(anatomy, values):
        electrode = aim.electrode(values)
        bare_end = 2 * aim.middle - electrode.tip
        needle: Json = {"line": rounded([aim.entry, bare_end, electrode.tip])}
        if clearance := clearance_of([electrode], anatomy):
            needle |= {"clearance": clearance.gap, "closestAt": rounded(clearance.place)}
        placed.append(needle)
    written = [
        {
            "entry": rounded(aim.entry),
            "middle": rounded(aim.middle),
            "tip": rounded(aim.electrode(values).tip),
        }
        for aim in written_aims(anatomy, values)
    ]
    drawn = {
        "parameters": given,
        "controls": describe_parameters(acting, values),
        "regions": anatomy.tables,
        "tumours": rounded(anatomy.tumour_centres),
        "written": written,
        "placed": placed,
    }
    try:
        model.settle(given)
    except InputError as error:
        drawn["problem"] = str(error)
    return drawn


def slices(plan: Plan, folder: Path, through: list[float], reach: float) -> Json:
    """For each of three slices through a point, the outlines of each kind of region."""
    _, values = plan.load(folder)
    anatomy = anatomy_of(values, folder)
    regions = {kind: getattr(anatomy, kind) for kind in KINDS if getattr(anatomy, kind)}
    return {
        "slices": [
            {
                kind: _outlines(region, np.array(through), axes, reach)
                for kind, region in regions.items()
            }
            for axes in _AXES_IN_SLICES
        ]
    }


def _outlines(
    distance_to: Callable[[Array], Array], through: Array, axes: tuple[int, int], reach: float
) -> list[Array]:
    """Closed lines round where a signed distance is negative, in a square slice."""
    ticks = np.linspace(-reach, reach, _PIXELS)
    x, y = np.meshgrid(through[axes[0]] + ticks, through[axes[1]] + ticks)
    points = np.tile(through.astype(float), (x.size, 1))
    points[:, axes] = np.column_stack([x.ravel(), y.ravel()])
    distances = distance_to(points).reshape(x.shape)
    distances[[0, -1]] = distances[:, [0, -1]] = reach  # A positive border closes every line.
    return [rounded(line) for line in contour_generator(x, y, distances).lines(0)]


def solved(result: Result) -> Json:
    """The lesion's edge as triangles, which the page slices, and the figures that matter."""
    return {
        "lesion": Lesion.of(result).edge.round(2).ravel(),
        "thinnestAt": result.get("thinnest_at"),
        "numbers": _each_tumour(result) + describe_numbers(result, _NUMBERS),
    }


def _each_tumour(result: Result) -> list[Json]:
    """Each of several tumours' coverage, since a small one that is missed hides in the total."""
    coverages = result.get("tumour_coverages", [])
    if len(coverages) < 2:
        return []
    return [
        {"name": f"tumour_{n}", "label": f"Share of tumour {n} destroyed", "value": share}
        for n, share in enumerate(coverages, start=1)
    ]
