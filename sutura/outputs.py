"""What a model computes: the declaration of each output, and the numbers that a solve returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from sutura.arrays import Array
from sutura.parameters import label

Domain = Mapping[str, Array]
"""What outputs live on: "points" and "cells" for fields, abscissae for curves, and whatever
else a model needs to draw them. Plain arrays, so that a result outlives its solver."""


@dataclass(frozen=True)
class Output:
    """A quantity that a model computes.

    Attributes:
        kind: A field has a value at each of the domain's "points". An image has one at each voxel
            of a grid, which the domain's "grid_affine" places.
        over: For a curve, the name of its abscissa in the domain, and `over_label` its axis label.
        features: Arithmetic expressions of the parameters that the output depends on more simply
            than on the parameters themselves. A surrogate takes them if they predict better.
        scale: An expression that the output is proportional to, once the features are fixed. It too
            is taken only if it predicts better.
        landmarks: For a curve, expressions of where on the abscissa things happen, in order.
            A surrogate shifts every run's landmarks to the same places before it compares them.
        event: The output is 1 if something happens, or else 0. A surrogate gives its probability.
        given: An event without which the output is of another nature. A surrogate learns only from
            runs in which it happened, and so predicts the output supposing that it does.
        lower, upper: What the output can never pass. No prediction or interval passes them either.
        on_cells: A field has a value for each cell, and not for each point.
    """

    name: str
    kind: Literal["scalar", "vector", "curve", "field", "image"] = "scalar"
    unit: str = ""
    meaning: str = ""
    over: str = ""
    over_label: str = ""
    features: tuple[str, ...] = ()
    scale: str = ""
    landmarks: tuple[str, ...] = ()
    event: bool = False
    given: str = ""
    lower: float | None = None
    upper: float | None = None
    on_cells: bool = False

    @property
    def label(self) -> str:
        return label(self.name, self.unit)

    @property
    def spatial(self) -> bool:
        """Too large to print, so it goes to files and pictures."""
        return self.kind in ("field", "image")


@dataclass(frozen=True)
class Markings:
    """What the explorer draws on a model's plane fields.

    Attributes:
        lines: The nodes along each, such as a cut.
        key_nodes: Those to number, from 1.
        displacement: The output by which to move the nodes, and `displaced_label` what that shows.
        fibre_angle: The parameter that gives the direction of any fibres, in degrees.
        note: What the markings mean.
    """

    lines: Sequence[Array] = ()
    key_nodes: Sequence[int] = ()
    displacement: str = ""
    displaced_label: str = "Deformed"
    fibre_angle: str = ""
    note: str = ""


@dataclass(frozen=True)
class Moving:
    """A mesh in motion. `points` and each of the nodal `fields` have a row for each time."""

    points: Array
    cells: Array
    fields: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True)
class History:
    """What happens over a series of times, for ParaView. Studies do not keep it.

    Attributes:
        fields: On the result's own mesh.
        bodies: Meshes that move, by name.
    """

    times: Array
    fields: Mapping[str, Array] = field(default_factory=dict)
    bodies: Mapping[str, Moving] = field(default_factory=dict)


@dataclass(frozen=True)
class Solution:
    """What a model's `solve` hands back.

    Attributes:
        outputs: A number or an array for each output.
        domain: The mesh of the fields, as "points" and "cells", and the abscissae of the curves.
        sd: Standard deviations by output, if the model estimates them.
        details: Further nodal fields, for pictures and ParaView. Studies do not keep them.
        declarations: Of outputs that the model could not declare before it ran.
    """

    outputs: Mapping[str, Any]
    domain: Domain = field(default_factory=dict)
    sd: Mapping[str, Any] = field(default_factory=dict)
    history: History | None = None
    details: Mapping[str, Array] = field(default_factory=dict)
    declarations: Mapping[str, Output] = field(default_factory=dict)
