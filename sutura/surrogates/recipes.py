"""Training a predictor by a recipe, and predicting runs that it has not seen."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from sutura.arrays import Array, Columns, root_mean_square
from sutura.outputs import Domain, Output
from sutura.surrogates.censoring import Bounds, sides_of, uncensored
from sutura.surrogates.cokriging import CoKriging
from sutura.surrogates.emulator import Emulator
from sutura.surrogates.events import fit_link, is_binary
from sutura.surrogates.features import Features
from sutura.surrogates.kriging import PCAKriging
from sutura.surrogates.normalisation import Normalisation, landmarks_of
from sutura.surrogates.predictor import Predictor
from sutura.surrogates.warping import Warp

_FOLDS = 10
_LEVEL_FOLDS = 6
_LEAST_GROUPS = 3  # Of replicates, so that two remain to learn from

Slopes = Callable[[Features, Array], tuple[Array, Array]]
"""From the features and the scaled outputs, to the small changes in both about each run."""


@dataclass(frozen=True)
class Examples:
    """Some runs: a column for each input or a single fixed value, and one output's values."""

    columns: Columns
    values: Array

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, runs: Any) -> Self:
        columns = {
            name: column[runs] if isinstance(column, np.ndarray) else column
            for name, column in self.columns.items()
        }
        return type(self)(columns, self.values[runs])


@dataclass(frozen=True)
class Recipe:
    """One way to learn an output.

    Attributes:
        censored: Runs on a bound are taken to hide a value beyond it: see `censoring`.
    """

    features: Features
    warp: Warp
    censored: bool = False


@dataclass(frozen=True)
class Trial:
    """A trained predictor, and what an emulator that had not seen each run made of it.

    Attributes:
        Y: The runs' outputs, scaled and warped, as runs × entries.
        mean, sd: The predictions of Y.
    """

    recipe: Recipe
    predictor: Predictor
    normalisation: Normalisation
    Y: Array
    mean: Array
    sd: Array

    @property
    def predicted(self) -> Array:
        """In the output's own terms."""
        return self.predictor.restore(self.mean, self.normalisation)


