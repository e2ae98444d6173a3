"""The flap model's parameters and outputs."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from sutura.geometry.skin.sources import BUILT_IN, PatternTable
from sutura.io.frames import MILLIMETRES
from sutura.model import declare
from sutura.outputs import Output
from sutura.parameters import Parameter
from sutura.solvers.flap.layout import MESH_SIZES
from sutura.solvers.flap.marks import Lines, Points, ThicknessRegions
from sutura.solvers.flap.skins import LIVING, SKINS
from sutura.solvers.points import PointInSpace

_positive = partial(Parameter, lower=0, strict=True)
_stitch_length = partial(
    _positive, unit="mm", assumed=True, remeshes=True, only_for=("suturing", "interrupted")
)


@dataclass(frozen=True)
class _PatternParameter(Parameter):
    """Takes the name of a built-in pattern, a file, or the content of a file as a table."""

    def read(self, value: Any) -> Any:
        if isinstance(value, Mapping):
            return PatternTable.copy_of(value)
        return super().read(value)

    def names_file(self, value: Any) -> bool:
        return not isinstance(value, Mapping) and super().names_file(value)


@dataclass(frozen=True)
class _StitchOrderParameter(Parameter):
    """Takes one of its choices, or the numbers of stitches, which it gives as "3 1 7"."""

    def read(self, value: Any) -> str:
        numbers = re.split(r"[\s,;]+", str(value).strip("[] "))
        if all(number.isdecimal() for number in numbers):
            return " ".join(numbers)
        return super().read(value)


@dataclass(frozen=True)
class _YesOrNo(Parameter):
    """Also takes true and false."""

    def read(self, value: Any) -> str:
        words = {"true": "yes", "1": "yes", "false": "no", "0": "no"}
        return super().read(words.get(str(value).casefold(), value))


# The defaults are the middles of the ranges in Stowers et al. (2021), Table 1.
MATERIAL = declare(
    _positive("mu", 0.005789, "MPa", "Shear modulus of the ground matrix"),
    Parameter("k1", 0.10655, "MPa", "Stiffness of the collagen fibres", lower=0),
    _positive("k2", 107.195, "", "How fast the fibres stiffen"),
    Parameter(
        "kappa", 0.233, "", "Fibre dispersion: 0 aligned, 1/3 isotropic", lower=0, upper=1 / 3
    ),
    Parameter(
        "theta",
        0.0,
        "degree",
        "The direction of the fibres and the tension lines, anticlockwise from +x",
        period=180,
    ),
)

SECOND_FAMILY = declare(
    Parameter(
        "second_k1",
        0.0,
        "MPa",
        "Stiffness of a second family of fibres, with the first's k2 and kappa",
        lower=0,
    ),
    Parameter(
        "second_angle",
        90.0,
        "degree",
        "From the first family to the second",
        period=180,
        assumed=True,
    ),
)

PATTERN = _PatternParameter(
    "pattern",
    "advancement",
    meaning="The kind of closure; or your own pattern (.toml) or tagged mesh (.msh)",
    choices=BUILT_IN,
    file=True,
    remeshes=True,
)

PLACING = declare(
    Parameter(
        "direction", 0.0, "degree", "Turns the pattern about the defect", period=360, remeshes=True
    ),
    _YesOrNo(
        "mirror", "no", "", "Flips it first, in its x axis", choices=("no", "yes"), remeshes=True
    ),
    Lines(
        "margins", meaning="Free margins, such as an eyelid: a line for each name", remeshes=True
    ),
    Points("landmarks", meaning="Places whose shift is wanted: a point for each name"),
)

ON_A_SCAN = declare(
    Parameter(
        "surface",
        meaning="A scan of the skin, or the example face. Without one, the skin is flat",
        choices=("example",),
        file=True,
        remeshes=True,
    ),
    Parameter(
        "surface_unit",
        meaning="The scan's, and that of the points typed on it. By default its own, or else mm",
        choices=tuple(MILLIMETRES),
        remeshes=True,
    ),
    PointInSpace("centre", meaning="The defect's place on the scan", remeshes=True),
    PointInSpace("up", meaning="The direction in the scan of the skin's +y", remeshes=True),
    Parameter(
        "defect",
        meaning="A wound's outline, in place of centre and defect_diameter: a summary.json",
        file=True,
        remeshes=True,
    ),
    Lines("tension_lines", meaning="Strokes along them. theta then turns them all", remeshes=True),
    ThicknessRegions("thickness_regions", meaning="Where it is not thickness", remeshes=True),
    Parameter(
        "patch_radius",
        70.0,
        "mm",
        "How far the scan is followed, at least. Beyond that, skin is taken as flat",
        lower=25,
        upper=150,
        remeshes=True,
    ),
)

_stress = partial(Parameter, unit="MPa", lower=0, upper=1)

SURROUNDINGS = declare(
    Parameter(
        "skin",
        "living",
        meaning="A set of defaults. The paper's is slack, lies on nothing, and resists compression",
        choices=tuple(SKINS),
        remeshes=True,
    ),
    _stress("tension_along", LIVING["tension_along"], meaning="The stress at rest, along theta"),
    _stress(
        "tension_across",
        LIVING["tension_across"],
        meaning="Across: by default, 0.6 of that",
        assumed=True,
    ),
    _positive(
        "tension_factor", 1.0, "", "Multiplies the resting tension, which differs by patient"
    ),
    Parameter(
        "compression",
        "wrinkles",
        meaning="What skin does when it is pushed together",
        choices=("wrinkles", "resisted"),
        remeshes=True,
    ),
    _positive(
        "thickness", 2.0, "mm", "Of the skin at rest, for forces and tethering", assumed=True
    ),
    Parameter(
        "prestretch_along",
        1.0,
        "",
        "The stretch at rest along theta, in place of a stress",
        lower=1,
        upper=2,
    ),
    Parameter("prestretch_across", 1.0, "", "The same, across theta", lower=0.7, upper=2),
    Parameter(
        "tethering",
        0.001,
        "MPa/mm",
        "Shear stress on the tissue below, per mm of sliding",
        lower=0,
        assumed=True,
    ),
    Parameter("pedicle", 0.0002, "MPa/mm", "The same, under an island flap", lower=0, assumed=True),
    Parameter(
        "undermining",
        10.0,
        "mm",
        "How far beyond the cuts the skin is freed from the tissue below",
        lower=0,
        assumed=True,
    ),
    Parameter(
        "free_rim",
        None,
        "",
        'Parts of the rim that can move, in degrees: "30 to 150, 210 to 330"',
        text=True,
        remeshes=True,
    ),
)

SUTURING = declare(
    Parameter(
        "suturing",
        "continuous",
        meaning="How seams are closed",
        choices=("continuous", "interrupted", "none"),
        remeshes=True,
    ),
    _stitch_length("stitch_spacing", 5.0, meaning="The most from one stitch to the next"),
    _stitch_length("bite_width", 1.0, meaning="The length of seam that a stitch holds", lower=0.01),
    Parameter(
        "stitch_places",
        "corners",
        meaning="At tips and corners and evenly between them, or evenly along each seam",
        choices=("corners", "even"),
        remeshes=True,
        only_for=("suturing", "interrupted"),
    ),
    _positive(
        "stitch_strength",
        18.9,
        "N",
        "At which a stitch breaks: a knotted 3-0 thread's",
        only_for=("suturing", "interrupted"),
    ),
    _positive("skin_strength", 21.6, "MPa", "At which skin tears"),
    _StitchOrderParameter(
        "stitch_order",
        "key",
        meaning='Or the numbers of the stitches to place first, as in "3 1 7"; halves follows',
        choices=("key", "together", "along", "halves"),
        only_for=("suturing", "interrupted"),
    ),
)

GEOMETRY = declare(
    _positive(
        "defect_diameter", None, "mm", "Sizes the excision to take in a round defect", remeshes=True
    ),
    _positive(
        "skin_radius", 200.0, "mm", "Radius of the disc of skin", assumed=True, remeshes=True
    ),
    Parameter(
        "resolution",
        "default",
        meaning="Cells of about 2.4, 1.2 or 0.6 mm at the cuts",
        choices=tuple(MESH_SIZES),
        remeshes=True,
    ),
    _positive(
        "mesh_size",
        None,
        "mm",
        "One cell size at the cuts, in place of resolution",
        remeshes=True,
    ),
)

# All but the material, the pattern and its sizes
PROCEDURE = PLACING | ON_A_SCAN | SURROUNDINGS | SUTURING | GEOMETRY

# The coordinates in which surrogates and warm starts interpolate. Deformation depends on k1/mu, not
# on each. The fibre direction is a point on a circle, whose radius shrinks as the fibres disperse
# or soften, and grows with uneven prestretch. The exponents and factors were found by trial.
_UNEVEN_STRETCH = "10 * abs(prestretch_along - prestretch_across)"
_ANISOTROPY = f"((1 - 3 * kappa) ** 0.75 * (1 + k1 / mu) ** 0.2 + {_UNEVEN_STRETCH})"
_FEATURES = (
    "log(1 + k1 / mu)",
    "log(k2)",
    "(1 - 3 * kappa) ** 0.75",
    f"{_ANISOTROPY} * cos((theta - direction) * pi / 90)",
    f"{_ANISOTROPY} * sin((theta - direction) * pi / 90)",
    "log(1 + second_k1 / mu)",
    "log(1 + 1000 * tethering / (mu * thickness))",
    "prestretch_along",
    "prestretch_across",
    "log(1 + tension_factor * tension_along / mu)",
    "log(1 + tension_factor * tension_across / mu)",
)
# At the same features, deformations are the same, and loads are in proportion to mu.
_deformation = partial(Output, features=_FEATURES)
_load = partial(_deformation, scale="mu")
_force = partial(_deformation, unit="N", scale="mu * thickness", lower=0)

OUTPUTS = declare(
    _deformation(
        "strain",
        "field",
        "",
        "How far the skin is stretched: 0.1 is about 10%. It is ln of the largest stretch",
    ),
    _load(
        "stress", "field", "MPa", "How hard the skin is pulled: its largest principal Cauchy stress"
    ),
    _deformation("displacement", "field", "mm", "How far the skin moves as the wound is closed"),
    _deformation(
        "wrinkling",
        "field",
        "",
        "How much spare skin there is: 0.1 means that about 10% more lies here than fits",
    ),
    _deformation("lift", "field", "mm", "How far skin stands off its bed, on a scan"),
    _deformation("max_lift", "scalar", "mm", "The furthest that skin stands off its bed", lower=0),
    _deformation(
        "mean_strain", "scalar", "", "How far the skin is stretched, on average over its area"
    ),
    _deformation(
        "key_strain", "vector", "", "How far the skin is stretched round each numbered key point"
    ),
    _deformation(
        "edge_strain",
        "scalar",
        "",
        "The stretch beside the wound's edges: the sum of the positive strains at the key points",
        lower=0,
    ),
    _deformation(
        "distal_strain",
        "scalar",
        "",
        "The stretch at the flap's tip: the sum of the positive key strains there",
        lower=0,
    ),
    _load("strain_energy", "scalar", "N·mm/mm", "Stored energy, per mm of thickness", lower=0),
    _load("seam_tension", "vector", "N/mm²", "Force per length of each seam, per mm of thickness"),
    _force(
        "highest_tension",
        unit="N/mm",
        meaning="The hardest pull across any seam, per mm of its length, as a mean over about 5 mm",
    ),
    _deformation("scar_length", "scalar", "mm", "The length of all the seams, closed", lower=0),
    _deformation(
        "dog_ear",
        "scalar",
        "mm²",
        "The most spare skin round any one place, which would stand up as a pucker",
        lower=0,
    ),
    Output("dog_ear_at", "vector", "mm", "Where the largest dog-ear is, on the open skin"),
    Output("dog_ear_angle", "vector", "degree", "The direction in which skin is spare there"),
    _deformation("margin_shift", "scalar", "mm", "The most that a free margin moves", lower=0),
    _deformation(
        "margin_shifts",
        "vector",
        "mm",
        "The most that each free margin moves, then the free rim",
        lower=0,
    ),
    _deformation(
        "margin_retraction", "scalar", "mm", "The most that a free margin is drawn back", lower=0
    ),
    _deformation("landmark_shift", "scalar", "mm", "The most that a landmark moves", lower=0),
    _deformation(
        "landmark_displacements", "vector", "mm", "The x and y by which each landmark moves"
    ),
    _deformation("tear", meaning="Skin or a stitch would tear", event=True),
    _load("tear_load", "scalar", "", "The highest load over the strength that bears it", lower=0),
    Output("tear_at", "vector", "mm", "Where tear_load is highest, on the open skin"),
    _deformation(
        "wrinkled_area", "scalar", "mm²", "The area in which wrinkling passes 0.05", lower=0
    ),
    _deformation(
        "length_gain",
        "scalar",
        "",
        "The share by which a z-plasty, or a pattern's gauge, lengthens",
    ),
    Output(
        "geometric_gain",
        meaning="length_gain if flaps were rigid, and the skin round them gave way",
    ),
    _deformation(
        "wound_area", "scalar", "mm²", "What stays open, unless all seams are continuous", lower=0
    ),
    _deformation("max_gap", "scalar", "mm", "The widest gap between interrupted stitches"),
    _force("stitch_force", "vector", meaning="The force in each interrupted stitch"),
    _force("max_stitch_force", meaning="The highest force in any stitch"),
    _force(
        "closing_force",
        "curve",
        meaning="The highest force in any stitch, as they go in by stitch_order",
        over="placed",
        over_label="stitches placed",
    ),
    _force("max_closing_force", meaning="The highest force in any stitch while they go in"),
)

# Each margin has these outputs of its own, as in eyelid_shift.
MARGIN_MEASURES = {
    "shift": "The most that {} moves",
    "retraction": "The most that {} is drawn back, across itself",
}


def outputs_of_margins(margins: Iterable[str], measure: str) -> dict[str, str]:
    """The name of each margin's own output, if it can have one."""
    names = {margin: f"{margin}_{measure}" for margin in margins if margin.isidentifier()}
    return {margin: output for margin, output in names.items() if output not in OUTPUTS}
