# %% [markdown]
# # 5. Surrogates
#
# Asking "what if?" a million times needs something faster than a solver. In this lesson you build a
# *surrogate* from a few runs, and test whether it knows its own error.
#
# A Gaussian process supposes that runs with similar inputs have correlated outputs. Given runs
# $\mathbf y$ with the covariance matrix $K$, and their covariances $\mathbf k$ with a new run:
#
# $$\hat y = m + \mathbf k^T K^{-1}(\mathbf y - m), \qquad
# s^2 = \sigma^2 - \mathbf k^T K^{-1}\mathbf k$$

# %%
import matplotlib.pyplot as plt
import numpy as np

import sutura
from sutura.surrogates.gaussian_process import GaussianProcess


def truth(x):
    return np.sin(6 * x) + x


tried, x = np.array([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.9, 1]), np.linspace(0, 1, 200)
process = GaussianProcess().fit(tried[:, None], truth(tried))
mean, sd = process.predict(x[:, None], return_std=True)
plt.fill_between(x, mean - 1.96 * sd, mean + 1.96 * sd, alpha=0.3, label="95% interval")
plt.plot(x, truth(x), "k--", label="truth")
plt.plot(tried, truth(tried), "ko", label="runs")
plt.gca().set(xlabel="input", ylabel="output")
plt.legend()
plt.show()

# %% [markdown]
# The interval widens where there are no runs.
#
# ## A whole field
#
# A strain field has thousands of values, but it changes in only a few ways. Principal component
# analysis finds those *modes* $\phi_j$, and a process learns how much of each is needed:
#
# $$\varepsilon(\mathbf X) \approx \bar\varepsilon(\mathbf X) + \sum_j z_j\,\phi_j(\mathbf X)$$
#
# A study makes the runs, fits the surrogate and writes a report. Run it twice, and it reuses them.

# %%
case = {"pattern": "ellipse", "resolution": "coarse"}
plan = {
    "model": "flap",
    "parameters": case,
    "inputs": {"k1": {"uniform": ["20 kPa", "200 kPa"]}, "theta": {"uniform": [0, 180]}},
    "sampling": {"method": "sobol", "runs": 16, "validation": 8},
    "surrogate": {"outputs": ["strain"], "mesh_checks": 0},
}
study = sutura.run_study(plan, "lesson-5", progress=False)
study.surrogate(theta=30, k1="80 kPa")

# %% [markdown]
# Now open `lesson-5/explorer.html` in a browser, and move its sliders.
#
# ## Exercises
#
# 1. Solve that case properly. At what share of the nodes is the truth inside the 95% interval?
# 2. Double the runs. How much does the error fall?
# 3. Ask the surrogate about `k1 = "1 MPa"`. Why does it refuse?
#
# ## Solutions
#
# **1.** Errors at neighbouring nodes go together, so one case can be well off 95%. The report
# averages over the validation runs.

# %%
guess = study.surrogate(theta=30, k1="80 kPa")
solved = sutura.model("flap", **case)(theta=30, k1="80 kPa")
print(f"{np.mean(abs(guess['strain'] - solved['strain']) <= 1.96 * guess.sd['strain']):.0%}")

# %% [markdown]
# **2.** A Sobol design extends, so only the new runs are made.

# %%
for runs in (16, 32):
    plan["sampling"]["runs"] = runs
    study = sutura.run_study(plan, "lesson-5", progress=False)
    print(f"{runs} runs: {study.summary['validation']['strain']['mean_relative_error']:.2%}")

# %% [markdown]
# **3.** It knows no physics, only its runs. Far from them it drifts back to their mean.

# %%
try:
    study.surrogate(k1="1 MPa")
except sutura.InputError as refusal:
    print(refusal)
