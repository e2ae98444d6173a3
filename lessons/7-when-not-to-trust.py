# %% [markdown]
# # 7. When a surrogate cannot be trusted
#
# A solver that fails usually says so. A surrogate that fails draws a smooth curve with a neat
# interval round it, just as a good one does. In this lesson you break a surrogate in six ways, and
# learn the check that catches each.
#
# The models here are one-line formulas, so that we always know the truth. All but the first are
# made up. Before you look at each picture, try to guess what the surrogate will do.

# %%
import inspect
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import sutura
from sutura import uq
from sutura.fitting import uniaxial_stress
from sutura.surrogates.gaussian_process import GaussianProcess


def learn(truth, runs):
    """Lesson 5's Gaussian process, fitted to a function at these values of its one input."""
    return GaussianProcess().fit(runs.reshape(-1, 1), truth(runs))


def predict(process, x):
    """Its mean and its standard deviation at each x."""
    return process.predict(x.reshape(-1, 1), return_std=True)


def draw(truth, runs, x, xlabel, ylabel):
    """Draw what a surrogate makes of these runs, beside the truth."""
    mean, sd = predict(learn(truth, runs), x)
    plt.fill_between(x, mean - 1.96 * sd, mean + 1.96 * sd, alpha=0.2, label="95% interval")
    plt.plot(x, mean, label="surrogate")
    plt.plot(x, truth(x), "k--", label="truth")
    plt.plot(runs, truth(runs), "ko", markersize=4, label="runs")
    plt.xlabel(xlabel)
    plt.ylabel(ylabel)
    plt.legend()
    plt.show()


# %% [markdown]
# ## 1. Beyond the runs
#
# We learn lesson 1's skin up to a stretch of 1.1, and ask about 1.17.


# %%
def skin_stress(stretch):
    return uniaxial_stress(stretch, mu=5.8, k1=100, k2=100, kappa=0.2)


gentle_pulls = np.linspace(1, 1.1, 8)
stretches = np.linspace(1, 1.17, 200)
draw(skin_stress, gentle_pulls, stretches, "stretch", "true stress (kPa)")

far_mean, far_sd = predict(learn(skin_stress, gentle_pulls), stretches[-1:])
far_truth = skin_stress(1.17)
print(f"predicted {far_mean[0]:.0f} ± {1.96 * far_sd[0]:.0f} kPa, and the truth is {far_truth:.0f}")

# %% [markdown]
# The truth is over three times the prediction, and far outside its interval. The surrogate knows no
# physics. Its interval supposes that the function goes on as gently as it began.
#
# **The check: is the question inside the range of the runs?** A study's surrogate refuses any that
# is not, as you will see in part 4.
#
# ## 2. A jump
#
# The force in a stitch rises with the pull, until the stitch tears part of the way through.


# %%
def tearing(pull):
    return np.where(pull < 0.62, pull, pull - 0.5)


pulls = np.linspace(0, 1, 1000)
even_pulls = np.linspace(0, 1, 24)
draw(tearing, even_pulls, pulls, "pull", "force")

# %% [markdown]
# A smooth function cannot jump. So the surrogate rounds off the very peak that we care about, and
# treats the rest of its misfit as noise, which widens its interval everywhere.
#
# Could we have known without the dashed line? Leave out each run in turn, predict it from the
# others, and divide the miss by the predicted sd. These *standardised errors* should scatter like
# draws from a standard normal distribution, with no pattern.

# %%
misses, sds = learn(tearing, even_pulls).leave_one_out()
standardised = misses / sds

plt.axhspan(-1.96, 1.96, alpha=0.2, label="where 95% should lie")
plt.plot(even_pulls, standardised, "ko")
plt.xlabel("pull")
plt.ylabel("leave-one-out error / predicted sd")
plt.legend()
plt.show()

# %% [markdown]
# Most are far too small. Two neighbours are over 3, with opposite signs, and the jump lies between
# them. Yet 22 of the 24 are inside the band, so a mere count would have passed this surrogate.
#
# **The check: plot the leave-one-out errors against the inputs, and look for a pattern.** The cure
# is to learn *whether* the event happens apart from *how much* follows. Sutura does that for the
# events that a model declares, such as a clot's being `retrieved`.
#
# ## 3. Intervals that do not cover
#
# A stent has a pattern that repeats round it, so suppose that a force ripples as the stent turns.
# We make a run every 45°, which seems thorough.


