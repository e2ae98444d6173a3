"""One thrombectomy, from crossing the clot to the end of the pull.

`schedule` prescribes how the catheter and the stent move. The compiled loop of `stepping` keeps the
clot and the stent near equilibrium as they do. It comes back to Python for two reasons: to have the
pairs that may touch listed afresh, and at each output, where the clot is checked and measured.
"""

import numpy as np

from sutura.errors import RunFailed
from sutura.outputs import Solution
from sutura.parameters import Values
from sutura.solvers.thrombectomy import setup
from sutura.solvers.thrombectomy.algebra import Z
from sutura.solvers.thrombectomy.anchors import Anchors
from sutura.solvers.thrombectomy.bending import put_in_space
from sutura.solvers.thrombectomy.blood import Blood
from sutura.solvers.thrombectomy.domains import ThrombectomyDomain
from sutura.solvers.thrombectomy.material import material_of
from sutura.solvers.thrombectomy.measures import ClotMeter
from sutura.solvers.thrombectomy.neighbours import NeighbourSearch
from sutura.solvers.thrombectomy.record import Record
from sutura.solvers.thrombectomy.schedule import DEPLOYED, PULLED, UNSHEATHED, steps_per_output
from sutura.solvers.thrombectomy.state import RetrievalState
from sutura.solvers.thrombectomy.stepping import advance
from sutura.solvers.thrombectomy.struts import count_crossings, pressing_force

_PIERCING_DEPTH = 0.1  # mm into the wall, beyond which the clot has pierced it
_LEFT_BEHIND = 1.0  # mm between the stent and a clot that it has lost
_BLOOD_LAG = 0.5  # The share of the blood's load that is carried over from the output before


class Operation:
    """One run of the thrombectomy, from values that `Thrombectomy.with_paths` has completed."""

    def __init__(self, values: Values) -> None:
        self._values = values
        self._mesh = mesh = setup.clot_of(values)
        self._state = RetrievalState.at_start(values, mesh)
        self._meter = ClotMeter(mesh, *material_of(values))
        self._blood = Blood(values, mesh, values["course"].centreline)
        self._search = NeighbourSearch(mesh, self._state.clot, self._state.wires)
        self._pairs = self._search.list_pairs()
        self._step = 0

    def perform(self) -> Solution:
        """Run it to the end of the pull. Raises `RunFailed` if the clot is inverted or pierced."""
        record = Record(self._values, self._mesh)
        for output in range(PULLED + 1):
            self._advance_to(output)
            if self._state.has_clot:
                self._require_intact(output)
                self._measure()
            record.add(self._state, self._measures, output, self._step)

            if output == UNSHEATHED:
                self._anchor()
            if output == DEPLOYED:
                self._state.tension.lower_least_radii(self._state.rings)
            if output >= UNSHEATHED and self._state.has_clot:
                self._update_blood(output)
                self._let_a_lost_clot_go()

        touching = bool((self._search.list_pairs().gaps < 0).any())
        domain = ThrombectomyDomain(
            points=self._mesh.points,
            cells=self._mesh.cells.astype(np.int32),
            step=np.arange(PULLED + 1),
        )
        outputs = record.outputs(self._state, touching)
        return Solution(outputs, domain.arrays(), history=record.history())

    @property
    def _pulled(self) -> float:
        return self._state.schedule.pulled[self._step]

    def _advance_to(self, output: int) -> None:
        state = self._state
        pulled_before = self._pulled
        stop = output * steps_per_output(self._values)
        self._step = advance(state, self._pairs, self._step, stop)
        while self._step < stop:
            self._pairs = self._search.list_pairs(previous=self._pairs)
            self._step = advance(state, self._pairs, self._step, stop)
        if not state.has_clot:  # It stays where it is in the vessel.
            state.clot.position[Z] += self._pulled - pulled_before

    def _require_intact(self, output: int) -> None:
        """Fail if the state no longer means anything physically."""
        clot_at = self._state.clot.position
        wires = self._state.wires
        if not np.isfinite(clot_at).all():
            raise RunFailed(f"a cell of the clot turned inside out, by step {output}.")
        if count_crossings(clot_at, self._mesh.faces, wires.joints.position, wires.ends):
            raise RunFailed(
                f"a strut or the catheter pierced the clot's surface, by step {output}."
            )
        if self._state.log.wall_depth[: self._step + 1].max() > _PIERCING_DEPTH:
            raise RunFailed(f"the clot pierced the vessel's wall, by step {output}.")

    def _measure(self) -> None:
        state = self._state
        put_in_space(state.clot.position, state.in_space.position, state.vessel, self._pulled)
        self._measures = self._meter.measure(state.in_space.position)

    def _anchor(self) -> None:
        """Bond the struts to the clot, as strongly as they now press on it."""
        state = self._state
        pressing = pressing_force(state.wires, self._search.list_pairs())
        strength = self._values["anchor_strength"] * pressing
        anchors = Anchors.where_touching(state.clot, self._mesh.faces, state.wires, strength)
        self._state = state._replace(anchors=anchors)

    def _update_blood(self, output: int) -> None:
        """The blood's load comes on as the holding spring is released."""
        state = self._state
        share = np.interp(output + 1, [UNSHEATHED, DEPLOYED], [0, 1])
        z = state.clot.position[Z] - self._pulled
        forces = share * self._blood.forces(z, self._measures.nodal_volumes)
        state.blood_forces[:] = forces + _BLOOD_LAG * (state.blood_forces - forces)

    def _let_a_lost_clot_go(self) -> None:
        """Stop solving for a clot that the stent has left behind. It is not followed further."""
        state = self._state
        if state.clot.position[Z].min() > state.stent.z[-1] + _LEFT_BEHIND:
            state.blood_forces[:] = 0
            state.wall_contact.normal_forces[:] = 0
            self._state = state._replace(has_clot=False)
