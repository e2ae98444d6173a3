"""A fitted calibration, with named forces and gauges, in their tables' units.

It checks each request, and scales forces to and from the form in which `response` predicts
readings and `inversion` estimates forces.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from scipy.optimize import brentq

from sutura.arrays import Array
from sutura.errors import InputError, unknown
from sutura.forceps.inversion import Inversion
from sutura.forceps.response import GaugeResponse, powers_of, shares_of

# An estimate is outside the calibrated range if it passes it by more than both of these together.
_RANGE_MARGIN = 4.0  # Standard deviations
_RANGE_ROUND_OFF = 1e-9  # Of the largest load, for exact data

# The gauges feel a mixture of forces if their response to it exceeds both of these.
_LEAST_SIGNAL = 5  # Times the fit's own error
_LEAST_RELATIVE_SIGNAL = 1e-6  # Times the response to the strongest mixture, for exact data
_LEAST_COMPONENT = 0.02  # A force is named as part of a unit mixture from this size on.

_SEARCH_WIDTHS = 5  # The ends of an exact interval are sought within so many approximate widths.


@dataclass(frozen=True)
class Estimates:
    """Forces estimated from readings, with the ends of their intervals.

    `estimate`, `lower` and `upper` have a row for each reading, and a column for each of `forces`.

    Attributes:
        flags: For each reading: "", "outside range", "misfit" or "missing".
    """

    forces: Sequence[str]
    estimate: Array
    lower: Array
    upper: Array
    flags: Array


@dataclass(frozen=True)
class Calibration:
    """How some gauges respond to forces: readings = terms · coefficients + noise.

    The terms are the powers of the forces, each over its largest load, and then the intercepts:
    none, one, or one for each direction.

    Attributes:
        method: How it was fitted: one of METHODS.
        forces, gauges: Their names.
        units: By name, where they are known.
        degree: Of the polynomial in each force.
        ranges: The lowest (first row) and the highest load along each axis.
        coefficients: Terms × gauges.
        covariance: Of the coefficients: terms × gauges × terms × gauges.
        noise, freedom: For loads along each axis: the readings' covariance, and its degrees of
            freedom. A load in between has a blend.
        drawn_coefficients, drawn_noise: From a method that samples: a set for each draw, and a
            reading's error for each direction and draw. Intervals are then percentiles.
    """

    method: str
    forces: Sequence[str]
    gauges: Sequence[str]
    units: Mapping[str, str]
    degree: int
    ranges: Array
    coefficients: Array
    covariance: Array
    noise: Array
    freedom: Array
    drawn_coefficients: Array | None = None
    drawn_noise: Array | None = None

    @property
    def polynomial(self) -> Array:
        """The coefficients in the table's own units: by power from 1, by force, and by gauge."""
        scaled = self.coefficients[: self._response.power_count]
        unscaled = scaled / powers_of(self._scales, self.degree)[:, None]
        return unscaled.reshape(self.degree, len(self.forces), -1)

    @property
    def intercepts(self) -> Array:
        """The readings under no load: no row, one, or one for each direction."""
        return self._response.intercepts

    @cached_property
    def gains(self) -> Array:
        """The mean slope of each gauge (rows) over the range of each force (columns)."""
        lowest, highest = self.ranges
        # With the same shares at both ends of a range, the intercepts cancel.
        equal_shares = shares_of(np.zeros(len(self.forces)))
        end_loads = np.vstack([np.diag(lowest), np.diag(highest)])
        at_lowest, at_highest = np.split(self.predict(end_loads, shares=equal_shares), 2)
        return (at_lowest - at_highest).T / (lowest - highest)

    @property
    def condition_number(self) -> float:
        """That of `gains`. It is infinite if there are fewer gauges than forces."""
        if len(self.gauges) < len(self.forces):
            return np.inf
        return float(np.linalg.cond(self.gains))

    def confounded(self, axes: Sequence[int] | None = None) -> list[str]:
        """The forces of which some mixture moves no gauge by more than the fit's own error.

        Args:
            axes: The forces that may act, by their positions. By default, all.
        """
        axes = list(range(len(self.forces)) if axes is None else axes)

        # The response to full loads, in standard deviations of the noise. Its last singular
        # vector is the mixture of forces that the gauges feel least.
        whiten = np.linalg.inv(np.linalg.cholesky(self.noise[axes].mean(axis=0)))
        _, signals, mixtures = np.linalg.svd(whiten @ (self.gains * self._scales)[:, axes])
        mixture = np.zeros(len(self.forces))
        mixture[axes] = mixtures[-1]
        # With fewer gauges than forces, some mixture is not felt at all.
        signal = signals[-1] if len(signals) == len(axes) else 0.0

        terms = np.zeros(len(self.coefficients))
        terms[: self._response.power_count] = np.tile(mixture, self.degree)
        covariance = np.einsum("s,sgth,t->gh", terms, self.covariance, terms)
        error = np.sqrt(max(np.trace(whiten @ covariance @ whiten.T), 0))

        if signal > max(_LEAST_SIGNAL * error, _LEAST_RELATIVE_SIGNAL * signals[0]):
            return []
        return [
            name
            for name, component in zip(self.forces, mixture, strict=True)
            if abs(component) > _LEAST_COMPONENT
        ]

    def predict(self, forces: Array, shares: Array | None = None) -> Array:
        """The readings that forces give, a row each.

        Args:
            shares: The weights of intercepts that differ by direction. By default, each load's
                own shares of the axes.
        """
        scaled = forces / self._scales
        if shares is None:
            shares = shares_of(scaled)
        return self._response.terms(scaled, shares) @ self.coefficients

    def estimate(
        self,
        readings: Any,
        level: float = 0.95,
        direction: str | None = None,
        linex: float | None = None,
        mean_of: float = 1,
    ) -> Estimates:
        """Forces from readings, a row each. A row with a NaN is flagged as missing.

        Args:
            level: The probability that each interval holds its force.
            direction: The one force that acts, if that is known. The others are then 0.
            linex: c, per unit of force. Each magnitude is raised by c sd²/2, against
                under-estimates.
            mean_of: Each row is the mean of so many independent readings under one load. With
                infinity it is the exact mean response, and only the calibration's error is left.
        """
        axes = self._unknown_axes(direction)
        readings = self._as_rows(readings)
        if not 0 < level < 1:
            raise InputError(f"the level is {level:g}, but must be between 0 and 1, as in 0.95.")
        if linex is not None and not 0 < linex < np.inf:
            raise InputError("the LINEX constant must be positive.")
        if not mean_of >= 1:
            raise InputError(f"a row cannot be the mean of {mean_of:g} readings. Give 1 or more.")

        middle = self.ranges.mean(axis=0) / self._scales
        response = self._response.for_means_of(mean_of)
        scaled = Inversion(response, axes, start=middle).estimate(readings, level)
        if mean_of > 1 and response.is_linear_load_cell:
            # Of a mean, the error is largely the gain's, which makes the interval lopsided.
            lower, upper = response.fieller_intervals(readings, level)
            scaled = scaled._replace(lower=lower, upper=upper)
        estimate = scaled.forces * self._scales
        sd = scaled.sd * self._scales

        missing = ~np.isfinite(readings).all(axis=1)
        outside = ~self._in_range(estimate, sd)[:, axes].all(axis=1)
        flags = np.select(
            [missing, outside, scaled.misfit], ["missing", "outside range", "misfit"], default=""
        )
        linex_shift = np.copysign((linex or 0) * sd**2 / 2, estimate)
        return Estimates(
            self.forces,
            estimate=estimate + linex_shift,
            lower=scaled.lower * self._scales,
            upper=scaled.upper * self._scales,
            flags=flags,
        )

    def in_region(self, forces: Array, reading: Array, level: float = 0.95) -> bool:
        """Whether forces lie in the joint confidence region of a reading: exact for "ols"."""
        scaled = np.atleast_1d(forces) / self._scales
        return self._response.hotelling_excess(scaled, np.atleast_1d(reading), level) <= 0

    def exact_interval(self, reading: float, level: float = 0.95) -> tuple[float, float]:
        """Fieller's interval for a load cell: the forces whose prediction band holds a reading."""
        if len(self.forces) > 1 or len(self.gauges) > 1:
            raise InputError("an exact interval is for one force and one gauge.")

        def excess(force: float) -> float:
            return self._response.hotelling_excess(force / self._scales, np.array([reading]), level)

        approximate = self.estimate(reading, level)
        middle = approximate.estimate.item()
        reach = _SEARCH_WIDTHS * (approximate.upper - approximate.lower).item()
        if not min(excess(middle - reach), excess(middle + reach)) > 0:
            raise InputError("the calibration is too loose to bound this reading at this level.")
        return brentq(excess, middle - reach, middle), brentq(excess, middle, middle + reach)

    def _unknown_axes(self, direction: str | None) -> list[int]:
        """The forces to estimate. It refuses any that the gauges cannot tell apart."""
        axes = list(range(len(self.forces))) if direction is None else [self._axis_of(direction)]
        confounded = self.confounded(axes)
        if confounded:
            raise InputError(singular_message(confounded))
        return axes

    def _axis_of(self, name: str) -> int:
        """The position of a force. Case matters only between names that differ by nothing else."""
        axes = {force.casefold(): axis for axis, force in enumerate(self.forces)}
        axes |= {force: axis for axis, force in enumerate(self.forces)}
        for spelling in (name, name.casefold()):
            if spelling in axes:
                return axes[spelling]
        raise unknown("direction", name, self.forces)

    def _as_rows(self, readings: Any) -> Array:
        """Readings × gauges. A flat list is many readings of a lone gauge, or one of several."""
        values = np.asarray(readings, dtype=float)
        rows = values.reshape(-1, 1) if len(self.gauges) == 1 else np.atleast_2d(values)
        if rows.shape[1:] != (len(self.gauges),):
            raise InputError(f"each reading needs a value for each of {', '.join(self.gauges)}.")
        return rows

    def _in_range(self, forces: Array, sd: Array) -> Array:
        """Whether each force may lie among the loads of the calibration. A NaN does not."""
        lowest, highest = self.ranges
        beyond = np.maximum(lowest - forces, forces - highest)
        return beyond <= _RANGE_MARGIN * sd + _RANGE_ROUND_OFF * self._scales

    @property
    def _scales(self) -> Array:
        """The largest load along each axis."""
        return np.abs(self.ranges).max(axis=0)

    @cached_property
    def _response(self) -> GaugeResponse:
        shared = {field.name: getattr(self, field.name) for field in fields(GaugeResponse)}
        return GaugeResponse(**shared)


def singular_message(forces: Sequence[str]) -> str:
    """Why some confounded forces cannot be estimated, and what to do about it."""
    if len(forces) == 1:
        return f"the gain matrix is singular: no gauge responds to {forces[0]} above its noise."
    return (
        f"the gain matrix is singular: the gauges cannot tell {' and '.join(forces)} apart. A "
        "force can be estimated only if its direction is known: give --direction."
    )
