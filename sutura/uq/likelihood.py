"""How likely given inputs make some measurements.

The measured values d are normal about the model's prediction m of them. Their covariance Σ is that
of the noise, plus the model's own if it only estimates the output. With Σ = LLᵀ,

    log-likelihood = −½ |L⁻¹(d − m)|² − log det L + a constant.
"""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sutura.arrays import Array, Columns, rows_of
from sutura.errors import InputError, located
from sutura.model import Model
from sutura.parameters import Values
from sutura.uq.columns import constant_columns, run_count
from sutura.uq.discrepancy import Discrepancy
from sutura.uq.measurements import Measurement, finite_numbers, places_of, reading_matrix


class Likelihood:
    """The likelihood of the unknown inputs, for many runs at once.

    Args:
        known: The values that the other inputs had when the measurements were made.
        example: One run of the unknown inputs, from which to learn the outputs' shapes.

    Attributes:
        values: Those of all the measurements, end to end.
        noise: The standard deviation of each value.
        discrepancies: For each measurement, the error that the model may have in it.
    """

    def __init__(
        self, model: Model, measurements: Sequence[Measurement], known: Values, example: Columns
    ) -> None:
        if not measurements:
            raise InputError("there are no measurements.")
        self.model = model
        self.known = known

        result = model.run(model.complete(rows_of(example)[0] | known))
        readings, values, noise = [], [], []
        self.discrepancies: list[Discrepancy] = []
        for measurement in measurements:
            name = measurement.output
            with located(f"the measurement of {name}"):
                shape = model.batch(self._with_known(example), name).shape[1:]
                reading = reading_matrix(result.outputs[name], result.domain, shape, measurement.at)
                measured = finite_numbers(measurement.values).ravel()
                if len(measured) != len(reading):
                    raise InputError(f"it needs {len(reading)} values, and has {len(measured)}.")
            readings.append((name, reading))
            places = places_of(result.outputs[name], result.domain, len(measured), measurement.at)
            self.discrepancies.append(Discrepancy.of(measured, places))
            values.append(measured)
            noise.append(np.broadcast_to(finite_numbers(measurement.sd).ravel(), measured.shape))
        self.values = np.concatenate(values)
        self.noise = np.concatenate(noise)
        self._predictions = [self._prediction_of(name, reading) for name, reading in readings]

    def __call__(self, columns: Columns, scores: Array | None = None) -> Array:
        """The log-likelihood of each run, up to a constant.

        Args:
            scores: Those of the discrepancies in each run, side by side, if they are allowed for.
        """
        residuals, log_determinant = self._whitened_residuals(columns, scores)
        log_likelihood = -(residuals**2).sum(axis=1) / 2 - log_determinant
        # Where runs fail there is no prediction to match, so the posterior stays where they finish.
        finishing = self.model.finishing(self._with_known(columns))
        return log_likelihood if finishing is None else log_likelihood + np.log(finishing)

    def chi_square(self, columns: Columns, scores: Array | None = None) -> Array:
        """|L⁻¹(d − m)|² in each run."""
        residuals, _ = self._whitened_residuals(columns, scores)
        return (residuals**2).sum(axis=1)

    def evidence_of_discrepancy(self, best: Columns) -> list[float]:
        """For each measurement, ln of the Bayes factor for a pattern in one run's residuals."""
        best = self._with_known(best)
        evidence = []
        start = 0
        for prediction, discrepancy in zip(self._predictions, self.discrepancies, strict=True):
            (mean,), covariance = prediction(best)
            own = slice(start, start + len(mean))
            noise = covariance.reshape(len(mean), -1) + np.diag(self.noise[own] ** 2)
            evidence.append(discrepancy.evidence(self.values[own] - mean, noise))
            start = own.stop
        return evidence

    def predict(self, columns: Columns) -> tuple[Array, Array]:
        """What the measurements would read in each run, and the model's own covariance of that."""
        columns = self._with_known(columns)
        predicted = [prediction(columns) for prediction in self._predictions]
        means = np.hstack([mean for mean, _ in predicted])
        return means, _block_diagonal([covariance for _, covariance in predicted])

    def _whitened_residuals(self, columns: Columns, scores: Array | None) -> tuple[Array, Array]:
        """L⁻¹(d − m), whose entries are independent and standard normal, and log det L."""
        mean, covariance = self.predict(columns)
        if scores is not None:
            own_scores = np.split(scores, len(self.discrepancies), axis=1)
            pairs = zip(self.discrepancies, own_scores, strict=True)
            covariance = covariance + _block_diagonal([each.covariance(own) for each, own in pairs])
        L = np.linalg.cholesky(covariance + np.diag(self.noise**2))
        residuals = np.linalg.solve(L, (self.values - mean)[..., None])[..., 0]
        return residuals, np.log(np.linalg.diagonal(L)).sum(axis=-1)

    def _prediction_of(self, name: str, reading: Array) -> Callable[[Columns], tuple[Array, Array]]:
        """A function from runs to the mean and the covariance of one measurement's values."""
        uncertainty = self.model.uncertainty(name)
        if uncertainty is None:
            return partial(self._read_exactly, name, reading)
        return uncertainty.measured(reading)

    def _read_exactly(self, name: str, reading: Array, columns: Columns) -> tuple[Array, Array]:
        """The covariance is zero, and one matrix serves for all the runs."""
        outputs = self.model.batch(columns, name)
        mean = outputs.reshape(len(outputs), -1) @ reading.T
        return mean, np.zeros((len(reading), len(reading)))

    def _with_known(self, columns: Columns) -> Columns:
        return {**constant_columns(self.known, run_count(columns)), **columns}


def _block_diagonal(blocks: list[Array]) -> Array:
    """Square matrices, or stacks of them, along a diagonal. SciPy's is slow for small ones."""
    if len(blocks) == 1:
        return blocks[0]
    stack = np.broadcast_shapes(*(block.shape[:-2] for block in blocks))
    size = sum(block.shape[-1] for block in blocks)
    joined = np.zeros((*stack, size, size))
    start = 0
    for block in blocks:
        end = start + block.shape[-1]
        joined[..., start:end, start:end] = block
        start = end
    return joined
