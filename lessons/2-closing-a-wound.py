# %% [markdown]
# # 2. Closing a wound
#
# A surgeon cuts out a tumour, and draws the edges together. Too much strain starves the skin of
# blood. In this lesson you close a wound, and see where the strain goes.
#
# The skin settles at the displacement $\mathbf u$ with the least stored energy, among those that
# bring each pair of sewn points $\mathbf X_a$, $\mathbf X_b$ together:
#
# $$\min_{\mathbf u} \int \Psi(\mathbf I + \nabla\mathbf u)\,dA \quad\text{such that}\quad
# \mathbf X_a + \mathbf u_a = \mathbf X_b + \mathbf u_b$$
#
# $\Psi$ is the energy of lesson 1. Finite elements make $\mathbf u$ a list of numbers, and Newton's
# method finds the minimum. The strain that we show is $\ln\lambda_{\max}$.

# %%
import matplotlib.pyplot as plt

import sutura

ellipse = sutura.model("flap", pattern="ellipse", resolution="coarse")
ellipse(theta=0)

# %% [markdown]
# `theta` is the fibres' direction. Turn them, and the same closure costs another energy.

# %%
angles = range(0, 181, 15)
plt.plot(angles, [ellipse(theta=angle)["strain_energy"] for angle in angles], "o-")
plt.gca().set(xlabel="fibre direction (°)", ylabel="stored energy (N·mm/mm)", ylim=(0, None))
plt.show()

# %% [markdown]
# The energy is least when the fibres run along the scar, since closing then stretches the skin
# across them. That is why surgeons cut along the skin's tension lines.
#
# Where a wound is too wide to close directly, a *flap* brings in skin from beside it.

# %%
sutura.model("flap", pattern="transposition", resolution="coarse")(theta=60)

# %% [markdown]
# ## Exercises
#
# 1. Close a round defect of 15 mm with ellipses 2, 3 and 4 times as long as they are wide. What
#    does the longer scar buy?
# 2. Solve the flap with cells of 3, 1.5 and 0.75 mm. Which would you report: the mean strain,
#    or the highest?
# 3. Use separate stitches, 10 and 5 mm apart. How does the force in a stitch change?
#
# ## Solutions
#
# **1.** Less surplus skin at the ends, where a short ellipse makes "dog-ears".

# %%
for ratio in (2, 3, 4):
    closed = ellipse(defect_diameter=15, ellipse_ratio=ratio)
    print(f"{ratio} to 1: the worst wrinkling is {closed['wrinkling'].max():.2f}")

# %% [markdown]
# **2.** The mean settles. The highest strain lies at a corner of the wound, where the exact
# solution is singular, so it says more about the mesh than about the skin.

# %%
for size in (3, 1.5, 0.75):
    closed = sutura.model("flap", pattern="transposition", mesh_size=size)()
    print(f"{size} mm: mean {closed['mean_strain']:.5f}, highest {closed['strain'].max():.3f}")

# %% [markdown]
# **3.** The stitches share the same pull, so twice as many bear roughly half as much each.

# %%
for spacing in (10, 5):
    closed = ellipse(suturing="interrupted", stitch_spacing=spacing)
    print(f"{spacing} mm: {closed['max_stitch_force']:.3f} N, gaps of {closed['max_gap']:.2f} mm")
