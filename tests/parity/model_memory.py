"""Prints the bytes that a model keeps in memory once it has run. Arguments: MODEL INPUTS TYPE.

It needs a process of its own, in which the allocator has no blocks left from other work.
"""

import ctypes
import re
import sys
from pathlib import Path

from safetensors.numpy import load_file

import keyrail


def resident_bytes():
    """All that this process has in memory, mapped files included, without the heap's free part."""
    ctypes.CDLL(None).malloc_trim(0)
    return 1024 * int(re.search(r"Rss:\s+(\d+)", Path("/proc/self/smaps_rollup").read_text())[1])


def loaded_and_run(path, inputs, wrapper):
    model = keyrail.load(path, wrap_weights=wrapper or None)
    model(*(keyrail.from_dlpack(array) for _, array in sorted(load_file(inputs).items())))
    return model


if __name__ == "__main__":
    # The first brings in code and scratch memory. It stays, so that the second reuses none of it.
    models = [loaded_and_run(*sys.argv[1:])]
    before = resident_bytes()
    models.append(loaded_and_run(*sys.argv[1:]))
    print(resident_bytes() - before)
