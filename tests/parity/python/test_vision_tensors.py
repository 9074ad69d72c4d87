"""One expression on vision tensors, evaluated in Keyrail and in torchvision."""

import copy

import pytest
import torch
from torchvision import tv_tensors

import keyrail

EXPRESSIONS = """
    tv.Image([[1, 2]])
    tv.Image([1, 2])
    tv.Image(image, dtype=torch.uint8, device="cpu")
    tv.Video(image)
    tv.Video(torch.ones(1, 1, 2, 2))
    tv.Mask(3)
    tv.BoundingBoxes([1, 2, 3, 4], format="cxcywh", canvas_size=(5, 6), clamping_mode=None)
    tv.BoundingBoxes([[1, 2, 3, 4, 5]], format="XYWHR", canvas_size=(5, 6))
    tv.BoundingBoxes([[1.0, 2, 3, 4, 5]], format=tv.BoundingBoxFormat.XYWHR, canvas_size=(5, 6))
    tv.BoundingBoxes(image, format="XYXY", canvas_size=(5, 6))
    tv.BoundingBoxes(boxes, format="XYXY", canvas_size=(5, 6), clamping_mode="gentle")
    tv.KeyPoints([1.0, 2.0], canvas_size=(5, 6))
    tv.KeyPoints([[1.0, 2.0, 3.0]], canvas_size=(5, 6))
    boxes.clone()
    boxes.detach()
    boxes.to(torch.float64)
    points.to(torch.int32)
    torch.ones(1, dtype=torch.int32).to(image)
    copy.deepcopy(boxes)
    image + 1
    2 * boxes
    image + image
    image * mask
    boxes.add_(1)
    boxes[0]
    boxes.sum()
    boxes.chunk(2, 1)
    torch.cat([boxes, boxes])
    torch.nn.functional.relu(image)
    tv.wrap(boxes * 2, like=boxes)
    tv.wrap(boxes * 2, like=boxes, format="XYXY", canvas_size=(1, 1))
    tv.wrap(torch.zeros(3, 2), like=points)
    tv.wrap(torch.zeros(1, 1, 1), like=image)
"""


def described(result):
    if isinstance(result, tuple | list):
        return [described(item) for item in result]
    metadata = (getattr(result, name, None) for name in ("format", "canvas_size", "clamping_mode"))
    return (
        type(result).__name__,
        str(result.dtype).partition(".")[2],
        result.tolist(),
        [getattr(item, "name", item) for item in metadata],
    )


def outcome(expression, return_type, package, tv):
    names = {
        "torch": package,
        "tv": tv,
        "copy": copy,
        "image": tv.Image(package.ones(3, 2, 2)),
        "mask": tv.Mask(package.ones(2, 2)),
        "boxes": tv.BoundingBoxes([[1.0, 2, 3, 4]], format="XYWH", canvas_size=(8, 9)),
        "points": tv.KeyPoints([[1.0, 2]], canvas_size=(8, 9)),
    }
    try:
        with tv.set_return_type(return_type):
            result = eval(expression, names)
    except (TypeError, ValueError) as error:
        return TypeError if isinstance(error, TypeError) else ValueError
    return described(result)


@pytest.mark.parametrize("return_type", ["Tensor", "TVTensor"])
@pytest.mark.parametrize("expression", [line.strip() for line in EXPRESSIONS.strip().splitlines()])
def test_type_metadata_and_values_are_torchvisions(expression, return_type):
    expected = outcome(expression, return_type, torch, tv_tensors)
    assert outcome(expression, return_type, keyrail, keyrail.tv_tensors) == expected
