"""Measures what interposers cost a call: when they are loaded but off, and when they are on."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from compare import print_line, quantity, verdict
from sides import Side, plain_environment

ROOT = Path(__file__).resolve().parents[2]
MODE_LIMIT = 10e-9
COUNTED_CALLS = 1000


def instructions_per_call(program: Path, plugins: list[str]) -> float:
    with tempfile.TemporaryDirectory() as folder:
        profile = Path(folder, "profile")
        options = ("--toggle-collect=counted_calls", f"--callgrind-out-file={profile}")
        command = ["valgrind", "-q", "--tool=callgrind", *options, str(program), "count", *plugins]
        subprocess.check_call(command, env=plain_environment())
        (total,) = re.findall(r"^totals: (\d+)", profile.read_text(), re.MULTILINE)
    return int(total) / COUNTED_CALLS


def print_idle_cost(program: Path) -> None:
    kinds = ("modes", "subclasses")
    manifests = (file for kind in kinds for file in ROOT.glob(f"plugins/{kind}/*/*.keyrail.json"))
    plugins = [manifest.parent.name for manifest in manifests]
    bare, loaded = (instructions_per_call(program, names) for names in ([], plugins))
    print_line("", "without", f"{len(plugins)} loaded")
    print_line("instructions in a small add", f"{bare}", f"{loaded}", verdict(loaded <= bare))


def print_mode_costs(program: Path, rounds: int) -> None:
    environment = plain_environment() | {"KEYRAIL_PLUGIN_PATH": str(program.parent / "plugins")}
    samples: dict[str, dict[int, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(rounds):
        report = subprocess.check_output([program, "--benchmark_format=json"], env=environment)
        for benchmark in json.loads(report)["benchmarks"]:
            kind, modes = benchmark["name"].split("/")[0].split(":")
            samples[kind][int(modes)].append(benchmark["real_time"] * 1e-9)

    print_line("added by a pass-through mode", "alone", "each of 4", "target")
    for kind, stacks in samples.items():
        bare = statistics.median(stacks[0])
        costs = [(statistics.median(stacks[modes]) - bare) / modes for modes in (1, 4)]
        cells = [quantity(cost, "s") for cost in (*costs, MODE_LIMIT)]
        print_line(kind, *cells, verdict(max(costs) <= MODE_LIMIT))


def print_peer_cost(libtorch: Side, rounds: int) -> None:
    def cost() -> float:
        under, bare = (libtorch.time_operator(name) for name in ("under_mode", "identity"))
        return under.figures[0] - bare.figures[0]

    median = statistics.median(cost() for _ in range(rounds))
    print_line("libtorch's boxed fallback", quantity(median, "s"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that `make bench` built in")
    parser.add_argument("--rounds", type=int, default=5, choices=range(1, 100), metavar="N")
    arguments = parser.parse_args()
    folder = arguments.build.resolve() / "bench"
    print_idle_cost(folder / "keyrail" / "bench_interposers")
    print_mode_costs(folder / "keyrail" / "bench_interposers", arguments.rounds)
    libtorch = Side(folder / "libtorch", folder / "models", ".pt", ".inputs.pt")
    if libtorch.is_built():
        print_peer_cost(libtorch, arguments.rounds)


if __name__ == "__main__":
    main()
