"""The smallest member of each torchvision classification family, and three language models."""

import pytest

from comparison import TOLERANCE, relative_difference
from model_cache import exported

SAMPLE = ["images/shufflenet_v2_x0_5", "images/squeezenet1_1", "language/t5"]
THE_REST = [
    "images/alexnet",
    "images/convnext_tiny",
    "images/densenet121",
    "images/efficientnet_b0",
    "images/efficientnet_v2_s",
    "images/googlenet",
    "images/inception_v3",
    "images/maxvit_t",
    "images/mnasnet0_5",
    "images/mobilenet_v2",
    "images/mobilenet_v3_small",
    "images/regnet_y_400mf",
    "images/resnet18",
    "images/resnext50_32x4d",
    "images/swin_t",
    "images/swin_v2_t",
    "images/vgg11",
    "images/vit_b_16",
    "images/wide_resnet50_2",
    "language/bert",
    "language/whisper",
]


def pytest_generate_tests(metafunc):
    whole = metafunc.config.getoption("whole_zoo")
    metafunc.parametrize("member", SAMPLE + THE_REST if whole else SAMPLE)


@pytest.mark.parametrize("case", ["first", "second"])
def test_matches_pytorch(member, case, keyrail_run, tmp_path, record_property):
    folder = exported(member)
    outputs = tmp_path / "outputs.safetensors"

    keyrail_run(folder / "default.pt2", folder / f"{case}.in.safetensors", "-o", outputs)

    difference = relative_difference(outputs, folder / f"{case}.out.safetensors")
    record_property("", difference)
    assert difference <= TOLERANCE
