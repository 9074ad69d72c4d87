"""What the runtime raises.

PyTorch raises RuntimeError for most bad arguments, and the more exact built-in type for a few. Each
of these is both, so either `except` clause catches it.
"""


class InvalidValueError(ValueError, RuntimeError):
    """An argument has a wrong value or shape."""


class InvalidTypeError(TypeError, RuntimeError):
    """An argument has a wrong dtype, or is the wrong kind of value."""


class OutOfRangeError(IndexError, RuntimeError):
    """An index or a dimension is out of range."""


class NotFoundError(LookupError, RuntimeError):
    """There is no such operator, device, method or plugin."""


class OutOfMemoryError(RuntimeError, MemoryError):
    """A device could not allocate."""


class FileError(OSError, RuntimeError):
    """A file could not be read or written."""


# By kr_error_kind. The rest are plain RuntimeErrors.
_BY_KIND: dict[int, type[RuntimeError]] = {
    1: InvalidValueError,
    2: InvalidTypeError,
    3: OutOfRangeError,
    4: NotFoundError,
    6: NotImplementedError,
    7: OutOfMemoryError,
    8: FileError,
}
