"""Matrix products and linear systems on any OpenCL device, for NumPy's and PyOpenCL's arrays."""

from importlib.metadata import version

from numpy.linalg import LinAlgError

from . import blas
from ._array import Array, quantized
from ._call import asarray
from ._device import Device, clear_cache, devices, get_device, set_device
from ._errors import ArgumentError, Error, NoDeviceError, OutOfMemoryError
from ._linalg import cholesky, solve
from ._matmul import matmul

__version__ = version("oxblast")

__all__ = [
    "ArgumentError", "Array", "Device", "Error", "LinAlgError", "NoDeviceError", "OutOfMemoryError",
    "asarray", "blas", "cholesky", "clear_cache", "devices", "get_device", "matmul", "quantized",
    "set_device", "solve",
]
