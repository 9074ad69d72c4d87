"""Finds the plugins that pip installed, through the entry-point group `keyrail.plugins`.

Each entry names the package whose folder holds the manifests. None of its code is run. This reads
the entry points itself, since importing `importlib.metadata` alone takes longer than Keyrail does.
"""

import importlib.util
import os
import sys
import warnings
from collections.abc import Iterator

SECTION = "[keyrail.plugins]"
VARIABLE = "KEYRAIL_PLUGIN_PATH"


def _entry_point_files() -> Iterator[str]:
    for folder in sys.path:
        try:
            # "", the working directory, is no folder to this function.
            names = sorted(os.listdir(folder))  # noqa: PTH208
        except (OSError, TypeError, ValueError):
            continue
        for name in names:
            if name.endswith((".dist-info", ".egg-info")):
                yield f"{folder}/{name}/entry_points.txt"


def _packages_in(path: str) -> Iterator[str]:
    try:
        with open(path, "rb") as file:  # noqa: PTH123
            text = file.read().decode(errors="replace")
    except OSError:
        return
    inside = False
    for line in map(str.strip, text.splitlines() if SECTION in text else ()):
        if line.startswith("["):
            inside = line == SECTION
        elif inside and line and not line.startswith(("#", ";")):
            yield line.partition("=")[2].strip()


def _folders_of(package: str) -> list[str]:
    """Raises ValueError with the reason if it has none that can be searched."""
    top, *rest = parts = package.split(".")
    if not all(part.isidentifier() for part in parts):
        raise ValueError("an entry names a package, with no colon")
    spec = importlib.util.find_spec(top)
    roots = (spec and spec.submodule_search_locations) or ()
    folders = [folder for root in roots if os.path.isdir(folder := "/".join([root, *rest]))]  # noqa: PTH112
    if not folders:
        raise ValueError("there is no such package")
    if any(os.pathsep in folder for folder in folders):
        raise ValueError(f"its path has a {os.pathsep!r}, which {VARIABLE} cannot hold")
    return folders


def extend_search_path() -> None:
    """Through the variable, they rank below the user's own folders and reach the command too."""
    folders = []
    for path in _entry_point_files():
        for package in _packages_in(path):
            try:
                folders += _folders_of(package)
            except ValueError as error:
                message = f"{path}: the Keyrail plugins in {package!r} are left out: {error}"
                warnings.warn(message, stacklevel=2)
    if folders:
        given = filter(None, os.environ.get(VARIABLE, "").split(os.pathsep))
        os.environ[VARIABLE] = os.pathsep.join(dict.fromkeys([*given, *folders]))
