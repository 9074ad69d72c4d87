"""Live torch.nn.Modules. Each is split into a concrete type, which code is compiled for and which
equal modules share, and the values of that type's attributes."""

from __future__ import annotations

import ast
import inspect
import textwrap
from collections.abc import Iterator
from functools import cache
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _annotations, _marks, _pytorch
from ._classes import definer_of, describe_member, entry_points, is_interface, module_names
from ._descriptions import (
    FUNCTION,
    MODULE,
    MODULE_DICT,
    MODULE_LIST,
    OPAQUE,
    PARAMETER_DICT,
    PARAMETER_LIST,
    TYPE,
    Description,
    TypeDescription,
    opaque,
    qualified_name,
)
from ._functions import Scope, describe_function, is_final, own_annotations

if TYPE_CHECKING:
    from ._host import Host

MAX_DEPTH = 90
# The compiler has its own views, indexing and iteration.
_PLUMBING = ("torch.nn.modules.module", "torch.nn.modules.container")
_CONTAINERS = {
    "nn.Sequential": MODULE_LIST,
    "nn.ModuleList": MODULE_LIST,
    "nn.ModuleDict": MODULE_DICT,
    "nn.ParameterList": PARAMETER_LIST,
    "nn.ParameterDict": PARAMETER_DICT,
}


class Instance(NamedTuple):
    """`values` has one for each attribute of `type`. If it came before, only its number counts."""

    type: Description
    number: int
    methods: list[str]
    values: list[Any]


class ModuleType:
    def __init__(
        self, host: Host, cls: type, described: TypeDescription, members: dict[str, Description]
    ) -> None:
        self._host = host
        self._cls = cls
        self._described = described
        self._members = members

    def member(self, name: str) -> Description | None:
        if name in self._members:
            return self._members[name]
        definer, name = definer_of(self._cls, name), name.rpartition(".")[2]
        if definer is None:
            return None
        is_sequence = name == "forward" and definer is _pytorch.find("nn.Sequential")
        if definer.__module__ in _PLUMBING and not is_sequence:
            return None
        return describe_member(self._host, self._cls, vars(definer)[name], name)

    def type(self) -> TypeDescription:
        scope = self._host.add(Scope(self._host, module_names(self._cls), {}))
        return self._described._replace(scope=scope)


def _evaluated(host: Host, annotation: Any, owner: type) -> Any:
    if not isinstance(annotation, str) or is_final(annotation):
        return annotation
    try:
        return eval(annotation, {**host.callers_types, **module_names(owner)})
    except Exception:
        # Such as a name that is imported only for type checkers. The value has a type of its own.
        return inspect.Parameter.empty


def _own_bases(cls: type) -> list[type]:
    """From the first base to the class itself, without Module."""
    return [base for base in reversed(cls.__mro__[:-1]) if base is not _pytorch.find("nn.Module")]


def _annotated_in_init(cls: type) -> Iterator[tuple[str, str]]:
    """`self.name: annotation = ...`, of which Python keeps no record."""
    try:
        tree = ast.parse(textwrap.dedent(inspect.getsource(vars(cls)["__init__"])))
    except (KeyError, OSError, SyntaxError, TypeError):
        return
    for node in ast.walk(tree):
        match node:
            case ast.AnnAssign(target=ast.Attribute(value=ast.Name(id="self"), attr=name)):
                yield name, ast.unparse(node.annotation)


@cache
def _bookkeeping() -> frozenset[str]:
    """The attributes that Module itself gives every instance."""
    return frozenset(vars(_pytorch.find("nn.Module")())) - {"training"}


