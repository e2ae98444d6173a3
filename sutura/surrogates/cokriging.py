"""An emulator of a few costly runs that also learns from many cheap ones, as of a coarser mesh.

    y(x) = ρ · cheap(x) + δ(x)

The cheap level has a Kriging of its own, and a second learns the difference δ, which is often small
or smooth. This is Kennedy and O'Hagan's model, in its recursive form. Its modes are those of the
two side by side, so it predicts just as one `PCAKriging` does.
"""

from operator import attrgetter
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree

from sutura.arrays import Array, root_mean_square
from sutura.surrogates.emulator import EmulatorState
from sutura.surrogates.kernels import spans_of
from sutura.surrogates.kriging import PCAKriging

_SAME_PLACE = 1e-9  # Of the features' spans
_REFINEMENTS = 2  # Of ρ, for a single number
_CLEARLY_BETTER = 0.9  # The share of its error that another ρ must get down to, to replace 1
_CHEAP_ERRORS = ("cheap_residuals_", "cheap_sd_", "runs_")


class _Difference(NamedTuple):
    """One value of ρ, the Kriging of its δ, and their leave-one-out error together."""

    rho: float
    kriging: PCAKriging
    error: float


class CoKriging(PCAKriging):
    """Kriging of two levels. Every setting but `cheap` is that of the Kriging of δ.

    Args:
        cheap: The cheap level's Kriging, already fitted to the same features.

    Attributes:
        rho_: ρ. It is 0 if the cheap runs tell nothing, or do harm.
        runs_: The features of the costly runs.
        cheap_residuals_, cheap_sd_: Of the cheap scores at each costly run, had no cheap run been
            made at the same inputs.
    """

    kind: ClassVar[str] = "cokriging"

    def __init__(
        self,
        kernel: str = "matern52",
        variance: float | None = None,
        standardise: bool = False,
        n_jobs: int = -1,
        cheap: Any = None,
    ) -> None:
        super().__init__(kernel, variance, standardise, n_jobs)
        self.cheap = cheap

    def fit(self, X: Array, y: Array, slopes: tuple[Array, Array] | None = None) -> Self:
        assert slopes is None, "Derivatives and a cheap level do not go together."
        cheap = self.cheap
        at_runs = cheap.posterior(X)
        self.cheap_residuals_, self.cheap_sd_ = self._cheap_errors(X)
        self.rho_, difference, _ = self._best_difference(X, y, at_runs)

        self.runs_ = X
        self.processes_ = [*cheap.processes_, *difference.processes_]
        self.components_ = np.vstack([self.rho_ * cheap.components_, difference.components_])
        self.mean_ = self.rho_ * cheap.mean_ + difference.mean_
        # What the cheap modes leave out is part of δ.
        self.truncation_ = difference.truncation_
        cheap_scores, _ = cheap.posterior_scores(X)
        self.scores_ = np.hstack([cheap_scores, difference.scores_])
        held = self.scores_.var(axis=0) * (self.components_**2).sum(axis=1)
        whole = held.sum() + self.truncation_.sum()
        self.explained_variance_ratio_ = held / whole if whole else held
        return self

    @classmethod
    def ignoring_cheap_level(cls, kriging: PCAKriging, X: Array) -> Self:
        """With ρ = 0, so that δ is a Kriging that was fitted to the costly runs X alone."""
        description, arrays = kriging.state()
        no_modes = np.empty((len(X), 0))
        own = {"cheap_residuals_": no_modes, "cheap_sd_": no_modes, "runs_": X}
        return cls.from_state(EmulatorState({**description, "rho": 0.0}, {**arrays, **own}))

    def _best_difference(self, X: Array, y: Array, cheap: Array) -> _Difference:
        """The ρ with which runs that are left out are predicted best, and the Kriging of its δ."""
        cheap_misses = self.cheap_residuals_ @ self.cheap.components_

        def trial(rho: float) -> _Difference:
            delta = y - rho * cheap
            kriging = PCAKriging(self.kernel, self.variance, self.standardise, self.n_jobs)
            left_out, _ = kriging.fit(X, delta).leave_one_out()
            error = root_mean_square(delta - left_out + rho * cheap_misses)
            return _Difference(rho, kriging, error)

        usual = trial(1.0)
        trials = [usual, *map(trial, _slopes_of(y, cheap, X))]
        if y.shape[1] == 1:
            trials.append(trial(0.0))
            for _ in range(_REFINEMENTS):
                processes = min(trials, key=attrgetter("error")).kriging.processes_
                if processes:
                    trials.append(trial(processes[0].slope_between(cheap, y)))
        best = min(trials, key=attrgetter("error"))
        return best if best.error < _CLEARLY_BETTER * usual.error else usual

    def _cheap_errors(self, X: Array) -> tuple[Array, Array]:
        """The residuals and the sd of the cheap scores at X, with any cheap run there left out.

        Such a twin makes the cheap level exact at a costly run, as it is at no new inputs.
        """
        _, sd = self.cheap.posterior_scores(X)
        residuals = np.zeros_like(sd)
        if self.cheap.processes_:
            span = spans_of(self.cheap.runs())
            distances, nearest = KDTree(self.cheap.runs() / span).query(X / span)
            has_twin = distances < _SAME_PLACE
            of_twins, sd_of_twins = self.cheap.leave_one_out_scores()
            residuals[has_twin] = of_twins[nearest[has_twin]]
            sd[has_twin] = sd_of_twins[nearest[has_twin]]
        return residuals, sd

    def unseen(self, X: Array) -> tuple[Array, Array]:
        """The prediction and its sd at costly runs that are held out, with their cheap twins."""
        scores, sd = self.posterior_scores(X)
        residuals, cheap_sd = self._cheap_errors(X)
        scores[:, : residuals.shape[1]] -= residuals
        sd[:, : residuals.shape[1]] = cheap_sd
        return self._from_scores(scores), self._sd_from_scores(sd)

    def runs(self) -> Array:
        return self.runs_

    def leave_one_out_scores(self) -> tuple[Array, Array]:
        modes_so_far = np.cumsum([len(process.variance_) for process in self.processes_])
        of_difference = [
            process.leave_one_out()
            for process, modes in zip(self.processes_, modes_so_far, strict=True)
            if modes > self.cheap_sd_.shape[1]
        ]
        residuals, sd = zip((self.cheap_residuals_, self.cheap_sd_), *of_difference, strict=True)
        return np.hstack(residuals), np.hstack(sd)

    def state(self) -> EmulatorState:
        description, arrays = super().state()
        own = {name: getattr(self, name) for name in _CHEAP_ERRORS}
        return EmulatorState({**description, "rho": self.rho_}, {**arrays, **own})

    @classmethod
    def from_state(cls, state: EmulatorState) -> Self:
        cokriging = super().from_state(state)
        cokriging.rho_ = state.description["rho"]
        for name in _CHEAP_ERRORS:
            setattr(cokriging, name, state.arrays[name])
        return cokriging


def _slopes_of(y: Array, cheap: Array, X: Array) -> list[float]:
    """Guesses at ρ by least squares: beside a constant and, if runs allow, a linear trend."""
    constant = np.ones((len(X), 1))
    trends = [constant]
    if len(X) > X.shape[1] + 2:
        trends.append(np.hstack([constant, (X - X.mean(axis=0)) / spans_of(X)]))
    slopes = []
    for trend in trends:
        rest = cheap - trend @ np.linalg.lstsq(trend, cheap)[0]
        if np.vdot(rest, rest) > _SAME_PLACE**2 * np.vdot(cheap, cheap):
            slopes.append(float(np.vdot(rest, y) / np.vdot(rest, rest)))
    return slopes
