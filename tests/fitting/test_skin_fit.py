import numpy as np
import pandas as pd
import pytest

import sutura
from sutura.fitting import fit_skin, uniaxial_stress
from sutura.fitting.readings import Layout, read_tests
from sutura.fitting.specimen import Deformation, free_width

SKIN = {"mu": 0.005789, "k1": 0.10655, "k2": 107.195, "kappa": 0.233}

DEMIRAY = """
from dataclasses import dataclass
import ufl
import sutura
from sutura.solvers.materials import first_invariant

@dataclass
class Demiray:
    mu: float
    b: float = 5.0

    def energy(self, F):
        return self.mu / (2 * self.b) * (ufl.exp(self.b * (first_invariant(F) - 3)) - 1)

flap = sutura.model("flap", material=Demiray)
"""


def true_stresses(skin, x, y, angle):
    return Deformation(x, y, angle).true_stresses(skin)


def test_the_specimens_stresses_are_the_reference_ones():
    assert true_stresses(SKIN, 1.1, 1.1, 30) == pytest.approx((0.0196804, 0.0120320), rel=1e-5)
    for angle, stress in ((0, 0.0478865), (90, 0.00262204)):
        width = free_width(SKIN, np.array(1.15), np.array(angle))
        assert width == pytest.approx(0.9325048, rel=1e-5)
        assert true_stresses(SKIN, 1.15, width, angle)[0] == pytest.approx(stress, rel=1e-4)
    width = free_width(SKIN, np.array(1.3), np.array(60))
    along, across = true_stresses(SKIN, 1.3, width, 60)
    assert abs(across) < 1e-3 * along


@pytest.fixture
def biaxial(write):
    """Simulated: three ratios of strain, with 3% noise."""
    rng = np.random.default_rng(1)
    rows = ["strain_x (%),strain_y (%),stress_x (kPa),stress_y (kPa)"]
    for ratio in ((1, 1), (1, 0.3), (0.3, 1)):
        for stretches in 1 + np.outer(np.linspace(0, 0.14, 12), ratio):
            nominal = true_stresses(SKIN, *stretches, angle=0) / stretches
            kilopascals = 1000 * nominal * rng.normal(1, 0.03, 2)
            per_cent = 100 * stretches - 100
            rows.append(",".join(f"{value:.5g}" for value in (*per_cent, *kilopascals)))
    return write("tests.csv", "\n".join(rows))


@pytest.mark.slow
def test_a_fit_finds_the_material_and_feeds_a_study(biaxial, command, write):
    printed = command("fit", biaxial, "--stress", "nominal", "--angle", "0").stdout
    write("echo.py", "def skin(mu, k1, k2, kappa):\n    return {'product': k1 * k2}")
    study = write(
        "study.toml",
        'model = "echo.py:skin"\nsampling.runs = 200\n' + printed[printed.index("[inputs]") :],
    )
    runs = sutura.run_study(study, "out", workers=1).table()
    for name, true in SKIN.items():
        assert runs[name].min() < true < runs[name].max()
        assert runs[name].std() < 0.15 * true
    samples = pd.read_csv("fit/samples.csv", float_precision="round_trip")
    assert set(zip(runs.k2, runs.kappa, strict=True)) <= set(
        zip(samples.k2, samples.kappa, strict=True)
    )


@pytest.mark.slow
def test_one_direction_leaves_the_dispersion_open_and_says_so(write):
    stretch = np.linspace(1, 1.18, 400)
    noise = np.random.default_rng(0).normal(1, 0.03, 400)
    stress = uniaxial_stress(stretch, **SKIN) * noise
    rows = (f"{x:.5f}\t{y:.6f}" for x, y in zip(stretch, stress, strict=True))
    found = fit_skin(write("strip.txt", "\n".join(["Stretch\tStress [MPa]", *rows])), "true")
    assert found.misfit < 0.05
    assert any("hardly fix" in note and "kappa" in note for note in found.notes)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("strain_x (%)", "strain_x", "skin cannot reach"),
        ("stress_y (kPa)", "stress_y", "the stress's unit"),
        ("stress_y (kPa)", "force", "'stress_y' is missing"),
    ],
)
def test_an_ambiguous_table_is_refused(biaxial, old, new, cause):
    biaxial.write_text(biaxial.read_text().replace(old, new))
    with pytest.raises(sutura.InputError, match=cause):
        read_tests([biaxial], "true", Layout(), None)


