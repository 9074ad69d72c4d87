"""Writes model files by hand, so that they can say what no exporter would."""

import io
import json
import struct
import zipfile

# ---- Containers ----


def zip_of(records):
    """Deflated, under one root folder as in PyTorch's archives."""
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, data in records.items():
            archive.writestr(f"model/{name}", data)
    return content.getvalue()


def with_stated_size(archive, name, size):
    """The same archive, whose directory gives another size for one record."""
    size_at = archive.rindex(f"model/{name}".encode()) - 22
    return archive[:size_at] + struct.pack("<I", size) + archive[size_at + 4 :]


def npy_of(shape):
    header = repr({"descr": "|u1", "fortran_order": False, "shape": shape}).encode()
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header + b"\0"


def safetensors_of(header):
    return struct.pack("<Q", len(header)) + header.encode()


# ---- Pickles, as opcodes ----


def string(text):
    return b"X" + struct.pack("<I", len(text)) + text.encode()


def put(index):
    return b"r" + struct.pack("<I", index)


def get(index):
    return b"j" + struct.pack("<I", index)


def doubled(item, times):
    """A tuple of two mentions of a tuple of two mentions, and so on down to `item`."""
    return item + (put(0) + get(0) + b"\x86") * times


def storage(key, device="cpu"):
    fields = string("storage") + b"ctorch\nByteStorage\n" + string(key) + string(device)
    return b"(" + fields + b"K\1tQ"


def tensor_arguments(key, rank=0, device="cpu"):
    ones = b"(" + b"K\1" * rank + b"t"
    return b"(" + storage(key, device) + b"K\0" + ones + ones + b"\x89}t"


REBUILD_TENSOR = b"ctorch._utils\n_rebuild_tensor_v2\n"

# ---- TorchScript archives ----


def archive_of(body="return 0", *, code="", attribute=None, constants=b")", records=None):
    """A module whose `forward` has this body. `attribute` is the type and pickle of `self.a`."""
    lines = "".join(f"    {line}\n" for line in body.split("\n"))
    field = f"  a : {attribute[0]}\n" if attribute else ""
    state = b"}" + (string("a") + attribute[1] + b"s" if attribute else b"")
    return zip_of(
        {
            "version": "10",
            "data.pkl": b"\x80\2c__torch__\nM\n)\x81" + state + b"b.",
            "constants.pkl": b"\x80\2" + constants + b".",
            "code/__torch__.py": f"class M(Module):\n{field}  def forward(self):\n{lines}{code}",
            **(records or {}),
        }
    )


# ---- Exports ----

LEAF = {"type": None}


def tuple_spec(children):
    return {"type": "builtins.tuple", "children_spec": children}


def export_program(nodes=(), *, inputs=(), tensors=None, weights=(), out_spec=None, **fields):
    """The JSON of an export that takes `weights`, and gives nothing."""
    keywords = {"type": "builtins.dict", "context": "[]", "children_spec": []}
    signature = {
        "in_spec": json.dumps([1, tuple_spec([tuple_spec(list(inputs)), keywords])]),
        "out_spec": json.dumps([1, out_spec or tuple_spec([])]),
    }
    return {
        "schema_version": {"major": 8},
        "range_constraints": {},
        "graph_module": {
            "graph": {
                "inputs": [{"as_tensor": {"name": name}} for name in weights],
                "outputs": [],
                "nodes": list(nodes),
                "tensor_values": tensors or {},
            },
            "signature": {
                "input_specs": [{"parameter": {"parameter_name": name}} for name in weights],
                "output_specs": [],
            },
            "module_call_graph": [{"signature": signature}],
        },
        **fields,
    }


def export_of(program, weights=None):
    text = program if isinstance(program, str) else json.dumps(program, separators=(",", ":"))
    return zip_of(
        {
            "archive_format": "pt2",
            "models/model.json": text,
            "data/weights/model_weights_config.json": json.dumps({"config": weights or {}}),
            "data/constants/model_constants_config.json": '{"config": {}}',
        }
    )


def node(target, **arguments):
    inputs = [{"name": name, "arg": value} for name, value in arguments.items()]
    return {"target": f"torch.ops.{target}", "inputs": inputs, "outputs": []}


# ---- Saved scripts ----


def saved_of(blocks=({},), *, types=(), shared=(), files=()):
    """A function with these blocks. Type 0 is NoneType."""
    procedure = {"name": "f", "result": 0, "parameters": [], "variables": [], "blocks": blocks}
    program = {
        "types": [{"kind": "NoneType"}, *types],
        "shared": shared,
        "files": files,
        "procedures": [procedure],
        "entries": [{"name": "forward", "procedure": 0}],
    }
    return saved_text(json.dumps(program, separators=(",", ":")))


def saved_text(program):
    metadata = {"keyrail.format": "1", "keyrail.program": program}
    return safetensors_of(json.dumps({"__metadata__": metadata}))
