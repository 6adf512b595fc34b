"""`matmul`, with NumPy's rules for shapes and types."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from . import _gemm
from ._array import Array, Buffer, copy, empty, may_overlap, upload
from ._call import Call, Operand, Taken, require_writable
from ._device import Choice
from ._view import Shape, View

DType = np.dtype[Any]

_NARROW = "float16", "bfloat16", "float32"
_WIDE = "float64", "complex64", "complex128"
_FLOAT32, _INT32 = np.dtype(np.float32), np.dtype(np.int32)


def matmul(a: Operand, b: Operand, out: Operand | None = None, *, bias: Operand | None = None,
           activation: str | None = None, dtype: DTypeLike | None = None,
           device: Choice | None = None) -> Any:
    """`activation(a @ b + bias)`, for vectors, matrices and stacks of them, as in NumPy.

    The result is on the device if an operand is, and is then returned before it is complete.
    `bias` is a row of the result, or a column of shape (m, 1). `activation` is "relu", "gelu",
    "gelu_tanh" or "silu". `dtype` is the result's. For int8 operands that is int32, or float32
    with a bias or an activation.
    """
    if (type(a) is Array and type(b) is Array and a.device is b.device
            and out is bias is activation is dtype is device is a.device.pyopencl_queue is None):
        known = _plain_product(a._view, b._view)
        if known:
            result = Array(a.device, Buffer.allocate(a.device, known.size), known.result)
            _gemm.run(known.plan, a, b, result)
            return result

    if activation not in _gemm.ACTIVATIONS:
        raise ValueError(f"activation is {activation!r}, and none of {list(_gemm.ACTIVATIONS)}")
    call = Call([a, b, out, bias], device)
    a, b = call.take(a), call.take(b)
    shape, given = _result_shape(a.shape, b.shape), None
    if out is not None:
        require_writable("out", out)
        given = call.take(out)
        if given.shape != shape:
            raise ValueError(f"out has the shape {given.shape}, and the result {shape}")
    is_fused = bias is not None or activation is not None
    a_type, b_type, c_type = _types(_held(a), _held(b), dtype, is_fused)
    if given is not None and dtype is None and {given.dtype.name, c_type.name} <= set(_NARROW):
        # The sums are then rounded only once.
        c_type = given.dtype.newbyteorder("=")

    result = given if isinstance(given, Array) else empty(View.dense(shape, c_type), call.device)
    if result.dtype != c_type:
        raise TypeError(f"out is {result.dtype} on the device, and the result {c_type}")
    if bias is not None:
        bias = _bias(call, call.take(bias), shape, a.ndim > 1, b.ndim > 1)
        bias = copy(bias) if may_overlap(bias, result) else bias
    if result.size:
        if a.shape[-1] == 0:
            # A sum of no terms is that of one zero.
            a = np.zeros((*a.shape[-2:-1], 1), a_type)
            b = np.zeros((1, *b.shape[1:][-1:]), b_type)
        a, b = _readable(call, a, a_type, result), _readable(call, b, b_type, result)
        views = _as_matrices(a._view, b._view, result._view)
        if not views[2].storage():
            raise ValueError("the rows or the columns of out must be contiguous")
        if any(view.blocks and view.strides[k] != 1 for view, k in zip(views, (-1, -2))):
            raise ValueError("blocks must lie along k: multiply as x @ w.T or as w @ x")
        plan = _gemm.plan(*views, None if bias is None else bias._view, activation)
        _gemm.run(plan, a, b, result, bias)
    if out is None:
        return call.give(result)
    call.mark_written(out, result)
    return out


class _Product(NamedTuple):
    result: View
    size: int
    plan: _gemm.Plan


@lru_cache(maxsize=256)
def _plain_product(a: View, b: View) -> _Product | None:
    """If the operands need no preparation. Small products spend most of their time on that."""
    shape = _result_shape(a.shape, b.shape)
    if a.blocks or b.blocks or not a.size or not b.size:
        return None
    a_type, b_type, c_type = _types(a.dtype, b.dtype, None, False)
    result = View.dense(shape, c_type)
    views = _as_matrices(a, b, result)
    if (a_type, b_type) != (a.dtype, b.dtype) or not all(view.storage() for view in views):
        return None
    return _Product(result, result.size * c_type.itemsize, _gemm.plan(*views))


def _result_shape(a: Shape, b: Shape) -> Shape:
    if not a or not b:
        raise ValueError("matmul takes no scalars")
    if a[-1] != b[-2:][0]:
        raise ValueError(f"the shapes {a} and {b} do not fit: {a[-1]} is not {b[-2:][0]}")
    return *np.broadcast_shapes(a[:-2], b[:-2]), *a[-2:-1], *b[1:][-1:]


def _as_matrices(a: View, b: View, c: View) -> tuple[View, View, View]:
    """A vector is a row on the left, and a column on the right."""
    if len(b.shape) == 1:
        b, c = b.with_axis(1), c.with_axis(len(c.shape))
    if len(a.shape) == 1:
        a, c = a.with_axis(0), c.with_axis(len(c.shape) - 1)
    return a, b, c


def _held(operand: Taken) -> DType | None:
    """`None` stands for quantized weights."""
    return None if isinstance(operand, Array) and operand._view.blocks else operand.dtype


def _types(a: DType | None, b: DType | None, dtype: DTypeLike | None,
           is_fused: bool) -> tuple[DType, DType, DType]:
    """The types in which the library gets A, B and C."""
    asked = None if dtype is None else np.dtype(dtype).newbyteorder("=")
    if asked is not None and asked.name not in (*_NARROW, *_WIDE, "int32"):
        raise TypeError(f"no product gives {asked}")
    if a is None or b is None:
        tokens = b if a is None else a
        if tokens is None or tokens.name not in _NARROW:
            raise TypeError("quantized weights multiply float32, float16 or bfloat16")
        types = [np.dtype(np.uint8) if x is None else x.newbyteorder("=") for x in (a, b)]
        return types[0], types[1], tokens.newbyteorder("=") if asked is None else asked

    a, b = a.newbyteorder("="), b.newbyteorder("=")
    if asked is None or asked.name not in _WIDE:
        if a == b == np.int8:
            return a, b, asked if asked is not None else _FLOAT32 if is_fused else _INT32
        if a.name in _NARROW and b.name in _NARROW:
            return a, b, asked if asked is not None else a if a == b else _FLOAT32
    common = np.result_type(a, b)
    if asked is not None:
        if not np.can_cast(common, asked, "same_kind"):
            raise TypeError(f"the product of {a} and {b} cannot be cast to {asked}")
        common = asked
    if common.name not in _NARROW + _WIDE:
        raise TypeError(f"there is no product of {a} and {b}: convert them to floats or to int8")
    return common, common, common


def _readable(call: Call, operand: Taken, dtype: DType, result: Array) -> Array:
    """On the device, apart from the result, and with strides that BLAS has."""
    array = call.on_device(operand, dtype)
    view = array._view if array.ndim > 1 else array._view.with_axis(0)
    if not view.storage():
        return upload(np.ascontiguousarray(array), call.device)
    return copy(array) if may_overlap(array, result) else array


def _bias(call: Call, bias: Taken, result: Shape, has_rows: bool, has_columns: bool) -> Array:
    """As one dense row or column of the result's matrices, which may lack either axis."""
    if bias.dtype.kind == "c":
        raise TypeError("a bias must be real")
    *stack, rows, cols = _padded(bias.shape, has_rows, has_columns)
    *_, m, n = _padded(result, has_rows, has_columns)
    if (rows, cols) not in ((1, 1), (1, n), (m, 1)) or set(stack) - {1} or bias.ndim > len(result):
        raise ValueError(f"a bias of the shape {bias.shape} is no row or column of {result}")
    if bias.size == 1:
        bias, cols = np.full(n, np.asarray(bias).item()), n
    dtype = bias.dtype.newbyteorder("=") if bias.dtype.name in _NARROW else _FLOAT32
    array = call.on_device(bias, dtype)
    if not array._view.is_dense:
        array = upload(np.ascontiguousarray(array), call.device)
    return array._seen_as(View.dense((rows, cols), dtype)._replace(offset=array._view.offset))


def _padded(shape: Shape, has_rows: bool, has_columns: bool) -> Shape:
    *stack, cols = (1, 1, *shape) if has_columns else (1, 1, *shape, 1)
    return (*stack, cols) if has_rows else (*stack, 1, cols)
