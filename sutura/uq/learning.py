"""Active learning: the runs that would most improve a surrogate."""

from collections.abc import Sequence

import numpy as np

from sutura.model import Columns
from sutura.surrogates.model import Surrogate
from sutura.uq.inputs import Inputs

_CANDIDATES = 1024


def most_useful(
    surrogate: Surrogate, inputs: Inputs, outputs: Sequence[str], count: int, seed: int
) -> Columns:
    """Pick runs one by one, each to remove the most relative variance over all likely inputs.

    A Gaussian process's variance does not depend on the values observed, so a whole batch can be
    chosen before any of it is run.
    """
    candidates = inputs.sample(max(_CANDIDATES, 2 * count), seed)
    bands = []
    for name in outputs:
        emulator, X, _ = surrogate.encode(candidates, name)
        kriging = emulator.kriging
        sizes = (kriging.posterior(X).reshape(len(X), -1) ** 2).sum(axis=1)
        weights = 1 / np.maximum(sizes, 0.1 * sizes.mean() + 1e-300)
        lengths = iter((kriging.components_**2).sum(axis=1))
        for process in kriging.processes_:
            variance = sum(v * next(lengths) for v in process.variance_)
            bands.append((variance * weights, process.posterior_correlation(X)))

    chosen: list[int] = []
    for _ in range(count):
        gain = np.zeros(len(X))
        for weights, C in bands:
            gain += np.einsum("i,ij,ij->j", weights, C, C) / (C.diagonal().clip(0) + 1e-12)
        gain[chosen] = -1
        chosen.append(best := int(gain.argmax()))
        for _, C in bands:
            C -= np.outer(C[best], C[best] / (max(C[best, best], 0) + 1e-12))
    return {name: column[chosen] for name, column in candidates.items()}
