"""Compares llama.cpp's logits through CLBlast with those of its CPU path, on a tiny random model.

llama.cpp hands a product to CLBlast only for a batch of 32 tokens or more. So the same build
gives the reference, one token at a time. oxblast's log shows which of the two runs called it.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import gguf
import llama_cpp
import numpy as np

from on_oxblast import require_oxblast

EMBEDDING, FEED_FORWARD, HEADS, LAYERS, PROMPT_LENGTH = 128, 352, 4, 2, 77
TOKENS = [b"<unk>", b"<s>", b"</s>"] + [b"<0x%02X>" % byte for byte in range(256)]
TOKEN_TYPES = [gguf.TokenType.UNKNOWN] + [gguf.TokenType.CONTROL] * 2 + [gguf.TokenType.BYTE] * 256

# Of the largest logit. The CPU path rounds activations to half wherever they meet half values,
# as they do in the attention cache.
TOLERANCE = 5e-3


def write_model(path: Path, weight_type: str) -> None:
    writer = gguf.GGUFWriter(path, "llama")
    writer.add_context_length(128)
    writer.add_embedding_length(EMBEDDING)
    writer.add_feed_forward_length(FEED_FORWARD)
    writer.add_block_count(LAYERS)
    writer.add_head_count(HEADS)
    writer.add_layer_norm_rms_eps(1e-5)
    writer.add_tokenizer_model("llama")
    writer.add_token_list(TOKENS)
    writer.add_token_scores([0.0] * len(TOKENS))
    writer.add_token_types(TOKEN_TYPES)

    norms = ["output_norm"]
    shapes = {"token_embd": (len(TOKENS), EMBEDDING), "output": (len(TOKENS), EMBEDDING)}
    for block in (f"blk.{layer}" for layer in range(LAYERS)):
        norms += [f"{block}.attn_norm", f"{block}.ffn_norm"]
        for name in ("q", "k", "v", "output"):
            shapes[f"{block}.attn_{name}"] = (EMBEDDING, EMBEDDING)
        shapes[f"{block}.ffn_gate"] = shapes[f"{block}.ffn_up"] = (FEED_FORWARD, EMBEDDING)
        shapes[f"{block}.ffn_down"] = (EMBEDDING, FEED_FORWARD)

    random = np.random.default_rng(1)
    for name in norms:
        writer.add_tensor(f"{name}.weight", np.ones(EMBEDDING, np.float32))
    for name, shape in shapes.items():
        weights = random.normal(scale=shape[1] ** -0.5, size=shape)
        writer.add_tensor(f"{name}.weight", weights.astype(weight_type))
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def save_logits(model_path: str, batch_size: int, logits_path: str) -> None:
    model = llama_cpp.Llama(model_path, n_ctx=128, n_batch=batch_size, n_threads=1,
                            n_threads_batch=1, logits_all=True, verbose=False)
    model.eval(np.random.default_rng(2).integers(3, len(TOKENS), PROMPT_LENGTH).tolist())
    np.save(logits_path, model.scores[:PROMPT_LENGTH])


def logits_and_gemm_calls(model: Path, batch_size: int) -> tuple[np.ndarray, int]:
    """Runs the model in a process of its own, to read that run's log alone."""
    logits = model.with_suffix(".npy")
    run = subprocess.run([sys.executable, __file__, model, str(batch_size), logits],
                         env=os.environ | {"OXBLAST_LOG": "1"}, capture_output=True, text=True)
    if run.returncode != 0:
        raise SystemExit(f"FAILED: llama.cpp ended with status {run.returncode}\n{run.stderr}")
    return np.load(logits), len(re.findall(r"CLBlast[SH]gemm", run.stderr))


def compare(model: Path) -> None:
    expected, calls_on_cpu = logits_and_gemm_calls(model, batch_size=1)
    actual, calls = logits_and_gemm_calls(model, batch_size=PROMPT_LENGTH)
    error = np.abs(actual - expected).max() / np.abs(expected).max()
    print(f"{model.stem} weights: {calls} calls of Gemm, relative error {error:.1e}")
    if calls == 0 or calls_on_cpu != 0:
        raise SystemExit(f"FAILED: {calls} calls in the batch, {calls_on_cpu} in the reference")
    if not error < TOLERANCE:
        raise SystemExit("FAILED: the logits differ")


def main() -> None:
    require_oxblast()
    if len(sys.argv) > 1:
        save_logits(sys.argv[1], int(sys.argv[2]), sys.argv[3])
        return
    with tempfile.TemporaryDirectory() as folder:
        for weight_type in ("float32", "float16"):
            model = Path(folder, f"{weight_type}.gguf")
            write_model(model, weight_type)
            compare(model)


if __name__ == "__main__":
    main()
