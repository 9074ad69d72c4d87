"""A torchvision classifier, by the name of its builder, with seeded weights."""

import torch
import torchvision

from definition import Definition, image_cases, images
from seeding import seed_weights


def define(name):
    # These two have extra heads for training, and a slow initialisation of their own.
    plain = {"aux_logits": False, "init_weights": False}
    module = torchvision.models.get_model(
        name, **(plain if name in ("googlenet", "inception_v3") else {})
    )
    # Under several of the default initialisations the biases would make up most of the output.
    for layer in module.modules():
        if isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            gain = "relu" if isinstance(layer, torch.nn.Conv2d) else "linear"
            torch.nn.init.kaiming_uniform_(layer.weight, nonlinearity=gain)
    size = 299 if name == "inception_v3" else 224
    has_batch_norm = any(isinstance(layer, torch.nn.BatchNorm2d) for layer in module.modules())
    calibration_input = images(4, size) if has_batch_norm else None
    return Definition(seed_weights(module, calibration_input), image_cases(size))
