"""Each lesson runs as a notebook, and what its prose says is what its cells find.

`lesson.says` quotes the prose, and the assertions after it hold the lesson's own variables to those
words. So a change to either the words or the numbers fails here, until the other follows.
"""

import pickle
from contextlib import contextmanager
from pathlib import Path

import jupytext
import nbclient
import nbformat
import numpy as np
import pytest

pytestmark = pytest.mark.manual

ROOT = Path(__file__).parents[2]


class Lesson:
    """A notebook that has been run, and whose kernel is still there to be asked."""

    def __init__(self, client):
        self.client = client
        cells = client.nb.cells
        text = " ".join(cell.source for cell in cells if cell.cell_type == "markdown")
        self.prose = " ".join(text.split())

    def __getitem__(self, expression):
        """The value of a Python expression, after the lesson's last cell."""
        saving = f"Path('value.pickle').write_bytes(pickle.dumps({expression}))"
        cell = nbformat.v4.new_code_cell(f"import pickle; from pathlib import Path; {saving}")
        cells = self.client.nb.cells
        cells.append(cell)
        self.client.execute_cell(cell, len(cells) - 1)
        return pickle.loads(Path("value.pickle").read_bytes())

    def says(self, words):
        assert words in self.prose, "The prose has changed: check its claim, and quote it anew."


@contextmanager
def running(name, pictures):
    """Run a lesson, which must draw so many pictures and give no warning."""
    notebook = jupytext.read(ROOT / "lessons" / f"{name}.py")
    client = nbclient.NotebookClient(notebook, kernel_name="python3", timeout=600)
    with client.setup_kernel():
        for index, cell in enumerate(notebook.cells):
            client.execute_cell(cell, index)
        nbformat.write(notebook, "lesson.ipynb")

        outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
        assert sum("image/png" in output.get("data", {}) for output in outputs) == pictures
        assert not [output.text for output in outputs if "Warning" in output.get("text", "")]
        yield Lesson(client)


def spread(values):
    """How far the largest is above the smallest, as a share of it."""
    return max(values) / min(values) - 1


def test_every_lesson_is_tested_here_and_listed_in_the_manual():
    tests = Path(__file__).read_text("utf-8")
    page = (ROOT / "docs/teaching.md").read_text("utf-8")
    lessons = list((ROOT / "lessons").glob("*.py"))
    assert lessons
    for lesson in lessons:
        assert f'running("{lesson.stem}"' in tests
        assert lesson.name in page


def test_resting_stress_stiffens_skin_and_a_fit_finds_its_material():
    with running("1-skin", pictures=3) as lesson:
        lesson.says("adds over twenty times as much stress in living skin")
        assert lesson["added_stress['living'] / added_stress['slack']"] > 20

        lesson.says("may both be higher, if the fibres are also a little more scattered")
        correlations = lesson["materials.corr()"]
        assert correlations.loc["k1", "k2"] > 0.5
        assert correlations.loc["k1", "kappa"] > 0.5

        assert lesson["formula_holds"]

        lesson.says("falls steeply as the fibres scatter, and is 1 when they point every way")
        parallel, scattered, every_way = lesson["anisotropy"].values()
        assert parallel > 10 * scattered > 100
        assert every_way == pytest.approx(1, abs=1e-3)

        lesson.says("All four do.")
        intervals = lesson["intervals"]
        assert intervals["true"].between(intervals["low"], intervals["high"]).all()
        lesson.says(r"$\kappa$, is known best")
        assert intervals["relative width"].idxmin() == "kappa"

        lesson.says("by a factor of more than two, either way")
        assert lesson["too_low"] < 15
        assert lesson["too_high"] > 60


