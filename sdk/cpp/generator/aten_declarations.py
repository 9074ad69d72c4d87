"""Reads the operators that the aten plugin's C++ sources declare."""

import re
from dataclasses import dataclass
from pathlib import Path

STRING = r'"(?:[^"\\]|\\.)*"'
TOKEN = re.compile(rf"//[^\n]*|/\*.*?\*/|{STRING}|'(?:[^'\\]|\\.)'|\w+|\S", re.DOTALL)
SCHEMA = re.compile(r"(\w+)(?:\.(\w+))?\((.*)\) -> (.*)")
ARGUMENT = re.compile(r"(\S+)(?: (\w+))?(?:=(.*))?")
ALIAS_MARK = re.compile(r"(?<![.\w])Tensor\([^)]*\)")
FAMILY = re.compile(r"^void (declare_\w+)\(Declarations& ops\) \{", re.MULTILINE)
KINDS = ("primitive", "native", "composite", "any_device", "alias")


class DeclarationError(Exception):
    """A declaration from which no function can be made."""


@dataclass(frozen=True)
class Argument:
    type: str
    name: str
    default: str | None = None


@dataclass(frozen=True)
class Declaration:
    name: str
    overload: str
    arguments: list[Argument]
    results: list[Argument]
    alias_of: str | None
    # Each method that follows, such as `with_out`, with the strings that it was given.
    modifiers: dict[str, list[str]]

    @property
    def full_name(self) -> str:
        return f"{self.name}.{self.overload}" if self.overload else self.name


def read_families(path: Path) -> list[str]:
    return FAMILY.findall(path.read_text(encoding="utf-8"))


def read_declarations(path: Path) -> list[Declaration]:
    source = path.read_text(encoding="utf-8")
    tokens = [token for token in TOKEN.findall(source) if not token.startswith(("//", "/*"))]
    return [
        parse_declaration(read_chain(tokens, at + 1), path)
        for at in range(len(tokens) - 3)
        if tokens[at] == "ops" and tokens[at + 1] == "." and tokens[at + 2] in KINDS
    ]


def read_chain(tokens: list[str], at: int) -> dict[str, list[str]]:
    """Reads `.method(...)` after `.method(...)`, keeping the string literals of each."""
    chain: dict[str, list[str]] = {}
    while tokens[at] == ".":
        strings = chain.setdefault(tokens[at + 1], [])
        at += 3
        depth = 1
        while depth > 0:
            token = tokens[at]
            depth += {"(": 1, ")": -1}.get(token, 0)
            if token.startswith('"'):
                before = strings.pop() if tokens[at - 1].startswith('"') else ""
                strings.append(before + token[1:-1].replace('\\"', '"'))
            at += 1
    return chain


def parse_declaration(chain: dict[str, list[str]], path: Path) -> Declaration:
    kind = next(iter(chain))
    strings = chain.pop(kind)
    schema = SCHEMA.fullmatch(ALIAS_MARK.sub("Tensor", strings[0])) if strings else None
    if schema is None:
        raise DeclarationError(f"{path}: ops.{kind} needs a literal schema, got {strings[:1]}")
    name, overload, arguments, results = schema.groups(default="")
    return Declaration(
        name=name,
        overload=overload,
        arguments=parse_arguments(arguments),
        results=parse_arguments(results.removeprefix("(").removesuffix(")")),
        alias_of=strings[1] if kind == "alias" else None,
        modifiers=chain,
    )


def parse_arguments(text: str) -> list[Argument]:
    arguments = []
    # A comma that a closing bracket follows is inside a default, as in `stride=[1, 1]`.
    for item in re.split(r", (?![^\[]*\])", text):
        if item in ("", "*"):
            continue
        match = ARGUMENT.fullmatch(item)
        if match is None:
            raise DeclarationError(f"cannot read the argument {item!r} in ({text})")
        arguments.append(Argument(match[1], match[2] or "", match[3]))
    return arguments
