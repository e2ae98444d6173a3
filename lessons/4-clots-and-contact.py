# %% [markdown]
# # 4. Clots and contact
#
# In a stroke, a clot blocks an artery of the brain. The operator opens a wire cage beside it, the
# *stent*, and pulls both out. In this lesson you squeeze a clot, find what keeps it on the stent,
# and see what a model can still tell you when no one has validated it.
#
# ## The clot
#
# A clot is like a wet foam: it loses volume as it is crushed, and stiffens. With the principal
# stretches $\lambda_i$ and the ratio of volumes $J = \lambda_1\lambda_2\lambda_3$, the foam's true
# stresses are $\tau_i/J$, where
#
# $$\tau_i = f(\lambda_i) - f(J^{-\beta}), \qquad
# f(\lambda) = \mu_1(\lambda^2 - 1) + \mu_2(1 - \lambda^{-2}), \qquad \beta = \frac{\nu}{1 - 2\nu}$$
#
# Sutura began with a much simplified version of a model by Bridio et al., which is still there as
# `physics="paper"`. Its clot is this foam alone. The full physics, which is the default, adds
# fibres of *fibrin* that stiffen the clot in shear too. Let us crush three clots between plates.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import sutura

plates = sutura.model("clot_compression")

for fibrin in (5, 50, 95):
    crushed = plates(fibrin=fibrin)
    plt.plot(crushed.domain["compression"], crushed["stress"], label=f"{fibrin}% fibrin")
plt.xlabel("compression, as a share of the height")
plt.ylabel("force over the area at rest (kPa)")
plt.legend()
plt.show()

# %% [markdown]
# A clot gives way easily until it is about half crushed. The more fibrin it has, the stiffer it is.
#
# ## Contact
#
# A strut that sinks a depth $g$ into the clot's surface is pushed back by a stiff spring, the
# *penalty*. It sticks until the force along the surface reaches Coulomb's limit, and then slides:
#
# $$F_n = K \max(g, 0), \qquad |F_t| \le \mu_f F_n$$
#
# The clot rubs on the artery's wall in the same way, and so does the stent. Struts that have sunk
# in also catch in the fibrin, which the model calls *anchors*.
#
# Here is a whole retrieval, on a coarse mesh. The very first run takes half a minute more, to
# compile the solver.

# %%
retrieval = sutura.model("thrombectomy", resolution="coarse", clot_length=10)
straight = retrieval()
straight

# %% [markdown]
# Follow the three charts. The clot's strain jumps as the stent opens. The force at the hand peaks
# as the pull begins, and falls as the stent reaches the wider artery. The last chart is a tug of
# war: the *grip* is the most with which the stent could draw the clot, and the *load* is what holds
# the clot back. Throughout this pull the grip wins, so the clot comes out.
#
# ## What the paper's physics leaves out
#
# With the paper's physics, the stent slides freely on the wall, the clot nearly so, and no blood
# pushes. On the bench, pulling a stent takes from 0.24 N in the simplest artery to 1.6 N in the
# most winding. We run both versions, each on two meshes.

# %%
rows = {}
for physics in ("full", "paper"):
    for resolution in ("coarse", "default"):
        model = sutura.model("thrombectomy", physics=physics, resolution=resolution)
        pulled = model(clot_length=10)
        rows[physics, resolution] = {
            "force at the hand (N)": pulled["hand_force"],
            "strain, worst tenth": pulled["high_strain"],
            "strain, worst ten cells": pulled["peak_strain"],
        }

versions = pd.DataFrame(rows).T
versions.round(2)

# %% [markdown]
# The paper's physics needs less than a fifth of the least force on the bench. The full physics is
# at the low end of the bench's range, as suits a straight artery. But two of its frictions were
# chosen with those forces in view, so that is **no validation**.
#
# Now read down the columns. The paper judges a retrieval by the strain in its ten worst cells. That
# has the mesh in its very definition: smaller cells make it a smaller and worse piece of the clot,
# and with the paper's physics it grows by over a third. The worst tenth of the clot is the same
# amount on any mesh. With the full physics, both its strain and the force at the hand change by
# only a few per cent, so we can compare cases by them.
#
# ## A number that no one has measured
#
# How firmly do struts anchor in a clot? The model's `anchor_strength` of 1 is a guess. When you
# must guess, try the other guesses too.

# %%
rows = {}
for strength in (0.1, 0.5, 1, 3):
    pulled = retrieval(anchor_strength=strength)
    rows[strength] = {name: pulled[name] for name in ("retrieved", "grip_margin", "hand_force")}

guesses = pd.DataFrame(rows).T

plt.plot(guesses["grip_margin"], "o-", label="least grip to spare")
plt.plot(guesses["hand_force"], "s-", label="peak force at the hand")
plt.axhline(0, color="grey", linewidth=1)
plt.xlabel("anchor strength")
plt.ylabel("force (N)")
plt.legend()
plt.show()
guesses.round(2)

# %% [markdown]
# With weak anchors the clot is lost, and with strong ones it comes out. So one run's yes or no is
# no answer: it only hands our guess back to us. The force at the hand hardly depends on this
# guess, though it does on the frictions. A Sutura study that gives probabilities or advice varies
# such unknowns by itself.
#
# ## Exercises
#
# 1. Between frictionless plates, $\tau_2 = \tau_3 = 0$. Show that the foam's diameter grows by
#    $\lambda^{-\nu}$, and check that at 80% compression, with $\nu = 0.3$.
# 2. It is tempting to choose a wide stent. What does that cost? Try 3, 4 and 6 mm in this artery,
#    which is 3.25 mm wide.
# 3. Can the operator feel the clot? Compare the force on it with that at the hand.
# 4. A rope that turns through an angle $\theta$ round a post multiplies a force by $e^{\mu\theta}$.
#    What does that mean for the wire in a winding artery? Try `vessel="example"`.
#
# ## Solutions
#
# **1.** $\tau_2 = 0$ needs $\lambda_2 = J^{-\beta} = (\lambda\lambda_2^2)^{-\beta}$. Solve that for
# $\lambda_2$, and use $\beta/(1 + 2\beta) = \nu$. The paper's clot is the foam alone.

# %%
foam = sutura.model("clot_compression", physics="paper")
widening = foam()["lateral_stretch"][-1]
print(f"{widening:.4f} by finite elements, and {0.2**-0.3:.4f} by hand")

# %% [markdown]
# **2.** A wider stent presses harder on the wall, and so rubs more. The widest takes over twice the
# force of the narrowest. A comparison like this is the best use of a model that is not validated:
# a wrong friction would change all three forces, but hardly their order.

# %%
rows = {}
for diameter in (3, 4, 6):
    pulled = retrieval(stent_diameter=diameter)
    rows[f"{diameter} mm"] = {
        "force at the hand (N)": pulled["hand_force"],
        "pressure on the wall (kPa)": pulled["wall_pressure"],
    }

stents = pd.DataFrame(rows).T
stents.round(2)

# %% [markdown]
# **3.** Only in part. The clot accounts for less than half of the force, even in a straight artery.
# The rest is the stent's own friction on the wall.

# %%
print(f"{straight['peak_force']:.2f} N on the clot, {straight['hand_force']:.2f} N at the hand")

# %% [markdown]
# **4.** Every bend multiplies the force. Here the hand needs more than twice what it did in the
# straight artery, and an even smaller share of what it feels is the clot.

# %%
winding = retrieval(vessel="example")
print(f"{winding['peak_force']:.2f} N on the clot, {winding['hand_force']:.2f} N at the hand")
winding
