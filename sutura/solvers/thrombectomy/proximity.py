"""Closest points and crossings of segments and triangles, compiled.

A place on a segment is given as a fraction, from 0 at its first end to 1 at its second.
"""

from sutura.solvers.compiled import inlined
from sutura.solvers.thrombectomy.algebra import TINY, Vector, cross, dot, minus, times

_PARALLEL = 1e-12  # The squared sine of an angle below which two segments count as parallel


@inlined
def along_segment(a: Vector, b: Vector, p: Vector) -> tuple[float, float]:
    """The place on the segment ab that is closest to p, and its squared distance from p."""
    ab = minus(b, a)
    ap = minus(p, a)
    place = _clamp(dot(ab, ap) / (dot(ab, ab) + TINY))
    gap = minus(ap, times(place, ab))
    return place, dot(gap, gap)


@inlined
def between_segments(a: Vector, b: Vector, p: Vector, q: Vector) -> tuple[float, float]:
    """The places on the segments ab and pq that are closest to each other.

    They minimise |w + su − tv|, where u = b − a, v = q − p and w = a − p.
    """
    u = minus(b, a)
    v = minus(q, p)
    w = minus(a, p)
    uu = dot(u, u)
    uv = dot(u, v)
    vv = dot(v, v)
    uw = dot(u, w)
    vw = dot(v, w)
    # First as for endless lines. Clamping either place moves the best value of the other.
    s = _clamp((uv * vw - vv * uw) / max(uu * vv - uv**2, _PARALLEL * uu * vv))
    t = _clamp((uv * s + vw) / vv)
    s = _clamp((uv * t - uw) / uu)
    return s, t


@inlined
def in_triangle(a: Vector, b: Vector, c: Vector, p: Vector) -> Vector:
    """The barycentric coordinates of the point of the triangle abc that is closest to p."""
    ab = minus(b, a)
    ac = minus(c, a)
    ap = minus(p, a)
    normal = cross(ab, ac)
    # The foot of the perpendicular from p is a + s ab + t ac.
    s = dot(cross(ap, ac), normal) / dot(normal, normal)
    t = dot(cross(ab, ap), normal) / dot(normal, normal)
    if s >= 0 and t >= 0 and s + t <= 1:
        return 1 - s - t, s, t

    # That is outside the triangle, so the closest point is on one of its sides.
    on_ab, to_ab = along_segment(a, b, p)
    on_bc, to_bc = along_segment(b, c, p)
    on_ca, to_ca = along_segment(c, a, p)
    if to_ab <= min(to_bc, to_ca):
        return 1 - on_ab, on_ab, 0.0
    if to_bc <= to_ca:
        return 0.0, 1 - on_bc, on_bc
    return on_ca, 0.0, 1 - on_ca


@inlined
def crosses(a: Vector, b: Vector, c: Vector, p: Vector, q: Vector) -> bool:
    """Whether the segment pq passes through the triangle abc."""
    normal = cross(minus(b, a), minus(c, a))
    pq = minus(q, p)
    pa = minus(a, p)
    pb = minus(b, p)
    pc = minus(c, p)
    spans_the_plane = dot(pa, normal) * dot(minus(pa, pq), normal) < 0
    if not spans_the_plane:
        return False

    # The line goes through the triangle if all three sides turn round it in the same sense.
    turn_ab = dot(cross(pa, pb), pq)
    turn_bc = dot(cross(pb, pc), pq)
    turn_ca = dot(cross(pc, pa), pq)
    return min(turn_ab, turn_bc, turn_ca) >= 0 or max(turn_ab, turn_bc, turn_ca) <= 0


@inlined
def _clamp(place: float) -> float:
    return min(max(place, 0.0), 1.0)
