import itertools
from concurrent.futures import ThreadPoolExecutor

import ml_dtypes
import numpy as np
import pytest

import oxblast

SHAPES = [
    ((5, 7), (7, 3)), ((7,), (7, 3)), ((5, 7), (7,)), ((7,), (7,)), ((1, 1), (1, 1)),
    ((5, 1), (1, 3)), ((4, 5, 7), (4, 7, 3)), ((4, 5, 7), (7, 3)), ((5, 7), (4, 7, 3)),
    ((7,), (4, 7, 3)), ((4, 5, 7), (7,)), ((4, 1, 7), (7, 3)), ((2, 1, 5, 7), (3, 7, 4)),
    ((2, 3, 5, 7), (2, 1, 7, 1)), ((1, 2, 1, 3, 2, 2), (4, 1, 5, 1, 2, 2)),
    ((0, 7), (7, 3)), ((5, 0), (0, 3)), ((0,), (0,)), ((2, 5, 0), (0,)), ((0,), (2, 0, 3)),
    ((0, 5, 7), (7, 3)), ((3, 5, 0), (3, 0, 2)),
]
STRIDES = {
    "dense": lambda x: x,
    "fortran": np.asfortranarray,
    "column-major": lambda x: x.swapaxes(-1, -2).copy().swapaxes(-1, -2) if x.ndim > 1 else x,
    "steps": lambda x: np.repeat(x, 2, -1)[..., ::2],
    "backwards": lambda x: np.flip(np.flip(x).copy()),
    "broadcast": lambda x: np.broadcast_to(x[:1], x.shape),
    "big-endian": lambda x: x.astype(">f4"),
}


def assert_same(actual, expected):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("shapes", SHAPES, ids=str)
def test_shapes_and_strides_give_what_numpy_gives(numbers, shapes):
    for first, second in itertools.product(STRIDES.values(), repeat=2):
        a, b = first(numbers(shapes[0])), second(numbers(shapes[1]))
        product = oxblast.matmul(a, b)
        assert isinstance(product, type(a @ b))
        assert_same(product, a @ b)
        assert_same((oxblast.asarray(a) @ oxblast.asarray(b)).get(), a @ b)


def test_views_on_the_device(numbers):
    a, b = numbers((3, 4, 5)), numbers((4, 6))
    x, y = oxblast.asarray(a), oxblast.asarray(b)
    assert (x.shape, x.ndim, x.size, x.dtype) == (a.shape, 3, 60, np.float32)
    assert oxblast.asarray(x)._buffer is x._buffer
    assert_same(x.T.get(), a.T)
    assert_same((x.mT @ y).get(), a.swapaxes(1, 2) @ b)
    assert_same((y.T @ x.T).get(), b.T @ a.T)
    assert_same((b.T @ y).get(), b.T @ b)
    assert_same(np.asarray(y @ b.T), b @ b.T)
    assert_same(oxblast.asarray(x, np.float64).get(), a.astype(np.float64))


@pytest.mark.parametrize("first, second, result", [
    ("f2", "f2", "f2"), ("f8", "f8", "f8"), ("c8", "c8", "c8"), ("c16", "c16", "c16"),
    ("f2", "f4", "f4"), ("f4", "f8", "f8"), ("c8", "f8", "c16"), ("i8", "f4", "f8"),
    ("i1", "f4", "f4"), ("i1", "i1", "i4"), ("bfloat16", "bfloat16", "bfloat16"),
    ("bfloat16", "f2", "f4"),
])
def test_types(numbers, first, second, result):
    a, b = numbers((6, 9), first), numbers((9, 4), second)
    expected = a.astype("c16") @ b.astype("c16")
    expected = (expected if "c" in result else expected.real).astype(result)
    assert_same(oxblast.matmul(a, b), expected)
    assert_same((oxblast.asarray(a) @ oxblast.asarray(b)).get(), expected)


