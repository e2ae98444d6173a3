# %% [markdown]
# # 6. Sensitivity and robust design
#
# You do not know your patient's skin, and you must still choose where to cut. In this lesson you
# find which unknowns matter, and make a plan that holds up whatever they turn out to be.
#
# A tumour lies 20 mm below the lower eyelid, and the tension lines there run along the lid. Lesson
# 2 says to cut along them. Let us see what happens.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import sutura
from sutura import uq

case = {
    "pattern": "ellipse",
    "ellipse_width": 10,
    "margins": {"eyelid": [[-15, 20], [15, 20]]},  # From corner to corner, in mm
    "resolution": "coarse",
}
cheek = sutura.model("flap", **case)
along = cheek(direction=0)
upright = cheek(direction=90)

figure, axes = plt.subplots(1, 2, figsize=(11, 4.4), layout="constrained")
for ax, closed in zip(axes, (along, upright), strict=True):
    closed.plot("stress", ax)
    tension = closed["highest_tension"]
    drop = closed["eyelid_retraction"]
    ax.set_title(f"{tension:.2f} N/mm across the scar; the lid drops {drop:.1f} mm")
plt.show()

# %% [markdown]
# The white gap at the top is how far the lid has been pulled down. A scar along the lid has the
# least tension, but drags the lid about 4 mm from the eye. An upright scar spares the lid, and
# bears more than twice the tension. So the question is:
#
# > Which `direction` has the least tension, among those that drop the lid by less than 2 mm?
#
# The tension is our *cost*, and the lid is a *constraint*. Both are sound in lesson 2's sense:
# they mean something to the patient, and hardly change with the mesh (exercise 4). The limit of
# 2 mm is assumed for this lesson, and the lid's drop has not been compared with any operation.
#
# ## What we do not know
#
# We know neither the fibres' stiffness `k1` and scatter `kappa`, nor how tight the skin is. And we
# suppose that the tension lines can be judged only to within 15°. The study below solves 48 cases,
# with different patients and directions, and fits a surrogate as in lesson 5.

# %%
plan = {
    "model": "flap",
    "parameters": case,
    "inputs": {
        "direction": {"uniform": [0, 90]},  # Ours to choose
        "k1": {"uniform": ["3.8 kPa", "209.3 kPa"]},  # From Stowers et al. (2021)
        "kappa": {"uniform": [0.133, 0.333]},  # The same
        "tension_factor": {"uniform": [0.25, 1.75]},  # The range on faces
        "theta": {"uniform": [-15, 15]},  # Assumed
    },
    "sampling": {"method": "sobol", "runs": 48},
    "surrogate": {"outputs": ["highest_tension", "eyelid_retraction"], "mesh_checks": 0},
}
study = sutura.run_study(plan, "lesson-6", workers=1, progress=False)
surrogate = study.surrogate


def patients_cut_at(direction):
    """The distribution of the inputs, once the direction has been chosen."""
    return study.inputs.replacing({"direction": uq.choice([direction])})


verdicts = {name: test["verdict"] for name, test in study.summary["validation"].items()}
verdicts

# %% [markdown]
# ## Which unknowns matter?
#
# Sobol's indices share out the variance of an output $Y$ among the inputs $X_i$. The *first-order*
# index $S_i$ is the share that would go, on average, if you learnt that one input. The *total*
# index $T_i$ is the share that would stay if you learnt all the others:
#
# $$S_i = \frac{\operatorname{Var}\,\mathbb E[Y \mid X_i]}{\operatorname{Var} Y}, \qquad
# T_i = \frac{\mathbb E\operatorname{Var}[Y \mid X_{\sim i}]}{\operatorname{Var} Y}$$
#
# They take thousands of runs, which is no trouble for a surrogate. Here they are for a cut at 70°.

# %%
totals = {}
for output in ("highest_tension", "eyelid_retraction"):
    indices = uq.sobol_indices(surrogate, patients_cut_at(70), output, samples=2048)
    totals[output] = indices.total

shares = pd.DataFrame(totals, dtype=float).drop("direction", errors="ignore")
shares.plot.barh(xlabel="total Sobol index")
plt.show()

# %% [markdown]
# What matters depends on what you ask. The tension hangs mostly on how tight the skin is at rest.
# The lid hardly cares about that. It hangs on how the fibres lie: their direction, `theta`, and
# their scatter, `kappa`.
#
# The paper's skin has no resting stress. A study of it could never find the first of those answers,
# however many runs it made. A sensitivity analysis ranks only the unknowns that are in the model.
#
# ## What is best?
#
# Each direction now has a whole distribution of outcomes, one for each possible patient.

# %%
directions = np.arange(0, 91, 10)
labels = {"highest_tension": "highest tension (N/mm)", "eyelid_retraction": "drop of the lid (mm)"}

