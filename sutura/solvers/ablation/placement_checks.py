"""Whether a plan can be meant: its regions reach the tissue, and its needles lie in the liver."""

import numpy as np

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.geometry.needles.ball import Ball
from sutura.parameters import Values
from sutura.solvers.ablation.anatomy import KINDS, Anatomy
from sutura.solvers.ablation.clearance import NEEDLE_LENGTH
from sutura.solvers.ablation.placement import MOVES, treated_tumours, written_aims

_TUMOUR_CLEARANCE = 15  # mm from the ball's surface, which leaves room for a lesion round them
_PROBES = 60  # Points along a bare part, at which the anatomy is looked up
_OFF_THE_IMAGE = 20  # mm. A mask may be cropped to its segments, but not by more than this.
_SHAFT_PROBES = 10
_MOST_LISTED = 10
_FRAME = "Positions are in mm, with x to the patient's right, y forward and z up (RAS)."


def position_text(point: Array) -> str:
    """For example, "(12.0, -3.5, 40.2)"."""
    return "({:.1f}, {:.1f}, {:.1f})".format(*(np.round(point, 1) + 0))  # Adding 0 mends −0.0.


def check_placement(anatomy: Anatomy, ball: Ball, values: Values) -> None:
    """Raise `InputError` unless the tumours fit in the ball, and each bare part lies in tissue."""
    treated = treated_tumours(anatomy, values) if anatomy.tumours else None
    if treated and ball.clearance(treated.bounds) < _TUMOUR_CLEARANCE:
        centres = ", ".join(map(position_text, anatomy.tumour_centres[:_MOST_LISTED]))
        raise InputError(
            "the tumours do not fit in the tissue. Put the electrodes at one of them, or enlarge "
            f"block_radius. Their centres are at {centres}."
        )
    _check_regions(anatomy, ball, values)

    # A needle that is moved into a vessel or out of the liver is an outcome, which a study needs.
    if values["needles"] > 1 or any(values[name] for name in MOVES):
        return
    for number, electrode in enumerate(ball.electrodes, start=1):
        probes = electrode.behind_tip(np.linspace(0, electrode.active_length, _PROBES))
        to_vessels = anatomy.vessels(probes)
        if to_vessels.min() < electrode.radius:
            place = position_text(probes[to_vessels.argmin()])
            raise InputError(f"the bare part of electrode {number} touches a vessel, at {place}.")
        outside = ~anatomy.in_liver(probes)
        if outside.any():
            raise InputError(
                f"the bare part of electrode {number} lies outside the tissue of the liver, at "
                f"{position_text(probes[outside.argmax()])}. Move or turn it, or shorten "
                f"active_length. {_FRAME}"
            )
        is_off_the_image = anatomy.grid and anatomy.grid.distance_to(probes).min() > _OFF_THE_IMAGE
        if is_off_the_image and not anatomy.tumours:
            raise InputError(f"electrode {number} lies outside the tissue of the image. {_FRAME}")


def _check_regions(anatomy: Anatomy, ball: Ball, values: Values) -> None:
    """Refuse a region far from the rest. In the wrong frame, it would otherwise go missing."""
    along = np.linspace(0, NEEDLE_LENGTH, _SHAFT_PROBES)
    shafts = np.vstack(
        [aim.electrode(values).behind_tip(along) for aim in written_aims(anatomy, values)]
    )
    for kind in KINDS:
        for number, region in enumerate(getattr(anatomy, kind).parts, start=1):
            (from_centre,) = region(ball.centre[None])
            is_in_the_way = kind in ("vessels", "spare") and region(shafts).min() < ball.radius
            if from_centre > ball.radius and not is_in_the_way:
                raise InputError(
                    f"{kind}, entry {number}, does not reach the tissue, a ball of block_radius "
                    f"whose middle is {from_centre:.0f} mm from it. {_FRAME}"
                )
    if not anatomy.liver:
        return
    for number, tumour in enumerate(anatomy.tumours.parts, start=1):
        (to_liver,) = anatomy.liver(tumour.bounds.mean(axis=0, keepdims=True))
        if to_liver > np.linalg.norm(np.ptp(tumour.bounds, axis=0)) / 2:
            raise InputError(f"tumours, entry {number}, does not reach the liver. {_FRAME}")
