"""What the tables in cases/ are written with.

Each file there is a family of operators, and lists its cases as `CASES`:

    CASES = [Case(aten.softmax, floats(2, 3, dtype=dtype), -1) for dtype in FLOATS]
"""

import copy

import torch
from torch.utils import _pytree as pytree

aten = torch.ops.aten

WIDE_FLOATS = (torch.float32, torch.float64)
FLOATS = (*WIDE_FLOATS, torch.float16, torch.bfloat16)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)


class Case:
    """A call of an operator, or of any function that torch.export can trace.

    Tensor arguments become inputs of the model and keep their strides. The case has its own copy
    of each, so it may write to them.
    """

    def __init__(self, function, /, *args, **kwargs):
        self.function = function
        self.leaves, self.structure = pytree.tree_flatten((args, kwargs))

    def tensors(self):
        return [copy.deepcopy(leaf) for leaf in self.leaves if isinstance(leaf, torch.Tensor)]

    def results(self, tensors):
        remaining = iter(tensors)
        leaves = [next(remaining) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        args, kwargs = pytree.tree_unflatten(leaves, self.structure)
        return pytree.tree_leaves(self.function(*args, **kwargs))

    def __str__(self):
        leaves = [describe(leaf) if torch.is_tensor(leaf) else leaf for leaf in self.leaves]
        args, kwargs = pytree.tree_unflatten(leaves, self.structure)
        code = getattr(self.function, "__code__", None)
        name = f"{code.co_name} at line {code.co_firstlineno}" if code else self.function
        return f"{name}{args} {kwargs or ''}".replace("'", "")


def describe(tensor):
    strides = "" if tensor.is_contiguous() else f" by {list(tensor.stride())}"
    return f"{str(tensor.dtype).removeprefix('torch.')}{list(tensor.shape)}{strides}"


def floats(*sizes, dtype=torch.float32):
    """Normally distributed."""
    return torch.randn(sizes, dtype=torch.float64).to(dtype)


def positive(*sizes, dtype=torch.float32):
    return (torch.rand(sizes, dtype=torch.float64) + 0.5).to(dtype)


def integers(*sizes, low=0, high=10, dtype=torch.int64):
    """From `low` up to, but without, `high`."""
    return torch.randint(low, high, sizes, dtype=dtype)


def bools(*sizes):
    return torch.rand(sizes) < 0.5


def strided(tensor):
    """The same values with an offset, gaps between them, and the order of the strides reversed."""
    reverse = list(reversed(range(tensor.dim())))
    storage = tensor.new_zeros(*reversed(tensor.shape), 2)
    return storage[..., 1].permute(reverse).copy_(tensor)


def channels_last(tensor):
    return tensor.contiguous(memory_format=torch.channels_last)
