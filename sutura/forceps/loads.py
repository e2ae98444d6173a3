"""A calibration's measurements: the forces applied, and what the gauges read."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from os import PathLike
from pathlib import Path

import numpy as np
from scipy.stats import f as f_distribution

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.forceps.response import powers_of, shares_of
from sutura.io.tables import read_table

MIXED = -1
"""The direction of a load that lies along no one axis."""

_PURE_SHARE = 0.95  # A load lies along an axis that has more than this share of it.
_FEWEST_ALONG = 5  # Loads along each axis, to estimate the noise of each by itself
_COLLINEAR = 1e-7  # The ratio of the terms' singular values below which their rank is short
_LEAST_COMPONENT = 0.01  # A force is named as part of a unit null vector from this size on.
_SIGNIFICANCE = 0.01  # Of the F test that a gauge follows the forces


@dataclass(frozen=True)
class Loads:
    """The measurements of one calibration.

    Attributes:
        forces, gauges: Their names.
        applied, readings: A row for each load, with a column for each of `forces` or `gauges`.
        units: By name, where they are known.
        row_numbers: Of each load in its file, if it came from one.
    """

    forces: Sequence[str]
    gauges: Sequence[str]
    applied: Array
    readings: Array
    units: Mapping[str, str] = field(default_factory=dict)
    row_numbers: Array | None = None

    def __post_init__(self) -> None:
        names = [*self.forces, *self.gauges]
        if not (self.forces and self.gauges) or len(set(names)) < len(names):
            raise InputError("name at least one force and one gauge, and no column twice.")
        for values, columns in ((self.applied, self.forces), (self.readings, self.gauges)):
            if np.shape(values) != (len(self.applied), len(columns)):
                raise InputError("the arrays need a row for each load, and a column for each name.")
        if not (np.isfinite(self.applied).all() and np.isfinite(self.readings).all()):
            raise InputError("every force and every reading must be a finite number.")

    @classmethod
    def read(
        cls, path: str | PathLike[str], forces: Sequence[str], gauges: Sequence[str]
    ) -> "Loads":
        """The loads in a table, given the headings of its forces and of its gauges."""
        table = read_table(Path(path), [*forces, *gauges])
        units = {name: table.unit_of(name) for name in (*forces, *gauges)}
        applied = np.transpose([table.numbers(name, units[name]) for name in forces])
        readings = np.transpose([table.numbers(name, units[name]) for name in gauges])
        return cls(list(forces), list(gauges), applied, readings, units, np.array(table.rows))

    def rows(self, kept: Array) -> "Loads":
        """Some of the loads, chosen by their indices or by a boolean for each."""
        numbers = None if self.row_numbers is None else self.row_numbers[kept]
        return replace(
            self, applied=self.applied[kept], readings=self.readings[kept], row_numbers=numbers
        )

    @cached_property
    def scales(self) -> Array:
        """The largest load along each axis. Fits divide the forces by it."""
        return np.abs(self.applied).max(axis=0)

    @cached_property
    def shares(self) -> Array:
        """The part of each scaled load's squared magnitude that lies along each axis."""
        return shares_of(self.applied / self.scales)

    @cached_property
    def directions(self) -> Array:
        """The axis of each load, or MIXED."""
        along_one_axis = self.shares.max(axis=1) > _PURE_SHARE
        return np.where(along_one_axis, self.shares.argmax(axis=1), MIXED)

    @cached_property
    def pools(self) -> Array:
        """For each axis (rows), whether each load counts towards its noise.

        Those along it do. If any axis has too few of its own, all loads count for every axis.
        """
        along = self.directions == np.arange(len(self.forces))[:, None]
        if along.sum(axis=1).min() < _FEWEST_ALONG:
            return np.ones_like(along)
        return along

    def terms(self, degree: int, intercept: bool) -> Array:
        """The design matrix: powers of the scaled forces, then a column of 1 for an intercept."""
        powers = powers_of(self.applied / self.scales, degree)
        if not intercept:
            return powers
        return np.column_stack([powers, np.ones(len(powers))])

    def check(self, degree: int, intercept: bool) -> None:
        """Refuse measurements that cannot fix the gains, or their errors."""
        self.check_design(degree, intercept)
        self._check_each_gauge_responds(degree)

    def check_design(self, degree: int, intercept: bool) -> None:
        """Refuse forces that could not fix the gains, whatever the gauges read under them."""
        self._check_each_force_varies(degree)
        X = self.terms(degree, intercept)
        # The gauges' covariance needs more residual degrees of freedom than there are gauges.
        needed = X.shape[1] + len(self.gauges) + 2
        if len(X) < needed:
            raise InputError(
                f"too few loads: there are {len(X)}, and these gauges and forces need {needed}."
            )
        self._check_forces_are_independent(X, degree)

    def _check_each_force_varies(self, degree: int) -> None:
        for name, column in zip(self.forces, self.applied.T, strict=True):
            levels = len(set(column))
            if levels == 1:
                raise InputError(
                    f"{name} is never loaded: it is {column[0]:g} in every row. Load it, or leave "
                    "it out."
                )
            if levels <= degree:
                raise InputError(
                    f"too few loads: {name} takes {levels} values, and degree {degree} needs "
                    f"{degree + 1}."
                )

    def _check_forces_are_independent(self, X: Array, degree: int) -> None:
        """If the design matrix X has a null vector, name the forces that are part of it."""
        _, singular_values, vectors = np.linalg.svd(X, full_matrices=False)
        if singular_values[-1] < _COLLINEAR * singular_values[0]:
            by_power = vectors[-1, : degree * len(self.forces)].reshape(degree, -1)
            collinear = np.abs(by_power).max(axis=0) > _LEAST_COMPONENT
            names = " and ".join(np.array(self.forces)[collinear])
            raise InputError(f"the loads on {names} move in step. Apply each alone too.")

    def _check_each_gauge_responds(self, degree: int) -> None:
        """The F test of each gauge's regression against a constant."""
        X = self.terms(degree, intercept=True)
        residuals = self.readings - X @ np.linalg.lstsq(X, self.readings)[0]
        residual_squares = (residuals**2).sum(axis=0)

        model_freedom = X.shape[1] - 1
        residual_freedom = len(X) - X.shape[1]
        critical_f = f_distribution.isf(_SIGNIFICANCE, model_freedom, residual_freedom)
        # The same test, as a ratio of the total sum of squares to the residual one
        critical_ratio = 1 + critical_f * model_freedom / residual_freedom

        for name, column, squares in zip(
            self.gauges, self.readings.T, residual_squares, strict=True
        ):
            total_squares = len(X) * column.var()
            if np.ptp(column) == 0 or total_squares < critical_ratio * squares:
                raise InputError(
                    f"the gauge {name} is dead: it does not follow any force. Look for slips in "
                    "its column, mend it, or leave it out."
                )
