"""Calls an ignored function, with stand-ins for the modules that the script holds."""

from __future__ import annotations

import enum
import inspect
from collections.abc import Callable
from types import FunctionType, MethodType, SimpleNamespace
from typing import TYPE_CHECKING, Any

from .. import _C
from . import _pytorch

if TYPE_CHECKING:
    from ._functions import Function
    from ._host import Host

_Convert = Callable[[Any], Any]


class _StandIn:
    """A module as the script has it now. What the script does not hold is the original's."""

    def __init__(self, original: Any, state: Any, host: Host, convert: _Convert) -> None:
        own = {"original": original, "state": vars(state), "seen": {}, "written": set()}
        context = SimpleNamespace(host=host, convert=convert, **own)
        object.__setattr__(self, "_context", context)

    def __getattribute__(self, name: str) -> Any:
        context = _context_of(self)
        if name in context.state:
            return _attribute(context, name)
        if name in ("_parameters", "_buffers", "_modules"):
            held = getattr(context.original, name)
            return {key: getattr(self, key) for key in held}
        member = inspect.getattr_static(context.original, name, None)
        if isinstance(member, property) and member.fget:
            return member.fget(self)
        value = getattr(context.original, name)
        is_method = isinstance(value, MethodType) and value.__self__ is context.original
        return MethodType(value.__func__, self) if is_method else value

    def __setattr__(self, name: str, value: Any) -> None:
        context = _context_of(self)
        if name in context.state:
            context.seen[name] = value
            context.written.add(name)
        else:
            setattr(context.original, name, value)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._call_impl(*args, **kwargs)

    def __len__(self) -> Any:
        return self.__len__()

    def __bool__(self) -> bool:
        return bool(_context_of(self).original)

    def __iter__(self) -> Any:
        return self.__iter__()

    def __getitem__(self, key: Any) -> Any:
        return self.__getitem__(key)

    def __contains__(self, key: Any) -> Any:
        return self.__contains__(key)


def _context_of(stand_in: _StandIn) -> Any:
    return object.__getattribute__(stand_in, "_context")


def _attribute(context: Any, name: str) -> Any:
    if name not in context.seen:
        value = context.state[name]
        if isinstance(value, SimpleNamespace):
            original = context.host.prepared(context.original._modules[name])
            context.seen[name] = _StandIn(original, value, context.host, context.convert)
        else:
            context.seen[name] = _with_tensors(value, context.convert)
    return context.seen[name]


def _with_tensors(value: Any, convert: _Convert) -> Any:
    """The containers and objects were made for this call, so they may be changed."""
    if isinstance(value, _C.TensorBase):
        return convert(value)
    if isinstance(value, tuple | list):
        items = [_with_tensors(item, convert) for item in value]
        return getattr(value, "_make", type(value))(items)
    if isinstance(value, dict):
        return {key: _with_tensors(item, convert) for key, item in value.items()}
    if _is_object(value):
        vars(value).update(_with_tensors(vars(value), convert))
    return value


def _is_object(value: object) -> bool:
    return hasattr(value, "__dict__") and not isinstance(value, enum.Enum | tuple | _C.TensorBase)


def _changes(argument: Any) -> dict[str, Any] | None:
    """By name, the attributes that may have changed. A submodule's are a dict in turn."""
    if type(argument) is not _StandIn:
        is_object = _is_object(argument) and not _pytorch.is_tensor(argument)
        return dict(vars(argument)) if is_object else None
    context = _context_of(argument)
    changes = {}
    for name, value in context.seen.items():
        if isinstance(context.state[name], SimpleNamespace):
            if name in context.written:
                raise TypeError(f"an ignored method cannot replace the submodule {name}")
            changes[name] = _changes(value)
        elif name in context.written or isinstance(value, list | dict):
            changes[name] = value
    return changes


def _is_written_for_pytorch(function: FunctionType) -> bool:
    return not hasattr(inspect.unwrap(function, stop=_pytorch.mark_of), "_keyrail_mark")


def call(host: Host, callee: Function, values: list[Any], paths: list[str | None]) -> Any:
    """Gives the result, and the changes to each argument. A module comes with its path."""
    function = callee.function
    if any(path is not None and path not in host.modules for path in paths):
        raise TypeError(f"{function.__name__} cannot be given this module: make it a method")
    convert = _pytorch.as_theirs if _is_written_for_pytorch(function) else lambda tensor: tensor
    arguments = [
        _with_tensors(value, convert)
        if path is None
        else _StandIn(host.modules[path], value, host, convert)
        for value, path in zip(values, paths, strict=True)
    ]
    parameters = [*inspect.signature(function).parameters.values()]
    keywords = [each.name for each in parameters if each.kind is each.KEYWORD_ONLY]
    split = len(arguments) - len(keywords)
    result = function(*arguments[:split], **dict(zip(keywords, arguments[split:], strict=True)))
    return result, [_changes(argument) for argument in arguments]
