#!/usr/bin/env python3
"""Times `x @ y` on small device arrays beside the same calls from C. It needs oxblast and `cc`.

Both allocate the result, enqueue the product and release the result. Only the host's time counts:
a user event holds the queue up, so that a CPU device's threads do not compete for the cores.
"""

import ctypes
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from ctypes import c_size_t, c_void_p
from pathlib import Path

import numpy as np

import oxblast
from oxblast import _native

ROOT = Path(__file__).parents[1]
ORDER, CALLS, ROUNDS = 8, 100, 200


def main() -> None:
    x = oxblast.asarray(np.eye(ORDER, dtype=np.float32))
    queue = x.device.queue()
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["cc", "-O2", "-shared", "-fPIC", f"-I{ROOT}/include",
                        ROOT / "scripts/clients/small_products.c", _native.library()._name,
                        "-lOpenCL", "-o", f"{folder}/c.so"], check=True)
        c = ctypes.CDLL(f"{folder}/c.so")

    def from_python() -> None:
        for _ in range(CALLS):
            x @ x

    def from_c() -> None:
        _native.check(c.multiply(queue, c_void_p(x._buffer.handle), c_size_t(ORDER), CALLS))

    def microseconds(calls: Callable[[], None]) -> float:
        _native.check(c.hold(queue))
        start = time.perf_counter()
        calls()
        elapsed = time.perf_counter() - start
        _native.check(c.release(queue))
        return elapsed / CALLS * 1e6

    rounds = [(microseconds(from_c), microseconds(from_python)) for _ in range(ROUNDS)]
    in_c, in_python = (statistics.median(times[side] for times in rounds) for side in (0, 1))
    print(f"{x.device.name}: {in_c:.1f} µs from C, {in_python:.1f} µs from Python, "
          f"{in_python - in_c:.1f} µs more")


if __name__ == "__main__":
    main()
