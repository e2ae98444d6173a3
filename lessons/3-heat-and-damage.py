# %% [markdown]
# # 3. Heat and damage
#
# A needle passes radiofrequency current through a liver tumour, and cooks it. The cooked region is
# the *lesion*, and it must take in the whole tumour. In this lesson you find what limits its size,
# and how far a simulation of it can be believed.
#
# The electric potential $V$ obeys $\nabla\cdot\gamma\nabla V = 0$, where $\gamma$ is the
# conductivity. The temperature $T$ follows Pennes's equation. Its three terms say that conduction
# spreads heat, that the current makes it, and that blood carries it off:
#
# $$\rho c\,\frac{\partial T}{\partial t} = \nabla\cdot k\nabla T + \gamma|\nabla V|^2
# - \rho_b c_b w\,(T - 37\,°\mathrm C)$$
#
# The *perfusion* $w$ is the flow of blood through each volume of tissue.
#
# ## How heat kills
#
# Cells die at a rate that rises steeply with the absolute temperature. The damage $\Omega$ adds up
# over time, and a share $e^{-\Omega}$ of the cells survives it. At $\Omega = 4.6$, 99% are dead.
#
# $$\Omega = \int A\,e^{-\Delta E/RT}\,dt$$

# %%
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from scipy import stats

import sutura

liver = sutura.model("ablation", resolution="coarse")
constants = {name: parameter.default for name, parameter in liver.parameters.items()}

GAS_CONSTANT = 8.314  # J/(mol K)


def seconds_to_kill(celsius):
    """How long this temperature takes to kill 99% of the cells."""
    kelvin = celsius + 273.15
    exponent = -constants["damage_energy"] / (GAS_CONSTANT * kelvin)
    rate = constants["damage_frequency"] * np.exp(exponent)
    return 4.6 / rate


temperatures = np.linspace(43, 60)
plt.semilogy(temperatures, seconds_to_kill(temperatures))
plt.xlabel("temperature (°C)")
plt.ylabel("time to kill 99% of the cells (s)")
plt.show()

# %% [markdown]
# It takes two hours at 43 °C, and less than a second at 60 °C. That is why a lesion has a sharp
# edge.
#
# ## A whole treatment
#
# Then why not simply turn up the power? Because tissue boils. Once the layer round the needle is
# dry, it hardly conducts, and the current stops. So the generator watches the impedance, and pauses
# whenever that rises. Water also cools the needle from inside. Here are twelve minutes of that.

# %%
treated = liver()
treated

# %% [markdown]
# The hottest tissue lies a little way out from the cooled needle, and is boiling dry. The
# generator ends up at about half of its first power. Round the lesion, which is what one sees on
# cutting the liver open, lies a thin rim in which cells probably die too.
#
# ## Is it right?
#
# Sutura's model began as that of a paper, which is still there as `physics="paper"`. In it, water
# never boils, the generator never pauses, and the lesion is wherever cells probably die.
#
# Both versions solve their equations accurately. Only experiments can say whether they are the
# right equations. Here are five, in animal liver. The manual's page on validation has the sources.

# %%
excised = {"perfusion": 0, "body_temperature": 20}  # On the bench, with no blood flow
short_tip = {"active_length": 20}
experiments = {  # The settings of each, and the diameter that was measured, in mm
    "living, short tip (fitted)": (short_tip, 20.0),
    "excised, short tip (fitted)": (excised | short_tip, 26.2),
    "excised": (excised, 29),
    "living, one laboratory": ({}, 18),
    "living, another laboratory": ({}, 30.2),
}
paper = sutura.model("ablation", physics="paper", resolution="coarse")

rows = {}
for name, (settings, measured) in experiments.items():
    rows[name] = {
        "measured": measured,
        "full physics": liver(**settings)["diameter"],
        "the paper's": paper(**settings)["diameter"],
    }

diameters = pd.DataFrame(rows).T
diameters.plot.barh(xlabel="diameter of the lesion (mm)").invert_yaxis()
plt.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=3)
plt.show()
diameters.round(1)

# %% [markdown]
# Read this as a referee would.
#
# - Two of the full model's constants were **fitted** to the first two experiments. It had better
#   meet those, and they prove little.
# - The next two are **predictions**, and it meets them within 15%. The paper's physics makes all of
#   these four lesions too wide, which is the dangerous way to be wrong.
# - It **misses** the last by a third, and there the paper's physics is nearer. But the last two
#   laboratories gave nominally the same treatment, and found 18 and 30 mm. No model can meet both.
#
# The manual has twelve predictions in all, of which the full physics meets nine. Their protocols
# are partly assumed, their results were known beforehand, and none is of a patient. From the
# misses, Sutura estimates its own error, and gives it with the answer:

# %%
print(f"diameter: {treated['diameter']:.0f} mm, with an sd of {treated.sd['diameter']:.0f} mm")

# %% [markdown]
# ## Exercises
#
# 1. Near 50 °C, how many degrees more halve the time to kill?
# 2. Blood limits the reach of heat to about $\ell = \sqrt{k/\rho_b c_b w}$. Work out $\ell$. Then
#    treat for 3, 6 and 12 minutes. How much does patience gain?
# 3. It seems odd to cool a needle that is meant to heat. Turn the cooling off, and explain.
# 4. A tumour is 8 mm wide, and the surgeon wants a margin of 5 mm all round it. The simulated
#    lesion is wide enough. How likely is it that the real one will be?
#
# ## Solutions
#
# **1.** Only about 1.2 degrees. The exponent must change by $\ln 2$, so
# $\Delta T \approx RT^2 \ln 2/\Delta E$.

# %%
degrees = GAS_CONSTANT * (50 + 273.15) ** 2 * np.log(2) / constants["damage_energy"]
share_left = seconds_to_kill(50 + degrees) / seconds_to_kill(50)
print(f"{degrees:.1f} degrees more leave {share_left:.0%} of the time")

# %% [markdown]
# **2.** The reach is about 2.5 mm. The lesion grows wider than that, because the current heats
# tissue at a distance, and because cooked vessels stop carrying blood. But living liver soon
# carries off heat nearly as fast as it comes: four times as long gains only about a tenth.

# %%
blood = constants["blood_density"] * constants["blood_specific_heat"] * constants["perfusion"]
reach = 1000 * np.sqrt(constants["thermal_conductivity"] / blood)  # From m to mm
print(f"reach: {reach:.1f} mm")

growth = {minutes: liver(duration=60 * minutes)["diameter"] for minutes in (3, 6, 12)}
for minutes, diameter in growth.items():
    print(f"{minutes} minutes: {diameter:.1f} mm")

# %% [markdown]
# **3.** The current is densest at the needle, so without cooling the tissue there boils dry at a
# low power. Cooling moves the hottest point outwards. The generator can then deliver about four
# times the energy, and the lesion has about three times the volume.

# %%
uncooled = liver(cooling="none")
for name, result in {"cooled": treated, "uncooled": uncooled}.items():
    print(f"{name}: {result['energy']:.0f} kJ make {result['volume']:.1f} cm³")

# %% [markdown]
# **4.** The lesion must be 18 mm wide. The model's error is a share of the diameter, so we take the
# real one to be log-normal. The chance is only about 70%, even with a needle that is perfectly
# aimed. A plan that just works in a simulation is not yet a safe plan.

# %%
relative_error = treated.sd["diameter"] / treated["diameter"]
real_diameter = stats.lognorm(s=relative_error, scale=treated["diameter"])
chance = real_diameter.sf(18)
print(f"wide enough with a probability of {chance:.0%}")
