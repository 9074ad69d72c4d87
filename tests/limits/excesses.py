"""For each row of docs/limits.md that is a refusal, inputs that are just past its limit.

Each function takes the limit from the page, and gives the arguments of the command. Bytes among
them become a file.
"""

import json
import struct

from forgery import (
    LEAF,
    REBUILD_TENSOR,
    archive_of,
    doubled,
    export_of,
    export_program,
    get,
    node,
    npy_of,
    put,
    safetensors_of,
    saved_of,
    saved_text,
    string,
    tensor_arguments,
    with_stated_size,
    zip_of,
)

EXCESSES = []


def past(row, words):
    """`words` are in the error, with the limit in place of {}."""

    def register(function):
        EXCESSES.append((row, words, function))
        return function

    return register


def load(model):
    return ["graph", model]


def run(body, **parts):
    return ["run", archive_of(body, **parts), "--threads", "1"]


def give(argument):
    return ["run", archive_of(), argument]


def nested(opening, inner, closing, depth):
    return opening * depth + inner + closing * depth


def doublings_past(limit):
    return limit.bit_length()


# ---- Tensors and calls ----


@past("Dimensions of a tensor", "at most {} dimensions")
def dimensions(limit):
    return give(npy_of((1,) * (limit + 1)))


@past("Elements of a tensor", "the limit of {} elements")
def elements(limit):
    return give(npy_of((0, limit + 1)))


@past("Elements of a tensor", "the limit of {} elements")
def stride(limit):
    return run(f"return torch.as_strided(torch.ones([1]), [1], [{limit + 1}])")


@past("A window's size", "must be from 1 to {}")
def window(limit):
    return run(f"return torch.max_pool2d(torch.ones([1, 1, 1, 1]), [{limit + 1}, 1])")


@past("Nesting of lists in one argument", "{} deep")
def plain_value(limit):
    return ["run", archive_of(), nested("[", "", "]", limit + 2)]


# ---- Zip archives ----


@past("Records in a zip archive", "the limit is {}")
def records(limit):
    start = zip_of({"a": ""})
    start = start[: start.rindex(b"PK\5\6")]
    directory = start.index(b"PK\1\2")
    count = limit + 1
    wide = (44, 45, 45, 0, 0, count, count, len(start) - directory, directory)
    end = b"PK\6\6" + struct.pack("<QHHIIQQQQ", *wide)
    locator = b"PK\6\7" + struct.pack("<IQI", 0, len(start), 1)
    return load(start + end + locator + b"PK\5\6" + bytes(4) + b"\xff" * 12 + bytes(2))


@past("What its records unpack to", "more than {} bytes plus")
def unpacked(limit):
    archive = archive_of(records={"data/0": ""})
    return load(with_stated_size(archive, "data/0", limit + 32 * len(archive)))


@past("and for each byte of the file", "plus {} times")
def ratio(limit):
    archive = archive_of(records={"data/0": ""})
    return load(with_stated_size(archive, "data/0", (256 << 20) + limit * len(archive)))


@past("One record that is parsed", "the limit of {} bytes")
def long_json(limit):
    return load(with_stated_size(export_of("{}"), "models/model.json", limit + 1))


@past("One record that is parsed", "the limit of {} bytes")
def long_pickle(limit):
    return load(with_stated_size(archive_of(), "data.pkl", limit + 1))


# ---- Pickles ----


@past("Values in a pickle", "the limit of {} values")
def values(limit):
    return load(archive_of(attribute=("Any", b"(" + b"N" * limit + b"t")))


@past("Values in a pickle", "the limit of {} values")
def remembered_values(limit):
    return load(archive_of(attribute=("Any", b"N" + b"\x94" * (limit + 1))))


@past("Values in a pickle", "the limit of {} values")
def shared_attribute(limit):
    key = doubled(b"N", doublings_past(limit))
    return load(archive_of(attribute=("Any", b"}" + key + b"Ns")))


@past("Values in a pickle", "the limit of {} values")
def shared_constant(limit):
    return load(archive_of(constants=doubled(b"N", doublings_past(limit))))


