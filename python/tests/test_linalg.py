import itertools

import numpy as np
import pytest
import scipy.linalg

import oxblast

TYPES = "f4", "f8", "c8", "c16"


def by_columns(x):
    return x.swapaxes(-1, -2).copy().swapaxes(-1, -2) if x.ndim > 1 else x


def adjoint(x):
    return x.conj().swapaxes(-1, -2)


def assert_close(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    tolerance = 300 * np.finfo(expected.dtype).eps
    np.testing.assert_allclose(actual, expected, atol=tolerance * np.abs(expected).max(initial=0))


@pytest.fixture
def regular(numbers):
    """Well conditioned, with its large elements off the diagonal."""
    return lambda shape, dtype: (numbers(shape, dtype)
                                 + 5 * shape[-1] * np.eye(shape[-1], dtype=dtype)[::-1])


@pytest.fixture
def definite(numbers):
    def make(shape, dtype):
        root = numbers(shape, dtype)
        return root @ adjoint(root) + 9 * shape[-1] * np.eye(shape[-1], dtype=dtype)
    return make


@pytest.mark.parametrize("a, b", [
    ((6, 6), (6,)), ((6, 6), (6, 4)), ((1, 1), (1, 1)), ((3, 6, 6), (3, 6, 2)), ((3, 6, 6), (6,)),
    ((6, 6), (3, 6, 2)), ((2, 1, 6, 6), (3, 6, 1)), ((0, 0), (0,)), ((0, 6, 6), (6, 2)),
    ((6, 6), (6, 0)), ((150, 150), (150, 3)),
], ids=str)
def test_solve_gives_what_numpy_gives(numbers, regular, a, b):
    a, b = regular(a, "f4"), numbers(b)
    expected = np.linalg.solve(a, b)
    for first, second in itertools.product([np.asarray, by_columns], repeat=2):
        assert_close(oxblast.solve(first(a), second(b)), expected)
        x, y = oxblast.asarray(first(a)), oxblast.asarray(second(b))
        assert_close(oxblast.solve(x, y).get(), expected)
        assert np.array_equal(x, a) and np.array_equal(y, b)


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_agrees_with_scipy(numbers, regular, definite, dtype):
    a, b = regular((20, 20), dtype), numbers((20, 2), dtype)
    assert_close(oxblast.solve(oxblast.asarray(a).T, b).get(), scipy.linalg.solve(a.T, b))
    a = definite((20, 20), dtype)
    assert_close(oxblast.cholesky(by_columns(a)), scipy.linalg.cholesky(a, lower=True))


def test_integers_are_solved_in_double_precision():
    assert_close(oxblast.solve([[0, 2], [4, 1]], [6, 11]), np.array([2.0, 3.0]))


@pytest.mark.parametrize("shape", [(1, 1), (2, 2), (7, 7), (8, 8), (133, 133), (3, 2, 11, 11),
                                   (0, 0), (0, 3, 3)], ids=str)
def test_cholesky_reads_one_triangle_and_clears_the_other(definite, shape):
    a = definite(shape, "f4")
    expected = np.linalg.cholesky(a)
    lower = np.where(np.tri(shape[-1], dtype=bool), a, np.nan)
    for order, place in itertools.product([np.asarray, by_columns], [np.asarray, oxblast.asarray]):
        assert_close(oxblast.cholesky(place(order(lower))), expected)
        assert_close(oxblast.cholesky(place(order(adjoint(lower))), upper=True), adjoint(expected))


def test_a_repeated_row_is_singular_in_every_layout():
    a, b = np.float32([[0.1, 0.7, 0.3], [0.9, 0.2, 0.4], [0.1, 0.7, 0.3]]), np.eye(3, dtype="f4")
    for first, second in itertools.product([np.asarray, by_columns], repeat=2):
        with pytest.raises(np.linalg.LinAlgError):
            oxblast.solve(oxblast.asarray(first(a)), oxblast.asarray(second(b)))


def test_failures_are_numpys(definite):
    stack = definite((3, 4, 4), "f4")
    stack[1] = 1
    with pytest.raises(np.linalg.LinAlgError, match="Singular"):
        oxblast.solve(stack, np.ones(4, np.float32))
    with pytest.raises(oxblast.LinAlgError, match="not positive definite"):
        oxblast.cholesky(stack)
    with pytest.raises(oxblast.LinAlgError, match="square"):
        oxblast.cholesky(np.ones((2, 3)))
    with pytest.raises(ValueError, match="do not fit"):
        oxblast.solve(np.eye(2), np.ones(3))
    with pytest.raises(TypeError, match="float16"):
        oxblast.cholesky(np.eye(2, dtype="f2"))
