"""What it means to match PyTorch."""

import numpy as np
from safetensors.numpy import load_file

# The largest difference allowed, as a share of the largest expected magnitude.
TOLERANCE = 1e-4


def relative_difference(actual_file, expected_file):
    """The figure of the worst output. A NaN in any output makes it NaN, which passes no limit."""
    actual, expected = load_file(actual_file), load_file(expected_file)
    assert describe(actual) == describe(expected)
    return np.max(
        [np.abs(actual[key] - value).max() / np.abs(value).max() for key, value in expected.items()]
    )


def describe(tensors):
    return {key: (tensor.dtype, tensor.shape) for key, tensor in tensors.items()}
