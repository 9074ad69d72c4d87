"""Every registered operator, with arguments as in its schema: `ops.aten.add.Tensor(a, b)`."""

from . import _C, _ops, _registry


def __getattr__(name: str) -> _ops.Namespace:
    if _registry.is_special(name):
        raise AttributeError(name)
    namespace = globals()[name] = _ops.namespace_named(name)
    return namespace


def __dir__() -> list[str]:
    return _C.namespaces()
