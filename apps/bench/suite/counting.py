"""Counts the arithmetic of one call of a PyTorch module, and the weights that it reads."""

from collections.abc import Sequence
from typing import Any

import torch
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from torch.utils.flop_counter import FlopCounterMode


class WeightsRead(TorchDispatchMode):
    """A table that is only looked up in does not count, and tied weights count once."""

    def __init__(self, module: torch.nn.Module) -> None:
        super().__init__()
        storages = (weight.untyped_storage() for weight in module.state_dict().values())
        self.unread = {storage.data_ptr(): storage.nbytes() for storage in storages}
        self.bytes = 0

    def __torch_dispatch__(
        self, op: Any, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        if op is not torch.ops.aten.embedding.default:
            for argument in tree_leaves(args):
                if isinstance(argument, torch.Tensor):
                    self.bytes += self.unread.pop(argument.untyped_storage().data_ptr(), 0)
        return op(*args, **(kwargs or {}))


def count_work(module: torch.nn.Module, inputs: Sequence[object]) -> dict[str, int]:
    # The counter does not see into PyTorch's fused attention and LSTM kernels, so they are off.
    with (
        sdpa_kernel(SDPBackend.MATH),
        torch.backends.mkldnn.flags(enabled=False, allow_tf32=None),
        FlopCounterMode(display=False) as arithmetic,
        WeightsRead(module) as weights,
    ):
        module(*inputs)
    return {"flops": arithmetic.get_total_flops(), "weight_bytes": weights.bytes}
