"""Choosing how to learn an output, by how well each way predicts runs that it has not seen.

A model's own features and scale are only offers, and so is a warp. Each challenger changes one
thing in the best recipe so far, and takes its place only if it is clearly better. A cheaper level
is kept unless the costly runs do better by themselves.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import stats

from sutura.arrays import Array, root_mean_square
from sutura.errors import InputError
from sutura.surrogates.features import Features
from sutura.surrogates.recipes import Recipe, Trainer, Trial
from sutura.surrogates.validation import normalised_error
from sutura.surrogates.warping import curved_warps, linear_warp
from sutura.uncertainty import LEAST_SD, Accuracy

_CLEARLY_BETTER = 0.1  # In the logarithm of the error: about 10%
_TAIL_FREEDOM = 4  # Of the Student's t that scores a prediction, so that one outlier cannot decide

# A fit to more runs or entries is slow, so it is challenged only if its error is not good enough.
_QUICK_RUNS = 300
_QUICK_ENTRIES = 500
_GOOD_ENOUGH = 0.1

_MOST_RUNS_REFITTED = 120  # With more, a kernel is seldom fitted to chance.
_MOST_ARRAYS_REFITTED = 40  # An array has a kernel for each of many components, so it is slower.
_MOST_REPEATS_REFITTED = 1500  # Replicates or a grid flatter any number of runs.
_LEAST_RUNS_OFF_BOUNDS = 6  # From which to guess what lies beyond them


def best_trial(trainer: Trainer, offers: Sequence[Features]) -> Trial:
    """The best recipe's trial, with its predictor's error and inflation set from it.

    Args:
        offers: The sets of features to try, with the preferred one first.
    """
    best = _best_recipe(trainer, offers)
    if trainer.cheap is None:
        return best
    alone = _best_recipe(replace(trainer, cheap=None), offers)
    accuracy = Accuracy(error_of(trainer, alone), len(trainer.examples))
    # Two errors that are both as large as the output's spread are ranked only by chance.
    if accuracy.explains_something and accuracy.error < error_of(trainer, best):
        return trainer.ignoring_cheap_level(alone)
    return best


def _best_recipe(trainer: Trainer, offers: Sequence[Features]) -> Trial:
    best = _best_features(trainer, _defined(trainer, offers))
    is_number = trainer.output.kind == "scalar"
    if is_number and not trainer.is_event:
        for warp in curved_warps(trainer.scaled(best.recipe.features)):
            best = _better(trainer, best, trainer.train(replace(best.recipe, warp=warp)))

    can_censor = is_number and not (trainer.slopes or trainer.cheap) and _can_censor(trainer)
    if can_censor or _needs_refitting(trainer, entries=best.Y.shape[1]):
        best = trainer.cross_validated(best)
    if can_censor:
        best = _better_with_censoring(trainer, best)

    predictor = replace(best.predictor, error=error_of(trainer, best))
    if is_number and not trainer.is_event:
        predictor = replace(predictor, inflation=_inflation(trainer, best))
    return replace(best, predictor=predictor)


def error_of(trainer: Trainer, trial: Trial) -> float:
    """The error over the output's spread, on the output's own scale or, if less, the warped one.

    Over many decades, the former says only how well the one or two largest runs are predicted.
    """
    error = normalised_error(trainer.examples.values, trial.predicted)
    if trial.recipe.warp.kind == "linear":
        return error
    return min(error, normalised_error(trial.Y, trial.mean))


def _defined(trainer: Trainer, offers: Sequence[Features]) -> list[Features]:
    """Those that have a value in every run. A scale of zero has none. The last offer must have."""
    defined = []
    for features in offers[:-1]:
        try:
            features(trainer.examples.columns)
        except InputError:
            continue
        defined.append(features)
    return [*defined, offers[-1]]


def _best_features(trainer: Trainer, offers: Sequence[Features]) -> Trial:
    def trial_of(features: Features) -> Trial:
        if trainer.is_event:
            features = replace(features, scale="")
        return trainer.train(Recipe(features, linear_warp(trainer.scaled(features))))

    preferred, *challengers = offers
    best = trial_of(preferred)
    runs, entries = best.Y.shape
    is_slow = runs > _QUICK_RUNS or entries > _QUICK_ENTRIES
    if challengers and is_slow and error_of(trainer, best) < _GOOD_ENOUGH:
        return best
    for features in challengers:
        best = _better(trainer, best, trial_of(features))
    return best


def _better(trainer: Trainer, holder: Trial, challenger: Trial) -> Trial:
    gain = _skill(trainer, challenger) - _skill(trainer, holder)
    return challenger if gain > _CLEARLY_BETTER else holder


def _skill(trainer: Trainer, trial: Trial) -> float:
    """For a number, the mean log-density that the predictions give the runs. Else −log(error).

    A density rewards small errors, and also knowing where they are large. Both kinds of skill are
    of the output itself, so that recipes on different scales compare.
    """
    if trainer.output.kind != "scalar" or trainer.is_event:
        return -np.log(max(error_of(trainer, trial), LEAST_SD))
    sd = np.maximum(trial.sd, LEAST_SD)
    log_densities = stats.t.logpdf(trial.Y, _TAIL_FREEDOM, loc=trial.mean, scale=sd)
    slopes = trial.recipe.warp.slope(trainer.scaled(trial.recipe.features))
    log_jacobians = np.log(slopes[:, 0]) - np.log(np.abs(trial.normalisation.scale))
    return float(log_densities.mean() + log_jacobians.mean())


def _needs_refitting(trainer: Trainer, entries: int) -> bool:
    """Whether leaving one run out would flatter the fit, and fitting afresh is quick enough."""
    if trainer.slopes:
        return False
    runs = len(trainer.examples)
    if trainer.has_repeats and entries <= _QUICK_ENTRIES:
        return runs <= (_MOST_REPEATS_REFITTED if entries == 1 else _QUICK_RUNS)
    return runs <= (_MOST_RUNS_REFITTED if entries == 1 else _MOST_ARRAYS_REFITTED)


def _can_censor(trainer: Trainer) -> bool:
    if trainer.is_event or len(trainer.examples) > _QUICK_RUNS:
        return False
    off_bounds = np.count_nonzero(trainer.sides == 0)
    return bool(trainer.sides.any() and off_bounds >= _LEAST_RUNS_OFF_BOUNDS)


def _better_with_censoring(trainer: Trainer, holder: Trial) -> Trial:
    """A value on a bound has no density, so these two are compared by their errors."""
    challenger = trainer.cross_validated(trainer.train(replace(holder.recipe, censored=True)))
    values = trainer.examples.values
    if normalised_error(values, challenger.predicted) < normalised_error(values, holder.predicted):
        return challenger
    return holder


def _inflation(trainer: Trainer, trial: Trial) -> float:
    """The factor by which the errors outgrew their predicted standard deviations, or else 1."""
    residuals: Array = (trial.Y - trial.mean)[:, 0]
    # A run on a bound is predicted exactly by any value beyond that bound.
    residuals[trainer.sides * residuals < 0] = 0
    claimed = trial.sd[:, 0] > 0
    if not claimed.any():
        return 1.0
    return max(1.0, root_mean_square(residuals[claimed] / trial.sd[claimed, 0]))
