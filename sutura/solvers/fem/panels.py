"""LAPACK and BLAS on a dense panel of a Cholesky factor, for Numba's kernels to call.

A panel has a square top and a rectangle below it, [A₁₁; A₂₁], and is stored column after column.
It may be in single or in double precision.
"""

from typing import Any, NamedTuple

import llvmlite.binding
import numpy as np
from numba import types
from numba.extending import get_cython_function_address

from sutura.arrays import Array
from sutura.solvers.compiled import inlined, kernel

_SINGLE = 4  # Bytes


def _routine(library: str, name: str, arguments: int) -> types.ExternalFunction:
    """One of SciPy's, which takes the addresses of its arguments, as Fortran does.

    It is called by a name, since Numba cannot cache a kernel that holds a function's address.
    """
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    llvmlite.binding.add_symbol(f"sutura_{name}", address)
    return types.ExternalFunction(f"sutura_{name}", types.void(*[types.uintp] * arguments))


_spotrf = _routine("lapack", "spotrf", 5)
_dpotrf = _routine("lapack", "dpotrf", 5)
_strsm = _routine("blas", "strsm", 11)
_dtrsm = _routine("blas", "dtrsm", 11)
_ssyrk = _routine("blas", "ssyrk", 10)
_dsyrk = _routine("blas", "dsyrk", 10)
_sgemv = _routine("blas", "sgemv", 11)
_dgemv = _routine("blas", "dgemv", 11)


class Arguments(NamedTuple):
    """Room for the routines' small arguments, since they too are passed by address."""

    letters: Array
    numbers: Array
    integers: Array


def arguments_for(precision: Any) -> Arguments:
    return Arguments(
        letters=np.frombuffer(b"LRTN", np.uint8),
        numbers=np.array([0, 1, -1], precision),
        integers=np.ones(5, np.int32),
    )


@inlined
def _address(array: Array, index: int) -> Any:
    return array.ctypes.data + np.uintp(index * array.itemsize)


@inlined
def _sizes(room: Arguments, width: int, height: int) -> tuple[int, int, int]:
    """The addresses of the numbers of columns, of rows in A₂₁, and of rows in all."""
    room.integers[0] = width
    room.integers[1] = height - width
    room.integers[2] = height
    return _address(room.integers, 0), _address(room.integers, 1), _address(room.integers, 2)


@kernel
def eliminate(panel: Array, width: int, height: int, update: Array, room: Arguments) -> bool:
    """Turn the panel into [L₁₁; L₂₁], and fill the lower triangle of `update` with L₂₁L₂₁ᵀ.

    Returns False if A₁₁ is not positive definite.
    """
    lower = _address(room.letters, 0)
    right = _address(room.letters, 1)
    transposed = _address(room.letters, 2)
    plain = _address(room.letters, 3)
    zero = _address(room.numbers, 0)
    one = _address(room.numbers, 1)
    columns, rows, stride = _sizes(room, width, height)
    failed_at = _address(room.integers, 3)
    top = _address(panel, 0)
    below = _address(panel, width)
    product = _address(update, 0)

    if panel.itemsize == _SINGLE:
        _spotrf(lower, columns, top, stride, failed_at)
    else:
        _dpotrf(lower, columns, top, stride, failed_at)
    if room.integers[3] != 0:
        return False
    if height == width:
        return True

    if panel.itemsize == _SINGLE:
        _strsm(right, lower, transposed, plain, rows, columns, one, top, stride, below, stride)
        _ssyrk(lower, plain, rows, columns, one, below, stride, zero, product, rows)
    else:
        _dtrsm(right, lower, transposed, plain, rows, columns, one, top, stride, below, stride)
        _dsyrk(lower, plain, rows, columns, one, below, stride, zero, product, rows)
    return True


@inlined
def subtract_product(
    panel: Array, width: int, height: int, x: Array, upward: bool, room: Arguments
) -> None:
    """With x split as the panel's rows are: x₂ −= L₂₁x₁, or else upward, x₁ −= L₂₁ᵀx₂."""
    one = _address(room.numbers, 1)
    minus_one = _address(room.numbers, 2)
    step = _address(room.integers, 4)
    columns, rows, stride = _sizes(room, width, height)
    below = _address(panel, width)
    form = _address(room.letters, 2 if upward else 3)
    source = _address(x, width if upward else 0)
    target = _address(x, 0 if upward else width)
    if panel.itemsize == _SINGLE:
        _sgemv(form, rows, columns, minus_one, below, stride, source, step, one, target, step)
    else:
        _dgemv(form, rows, columns, minus_one, below, stride, source, step, one, target, step)