# %%
def ripple(degrees):
    return 1 + degrees / 360 + 0.15 * np.sin(np.radians(4 * degrees)) ** 2


grid = np.arange(0, 361, 45)
draw(ripple, grid, np.linspace(0, 360, 500), "rotation (°)", "force")

# %% [markdown]
# Every run fell in a trough. The runs lie on a straight line, and the surrogate is so sure of it
# that its interval is too thin to see. Leaving one out cannot help, because the others share its
# blind spot. Only fresh runs, at random places, can tell.

# %%
process = learn(ripple, grid)
misses, sds = process.leave_one_out()
coverage_left_out = np.mean(abs(misses) <= 1.96 * sds)

fresh = np.random.default_rng(0).uniform(0, 360, 20)
mean, sd = predict(process, fresh)
coverage_fresh = np.mean(abs(ripple(fresh) - mean) <= 1.96 * sd)

print(f"the 95% intervals hold {coverage_left_out:.0%} of the runs that were left out,")
print(f"and {coverage_fresh:.0%} of the fresh ones")

# %% [markdown]
# **The check: count how often the intervals hold on runs that had no part in the design.** In a
# study, ask for `validation` runs and read `coverage_95`. And prefer a Sobol design to a grid.
#
# ## 4. Too few runs for the inputs
#
# From here on we use whole studies, to see what Sutura does by itself. A study reads its model from
# a file, so this helper saves a function in one. If Sutura cannot support a figure, it *withholds*
# it: it delivers the rest, and raises `RunFailed` to say why.


# %%
def study_of(function, **plan):
    """Run a study of a function, and print the reason for anything that is withheld."""
    name = function.__name__
    file = Path("lesson-7", f"{name}.py")
    file.parent.mkdir(exist_ok=True)
    file.write_text("import numpy as np\n\n" + inspect.getsource(function), encoding="utf-8")

    plan["model"] = f"{file}:{name}"
    folder = Path("lesson-7", f"{name}-study")
    try:
        return sutura.run_study(plan, folder, workers=1, progress=False)
    except sutura.RunFailed as reason:
        print(f"Sutura: {reason}")
        return sutura.open_study(folder)


# %% [markdown]
# This model has eight inputs, of which only three matter. Its two terms vary equally, so the total
# Sobol indices of `a`, `b` and `c` are each exactly 1/2. Can 16 runs discover that? Can 128?


# %%
def waves(a, b, c, d, e, f, g, h):
    return {"y": np.sin(2 * np.pi * (a + b)) + np.sin(2 * np.pi * c)}


eight_inputs = {name: {"uniform": [0, 1]} for name in "abcdefgh"}
summaries = {}

figure, axes = plt.subplots(1, 2, figsize=(9, 4), sharey=True, layout="constrained")
for ax, runs in zip(axes, (16, 128), strict=True):
    sampling = {"method": "sobol", "runs": runs, "validation": 32}
    study = study_of(waves, inputs=eight_inputs, sampling=sampling, sensitivity={"samples": 2048})
    summaries[runs] = study.summary

    cases = study.inputs.sample(256, seed=1)
    ax.plot(waves(**cases)["y"], study.surrogate.batch(cases, "y"), ".")
    ax.axline((0, 0), slope=1, color="black", linestyle="--")
    test = study.summary["validation"]["y"]
    ax.set_title(f"{runs} runs: the error is {test['judged_error']:.0%} of the spread")
    ax.set(xlabel="truth", ylabel="surrogate")
plt.show()

total_indices = pd.Series(summaries[128]["sensitivity"]["y"]["total"])
print("total indices from 128 runs:", total_indices.round(2).to_dict())

# %% [markdown]
# With 16 runs, the surrogate does about as well as always guessing the mean. Sobol indices could be
# computed from it all the same, to any number of digits, and would describe only its own fancies.
# Sutura withholds them. With 128 runs it finds the true ones.
#
# **The check: compare the error on unseen runs with the output's spread.** At 100%, the surrogate
# has learnt nothing. Sutura calls it `good` below 30%. Even a good one refuses part 1's mistake:

# %%
try:
    study.surrogate(a=1.5)
except sutura.InputError as error:
    refusal = str(error)
    print(f"Sutura: {refusal}")

# %% [markdown]
# ## 5. A rare tail
#
# A force rises gently with the tightness of the skin, which is a standard normal variable. But in
# the few patients beyond 3, the fibres lock. How likely is a force above 2?


