"""Functions: their source, their signatures and the names that they can see."""

from __future__ import annotations

import builtins
import contextlib
import inspect
import math
import sys
import typing
import warnings
from collections.abc import Iterator, Mapping
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _annotations, _pytorch
from ._descriptions import (
    CONSTANT,
    FUNCTION,
    MARKS,
    TUPLE,
    Description,
    FunctionDescription,
    opaque,
    qualified_name,
)
from ._overloads import overloads_of

if TYPE_CHECKING:
    from ._host import Host

# The packages whose decorators change no result.
_HARMLESS_DECORATORS = ("torch", "torchvision", "keyrail", "typing_extensions", "warnings")


def is_final(annotation: object) -> bool:
    if isinstance(annotation, str):
        return annotation.partition("[")[0].rpartition(".")[2] == "Final"
    return typing.Final in (annotation, typing.get_origin(annotation))


def own_annotations(definition: Any) -> Mapping[str, Any]:
    """Of a function, a class or a Python module, without those that a class inherits."""
    if sys.version_info >= (3, 14):
        import annotationlib

        return annotationlib.get_annotations(definition, format=annotationlib.Format.FORWARDREF)
    return inspect.get_annotations(definition)


class Scope:
    """Where free names are found: `local`, `module`, the types that `script` saw, the built-ins."""

    def __init__(self, host: Host, module: Mapping[str, Any], local: Mapping[str, Any]) -> None:
        self._host = host
        self._module = module
        self._local = local

    def find(self, name: str) -> Description | None:
        if name.startswith("Tensor."):
            return opaque("a method of PyTorch's") if callable(_pytorch.find(name)) else None
        for names in (self._local, self._module, self._host.callers_types):
            if name in names:
                return self._variable(name, names[name], is_global=names is self._module)
        builtin = vars(builtins).get(name)
        return self._host.describe(builtin) if callable(builtin) else None

    def _variable(self, name: str, value: Any, is_global: bool) -> Description:
        """A number could be assigned to later, which compiled code would silently not see."""
        described = self._host.describe(value)
        is_data = described.kind in (CONSTANT, TUPLE) and isinstance(
            value, int | float | str | tuple | list
        )
        if not is_data or value is getattr(math, name, None):
            return described
        if is_global and is_final(self._declarations().get(name)):
            return described
        return opaque(f"a Python {type(value).__name__} that is not a global marked Final")

    def _declarations(self) -> Mapping[str, Any]:
        module = sys.modules.get(self._module.get("__name__", ""))
        if module is not None and vars(module) is self._module:
            return own_annotations(module)
        return typing.cast(Mapping[str, Any], self._module.get("__annotations__", {}))


def _closure(function: FunctionType) -> Iterator[tuple[str, Any]]:
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        # A decorator runs before its own function's name is bound.
        with contextlib.suppress(ValueError):
            yield name, cell.cell_contents


def mark_of(function: Any) -> str | None:
    """Its own, or that of a function which it wraps."""
    return _pytorch.mark_of(inspect.unwrap(function, stop=_pytorch.mark_of))


def _warn_of_wrappers(function: Any) -> None:
    """Only the innermost function is compiled, so its results may differ from Python's."""
    while hasattr(function, "__wrapped__"):
        author = getattr(function, "__globals__", {}).get("__name__", "")
        if author.partition(".")[0] not in _HARMLESS_DECORATORS:
            name = qualified_name(function)
            warnings.warn(f"{name} is compiled without what its decorator adds", stacklevel=1)
        function = function.__wrapped__


class _Overload(NamedTuple):
    described: FunctionDescription

    def source(self) -> FunctionDescription:
        return self.described


class Function:
    def __init__(
        self, host: Host, function: FunctionType, binding: type | None, text: str | None
    ) -> None:
        self.function = function
        self.binding = binding
        self._host = host
        self._text = text

    def source(self) -> FunctionDescription:
        host, function = self._host, inspect.unwrap(self.function)
        if mark_of(self.function) not in MARKS:
            _warn_of_wrappers(self.function)
        local = dict(_closure(function))
        if function.__name__ not in function.__globals__:
            local.setdefault(function.__name__, self.function)
        annotations = [
            typed.named(name)
            for name, annotation in own_annotations(function).items()
            if (typed := _annotations.describe(host, annotation))
        ]
        defaults = [
            default.named(name)
            for name, parameter in inspect.signature(function).parameters.items()
            if parameter.default is not parameter.empty
            and (default := host.describe_default(parameter.default))
        ]
        described = FunctionDescription(
            *self._text_of(function),
            scope=host.add(Scope(host, function.__globals__, local)),
            is_static=self.binding is staticmethod,
            is_class_method=self.binding is classmethod,
            mark=MARKS.get(mark_of(self.function) or "", 0),
            defaults=defaults,
            annotations=annotations,
            overloads=[],
        )
        bare = described._replace(defaults=[], annotations=[])
        overloads = [
            Description(FUNCTION, handle=host.add(_Overload(bare._replace(**each._asdict()))))
            for each in overloads_of(function)
        ]
        return described._replace(overloads=overloads)

    def _text_of(self, function: FunctionType) -> tuple[str, str, int]:
        if self._text is not None:
            return f"<{function.__qualname__}>", self._text, 1
        try:
            lines, first = inspect.getsourcelines(function)
        except OSError:
            raise OSError(
                f"the source of {qualified_name(function)} cannot be found: define it in a file"
            ) from None
        return function.__code__.co_filename, "".join(lines), first


def describe_function(
    host: Host, function: FunctionType, binding: type | None = None, text: str | None = None
) -> Description:
    """`binding` is staticmethod or classmethod. `text` stands in for source that no file has."""
    inner = inspect.unwrap(function)
    if not isinstance(inner, FunctionType):
        return host.describe(inner)
    if inner.__code__.co_name == "<lambda>":
        return opaque("a lambda")
    if hasattr(function, "__script_unsupported"):
        return opaque("a function under the autocast decorator")
    handle = host.handle((id(function), binding), lambda: Function(host, function, binding, text))
    # One that a factory made, such as torch.nn.modules.utils._pair, is known by its new name.
    is_renamed = not function.__qualname__.endswith(function.__name__)
    name = f"{function.__module__}.{function.__name__}" if is_renamed else qualified_name(function)
    return Description(FUNCTION, name, handle)
