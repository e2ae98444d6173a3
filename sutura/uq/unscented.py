"""The unscented transform: an output's distribution from a few runs at chosen points.

The sigma points and their weights are a rule of integration over standard normal variables, so
weighted sums of the runs give the output's mean and variance. A quadratic fitted to the same runs
(quadratic.py) gives the rest: quantiles, densities and Sobol indices. How far the quadratic misses
the runs gives each figure its interval, and if it misses by much, there is no answer.
"""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from sutura.arrays import Array, Columns, magnitude_of, rows_of
from sutura.errors import InputError, RunFailed, located
from sutura.model import Model
from sutura.uncertainty import LEAST_SD, Z_95
from sutura.uq.designs import sobol
from sutura.uq.distributions import Discrete, Distribution
from sutura.uq.inputs import Inputs, as_inputs
from sutura.uq.intervals import Estimate
from sutura.uq.propagation import QUANTILES
from sutura.uq.quadratic import Quadratic, all_normal, fit_quadratic
from sutura.uq.sensitivity import Indices, index_margin
from sutura.uq.spread import Spread
from sutura.uq.support import Condition, require_explained, require_in_range

# For degree 5, which takes 2ⁿ + 2n + 1 runs
_MOST_INPUTS_BY_DEFAULT = 8
_MOST_INPUTS = 19

_TEST_POINTS = 8
_TEST_REACH = 1.7  # In standard deviations: no further than the sigma points, which are in bounds
_MOST_MISFIT = 0.3  # The quadratic's error, over the output's standard deviation
_CUBE_FROM = 1.5  # Beyond so many standard deviations, a margin grows with the cube.
_UNSEEN = 0.04  # The probability beyond √3 standard deviations, on one side


@dataclass(frozen=True)
class Rule:
    """Points and weights that integrate polynomials of standard normal variables exactly.

    The points are the centre, then the positive and the negative end of each axis, then corners.
    """

    points: Array
    weights: Array
    degree: int

    @property
    def test_points(self) -> Array:
        """Where else to run the model, to see whether a quadratic suits the output.

        Each input takes only three or five values at the sigma points, which a quadratic can fit
        whatever lies between them.
        """
        inputs = self.points.shape[1]
        least = ndtr(-_TEST_REACH)
        return ndtri(least + (1 - 2 * least) * sobol(inputs, _TEST_POINTS, seed=0))


def sigma_rule(n: int, degree: int | None = None) -> Rule:
    """The rule of degree 5, with 2ⁿ + 2n + 1 points, or of degree 3, with 2n + 1."""
    degree = degree or (5 if n <= _MOST_INPUTS_BY_DEFAULT else 3)
    if degree not in (3, 5):
        raise InputError(f"degree is {degree}, but must be 3 or 5.")
    if degree == 5 and n > _MOST_INPUTS:
        raise InputError(f"degree 5 needs over a million runs for {n} inputs. Use degree = 3.")

    # Points on the axes lie at ±axis_radius, and every coordinate of a corner is ±corner_radius.
    axis_radius = corner_radius = np.sqrt(3)
    if degree == 3 or n == 1:
        axis_weight = 1 / 6
        corner_weight = 0.0
    elif n <= 4:
        axis_weight = 1 / 9
        corner_weight = 1 / (9 * 2**n)
    else:  # At radius √3, the centre's weight would now be negative.
        axis_radius = np.sqrt((n + 2) / 2)
        corner_radius = np.sqrt((n + 2) / (n - 2))
        axis_weight = 4 / (n + 2) ** 2
        corner_weight = (n - 2) ** 2 / (2**n * (n + 2) ** 2)

    corners = []
    if corner_weight:
        corners = list(itertools.product((corner_radius, -corner_radius), repeat=n))
    points = np.vstack([np.zeros(n), axis_radius * np.eye(n), -axis_radius * np.eye(n), *corners])
    weights = np.array([axis_weight] * (2 * n) + [corner_weight] * len(corners))
    centre_weight = 1 - weights.sum()
    return Rule(points, np.append(centre_weight, weights), degree)


