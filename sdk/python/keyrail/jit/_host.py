"""Answers the compiler's questions. sdk/model/src/script/live/bridge.h lists them."""

from __future__ import annotations

import enum
import sys
from collections.abc import Callable, Hashable
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .. import _types
from .._model import LEAF, OBJECT, _Codec
from . import _annotations, _callbacks, _objects, _pytorch
from ._classes import Class, entry_points, is_interface, methods_of
from ._descriptions import CONSTANT, FUNCTION, TYPE, Description, qualified_name
from ._functions import Function, mark_of
from ._modules import ModuleReader

# What `script` was given.
A_FUNCTION, A_CLASS, AN_OBJECT, A_MODULE = range(4)


class _ValueCodec(_Codec):
    """For attributes, and for what ignored functions give."""

    def __init__(self, host: Host) -> None:
        super().__init__(host.classes)
        self._host = host
        # Only while the subject is read.
        self.copies: _pytorch.Copies | None = _pytorch.Copies()

    def take_apart(self, value: Any) -> tuple[int, Any, str | None]:
        if self.copies and _pytorch.is_tensor(value):
            return LEAF, self.copies.of(value), None
        if _pytorch.is_tensor(value):
            return LEAF, _pytorch.copy_of(value) if _pytorch.is_a(value, "Tensor") else value, None
        number = _pytorch.number_of(value)
        if number is not None and not isinstance(value, _types.dtype):
            return LEAF, number, None
        if _pytorch.is_a(value, "device"):
            # An object's devices become the one that it is compiled for, and need not exist here.
            return LEAF, _types.device(str(value) if self.copies is None else "cpu"), None
        kind, content, name = super().take_apart(value)
        if kind == OBJECT and name and not isinstance(value, enum.Enum):
            fields = self._host.entity(self._host.describe(type(value))).verdict
            if isinstance(fields, list):
                content = {field: content[field] for field in fields}
        return kind, content, name


