"""Pickles and copies, which keep a tensor's class, attributes, metadata and names."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from . import _C, _names, _subclasses
from ._registry import aten

if TYPE_CHECKING:
    from ._tensor import Tensor


def _assembled(source: Any, like: tuple[Any, ...], cls: Any, fields: dict[str, Any]) -> Tensor:
    """`source` is a plain tensor, or None for a wrapper."""
    number = _C.find_type(cls) if isinstance(cls, str) else _subclasses.number_of(cls)
    sizes, strides, dtype, device, names = like
    if source is None:
        made = _C.make_wrapper(number, sizes, strides, dtype, device, fields)
    else:
        made = _C.as_subclass(source, number, fields)
    if any(names):
        _C.call_without_overrides(_names.name_new_tensor, (made, names), {})
    return made


def _outline(tensor: Tensor) -> tuple[Any, ...]:
    return tuple(tensor.shape), tensor._strides, tensor.dtype, tensor.device, tensor.names


def _rebuild(elements: bytes | None, like: tuple[Any, ...], cls: Any, fields: Any) -> Tensor:
    """Pickles name this function."""
    sizes, _, dtype, device, _ = like
    source = None
    if device.type == "meta" and elements is not None:
        source = aten.empty(sizes, dtype=dtype, device=device)
    elif elements is not None:
        source = _C.from_bytes(elements, dtype, sizes).to(device)
    return _assembled(source, like, cls, fields)


def reduce(self: Tensor) -> tuple[Any, ...]:
    elements = None if self._is_wrapper else b"" if self.is_meta else _C.to_bytes(self)
    # A plugin's class may be in no module.
    cls = vars(type(self)).get("_plugin_type", type(self))
    return _rebuild, (elements, _outline(self), cls, _C.metadata(self)), vars(self) or None


def shallow_copy(self: Tensor) -> Any:
    made = self.as_subclass(type(self))
    vars(made).update(vars(self))
    return made


def deep_copy(self: Tensor, memo: dict[int, Any]) -> Any:
    source = None if self._is_wrapper else aten.clone(_C.as_subclass(self, 0, {}))
    fields = copy.deepcopy(_C.metadata(self), memo)
    made = memo[id(self)] = _assembled(source, _outline(self), type(self), fields)
    vars(made).update(copy.deepcopy(vars(self), memo))
    return made
