"""The keys in the JSON that the command and the modes write, from runs that reach them all."""

import json
import tempfile
from collections import defaultdict
from pathlib import Path

from .command import MODEL, run
from .sources import ROOT

FIXTURES = ROOT / "tests/fixtures"
TYPES = {bool: "bool", int: "number", float: "number", str: "text", list: "list", dict: "object"}
# Keys whose values are words that a script compares with.
WORDS = {"status", "route", "step"}
# Keys whose objects are keyed by data.
MAPS = {"args", "routes"}
# A graph holds graphs and blocks.
SAME_AS = {"optimized": "", "callees": "", "blocks": "body"}


def _note(value, output, holder, entries):
    if isinstance(value, list):
        for item in value:
            _note(item, output, holder, entries)
    elif isinstance(value, dict):
        for key, item in value.items():
            if item is not None:
                fact = item.replace(" ", "+") if key in WORDS else TYPES[type(item)]
                entries[f"{output} {holder}".strip()].add(f"{key}={fact}")
            if key not in MAPS:
                _note(item, output, SAME_AS.get(key, key), entries)


def _write_plugins_of_each_status(build, folder):
    meta = json.loads((build / "lib/keyrail/meta.keyrail.json").read_text())
    manifests = {
        "invalid": {},
        "unavailable": meta | {"name": "unavailable", "provides": {"devices": ["unavailable"]}},
        "shadowed": meta
        | {"library": str(build / "lib/keyrail" / meta["library"]), "priority": -1},
        "disabled": meta | {"name": "cuda"},
    }
    for name, manifest in manifests.items():
        (folder / f"{name}.keyrail.json").write_text(json.dumps(manifest))


def _commands(build):
    deferred, flawed = ["--device", "deferred"], ["--device", "flawed"]
    yield ["bench", MODEL, "--runs", "1", *deferred]
    for model in ("mlp", "cond", "scan", "derived_sizes"):
        yield ["graph", FIXTURES / f"pt2/{model}.pt2"]
    yield ["graph", FIXTURES / "refused/unknown_operators.pt2"]
    yield ["graph", FIXTURES / "pt/stream.pt"]
    yield ["graph", FIXTURES / "saved/version_1.safetensors"]
    yield ["plugins"]
    yield ["devices"]
    yield ["doctor"]
    yield ["ops", "aten::abs"]
    yield ["ops", "--model", MODEL, *deferred]
    yield ["ops", "--model", FIXTURES / "refused/unknown_operators.pt2"]
    yield ["inspect", "flawed"]
    yield ["inspect", "logging"]
    yield ["validate", build / "lib/keyrail/meta.keyrail.json"]
    modes = ["--mode", "logging", "--mode", "logging:level=function"]
    yield ["explain", "relu", "float32[2]", *deferred, *modes]
    yield ["explain", "add.Tensor", "float32[2]", "int64[2]"]
    yield ["conform", "--filter", "memory/table", "--filter", "relu", "--cases", "6", *flawed]
    yield ["conform", "--filter", "streams/wait"]
    yield ["conform", "--filter", "aten::neg/*/timed", "--perf"]


def _reports(build, folder):
    """What the modes write, as a mode's name and one object."""
    runs = [
        ("logging", "", ["run", MODEL]),
        ("logging", "", ["explain", "gather", "float32[0]", "0", "int64[1]"]),
        ("logging", ",level=function", ["explain", "names::rename", "float32[2]", "['N']"]),
        ("logging", ",level=function", ["explain", "tv_tensors::Mask", "float32[2]"]),
        ("profiler", ",by=operator", ["run", MODEL]),
        ("profiler", ",by=module", ["run", MODEL]),
    ]
    for mode, options, words in runs:
        run(build, *words, "--mode", f"{mode}:format=json,file={folder / 'report'}{options}")
        yield from (
            (mode, json.loads(line)) for line in (folder / "report").read_text().splitlines()
        )


def outputs(build):
    """The keys of each JSON output, and of the objects under one of its keys, with their types.
    For some keys it lists the values that were met, with + for a space.
    """
    entries = defaultdict(set)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _write_plugins_of_each_status(build, folder)
        folders = [folder, build / "tests/plugins/deferred", build / "tests/plugins/flawed"]
        settings = {
            "KEYRAIL_PLUGIN_PATH": ":".join(map(str, folders)),
            "KEYRAIL_TEST_FLAW": "leaves the last element",
        }
        for words in _commands(build):
            modes = {"KEYRAIL_MODES": "no_names"} if words == ["doctor"] else {}
            done = run(build, *words, "--json", **settings, **modes)
            assert done.stdout, f"{done.args} printed nothing but:\n{done.stderr}"
            _note(json.loads(done.stdout), words[0], "", entries)
        for mode, report in _reports(build, folder):
            _note(report, f"mode {mode}", "", entries)
    return {subject: sorted(words) for subject, words in entries.items()}
