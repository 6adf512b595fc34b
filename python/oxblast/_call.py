"""Brings the operands of a call to one device, and returns results as the caller's kind."""

import sys
from collections.abc import Iterable
from importlib import import_module
from typing import Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from . import _pyopencl
from ._array import Array, Buffer, empty, upload
from ._device import Choice, Device, get_device
from ._native import call_opencl, opencl
from ._view import View

Operand: TypeAlias = Array | _pyopencl.Array | ArrayLike
#: An operand whose shape and type are known.
Taken: TypeAlias = Array | NDArray[Any]


def asarray(a: Operand, dtype: DTypeLike | None = None, *, device: Choice | None = None) -> Array:
    """`a` on a device. One that is there already, PyOpenCL's too, is not copied."""
    if isinstance(a, Array) and device is not None and a.device != get_device(device):
        a = a.get()
    call = Call([a], device)
    taken = call.take(a)
    return call.on_device(taken, taken.dtype if dtype is None else np.dtype(dtype))


class Call:
    def __init__(self, operands: Iterable[Operand | None], device: Choice | None) -> None:
        operands = list(operands)
        ours = [x for x in operands if isinstance(x, Array)]
        theirs = [x for x in operands if is_pyopencl(x)]
        if device is None:
            queues = [x.queue for x in theirs if x.queue is not None]
            device = ours[0].device if ours else queues[0] if queues else None
        self.device: Device = get_device(device)
        self._returns_pyopencl = bool(theirs)
        self._returns_ours = any(not x._view.blocks for x in ours)

    def take(self, operand: Operand) -> Taken:
        if is_pyopencl(operand):
            return self._borrow(operand)
        if not isinstance(operand, Array):
            return np.asarray(operand)
        if operand.device != self.device:
            raise ValueError(f"an operand is on {operand.device}, and the call on another device "
                             f"or queue, {self.device}: move it with asarray")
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
        if is_pyopencl(operand):
            queue = self.device.pyopencl_queue
            operand.add_event(import_module("pyopencl").enqueue_marker(queue))
            queue.flush()
        elif isinstance(operand, np.ndarray):
            operand[...] = result.get()

    def _borrow(self, theirs: _pyopencl.Array) -> Array:
        cl, queue = import_module("pyopencl"), self.device.pyopencl_queue
        item = theirs.dtype.itemsize
        if queue is None or theirs.context != queue.context:
            raise ValueError("an array of PyOpenCL needs a queue of its context: give all operands "
                             "one, or pass it as `device`")
        if any(step % item for step in (theirs.offset, *theirs.strides)):
            raise ValueError("the offset and the strides of an array must be whole elements")
        strides = tuple(stride // item for stride in theirs.strides)
        view = View(theirs.shape, strides, theirs.dtype, theirs.offset // item)
        if not view.size:
            return empty(view, self.device)
        if not isinstance(theirs.base_data, cl.MemoryObjectHolder):
            raise TypeError("an array of PyOpenCL must be in a buffer, not in SVM")
        if theirs.events:
            if theirs.queue is not None:
                theirs.queue.flush()
            cl.enqueue_barrier(queue, wait_for=theirs.events)
        call_opencl(opencl().clRetainMemObject, theirs.base_data.int_ptr)
        return Array(self.device, Buffer(theirs.base_data.int_ptr, theirs.base_data), view)

    def _lend(self, result: Array) -> Any:
        cl, view = import_module("pyopencl"), result._view
        theirs = cl.array.Array(
            self.device.pyopencl_queue, view.shape, view.dtype,
            data=cl.Buffer.from_int_ptr(result._buffer.handle),
            strides=tuple(stride * view.dtype.itemsize for stride in view.strides))
        self.mark_written(theirs, result)
        return theirs


def is_pyopencl(operand: object) -> TypeGuard[_pyopencl.Array]:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(operand, module.Array)


def require_writable(name: str, operand: object) -> None:
    if isinstance(operand, np.ndarray):
        if not operand.flags.writeable:
            raise ValueError(f"{name} is written, and is read-only")
    elif not isinstance(operand, Array) and not is_pyopencl(operand):
        raise TypeError(f"{name} is written, and must be an array")