def test_unnamed_tests_part_where_the_angle_changes_or_the_stretch_falls_back(write):
    rows = ["angle,strain (%),stress (kPa)"]
    for angle in (0, 0, 90):
        rows += [f"{angle},{strain},{strain**2}" for strain in (2, 5, 10)]
    tests = read_tests([write("strips.csv", "\n".join(rows))], "true", Layout(), None)
    assert list(tests.points["test"]) == [1, 1, 1, 2, 2, 2, 3, 3, 3]


@pytest.mark.parametrize(
    ("last_row", "cause"), [("A,11,20", "from tearing on"), ("A,2,3", "it unloads again")]
)
def test_more_than_loading_is_refused(write, last_row, cause):
    rows = ["test,strain (%),stress (kPa)", *(f"A,{n},{n**2}" for n in range(1, 11)), last_row]
    with pytest.raises(sutura.InputError, match=f"test A: .*{cause}"):
        read_tests([write("strip.csv", "\n".join(rows))], "true", Layout(), None)


def laboratory_files(write, header, angle=0):
    """Simulated: a file for each path of loading, with nominal stresses in MPa and 2% noise."""
    rng = np.random.default_rng(2)
    paths = []
    for name, ratio in {"equal": (1, 1), "along": (1, 0.3), "across": (0.3, 1)}.items():
        x, y = 1 + np.outer(ratio, np.linspace(0, 0.14, 10))
        true_x, true_y = true_stresses(SKIN, x, y, angle) * rng.normal(1, 0.02, (2, 10))
        rows = [",".join(map(str, row)) for row in zip(x, true_x / x, y, true_y / y, strict=True)]
        paths.append(write(f"{name}.csv", "\n".join([*header, *rows])))
    return paths


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ([], "stretch_x,stress_x,stretch_y,stress_y"),
        (["# Xlam,PX,Ylam,PY"], "stretch_x,stress_x,stretch_y,stress_y"),
        (["Xlam,PX,Ylam,PY"], "stress_y=PY,stretch_x=Xlam,stress_x=PX,stretch_y=Ylam"),
    ],
)
def test_other_headings_or_none_give_the_same_readings(write, header, columns):
    usual = laboratory_files(write, ["stretch_x,stress_x (MPa),stretch_y,stress_y (MPa)"])
    expected = read_tests(usual, "nominal", Layout(), None).points
    found = read_tests(laboratory_files(write, header), "nominal", Layout.of(columns, "MPa"), None)
    pd.testing.assert_frame_equal(found.points, expected)
    assert list(expected["test"].unique()) == ["equal", "along", "across"]


@pytest.mark.parametrize(
    "columns",
    ["stretch,stress,stretch,stress", "stretch=L,stretch=M,stress=P", ["stretch", "-", "stretch"]],
)
def test_of_two_columns_with_one_name_neither_is_dropped_in_silence(columns):
    with pytest.raises(sutura.InputError, match="two columns are named stretch"):
        Layout.of(columns, "MPa")


def test_unknown_headings_are_refused_with_the_way_to_name_them(write):
    with pytest.raises(sutura.InputError, match="--columns"):
        fit_skin(laboratory_files(write, ["Xlam,PX,Ylam,PY"]), "nominal")


@pytest.mark.slow
def test_fibres_that_lie_nearer_y_than_x_are_found_there(write):
    files = laboratory_files(write, [], angle=75)
    found = fit_skin(files, "nominal", columns="stretch_x,stress_x,stretch_y,stress_y", unit="MPa")
    low, high = found.describe()["posterior"]["fibre_angle"]["interval_95"]
    assert 45 < low < 75 < high
    assert found.misfit < 0.04


@pytest.mark.slow
def test_a_users_own_law_is_fitted(write, command):
    """Demiray's strip has the true stress μ (λ² − 1/λ) exp(b (λ² + 2/λ − 3))."""
    write("law.py", DEMIRAY)
    x = np.linspace(1.02, 1.5, 20)
    stress = 0.02 * (x**2 - 1 / x) * np.exp(3 * (x**2 + 2 / x - 3))
    stress *= np.random.default_rng(0).normal(1, 0.01, 20)
    pd.DataFrame({"stretch": x, "stress (MPa)": stress}).to_csv("strip.csv", index=False)
    command("fit", "strip.csv", "--stress", "true", "--model", "law.py:flap")
    samples = pd.read_csv("fit/samples.csv")
    assert samples.median().to_dict() == pytest.approx({"mu (MPa)": 0.02, "b": 3}, rel=0.03)
