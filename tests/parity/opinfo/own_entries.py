"""Entries for the Core overloads that PyTorch's samples reach in too few dtypes, or not at all.

Each is tried in all eight dtypes, and a call that PyTorch refuses is passed over.
"""

import functools
import itertools

import torch
from torch.testing import make_tensor
from torch.testing._internal.common_dtype import all_types_and
from torch.testing._internal.opinfo.core import OpInfo, SampleInput

from opinfo.report import OWN_PREFIX

OWN_ENTRIES = []
SHAPES = ((), (0, 3), (5,), (3, 1, 20))
NUMBERS = (True, 3, -2, 2.5)


def overload_named(name):
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def samples_for(*names, keep=lambda result: result):
    """Declares entries from a generator of samples, which is given a maker of tensors."""

    def declare(generate):
        def samples(entry, device, dtype, requires_grad, **kwargs):
            return generate(functools.partial(make_tensor, device=device, dtype=dtype))

        def call(operator, /, *args, **kwargs):
            return keep(operator(*args, **kwargs))

        for name in names:
            entry = OpInfo(
                OWN_PREFIX + name,
                op=functools.partial(call, overload_named(name)),
                dtypes=all_types_and(torch.bfloat16, torch.float16, torch.bool),
                sample_inputs_func=samples,
                supports_out=False,
            )
            OWN_ENTRIES.append(entry)
        return generate

    return declare


@samples_for(
    *(f"{name}.Scalar" for name in ("add", "sub", "mul", "div", "fmod", "remainder", "fill")),
    *(f"{name}.Scalar" for name in ("eq", "ne", "lt", "le", "gt", "ge")),
    *(f"bitwise_{name}.Scalar" for name in ("and", "or", "xor")),
    "pow.Tensor_Scalar",
)
def tensor_and_number(make):
    for shape, number in itertools.product(SHAPES, NUMBERS):
        yield SampleInput(make(shape), number)


@samples_for("div.Scalar_mode")
def division_by_number(make):
    for shape, number, mode in itertools.product(SHAPES, NUMBERS, (None, "floor", "trunc")):
        yield SampleInput(make(shape), number, rounding_mode=mode)


@samples_for("pow.Scalar")
def number_and_exponents(make):
    for number, shape in itertools.product(NUMBERS, SHAPES):
        yield SampleInput(number, make(shape, low=0, high=4))


@samples_for("alias", "sym_numel", "sym_storage_offset", "sym_is_contiguous")
def one_tensor(make):
    for shape in SHAPES:
        yield SampleInput(make(shape))
    yield SampleInput(make(4, 6)[1:, 2:].T)


@samples_for("sym_size.int", "sym_stride.int")
def tensor_and_dim(make):
    for shape, dim in itertools.product(SHAPES, (0, -1)):
        yield SampleInput(make(shape), dim)


@samples_for("copy")
def target_and_source(make):
    for shape in SHAPES:
        yield SampleInput(make(shape), make(shape))
        yield SampleInput(make(shape), make(shape[-1:], dtype=torch.uint8))


@samples_for("col2im")
def columns_of_images(make):
    # The columns' shape, then the image's size, the kernel, dilation, padding and stride.
    yield SampleInput(make(2, 12, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1])
    yield SampleInput(make(12, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1])
    yield SampleInput(make(0, 4, 12), [4, 5], [2, 2], [1, 1], [0, 0], [1, 1])
    yield SampleInput(make(1, 12, 12), [7, 8], [3, 2], [2, 1], [1, 0], [2, 2])


@samples_for("embedding")
def tables_and_indices(make):
    for shape in SHAPES:
        yield SampleInput(make(6, 5), make(shape, dtype=torch.int64, low=0, high=6))


@samples_for("native_dropout")
def dropout_rates(make):
    for shape, rate, is_training in itertools.product(SHAPES[::-1], (0.3, 0, 1), (True, False)):
        yield SampleInput(make(shape), rate, is_training)


@samples_for("randperm")
def permutation_lengths(make):
    for length in (100, 7, 1, 0):
        yield SampleInput(length, dtype=make(0).dtype)


@samples_for("rand")
def uniform_shapes(make):
    for shape in SHAPES[::-1]:
        yield SampleInput(shape, dtype=make(0).dtype)


@samples_for("_native_batch_norm_legit_no_training")
def batches_with_statistics(make):
    for shape, is_affine in itertools.product(((4, 3), (2, 3, 5), (2, 3, 4, 4)), (True, False)):
        weight, bias = (make(3) if is_affine else None for _ in range(2))
        yield SampleInput(make(shape), weight, bias, make(3), make(3, low=1), 0.1, 1e-5)


# Its other results are for the backward pass, and PyTorch leaves some of them uninitialised.
@samples_for("_embedding_bag", keep=lambda results: results[0])
def bags(make):
    indices, offsets = torch.tensor([1, 4, 4, 0, 2, 5, 1]), torch.tensor([0, 3, 3, 7])
    for mode, has_end, padding in itertools.product(range(3), (False, True), (-1, 4)):
        yield SampleInput(make(6, 5), indices, offsets, False, mode, False, None, has_end, padding)
    yield SampleInput(make(6, 5), indices.int(), offsets.int(), False, 0, False, make(7))
