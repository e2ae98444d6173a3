# %% [markdown]
# # 2. Closing a wound
#
# A surgeon cuts out a tumour, and draws the edges together. Too much tension starves the skin of
# blood. Too much spare skin stands up in a pucker, called a *dog-ear*. And every cut leaves a scar.
# In this lesson you close a wound, and learn which of a simulation's numbers can judge it.
#
# The skin settles at the displacement $\mathbf u$ with the least stored energy, among those that
# bring each pair of sewn points $\mathbf X_a$ and $\mathbf X_b$ together:
#
# $$\min_{\mathbf u} \int \Psi(\mathbf I + \nabla\mathbf u)\,dA \quad\text{such that}\quad
# \mathbf X_a + \mathbf u_a = \mathbf X_b + \mathbf u_b$$
#
# $\Psi$ is the energy of lesson 1. Finite elements turn $\mathbf u$ into a list of numbers, and
# Newton's method finds the minimum. Living skin adds three things. It is under tension at rest, it
# is tethered to the tissue below, and it folds when it is pushed together.
#
# The simplest way to remove a round tumour is to cut an ellipse round it, and sew that shut.

# %%
import matplotlib.pyplot as plt
import pandas as pd

import sutura

ellipse = sutura.model("flap", pattern="ellipse", defect_diameter=15, resolution="coarse")
ellipse(theta=0)

# %% [markdown]
# The white line is the scar. The stress is high beside its middle, where the wound was widest. At
# its two ends the skin goes slack, and a little of it folds.
#
# ## Which way should the scar run?
#
# Skin is tightest along its *tension lines*, where its fibres also lie. `theta` is their angle from
# the x axis, which here is the scar. We turn them, and read the hardest pull across the seam.

# %%
angles = range(0, 181, 15)
tensions = pd.Series({angle: ellipse(theta=angle)["highest_tension"] for angle in angles})

plt.plot(tensions, "o-")
plt.xlabel("angle from the scar to the tension lines (°)")
plt.ylabel("highest tension (N/mm)")
plt.ylim(bottom=0)
plt.show()

# %% [markdown]
# A scar across the lines bears more than twice the tension of one along them, because closing it
# pulls on the fibres. You have just derived a surgeon's rule: cut along the tension lines.
#
# ## What the paper's skin leaves out
#
# The skin of Stowers et al. (2021) is slack, lies on nothing, and cannot fold. It is one word away,
# as `skin="paper"`. Capek et al. (2012) measured the force in a suture that closes an elliptical
# wound in living people. We can hold both models against that.

# %%
measured = {(46, 13): 3.2, (36, 5): 1.1}  # A wound's length and width in mm: the force in N
sewn = {"suturing": "interrupted", "stitch_order": "key", "resolution": "coarse"}

rows = {}
for (length, width), force in measured.items():
    row = {"measured": force}
    for skin in ("living", "paper"):
        wound = sutura.model("flap", pattern="ellipse", skin=skin, **sewn)
        closed = wound(ellipse_width=width, ellipse_ratio=length / width)
        row[skin] = closed["max_closing_force"]
    rows[f"{length} × {width} mm"] = row

stitch_forces = pd.DataFrame(rows).T
stitch_forces.round(2)

# %% [markdown]
# The paper's skin gives forces over twenty times too low. Living skin is within a fifth of both
# measurements. Do not be too impressed: its resting stress and its tethering were chosen with these
# two forces in view. That is agreement, and not yet a test.
#
# ## Numbers to judge by
#
# To choose between closures we need a *cost*, a number that is lower for a better one. It should
# measure something that harms the patient. And it should not change with choices that exist only in
# the computer, such as the size of the cells, or how much skin we simulate round the wound.
#
# Let us try four candidates on a harder closure. A *flap* brings in skin from beside the wound.

# %%
flap = sutura.model("flap", pattern="transposition", defect_diameter=15, theta=30)
flap(resolution="coarse")


