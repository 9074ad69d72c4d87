"""Keeps a copy of each weight on each device, for as long as the weight lives and is unchanged.

A tensor's version counter misses writes through `.data`, and inference tensors have none. So a
weight's storage is marked copy-on-write, with no second owner. PyTorch then clears the mark, at no
cost, before it lets anything write there.
"""

import threading
import warnings
from dataclasses import dataclass, field

import torch
from torch.utils.weak import WeakIdKeyDictionary

from .. import _C
from .._tensor import Tensor
from ._options import Options
from ._transfers import send, shared


@dataclass
class _Copies:
    """Of the tensors over one storage."""

    # The registry's. After a change, a device's name may stand for another plugin.
    generation: int
    tensors: dict[tuple[object, ...], Tensor] = field(default_factory=dict)


_lock = threading.Lock()
_by_storage = WeakIdKeyDictionary()


def _can_be_watched(storage: torch.UntypedStorage) -> bool:
    """Not memory that NumPy, a mapped file or another process can reach."""
    return bool(storage.resizable() and not storage.is_shared())


def placed(weight: torch.Tensor, options: Options) -> Tensor:
    storage = weight.untyped_storage()
    watched = not options.frozen_weights
    if watched and not _can_be_watched(storage):
        if options.device.type != "cpu":
            warnings.warn(
                f"some weights are copied to {options.device} on every call, since writes to their "
                "memory cannot be seen (it came from a file, or is shared with NumPy or another "
                "process); clone them, or pass options={'frozen_weights': True}",
                stacklevel=1,
            )
        return send(weight, options.device)

    view = (weight.dtype, weight.shape, weight.stride(), weight.storage_offset())
    key = (options.device, *view, weight.is_conj(), weight.is_neg())
    with _lock:
        copies: _Copies | None = _by_storage.get(storage)
        if (
            copies is None
            or copies.generation != _C.generation()
            or (watched and not torch._C._is_cow_tensor(weight))
        ):
            copies = _by_storage[storage] = _Copies(_C.generation())
        if key not in copies.tensors:
            copies.tensors[key] = _C.constant_copy(shared(weight), options.device)
            # Sharing it cleared the mark.
            if watched:
                torch._lazy_clone(weight.detach())
        return copies.tensors[key]
