"""What is known of PyTorch's objects. It is never imported: whoever has such objects did that."""

from __future__ import annotations

import sys
from typing import Any

from .. import _C, _exchange, _types
from .._registry import aten

# By the first word of the text with which torch.jit marks a function.
_MARKS = {"export": "export", "ignore": "ignore", "unused": "unused", "_drop": "unused"}
_LAYOUTS = ("strided", "sparse_coo", "sparse_csr", "_mkldnn", "sparse_csc", "sparse_bsr")
# In the order of PyTorch's numbers, which scripts see. Keyrail has tensors of only some.
_DTYPES = (
    *("uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64"),
    *("complex32", "complex64", "complex128", "bool", "qint8", "quint8", "qint32", "bfloat16"),
    *("quint4x2", "quint2x4", "bits1x8", "bits2x4", "bits4x2", "bits8", "bits16", "float8_e5m2"),
    *("float8_e4m3fn", "float8_e5m2fnuz", "float8_e4m3fnuz", "uint16", "uint32", "uint64"),
)


def find(path: str) -> Any:
    """`torch.PATH`, or None."""
    found = sys.modules.get("torch")
    for name in path.split("."):
        found = getattr(found, name, None)
    return found


def is_a(value: object, path: str) -> bool:
    return isinstance(value, find(path) or ())


def derives_from(cls: object, path: str) -> bool:
    return isinstance(cls, type) and issubclass(cls, find(path) or ())


def is_module(value: object) -> bool:
    return is_a(value, "nn.Module")


def is_tensor(value: object) -> bool:
    """Keyrail's or PyTorch's."""
    return isinstance(value, _C.TensorBase) or is_a(value, "Tensor")


def mark_of(function: object) -> str | None:
    """ "export", "ignore" or "unused", whichever library's decorator said so."""
    theirs = getattr(function, "_torchscript_modifier", "")
    return getattr(function, "_keyrail_mark", None) or _MARKS.get(theirs.partition(" ")[0])


def number_of(value: object) -> int | None:
    """Of a dtype, a layout or a memory format, of either library."""
    if isinstance(value, _types.dtype | _types.layout | _types.memory_format):
        return value._number
    formats = tuple(each._name for each in _types.MEMORY_FORMATS)
    for kind, names in (("dtype", _DTYPES), ("layout", _LAYOUTS), ("memory_format", formats)):
        if is_a(value, kind) and (name := str(value).removeprefix("torch.")) in names:
            return names.index(name)
    return None


def copy_of(tensor: Any) -> Any:
    """A Keyrail tensor on the host. Sharing would let writes past the caches of packed weights."""
    return aten.clone(_exchange.from_dlpack(tensor.detach().cpu().resolve_conj().resolve_neg()))


def problem_with(tensor: Any) -> str | None:
    """Why it cannot be copied. It completes "it is ..."."""
    if tensor.is_quantized:
        return "a quantised tensor"
    if tensor.is_nested or tensor.layout is not find("strided"):
        return "a sparse or nested tensor"
    if tensor.is_meta:
        return "a tensor on the meta device, with no data"
    is_known = any(number_of(tensor.dtype) == each._number for each in _types.DTYPES)
    return None if is_known else f"a tensor of {tensor.dtype}, which Keyrail lacks"


class Copies:
    """Tensors that are one, or that share their elements, give copies that do too."""

    def __init__(self) -> None:
        # Each original is kept, so that its `id` and its address stay its own.
        self._tensors: dict[int, tuple[Any, Any]] = {}
        self._storages: dict[tuple[Any, ...], Any] = {}

    def of(self, tensor: Any) -> Any:
        if id(tensor) not in self._tensors:
            copy = self._view(tensor.detach()) if is_a(tensor, "Tensor") else self._own(tensor)
            self._tensors[id(tensor)] = tensor, copy
        return self._tensors[id(tensor)][1]

    def _own(self, tensor: Any) -> Any:
        found = _C.whole_storage(tensor)
        if found is None:
            return tensor
        key = (found[0], tensor.dtype)
        if key not in self._storages:
            self._storages[key] = aten.clone(found[1])
        layout = (list(tensor.shape), list(tensor.stride()), tensor.storage_offset())
        return aten.as_strided(self._storages[key], *layout)

    def _view(self, tensor: Any) -> Any:
        if tensor.is_conj() or tensor.is_neg() or tensor.numel() == 0:
            return copy_of(tensor)
        storage = tensor.untyped_storage()
        key = (storage.data_ptr(), tensor.device, tensor.dtype)
        if key not in self._storages:
            length = storage.nbytes() // tensor.element_size()
            self._storages[key] = copy_of(tensor.as_strided([length], [1], 0))
        layout = (list(tensor.shape), list(tensor.stride()), tensor.storage_offset())
        return aten.as_strided(self._storages[key], *layout)


def as_theirs(tensor: Any) -> Any:
    """It shares the elements of a tensor on the host."""
    return find("from_dlpack")(tensor.cpu())