# %%
def candidate_costs(closed):
    return {
        "highest tension (N/mm)": closed["highest_tension"],
        "scar (mm)": closed["scar_length"],
        "peak stress (MPa)": closed["stress"].max(),
        "mean strain": closed["mean_strain"],
    }


trials = {
    "cells of 3 mm": flap(mesh_size=3),
    "cells of 1.5 mm": flap(mesh_size=1.5),
    "cells of 0.75 mm": flap(mesh_size=0.75),
    "cells of 1.5 mm, less skin": flap(mesh_size=1.5, skin_radius=100),
}
costs = pd.DataFrame({name: candidate_costs(closed) for name, closed in trials.items()}).T
costs.round(3)

# %% [markdown]
# - The **highest tension** and the **scar** stay within a few per cent. The tension is a mean over
#   about 5 mm of seam, which is what one stitch holds. Both are sound costs.
# - The **peak stress** climbs each time that the cells shrink. It lies where seams meet, and there
#   the exact solution is infinite. It measures the mesh, and not the skin.
# - The **mean strain**, which is one of the paper's costs, looks perfectly converged. But it moves
#   when we simulate a disc of skin 100 mm in radius in place of 200, because most of what it
#   averages is skin far from the wound. Exercise 1 shows that it has a worse fault.
#
# ## Exercises
#
# 1. Could you have found the rule of the tension lines with `mean_strain` as your cost?
# 2. Close the defect with ellipses 2, 3 and 4 times as long as they are wide. What does the longer
#    scar buy?
# 3. Use separate stitches, 10, 5 and 2.5 mm apart. Do more stitches ease the force in each? Do they
#    ease it in the first one, which must close the wound alone?
# 4. Which is better for this defect, the flap or the ellipse?
#
# ## Solutions
#
# **1.** No. It changes by under 1%, while the tension more than doubles. In living skin, the mean
# strain is nearly all the stretch that was there before the operation.

# %%
along = ellipse(theta=0)
across = ellipse(theta=90)
print(f"along the lines {along['mean_strain']:.3f}, and across them {across['mean_strain']:.3f}")

# %% [markdown]
# **2.** Less tension, and less spare skin at the ends. Most of the gain comes between 2 and 3, and
# the scar grows just as fast after that. Surgeons cut about 3 to 1. (Read a dog-ear of under 1 mm²
# as none: it is too small for these cells to measure.)

# %%
rows = {}
for ratio in (2, 3, 4):
    closed = ellipse(ellipse_ratio=ratio)
    rows[f"{ratio} to 1"] = {
        "tension (N/mm)": closed["highest_tension"],
        "dog-ear (mm²)": closed["dog_ear"],
        "scar (mm)": closed["scar_length"],
    }

shapes = pd.DataFrame(rows).T
shapes.round(2)

# %% [markdown]
# **3.** In the end the stitches share the same pull, so twice as many bear about half as much each.
# The first stitch has no such help, and its force hardly changes. If any stitch tears out, it will
# be that one.

# %%
rows = {}
for spacing in (10, 5, 2.5):
    closed = ellipse(suturing="interrupted", stitch_spacing=spacing)
    rows[f"{spacing} mm apart"] = {
        "in the end (N)": closed["max_stitch_force"],
        "while closing (N)": closed["max_closing_force"],
    }

stitches = pd.DataFrame(rows).T
stitches.round(2)

# %% [markdown]
# **4.** Mechanics cannot say. The flap has less tension, and the ellipse a shorter scar. What the
# simulation can give is the price of the one in terms of the other. Whether it is worth paying
# depends on where the scar would show, and on the flap's blood supply. The model knows neither.

# %%
transposed = flap(resolution="coarse")
tension_saved = 1 - transposed["highest_tension"] / along["highest_tension"]
extra_scar = transposed["scar_length"] - along["scar_length"]
print(f"the flap has {tension_saved:.0%} less tension, for {extra_scar:.0f} mm more scar")
