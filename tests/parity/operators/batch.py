"""Runs many cases as one exported model, and compares each with eager PyTorch."""

import importlib
import itertools
import logging

import safetensors.torch
import torch

from comparison import TOLERANCE
from operators.case import describe

# As a share of the largest expected magnitude. That of float64 shows any detour through float32.
WIDE_TOLERANCES = {torch.float32: TOLERANCE, torch.float64: 1e-10}

# Each case runs once with every kernel of the device, and once through the decompositions.
WAYS = {"kernels": (), "primitives": ("--mode", "primitives_only")}

# The exporter sends it thousands of empty records, which pytest would print under each failure.
logging.getLogger("torch.__trace").disabled = True


class Batch(torch.nn.Module):
    def __init__(self, cases):
        super().__init__()
        self.cases = cases

    def forward(self, inputs):
        return [case.results(tensors) for case, tensors in zip(self.cases, inputs, strict=True)]

    def inputs(self):
        return [case.tensors() for case in self.cases]


def load_cases(family):
    torch.manual_seed(0)
    return importlib.import_module(f"operators.cases.{family}").CASES


def failures(cases, keyrail_run, folder):
    """A line for each case that fails or differs."""
    batch = Batch(cases)
    expected = batch(batch.inputs())
    torch.export.save(torch.export.export(batch, (batch.inputs(),)), folder / "batch.pt2")
    try:
        for way, options in WAYS.items():
            keyrail_run(folder / "batch.pt2", *options, "-o", folder / f"{way}.safetensors")
    except AssertionError as error:
        if len(cases) == 1:
            return [f"{cases[0]}: {error}"]
        # An error ends the whole run. Halving finds the cases at fault, and still tests the rest.
        halves = cases[: len(cases) // 2], cases[len(cases) // 2 :]
        found = [line for half in halves for line in failures(half, keyrail_run, folder)]
        return found or [f"{len(cases)} cases from {cases[0]} on fail only together: {error}"]

    return [
        f"{line} (by {way})"
        for way in WAYS
        for line in differences(cases, folder / f"{way}.safetensors", expected)
    ]


def differences(cases, file, expected):
    actual = safetensors.torch.load_file(file)
    assert len(actual) == sum(map(len, expected))
    keys = map(str, itertools.count())
    return [
        f"{case}, result {number}: {problem}"
        for case, results in zip(cases, expected, strict=True)
        for number, result in enumerate(results)
        if (problem := difference(actual[next(keys)], result))
    ]


def difference(actual, expected):
    """None for a match. Integers must be equal, and 16-bit floats within PyTorch's own limits."""
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"expected {describe(expected.contiguous())}, got {describe(actual)}"
    limits = {}
    if expected.dtype in WIDE_TOLERANCES:
        finite = expected[expected.isfinite()]
        largest = finite.abs().max().item() if finite.numel() else 0
        limits = {"rtol": 0, "atol": WIDE_TOLERANCES[expected.dtype] * largest}
    try:
        torch.testing.assert_close(actual, expected, equal_nan=True, **limits)
    except AssertionError as error:
        return " ".join(str(error).split())
    return None
