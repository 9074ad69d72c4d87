"""Plain classes, data classes, named tuples, enums and interfaces."""

from __future__ import annotations

import dataclasses
import enum
import inspect
import sys
from collections.abc import Iterable, Iterator
from functools import lru_cache
from types import FunctionType
from typing import TYPE_CHECKING, Any

from . import _annotations, _pytorch
from ._descriptions import (
    ENUMERATION,
    INTERFACE,
    MODULE_INTERFACE,
    NAMED_TUPLE,
    PLAIN,
    PROPERTY,
    TENSOR,
    Description,
    TypeDescription,
    opaque,
    qualified_name,
)
from ._functions import Scope, describe_function, mark_of, own_annotations

if TYPE_CHECKING:
    from ._host import Host


def is_interface(cls: type) -> bool:
    names = vars(cls)
    return names.get("_keyrail_mark") == "interface" or "__torch_script_interface__" in names


def module_names(cls: type) -> dict[str, Any]:
    """The globals of the file that defined it."""
    return getattr(sys.modules.get(cls.__module__), "__dict__", {})


def definer_of(cls: type, name: str) -> type | None:
    """The class or base whose body has it, other than `object`. "pkg.Base.name" looks past Base."""
    after, _, name = name.rpartition(".")
    bases = cls.__mro__[:-1]
    if after:
        names = [*map(qualified_name, bases)]
        if after not in names:
            raise TypeError(f"{cls.__name__} does not derive from {after}")
        bases = bases[names.index(after) + 1 :]
    return next((base for base in bases if name in vars(base)), None)


def describe_member(host: Host, cls: type, member: Any, name: str) -> Description:
    """Of what a class's body defined."""
    if isinstance(member, staticmethod | classmethod):
        if isinstance(member.__func__, FunctionType):
            return describe_function(host, member.__func__, type(member))
        return host.describe(member.__func__)
    if isinstance(member, FunctionType):
        return describe_function(host, member)
    if not isinstance(member, property):
        return host.describe(member)
    if name in getattr(cls, "__jit_unused_properties__", ()) or member.fget is None:
        return opaque("a property that is marked as unused")
    parts = (host.describe(part) for part in (member.fget, member.fset) if part)
    return Description(PROPERTY, name, items=tuple(parts))


def methods_of(cls: type) -> Iterator[tuple[str, FunctionType]]:
    """Those that take an instance, inherited ones too."""
    for name in dict.fromkeys(name for base in cls.__mro__[:-1] for name in vars(base)):
        member = inspect.getattr_static(cls, name)
        if isinstance(member, FunctionType):
            yield name, member


@lru_cache(maxsize=256)
def _exported(cls: type) -> list[str]:
    return [name for name, method in methods_of(cls) if mark_of(method) == "export"]


def entry_points(instance: Any, with_forward: bool = True) -> list[str]:
    """The methods that hosts can call."""
    forward = getattr(instance, "forward", None)
    is_there = callable(forward) and getattr(forward, "__name__", "") != "_forward_unimplemented"
    cls: type = type(instance)
    first = ["forward"] if with_forward and is_there and not mark_of(forward) else []
    return first + _exported(cls)


def _is_generated(function: FunctionType) -> bool:
    inner: FunctionType = inspect.unwrap(function)
    return inner.__code__.co_filename == "<string>"


