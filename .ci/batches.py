"""Joins sources into one text for clang-tidy, which would spend most of its time on their headers.

The text is joined and not included, since some checks look at the main file alone.
"""

import bisect
import functools
import itertools
import re
from collections.abc import Iterable
from pathlib import Path

from compile_database import Unit

Batch = list[Unit]

# A larger batch saves little more, and keeps the other cores waiting at the end.
MOST_SOURCES = 24
# Ends the range in which readability-duplicate-include compares includes.
SEPARATOR = "#undef KEYRAIL_NEXT_SOURCE\n"

COMMENT_OR_STRING = re.compile(r'//.*|/\*[\s\S]*?\*/|"(?:\\.|[^"\\\n])*"')
# What would change the meaning of the sources after it.
LASTING_DIRECTIVE = re.compile(r"^#\s*(define|undef|pragma(?! omp))\b", re.MULTILINE)
BORROWED_NAME = re.compile(r"^using [\w:]+::(\w+);|^ *namespace (\w+) =", re.MULTILINE)
UNNAMED_NAMESPACE = re.compile(r"^namespace \{$.*?^\}  // namespace$", re.MULTILINE | re.DOTALL)
# clang-format begins a line with whatever a namespace declares, and indents all else.
DECLARED_NAME = re.compile(
    r"^(?:struct|class|union|enum(?: class)?) (\w+)(?![\w:])"
    r"|^(?!namespace|TEST_|static_assert)(?=[\w\[])[^(={\n]*?(?<![\w:])(\w+)(?:\[\w*\])* ?[(={]",
    re.MULTILINE,
)


@functools.cache
def code_of(source: Path) -> str:
    return COMMENT_OR_STRING.sub("", source.read_text())


@functools.cache
def declared_names(source: Path) -> set[str]:
    return names_declared_in(code_of(source))


@functools.cache
def private_names(source: Path) -> set[str]:
    return names_declared_in("".join(UNNAMED_NAMESPACE.findall(source.read_text())))


@functools.cache
def called_names(source: Path) -> set[str]:
    return set(re.findall(r"(?<![\w.:>])(\w+)\(", code_of(source)))


@functools.cache
def names_from_headers(unit: Unit) -> set[str]:
    ours = (file for file in unit.inputs if file.suffix == ".hpp" and file.parts[1] != "usr")
    return {name for header in ours for name in declared_names(header)}


def hides_a_name(unit: Unit, other: Unit) -> bool:
    """Whether a private name of `unit` is also in a header that only `other` includes."""
    shared = private_names(unit.source) & names_from_headers(other)
    return not shared <= names_from_headers(unit)


def names_declared_in(code: str) -> set[str]:
    code = re.sub(r"^template <.*>$", "", code, flags=re.MULTILINE)
    return {type_name or other for type_name, other in DECLARED_NAME.findall(code)}


def may_clash(earlier: Unit, later: Unit) -> bool:
    """A guess, which only saves time: a batch that does not compile is split and tried again."""
    return (
        bool(declared_names(earlier.source) & declared_names(later.source))
        or bool(private_names(earlier.source) & called_names(later.source))
        or hides_a_name(earlier, later)
        or hides_a_name(later, earlier)
    )


def borrows_needlessly(code: str) -> bool:
    """Whether a `using` or a namespace alias looks unused: another source could hide that."""
    names = (used or alias for used, alias in BORROWED_NAME.findall(code))
    rest = BORROWED_NAME.sub(lambda found: "" if found[1] else "=", code)
    return any(not re.search(rf"(?<![\w:.]){name}\b", rest) for name in names)


@functools.cache
def stands_alone(unit: Unit) -> bool:
    if unit.source.suffix != ".cpp" or not unit.inputs:
        return True
    code = code_of(unit.source)
    return bool(LASTING_DIRECTIVE.search(code)) or borrows_needlessly(code)


def may_follow(unit: Unit, batch: Batch) -> bool:
    """The build shows that a source includes what it needs, but for the precompiled headers.

    The batch shows the rest, since no earlier source brings one of those that this one lacks.
    """
    last = batch[-1]
    return (
        len(batch) < MOST_SOURCES
        and unit.compiler == last.compiler
        and not (stands_alone(unit) or stands_alone(last))
        and unit.precompiled_inputs >= last.precompiled_inputs
        and not any(may_clash(earlier, unit) for earlier in batch)
    )


def form(units: Iterable[Unit]) -> list[Batch]:
    """The largest batch comes first."""
    batches: list[Batch] = []
    for unit in sorted(units, key=lambda unit: (len(unit.precompiled_inputs), unit.source)):
        open_batches = [batch for batch in batches if may_follow(unit, batch)]
        if open_batches:
            max(open_batches, key=lambda batch: len(batch[-1].precompiled_inputs)).append(unit)
        else:
            batches.append([unit])
    return sorted(batches, key=len, reverse=True)


def movable_text(source: Path) -> str:
    """The source's text, with whole paths for the headers that it finds from its own folder."""

    def whole_path(include: re.Match[str]) -> str:
        header = source.parent / include[1]
        return f'#include "{header}"' if header.exists() else include[0]

    return re.sub(r'^#include "(.+?)"', whole_path, source.read_text(), flags=re.MULTILINE)


class JoinedText:
    def __init__(self, batch: Batch) -> None:
        parts = [f"{movable_text(unit.source)}\n{SEPARATOR}" for unit in batch]
        self.text = "".join(parts)
        self._batch = batch
        self._last_lines = list(itertools.accumulate(part.count("\n") for part in parts))

    def unit_at(self, line: int) -> Unit:
        return self._batch[bisect.bisect_left(self._last_lines, line)]
