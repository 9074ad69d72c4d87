"""Python's modes and those of plugins, on the runtime's stacks."""

from __future__ import annotations

import io
import os
import threading
from collections.abc import Callable, Iterable, Sequence
from contextlib import ContextDecorator
from typing import Any, ClassVar, Generic, TypeVar, overload
from weakref import WeakValueDictionary

from . import _C, _subclasses
from ._functions import choice
from ._plugin_types import PluginTensor
from ._registry import aten
from ._tensor import Tensor

FUNCTION, DISPATCH = 0, 1
_LEVELS = {"function": FUNCTION, "dispatch": DISPATCH}
_HANDLERS = {FUNCTION: "__keyrail_function__", DISPATCH: "__keyrail_dispatch__"}

_Mode = TypeVar("_Mode", bound="Mode")
_Value = TypeVar("_Value")

# The core holds a Python mode weakly, so whatever may use one later holds it here.
_by_address: WeakValueDictionary[int, Mode] = WeakValueDictionary()
_of_types: dict[type, Mode] = {}
_making = threading.RLock()
os.register_at_fork(
    before=_making.acquire, after_in_parent=_making.release, after_in_child=_making.release
)


class _Entered(threading.local):
    def __init__(self) -> None:
        self.held: list[object] = []

    def drop(self, left: object) -> None:
        del self.held[max(i for i, one in enumerate(self.held) if one is left)]


_entered = _Entered()


