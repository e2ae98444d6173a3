import re

import numpy as np
import pytest

import sutura
from sutura import uq

pytestmark = pytest.mark.slow

PATIENT = {"mu": 0.0052, "k1": 0.05, "k2": 90, "kappa": 0.2, "theta": 45}


@pytest.fixture(scope="module")
def study(flap_study):
    return sutura.open_study(flap_study)


@pytest.fixture(scope="module")
def solved():
    return sutura.model("flap", skin="paper", resolution="coarse")(**PATIENT)


def test_it_advances_across_the_fibres(study):
    best = study.summary["optimum"]["mean_strain"]["expected"]
    assert best["at"]["theta"] == pytest.approx(90, abs=2)
    assert best["solved"] == pytest.approx(best["predicted"], rel=0.005)
    assert "square across" in study.summary["recommendation"]


def test_the_strain_field_is_within_its_error_and_its_intervals(study, solved):
    validation = study.summary["validation"]["strain"]
    assert validation["mean_relative_error"] <= 0.015
    assert 0.9 <= validation["coverage_95"] <= 0.99
    guess = study.surrogate(**PATIENT)
    error = guess["strain"] - solved["strain"]
    assert np.linalg.norm(error) < 0.015 * np.linalg.norm(solved["strain"])
    assert np.mean(abs(error) < 3 * guess.sd["strain"]) > 0.95


def test_a_period_of_theta_changes_nothing(study):
    assert study.surrogate(theta=-30)["strain"] == pytest.approx(
        study.surrogate(theta=150)["strain"]
    )


def test_theta_dominates_at_every_key_point(study):
    for order in ("first", "total"):
        shares = dict(study.summary["sensitivity"]["key_strain"][order])
        assert (np.array(shares.pop("theta")) > np.max(list(shares.values()), axis=0)).all()


def test_the_error_budget_has_every_source(study):
    budget = study.summary["error_budget"]
    assert 1e-4 < budget["mean_strain"]["mesh"] < 0.01 < budget["strain"]["mesh"] < 0.1
    assert 0 < budget["strain"]["truncation"] < 0.01
    assert 0 < budget["mean_strain"]["sampling"] < 0.01


def test_strains_fix_the_ratio_of_the_moduli_and_not_both(study, solved):
    places = [(35, 0), (-35, 15), (5, 20)]
    nodes = [np.linalg.norm(solved.domain["points"] - place, axis=1).argmin() for place in places]
    measured = [
        uq.Measurement("key_strain", solved["key_strain"], sd=0.001),
        uq.Measurement("strain", solved["strain"][nodes], sd=0.001, at=places),
    ]
    posterior = uq.calibrate(study.surrogate, study.inputs, measured, known={"theta": 45})
    assert "only through k1/mu" in " ".join(posterior.statements)
    low, high = posterior.interval("kappa")
    assert low < PATIENT["kappa"] < high < low + 0.1


def test_the_report_opens_offline_and_leads_with_the_recommendation(flap_study):
    page = (flap_study / "report.html").read_text()
    assert re.findall("<h2>(.*)</h2>", page)[:4] == [
        "Recommendation",
        "How far to trust this",
        "The recommended choice",
        "The cost of each choice",
    ]
    assert not re.search(r'(src|href)="(?!data:|explorer\.html)', page)
    assert page.count("<img") == len(list((flap_study / "figures").glob("*.pdf")))