def sigma_points(model: Model, inputs: Inputs, rule: Rule) -> Columns:
    """The inputs' values at the rule's points, all of which the model must accept."""
    for name, distribution in inputs.items():
        if isinstance(distribution, Discrete):
            raise InputError(f"the unscented transform needs a continuous distribution for {name}.")
    columns = inputs.from_normal(rule.points)
    with located("a sigma point is out of bounds (narrow that input, or make it lognormal)"):
        for row in rows_of(columns):
            model.read(row)
    return columns


@dataclass(frozen=True)
class Transform:
    """What the transform says of one output.

    Attributes:
        spread: Its quantiles come from a quadratic fit; so do its moments, unless the inputs are
            normal and the rule is of degree 5.
        influence: For each input, the variance when it alone varies, over the whole variance.
        indices: The Sobol indices of the quadratic fit.
        misfit: The fit's root-mean-square error, over the output's sd.
    """

    spread: Spread
    influence: dict[str, Any]
    indices: Indices
    misfit: float


def unscented_transform(
    model: Model,
    inputs: Mapping[str, Distribution],
    output: str,
    quantiles: Sequence[float] = QUANTILES,
    degree: int | None = None,
) -> Transform:
    """Run the model at the sigma points, and analyse one output."""
    inputs = as_inputs(inputs)
    rule = sigma_rule(len(inputs), degree)
    require_in_range(model, inputs.within(model), output)
    require_explained(model, output)
    sigma_points(model, inputs, rule)  # Making them checks them.
    columns = inputs.from_normal(np.vstack([rule.points, rule.test_points]))
    if not Condition(model, inputs.within(model))(columns).sure.all():
        raise RunFailed("the unscented transform needs every sigma point, and runs fail at some.")
    uncertainty = model.uncertainty(output)
    model_error = uncertainty.sd(columns).max(axis=0) if uncertainty else 0.0
    return analyse(rule, inputs, model.batch(columns, output), quantiles, model_error)


def analyse(
    rule: Rule, inputs: Inputs, values: Array, quantiles: Sequence[float], model_error: Any = 0.0
) -> Transform:
    """Analyse an output's values at the rule's points, followed by those at its test points.

    Correlated inputs count as one group. Raises `RunFailed` if the output is far from a quadratic.

    Args:
        model_error: The standard deviation of the values themselves, if a surrogate gave them.
    """
    shape = values.shape[1:]
    unit = magnitude_of(values)
    # Measured from the centre's value, an entry that does not vary is exactly zero.
    centre = values[0].ravel()
    tested = (values.reshape(len(values), -1) - centre) / unit
    points = np.vstack([rule.points, rule.test_points])
    fit = fit_quadratic(inputs, points, tested, len(rule.points), interactions=rule.degree == 5)
    Y = tested[: len(rule.points)]

    # The weights are for normal inputs, and those of degree 3 could make a variance negative.
    if all_normal(inputs) and rule.degree == 5:
        mean = rule.weights @ Y
        variance = rule.weights @ (Y - mean) ** 2
    else:
        mean = fit.mean
        variance = fit.variance
    misfit = _require_fit(fit, variance, runs=len(values))
    spread = _spread(
        mean=_shaped(centre + unit * mean, shape),
        sd=_shaped(unit * np.sqrt(variance), shape),
        samples=(centre + unit * fit.samples).reshape(-1, *shape),
        margin=Z_95 * np.hypot(_shaped(unit * np.sqrt(fit.error_variance), shape), model_error),
        quantiles=quantiles,
    )

    groups = _groups_by_index(inputs)
    indices = _sobol_indices(fit, groups, shape)
    influence = indices.first
    if all_normal(inputs):
        influence = {
            name: _share(_variance_alone(rule, Y, fit, group), variance, shape)
            for name, group in groups.items()
        }
    return Transform(spread, influence, indices, misfit)


