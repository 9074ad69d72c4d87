"""Runs one of PyTorch's aten calls in Keyrail, on the same memory."""

import functools

import torch
from torch.utils.dlpack import to_dlpack

import keyrail
from opinfo.workers import note_progress


class Lacking(Exception):
    """Keyrail has no such operator, dtype or layout."""


def map_leaves(function, tree):
    if isinstance(tree, list | tuple):
        items = [map_leaves(function, item) for item in tree]
        return items if isinstance(tree, list) else tuple(items)
    if isinstance(tree, dict):
        return {key: map_leaves(function, item) for key, item in tree.items()}
    return function(tree)


def leaves(tree):
    found = []
    map_leaves(found.append, tree)
    return found


def tensors_in(tree):
    return [leaf for leaf in leaves(tree) if isinstance(leaf, torch.Tensor)]


def tensor_over(storage, like):
    """A tensor of `storage` with the dtype and geometry of `like`, which may be Keyrail's."""
    empty = torch.empty(0, dtype=namesake(torch, like.dtype))
    return empty.set_(storage, like.storage_offset(), tuple(like.shape), like.stride())


def copied(tree):
    """A copy in which tensors keep their strides and offsets, and what they share."""
    storages = {}

    def copy(leaf):
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if leaf.layout != torch.strided or not leaf.is_cpu or leaf.is_conj() or leaf.is_neg():
            return leaf.clone()
        storage = leaf.untyped_storage()
        if storage not in storages:
            storages[storage] = storage.clone()
        return tensor_over(storages[storage], leaf)

    return map_leaves(copy, tree)


@functools.cache
def namesake(package, constant):
    """The dtype, layout or memory format of the same name in `package`."""
    name = str(constant).rpartition(".")[2]
    if not hasattr(package, name):
        raise Lacking(name)
    return getattr(package, name)


@functools.cache
def keyrail_operator(operator):
    """Keyrail's operator of the same name and overload, or None."""
    if operator.namespace != "aten":
        return None
    overloads = getattr(keyrail.ops.aten, operator.overloadpacket.__name__, None)
    return getattr(overloads, operator._overloadname, None)


def geometry(tensor):
    return tuple(tensor.shape), tensor.stride(), tensor.data_ptr()


class Exchange:
    """The tensors of one call. Whole storages cross, since DLPack has no storage offset."""

    def __init__(self):
        self.storages = {}
        self.pairs = []

    def to_keyrail(self, leaf):
        if isinstance(leaf, torch.dtype | torch.layout | torch.memory_format):
            return namesake(keyrail, leaf)
        if isinstance(leaf, torch.device):
            return str(leaf)
        if not isinstance(leaf, torch.Tensor):
            return leaf
        if leaf.layout != torch.strided:
            raise Lacking("sparse tensors")
        namesake(keyrail, leaf.dtype)
        for theirs, ours, _ in self.pairs:
            if theirs is leaf:
                return ours

        resolved = leaf.resolve_conj().resolve_neg()
        key = resolved.untyped_storage(), leaf.dtype
        if key not in self.storages:
            whole = torch.empty(0, dtype=leaf.dtype).set_(key[0])
            self.storages[key] = keyrail.from_dlpack(to_dlpack(whole))
        ours = keyrail.ops.aten.as_strided.default(
            self.storages[key], tuple(leaf.shape), resolved.stride(), resolved.storage_offset()
        )
        self.pairs.append((leaf, ours, geometry(ours)))
        return ours

    def to_torch(self, leaf):
        if isinstance(leaf, keyrail.dtype):
            return namesake(torch, leaf)
        if not isinstance(leaf, keyrail.Tensor):
            return leaf
        for theirs, ours, _ in self.pairs:
            if ours is leaf:
                return theirs
        return self.imported(leaf)

    def imported(self, ours):
        dtype = namesake(torch, ours.dtype)
        if ours.numel() == 0:
            return torch.empty_strided(tuple(ours.shape), ours.stride(), dtype=dtype)
        start = ours.data_ptr() - ours.storage_offset() * dtype.itemsize
        for storage, _ in self.storages:
            if storage.data_ptr() == start:
                return tensor_over(storage, ours)
        return torch.from_dlpack(ours)

    def follow_changes(self):
        """Passes on the new sizes or storage that a call gave to its arguments."""
        for theirs, ours, before in self.pairs:
            if geometry(ours) != before:
                theirs.set_(self.imported(ours))


def call_in_keyrail(operator, args, kwargs):
    function = keyrail_operator(operator)
    if function is None:
        raise Lacking(operator.name())
    exchange = Exchange()
    args, kwargs = map_leaves(exchange.to_keyrail, (args, kwargs))
    note_progress(operator.name())
    result = function(*args, **kwargs)
    exchange.follow_changes()
    return map_leaves(exchange.to_torch, result)


def described(tree):
    """Arguments in one line: tensors by dtype, sizes and unusual strides."""
    if isinstance(tree, list | tuple):
        return f"[{', '.join(map(described, tree))}]"
    if not isinstance(tree, torch.Tensor):
        return repr(tree)
    text = f"{str(tree.dtype).removeprefix('torch.')}{list(tree.shape)}"
    if tree.layout != torch.strided:
        return f"sparse {text}"
    if tree.dim() == 0 and tree.is_cpu:
        return f"{text}={tree.item()}"
    return text if tree.is_contiguous() else f"{text}/{list(tree.stride())}"


def described_call(operator, args, kwargs):
    named = (f"{key}={described(value)}" for key, value in kwargs.items())
    return f"{operator.name()}({', '.join([*map(described, args), *named])})"
