"""Saltelli's design, and SALib's estimators of Sobol indices from it.

A and B are two independent samples of the inputs. ABᵢ is A with the i-th group of inputs taken from
B, and BAᵢ is the reverse. With f the output less its mean, and V its variance,

    first orderᵢ = mean(f(B) (f(ABᵢ) − f(A))) / V,
    totalᵢ = mean((f(ABᵢ) − f(A))²) / 2V,
    second orderᵢⱼ = mean(f(BAᵢ) f(ABⱼ) − f(A) f(B)) / V − first orderᵢ − first orderⱼ.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sutura.arrays import Array, Columns, magnitude_of
from sutura.model import Model
from sutura.uq.inputs import Inputs

PILOT_SAMPLES = 64
"""Enough to see whether an output varies, and roughly where its mean is."""

_BATCH_VALUES = 2**20  # Input values, or output values, in hand at once
_LEAST_BATCH_ROWS = 64
_ROUND_OFF = 1e-12  # An entry whose sd is a smaller share of its mean does not vary.


@dataclass(frozen=True)
class SaltelliDesign:
    """For each row of A and B, a block of points: A, every ABᵢ, perhaps every BAᵢ, then B.

    SALib makes the same design, but whole and point by point, which is slow for many inputs.

    Attributes:
        A, B: Points in the unit cube, as samples × inputs.
        members: Whether each input is in each group, as groups × inputs.
        second_order: Whether the blocks have the BAᵢ, which only second-order indices need.
    """

    inputs: Inputs
    A: Array
    B: Array
    members: Array
    second_order: bool

    @property
    def from_B(self) -> Array:
        """For each point of a block, which inputs it takes from B."""
        none = np.zeros(len(self.inputs), dtype=bool)
        if self.second_order:
            return np.vstack([none, self.members, ~self.members, ~none])
        return np.vstack([none, self.members, ~none])

    @property
    def block_size(self) -> int:
        return len(self.from_B)

    def columns(self, rows: slice) -> Columns:
        """The runs for some rows of A and B, block after block."""
        points = np.where(self.from_B, self.B[rows, None], self.A[rows, None])
        return self.inputs.from_unit(points.reshape(-1, len(self.inputs)))

    def evaluate(self, model: Model, output: str, shape: tuple[int, ...]) -> Iterator[Array]:
        """The output at every point, in batches of rows × block × the output's shape."""
        values_per_row = self.block_size * max(len(self.inputs), math.prod(shape))
        rows = max(_BATCH_VALUES // values_per_row, _LEAST_BATCH_ROWS)
        for start in range(0, len(self.A), rows):
            values = model.batch(self.columns(slice(start, start + rows)), output)
            yield values.reshape(-1, self.block_size, *shape)


def varies(sd: Array, mean: Array) -> Array:
    """Whether each entry varies by more than round-off."""
    return sd > _ROUND_OFF * np.abs(mean)


def index_count(groups: int) -> int:
    """The number of indices that `estimate_indices` returns."""
    return 2 * groups + math.comb(groups, 2)


def estimate_indices(values: Array) -> Array:
    """The first-order, the total and the second-order indices of one number, end to end.

    Args:
        values: On a second-order design, as block × samples.
    """
    from SALib.analyze.sobol import first_order, total_order

    values = (values - values.mean()) / (values.std() or 1)
    A = values[0]
    B = values[-1]
    AB, BA = np.split(values[1:-1], 2)
    groups = len(AB)
    if np.ptp([A, B]) == 0:  # A resample can miss a rare event.
        return np.zeros(index_count(groups))
    first = np.array([first_order(A, ABi, B) for ABi in AB])
    total = np.array([total_order(A, ABi, B) for ABi in AB])
    # SALib's second_order, for all pairs at once
    pairs_together = (BA @ AB.T - A @ B) / (len(A) * np.var([A, B]))
    second = pairs_together - first - first[:, None]
    return np.concatenate([first, total, second[np.triu_indices(groups, 1)]])


def map_indices(
    model: Model, output: str, design: SaltelliDesign, shape: tuple[int, ...]
) -> tuple[Array, Array, Array]:
    """The indices of a field, summed batch by batch, since its values would not fit in memory.

    Returns:
        The first-order and then the total indices, as indices × entries; their standard errors;
        and each entry's variance.
    """
    pilot = model.batch(design.inputs.sample(PILOT_SAMPLES), output).reshape(PILOT_SAMPLES, -1)
    unit = magnitude_of(pilot)
    rough_mean = pilot.mean(axis=0) / unit
    term_sum, term_square_sum = np.zeros((2, 2 * len(design.members), len(rough_mean)))
    value_sum, square_sum = np.zeros((2, len(rough_mean)))
    for batch in design.evaluate(model, output, shape):
        values = batch.reshape(len(batch), design.block_size, -1) / unit - rough_mean
        A, AB, B = np.split(values, [1, -1], axis=1)
        change = AB - A
        terms = np.concatenate([B * change, change**2 / 2], axis=1)
        term_sum += terms.sum(axis=0)
        term_square_sum += np.einsum("ijk,ijk->jk", terms, terms)
        A_and_B = values[:, [0, -1]]
        value_sum += A_and_B.mean(axis=1).sum(axis=0)
        square_sum += (A_and_B**2).mean(axis=1).sum(axis=0)

    samples = len(design.A)
    variance = np.maximum(square_sum / samples - (value_sum / samples) ** 2, 0)
    divisor = np.where(varies(np.sqrt(variance), rough_mean), variance, np.inf)  # Or indices of 0
    mean_terms = term_sum / samples
    errors = np.sqrt(np.maximum(term_square_sum / samples - mean_terms**2, 0) / samples)
    return mean_terms / divisor, errors / divisor, variance