# %%
def locking(tightness):
    return {"force": 1 + 0.1 * tightness + 2 * np.maximum(tightness - 3, 0)}


# The force reaches 2 where 2.1 × tightness = 7.
true_risk = stats.norm.sf(7 / 2.1)

study = study_of(
    locking,
    inputs={"tightness": {"normal": {"mean": 0, "sd": 1}}},
    sampling={"method": "sobol", "runs": 32},
    propagation={"thresholds": {"force": 2}},
)
tail_test = study.summary["validation"]["force"]
design = study.table()
everyone = {"tightness": np.linspace(-3.7, 3.7, 300)}

plt.plot(everyone["tightness"], study.surrogate.batch(everyone, "force"), label="surrogate")
plt.plot(everyone["tightness"], locking(**everyone)["force"], "k--", label="truth")
plt.plot(design["tightness"], design["force"], "ko", markersize=4, label="runs")
plt.axhline(2, color="grey", linewidth=1, label="threshold")
plt.xlabel("tightness (standard deviations)")
plt.ylabel("force")
plt.title(f"The surrogate's verdict: {tail_test['verdict']}")
plt.legend()
plt.show()

# %% [markdown]
# This surrogate passes every test so far, because typical runs test it only on typical patients.
# Sample it a million times, and you will never see a force of 2. A million samples of a surrogate
# still hold only 32 runs' worth of knowledge.
#
# **The check: has the real model been run where the rare thing would happen?** If not, all that $n$
# runs without it can show is a probability below about $3.7/n$. So however sure the surrogate is,
# `uq.monte_carlo` never rules out a risk of that size, or of 3% if that is less. A study goes
# further: it makes extra runs far out in the tails, and finds the locking.

# %%
from_surrogate = uq.monte_carlo(study.surrogate, study.inputs, "force").estimate_above(2)
print(f"surrogate alone: {from_surrogate.value:.3%}, but it may be up to {from_surrogate.high:.0%}")

findings = study.summary["propagation"]["force"]
risk = findings["probability_above"]["2.0"]
risk_low, risk_high = findings["probability_above_interval"]["2.0"]
print(f"with runs in the tails: {risk:.3%}, from {risk_low:.3%} to {risk_high:.3%}")
print(f"truth: {true_risk:.3%}")

# %% [markdown]
# ## 6. An optimum that is not there
#
# We choose where to place a needle. The harm is least in the middle, except that a thin nerve runs
# just there. Our runs pass on both sides of it.


# %%
def needle(place, patient):
    bowl = 1 + 4 * (place - 0.5) ** 2 + 0.05 * patient
    nerve = 2 * np.exp(-(((place - 0.5) / 0.02) ** 2))
    return {"harm": bowl + nerve}


placing = {
    "inputs": {"place": {"uniform": [0, 1]}, "patient": {"uniform": [0, 1]}},
    "sampling": {"method": "grid", "levels": {"place": 8, "patient": 3}},
}
study = study_of(needle, **placing, surrogate={})
needle_test = study.summary["validation"]["harm"]

search = uq.optimise(study.surrogate, study.inputs, ["place"], "harm", measures=["expected"])
optimum = search.optima["expected"]
solved_harm = np.mean([needle(**case)["harm"] for case in optimum.checks])

profile = search.profiles["place"]
places = np.linspace(0, 1, 500)
design = study.table()
plt.plot(profile.values, profile.measures["expected"], label="surrogate")
plt.plot(places, needle(places, patient=0.5)["harm"], "k--", label="truth")
plt.plot(design["place"], design["harm"], "ko", markersize=4, label="runs")
plt.plot(optimum.at["place"], optimum.predicted, "*", markersize=14, label="its optimum")
plt.xlabel("place of the needle")
plt.ylabel("expected harm")
plt.title(f"The surrogate's verdict: {needle_test['verdict']}")
plt.legend()
plt.show()
print(f"predicted {optimum.predicted:.2f}, and solved {solved_harm:.2f}")

# %% [markdown]
# The surrogate is nearly perfect on average, and recommends the worst place of all. We set this
# trap on purpose, but the danger is general. An optimiser seeks out the lowest prediction, and so
# it favours the places where the surrogate errs on the low side.
#
# **The check: solve the real model at the optimum.** A study that is asked to optimise always does.
# If the solves disagree, it learns from them and tries again. Here they fit so badly with the
# other runs that the surrogate then fails part 4's check, and Sutura gives no advice at all.

