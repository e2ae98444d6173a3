"""Stacks of 2 × 2 tensors, such as one for each quadrature point."""

from typing import NamedTuple

import numpy as np

from sutura.arrays import Array


class Principal(NamedTuple):
    """Of symmetric tensors: their eigenvalues, and Mohr's radius to them, as a complex number.

    The radius points at twice the angle of the larger eigenvalue. So it is the same for directions
    that are half a turn apart, and can be averaged.
    """

    largest: Array
    least: Array
    radius: Array

    @property
    def doubled_direction(self) -> Array:
        """The radius as a unit, or 0 where all directions are alike."""
        return np.sign(self.radius)


def principal_values(tensors: Array) -> Principal:
    """From Mohr's circle."""
    centre = (tensors[..., 0, 0] + tensors[..., 1, 1]) / 2
    radius = (tensors[..., 0, 0] - tensors[..., 1, 1]) / 2 + 1j * tensors[..., 0, 1]
    length = np.sqrt(radius.real**2 + radius.imag**2)
    return Principal(centre + length, centre - length, radius)


def determinants(F: Array) -> Array:
    return F[..., 0, 0] * F[..., 1, 1] - F[..., 0, 1] * F[..., 1, 0]


def times_transposed(A: Array, B: Array) -> Array:
    """A Bᵀ. For matrices as small as these, `@` takes several times as long."""
    product = np.empty_like(A)
    for i, j in np.ndindex(2, 2):
        product[..., i, j] = A[..., i, 0] * B[..., j, 0] + A[..., i, 1] * B[..., j, 1]
    return product


def largest_strains(F: Array) -> Array:
    """ln of the largest stretch."""
    # That stretch is the sum of the sizes of the parts of F that turn and that mirror.
    turning = (F[..., 0, 0] + F[..., 1, 1]) ** 2 + (F[..., 1, 0] - F[..., 0, 1]) ** 2
    mirroring = (F[..., 0, 0] - F[..., 1, 1]) ** 2 + (F[..., 1, 0] + F[..., 0, 1]) ** 2
    return np.log((np.sqrt(turning) + np.sqrt(mirroring)) / 2)


def nearest_rotations(F: Array) -> Array:
    """R in F = RU. Where F turns the skin over, it is the nearest reflection."""
    side = np.where(determinants(F) < 0, -1, 1)
    angle = np.arctan2(F[..., 1, 0] - side * F[..., 0, 1], F[..., 0, 0] + side * F[..., 1, 1])
    cos = np.cos(angle)
    sin = np.sin(angle)
    return np.stack([cos, -side * sin, sin, side * cos], axis=-1).reshape(F.shape)
