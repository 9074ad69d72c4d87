"""Whole models on a device that compiles their linear layers, against eager PyTorch."""

import json
import zipfile

import pytest

from comparison import TOLERANCE, relative_difference
from model_cache import exported


def linear_layers_in(model):
    with zipfile.ZipFile(model) as archive:
        (program,) = (name for name in archive.namelist() if name.endswith("models/model.json"))
        return archive.read(program).count(b'"target": "torch.ops.aten.linear.default"')


@pytest.mark.parametrize("model", ["resnet18", "minilm"])
def test_a_partly_compiled_model_matches_pytorch(model, keyrail_run, tmp_path):
    folder = exported(model)
    inputs, outputs = folder / "first.in.safetensors", tmp_path / "outputs.safetensors"
    log = tmp_path / "calls.jsonl"
    logging = f"logging:level=dispatch,format=json,file={log}"

    keyrail_run(folder / "default.pt2", inputs, "-o", outputs, "--mode", logging, device="tiles")

    assert relative_difference(outputs, folder / "first.out.safetensors") <= TOLERANCE
    calls = [json.loads(line)["operator"] for line in log.read_text().splitlines()]
    # In these two, no linear layer follows another directly.
    assert calls.count("compiled::part") == linear_layers_in(folder / "default.pt2") > 0
    assert "aten::addmm" not in calls
