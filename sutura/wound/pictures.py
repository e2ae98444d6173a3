"""The picture of an examination: the scan, its wounds, the healed surface and the filler."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from sutura.arrays import Array
from sutura.geometry.scans.surface import Surface, unit
from sutura.plotting.scenes import Scene, colour_bar, scene, show
from sutura.plotting.style import ORANGE, panels
from sutura.wound.filler import Filler
from sutura.wound.wounds import Wound

_SKIN = "#DEB8A0"
_WOUND = "#B41E28"
_MATT: dict[str, Any] = {"smooth_shading": False, "ambient": 0.15}  # Shows the mesh as it is

_WIDTH, _HEIGHT = 500, 600  # Pixels of each panel
_SCAN_MARGIN = 1.05  # The height of the view, over the scan's
_FILLER_MARGIN = 1.35  # The same, over the filler's length
_TOWARDS_WOUND = 0.7  # The weight of the largest wound's normal in the line of sight
_FILLER_TILT = 0.8  # The tangent of the angle at which the filler is seen, to show its relief
_FALLBACK_FRONT = (0, 0, 1e-3)  # Decides the front of a closed scan, whose mean normal is 0


class _ScanView(NamedTuple):
    """The arguments of `Scene.photograph`."""

    centre: Array
    towards: Array
    up: Array
    height: float


def draw_findings(
    scan: Surface,
    healed: Surface,
    wounds: Sequence[Wound],
    fillers: Sequence[Filler],
    wounded: Array,
    unsure: Array,
) -> Figure:
    """Four panels, or the first two if there is no filler.

    Args:
        wounded, unsure: Whether each triangle is part of a wound, or of a hollow that may be one.
    """
    view = _view_of(scan, wounds)
    figure, axes = panels(4 if fillers else 2, columns=4, width=3.3, height=4)
    with scene(_WIDTH, _HEIGHT) as stage:
        stage.surface(scan.points, scan.triangles, color=_SKIN, **_MATT)
        show(axes[0], stage.photograph(*view), "Scan")

        stage.surface(scan.points, scan.triangles[~wounded & ~unsure], color=_SKIN, **_MATT)
        stage.surface(scan.points, scan.triangles[wounded], color=_WOUND, **_MATT)
        stage.surface(scan.points, scan.triangles[unsure & ~wounded], color=ORANGE, **_MATT)
        title = {0: "No wound", 1: "One wound"}.get(len(fillers), f"{len(fillers)} wounds")
        if unsure.any():
            title += ", and unsure in orange"
        show(axes[1], stage.photograph(*view), title)

        if fillers:
            stage.surface(healed.points, healed.triangles, color=_SKIN, **_MATT)
            show(axes[2], stage.photograph(*view), "Healed")
            _draw_filler(axes[3], stage, wounds[0], fillers[0], view.up)
    return figure


def _view_of(scan: Surface, wounds: Sequence[Wound]) -> _ScanView:
    """The whole scan, upright, from between its own front and the largest wound's."""
    mean_normal = scan.area_vectors.sum(axis=0) / scan.areas.sum()
    if wounds:
        front = unit(mean_normal + _TOWARDS_WOUND * wounds[0].hollow.outward)
    else:
        front = unit(mean_normal + _FALLBACK_FRONT)

    # A face is taller than it is wide, so up is the longest principal axis across the view.
    projected = scan.points - np.outer(scan.points @ front, front)
    _, principal_axes = np.linalg.eigh(np.cov(projected.T, aweights=scan.masses))
    up = principal_axes[:, -1]
    up *= np.sign(up[np.abs(up).argmax()])

    frame = np.array([np.cross(up, front), up, front])
    in_frame = scan.points @ frame.T
    low, high = in_frame.min(axis=0), in_frame.max(axis=0)
    width, height, _ = high - low
    return _ScanView(
        centre=(low + high) / 2 @ frame,
        towards=-front,
        up=up,
        height=_SCAN_MARGIN * max(height, _HEIGHT / _WIDTH * width),
    )


def _draw_filler(ax: Axes, stage: Scene, wound: Wound, filler: Filler, up: Array) -> None:
    """A filler from the side that touches the wound, coloured by its thickness."""
    measures = wound.measures
    solid = filler.solid()
    thickness = np.tile(filler.thickness, 2)  # For the lid's points, and then the bed's
    limits = (0, thickness.max())
    stage.surface(
        solid.vertices, solid.faces, scalars=thickness, cmap="viridis", clim=limits, **_MATT
    )
    image = stage.photograph(
        centre=np.array(measures["centre"]),
        towards=wound.hollow.outward + _FILLER_TILT * up,
        up=up,
        height=_FILLER_MARGIN * measures["length"],
    )
    show(ax, image, f"Filler from below: {measures['volume']:,.0f} mm³")
    colour_bar([ax], limits, "thickness (mm)")
