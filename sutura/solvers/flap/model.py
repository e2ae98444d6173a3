"""The model `flap`: it reads the parameters, and hands them to the solver.

FEniCSx is imported only by the methods that need it, so that a flap can be listed and checked
without it.
"""

from __future__ import annotations

import dataclasses
import math
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sutura.arrays import Array
from sutura.errors import InputError, require_known
from sutura.geometry.skin.sources import (
    BUILT_IN,
    PatternSource,
    digest_of_built_ins,
    fingerprint_of,
    is_mesh,
    name_of,
    read_pattern,
)
from sutura.model import declare
from sutura.outputs import Output
from sutura.parameters import Values
from sutura.random_fields import UNEVEN, Uneven
from sutura.ranks import on_first_rank
from sutura.solvers.flap import layout, own_material, siting, skins, surroundings
from sutura.solvers.flap.declarations import (
    MARGIN_MEASURES,
    MATERIAL,
    ON_A_SCAN,
    OUTPUTS,
    PATTERN,
    PROCEDURE,
    SECOND_FAMILY,
    SURROUNDINGS,
    outputs_of_margins,
)
from sutura.solvers.flap.presentation import FlapPresentation
from sutura.solvers.flap.sizes import PatternSizes, SizeParameter, sizes_in
from sutura.surrogates.features import features_for

_MESHING_PARAMETERS = (
    "resolution",
    "mesh_size",
    "skin_radius",
    "direction",
    "mirror",
    "margins",
    "surface",
)

# MPa. Nothing has kept a new family's fibres from being overstretched, so a little of it does much.
_FAINT_FIBRES = 1e-10

_TINY_SIZES = {"ellipse_width": 8, "skin_radius": 20, "mesh_size": 3}
_FINER = {"coarse": "default", "default": "fine"}

# By a parameter: those of which one must not be zero for it to act, and what it means if all are
_NEEDS = {
    **{name: (["surface"], "there is no surface") for name in ON_A_SCAN if name != "surface"},
    "undermining": (["tethering", "surface"], "tethering is 0"),
    "tension_factor": (skins.TENSIONS, "the resting tension is not given as a stress"),
    "second_angle": (["second_k1"], "second_k1 is 0"),
}