def test_the_result_may_have_another_type(numbers):
    a = np.full((2, 1000), 127, np.int8)
    assert_same(oxblast.matmul(a, a.T), np.full((2, 2), 127 * 127 * 1000, np.int32))
    b = np.full((2, 2), 300, ml_dtypes.bfloat16)
    assert_same(oxblast.matmul(b, b, dtype="f4"), np.full((2, 2), 180000, np.float32))
    assert_same(oxblast.matmul([[1, 2]], [3, 4], dtype="f8"), np.array([11.0]))


def test_out_is_written_in_place(numbers):
    a, b = numbers((2, 4, 3)), numbers((3, 5))
    host = np.zeros((2, 4, 10), np.float32)
    out = host[..., ::2]
    assert oxblast.matmul(a, b, out) is out
    assert_same(host[..., ::2], a @ b)
    assert not host[..., 1::2].any()
    out = oxblast.asarray(np.full((2, 5, 4), np.nan, np.float32)).mT
    assert oxblast.matmul(a, b, out=out) is out
    assert_same(out.get(), a @ b)


@pytest.mark.parametrize("operands, out", [("i1", "i8"), ("f4", ">f4"), ("f4", "c16"), ("f2", "f4"),
                                           ("f4", "f2")])
def test_out_may_have_another_type(numbers, operands, out):
    a = numbers((3, 3), operands)
    assert_same(oxblast.matmul(a, a, np.zeros((3, 3), out)), (a @ a).astype(out))


def test_out_does_not_round_the_operands():
    assert oxblast.matmul([[1e8 + 1, -1e8]], [1.0, 1.0], out=np.zeros(1, "f4")) == 1
    with pytest.raises(TypeError, match="on the device"):
        oxblast.matmul([[1.0]], [1.0], out=oxblast.asarray(np.zeros(1, "f4")))
    with pytest.raises(TypeError, match="same_kind"):
        oxblast.matmul([[1.5]], [1.0], out=np.zeros(1, "i4"))


@pytest.mark.parametrize("operands, dtype", [("i1", "i8"), ("i1", "u4"), ("f4", "i8"), ("f4", "i4"),
                                             ("i4", "i4"), ("c8", "f8"), ("f4", "?")])
def test_a_type_that_no_product_gives_is_refused(numbers, operands, dtype):
    a = numbers((3, 3), operands)
    with pytest.raises((TypeError, ValueError), match="product"):
        oxblast.matmul(a, a, dtype=dtype)


def test_an_operand_may_be_the_output(numbers):
    a = numbers((5, 5))
    x = oxblast.asarray(a)
    view = x.T
    x @= x
    assert_same(view.get(), (a @ a).T)


@pytest.mark.parametrize("shapes", [((2, 3), (2, 3)), ((), (2,)), ((2, 2, 2), (3, 2, 2))], ids=str)
def test_shapes_that_do_not_fit(numbers, shapes):
    for place in np.asarray, oxblast.asarray:
        with pytest.raises(ValueError):
            oxblast.matmul(*(place(numbers(shape)) for shape in shapes))


def test_bad_arguments_say_what_is_wrong(numbers):
    a = numbers((2, 2))
    with pytest.raises(TypeError, match="convert them"):
        oxblast.matmul([[1]], [[2]])
    with pytest.raises(TypeError, match="cannot hold"):
        oxblast.asarray(["text"])
    with pytest.raises(ValueError, match="out has the shape"):
        oxblast.matmul(a, a, np.zeros(3, np.float32))
    with pytest.raises(ValueError, match="gelu"):
        oxblast.matmul(a, a, activation="tanh")
    long = np.zeros(200_000, np.int8)
    with pytest.raises(oxblast.ArgumentError, match="k is 200000") as refusal:
        oxblast.matmul(long, long)
    assert refusal.value.status == -1017


def test_threads_share_arrays(numbers):
    a = numbers((40, 40))
    x = oxblast.asarray(a)
    with ThreadPoolExecutor(8) as pool:
        for product in pool.map(lambda _: (x @ x.T @ x).get(), range(200)):
            assert_same(product, a @ a.T @ a)
