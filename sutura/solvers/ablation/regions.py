"""From a region's table in a case file to its solid, by way of any files that it names."""

import logging
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError, located
from sutura.geometry.needles.enclosing import enclosed_by
from sutura.geometry.needles.isosurfaces import surface_of_mask
from sutura.geometry.needles.shapes import Polyhedron, Solid, Tube
from sutura.io.frames import TO_RAS, Frame, millimetres_in
from sutura.io.images import Image
from sutura.io.label_maps import LabelMap, read_labels
from sutura.io.surfaces import LARGEST_BODY, read_surface
from sutura.parameters import Values

_LEAST_EXTENT = 1  # mm. A surface smaller than this was most likely saved in metres.

# A surface is in the frame that brings it this near to an image, if the other puts it this far.
_NEAR = 10  # mm
_FAR = 30  # mm


class RegionReader:
    """Makes the solids of one case, and reads each of its images once.

    Attributes:
        images: By the name of its file, the label map and then each mask.
    """

    def __init__(self, tables: list[Values], label_file: str | Path | None, folder: Path) -> None:
        self._folder = folder
        self._label_file = label_file
        if label_file and not any("label" in table and "mask" not in table for table in tables):
            raise InputError(
                "say which labels of label_map are what, as in tumours = { label = 2 }."
            )
        files = dict.fromkeys([label_file, *(table.get("mask") for table in tables)])
        self.images = {file: read_labels(folder / file) for file in files if file}
        self._placed_from_lps: list[Array] = []
        self._assumed_ras: dict[str, Array] = {}

    def solid(self, table: Values) -> Solid:
        """The solid that one checked table describes."""
        if "label" in table or "mask" in table:
            return surface_of_mask(self._mask(table))
        if "surface" in table:
            return self._enclosed(table)
        if "path" in table:
            return Tube(np.array(table["path"]), table["diameter"] / 2)
        if isinstance(table["diameter"], list):
            return Polyhedron.ellipsoid(np.array(table["centre"]), np.array(table["diameter"]) / 2)
        return Tube(np.array([table["centre"]]), table["diameter"] / 2)

    def check_frames(self) -> None:
        """Ask about a surface that does not say its frame, and fits the others only if in LPS.

        A program such as MeshLab drops the frame from the header of a file that Slicer wrote.
        """
        if not self._placed_from_lps:
            return
        others = KDTree(np.vstack(self._placed_from_lps))
        for file, points in self._assumed_ras.items():
            gaps = {frame: others.query(points * TO_RAS[frame])[0].min() for frame in TO_RAS}
            if gaps["RAS"] > max(_FAR, 2 * gaps["LPS"]):
                raise InputError(
                    f"{file} does not say which frame it is in. In RAS it lies {gaps['RAS']:.0f} "
                    f"mm from the surfaces that are in LPS, and in LPS {gaps['LPS']:.0f} mm. Add "
                    'frame = "LPS" to its entry, or else frame = "RAS".'
                )

    def _mask(self, table: Values) -> Image:
        file = table.get("mask", self._label_file)
        if not file:
            raise InputError("a label needs a label_map, or a mask of its own.")
        label_map = self.images[file]
        with located(Path(file).name):
            if "label" not in table:
                return label_map.only_mask()
            labels = table["label"]
            return label_map.mask_of(labels if isinstance(labels, list) else [labels])

    def _enclosed(self, table: Values) -> Polyhedron:
        file = table["surface"]
        surface = read_surface(self._folder / file)
        with located(file):
            scale = millimetres_in(table["unit"]) if "unit" in table else (surface.unit or 1)
            points = scale * surface.points
            used = points[np.unique(surface.triangles)]
            extent = np.ptp(used, axis=0).max()
            if not _LEAST_EXTENT <= extent <= LARGEST_BODY:
                raise InputError(
                    f'it would be {extent:.3g} mm across. Give its unit, as in unit = "m".'
                )
            frame = table.get("frame") or surface.frame or self._frame_of(used, file)
            if frame == "LPS":
                self._placed_from_lps.append(used * TO_RAS[frame])
            return enclosed_by(points * TO_RAS[frame], surface.triangles)

    def _frame_of(self, points: Array, file: str) -> Frame:
        """The frame of a surface that states none: the one that fits the images.

        Without images it is RAS, as typed positions are.
        """
        if not self.images:
            self._assumed_ras[file] = points
            return "RAS"
        whole = [label_map.grid for label_map in self.images.values()]
        labelled = [part for each in self.images.values() for part in _labelled_parts(each)]
        frame = _frame_that_fits(points, whole) or _frame_that_fits(points, labelled)
        if frame is None:
            raise InputError(
                "it does not say which frame it is in, and the image does not show. Add "
                'frame = "LPS" to its entry, as for 3D Slicer and ITK, or else frame = "RAS".'
            )
        logging.getLogger("sutura").warning(
            "%s does not say its frame. It is read as %s, which alone fits the image.", file, frame
        )
        return frame


def _labelled_parts(label_map: LabelMap) -> list[Image]:
    return [layer.cropped() for layer in label_map.layers if layer.values.any()]


def _frame_that_fits(points: Array, images: list[Image]) -> Frame | None:
    """The frame in which the points come near some of the images, if in the other they do not."""

    def gap(frame: Frame) -> float:
        gaps = (image.distance_to(points * TO_RAS[frame]).min() for image in images)
        return min(gaps, default=np.inf)

    nearer, further = sorted(TO_RAS, key=gap)
    return nearer if gap(nearer) < _NEAR and gap(further) > _FAR else None
