"""The Tensor class: the part of it that is not simply an operator."""

from __future__ import annotations

import builtins
import copy
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from . import _C, _creation, _exchange, _functions, _indexing, _printing, _types
from ._methods import OperatorMethods
from ._registry import aten, method, symbol
from .autograd import refuse_gradients
from .errors import InvalidValueError, OutOfRangeError

_Subclass = TypeVar("_Subclass", bound="Tensor")


def _operator(name: str) -> Callable[[Any, Any], Tensor]:
    return symbol(name)


def _unary(name: str) -> Callable[[Any], Tensor]:
    return method(name)


def _derived(apply: Callable[[Any, Any], Tensor]) -> Callable[[Any, Any], Tensor]:
    """A Python operator that no operator has the arguments of."""

    def operator(self: Tensor, other: Any) -> Any:
        is_operand = isinstance(other, int | float | complex | Tensor)
        return (
            apply(self, other) if is_operand or _exchange.is_numpy_scalar(other) else NotImplemented
        )

    return operator


def _reflected(name: str, **options: Any) -> Callable[[Any, Any], Tensor]:
    return _derived(lambda self, other: getattr(aten, name)(other, self, **options))


def _cast(dtype: _types.dtype) -> Callable[[Any], Tensor]:
    def cast(self: Tensor, memory_format: _types.memory_format | None = None) -> Tensor:
        return self.to(dtype=dtype, memory_format=memory_format)

    return cast


def _rebuild(cls: type[Tensor], elements: bytes, dtype: Any, sizes: Any, device: Any) -> Tensor:
    """Pickles name this function."""
    return aten.view(_C.from_bytes(elements, dtype), sizes).to(device).as_subclass(cls)


