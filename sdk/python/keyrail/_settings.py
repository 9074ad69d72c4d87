"""Settings of the runtime."""

import operator
import os

from . import _C, _registry, ops


def manual_seed(seed: int) -> None:
    """Seeds the random operators. The numbers are not those that PyTorch draws from that seed."""
    seed = operator.index(seed)
    if not -(1 << 63) <= seed < 1 << 64:
        raise ValueError(f"a seed must fit in 64 bits, got {seed}")
    ops.aten.manual_seed(seed - (1 << 64) if seed >= 1 << 63 else seed)


def set_num_threads(count: int) -> None:
    """The most threads that a call made from this thread may use."""
    if count < 1:
        raise ValueError(f"the number of threads must be positive, got {count}")
    _C.set_threads(count)


def get_num_threads() -> int:
    """What `set_num_threads` set on this thread, or else the number of processors."""
    return _C.threads() or len(os.sched_getaffinity(0))


def add_plugin_folder(path: str | os.PathLike[str]) -> None:
    """Searches it for plugins before the standard folders."""
    _C.add_search_folder(os.fspath(path))
    _registry.forget_operators()
