"""Settings of the runtime."""

import os

from . import _C


def set_num_threads(count: int, /) -> None:
    """The most threads that a call made from this thread may use."""
    if count < 1:
        raise ValueError(f"the number of threads must be positive, got {count}")
    _C.set_threads(count)


def get_num_threads() -> int:
    """What `set_num_threads` set on this thread, or else the number of processors."""
    return _C.threads() or len(os.sched_getaffinity(0))
