"""ResNet-18, pretrained on ImageNet."""

import timm

from definition import Definition, image_cases


def define():
    module = timm.create_model("hf_hub:timm/resnet18.a1_in1k", pretrained=True)
    return Definition(module, image_cases(224))
