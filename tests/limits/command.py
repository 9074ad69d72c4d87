"""Runs the built command with little memory and a small stack."""

import os
import resource
import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[2]
BUILD = Path(os.environ.get("KEYRAIL_TEST_BUILD", ROOT / "build"))

MEMORY = 1_000_000_000
STACK = 2 << 20


def confine():
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_STACK, (STACK, STACK))


def written(arguments, folder):
    """The arguments, with a file in place of each that is bytes or a pair of a name and bytes."""
    words = []
    for index, argument in enumerate(arguments):
        if isinstance(argument, str):
            words.append(argument)
            continue
        name, content = argument if isinstance(argument, tuple) else (f"file{index}", argument)
        (folder / name).write_bytes(content)
        words.append(str(folder / name))
    return words


def keyrail(arguments, folder, **environment):
    """Gives its exit status and all that it printed. It runs in `folder`."""
    inherited = {name: x for name, x in os.environ.items() if not name.startswith("KEYRAIL_")}
    done = subprocess.run(
        [BUILD / "bin/keyrail", *written(arguments, folder)],
        cwd=folder,
        env={**inherited, "XDG_DATA_HOME": "/nonexistent", **environment},
        preexec_fn=confine,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        check=False,
    )
    return done.returncode, done.stdout.decode(errors="replace")
