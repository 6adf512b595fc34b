"""What we use of PyOpenCL's objects. Only a program that has one of them has imported it."""

import sys
from importlib import import_module
from typing import Any, Protocol, TypeGuard, runtime_checkable


@runtime_checkable
class Queue(Protocol):
    """A `pyopencl.CommandQueue`."""

    @property
    def int_ptr(self) -> int: ...

    @property
    def device(self) -> Any: ...


class Array(Protocol):
    """A `pyopencl.array.Array`."""

    base_data: Any
    events: Any
    queue: Any
    context: Any
    dtype: Any
    offset: Any
    shape: Any
    strides: Any

    def add_event(self, evt: Any) -> None: ...


def is_array(operand: object) -> TypeGuard[Array]:
    module = sys.modules.get("pyopencl.array")
    return module is not None and isinstance(operand, module.Array)


def wait_for(array: Array, queue: Any) -> None:
    """Holds the queue's later commands up until what writes the array is complete."""
    if array.events:
        if array.queue is not None:
            array.queue.flush()
        import_module("pyopencl").enqueue_barrier(queue, wait_for=array.events)


def mark_written(array: Array, queue: Any) -> None:
    array.add_event(import_module("pyopencl").enqueue_marker(queue))
    queue.flush()
