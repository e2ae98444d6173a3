"""Multilevel models of each gauge, with the loading direction as the group.

    v = (β + uⱼ) f + (α + aⱼ) + e

A reading v under a force f in direction j has a common slope β and intercept α. The direction's
own departures u and a, and the noise e, are independent and normal.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag

from sutura.arrays import Array
from sutura.errors import InputError
from sutura.forceps.loads import MIXED, Loads
from sutura.forceps.response import GaugeResponse

_SLOPE, _INTERCEPT = 0, 1  # Columns of the fixed terms

VARYING = {"slope": [_SLOPE], "intercept": [_INTERCEPT], "both": [_SLOPE, _INTERCEPT]}
"""For each choice, the terms that differ from one direction to another."""


@dataclass(frozen=True)
class MixedModel:
    """A fitted linear mixed model.

    Attributes:
        within: The variance of the noise.
        between: The variance of each random effect.
        effects: The fixed effects, then each group's best linear unbiased predictions (BLUP).
        errors: The covariance of the effects' prediction errors.
    """

    within: float
    between: Array
    effects: Array
    errors: Array


def multilevel(loads: Loads, intercept: bool, varying: str, reml: bool) -> GaugeResponse:
    """The response from a mixed model of each gauge. Rows without any load are left out."""
    force_count = len(loads.forces)
    loaded = loads.applied.any(axis=1)
    directions = loads.directions[loaded]
    if force_count < 2 or (directions == MIXED).any():
        raise InputError("a multilevel model needs two forces or more, each applied alone.")
    if varying != "slope" and not intercept:
        raise InputError("an intercept that is not fitted cannot vary.")

    force = (loads.applied / loads.scales)[loaded, directions]
    fixed = np.column_stack([force, np.ones(len(force))]) if intercept else force[:, None]
    random = fixed[:, VARYING[varying]]
    models = [
        fit_mixed(readings, fixed, random, directions, reml)
        for readings in loads.readings[loaded].T
    ]

    T = _effects_to_coefficients(fixed.shape[1], VARYING[varying], force_count)
    gauge_count = len(models)
    term_count = len(T)
    # The gauges are fitted apart, so one's coefficients are independent of another's.
    covariance = block_diag(*(T @ model.errors @ T.T for model in models))
    covariance = covariance.reshape(gauge_count, term_count, gauge_count, term_count)
    noise = np.diag([model.within for model in models])
    return GaugeResponse(
        degree=1,
        coefficients=np.transpose([T @ model.effects for model in models]),
        covariance=covariance.transpose(1, 0, 3, 2),
        noise=np.tile(noise, (force_count, 1, 1)),
        freedom=np.full(force_count, len(directions) - term_count),
    )


def _effects_to_coefficients(fixed_count: int, varying_terms: list[int], group_count: int) -> Array:
    """The matrix that adds each direction's random effects to the fixed ones.

    It has a row for each direction's slope. Then comes a row for each direction's intercept if
    that varies, or else one for the common intercept if there is one.
    """
    rows = []
    for term in range(fixed_count):
        one_for_each_group = term == _SLOPE or term in varying_terms
        for group in range(group_count if one_for_each_group else 1):
            of_fixed = np.eye(fixed_count)[term]
            of_random = np.zeros((group_count, len(varying_terms)))
            if term in varying_terms:
                of_random[group, varying_terms.index(term)] = 1
            rows.append(np.append(of_fixed, of_random))
    return np.array(rows)


def fit_mixed(
    response: Array, fixed: Array, random: Array, groups: Array, reml: bool = True
) -> MixedModel:
    """Fit a linear mixed model whose random effects are independent of each other.

    Args:
        fixed, random: A column for each term. Each random term varies from group to group.
        groups: The group of each observation, numbered from 0.
        reml: Estimate the variances by restricted maximum likelihood, and not the plain kind.
    """
    within, between = _variance_components(response, fixed, random, groups, reml)

    group_count = groups.max() + 1
    members = np.eye(group_count)[groups]
    random_by_group = (members[:, :, None] * random[:, None, :]).reshape(len(groups), -1)

    # Henderson's equations give the effects. Each random effect is written as its sd times a
    # standard normal variable, so that they still hold when a variance is 0.
    scales = np.append(np.ones(fixed.shape[1]), np.tile(np.sqrt(between), group_count))
    W = np.hstack([fixed, random_by_group]) * scales
    is_random = np.arange(len(scales)) >= fixed.shape[1]
    covariance = np.linalg.inv(W.T @ W / within + np.diag(is_random))
    effects = scales * (covariance @ W.T @ response) / within
    return MixedModel(within, between, effects, errors=covariance * np.outer(scales, scales))


def _variance_components(
    response: Array, fixed: Array, random: Array, groups: Array, reml: bool
) -> tuple[float, Array]:
    """The variance of the noise, and that of each random effect, from statsmodels."""
    from statsmodels.regression.mixed_linear_model import MixedLM, VCSpec

    scale = response.std()  # So that the optimiser's tolerance does not depend on the unit
    # As variance components the effects are independent by construction, whatever the optimiser.
    members = [groups == group for group in np.unique(groups)]
    components = VCSpec(
        names=[f"effect {number}" for number in range(random.shape[1])],
        colnames=[[["effect"]] * len(members)] * random.shape[1],
        mats=[[term[rows, None] for rows in members] for term in random.T],
    )
    with warnings.catch_warnings():
        # With few groups a variance is often 0, which statsmodels warns of.
        warnings.simplefilter("ignore")
        model = MixedLM(response / scale, fixed, groups, exog_vc=components)
        fitted = model.fit(reml=reml, method=["bfgs", "powell"], gtol=1e-7)
    return fitted.scale * scale**2, fitted.vcomp * scale**2
