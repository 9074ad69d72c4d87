"""Modes that note what they see and pass it on."""

import keyrail


class Recording:
    def __init__(self, label="", seen=None):
        self.label = label
        self.seen = [] if seen is None else seen

    def record(self, func, types, args, kwargs):
        self.seen.append(self.label + func.__name__)
        return func(*args, **kwargs)


class Functions(Recording, keyrail.FunctionMode):
    __keyrail_function__ = Recording.record


class Kernels(Recording, keyrail.DispatchMode):
    __keyrail_dispatch__ = Recording.record


class Boxed(keyrail.Tensor):
    """A wrapper around one tensor."""

    def __new__(cls, inner):
        made = keyrail.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
        made.inner = inner
        return made

    @classmethod
    def __keyrail_dispatch__(cls, func, types, args, kwargs):
        result = func(*(arg.inner if isinstance(arg, cls) else arg for arg in args), **kwargs)
        return cls(result) if isinstance(result, keyrail.Tensor) else result
