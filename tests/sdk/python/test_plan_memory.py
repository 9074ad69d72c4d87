"""The memory that an optimised method keeps for the shapes that it has seen."""

import ctypes
from pathlib import Path

import keyrail
from keyrail import Tensor
from recording import Kernels


def allocated_bytes():
    class Counts(ctypes.Structure):
        _fields_ = (("all", ctypes.c_size_t * 10),)

    mallinfo2 = ctypes.CDLL(None).mallinfo2
    mallinfo2.restype = Counts
    counts = mallinfo2().all
    mapped, on_the_heap = counts[4], counts[7]
    return mapped + on_the_heap


def memory_over_many_shapes():
    """Prints the growth in allocated bytes, and whether the last shape still got a plan."""

    def f(x: Tensor) -> Tensor:
        unused = x.exp()  # noqa: F841
        table = keyrail.arange(x.size(0) * 64).view(-1, 64).float()
        return (table * x).softmax(1).sum(1)

    fast = keyrail.script(f, threads=1)
    fast(keyrail.ones(1, 1))
    before = allocated_bytes()
    for rows in range(2, 1002):
        for _ in range(8):
            fast(keyrail.ones(rows, 1))
    grown = allocated_bytes() - before
    with Kernels() as kernels:
        fast(keyrail.ones(1002, 1))
    print(grown, "exp.default" not in kernels.seen)


def test_a_thousand_shapes_stay_within_the_stated_memory(run_script):
    source = f"""
        import sys
        sys.path.insert(0, {str(Path(__file__).parent)!r})
        import test_plan_memory
        test_plan_memory.memory_over_many_shapes()
    """
    grown, is_planned = run_script(source).stdout.split()
    assert is_planned == "True"
    # The bound of docs/optimization.md. The tables of all the shapes would be seven times that.
    table = 1001 * 64 * 4
    plan, arena, spare_blocks = 3 * 10_000 + table, 1.25 * 2 * table, 8 * 4 * table
    assert 0 < int(grown) <= 32 * plan + arena + spare_blocks
