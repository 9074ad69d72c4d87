"""The rules of named dimensions, and the cases that were recorded on PyTorch."""

import copy
import json
import pickle
import threading
from pathlib import Path

import pytest
from keyrail.nn import functional

import keyrail
from recording import Boxed

CASES = json.loads((Path(__file__).parents[2] / "fixtures/named.json").read_text())
WORDS = {
    "bad_arguments": "at most one ellipsis|needs pairs",
    "count_mismatch": r"expected (at most )?\d+ names",
    "duplicate": "duplicate",
    "invalid_name": "invalid name",
    "misaligned": "misaligned",
    "mismatch": "do not match",
    "not_consecutive": "consecutive",
    "not_found": "not found",
    "shape_mismatch": "broadcast",
    "too_many_dims": "at most 64",
    "unnamed_dim": "unnamed dimension",
}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_a_recorded_case(case):
    inputs = {
        name: keyrail.zeros(given["shape"], names=given["names"])
        for name, given in case["inputs"].items()
    }
    expected = case["expect"]
    if "error" in expected:
        with pytest.raises(RuntimeError, match=WORDS[expected["error"]]):
            eval(case["expr"], {"torch": keyrail, **inputs})
    else:
        result = eval(case["expr"], {"torch": keyrail, **inputs})
        assert {"shape": list(result.shape), "names": list(result.names)} == expected


def test_a_tensor_of_wildcards_is_unnamed():
    x = keyrail.tensor([[1, 2]], names=("N", None))
    assert (x.has_names(), x.size("N"), x.stride("N")) == (True, 1, 2)
    assert x.rename_(N=None) is x
    assert (x.has_names(), x.names) == (False, (None, None))


def test_names_are_hidden_and_unchecked_on_a_thread_whose_names_mode_is_off():
    x, y, elsewhere = keyrail.zeros(2, names=("A",)), keyrail.zeros(2, names=("B",)), []
    with keyrail.no_names():
        assert x.names == (x + y).names == (None,)
        thread = threading.Thread(target=lambda: elsewhere.append(x.names))
        thread.start()
        thread.join()
    assert x.names == elsewhere[0] == ("A",)


def test_align_to_moves_the_elements_with_their_names():
    x = keyrail.tensor([[1, 2], [3, 4]], names=("R", "C"))
    assert x.align_to("C", "R").tolist() == x.permute("C", "R").tolist() == [[1, 3], [2, 4]]
    assert x.flatten("R", "C", "F").names == ("F",)


@pytest.mark.parametrize(
    "layer",
    [
        lambda x: functional.conv2d(x, keyrail.ones(3, 3, 1, 1)).refine_names("N", "C", "H", "W"),
        lambda x: functional.max_pool2d(x, 2),
        lambda x: functional.layer_norm(x, [4]),
        lambda x: functional.batch_norm(x, keyrail.zeros(3), keyrail.ones(3)),
        lambda x: functional.softmax(x, "C"),
        lambda x: x.to("meta") * 2,
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
    ],
)
def test_a_dimension_that_passes_through_keeps_its_name(layer):
    assert layer(keyrail.ones(2, 3, 4, 4, names=tuple("NCHW"))).names == tuple("NCHW")


def test_a_wrapper_keeps_its_attributes_when_its_names_change():
    x = Boxed(keyrail.tensor([[1, 2], [3, 4]])).rename("R", "C")
    assert x.sum("R").inner.tolist() == [4, 6]
    assert x.refine_names(..., "C").rename(C="K").inner is x.inner


def test_names_are_printed():
    assert repr(keyrail.ones(1, names=("N",))) == "tensor([1.], names=('N',))"


def test_inside_a_model_names_that_repeat_become_wildcards(fixtures):
    model = keyrail.load(fixtures / "pt2/transformer.pt2")
    tokens, mask = model.forward.sample_inputs()
    result = model(tokens.rename("B", "T"), mask)
    assert (result if isinstance(result, keyrail.Tensor) else result[0]).names[:2] == ("B", "T")


def test_a_diagonal_can_be_named():
    x = keyrail.arange(18).reshape(3, 2, 3).rename("R", "N", "C")

    diagonal = x.diagonal(outdim="D", dim1="C", dim2="R")

    assert diagonal.names == ("N", "D")
    assert diagonal.tolist() == [[0, 7, 14], [3, 10, 17]]
    assert keyrail.diagonal(x, 0, "R", "C").names == ("N", None)


def test_the_rows_of_an_embedding_bag_keep_their_name():
    words = keyrail.tensor([[0, 1], [2, 0]]).rename("N", "L")
    table = keyrail.ones(3, 4).rename("V", "E")

    assert keyrail.nn.functional.embedding_bag(words, table).names == ("N", "E")
