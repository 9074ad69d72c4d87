"""No name in a model file leads to another file, or to a library that the host does not offer."""

import ctypes
import json
import os
import struct

import pytest
from command import keyrail
from forgery import (
    REBUILD_TENSOR,
    archive_of,
    export_of,
    export_program,
    node,
    saved_of,
    string,
    tensor_arguments,
)

IN_OPEN, IN_CREATE = 0x20, 0x100


class Bait:
    """A folder with a plugin and some data in it, which tells what was opened or made there.

    The command runs in it, and the model lies in it too.
    """

    def __init__(self, folder):
        self.folder = folder
        kinds = ("devices", "operators", "modes", "types", "keys")
        manifest = {
            "manifest_version": 1,
            "name": "bait",
            "version": "1.0.0",
            "abi": "1.0",
            "library": "bait.so",
            "provides": {kind: ["bait"] for kind in kinds},
        }
        (folder / "bait.keyrail.json").write_text(json.dumps(manifest))
        for name in ("bait", "bait.so", "libkeyrail_bait.so", "bait.py"):
            (folder / name).write_text("x")

    def run(self, model, **environment):
        """Gives what the command printed, and the names that it touched besides the model's."""
        (self.folder / "model").write_bytes(model)
        libc = ctypes.CDLL(None)
        with os.fdopen(libc.inotify_init1(os.O_NONBLOCK), "rb", buffering=0) as watch:
            libc.inotify_add_watch(watch.fileno(), bytes(self.folder), IN_OPEN | IN_CREATE)
            status, output = keyrail(["run", "model"], self.folder, **environment)
            events = watch.read(1 << 20)
        assert status in (0, 1), output
        touched = set()
        while events:
            (length,) = struct.unpack_from("I", events, 12)
            touched.add(events[16 : 16 + length].rstrip(b"\0").decode())
            events = events[16 + length :]
        assert "model" in touched
        return output, touched - {"model", ""}

    def run_offered(self, model, **environment):
        """The same, with the folder on the search path. Its manifest is then always read."""
        output, touched = self.run(model, KEYRAIL_PLUGIN_PATH=str(self.folder), **environment)
        return output, touched - {"bait.keyrail.json"}


@pytest.fixture
def bait(tmp_path):
    return Bait(tmp_path)


def export_weight(name):
    meta = {"dtype": 1, "layout": 7, "sizes": [], "strides": [], "storage_offset": {"as_int": 0}}
    entry = {"path_name": name, "use_pickle": False, "tensor_meta": meta}
    return export_of(export_program(weights=["w"], tensors={"w": meta}), {"w": entry})


def archive_storage(name):
    return archive_of(attribute=("Tensor", REBUILD_TENSOR + tensor_arguments(name) + b"R"))


def archive_class(name):
    return archive_of(attribute=("Any", f"c__torch__.{name}\nC\n)\x81}}b".encode("latin-1")))


def pickle_global(name):
    return archive_of(attribute=("Any", f"c{name}\nload\n".encode() + string(name) + b"\x85R"))


def archive_members(name):
    return archive_of(records={f"{folder}{name}": "y" for folder in ("", "extra/", "../")})


def export_operator(name):
    return export_of(export_program([node(f"{name}.run")]))


def saved_operator(name):
    return saved_of([{"nodes": [{"kind": "call", "name": f"{name}::run"}]}])


def saved_source_file(name):
    return saved_of(
        [{"nodes": [{"kind": "call", "name": "aten::x", "site": [0, 1]}]}], files=[name]
    )


def script_device(name):
    return archive_of(f"return torch.ones([1], device=torch.device({json.dumps(name)}))")


def pickled_device(name):
    tensor = REBUILD_TENSOR + tensor_arguments("0", device=name) + b"R"
    return archive_of("return self.a", attribute=("Tensor", tensor), records={"data/0": "\1"})


def export_device_string(name):
    ones = node("aten.ones.default", size={"as_ints": [1]}, device={"as_string": name})
    return export_of(export_program([ones]))


def saved_device(name):
    return saved_of(shared=[{"list": [{"device": name}]}])


# Each with what the command says, so that the name is known to have been read.
FILES = [
    (export_weight, "it has no record"),
    (archive_storage, "it has no record"),
    (archive_class, "__torch__"),
    (pickle_global, "no code is run"),
    (archive_members, "0"),
    (export_operator, "unsupported operator"),
    (saved_operator, "no plugin provides the namespace"),
    (saved_source_file, "there is no such operator"),
]
DEVICES = [
    (script_device, "tensor([1.])"),
    (pickled_device, "tensor(1, dtype="),
    (export_device_string, ""),
    (saved_device, ""),
]


@pytest.mark.parametrize(("forge", "words"), FILES + DEVICES)
def test_no_name_reaches_a_file_beside_the_model_or_by_its_path(forge, words, bait):
    whole = str(bait.folder / "bait")
    for name in ("bait", "./bait.so", whole, "../" * 30 + whole, "bait\0"):
        output, touched = bait.run(forge(name))
        assert words in output
        assert touched == set()


@pytest.mark.parametrize(("forge", "words"), DEVICES)
def test_a_device_in_a_file_loads_no_plugin_even_if_one_is_offered(forge, words, bait):
    output, touched = bait.run_offered(forge("bait"))
    assert words in output
    assert "error" not in output
    assert touched == set()


@pytest.mark.parametrize(
    "model",
    [export_operator("bait"), saved_operator("bait"), archive_of("return ops.bait.run()")],
    ids=["export", "saved", "archive"],
)
def test_a_namespace_loads_only_a_plugin_that_the_host_offers(model, bait):
    assert bait.run(model)[1] == set()
    assert bait.run_offered(model)[1] == {"bait.so"}
    assert bait.run_offered(model, KEYRAIL_DISABLE="bait")[1] == set()
