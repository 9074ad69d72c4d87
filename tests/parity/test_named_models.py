"""Names on a pretrained model's inputs come out on the right dimensions."""

import pytest
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

from comparison import TOLERANCE, relative_difference
from model_cache import exported

# For each model: the names of its inputs, and those of its outputs.
NAMES = {
    "resnet18": (["N,C,H,W"], ["N,*"]),
    "minilm": (["N,L", "N,L"], ["N,L,*", "N,*"]),
}


def as_metadata(names):
    return {f"dim_names.{index}": each for index, each in enumerate(names)}


@pytest.mark.parametrize("form", ["default", "decomposed"])
@pytest.mark.parametrize("model", NAMES)
def test_names_come_out_on_the_right_dimensions(model, form, keyrail_run, tmp_path):
    folder = exported(model)
    given, expected = NAMES[model]
    inputs, outputs = tmp_path / "inputs.safetensors", tmp_path / "outputs.safetensors"
    save_file(load_file(folder / "first.in.safetensors"), inputs, as_metadata(given))

    keyrail_run(folder / f"{form}.pt2", inputs, "-o", outputs)

    with safe_open(outputs, "numpy") as file:
        assert file.metadata().items() >= as_metadata(expected).items()
    assert relative_difference(outputs, folder / "first.out.safetensors") <= TOLERANCE
