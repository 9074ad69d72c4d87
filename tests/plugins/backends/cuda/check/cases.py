"""The operators that benchmark.py times."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
import torch.nn.functional as functional

# Half a gigabyte of float32: ten times any GPU's cache.
ROWS, COLUMNS = 32768, 4096


@dataclass
class Case:
    """`function` is how a PyTorch user writes the operator. Both take `arguments`."""

    name: str
    operator: str
    function: Callable
    arguments: tuple
    # The most that Keyrail's time should be, as a share of PyTorch's.
    target: float | None = None


def randn(*sizes, dtype=torch.float32):
    return torch.randn(sizes, dtype=dtype, device="cuda")


def memory_bound():
    x, y, row = randn(ROWS, COLUMNS), randn(ROWS, COLUMNS), randn(COLUMNS)
    half, brain = x.half(), x.bfloat16()
    image, channel = x.view(128, 256, 64, 64), randn(256)
    statistics = (channel, channel, channel, channel.abs(), False, 0.1, 1e-5, False)
    return [
        Case("add", "add.Tensor", torch.add, (x, y)),
        Case("add, float16", "add.Tensor", torch.add, (half, y.half())),
        Case("add a row", "add.Tensor", torch.add, (x, row)),
        Case("multiply by a column", "mul.Tensor", torch.mul, (x, randn(ROWS, 1))),
        Case("relu", "relu", torch.relu, (x,)),
        Case("exp", "exp", torch.exp, (x,)),
        Case("sin", "sin", torch.sin, (x,)),
        Case("gelu", "gelu", functional.gelu, (x,)),
        Case("silu, bfloat16", "silu", functional.silu, (brain,)),
        Case("less than", "lt.Tensor", torch.lt, (x, y)),
        Case("to float16", "to.dtype", torch.Tensor.to, (x, torch.float16)),
        Case("transposing copy", "contiguous", torch.Tensor.contiguous, (x.t(),)),
        Case(
            "add, one operand transposed", "add.Tensor", torch.add, (x, y.view(COLUMNS, ROWS).t())
        ),
        Case("sum of all", "sum", torch.sum, (x,)),
        Case("sum of each row", "sum.dim_IntList", torch.sum, (x, [1])),
        Case("sum of each column", "sum.dim_IntList", torch.sum, (x, [0])),
        Case("sum of each row, float16", "sum.dim_IntList", torch.sum, (half, [1])),
        Case("amax of each row", "amax", torch.amax, (x, [1])),
        Case("argmax of each row", "argmax", torch.argmax, (x, 1)),
        Case("softmax", "softmax.int", torch.softmax, (x, 1)),
        Case("layer norm", "layer_norm", functional.layer_norm, (x, [COLUMNS], row, row)),
        Case("batch norm", "batch_norm", torch.batch_norm, (image, *statistics)),
    ]


def convolution(batch, inputs, outputs, size, kernel, stride=1):
    name = f"conv2d {batch}x{inputs}x{size}x{size} to {outputs}, {kernel}x{kernel}/{stride}"
    weight = randn(outputs, inputs, kernel, kernel)
    arguments = (randn(batch, inputs, size, size), weight, None, [stride] * 2, [kernel // 2] * 2)
    return Case(name, "conv2d", torch.conv2d, arguments)


def attention(batch, heads, length, features):
    arguments = tuple(randn(batch, heads, length, features) for _ in range(3))
    function = functional.scaled_dot_product_attention
    return Case(
        f"attention {batch}x{heads}x{length}x{features}", function.__name__, function, arguments
    )


def others():
    square, brain = randn(4096, 4096), randn(4096, 4096, dtype=torch.bfloat16)
    layer = (randn(64, 384), randn(1536, 384), randn(1536))
    return [
        Case("add of 4 floats", "add.Tensor", torch.add, (randn(4), randn(4)), target=0.6),
        Case("mm 4096x4096", "mm", torch.mm, (square, square)),
        Case("mm 4096x4096, bfloat16", "mm", torch.mm, (brain, brain)),
        Case("linear 64x384 to 1536", "linear", functional.linear, layer),
        Case("sort 64x50257", "sort", torch.sort, (randn(64, 50257),)),
        Case("topk 50 of 1x50257", "topk", torch.topk, (randn(1, 50257), 50)),
        convolution(1, 3, 64, 224, 7, 2),
        convolution(1, 64, 64, 56, 3),
        convolution(1, 128, 256, 28, 1, 2),
        convolution(1, 256, 256, 14, 3),
        convolution(1, 512, 512, 7, 3),
        convolution(4, 256, 256, 14, 3),
        convolution(4, 64, 64, 56, 3),
        convolution(16, 256, 256, 14, 3),
        convolution(64, 128, 128, 28, 3),
        attention(1, 12, 64, 32),
        attention(1, 12, 256, 64),
        attention(1, 12, 1, 64),
        attention(2, 12, 256, 64),
        attention(8, 12, 1024, 64),
        attention(1, 8, 2048, 128),
    ]
