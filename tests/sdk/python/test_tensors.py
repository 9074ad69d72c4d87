"""Making, reading, printing and copying tensors."""

import ast
import copy
import gc
import pickle
import weakref
from pathlib import Path

import numpy as np
import pytest

import keyrail

DTYPES = "bool uint8 int8 int16 int32 int64 float16 bfloat16 float32 float64 complex64 complex128"


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, keyrail.bool, ()),
        ([1, 2], keyrail.int64, (2,)),
        ([[1, 2.5]], keyrail.float32, (1, 2)),
        ([True, 2], keyrail.int64, (2,)),
        ([1j], keyrail.complex64, (1,)),
        ([[], []], keyrail.float32, (2, 0)),
        (range(3), keyrail.int64, (3,)),
        (np.float64(2), keyrail.float64, ()),
        ([np.zeros(2, np.int16)] * 3, keyrail.int16, (3, 2)),
    ],
)
def test_data_decides_the_dtype_and_the_shape(data, dtype, shape):
    made = keyrail.tensor(data)
    assert (made.dtype, made.shape) == (dtype, shape)
    assert made.tolist() == np.array(data).tolist()


def test_sizes_may_be_spread_or_listed():
    assert keyrail.zeros(2, 3).shape == keyrail.zeros((2, 3)).shape == (2, 3)
    assert keyrail.ones(6).view(2, -1).permute(1, 0).shape == keyrail.Size([3, 2])
    assert keyrail.zeros(size=[np.int64(4)], dtype=bool).dtype is keyrail.bool


def test_a_tensor_describes_itself():
    x = keyrail.zeros(2, 3, 4, dtype=keyrail.int16)[1].T
    assert (x.size(), x.size(-1), x.stride(), x.storage_offset()) == ((4, 3), 3, (1, 4), 12)
    assert (x.ndim, x.dim(), x.numel(), len(x), x.nbytes) == (2, 2, 12, 4, 24)
    assert x.device == keyrail.device("cpu")
    assert not x.is_contiguous()
    assert x.contiguous().is_contiguous()
    assert (
        keyrail.zeros(2, 4, 5, 3)
        .permute(0, 3, 1, 2)
        .is_contiguous(memory_format=keyrail.channels_last)
    )


def test_to_gives_the_tensor_itself_when_nothing_changes():
    x = keyrail.tensor([1.5])
    assert x.to("cpu") is x.to(keyrail.float32) is x.to(x) is x.float() is x.cpu() is x
    assert x.to("cpu", copy=True) is not x
    assert x.to("cpu", keyrail.int32).tolist() == x.long().tolist() == [1]


def test_elements_come_back_from_another_device(test_plugins):
    x = keyrail.tensor([1.0, 2.0], device="deferred")
    assert (x.device.type, x.tolist(), x[1].item()) == ("deferred", [1, 2], 2)
    assert pickle.loads(pickle.dumps(x)).device == x.device
    with pytest.raises(TypeError, match="cpu"):
        x.numpy()


def test_cuda_is_unavailable_without_its_plugin(run_script):
    source = "import keyrail; print(keyrail.cuda.is_available(), keyrail.cuda.device_count())"
    assert run_script(source, KEYRAIL_DISABLE="cuda").stdout == "False 0\n"


def test_one_element_serves_as_a_number():
    assert (int(keyrail.tensor(2.5)), float(keyrail.tensor([3])), bool(keyrail.tensor(0))) == (
        2,
        3,
        0,
    )
    assert "abc"[keyrail.tensor(1)] == "b"
    assert f"{keyrail.tensor(0.5):.2f}" == "0.50"
    with pytest.raises(RuntimeError, match="ambiguous"):
        bool(keyrail.zeros(2))


