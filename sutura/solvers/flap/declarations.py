"""The flap model's parameters and outputs."""

from functools import partial

from sutura.model import Output, declare
from sutura.parameters import Parameter

MESH_SIZES = {"coarse": 2.4, "default": 1.2, "fine": 0.6}  # mm at the cuts

_positive = partial(Parameter, lower=0, strict=True)
_size = partial(_positive, assumed=True, remeshes=True)
_ADVANCEMENT, _ROTATION = ("pattern", "advancement"), ("pattern", "rotation")

# The defaults are the middles of the ranges in Stowers et al. (2021), Table 1.
MATERIAL = declare(
    _positive("mu", 0.005789, "MPa", "Shear modulus of the ground matrix"),
    Parameter("k1", 0.10655, "MPa", "Stiffness of the collagen fibres", lower=0),
    _positive("k2", 107.195, "", "How fast the fibres stiffen"),
    Parameter("kappa", 0.233, "", "Fibre dispersion: 0 aligned, 1/3 isotropic", 0, 1 / 3),
    Parameter("theta", 0.0, "degree", "Fibre direction, anticlockwise from +x", period=180),
)

PATTERN = Parameter(
    "pattern",
    "advancement",
    meaning="The kind of flap",
    choices=("advancement", "rotation", "transposition"),
    remeshes=True,
)

GEOMETRY = declare(
    _size("flap_width", 20.0, "mm", "Width of flap and defect", only_for=_ADVANCEMENT),
    _size("flap_length", 40.0, "mm", "Length of the flap", only_for=_ADVANCEMENT),
    _size("defect_length", 15.0, "mm", "Distance that the flap advances", only_for=_ADVANCEMENT),
    _size("flap_radius", 30.0, "mm", "Radius of flap and defect", only_for=_ROTATION),
    _size("flap_angle", 150.0, "degree", "Angle of the flap", upper=360, only_for=_ROTATION),
    _size("defect_angle", 30.0, "degree", "Angle of the defect", upper=180, only_for=_ROTATION),
    _size(
        "burow_height",
        20.0,
        "mm",
        "Height of each Burow's triangle",
        only_for=(*_ADVANCEMENT, "rotation"),
    ),
    _size("side_length", 20.0, "mm", "Side of the rhombus", only_for=("pattern", "transposition")),
    _size("skin_radius", 100.0, "mm", "Radius of the disc of skin, whose rim is fixed"),
    Parameter(
        "resolution",
        "default",
        meaning="About 3,000, 12,000 or 48,000 nodes",
        choices=tuple(MESH_SIZES),
        remeshes=True,
    ),
    _positive(
        "mesh_size", None, "mm", "Cell size at the cuts, in place of resolution", remeshes=True
    ),
)

# Deformation depends on k1/mu, not on each. The fibre direction is a point on a circle, whose
# radius shrinks as the fibres disperse or soften. The exponents were found by trial.
_ANISOTROPY = "(1 - 3 * kappa) ** 0.75 * (1 + k1 / mu) ** 0.2"
_FEATURES = (
    "log(1 + k1 / mu)",
    "log(k2)",
    "(1 - 3 * kappa) ** 0.75",
    f"{_ANISOTROPY} * cos(theta * pi / 90)",
    f"{_ANISOTROPY} * sin(theta * pi / 90)",
)
_deformation = partial(Output, features=_FEATURES)
_load = partial(_deformation, scale="mu")

OUTPUTS = declare(
    _deformation("strain", "field", "", "ln of the largest stretch in the plane"),
    _load("stress", "field", "MPa", "Largest principal Cauchy stress"),
    _deformation("displacement", "field", "mm", "From the open to the closed skin"),
    _deformation("mean_strain", "scalar", "", "Mean strain over the skin, by area"),
    _deformation("key_strain", "vector", "", "Strain round each key point"),
    _deformation("edge_strain", "scalar", "", "Sum of the tensile key strains"),
    _deformation("distal_strain", "scalar", "", "Sum of the tensile key strains at the flap's tip"),
    _load("strain_energy", "scalar", "N·mm/mm", "Stored energy, per mm of thickness"),
    _load("seam_tension", "vector", "N/mm²", "Force per length of each seam, per mm of thickness"),
)
