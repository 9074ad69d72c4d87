"""Starts the program that host.hpp describes, and keeps it stopped between its turns."""

import contextlib
import re
import shlex
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

from sides import plain_environment
from suite.catalog import KEYRAIL, LIBTORCH, ONNX_RUNTIME, folder_of
from suite.results import OPTIMIZED, runtime_of

# For each runtime, the files that it can load and the cases that it can read, by preference.
MODEL_FILES = {
    KEYRAIL: ("model.pt2", "model.pt"),
    LIBTORCH: ("model.pt",),
    ONNX_RUNTIME: ("model.onnx",),
}
CASE_FILES = {ONNX_RUNTIME: ("onnx.case", "model.case")}


class SuiteError(Exception):
    pass


def program_of(build: Path, runtime: str) -> Path:
    return build / "bench" / runtime / "bench_model"


@dataclass
class Launch:
    build: Path
    side: str
    model: str
    threads: int
    case: str | None = None

    def command(self) -> list[str]:
        runtime = runtime_of(self.side)
        cases = (self.case,) if self.case else CASE_FILES.get(runtime, ("model.case",))
        files = (self.model_file(), self.first_of(cases))
        options = ("optimized",) if self.side == OPTIMIZED else ()
        return list(map(str, (program_of(self.build, runtime), *files, self.threads, *options)))

    def model_file(self) -> Path:
        return self.first_of(MODEL_FILES[runtime_of(self.side)])

    def first_of(self, names: tuple[str, ...]) -> Path:
        folder = folder_of(self.model)
        for name in names:
            if (folder / name).exists():
                return folder / name
        raise SuiteError(f"{folder} lacks {names[0]}: `make bench-models` exports it")


class Host:
    def __init__(self, launch: Launch) -> None:
        self.command = launch.command()
        self.latencies: list[float] = []
        environment, pipe = plain_environment(), subprocess.PIPE
        before = time.perf_counter()
        self.process = subprocess.Popen(
            self.command, stdin=pipe, stdout=pipe, env=environment, text=True
        )
        load, self.version = self.read_line()
        self.start = time.perf_counter() - before
        self.load = float(load)
        self.error = float(self.read_line()[0])
        # Idle worker threads spin, and would take a core from the next side.
        self.process.send_signal(signal.SIGSTOP)

    def take_turn(self, seconds: float) -> None:
        self.process.send_signal(signal.SIGCONT)
        # If the host has died, reading says how.
        with contextlib.suppress(BrokenPipeError):
            print(seconds, file=self.process.stdin, flush=True)
        nanoseconds = self.read_line()
        self.process.send_signal(signal.SIGSTOP)
        # The first call finds the caches filled by another side.
        self.latencies += (float(time) * 1e-9 for time in nanoseconds[1:] or nanoseconds)

    def peak_memory(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024

    def close(self) -> None:
        self.process.kill()
        self.process.communicate()

    def read_line(self) -> list[str]:
        assert self.process.stdout
        line: str = self.process.stdout.readline()
        if not line:
            status = self.process.wait()
            raise SuiteError(f"this failed with status {status}: {shlex.join(self.command)}")
        return line.split()
