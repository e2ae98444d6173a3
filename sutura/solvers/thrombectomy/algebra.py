"""Vectors as tuples of three numbers, and tensors as tuples of three rows.

Numba keeps tuples in registers, so kernels written with these allocate nothing. Arrays of
vectors have a row for each component and a column for each node.
"""

import math

from sutura.arrays import Array
from sutura.solvers.compiled import inlined

Vector = tuple[float, float, float]
Tensor = tuple[Vector, Vector, Vector]

X, Y, Z = range(3)
ZERO = (0.0, 0.0, 0.0)
TINY = 1e-300  # Added to a denominator that may vanish together with its numerator

_LEAST_RADIUS = 1e-30  # Keeps Cardano's formula from dividing 0 by 0, where eigenvalues coincide


@inlined
def at(array: Array, node: int) -> Vector:
    """The vector in one column of an array."""
    return array[X, node], array[Y, node], array[Z, node]


@inlined
def put(array: Array, node: int, a: Vector) -> None:
    """Set one column of an array."""
    array[X, node], array[Y, node], array[Z, node] = a


@inlined
def times(s: float, a: Vector) -> Vector:
    return s * a[0], s * a[1], s * a[2]


@inlined
def plus(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@inlined
def minus(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@inlined
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inlined
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@inlined
def cross(a: Vector, b: Vector) -> Vector:
    return (
        a[1] * b[2] - a[2] * b[1],
        a[2] * b[0] - a[0] * b[2],
        a[0] * b[1] - a[1] * b[0],
    )


@inlined
def weighted_sum(weights: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    """w₀a + w₁b + w₂c, such as the point of a triangle with these barycentric coordinates."""
    return plus(times(weights[0], a), plus(times(weights[1], b), times(weights[2], c)))


@inlined
def apply(A: Tensor, a: Vector) -> Vector:
    """A a."""
    return dot(A[0], a), dot(A[1], a), dot(A[2], a)


@inlined
def transpose(A: Tensor) -> Tensor:
    return (
        (A[0][0], A[1][0], A[2][0]),
        (A[0][1], A[1][1], A[2][1]),
        (A[0][2], A[1][2], A[2][2]),
    )


@inlined
def times_transpose(A: Tensor, B: Tensor) -> Tensor:
    """A Bᵀ."""
    return apply(B, A[0]), apply(B, A[1]), apply(B, A[2])


@inlined
def cofactor(A: Tensor) -> Tensor:
    """det(A) A⁻ᵀ."""
    return cross(A[1], A[2]), cross(A[2], A[0]), cross(A[0], A[1])


@inlined
def trace(A: Tensor) -> float:
    return A[0][0] + A[1][1] + A[2][2]


@inlined
def determinant(A: Tensor) -> float:
    return dot(A[0], cross(A[1], A[2]))


@inlined
def frobenius_norm(A: Tensor) -> float:
    """√(A : A), which no eigenvalue exceeds."""
    return math.sqrt(dot(A[0], A[0]) + dot(A[1], A[1]) + dot(A[2], A[2]))


@inlined
def combine(a: float, A: Tensor, b: float, B: Tensor, c: float) -> Tensor:
    """aA + bB + cI."""
    return (
        (a * A[0][0] + b * B[0][0] + c, a * A[0][1] + b * B[0][1], a * A[0][2] + b * B[0][2]),
        (a * A[1][0] + b * B[1][0], a * A[1][1] + b * B[1][1] + c, a * A[1][2] + b * B[1][2]),
        (a * A[2][0] + b * B[2][0], a * A[2][1] + b * B[2][1], a * A[2][2] + b * B[2][2] + c),
    )


@inlined
def eigenvalues(A: Tensor) -> Vector:
    """The eigenvalues of a symmetric tensor, from largest to smallest, by Cardano's formula.

    They are m + 2r cos(θ + 2πk/3) for k = 0, −1, 1, where m is their mean, D = A − mI is the
    deviator, r = √(D : D / 6), and cos 3θ = det D / 2r³.
    """
    mean = trace(A) / 3
    deviator = combine(1.0, A, 0.0, A, -mean)
    radius = frobenius_norm(deviator) / math.sqrt(6) + _LEAST_RADIUS
    cos_triple = determinant(deviator) / (2 * radius**3)
    cos = _cosine_of_a_third(min(max(cos_triple, -1.0), 1.0))
    root3_sin = math.sqrt(max(3 - 3 * cos * cos, 0.0))
    return (
        mean + 2 * radius * cos,
        mean + radius * (root3_sin - cos),
        mean - radius * (root3_sin + cos),
    )


@inlined
def _cosine_of_a_third(cos_triple: float) -> float:
    """cos θ from cos 3θ, for θ from 0 to π/3, without acos, which does not vectorise.

    It solves (2 cos θ − 1) √(1 + cos θ) = √(1 + cos 3θ). A parabola fitted to the solution is so
    near that two steps of Newton's method suffice.
    """
    target = math.sqrt(1 + cos_triple)
    cos = 0.5 + target * (0.4049 - 0.0365 * target)
    for _ in range(2):
        root = math.sqrt(1 + cos)
        residual = (2 * cos - 1) * root - target
        cos -= residual * root / (3 * cos + 1.5)
    return cos
