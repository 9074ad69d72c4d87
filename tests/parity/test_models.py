"""Whole models, run by the keyrail command, against eager PyTorch."""

import pytest

from comparison import TOLERANCE, relative_difference
from model_cache import MODELS, exported


@pytest.mark.parametrize("form", ["default", "decomposed"])
@pytest.mark.parametrize("model", MODELS)
def test_matches_pytorch(model, form, keyrail_run, tmp_path, record_property):
    folder = exported(model)
    differences = {}
    for inputs in sorted(folder.glob("*.in.safetensors")):
        case = inputs.name.removesuffix(".in.safetensors")
        outputs = tmp_path / f"{case}.safetensors"
        keyrail_run(folder / f"{form}.pt2", inputs, "-o", outputs)
        differences[case] = relative_difference(outputs, folder / f"{case}.out.safetensors")
        record_property(case, differences[case])

    assert len(differences) >= 2
    assert all(difference <= TOLERANCE for difference in differences.values()), differences


@pytest.mark.parametrize("form", ["default", "decomposed"])
@pytest.mark.parametrize("model", MODELS)
def test_the_primitives_are_enough(model, form, keyrail_run, tmp_path):
    folder = exported(model)
    inputs, outputs = folder / "first.in.safetensors", tmp_path / "outputs.safetensors"

    keyrail_run(folder / f"{form}.pt2", inputs, "--mode", "primitives_only", "-o", outputs)

    assert relative_difference(outputs, folder / "first.out.safetensors") <= TOLERANCE


@pytest.mark.parametrize("model", MODELS)
def test_runs_on_its_own_sample_inputs(model, keyrail_run, tmp_path):
    folder = exported(model)
    outputs = tmp_path / "outputs.safetensors"

    keyrail_run(folder / "default.pt2", "-o", outputs)

    assert relative_difference(outputs, folder / "first.out.safetensors") <= TOLERANCE