class Tensor(OperatorMethods):
    """`Tensor(data)` and `Tensor(*sizes)` make float32 tensors, as in PyTorch."""

    # The first import of the foreign buffer that this tensor views: see _exchange.
    _anchor: Tensor
    __array_priority__ = 1000
    layout = _types.strided
    grad = None
    grad_fn = None

    def __new__(cls: type[_Subclass], *args: Any) -> _Subclass:
        if all(isinstance(size, int) for size in args):
            source = aten.empty(args or 0)
        elif len(args) > 1:
            raise TypeError("Tensor takes sizes or one sequence; keyrail.tensor is more general")
        elif isinstance(args[0], Tensor):
            source = args[0]
        elif isinstance(args[0], _types.Size):
            source = aten.empty(args[0])
        else:
            source = _creation.as_tensor(args[0], _types.float32)
        return _C.TensorBase.__new__(cls, source)

    def as_subclass(self, cls: type[_Subclass]) -> _Subclass:
        """The same elements, as an instance of `cls`."""
        return _C.TensorBase.__new__(cls, self)

    # ---- What it is ----

    def _along(self, values: Sequence[builtins.int], dim: builtins.int | None) -> Any:
        if dim is None:
            return values
        if not -len(values) <= dim < len(values):
            raise OutOfRangeError(f"dimension {dim} is out of range for sizes {list(self.shape)}")
        return values[dim]

    def size(self, dim: builtins.int | None = None) -> Any:
        return self._along(self.shape, dim)

    def stride(self, dim: builtins.int | None = None) -> Any:
        return self._along(self._strides, dim)

    def is_contiguous(
        self, memory_format: _types.memory_format = _types.contiguous_format
    ) -> builtins.bool:
        rank = {_types.channels_last: 4, _types.channels_last_3d: 5}.get(memory_format)
        if rank is None:
            return self._is_row_major
        return self.ndim == rank and aten.permute(self, (0, *range(2, rank), 1))._is_row_major

    def element_size(self) -> builtins.int:
        return self.dtype.itemsize

    @property
    def itemsize(self) -> builtins.int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> builtins.int:
        return self.numel() * self.dtype.itemsize

    @property
    def is_cuda(self) -> builtins.bool:
        return self.device.type == "cuda"

    @property
    def is_meta(self) -> builtins.bool:
        return self.device.type == "meta"

    is_floating_point = _functions.is_floating_point
    is_complex = _functions.is_complex
    ndimension = _C.TensorBase.dim
    nelement = _C.TensorBase.numel

    # ---- Gradients ----

    @property
    def requires_grad(self) -> builtins.bool:
        return False

    @requires_grad.setter
    def requires_grad(self, requires_grad: builtins.bool) -> None:
        refuse_gradients(requires_grad)

    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        refuse_gradients(requires_grad)
        return self

    def backward(self, *args: Any, **kwargs: Any) -> None:
        raise NotImplementedError("Keyrail runs inference only and has no autograd")

    # ---- Views ----

    @property
    def data(self) -> Tensor:
        return aten.detach(self)

    @property
    def T(self) -> Tensor:
        return aten.permute(self, tuple(reversed(range(self.ndim))))

    @property
    def mT(self) -> Tensor:
        return aten.transpose(self, -2, -1)

    @property
    def real(self) -> Tensor:
        return aten.view_as_real(self)[..., 0] if self.dtype.is_complex else self

    @property
    def imag(self) -> Tensor:
        return aten.view_as_real(self)[..., 1]

    # ---- Conversions ----

    def to(
        self,
        *args: Any,
        device: _types.device | str | None = None,
        dtype: _types.dtype | None = None,
        non_blocking: builtins.bool = False,
        copy: builtins.bool = False,
        memory_format: _types.memory_format | None = None,
    ) -> Tensor:
        """`to(dtype)`, `to(device, dtype)` or `to(other)`. Gives itself if nothing changes."""
        rest = list(args)
        if rest and isinstance(rest[0], Tensor):
            device, dtype = rest[0].device, rest.pop(0).dtype
        if rest and isinstance(rest[0], str | _types.device | None):
            device = rest.pop(0)
        if rest and isinstance(rest[0], _types.dtype | None):
            dtype = rest.pop(0)
        if len(rest) > 2 or not all(isinstance(flag, builtins.bool) for flag in rest):
            raise TypeError(f"to() takes a device, a dtype or a tensor, got {args}")
        non_blocking, copy = *rest, *(non_blocking, copy)[len(rest) :]

        is_unchanged = (
            dtype in (None, self.dtype)
            and (device is None or _types.device(device) == self.device)
            and (
                memory_format in (None, _types.preserve_format) or self.is_contiguous(memory_format)
            )
        )
        if is_unchanged and not copy:
            return self
        return aten._to_copy(
            self, dtype=dtype, device=device, non_blocking=non_blocking, memory_format=memory_format
        )

    def cpu(self) -> Tensor:
        return self.to("cpu")

    def cuda(self, device: builtins.int | None = None) -> Tensor:
        return self.to(_types.device("cuda", device))

    def new_tensor(self, data: Any, *, dtype: Any = None, device: Any = None) -> Tensor:
        return _creation.tensor(data, dtype=dtype or self.dtype, device=device or self.device)

    def item(self) -> Any:
        if self.numel() != 1:
            raise InvalidValueError(f"a tensor of {self.numel()} elements is not one number")
        return _C.to_numbers(self)[0]

    def tolist(self) -> Any:
        items, sizes = _C.to_numbers(self), self.shape
        for dim in reversed(range(self.ndim)):
            size = sizes[dim]
            items = [items[i * size : (i + 1) * size] for i in range(math.prod(sizes[:dim]))]
        return items[0]

    def numpy(self, *, force: builtins.bool = False) -> Any:
        """An array over the same memory. With `force`, first brings the tensor to the host."""
        return _exchange.to_numpy(self.cpu() if force else self)

    def __array__(self, dtype: Any = None, copy: builtins.bool | None = None) -> Any:
        shared = self.numpy()
        array = shared.astype(shared.dtype if dtype is None else dtype, copy=builtins.bool(copy))
        if copy is False and array is not shared:
            raise ValueError(f"converting {self.dtype} to {dtype} needs a copy")
        return array

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[builtins.int, builtins.int] | None = None,
        dl_device: tuple[builtins.int, builtins.int] | None = None,
        copy: builtins.bool | None = None,
    ) -> object:
        return _exchange.to_dlpack(self, stream, max_version, dl_device, copy)

    def __dlpack_device__(self) -> tuple[builtins.int, builtins.int]:
        if not self.is_cpu:
            raise BufferError(f"a tensor on {self.device} cannot be shared; call .cpu() first")
        return _exchange.HOST

    def __bool__(self) -> builtins.bool:
        if self.numel() != 1:
            raise InvalidValueError(
                f"the truth of a tensor of {self.numel()} elements is ambiguous; use any() or all()"
            )
        return builtins.bool(self.item())

    def __int__(self) -> builtins.int:
        return builtins.int(self.item())

    def __float__(self) -> builtins.float:
        return builtins.float(self.item())

    def __complex__(self) -> builtins.complex:
        return builtins.complex(self.item())

    def __index__(self) -> builtins.int:
        if self.numel() != 1 or self.dtype.is_floating_point or self.dtype.is_complex:
            raise TypeError("only a tensor of one integer can serve as an index")
        return builtins.int(self.item())

    def __repr__(self) -> str:
        return _printing.to_text(self)

    def __format__(self, spec: str) -> str:
        is_number = self.ndim == 0 and not self.is_meta
        return format(self.item(), spec) if is_number else object.__format__(self, spec)

    # ---- Copies ----

    def _attributes(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_anchor"}

    def __reduce__(self) -> tuple[Any, ...]:
        source = (type(self), _C.to_bytes(self), self.dtype, tuple(self.shape), self.device)
        return _rebuild, source, self._attributes() or None

    def __copy__(self: _Subclass) -> _Subclass:
        made = self.as_subclass(type(self))
        vars(made).update(vars(self))
        return made

    def __deepcopy__(self: _Subclass, memo: dict[builtins.int, Any]) -> _Subclass:
        made = memo[id(self)] = aten.clone(self).as_subclass(type(self))
        vars(made).update(copy.deepcopy(self._attributes(), memo))
        return made

    # ---- As a container ----

    def __len__(self) -> builtins.int:
        if self.ndim == 0:
            raise TypeError("a 0-d tensor has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Tensor]:
        if self.ndim == 0:
            raise TypeError("a 0-d tensor cannot be iterated over")
        return iter(aten.unbind(self, 0))

    def __reversed__(self) -> Tensor:
        return aten.flip(self, (0,)) if self.ndim > 0 else self

    def __contains__(self, element: Any) -> builtins.bool:
        return builtins.bool(aten.any(aten.eq(self, element)))

    def __getitem__(self, index: Any) -> Tensor:
        return _indexing.get_item(self, index)

    __setitem__ = _indexing.set_item

    # ---- Methods that are hand-written functions ----

    def split(self, split_size: Any, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        return _functions.split(self, split_size, dim)

    nonzero = _functions.nonzero
    norm = _functions.norm
    stft = _functions.stft
    unique = _functions.unique
    unique_consecutive = _functions.unique_consecutive

    # ---- Python's operators ----

    __hash__ = object.__hash__
    __eq__ = _operator("eq")  # type: ignore[assignment]
    __ne__ = _operator("ne")  # type: ignore[assignment]
    __lt__ = _operator("lt")
    __le__ = _operator("le")
    __gt__ = _operator("gt")
    __ge__ = _operator("ge")

    __neg__ = _unary("neg")
    __pos__ = _unary("positive")
    __abs__ = _unary("abs")
    __invert__ = _unary("bitwise_not")

    __add__ = __radd__ = _operator("add")
    __sub__ = _operator("sub")
    __mul__ = __rmul__ = _operator("mul")
    __truediv__ = _operator("div")
    __floordiv__ = _derived(lambda self, other: aten.div(self, other, rounding_mode="floor"))
    __mod__ = _operator("remainder")
    __pow__ = _operator("pow")
    __matmul__ = _operator("matmul")
    __and__ = __rand__ = _operator("bitwise_and")
    __or__ = __ror__ = _operator("bitwise_or")
    __xor__ = __rxor__ = _operator("bitwise_xor")
    __lshift__ = _operator("bitwise_left_shift")
    __rshift__ = _operator("bitwise_right_shift")

    __rsub__ = _reflected("sub")
    __rtruediv__ = _reflected("div")
    __rfloordiv__ = _reflected("div", rounding_mode="floor")
    __rmod__ = _reflected("remainder")
    __rpow__ = _reflected("pow")
    __rlshift__ = _reflected("bitwise_left_shift")
    __rrshift__ = _reflected("bitwise_right_shift")

    __iadd__ = _operator("add_")
    __isub__ = _operator("sub_")
    __imul__ = _operator("mul_")
    __itruediv__ = _operator("div_")
    __ifloordiv__ = _derived(lambda self, other: aten.div_(self, other, rounding_mode="floor"))
    __imod__ = _operator("remainder_")
    __ipow__ = _operator("pow_")
    __iand__ = _operator("bitwise_and_")
    __ior__ = _operator("bitwise_or_")
    __ixor__ = _operator("bitwise_xor_")
    __ilshift__ = _operator("bitwise_left_shift_")
    __irshift__ = _operator("bitwise_right_shift_")

    # ---- Casts ----

    bool = _cast(_types.bool_)
    byte = _cast(_types.uint8)
    char = _cast(_types.int8)
    short = _cast(_types.int16)
    int = _cast(_types.int32)
    long = _cast(_types.int64)
    half = _cast(_types.float16)
    bfloat16 = _cast(_types.bfloat16)
    float = _cast(_types.float32)
    double = _cast(_types.float64)
    cfloat = _cast(_types.complex64)
    cdouble = _cast(_types.complex128)


_C.adopt_classes(Tensor)
