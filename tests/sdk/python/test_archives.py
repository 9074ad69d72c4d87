"""TorchScript archives. tests/fixtures/generator/scripts.py has their source."""

import signal
import threading
from types import SimpleNamespace

import numpy as np
import pytest

import keyrail


@pytest.fixture(params=["pt", "pt_1.12"])
def signatures(fixtures, request):
    return keyrail.load(fixtures / request.param / "signatures.pt")


@pytest.fixture
def stream(fixtures):
    return keyrail.load(fixtures / "pt/stream.pt")


def test_arguments_go_by_position_by_name_or_by_default(signatures):
    xs = [keyrail.tensor([1.0]), np.float32([2])]
    assert signatures.total(xs).tolist() == [3]
    assert signatures.total(xs, bias=xs[0]).tolist() == [4]
    assert signatures.total(scale=2, xs=tuple(xs)).tolist() == [6]
    with pytest.raises(TypeError, match="needs the argument xs"):
        signatures.total(scale=2)
    with pytest.raises(TypeError, match="scale must be of type float, got 'big'"):
        signatures.total(xs, "big")


def test_containers_come_out_as_python_gives_them(signatures):
    assert signatures.sizes({"b": keyrail.ones(2, 3), "a": keyrail.ones(1)}, "é") == {
        "éb": [2, 3],
        "éa": [1],
    }
    assert signatures.count(["a"], {1: 0.5, 2: 1}) == (1, 1.5)
    value = {1: [(), [], (None, True, 2.0, "x")], 2: {}}
    assert repr(signatures.same(value)) == repr(value)


def test_a_union_takes_the_alternative_that_needs_no_conversion(signatures):
    given = (1, 1.0, [1, 2], (1, 2), (1, 2, 3))
    assert [signatures.kind(value) for value in given] == ["int", "float", "list", "tuple", "list"]


def test_objects_and_enums_cross_as_namespaces(signatures):
    counter, speed = signatures.advance(SimpleNamespace(count=5), 2)
    assert (counter.count, speed.name, speed.value) == (7, "FAST", 2)
    assert signatures.advance(counter, speed)[0].count == 9


def test_a_list_that_holds_itself_is_refused(signatures):
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="nests more than 200 deep"):
        signatures.same(endless)


def test_attributes_and_submodules_are_the_models_own(fixtures):
    parts = keyrail.load(fixtures / "pt/parts.pt")
    parts.restored.offset = keyrail.tensor([1.0, 2.0])
    parts.flags = [False]
    reading = parts(keyrail.zeros(2))
    assert (reading.level.tolist(), reading.steps) == ([-2, -3], 5)
    assert type(reading).__name__ == "Reading"
    assert parts.restored(keyrail.ones(2)).tolist() == [2, 3]
    assert parts.counter.count == 5
    with pytest.raises(AttributeError, match="no attribute 'flag'"):
        parts.flag = True
    assert not hasattr(parts, "flag")


def test_a_clone_has_its_own_state_and_the_same_files(stream):
    stream(keyrail.ones(2))
    clone = stream.clone()
    stream.reset()
    assert (clone(keyrail.ones(2))[1], stream.calls) == (2, 0)
    assert clone.extra_files() == {"config.json": b'{"rate": 8000}', "table.bin": b"\0\1\xff"}


def test_a_signal_handler_runs_during_an_endless_loop_and_its_exception_ends_it(stream):
    calls = []

    def handler(number, frame):
        calls.append(number)
        if len(calls) == 2:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, handler)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            stream.spin(1)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    assert stream.spin(2) == 0


def test_another_thread_can_cancel_a_call(stream):
    ended = threading.Event()

    def cancel():
        while not ended.wait(0.01):
            stream.cancel()

    threading.Thread(target=cancel).start()
    try:
        with pytest.raises(RuntimeError, match="cancelled"):
            stream.spin(1)
    finally:
        ended.set()


@pytest.mark.parametrize("form", ["scripted", "traced"])
def test_the_matrices_of_products_can_be_wrapped(fixtures, form):
    path = fixtures / f"pt/convnet.{form}.pt"
    model, plain = keyrail.load(path, wrap_weights="int8_weight"), keyrail.load(path)
    assert type(model.attribute("7.weight")).__name__ == "int8_weight"
    assert type(model.attribute("7.bias")) is keyrail.Tensor
    image = np.random.default_rng(0).normal(size=(1, 3, 8, 8)).astype("f")
    assert 0 < np.abs(model(image).numpy() - plain(image).numpy()).max() < 0.01
