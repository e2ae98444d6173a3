import re
from pathlib import Path

import pytest

import sutura

FLAP = 'model = "flap"\n'
THETA = "[inputs]\ntheta = { uniform = [0, 180] }\n"
RUNS = "[sampling]\nruns = 20\n"
STUDY = FLAP + THETA + RUNS


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (STUDY + "sed = 1", "sampling: unknown key 'sed'. Did you mean 'seed'?"),
        (STUDY + "[optimize]", "Did you mean 'optimise'?"),
        (STUDY + 'method = "sobel"', "Did you mean 'sobol'?"),
        (STUDY + "timeout = nan", "sampling.timeout"),
        (STUDY.replace("flap", "flop"), "Did you mean 'flap'?"),
        (STUDY.replace("theta", "teta"), "Did you mean 'theta'?"),
        (STUDY.replace("0, 180", "180, 0"), "low to high"),
        (STUDY.replace("180", '"3 mm"'), "unit like degree"),
        (STUDY.replace("180", "nan"), "finite"),
        (STUDY.replace("20", "2000000"), "1000000"),
        (STUDY.replace("20", "10001") + "[surrogate]", "at most 10,000"),
        (STUDY.replace("20", "3") + "[surrogate]", "too few runs"),
        (FLAP + THETA + "kappa = { uniform = [0.1, 0.4] }\n" + RUNS, "kappa is 0.4, but must be"),
        (FLAP + THETA + "pattern = { uniform = [0, 1] }\n" + RUNS, "values = [...]"),
        (FLAP + THETA + "flap_length = { uniform = [40, 400] }\n" + RUNS, "leaves the disc"),
        (FLAP + THETA + "side_length = { uniform = [9, 20] }\n" + RUNS, "acts only when"),
        (STUDY + "[parameters]\nmesh_size = 0.01", "past the limit of 5,000,000"),
        (STUDY + "[parameters]\ntheta = 1", "both fixed"),
        (STUDY + "[parameters]\nmu = 5 kPa", "not valid TOML"),
        (STUDY + '[surrogate]\noutputs = ["strian"]', "Did you mean 'strain'?"),
        (STUDY + '[optimise]\nvariables = ["k1"]\ncosts = ["mean_strain"]', "must be varied"),
        (STUDY + '[optimise]\nvariables = ["theta"]\ncosts = ["strain"]', "one number"),
        (STUDY + '[optimise]\nvariables = ["theta"]', "optimise.costs: this key is required"),
        (STUDY + "[propagation.inputs]\ntheta = { uniform = [90, 270] }", "outside the study's"),
        (STUDY + "[inference.measured]\nmean_strain = { values = 0.04, sd = 0 }", "sd must be"),
        (FLAP + THETA + '[sampling]\nmethod = "grid"', "levels"),
        (FLAP + RUNS, "nothing to vary"),
        (STUDY + "#" * 1_000_001, "limit of 1 MB"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_study_is_refused_before_any_work(write, text, message):
    with pytest.raises(sutura.InputError, match=re.escape(message)) as refusal:
        sutura.run_study(write("bad.toml", text), "out")
    assert "bad.toml" in str(refusal.value)
    assert not Path("out").exists()


def test_a_functions_outputs_are_checked_at_its_first_run(beam, calls):
    with pytest.raises(sutura.InputError, match="Did you mean 'tip'"):
        beam(parameters={"pause": 0.05}, sampling={"runs": 50}, surrogate={"outputs": ["tipp"]})
    assert len(calls()) < 5
