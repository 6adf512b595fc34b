"""The C functions of OpenCL and of the library. ctypes releases the GIL in each of them."""

import ctypes
from collections.abc import Callable
from ctypes import c_double, c_int, c_size_t, c_uint, c_uint64, c_void_p
from functools import cache
from typing import Any

from . import _loader
from ._errors import error_of

_TRANSFER = [c_void_p, c_void_p, c_uint, c_size_t, c_size_t, c_void_p, c_uint, c_void_p, c_void_p]
# Those that make an object return it, and leave their status in a last argument.
_OPENCL: dict[str, list[Any]] = {
    "clGetPlatformIDs": [c_uint, c_void_p, c_void_p],
    "clGetDeviceIDs": [c_void_p, c_uint64, c_uint, c_void_p, c_void_p],
    "clGetDeviceInfo": [c_void_p, c_uint, c_size_t, c_void_p, c_void_p],
    "clCreateContext": [c_void_p, c_uint, c_void_p, c_void_p, c_void_p, c_void_p],
    "clCreateCommandQueue": [c_void_p, c_void_p, c_uint64, c_void_p],
    "clCreateBuffer": [c_void_p, c_uint64, c_size_t, c_void_p, c_void_p],
    "clRetainMemObject": [c_void_p],
    "clReleaseMemObject": [c_void_p],
    "clEnqueueReadBuffer": _TRANSFER,
    "clEnqueueCopyBuffer": [c_void_p] * 3 + [c_size_t] * 3 + [c_uint, c_void_p, c_void_p],
    "clEnqueueBarrier": [c_void_p],
    "clFinish": [c_void_p],
}


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, c_type) for c_type, names in groups for name in names.split()]


def _operands(names: str, numbers: str) -> list[tuple[Any, str]]:
    return [(c_void_p if field == "buffer" else c_size_t, f"{name}_{field}")
            for name in names.split() for field in ("buffer", *numbers.split())]


class GemmArguments(ctypes.Structure):
    """`OxBlastGemmArguments` of oxblast.h. Its inner structs are spelled out, which is faster."""

    _fields_ = _fields(
        (c_size_t, "size"),
        (c_int, "precision inputs sgemm layout a_transpose b_transpose"),
        (c_size_t, "m n k batch_count"),
        *_operands("a b c", "offset ld stride"),
        (c_size_t, "wait_count"),
        (c_void_p, "wait_list speeds"),
        (c_double, "alpha alpha_imaginary beta beta_imaginary"),
        (c_int, "a_type b_type c_type scales_type bias_type activation"),
        *_operands("row_scales column_scales row_bias column_bias", "offset stride"),
    )


@cache
def opencl() -> ctypes.CDLL:
    loader = _loader.load()
    for name, parameters in _OPENCL.items():
        function = getattr(loader, name)
        function.argtypes = parameters
        function.restype = c_void_p if name.startswith("clCreate") else c_int
    return loader


@cache
def library() -> ctypes.CDLL:
    opencl()
    loaded = ctypes.CDLL(str(next((_loader.NATIVE / "lib").glob("*clblast*"))))
    loaded.OxBlastLastError.restype = ctypes.c_char_p
    return loaded


def call_opencl(function: Callable[..., int], *arguments: object) -> None:
    _check_opencl(function, function(*arguments))


def create(function: Callable[..., int], *arguments: object) -> int:
    status = c_int()
    handle = function(*arguments, ctypes.byref(status))
    if status:
        _check_opencl(function, status.value)
    return handle


def _check_opencl(function: Callable[..., int], status: int) -> None:
    if status:
        raise error_of(status, f"{function.__name__} failed with OpenCL error {status}")


def check(status: int) -> None:
    """Raises what the library has to say of this thread's last call, if that failed."""
    if status:
        raise error_of(status, library().OxBlastLastError().decode())
