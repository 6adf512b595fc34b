"""The exceptions, and the statuses that lead to each."""

_OUT_OF_MEMORY = {-4, -6, -61}
_INVALID_VALUE = -30
# CLBlast's own statuses lie below OpenCL's. Nearly all of them blame an argument.
_FIRST_OF_CLBLAST = -1007
_INTERNAL_FAULT = -2039


class Error(RuntimeError):
    """A failure of the library or of OpenCL. `status` is the number that the C API returns."""

    def __init__(self, message: str, status: int = -1) -> None:
        super().__init__(message)
        self.status = status


class ArgumentError(Error, ValueError):
    """The library refused an argument, and changed nothing."""


class OutOfMemoryError(Error, MemoryError):
    """The device, or its driver, has no room."""


class NoDeviceError(Error):
    """There is no OpenCL device, or none that fits the choice."""


def error_of(status: int, message: str) -> Error:
    if status in _OUT_OF_MEMORY:
        return OutOfMemoryError(message, status)
    if status == _INVALID_VALUE or status <= _FIRST_OF_CLBLAST and status != _INTERNAL_FAULT:
        return ArgumentError(message, status)
    return Error(message, status)
