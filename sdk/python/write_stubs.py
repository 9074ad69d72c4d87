"""Writes the type stubs of the functions and methods that a built package makes from operators."""

import argparse
import keyword
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from keyrail._registry import Argument, Schema

HEADER = """\
# Generated from the operators' schemas.
# mypy: ignore-errors
import builtins as _b
import typing as _t

from . import _C, _tensor, _types
"""
TYPES = {
    "Tensor": "_tensor.Tensor",
    "int": "_b.int",
    "SymInt": "_b.int",
    "bool": "_b.bool",
    "SymBool": "_b.bool",
    "float": "_b.float",
    "Scalar": "_b.float",
    "str": "_b.str",
    "ScalarType": "_types.dtype",
    "Device": "_types.device | _b.str",
    "Layout": "_types.layout",
    "MemoryFormat": "_types.memory_format",
}


def parameter_type(argument: "Argument") -> str:
    base = re.split(r"[?\[]", argument.type)[0]
    item = TYPES.get(base, "_t.Any")
    if item == "_b.int" and "dim" in argument.name:
        item += " | _b.str"
    if argument.type == "Tensor" and argument.name == "other":
        item += " | _b.complex"
    if "[" in argument.type:
        sequence = f"_t.Sequence[{item}{' | None' * ('?[' in argument.type)}]"
        item = f"{item} | {sequence}" if item.startswith("_b.int") else sequence
    return item + " | None" * argument.type.endswith("?")


def result_type(results: "list[Argument]") -> str:
    if len(results) != 1:
        return "_t.Any" if results else "None"
    if results[0].type == "Tensor[]":
        return "_b.tuple[_tensor.Tensor, ...]"
    return TYPES.get(results[0].type, "_t.Any")


def declared(argument: "Argument") -> str:
    name = "input" if argument.name == "self" else argument.name
    name += "_" * keyword.iskeyword(name)
    return f"{name}: {parameter_type(argument)}{' = ...' * argument.has_default}"


def signatures(schema: "Schema", is_method: bool) -> Iterator[str]:
    arguments = [each for each in schema.arguments if not (is_method and each.name == "self")]
    positional = [each for each in arguments if not each.is_keyword_only]
    named = [declared(each) for each in arguments if each.is_keyword_only and not each.is_written]
    if any(each.is_keyword_only and each.is_written for each in arguments):
        named.append("out: _t.Any")
    if any(each.name == "pin_memory" for each in arguments):
        named += ["names: _t.Sequence[_b.str | None] | None = ...", "requires_grad: _b.bool = ..."]
    forms = [[*map(declared, positional), *["*"] * bool(named)]]
    if len(positional) == 1 and re.fullmatch(r"(Sym)?[iI]nt\[\d*\]", positional[0].type):
        forms.append([f"*{positional[0].name}: _b.int"])
    for form in forms:
        parameters = ", ".join([*["self"] * is_method, *form, *named])
        yield f"({parameters}) -> {result_type(schema.results)}: ..."


def definitions(name: str, operators: list[str], is_method: bool = False) -> list[str]:
    from keyrail._registry import in_order_to_try, schema_of

    schemas = map(schema_of, in_order_to_try(operators))
    forms = dict.fromkeys(form for schema in schemas for form in signatures(schema, is_method))
    mark = ["@_t.overload"] * (len(forms) > 1)
    return [line for form in forms for line in (*mark, f"def {name}{form}")]


def write_stubs(package: Path) -> None:
    import keyrail
    from keyrail import _registry

    operators = {
        name: overloads
        for name, overloads in sorted(_registry.operators_in("aten").items())
        if not (keyword.iskeyword(name) or _registry.is_special(name))
    }

    def write(module: str, lines: list[str]) -> None:
        (package / f"{module}.pyi").write_text("\n".join([HEADER, *lines, ""]), encoding="utf-8")

    def functions(prefix: str, taken: set[str]) -> Iterator[str]:
        for name, overloads in operators.items():
            if name.startswith(prefix) and name not in taken:
                yield from definitions(name.removeprefix(prefix), overloads)

    own = set(vars(keyrail))
    source = (package / "__init__.py").read_text(encoding="utf-8").partition("_find_operator")[0]
    public = sorted(name for name in {*own, *operators, "tv_tensors"} if not name.startswith("_"))
    exports = ["from . import tv_tensors", f"__all__ = {public}"]
    write("__init__", [source, *exports, *functions("", own)])
    for module in ("fft", "linalg", "special"):
        write(module, list(functions(f"{module}_", set())))

    methods = ["class OperatorMethods(_C.TensorBase):"]
    written = {*vars(keyrail.Tensor), *dir(keyrail._C.TensorBase)}
    for name in sorted(operators.keys() - written):
        overloads = _registry.method_overloads(name)
        methods += [f"    {line}" for line in definitions(name, overloads, is_method=True)]
    write("_methods", methods)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("package", type=Path, help="the built package's folder")
    package = parser.parse_args().package
    # Whoever builds may have switched plugins off, or put others first.
    for setting in [name for name in os.environ if name.startswith("KEYRAIL_")]:
        del os.environ[setting]
    sys.path.insert(0, str(package.parent))
    write_stubs(package)