def _spread(mean: Any, sd: Any, samples: Array, margin: Any, quantiles: Sequence[float]) -> Spread:
    """Each figure's interval allows the quadratic to be off by the margin everywhere.

    In the tails the margin grows as the first term that a quadratic lacks does, with the cube.
    """

    def around(value: Any, margin: Any) -> Estimate:
        return Estimate(value, value - margin, value + margin)

    def margin_at(level: Any) -> Any:
        score = np.abs(ndtri(np.clip(level, 1 / len(samples), 1 - 1 / len(samples))))
        return margin * np.maximum(score / _CUBE_FROM, 1) ** 3

    def estimate_above(threshold: float) -> Estimate:
        value = (samples > threshold).mean(axis=0)
        low = (samples > threshold + margin_at(value)).mean(axis=0)
        high = (samples > threshold - margin_at(value)).mean(axis=0)
        # Beyond the sigma points, the quadratic is no evidence.
        return Estimate(value, np.minimum(low, 1 - _UNSEEN), np.maximum(high, _UNSEEN))

    at_levels = zip(quantiles, np.quantile(samples, quantiles, axis=0), strict=True)
    by_level = {level: around(value, margin_at(level)) for level, value in at_levels}
    sd_estimate = around(sd, margin).within(0, np.inf)
    return Spread(around(mean, margin), sd_estimate, by_level, estimate_above, samples)


def _groups_by_index(inputs: Inputs) -> dict[str, list[int]]:
    names = list(inputs)
    return {
        group: [names.index(name) for name in members] for group, members in inputs.groups().items()
    }


def _sobol_indices(fit: Quadratic, groups: dict[str, list[int]], shape: tuple[int, ...]) -> Indices:
    def share_of(terms: Array) -> Any:
        return _share(fit.variance_of(terms), fit.variance, shape)

    involving = {name: fit.involving(group) for name, group in groups.items()}
    pairs = itertools.combinations(groups, 2) if fit.interactions.any() else ()
    by_order: dict[str, dict[Any, Any]] = {
        "first": {name: share_of(fit.within(group)) for name, group in groups.items()},
        "total": {name: share_of(terms) for name, terms in involving.items()},
        "second": {(a, b): share_of(involving[a] & involving[b]) for a, b in pairs},
    }
    missed = _share(fit.error_variance, fit.variance, shape)
    margins = {
        order: {key: index_margin(share, missed) for key, share in shares.items()}
        for order, shares in by_order.items()
    }
    return Indices(**by_order, margins=margins, variance=_shaped(fit.variance, shape))


def _variance_alone(rule: Rule, Y: Array, fit: Quadratic, group: list[int]) -> Array:
    """The variance when only one group of inputs varies. Y is zero at the centre."""
    n = rule.points.shape[1]
    radius = rule.points[1, 0]
    at_positive_ends = Y[1 : n + 1][group]
    at_negative_ends = Y[n + 1 : 2 * n + 1][group]
    # Through the three points on an axis runs a parabola a z + b z², whose variance is a² + 2b².
    a = (at_positive_ends - at_negative_ends) / (2 * radius)
    b = (at_positive_ends + at_negative_ends) / (2 * radius**2)
    along_axes = (a**2 + 2 * b**2).sum(axis=0)
    return along_axes + fit.variance_of(fit.within(group) & fit.interactions)


def _require_fit(fit: Quadratic, variance: Array, runs: int) -> float:
    """The fit's error over the output's standard deviation, unless that is too large."""
    error = fit.error_variance.sum()
    if error == 0:
        return 0.0
    misfit = float(np.sqrt(error / max(variance.sum(), LEAST_SD)))
    if misfit > _MOST_MISFIT:
        raise RunFailed(
            "the unscented transform takes the output to be nearly quadratic, and a quadratic "
            f"misses its runs by {min(misfit, 9.99):.0%} of their spread. Try "
            f'method = "sobol", with {max(100, 4 * runs):,} runs.'
        )
    return misfit


def _share(part: Array, whole: Array, shape: tuple[int, ...]) -> Any:
    """An entry that does not vary has no variance to share, and gets zero."""
    return _shaped(np.divide(part, whole, out=np.zeros_like(whole), where=whole > 0), shape)


def _shaped(entries: Array, shape: tuple[int, ...]) -> Any:
    """An array of the output's shape, or a plain number if the output is one."""
    return entries.reshape(shape) if shape else entries[0]
