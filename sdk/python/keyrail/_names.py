"""Named dimensions: PyTorch's spellings of the operators in the namespace `names`."""

from __future__ import annotations

from collections.abc import Sequence
from types import EllipsisType
from typing import TYPE_CHECKING, Any

from . import ops
from ._overrides import overridable
from ._registry import aten
from .errors import InvalidTypeError, InvalidValueError, NotFoundError, OutOfRangeError

if TYPE_CHECKING:
    from ._tensor import Tensor

Name = str | EllipsisType | None
Dim = int | str


def _call(operator: str, *args: Any) -> Tensor:
    name, _, overload = operator.partition(".")
    result: Tensor = getattr(getattr(ops.names, name), overload or "default")(*args)
    return result


def _relabelled(operator: str, tensor: Tensor, *args: Any) -> Tensor:
    result = _call(operator, tensor, *args)
    # A wrapper's handler does not see this handle made, and so gives it no attributes.
    if tensor._is_wrapper and type(result) is type(tensor):
        vars(result).update(vars(tensor))
    return result


def _spelled(names: Sequence[Name]) -> list[str | None]:
    return ["..." if isinstance(name, EllipsisType) else name for name in names]


def name_new_tensor(tensor: Tensor, names: Sequence[str | None]) -> None:
    """What `names=` does in a factory."""
    if not isinstance(names, tuple | list):
        raise TypeError(f"names must be a tuple or a list, got a {type(names).__name__}")
    _call("rename_", tensor, names)


def position_of(tensor: Tensor, dim: Dim) -> int:
    if isinstance(dim, str):
        if dim not in tensor.names:
            raise NotFoundError(f"the name {dim!r} is not found in {tensor.names}")
        return tensor.names.index(dim)
    if not -tensor.ndim <= dim < tensor.ndim:
        raise OutOfRangeError(f"dimension {dim} is out of range for sizes {list(tensor.shape)}")
    return dim


@overridable
def has_names(self: Tensor) -> bool:
    return any(self.names)


def _renamed(operator: str, tensor: Tensor, names: Sequence[Name], pairs: dict[str, Any]) -> Tensor:
    if names and pairs:
        raise InvalidValueError(f"{operator} takes names in order or by keyword, not both")
    if pairs:
        return _relabelled(f"{operator}.pairs", tensor, list(pairs), list(pairs.values()))
    drops_all = not names or tuple(names) == (None,)
    return _relabelled(operator, tensor, None if drops_all else _spelled(names))


@overridable
def rename(self: Tensor, /, *names: Name, **pairs: str | None) -> Tensor:
    """`rename("N", "C")`, `rename(C="K")`, or `rename(None)` to drop the names."""
    return _renamed("rename", self, names, pairs)


@overridable
def rename_(self: Tensor, /, *names: Name, **pairs: str | None) -> Tensor:
    return _renamed("rename_", self, names, pairs)


@overridable
def refine_names(self: Tensor, *names: Name) -> Tensor:
    """Names the wildcards. The other names must stay as they are."""
    return _relabelled("refine_names", self, _spelled(names))


@overridable
def align_to(self: Tensor, *names: Name) -> Tensor:
    """Permutes into this order. A new name gets a dimension of size 1."""
    return _call("align_to", self, _spelled(names))


@overridable
def align_as(self: Tensor, other: Tensor) -> Tensor:
    return _call("align_as", self, other)


@overridable
def flatten(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`flatten(start_dim=0, end_dim=-1)`, with an `out_dim` to name it, or `(dims, out_dim)`."""
    if "dims" in kwargs or (args and isinstance(args[0], tuple | list)):
        by_names: Tensor = ops.names.flatten.default(input, *args, **kwargs)
        return by_names
    if "out_dim" in kwargs or len(args) == 3:
        by_range: Tensor = ops.names.flatten.range(input, *args, **kwargs)
        return by_range
    return aten.flatten(input, *args, **kwargs)


@overridable
def unflatten(input: Tensor, dim: Dim, sizes: Any) -> Tensor:
    """`sizes` are numbers, or pairs of a name and a number."""
    items = list(sizes.items() if isinstance(sizes, dict) else sizes)
    if items and isinstance(items[0], tuple | list):
        names, lengths = zip(*items, strict=True)
        return _call("unflatten", input, position_of(input, dim), lengths, names)
    if any(input.names):
        raise InvalidTypeError(
            f"unflatten of a tensor with the names {input.names} needs pairs of a name and a size"
        )
    return aten.unflatten(input, dim, items)


@overridable
def diagonal(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """`diagonal(offset=0, dim1=0, dim2=1)`. With `outdim`, the diagonal gets that name."""
    operator = ops.names.diagonal.default if "outdim" in kwargs else aten.diagonal
    result: Tensor = operator(input, *args, **kwargs)
    return result
