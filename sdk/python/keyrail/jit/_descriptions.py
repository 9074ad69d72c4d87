"""What the compiler is told. sdk/model/src/script/host.hpp explains each kind and field."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

# HostKind.
OPAQUE, CONSTANT, TUPLE, BUILTIN, NAME_SPACE, GENERIC, FUNCTION = range(7)
BOOLEAN_DISPATCH, PROPERTY, TYPE, EXCEPTION, ENUM_MEMBER = range(7, 12)

# HostTypeKind.
PLAIN, MODULE, MODULE_LIST, MODULE_DICT, PARAMETER_LIST, PARAMETER_DICT = range(6)
NAMED_TUPLE, ENUMERATION, INTERFACE, MODULE_INTERFACE = range(6, 10)

# FunctionMark.
MARKS = {"ignore": 1, "unused": 2}


class Description(NamedTuple):
    kind: int
    name: str = ""
    handle: int = 0
    value: Any = None
    items: tuple[Description, ...] = ()
    key: str = ""

    def named(self, key: str) -> Description:
        return self._replace(key=key)


class FunctionDescription(NamedTuple):
    file: str
    text: str
    first_line: int
    scope: int
    is_static: bool
    is_class_method: bool
    mark: int
    defaults: Sequence[Description]
    annotations: Sequence[Description]
    overloads: Sequence[Description]


class TypeDescription(NamedTuple):
    kind: int
    name: str
    scope: int
    attributes: Sequence[Description] = ()
    parameters: Sequence[str] = ()
    buffers: Sequence[str] = ()
    constants: Sequence[Description] = ()
    methods: Sequence[Description] = ()
    pre_hooks: Sequence[Description] = ()
    hooks: Sequence[Description] = ()
    bases: Sequence[str] = ()


def opaque(what: str) -> Description:
    return Description(OPAQUE, what)


def builtin(name: str) -> Description:
    return Description(BUILTIN, name)


def generic(name: str, *arguments: Description) -> Description:
    return Description(GENERIC, items=(builtin(f"typing.{name}"), *arguments))


def qualified_name(definition: Any) -> str:
    return f"{definition.__module__}.{definition.__qualname__}"


NONE = Description(CONSTANT)
TENSOR = builtin("torch.Tensor")
