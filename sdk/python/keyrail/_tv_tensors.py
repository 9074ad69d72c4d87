"""The classes of the types that the plugin `tv_tensors` defines. Importing this loads it."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import Any, TypeVar, cast

from . import _C, _creation, _subclasses, ops
from ._autograd import refuse_gradients
from ._plugin_types import PluginTensor, _plugin_class
from ._tensor import Tensor

_Vision = TypeVar("_Vision", bound="TVTensor")


class BoundingBoxFormat(enum.Enum):
    XYXY = "XYXY"
    XYWH = "XYWH"
    CXCYWH = "CXCYWH"
    XYWHR = "XYWHR"
    CXCYWHR = "CXCYWHR"
    XYXYXYXY = "XYXYXYXY"


def is_rotated_bounding_format(format: BoundingBoxFormat | str) -> bool:
    return BoundingBoxFormat(_plain(format).upper()).name in ("XYWHR", "CXCYWHR", "XYXYXYXY")


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, BoundingBoxFormat) else value


def _as_tensor(data: Any, dtype: Any, device: Any, requires_grad: bool | None) -> Tensor:
    refuse_gradients(bool(requires_grad))
    if isinstance(data, Tensor):
        data = data.as_subclass(Tensor)
    return _creation.as_tensor(data, dtype, device)


def _construct(cls: type[_Vision], data: Tensor, **metadata: Any) -> _Vision:
    constructor = getattr(ops.tv_tensors, cls._plugin_type).default
    made = _C.call_without_overrides(constructor, (data,), metadata)
    return _subclasses.as_subclass(made, cls)


class TVTensor(PluginTensor, plugin_type="TVTensor"):
    """The base of the others, and of your own types. Its attributes are such a type's metadata."""

    def __new__(
        cls: type[_Vision],
        data: Any,
        *,
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool | None = None,
    ) -> _Vision:
        tensor = _as_tensor(data, dtype, device, requires_grad)
        return (
            tensor.as_subclass(cls) if cls._plugin_type == "TVTensor" else _construct(cls, tensor)
        )


class Image(TVTensor, plugin_type="Image"):
    """[..., C, H, W]. Two dimensions gain a leading one."""


class Video(TVTensor, plugin_type="Video"):
    """[..., T, C, H, W]."""


class Mask(TVTensor, plugin_type="Mask"):
    """Any sizes."""


class BoundingBoxes(TVTensor, plugin_type="BoundingBoxes"):
    """[N, K], where K follows from the format."""

    def __new__(
        cls: type[_Vision],
        data: Any,
        *,
        format: BoundingBoxFormat | str,
        canvas_size: Sequence[int],
        clamping_mode: str | None = "soft",
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool | None = None,
    ) -> _Vision:
        tensor = _as_tensor(data, dtype, device, requires_grad)
        return _construct(
            cls, tensor, format=_plain(format), canvas_size=canvas_size, clamping_mode=clamping_mode
        )

    @property
    def format(self) -> BoundingBoxFormat:
        return BoundingBoxFormat(_field(self, "format"))

    @property
    def canvas_size(self) -> tuple[int, ...]:
        return tuple(_field(self, "canvas_size"))

    @property
    def clamping_mode(self) -> str | None:
        return cast("str | None", _field(self, "clamping_mode"))


class KeyPoints(TVTensor, plugin_type="KeyPoints"):
    """[..., 2]."""

    def __new__(
        cls: type[_Vision],
        data: Any,
        *,
        canvas_size: Sequence[int],
        dtype: Any = None,
        device: Any = None,
        requires_grad: bool | None = None,
    ) -> _Vision:
        tensor = _as_tensor(data, dtype, device, requires_grad)
        return _construct(cls, tensor, canvas_size=canvas_size)

    @property
    def canvas_size(self) -> tuple[int, ...]:
        return tuple(_field(self, "canvas_size"))


def _field(tensor: Tensor, name: str) -> Any:
    fields = _C.metadata(tensor)
    if name not in fields:
        raise AttributeError(name)
    return fields[name]


def wrap(wrappee: Tensor, *, like: _Vision, **metadata: Any) -> _Vision:
    """A new handle on the same storage, of the type and metadata of `like`, but for `metadata`."""
    if not isinstance(like, TVTensor):
        raise TypeError(f"wrap needs a TVTensor to be like, got a {type(like).__name__}")
    own = {key: metadata.pop(key) for key in metadata.keys() & vars(like).keys()}
    arguments = (
        wrappee.as_subclass(Tensor),
        like.as_subclass(_plugin_class(type(like))),
        list(metadata),
        [_plain(value) for value in metadata.values()],
    )
    made = _C.call_without_overrides(ops.tv_tensors.wrap.default, arguments, {})
    wrapped = _subclasses.as_subclass(made, type(like))
    vars(wrapped).update(vars(like), **own)
    return wrapped


class set_return_type:
    """With "TVTensor", every operator on this thread keeps the type. "Tensor" is the default.

    It lasts, unless it is used in a `with`.
    """

    def __init__(self, return_type: str) -> None:
        self._before = ops.tv_tensors.set_return_type.default(return_type)

    def __enter__(self) -> None:
        return None

    def __exit__(self, *exception: object) -> None:
        ops.tv_tensors.set_return_type.default(self._before)
