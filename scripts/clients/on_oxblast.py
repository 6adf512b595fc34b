"""Proves that a Python process runs on oxblast. Also a pytest plugin that does so."""

import ctypes
from pathlib import Path


def require_oxblast() -> None:
    """Ends the process unless oxblast is the one CLBlast that it has loaded."""
    mappings = Path("/proc/self/maps").read_text().splitlines()
    loaded = {line.split(maxsplit=5)[5] for line in mappings if "/libclblast.so" in line}
    if len(loaded) != 1:
        raise SystemExit(f"FAILED: one libclblast should be loaded, not {sorted(loaded)}")
    path = loaded.pop()
    version = getattr(ctypes.CDLL(path), "OxBlastVersion", None)
    if version is None:
        raise SystemExit(f"FAILED: {path} is not oxblast")
    version.restype = ctypes.c_char_p
    print(f"oxblast {version().decode()} from {path}")


def pytest_collection_finish() -> None:
    """pygpu loads its BLAS at the first call, so make one before the tests begin."""
    import pygpu.blas
    from pygpu.tests.support import context

    x = pygpu.zeros((1,), dtype="float32", context=context)
    pygpu.blas.dot(x, x)
    require_oxblast()
