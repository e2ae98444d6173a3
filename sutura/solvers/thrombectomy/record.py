"""What is kept of a run as it goes, and the outputs that are made of that."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sutura.arrays import Array
from sutura.geometry.vessels.cylinder import Cylinder
from sutura.outputs import History
from sutura.parameters import Values
from sutura.solvers.thrombectomy import setup
from sutura.solvers.thrombectomy.algebra import Z
from sutura.solvers.thrombectomy.bodies import bodies_of
from sutura.solvers.thrombectomy.fate import fate_of
from sutura.solvers.thrombectomy.material import KPA_PER_MPA
from sutura.solvers.thrombectomy.measures import ClotMeasures
from sutura.solvers.thrombectomy.relaxation import Body, drift_of
from sutura.solvers.thrombectomy.schedule import DEPLOYED, PHASES, PULLED, Schedule
from sutura.solvers.thrombectomy.state import RetrievalState

_OUTPUTS_PER_FRAME = 3  # The history keeps every third output, and each of `PHASES` is one of them.
_LEAST_ENERGY = 1e-12  # N mm, so that a clot that nothing touches has a kinetic ratio too
_DURING_THE_PULL = slice(DEPLOYED + 1, None)


@dataclass(frozen=True)
class ClotFrame:
    """One frame of the history.

    Attributes:
        points: The clot's nodes, in the vessel's tube coordinates.
        strain: At each of them.
        rings: The x, y and radius of each of the stent's rings.
    """

    points: Array
    strain: Array
    rings: Array


class Record:
    """A few numbers at each output, and now and then a frame."""

    def __init__(self, values: Values, mesh: Cylinder) -> None:
        self._values = values
        self._mesh = mesh
        self._rows: list[dict[str, float]] = []
        self._frames: dict[int, ClotFrame] = {}

    def add(self, state: RetrievalState, measures: ClotMeasures, output: int, step: int) -> None:
        clot = state.clot
        pulled = state.schedule.pulled[step]
        self._rows.append(
            {
                "high_strain": measures.high_strain,
                "strain": measures.worst_cells_strain,
                "hotspot": measures.hotspot_strain,
                "crushed_volume": measures.crushed_volume,
                "strain_energy": measures.strain_energy,
                "kinetic_energy": _kinetic_energy(clot),
                "slip": state.volume_shares @ clot.position[Z] - state.resting_centre,
                "blood_force": state.blood_forces.sum(),
                "wall_pressure": self._wall_pressure(state, pulled),
            }
        )
        if output % _OUTPUTS_PER_FRAME == 0:
            self._frames[output] = ClotFrame(
                points=clot.position.T - [0, 0, pulled],
                strain=measures.nodal_strain,
                rings=state.rings.position.T.copy(),
            )

    def _wall_pressure(self, state: RetrievalState, pulled: float) -> float:
        """The highest on the band of wall round any ring, from the ring and through the clot."""
        z = state.stent.z
        pitch = z[1] - z[0]
        contact = state.wall_contact
        nearness = 1 - np.abs(state.clot.position[Z, contact.nodes] - z[:, None]) / pitch
        forces = state.tension.pressing + nearness.clip(0) @ contact.normal_forces
        radii = self._values["course"].centreline.radius_at(z - pulled)
        return (forces / (2 * np.pi * radii * pitch)).max()

    def outputs(self, state: RetrievalState, touching: bool) -> dict[str, Any]:
        """The run's outputs. `touching` says whether the clot touches the stent at the end."""
        curves = {name: np.array([row[name] for row in self._rows]) for name in self._rows[0]}
        fate = fate_of(self._values, curves["slip"], touching, bool(state.anchors.strengths.any()))
        log = state.log
        pull_force = _between_outputs(log.pull_force)
        hand_force = _between_outputs(log.tension).clip(0) * capstan_factors(self._values)
        grip = _between_outputs(log.grip)
        load = _between_outputs(log.resistance) + curves["blood_force"]
        strain_energy = curves["strain_energy"].max()
        return {
            "retrieved": fate.retrieved,
            "grip_margin": (grip - load)[_DURING_THE_PULL].min(),
            "hand_force": hand_force.max(),
            "high_strain": curves["high_strain"].max(),
            "strain_energy": strain_energy,
            "wall_pressure": KPA_PER_MPA * curves["wall_pressure"][DEPLOYED:].max(),
            "high_strain_curve": curves["high_strain"],
            "hand_force_curve": hand_force,
            "grip_curve": grip,
            "load_curve": load,
            "pulled_by": self._values["pull_distance"],
            "squeezed_out": fate.squeezed_out,
            "slip": curves["slip"][-1],
            "peak_strain": curves["strain"].max(),
            "mean_strain": curves["strain"].mean(),
            "peak_hotspot": curves["hotspot"].max(),
            "peak_force": pull_force[_DURING_THE_PULL].max(),
            "strain_curve": curves["strain"],
            "hotspot_curve": curves["hotspot"],
            "pull_force": pull_force,
            "crushed_volume": curves["crushed_volume"].max(),
            "kinetic_ratio": curves["kinetic_energy"].max() / max(strain_energy, _LEAST_ENERGY),
            "capped_share": np.mean(log.slowed_nodes > 0),
            **self._phases(),
        }

    def _phases(self) -> dict[str, Array]:
        """The outputs that show the clot and the stent at the end of each phase."""
        outputs = {}
        for phase, output in PHASES.items():
            frame = self._frames[output]
            outputs[f"{phase}_strain"] = frame.strain
            outputs[f"{phase}_displacement"] = frame.points - self._mesh.points
        outputs["rings"] = np.array([self._frames[output].rings for output in PHASES.values()])
        return outputs

    def history(self) -> History:
        times = np.array(list(self._frames))
        frames = self._frames.values()
        bodies = bodies_of(
            self._values,
            times,
            clot_points=np.array([frame.points for frame in frames]),
            strain=np.array([frame.strain for frame in frames]),
            rings=np.array([frame.rings for frame in frames]),
        )
        return History(times, bodies=bodies)


def capstan_factors(values: Values) -> Array:
    """At each output, the force at the hand over that at the stent: exp(μθ), as for a rope.

    The wire turns through θ, on the wall as far as the guide catheter's tip, and then inside that.
    """
    course = values["course"]
    stent_end = setup.lattice_of(values).start - Schedule.of(values, np.arange(PULLED + 1)).pulled
    guide_distance = values["guide_distance"] or values["pull_distance"]
    in_guide = course.turning_to(np.minimum(stent_end, -guide_distance))
    on_wall = course.turning_to(stent_end) - in_guide
    return np.exp(values["wire_friction"] * on_wall + values["guide_friction"] * in_guide)


def _between_outputs(by_step: Array) -> Array:
    """At each output, a force's mean since the one before. Forces rattle from step to step."""
    return np.append(0, by_step[1:].reshape(PULLED, -1).mean(axis=1))


def _kinetic_energy(clot: Body) -> float:
    """The clot's kinetic energy, but for its drift along the vessel, which strains nothing."""
    relative_velocity = clot.velocity - [[0], [0], [drift_of(clot)]]
    return clot.mass @ (relative_velocity**2).sum(axis=0) / 2
