"""The three classic local flaps.

Key points stand 4 mm off the nearest cut, or proportionally less on a small pattern.
"""

import math

from sutura.errors import InputError
from sutura.geometry.pattern import Pattern, Point

KEY_OFFSET = 4.0


def advancement(
    flap_width: float,
    flap_length: float,
    defect_length: float,
    burow_height: float,
    skin_radius: float,
) -> Pattern:
    """A rectangle that slides along +x into the defect, with a Burow's triangle on each side."""
    base = -(flap_length + defect_length) / 2
    tip, far, side = base + flap_length, -base, flap_width / 2
    points: dict[str, Point] = {}
    for mark, sign in (("+", 1), ("−", -1)):
        points |= {
            "G" + mark: (base, sign * side),
            "H" + mark: (base + defect_length, sign * side),
            "T" + mark: (tip, sign * side),
            "Q" + mark: (far, sign * side),
            "K" + mark: (base + defect_length / 2, sign * (side + burow_height)),
        }
    offset = min(KEY_OFFSET, flap_width / 5, flap_length / 5)
    middle, beside = far - flap_length / 2, side + offset
    return Pattern(
        points,
        flap=["G−", "T−", "T+", "G+"],
        hole=["G−", "K−", "H−", "Q−", "Q+", "H+", "K+", "G+"],
        seams=[
            (("T−", "T+"), ("Q−", "Q+")),
            (("G+", "T+"), ("H+", "Q+")),
            (("G−", "T−"), ("H−", "Q−")),
            (("K+", "G+"), ("K+", "H+")),
            (("K−", "G−"), ("K−", "H−")),
        ],
        key_points=[
            (far + offset, 0),
            (tip - offset, 0),
            (middle, beside),
            (middle, -beside),
            (base - offset, beside),
            (base - offset, -beside),
        ],
        key_radius=offset / 2,
        distal=[1],
        skin_radius=skin_radius,
    )


def rotation(
    flap_radius: float,
    defect_angle: float,
    flap_angle: float,
    burow_height: float,
    skin_radius: float,
) -> Pattern:
    """A sector that turns clockwise into a wedge, with a Burow's triangle at the end of its arc."""
    r, alpha, beta = flap_radius, defect_angle, flap_angle
    if alpha + beta >= 360:
        raise InputError(
            f"the pattern crosses itself: defect_angle and flap_angle add up to {alpha + beta:g}°, "
            "and must stay below 360°."
        )
    offset = min(KEY_OFFSET, r * 2 / 15)
    return Pattern(
        points={
            "O": (0, 0),
            "Q": _turned(r, 0, 0),
            "T": _turned(r, 0, alpha),
            "H": _turned(r, 0, beta),
            "G": _turned(r, 0, alpha + beta),
            "K": _turned(r + burow_height, 0, beta + alpha / 2),
        },
        flap=["O", "T", "G"],
        hole=["O", "Q", "H", "K", "G"],
        arcs={("T", "G"): (0, 0), ("Q", "H"): (0, 0)},
        seams=[(("O", "T"), ("O", "Q")), (("T", "G"), ("Q", "H")), (("K", "G"), ("K", "H"))],
        key_points=[
            _turned(r - offset, 0, alpha + beta / 2),
            _turned(r + offset, 0, beta / 2),
            _turned(r - 1.5 * offset, offset, alpha),
            (r - 1.5 * offset, -offset),
            _turned(r, 1.5 * offset, alpha + beta),
        ],
        key_radius=offset / 2,
        distal=[2, 3],
        skin_radius=skin_radius,
    )


def transposition(side_length: float, skin_radius: float) -> Pattern:
    """Limberg's flap: a rhombus that swings into a 60° rhombic defect beside it."""
    a, s = side_length, side_length * math.sqrt(3) / 2
    offset = min(KEY_OFFSET, a / 5)
    # Off the middle of a slanting side, outwards.
    x, y = 3 * a / 4 + offset * math.sqrt(3) / 2, s / 2 + offset / 2
    return Pattern(
        points={
            "A": (-a / 2, s),
            "B": (-a, 0),
            "C": (-a / 2, -s),
            "D": (0, 0),
            "D′": (0, 0),
            "E": (a, 0),
            "E′": (a, 0),
            "F": (a / 2, -s),
        },
        flap=["C", "D′", "E′", "F"],
        hole=["C", "B", "A", "D", "E", "F"],
        seams=[
            (("C", "D′"), ("C", "B")),
            (("D′", "E′"), ("B", "A")),
            (("E′", "F"), ("A", "D")),
            (("E", "F"), ("E", "D")),
        ],
        key_points=[
            (-x, -y),
            (-x, y),
            (a / 2, offset),
            (a - offset * math.sqrt(3), -offset),
            (x, -y),
        ],
        key_radius=offset / 2,
        distal=[3],
        skin_radius=skin_radius,
    )


def _turned(x: float, y: float, degrees: float) -> Point:
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return x * cos - y * sin, x * sin + y * cos