figure, axes = plt.subplots(1, 2, figsize=(10, 3.8), layout="constrained")
for ax, (output, label) in zip(axes, labels.items(), strict=True):
    spreads = [
        uq.monte_carlo(surrogate, patients_cut_at(direction), output, samples=1024)
        for direction in directions
    ]
    quantiles = pd.DataFrame([spread.quantiles for spread in spreads], index=directions)
    low = quantiles[0.05]
    high = quantiles[0.95]
    ax.fill_between(directions, low, high, alpha=0.2, label="90% of patients")
    ax.plot(quantiles[0.5], label="median")
    ax.set(xlabel="direction of the scar (°)", ylabel=label, ylim=(0, None))
axes[1].axhline(2, color="black", linestyle="--", label="limit")
axes[1].legend()
plt.show()

# %% [markdown]
# The tension rises as the scar turns upright, so we should turn it only as far as the lid needs.
# The tempting plan is to stop where the median meets the limit. But that fails half of the
# patients! A *robust* plan asks the constraint to hold with a stated probability. With the unknowns
# written as $\xi$, and the direction as $d$:
#
# $$\min_d\ \mathbb E_\xi[\text{tension}] \quad\text{such that}\quad
# P_\xi(\text{drop} < 2\ \text{mm}) \ge 95\%$$


# %%
def best_plan(inputs, confidence):
    """The direction of least expected tension that spares the lid with this probability."""
    search = uq.optimise(
        surrogate,
        inputs,
        variables=["direction"],
        cost="highest_tension",
        measures=["expected"],
        constraints=["eyelid_retraction < 2"],
        confidence=confidence,
        samples=256,
    )
    return search.optima["expected"]


tempting = best_plan(study.inputs, confidence=0.5)
robust = best_plan(study.inputs, confidence=0.95)
for name, optimum in {"half of patients": tempting, "95% of patients": robust}.items():
    direction = optimum.at["direction"]
    print(f"safe for {name}: cut at {direction:.0f}°, and expect {optimum.predicted:.2f} N/mm")

# %% [markdown]
# Safety turns out to be cheap here. It turns the scar by about ten degrees more, and adds less than
# a tenth to the tension.
#
# ## Exercises
#
# 1. An optimiser is drawn to a surrogate's errors. Try the robust plan with the solver itself, on
#    64 patients. Does it keep both of its promises?
# 2. Suppose that you could measure the patient first, and that each measurement came out in the
#    middle of its range. Which would change your plan?
# 3. The mean is not the only measure of a cost. A cautious surgeon might minimise the mean of its
#    worst tenth, called CVaR, or its very worst case. Forget the lid: do the three choose alike?
# 4. With the paper's skin, a cut at 60° seems to spare the lid. Does it in living skin? Could the
#    coarse mesh be to blame for the difference?
#
# ## Solutions
#
# **1.** Yes. The mean tension is within a few per cent of the prediction, and the lid is spared in
# about 95% of the patients. A study with an `[optimise]` section makes a smaller check of this kind
# by itself, and lesson 7 shows a plan that fails it.

# %%
patients = pd.DataFrame(patients_cut_at(robust.at["direction"]).sample(64))
checks = [cheek(**patient) for patient in patients.to_dict("records")]
solved_tension = np.mean([closed["highest_tension"] for closed in checks])
lids_spared = sum(closed["eyelid_retraction"] < 2 for closed in checks)
print(f"predicted {robust.predicted:.3f} N/mm, and solved {solved_tension:.3f} N/mm")
print(f"the lid is spared in {lids_spared} of {len(checks)}")

# %% [markdown]
# **2.** Not the tightness of the skin, for all its large index. It would tell you what tension to
# expect, but you would cut just the same. The lid decides the plan, so measure what the lid hangs
# on. Even that saves only a few degrees, which is worth knowing before you buy the instrument. None
# of this needs a new run.

# %%
measurements = {
    "nothing": {},
    "the tightness": {"tension_factor": uq.choice([1])},
    "how the fibres lie": {"theta": uq.choice([0]), "kappa": uq.choice([0.233])},
}
informed = {}
for name, known in measurements.items():
    optimum = best_plan(study.inputs.replacing(known), confidence=0.95)
    informed[name] = optimum.at["direction"]
    print(f"knowing {name}: cut at {informed[name]:.0f}°")

# %% [markdown]
# **3.** Yes: all three cut close to the tension lines. They differ in the tension that they warn
# you of, and not in their advice. It was the constraint that changed the plan.

# %%
unconstrained = uq.optimise(surrogate, study.inputs, ["direction"], "highest_tension", samples=256)
free_choices = {}
for measure, optimum in unconstrained.optima.items():
    free_choices[measure] = optimum.at["direction"]
    print(f"{measure}: cut at {free_choices[measure]:.0f}°, for {optimum.predicted:.2f} N/mm")

# %% [markdown]
# **4.** It does not: living skin drops the lid about twice as far, and past the limit. The finer
# mesh changes both numbers by a few per cent at most, so the difference lies in the physics. No
# optimiser can make up for that.

# %%
versions = {
    "the paper's skin": sutura.model("flap", skin="paper", **case)(direction=60),
    "living skin": cheek(direction=60),
    "living skin, finer mesh": cheek(direction=60, resolution="default"),
}
at_60 = pd.DataFrame(
    {label: [closed[output] for closed in versions.values()] for output, label in labels.items()},
    index=list(versions),
)
at_60.round(2)
