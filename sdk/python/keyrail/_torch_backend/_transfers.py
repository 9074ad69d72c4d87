"""Moves tensors between PyTorch and a Keyrail device."""

from collections.abc import Sequence

import torch
from torch.utils.dlpack import to_dlpack

from .. import _C, _types
from .._tensor import Tensor


def shared(tensor: torch.Tensor) -> Tensor:
    """The same memory, as a Keyrail tensor on the host."""
    return _C.from_capsule(to_dlpack(tensor.detach().resolve_conj().resolve_neg()))


def send(tensor: torch.Tensor, device: _types.device) -> Tensor:
    return shared(tensor).to(device)


def fetch(tensor: Tensor, order: Sequence[int]) -> torch.Tensor:
    """A copy that PyTorch owns, with its dimensions in memory in that order, outermost first."""
    source = torch.from_dlpack(tensor.cpu())
    return torch.empty_permuted(source.shape, order, dtype=source.dtype, device="cpu").copy_(source)


def memory_order(example: torch.Tensor) -> list[int]:
    """For `fetch`. It goes by the sizes that were traced, and adds no guard on symbolic ones."""
    strides = [each if isinstance(each, int) else each.node.hint for each in example.stride()]
    dims = list(range(example.dim()))
    # A size that depends on the data has no such value.
    return dims if None in strides else sorted(dims, key=lambda dim: -strides[dim])
