"""MobileNetV3-Small with seeded weights."""

import torchvision

from definition import Definition, image_cases, images
from seeding import seed_weights


def define():
    module = seed_weights(torchvision.models.mobilenet_v3_small(), images(8, 224))
    return Definition(module, image_cases(224))
