"""The devices, the choice among them, and a queue on each."""

import atexit
import ctypes
import os
import threading
from collections.abc import Callable
from ctypes import byref, c_size_t, c_uint, c_void_p
from typing import Any, TypeAlias

import numpy as np

from . import _loader, _pyopencl
from ._errors import Error, NoDeviceError
from ._native import call_opencl, check, create, library, opencl

# OpenCL's constants.
_TYPE, _COMPUTE_UNITS, _IS_AVAILABLE, _HAS_COMPILER = 0x1000, 0x1002, 0x1027, 0x1028
_NAME, _PLATFORM, _HAS_HOST_MEMORY, _CONTEXT_PLATFORM = 0x102B, 0x1031, 0x1035, 0x1084
_CPU, _GPU, _ANY_TYPE = 2, 4, 0xFFFFFFFF
_OUT_OF_ORDER = 1

_lock = threading.RLock()
_devices: list["Device"] = []
_default: "Device | None" = None
is_forked = False


class Device:
    """An OpenCL device with the queue that its calls go to. Threads may share it."""

    def __init__(self, handle: int, pyopencl_queue: Any = None) -> None:
        self._handle = handle
        self.name: str = self._info(_NAME, ctypes.create_string_buffer(1024)).decode().strip()
        self._type: int = self._info(_TYPE, ctypes.c_uint64())
        self.pyopencl_queue = pyopencl_queue
        self._context, self._queue, self._is_out_of_order = 0, c_void_p(), False
        if pyopencl_queue is not None:
            self._context = pyopencl_queue.context.int_ptr
            self._queue = c_void_p(pyopencl_queue.int_ptr)
            self._is_out_of_order = bool(pyopencl_queue.properties & _OUT_OF_ORDER)

    def __repr__(self) -> str:
        return f"<oxblast.Device {self.name!r}>"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Device) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def synchronize(self) -> None:
        """Waits until all calls so far are complete."""
        call_opencl(opencl().clFinish, self.queue())

    def context(self) -> int:
        """Its `cl_context`."""
        if is_forked or not self._queue:
            self._open()
        return self._context

    def queue(self) -> c_void_p:
        """Its `cl_command_queue`, on which the next command comes after all earlier ones."""
        if is_forked or not self._queue:
            self._open()
        if self._is_out_of_order:
            call_opencl(opencl().clEnqueueBarrier, self._queue)
        return self._queue

    def _open(self) -> None:
        _refuse_if_forked()
        with _lock:
            if self._queue:
                return
            properties = (c_size_t * 3)(_CONTEXT_PLATFORM, self._info(_PLATFORM, c_void_p()), 0)
            handles = (c_void_p * 1)(self._handle)
            self._context = create(opencl().clCreateContext, properties, 1, handles, None, None)
            queue = create(opencl().clCreateCommandQueue, self._context, self._handle, 0)
            self._queue = c_void_p(queue)
            # A driver that is still at work when the process ends may crash it.
            atexit.register(lambda: is_forked or opencl().clFinish(queue))

    def _key(self) -> tuple[int, int | None]:
        return self._handle, None if self.pyopencl_queue is None else self._queue.value

    def _info(self, what: int, result: Any) -> Any:
        size = ctypes.sizeof(result)
        call_opencl(opencl().clGetDeviceInfo, self._handle, what, size, byref(result), None)
        return result.value

    def _merit(self) -> tuple[bool, bool, bool, int]:
        """As in src/merit.rs."""
        works = self._info(_IS_AVAILABLE, c_uint()) and self._info(_HAS_COMPILER, c_uint())
        has_own_memory = not self._info(_HAS_HOST_MEMORY, c_uint())
        units = self._info(_COMPUTE_UNITS, c_uint())
        return bool(works), not self._type & _CPU, has_own_memory, units


#: A `Device`, its index in `devices()`, "gpu", "cpu", part of a name, or a PyOpenCL queue.
Choice: TypeAlias = Device | int | str | _pyopencl.Queue


def devices() -> list[Device]:
    """All devices, in the order of `oxblast info`. Raises `NoDeviceError` if there is none."""
    _refuse_if_forked()
    with _lock:
        if not _devices:
            _devices.extend([Device(handle) for platform in _handles(opencl().clGetPlatformIDs)
                             for handle in _handles(opencl().clGetDeviceIDs, platform, _ANY_TYPE)])
        if not _devices:
            raise NoDeviceError(f"OpenCL has no device: {_loader.ADVICE}")
        return list(_devices)


def get_device(choice: Choice | None = None) -> Device:
    """The chosen device. Without a choice, that of `set_device`, or else the best."""
    if choice is None:
        return _default or max(devices(), key=Device._merit)
    if isinstance(choice, Device):
        return choice
    if isinstance(choice, _pyopencl.Queue):
        return Device(choice.device.int_ptr, choice)
    if not isinstance(choice, (int, np.integer, str)):
        raise TypeError(f"{choice!r} is no device of oxblast, index, name or queue of PyOpenCL")
    listed = devices()
    fitting = [device for index, device in enumerate(listed) if _fits(choice, index, device)]
    if not fitting:
        names = "".join(f"\n  {index}: {device.name}" for index, device in enumerate(listed))
        raise NoDeviceError(f"no device fits {choice!r} among these:{names}")
    return max(fitting, key=Device._merit)


def set_device(choice: Choice | None) -> None:
    """Chooses the device, in all threads, for calls whose operands are all on the host."""
    global _default
    _default = None if choice is None else get_device(choice)


def clear_cache() -> None:
    """Releases the library's kernels and scratch buffers, and with them PyOpenCL's contexts."""
    _refuse_if_forked()
    check(library().CLBlastClearCache())


def _fits(choice: int | str, index: int, device: Device) -> bool:
    if not isinstance(choice, str):
        return choice == index
    wanted = {"cpu": _CPU, "gpu": _GPU}.get(choice.lower())
    return bool(device._type & wanted) if wanted else choice.lower() in device.name.lower()


def _handles(get: Callable[..., int], *arguments: int) -> list[int]:
    count = c_uint()
    # OpenCL reports an empty list as an error.
    if get(*arguments, 0, None, byref(count)) or not count:
        return []
    handles = (c_void_p * count.value)()
    call_opencl(get, *arguments, count, handles, None)
    return list(handles)


def _refuse_if_forked() -> None:
    if is_forked:
        raise Error("OpenCL does not survive a fork: start processes with the method 'spawn'")


def _after_fork() -> None:
    global is_forked
    is_forked = opencl.cache_info().currsize > 0


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
