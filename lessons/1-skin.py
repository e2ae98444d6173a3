# %% [markdown]
# # 1. Skin as a material
#
# Pinch the back of your hand. The skin gives easily at first, and then it stops. In this lesson you
# describe that with four numbers, see why living skin is so much stiffer than a piece on the bench,
# and find out what a tensile test can tell you.
#
# Skin is a soft matrix with wavy collagen fibres in it. The fibres bear little until they are
# pulled straight. Gasser, Ogden and Holzapfel give each of the two parts an energy per volume:
#
# $$\Psi = \frac{\mu}{2}(I_1 - 3) + \frac{k_1}{2k_2}\left(e^{k_2 \langle E\rangle^2} - 1\right),
# \qquad E = \kappa(I_1 - 3) + (1 - 3\kappa)(I_4 - 1)$$
#
# A *stretch* $\lambda$ is a length over the length at rest. $I_1$ is the sum of the three squared
# stretches, and $I_4$ is the squared stretch along the fibres. So $E$ is the strain that the fibres
# feel, and the brackets keep it only if it is positive.
#
# | Number | What it says |
# |---|---|
# | $\mu$ | How stiff the matrix is |
# | $k_1$ | How stiff the fibres are at first |
# | $k_2$ | How fast they stiffen |
# | $\kappa$ | How scattered they are: 0 if they are parallel, and 1/3 if they point every way |
#
# In a thin strip that keeps its volume, the true stress, which is the force over the present area,
# is $\sigma = \lambda\,d\Psi/d\lambda$. Let us cut strips at several angles, and pull them.

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy.optimize import brentq

from sutura.fitting import fit_skin, uniaxial_stress

skin = {"mu": 5.8, "k1": 100, "k2": 100, "kappa": 0.2}  # mu and k1 are in kPa.
stretches = np.linspace(1, 1.16, 17)

for angle in (0, 15, 30, 90):
    stresses = uniaxial_stress(stretches, **skin, angle=angle)
    plt.plot(stretches, stresses, label=f"{angle}° from the fibres")
plt.xlabel("stretch")
plt.ylabel("true stress (kPa)")
plt.legend()
plt.show()

# %% [markdown]
# Along the fibres the curve is a J. Across them the matrix works alone, because the strip narrows
# as it is pulled, and that slackens the fibres.
#
# ## Living skin is never slack
#
# A cut in living skin gapes, because skin is under tension at rest. On the face, that stress is
# from 7 to 53 kPa along the fibres. Sutura takes 30 kPa.
#
# Sutura's flap model began as that of a paper, by Stowers et al. (2021), which we will call *the
# paper's skin*. It has the same energy, but it starts slack, at the foot of the J. Does that
# matter? Pull a strip 4% longer from each starting point, as closing a small wound might.


# %%
def stress_at(stretch):
    """The stress in a strip that is pulled along its fibres, in kPa."""
    return uniaxial_stress(stretch, **skin)


resting_stretch = brentq(lambda stretch: stress_at(stretch) - 30, 1, 1.2)

plt.plot(stretches, stress_at(stretches), color="grey")
added_stress = {}
for name, start in {"slack": 1, "living": resting_stretch}.items():
    pull = np.linspace(start, 1.04 * start)
    plt.plot(pull, stress_at(pull), linewidth=4, label=f"4% more, in {name} skin")
    added_stress[name] = stress_at(pull[-1]) - stress_at(start)
    print(f"{name}: from a stretch of {start:.2f}, the pull adds {added_stress[name]:.0f} kPa")
plt.xlabel("stretch")
plt.ylabel("true stress (kPa)")
plt.legend()
plt.show()

# %% [markdown]
# The same pull adds over twenty times as much stress in living skin, since its fibres are already
# straight. A model can have exactly the right material, and still give the wrong forces because it
# starts from the wrong state. Lesson 2 shows what that does to a stitch.
#
# ## From tests to numbers
#
# Where do the four numbers come from? We simulate two tensile tests with 3% noise, one along the
# fibres and one at 30° to them. Then we forget the truth, and ask which materials could have given
# those readings.

# %%
rng = np.random.default_rng(0)


def simulated_test(angle):
    """A table of noisy readings from one strip."""
    noise = rng.normal(1, 0.03, len(stretches))
    stresses = noise * uniaxial_stress(stretches, **skin, angle=angle)
    return pd.DataFrame({"angle": angle, "stretch": stretches, "stress (kPa)": stresses})


tests = pd.concat([simulated_test(0), simulated_test(30)])
tests.to_csv("simulated-tests.csv", index=False)
fit = fit_skin("simulated-tests.csv", stress="true")
fit.plot()

# %% [markdown]
# On the left are the readings. In the other two charts, each dot is one material that fits them.
# The dots in the middle form a ridge: $k_1$ and $k_2$ may both be higher, if the fibres are also a
# little more scattered. So a test gives a cloud of materials, and never just one. Lessons 5 and 6
# carry such doubts through to a decision.
#
# This fit is as good as a fit can be, because the readings came from the very law that we fitted.
# Real skin also creeps and relaxes, which the law leaves out. On three real specimens in Sutura's
# manual, it misses the readings by 19 to 29%.
#
# ## Exercises
#
# 1. Without fibres the stress should be $\mu(\lambda^2 - 1/\lambda)$. Derive that, and check it.
# 2. At a stretch of 1.15, how many times more stress does a strip bear along its fibres than across
#    them, for $\kappa$ = 0.1, 0.2 and 1/3?
# 3. Do the fit's 95% intervals hold the true values? Which number is known best?
# 4. You could describe a patient's resting state by its stretch or by its stress. Suppose that
#    you can measure either to within 3%. Which should you choose?
#
# ## Solutions
#
# **1.** To keep its volume, the strip narrows and thins by $\lambda^{-1/2}$. So
# $I_1 = \lambda^2 + 2/\lambda$, and $\lambda\,d\Psi/d\lambda$ gives the formula.

# %%
without_fibres = skin | {"k1": 0}
by_hand = skin["mu"] * (stretches**2 - 1 / stretches)
formula_holds = np.allclose(uniaxial_stress(stretches, **without_fibres), by_hand)
formula_holds

# %% [markdown]
# **2.** The ratio falls steeply as the fibres scatter, and is 1 when they point every way.

# %%
anisotropy = {}
for kappa in (0.1, 0.2, 1 / 3):
    scattered = skin | {"kappa": kappa}
    along = uniaxial_stress(1.15, **scattered, angle=0)
    across = uniaxial_stress(1.15, **scattered, angle=90)
    anisotropy[kappa] = along / across
    print(f"kappa = {kappa:.2f}: {anisotropy[kappa]:,.0f} times")

# %% [markdown]
# **3.** All four do. To compare them, divide each interval's width by the true value. The scatter
# of the fibres, $\kappa$, is known best.

# %%
materials = fit.samples.copy()
materials[["mu", "k1"]] *= 1000  # From MPa to kPa

intervals = pd.DataFrame(
    {"low": materials.quantile(0.025), "true": skin, "high": materials.quantile(0.975)}
)
intervals["relative width"] = (intervals["high"] - intervals["low"]) / intervals["true"]
intervals.round(3)

# %% [markdown]
# **4.** The stress. The J is so steep there that an error of 3% in the stretch changes the stress
# by a factor of more than two, either way. That is why Sutura asks for the resting stress, and
# works out the stretch itself.

# %%
too_low = stress_at(0.97 * resting_stretch)
too_high = stress_at(1.03 * resting_stretch)
print(f"30 kPa could be anything from {too_low:.0f} to {too_high:.0f} kPa")
