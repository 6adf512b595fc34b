"""What we use of PyOpenCL's objects. Only a program that has one of them has imported it."""

from typing import Any, Protocol, runtime_checkable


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
