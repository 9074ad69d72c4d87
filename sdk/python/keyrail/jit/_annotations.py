"""Script types, from annotations that Python has evaluated and from values."""

from __future__ import annotations

import collections.abc
import enum
import typing
from types import NoneType, UnionType
from typing import TYPE_CHECKING, Any

from .. import _registry, _types
from . import _pytorch
from ._descriptions import (
    BUILTIN,
    CONSTANT,
    GENERIC,
    NONE,
    TENSOR,
    TYPE,
    Description,
    builtin,
    generic,
)

if TYPE_CHECKING:
    from ._host import Host

MAX_NESTING = 50
_GENERICS: dict[Any, str] = {
    list: "List",
    collections.abc.Sequence: "List",
    dict: "Dict",
    collections.OrderedDict: "Dict",
    tuple: "Tuple",
    typing.Union: "Union",
    UnionType: "Union",
}
_INT = builtin("builtins.int")
_PLAIN: dict[type, Description] = {
    bool: builtin("builtins.bool"),
    int: _INT,
    float: builtin("builtins.float"),
    str: builtin("builtins.str"),
    _types.device: builtin("torch.device"),
}
_ANY = builtin("typing.Any")
_HOLD_INTS = ("builtins.float", "torch.dtype", "torch.layout", "torch.memory_format")


class UntypedError(Exception):
    """A value has no script type. The message completes "it is ..."."""


def is_annotation(value: object) -> bool:
    """Whether it is made with `typing`, `[]` or `|`."""
    return type(value).__module__ == "typing" or typing.get_origin(value) is not None


def describe(host: Host, annotation: Any) -> Description | None:
    """None for what is no type of the language."""
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    if annotation is None or annotation is NoneType:
        return NONE
    if annotation is typing.Any:
        return _ANY
    if annotation == _registry.Sizes:
        return Description(GENERIC, items=(builtin("torch._jit_internal.BroadcastingList1"), _INT))
    if isinstance(annotation, str | typing.ForwardRef):
        return Description(CONSTANT, value=getattr(annotation, "__forward_arg__", annotation))
    if origin in (typing.Final, typing.Annotated):
        return describe(host, arguments[0])
    if origin is None and isinstance(annotation, type):
        described = host.describe(annotation)
        return described if described.kind in (BUILTIN, TYPE) else None
    if origin is None or not hasattr(annotation, "__args__"):
        # `List` or `Optional` itself, which the source will subscript.
        name = getattr(annotation, "_name", None)
        return builtin(f"typing.{name}") if name else None
    if origin is tuple and arguments == ((),):
        arguments = ()
    parts = [part for argument in arguments if (part := describe(host, argument))]
    if len(parts) < len(arguments):
        return None
    if _pytorch.derives_from(origin, "_C.Future"):
        return Description(GENERIC, items=(builtin("torch.jit.Future"), *parts))
    return generic(_GENERICS[origin], *parts) if origin in _GENERICS else None


def infer(host: Host, value: Any, depth: int = 0) -> Description:
    """As in TorchScript, an empty list holds tensors, and an empty dict tensors by strings."""
    if depth > MAX_NESTING:
        raise UntypedError(f"nested more than {MAX_NESTING} deep")
    if value is None:
        return NONE
    if _pytorch.is_a(value, "Tensor") and (problem := _pytorch.problem_with(value)):
        raise UntypedError(problem)
    if _pytorch.is_tensor(value):
        return TENSOR
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        raise UntypedError("an int of more than 64 bits")
    if not isinstance(value, enum.Enum):
        for cls, described in _PLAIN.items():
            if isinstance(value, cls):
                return described
    if _pytorch.is_a(value, "device"):
        return _PLAIN[_types.device]
    if _pytorch.number_of(value) is not None:
        return _INT
    if isinstance(value, list | _types.Size) or _pytorch.is_a(value, "Size"):
        return generic("List", _common(host, value, TENSOR, depth))
    if isinstance(value, dict):
        key = _common(host, value.keys(), _PLAIN[str], depth)
        return generic("Dict", key, _common(host, value.values(), TENSOR, depth))
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return generic("Tuple", *(infer(host, item, depth + 1) for item in value))
    described = host.describe(type(value))
    is_record = isinstance(value, tuple) or hasattr(value, "__dict__")
    if described.kind != TYPE or not is_record or _pytorch.is_module(value):
        raise UntypedError(f"a Python {type(value).__name__}")
    if problem := host.problem_with(described, value):
        raise UntypedError(problem)
    return described


def _common(
    host: Host, items: collections.abc.Iterable[Any], default: Description, depth: int
) -> Description:
    found = dict.fromkeys(infer(host, item, depth + 1) for item in items)
    types = [each for each in found if each != NONE]
    if len(types) > 1:
        raise UntypedError("a container whose items differ in type")
    item = types[0] if types else default
    return generic("Union", item, NONE) if NONE in found else item


def fits(host: Host, value: Any, annotation: Description) -> bool:
    """Whether the value could be held under an annotation, which Python never checked."""
    if annotation.kind != GENERIC:
        try:
            actual = infer(host, value)
        except UntypedError:
            return False
        if annotation == _ANY:
            return actual.kind != TYPE
        return annotation == actual or (actual == _INT and annotation.name in _HOLD_INTS)
    name, parts = annotation.items[0].name, annotation.items[1:]
    if name == "typing.Union":
        return any(fits(host, value, part) for part in parts)
    if name == "typing.List" and isinstance(value, list | tuple):
        return all(fits(host, item, parts[0]) for item in value)
    if name == "typing.Tuple" and isinstance(value, list | tuple) and len(value) == len(parts):
        return all(fits(host, item, part) for item, part in zip(value, parts, strict=True))
    if name == "typing.Dict" and isinstance(value, dict) and len(parts) == 2:
        return all(fits(host, k, parts[0]) and fits(host, v, parts[1]) for k, v in value.items())
    return False


def is_usable(host: Host, annotation: Description) -> bool:
    """Whether the compiler has a type for each of its parts."""
    if annotation.kind == GENERIC:
        return all(is_usable(host, part) for part in annotation.items[1:])
    if annotation.kind == TYPE:
        return host.problem_with(annotation) is None
    return annotation in (NONE, TENSOR, _ANY, *_PLAIN.values()) or annotation.name in _HOLD_INTS
