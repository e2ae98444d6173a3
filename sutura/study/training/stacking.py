"""One output of many runs, as one array with a row for each."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.outputs import Domain, Output
from sutura.study.runs.ledger import Ledger, Run
from sutura.surrogates.morphing import POINTS, Morph, same_family

_SAME_END = 1e-6  # As a share of a curve's span, how far its ends may differ from run to run


class Incomparable(InputError):
    """An output does not mean the same thing in every run."""


def stack(
    ledger: Ledger,
    runs: Sequence[Run],
    output: Output,
    domain: Domain | None = None,
    any_mesh: bool = False,
) -> Array:
    """Curves and fields are put on one domain, which by default is the first run's.

    Args:
        any_mesh: Take a field from another mesh of the same body too, roughly.
    """
    name = output.name
    if output.kind == "scalar" and all(name in run.scalars for run in runs):
        return np.array([run.scalars[name] for run in runs])

    common = _CommonDomain(domain or ledger.domain(runs[0]), any_mesh)
    stacked = None  # Filled row by row, since a list of large fields would double the memory.
    for index, (run, values) in enumerate(zip(runs, ledger.outputs(runs, name), strict=True)):
        if name == POINTS:
            row = common.points_in(ledger.domain(run))
        else:
            declared = ledger.declarations(run).get(name)
            if declared is None or declared.kind != output.kind:
                raise Incomparable(f"{name} is missing from some runs, or of another kind in them.")
            try:
                row = common.transfer(output, values[name], ledger.domain(run))
            except Incomparable as error:
                where = _differences(run, runs[0])
                raise Incomparable(f"{error} It first differs at {where}.") from None

        if stacked is None:
            stacked = np.empty((len(runs), *row.shape))
        if row.shape != stacked.shape[1:]:
            raise Incomparable(
                f"{name} has {stacked[0].size} entries in one run and {row.size} in another."
            )
        stacked[index] = row
    assert stacked is not None
    return stacked


def _differences(run: Run, first: Run) -> str:
    """The parameters that tell a run from the first, as in "a = 2, b = 5"."""
    own = [(name, x) for name, x in run.parameters.items() if x != first.parameters.get(name)]
    return ", ".join(f"{name} = {value}" for name, value in own) or "the first run's inputs"


class _CommonDomain:
    """The mesh, grid and abscissae on which runs are compared."""

    def __init__(self, domain: Domain, any_mesh: bool) -> None:
        self._domain = domain
        self._any_mesh = any_mesh

    def transfer(self, output: Output, value: Array, own: Domain) -> Array:
        """An output that was computed on a run's `own` domain, on this one."""
        if not value.size:
            raise Incomparable(f"{output.name} is empty.")
        if output.kind == "field" and self._is_other_mesh(own) and not output.on_cells:
            return self._from_nearest_nodes(value, own["points"])
        if output.kind == "field" and self._needs_morphing(output.name, own):
            value = self._morph(own, value)
        if output.on_cells and not self._shares("cells", own):
            raise Incomparable(f"{output.name} is not on the same cells in every run.")
        if output.kind == "image" and not self._shares("grid_affine", own):
            raise Incomparable(f"{output.name} is not on the same grid in every run.")
        if output.over in own:
            value = self._interpolated(output, value, own[output.over])
        return value

    def points_in(self, own: Domain) -> Array:
        """Where this mesh's nodes lie when it is moved on to a run's own shape."""
        if self._needs_morphing(POINTS, own):
            return self._morph.points_in(own)
        return own["points"]

    @cached_property
    def _morph(self) -> Morph:
        return Morph(self._domain)

    def _is_other_mesh(self, own: Domain) -> bool:
        return self._any_mesh and not (
            self._shares("points", own) or same_family(own, self._domain)
        )

    def _from_nearest_nodes(self, field: Array, points: Array) -> Array:
        """By inverse distance. The error is the same in every run, so a surrogate learns it."""
        count = min(points.shape[1] + 1, len(points))
        distances, nearest = KDTree(points).query(self._domain["points"], range(1, count + 1))
        weights = 1 / (distances + _SAME_END * np.ptp(points))
        weights /= weights.sum(axis=1, keepdims=True)
        return np.einsum("ik,ik...->i...", weights, field[nearest])

    def _shares(self, array: str, own: Domain) -> bool:
        return np.array_equal(own[array], self._domain[array])

    def _needs_morphing(self, name: str, own: Domain) -> bool:
        if self._shares("points", own):
            return False
        if not same_family(own, self._domain):
            raise Incomparable(f"{name} is not on the same mesh in every run.")
        return True

    def _interpolated(self, output: Output, curve: Array, own: Array) -> Array:
        common = self._domain[output.over]
        ends = [0, -1]
        if not np.allclose(own[ends], common[ends], rtol=0, atol=_SAME_END * np.ptp(common)):
            raise Incomparable(
                f"{output.name} does not span the same {output.over_label} in every run."
            )
        return np.interp(common, own, curve) if curve.ndim == 1 else curve
