"""Times pointwise and reduction kernels on a million floats, in Keyrail and PyTorch in turn."""

import argparse
import os
import re
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

# In milliseconds, as long as Keyrail's. By default LLVM's OpenMP threads spin for 200, and would
# hold a core all through Keyrail's turn.
os.environ["KMP_BLOCKTIME"] = "2"

import torch

import keyrail

SIDE = 1000
CALLS_PER_TURN = 5

# Each is given the library, which is spelled alike on both sides, and then its operands.
Kernel = Callable[..., Any]

UNARY: dict[str, Kernel] = {
    "neg": lambda lib, x: -x,
    "abs": lambda lib, x: x.abs(),
    "floor": lambda lib, x: x.floor(),
    "times a number": lambda lib, x: x * 2.5,
    "square": lambda lib, x: x**2,
    "clamp": lambda lib, x: x.clamp(-1, 1),
    "reciprocal": lambda lib, x: x.reciprocal(),
    "exp": lambda lib, x: x.exp(),
    "sin": lambda lib, x: x.sin(),
    "tanh": lambda lib, x: x.tanh(),
    "erf": lambda lib, x: x.erf(),
    "relu": lambda lib, x: x.relu(),
    "sigmoid": lambda lib, x: x.sigmoid(),
    "silu": lambda lib, x: lib.ops.aten.silu(x),
    "hardswish": lambda lib, x: lib.ops.aten.hardswish(x),
    "gelu": lambda lib, x: lib.ops.aten.gelu(x),
    "gelu, by tanh": lambda lib, x: lib.ops.aten.gelu(x, approximate="tanh"),
    "contiguous copy": lambda lib, x: x.clone(memory_format=lib.contiguous_format),
    "to float16": lambda lib, x: x.to(lib.float16),
    "to bfloat16": lambda lib, x: x.to(lib.bfloat16),
    "to float64": lambda lib, x: x.to(lib.float64),
}
UNARY_OF_POSITIVES: dict[str, Kernel] = {
    "sqrt": lambda lib, x: x.sqrt(),
    "rsqrt": lambda lib, x: x.rsqrt(),
    "log": lambda lib, x: x.log(),
}
BINARY: dict[str, Kernel] = {
    "add": lambda lib, a, b, mask: a + b,
    "sub, with alpha": lambda lib, a, b, mask: a.sub(b, alpha=2),
    "mul": lambda lib, a, b, mask: a * b,
    "div": lambda lib, a, b, mask: a / b,
    "pow": lambda lib, a, b, mask: a**b,
    "maximum": lambda lib, a, b, mask: a.maximum(b),
    "less": lambda lib, a, b, mask: a < b,
    "where": lambda lib, a, b, mask: lib.where(mask, a, b),
}
REDUCTIONS: dict[str, Kernel] = {
    "sum": lambda lib, x, dim: x.sum(dim),
    "mean": lambda lib, x, dim: x.mean(dim),
    "prod": lambda lib, x, dim: x.prod(dim),
    "amax": lambda lib, x, dim: x.amax(dim),
    "argmax": lambda lib, x, dim: x.argmax(dim),
    "var": lambda lib, x, dim: x.var(dim),
    "2-norm": lambda lib, x, dim: lib.linalg.vector_norm(x, dim=dim),
    "logsumexp": lambda lib, x, dim: x.logsumexp(dim),
    "softmax": lambda lib, x, dim: x.softmax(dim),
    "cumsum": lambda lib, x, dim: x.cumsum(dim),
}


@dataclass
class Table:
    kernels: dict[str, Kernel]
    # PyTorch's operands for each column.
    layouts: dict[str, tuple[Any, ...]]


def unary_layouts(x: Any) -> dict[str, tuple[Any, ...]]:
    return {"contiguous": (x,), "broadcast": (x[0].expand_as(x),), "transposed": (x.T,)}


