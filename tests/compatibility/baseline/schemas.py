"""Says how today's operators break with an earlier list. Both are lines of list_operators."""

import re
from typing import NamedTuple


class Operator(NamedTuple):
    arguments: list[str]
    results: str
    traits: set[str]


def read(lines):
    operators = {}
    for line in lines:
        name, inside, results, traits = re.fullmatch(
            r"(\S+?)\((.*)\) -> (.*) \|(.*)", line
        ).groups()
        arguments = re.split(r", (?![^\[]*\])", inside) if inside else []
        operators[name] = Operator(arguments, results, set(traits.split()))
    return operators


def fault(before, now):
    if now is None:
        return "is gone"
    count = len(before.arguments)
    if now.arguments[:count] != before.arguments or now.results != before.results:
        return "has another schema; only arguments with defaults may be added, at the end"
    if any("=" not in argument and argument != "*" for argument in now.arguments[count:]):
        return "has a new argument with no default"
    # To a kernel that made its own results, those of a new shape rule are offers as before.
    if differing := (before.traits ^ now.traits) - ({"shape_rule"} - before.traits):
        return f"changed in what its kernels may rely on: {', '.join(sorted(differing))}"
    return None


def changed_operators(before_lines, now_lines):
    before, now = read(before_lines), read(now_lines)
    faults = {name: fault(operator, now.get(name)) for name, operator in before.items()}
    for name in now.keys() - before.keys():
        if "primitive" in now[name].traits:
            faults[name] = "is a new primitive, which no earlier backend has"
    return [f"{name} {why}" for name, why in faults.items() if why]
