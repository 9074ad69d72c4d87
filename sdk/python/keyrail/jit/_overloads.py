"""The signatures that torch.jit's overload decorators declare.

They are read from the source, since PyTorch forgets a function's when its own compiler meets it.
"""

from __future__ import annotations

import ast
import linecache
from collections.abc import Iterator
from functools import lru_cache, reduce
from types import FunctionType
from typing import NamedTuple

from . import _pytorch


class Declaration(NamedTuple):
    file: str
    text: str
    first_line: int


def overloads_of(function: FunctionType) -> list[Declaration]:
    """The run of declarations of its name, in its class or file, that comes just before it."""
    file = function.__code__.co_filename
    lines = linecache.getlines(file, function.__globals__)
    source = "".join(lines)
    if "_overload" not in source or source.count(f"def {function.__name__}(") < 2:
        return []
    found: list[Declaration] = []
    for owner, definition in _definitions(source):
        first = min((each.lineno for each in definition.decorator_list), default=definition.lineno)
        if first >= function.__code__.co_firstlineno:
            break
        if owner + definition.name != function.__qualname__:
            continue
        if any(_declares_overload(each, function) for each in definition.decorator_list):
            text = "".join(lines[first - 1 : definition.end_lineno])
            found.append(Declaration(file, text, first))
        else:
            found.clear()
    return found


def _declares_overload(decorator: ast.expr, function: FunctionType) -> bool:
    first, *rest = ast.unparse(decorator).split(".")
    value = reduce(lambda at, name: getattr(at, name, None), rest, function.__globals__.get(first))
    marks = (_pytorch.find(f"_jit_internal.{name}") for name in ("_overload", "_overload_method"))
    return value is not None and any(value is mark for mark in marks)


@lru_cache(maxsize=8)
def _definitions(source: str) -> list[tuple[str, ast.FunctionDef]]:
    return list(_definitions_in(ast.parse(source), ""))


def _definitions_in(node: ast.AST, owner: str) -> Iterator[tuple[str, ast.FunctionDef]]:
    """In order, each with what comes before its name in its `__qualname__`."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.FunctionDef):
            yield owner, child
            yield from _definitions_in(child, f"{owner}{child.name}.<locals>.")
        elif isinstance(child, ast.ClassDef):
            yield from _definitions_in(child, f"{owner}{child.name}.")
        elif not isinstance(child, ast.expr):
            yield from _definitions_in(child, owner)
