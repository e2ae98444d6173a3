"""From the values of a flap's parameters to its pattern, its stitching and its mesh.

In these values, a pattern that is a file is a `Path`, as `Model.with_paths` makes it.
"""

from collections.abc import Sequence
from dataclasses import replace

from sutura.errors import InputError, located
from sutura.geometry.meshing import refuse_large
from sutura.geometry.skin.grading import Grading
from sutura.geometry.skin.margins import margins_in
from sutura.geometry.skin.mesh import Skin
from sutura.geometry.skin.mesher import mesh_pattern
from sutura.geometry.skin.pattern import USUAL_KEY_RADIUS, Pattern
from sutura.geometry.skin.sources import is_mesh, place_of, read_pattern
from sutura.geometry.skin.sutures import WIDEST_BITE, SeamShape, Stitching, placing_order
from sutura.parameters import Values
from sutura.solvers.flap.siting import require_room

MESH_SIZES = {"coarse": 2.4, "default": 1.2, "fine": 0.6}  # mm at the cuts
_FAR_OVER_NEAR = 5  # Cells far from the cuts are this much larger.

# Tethered skin hardly moves far from the cuts, so there its cells go on growing.
_LIVING_FAR_OVER_NEAR = 36
_LIVING_REACH = 150  # mm

# With small cells at the seams' corners, the others can be larger for the same error.
_BETWEEN_CORNERS = 1.5
_AT_CORNERS = 1 / 6
_AT_KEY_POINTS = 1 / 2
_FAR_FROM_CORNERS = 7

_CELLS_PER_STITCH = 2  # At the least, from one stitch to the next
_MOST_STITCHES = 2000


def pattern_of(values: Values) -> Pattern:
    """The pattern at these sizes, checked."""
    file = read_pattern(values["pattern"])
    with located(place_of(values["pattern"])):
        pattern = file.lay_out(values)
        pattern.check(sewn=values["suturing"] != "none")
    if values["margins"]:
        pattern = replace(pattern, margins=margins_in(pattern, values["margins"]))
    if site := values.get("site"):
        require_room(pattern, site, values["undermining"])
    return pattern


def stitching_of(values: Values) -> Stitching | None:
    """The interrupted stitches, if there are any."""
    if values["suturing"] != "interrupted":
        return None
    if values["bite_width"] > WIDEST_BITE * values["stitch_spacing"]:
        raise InputError(f"bite_width must be at most {WIDEST_BITE} of stitch_spacing.")
    return Stitching(
        values["stitch_spacing"], values["bite_width"], values["stitch_places"] == "corners"
    )


def nominal_size(pattern: Pattern, values: Values) -> float:
    """Of cells along the cuts, if all are alike: from `mesh_size` or else from `resolution`."""
    size = values["mesh_size"]
    if size is None:
        # A small pattern gets as many cells along its cuts as one of the usual size.
        smallness = min(pattern.landmarks.key_radius / USUAL_KEY_RADIUS, 1)
        size = smallness * MESH_SIZES[values["resolution"]]
    if stitching := stitching_of(values):
        return min(size, stitching.spacing / _CELLS_PER_STITCH)
    return size


def grading_of(pattern: Pattern, values: Values) -> Grading:
    """The sizes of all the cells."""
    near = nominal_size(pattern, values)
    size = values["mesh_size"] or MESH_SIZES[values["resolution"]]
    if has_fine_corners(pattern, values):
        return Grading(
            near=_BETWEEN_CORNERS * near,
            far=_FAR_FROM_CORNERS * size,
            corner=_AT_CORNERS * near,
            key_point=_AT_KEY_POINTS * near,
        )
    if values["skin"] == "paper" and not values["surface"]:
        return Grading(near, far=_FAR_OVER_NEAR * size)
    return Grading(near, far=_LIVING_FAR_OVER_NEAR * size, reach=_LIVING_REACH)


def has_fine_corners(pattern: Pattern, values: Values) -> bool:
    """Only the paper's model has them. Elsewhere folds, stitches or open lips decide the error."""
    if values["mesh_size"] or values["surface"] or pattern.open_lips:
        return False
    choices = values["skin"], values["compression"], values["suturing"]
    return choices == ("paper", "resisted", "continuous")


def skin_of(values: Values) -> Skin:
    """Mesh the pattern, or read the user's own mesh."""
    if is_mesh(values["pattern"]):
        from sutura.geometry.skin.tagged import read_skin

        return read_skin(values["pattern"], sewn=values["suturing"] != "none")
    pattern = pattern_of(values)
    grading = grading_of(pattern, values)
    with located(place_of(values["pattern"])):
        return mesh_pattern(pattern, grading, stitching_of(values))


def check_layout(values: Values) -> None:
    """Refuse all that can be known to be wrong without meshing."""
    stitching = stitching_of(values)
    if is_mesh(values["pattern"]):
        seams = skin_of(values).seam_shapes
    else:
        pattern = pattern_of(values)
        _check_cell_sizes(pattern, grading_of(pattern, values))
        seams = [seam.shape for seam in pattern.seams]
    if stitching:
        _check_stitches(stitching, seams, values["stitch_order"])


class LayoutChecker:
    """Checks a layout unless it is the one that passed last, as it is in most runs of a sweep."""

    def __init__(self) -> None:
        self._passed: Values | None = None

    def check(self, values: Values, signature: Values) -> None:
        """`signature` is all that the mesh depends on."""
        layout = signature | {"stitch_order": values["stitch_order"]}
        if layout != self._passed:
            check_layout(values)
            self._passed = layout


def _check_cell_sizes(pattern: Pattern, grading: Grading) -> None:
    refuse_large(grading.estimate_cells(pattern), "Raise mesh_size, or shrink skin_radius.")
    key_diameter = 2 * pattern.landmarks.key_radius
    if len(pattern.landmarks.key_points) and grading.near > key_diameter:
        raise InputError(
            f"mesh_size is {grading.near:g} mm, too coarse for this pattern's key points. "
            f"Use at most {key_diameter:.3g} mm."
        )


def _check_stitches(stitching: Stitching, seams: Sequence[SeamShape], order: str) -> None:
    if sum(seam.length for seam in seams) > _MOST_STITCHES * stitching.spacing:
        raise InputError(
            f"stitch_spacing makes more than the limit of {_MOST_STITCHES:,} stitches."
        )
    if order not in ("together", "key"):
        counts = [len(stitching.bites(seam)) for seam in seams]
        placing_order(order, counts)  # It refuses the number of a stitch that is not there.
