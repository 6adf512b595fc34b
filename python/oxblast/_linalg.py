"""`solve` and `cholesky`, with NumPy's rules for shapes and types."""

from typing import Any

import numpy as np
from numpy.linalg import LinAlgError

from . import _gemm, blas
from ._array import Array, copy, empty, upload
from ._call import Call, Operand, Taken
from ._device import Choice
from ._view import Shape, View, batches, stack_axes
from .blas import Layout, Transpose, Triangle

_INT32 = np.dtype(np.int32)


def solve(a: Operand, b: Operand, *, device: Choice | None = None) -> Any:
    """The x with `a @ x == b`, by LU with partial pivoting, as in `numpy.linalg.solve`.

    `b` is a vector, a matrix or a stack of matrices. Raises `LinAlgError` if `a` is singular.
    """
    call = Call([a, b], device)
    a, b = call.take(a), call.take(b)
    n, dtype = _order(a.shape), _common_type(a, b)
    if b.shape[-2:][:1] != (n,):
        raise ValueError(f"the shapes {a.shape} and {b.shape} do not fit")
    stack = np.broadcast_shapes(a.shape[:-2], b.shape[:-2])
    is_row_major = _is_row_major(a)
    x = _own_copy(call, b, dtype, (*stack, *b.shape[-2:]), is_row_major or b.ndim == 1)
    if not x.size:
        return call.give(x)

    lu = _own_copy(call, a, dtype, a.shape, is_row_major)
    factors, sides = lu._view, x._view if b.ndim > 1 else x._view.with_axis(x.ndim)
    layout = Layout.ROW_MAJOR if is_row_major else Layout.COL_MAJOR
    count = lu.size // n**2
    pivots = empty(View.dense((count, n), _INT32), call.device)
    info = empty(View.dense((count,), _INT32), call.device)
    blas.getrf(layout, n, n, _batch(lu, factors, count, n * n), pivots, info, count)

    views = [factors, View.dense((*a.shape[:-2], 1, n), _INT32), sides]
    (count, strides), offsets = batches(stack_axes(stack, views), views)
    for a_offset, pivots_offset, x_offset in offsets:
        blas.getrs(layout, Transpose.NO, n, sides.shape[-1],
                   _batch(lu, factors, count, strides[0], a_offset),
                   pivots._seen_as(View((count, n), (strides[1], 1), _INT32, pivots_offset)),
                   _batch(x, sides, count, strides[2], x_offset), count)
    if info.get().any():
        raise LinAlgError("Singular matrix")
    return call.give(x)


def cholesky(a: Operand, *, upper: bool = False, device: Choice | None = None) -> Any:
    """The lower triangular L with `L @ L.conj().mT == a`, as in `numpy.linalg.cholesky`.

    Only the lower triangle of `a` is read. With `upper`, the upper one is, and the result is the
    adjoint of L. Raises `LinAlgError` if `a` is not positive definite.
    """
    call = Call([a], device)
    a = call.take(a)
    n, is_row_major = _order(a.shape), _is_row_major(a)
    factor = _own_copy(call, a, _common_type(a), a.shape, is_row_major)
    if factor.size:
        view, count = factor._view, factor.size // n**2
        info = empty(View.dense((count,), _INT32), call.device)
        blas.potrf(Layout.ROW_MAJOR if is_row_major else Layout.COL_MAJOR,
                   Triangle.UPPER if upper else Triangle.LOWER,
                   n, _batch(factor, view, count, n * n), info, count)
        _clear_above_diagonal(factor.mT if upper else factor)
        if info.get().any():
            raise LinAlgError("Matrix is not positive definite")
    return call.give(factor)


def _order(shape: Shape) -> int:
    if len(shape) < 2 or shape[-1] != shape[-2]:
        raise LinAlgError(f"an array of the shape {shape} is no square matrix or stack of them")
    return shape[-1]


def _common_type(*operands: Taken) -> np.dtype[Any]:
    types = [np.dtype(np.float64) if x.dtype.kind in "biu" else x.dtype for x in operands]
    for dtype in types:
        if dtype.char not in "fdFD":
            raise TypeError(f"array type {dtype} is unsupported in linalg")
    return np.result_type(*types)


def _is_row_major(a: Taken) -> bool:
    strides = a._view.strides if isinstance(a, Array) else a.strides
    return abs(strides[-1]) <= abs(strides[-2])


def _own_copy(call: Call, operand: Taken, dtype: np.dtype[Any], shape: Shape,
              is_row_major: bool) -> Array:
    """Broadcast to `shape`, with its matrices dense and one after the other."""
    if not is_row_major:
        transposed = operand.mT if isinstance(operand, Array) else operand.swapaxes(-1, -2)
        return _own_copy(call, transposed, dtype, (*shape[:-2], *shape[:-3:-1]), True).mT
    if isinstance(operand, Array) and (operand.shape, operand.dtype) == (shape, dtype):
        if operand._view.is_dense:
            return copy(operand)
        if operand.ndim == 2 and operand.size and (storage := operand._view.storage()):
            result = empty(View.dense(shape, dtype), call.device)
            source, op = (operand, Transpose.NO) if storage[0] else (operand.mT, Transpose.YES)
            blas.omatcopy(Layout.ROW_MAJOR, op, source.shape[0], source.shape[1], 1, source, result)
            return result
    values = np.broadcast_to(np.asarray(operand, dtype), shape)
    return upload(np.ascontiguousarray(values), call.device)


def _batch(array: Array, view: View, count: int, stride: int, offset: int = 0) -> Array:
    shape, strides = (count, *view.shape[-2:]), (stride, *view.strides[-2:])
    return array._seen_as(View(shape, strides, view.dtype, offset))


def _clear_above_diagonal(array: Array) -> None:
    """By products of zeros. All squares of one size along the diagonal are one batch."""
    view, n = array._view, array.shape[-1]
    row_stride, col_stride = view.strides[-2:]
    zeros = upload(np.zeros(n, view.dtype), array.device)
    for size in (1 << level for level in range((n - 1).bit_length())):
        count, rest = divmod(n, 2 * size)
        step = 2 * size * (row_stride + col_stride)
        # The whole squares, and then what the edge leaves of one more.
        for first, members, cols in (0, count, size), (count, 1, rest - size):
            if members and cols > 0:
                blocks = View((*view.shape[:-2], members, size, cols),
                              (*view.strides[:-2], step, row_stride, col_stride),
                              view.dtype, first * step + size * col_stride)
                column, row = (View.dense(x, view.dtype) for x in ((size, 1), (1, cols)))
                _gemm.run(_gemm.plan(column, row, blocks), zeros, zeros, array)