class Flap(FlapPresentation):
    """A wound closed with a local skin flap: an incompressible sheet with sutures.

    Args:
        material: A dataclass with a method `energy(F)`, to use in place of the
            Gasser–Ogden–Holzapfel law. Its fields become the model's material parameters.
    """

    name = "flap"
    version = f"5+{digest_of_built_ins()}"
    outputs: Mapping[str, Output] = OUTPUTS
    uneven = Uneven(UNEVEN, quantities=("thickness",), dimensions=2, reach=35)
    caveats = (
        "The skin is a sheet with no bending stiffness. A dog-ear has no height.",
        "Living skin's resting stress is known only within a wide range, and its tethering is "
        "assumed. Its forces agree with two measured ones within a factor of two.",
        "Strain is singular where seams meet and at stitches, so its peak there depends on the "
        "mesh.",
        "The sizes of the built-in patterns and the places of their key points are assumed.",
    )

    def __init__(self, /, *, material: Any = None, **fixed: Any) -> None:
        if material is None:
            self.material = None
            law = MATERIAL | SECOND_FAMILY
        else:
            self.material = material if isinstance(material, type) else type(material)
            law = own_material.parameters_of(material)
            # The features rest on the form of the default law.
            self.outputs = {
                name: dataclasses.replace(output, features=(), scale="")
                for name, output in OUTPUTS.items()
            }

        self.parameters = declare(PATTERN) | law | PROCEDURE
        for pattern in BUILT_IN:
            self.parameters = self._sizes_of(pattern).added_to(self.parameters, leads=False)
        self.differentiable = [
            name for name, parameter in (law | SURROUNDINGS).items() if not parameter.remeshes
        ]
        # The copy that is made for a call with its own pattern shares this, as it does the solver.
        self._layout_checker = layout.LayoutChecker()
        super().__init__(**fixed)

    # Reading the parameters

    def extend(self, given: Mapping[str, Any]) -> None:
        """The sizes of a user's own pattern become parameters, and each margin brings outputs."""
        if "pattern" in given:
            sizes = self._sizes_of(PATTERN.read(given["pattern"]))
            self.parameters = sizes.added_to(self.parameters, leads=True)

        chosen = self.fixed | dict(given)
        margins = PROCEDURE["margins"].read((siting.defaults_for(chosen) | chosen).get("margins"))
        of_all = self.outputs["margin_shift"]
        self.outputs = dict(self.outputs) | {
            name: dataclasses.replace(of_all, name=name, meaning=meaning.format(margin))
            for measure, meaning in MARGIN_MEASURES.items()
            for margin, name in outputs_of_margins(margins or (), measure).items()
        }

    def read(self, given: Mapping[str, Any]) -> Values:
        """A size of None counts as not given, so that what `complete` returns can be read again."""
        model = self.extended(given)
        unset = [name for name, value in given.items() if value is None and model._is_size(name)]
        return super().read({name: value for name, value in given.items() if name not in unset})

    def complete(self, values: Values) -> Values:
        """Each pattern and skin has its defaults. A size that follows from the defect is None."""
        complete = super().complete(values)
        sizes = self._sizes_of(complete["pattern"])
        chosen = self.fixed | values
        complete |= (
            sizes.defaults | skins.defaults_for(chosen) | siting.defaults_for(chosen) | chosen
        )
        if complete["defect_diameter"] or complete["defect"]:
            complete |= dict.fromkeys(sizes.set_by_defect, None)
        return complete

    def _chosen(self, given: Mapping[str, Any], values: Values) -> list[str]:
        chosen = super()._chosen(given, values)
        if given.keys() < self.parameters.keys():
            return chosen
        of_skin = skins.SKINS[values["skin"]].defaults | siting.defaults_for(values)
        return [name for name in chosen if name not in of_skin or values[name] != of_skin[name]]

    def refuse_idle(self, names: Collection[str], taken: Mapping[str, Collection[Any]]) -> None:
        patterns = {name_of(pattern): pattern for pattern in taken["pattern"]}
        super().refuse_idle(names, {**taken, "pattern": list(patterns)})
        is_varied = "pattern" not in self.fixed and len(taken["pattern"]) > 1
        for pattern in patterns.values():
            if is_varied and isinstance(pattern, Mapping):
                raise InputError(
                    "a study tells the patterns that it varies apart by their names, and a table "
                    "has none. Put each in a file, or fix one in [parameters]."
                )
            if is_mesh(pattern):
                _refuse_meshing_parameters(names, pattern)
            if any(taken["defect_diameter"]) or any(taken["defect"]):
                self._sizes_of(pattern).check_with_defect(names)
        for name in ("centre", "defect_diameter"):
            if name in names and any(taken["defect"]):
                raise InputError(f"{name} follows from defect. Give one or the other.")
        for name, (needed, where) in _NEEDS.items():
            if name in names and not any(
                value for each in needed for value in taken.get(each, [1])
            ):
                raise InputError(f"{name} does nothing, since {where}.")
        if "pedicle" in names and not any(map(self._has_island, patterns.values())):
            raise InputError("pedicle does nothing, since the pattern has no island flap.")

    def _has_island(self, pattern: PatternSource) -> bool:
        source = self._located(pattern)
        if is_mesh(source):
            return bool(layout.skin_of({"pattern": source, "suturing": "none"}).in_island.any())
        return read_pattern(source).lay_out({"skin_radius": math.inf}).has_island

    def own_uncertainty(self, given: Values) -> Mapping[str, Mapping[str, Any]]:
        """Patients differ most in their resting tension, and strokes only suggest its lines."""
        own: dict[str, Mapping[str, Any]] = {}
        spread = skins.SKINS[given.get("skin") or "living"].spread
        if spread and not given.keys() & {*skins.TENSIONS, *skins.PRESTRETCHES}:
            own["tension_factor"] = spread
        if (siting.defaults_for(given) | given).get("tension_lines"):
            own["theta"] = siting.OFF_THE_STROKES
        return own

    def with_paths(self, values: Values) -> Values:
        """On a scan, also with its `site`, and with what is marked on it in that site's plane."""
        if values.get("surface"):
            return siting.on_site(values, super().with_paths(values), self.folder)
        return super().with_paths(values)

    def check(self, values: Values) -> None:
        surroundings.free_arcs(values["free_rim"])  # It refuses a text that it cannot read.
        is_stretched = any(values[name] != 1 for name in skins.PRESTRETCHES)
        if is_stretched and any(values[name] for name in skins.TENSIONS):
            raise InputError("give the resting tension as tension_* or as prestretch_*, not both.")
        self._sizes_of(values["pattern"]).check_bounds(values)
        siting.check(values)
        values = self.with_paths(values)
        self._layout_checker.check(values, self._mesh_signature(values))

    def _is_size(self, name: str) -> bool:
        return isinstance(self.parameters.get(name), SizeParameter)

    def _sizes_of(self, pattern: PatternSource) -> PatternSizes:
        return PatternSizes(pattern, sizes_in(self._located(pattern)))

    def _located(self, pattern: PatternSource) -> PatternSource:
        """The same pattern, as a `Path` if it is a file."""
        return self.with_paths({"pattern": pattern})["pattern"]

    # Solving

    def signature(self, values: Values) -> Values:
        """A solver is built for one mesh, and compiled for one family of fibres or for two."""
        return self._mesh_signature(values) | {"two families": _has_second_family(values)}

    def _mesh_signature(self, values: Values) -> Values:
        """All that the mesh depends on. The sizes of other patterns are no part of that."""
        remeshing = super().signature(values)
        signature = {name: value for name, value in remeshing.items() if not self._is_size(name)}
        signature["pattern"] = fingerprint_of(values["pattern"])
        if site := values.get("site"):
            signature |= {"site": site, "undermining": values["undermining"]}
        return signature | {name: values[name] for name in sizes_in(values["pattern"])}

    def prepare(self) -> None:
        """Close a tiny flap in both kinds of skin, so that every run finds its kernels compiled."""
        for compression in ("wrinkles", "resisted"):
            tiny = Flap(skin="paper", compression=compression, pattern="ellipse", **_TINY_SIZES)
            # Derivatives also need the factorisation in double precision.
            tiny.derivatives(tiny.settle({}), names=[])
        if self.material:
            super().prepare()

    def build(self, values: Values, comm: Any) -> Any:
        from sutura.solvers.flap.solver import FlapSolver
        from sutura.solvers.materials import GasserOgdenHolzapfel, TwoFibreFamilies

        default_law = TwoFibreFamilies if _has_second_family(values) else GasserOgdenHolzapfel
        skin = on_first_rank(comm, lambda: layout.skin_of(values))
        on_one_mesh = {name: self.parameters[name] for name in self.differentiable}
        features = features_for(self.outputs["displacement"], on_one_mesh, {}, ())
        return FlapSolver(skin, self.material or default_law, features, values, comm)

    def derivatives(self, values: Values, names: Sequence[str]) -> Mapping[str, Array]:
        require_known("material parameter", names, self.differentiable)
        steps = {name: self.parameters[name].nudge(values[name]) for name in names}
        if "second_k1" in steps and not values["second_k1"]:
            steps["second_k1"] = _FAINT_FIBRES
        values = self.with_paths(values)
        # At second_k1 = 0 a run needs only one family, but its derivative by that needs both.
        nudged = {name: values[name] + steps[name] for name in names if name == "second_k1"}
        return self.solver_for(values | nudged).derivatives(values, steps)

    def morphs_with(self, parameter: str) -> bool:
        return parameter not in ("pattern", "direction", "mirror", "skin", *ON_A_SCAN, "margins")

    def refined(self, values: Values) -> Values | None:
        """Cells of half the size at the cuts. A user's own mesh cannot be refined."""
        if is_mesh(values["pattern"]):
            return None
        pattern = layout.pattern_of(self.with_paths(values))
        if layout.has_fine_corners(pattern, values) and values["resolution"] in _FINER:
            return {"resolution": _FINER[values["resolution"]]}
        return {"mesh_size": layout.nominal_size(pattern, values) / 2}


def _has_second_family(values: Values) -> bool:
    return bool(values.get("second_k1"))


def _refuse_meshing_parameters(names: Collection[str], mesh: PatternSource) -> None:
    for name in _MESHING_PARAMETERS:
        if name in names:
            raise InputError(f"{name} does nothing, since {mesh} is already a mesh.")
