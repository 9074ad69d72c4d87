"""The rules of vision tensors."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from keyrail.tv_tensors import BoundingBoxes, BoundingBoxFormat, Image, KeyPoints, Mask, Video

import keyrail
from keyrail import Tensor, overrides, tv_tensors
from recording import Functions


class Labelled(BoundingBoxes):
    pass


class Depth(tv_tensors.TVTensor):
    pass


def boxes(cls=BoundingBoxes):
    return cls([1.0, 2, 3, 4], format="xywh", canvas_size=(8, 9))


def image():
    return Image(keyrail.ones(2, 2))


def test_each_type_checks_and_completes_its_shape():
    assert (image().shape, boxes().shape, Mask(1).shape) == ((1, 2, 2), (1, 4), ())
    assert KeyPoints([[[1, 2]]], canvas_size=(8, 9)).canvas_size == (8, 9)
    for make in (
        lambda: Image([1]),
        lambda: Video(keyrail.ones(1, 2, 2)),
        lambda: KeyPoints([1, 2, 3], canvas_size=(8, 9)),
        lambda: KeyPoints([1, 2], canvas_size=(8, -9)),
        lambda: BoundingBoxes([1, 2, 3, 4, 5], format="XYXY", canvas_size=(8, 9)),
        lambda: BoundingBoxes([1, 2, 3, 4, 5], format="XYWHR", canvas_size=(8, 9)),
        lambda: BoundingBoxes([1, 2, 3, 4], format="ROUND", canvas_size=(8, 9)),
    ):
        with pytest.raises(ValueError):
            make()


def test_a_constructor_shares_storage_where_it_can():
    array = np.zeros((2, 2), np.float32)
    shared, converted = Image(array), Image(array, dtype=keyrail.uint8, device="cpu")
    array += 1
    assert (shared.sum().item(), converted.sum().item(), converted.dtype) == (4, 0, keyrail.uint8)
    assert type(Mask(shared)) is Mask


@pytest.mark.parametrize("cls", [BoundingBoxes, Labelled])
def test_only_operators_that_copy_move_or_cast_keep_the_type(cls):
    x = boxes(cls)
    kept = x.clone(), x.detach(), x.to(keyrail.float64), x.double(), x.to("meta"), x.contiguous()
    assert {(type(one), one.canvas_size) for one in kept} == {(cls, (8, 9))}
    plain = x + 1, x[0], x.sum(), *x.unbind(), keyrail.ones(1, dtype=int).to(x)
    assert set(map(type, plain)) == {Tensor}


def test_making_an_image_contiguous_keeps_its_type():
    assert type(Image(keyrail.ones(2, 3).T).contiguous()) is Image


def test_an_in_place_operator_gives_a_plain_alias():
    x = image()
    result = x.add_(1)
    assert (type(x), type(result), result.data_ptr()) == (Image, Tensor, x.data_ptr())
    assert x.sum().item() == 8


def test_unrelated_types_in_one_call_fail():
    for other in (
        Mask([1.0]),
        Depth([1.0]),
        keyrail.ones(1).as_subclass(type("Own", (Tensor,), {})),
    ):
        with pytest.raises(TypeError, match=f"Image, {type(other).__name__}"):
            image() * other


def test_set_return_type_is_a_scope_or_a_setting_of_one_thread():
    x = boxes()
    with tv_tensors.set_return_type("tvtensor"), ThreadPoolExecutor(1) as pool:
        first, second = keyrail.ones(4) + x, x + tv_tensors.wrap(x, like=x, format="XYXY")
        assert first.format is second.format is BoundingBoxFormat.XYWH
        assert {type(part) for part in x.split(2, 1)} == {BoundingBoxes}
        assert type(boxes(Labelled) * 2) is Labelled
        assert pool.submit(lambda: type(x + 1)).result() is Tensor
    assert type(x + 1) is Tensor
    tv_tensors.set_return_type("TVTensor")
    assert type(x + 1) is BoundingBoxes
    tv_tensors.set_return_type("TENSOR")
    with pytest.raises(ValueError, match="banana"):
        tv_tensors.set_return_type("banana")


def test_wrap_gives_a_new_handle_whose_keywords_replace_metadata():
    data = keyrail.zeros(3, 4)
    made = tv_tensors.wrap(data, like=boxes(), format=BoundingBoxFormat.XYXY, clamping_mode=None)
    assert (type(data), made.data_ptr()) == (Tensor, data.data_ptr())
    assert (made.format.name, made.canvas_size, made.clamping_mode) == ("XYXY", (8, 9), None)
    with pytest.raises(ValueError, match="XYWH"):
        tv_tensors.wrap(keyrail.zeros(3, 5), like=boxes())


def test_reading_what_a_tensor_is_enters_no_handler():
    x = image()
    with Functions() as mode:
        assert (x.shape, x.ndim, x.dtype, x.device.type) == ((1, 2, 2), 3, keyrail.float32, "cpu")
    assert mode.seen == []


def test_the_printed_form_shows_the_type_and_the_metadata():
    text = repr(boxes())
    assert text.startswith("BoundingBoxes([[1., 2., 3., 4.]]")
    assert all(word in text for word in ("XYWH", "8, 9", "soft"))


@pytest.mark.parametrize(
    "duplicate",
    [
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: x.clone(),
        lambda x: tv_tensors.wrap(x + 0, like=x),
    ],
)
def test_the_exact_type_and_its_metadata_survive(duplicate):
    for x in (boxes(), boxes(Labelled), Depth([1.0])):
        if type(x) is not BoundingBoxes:
            x.label = "cat"
        made = duplicate(x)
        assert (type(made), vars(made), repr(made)) == (type(x), vars(x), repr(x))
        assert made.data_ptr() != x.data_ptr()


def test_a_users_function_gives_a_plain_tensor_or_the_set_type():
    def twice(x):
        if overrides.has_override_unary(x):
            return overrides.handle_override(twice, (x,), x)
        return x + x

    assert type(twice(image())) is Tensor
    with tv_tensors.set_return_type("TVTensor"):
        assert type(twice(image())) is Image
