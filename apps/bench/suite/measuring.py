"""Gives the hosts their turns, and gathers what they report."""

import functools
import json
import os
import platform
import re
import statistics
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from pathlib import Path

from suite.catalog import KEYRAIL, Model, Scaling, folder_of
from suite.hosts import Host, Launch, SuiteError
from suite.results import Figures, Growth, Peak, Row, percentile_99, runtime_of

TURN_SECONDS = 0.2
# As in the parity suite: a share of the largest magnitude of a result.
TOLERANCE = 1e-4
# Where starting has a target, each side is started this many times.
STARTS = 3


@dataclass
class Bench:
    build: Path
    rounds: int
    versions: dict[str, str] = field(default_factory=dict)

    def peak(self, threads: int) -> Peak:
        command = [str(self.build / "bench" / "bench_peaks"), str(threads)]
        flops, bandwidth, cache_bytes = subprocess.check_output(command).split()
        return Peak(threads, float(flops), float(bandwidth), int(cache_bytes))

    def row(self, model: Model, threads: int, sides: Sequence[str]) -> Row:
        launches = [Launch(self.build, side, model.name, threads) for side in sides]
        figures = self.in_turn(launches, STARTS if model.start_target else 1)
        facts = json.loads((folder_of(model.name) / "facts.json").read_text())
        return Row(model.name, threads, sides=dict(zip(sides, figures, strict=True)), **facts)

    def growth(self, scaling: Scaling, threads: int) -> Growth:
        name, sizes = scaling.name, list(scaling.sizes)
        figures = self.in_turn(
            [Launch(self.build, KEYRAIL, name, threads, f"{s}.case") for s in sizes]
        )
        flops = [json.loads((folder_of(name) / f"{s}.json").read_text())["flops"] for s in sizes]
        medians, memories = [each.median for each in figures], [each.memory for each in figures]
        return Growth(name, threads, sizes, flops, medians, memories)

    def in_turn(self, launches: Sequence[Launch], starts: int = 1) -> list[Figures]:
        for launch in launches:
            read_afresh(launch.model_file())
        with ExitStack() as stack:
            # For each launch, a host from each start. The last of them takes the turns.
            started: list[list[Host]] = [[] for _ in launches]
            for _ in range(starts):
                for launch, hosts in zip(launches, started, strict=True):
                    hosts.append(stack.enter_context(closing(Host(launch))))
                    check_results(launch, hosts[-1])
                    self.versions[runtime_of(launch.side)] = hosts[-1].version
            for _ in range(self.rounds):
                for hosts in started:
                    hosts[-1].take_turn(TURN_SECONDS)
            return [figures_of(hosts) for hosts in started]


@functools.cache
def read_afresh(model: Path) -> None:
    """Puts every side's file in the page cache in the same way.

    How a file was read decides the size of its pages there, and so how much of it counts as
    resident once it is mapped and partly used: for MiniLM, 28 MB more or less.
    """
    # ONNX keeps its weights in a second file, whose name extends the model's.
    for path in (model, *model.parent.glob(f"{model.name}.*")):
        with path.open("rb", buffering=0) as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
            while file.read(1 << 20):
                pass


def check_results(launch: Launch, host: Host) -> None:
    if not host.error <= TOLERANCE:
        raise SuiteError(
            f"{launch.model}: {launch.side} differs from eager PyTorch by {host.error:.1e} of the "
            f"largest magnitude, where {TOLERANCE:.0e} is allowed"
        )


def figures_of(hosts: Sequence[Host]) -> Figures:
    timed = hosts[-1]
    return Figures(
        median=statistics.median(timed.latencies),
        p99=percentile_99(timed.latencies),
        calls=len(timed.latencies),
        load=statistics.median(host.load for host in hosts),
        start=statistics.median(host.start for host in hosts),
        memory=timed.peak_memory(),
        error=timed.error,
    )


def processor() -> str:
    name = re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return name[1] if name else platform.machine()
