"""Loads models, and calls them with the arguments that they were written for."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from typing import Any

from . import _C, _creation, _exchange, _registry, _types
from ._functions import choice

LEAF, TUPLE, LIST, DICT = range(4)
FALLBACKS = {"warn": 0, "allow": 1, "error": 2}


def _flatten(structure: _C._Structure, value: Any, path: str) -> Iterator[Any]:
    """The leaves, depth first. None stands for all that it replaces, which the model may fix."""
    kind, _, children = structure
    if kind == LEAF:
        yield _creation.as_tensor(value) if _exchange.is_array(value) else value
    elif value is None:
        for child in children:
            yield from _flatten(child, None, path)
    elif kind == DICT:
        keys = [key for _, key, _ in children]
        items = {str(k): v for k, v in value.items()} if isinstance(value, Mapping) else None
        if items is None or items.keys() != set(keys):
            raise TypeError(f"{path} must be a dict with the keys {keys}")
        for child, key in zip(children, keys, strict=True):
            yield from _flatten(child, items[key], f"{path}[{key!r}]")
    else:
        if not isinstance(value, tuple | list) or len(value) != len(children):
            raise TypeError(f"{path} must be a tuple or a list of {len(children)} items")
        for i, child in enumerate(children):
            yield from _flatten(child, value[i], f"{path}[{i}]")


def _nest(structure: _C._Structure, leaves: Iterator[Any]) -> Any:
    kind, _, children = structure
    if kind == LEAF:
        return next(leaves)
    keys = tuple(key for _, key, _ in children)
    items = [_nest(child, leaves) for child in children]
    if kind == DICT:
        return dict(zip(keys, items, strict=True))
    if kind == LIST:
        return items
    return _registry.named_results("Output", keys, items) if keys and all(keys) else tuple(items)


class Method:
    """A function of a model."""

    def __init__(self, name: str, method: _C.ModelMethod) -> None:
        self._name = name
        self._method = method
        self._parameters = method.parameters()[2]
        self._result = method.result()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        names = [name for _, name, _ in self._parameters]
        if len(args) > len(names) or not kwargs.keys() <= set(names[len(args) :]):
            raise TypeError(
                f"{self._name}() takes the arguments {names}, "
                f"but got {len(args)} by position and {list(kwargs)} by name"
            )
        values = (*args, *map(kwargs.get, names[len(args) :]))
        leaves: list[Any] = []
        for parameter, name, value in zip(self._parameters, names, values, strict=True):
            leaves += _flatten(parameter, value, name)
        return _nest(self._result, iter(self._method.run(tuple(leaves))))

    def sample_inputs(self) -> tuple[Any, ...]:
        """The arguments that were saved with the model, one for each parameter."""
        leaves = iter(self._method.sample_inputs())
        return tuple(_nest(parameter, leaves) for parameter in self._parameters)

    def graph(self) -> str:
        return self._method.graph()


class Model:
    """What `load` gives. Calling it calls `forward`."""

    def __init__(self, model: _C.Model) -> None:
        self._model = model
        self.device = model.device()
        self.forward = self.method("forward")

    def method(self, name: str) -> Method:
        return Method(name, self._model.method(name))

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)


def load(
    path: str | os.PathLike[str],
    device: _types.device | str | None = None,
    *,
    threads: int | None = None,
    fallback: str = "warn",
    wrap_weights: str | None = None,
) -> Model:
    """Loads a model from a file, which is mapped and must not change while the model lives.

    `wrap_weights` names a plugin's wrapper type, such as "int8_weight", for its weight matrices.
    """
    if threads is not None and threads < 1:
        raise ValueError(f"the number of threads must be positive, got {threads}")
    # Raises Python's own errors, such as FileNotFoundError.
    os.stat(path)  # noqa: PTH116
    name = "" if device is None else str(_types.device(device))
    policy = choice("fallback", fallback, FALLBACKS)
    return Model(_C.load(os.fsencode(path), name, threads or 0, policy, wrap_weights or ""))
