"""The joint distribution of a study's inputs.

Every design and analysis starts from independent coordinates, in the unit cube or standard normal.
`Inputs` correlates them, then takes each through its own input's quantile function.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import ndtr, ndtri

from sutura.arrays import Array, Columns
from sutura.errors import InputError, located, require_known
from sutura.model import Model
from sutura.uq.designs import sobol
from sutura.uq.distributions import LEAST_PROBABILITY, TAIL, Continuous, Discrete, Distribution

_LEAST_EIGENVALUE = 1e-10  # Of a correlation matrix that can still be factorised


@dataclass(frozen=True)
class Inputs(Mapping[str, Distribution]):
    """A distribution for each input, joined by a Gaussian copula.

    Attributes:
        correlations: By pair of names; pairs left out are independent. For normal inputs these
            are the ordinary correlations, and for others those of their normal scores.
    """

    distributions: Mapping[str, Distribution]
    correlations: Mapping[tuple[str, str], float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        require_known("input", (name for pair in self.correlations for name in pair), self)
        if self and np.linalg.eigvalsh(self.correlation_matrix())[0] < _LEAST_EIGENVALUE:
            raise InputError("no inputs can be so correlated: the matrix is not positive definite.")

    def __getitem__(self, name: str) -> Distribution:
        return self.distributions[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.distributions)

    def __len__(self) -> int:
        return len(self.distributions)

    def from_unit(self, points: Array) -> Columns:
        """Map independent uniform coordinates, a column for each input, to the inputs' values."""
        if self.correlations:
            scores = ndtri(np.clip(points, LEAST_PROBABILITY, 1 - LEAST_PROBABILITY))
            points = ndtr(scores @ np.linalg.cholesky(self.correlation_matrix()).T)
        joint = self._joint_indices()
        columns = {}
        for index, (name, distribution) in enumerate(self.items()):
            # The columns of a joint sample share a coordinate, so that they are drawn by row.
            coordinate = joint[0] if index in joint else index
            columns[name] = distribution.quantile(points[:, coordinate])
        return columns

    def from_normal(self, points: Array) -> Columns:
        """Map independent standard normal coordinates to the inputs' values."""
        return self.from_unit(ndtr(points))

    def sample(self, count: int, seed: int = 0) -> Columns:
        """A quasi-random sample."""
        return self.from_unit(sobol(len(self), count, seed))

    def medians(self) -> dict[str, Any]:
        """A typical value of each input."""
        return {name: distribution.median() for name, distribution in self.items()}

    def groups(self) -> dict[str, list[str]]:
        """The inputs, in the smallest groups that are independent of each other."""
        dependent = self.correlation_matrix() != 0
        joint = self._joint_indices()
        dependent[np.ix_(joint, joint)] = True
        _, labels = connected_components(dependent)
        members: dict[int, list[str]] = {}
        for name, label in zip(self, labels, strict=True):
            members.setdefault(label, []).append(name)
        return {" + ".join(group): group for group in members.values()}

    def without(self, names: Collection[str]) -> "Inputs":
        """The distribution of the other inputs, whatever values these take."""
        distributions = {name: self[name] for name in self if name not in names}
        correlations = {
            pair: correlation
            for pair, correlation in self.correlations.items()
            if set(pair).isdisjoint(names)
        }
        return Inputs(distributions, correlations)

    def given(self, known: Mapping[str, Any]) -> "Inputs":
        """The distribution of the other inputs, once these have taken the known values."""
        others = self.without(known)
        names = list(self)
        free = [names.index(name) for name in others]
        held = [names.index(name) for name in known if name in self]
        matrix = self.correlation_matrix()
        between = matrix[np.ix_(free, held)]
        if not between.any():
            return others

        # The normal scores are jointly normal, so the free ones are a regression on the held ones.
        below = [self[names[index]].probability_below(known[names[index]]) for index in held]
        scores = ndtri(np.clip(below, TAIL, 1 - TAIL))
        regression = between @ np.linalg.inv(matrix[np.ix_(held, held)])
        covariance = matrix[np.ix_(free, free)] - regression @ between.T
        sds = np.sqrt(covariance.diagonal())

        distributions = dict(others)
        for name, mean, sd in zip(others, regression @ scores, sds, strict=True):
            distribution = others[name]
            if isinstance(distribution, Continuous):
                distributions[name] = replace(distribution, score_mean=mean, score_sd=sd)
        correlations = {
            (a, b): covariance[i, j] / (sds[i] * sds[j])
            for (i, a), (j, b) in combinations(enumerate(others), 2)
            if covariance[i, j]
        }
        return Inputs(distributions, correlations)

    def replacing(self, distributions: Mapping[str, Distribution]) -> "Inputs":
        """With other distributions for some inputs. A joint sample brings its own correlations."""
        joint = [name for name, distribution in distributions.items() if _is_joint(distribution)]
        return Inputs({**self, **distributions}, self.without(joint).correlations)

    def within(self, model: Model) -> "Inputs":
        """With unbounded tails cut off where the model's parameters end."""
        distributions = dict(self)
        for name, distribution in self.items():
            parameter = model.parameter(name)
            if isinstance(distribution, Continuous):
                with located(name):
                    distributions[name] = distribution.within(parameter.lower, parameter.upper)
        return Inputs(distributions, self.correlations)

    def _joint_indices(self) -> list[int]:
        return [index for index, each in enumerate(self.values()) if _is_joint(each)]

    def correlation_matrix(self) -> Array:
        """Of the inputs' normal scores."""
        names = list(self)
        matrix = np.eye(len(names))
        for pair, correlation in self.correlations.items():
            i, j = map(names.index, pair)
            matrix[i, j] = matrix[j, i] = correlation
        return matrix


def as_inputs(inputs: Mapping[str, Distribution]) -> Inputs:
    """A plain mapping of distributions stands for independent inputs."""
    return inputs if isinstance(inputs, Inputs) else Inputs(inputs)


def _is_joint(distribution: Distribution) -> bool:
    return isinstance(distribution, Discrete) and distribution.joint
