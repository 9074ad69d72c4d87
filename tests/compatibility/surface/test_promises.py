"""That the check tells a break from an addition, and the promises that no list holds."""

import pickle
from pathlib import Path

import pytest

import keyrail
import promises
from readers import sources


def faults(subject, before, now):
    return list(promises.breaks({subject: before.split()}, {subject: now.split()}))


@pytest.mark.parametrize(
    ("subject", "before", "now"),
    [
        ("f()", "a b=1", "a b=1 c=2 * d=3"),
        ("f()", "a * b=1 c=2", "a * c=2 b=1"),
        ("f()", "a * b=1", "a b=1"),
        ("f()", "a /", "b"),
        ("f()", "*args", "*tensors out=None"),
        ("keyrail run", "--json", "--json --quiet"),
        ("manifest needs", "key=abi key=name", "key=name"),
    ],
)
def test_a_change_that_every_old_use_survives_is_an_addition(subject, before, now):
    assert faults(subject, before, now) == []
    assert list(promises.additions({subject: before.split()}, {subject: now.split()}))


@pytest.mark.parametrize(
    ("subject", "before", "now"),
    [
        ("f()", "a b=1", "a"),
        ("f()", "a b=1", "a c=1"),
        ("f()", "a b=1", "a b=2"),
        ("f()", "a b", "b a"),
        ("f()", "a b=1", "a * b=1"),
        ("f()", "a b=1", "a / b=1"),
        ("f()", "a=1 /", "a=2 /"),
        ("f()", "a", "a b"),
        ("f()", "a", "a * b"),
        ("f()", "a *rest", "a b=1 *rest"),
        ("f()", "a *rest", "a"),
        ("f()", "a **options", "a"),
        ("keyrail run", "--device= --json", "--device --json"),
        ("manifest needs", "key=name", "key=abi key=name"),
    ],
)
def test_any_other_change_is_a_break(subject, before, now):
    assert faults(subject, before, now)


def test_a_subject_that_is_gone_is_a_break():
    assert list(promises.breaks({"f()": []}, {})) == ["f(): it is gone"]


def test_no_library_reads_a_variable_behind_a_host_that_ignores_them():
    assert [file for file, code in sources.code_in("plugins", "sdk") if "getenv(" in code] == []


def test_a_pickle_from_the_first_release_loads():
    """It names private functions and classes, which must stay where they are."""
    saved = pickle.loads((Path(__file__).parent / "first-release.pickle").read_bytes())
    named, weight, boxes, largest, rest = saved
    assert (named.tolist(), named.names, named.dtype) == ([[1, 2]], ("N", "C"), keyrail.int16)
    assert (type(weight), weight.tolist()) == (keyrail.nn.Parameter, [0.5])
    assert (boxes.tolist(), boxes.format.name, boxes.canvas_size) == (
        [[0, 0, 4, 2]],
        "XYXY",
        (8, 9),
    )
    assert (largest.values.tolist(), largest.indices.tolist()) == ([2], [1])
    assert rest == [
        *(keyrail.bool, keyrail.channels_last, keyrail.device("cuda:1"), keyrail.Size([3])),
        *(keyrail.relu, keyrail.ops.aten.add.Tensor, keyrail.tv_tensors.BoundingBoxFormat.XYWH),
    ]
