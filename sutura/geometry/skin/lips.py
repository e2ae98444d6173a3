"""From the routes that a pattern's seams name to the lips of its wounds.

Every edge of a wound must be in exactly one lip. Where that fails, the error says how to mend it.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sutura.errors import InputError
from sutura.geometry.skin.edges import Edge, Lip
from sutura.geometry.skin.faults import PatternError, Unsewn
from sutura.geometry.skin.incisions import Incisions
from sutura.geometry.skin.sutures import SeamShape

Names = Sequence[str]


class SeamRoutes(NamedTuple):
    """The points along the two sides of a seam, both in the seam's own direction."""

    left: Names
    right: Names


@dataclass(frozen=True)
class SeamLips:
    """Two lips that are sewn together. Each has the skin on its left, so they run opposite ways."""

    left: Lip
    right: Lip

    @property
    def length(self) -> float:
        return (self.left.length + self.right.length) / 2

    @property
    def corners(self) -> list[float]:
        """The fractions along it at which either lip turns sharply."""
        return sorted([*self.left.corners, *(1 - corner for corner in self.right.corners)])

    @property
    def shape(self) -> SeamShape:
        starts = self.left.edges[0].start, self.right.edges[-1].end
        ends = self.left.edges[-1].end, self.right.edges[0].start
        gaps = [abs(left - right) for left, right in (starts, ends)]
        return SeamShape.of(self.length, self.corners, end_gaps=gaps)


def find_lips(
    incisions: Incisions, seams: Sequence[SeamRoutes], open_routes: Sequence[Names]
) -> tuple[list[SeamLips], list[Lip]]:
    """The lips of each seam, and those that are left open."""
    coverage = _Coverage(incisions, seams, open_routes)
    if coverage.faults:
        raise coverage.error()
    lips = [lip for lip in coverage.lips if lip is not None]
    sewn = [SeamLips(lips[2 * index], lips[2 * index + 1]) for index in range(len(seams))]
    return sewn, lips[2 * len(seams) :]


class _Correction(NamedTuple):
    """Another way to write one seam. Corrections sort by the faults that they leave."""

    faults: int
    seam_index: int
    routes: SeamRoutes
    mistake: str


class _Coverage:
    """How well the routes of seams and open lips cover the edges of the wounds.

    Attributes:
        lips: The left and the right lip of each seam in turn, and then the open ones. None stands
            for a route along which no wound runs.
        faults: How many routes have no lip, plus how many uses of edges are missing or surplus.
    """

    def __init__(
        self, incisions: Incisions, seams: Sequence[SeamRoutes], open_routes: Sequence[Names]
    ) -> None:
        self._incisions = incisions
        self._seams = seams
        self._open_routes = open_routes

        self.lips: list[Lip | None] = []
        for seam in seams:
            self.lips += [incisions.lip(seam.left), incisions.lip(seam.right[::-1])]
        self.lips += [incisions.lip(route) for route in open_routes]

        self._uses: Counter[Edge] = Counter(edge for lip in self.lips if lip for edge in lip.edges)
        wrong_uses = sum(abs(self._uses[edge] - 1) for edge in incisions.following)
        self.faults = wrong_uses + self.lips.count(None)

    def error(self) -> InputError:
        """The likeliest cause of the faults, with its cure."""
        edges = self._incisions.following
        used_twice = [edge for edge in edges if self._uses[edge] > 1]
        unused = [edge for edge in edges if self._uses[edge] == 0]

        # An edge that is merely unused points to a seam that is missing, not to a wrong one.
        if used_twice or None in self.lips:
            best = min(self._corrections(), default=None)
            if best is not None and best.faults < self.faults:
                return PatternError(
                    f"seam {best.seam_index + 1} {best.mistake}. Write "
                    f'left = "{_written(best.routes.left)}", '
                    f'right = "{_written(best.routes.right)}".',
                    at=self._places_of([*best.routes.left, *best.routes.right[::-1]]),
                )
        if None in self.lips:
            routes = [*(route for seam in self._seams for route in seam), *self._open_routes]
            route = routes[self.lips.index(None)]
            return PatternError(
                f"no wound edge runs along {_written(route)}.", at=self._places_of(route)
            )
        if used_twice:
            return PatternError(
                f"the skin to the left of the edge {used_twice[0]} is in two seams, or also open.",
                at=used_twice[0].trace(),
            )
        return Unsewn(
            f"no seam closes the skin to the left of the edge {unused[0]}. "
            f'Sew it, or add "{unused[0]}" to open.',
            at=unused[0].trace(),
        )

    def _places_of(self, route: Names) -> list[complex]:
        return [self._incisions.points[name] for name in route]

    def _corrections(self) -> Iterator[_Correction]:
        for index, seam in enumerate(self._seams):
            for mistake, corrected in _usual_mistakes(seam):
                seams = list(self._seams)
                seams[index] = corrected
                faults = _Coverage(self._incisions, seams, self._open_routes).faults
                yield _Correction(faults, index, corrected, mistake)


def _usual_mistakes(seam: SeamRoutes) -> list[tuple[str, SeamRoutes]]:
    """Each mistake that a seam's author may have made, and what they would then have meant."""
    left, right = _written(seam.left), _written(seam.right)
    return [
        (f"is sewn backwards at the edge {right}", SeamRoutes(seam.left, seam.right[::-1])),
        (f"is sewn backwards at the edge {left}", SeamRoutes(seam.left[::-1], seam.right)),
        (f"has its edges {left} and {right} on the wrong sides", SeamRoutes(seam.right, seam.left)),
    ]


def _written(route: Names) -> str:
    return " ".join(route)