class Class:
    def __init__(self, host: Host, cls: type) -> None:
        self.cls = cls
        self._host = host
        # The compiler's word on it, once it has been asked: its fields, or why it has no type.
        self.verdict: list[str] | str | None = None
        if not _pytorch.derives_from(cls, "nn.Module"):
            host.name_of(cls)

    def member(self, name: str) -> Description | None:
        definer, name = definer_of(self.cls, name), name.rpartition(".")[2]
        if definer is None or definer.__module__ in ("builtins", "enum", "typing"):
            return None
        member = vars(definer)[name]
        is_of_data_class = dataclasses.is_dataclass(definer) and isinstance(member, FunctionType)
        if is_of_data_class and _is_generated(member):
            text = _generated_source(self._host, definer, name)
            return describe_function(self._host, member, text=text) if text else None
        return describe_member(self._host, self.cls, member, name)

    def checked_methods(self) -> list[str]:
        """Those that `script` compiles when it is given the class itself."""
        if is_interface(self.cls) or issubclass(self.cls, tuple | enum.Enum):
            return []
        return [
            name
            for name, method in methods_of(self.cls)
            if mark_of(method) in (None, "export")
            and name not in ("__init__", "__repr__", "__str__")
            and method.__module__ != "dataclasses"
            and not _is_generated(method)
        ]

    def type(self) -> TypeDescription:
        host, cls = self._host, self.cls
        scope = host.add(Scope(host, module_names(cls), {cls.__name__: cls}))
        described = TypeDescription(PLAIN, host.name_of(cls), scope)
        is_module = _pytorch.derives_from(cls, "nn.Module")
        if is_interface(cls):
            methods = [
                describe_function(host, member).named(name)
                for name, member in vars(cls).items()
                if isinstance(member, FunctionType) and name != "__init__"
            ]
            kind = MODULE_INTERFACE if is_module else INTERFACE
            return described._replace(kind=kind, methods=methods)
        if is_module:
            raise TypeError(
                f"{qualified_name(cls)} is a module's class, which a script can neither construct "
                "nor use as a type: make the module in __init__, or declare an interface"
            )
        if issubclass(cls, enum.Enum):
            return described._replace(kind=ENUMERATION, constants=self._enum_members(cls))
        if issubclass(cls, tuple) and hasattr(cls, "_fields"):
            return self._named_tuple(cls, described)
        return described

    def _enum_members(self, cls: Any) -> list[Description]:
        kinds = {type(member.value) for member in cls}
        if len(kinds) != 1 or not kinds <= {int, float, str}:
            raise TypeError(f"the values of {cls.__name__} must be all ints, floats or strings")
        return [self._host.describe(member.value).named(member.name) for member in cls]

    def _named_tuple(self, cls: Any, described: TypeDescription) -> TypeDescription:
        declared = own_annotations(definer_of(cls, "_fields"))
        fields = []
        for name in cls._fields:
            field: Description | None = TENSOR
            if name in declared:
                field = _annotations.describe(self._host, declared[name])
            if field is None:
                raise TypeError(f"{cls.__name__}.{name} is a {declared[name]}, which is no type")
            fields.append(field.named(name))
        defaults = [
            (self._host.describe_default(value) or self._host.describe(value)).named(name)
            for name, value in cls._field_defaults.items()
        ]
        return described._replace(kind=NAMED_TUPLE, attributes=fields, constants=defaults)


def _spelled(host: Host, cls: type, parameters: Iterable[inspect.Parameter]) -> Iterator[str]:
    has_star = False
    for parameter in parameters:
        if parameter.kind is parameter.KEYWORD_ONLY and not has_star:
            has_star = True
            yield "*"
        if parameter.default is parameter.empty:
            yield parameter.name
        elif host.describe_default(parameter.default):
            yield f"{parameter.name}=..."
        else:
            raise TypeError(f"the default of {cls.__name__}.{parameter.name} is not a constant")


def _generated_source(host: Host, cls: Any, method: str) -> str | None:
    """For the methods that `dataclass` wrote. Types and defaults come from the real ones."""
    fields = dataclasses.fields(cls)
    if method == "__eq__":
        tests = [f"self.{field.name} == other.{field.name}" for field in fields if field.compare]
        head = f"def __eq__(self, other: {cls.__name__!r}) -> bool:"
        return f"{head}\n    return {' and '.join(tests) or True}\n"
    if method != "__init__":
        return None
    parameters = inspect.signature(cls.__init__).parameters
    if any(field.default_factory is not dataclasses.MISSING for field in fields):
        raise TypeError(f"{cls.__name__} has a default_factory, which scripts do not support")
    if {*[*parameters][1:]} != {field.name for field in fields}:
        raise TypeError(f"the __init__ of {cls.__name__} must take its fields, and nothing else")
    lines = [f"def __init__({', '.join(_spelled(host, cls, parameters.values()))}):", "    pass"]
    lines += [f"    self.{field.name} = {field.name}" for field in fields]
    lines += ["    self.__post_init__()"] * hasattr(cls, "__post_init__")
    return "\n".join([*lines, ""])
