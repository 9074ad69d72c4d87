"""Loads models, and calls them with the arguments that they were written for."""

from __future__ import annotations

import enum
import os
from collections.abc import Iterator, Mapping
from types import SimpleNamespace
from typing import Any

from . import _C, _creation, _exchange, _registry, _types
from ._functions import choice
from .errors import NotFoundError

LEAF, TUPLE, LIST, DICT, OBJECT = range(5)
FALLBACKS = {"warn": 0, "allow": 1, "error": 2}


def _our_own(theirs: Any) -> Any:
    """For a dtype or a device of PyTorch's."""
    if type(theirs).__name__ == "device":
        return _types.device(str(theirs))
    name = str(theirs).replace("torch", "keyrail")
    return next((dtype for dtype in _types.DTYPES if repr(dtype) == name), theirs)


class _Codec:
    """Converts what is not a tensor, a number, a string, a list or a plain tuple."""

    def __init__(self, classes: Mapping[str, type]) -> None:
        self._classes = classes

    def take_apart(self, value: Any) -> tuple[int, Any, str | None]:
        """Its kind, its content and the name of its class."""
        if _exchange.is_array(value):
            return LEAF, _creation.as_tensor(value), None
        if type(value).__module__ == "torch" and type(value).__name__ in ("dtype", "device"):
            return LEAF, _our_own(value), None
        if isinstance(value, Mapping):
            return DICT, dict(value), None
        name = next((name for name, cls in self._classes.items() if type(value) is cls), None)
        if isinstance(value, enum.Enum) and (name or not isinstance(value, int | str)):
            return OBJECT, {"name": value.name, "value": value.value}, name
        if name or isinstance(value, SimpleNamespace):
            return OBJECT, dict(vars(value)), name
        return LEAF, value, None

    def put_together(self, kind: int, name: str | None, keys: list[Any], items: list[Any]) -> Any:
        if kind == DICT:
            keys = [tuple(key) if isinstance(key, list) else key for key in keys]
            return dict(zip(keys, items, strict=True))
        cls: Any = self._classes.get(name or "")
        if kind == TUPLE:
            short_name = (name or "Output").rpartition(".")[2]
            return cls(*items) if cls else _registry.named_results(short_name, tuple(keys), items)
        if cls and issubclass(cls, enum.Enum):
            return cls[items[0]]
        instance = object.__new__(cls) if cls else SimpleNamespace()
        vars(instance).update(zip(keys, items, strict=True))
        return instance

    def nest(self, structure: _C._Structure, leaves: Iterator[Any]) -> Any:
        kind, _, children = structure
        if kind == LEAF:
            return next(leaves)
        keys = [key for _, key, _ in children]
        items = [self.nest(child, leaves) for child in children]
        if kind == DICT or (keys and all(keys)):
            return self.put_together(kind, None, keys, items)
        return items if kind == LIST else tuple(items)


class Method:
    """A function of a model."""

    def __init__(self, method: _C.ModelMethod, codec: _Codec) -> None:
        self._method = method
        self._codec = codec

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self._method.call(args, kwargs, self._codec)

    def sample_inputs(self) -> tuple[Any, ...]:
        """The arguments that were saved with the model, one for each parameter."""
        leaves = iter(self._method.sample_inputs())
        return tuple(self._codec.nest(child, leaves) for child in self._method.parameters()[2])

    def graph(self) -> str:
        return self._method.graph()

    def optimized_graph(self, /, *inputs: Any) -> str:
        """What runs on flat inputs like these. Raises, with the reason, if it runs as written."""
        return self._method.optimized_graph(inputs, self._codec)


class _Module:
    """The methods and attributes of a model, or of the submodule that `prefix` leads to."""

    _model: _C.Model
    _codec: _Codec
    _prefix: str

    def __init__(self, model: _C.Model, codec: _Codec, prefix: str = "") -> None:
        vars(self).update(_model=model, _codec=codec, _prefix=prefix)

    def method(self, name: str) -> Method:
        return Method(self._model.method(self._prefix + name), self._codec)

    def attribute(self, path: str) -> Any:
        """Its tensors are the model's own, and its lists and dicts are copies."""
        return self._model.attribute(self._prefix + path, self._codec)

    def set_attribute(self, path: str, value: Any) -> None:
        self._model.set_attribute(self._prefix + path, value, self._codec)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        if _registry.is_special(name) or "_model" not in vars(self):
            raise AttributeError(name)
        try:
            value = self.attribute(name)
        except NotFoundError:
            try:
                return vars(self).setdefault(name, self.method(name))
            except NotFoundError as error:
                raise AttributeError(str(error)) from None
        if isinstance(value, SimpleNamespace):
            return _Module(self._model, self._codec, f"{self._prefix}{name}.")
        return value

    def __setattr__(self, name: str, value: Any) -> None:
        try:
            self.set_attribute(name, value)
        except NotFoundError as error:
            raise AttributeError(str(error)) from None


class Model(_Module):
    """What `load` gives. Calling it calls `forward`.

    A script's other methods, its attributes and its submodules are attributes of this. `method`,
    `attribute` and `set_attribute` reach those whose names are taken.
    """

    device: _types.device

    def __init__(self, model: _C.Model, classes: Mapping[str, type] | None = None) -> None:
        """`classes` has, by qualified name, those that stand for a script's own."""
        super().__init__(model, _Codec({} if classes is None else classes))
        vars(self).update(device=model.device())

    def methods(self) -> list[str]:
        return self._model.methods()

    def graph(self, method: str = "forward") -> str:
        return self.method(method).graph()

    def extra_files(self) -> dict[str, bytes]:
        """The files that were saved with the model."""
        return {name: self._model.extra_file(name) for name in self._model.extra_files()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a script, with its present state, as one safetensors file that `load` reads."""
        self._model.save(os.fsencode(path))

    def clone(self) -> Model:
        """A model that shares the weights, and has its own copy of the present state."""
        copy = object.__new__(type(self))
        kept = {name: value for name, value in vars(self).items() if not isinstance(value, Method)}
        vars(copy).update(kept, _model=self._model.clone())
        return copy

    def cancel(self) -> None:
        """Makes the calls that other threads have begun raise a RuntimeError."""
        self._model.cancel()


def options_for(
    device: _types.device | str | None, threads: int | None, fallback: str
) -> tuple[str, int, int]:
    """As the extension takes them."""
    if threads is not None and threads < 1:
        raise ValueError(f"the number of threads must be positive, got {threads}")
    name = "" if device is None else str(_types.device(device))
    return name, threads or 0, choice("fallback", fallback, FALLBACKS)


def load(
    path: str | os.PathLike[str],
    device: _types.device | str | None = None,
    *,
    threads: int | None = None,
    fallback: str = "warn",
    wrap_weights: str | None = None,
    optimize: bool = True,
) -> Model:
    """Loads a model from a file, which is mapped and must not change while the model lives.

    `wrap_weights` names a plugin's wrapper type, such as "int8_weight", for its weight matrices.
    With `optimize` off, each operator is called as the model wrote it.
    """
    options = options_for(device, threads, fallback)
    # Raises Python's own errors, such as FileNotFoundError.
    os.stat(path)  # noqa: PTH116
    return Model(_C.load(os.fsencode(path), *options, wrap_weights or "", optimize))
