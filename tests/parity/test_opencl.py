"""Whole models on the opencl plugin, which has only the primitives, against eager PyTorch."""

import json
import subprocess

import pytest

from comparison import TOLERANCE, relative_difference
from model_cache import exported


@pytest.fixture(scope="module", autouse=True)
def opencl(pytestconfig):
    command = [pytestconfig.getoption("keyrail"), "devices", "--json"]
    devices = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    if not any(device["name"] == "opencl" and device["status"] == "ok" for device in devices):
        pytest.skip("no OpenCL device: cmake/install-dependencies.sh opencl")


@pytest.mark.parametrize("form", ["default", "decomposed"])
@pytest.mark.parametrize("model", ["resnet18", "minilm", "distilgpt2", "llama"])
def test_matches_pytorch_on_opencl(model, form, keyrail_run, tmp_path, record_property):
    folder = exported(model)
    cases = sorted(path.name.split(".")[0] for path in folder.glob("*.in.safetensors"))
    for case in cases if form == "default" else ["first"]:
        inputs, outputs = folder / f"{case}.in.safetensors", tmp_path / f"{case}.safetensors"
        options = ("-o", outputs, "--fallback", "error")
        keyrail_run(folder / f"{form}.pt2", inputs, *options, device="opencl")
        difference = relative_difference(outputs, folder / f"{case}.out.safetensors")
        record_property(case, difference)
        assert difference <= TOLERANCE, case
    assert len(cases) >= 2
