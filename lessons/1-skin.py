# %% [markdown]
# # 1. Skin as a material
#
# Pinch the back of your hand. The skin gives easily at first, and then it stops. In this lesson you
# describe that with four numbers, and find out which of them a tensile test can tell you.
#
# Skin is a soft matrix with wavy collagen fibres in it. Gasser, Ogden and Holzapfel give each part
# an energy per volume:
#
# $$\Psi = \frac{\mu}{2}(I_1 - 3) + \frac{k_1}{2k_2}\left(e^{k_2 \langle E\rangle^2} - 1\right),
# \qquad E = \kappa(I_1 - 3) + (1 - 3\kappa)(I_4 - 1)$$
#
# Here $I_1$ is the sum of the three squared stretches, and $I_4$ is the squared stretch along the
# fibres. The brackets keep only tension. With $\kappa = 0$ the fibres are parallel, and with
# $\kappa = 1/3$ they point every way. In a thin sheet that keeps its volume, the true stress along
# a principal stretch is $\sigma = \lambda\,\partial\Psi/\partial\lambda$.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from sutura.fitting import fit_skin, uniaxial_stress

skin = {"mu": 5.8, "k1": 100, "k2": 100, "kappa": 0.2}  # mu and k1 in kPa
stretch = np.linspace(1, 1.2, 21)

for angle in (0, 15, 30, 90):
    plt.plot(stretch, uniaxial_stress(stretch, **skin, angle=angle), label=f"{angle}° from fibres")
plt.gca().set(xlabel="stretch", ylabel="true stress (kPa)")
plt.legend()
plt.show()

# %% [markdown]
# Along the fibres the curve is a J. Across them it is nearly the matrix alone: the strip narrows,
# and that slackens the fibres.
#
# ## From tests to numbers
#
# We simulate two tests with 3% noise, and ask which materials could have given them.

# %%
rng = np.random.default_rng(0)


def simulated_test(angle):
    stress = uniaxial_stress(stretch, **skin, angle=angle) * rng.normal(1, 0.03, len(stretch))
    return pd.DataFrame({"angle": angle, "stretch": stretch, "stress (kPa)": stress})


pd.concat([simulated_test(0), simulated_test(45)]).to_csv("simulated-tests.csv", index=False)
fit = fit_skin("simulated-tests.csv", stress="true")
fit.plot()

# %% [markdown]
# Each dot is one material that fits, with moduli in MPa. The dots form a ridge: more of one
# parameter makes up for less of another.
#
# ## Exercises
#
# 1. Without fibres the stress should be $\mu(\lambda^2 - 1/\lambda)$. Derive that, and check it.
# 2. At a stretch of 1.15, how many times stiffer is the skin along its fibres than across them,
#    for $\kappa$ = 0.1, 0.2 and 1/3?
# 3. Do the fit's 95% intervals hold the true values? Which parameter is known best?
#
# ## Solutions
#
# **1.** The strip narrows and thins by $\lambda^{-1/2}$, so $I_1 = \lambda^2 + 2/\lambda$.

# %%
matrix = uniaxial_stress(stretch, **skin | {"k1": 0})
assert np.allclose(matrix, skin["mu"] * (stretch**2 - 1 / stretch))

# %% [markdown]
# **2.** The ratio falls to 1 as the fibres spread out.

# %%
for kappa in (0.1, 0.2, 1 / 3):
    along, across = (uniaxial_stress(1.15, **skin | {"kappa": kappa}, angle=a) for a in (0, 90))
    print(f"kappa = {kappa:.2f}: {along / across:.1f} times")

# %% [markdown]
# **3.** Compare each interval's width with its middle. No test gives one number for a patient, and
# the later lessons carry such ranges through to a decision.

# %%
intervals = fit.samples.quantile([0.025, 0.5, 0.975]) * [1000, 1000, 1, 1]
pd.concat([intervals, pd.DataFrame(skin, index=["true"])]).round(3)
