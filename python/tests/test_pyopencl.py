import numpy as np
import pyopencl as cl
import pyopencl.array as cla
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import oxblast


@pytest.fixture(scope="module")
def context():
    return cl.Context([next(x for platform in cl.get_platforms() for x in platform.get_devices())])


@pytest.fixture(params=[0, cl.command_queue_properties.OUT_OF_ORDER_EXEC_MODE_ENABLE],
                ids=["in order", "out of order"])
def queue(request, context):
    return cl.CommandQueue(context, properties=request.param)


@pytest.mark.parametrize("index", [np.s_[:], np.s_[:, 1:5, 2:], np.s_[::-1], np.s_[:, ::2, ::2],
                                   np.s_[1, ::-1], np.s_[2, :, 3], np.s_[:, :0]], ids=str)
def test_slices_are_multiplied(numbers, queue, index):
    a = numbers((3, 6, 8))
    b = numbers((a[index].shape[-1], 5))
    product = oxblast.matmul(cla.to_device(queue, a)[index], b)
    assert isinstance(product, cla.Array) and product.queue == queue
    assert_array_equal(product.get(), a[index] @ b)


def test_arrays_are_written_in_place(numbers, queue):
    a, c = numbers((3, 3)), numbers((5, 6))
    x, z = cla.to_device(queue, a), cla.to_device(queue, c)
    oxblast.matmul(x, x.T, out=z[1:4, 2:5])
    oxblast.blas.scal(5, 2, z[::-1, 0])
    c[1:4, 2:5], c[:, 0] = a @ a.T, 2 * c[:, 0]
    assert_array_equal(z.get(), c)
    assert oxblast.asarray(z)._buffer.handle == z.data.int_ptr


def test_a_call_waits_for_events_and_returns_before_them(numbers, context, queue):
    a, other, gate = numbers((4, 4)), cl.CommandQueue(context), cl.UserEvent(context)
    x, y = cla.to_device(queue, a), cla.zeros(other, (4, 4), np.float32)
    y.add_event(cl.enqueue_copy(other, y.data, x.data, wait_for=[gate]))
    product = oxblast.matmul(x, y)
    assert product.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(product.get(other), a @ a)


def test_solvers_and_our_arrays_run_on_the_queue(numbers, queue):
    a, b = numbers((9, 9)), numbers(9)
    a = a @ a.T + 50 * np.eye(9, dtype=np.float32)
    x = cla.to_device(queue, a)
    solution = oxblast.solve(x, oxblast.asarray(b, device=queue))
    assert_allclose(solution.get(), np.linalg.solve(a, b), atol=1e-6)
    assert_allclose(oxblast.cholesky(x).get(), np.linalg.cholesky(a), atol=1e-5)


def test_another_context_is_refused(numbers, queue):
    a = numbers((2, 2))
    with pytest.raises(ValueError, match="queue of its context"):
        oxblast.matmul(cla.to_device(queue, a), oxblast.asarray(a))


def test_a_shared_array_keeps_its_events(numbers, context, queue):
    a, other, gate = numbers((4, 4)), cl.CommandQueue(context), cl.UserEvent(context)
    source, theirs = cla.to_device(other, a), cla.to_device(queue, 0 * a)
    ours = oxblast.asarray(theirs)
    theirs.add_event(cl.enqueue_copy(other, theirs.data, source.data, wait_for=[gate]))
    ours @= a
    assert theirs.events[-1].command_execution_status != cl.command_execution_status.COMPLETE
    gate.set_status(cl.command_execution_status.COMPLETE)
    assert_array_equal(theirs.get(other), a @ a)


def test_asarray_moves_between_contexts(numbers, queue):
    x, blocks = numbers((2, 32)), np.tile(np.uint8([0, 0x3C, *range(32)]), (3, 1))
    weights = oxblast.asarray(oxblast.quantized(blocks, "Q8_0").T, device=queue)
    product = oxblast.asarray(oxblast.matmul(cla.to_device(queue, x), weights), device=0)
    oxblast.clear_cache()
    assert product.device is oxblast.devices()[0]
    assert_array_equal(product, x @ np.tile(np.arange(32), (3, 1)).T)
