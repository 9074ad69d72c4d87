"""Turns a Python object into what the compiler knows it as. A new kind is added in `describe`."""

from __future__ import annotations

import enum
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

from .. import _C, _ops, _registry, _types
from . import _annotations, _pytorch
from ._classes import Class
from ._descriptions import (
    BOOLEAN_DISPATCH,
    CONSTANT,
    ENUM_MEMBER,
    EXCEPTION,
    NAME_SPACE,
    TUPLE,
    TYPE,
    Description,
    builtin,
    opaque,
    qualified_name,
)
from ._functions import describe_function
from ._scripted import ScriptFunction

if TYPE_CHECKING:
    from ._host import Host

# Our Python functions whose arguments, up to any `inplace`, are the operator's of the same name.
_OPERATORS = {
    *("relu", "relu6", "leaky_relu", "elu", "celu", "selu", "silu", "mish", "threshold"),
    *("hardsigmoid", "hardswish", "hardtanh", "softmax", "log_softmax", "dropout", "pad"),
    *(f"{kind}_pool{rank}d" for kind in ("max", "adaptive_avg") for rank in (1, 2, 3)),
}
# Their classes have no source that could be compiled: the compiler knows them by name, if at all.
_LIBRARIES = {
    *("builtins", "collections", "numbers", "typing"),
    *("torch", "torch._C", "torch.amp.autocast_mode", "torch.autograd.grad_mode"),
    *("torch.cuda", "torch.cuda.streams", "torch.futures"),
}
_DTYPES = {dtype._number: dtype for dtype in _types.DTYPES}


class NameSpace:
    def __init__(self, host: Host, module: ModuleType) -> None:
        self._host = host
        self._module = module

    def member(self, name: str) -> Description | None:
        if not hasattr(self._module, name):
            return None
        return describe(self._host, getattr(self._module, name))


def as_torch_name(name: str) -> str:
    """The compiler knows our names by PyTorch's, which they mirror."""
    package, dot, rest = name.partition(".")
    return f"torch{dot}{rest}" if package == "keyrail" else name


def constant(host: Host, value: object) -> Description | None:
    """None for what cannot be one."""
    if isinstance(value, enum.Enum):
        return Description(ENUM_MEMBER, value.name, items=(describe(host, type(value)),))
    if isinstance(value, int) and not -(2**63) <= value < 2**63:
        return None
    for plain in (bool, int, float, str):
        if isinstance(value, plain):
            return Description(CONSTANT, value=plain(value))
    if value is None:
        return Description(CONSTANT)
    if (number := _pytorch.number_of(value)) is not None:
        is_dtype = isinstance(value, _types.dtype) or _pytorch.is_a(value, "dtype")
        return Description(CONSTANT, value=_DTYPES.get(number, number) if is_dtype else number)
    if isinstance(value, _types.device) or _pytorch.is_a(value, "device"):
        return Description(CONSTANT, value=_types.device(str(value)))
    if isinstance(value, tuple | list) and not hasattr(value, "_fields"):
        items = [each for item in value if (each := constant(host, item))]
        return Description(TUPLE, items=tuple(items)) if len(items) == len(value) else None
    return None


def describe(host: Host, value: Any) -> Description:
    if described := constant(host, value) or _operator(value):
        return described
    if isinstance(value, ModuleType):
        handle = host.handle(("name space", id(value)), lambda: NameSpace(host, value))
        return Description(NAME_SPACE, as_torch_name(value.__name__), handle)
    if isinstance(value, BuiltinFunctionType):
        return _native_function(value)
    if isinstance(value, ScriptFunction):
        return describe(host, value.__wrapped__)
    if _pytorch.is_a(value, "jit.ScriptFunction") and hasattr(value, "_torchdynamo_inline"):
        return describe(host, value._torchdynamo_inline)
    if isinstance(value, MethodType) and isinstance(value.__self__, type):
        return opaque("a class method that is bound to its class")
    if isinstance(value, FunctionType):
        return _python_function(host, value)
    if _annotations.is_annotation(value):
        return _annotations.describe(host, value) or opaque(f"the annotation {value}")
    if isinstance(value, type):
        return _class(host, value)
    return opaque(f"a Python {type(value).__name__}")


def _operator(value: Any) -> Description | None:
    """Also the objects that hold operators."""
    if value is _registry.aten:
        return builtin("torch.ops.aten")
    if isinstance(value, _ops.Namespace):
        return builtin(f"torch.ops.{value._name}")
    if isinstance(value, _C.Function | _ops.OverloadPacket):
        return builtin(f"torch.ops.{value}" if "." in str(value) else f"torch.{value}")
    if _pytorch.is_a(value, "_ops._OpNamespace"):
        return builtin(f"torch.ops.{value.name}")
    if _pytorch.is_a(value, "_ops.OpOverloadPacket") or _pytorch.is_a(value, "_ops.OpOverload"):
        return builtin(f"torch.ops.{value}")
    return None


def _native_function(function: BuiltinFunctionType) -> Description:
    owner = function.__self__
    if owner is not None and not isinstance(owner, ModuleType) and not function.__module__:
        return opaque(f"a method of a Python {type(owner).__name__}")
    if function.__module__ == "keyrail._C" and function.__name__.startswith("has_override"):
        return builtin("torch._C._has_torch_function_variadic")
    module = "warnings" if function.__module__ == "_warnings" else function.__module__
    return builtin(f"{module or 'torch'}.{function.__name__}")


def _python_function(host: Host, function: FunctionType) -> Description:
    module, name = function.__module__ or "", function.__name__
    if hasattr(function, "__prepare_scriptable__"):
        prepared = function.__prepare_scriptable__()
        if prepared is not function:
            return describe(host, prepared)
    if module.startswith("keyrail.nn.functional") and name in _OPERATORS:
        return builtin(f"torch.ops.aten.{name}")
    if module.partition(".")[0] == "keyrail" and not module.startswith("keyrail.nn"):
        public = {"keyrail.jit._marks": "torch.jit", "keyrail.cuda": "torch.cuda"}
        return builtin(f"{public.get(module, 'torch')}.{name}")
    if dispatch := (_pytorch.find("_jit_internal.boolean_dispatched") or {}).get(function):
        flag = Description(
            CONSTANT, handle=dispatch["index"], value=dispatch["default"], key=dispatch["arg_name"]
        )
        choices = (describe(host, dispatch[which]) for which in ("if_false", "if_true"))
        return Description(BOOLEAN_DISPATCH, f"{module}.{name}", items=(*choices, flag))
    return describe_function(host, function)


def _class(host: Host, cls: type) -> Description:
    name = qualified_name(cls)
    if issubclass(cls, BaseException):
        return Description(EXCEPTION, name)
    if issubclass(cls, _C.TensorBase) or _pytorch.derives_from(cls, "Tensor"):
        return builtin("torch.Tensor")
    if cls in (_types.device, _types.dtype, _types.layout, _types.memory_format, _types.Size):
        return builtin(f"torch.{cls.__name__}")
    if cls.__module__ in _LIBRARIES:
        return builtin(name)
    return Description(TYPE, name, host.handle(("class", id(cls)), lambda: Class(host, cls)))
