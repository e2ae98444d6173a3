"""The energy that a closure minimises, with its gradient and Hessian.

The skin is an incompressible sheet in plane stress, meshed with quadratic triangles. Its
displacement u and its area dA are those of the skin at rest, where it may already be stretched by
F₀. Per unit of thickness, its total potential energy is

    Π = ∫ Ψ(F) dA                         strain energy, with F = (I + ∇u) F₀: see `sheets`
      + ∫ k/2 |u|² dA                     springs that tether it to the tissue below
      − (f_rim + (1 − t) f_cuts) · u      the resting tension, as dead loads
      + Π_stitches(u, t)                  only for interrupted stitches

The closure t says how far the sutures are drawn, from 0 (slack) to 1 (shut). It is no unknown: it
is set from outside, like the load factor of any other nonlinear problem.

**A continuous seam** adds no energy. It is a constraint, which is built into the unknowns:

    u = P q + t · shift

P gives the nodes that are sewn together one shared displacement from q, and gives held nodes none.
`shift` takes each sewn node to the centroid of those that it is sewn to. So the gap between two
sewn nodes is (1 − t) times what it was, whatever q is, and q is free to carry the seam to wherever
the energy is least. The forces in the sutures are the reactions to that constraint.

**Interrupted stitches** tie no nodes, so there `shift` is zero. Each prescribes the same shrinking
gap between its own pair of nodes, by a penalty.

**Resting tension.** Before any cut, stretched skin is at rest because more skin pulls on it at its
rim, and across each line that is to be cut. Those pulls are f_rim and f_cuts. They are dead loads:
computed once, at u = 0, they do not follow the skin as it moves. The skin beyond the rim goes on
pulling, which matters where the rim is free, and a free margin keeps its pull likewise. The pull
across the cuts is released as t grows, so that u = 0 is an equilibrium at t = 0, and the cuts are
free at t = 1 but for their sutures. On a scan, or where the tension lines bend, the resting stress
is not in balance by itself. What the tissue below bears of it is a dead load too, and stays.

**On a scan**, each node has a third unknown, its lift from the bed: see `curved_sheet`.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from sutura.arrays import Array
from sutura.geometry.skin.sutures import HELD, Ties
from sutura.solvers.fem.linear import ReducedSystem
from sutura.solvers.fem.repeated import RepeatedSystem
from sutura.solvers.fem.tied import TiedSystem
from sutura.solvers.flap.curved_sheet import CurvedSheet
from sutura.solvers.flap.form_sheet import FormSheet
from sutura.solvers.flap.sheets import FlatSheet
from sutura.solvers.flap.stitches import Stitches
from sutura.solvers.materials import NO_CAP

_DIAGONAL_SHIFTS = (0, 1e-4, 1e-3, 1e-2, 1e-1, 1, 10)  # Relative, and tried in turn


Sheet = FlatSheet | FormSheet | CurvedSheet


class _State(NamedTuple):
    """The one that the sheet was last put in."""

    q: Array
    closure: float
    moves: Array


class Membrane:
    """The energy Π(q) of a sutured sheet, as a `Potential` for Newton's method.

    It is compiled once. The material, resting stretch and tethering can change between solves.

    Args:
        lifts: On a scan, the group of each node's lift, or `HELD`.

    Attributes:
        closure: t, from 0 to 1.
        resting_area: det F₀.
        system: Holds P, and the Hessian PᵀKP, where K is the stiffness matrix of all the nodes.
    """

    def __init__(
        self, sheet: Sheet, ties: Ties, stitches: Stitches | None = None, lifts: Array | None = None
    ) -> None:
        self.sheet = sheet
        self.stitches = stitches
        self.wrinkles = sheet.wrinkles
        self.closure = 0.0
        self.resting_area = 1.0
        self._components = 2 if lifts is None else 3
        self._shift = self._padded(ties.shift)
        self._kept_load = np.zeros(sheet.space.size)
        self._cut_load = np.zeros(sheet.space.size)
        self._exponent_cap = NO_CAP
        self._state: _State | None = None

        springs = None
        if stitches:
            nodes, components = np.divmod(stitches.dofs, 2)
            springs = self._components * nodes + components
        unknowns = _unknowns_of(ties, lifts)
        system = RepeatedSystem if sheet.space.comm.size == 1 else ReducedSystem
        self.system: TiedSystem = system(sheet.space, sheet.stiffness_form, unknowns, springs)

    # Setting up a run

    def set_resting_stretch(self, stretch: Array, on_cuts: Array) -> None:
        """Set F₀, and all that follows from it. The material must be set first.

        Args:
            on_cuts: The nodes whose resting load is released.
        """
        self.sheet.set_resting_stretch(stretch)
        self.resting_area = float(np.linalg.det(stretch))
        with self._at_rest():
            resting_forces = self.skin_forces()
            self._kept_load = resting_forces.copy()
            self._kept_load.reshape(-1, self._components)[on_cuts] = 0
            self._cut_load = resting_forces - self._kept_load
            self._scale_penalties()

    def _scale_penalties(self) -> None:
        """Stitches and contact must be stiff in proportion to the skin at a typical node."""
        if not (self.stitches or isinstance(self.sheet, CurvedSheet)):
            return
        self.sheet.assemble(self.system, None)
        stiffness = self.system.typical_stiffness()
        if self.stitches:
            self.stitches.skin_stiffness = stiffness
        if isinstance(self.sheet, CurvedSheet):
            self.sheet.bed.set_springs(stiffness, self._kept_load[2::3])

    def let_lift(self, may_lift: bool) -> None:
        if isinstance(self.sheet, CurvedSheet):
            self.sheet.bed.lets_go = may_lift

    def release_cuts(self) -> None:
        """Drop f_cuts for good, so that t can start from 0 again in a wound that already gapes."""
        self._cut_load[:] = 0

    # The state of the sheet

    def deform(self, q: Array) -> Array:
        """Put the sheet in the state u = P q + t · shift. Returns each node's u in the plane."""
        return self.moves(q)[:, :2]

    def moves(self, q: Array) -> Array:
        """The same, with any lift as a third column."""
        # Newton's method asks for the energy, the gradient and the Hessian of each state in turn.
        state = self._state
        if state is None or state.closure != self.closure or not np.array_equal(state.q, q):
            displacement = self.system.expand(q) + self.closure * self._shift
            self.sheet.deform(displacement)
            state = _State(q.copy(), self.closure, displacement.reshape(-1, self._components))
            self._state = state
        return state.moves

    def stored_energy(self) -> float:
        """The energy in the skin and its tethers, as last deformed. Infinite if a cell inverts."""
        return self.sheet.energy()

    def skin_forces(self) -> Array:
        """The nodal forces that hold the sheet as last deformed: ∂/∂u of its stored energy."""
        return self.sheet.forces()

    # What Newton's method asks for

    def energy(self, q: Array) -> float:
        """Π."""
        moves = self.moves(q)
        energy = self.stored_energy() - float(self._dead_load() @ moves.ravel())
        if self.stitches:
            energy += self.stitches.energy(moves[:, :2], self.closure)
        return energy

    def gradient(self, q: Array) -> Array:
        """∂Π/∂q: the forces out of balance, summed over the nodes that are sewn together."""
        u = self.deform(q)
        forces = self.skin_forces() - self._dead_load()
        if self.stitches:
            forces += self._padded(self.stitches.gradient(u, self.closure))
        return self.system.reduce(forces)

    def factorise_hessian(self, q: Array) -> float:
        """Factorise ∂²Π/∂q², and return the shift of its diagonal that this needed.

        Compressed skin can make the Hessian indefinite. A shift makes it positive definite, so
        that a step still goes downhill. It is 0 in a stable state, and infinite if none is enough.
        """
        u = self.deform(q)
        in_stitches = self.stitches.hessian(u, self.closure) if self.stitches else None
        self.sheet.assemble(self.system, in_stitches)
        for shift in _DIAGONAL_SHIFTS:
            if self.system.factorise(shift):
                return shift
        return math.inf

    def solve(self, b: Array) -> Array:
        """Apply the inverse of the Hessian last factorised."""
        return self.system.solve(b)

    # What continuation asks for

    def path_tangent(self, q: Array) -> Array:
        """dq/dt along the path of equilibria through q, with the Hessian last factorised.

        The gradient stays zero along the path, so Hessian · dq/dt = −∂(gradient)/∂t.
        """
        # At a fixed q, a larger t moves the sewn nodes (K · shift) and lets go of more of f_cuts.
        force_rate = self.system.multiply(self._shift) + self._cut_load
        if self.stitches:
            force_rate += self._padded(self.stitches.tightening_rate(self.deform(q), self.closure))
        return -self.solve(self.system.reduce(force_rate))

    def cap_exponents(self, cap: float) -> None:
        """Soften the material: where an exponent in Ψ passes the cap, go on as a straight line."""
        self._exponent_cap = cap
        self.sheet.cap_exponents(cap)

    def cap_is_active(self, q: Array) -> bool:
        """Whether any exponent passes the cap in this state, so that Π is not the true energy."""
        capped_energy = self.energy(q)
        with self._uncapped():
            return self.energy(q) != capped_energy

    def _dead_load(self) -> Array:
        if self.closure == 1:
            return self._kept_load
        return self._kept_load + (1 - self.closure) * self._cut_load

    def _padded(self, in_plane: Array) -> Array:
        """As a nodal vector, with 0 for any lift."""
        padded = np.zeros((in_plane.size // 2, self._components))
        padded[:, :2] = in_plane.reshape(-1, 2)
        return padded.ravel()

    @contextmanager
    def _uncapped(self) -> Iterator[None]:
        cap = self._exponent_cap
        self.cap_exponents(NO_CAP)
        try:
            yield
        finally:
            self.cap_exponents(cap)

    @contextmanager
    def _at_rest(self) -> Iterator[None]:
        """The true material, at u = 0."""
        self.sheet.deform(np.zeros(self.sheet.space.size))
        self._state = None
        with self._uncapped():
            yield


def _unknowns_of(ties: Ties, lifts: Array | None) -> Array:
    """P as a list: for each component of each node, its index in q, or −1 if it is held."""
    group = ties.group[:, None]
    in_plane = np.where(group == HELD, -1, 2 * group + [0, 1])
    if lifts is None:
        return in_plane.ravel()
    of_lifts = np.where(lifts == HELD, -1, in_plane.max() + 1 + lifts)
    return np.column_stack([in_plane, of_lifts]).ravel()
