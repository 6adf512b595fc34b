"""Runs the first MLP of a Llama-style model on the device, and compares it with NumPy.

    pip install huggingface_hub ml_dtypes safetensors
    python mlp.py [model.safetensors]       # without a file, it downloads SmolLM2-135M-Instruct
"""

import argparse
from typing import Any

import ml_dtypes  # noqa: F401 - it gives NumPy bfloat16
import numpy as np
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors import safe_open

import oxblast

TOKENS = 24


def on_device(x: NDArray[Any], gate: NDArray[Any], up: NDArray[Any],
              down: NDArray[Any]) -> NDArray[Any]:
    """The weights stay in bfloat16, and the activation is part of its product."""
    tokens = oxblast.asarray(x)
    hidden = oxblast.matmul(tokens, gate.T, activation="silu")
    oxblast.blas.had(hidden.size, 1, hidden, tokens @ up.T, 0, hidden)
    return (hidden @ down.T).get()


def in_numpy(x: NDArray[Any], *weights: NDArray[Any]) -> NDArray[Any]:
    gate, up, down = (matrix.astype(np.float64) for matrix in weights)
    gated = x @ gate.T
    return np.asarray(gated / (1 + np.exp(-gated)) * (x @ up.T) @ down.T)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?")
    path = parser.parse_args().model or hf_hub_download("HuggingFaceTB/SmolLM2-135M-Instruct",
                                                        "model.safetensors")
    with safe_open(path, "numpy") as model:
        x = model.get_slice("model.embed_tokens.weight")[:TOKENS].astype(np.float32)
        weights = [model.get_tensor(f"model.layers.0.mlp.{name}_proj.weight")
                   for name in ("gate", "up", "down")]

    result, expected = on_device(x, *weights), in_numpy(x, *weights)
    error = np.abs(result - expected).max() / np.abs(expected).max()
    print(f"{result.shape} on {oxblast.get_device().name}, within {error:.1e} of NumPy")
    if not error < 1e-5:
        raise SystemExit("That is more than rounding explains.")


if __name__ == "__main__":
    main()
