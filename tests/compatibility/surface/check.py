"""Holds a build to the lists of what users have been promised, or adds what is new to them."""

import argparse
import os
import sys
from pathlib import Path

import promises
from readers import command, json_keys, python_names, sources

LISTS = Path(__file__).parent / "lists"
# Each reader's docstring heads its list.
READERS = {
    "command.txt": command.usage,
    "environment.txt": sources.environment,
    "json.txt": json_keys.outputs,
    "manifest.txt": sources.manifest,
    "plugins.txt": sources.plugins,
    "python.txt": python_names.written_by_hand,
    "python-operators.txt": python_names.made_from_operators,
}
# A new operator or plugin is public by design, so it needs no record until the next release.
MAY_LAG = {"plugins.txt", "python-operators.txt"}

BROKEN = """\
This breaks programs that were written for an earlier release. Keep the old form working beside the
new one: see docs/compatibility.md."""
UNRECORDED = """\
This is new and public. If it should not be, make it private. If it can be kept for ever, run
    cmake --build {build} --target record_surface
and commit tests/compatibility/surface/lists."""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    parser.add_argument("--record", action="store_true", help="add what is new; never removes")
    parser.add_argument("--without-python", action="store_true", help="the build has no package")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    for setting in [name for name in os.environ if name.startswith("KEYRAIL_")]:
        del os.environ[setting]

    broken, unrecorded = [], []
    for name, read in READERS.items():
        if arguments.without_python and name.startswith("python"):
            continue
        promised, found = promises.parse((LISTS / name).read_text()), read(build)
        if faults := list(promises.breaks(promised, found)):
            broken += [f"{name}: {fault}" for fault in faults]
        elif arguments.record:
            title = "\n".join(map(str.strip, read.__doc__.strip().splitlines()))
            (LISTS / name).write_text(promises.render(title, found))
        elif name not in MAY_LAG:
            unrecorded += [f"{name}: {entry}" for entry in promises.additions(promised, found)]

    report = [*broken, BROKEN] if broken else []
    report += [*unrecorded, UNRECORDED.format(build=build)] if unrecorded else []
    sys.exit("\n".join(report) or None)


if __name__ == "__main__":
    main()
