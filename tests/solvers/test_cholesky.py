"""Sutura's sparse factorisation, against LAPACK's dense one."""

import numpy as np
import pytest
from scipy import sparse

from sutura.solvers.fem.cholesky import SparseCholesky


def factorised(A, order, precision=np.float64, increase=0.0):
    """Each entry is given in two halves, as assembly would give it."""
    rows, columns = np.nonzero(np.tril(A))
    halves = np.tile(A[rows, columns] / 2, 2)
    cholesky = SparseCholesky(np.tile(rows, 2), np.tile(columns, 2), sparse.csr_array(A), order)
    return cholesky, cholesky.factorise(halves, increase, precision)


def random_matrix(random, size, per_row):
    """Positive definite. With few entries in a row, it falls into many separate pieces."""
    B = random.normal(size=(size, size)) * (random.random((size, size)) < per_row / size)
    return B @ B.T + np.eye(size)


@pytest.mark.parametrize(("precision", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-3)])
def test_any_pattern_in_any_order_gives_the_dense_solution(precision, tolerance):
    random = np.random.default_rng(0)
    for size in [1, 2, *random.integers(3, 200, 40)]:
        A = random_matrix(random, size, per_row=random.uniform(0, 4))
        b = random.normal(size=size)
        increase = random.random(size)
        cholesky, _ = factorised(A, random.permutation(size), precision, increase)
        expected = np.linalg.solve(A + np.diag(increase), b)
        assert cholesky.solve(b) == pytest.approx(expected, abs=tolerance)


def test_a_matrix_is_refused_just_when_an_eigenvalue_is_negative():
    random = np.random.default_rng(1)
    A = random_matrix(random, 120, per_row=3)
    least = np.linalg.eigvalsh(A)[0]
    order = random.permutation(120)
    assert factorised(A, order, increase=-0.999 * least)[1] > 0
    assert factorised(A, order, increase=-1.001 * least)[1] == 0
    assert factorised(A, order, increase=np.nan)[1] == 0


def test_a_stiff_spring_beside_a_soft_one_loses_their_ratio_in_digits():
    A = np.array([[1e5 + 1, -1e5], [-1e5, 1e5]])
    assert factorised(A, np.arange(2))[1] == pytest.approx(1e-5, rel=1e-4)
