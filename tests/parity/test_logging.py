"""`keyrail run resnet18.pt2 image.npy --mode logging`."""

import re

import pytest
from safetensors.numpy import load_file

from comparison import TOLERANCE, relative_difference
from model_cache import exported

# One in the stem, two in each of 8 blocks, and 3 on the shortcuts that halve the image.
RESNET18_CONVOLUTIONS = 20


@pytest.fixture
def resnet18():
    return exported("resnet18")


@pytest.fixture
def run_logged(resnet18, keyrail_run):
    arguments = (resnet18 / "default.pt2", resnet18 / "first.npy", "--mode", "logging")
    return lambda *options: keyrail_run(*arguments, *options)


def test_logging_leaves_the_answer_as_pytorch_gives_it(resnet18, run_logged, tmp_path):
    outputs = tmp_path / "outputs.safetensors"

    run_logged("-o", outputs)

    assert relative_difference(outputs, resnet18 / "first.out.safetensors") <= TOLERANCE


@pytest.mark.parametrize("options", [(), ("--no-optimize",)])
def test_every_convolution_is_logged_to_standard_error(run_logged, options):
    process = run_logged(*options)

    spelling = "aten" if options else "(?:aten|fused)"
    calls = re.findall(rf"^.*\b{spelling}::conv(?:2d|olution)\b", process.stderr, re.MULTILINE)
    assert len(calls) == RESNET18_CONVOLUTIONS
    assert "aten" not in process.stdout


def test_the_printed_result_starts_with_pytorchs_values(resnet18, run_logged):
    expected = load_file(resnet18 / "first.out.safetensors")["0"][0].tolist()

    printed = re.findall(r"-?\d+\.\d+(?:e[-+]\d+)?", run_logged().stdout)

    # Printing rounds to four decimals.
    limit = TOLERANCE * max(map(abs, expected)) + 5e-5
    assert [float(number) for number in printed[:3]] == pytest.approx(expected[:3], abs=limit)
