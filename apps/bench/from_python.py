"""Times calls from Python in Keyrail and in PyTorch, in turn. Both must be importable."""

import argparse
import contextlib
import re
import statistics
import subprocess
import sys
import timeit
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import Any

import numpy
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torchvision import tv_tensors

import keyrail
from compare import Row, print_line, print_row
from sides import plain_environment

CALLS = 20_000
TIME_IMPORT = "import time; t = time.perf_counter(); import {}; print(time.perf_counter() - t)"

Measure = Callable[[], float]


def pass_on(self: object, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
    return func(*args, **(kwargs or {}))


@dataclass
class Package:
    """What the cases need, under one set of names."""

    module: ModuleType
    image: Any
    function_mode: Any
    dispatch_mode: Any
    has_override: Callable[[object], bool]


def mode_of(base: Any, handler: str) -> Any:
    return type("PassOn", (base,), {handler: pass_on})()


def timed(statement: str, within: Any = None, **names: object) -> Measure:
    def measure() -> float:
        with within or contextlib.nullcontext():
            return min(timeit.repeat(statement, number=CALLS // 10, repeat=10, globals=names))

    return lambda: measure() / (CALLS // 10)


def time_import(name: str) -> float:
    command = [sys.executable, "-c", TIME_IMPORT.format(name)]
    return float(subprocess.check_output(command, env=plain_environment()))


def cases(package: Package) -> Iterator[tuple[Row, Measure]]:
    module = package.module
    x = module.ones(4)
    yield Row("Python: add of 4 floats", 0.25), timed("x + x", x=x)
    yield Row("Python: add, named", 0.25), timed("x + x", x=module.ones(4, names=("N",)))
    image = package.image(module.ones(1, 2, 2))
    yield Row("Python: add, on an Image", 0.15), timed("x + x", x=image)
    yield Row("Python: add, function mode", 0.5), timed("x + x", package.function_mode, x=x)
    yield Row("Python: add, dispatch mode", 0.5), timed("x + x", package.dispatch_mode, x=x)
    yield Row("Python: has_override_unary", 1.0), timed("f(x)", f=package.has_override, x=x)
    yield Row("Python: x[1]"), timed("x[1]", x=x)
    yield Row("Python: import", 0.1), lambda: time_import(module.__name__)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the rows to run")
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side (default: 7)")
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", "Named tensors")

    def compare(row: Row, ours: Measure, theirs: Measure) -> None:
        if arguments.only.search(row.label):
            turns = [(ours(), theirs()) for _ in range(arguments.rounds)]
            print_row(row, *map(statistics.median, zip(*turns, strict=True)))

    ours = Package(
        keyrail,
        keyrail.tv_tensors.Image,
        mode_of(keyrail.FunctionMode, "__keyrail_function__"),
        mode_of(keyrail.DispatchMode, "__keyrail_dispatch__"),
        keyrail.overrides.has_override_unary,
    )
    theirs = Package(
        torch,
        tv_tensors.Image,
        mode_of(torch.overrides.TorchFunctionMode, "__torch_function__"),
        mode_of(TorchDispatchMode, "__torch_dispatch__"),
        torch.overrides.has_torch_function_unary,
    )
    print_line("", "Keyrail", "PyTorch", "ratio", "target")
    for (row, our_case), (_, their_case) in zip(cases(ours), cases(theirs), strict=True):
        compare(row, our_case, their_case)
    compare(
        Row("Python: add, against NumPy", 1.0),
        timed("x + x", x=keyrail.ones(4)),
        timed("x + x", x=numpy.ones(4, numpy.float32)),
    )


if __name__ == "__main__":
    main()