def test_printing_is_pytorchs():
    assert repr(keyrail.tensor([[1.0, 2.5], [3.0, 4.0]])) == (
        "tensor([[1.0000, 2.5000],\n        [3.0000, 4.0000]])"
    )
    assert repr(keyrail.tensor([1], dtype=keyrail.int8)).endswith(".int8)")
    assert repr(keyrail.nn.Parameter(keyrail.ones(1))) == "Parameter containing:\ntensor([1.])"
    keyrail.set_printoptions(precision=1)
    try:
        assert repr(keyrail.tensor([0.25, 1.0])) == "tensor([0.2, 1.0])"
    finally:
        keyrail.set_printoptions(profile="default")


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
@pytest.mark.parametrize("dtype", DTYPES.split())
def test_a_copy_has_the_same_values_in_new_storage(duplicate, dtype):
    x = keyrail.tensor([[1, 0], [1, 1]], dtype=getattr(keyrail, dtype)).T
    x.note = ["kept"]
    made = duplicate(x)
    assert (made.dtype, made.tolist(), made.note) == (x.dtype, [[1, 1], [0, 1]], ["kept"])
    assert made.data_ptr() != x.data_ptr()


def test_a_meta_tensor_pickles_with_no_data():
    made = pickle.loads(pickle.dumps(keyrail.empty(1 << 20, 1 << 20, device="meta")))
    assert (made.is_meta, made.shape) == (True, (1 << 20, 1 << 20))


def test_a_parameter_shares_its_data_and_gives_plain_results():
    data = keyrail.ones(2)
    weight = keyrail.nn.Parameter(data)
    assert weight.data_ptr() == data.data_ptr()
    assert type(weight * 2) is keyrail.Tensor
    assert type(copy.deepcopy(weight)) is type(pickle.loads(pickle.dumps(weight))) is type(weight)


def test_a_cycle_through_a_subclasss_attributes_is_collected():
    weight = keyrail.nn.Parameter(keyrail.ones(2))
    weight.owner = {"weight": weight}
    reference = weakref.ref(weight)
    del weight
    gc.collect()
    assert reference() is None


def test_gradients_can_be_switched_off_but_not_on():
    with keyrail.no_grad(), keyrail.inference_mode():
        assert not keyrail.ones(1, requires_grad=False).requires_grad
    with pytest.raises(NotImplementedError, match="no autograd"):
        keyrail.ones(1, requires_grad=True)


def test_a_seed_repeats_the_random_numbers():
    def drawn(seed):
        keyrail.manual_seed(seed)
        return keyrail.randn(4).tolist()

    assert drawn(1) == drawn(1) != drawn(2)


def test_a_generator_is_a_stream_of_its_own():
    keyrail.manual_seed(7)
    generator = keyrail.Generator().manual_seed(7)
    first, second = (keyrail.randn(4, generator=generator).tolist() for _ in range(2))
    assert first == keyrail.randn(4).tolist() != second
    assert generator.manual_seed((1 << 64) - 1).initial_seed() == (1 << 64) - 1
    with pytest.raises(RuntimeError, match="generator"):
        keyrail.randn(4, generator=3)


def test_importing_loads_no_plugin_and_no_numpy(run_script):
    run_script("""
        import sys, keyrail
        assert "numpy" not in sys.modules
        assert "libkeyrail_aten" not in open("/proc/self/maps").read()
    """)


def test_the_stubs_declare_the_operators():
    def declared(module):
        tree = ast.parse(Path(keyrail.__file__).with_name(f"{module}.pyi").read_text())
        return {node.name for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)}

    assert {"zeros", "add", "conv2d"} <= declared("__init__")
    assert {"add_", "sum", "view"} <= declared("_methods")


def test_assigning_to_data_replaces_the_elements_of_a_parameter():
    weight = keyrail.nn.Parameter(keyrail.zeros(2))
    weight.data = keyrail.ones(3)
    weight.data *= 2
    assert type(weight) is keyrail.nn.Parameter
    assert weight.tolist() == [2, 2, 2]
