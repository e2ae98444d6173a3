"""The materials that could have given a set of tensile tests: a Bayesian fit.

1. `readings.py` reads the user's table into `Tests`.
2. `experiments.py` predicts what any skin would have measured, by one of the `laws.py`.
3. `likelihood.py` weighs those predictions against the readings.
4. `fit_skin` samples the posterior by Markov chain Monte Carlo, and returns a `SkinFit`.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from sutura.arrays import Array
from sutura.errors import InputError, RunFailed
from sutura.fitting.experiments import Tests
from sutura.fitting.laws import OwnLaw
from sutura.fitting.likelihood import StressLikelihood
from sutura.fitting.pictures import draw_fit
from sutura.fitting.readings import Layout, read_tests
from sutura.io.files import to_json, write_whole
from sutura.io.folders import OutputFolder
from sutura.io.spreadsheets import to_csv
from sutura.parameters import Parameter
from sutura.uq.distributions import Discrete
from sutura.uq.mcmc import sample_posterior

_SAMPLES = 1000
_MOST_STEPS = 80_000  # A real specimen that the law suits poorly can need 30,000.

# Beyond these, a note warns the reader. The first two concern a 95% interval.
_WIDE_KAPPA_INTERVAL = 0.15  # Nearly half of all that κ can be
_WIDE_RATIO = 10  # Of the upper end to the lower, for the other parameters
_POOR_MISFIT = 0.1


# Residuals are taken for the law's own error if they reach both of these.
_SMALL_MISFIT = 0.02
_SMOOTH = 0.6  # The correlation of each residual with the next
_LEAST_WEIGHT = 0.15  # Of a reading in that case
_FIBRE_ANGLE = Parameter("fibre_angle", unit="degree")


@dataclass(frozen=True)
class SkinFit:
    """The posterior of the skin's parameters.

    Attributes:
        samples: Equally likely materials, a row each, in the flap's units.
        fibre_angles: For each row, if they were fitted. They belong to the specimen, not the skin.
    """

    tests: Tests
    samples: pd.DataFrame
    diagnostics: dict[str, float]
    fibre_angles: Array | None = None

    @property
    def unknowns(self) -> pd.DataFrame:
        """The samples, with any angles."""
        if self.fibre_angles is None:
            return self.samples
        return self.samples.assign(fibre_angle=self.fibre_angles)

    @cached_property
    def misfit(self) -> float:
        """The relative L2 distance from the measured stresses to the median curves."""
        residuals = np.median(self._predicted, axis=0) - self.tests.measured
        return float(np.linalg.norm(residuals) / np.linalg.norm(self.tests.measured))

    @cached_property
    def _predicted(self) -> Array:
        """The stresses that each sample would have given in the tests, a row each."""
        skins = {str(name): column.to_numpy() for name, column in self.unknowns.items()}
        return self.tests.predicted(skins)

    @property
    def notes(self) -> list[str]:
        """What a reader must know before using the samples, in sentences."""
        notes = ["The intervals are for these specimens. They leave out how patients differ."]
        intervals = self.samples.quantile([0.025, 0.975]).items()
        wide = [str(name) for name, (low, high) in intervals if _is_wide(str(name), low, high)]
        if wide:
            notes.append(
                f"These tests hardly fix {' or '.join(wide)} by itself, so keep each row of "
                "samples together."
            )
        if self.tests.points["angle"].nunique() == 1 and not self.tests.biaxial:
            notes.append(
                "One direction says nothing of the others, which a flap also stretches. Add a test "
                "across the fibres."
            )
        if self.misfit > _POOR_MISFIT:
            notes.append(
                f"The law misses the tests by {self.misfit:.0%}. Check their angles and that "
                "they are of one specimen, or try another law."
            )
        return notes

    @property
    def best(self) -> dict[str, float]:
        """The sample that comes nearest to the readings, for a single solve."""
        misses = np.linalg.norm(self._predicted - self.tests.measured, axis=1)
        return {str(name): float(x) for name, x in self.samples.iloc[misses.argmin()].items()}

    def distributions(self) -> dict[str, Discrete]:
        """The samples as the inputs of an analysis, which then draws whole rows of them."""
        return {
            name: Discrete(tuple(self.samples[name]), joint=True)
            for name in self.tests.law.parameters
        }

    def describe(self) -> dict[str, Any]:
        """The content of `fit.json`."""
        posterior = {}
        for name, (low, median, high) in self.unknowns.quantile([0.025, 0.5, 0.975]).items():
            unit = self.tests.law.parameters.get(str(name), _FIBRE_ANGLE).unit
            posterior[name] = {"median": median, "interval_95": [low, high], "unit": unit}
        return {
            "posterior": posterior,
            "best": self.best,
            "misfit": self.misfit,
            "diagnostics": self.diagnostics,
            "notes": self.notes,
        }

    def plot(self) -> Figure:
        """The fitted curves through the readings, and the samples in pairs of parameters."""
        return draw_fit(self.tests, self.unknowns)

    def save(self, folder: str | PathLike[str]) -> None:
        """Write `samples.csv`, `fit.json` and `fit.png`."""
        with_units = self.samples.rename(columns=lambda name: self.tests.law.parameters[name].label)
        with fit_folder(Path(folder)).staging() as staging:
            write_whole(staging / "samples.csv", to_csv(with_units))
            write_whole(staging / "fit.json", to_json(self.describe(), indent=1))
            self.plot().savefig(staging / "fit.png", dpi=160)


def fit_folder(folder: Path, reads: Sequence[Path] = ()) -> OutputFolder:
    """The place for a fit's files, checked."""
    output = OutputFolder(folder, "fit", reads)
    output.check(["samples.csv", "fit.json", "fit.png"])
    return output


