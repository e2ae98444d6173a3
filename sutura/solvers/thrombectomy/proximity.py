"""Closest points and crossings of segments and triangles, compiled."""

from sutura.solvers.thrombectomy.algebra import Vector, cross, dot, minus, plus, times
from sutura.solvers.thrombectomy.compiled import inlined


@inlined
def _unit_interval(t: float) -> float:
    return min(max(t, 0.0), 1.0)


@inlined
def along_segment(a: Vector, b: Vector, p: Vector) -> tuple[float, float]:
    """How far from a to b the point closest to p lies, and its squared distance."""
    u, w = minus(b, a), minus(p, a)
    t = _unit_interval(dot(u, w) / (dot(u, u) + 1e-300))
    gap = minus(w, times(t, u))
    return t, dot(gap, gap)


@inlined
def between_segments(a: Vector, b: Vector, p: Vector, q: Vector) -> tuple[float, float]:
    """How far from a to b, and from p to q, the closest points lie."""
    u, v, w = minus(b, a), minus(q, p), minus(a, p)
    uu, uv, vv, uw, vw = dot(u, u), dot(u, v), dot(v, v), dot(u, w), dot(v, w)
    s = _unit_interval((uv * vw - vv * uw) / max(uu * vv - uv**2, 1e-12 * uu * vv))
    t = _unit_interval((uv * s + vw) / vv)
    return _unit_interval((uv * t - uw) / uu), t


@inlined
def in_triangle(a: Vector, b: Vector, c: Vector, p: Vector) -> Vector:
    """The barycentric coordinates of the point closest to p."""
    u, v, w = minus(b, a), minus(c, a), minus(p, a)
    normal = cross(u, v)
    s = dot(cross(w, v), normal) / dot(normal, normal)
    t = dot(cross(u, w), normal) / dot(normal, normal)
    if s >= 0 and t >= 0 and s + t <= 1:
        return 1 - s - t, s, t
    ab, to_ab = along_segment(a, b, p)
    bc, to_bc = along_segment(b, c, p)
    ca, to_ca = along_segment(c, a, p)
    if to_ab <= min(to_bc, to_ca):
        return 1 - ab, ab, 0.0
    return (0.0, 1 - bc, bc) if to_bc <= to_ca else (ca, 0.0, 1 - ca)


@inlined
def blend(weights: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    return plus(times(weights[0], a), plus(times(weights[1], b), times(weights[2], c)))


@inlined
def crosses(a: Vector, b: Vector, c: Vector, p: Vector, q: Vector) -> bool:
    """Whether the segment pq passes through the triangle."""
    normal, line = cross(minus(b, a), minus(c, a)), minus(q, p)
    a, b, c = minus(a, p), minus(b, p), minus(c, p)
    if not dot(a, normal) * dot(minus(a, line), normal) < 0:
        return False
    ab, bc, ca = dot(cross(a, b), line), dot(cross(b, c), line), dot(cross(c, a), line)
    return min(ab, bc, ca) >= 0 or max(ab, bc, ca) <= 0
