"""Fitting and predicting the flap's strain field, beside scikit-learn."""

import time
import tracemalloc
import warnings

import numpy as np
from common import RANGES, RESULTS, SKIN, flap_study, print_table, relative_error, run_parts
from joblib import Parallel, delayed
from sklearn.decomposition import PCA
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel

import sutura
from sutura.surrogates.features import features_for
from sutura.surrogates.kriging import PCAKriging
from sutura.uq.risk import Risk


def fit_one(X, scores):
    kernel = ConstantKernel() * Matern([0.4] * X.shape[1], (0.05, 100), nu=2.5)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        process = GaussianProcessRegressor(kernel + WhiteKernel(1e-3, (1e-10, 1)), normalize_y=True)
        return process.fit(X, scores)


def scikit_learn(X, Y, new, variance):
    """One process for each component, on all cores."""
    pca = PCA(variance).fit(Y)
    processes = Parallel(-1)(delayed(fit_one)(X, scores) for scores in pca.transform(Y).T)
    scores = np.column_stack([process.predict(new) for process in processes])
    return pca.inverse_transform(scores), len(processes)


def ours(X, Y, new, variance):
    kriging = PCAKriging(variance=variance).fit(X, Y)
    return kriging.predict(new), len(kriging.components_)


def fitting():
    """Both get the same scaled features, kernel and cores. Errors are on 200 other runs."""
    sampling = {"method": "sobol", "runs": 2000, "validation": 200}
    runs = sutura.run_study(flap_study("advancement", "coarse", sampling), RESULTS / "many").runs
    flap = sutura.model("flap")
    features = features_for(flap.outputs["strain"], {n: flap.parameters[n] for n in RANGES}, {}, ())
    X, Y = features({name: runs[name].to_numpy() for name in RANGES})[0], np.stack(runs.strain)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0)

    def rows():
        for count, variance in ((500, 0.9995), (2000, 0.99)):
            for name, fit, kept in (
                ("scikit-learn", scikit_learn, variance),
                ("Sutura", ours, variance),
                ("Sutura", ours, None),
            ):
                start = time.perf_counter()
                predicted, components = fit(X[:count], Y[:count], X[2000:], kept)
                seconds, error = time.perf_counter() - start, relative_error(predicted, Y[2000:])
                yield count, name, kept or "default", components, f"{seconds:.1f}", f"{error:.3%}"

    print_table(["Runs", "Fitted by", "Variance kept", "Components", "Seconds", "Error"], rows())


def predicting():
    """A surrogate of 200 runs at the default resolution."""
    wanted = {"outputs": ["strain", "mean_strain"], "mesh_checks": 0}
    spec = flap_study("advancement", "default", {"runs": 200, "seed": 21}, surrogate=wanted)
    surrogate = sutura.run_study(spec, RESULTS / "paper-advancement").surrogate
    one = SKIN.sample(1)
    for what, call in (
        ("one field", lambda: surrogate.batch(one, "strain")),
        ("one call: every output, with its sd", lambda: surrogate(theta=45, k1=0.05)),
    ):
        call()
        start = time.perf_counter()
        for _ in range(500):
            call()
        print(f"{what}: {2 * (time.perf_counter() - start):.2f} ms")

    risk = Risk(surrogate, SKIN.without(["theta"]), "mean_strain", 1000, 0.1, seed=0)
    tracemalloc.start()
    start = time.perf_counter()
    risk.measure("expected", {"theta": np.arange(181.0)})
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    print(f"181 × 1,000 expectation: {seconds:.2f} s, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    run_parts(fitting, predicting)