def fit_skin(
    table: str | PathLike[str] | Sequence[str | PathLike[str]],
    stress: str,
    seed: int = 0,
    *,
    columns: str | Sequence[str] | Mapping[str, str] | None = None,
    unit: str = "",
    angle: float | str | None = None,
    material: Any = None,
) -> SkinFit:
    """Sample the posterior of a law's parameters: by default, `mu`, `k1`, `k2` and `kappa`.

    Args:
        table: The file of tensile tests, or a list of them.
        stress: "nominal" if the table gives force over the original area, or else "true".
        columns: What each column is, or by Sutura's names the files' own headings.
        unit: Of stresses that state none.
        angle: Of the fibres from x, in degrees, or "fit".
        material: A dataclass with a method `energy(F)`, as for the flap.
    """
    paths = [Path(table)] if isinstance(table, str | PathLike) else [*map(Path, table)]
    if not paths:
        raise InputError("name a file of tests.")
    tests = read_tests(paths, stress, Layout.of(columns, unit), angle)
    if material is not None:
        law = OwnLaw(material)
        has_fibres = any(field.name == "theta" for field in fields(material))
        tests = replace(tests, law=law, fits_angle=tests.fits_angle and has_fibres)

    rng = np.random.default_rng(seed)
    likelihood = _likelihood_for(tests, rng)
    try:
        draws, diagnostics = sample_posterior(
            likelihood.log_likelihood, likelihood.size, rng, _MOST_STEPS
        )
    except RunFailed:
        raise RunFailed(
            "the fit did not converge. Check the angles, or fit each specimen alone."
        ) from None
    skins = likelihood.unknowns(draws[:_SAMPLES]).skins
    angles = skins.pop("fibre_angle", None)
    return SkinFit(likelihood.tests, pd.DataFrame(skins), diagnostics, angles)


def _likelihood_for(tests: Tests, rng: np.random.Generator) -> StressLikelihood:
    """The likelihood that suits the residuals of a least-squares fit.

    They may be noise, or the law's own error, which is smooth. If they are the law's, noise in
    proportion to the stress would give up the high stresses for the low ones. And neighbouring
    readings then say much the same, so each counts for less.
    """
    likelihood = StressLikelihood(tests)
    residuals = likelihood.least_squares_residuals(rng)
    if np.linalg.norm(residuals) < _SMALL_MISFIT * np.linalg.norm(tests.measured):
        return likelihood
    correlation = np.corrcoef(residuals[1:], residuals[:-1])[0, 1]
    if correlation < _SMOOTH:
        return likelihood
    weight = max((1 - correlation) / (1 + correlation), _LEAST_WEIGHT)
    return StressLikelihood(tests, even_noise=True, weight=weight)


def _is_wide(name: str, low: float, high: float) -> bool:
    """Whether a parameter's 95% interval says little about it."""
    if name == "kappa":
        return high - low > _WIDE_KAPPA_INTERVAL
    return low > 0 and high > _WIDE_RATIO * low
