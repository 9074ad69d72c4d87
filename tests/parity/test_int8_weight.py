"""MiniLM under `--wrap-weights int8_weight`: its accuracy, and the memory that it holds."""

import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from model_cache import exported


@pytest.mark.parametrize("form", ["default", "decomposed"])
def test_embeddings_stay_close_to_the_float_ones(form, keyrail_run, tmp_path):
    folder, outputs = exported("minilm"), tmp_path / "outputs.safetensors"

    keyrail_run(
        folder / f"{form}.pt2",
        folder / "5x37.in.safetensors",
        *("--wrap-weights", "int8_weight", "-o", outputs),
    )

    # The model normalises them.
    actual, expected = load_file(outputs)["1"], load_file(folder / "5x37.out.safetensors")["1"]
    cosines = (actual * expected).sum(1)
    print(f"least cosine: {cosines.min():.5f}")
    assert cosines.min() >= 0.99
    assert not np.allclose(actual, expected, rtol=0, atol=1e-5)


def matrix_elements(path):
    with zipfile.ZipFile(path) as archive:
        name = next(each for each in archive.namelist() if each.endswith("weights_config.json"))
        weights = json.loads(archive.read(name))["config"]
    sizes = (entry["tensor_meta"]["sizes"] for entry in weights.values())
    return sum(each[0]["as_int"] * each[1]["as_int"] for each in sizes if len(each) == 2)


@pytest.mark.parametrize("form", ["default", "decomposed"])
def test_the_whole_model_takes_under_three_tenths_of_its_matrices_as_floats(form):
    folder = exported("minilm")
    path = folder / f"{form}.pt2"
    script = Path(__file__).with_name("model_memory.py")
    held = int(
        subprocess.check_output(
            [sys.executable, script, path, folder / "first.in.safetensors", "int8_weight"],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        )
    )

    floats = 4 * matrix_elements(path)
    print(f"the model holds {held / 1e6:.1f} MB, {held / floats:.3f} of {floats / 1e6:.1f} MB")
    # Much less than a byte for each element would mean that the measure misses something.
    assert 0.24 * floats < held < 0.3 * floats