def test_tension_and_scar_are_sound_costs_and_peak_stress_and_mean_strain_are_not():
    with running("2-closing-a-wound", pictures=3) as lesson:
        lesson.says("across the lines bears more than twice the tension of one along them")
        tensions = lesson["tensions"]
        assert tensions.idxmin() in (0, 180)
        assert tensions[90] > 2 * tensions[0]

        forces = lesson["stitch_forces"]
        lesson.says("forces over twenty times too low")
        assert (forces["measured"] > 20 * forces["paper"]).all()
        lesson.says("within a fifth of both measurements")
        assert (abs(forces["living"] / forces["measured"] - 1) < 0.2).all()

        costs = lesson["costs"]
        refined = costs.iloc[:3]
        lesson.says("stay within a few per cent")
        assert spread(costs["highest tension (N/mm)"]) < 0.05
        assert spread(costs["scar (mm)"]) < 0.05
        lesson.says("climbs each time that the cells shrink")
        assert (refined["peak stress (MPa)"].pct_change().dropna() > 0.1).all()
        lesson.says("looks perfectly converged. But it moves")
        assert spread(refined["mean strain"]) < 0.005
        assert spread(costs["mean strain"]) > 0.03

        lesson.says("It changes by under 1%")
        assert spread(lesson["[along['mean_strain'], across['mean_strain']]"]) < 0.01

        lesson.says("Most of the gain comes between 2 and 3")
        shapes = lesson["shapes"]
        for cost in ("tension (N/mm)", "dog-ear (mm²)"):
            short, usual, long = shapes[cost]
            assert short - usual > usual - long >= 0

        stitches = lesson["stitches"]
        lesson.says("twice as many bear about half as much each")
        assert stitches["in the end (N)"].pct_change().dropna().between(-0.6, -0.4).all()
        lesson.says("its force hardly changes")
        assert spread(stitches["while closing (N)"]) < 0.1

        lesson.says("The flap has less tension, and the ellipse a shorter scar")
        assert lesson["tension_saved"] > 0
        assert lesson["extra_scar"] > 0


def test_the_full_ablation_meets_four_experiments_and_misses_the_fifth():
    with running("3-heat-and-damage", pictures=3) as lesson:
        lesson.says("two hours at 43 °C, and less than a second at 60 °C")
        assert lesson["seconds_to_kill(43)"] == pytest.approx(7200, rel=0.1)
        assert lesson["seconds_to_kill(60)"] < 1

        lesson.says("ends up at about half of its first power")
        power = lesson["treated['power']"]
        assert power[power > 0][-1] / power.max() == pytest.approx(0.5, abs=0.12)

        diameters = lesson["diameters"]
        full = diameters["full physics"] / diameters["measured"] - 1
        paper = diameters["the paper's"] / diameters["measured"] - 1
        lesson.says("it meets them within 15%")
        assert (abs(full.iloc[:4]) < 0.15).all()
        lesson.says("makes all of these four lesions too wide")
        assert (paper.iloc[:4] > 0.1).all()
        lesson.says("the last by a third, and there the paper's physics is nearer")
        assert full.iloc[4] == pytest.approx(-1 / 3, abs=0.04)
        assert abs(paper.iloc[4]) < abs(full.iloc[4])

        lesson.says("twelve predictions in all, of which the full physics meets nine")
        assert "nine of twelve" in lesson["liver.standing(treated.parameters)"]

        lesson.says("Only about 1.2 degrees")
        assert lesson["degrees"] == pytest.approx(1.2, abs=0.05)
        assert lesson["share_left"] == pytest.approx(0.5, abs=0.01)

        lesson.says("The reach is about 2.5 mm")
        assert lesson["reach"] == pytest.approx(2.5, abs=0.05)
        lesson.says("four times as long gains only about a tenth")
        assert lesson["growth[12] / growth[3]"] == pytest.approx(1.1, abs=0.03)

        lesson.says("about four times the energy, and the lesion has about three times the volume")
        assert round(lesson["treated['energy'] / uncooled['energy']"]) == 4
        assert round(lesson["treated['volume'] / uncooled['volume']"]) == 3

        lesson.says("The chance is only about 70%")
        assert lesson["treated['diameter']"] > 18
        assert lesson["chance"] == pytest.approx(0.7, abs=0.05)


