"""Loading and calling models. The expected values were recorded from PyTorch."""

import json
import pickle

import numpy as np
import pytest

import keyrail


def floats_in(path):
    """The float32 arrays of a safetensors file, in the order of their keys."""
    content = path.read_bytes()
    start = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:start])
    entries = (header[key] for key in sorted(filter(str.isdigit, header), key=int))
    return [
        np.frombuffer(content[start:][slice(*entry["data_offsets"])], "f").reshape(entry["shape"])
        for entry in entries
    ]


def assert_close(ours, theirs):
    np.testing.assert_allclose(ours.numpy(), theirs, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("name", ["mlp", "convnet"])
def test_a_model_takes_tensors_and_arrays(fixtures, name):
    model = keyrail.load(fixtures / f"pt2/{name}.pt2", device="cpu", threads=1)
    (given,), (expected,) = (
        floats_in(fixtures / f"pt2/{name}.1.{end}.safetensors") for end in ("in", "out")
    )
    assert_close(model(keyrail.tensor(given)), expected)
    assert_close(model(given), expected)


def test_arguments_and_results_are_nested_as_the_model_has_them(fixtures):
    model = keyrail.load(fixtures / "pt2/nested.pt2")
    first, second, third, b, a, scale = floats_in(fixtures / "pt2/nested.0.in.safetensors")
    scaled, table = model((first, (second, third)), {"a": a, "b": b}, scale=scale)
    assert_close(scaled, (first + 2 * second - third) * scale)
    assert_close(table["rest"][0], b - 1)
    with pytest.raises(TypeError, match=r"table must be a dict with the keys \['b', 'a'\]"):
        model((first, (second, third)), {"a": a}, scale=scale)


def test_a_model_knows_its_sample_inputs(fixtures):
    model = keyrail.load(fixtures / "pt2/mlp.pt2")
    (expected,) = floats_in(fixtures / "pt2/mlp.0.out.safetensors")
    assert_close(model(*model.forward.sample_inputs()), expected)


def test_weights_can_be_wrapped(fixtures):
    path, shown = fixtures / "pt2/mlp.pt2", []

    class Noting(keyrail.FunctionMode):
        def __keyrail_function__(self, func, types, args, kwargs):
            shown.extend(arg for arg in args if type(arg).__name__ == "int8_weight")
            return func(*args, **kwargs)

    model = keyrail.load(path, wrap_weights="int8_weight")
    (given,), (expected,) = (
        floats_in(path.with_suffix(f".0.{end}.safetensors")) for end in ("in", "out")
    )
    with Noting():
        result = model(given)
    assert 0 < np.abs(result.numpy() - expected).max() < 0.05 * np.abs(expected).max()
    assert [weight.shape for weight in shown] == [(64, 48), (64, 64), (12, 64)]
    assert pickle.loads(pickle.dumps(shown[0])).tolist() == shown[0].tolist()
    with pytest.raises(LookupError, match="int7"):
        keyrail.load(path, wrap_weights="int7")


def test_a_bad_file_or_input_names_the_cause(fixtures, tmp_path):
    with pytest.raises(FileNotFoundError):
        keyrail.load(tmp_path / "absent.pt2")
    with pytest.raises(RuntimeError, match="acme::warp"):
        keyrail.load(fixtures / "refused/unknown_operators.pt2")
    with pytest.raises(RuntimeError, match="48"):
        keyrail.load(fixtures / "pt2/mlp.pt2")(keyrail.zeros(1, 5))
