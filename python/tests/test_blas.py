import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose, assert_array_equal

import oxblast
from oxblast import blas
from oxblast.blas import Diagonal, Layout, Side, Transpose, Triangle


@pytest.mark.parametrize("dtype, alpha", [("f2", 2), ("f4", 0.5), ("f8", -3), ("c8", 1 + 2j),
                                          ("c16", 2 - 1j)])
@pytest.mark.parametrize("layout", Layout)
def test_gemm_in_every_precision(numbers, dtype, alpha, layout):
    a, b, c = numbers((5, 4), dtype), numbers((5, 3), dtype), numbers((4, 3), dtype)
    expected = alpha * a.conj().T @ b + (alpha + 1) * c
    blas.gemm(layout, Transpose.CONJUGATE, Transpose.NO, 4, 3, 5, alpha, a, b, alpha + 1, c)
    assert_array_equal(c, expected)


def test_vectors_and_indices(numbers):
    x, y = numbers(12), np.zeros(12, np.float32)
    blas.axpy(6, 2, x[::-2], y[::2])
    assert_array_equal(y[::2], 2 * x[::-2])
    assert not y[1::2].any()
    index, norm = np.zeros(1, np.uint32), oxblast.asarray(np.float32(0))
    blas.amax(12, index, x)
    blas.nrm2(12, norm, x)
    assert index[0] == np.abs(x).argmax()
    assert_allclose(norm.get(), np.linalg.norm(x), 1e-6)


def test_real_scalars_of_a_complex_routine(numbers):
    a, c = numbers((3, 4), "c8"), np.zeros((3, 3), "c8")
    blas.herk(Layout.ROW_MAJOR, Triangle.LOWER, Transpose.NO, 3, 4, 2, a, 0, c)
    assert_array_equal(c, np.tril(2 * a @ a.conj().T))


def test_batches_are_the_first_axis(numbers):
    a, b, c = numbers((3, 2, 4)), numbers((3, 4, 5)), numbers((3, 2, 5))
    expected = np.float32([1, 2, 3])[:, None, None] * (a @ b) + c
    blas.gemm_batched(Layout.ROW_MAJOR, Transpose.NO, Transpose.NO, 2, 5, 4, [1, 2, 3], a, b,
                      [1, 1, 1], c, 3)
    assert_array_equal(c, expected)
    lower, x = np.float32([[2, 0], [1, 4]]), c.copy()
    blas.trsm_strided_batched(Layout.COL_MAJOR, Side.LEFT, Triangle.LOWER, Transpose.NO,
                              Diagonal.NON_UNIT, 2, 5, 1, lower, x, 3)
    assert_array_equal(lower @ x, c)


def test_getrf_has_the_factors_and_pivots_of_lapack():
    a = np.random.default_rng(3).normal(size=(9, 9))
    factors, exchanges = scipy.linalg.lu_factor(a)
    pivots, info = np.zeros(9, np.int32), np.ones(1, np.int32)
    blas.getrf(Layout.COL_MAJOR, 9, 9, a, pivots, info, 1)
    assert_allclose(a, factors, atol=1e-12)
    assert_array_equal(pivots, exchanges + 1)
    assert info[0] == 0


def test_axpby_takes_scalars_from_arrays(numbers):
    x, y = numbers(5), numbers(5)
    expected = 1.5 * x + 2 * y
    blas.axpby(5, 1, np.float32([3]), np.float32([2]), x, 2, None, None, y)
    assert_array_equal(y, expected)


def test_bad_arguments_change_nothing(numbers):
    x, y = numbers(4), numbers(4)
    before = y.copy()
    with pytest.raises(oxblast.ArgumentError, match="x_buffer has 16 bytes"):
        blas.axpy(5, 1, x, y)
    with pytest.raises(ValueError, match="no size"):
        blas.axpy(-1, 1, x, y)
    with pytest.raises(TypeError, match="y is float32"):
        blas.axpy(4, 1, x.astype("f8"), y)
    with pytest.raises(TypeError):
        blas.axpy(4, 1j, x, y)
    with pytest.raises(TypeError, match="must be an array"):
        blas.axpy(4, 1, x, list(y))
    with pytest.raises(TypeError, match="complex64"):
        blas.dotc(4, y, x, x)
    with pytest.raises(ValueError, match="columns of a"):
        blas.ger(Layout.COL_MAJOR, 4, 4, 1, x, y, oxblast.asarray(numbers((4, 4))))
    assert_array_equal(y, before)
