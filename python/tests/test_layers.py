import gguf
import numpy as np
import pytest
from scipy.special import erf, expit

import oxblast

ACTIVATIONS = {
    None: lambda x: x,
    "relu": lambda x: np.maximum(x, 0),
    "gelu": lambda x: x * (1 + erf(x / np.sqrt(2))) / 2,
    "gelu_tanh": lambda x: x * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))) / 2,
    "silu": lambda x: x * expit(x),
}
FORMATS = gguf.GGMLQuantizationType.Q4_0, gguf.GGMLQuantizationType.Q8_0


@pytest.mark.parametrize("activation", ACTIVATIONS)
def test_bias_and_activation(numbers, activation):
    x, w, bias = numbers((2, 5, 9)) / 4, numbers((7, 9)), numbers(7)
    result = oxblast.matmul(x, w.T, bias=bias, activation=activation)
    assert result.dtype == np.float32
    np.testing.assert_allclose(result, ACTIVATIONS[activation](x @ w.T + bias), 1e-5, 1e-5)


@pytest.mark.parametrize("a, b, bias", [
    ((2, 5, 9), (9, 7), (5, 1)), ((5, 9), (9, 7), (1, 7)), ((5, 9), (9, 7), ()),
    ((9,), (9, 7), (7,)), ((5, 9), (9,), (5,)), ((3, 5, 9), (9,), (5,)), ((9,), (9,), ()),
    ((5, 9), (9,), (1,)), ((9,), (3, 9, 7), (7,)), ((5, 0), (0, 7), (7,)), ((0, 9), (9, 7), (7,)),
    ((1, 1, 9), (9,), (1, 1)), ((5, 9), (9, 0), (0,)),
], ids=str)
def test_a_bias_broadcasts_as_in_numpy(numbers, a, b, bias):
    a, b, bias = numbers(a), numbers(b), numbers(bias, np.float64)
    for place in np.asarray, oxblast.asarray:
        result = oxblast.matmul(a, b, bias=place(bias))
        assert result.shape == (a @ b + bias).shape
        np.testing.assert_array_equal(result, a @ b + bias)


@pytest.mark.parametrize("bias", [(5,), (5, 7), (3, 1, 7), (7, 1)], ids=str)
def test_any_other_bias_is_refused(numbers, bias):
    with pytest.raises(ValueError, match="no row or column"):
        oxblast.matmul(numbers((3, 5, 9)), numbers((9, 7)), bias=numbers(bias))


def test_a_layer_in_double_precision_is_refused(numbers):
    a = numbers((2, 2), np.float64)
    with pytest.raises(ValueError, match="fp32, half or bfloat16"):
        oxblast.matmul(a, a, bias=a[0])


def test_int8_with_a_bias_gives_floats(numbers):
    a, b, bias = numbers((5, 9), np.int8), numbers((9, 7), np.int8), numbers(7) / 2
    result = oxblast.matmul(a, b, bias=bias, activation="relu")
    np.testing.assert_array_equal(result, np.maximum(a.astype("f4") @ b + bias, 0), strict=True)


@pytest.mark.parametrize("format", FORMATS, ids=lambda x: x.name)
@pytest.mark.parametrize("tokens", [1, 96])
def test_blocks_expand_exactly_as_in_gguf(format, tokens):
    blocks = gguf.quantize(np.random.default_rng(2).normal(size=(37, 96)).astype("f4"), format)
    weights, expected = oxblast.quantized(blocks, format), gguf.dequantize(blocks, format)
    assert weights.shape == expected.shape
    identity = np.eye(96, dtype=np.float32)
    parts = [oxblast.matmul(rows, weights.T) for rows in np.split(identity, 96 // tokens)]
    np.testing.assert_array_equal(np.concatenate(parts), expected.T, strict=True)


def test_quantized_weights_take_stacks_vectors_and_either_side(numbers):
    blocks = gguf.quantize(numbers((2, 6, 64)), FORMATS[0])
    w, expanded = oxblast.quantized(blocks, "Q4_0"), gguf.dequantize(blocks, FORMATS[0])
    x, one = numbers((2, 3, 64)), oxblast.quantized(blocks[0], "Q4_0")
    for result, expected in [(oxblast.asarray(x) @ w.mT, x @ expanded.swapaxes(1, 2)),
                             (oxblast.matmul(x, one.T), x @ expanded[0].T),
                             (w @ x[0, 0], expanded @ x[0, 0])]:
        np.testing.assert_allclose(result, expected, atol=1e-4)


def test_bad_blocks_are_refused(numbers):
    blocks = np.zeros((32, 18), np.uint8)
    with pytest.raises(ValueError, match="Q4_0 or Q8_0"):
        oxblast.quantized(blocks, "Q4_K")
    with pytest.raises(ValueError, match="34 bytes"):
        oxblast.quantized(blocks, "Q8_0")
    with pytest.raises(ValueError, match="along k"):
        oxblast.matmul(numbers((1, 32)), oxblast.quantized(blocks, "Q4_0"))
