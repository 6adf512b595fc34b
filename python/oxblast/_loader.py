"""Finds an OpenCL loader and a driver, and falls back on those that pip has installed."""

import ctypes
import os
import sys
from importlib import metadata
from pathlib import Path

from ._errors import NoDeviceError

NATIVE = Path(__file__).parent / "native"
ADVICE = ("install your GPU's OpenCL driver, or run on the CPU with PoCL: "
          "pip install 'oxblast[pocl]', or apt install pocl-opencl-icd")

_NAME = {"win32": "OpenCL.dll", "darwin": "/System/Library/Frameworks/OpenCL.framework/OpenCL"}.get(
    sys.platform, "libOpenCL.so.1")
_SPARE = NATIVE / "loader" / _NAME
_DRIVER_VARIABLES = "OCL_ICD_VENDORS", "OCL_ICD_FILENAMES", "OPENCL_VENDOR_PATH"


def load() -> ctypes.CDLL:
    os.environ.update(_driver_setting())
    loader = _systems_loader()
    if loader is None and not _SPARE.exists():
        raise NoDeviceError(f"{_NAME} is missing: {ADVICE}")
    return loader or ctypes.CDLL(str(_SPARE))


def environment() -> dict[str, str]:
    """That in which another program gets the same loader and driver."""
    variables = {**os.environ, **_driver_setting()}
    if _SPARE.exists() and _systems_loader() is None:
        folders = variables.get("LD_LIBRARY_PATH"), str(_SPARE.parent)
        variables["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))
    return variables


def _systems_loader() -> ctypes.CDLL | None:
    try:
        return ctypes.CDLL(_NAME)
    except OSError:
        return None


def _driver_setting() -> dict[str, str]:
    """Names PoCL's wheel to the loader. That hides all other drivers, so there must be none."""
    folders = Path("/etc/OpenCL/vendors"), Path(sys.prefix, "etc/OpenCL/vendors")
    has_drivers = any(any(folder.glob("*.icd")) for folder in folders)
    if has_drivers or any(map(os.environ.get, _DRIVER_VARIABLES)):
        return {}
    wheels = metadata.distributions(name="pocl-binary-distribution")
    files = (file for wheel in wheels for file in wheel.files or ())
    return {"OCL_ICD_VENDORS": str(file.locate()) for file in files if file.match("libpocl*.so")}
