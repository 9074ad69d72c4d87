"""DLPack's stream protocol. An emulated GPU runs nothing until it is waited for, and its memory is
the host's, so NumPy arrays can play another library's. emulated32 numbers streams as CUDA does,
and emulated64 as ROCm does."""

import ctypes
import weakref

import numpy as np
import pytest

import keyrail

CUDA, ROCM = "emulated32", "emulated64"
TYPES = {CUDA: 2, ROCM: 10}
DEFAULT_STREAMS = {CUDA: 1, ROCM: 0}
EXPECTED = [1, 2, 3, 4]

foreign = keyrail.ops.foreign
capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Head(ctypes.Structure):
    """The start of a DLTensor."""

    _fields_ = (("data", ctypes.c_void_p), ("type", ctypes.c_int32), ("id", ctypes.c_int32))


def head_of(capsule):
    return Head.from_address(capsule_pointer(capsule, b"dltensor"))


def flags_of(capsule):
    return ctypes.c_uint64.from_address(capsule_pointer(capsule, b"dltensor_versioned") + 24).value


def still_queued(device):
    """A tensor that will hold EXPECTED, and holds zeros until its stream is waited for."""
    x = keyrail.zeros(4, device=device)
    assert x.tolist() == [0] * 4
    return x.add_(keyrail.arange(1, 5, device=device))


def start_reading(device, stream, capsule):
    seen = np.full(4, -1, np.float32)
    foreign.copy(device, stream, seen.ctypes.data, head_of(capsule).data, seen.nbytes)
    return seen


def read(device, stream, capsule):
    seen = start_reading(device, stream, capsule)
    foreign.wait(device, stream)
    return seen.tolist()


class ForeignArray:
    """Zeros, to which its library has queued a copy of EXPECTED on `stream`."""

    values = np.array(EXPECTED, np.float32)

    def __init__(self, device, stream, place=None):
        self.device, self.stream = device, stream
        self.place = place or (TYPES[device], 0)
        self.memory = np.zeros(4, np.float32)
        foreign.copy(device, stream, self.memory.ctypes.data, self.values.ctypes.data, 16)

    def __del__(self):
        foreign.wait(self.device, self.stream)

    def __dlpack_device__(self):
        return self.place

    def __dlpack__(self, stream=None):
        self.asked_for = stream
        if stream is not None:
            foreign.order(self.device, self.stream, stream)
        capsule = self.memory.__dlpack__()
        head_of(capsule).type, head_of(capsule).id = self.place
        return capsule


def end_a_large_loan(device):
    keyrail.empty(2 << 20, device=device).__dlpack__()


@pytest.fixture(autouse=True)
def no_ended_loan_is_left():
    for device in TYPES:
        end_a_large_loan(device)


@pytest.mark.parametrize("device", TYPES)
@pytest.mark.parametrize("index", [0, 1])
def test_a_tensor_names_its_device_and_is_not_copied(device, index):
    x = still_queued(f"{device}:{index}")[1:]
    capsule = x.__dlpack__()
    head = head_of(capsule)
    assert x.__dlpack_device__() == (head.type, head.id) == (TYPES[device], index)
    assert head.data == x.data_ptr()


@pytest.mark.parametrize(
    ("device", "given", "meant"),
    [(CUDA, None, 1), (CUDA, 1, 1), (CUDA, 2, 2), (ROCM, None, 0), (ROCM, 0, 0)],
)
def test_a_consumers_default_stream_waits_for_our_work(device, given, meant):
    assert read(device, meant, still_queued(device).__dlpack__(stream=given)) == EXPECTED


@pytest.mark.parametrize("device", [CUDA, ROCM, f"{CUDA}:1"])
def test_only_the_stream_that_the_consumer_names_waits(device):
    named, other = foreign.new_stream(device), foreign.new_stream(device)
    capsule = still_queued(device).__dlpack__(stream=named)
    assert read(device, other, capsule) == [0] * 4
    assert read(device, named, capsule) == EXPECTED


@pytest.mark.parametrize("device", TYPES)
def test_minus_one_orders_nothing(device):
    capsule = still_queued(device).__dlpack__(stream=-1)
    assert read(device, DEFAULT_STREAMS[device], capsule) == [0] * 4


@pytest.mark.parametrize(("device", "stream"), [(CUDA, 0), (ROCM, 1), (ROCM, 2)])
def test_a_number_that_the_standard_forbids_is_refused(device, stream):
    with pytest.raises(ValueError, match=f"there is no stream {stream}"):
        still_queued(device).__dlpack__(stream=stream)


@pytest.mark.parametrize("stream", [-2, 2**64, 1.0, True, "1"])
def test_what_is_no_number_of_a_stream_is_refused(stream):
    with pytest.raises(BufferError, match="a stream is None, -1"):
        still_queued(CUDA).__dlpack__(stream=stream)


def test_a_copy_is_made_only_when_asked_for_and_is_flagged():
    x = still_queued(CUDA)
    capsule = x.__dlpack__(copy=True)
    assert head_of(capsule).data != x.data_ptr()
    assert read(CUDA, 1, capsule) == EXPECTED
    assert flags_of(x.__dlpack__(max_version=(1, 0), copy=True)) == 2
    assert flags_of(x.__dlpack__(max_version=(1, 0), dl_device=(2, 0), copy=False)) == 0


