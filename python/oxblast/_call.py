"""Brings the operands of a call to one device, and returns results as the caller's kind."""

from collections.abc import Iterable
from importlib import import_module
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _pyopencl
from ._array import Array, Buffer, empty, moved, upload
from ._device import Choice, Device, get_device
from ._native import call_opencl, opencl
from ._view import View

Operand: TypeAlias = Array | _pyopencl.Array | ArrayLike
#: An operand whose shape and type are known.
Taken: TypeAlias = Array | NDArray[Any]


def asarray(a: Operand, dtype: DTypeLike | None = None, *, device: Choice | None = None) -> Array:
    """`a` on a device. One that is there already, PyOpenCL's too, is not copied."""
    if device is not None:
        device = get_device(device)
        if _pyopencl.is_array(a) and a.queue is not None and a.context.int_ptr != device.context():
            a = asarray(a)
        if isinstance(a, Array) and a.device != device:
            a = moved(a, device)
    call = Call([a], device)
    taken = call.take(a)
    return call.on_device(taken, taken.dtype if dtype is None else np.dtype(dtype))


class Call:
    def __init__(self, operands: Iterable[Operand | None], device: Choice | None) -> None:
        operands = list(operands)
        ours = [x for x in operands if isinstance(x, Array)]
        theirs = [x for x in operands if _pyopencl.is_array(x)]
        if device is None:
            queues = [x.queue for x in theirs if x.queue is not None]
            device = ours[0].device if ours else next(iter(queues), None)
        self.device: Device = get_device(device)
        self._returns_pyopencl = bool(theirs)
        self._returns_ours = any(not x._view.blocks for x in ours)

    def take(self, operand: Operand) -> Taken:
        if _pyopencl.is_array(operand):
            return self._borrow(operand)
        if not isinstance(operand, Array):
            return np.asarray(operand)
        if operand.device != self.device:
            raise ValueError(f"an operand is on {operand.device}, and the call on another device "
                             f"or queue, {self.device}: move it with asarray")
        if operand._buffer.owner is not None:
            _pyopencl.wait_for(operand._buffer.owner, self.device.pyopencl_queue)
        return operand

    def on_device(self, operand: Taken, dtype: np.dtype[Any]) -> Array:
        """An array that is on the device in another type is converted on the host."""
        if isinstance(operand, Array) and operand.dtype == dtype:
            return operand
        return upload(np.asarray(operand, dtype), self.device)

    def give(self, result: Array) -> Any:
        if self._returns_pyopencl:
            return self._lend(result)
        # Indexing makes a scalar of an array without axes, as NumPy's own functions do.
        return result if self._returns_ours else result.get()[()]

    def mark_written(self, operand: Operand, result: Array) -> None:
        """Passes on what the call has written to `result`, which stands for `operand`."""
        if isinstance(operand, np.ndarray):
            np.copyto(operand, result.get(), "same_kind")
        elif result._buffer.owner is not None:
            _pyopencl.mark_written(result._buffer.owner, self.device.pyopencl_queue)

    def _borrow(self, theirs: _pyopencl.Array) -> Array:
        cl, queue = import_module("pyopencl"), self.device.pyopencl_queue
        item = theirs.dtype.itemsize
        if queue is None or theirs.context != queue.context:
            raise ValueError("an array of PyOpenCL needs a queue of its context: move the other "
                             "operands there with asarray(x, device=queue)")
        if any(step % item for step in (theirs.offset, *theirs.strides)):
            raise ValueError("the offset and the strides of an array must be whole elements")
        strides = tuple(stride // item for stride in theirs.strides)
        view = View(theirs.shape, strides, theirs.dtype, theirs.offset // item)
        if not view.size:
            return empty(view, self.device)
        if not isinstance(theirs.base_data, cl.MemoryObjectHolder):
            raise TypeError("an array of PyOpenCL must be in a buffer, not in SVM")
        _pyopencl.wait_for(theirs, queue)
        call_opencl(opencl().clRetainMemObject, theirs.base_data.int_ptr)
        return Array(self.device, Buffer(theirs.base_data.int_ptr, theirs), view)

    def _lend(self, result: Array) -> Any:
        cl, view = import_module("pyopencl"), result._view
        theirs = cl.array.Array(
            self.device.pyopencl_queue, view.shape, view.dtype,
            data=cl.Buffer.from_int_ptr(result._buffer.handle),
            strides=tuple(stride * view.dtype.itemsize for stride in view.strides))
        _pyopencl.mark_written(theirs, self.device.pyopencl_queue)
        return theirs


def require_writable(name: str, operand: object) -> None:
    if isinstance(operand, np.ndarray):
        if not operand.flags.writeable:
            raise ValueError(f"{name} is written, and is read-only")
    elif not isinstance(operand, Array) and not _pyopencl.is_array(operand):
        raise TypeError(f"{name} is written, and must be an array")
