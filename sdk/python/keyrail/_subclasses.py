"""Subclasses of Tensor as types of the runtime, and their default handler."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _C, _registry, _types

if TYPE_CHECKING:
    from ._tensor import Tensor

_Subclass = TypeVar("_Subclass", bound="Tensor")


def is_wrapper(cls: type) -> bool:
    return getattr(cls, "__keyrail_dispatch__", None) is not None


def _operators_taken_whole(cls: type) -> tuple[str, ...]:
    """Their names, as in "aten::add.Tensor"."""
    listed = getattr(cls, "__keyrail_operators__", ())
    where = f"{cls.__name__}.__keyrail_operators__"
    if isinstance(listed, str):
        raise TypeError(f"{where} must be a list, such as [{listed!r}]")
    names = []
    for item in listed:
        if not isinstance(item, str | _C.Function):
            raise TypeError(f"{where} must hold overloads or their names, not {item!r}")
        name = item if isinstance(item, str) else str(item).replace(".", "::", 1)
        name = name.removesuffix(".default")
        namespace, _, rest = name.partition("::")
        if not rest or name not in _registry.operators_in(namespace).get(rest.split(".")[0], ()):
            raise ValueError(
                f'{where} lists {item!r}, which is no operator. Write "aten::add.Tensor" or '
                "keyrail.ops.aten.add.Tensor."
            )
        names.append(name)
    return tuple(names)


def number_of(cls: type[Tensor]) -> int:
    """A class becomes a type when its first tensor is made."""
    number: int | None = vars(cls).get("_type_number")
    if number is None:
        if not (isinstance(cls, type) and issubclass(cls, _C.TensorBase)):
            raise TypeError(f"expected a subclass of Tensor, got {cls!r}")
        overrides = cls.__keyrail_function__ is not None
        parent: Any = next(base for base in cls.__bases__ if issubclass(base, _C.TensorBase))
        # A type inherits its base's handler, so one that opts out has no base.
        opts_out = not overrides and parent.__keyrail_function__ is not None
        base = 0 if opts_out else number_of(parent)
        whole = _operators_taken_whole(cls)
        number = cls._type_number = _C.define_type(cls, base, overrides, is_wrapper(cls), whole)
    return number


def as_subclass(self: Tensor, cls: type[_Subclass]) -> _Subclass:
    """The same elements, as an instance of `cls`."""
    return cast(_Subclass, _C.as_subclass(self, number_of(cls), {}))


def make_wrapper(
    cls: type[_Subclass],
    size: Sequence[int],
    strides: Sequence[int] | None = None,
    *,
    dtype: _types.dtype | None = None,
    device: _types.device | str | None = None,
) -> _Subclass:
    """A tensor with no storage, whose calls go to `cls.__keyrail_dispatch__`."""
    if not is_wrapper(cls):
        raise TypeError(f"{cls.__name__} must define __keyrail_dispatch__ to be a wrapper")
    geometry = tuple(size), tuple(strides or ())
    made = _C.make_wrapper(number_of(cls), *geometry, dtype or _types.float32, device or "cpu", {})
    return cast(_Subclass, made)


def map_tensors(change: Callable[[Any], Any], value: Any) -> Any:
    """Looks into tuples and lists."""
    if isinstance(value, _C.TensorBase):
        return change(value)
    if type(value) in (tuple, list):
        return type(value)(map_tensors(change, item) for item in value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map_tensors(change, item) for item in value)
    return value


def _leaves(values: Sequence[Any]) -> Iterator[Any]:
    for value in values:
        yield from value if isinstance(value, tuple | list) else (value,)


def converter(cls: type[Tensor], arguments: Sequence[Any]) -> Callable[[Any], Any]:
    """Makes a result a `cls`, with the attributes of the first argument that is one."""
    like = next((leaf for leaf in _leaves(arguments) if isinstance(leaf, cls)), None)

    def convert(result: Tensor) -> Tensor:
        if isinstance(result, cls) or result._is_wrapper or is_wrapper(cls):
            return result
        made = as_subclass(result, cls)
        if like is not None:
            vars(made).update(vars(like))
        return made

    return convert


def default_handler(
    cls: type[Tensor],
    func: Callable[..., Any],
    types: Sequence[type],
    args: Sequence[Any] = (),
    kwargs: dict[str, Any] | None = None,
) -> Any:
    """Declines unless `cls` derives from all the types. Otherwise calls, and wraps the results."""
    if not all(issubclass(cls, present) for present in types):
        return NotImplemented
    kwargs = kwargs or {}
    result = _C.call_without_overrides(func, tuple(args), kwargs)
    return map_tensors(converter(cls, (*args, *kwargs.values())), result)