def test_the_host_gets_a_finished_copy_and_no_other_device_gets_any():
    x = still_queued(CUDA)
    assert np.from_dlpack(x, device="cpu").tolist() == EXPECTED
    assert flags_of(x.__dlpack__(max_version=(1, 0), dl_device=(1, 0))) == 2
    with pytest.raises(BufferError, match="takes a copy"):
        x.__dlpack__(dl_device=(1, 0), copy=False)
    with pytest.raises(BufferError, match="has no stream"):
        x.__dlpack__(dl_device=(1, 0), stream=1)
    with pytest.raises(BufferError, match=r"not to \(2, 1\)"):
        x.__dlpack__(dl_device=(2, 1))


@pytest.mark.parametrize("stream", [1, -1])
def test_a_block_is_not_reused_under_a_consumer_that_let_go_with_work_queued(stream):
    x = still_queued(CUDA)
    assert x.tolist() == EXPECTED
    capsule = x.__dlpack__(stream=stream)
    seen = start_reading(CUDA, 1, capsule)
    address = x.data_ptr()
    del x, capsule

    others = [keyrail.full((4,), 9.0, device=CUDA) for _ in range(20)]
    assert others[-1].tolist() == [9] * 4
    assert seen.tolist() == [-1] * 4
    end_a_large_loan(CUDA)

    assert seen.tolist() == EXPECTED
    others += [keyrail.empty(4, device=CUDA) for _ in range(20)]
    assert address in [other.data_ptr() for other in others]


def test_ended_loans_make_room_before_memory_is_out():
    megabyte = 1 << 20
    keyrail.empty(3 * megabyte, dtype=keyrail.uint8, device=f"{ROCM}:1").__dlpack__()
    sizes = (128, 64, 32, 16, 8, 4, 2)
    held = [keyrail.empty(n * megabyte, dtype=keyrail.uint8, device=f"{ROCM}:1") for n in sizes]
    assert sum(x.numel() for x in held) == 254 * megabyte


@pytest.mark.parametrize("device", TYPES)
def test_an_import_waits_for_its_producer_and_shares_its_memory(device):
    array = ForeignArray(device, foreign.new_stream(device))
    x = keyrail.from_dlpack(array)
    assert array.memory.tolist() == [0] * 4
    assert array.asked_for > 2
    assert x.device == keyrail.device(device)
    assert x.mul_(2).tolist() == array.memory.tolist() == [2, 4, 6, 8]


@pytest.mark.parametrize("device", TYPES)
def test_a_bare_capsule_is_ready_on_the_default_stream(device):
    array = ForeignArray(device, DEFAULT_STREAMS[device])
    assert keyrail.from_dlpack(array.__dlpack__()).tolist() == EXPECTED


def test_an_import_goes_to_the_device_of_its_number():
    array = ForeignArray(f"{CUDA}:1", 1, place=(2, 1))
    x = keyrail.from_dlpack(array)
    assert (x.device, x.tolist()) == (keyrail.device(CUDA, 1), EXPECTED)


def test_an_import_is_copied_or_moved_only_when_asked():
    array = ForeignArray(CUDA, 1)
    assert keyrail.from_dlpack(array, device=CUDA).data_ptr() == array.memory.ctypes.data
    assert keyrail.from_dlpack(array, copy=True).data_ptr() != array.memory.ctypes.data
    assert keyrail.from_dlpack(array, device="cpu").numpy().tolist() == EXPECTED
    with pytest.raises(BufferError, match="takes a copy"):
        keyrail.from_dlpack(array, device="cpu", copy=False)


def test_a_producer_gets_its_memory_back_only_after_our_work_on_it():
    array = ForeignArray(CUDA, 1)
    doubled = keyrail.from_dlpack(array) * 2
    memory = weakref.ref(array.memory)
    weakref.finalize(array.memory, ctypes.memset, array.memory.ctypes.data, 0, 16)
    del array
    assert memory() is not None

    end_a_large_loan(CUDA)

    assert memory() is None
    assert doubled.tolist() == [2, 4, 6, 8]


def test_many_small_loans_are_given_back_too():
    array = ForeignArray(CUDA, 1)
    keyrail.from_dlpack(array)
    memory = weakref.ref(array.memory)
    del array
    x = still_queued(CUDA)
    for _ in range(256):
        x.__dlpack__()
    assert memory() is None


@pytest.mark.parametrize("place", [(7, 0), (2, 2), (2, -1)])
def test_a_device_that_no_plugin_shares_is_refused(place):
    with pytest.raises(BufferError, match=rf"device \({place[0]}, {place[1]}\)"):
        keyrail.from_dlpack(ForeignArray(CUDA, 1, place))


def test_from_such_a_device_the_producer_is_asked_for_a_copy_on_the_host():
    class Elsewhere:
        def __dlpack_device__(self):
            return 7, 0

        def __dlpack__(self, *, max_version, dl_device, copy):
            assert (dl_device, copy) == ((1, 0), None)
            return np.array(EXPECTED).__dlpack__(max_version=max_version)

    assert keyrail.from_dlpack(Elsewhere(), device="cpu").tolist() == EXPECTED


def test_pinned_memory_is_the_hosts():
    array = ForeignArray(CUDA, 1, place=(3, 0))
    assert keyrail.from_dlpack(array).is_cpu
    assert array.asked_for is None


def test_a_device_without_the_extension_shares_nothing():
    with pytest.raises(BufferError, match=r"on meta cannot be shared; call \.cpu"):
        keyrail.empty(4, device="meta").__dlpack__()