# %%
choose_place = {"variables": ["place"], "costs": ["harm"], "measures": ["expected"]}
refuted = study_of(needle, **placing, optimise=choose_place).summary

# %% [markdown]
# ## Before you trust a surrogate
#
# | Ask | If the answer is no, Sutura |
# |---|---|
# | Is the question inside the range of the runs? | Refuses it |
# | Are the leave-one-out errors free of any pattern? | Leaves that for you to see |
# | Do the intervals hold on fresh runs? | Reports how often they do, if you ask for such runs |
# | Is the error small beside the spread? | Calls it `rough`, or withholds indices and optima |
# | For a rare outcome, are there runs in the tail? | Makes some, or widens the interval |
# | Does the real model confirm the optimum? | Searches again, or withholds it |
#
# All six compare a surrogate with its model. None can tell whether the *model* is right. A
# surrogate of the paper's slack skin could pass them all, with forces that are twenty times too
# low. That takes experiments, as in lessons 2 and 3.
#
# ## Exercises
#
# 1. A *kink* is a sudden change of slope, as when two surfaces come into contact. Is it as bad as a
#    jump? Find the largest error for each, with 12, 24 and 48 runs.
# 2. Cure part 2. Suppose that the model also tells you whether the stitch has torn.
# 3. You want to show that a risk is below 0.1%, by plain random runs in which it never happens. How
#    many do you need?
# 4. In part 6, replace the nerve by a narrow *dip* at 0.2, which is the best place of all. Does any
#    check notice that the study misses it?
#
# ## Solutions
#
# **1.** No. More runs cure a kink: twice as many about halve its error. But they only narrow the
# region in which a jump is missed. The largest error stays over half of the jump's height of 0.5.


# %%
def contact(pull):
    return np.maximum(pull - 0.43, 0)


def largest_error(truth, count):
    mean, _ = predict(learn(truth, np.linspace(0, 1, count)), pulls)
    return abs(mean - truth(pulls)).max()


rows = {}
for count in (12, 24, 48):
    rows[count] = {"kink": largest_error(contact, count), "jump": largest_error(tearing, count)}

largest_errors = pd.DataFrame(rows).T
largest_errors.round(3)

# %% [markdown]
# **2.** Learn each side by itself. Each is then almost exact. What stays unknown is where the tear
# comes, between the last run that held and the first that tore. Each further run, halfway between
# those two, would halve that gap.

# %%
held = even_pulls[even_pulls < 0.62]
torn = even_pulls[even_pulls >= 0.62]

side_errors = {}
for name, runs in {"held": held, "torn": torn}.items():
    side = np.linspace(runs.min(), runs.max())
    mean, _ = predict(learn(tearing, runs), side)
    side_errors[name] = abs(mean - tearing(side)).max()
    print(f"{name}: the largest error is {side_errors[name]:.4f}")
print(f"it tears between {held.max():.2f} and {torn.min():.2f}")

# %% [markdown]
# **3.** About 3,700. A risk $p$ stays hidden in $n$ runs with the probability $(1 - p)^n$. At the
# upper end of a 95% interval that is 2.5%, which gives $n \approx 3.7/p$. Part 5's study needed far
# fewer, because it aimed its runs at the tail.

# %%
runs_needed = np.log(0.025) / np.log(1 - 0.001)
print(f"{runs_needed:,.0f} runs")

# %% [markdown]
# **4.** None does. The study recommends the middle, and the solves confirm the harm that it
# predicted there. That is all that "confirmed" means: the plan costs what was said, and a better
# one may exist. A narrow feature that no run touches leaves no trace. Only what you know of the
# anatomy and the physics can tell you to look for it.


# %%
def hidden_dip(place, patient):
    bowl = 1 + 4 * (place - 0.5) ** 2 + 0.05 * patient
    dip = np.exp(-(((place - 0.2) / 0.02) ** 2))
    return {"harm": bowl - dip}


study = study_of(hidden_dip, **placing, optimise=choose_place)
advice = study.summary["optimum"]["harm"]["expected"]
best_harm = hidden_dip(place=0.2, patient=0.5)["harm"]
print(f"advice: {advice['at']['place']:.2f}, where the solves give {advice['solved']:.2f}")
print(f"the truth at 0.2: {best_harm:.2f}")