def test_retrieval_hangs_on_a_guess_and_the_force_at_the_hand_does_not():
    with running("4-clots-and-contact", pictures=4) as lesson:
        lesson.says("Throughout this pull the grip wins, so the clot comes out")
        assert lesson["straight['grip_margin']"] > 0
        assert lesson["straight['retrieved']"] == 1

        versions = lesson["versions"]
        forces = versions["force at the hand (N)"]
        lesson.says("less than a fifth of the least force on the bench")
        assert forces["paper"].max() < 0.24 / 5
        lesson.says("at the low end of the bench's range")
        assert forces["full"].between(0.2, 0.4).all()
        lesson.says("with the paper's physics it grows by over a third")
        coarse, default = versions["strain, worst ten cells"]["paper"]
        assert default > 4 / 3 * coarse
        lesson.says("change by only a few per cent")
        assert spread(versions["strain, worst tenth"]["full"]) < 0.06
        assert spread(forces["full"]) < 0.06

        guesses = lesson["guesses"]
        lesson.says("With weak anchors the clot is lost, and with strong ones it comes out")
        assert guesses["retrieved"].tolist() == [0, 1, 1, 1]
        lesson.says("The force at the hand hardly depends on this guess")
        assert spread(guesses["hand_force"]) < 0.15

        assert lesson["widening"] == pytest.approx(0.2**-0.3, abs=1e-4)

        lesson.says("The widest takes over twice the force of the narrowest")
        stents = lesson["stents"]
        assert stents["pressure on the wall (kPa)"].is_monotonic_increasing
        narrowest, middle, widest = stents["force at the hand (N)"]
        assert narrowest < middle < widest
        assert widest > 2 * narrowest

        lesson.says("The clot accounts for less than half of the force")
        share = lesson["straight['peak_force'] / straight['hand_force']"]
        assert share < 0.5
        lesson.says("more than twice what it did in the straight artery, and an even smaller share")
        assert lesson["winding['hand_force'] / straight['hand_force']"] > 2
        assert lesson["winding['peak_force'] / winding['hand_force']"] < share


def test_a_surrogates_error_is_small_beside_the_patients_and_the_models():
    with running("5-surrogates", pictures=3) as lesson:
        lesson.says("it happens to guess well, but it does not count on that")
        assert lesson["abs(mean / truth - 1).max()"] < 0.05
        assert lesson["abs(mean - truth).max() < sd.max()"]

        validation = lesson["validation"]
        lesson.says("every output is right to a few per cent or better")
        assert validation["mean_relative_error"].max() < 0.04
        lesson.says("The intervals hold about as often as they claim to")
        assert validation["coverage_95"].min() >= 0.85

        surrogate, mesh, patient, physics = lesson["changes"]
        lesson.says("each cost a few per cent at most")
        assert max(surrogate, mesh) < 3
        lesson.says("can cost over a third, and the wrong physics costs nearly the whole answer")
        assert patient > 100 / 3
        assert physics > 90

        lesson.says("in the middle of the gap. That one run shrinks the widest interval to less")
        assert 110 <= lesson["next_angle"] <= 130
        assert lesson["better_sd.max() / sd.max()"] < 0.5

        lesson.says("To less than half. A Sobol design can be extended")
        errors = lesson["doubled_validation"]["mean_relative_error"]
        assert errors["stress"] < validation["mean_relative_error"]["stress"] / 2
        assert lesson["doubled.summary['runs']['reused']"] == 16 + 20


def test_the_robust_plan_spares_the_eyelid_when_the_solver_tries_it():
    with running("6-robust-design", pictures=3) as lesson:
        lesson.says("drags the lid about 4 mm from the eye")
        assert round(lesson["along['eyelid_retraction']"]) == 4
        lesson.says("An upright scar spares the lid, and bears more than twice the tension")
        assert lesson["upright['eyelid_retraction']"] < 2
        assert lesson["upright['highest_tension'] / along['highest_tension']"] > 2

        assert set(lesson["verdicts"].values()) == {"good"}

        shares = lesson["shares"]
        lesson.says("The tension hangs mostly on how tight the skin is at rest")
        assert shares["highest_tension"]["tension_factor"] > 0.6
        lesson.says("The lid hardly cares about that. It hangs on how the fibres lie")
        assert shares["eyelid_retraction"]["tension_factor"] < 0.15
        assert set(shares["eyelid_retraction"].nlargest(2).index) == {"theta", "kappa"}

        lesson.says("about ten degrees more, and adds less than a tenth to the tension")
        assert 7 < lesson["robust.at['direction'] - tempting.at['direction']"] < 13
        assert 1 < lesson["robust.predicted / tempting.predicted"] < 1.1

        lesson.says("within a few per cent of the prediction, and the lid is spared in about 95%")
        assert lesson["solved_tension"] == pytest.approx(lesson["robust.predicted"], rel=0.04)
        assert lesson["lids_spared / len(checks)"] > 0.9

        informed = lesson["informed"]
        lesson.says("you would cut just the same")
        assert informed["the tightness"] == pytest.approx(informed["nothing"], abs=1.5)
        lesson.says("Even that saves only a few degrees")
        assert 3 < informed["nothing"] - informed["how the fibres lie"] < 9

        lesson.says("all three cut close to the tension lines")
        assert max(lesson["free_choices"].values()) < 10

        at_60 = lesson["at_60"]
        paper, living, _ = at_60["drop of the lid (mm)"]
        lesson.says("drops the lid about twice as far, and past the limit")
        assert paper < 2 < living
        assert living / paper == pytest.approx(2, abs=0.3)
        lesson.says("The finer mesh changes both numbers by a few per cent at most")
        assert at_60.iloc[1:].apply(spread).max() < 0.04


