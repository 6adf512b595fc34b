"""Multiplies stacks of matrices that are on a device, through `OxBlastGemmEx`."""

import ctypes
from functools import lru_cache
from typing import NamedTuple

from ._array import Array
from ._native import GemmArguments, check, library
from ._view import Shape, View, batches, stack_axes
from .blas import Layout, Transpose

# The constants of oxblast.h.
_PRECISIONS = {"float64": 64, "complex64": 3232, "complex128": 6464}
_SINGLE = 32
_TYPES = {"float16": 1, "bfloat16": 2, "float32": 3, "int8": 4, "int32": 5, "Q4_0": 6, "Q8_0": 7,
          **dict.fromkeys(_PRECISIONS, 0)}
ACTIVATIONS = {None: 0, "relu": 1, "gelu": 2, "gelu_tanh": 3, "silu": 4}

_ONE_QUEUE = ctypes.c_size_t(1)


class Plan(NamedTuple):
    """Everything about a product but its buffers."""

    arguments: bytes
    #: Those of A, B and C in each call.
    offsets: list[Shape]
    bias_field: str


@lru_cache(maxsize=256)
def plan(a: View, b: View, c: View, bias: View | None = None,
         activation: str | None = None) -> Plan:
    """Each view has a `storage`, and none is empty. The bias is one dense row or column."""
    bias_field = "" if bias is None else "column_bias" if bias.shape[0] == 1 else "row_bias"
    axes = stack_axes(c.shape[:-2], [a, b, c])
    if axes and bias_field != "row_bias" and (tall := _as_tall(a, c, *axes[-1])):
        a, c = tall
        axes.pop()
    batch, offsets = batches(axes, [a, b, c])

    arguments = GemmArguments(
        size=ctypes.sizeof(GemmArguments), precision=_PRECISIONS.get(c.dtype.name, _SINGLE),
        m=c.shape[-2], n=c.shape[-1], k=a.shape[-1], batch_count=batch.size, alpha=1,
        activation=ACTIVATIONS[activation])
    are_row_major = []
    for name, view, stride in zip("abc", (a, b, c), batch.strides):
        storage = view.storage()
        assert storage
        are_row_major.append(storage[0])
        setattr(arguments, f"{name}_ld", storage[1])
        setattr(arguments, f"{name}_stride", stride)
        setattr(arguments, f"{name}_type", _TYPES[view.blocks or view.dtype.name])
    arguments.layout = Layout.ROW_MAJOR if are_row_major[2] else Layout.COL_MAJOR
    arguments.a_transpose, arguments.b_transpose = (
        Transpose.NO if x == are_row_major[2] else Transpose.YES for x in are_row_major[:2])
    if bias is not None:
        arguments.bias_type = _TYPES[bias.dtype.name]
        setattr(arguments, f"{bias_field}_offset", bias.offset)
    return Plan(bytes(arguments), offsets, bias_field)


def _as_tall(a: View, c: View, count: int, strides: Shape) -> tuple[View, View] | None:
    """A stack that shares its B is one taller product, if its rows are evenly spaced."""
    def tall(view: View, stride: int) -> View | None:
        (rows, cols), (row_stride, col_stride) = view.shape[-2:], view.strides[-2:]
        row_stride = stride if rows == 1 else row_stride
        whole = view._replace(shape=(count * rows, cols), strides=(row_stride, col_stride))
        return whole if stride == rows * row_stride and whole.storage() else None

    tall_a, tall_c = tall(a, strides[0]), tall(c, strides[2])
    return (tall_a, tall_c) if tall_a and tall_c and strides[1] == 0 and not a.blocks else None


def run(planned: Plan, a: Array, b: Array, c: Array, bias: Array | None = None) -> None:
    arguments = GemmArguments.from_buffer_copy(planned.arguments)
    arguments.a_buffer = a._buffer.handle
    arguments.b_buffer = b._buffer.handle
    arguments.c_buffer = c._buffer.handle
    if bias is not None:
        setattr(arguments, f"{planned.bias_field}_buffer", bias._buffer.handle)
    for arguments.a_offset, arguments.b_offset, arguments.c_offset in planned.offsets:
        queues = ctypes.byref(c.device.queue())
        check(library().OxBlastGemmEx(ctypes.byref(arguments), _ONE_QUEUE, queues, None))
