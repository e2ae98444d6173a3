"""Every shipped study is read, checked and planned, though most take too long to run here."""

import pytest

from sutura.catalogue import examples
from sutura.study.checks import check_study
from sutura.study.study_file import analyses_of, read_plan

# The runs and the validation runs that each file asks for. Sigma points are 2ⁿ + 2n + 1.
RUNS = {
    "ablation-planning": 64,
    "ablation-uncertainty": 2**4 + 2 * 4 + 1,
    "calculix-strip": 40,
    "cheek-flap": 384,
    "flap-design": 512 + 48,
    "flap-orientation": 200 + 50,
    "thrombectomy-sizing": 96,
    "thrombectomy-strain": 100 + 10,
}


@pytest.mark.parametrize("name", examples())
@pytest.mark.slow
def test_an_example_is_planned_with_distinct_runs(name):
    plan = read_plan(name)
    check_study(plan, analyses_of(plan))
    assert len({run.key for run in plan.runs}) == RUNS[name]
