"""The functions whose Python arguments are not those of one operator."""

from __future__ import annotations

import math
from collections.abc import Sequence
from string import ascii_lowercase, ascii_uppercase
from typing import TYPE_CHECKING, Any

from . import _C, _types
from ._overrides import overridable
from ._registry import aten, function
from .errors import InvalidValueError

if TYPE_CHECKING:
    from ._tensor import Tensor


def is_tensor(value: object, /) -> bool:
    return isinstance(value, _C.TensorBase)


@overridable
def is_floating_point(input: Tensor) -> bool:
    return input.dtype.is_floating_point


@overridable
def is_complex(input: Tensor) -> bool:
    return input.dtype.is_complex


@overridable
def numel(input: Tensor) -> int:
    return input.shape.numel()


def _gathered(tensors: Sequence[Any]) -> Sequence[Any]:
    """Tensors that were given one by one, or in one list."""
    return tensors[0] if len(tensors) == 1 and isinstance(tensors[0], list | tuple) else tensors


@overridable
def split(
    tensor: Tensor, split_size_or_sections: int | Sequence[int], dim: int = 0
) -> tuple[Tensor, ...]:
    is_list = isinstance(split_size_or_sections, Sequence)
    operator = function("split_with_sizes" if is_list else "split")
    return tuple(operator(tensor, split_size_or_sections, dim))


@overridable
def nonzero(input: Tensor, *, out: Tensor | None = None, as_tuple: bool = False) -> Any:
    if not as_tuple:
        return aten.nonzero(input, out=out)
    if out is not None:
        raise TypeError("nonzero takes no 'out' together with as_tuple=True")
    return aten.unbind(aten.nonzero(input if input.ndim > 0 else input[None]), 1)


@overridable
def broadcast_tensors(*tensors: Tensor) -> tuple[Tensor, ...]:
    sizes = broadcast_shapes(*(tensor.shape for tensor in tensors))
    return tuple(aten.expand(tensor, sizes) for tensor in tensors)


def broadcast_shapes(*shapes: int | Sequence[int]) -> _types.Size:
    lists = [[shape] if isinstance(shape, int) else list(shape) for shape in shapes]
    sizes = [1] * max(map(len, lists), default=0)
    for shape in lists:
        for dim, size in enumerate(shape, len(sizes) - len(shape)):
            if size < 0 or (size != 1 and sizes[dim] not in (1, size)):
                raise InvalidValueError(f"the sizes {lists} do not broadcast together")
            sizes[dim] = sizes[dim] if size == 1 else size
    return _types.Size(sizes)


@overridable
def meshgrid(*tensors: Any, indexing: str | None = None) -> tuple[Tensor, ...]:
    return tuple(aten.meshgrid(_gathered(tensors), indexing=indexing or "ij"))


@overridable
def block_diag(*tensors: Tensor) -> Tensor:
    return aten.block_diag(tensors)


@overridable
def cartesian_prod(*tensors: Tensor) -> Tensor:
    return aten.cartesian_prod(tensors)


@overridable
def atleast_1d(*tensors: Any) -> Any:
    return aten.atleast_1d(tensors[0] if len(tensors) == 1 else tensors)


@overridable
def atleast_2d(*tensors: Any) -> Any:
    return aten.atleast_2d(tensors[0] if len(tensors) == 1 else tensors)


@overridable
def atleast_3d(*tensors: Any) -> Any:
    return aten.atleast_3d(tensors[0] if len(tensors) == 1 else tensors)


def _subscripts(labels: Sequence[Any]) -> str:
    letters = ascii_uppercase + ascii_lowercase
    if not all(label is ... or 0 <= label < len(letters) for label in labels):
        raise InvalidValueError(f"einsum's labels are from 0 to {len(letters) - 1}, got {labels}")
    return "".join("..." if label is ... else letters[label] for label in labels)