@dataclass(frozen=True)
class Trainer:
    """Trains predictors of one output, on one set of runs.

    Attributes:
        new_emulator: Makes an untrained one.
        align: Shift a curve's landmarks to the same places in every run, if it has any.
        slopes: If the runs have derivatives to learn from.
        gridded: The column of each continuous input that the runs take at only a few levels.
        cheap: Runs of a cheaper level, to learn from too.
    """

    output: Output
    examples: Examples
    domain: Domain
    bounds: Bounds
    new_emulator: Callable[[], Emulator]
    align: bool = True
    slopes: Slopes | None = None
    gridded: Sequence[Array] = ()
    cheap: Examples | None = None

    @cached_property
    def is_event(self) -> bool:
        """Whether the output is declared as one, or is 0 in some runs and 1 in the rest."""
        values = self.examples.values
        return self.output.event or (is_binary(values) and np.ptp(values) > 0)

    @cached_property
    def sides(self) -> Array:
        """Of the bound that each run is on, or 0."""
        return sides_of(self.examples.values, self.bounds)

    def scaled(self, features: Features) -> Array:
        """The outputs over their scale, which is what a warp is applied to."""
        _, scale = features(self.examples.columns)
        return self.examples.values.reshape(len(scale), -1) / scale[:, None]

    def train(self, recipe: Recipe) -> Trial:
        """Learn from every run. Each is then left out in turn, with the kernel kept as fitted."""
        predictor = self._untrained(recipe)
        values = self.examples.values
        X, normalisation = predictor.encode(self.examples.columns, self.domain)
        scaled = normalisation.apply(values.reshape(len(values), -1))
        Y = recipe.warp.apply(scaled)

        if self.cheap:
            predictor = replace(predictor, emulator=self._on_cheap_level(predictor, self.cheap))
        if self.slopes:
            dX, dY = self.slopes(recipe.features, scaled)
            dY *= recipe.warp.slope(scaled)[:, None, :]
            predictor.emulator.fit(X, Y, (dX, dY))
        else:
            predictor.emulator.fit(X, self._targets(recipe, X, Y, slice(None)))

        mean, sd = predictor.emulator.leave_one_out()
        if self.is_event:
            predictor = replace(predictor, link=fit_link(mean[:, 0], values))
        return Trial(recipe, predictor, normalisation, Y, mean, sd)

    def _on_cheap_level(self, predictor: Predictor, cheap: Examples) -> Emulator:
        """An untrained emulator, which has learnt the cheap runs as the predictor would."""
        X, normalisation = predictor.encode(cheap.columns, self.domain)
        with np.errstate(invalid="ignore", divide="ignore"):
            Y = predictor.warp.apply(normalisation.apply(cheap.values.reshape(len(X), -1)))
        kriging = predictor.emulator
        if not (isinstance(kriging, PCAKriging) and np.isfinite(Y).all()):
            return kriging
        return CoKriging(**kriging.get_params(), cheap=clone(kriging).fit(X, Y))

    def ignoring_cheap_level(self, trial: Trial) -> Trial:
        """A trial of the costly runs alone, marked as one of two levels whose ρ is 0."""
        kriging = trial.predictor.emulator
        if not isinstance(kriging, PCAKriging):
            return trial
        X, _ = trial.predictor.encode(self.examples.columns, self.domain)
        emulator = CoKriging.ignoring_cheap_level(kriging, X)
        return replace(trial, predictor=replace(trial.predictor, emulator=emulator))

    def cross_validated(self, trial: Trial) -> Trial:
        """The same trial, with each run predicted by an emulator that was fitted afresh without it.

        With few runs, a kernel can be fitted to chance, and leaving one run out does not show that.
        """
        X, _ = trial.predictor.encode(self.examples.columns, self.domain)
        by_run = self._predicted_without(trial, X, _random_folds(X))
        # On a grid, a run's neighbours along the other inputs give it away. So each input's levels
        # are left out whole too, and the input for which that goes worst speaks for the trial.
        by_level = [
            self._predicted_without(by_run, X, _inner_levels(each)) for each in self.gridded
        ]
        return max([by_run, *by_level], key=lambda each: root_mean_square(each.mean - each.Y))

    @cached_property
    def has_repeats(self) -> bool:
        """Whether runs share their inputs, or some of them, so that none can be left out alone."""
        columns = [each for each in self.examples.columns.values() if isinstance(each, np.ndarray)]
        rows = set(zip(*(map(str, column) for column in columns), strict=True))
        return bool(self.gridded) or len(rows) < len(self.examples)

    def _predicted_without(self, trial: Trial, X: Array, folds: Sequence[Array]) -> Trial:
        """The trial, with the runs of each fold predicted from all the others."""
        mean = trial.mean.copy()
        sd = trial.sd.copy()
        for fold in folds:
            others = np.setdiff1d(np.arange(len(X)), fold)
            targets = self._targets(trial.recipe, X, trial.Y, others)
            trained = trial.predictor.emulator
            if isinstance(trained, CoKriging):
                refitted = copy.copy(trained).fit(X[others], targets)  # It keeps its cheap level.
                mean[fold], sd[fold] = refitted.unseen(X[fold])
            else:
                emulator = self.new_emulator().fit(X[others], targets)
                mean[fold], sd[fold] = emulator.posterior(X[fold], return_std=True)
        return replace(trial, mean=mean, sd=sd)

    def _targets(self, recipe: Recipe, X: Array, Y: Array, runs: Any) -> Array:
        """What an emulator learns of these runs."""
        if recipe.censored and self.sides[runs].any():
            return uncensored(self.new_emulator(), X[runs], Y[runs], self.sides[runs])
        return Y[runs]

    def _untrained(self, recipe: Recipe) -> Predictor:
        output = self.output
        landmarks: tuple[float, ...] = ()
        if self.align and output.landmarks and not self.slopes:
            abscissa = self.domain[output.over]
            own = landmarks_of(
                output.landmarks, self.examples.columns, len(self.examples), abscissa
            )
            landmarks = tuple(own.mean(axis=0))
        return Predictor(
            output,
            recipe.features,
            self.new_emulator(),
            shape=self.examples.values.shape[1:],
            landmarks=landmarks,
            warp=recipe.warp,
            bounds=self.bounds,
        )


def _random_folds(X: Array) -> list[Array]:
    """The runs of each fold. Replicates stay together, or each would predict the others."""
    distinct, groups = np.unique(X, axis=0, return_inverse=True)
    if len(distinct) < _LEAST_GROUPS:
        return []
    shuffled = np.random.default_rng(0).permutation(len(distinct))
    folds = np.array_split(shuffled, min(_FOLDS, len(distinct)))
    return [np.flatnonzero(np.isin(groups, fold)) for fold in folds]


def _inner_levels(column: Array) -> list[Array]:
    """Folds of the levels between the two ends, with no two neighbours in one fold."""
    inner = np.unique(column)[1:-1]
    folds = [inner[start::_LEVEL_FOLDS] for start in range(min(_LEVEL_FOLDS, len(inner)))]
    return [np.flatnonzero(np.isin(column, fold)) for fold in folds]
