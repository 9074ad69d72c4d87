"""MobileNetV3-Small with seeded weights."""

import torch
import torchvision

from definition import Definition, image_cases, images
from seeding import seed_weights


def define():
    module = torchvision.models.mobilenet_v3_small()
    # The default head is so faint that its bias would make up most of the output.
    for layer in module.classifier:
        if isinstance(layer, torch.nn.Linear):
            torch.nn.init.kaiming_normal_(layer.weight)
    return Definition(seed_weights(module, images(8, 224)), image_cases(224))
