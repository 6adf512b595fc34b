"""pyclblast against numpy. The inputs are small integers, so the results must be exact."""

import numpy as np
import pyclblast
import pyopencl
import pyopencl.array
import pytest

from on_oxblast import require_oxblast

require_oxblast()

M, N, K = 37, 21, 19
queue = pyopencl.CommandQueue(pyopencl.create_some_context(interactive=False))
random = np.random.default_rng(1)


@pytest.fixture(params=["float16", "float32", "float64", "complex64", "complex128"])
def dtype(request):
    if request.param in ("float64", "complex128") and not queue.device.double_fp_config:
        pytest.skip("the device has no double precision")
    return np.dtype(request.param)


def values(dtype, *shape):
    real, imaginary = random.integers(-2, 3, (2, *shape))
    return (real + 1j * imaginary if dtype.kind == "c" else real).astype(dtype)


def scalars(dtype):
    return (2 - 1j, -1 + 3j) if dtype.kind == "c" else (2.0, -3.0)


def upload(*arrays):
    return [pyopencl.array.to_device(queue, np.ascontiguousarray(array)) for array in arrays]


def expect(event, result, expected):
    event.wait()
    np.testing.assert_array_equal(result.get(), expected)


def test_axpy(dtype):
    (alpha, _), x, y = scalars(dtype), values(dtype, 2 * N), values(dtype, N)
    cl_x, cl_y = upload(x, y)
    event = pyclblast.axpy(queue, N, cl_x, cl_y, x_inc=2, x_offset=1, alpha=alpha)
    expect(event, cl_y, alpha * x[1::2] + y)


def test_dot(dtype):
    x, y = values(dtype, M), values(dtype, M)
    cl_x, cl_y, result = upload(x, y, values(dtype, 1, 1))
    dot = pyclblast.dotc if dtype.kind == "c" else pyclblast.dot
    expect(dot(queue, M, cl_x, cl_y, result), result, np.vdot(x, y))


def test_amax(dtype):
    x = values(dtype, M)
    cl_x, index = upload(x, np.full((1, 1), 99, np.uint32))
    expect(pyclblast.amax(queue, M, cl_x, index), index, np.argmax(abs(x.real) + abs(x.imag)))


def test_gemv(dtype):
    alpha, beta = scalars(dtype)
    a, x, y = values(dtype, M, N), values(dtype, M), values(dtype, N)
    cl_a, cl_x, cl_y = upload(a, x, y)
    event = pyclblast.gemv(queue, M, N, cl_a, cl_x, cl_y, N, alpha=alpha, beta=beta, a_transp=True)
    expect(event, cl_y, alpha * a.T @ x + beta * y)


def test_ger(dtype):
    (alpha, _), a, x, y = scalars(dtype), values(dtype, M, N), values(dtype, M), values(dtype, N)
    cl_a, cl_x, cl_y = upload(a, x, y)
    ger = pyclblast.gerc if dtype.kind == "c" else pyclblast.ger
    event = ger(queue, M, N, cl_x, cl_y, cl_a, N, alpha=alpha)
    expect(event, cl_a, alpha * np.outer(x, y.conj()) + a)


def test_gemm(dtype):
    alpha, beta = scalars(dtype)
    a, b, c = values(dtype, M, K), values(dtype, N, K), values(dtype, M, N)
    cl_a, cl_b, cl_c = upload(a, b, c)
    event = pyclblast.gemm(queue, M, N, K, cl_a, cl_b, cl_c, K, K, N, alpha, beta, b_transp=True)
    expect(event, cl_c, alpha * a @ b.T + beta * c)


def test_syrk(dtype):
    (alpha, beta), a, c = scalars(dtype), values(dtype, N, K), values(dtype, N, N)
    cl_a, cl_c = upload(a, c)
    event = pyclblast.syrk(queue, N, K, cl_a, cl_c, K, N, alpha, beta, lower_triangle=True)
    expect(event, cl_c, np.tril(alpha * a @ a.T + beta * c) + np.triu(c, 1))


def test_trsm(dtype):
    if dtype == "float16":
        pytest.skip("the interface has no half TRSM")
    a, x = values(dtype, K, K), values(dtype, K, N)
    cl_a, cl_b = upload(a, (np.triu(a, 1) + np.eye(K, dtype=dtype)) @ x)
    expect(pyclblast.trsm(queue, K, N, cl_a, cl_b, K, N, unit_diagonal=True), cl_b, x)


def test_gemm_batched(dtype):
    if dtype in ("float16", "complex128"):
        pytest.skip("pyclblast 1.4.0 itself gets the size of these scalars wrong")
    alphas, betas = scalars(dtype), scalars(dtype)[::-1]
    a, b, c = values(dtype, 2, M, K), values(dtype, K, N), values(dtype, 2, M, N)
    cl_a, cl_b, cl_c = upload(np.vstack(a), b, np.vstack(c))
    event = pyclblast.gemmBatched(queue, M, N, K, cl_a, cl_b, cl_c, alphas, betas, K, N, N,
                                  [0, M * K], [0, 0], [0, M * N])
    expect(event, cl_c, np.vstack([alphas[i] * a[i] @ b + betas[i] * c[i] for i in range(2)]))


def test_an_error_becomes_an_exception():
    cl_x, cl_y = upload(np.ones(4, np.float32), np.ones(3, np.float32))
    with pytest.raises(RuntimeError, match="InsufficientMemoryY"):
        pyclblast.axpy(queue, 4, cl_x, cl_y)