class ModuleReader:
    """Reads one tree of modules."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._instances: dict[int, Instance | None] = {}
        self._declared: dict[tuple[type, bool], dict[str, Any]] = {}

    def read(self, original: Any, path: str = "") -> Instance:
        if id(original) in self._instances:
            earlier = self._instances[id(original)]
            if earlier is None:
                raise ValueError(f"the module at {path} holds itself")
            return earlier._replace(methods=[], values=[])
        if path.count(".") >= MAX_DEPTH:
            raise ValueError(f"modules nest more than {MAX_DEPTH} deep")
        module = self._host.prepared(original)
        _check(module, path)
        self._host.modules[path] = module
        number = len(self._instances)
        self._instances[id(original)] = None
        made = self._instances[id(original)] = self._instance(module, path, number)
        return made

    def _instance(self, module: Any, path: str, number: int) -> Instance:
        host = self._host
        cls: type = type(module)
        ignored = set(getattr(module, "__jit_ignored_attributes__", ()))
        members = {name: opaque("among __jit_ignored_attributes__") for name in ignored}
        attributes: list[Description] = []
        values: list[Any] = []
        stored = {**module._parameters, **module._buffers, **module._modules}
        plain = {name: value for name, value in vars(module).items() if name not in _bookkeeping()}
        constants = self._constant_names(module) - stored.keys() - ignored
        for name in constants:
            if hasattr(module, name):
                members[name] = self._constant(module, name)
        for name, value in {**stored, **plain}.items():
            if name in members:
                continue
            if name in module._modules and value is not None:
                inner = self.read(value, f"{path}.{name}".removeprefix("."))
                attributes.append((self._interface(cls, name) or inner.type).named(name))
                values.append(inner)
            elif function := self._function(module, value):
                members[name] = function
            else:
                try:
                    described, value = self._typed(cls, name, value, name in plain)
                except _annotations.UntypedError as error:
                    members[name] = opaque(str(error))
                else:
                    attributes.append(described.named(name))
                    values.append(value)

        kind = next((kind for at, kind in _CONTAINERS.items() if _pytorch.is_a(module, at)), MODULE)
        whole = TypeDescription(
            kind,
            qualified_name(cls),
            scope=0,
            attributes=tuple(attributes),
            parameters=_present(module._parameters, members),
            buffers=_present(module._buffers, members),
            pre_hooks=tuple(map(host.describe, module._forward_pre_hooks.values())),
            hooks=tuple(map(host.describe, module._forward_hooks.values())),
            bases=tuple(map(qualified_name, cls.__mro__)),
        )
        # Python takes the constants 1, 1.0 and True for equal, and their texts tell them apart.
        key = (cls, whole, repr(sorted(members.items())))
        handle = host.handle(key, lambda: ModuleType(host, cls, whole, members))
        # A submodule's `forward` would be called without its hooks.
        methods = entry_points(module, with_forward=not (whole.hooks or whole.pre_hooks))
        return Instance(Description(TYPE, whole.name, handle), number, methods, values)

    def _annotations_of(self, cls: type, in_init: bool = False) -> dict[str, Any]:
        if (cls, in_init) not in self._declared:
            self._declared[cls, in_init] = {
                name: _evaluated(self._host, annotation, base)
                for base in _own_bases(cls)
                for name, annotation in (
                    _annotated_in_init(base) if in_init else own_annotations(base).items()
                )
            }
        return self._declared[cls, in_init]

    def _constant_names(self, module: Any) -> set[str]:
        declared = self._annotations_of(type(module))
        finals = {name for name, annotation in declared.items() if is_final(annotation)}
        return finals.union(getattr(module, "__constants__", ()))

    def _constant(self, module: Any, name: str) -> Description:
        value = getattr(module, name)
        described = self._function(module, value) or self._host.describe_constant(value)
        return described or opaque(f"a Python {type(value).__name__}, which cannot be a constant")

    def _interface(self, cls: type, name: str) -> Description | None:
        declared = self._annotations_of(cls).get(name)
        is_one = isinstance(declared, type) and is_interface(declared)
        return self._host.describe(declared) if is_one else None

    def _function(self, module: Any, value: Any) -> Description | None:
        """Of an attribute that is there to be called."""
        if isinstance(value, MethodType):
            if value.__self__ is module and isinstance(value.__func__, FunctionType):
                return describe_function(self._host, value.__func__)
            return opaque("a method of another object")
        if not callable(value) or _pytorch.is_module(value):
            return None
        described = self._host.describe(value)
        if described.kind == FUNCTION:
            return describe_function(self._host, self._host.function(described), staticmethod)
        return described if described.kind != OPAQUE or inspect.isroutine(value) else None

    def _typed(self, cls: type, name: str, value: Any, is_plain: bool) -> tuple[Description, Any]:
        host, empty = self._host, inspect.Parameter.empty
        declared = self._annotations_of(cls).get(name, empty)
        is_stated = isinstance(value, _marks.Attribute) or _pytorch.is_a(value, "jit.Attribute")
        if is_stated:
            value, declared = value
        elif declared is empty and is_plain and _says_nothing(value):
            declared = self._annotations_of(cls, in_init=True).get(name, empty)
        described = None if declared is empty else _annotations.describe(host, declared)
        if (
            described
            and _annotations.is_usable(host, described)
            and _annotations.fits(host, value, described)
        ):
            return described, value
        if is_stated:
            raise TypeError(f"{cls.__name__}.{name} cannot be an attribute of the type {declared}")
        return _annotations.infer(host, value), value


def _says_nothing(value: object) -> bool:
    """Of the type of what it will hold."""
    return value is None or (isinstance(value, list | dict) and not value)


def _present(tensors: dict[str, Any], members: dict[str, Description]) -> tuple[str, ...]:
    return tuple(name for name, each in tensors.items() if each is not None and name not in members)


def _check(module: Any, path: str) -> None:
    what = f"{type(module).__name__} at {path}" if path else type(module).__name__
    if _pytorch.is_a(module, "jit.ScriptModule"):
        raise TypeError(
            f"{what} was compiled by PyTorch and has no source: script the original module, or "
            "save this one and use keyrail.load"
        )
    if "_modules" not in vars(module):
        raise TypeError(f"{what} has not called Module.__init__")
    if any(map(_pytorch.find("nn.parameter.is_lazy"), module._parameters.values())):
        raise TypeError(f"{what} is lazy and has no weights yet: call it once first")
    if _pytorch.find("nn.utils.parametrize.is_parametrized")(module):
        raise TypeError(
            f"{what} computes its weights on each call: fix them first, with "
            "torch.nn.utils.parametrize.remove_parametrizations"
        )
    for hook in (*module._forward_pre_hooks.values(), *module._forward_hooks.values()):
        if not isinstance(hook, FunctionType):
            raise TypeError(
                f"{what} has a hook that is a {type(hook).__name__}, not a plain function. Those "
                "of weight_norm, spectral_norm and prune each have a function that removes them"
            )
    if module._forward_hooks_with_kwargs or module._forward_pre_hooks_with_kwargs:
        raise TypeError(f"{what} has a hook that takes keyword arguments, which scripts lack")
