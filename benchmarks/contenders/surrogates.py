"""Surrogates of a table of fields or curves. Each is fitted, and gives a function that predicts.

The alternatives fit a Matérn-5/2 process, with a length scale for each input and with noise, to
each of the principal components that scikit-learn finds.
"""

import warnings

import numpy as np
from sklearn.decomposition import PCA

warnings.simplefilter("ignore")


def sutura(X, Y, variance):
    """Without a variance, it chooses its own number of components."""
    from sutura.surrogates.kriging import PCAKriging

    return PCAKriging(variance=variance, n_jobs=1).fit(X, Y).predict


def scikit_learn(X, Y, variance):
    from sklearn.gaussian_process import GaussianProcessRegressor, kernels

    # From its default start and bounds, the process collapses to the mean on these data.
    kernel = kernels.ConstantKernel() * kernels.Matern([0.4] * X.shape[1], (0.05, 100), nu=2.5)
    kernel += kernels.WhiteKernel(1e-3, (1e-10, 1))
    pca = PCA(variance, whiten=True).fit(Y)
    processes = [GaussianProcessRegressor(kernel).fit(X, y) for y in pca.transform(Y).T]
    return lambda new: pca.inverse_transform(np.transpose([p.predict(new) for p in processes]))


def smt(X, Y, variance):
    """With two starts, since its default of ten takes several times as long."""
    from smt.surrogate_models import KRG

    pca, processes = PCA(variance, whiten=True).fit(Y), []
    for y in pca.transform(Y).T:
        processes.append(KRG(corr="matern52", eval_noise=True, n_start=2, print_global=False))
        processes[-1].set_training_values(X, y)
        processes[-1].train()
    return lambda new: pca.inverse_transform(np.hstack([p.predict_values(new) for p in processes]))


def gpytorch(X, Y, variance):
    """A batch of independent exact processes, trained by Adam."""
    import gpytorch as gp
    import torch

    pca = PCA(variance, whiten=True).fit(Y)
    x, y = torch.tensor(X), torch.tensor(pca.transform(Y).T.copy())
    batch, floor = {"batch_shape": y.shape[:1]}, gp.constraints.GreaterThan(1e-6)

    class Processes(gp.models.ExactGP):
        def __init__(self):
            super().__init__(
                x, y, gp.likelihoods.GaussianLikelihood(noise_constraint=floor, **batch)
            )
            self.mean = gp.means.ConstantMean(**batch)
            matern = gp.kernels.MaternKernel(2.5, ard_num_dims=X.shape[1], **batch)
            self.kernel = gp.kernels.ScaleKernel(matern, **batch)

        def forward(self, x):
            return gp.distributions.MultivariateNormal(self.mean(x), self.kernel(x))

    model = Processes().double()
    likelihood = gp.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    optimiser = torch.optim.Adam(model.parameters(), lr=0.1)
    for _ in range(100):
        optimiser.zero_grad()
        (-likelihood(model(x), y).sum()).backward()
        optimiser.step()
    model.eval()
    return lambda new: pca.inverse_transform(model(torch.tensor(new)).mean.detach().numpy().T)


def predictions(folds, library, variance):
    """For each fold of training inputs, training outputs and new inputs."""
    fit = {"Sutura": sutura, "scikit-learn": scikit_learn, "SMT": smt, "GPyTorch": gpytorch}[
        library
    ]
    for X, Y, new in folds:
        yield fit(X, Y, variance)(new)
