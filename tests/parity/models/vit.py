"""A vision transformer of ViT-Tiny's width, with seeded weights."""

import torchvision

from definition import Definition, image_cases
from seeding import seed_weights


def define():
    module = torchvision.models.VisionTransformer(
        image_size=224, patch_size=16, num_layers=4, num_heads=3, hidden_dim=192, mlp_dim=768
    )
    return Definition(seed_weights(module), image_cases(224))
