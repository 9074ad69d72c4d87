"""Plugins that come and go under a running interpreter, and the record of what fell back."""

import json
import shutil
from pathlib import Path

import pytest

import keyrail
from keyrail import plugins

BUILD = Path(keyrail.__file__).parents[2]
pytestmark = pytest.mark.filterwarnings("ignore:.*has no kernel for")


@pytest.fixture
def install(tmp_path):
    """Puts a library of tests/plugins, as a new file, in a folder that was read while empty."""
    keyrail.plugins.add_search_folder(tmp_path)
    plugins.installed()
    names = set()

    def put(name, library, priority=1, **provides):
        shutil.copy(BUILD / "tests/plugins" / library, tmp_path / "next")
        (tmp_path / "next").replace(tmp_path / f"{name}.so")
        manifest = {"manifest_version": 1, "name": name, "version": "1", "abi": "1.0"}
        manifest |= {"library": f"{name}.so", "provides": provides, "priority": priority}
        (tmp_path / f"{name}.keyrail.json").write_text(json.dumps(manifest))
        names.add(name)

    yield put
    for plugin in plugins.installed():
        if plugin.name in names and plugin.loaded:
            plugins.unload(plugin.name)


def test_a_device_is_loaded_replaced_and_unloaded(install, fixtures):
    # The neg of each build multiplies by its number.
    install("npu", "swappable/libswappable_1.so", devices=["npu"])
    plugins.load("npu")
    old = keyrail.tensor([5.0], device="npu")
    model = keyrail.load(fixtures / "pt2/constant_scalars.pt2", device="npu")

    install("npu", "swappable/libswappable_2.so", devices=["npu"])
    plugins.load("npu")
    assert (-old).tolist() == [-5]
    assert (-old.to("npu")).tolist() == [-10]
    assert old.device != keyrail.device("npu")
    assert (old + keyrail.ones(1, device=old.device)).tolist() == [6]

    plugins.unload("npu")
    with pytest.raises(RuntimeError, match="unloaded"):
        keyrail.ones(1, device="npu")
    assert old.cpu().tolist() == [5]
    assert model(keyrail.tensor([2.0, 4, -6, 0])).tolist() == [2, 1, 6, 3]
    assert [each.status for each in plugins.installed() if each.name == "npu"] == ["disabled"]


def test_a_higher_priority_takes_a_device_over_until_it_is_unloaded(install):
    install("lesser", "swappable/libswappable_1.so", devices=["npu"])
    plugins.load("lesser")
    old = keyrail.tensor([5.0], device="npu")

    install("greater", "swappable/libswappable_2.so", priority=2, devices=["npu"])
    plugins.load("greater")
    new = old.to("npu")
    assert ((-old).tolist(), (-new).tolist()) == ([-5], [-10])

    plugins.unload("greater")
    assert old.device == keyrail.device("npu")
    assert ((-new).tolist(), (-new.to("npu")).tolist()) == ([-10], [-5])


def test_operators_are_found_again_after_their_plugin_changes(install):
    provides = {"operators": ["probe"], "kernels": ["cpu"], "devices": ["hollow"]}
    install("custom", "probe/libkeyrail_probe.so", **provides)
    plugins.load("custom")
    before = keyrail.ops.probe.tail
    add = keyrail.ops.aten.add.Tensor

    install("custom", "probe/libkeyrail_probe.so", **provides)
    plugins.load("custom")
    assert keyrail.ops.probe.tail is not before
    assert keyrail.ops.probe.tail(keyrail.arange(3.0)).tolist() == [1, 2]
    assert keyrail.ops.aten.add.Tensor is add


def test_a_plugin_that_is_not_there_is_an_error():
    with pytest.raises(keyrail.errors.NotFoundError, match="keyrail doctor"):
        plugins.load("absent")
    with pytest.raises(keyrail.errors.NotFoundError, match="absent"):
        plugins.unload("absent")


def test_what_fell_back_is_listed(test_plugins):
    x = keyrail.tensor([1.0, 2.0], device="deferred")
    plugins.clear_fallbacks()
    x.neg().neg()
    (fallback,) = plugins.fallbacks()
    assert fallback.schema == "aten::neg(Tensor self) -> Tensor"
    assert fallback.device == keyrail.device("deferred")
    assert (fallback.calls, fallback.bytes, fallback.dtypes) == (2, 32, [keyrail.float32])
