import re
from pathlib import Path

import ml_dtypes
from safetensors.numpy import save_file

ROOT = Path(__file__).parents[2]


def test_the_mlp_matches_numpy(numbers, python, tmp_path):
    shapes = {"embed_tokens": (30, 16), "layers.0.mlp.gate_proj": (40, 16),
              "layers.0.mlp.up_proj": (40, 16), "layers.0.mlp.down_proj": (16, 40)}
    save_file({f"model.{name}.weight": (numbers(shape) / 4).astype(ml_dtypes.bfloat16)
               for name, shape in shapes.items()}, tmp_path / "model")
    outcome = python(ROOT / "examples/mlp.py", tmp_path / "model")
    assert outcome.returncode == 0, outcome.stderr
    assert outcome.stdout.startswith("(24, 16) on")


def test_the_manual_runs(python):
    for page in "README.md", "docs/python.md":
        program = "".join(re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL))
        outcome = python("-c", program)
        assert program and outcome.returncode == 0, outcome.stderr