def test_each_broken_surrogate_is_caught_by_its_check():
    with running("7-when-not-to-trust", pictures=7) as lesson:
        lesson.says("over three times the prediction, and far outside its interval")
        assert lesson["far_truth / far_mean[0]"] > 3
        assert lesson["(far_truth - far_mean[0]) / far_sd[0]"] > 10
        assert "outside the study's range" in lesson["refusal"]

        lesson.says("Two neighbours are over 3, with opposite signs, and the jump lies between")
        lesson.says("22 of the 24 are inside the band")
        standardised = lesson["standardised"]
        before, after = np.flatnonzero(abs(standardised) > 1.96)
        assert after == before + 1
        assert lesson["even_pulls"][before] < 0.62 < lesson["even_pulls"][after]
        assert standardised[before] > 3
        assert standardised[after] < -3

        lesson.says("Leaving one out cannot help")
        assert lesson["coverage_left_out"] > 0.85
        assert lesson["coverage_fresh"] < 0.2

        lesson.says("about as well as always guessing the mean")
        few = lesson["summaries[16]"]
        assert few["validation"]["y"]["judged_error"] == pytest.approx(1, abs=0.2)
        lesson.says("Sutura withholds them. With 128 runs it finds the true ones")
        assert "sensitivity" not in few
        assert "withheld" in few["errors"]["sensitivity"]
        assert lesson["total_indices"].tolist() == pytest.approx([0.5] * 3 + [0] * 5, abs=0.04)

        lesson.says("This surrogate passes every test so far")
        assert lesson["tail_test['verdict']"] == "good"
        lesson.says("you will never see a force of 2")
        assert lesson["from_surrogate.value"] < 1e-6
        lesson.says("or of 3% if that is less")
        assert lesson["from_surrogate.high"] == pytest.approx(0.03)
        lesson.says("makes extra runs far out in the tails, and finds the locking")
        assert 0 < lesson["risk_low"] < lesson["true_risk"] < lesson["risk_high"] < 0.002

        lesson.says("recommends the worst place of all")
        assert lesson["needle_test['verdict']"] == "good"
        assert lesson["solved_harm"] > lesson["design['harm'].max()"]
        lesson.says("then fails part 4's check, and Sutura gives no advice at all")
        refuted = lesson["refuted"]
        assert "optimum" not in refuted
        assert "was not confirmed: full solves there give" in refuted["errors"]["optimum"]
        assert "explains too little" in refuted["errors"]["optimum"]

        errors = lesson["largest_errors"]
        lesson.says("twice as many about halve its error")
        assert errors["kink"].pct_change().dropna().between(-0.65, -0.35).all()
        lesson.says("stays over half of the jump's height of 0.5")
        assert errors["jump"].min() > 0.25

        lesson.says("Each is then almost exact")
        assert max(lesson["side_errors"].values()) < 1e-3

        lesson.says("About 3,700")
        assert round(lesson["runs_needed"], -2) == 3700

        lesson.says("The study recommends the middle, and the solves confirm the harm")
        advice = lesson["advice"]
        assert advice["at"]["place"] == pytest.approx(0.5, abs=0.02)
        assert advice["solved"] == pytest.approx(advice["predicted"], rel=0.02)
        assert lesson["best_harm"] < advice["solved"] / 2