class Host:
    """Keeps what it has described, for callbacks and for submodules' methods."""

    def __init__(self, source: Any) -> None:
        self.classes: dict[str, type] = {}
        # By their paths, for ignored methods.
        self.modules: dict[str, Any] = {}
        self.codec = _ValueCodec(self)
        self.callers_types = _callers_types()
        self._entities: list[Any] = [None]
        self._handles: dict[Hashable, int] = {}
        self._prepared: dict[int, tuple[Any, Any]] = {}
        self._untried: dict[Description, None] = {}
        if isinstance(source, MethodType):
            raise TypeError("a method cannot be compiled alone: script its object")
        self.subject = self.prepared(source) if _pytorch.is_module(source) else source

    def add(self, entity: object) -> int:
        self._entities.append(entity)
        return len(self._entities) - 1

    def handle(self, key: Hashable, make: Callable[[], object]) -> int:
        """The entity must keep alive any object whose `id` is in the key."""
        if key not in self._handles:
            self._handles[key] = self.add(make())
        return self._handles[key]

    def entity(self, described: Description) -> Any:
        return self._entities[described.handle]

    def function(self, described: Description) -> FunctionType:
        function: FunctionType = self.entity(described).function
        return function

    def describe(self, value: object) -> Description:
        return _objects.describe(self, value)

    def describe_constant(self, value: object) -> Description | None:
        return _objects.constant(self, value)

    def describe_default(self, value: object) -> Description | None:
        """None leaves it to the source."""
        if _pytorch.is_tensor(value):
            return Description(CONSTANT, value=value)
        return _objects.constant(self, value)

    def name_of(self, cls: type) -> str:
        """A name by which values of the class can cross. Two classes never have the same."""
        name = qualified_name(cls)
        while self.classes.setdefault(name, cls) is not cls:
            name += "_"
        return name

    def prepared(self, module: Any) -> Any:
        """What a module wants compiled in its place."""
        if id(module) not in self._prepared:
            # torch.compile's wrapper has no source.
            inner = vars(module).get("_modules", {}).get("_orig_mod", module)
            prepare = getattr(inner, "__prepare_scriptable__", lambda: inner)
            self._prepared[id(module)] = module, prepare()
        return self._prepared[id(module)][1]

    def problem_with(self, described: Description, value: object = None) -> str | None:
        """Why a class, or this instance, has no type. Until the compiler has said, it has one."""
        entity: Class = self.entity(described)
        if entity.verdict is None:
            self._untried[described] = None
        elif isinstance(entity.verdict, str):
            return f"a {entity.cls.__name__}, whose class does not compile ({entity.verdict})"
        elif value is not None and (problem := self._misfit(value, entity.verdict)):
            return f"a {entity.cls.__name__} {problem}"
        return None

    def _misfit(self, value: Any, fields: list[str]) -> str | None:
        for field in fields:
            if not hasattr(value, field):
                return f"that lacks its {field}"
            try:
                _annotations.infer(self, getattr(value, field))
            except _annotations.UntypedError as error:
                return f"whose {field} is {error}"
        return None

    def forget_values(self) -> None:
        """Once the model has them. Only an ignored function needs the original modules."""
        self.codec.copies = None
        self.subject = None
        # A submodule's own `forward` may yet be compiled, and call one.
        classes = {type(module) for module in self.modules.values()}
        methods = (method for cls in classes for _, method in methods_of(cls))
        met = (each.function for each in self._entities if isinstance(each, Function))
        if all(mark_of(each) != "ignore" for each in (*met, *methods)):
            self.modules.clear()
            self._prepared.clear()

    def answer(self, question: str, handle: int, *arguments: Any) -> Any:
        if question == "root":
            return self._root()
        entity = self._entities[handle]
        if question == "verdict":
            entity.verdict = arguments[0]
            return None
        if question == "call":
            return _callbacks.call(self, entity, *arguments)
        return getattr(entity, question)(*arguments)

    def _root(self) -> tuple[Any, ...]:
        self._untried.clear()
        described = self._subject()
        # The classes of its attributes come first: one that has no type is left out, not an error.
        return (list(self._untried), None if self._untried else described)

    def _subject(self) -> tuple[int, Description, Any, list[str]]:
        subject = self.subject
        if _pytorch.is_module(subject):
            instance = ModuleReader(self).read(subject)
            methods = entry_points(subject)
            forward = self.entity(instance.type).member("forward")
            if "forward" in methods and forward and forward.kind != FUNCTION:
                raise TypeError(f"the forward of {type(subject).__name__} is {forward.name}")
            return A_MODULE, instance.type, instance, methods
        if _pytorch.derives_from(subject, "nn.Module") and not is_interface(subject):
            raise TypeError(f"{subject.__name__} is a module's class: script an instance of it")
        described = self.describe(subject)
        if described.kind == FUNCTION:
            self.subject = self.function(described)
            return A_FUNCTION, described, None, []
        if described.kind == TYPE:
            return A_CLASS, described, None, self.entity(described).checked_methods()
        of_class = self.describe(type(subject))
        if of_class.kind != TYPE or not hasattr(subject, "__dict__") or _is_code(subject):
            what = described.name if described.name.startswith("a ") else repr(subject)
            raise TypeError(f"script takes a function, a class, a module or an object, not {what}")
        if not entry_points(subject):
            raise TypeError(f"a {type(subject).__name__} has no forward and no exported method")
        if isinstance(self.entity(of_class).verdict, str):
            # Compiling it again gives the whole error.
            return A_CLASS, of_class, None, []
        if problem := self.problem_with(of_class, subject):
            raise TypeError(f"script cannot take {problem}")
        return AN_OBJECT, of_class, subject, entry_points(subject)


def _is_code(value: object) -> bool:
    return isinstance(value, FunctionType | ModuleType | type) or hasattr(value, "__wrapped__")


def _callers_types() -> dict[str, Any]:
    """The local classes of whoever called `script`, which quoted annotations may name."""
    frame = sys._getframe(1)
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    return {
        name: value
        for name, value in frame.f_locals.items()
        if isinstance(value, type) or _annotations.is_annotation(value)
    }