@past("Values in a pickle", "the limit of {} values")
def repeated_tensor(limit):
    parts = REBUILD_TENSOR + put(0) + tensor_arguments("0", rank=64) + put(1)
    tensors = b"(" + parts + b"h\0h\1R" * (limit // 2) + b"t"
    return load(archive_of(attribute=("Any", tensors), records={"data/0": "x"}))


@past("Strings in a pickle", "{} bytes of strings")
def shared_string(limit):
    key = doubled(string("x" * (1 << 20)), doublings_past(limit >> 20))
    return load(archive_of(attribute=("Any", b"}" + key + b"Ns")))


@past("Strings in a pickle", "{} bytes of strings")
def repeated_member(limit):
    parts = b"c__torch__\nM\n" + put(0) + string("x" * (1 << 20)) + put(1)
    members = b"(" + parts + (get(0) + get(1) + b"R") * (limit >> 20) + b"t"
    return load(archive_of(attribute=("Any", members)))


@past("Nesting of a pickle", "the limit of {}")
def deep_pickle(limit):
    return load(archive_of(attribute=("Any", b"N" + b"\x85" * limit)))


@past("The name of a class", "more than {} bytes")
def class_name(limit):
    name = b"x" * (limit + 1 - len("__torch__"))
    return load(archive_of(attribute=("Any", b"c__torch__\n" + name + b"\n")))


# ---- Safetensors files and JSON ----


@past("A safetensors header", "the limit of {} bytes")
def header(limit):
    return give(safetensors_of("{" + " " * limit))


@past("Values in a safetensors header", "{} values")
def header_values(limit):
    return give(safetensors_of('{"a":[' + "0," * (limit - 1) + "0]}"))


@past("Values in a program's JSON", "the limit of {} values")
def export_values(limit):
    return load(export_of("[" + "0," * limit + "0]"))


@past("Values in a program's JSON", "the limit of {} values")
def saved_values(limit):
    return load(saved_text("[" + "0," * limit + "0]"))


@past("Nesting of a program's JSON", "the limit of {} levels")
def deep_json(limit):
    return load(export_of(nested("[", "", "]", limit + 1)))


# ---- Exports ----


@past("Variables in a graph", "the limit of {} variables")
def variables(limit):
    numbers = [{"name": "", "arg": {"as_sym_ints": [{"as_int": 1}] * limit}}]
    return load(export_of(export_program([{**node("aten.ones.default"), "inputs": numbers}])))


@past("Terms in the formulas", "the limit of {} terms")
def terms(limit):
    size = {"as_expr": {"expr_str": "+".join(["s"] * 1000)}}
    meta = {"dtype": 7, "sizes": [size] * 64, "strides": []}
    names = [f"t{i}" for i in range(limit // (64 * 1999) + 1)]
    call = {**node("aten.ones.default"), "outputs": [{"as_tensor": {"name": n}} for n in names]}
    return load(export_of(export_program([call], tensors=dict.fromkeys(names, meta))))


@past("The text of its guards", "the limit of {} bytes of guards")
def guards(limit):
    line = "1+" * 499 + "10"
    return load(export_of(export_program(guards_code=[line] * (limit // len(line) + 1))))


@past("Inputs, outputs and their containers", "the limit of {} inputs")
def export_inputs(limit):
    return load(export_of(export_program(inputs=[LEAF] * (limit + 1))))


@past("Inputs, outputs and their containers", "the limit of {} inputs")
def script_inputs(limit):
    parameters = ", ".join(f"p{i}: __torch__.T9" for i in range(limit // 2047 + 1))
    code = f"  def other(self, {parameters}) -> None:\n    pass\n" + tuple_classes(10)
    return ["graph", archive_of(code=code), "--method", "other"]


@past("The path of an input or output", "the limit of {} bytes in the name")
def path(limit):
    key = "x" * (limit + 1 - len("output['']"))
    spec = {"type": "builtins.dict", "context": json.dumps([key]), "children_spec": [LEAF]}
    return load(export_of(export_program(out_spec=spec)))


@past("File and module names", "the limit of {} bytes in the names")
def export_sites(limit):
    long = "x" * 512
    inner = {"inputs": [], "outputs": [], "nodes": [node("a.b")] * (limit // 1024 + 1)}
    region = node("higher_order.wrap_with_set_grad_enabled", a={}, b={"as_graph": {"graph": inner}})
    region["metadata"] = {"nn_module_stack": f",{long},", "stack_trace": f'File "{long}", line 1'}
    return load(export_of(export_program([region])))


@past("File and module names", "the limit of {} bytes in the names")
def saved_sites(limit):
    call = {"kind": "call", "site": [0, 1]}
    return load(saved_of([{"nodes": [call] * ((limit >> 20) + 1)}], files=["x" * (1 << 20)]))


# ---- Script code ----


def tuple_classes(count):
    """T0 holds two ints, T1 two of T0, and so on."""
    types = ["int", *(f"__torch__.T{i}" for i in range(count - 1))]
    return "".join(f"class T{i}(NamedTuple):\n  a : {t}\n  b : {t}\n" for i, t in enumerate(types))


@past("All the code of an archive", "the limit of {} bytes")
def all_code(limit):
    archive = archive_of(records={"code/other.py": ""})
    return load(with_stated_size(archive, "code/other.py", limit))


@past("One source file", "the limit is {}")
def source(limit):
    return load(archive_of(code="#" * limit))


@past("Syntax nodes in one source file", "more than {} parts")
def syntax_nodes(limit):
    return load(archive_of("return [" + "a," * limit + "]"))


@past("Nesting of syntax", "more than {} deep")
def brackets(limit):
    return load(archive_of("return " + nested("[", "1", "]", limit)))


@past("Nesting of syntax", "more than {} deep")
def blocks(limit):
    lines = [" " * i + "if True:" for i in range(limit // 2)]
    return load(archive_of("\n".join(lines) + " pass"))


@past("Nesting while compiling", "more than {} levels")
def chain_of_calls(limit):
    count = limit // 5
    code = "".join(f"def f{i}() -> int:\n  return __torch__.f{i + 1}()\n" for i in range(count))
    return load(archive_of("return __torch__.f0()", code=code))


@past("Nesting while compiling", "more than {} levels")
def chain_of_expressions(limit):
    def function(i):
        call = nested("torch.neg(", f"__torch__.f{i + 1}(x)", ")", 100)
        return f"def f{i}(x: Tensor) -> Tensor:\n  return {call}\n"

    code = "".join(function(i) for i in range(limit // 100))
    return load(archive_of("return __torch__.f0(torch.ones([1]))", code=code))


def unrolled(statement, times):
    """A body that has the statement at least that many times."""
    depth = len(str(times - 1))
    loops = [" " * i + f"for i{i} in (0, 1, 2, 3, 4, 5, 6, 7, 8, 9):" for i in range(depth)]
    return "\n".join(["x = torch.ones([1])", *loops, " " * depth + statement, "return x"])


@past("Steps to compile a method", "more than {} steps")
def unrolled_calls(limit):
    return load(archive_of(unrolled("x = torch.add(x, x)", limit)))


@past("Steps to compile a method", "more than {} steps")
def many_functions(limit):
    body = unrolled("x = torch.add(x, x)", 1000).replace("\n", "\n  ")
    names = [f"f{i}" for i in range(limit // 1000)]
    code = "".join(f"def {name}() -> Tensor:\n  {body}\n" for name in names)
    return load(archive_of("\n".join(f"__torch__.{name}()" for name in names), code=code))


@past("Steps to compile a method", "more than {} steps")
def repeated_string(limit):
    return load(archive_of(unrolled(f's = "{"x" * (1 << 20)}"', limit * 64 >> 20)))


@past("Calls of `range`", "at most {} calls")
def reversals(limit):
    return load(archive_of("x = range(2)\n" + "x = reversed(x)\n" * limit + "return len(x)"))


@past("Tuples within a tuple", "at most {} others")
def tuples_of_functions(limit):
    return run(f"a = (len, len)\nb = ({'a, ' * (limit + 1)})\nreturn 0")


@past("Nesting of a type", "nest {} deep")
def deep_type(limit):
    return load(archive_of(attribute=(nested("List[", "int", "]", limit), b"]")))


@past("Parts of a type", "have {} parts")
def large_type(limit):
    count = doublings_past(limit)
    return load(archive_of(code=tuple_classes(count), attribute=(f"__torch__.T{count - 1}", b"N")))


@past("Alternatives of a union", "may have {} alternatives")
def union(limit):
    alternatives = ", ".join(f"Tuple[{'int, ' * i}int]" for i in range(limit + 1))
    return load(archive_of(attribute=(f"Union[{alternatives}]", b"N")))


# ---- Saved scripts ----


@past("Nesting of its types", "the limit of {} levels of nesting in its types")
def saved_types(limit):
    def holding(index):
        field = {"name": "a", "type": index, "role": "attribute"}
        return {"kind": "class", "name": "C", "fields": [field]}

    return load(saved_of(types=[holding(i) for i in range(limit)]))


@past("Nesting of its blocks", "the limit of {} levels of nesting in its blocks")
def saved_blocks(limit):
    outer = [{"nodes": [{"kind": "repeat", "blocks": [i + 1]}]} for i in range(limit)]
    return load(saved_of([*outer, {}]))


def saved_key(item, doublings):
    pairs = [{"tuple": [{"shared": i}] * 2} for i in range(doublings)]
    table = {"dict": [[{"shared": doublings}, None]]}
    return load(saved_of(shared=[{"tuple": [item]}, *pairs, table]))


@past("Items in its attributes", "the limit of {} items")
def saved_items(limit):
    return saved_key(None, doublings_past(limit))


@past("Items in its attributes", "the limit of {} items")
def saved_strings(limit):
    return saved_key("x" * (1 << 20), doublings_past(limit * 64 >> 20))


# ---- A running script ----


@past("Calls in progress", "more than {} deep")
def recursion(limit):
    code = "def f(n: int) -> int:\n  return __torch__.f(n - 1) + 1 if n > 1 else 0\n"
    return run(f"return __torch__.f({limit})", code=code)


@past("Items in a list", "may have {} items")
def long_list(limit):
    return run(f"return len([0] * {limit + 1})")


def wrapped(count, wrapping):
    return f"x : Any = 0\nfor _ in range({count}):\n  x = {wrapping}\n"


@past("Nesting of a value", "more than {} deep")
def deep_value(limit):
    return run(wrapped(limit + 1, "(x,)") + "return str(x)")


@past("Nesting of a value", "more than {} deep")
def recursion_through_sort(_limit):
    code = (
        "class C:\n  def __init__(self) -> None:\n    pass\n"
        "  def __lt__(self, other: __torch__.C) -> bool:\n"
        "    return len(sorted([self, other])) > 0\n"
    )
    return run("c = __torch__.C()\nreturn c < c", code=code)


@past("Nesting of a value", "in {} levels")
def deep_result(limit):
    return run(wrapped(limit + 1, "(x,)") + "return x")


@past("Parts of a result", "the limit of {} parts")
def large_result(limit):
    return run(wrapped(doublings_past(limit), "(x, x)") + "return x")


# ---- Manifests ----


def validate(text):
    return ["validate", "--no-probe", ("large.keyrail.json", text.encode())]


@past("A manifest, in KiB", "larger than {} KiB")
def manifest(limit):
    return validate("{}" + " " * (limit * 1024 - 1))


@past("Objects in a manifest", "more than {} objects")
def manifest_objects(limit):
    return validate(json.dumps({"a": [{}] * limit}))


@past("Nesting of a manifest", "more than {} deep")
def deep_manifest(limit):
    return validate(nested("[", "", "]", limit + 1))


@past("A string in a manifest", "longer than {} bytes")
def manifest_string(limit):
    return validate(json.dumps({"a": "x" * (limit + 1)}))


def manifest_with(**keys):
    usual = {"manifest_version": 1, "name": "large", "version": "1.0.0", "abi": "1.0"}
    return validate(json.dumps(usual | {"library": "large.so", "provides": {}} | keys))


@past("A plugin's name or version", "{} characters")
def plugin_name(limit):
    return manifest_with(name="x" * (limit + 1))


@past("A plugin's name or version", "{} characters")
def provided_name(limit):
    return manifest_with(provides={"modes": ["x" * (limit + 1)]})


@past("Names in one of its lists", "more than {} ")
def provided_names(limit):
    return manifest_with(provides={"modes": [f"m{i}" for i in range(limit + 1)]})


@past("A string in a manifest", "too intricate")
def manifest_string_under_long_keys(limit):
    inner = "[" + "0," * 100_000 + json.dumps("x" * (limit + 1)) + "]"
    return validate(nested(f'{{"{"k" * limit}":', inner, "}", 30))


# ---- Calls that `compare` saved ----


def replay(entries):
    metadata = {"call.format": "1", "call.op": "aten::neg", "call.device": "cpu"} | entries
    tensor = {"dtype": "F32", "shape": [0], "data_offsets": [0, 0]}
    return ["replay", safetensors_of(json.dumps({"__metadata__": metadata, "self": tensor}))]


@past("Nesting of lists in a saved call", "more than {} deep")
def lists_in_a_call(limit):
    return replay({"self" + ".0" * depth: "list 1" for depth in range(limit + 1)})


@past("The offset of a tensor in a saved call", "the limit is {}")
def offset_in_a_call(limit):
    fields = {"dtype": "float32", "strides": "[1]", "offset": str(limit + 1), "constant": "False"}
    return replay({"self": "Tensor"} | {f"self.{name}": x for name, x in fields.items()})
