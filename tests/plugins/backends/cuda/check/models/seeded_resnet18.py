"""ResNet-18 with seeded weights."""

import torchvision

from definition import Definition, image_cases, images
from seeding import seed_weights


def define():
    return Definition(seed_weights(torchvision.models.resnet18(), images(8, 224)), image_cases(224))
