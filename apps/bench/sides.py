"""Takes one measurement of one side, each in a process of its own."""

import json
import os
import re
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Sample:
    # In seconds or bytes. Starting up gives two, the time and the memory.
    figures: tuple[float, ...]
    # The sum of the magnitudes of a model's first result, on which the sides must agree.
    answer: float | None = None


@dataclass
class Side:
    programs: Path
    models: Path
    model_suffix: str
    inputs_suffix: str

    def is_built(self) -> bool:
        return (self.programs / "bench_cases").exists()

    def time_operator(self, name: str) -> Sample:
        return self.run_cases(f"--benchmark_filter=^{name}/")

    def time_script(self, name: str) -> Sample:
        """Both sides run one archive. The steady call, the first, and the slowest of the next."""
        files = (self.models / (name + end) for end in (".pt", self.inputs_suffix))
        return self.run_cases(*files, also=("first_call", "next_calls"))

    def run_cases(self, *arguments: str | Path, also: tuple[str, ...] = ()) -> Sample:
        command = [self.programs / "bench_cases", "--benchmark_format=json", *arguments]
        environment = plain_environment() | {"KEYRAIL_PLUGIN_PATH": str(self.programs / "plugins")}
        report = json.loads(subprocess.check_output(command, env=environment))
        (benchmark,) = report["benchmarks"]
        answer = report["context"].get("answer")
        others = (float(report["context"][name]) for name in also)
        return Sample((benchmark["real_time"] * 1e-9, *others), float(answer) if answer else None)

    def start_up(self, model: str, *arguments: str) -> Sample:
        """The time until the result is printed, and the peak memory by then."""
        command = [str(self.programs / "bench_first_result"), str(self.models / model), *arguments]
        environment, pipe = plain_environment(), subprocess.PIPE
        start = time.perf_counter()
        with subprocess.Popen(command, stdin=pipe, stdout=pipe, env=environment) as process:
            assert process.stdout
            answer = process.stdout.readline()
            seconds = time.perf_counter() - start
            # wait4 would count this script's own memory, which the child has until it executes.
            status = Path(f"/proc/{process.pid}/status").read_text()
        peak = re.search(r"VmHWM:\s*(\d+) kB", status)
        if process.returncode != 0 or not peak:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Sample((seconds, int(peak[1]) * 1024), float(answer))


def plain_environment() -> dict[str, str]:
    """Without the settings of whoever runs the benchmark, such as a mode that is always on."""
    unwanted = ("KEYRAIL_PLUGIN_PATH", "KEYRAIL_MODES", "KEYRAIL_DISABLE")
    return {name: value for name, value in os.environ.items() if name not in unwanted}
