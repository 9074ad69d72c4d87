"""Seeds for the random operators. The numbers are not those that PyTorch draws from a seed."""

from __future__ import annotations

import operator
import os

from . import _C, _types, ops
from ._tensor import Tensor


def _as_int64(seed: int) -> int:
    seed = operator.index(seed)
    if not -(1 << 63) <= seed < 1 << 64:
        raise ValueError(f"a seed must fit in 64 bits, got {seed}")
    return seed - (1 << 64) if seed >= 1 << 63 else seed


def manual_seed(seed: int) -> None:
    """Seeds the process's generator."""
    ops.aten.manual_seed(_as_int64(seed))


class Generator(Tensor):
    """For `generator=`: a seed, from the system at first, and an offset that calls advance."""

    __keyrail_function__ = None  # type: ignore[assignment]

    def __new__(cls, device: _types.device | str = "cpu") -> Generator:
        return _C.from_bytes(os.urandom(8) + bytes(8), _types.int64, (2,)).as_subclass(cls)

    def manual_seed(self, seed: int) -> Generator:
        self.copy_(_C.from_numbers((_as_int64(seed), 0), _types.int64, (2,)))
        return self

    def initial_seed(self) -> int:
        return int(_C.to_numbers(self)[0]) % (1 << 64)
