"""What the build compiles, with which flags, and which files each source reads."""

import functools
import json
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Compiler:
    """A compiler as the build calls it."""

    program: str
    directory: str
    flags: tuple[str, ...]
    # The build reads this before the source. It is not among `flags`.
    precompiled_header: Path | None


@dataclass(frozen=True)
class Unit:
    source: Path
    compiler: Compiler

    @property
    def inputs(self) -> frozenset[Path]:
        """The source and all that it includes; nothing if it cannot be preprocessed."""
        return included_files(self.source, self.compiler)

    @functools.cached_property
    def precompiled_inputs(self) -> frozenset[Path]:
        """Those of `inputs` that the build would supply even if the source left them out."""
        header = self.compiler.precompiled_header
        return self.inputs & included_files(header, self.compiler) if header else frozenset()


@functools.cache
def included_files(file: Path, compiler: Compiler) -> frozenset[Path]:
    process = subprocess.run(
        [compiler.program, *compiler.flags, "-M", "-MT", "target", file],
        cwd=compiler.directory,
        capture_output=True,
        text=True,
        check=False,
    )
    if process.returncode != 0:
        return frozenset()
    names = re.findall(r"(?:\\.|[^\s\\])+", process.stdout.removeprefix("target:"))
    return frozenset(real_path(compiler.directory, name) for name in names)


@functools.cache
def real_path(directory: str, escaped_name: str) -> Path:
    return Path(directory, re.sub(r"\\(.)", r"\1", escaped_name)).resolve()


def read_units(database: Path, sources: set[Path]) -> list[Unit]:
    """A source that several targets compile is listed once."""
    units: dict[Path, Unit] = {}
    for entry in json.loads(database.read_text()):
        source = Path(entry["file"]).resolve()
        if source not in sources:
            continue
        program, *words = shlex.split(entry["command"])
        # CMake ends each command with `-o OBJECT -c SOURCE`.
        flags = words[: words.index("-o")]
        header = None
        if "-Winvalid-pch" in flags:
            # Then come `-include` and the header.
            start = flags.index("-Winvalid-pch")
            header = Path(flags[start + 2])
            del flags[start : start + 3]
        compiler = Compiler(program, entry["directory"], tuple(flags), header)
        units.setdefault(source, Unit(source, compiler))
    return list(units.values())
