"""One meshed pattern, closed for one skin after another.

The closed skin is the displacement of least potential energy in which the sutures hold. `membrane`
defines that energy, and `closure` finds its minimum. A run takes these steps:

1. Give the membrane this run's material, tethering and resting tension. Nothing is meshed or
   compiled again.
2. Guess the closed state from earlier runs on this mesh, and solve from there: a warm start.
3. If there was no earlier run, or that solve fails, start from rest and draw the sutures gradually.
4. Measure strains and forces, and keep the state for later guesses.

Stitches that go in one at a time take the place of steps 2 and 3: each is drawn tight gradually,
from the state that the last one left.

A state q holds the displacements that are left free once the rim is held and the seams are tied.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
from mpi4py import MPI

from sutura.arrays import Array
from sutura.errors import InputError, RunFailed
from sutura.geometry.scans.chart import Ground
from sutura.geometry.skin.mesh import Skin
from sutura.geometry.skin.sutures import HELD, Ties, placing_order, tie
from sutura.meshes import linked_groups
from sutura.outputs import History, Solution
from sutura.parameters import Values
from sutura.solvers.fem.space import Space
from sutura.solvers.flap import surroundings
from sutura.solvers.flap.closure import FIRST_STEP, close_from_guesses, close_gradually
from sutura.solvers.flap.curved_sheet import CurvedSheet
from sutura.solvers.flap.domain import FlapDomain
from sutura.solvers.flap.form_sheet import FormSheet
from sutura.solvers.flap.layout import stitching_of
from sutura.solvers.flap.measures import Measures
from sutura.solvers.flap.membrane import Membrane, Sheet
from sutura.solvers.flap.point_law import is_built_in
from sutura.solvers.flap.resting import resting_stretch
from sutura.solvers.flap.sheets import FlatSheet
from sutura.solvers.flap.site import Site
from sutura.solvers.flap.starts import WarmStarts
from sutura.solvers.flap.stitches import Stitches
from sutura.solvers.materials import NO_CAP
from sutura.surrogates.features import Features

_FIRST_STEP_OF_LATER_STITCH = 0.5  # Of the closure. The first stitch has done the hardest part.
_AS_HIGH = 0.999  # Of stitches that bear as much, such as mirror images, the first is the key.
_MOST_KEY_STITCHES = 4  # Whose warm starts are kept


@dataclass(frozen=True)
class _ClosedRun:
    values: Values
    q: Array


class FlapSolver:
    """Closes one meshed wound. Call it with the values of the parameters, for a `Solution`.

    Args:
        material: A dataclass with a method `energy(F)`.
        features: Turns a run's values into coordinates in which similar runs lie close together.
        values: Those of any run on this mesh, for the kind of suturing and the free rim.
    """

    def __init__(
        self, skin: Skin, material: Any, features: Features, values: Values, comm: MPI.Comm
    ) -> None:
        self.skin = skin
        self._site: Site | None = values.get("site")
        space = Space(skin, comm, components=3 if self._site else 2)
        stitching = stitching_of(values)
        self.stitches = Stitches(skin, stitching) if stitching and skin.seams else None
        sheet = _sheet_of(space, skin, material, values)
        lifts = self._lifts_of(values) if self._site else None
        self.membrane = Membrane(sheet, _ties_of(skin, values), self.stitches, lifts)
        self._material = material
        self._on_cuts = np.setdiff1d(np.concatenate([skin.rim, *skin.lips]), skin.rim)

        self._domain = FlapDomain.of_skin(skin, values["pattern"], stitching, self._site)
        stitch_places = skin.points[self._domain.stitches[:, 0]]
        self._measure = Measures(self.membrane, skin, values["suturing"] != "none", stitch_places)
        if comm.size > 1:
            self._domain = replace(self._domain, partition=space.partition())

        self._features = features
        size = self.membrane.system.size
        self._warm_starts = WarmStarts(size)
        # The key stitch is seldom more than one of a few, and each has starts of its own.
        self._starts_with_key_stitch = lru_cache(maxsize=_MOST_KEY_STITCHES)(
            lambda _key: WarmStarts(size)
        )
        self._latest: _ClosedRun | None = None

    def __call__(self, values: Values) -> Solution:
        order = values["stitch_order"] if self.stitches else "together"
        if self.stitches and order not in ("together", "key"):
            return self._close_stitch_by_stitch(self.stitches, values)
        q = self._close_together(values)
        outputs = self._measure(q, values)
        details = self._details(q, values)
        if self.stitches and order == "key":
            solution = self._with_key_stitch_first(self.stitches, outputs, values)
            return replace(solution, details=details)
        return Solution(outputs, self._domain.arrays(), details=details)

    def derivatives(self, values: Values, steps: Mapping[str, float]) -> dict[str, Array]:
        """The derivatives of each output, with a row for each parameter in `steps`.

        A tiny step in a parameter puts the closed state slightly out of balance. One Newton
        correction restores the balance to first order, and one factorisation serves for all.
        """
        if self.stitches and values["stitch_order"] != "together":
            raise InputError('derivatives need stitch_order = "together".')
        if self._latest and self._latest.values == values:
            q = self._latest.q
        else:
            q = self._close_together(values)

        membrane = self.membrane
        if not membrane.cap_is_active(q):
            # It would still soften a family of fibres that has no stiffness until it is nudged.
            membrane.cap_exponents(NO_CAP)
        membrane.factorise_hessian(q)
        membrane.system.make_exact()
        residual = membrane.gradient(q)  # Nearly zero, but not beside the effect of so small a step
        outputs = self._measure(q, values)
        quotients: dict[str, list[Any]] = {output: [] for output in outputs}
        for name, step in steps.items():
            nudged_values = values | {name: values[name] + step}
            self._set_skin(nudged_values)
            nudged_q = q - membrane.solve(membrane.gradient(q) - residual)
            nudged_outputs = self._measure(nudged_q, nudged_values)
            for output, value in outputs.items():
                quotients[output].append((nudged_outputs[output] - value) / step)
        self._set_skin(values)
        return {output: np.array(rows) for output, rows in quotients.items()}

    def _close_together(self, values: Values) -> Array:
        """Draw all the sutures at once, and return the closed state."""
        self._latest = None
        self._set_skin(values)
        if self.stitches:
            self.stitches.place_all()

        q = self._close(self._warm_starts, values)
        self._latest = _ClosedRun(dict(values), q)
        return q

    def _close(self, warm_starts: WarmStarts, values: Values) -> Array:
        """From earlier runs with the same sutures in place, or failing that from rest."""
        feature_rows, _scale = self._features(values)
        features = feature_rows[0]
        q = close_from_guesses(self.membrane, warm_starts.guesses(features))
        if q is None:
            q = close_gradually(self.membrane, self._rest())
        warm_starts.add(features, q)
        return q

    def _with_key_stitch_first(
        self, stitches: Stitches, closed: dict[str, Any], values: Values
    ) -> Solution:
        """The key stitch is the one that bears most in the end. At first it holds the wound alone.

        The skin is elastic, so the order of the other stitches makes no difference to the end.
        """
        forces = closed["stitch_force"]
        key = int(np.argmax(forces > _AS_HIGH * forces.max()))
        stitches.remove_all()
        stitches.place([key], np.zeros_like(self.skin.points))
        first = self._measure(self._close(self._starts_with_key_stitch(key), values), values)
        others = [stitch for stitch in range(len(forces)) if stitch != key]
        return self._solution_of_stages([first, closed], [key, *others], np.array([1, len(forces)]))

    def _close_stitch_by_stitch(self, stitches: Stitches, values: Values) -> Solution:
        """Each stitch in turn goes in slack, and has its own closure from 0 to 1."""
        self._latest = None
        self._set_skin(values)
        stitches.remove_all()
        order = placing_order(values["stitch_order"], stitches.counts)

        q = self._rest()
        stages: list[dict[str, Any]] = []
        for stitch in order:
            stitches.place([stitch], self.membrane.deform(q))
            first_step = _FIRST_STEP_OF_LATER_STITCH if stages else FIRST_STEP
            try:
                q = close_gradually(self.membrane, q, first_step)
            except RunFailed as failure:
                raise RunFailed(f"at stitch {stitch + 1}, {failure}") from None
            # The first closure lets go of the resting tension across the cuts, and it stays gone.
            self.membrane.release_cuts()
            stages.append(self._measure(q, values))
        solution = self._solution_of_stages(stages, order, np.arange(1, len(order) + 1))
        return replace(solution, details=self._details(q, values))

    def _solution_of_stages(
        self, stages: list[dict[str, Any]], order: list[int], placed: Array
    ) -> Solution:
        """The outputs after the last stitch, with the forces and fields on the way."""

        def course_of(output: str) -> Array:
            return np.array([stage[output] for stage in stages])

        forces = course_of("max_stitch_force")
        outputs = stages[-1] | {"closing_force": forces, "max_closing_force": forces.max()}
        worst = stages[course_of("tear_load").argmax()]
        outputs |= {name: worst[name] for name in ("tear", "tear_load", "tear_at")}
        domain = replace(self._domain, placed=placed, stitch_order=np.array(order))
        fields = {name: course_of(name) for name in ("displacement", "strain")}
        return Solution(outputs, domain.arrays(), history=History(placed, fields))

    def _details(self, q: Array, values: Values) -> dict[str, Array]:
        """For the state last measured: the directions, and each stitch's pull on its two lips."""
        details = self._measure.directions()
        if self._site:
            details |= _places_in_space(self.skin, self._site, self.membrane.moves(q))
        if self.stitches:
            pulls = values["thickness"] * self._measure.stitch_pulls(self.membrane.deform(q))
            details["stitch_pull"] = np.zeros_like(self.skin.points)
            left, right = self._domain.stitches.T
            details["stitch_pull"][left] = pulls
            details["stitch_pull"][right] = -pulls
        return details

    def _set_skin(self, values: Values) -> None:
        """Give the membrane all that may change from one run to the next."""
        sheet = self.membrane.sheet
        sheet.set_material(values)
        is_tethered = values["tethering"] or values["pedicle"]
        sheet.set_tethering(self._bed.stiffness(values) if is_tethered else 0)
        self.membrane.set_resting_stretch(resting_stretch(self._material, values), self._on_cuts)

    def _lifts_of(self, values: Values) -> Array:
        """Only undermined skin can lift, and no margin. The two lips of a seam lift together."""
        assert self._site
        skin = self.skin
        is_sound = self._site.chart.ground_at(skin.points) == Ground.SOUND
        is_loose = self._bed.is_loose(values) & is_sound[skin.cells].all(axis=1)
        held = np.concatenate([skin.cells[~is_loose].ravel(), skin.rim, *skin.margins])
        pairs = skin.pairs if values["suturing"] != "none" else skin.pairs[:0]
        group = linked_groups(pairs, len(skin.points))
        is_free = ~np.isin(group, group[held])
        lifts = np.full(len(group), HELD)
        _, lifts[is_free] = np.unique(group[is_free], return_inverse=True)
        return lifts

    @cached_property
    def _bed(self) -> surroundings.Bed:
        return surroundings.Bed(self.skin)

    def _rest(self) -> Array:
        """The state in which nothing has moved."""
        return np.zeros(self.membrane.system.size)


