import subprocess
import sys

import numpy as np
import pytest


@pytest.fixture
def numbers():
    """Small whole numbers, so that products are exact in every type."""
    generator = np.random.default_rng(1)

    def make(shape, dtype=np.float32):
        values = generator.integers(-3, 4, shape)
        if np.dtype(dtype).kind == "c":
            values = values + 1j * generator.integers(-3, 4, shape)
        return np.asarray(values).astype(dtype)
    return make


@pytest.fixture
def python():
    """Runs Python in a process of its own."""
    def run(*arguments, **options):
        return subprocess.run([sys.executable, *arguments], capture_output=True, text=True,
                              timeout=300, **options)
    return run
