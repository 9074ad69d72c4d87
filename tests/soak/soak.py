"""The same soak from Python, where a lost reference would show. Usage: soak.py CALLS LOADS"""

import contextlib
import ctypes
import gc
import itertools
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import keyrail

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
INTERVALS = 10

Task = Callable[[], object]


class HeapFacts(ctypes.Structure):
    """The C library's `struct mallinfo2`."""

    _fields_ = [("counts", ctypes.c_size_t * 10)]


mallinfo2 = ctypes.CDLL(None).mallinfo2
mallinfo2.restype = HeapFacts


def heap_bytes() -> int:
    _, _, _, _, mapped, _, _, in_use, _, _ = mallinfo2().counts
    return int(mapped + in_use)


def resident_kib() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") // 1024


def entries_in(folder: str) -> int:
    return len(list(Path(folder).iterdir()))


# How each is measured, and how far it may rise and still be called flat.
RESOURCES: dict[str, tuple[Callable[[], int], int]] = {
    "resident KiB": (resident_kib, 2048),
    "heap bytes": (heap_bytes, 64 << 10),
    "objects": (sys.getallocatedblocks, 200),
    "mappings": (lambda: Path("/proc/self/maps").read_text().count("\n"), 2),
    "threads": (lambda: entries_in("/proc/self/task"), 0),
    "descriptors": (lambda: entries_in("/proc/self/fd") - 1, 0),
}


class PassOn(keyrail.DispatchMode):
    def __keyrail_dispatch__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return func(*args, **kwargs)


class Refuse(keyrail.FunctionMode):
    def __keyrail_function__(self, func: Any, types: Any, args: Any, kwargs: Any) -> Any:
        raise KeyError(str(func))


class Marked(keyrail.Tensor):
    pass


def failing(task: Task, kind: type[Exception] = Exception) -> Task:
    def run() -> None:
        with contextlib.suppress(kind):
            task()
            sys.exit("what was meant to fail did not")

    return run


def under(make_mode: Callable[[], Any], task: Task) -> Task:
    def run() -> None:
        with make_mode():
            task()

    return run


def small_calls() -> list[Task]:
    x = keyrail.ones(4, 8)
    named = x.rename("N", "C")
    marked = x.as_subclass(Marked)
    array = np.ones((4, 8), np.float32)
    return [
        lambda: (x + 1.5).relu(),
        lambda: x @ x.T,
        lambda: x.sum(dim=1, keepdim=True).tolist(),
        lambda: x[1:, ::2],
        lambda: keyrail.cat(x.split(2, 1)),
        lambda: x.max(1).indices,
        lambda: keyrail.tensor([1.0, 2.0]),
        lambda: keyrail.from_numpy(array).numpy(),
        lambda: (named * named).names,
        lambda: marked + x,
        under(PassOn, x.exp),
        under(lambda: keyrail.mode("logging", file=os.devnull), x.exp),
        failing(under(Refuse, x.exp), KeyError),
        failing(lambda: x.select(0, 9), IndexError),
        failing(lambda: keyrail.ops.aten.exp.default("text"), TypeError),
    ]


def halved(x: keyrail.Tensor) -> keyrail.Tensor:
    return x / 2


def model_loads() -> list[Task]:
    def load_and_run(name: str, *sizes: int) -> Task:
        return lambda: keyrail.load(FIXTURES / name)(np.ones(sizes, np.float32))

    return [
        load_and_run("pt2/mlp.pt2", 1, 48),
        load_and_run("pt/convnet.scripted.pt", 2, 3, 8, 8),
        load_and_run("saved/version_1.safetensors", 2),
        lambda: keyrail.script(halved)(keyrail.ones(2)),
        failing(load_and_run("refused/quantised.pt")),
    ]


def rota(tasks: list[Task]) -> Callable[[int], None]:
    turns = itertools.cycle(tasks)

    def advance(count: int) -> None:
        for task in itertools.islice(turns, count):
            task()

    return advance


def print_row(*cells: object) -> None:
    print("".join(f"{cell:>14}" for cell in cells), flush=True)


def print_usage(calls: int, loads: int) -> dict[str, int]:
    # It keeps the last few thousand names that were looked up.
    sys._clear_type_cache()
    gc.collect()
    usage = {name: measure() for name, (measure, _) in RESOURCES.items()}
    print_row(calls, loads, *usage.values())
    return usage


def main(calls: int, loads: int) -> None:
    call, load = rota(small_calls()), rota(model_loads())
    call(20_000)
    load(200)
    # Python's table of interned strings takes its final size only once many have come and gone.
    for number in range(200_000):
        sys.intern(f"passing name {number}")
    print_row("calls", "loads", *RESOURCES)
    first = last = print_usage(0, 0)
    for done in range(1, INTERVALS + 1):
        call(calls // INTERVALS)
        load(loads // INTERVALS)
        last = print_usage(calls // INTERVALS * done, loads // INTERVALS * done)
    grown = [name for name, (_, most) in RESOURCES.items() if last[name] - first[name] > most]
    if grown:
        sys.exit(f"FAILED: these grew: {', '.join(grown)}")
    print("flat")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