class Mode:
    """Entering one with `with` pushes it. While its handler runs, it is off the stack."""

    _level: ClassVar[int]
    _core: _C.Mode
    _held_ancestors: Sequence[Mode] = ()

    def _make(self) -> _C.Mode:
        if not callable(getattr(self, _HANDLERS[self._level], None)):
            raise TypeError(f"{type(self).__name__} does not define {_HANDLERS[self._level]}")
        thread_safe = bool(getattr(self, "thread_safe", False))
        return _C.Mode.of_object(type(self).__name__, self, self._level, thread_safe)

    def _handle(self) -> _C.Mode:
        # Made on first use, since a user's `__init__` need not call this class's.
        handle: _C.Mode | None = vars(self).get("_core")
        if handle is not None and _by_address.get(handle.address()) is self:
            return handle
        with _making:
            if vars(self).get("_core") is handle:
                made = self._make()
                _by_address[made.address()] = self
                self._core = made
        return self._core

    @property
    def ancestors(self) -> list[Mode]:
        """The modes that were active when it was pushed, last entered first."""
        return _modes_of(self._handle().ancestors())

    @property
    def inner(self) -> Mode | None:
        """The mode that was current when it was pushed."""
        return next(iter(self.ancestors), None)

    def __enter__(self: _Mode) -> _Mode:
        self._handle().push()
        _entered.held.append(self)
        self._held_ancestors = self.ancestors
        return self

    def __exit__(self, *exception: object) -> None:
        handle = self._handle()
        entries = handle.entries()
        try:
            handle.pop()
        finally:
            if handle.entries() < entries:
                _entered.drop(self)

    def decompose(
        self, func: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        """For a handler: runs what `func` is made of, with this mode active.

        Gives NotImplemented if it is made of nothing else.
        """
        parts = getattr(func, "_body", None) or getattr(func, "decompose", None)
        if parts is None:
            return NotImplemented
        with self:
            return parts(*args, **(kwargs or {}))


class FunctionMode(Mode):
    """Define `__keyrail_function__(self, func, types, args, kwargs)` to see calls as written."""

    _level = FUNCTION
    #: Unless this is set, threads that share the mode enter its handler one at a time.
    thread_safe = False


class DispatchMode(Mode):
    """Define `__keyrail_dispatch__(self, func, types, args, kwargs)` to see the kernels."""

    _level = DISPATCH
    thread_safe = False


class PluginMode(Mode, ContextDecorator):
    """What `keyrail.mode` gives."""

    def __init__(self, handle: _C.Mode) -> None:
        self._given = handle
        self._handle()

    def _make(self) -> _C.Mode:
        return self._given

    def __repr__(self) -> str:
        return f"<keyrail mode {self._given.name()}>"


def _word(option: str, value: object) -> str:
    if isinstance(value, bytes | os.PathLike):
        return os.fsdecode(value)
    if isinstance(value, list | tuple | set | dict | io.IOBase):
        raise TypeError(f"the option {option!r} takes text, a number or a path, not {value!r}")
    return str(value).lower() if isinstance(value, bool) else str(value)


@overload
def mode(name: str, /, **options: object) -> PluginMode: ...
@overload
def mode(input: Tensor, dim: int | str = -1, keepdim: bool = False, *, out: Any = None) -> Any: ...
def mode(*args: Any, **options: Any) -> Any:
    """A plugin's mode: `mode("logging", level="dispatch")`. None leaves an option out.

    Given a tensor, it is the operator of this name, as `torch.mode` is.
    """
    if not args or not isinstance(args[0], str):
        return aten.mode(*args, **options)
    if len(args) > 1:
        raise TypeError(f"the options of the mode {args[0]!r} are given by name, as key=value")
    words = {key: _word(key, value) for key, value in options.items() if value is not None}
    return PluginMode(_C.Mode.of_plugin(args[0], words))


def no_dispatch() -> PluginMode:
    """Turns off dispatch modes and wrapper subclasses."""
    return mode("no_dispatch")


def no_subclass() -> PluginMode:
    """Turns off function overrides."""
    return mode("no_subclass")


def no_function() -> PluginMode:
    """Turns off function overrides and function modes, also those that are entered later."""
    return mode("no_function")


def no_names() -> PluginMode:
    """Turns the names mode off: tensors report no names, and none are checked."""
    return mode("no_names")


def _mode_of_type(cls: type[Tensor]) -> Mode:
    """A wrapper serves as a dispatch mode, and any other subclass as a function mode."""
    if "_plugin_type" in vars(cls) and issubclass(cls, PluginTensor):
        level = DISPATCH if cls.__keyrail_function__ is None else FUNCTION
        return PluginMode(_C.Mode.of_type(_subclasses.number_of(cls), level))
    level = DISPATCH if _subclasses.is_wrapper(cls) else FUNCTION
    handler = getattr(cls, _HANDLERS[level])
    if handler is None or cls is Tensor:
        raise TypeError(f"{cls.__name__} has no handler, so it cannot be a mode")
    members = {_HANDLERS[level]: staticmethod(handler), "_level": level, "thread_safe": True}
    made: Mode = type(cls.__name__, (Mode,), members)()
    return made


def _as_mode(given: object) -> Mode:
    if isinstance(given, type) and issubclass(given, Tensor):
        return _of_types.get(given) or _of_types.setdefault(given, _mode_of_type(given))
    if not isinstance(given, Mode):
        raise TypeError(f"expected a mode, or a subclass of Tensor with a handler, got {given!r}")
    return given


def _handle_of(given: object) -> _C.Mode:
    return _C.Mode() if given is None else _as_mode(given)._handle()


def _modes_of(handles: Iterable[_C.Mode]) -> list[Mode]:
    found = ((handle, _by_address.get(handle.address())) for handle in handles)
    return [PluginMode(handle) if known is None else known for handle, known in found]


class Scope(Generic[_Value]):
    """A change to this thread's modes, for the length of a `with`."""

    def __init__(self, enter: Callable[[], int], value: _Value, *held: object) -> None:
        self._enter = enter
        self._value = value
        self._held = held
        self._open: list[int] = []

    def __enter__(self) -> _Value:
        self._open.append(self._enter())
        _entered.held.append(self)
        return self._value

    def __exit__(self, *exception: object) -> None:
        # Several threads may be inside one snapshot.
        own = [scope for scope in list(self._open) if _C.is_open_scope(scope)]
        try:
            _C.leave_scope(own[-1] if own else 0)
        finally:
            if own and not _C.is_open_scope(own[-1]):
                self._open.remove(own[-1])
                _entered.drop(self)


def push(mode: Mode | type[Tensor]) -> Mode:
    """`with push(mode):` enters it over the current one, as `with mode:` does."""
    return _as_mode(mode)


def enable(
    mode: Mode | type[Tensor] | None,
    *,
    replace: Mode | type[Tensor] | None = None,
    ignore_preexisting: bool = False,
) -> Scope[Mode | None]:
    """Makes a mode the only one of its level. None clears the level of `replace`."""
    chosen = None if mode is None else _as_mode(mode)
    handle, replaced = _handle_of(chosen), _handle_of(replace)
    return Scope(lambda: handle.enable(replaced, ignore_preexisting), chosen)


def restore(mode: Mode | type[Tensor]) -> Scope[Mode]:
    """Enters a mode again, over the ancestors that it had."""
    chosen = _as_mode(mode)
    return Scope(chosen._handle().restore, chosen)


def snapshot() -> Scope[None]:
    """This thread's modes and switches, for any number of workers to enter with `with`."""
    return Scope(_C.Snapshot().enter, None, mode_stack("function"), mode_stack("dispatch"))


def mode_stack(level: str) -> list[Mode]:
    """This thread's modes at the "function" or the "dispatch" level, last entered first."""
    return _modes_of(_C.mode_stack(choice("level", level, _LEVELS)))


def current_mode(level: str) -> Mode | None:
    return next(iter(mode_stack(level)), None)


def find_outermost_mode(modes: Iterable[Mode | None]) -> Mode | None:
    """The one that has all the others as ancestors."""
    handles = [_handle_of(one) for one in modes]
    found = _C.find_outermost_mode(handles)
    return _modes_of([found])[0] if found.address() else None


def all_same_mode(modes: Iterable[Mode | None]) -> bool:
    return _C.all_same_mode([_handle_of(one) for one in modes])


def all_same_mode_scope(modes: Iterable[Mode | None], current: Mode) -> bool:
    """Whether each is `current` or one of its ancestors."""
    return _C.all_same_mode_scope([_handle_of(one) for one in modes], _handle_of(current))
