"""What describes a tensor: its dtype, device, sizes and layout."""

from __future__ import annotations

import math
from typing import Any, SupportsIndex, overload

from .errors import InvalidValueError


class _Member:
    """A member of one of the ABI's enumerations. There is one object for each."""

    __slots__ = ("_name", "_number")

    def __init__(self, name: str, number: int) -> None:
        self._name = name
        self._number = number

    def __repr__(self) -> str:
        return f"keyrail.{self._name}"

    def __reduce__(self) -> str:
        return self._name


class dtype(_Member):
    __slots__ = ("is_complex", "is_floating_point", "is_signed", "itemsize")

    def __init__(self, name: str, number: int, itemsize: int) -> None:
        super().__init__(name, number)
        self.itemsize = itemsize
        self.is_floating_point = "float" in name
        self.is_complex = "complex" in name
        self.is_signed = name not in ("uint8", "bool_")

    def __repr__(self) -> str:
        return super().__repr__().removesuffix("_")


class layout(_Member):
    __slots__ = ()


class memory_format(_Member):
    __slots__ = ()


DTYPES = (
    uint8 := dtype("uint8", 0, 1),
    int8 := dtype("int8", 1, 1),
    int16 := dtype("int16", 2, 2),
    int32 := dtype("int32", 3, 4),
    int64 := dtype("int64", 4, 8),
    float16 := dtype("float16", 5, 2),
    float32 := dtype("float32", 6, 4),
    float64 := dtype("float64", 7, 8),
    complex64 := dtype("complex64", 9, 8),
    complex128 := dtype("complex128", 10, 16),
    bool_ := dtype("bool_", 11, 1),
    bfloat16 := dtype("bfloat16", 15, 2),
)

LAYOUTS = (strided := layout("strided", 0),)

MEMORY_FORMATS = (
    contiguous_format := memory_format("contiguous_format", 0),
    preserve_format := memory_format("preserve_format", 1),
    channels_last := memory_format("channels_last", 2),
    channels_last_3d := memory_format("channels_last_3d", 3),
)


def as_dtype(given: Any) -> dtype | None:
    """Python's own types stand for the dtypes that hold them."""
    if given is None or isinstance(given, dtype):
        return given
    for builtin, meant in ((bool, bool_), (int, int64), (float, float64)):
        if given is builtin:
            return meant
    raise TypeError(f"dtype must be a keyrail.dtype, got {given!r}")


class device:
    """A device's name. Whether there is such a device is found out when it is used."""

    __slots__ = ("index", "type")
    type: str
    index: int | None

    def __init__(self, type: str | device, index: int | None = None) -> None:
        if not isinstance(type, str | device):
            raise TypeError(f"a device is given by its name, such as 'cuda:1', not by {type!r}")
        name = str(type) if index is None else f"{type}:{index}"
        self.type, colon, digits = name.partition(":")
        if not self.type or (colon and not (digits.isascii() and digits.isdigit())):
            raise InvalidValueError(f"a device is NAME or NAME:INDEX, not {name!r}")
        self.index = int(digits) if colon else None

    def __str__(self) -> str:
        return self.type if self.index is None else f"{self.type}:{self.index}"

    def __repr__(self) -> str:
        index = "" if self.index is None else f", index={self.index}"
        return f"device(type={self.type!r}{index})"

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, device):
            return NotImplemented
        return (self.type, self.index or 0) == (other.type, other.index or 0)

    def __hash__(self) -> int:
        return hash((self.type, self.index or 0))

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (str(self),)


class Size(tuple[int, ...]):
    __slots__ = ()

    def numel(self) -> int:
        return math.prod(self)

    @overload
    def __getitem__(self, index: SupportsIndex) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> Size: ...
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return Size(item) if isinstance(index, slice) else item

    def __add__(self, other: Any) -> Size:
        return Size(super().__add__(other))

    def __repr__(self) -> str:
        return f"keyrail.Size({list(self)})"


class finfo:
    """The limits of a floating dtype, or of a complex one's parts."""

    def __init__(self, type: dtype = float32) -> None:
        if type not in _FLOAT_FORMATS:
            raise TypeError(f"finfo needs a floating dtype, got {type}; iinfo takes integers")
        exponent, fraction = _FLOAT_FORMATS[type]
        highest_power = (1 << (exponent - 1)) - 1
        self.bits = 1 + exponent + fraction
        self.eps = math.ldexp(1, -fraction)
        self.max = math.ldexp(2 - self.eps, highest_power)
        self.min = -self.max
        self.tiny = self.smallest_normal = math.ldexp(1, 1 - highest_power)


# Bits of exponent and of fraction.
_FLOAT_FORMATS = {
    float16: (5, 10),
    bfloat16: (8, 7),
    float32: (8, 23),
    float64: (11, 52),
    complex64: (8, 23),
    complex128: (11, 52),
}


class iinfo:
    """The limits of an integer dtype."""

    def __init__(self, type: dtype) -> None:
        if type not in (uint8, int8, int16, int32, int64):
            raise TypeError(f"iinfo needs an integer dtype, got {type}; finfo takes floats")
        self.bits = 8 * type.itemsize
        self.min = -(1 << (self.bits - 1)) if type.is_signed else 0
        self.max = self.min + (1 << self.bits) - 1


def get_default_dtype() -> dtype:
    return float32
