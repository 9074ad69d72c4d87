"""Whether a result is PyTorch's, at PyTorch's tolerances."""

import functools
from dataclasses import dataclass
from enum import Enum, auto

import torch
from torch.testing._comparison import default_tolerances

from opinfo.bridge import Lacking, copied, described, leaves, map_leaves
from opinfo.report import Failure, Kind

# How PyTorch turns a call down.
REFUSALS = (RuntimeError, TypeError, ValueError, IndexError, AssertionError)


class Values(Enum):
    """What can be asked of a result's elements."""

    EQUAL = auto()
    RANDOM = auto()
    # Strides are compared in their place.
    UNINITIALISED = auto()


@dataclass
class Tolerance:
    """An entry's overrides, which apply where they are wider than assert_close's defaults."""

    rtol: float = 0.0
    atol: float = 0.0

    def close(self, actual, expected):
        if not (expected.is_floating_point() or expected.is_complex()):
            return actual == expected
        rtol, atol = default_tolerances(expected)
        return actual.isclose(expected, max(rtol, self.rtol), max(atol, self.atol), equal_nan=True)


def widened(leaf):
    wide = {torch.complex64: torch.complex128}
    wide |= dict.fromkeys((torch.float16, torch.bfloat16, torch.float32), torch.float64)
    if isinstance(leaf, torch.Tensor):
        return leaf.to(wide.get(leaf.dtype, leaf.dtype))
    return wide.get(leaf, leaf) if isinstance(leaf, torch.dtype) else leaf


def outcome(function, args, kwargs):
    """What a call returns, and its arguments afterwards. It works on copies."""
    args, kwargs = copied((args, kwargs))
    return function(*args, **kwargs), args, kwargs


def widened_with_its_strides(leaf):
    wide = widened(leaf)
    if not isinstance(leaf, torch.Tensor) or leaf.layout != torch.strided:
        return wide
    return wide.new_empty_strided(leaf.shape, leaf.stride()).copy_(wide)


def leaf_in_float64(index, function, args, kwargs):
    wide_args, wide_kwargs = map_leaves(widened, (args, kwargs))
    try:
        # Otherwise a kernel of PyTorch's that ignores them would seem only to round badly.
        if "out" in kwargs:
            wide_kwargs["out"] = map_leaves(widened_with_its_strides, kwargs["out"])
        return leaves(outcome(function, wide_args, wide_kwargs))[index]
    except REFUSALS:
        return None


def is_nearer(ours, theirs, exact, tolerance):
    """Where `ours` is within the tolerance of `exact`, or no further from it than `theirs` is."""
    is_comparable = isinstance(exact, torch.Tensor) and exact.shape == ours.shape
    if not is_comparable or exact.dtype == ours.dtype:
        return torch.zeros_like(ours, dtype=torch.bool)
    nearer = (widened(ours) - exact).abs() <= (widened(theirs) - exact).abs()
    return nearer | tolerance.close(ours, exact.to(ours.dtype))


def is_view_of(tensor, arguments):
    if tensor.layout != torch.strided or tensor.numel() == 0:
        return False
    return any(
        isinstance(argument, torch.Tensor)
        and argument.layout == torch.strided
        and argument.untyped_storage() is tensor.untyped_storage()
        for argument in arguments
    )


def strides_that_matter(tensor):
    pairs = zip(tensor.shape, tensor.stride(), strict=True)
    return [stride for size, stride in pairs if size > 1 and tensor.numel() > 0]


def difference_of_form(ours, theirs, values):
    """In words, how two leaves differ in anything but the elements of tensors."""
    if type(ours) is not type(theirs):
        return f"is {ours!r:.60}, not {theirs!r:.60}"
    if not isinstance(theirs, torch.Tensor):
        is_same = ours == theirs or (ours != ours and theirs != theirs)
        return None if is_same else f"is {ours!r}, not {theirs!r}"
    if (ours.dtype, ours.shape, ours.layout) != (theirs.dtype, theirs.shape, theirs.layout):
        return f"is {described(ours)}, not {described(theirs)}"
    if values == Values.UNINITIALISED and strides_that_matter(ours) != strides_that_matter(theirs):
        return f"has the strides {ours.stride()}, not {theirs.stride()}"
    return None


def difference_of_elements(ours, theirs, tolerance, exact):
    if torch.equal(ours, theirs) or (close := tolerance.close(ours, theirs)).all():
        return None
    fair = close | is_nearer(ours, theirs, exact(), tolerance)
    at = tuple((~close if fair.all() else ~fair).nonzero()[0].tolist())
    return Failure(
        Kind.ROUNDING if fair.all() else Kind.WRONG,
        f"differs in {(~close).sum()} of {close.numel()} elements: "
        f"at {list(at)} it is {ours[at].item()}, not {theirs[at].item()}",
    )


def difference(actual, expected, call, tolerance, values):
    """The worst Failure that tells two outcomes of `call` apart, or None."""
    actual, expected, count = leaves(actual), leaves(expected), len(leaves(expected[0]))
    if len(actual) != len(expected):
        return Failure(Kind.WRONG, f"{len(actual) - len(expected):+} results")

    rounding = None
    for i, (ours, theirs) in enumerate(zip(actual, expected, strict=True)):
        if ours is theirs:
            continue
        place = f"result {i}" if i < count else f"argument {i - count} afterwards"
        if detail := difference_of_form(ours, theirs, values):
            return Failure(Kind.WRONG, f"{place} {detail}")
        if not isinstance(theirs, torch.Tensor):
            continue
        if i < count and (is_view := is_view_of(ours, actual[count:])) != is_view_of(
            theirs, expected[count:]
        ):
            verb = "should not share" if is_view else "should share"
            return Failure(Kind.WRONG, f"{place} {verb} an argument's memory")
        if values != Values.EQUAL or not theirs.is_cpu:
            continue
        exact = functools.partial(leaf_in_float64, i, *call)
        if failure := difference_of_elements(ours.to_dense(), theirs.to_dense(), tolerance, exact):
            failure.detail = f"{place} {failure.detail}"
            if failure.kind == Kind.WRONG:
                return failure
            rounding = failure
    return rounding


def attempt(function, args, kwargs):
    """The outcome of a call that Keyrail computes, or a Failure."""
    try:
        return outcome(function, args, kwargs)
    except Lacking as lacking:
        return Failure(Kind.LACKING, str(lacking))
    except Exception as error:
        return Failure(Kind.WRONG, f"raised {error!r}")


def missing_error(error_type, function, args, kwargs):
    """A Failure, unless a call that Keyrail computes raises that type of error."""
    try:
        outcome(function, args, kwargs)
    except Lacking as lacking:
        return Failure(Kind.LACKING, str(lacking))
    except error_type:
        return None
    except Exception as error:
        return Failure(Kind.WRONG, f"raised no {error_type.__name__}, but {error!r}")
    return Failure(Kind.WRONG, f"raised no {error_type.__name__}")
