"""From a scan's file to its wounds and their fillers. Each step has a module:

1. `sutura.geometry.scans` reads the file, and mends its mesh.
2. `detection` asks the network how likely each point is to be wounded.
3. `candidates` groups the likely points into hollows, and `rims` places the edge of each.
4. `wounds` spans each with a healthy surface, the *lid*: the one that bends least (`healing`),
   guided by the other side of the face (`symmetry`) and by any `shape_model`.
5. `hollow` measures what lies between the lid and the wound's own surface, the *bed*, and
   `intervals` says how far to trust the volume.
6. `filler` joins lid and bed into a solid that can be printed.

A mask from the user takes the place of step 3.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.scans.scan import Scan, read_scan
from sutura.geometry.scans.surface import Surface
from sutura.parameters import Parameter
from sutura.wound.candidates import LIKELY, Candidate, found_at, found_unaided
from sutura.wound.detection import wound_probabilities
from sutura.wound.filler import LEAST_THICKNESS, Filler
from sutura.wound.findings import File, Findings
from sutura.wound.quality import Quality
from sutura.wound.shape_fitting import fitted_face
from sutura.wound.shape_model import ShapeModel, read_shape_model
from sutura.wound.wounds import Wound, wounds_in

_FIT_CLEARANCE = 2  # mm round a wound, where the skin is not trusted to fit a shape model
_LARGEST_AREA = 3e6  # mm²: more than a whole body
_THICKNESS = Parameter("--least-thickness", unit="mm", lower=0.05, upper=3)


def examine(
    scan: File | Scan,
    at: Sequence[Sequence[float]] = (),
    mask: File | Array | None = None,
    units: str | None = None,
    shape_model: File | ShapeModel | None = None,
    weights: File | None = None,
    least_thickness: float = LEAST_THICKNESS,
) -> Findings:
    """Find the wounds in a scan, and fill them.

    Args:
        scan: An STL, PLY, OBJ, GLB, VTK or VTP file.
        at: A point in or near each wound, in the scan's unit. Only those wounds are filled.
        mask: A file that lists the wounds' triangles, in place of finding them. Or an array of
            booleans, with one for each triangle of a `Scan`.
        units: Of the scan: "mm", "cm", "m", "in" or "um". By default its own, or else mm.
        shape_model: Of healthy faces, to guide the healthy surface.
        weights: Of another network, from `sutura wound train`.
        least_thickness: Of a filler, in mm.
    """
    if mask is not None and (len(at) or weights):
        raise InputError(
            "a mask says where the wounds are, so --at and --weights cannot go with it."
        )
    given_points = _as_points(at)
    least_thickness = _THICKNESS.number(least_thickness)
    if not isinstance(scan, Scan):
        scan = read_scan(Path(scan), units)
    if shape_model is not None and not isinstance(shape_model, ShapeModel):
        shape_model = read_shape_model(Path(shape_model))
    surface = scan.surface
    _require_bodily_size(surface)
    quality = Quality.of(surface)
    if mask is None:
        quality.require_fit_to_judge()
    else:
        wounded = _masked(scan, mask)

    probabilities = wound_probabilities(surface, Path(weights) if weights else None)
    unsure: list[Candidate] = []
    if mask is None:
        if len(given_points):
            found = [found_at(surface, probabilities, scan.unit * point) for point in given_points]
        else:
            found, unsure = found_unaided(surface, probabilities)
        wounded = surface.union(surface.region_of(each.points) for each in found)

    face = None
    if shape_model is not None and wounded.any():
        healthy = ~surface.grown(wounded, distance=_FIT_CLEARANCE)
        face = fitted_face(shape_model, surface, healthy)
    wounds = wounds_in(surface, wounded, doubtful=probabilities > LIKELY, face=face)
    wounds = [replace(wound, unscanned_area=_unscanned_area(scan, wound)) for wound in wounds]
    fillers = [Filler.of(wound.hollow, least_thickness) for wound in wounds]
    return Findings(scan, quality, wounds, fillers, unsure)


def _as_points(at: Sequence[Sequence[float]]) -> Array:
    """Rows of x, y and z, from any number of points or from one by itself."""
    if not len(at):
        return np.empty((0, 3))
    try:
        points = np.atleast_2d(np.asarray(at, dtype=float))
    except ValueError:  # They are of different lengths, or are not numbers.
        points = np.empty(0)
    if points.shape[1:] != (3,):
        raise InputError("at takes points of three numbers each, as in [[12, -30, 81]].")
    return points


def _require_bodily_size(surface: Surface) -> None:
    area = surface.areas.sum()
    if area > _LARGEST_AREA:
        raise InputError(
            f"the scan has {area / 1e6:.1f} m² of surface, and the limit is "
            f"{_LARGEST_AREA / 1e6:g}. Check its --units, or crop it to the person."
        )


def _unscanned_area(scan: Scan, wound: Wound) -> float:
    """The mm² of a wound's bed that are patches over holes in the scan."""
    surface = scan.surface
    bed = surface.touching(surface.region_of(wound.points))
    return float(surface.areas[bed & scan.patches].sum())


def _masked(scan: Scan, mask: File | Array) -> Array:
    """The region that a mask's triangles surround."""
    listed = mask if isinstance(mask, np.ndarray) else scan.read_mask(Path(mask))
    if listed.dtype != bool or listed.shape != scan.sources.shape:
        raise InputError(
            f"as an array, a mask needs a boolean for each of the scan's {len(scan.sources):,} "
            "triangles. Give triangles' numbers in a file."
        )
    region = scan.surrounded_by(listed)
    if not region.any():
        raise InputError(
            "the mask surrounds none of the scan's points. List all of the wound's triangles."
        )
    if region.all():
        raise InputError("the mask covers the whole scan. List only the wound's triangles.")
    return region
