"""Measures what other people's plugins cost: installed but unused, and when they are called."""

import argparse
import json
import shlex
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path

from compare import print_line, quantity, verdict
from sides import plain_environment

HERE = Path(__file__).resolve().parent
MANIFESTS = 100
GROWTH_LIMIT = 10e-3
# Two runs of one program differ by this much.
CALL_RATIO_LIMIT = 1.1


def medians(measures: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """They take turns, so that the machine's drift reaches all alike."""
    samples = [{name: measure() for name, measure in measures.items()} for _ in range(rounds)]
    return {name: statistics.median(each[name] for each in samples) for name in measures}


def searching(*folders: Path) -> dict[str, str]:
    return plain_environment() | {"KEYRAIL_PLUGIN_PATH": ":".join(map(str, folders))}


def time_start_up(command: Path, *folders: Path) -> float:
    words = (command, "run", HERE.parent / "examples/digits/digits.pt2", "--threads", "1")
    environment = searching(*folders)
    start = time.perf_counter()
    subprocess.run(words, env=environment, stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - start


def print_start_up(command: Path, scratch: Path, rounds: int) -> None:
    together = scratch / "together"
    together.mkdir()
    apart = [scratch / f"plugin{i}" for i in range(MANIFESTS)]
    for i, folder in enumerate(apart):
        kind = ("backend", "mode", "subclass")[i % 3]
        subprocess.check_output([command, "new", kind, folder.name], cwd=scratch)
        for place in (folder, together):
            # Empty, since no plugin that is not used may be loaded.
            (place / f"libkeyrail_{folder.name}.so").touch()
        shutil.copy(folder / f"{folder.name}.keyrail.json", together)

    layouts = {"": [], "in one folder": [together], "in a folder each": apart}
    times = medians(
        {name: partial(time_start_up, command, *folders) for name, folders in layouts.items()},
        rounds,
    )
    bare = times.pop("")
    print_line(f"start-up with {MANIFESTS} more manifests", "without", "with", "growth")
    for name, seconds in times.items():
        cells = [quantity(each, "s") for each in (bare, seconds, max(seconds - bare, 0))]
        print_line(name, *cells, verdict(seconds - bare <= GROWTH_LIMIT))


def build_outside(compiler: str, prefix: Path, folder: Path) -> Path:
    query = ("pkg-config", f"--with-path={prefix}/lib/pkgconfig", "--cflags", "--libs")
    flags = shlex.split(subprocess.check_output([*query, "keyrail-plugin"], text=True))
    folder.mkdir()
    shutil.copy(HERE / "keyrail/identity.keyrail.json", folder)
    source, library = HERE / "keyrail/identity_plugin.cpp", folder / "libkeyrail_identity.so"
    subprocess.check_call([compiler, "-std=c++20", "-O2", "-shared", source, "-o", library, *flags])
    return folder


def time_call(program: Path, folder: Path) -> float:
    words = (program, "--benchmark_format=json", "--benchmark_filter=^identity/")
    report = json.loads(subprocess.check_output(words, env=searching(folder)))
    return float(report["benchmarks"][0]["real_time"]) * 1e-9


def print_calls(programs: Path, prefix: Path, scratch: Path, rounds: int) -> None:
    folders = {"": programs / "plugins"}
    for compiler in filter(shutil.which, ("g++", "clang++")):
        folders[f"built with {compiler}"] = build_outside(compiler, prefix, scratch / compiler)
    program = programs / "bench_cases"
    times = medians({name: partial(time_call, program, at) for name, at in folders.items()}, rounds)
    ours = times.pop("")
    print_line("a call into an outside plugin", "ours", "outside", "ratio")
    for name, seconds in times.items():
        cells = (quantity(ours, "s"), quantity(seconds, "s"), f"{seconds / ours:.2f}")
        print_line(name, *cells, verdict(seconds / ours <= CALL_RATIO_LIMIT))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that `make bench` built in")
    parser.add_argument("--rounds", type=int, default=7, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()
    build = arguments.build.resolve()
    with tempfile.TemporaryDirectory() as name:
        scratch, prefix = Path(name), Path(name, "prefix")
        subprocess.check_output(["cmake", "--install", build, "--prefix", prefix])
        print_start_up(prefix / "bin/keyrail", scratch, 10 * arguments.rounds)
        print_calls(build / "bench/keyrail", prefix, scratch, arguments.rounds)


if __name__ == "__main__":
    main()