def tables() -> Iterator[Table]:
    torch.manual_seed(0)
    x = torch.randn(SIDE, SIDE)
    positives = torch.rand(SIDE, SIDE) + 0.5
    mask = torch.rand(SIDE, SIDE) < 0.5
    # Their product neither vanishes nor overflows.
    near_one = (x / 1000).exp()

    yield Table(UNARY, unary_layouts(x))
    yield Table(UNARY_OF_POSITIVES, unary_layouts(positives))
    others = {"contiguous": x, "by a row": x[0], "by a column": x[0, :, None], "transposed": x.T}
    yield Table(BINARY, {name: (positives, other, mask) for name, other in others.items()})
    yield Table(
        REDUCTIONS,
        {
            "all": (near_one.view(-1), 0),
            "rows": (near_one, 1),
            "columns": (near_one, 0),
            "rows of 4": (near_one.view(-1, 4), 1),
            "4 columns": (near_one.view(-1, 4), 0),
            "broadcast": (near_one[0].expand_as(x), 1),
            "transposed": (near_one.T, 1),
        },
    )


def call_times(work: Callable[[], Any]) -> Iterator[float]:
    """The first call is not timed, since it finds the other side's data in the caches."""
    # One thread's own clock leaves out the time that other programs take from it.
    clock = time.thread_time if torch.get_num_threads() == 1 else time.perf_counter
    if torch.get_num_threads() > 1:
        time.sleep(0.01)  # The other side's threads spin for a while before they sleep.
    work()
    for _ in range(CALLS_PER_TURN):
        start = clock()
        work()
        yield clock() - start


def measure(name: str, kernel: Kernel, operands: tuple[Any, ...], rounds: int) -> list[float]:
    """Keyrail's median time and PyTorch's. Both read the same memory."""
    shared = [keyrail.from_dlpack(x) if torch.is_tensor(x) else x for x in operands]
    sides = [partial(kernel, keyrail, *shared), partial(kernel, torch, *operands)]
    ours, theirs = torch.from_dlpack(sides[0]()), sides[1]()
    if not torch.allclose(ours.double(), theirs.double(), rtol=1e-3, atol=1e-5):
        sys.exit(f"error: {name}: the sides give different answers")
    del ours, theirs

    times: list[list[float]] = [[], []]
    for _ in range(rounds):
        for side, found in zip(sides, times, strict=True):
            found.extend(call_times(side))
    return [statistics.median(found) for found in times]


def print_line(label: str, cells: list[str]) -> None:
    print(f"{label:18}" + "".join(f"{cell:>14}" for cell in cells), flush=True)


def compare(only: re.Pattern[str], rounds: int) -> list[float]:
    """Prints the tables, and returns every ratio."""
    ratios = []
    for table in tables():
        kernels = {name: kernel for name, kernel in table.kernels.items() if only.search(name)}
        if kernels:
            print_line("", list(table.layouts))
        for name, kernel in kernels.items():
            pairs = [measure(name, kernel, operands, rounds) for operands in table.layouts.values()]
            ratios += [ours / theirs for ours, theirs in pairs]
            print_line(name, [f"{ours * 1e6:.0f} ({ours / theirs:.2f})" for ours, theirs in pairs])
    return ratios


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the rows to run")
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side (default: 7)")
    parser.add_argument("--threads", type=int, nargs="+", default=[1, 2], help="(default: 1 2)")
    arguments = parser.parse_args()
    if min(arguments.rounds, *arguments.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")

    for threads in arguments.threads:
        torch.set_num_threads(threads)
        keyrail.set_num_threads(threads)
        print(f"\nA million floats, threads: {threads}. Keyrail's us, and its ratio to PyTorch")
        if ratios := compare(arguments.only, arguments.rounds):
            slower = sum(ratio > 1 for ratio in ratios)
            verdict = f"MISSED in {slower} of {len(ratios)}" if slower else "met"
            print(f"greatest ratio {max(ratios):.2f}, target <= 1: {verdict}")


if __name__ == "__main__":
    with torch.inference_mode():
        main()
