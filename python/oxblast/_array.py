"""Arrays on a device, and their transfers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

import oxblast

from . import _device, _pyopencl
from ._device import Choice, Device, get_device
from ._native import call_opencl, create, opencl
from ._view import Shape, View

_READ_WRITE, _COPY_HOST_POINTER = 1, 32
_BLOCK_VALUES = 32
_BLOCK_BYTES = {"Q4_0": 18, "Q8_0": 34}


class Buffer:
    """One reference to a `cl_mem`. Its `owner` is the array of PyOpenCL that it came from."""

    __slots__ = "handle", "owner", "_release"

    def __init__(self, handle: int, owner: _pyopencl.Array | None = None) -> None:
        self.handle = handle
        self.owner = owner
        self._release = opencl().clReleaseMemObject

    def __del__(self) -> None:
        if not _device.is_forked:
            self._release(self.handle)

    @staticmethod
    def allocate(device: Device, size: int) -> "Buffer":
        # OpenCL has no empty buffers.
        context = device.context()
        return Buffer(create(opencl().clCreateBuffer, context, _READ_WRITE, size or 1, None))


class Array:
    """An array that stays on a device. `asarray` makes one, and `get` reads it back."""

    __slots__ = "device", "_buffer", "_view"
    # NumPy then leaves `ndarray @ Array` to us.
    __array_ufunc__ = None

    def __init__(self, device: Device, buffer: Buffer, view: View) -> None:
        self.device = device
        self._buffer = buffer
        self._view = view

    @property
    def shape(self) -> Shape:
        return self._view.shape

    @property
    def dtype(self) -> np.dtype[Any]:
        """That of its elements, or uint8 for quantized weights."""
        return self._view.dtype

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self._view.size

    @property
    def T(self) -> "Array":
        """A view with the axes reversed."""
        shape, strides = self.shape[::-1], self._view.strides[::-1]
        return self._seen_as(self._view._replace(shape=shape, strides=strides))

    @property
    def mT(self) -> "Array":
        """A view with each matrix of a stack transposed."""
        if self.ndim < 2:
            raise ValueError("matrix transpose with ndim < 2 is undefined")
        return self._seen_as(self._view.transposed())

    def get(self) -> NDArray[Any]:
        """Waits for its values, and returns a copy of them."""
        view, item = self._view, self.dtype.itemsize
        if view.blocks:
            raise TypeError("quantized weights can only be multiplied")
        if not view.size:
            return np.empty(view.shape, view.dtype)
        if self._buffer.owner is not None:
            _pyopencl.wait_for(self._buffer.owner, self.device.pyopencl_queue)
        span = view.span
        flat = np.empty(len(span), view.dtype)
        call_opencl(opencl().clEnqueueReadBuffer, self.device.queue(), self._buffer.handle, True,
                    span.start * item, flat.nbytes, flat.ctypes.data, 0, None, None)
        values: NDArray[Any] = np.ndarray(
            view.shape, view.dtype, flat.view(np.uint8).data, (view.offset - span.start) * item,
            [stride * item for stride in view.strides])
        return values if len(span) == view.size else values.copy()

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("an array on a device cannot be read without a copy")
        return np.asarray(self.get(), dtype)

    def __matmul__(self, other: "Array | ArrayLike") -> "Array":
        result: Array = oxblast.matmul(self, other)
        return result

    def __rmatmul__(self, other: ArrayLike) -> "Array":
        result: Array = oxblast.matmul(other, self)
        return result

    def __imatmul__(self, other: "Array | ArrayLike") -> "Array":
        oxblast.matmul(self, other, out=self)
        return self

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __reduce__(self) -> str:
        raise TypeError("an array on a device cannot be pickled or copied: use its get()")

    def __repr__(self) -> str:
        held = self._view.blocks or self.dtype
        return f"<oxblast.Array {self.shape} of {held} on {self.device.name!r}>"

    def _seen_as(self, view: View) -> "Array":
        return Array(self.device, self._buffer, view)


def upload(values: NDArray[Any], device: Device) -> Array:
    """A dense copy. Matrices that are column-major stay so."""
    if values.dtype.kind not in "biufc" and values.dtype.name != "bfloat16":
        raise TypeError(f"a device cannot hold {values.dtype}")
    if values.ndim > 1 and not values.flags.c_contiguous:
        transposed = values.swapaxes(-1, -2)
        if transposed.flags.c_contiguous:
            return upload(transposed, device).mT
    values = np.asarray(values, values.dtype.newbyteorder("="), order="C")
    view = View.dense(values.shape, values.dtype)
    if not values.size:
        return empty(view, device)
    flags, pointer = _READ_WRITE | _COPY_HOST_POINTER, values.ctypes.data
    handle = create(opencl().clCreateBuffer, device.context(), flags, values.nbytes, pointer)
    return Array(device, Buffer(handle), view)


def empty(view: View, device: Device) -> Array:
    return Array(device, Buffer.allocate(device, view.size * view.dtype.itemsize), view)


def copy(source: Array) -> Array:
    """With the same strides."""
    view, item = source._view, source.dtype.itemsize
    start, size = view.span.start, len(view.span) * item
    buffer = Buffer.allocate(source.device, size)
    if size:
        call_opencl(opencl().clEnqueueCopyBuffer, source.device.queue(), source._buffer.handle,
                    buffer.handle, start * item, 0, size, 0, None, None)
    return Array(source.device, buffer, view._replace(offset=view.offset - start))


def moved(source: Array, device: Device) -> Array:
    """A copy on another device."""
    view = source._view
    if not view.blocks:
        return upload(source.get(), device)
    size = view.size // _BLOCK_VALUES * _BLOCK_BYTES[view.blocks]
    return upload(source._seen_as(View.dense((size,), view.dtype)).get(), device)._seen_as(view)


def may_overlap(first: Array, second: Array) -> bool:
    if first._buffer.handle != second._buffer.handle:
        return False
    spans = [(x._view.span, x.dtype.itemsize) for x in (first, second)]
    return max(span.start * item for span, item in spans) < min(span.stop * item
                                                                for span, item in spans)


def quantized(blocks: ArrayLike, format: object, *, device: Choice | None = None) -> Array:
    """Weights in GGUF's "Q4_0" or "Q8_0" blocks, put on a device as they are.

    `blocks` has a row of bytes for each row of weights, as `gguf.quantize` and `GGUFReader` give
    them. `format` may be gguf's own constant. Multiply as `matmul(x, w.T)` or `matmul(w, x)`.
    """
    name, values = str(getattr(format, "name", format)).upper(), np.ascontiguousarray(blocks)
    if name not in _BLOCK_BYTES:
        raise ValueError(f"the format is {name}, and must be Q4_0 or Q8_0")
    if values.dtype != np.uint8:
        raise TypeError(f"the blocks are {values.dtype}, and must be uint8")
    count, rest = divmod(values.shape[-1], _BLOCK_BYTES[name])
    if values.ndim < 2 or rest or not count:
        raise ValueError(f"the blocks have the shape {values.shape}, and must be rows of whole "
                         f"{name} blocks of {_BLOCK_BYTES[name]} bytes")
    array = upload(values, get_device(device))
    shape = *values.shape[:-1], count * _BLOCK_VALUES
    return array._seen_as(array._view._replace(shape=shape, blocks=name))
