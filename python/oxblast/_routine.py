"""Turns the arguments of a function of `oxblast.blas` into those of its C function."""

import ctypes
import operator
from ctypes import c_int, c_size_t, c_void_p
from typing import Any

import numpy as np

from ._array import Array, upload
from ._call import Call, Taken, require_writable
from ._native import check, library
from ._view import View

_ROW_MAJOR = 101
_VALUES = "enum", "size", "scalar", "real", "scalars"
_INTEGERS = {"index": np.uint32, "integers": np.int32, "pivots": np.int32}
# How many axes an operand of each kind may have. Any other kind is contiguous, of any shape.
_AXES = {"vector": [1], "matrix": [2], "vectors": [2], "matrices": [3], "strided": [2, 3],
         "pivots": [1, 2]}


class _Float2(ctypes.Structure):
    _fields_ = [("real", ctypes.c_float), ("imag", ctypes.c_float)]


class _Double2(ctypes.Structure):
    _fields_ = [("real", ctypes.c_double), ("imag", ctypes.c_double)]


_SCALARS: dict[str, Any] = {"float16": ctypes.c_uint16, "float32": ctypes.c_float,
                            "float64": ctypes.c_double, "complex64": _Float2,
                            "complex128": _Double2}


def run(functions: dict[str, str], **arguments: tuple[str, Any]) -> None:
    """Takes the C function for each type, and each argument with its kind in the routine table."""
    kinds = {name: kind.removeprefix("mut ") for name, (kind, _) in arguments.items()}
    values = {name: value for name, (_, value) in arguments.items()}
    operands = [name for name, kind in kinds.items() if kind not in _VALUES
                and (kind != "optional" or values[name] is not None)]
    written = [name for name in operands if arguments[name][0].startswith("mut ")]
    for name in written:
        require_writable(name, values[name])

    call = Call([values[name] for name in operands], None)
    taken = {name: call.take(values[name]) for name in operands}
    dtype = _element_type(functions, kinds, taken)
    is_row_major = values.get("layout", _ROW_MAJOR) == _ROW_MAJOR
    arrays = {name: _on_device(call, x, kinds[name], is_row_major) for name, x in taken.items()}
    count = values.get("batch_count", 1)

    in_c: list[object] = []
    for name, kind in kinds.items():
        if name in arrays:
            view = arrays[name]._view
            in_c += c_void_p(arrays[name]._buffer.handle), *_place(name, kind, view, is_row_major,
                                                                   count)
        elif kind == "optional":
            in_c += None, c_size_t()
        else:
            in_c.append(_value(name, kind, values[name], dtype, count))
    function = functions[dtype.name]
    wait_list = [c_size_t(), None] if function.startswith("OxBlast") else []
    check(getattr(library(), function)(*in_c, *wait_list, ctypes.byref(call.device.queue()), None))
    for name in written:
        call.mark_written(values[name], arrays[name])


def _element_type(functions: dict[str, str], kinds: dict[str, str],
                  operands: dict[str, Taken]) -> np.dtype[Any]:
    dtype = next(x.dtype for name, x in operands.items() if kinds[name] not in _INTEGERS)
    if dtype.name not in functions:
        raise TypeError(f"the operands are {dtype}, and must be one of {', '.join(functions)}")
    for name, operand in operands.items():
        needed = np.dtype(_INTEGERS.get(kinds[name], dtype))
        if operand.dtype.name != needed.name:
            raise TypeError(f"{name} is {operand.dtype}, and must be {needed}")
    return dtype.newbyteorder("=")


def _on_device(call: Call, operand: Taken, kind: str, is_row_major: bool) -> Array:
    if isinstance(operand, Array):
        return operand
    if is_row_major or kind not in ("matrix", "matrices", "strided") or operand.ndim < 2:
        return upload(np.asarray(operand, order="C"), call.device)
    return upload(np.ascontiguousarray(operand.swapaxes(-1, -2)), call.device).mT


def _value(name: str, kind: str, value: Any, dtype: np.dtype[Any], count: int) -> object:
    if kind == "enum":
        return c_int(value)
    if kind == "size":
        if not 0 <= operator.index(value) == c_size_t(value).value:
            raise ValueError(f"{name} is {value}, which is no size")
        return c_size_t(value)
    dtype = np.finfo(dtype).dtype if kind == "real" else dtype
    values = np.asarray(value).astype(dtype, order="C", casting="same_kind")
    if values.shape != ((count,) if kind == "scalars" else ()):
        raise ValueError(f"{name} has the wrong shape, {values.shape}")
    if kind == "scalars":
        return values.tobytes()
    return _SCALARS[dtype.name].from_buffer_copy(values.tobytes())


def _place(name: str, kind: str, view: View, is_row_major: bool, count: int) -> list[object]:
    """What follows an operand's buffer: its offset, its increment or ld, and its stride."""
    if kind == "vector" and view.is_dense:
        view = view._replace(shape=(view.size,), strides=(1,))
    axes = _AXES.get(kind, [len(view.shape)])
    if len(view.shape) not in axes:
        raise ValueError(f"{name} has {len(view.shape)} axes, and must have {axes[-1]}")
    if len(view.shape) < axes[-1]:
        view = view.with_axis(0)._replace(strides=(0, *view.strides))

    steps = []
    if kind in ("vector", "vectors"):
        steps.append(view.strides[-1] if view.shape[-1] > 1 else 1)
    elif kind in ("matrix", "matrices", "strided"):
        ld = (view if is_row_major else view.transposed()).row_ld()
        if ld is None:
            raise ValueError(f"the {'rows' if is_row_major else 'columns'} of {name} must be "
                             "contiguous in this layout")
        steps.append(ld)
    elif not (view.row_ld() or view.strides[-1] == 1 if kind == "pivots" else view.is_dense):
        raise ValueError(f"{name} must be contiguous")

    if kind not in ("vectors", "matrices", "strided", "pivots"):
        return list(map(c_size_t, [view.offset, *steps]))
    members, stride = view.shape[0], view.strides[0] if view.shape[0] > 1 else 0
    if members != 1 and members < count:
        raise ValueError(f"{name} has {members} members, and batch_count is {count}")
    if kind in ("strided", "pivots"):
        return list(map(c_size_t, [view.offset, *steps, stride]))
    offsets = (c_size_t * count)(*(view.offset + member * stride for member in range(count)))
    return [offsets, *map(c_size_t, steps)]
