"""The Tensor class: the part of it that is not simply an operator."""

from __future__ import annotations

import builtins
from collections.abc import Callable, Iterator, Sequence
from typing import Any, ClassVar, TypeVar

from . import (
    _C,
    _conversions,
    _copying,
    _creation,
    _exchange,
    _functions,
    _indexing,
    _names,
    _printing,
    _subclasses,
    _types,
)
from ._autograd import refuse_gradients
from ._methods import OperatorMethods
from ._overrides import overridable
from ._registry import aten, method
from ._symbols import derived, operator, reflected

_Subclass = TypeVar("_Subclass", bound="Tensor")


class Tensor(OperatorMethods):
    """`Tensor(data)` and `Tensor(*sizes)` make float32 tensors, as in PyTorch."""

    _type_number: ClassVar[builtins.int] = 0
    __array_priority__ = 1000
    layout = _types.strided
    grad = None
    grad_fn = None

    def __new__(cls: builtins.type[_Subclass], *args: Any) -> _Subclass:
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
        return _subclasses.as_subclass(source, cls)

    # ---- Subclasses ----

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        # The default handler would stand in a wrapper's way.
        owner = next(base for base in cls.__mro__ if "__keyrail_function__" in vars(base))
        if _subclasses.is_wrapper(cls) and owner is Tensor:
            cls.__keyrail_function__ = None  # type: ignore[assignment, method-assign]

    @classmethod
    def __keyrail_function__(
        cls,
        func: Callable[..., Any],
        types: Sequence[builtins.type],
        args: Sequence[Any] = (),
        kwargs: dict[str, Any] | None = None,
    ) -> Any:
        """Serves each call on a subclass's tensors. A subclass sets it to None to opt out."""
        return _subclasses.default_handler(cls, func, types, args, kwargs)

    as_subclass = _subclasses.as_subclass
    _make_wrapper_subclass = staticmethod(_subclasses.make_wrapper)

    # ---- What it is ----

    @overridable
    def size(self, dim: _names.Dim | None = None) -> Any:
        return self.shape if dim is None else self.shape[_names.position_of(self, dim)]

    @overridable
    def stride(self, dim: _names.Dim | None = None) -> Any:
        return self._strides if dim is None else self._strides[_names.position_of(self, dim)]

    @overridable
    def element_size(self) -> builtins.int:
        return self.dtype.itemsize

    @property
    def itemsize(self) -> builtins.int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> builtins.int:
        return self.shape.numel() * self.dtype.itemsize

    @property
    def is_cuda(self) -> builtins.bool:
        return self.device.type == "cuda"

    @property
    def is_meta(self) -> builtins.bool:
        return self.device.type == "meta"

    is_contiguous = _conversions.is_contiguous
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

    @overridable
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Tensor:
        refuse_gradients(requires_grad)
        return self

    @overridable
    def backward(self, *args: Any, **kwargs: Any) -> None:
        refuse_gradients(True)

    # ---- Views ----

    @property
    def data(self) -> Tensor:
        return aten.detach(self)

    @data.setter
    def data(self, source: Tensor) -> None:
        aten.set_(self, source)

    @property
    def T(self) -> Tensor:
        return aten.permute(self, tuple(reversed(range(self.ndim))))

    @property
    def mT(self) -> Tensor:
        return aten.transpose(self, -2, -1)

    @property
    def H(self) -> Tensor:
        return aten.conj(aten.t(self))

    @property
    def mH(self) -> Tensor:
        return aten.conj(self.mT)

    @property
    def real(self) -> Tensor:
        return aten.real(self)

    @property
    def imag(self) -> Tensor:
        return aten.imag(self)

    # ---- Names ----

    has_names = _names.has_names
    rename = _names.rename
    rename_ = _names.rename_
    refine_names = _names.refine_names
    align_to = _names.align_to
    align_as = _names.align_as
    flatten = _names.flatten
    unflatten = _names.unflatten
    diagonal = _names.diagonal

    # ---- Conversions and copies ----

    to = _conversions.to
    cpu = _conversions.cpu
    cuda = _conversions.cuda
    new_tensor = _conversions.new_tensor
    item = _conversions.item
    tolist = _conversions.tolist
    numpy = _conversions.numpy
    __array__ = _conversions.as_array
    __bool__ = _conversions.as_bool
    __index__ = _conversions.as_index
    __dlpack__ = _exchange.to_dlpack
    __dlpack_device__ = _exchange.dlpack_device
    __reduce__ = _copying.reduce
    __copy__ = _copying.shallow_copy
    __deepcopy__ = _copying.deep_copy

    def __int__(self) -> builtins.int:
        return builtins.int(self.item())

    def __float__(self) -> builtins.float:
        return builtins.float(self.item())

    def __complex__(self) -> builtins.complex:
        return builtins.complex(self.item())

    def __repr__(self) -> str:
        return _printing.to_text(self)

    def __format__(self, spec: str) -> str:
        is_number = self.ndim == 0 and not self.is_meta
        return format(self.item(), spec) if is_number else object.__format__(self, spec)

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

    @overridable
    def __getitem__(self, index: Any) -> Tensor:
        return _indexing.get_item(self, index)

    @overridable
    def __setitem__(self, index: Any, value: Any) -> None:
        _indexing.set_item(self, index, value)

    # ---- Methods that are hand-written functions ----

    @overridable
    def split(self, split_size: Any, dim: builtins.int = 0) -> tuple[Tensor, ...]:
        return _functions.split(self, split_size, dim)

    nonzero = _functions.nonzero
    norm = _functions.norm
    stft = _functions.stft
    unique = _functions.unique
    unique_consecutive = _functions.unique_consecutive

    # ---- Python's operators ----

    __hash__ = object.__hash__
    __eq__ = operator("eq")  # type: ignore[assignment]
    __ne__ = operator("ne")  # type: ignore[assignment]
    __lt__, __le__, __gt__, __ge__ = map(operator, ("lt", "le", "gt", "ge"))

    __neg__: Callable[[Any], Tensor] = method("neg")
    __pos__: Callable[[Any], Tensor] = method("positive")
    __abs__: Callable[[Any], Tensor] = method("abs")
    __invert__: Callable[[Any], Tensor] = method("bitwise_not")

    __add__ = __radd__ = operator("add")
    __sub__ = operator("sub")
    __mul__ = __rmul__ = operator("mul")
    __truediv__ = operator("div")
    __floordiv__ = derived("__floordiv__", "div", rounding_mode="floor")
    __mod__ = operator("remainder")
    __pow__ = operator("pow")
    __matmul__ = operator("matmul")
    __and__ = __rand__ = operator("bitwise_and")
    __or__ = __ror__ = operator("bitwise_or")
    __xor__ = __rxor__ = operator("bitwise_xor")
    __lshift__ = operator("bitwise_left_shift")
    __rshift__ = operator("bitwise_right_shift")

    __rsub__ = reflected("__rsub__", "sub")
    __rtruediv__ = reflected("__rtruediv__", "div")
    __rfloordiv__ = reflected("__rfloordiv__", "div", rounding_mode="floor")
    __rmod__ = reflected("__rmod__", "remainder")
    __rpow__ = reflected("__rpow__", "pow")
    __rmatmul__ = reflected("__rmatmul__", "matmul")
    __rlshift__ = reflected("__rlshift__", "bitwise_left_shift")
    __rrshift__ = reflected("__rrshift__", "bitwise_right_shift")

    __iadd__ = operator("add_")
    __isub__ = operator("sub_")
    __imul__ = operator("mul_")
    __itruediv__ = operator("div_")
    __ifloordiv__ = derived("__ifloordiv__", "div_", rounding_mode="floor")
    __imod__ = operator("remainder_")
    __ipow__ = operator("pow_")
    __iand__ = operator("bitwise_and_")
    __ior__ = operator("bitwise_or_")
    __ixor__ = operator("bitwise_xor_")
    __ilshift__ = operator("bitwise_left_shift_")
    __irshift__ = operator("bitwise_right_shift_")

    # ---- Casts ----

    bool = _conversions.caster("bool", _types.bool_)
    byte = _conversions.caster("byte", _types.uint8)
    char = _conversions.caster("char", _types.int8)
    short = _conversions.caster("short", _types.int16)
    int = _conversions.caster("int", _types.int32)
    long = _conversions.caster("long", _types.int64)
    half = _conversions.caster("half", _types.float16)
    bfloat16 = _conversions.caster("bfloat16", _types.bfloat16)
    float = _conversions.caster("float", _types.float32)
    double = _conversions.caster("double", _types.float64)
    cfloat = _conversions.caster("cfloat", _types.complex64)
    cdouble = _conversions.caster("cdouble", _types.complex128)
    type = _conversions.with_type


_C.adopt_classes(Tensor)
