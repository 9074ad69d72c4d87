"""Times operators, start-up and scripts on Keyrail and libtorch in turn, beside their targets."""

import argparse
import math
import re
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from sides import Sample, Side

CORE_SIZE_LIMIT = 1_000_000
UNITS = {
    "s": ((1e-3, "ms"), (1e-6, "us"), (1e-9, "ns")),
    "B": ((1e6, "MB"), (1e3, "kB")),
}


@dataclass
class Row:
    label: str
    # The most that Keyrail's figure may be, as a share of libtorch's.
    target: float | None = None
    unit: str = "s"


@dataclass
class Case:
    # One for each figure of a sample.
    rows: list[Row]
    measure: Callable[[Side], Sample]


def operator_case(name: str, row: Row) -> Case:
    return Case([row], lambda side: side.time_operator(name))


CASES = [
    operator_case("identity", Row("operator that returns its argument", 0.6)),
    operator_case("threaded_identity", Row("the same, once a thread has started", 0.6)),
    operator_case("add", Row("add of 4 floats, with allocation", 0.2)),
    operator_case("view", Row("view", 0.5)),
    operator_case("mm", Row("mm of 8x8 floats")),
    Case(
        [Row("start to first result, time", 0.1), Row("start to first result, memory", 0.25, "B")],
        lambda side: side.start_up("mlp" + side.model_suffix, "48"),
    ),
    Case(
        [Row("Silero, start to first result", 0.1), Row("Silero, memory by then", unit="B")],
        lambda side: side.start_up("silero.pt", "512", "16000"),
    ),
    Case(
        [Row("Silero, steady call", 1.0), Row("Silero, call 1"), Row("Silero, worst of 2 to 4")],
        lambda side: side.time_script("silero"),
    ),
    Case([Row("scalar loop, 100,000 turns", 1.0)], lambda side: side.time_script("scalar_loop")),
]


def quantity(value: float, unit: str) -> str:
    scale, name = next((step for step in UNITS[unit] if value >= step[0]), UNITS[unit][-1])
    return f"{value / scale:.1f} {name}"


def print_line(label: str, *cells: str) -> None:
    print((f"{label:36}" + "".join(f"{cell:>11}" for cell in cells)).rstrip(), flush=True)


def verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def medians(case: Case, sides: Sequence[Side], rounds: int) -> list[list[float]]:
    """For each of the case's rows, each side's median."""
    samples = [[case.measure(side) for side in sides] for _ in range(rounds)]
    answers = [sample.answer for turn in samples for sample in turn if sample.answer is not None]
    if not all(math.isclose(answer, answers[0], rel_tol=1e-4) for answer in answers):
        sys.exit(f"error: {case.rows[0].label}: the sides give different answers: {answers}")
    return [
        [statistics.median(turn[i].figures[row] for turn in samples) for i in range(len(sides))]
        for row in range(len(case.rows))
    ]


def print_row(row: Row, ours: float, peer: float | None = None) -> None:
    cells = [quantity(ours, row.unit)]
    if peer is not None:
        cells += [quantity(peer, row.unit), f"{ours / peer:.3f}"]
        is_met = ours <= (row.target or 0) * peer
        cells += [f"<= {row.target}", verdict(is_met)] if row.target else ["", ""]
    print_line(row.label, *cells)


def print_core_size(label: str, library: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        stripped = Path(folder, library.name)
        subprocess.check_call(["strip", "-o", stripped, library])
        size = stripped.stat().st_size
    limit = f"< {quantity(CORE_SIZE_LIMIT, 'B')}"
    print_line(label, quantity(size, "B"), "", "", limit, verdict(size < CORE_SIZE_LIMIT))


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the folder that `make bench` built in")
    parser.add_argument("--only", type=re.compile, default="", help="a pattern for the rows to run")
    parser.add_argument("--rounds", type=int, default=7, help="turns for each side (default: 7)")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be at least 1")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    folder = arguments.build.resolve() / "bench"
    models = folder / "models"
    keyrail = Side(folder / "keyrail", models, ".pt2", ".safetensors")
    libtorch = Side(folder / "libtorch", models, ".pt", ".inputs.pt")
    if not keyrail.is_built() or not models.exists():
        sys.exit(f"error: {folder} lacks the programs or the models: `make bench` makes them")
    if not libtorch.is_built():
        print("libtorch's side is not built, so Keyrail is measured alone", file=sys.stderr)

    print_line("", "Keyrail", "libtorch", "ratio", "target")
    built = [side for side in (keyrail, libtorch) if side.is_built()]
    for case in CASES:
        if any(arguments.only.search(row.label) for row in case.rows):
            for row, figures in zip(case.rows, medians(case, built, arguments.rounds), strict=True):
                print_row(row, *figures)
    if arguments.only.search(label := "core library, stripped"):
        print_core_size(label, arguments.build / "lib" / "libkeyrail.so")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"error: {error.cmd[0]} failed with status {error.returncode}")