def _sheet_of(space: Space, skin: Skin, material: Any, values: Values) -> Sheet:
    if site := values.get("site"):
        return CurvedSheet(space, skin, site, material)
    wrinkles = values["compression"] == "wrinkles"
    if wrinkles or is_built_in(material):
        return FlatSheet(space, material, wrinkles)
    return FormSheet(space, material)


def _places_in_space(skin: Skin, site: Site, moves: Array) -> dict[str, Array]:
    """Of each node, open and closed. Zero where it is not on the scan."""
    chart = site.chart
    on_scan = chart.ground_at(skin.points) == Ground.SOUND
    points, moves = skin.points[on_scan], moves[on_scan]
    slid = points + moves[:, :2]
    before = np.zeros((len(on_scan), 3))
    after = np.zeros((len(on_scan), 3))
    before[on_scan] = chart.places(points)
    after[on_scan] = chart.places(slid) + moves[:, 2:] * chart.normals(slid)
    return {"on_scan": on_scan.astype(float), "open_place": before, "closed_place": after}


def _ties_of(skin: Skin, values: Values) -> Ties:
    """The rim is held, and only continuous seams tie the nodes that face each other.

    With no suturing at all, the closure does nothing but release the tension across the cuts.
    """
    no_pairs = skin.pairs[:0]
    tied_pairs = skin.pairs if values["suturing"] == "continuous" else no_pairs
    return tie(skin.points, tied_pairs, surroundings.held_nodes(skin, values["free_rim"]))
