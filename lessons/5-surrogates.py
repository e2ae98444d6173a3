# %% [markdown]
# # 5. Surrogates
#
# No one knows a patient's skin, so we would like to ask "what if?" a hundred thousand times. That
# needs something faster than a solver. A *surrogate* learns from a few runs, and then answers in a
# moment. In this lesson you build one, test it, and set its error beside the others.
#
# ## One input
#
# A *Gaussian process* supposes that runs with similar inputs have similar outputs. Let $\mathbf y$
# be the outputs so far, $K$ the matrix of their covariances, and $\mathbf k$ their covariances with
# a new run. Then the new output is normal, with the mean and the variance
#
# $$\hat y = m + \mathbf k^T K^{-1}(\mathbf y - m), \qquad
# s^2 = s_0^2 - \mathbf k^T K^{-1}\mathbf k$$
#
# Here $m$ and $s_0^2$ are what we would expect with no runs nearby. They are fitted to the runs,
# as is the distance over which outputs stay similar.
#
# We try it on lesson 2's wound, with seven runs, and leave a gap on purpose.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import sutura
from sutura.surrogates.gaussian_process import GaussianProcess

wound = {"pattern": "ellipse", "defect_diameter": 15, "resolution": "coarse"}
ellipse = sutura.model("flap", **wound)


def solved_tensions(angles):
    return np.array([ellipse(theta=angle)["highest_tension"] for angle in angles])


tried = np.array([0, 20, 40, 60, 80, 160, 180])
process = GaussianProcess().fit(tried.reshape(-1, 1), solved_tensions(tried))

angles = np.arange(0, 181, 5)
mean, sd = process.predict(angles.reshape(-1, 1), return_std=True)
truth = solved_tensions(angles)

plt.fill_between(angles, mean - 1.96 * sd, mean + 1.96 * sd, alpha=0.2, label="95% interval")
plt.plot(angles, mean, label="surrogate")
plt.plot(angles, truth, "k--", label="solver")
plt.plot(tried, solved_tensions(tried), "ko", label="runs")
plt.xlabel("angle from the scar to the tension lines (°)")
plt.ylabel("highest tension (N/mm)")
plt.legend()
plt.show()

# %% [markdown]
# The surrogate passes through its runs. In the gap it happens to guess well, but it does not count
# on that: its interval swells there. Knowing where it is guessing is what makes a Gaussian process
# more useful than a fitted curve.
#
# ## A whole field
#
# A field of stress has thousands of values, but it changes in only a few ways. Principal component
# analysis finds those *modes* $\phi_j$, and a Gaussian process learns how much of each is needed:
#
# $$\sigma(\mathbf X) \approx \bar\sigma(\mathbf X) + \sum_j z_j\,\phi_j(\mathbf X)$$
#
# A *study* makes the runs, fits the surrogate and writes a report. Ours varies the direction of the
# tension lines, and `tension_factor`, which multiplies the skin's resting stress over the range
# that is found on faces. It learns from 16 runs, and keeps 20 others aside for a test.

# %%
plan = {
    "model": "flap",
    "parameters": wound,
    "inputs": {
        "theta": {"uniform": [0, 180]},
        "tension_factor": {"uniform": [0.25, 1.75]},
    },
    "sampling": {"method": "sobol", "runs": 16, "validation": 20},
    "surrogate": {"outputs": ["stress", "displacement", "highest_tension"], "mesh_checks": 0},
}
study = sutura.run_study(plan, "lesson-5", workers=1, progress=False)

patient = {"theta": 30, "tension_factor": 1.2}
guess = study.surrogate(**patient)
solved = ellipse(**patient)

figure, (left, right) = plt.subplots(1, 2, figsize=(11, 4), layout="constrained")
guess.plot("stress", left)
solved.plot("stress", right)
left.set_title("Surrogate")
right.set_title("Solver")
plt.show()

# %% [markdown]
# The surrogate never saw this patient, and its picture is hard to tell from the solver's. Open
# `lesson-5/explorer.html` in a browser, and move the sliders to try others.
#
# A good picture is not a test, though. The study has measured two things on the runs that it kept
# aside: how large the errors are, and how often the 95% intervals hold the solver's answer.


# %%
def validation_table(study):
    """For each output, how its surrogate did on the runs that it never saw."""
    results = pd.DataFrame(study.summary["validation"]).T
    return results[["mean_relative_error", "coverage_95", "verdict"]]


validation = validation_table(study)
validation

# %% [markdown]
# From just 16 runs, every output is right to a few per cent or better. The intervals hold about as
# often as they claim to. (With only 20 runs to count, one miss is worth 0.05.)
#
# ## What that test leaves out
#
# It compares the surrogate with the solver, and not with a patient. The surrogate inherits each of
# the solver's faults, and its intervals know nothing of them. So let us change one thing at a time,
# and see how far each moves the tension.

# %%
alternatives = {
    "the surrogate, not the solver": guess,
    "a finer mesh": ellipse(**patient, resolution="default"),
    "a patient with looser skin": ellipse(theta=30, tension_factor=0.5),
    "the paper's slack skin": sutura.model("flap", skin="paper", **wound)(theta=30),
}
tensions = pd.Series({name: result["highest_tension"] for name, result in alternatives.items()})
changes = 100 * abs(tensions / solved["highest_tension"] - 1)

ax = changes.plot.barh(xlabel="change in the highest tension (%)", xlim=(0, 110))
ax.bar_label(ax.containers[0], fmt="%.2f", padding=3)
ax.invert_yaxis()
plt.show()

# %% [markdown]
# The surrogate and the mesh each cost a few per cent at most. Not knowing the patient can cost
# over a third, and the wrong physics costs nearly the whole answer. A surrogate of the paper's
# slack skin could pass every test above, and still be wrong by that much. Before you spend runs on
# a better surrogate, ask whether it is your largest error.
#
# ## Exercises
#
# 1. You may make one more run for the first picture. Where should it go? Make it, and see how much
#    the widest interval shrinks.
# 2. For our patient, at what share of the nodes is the solver's stress inside the surrogate's 95%
#    interval? Must it be 95%?
# 3. Double the study's runs. How much does the error of the field fall?
#
# ## Solutions
#
# **1.** Where the sd is largest, in the middle of the gap. That one run shrinks the widest interval
# to less than half. Choosing runs in this way is called *active learning*.

# %%
next_angle = angles[sd.argmax()]
tried_more = np.append(tried, next_angle)
better = GaussianProcess().fit(tried_more.reshape(-1, 1), solved_tensions(tried_more))
_, better_sd = better.predict(angles.reshape(-1, 1), return_std=True)
print(f"a run at {next_angle}° takes the largest sd from {sd.max():.3f} to {better_sd.max():.3f}")

# %% [markdown]
# **2.** It need not be. Neighbouring nodes err together, so one patient can be well above or below
# 95%. The promise is for the average over many patients, which is what the study measured.

# %%
errors = abs(guess["stress"] - solved["stress"])
inside = errors <= 1.96 * guess.sd["stress"]
print(f"inside at {inside.mean():.0%} of the nodes")

# %% [markdown]
# **3.** To less than half. A Sobol design can be extended, so the study reuses the runs that are
# in its folder, and makes only the new ones.

# %%
plan["sampling"]["runs"] = 32
doubled = sutura.run_study(plan, "lesson-5", workers=1, progress=False)
doubled_validation = validation_table(doubled)
print(f"{doubled.summary['runs']['reused']} runs were reused")
doubled_validation