@overridable
def einsum(*args: Any) -> Tensor:
    """`einsum("ij,jk", a, b)`, or with each operand's labels: `einsum(a, [0, 1], b, [1, 2])`."""
    if len(args) < 2:
        raise ValueError("einsum needs an equation and at least one operand")
    if isinstance(args[0], str):
        return aten.einsum(args[0], _gathered(args[1:]))
    equation = ",".join(map(_subscripts, args[1::2]))
    if len(args) % 2 == 1:
        equation += "->" + _subscripts(args[-1])
    return aten.einsum(equation, args[:-1:2])


@overridable
def tensordot(a: Tensor, b: Tensor, dims: Any = 2, out: Tensor | None = None) -> Tensor:
    if is_tensor(dims):
        dims = dims.item() if dims.numel() == 1 else dims.tolist()
    if isinstance(dims, int):
        if not 0 <= dims <= min(a.ndim, b.ndim):
            raise InvalidValueError(
                f"tensordot cannot contract {dims} dimensions of tensors with {a.ndim} and {b.ndim}"
            )
        dims = list(range(-dims, 0)), list(range(dims))
    left, right = dims
    return aten.tensordot(a, b, left, right, out=out)


@overridable
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    modes = {
        "use_mm_for_euclid_dist_if_necessary": None,
        "use_mm_for_euclid_dist": 1,
        "donot_use_mm_for_euclid_dist": 2,
    }
    return aten.cdist(x1, x2, p, choice("compute_mode", compute_mode, modes))


def choice(name: str, given: str, choices: dict[str, Any]) -> Any:
    """What an operator takes in place of a word."""
    if given not in choices:
        raise InvalidValueError(f"{name} must be one of {', '.join(choices)}, got {given!r}")
    return choices[given]


@overridable
def norm(
    input: Tensor,
    p: float | str | None = "fro",
    dim: int | Sequence[int] | None = None,
    keepdim: bool = False,
    out: Tensor | None = None,
    dtype: _types.dtype | None = None,
) -> Tensor:
    if p == "nuc":
        dims = (-2, -1) if dim is None else dim
        return aten.linalg_matrix_norm(input, p, dims, keepdim, dtype=dtype, out=out)
    order = 2 if p in ("fro", None) else p
    return aten.linalg_vector_norm(input, order, dim, keepdim, dtype=dtype, out=out)


def _asked_for(results: Any, inverse: bool, counts: bool) -> Any:
    kept = tuple(r for r, asked in zip(results, (True, inverse, counts), strict=True) if asked)
    return kept if len(kept) > 1 else kept[0]


@overridable
def unique(
    input: Tensor,
    sorted: bool = True,
    return_inverse: bool = False,
    return_counts: bool = False,
    dim: int | None = None,
) -> Any:
    if dim is None:
        results = aten._unique2(input, sorted, return_inverse, return_counts)
    else:
        results = aten.unique_dim(input, dim, sorted, return_inverse, return_counts)
    return _asked_for(results, return_inverse, return_counts)


@overridable
def unique_consecutive(
    input: Tensor, return_inverse: bool = False, return_counts: bool = False, dim: int | None = None
) -> Any:
    results = aten.unique_consecutive(input, return_inverse, return_counts, dim)
    return _asked_for(results, return_inverse, return_counts)


@overridable
def stft(
    input: Tensor,
    n_fft: int,
    hop_length: int | None = None,
    win_length: int | None = None,
    window: Tensor | None = None,
    center: bool = True,
    pad_mode: str = "reflect",
    normalized: bool = False,
    onesided: bool | None = None,
    return_complex: bool | None = None,
    align_to_window: bool | None = None,
) -> Tensor:
    if center:
        *batch, length = input.shape
        rows = aten.reshape(input, (1, math.prod(batch), length))
        padded = aten.pad(rows, (n_fft // 2, n_fft // 2), pad_mode)
        input = aten.reshape(padded, (*batch, padded.shape[-1]))
    return aten.stft(
        input,
        n_fft,
        hop_length,
        win_length,
        window,
        normalized=normalized,
        onesided=onesided,
        return_complex=return_complex,
        align_to_window=align_to_window,
    )
