"""Live models, scripted, saved and run by the command, against eager PyTorch."""

import pytest
import torch
import torchvision.models as vision
from torch import nn

import keyrail
from comparison import TOLERANCE, relative_difference
from definition import image_cases, images
from export import record_cases
from seeding import seed_weights
from zoo import images as zoo_images

SIZE = 64


def classifier(module):
    # Under several of the default initialisations the biases would make up most of the output.
    for layer in module.modules():
        if isinstance(layer, nn.Conv2d | nn.Linear):
            gain = "relu" if isinstance(layer, nn.Conv2d) else "linear"
            nn.init.kaiming_uniform_(layer.weight, nonlinearity=gain)
    return seed_weights(module, images(8, SIZE)), image_cases(SIZE)


def sequence_model(module):
    cases = {name: (torch.randn(2, 5, 32),) for name in ("first", "second")}
    return seed_weights(module), cases


MODELS = {
    "resnet": lambda: classifier(vision.resnet18()),
    "mobilenet_v3": lambda: classifier(vision.mobilenet_v3_small()),
    "densenet": lambda: classifier(vision.DenseNet(12, (2, 3, 2, 2), 24)),
    "googlenet": lambda: classifier(vision.googlenet(transform_input=True, init_weights=False)),
    "vit": lambda: classifier(vision.VisionTransformer(SIZE, 16, 2, 3, 48, 96)),
    "swin": lambda: classifier(vision.SwinTransformer([4, 4], 24, [2, 2], [2, 4], [7, 7])),
    "lstm": lambda: sequence_model(nn.LSTM(32, 16, 2, batch_first=True, bidirectional=True)),
    "transformer_encoder": lambda: sequence_model(
        nn.TransformerEncoder(nn.TransformerEncoderLayer(32, 4, 64, batch_first=True), 2)
    ),
}
# As torchvision builds them, with images of full size.
WHOLE_ZOO = ["resnet50", "mobilenet_v3_large", "densenet121", "googlenet", "vit_b_16", "swin_t"]


def pytest_generate_tests(metafunc):
    zoo = [f"images/{name}" for name in WHOLE_ZOO] if metafunc.config.getoption("whole_zoo") else []
    metafunc.parametrize("name", [*MODELS, *zoo])


def build(name):
    if name in MODELS:
        return MODELS[name]()
    definition = zoo_images.define(name.removeprefix("images/"))
    return definition.module, definition.cases


# In a script GoogLeNet gives its auxiliary outputs too, which are None outside training.
@pytest.mark.filterwarnings("ignore:Scripted GoogleNet")
def test_a_saved_script_matches_pytorch(name, keyrail_run, tmp_path, record_property):
    torch.manual_seed(0)
    module, cases = build(name)
    record_cases(name, module, cases, tmp_path)

    keyrail.save(keyrail.script(module), tmp_path / "model.safetensors")

    for case in cases:
        inputs, outputs = tmp_path / f"{case}.in.safetensors", tmp_path / "outputs.safetensors"
        keyrail_run(tmp_path / "model.safetensors", inputs, "-o", outputs)
        difference = relative_difference(outputs, tmp_path / f"{case}.out.safetensors")
        record_property(case, difference)
        assert difference <= TOLERANCE
