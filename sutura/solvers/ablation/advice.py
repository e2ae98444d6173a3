"""An optimum of `ablation3d`, in the words of the procedure."""

from collections.abc import Collection

from sutura.parameters import Values
from sutura.solvers.ablation.anatomy import Anatomy
from sutura.solvers.ablation.clearance import clearance_of
from sutura.solvers.ablation.placement import placed_aims
from sutura.solvers.ablation.placement_checks import position_text

_SHIFTS = ("shift_x", "shift_y", "shift_z")
_TURNS = ("entry_x", "entry_y", "entry_z", "tilt_x", "tilt_y", "tilt_z")
_CLUSTER = ("needles", "needle_spacing")
_LONGEST_IN_SECONDS = 120


def advice_on(values: Values, chosen: Collection[str], anatomy: Anatomy) -> str | None:
    """Sentences that say how to carry out a plan.

    It is None if anything was chosen besides the needles' number and places, and the duration.
    """
    if not set(chosen) <= {*_SHIFTS, *_TURNS, *_CLUSTER, "duration"}:
        return None
    steps = []
    if set(chosen) & set(_CLUSTER):
        if values["needles"] == 1:
            steps.append("use one needle")
        else:
            spacing = values["needle_spacing"]
            steps.append(f"use {values['needles']} needles, {spacing:.1f} mm apart")
    # Adding 0 turns −0.0 into 0.0.
    shifts = {name[-1]: round(values[name], 1) + 0 for name in _SHIFTS if name in chosen}
    moves = [f"{shift:+.1f} mm along {axis}" for axis, shift in shifts.items()]
    if moves:
        steps.append(f"aim {' and '.join(moves)} from the planned place")
    aims = placed_aims(anatomy, values)
    heating = f"heat for {_time_text(values['duration'])}"
    if len(aims) > 1:
        heating += ", one needle at a time" if values["firing"] == "in_turn" else ", all together"
    sentence = f"{', '.join(steps)}, and {heating}" if steps else heating
    sentences = [f"{sentence[0].upper()}{sentence[1:]}."]

    electrodes = [aim.electrode(values) for aim in aims]
    if steps or set(chosen) & set(_TURNS):
        lines = [
            f"through {position_text(aim.entry)} to a tip at {position_text(electrode.tip)}"
            for aim, electrode in zip(aims, electrodes, strict=True)
        ]
        sentences.append(f"Go {'; and '.join(lines)}, in RAS and mm.")
    clearance = clearance_of(electrodes, anatomy)
    if clearance and clearance.gap < 0:
        place = position_text(clearance.place)
        sentences.append(f"But this way in punctures a structure at {place}: find another first.")
    return " ".join(sentences)


def _time_text(seconds: float) -> str:
    return f"{seconds:.0f} s" if seconds < _LONGEST_IN_SECONDS else f"{seconds / 60:.1f} minutes"
