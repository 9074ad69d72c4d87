"""Sharing memory with NumPy, directly and through DLPack."""

import gc
import weakref

import numpy as np
import pytest

import keyrail

DTYPES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
EXPORTS = [keyrail.Tensor.numpy, np.asarray, np.from_dlpack]


@pytest.mark.parametrize("dtype", DTYPES.split())
def test_a_strided_array_is_shared(dtype):
    array = np.zeros((4, 6), dtype)
    view = array[1:, ::2].T
    x = keyrail.from_dlpack(view)
    assert (x.dtype, x.shape, x.stride()) == (getattr(keyrail, dtype), (3, 3), (2, 6))
    x[2, 0] = 1
    assert np.argwhere(array).tolist() == [[1, 4]]


@pytest.mark.parametrize("export", EXPORTS)
def test_a_strided_tensor_is_shared(export):
    x = keyrail.zeros(4, 6)
    array = export(x[1:, ::2].T)
    x[1, 4] = 1
    assert (array.shape, np.argwhere(array).tolist()) == ((3, 3), [[2, 0]])


@pytest.mark.parametrize("export", EXPORTS)
def test_an_array_outlives_its_tensors_storage_being_replaced(export):
    x = keyrail.arange(1000)
    array = export(x)
    with pytest.warns(UserWarning):
        keyrail.add(keyrail.arange(5000), 1, out=x)
    del x
    keyrail.zeros(1000, dtype=keyrail.int64)
    assert array.tolist() == list(range(1000))


def test_an_array_lives_exactly_as_long_as_the_views_of_it():
    array = np.ones(4)
    reference, view = weakref.ref(array), keyrail.from_numpy(array)[1:]
    del array
    gc.collect()
    assert reference() is not None
    del view
    assert reference() is None


def test_tensor_copies_and_as_tensor_shares():
    array = np.zeros(2)
    copied, shared = keyrail.tensor(array), keyrail.as_tensor(array)
    array += 1
    assert (copied.tolist(), shared.tolist()) == ([0, 0], [1, 1])


@pytest.mark.parametrize("array", [np.arange(3)[::-1], np.array([2, 1, 0], ">i4")])
def test_an_array_that_cannot_be_shared_can_be_copied(array):
    assert keyrail.tensor(array).tolist() == keyrail.as_tensor(array).tolist() == [2, 1, 0]
    with pytest.raises((ValueError, BufferError)):
        keyrail.from_numpy(array)


def test_read_only_memory_stays_so_both_ways():
    x = keyrail.from_numpy(np.frombuffer(bytes(8), np.float32))
    assert not x.numpy().flags.writeable
    with pytest.raises(BufferError, match="read-only"):
        x.__dlpack__()


def test_a_capsule_is_used_once():
    capsule = keyrail.ones(2).__dlpack__()
    assert keyrail.from_dlpack(capsule).tolist() == [1, 1]
    with pytest.raises(TypeError, match="unused"):
        keyrail.from_dlpack(capsule)


def test_a_dtype_that_the_other_side_lacks_is_refused():
    with pytest.raises(TypeError, match="bfloat16"):
        keyrail.ones(1).bfloat16().numpy()
    with pytest.raises(TypeError, match="no dtype"):
        keyrail.from_numpy(np.ones(1, np.uint32))
